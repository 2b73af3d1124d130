#ifndef ROE_ROE_H
#define ROE_ROE_H

/* roe's C API, for C99 and for any language that can call C.
 *
 * Errors are values. A call that can fail returns NULL if it worked, and otherwise an error that
 * the caller frees. It sets its out parameter, which is the last, only if it worked.
 *
 * A handle that a call gives through an out parameter or as a pointer to non-const is the caller's,
 * to free once. Each `free` takes NULL. Handles keep what they need, and can be freed in any order.
 * Text is UTF-8 and ends with a zero. Unless a call says that it takes NULL, NULL is an error; a
 * call that cannot fail then does nothing, and gives NULL, 0 or false.
 *
 * Threads may share terms, optimizers, stops, and handles that they use only as const. A graph is
 * for one thread at a time. A callback runs on the thread that called roe, and must return. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming,performance-enum-size): C's ways.
 */
typedef struct roe_error roe_error;
typedef struct roe_rules roe_rules;
typedef struct roe_term roe_term;
typedef struct roe_options roe_options;
typedef struct roe_stop roe_stop;
typedef struct roe_result roe_result;
typedef struct roe_graph roe_graph;
typedef struct roe_optimizer roe_optimizer;
typedef struct roe_rows roe_rows;

/* Flags for `roe_rules_new_with`. They are those of `roe::LanguageOptions`. */
enum { ROE_ALLOW_FILES = 1, ROE_EXACT_FLOATS = 2, ROE_MODULO_AC = 4, ROE_NO_OPAQUE_LEAVES = 8 };

/* In place of a class's id, for what is no class. */
#define ROE_NO_CLASS UINT32_MAX

typedef enum roe_kind {
  ROE_UNIT,
  ROE_BOOL,
  ROE_I64,
  ROE_F64,
  ROE_STRING,
  ROE_CALL,
  ROE_VARIABLE,
  ROE_CLASS
} roe_kind;

typedef enum roe_method { ROE_TREE, ROE_GREEDY, ROE_EXACT } roe_method;

typedef enum roe_stop_reason {
  ROE_SATURATED,
  ROE_FINISHED,
  ROE_ROW_LIMIT,
  ROE_TIME_LIMIT,
  ROE_MEMORY_LIMIT,
  ROE_CANCELLED,
  ROE_GOAL
} roe_stop_reason;

typedef enum roe_sort_kind {
  ROE_SORT_UNIT,
  ROE_SORT_BOOL,
  ROE_SORT_I64,
  ROE_SORT_F64,
  ROE_SORT_STRING,
  ROE_SORT_BIG_INT,
  ROE_SORT_BIG_RAT,
  ROE_SORT_RATIONAL,
  ROE_SORT_CLASS,
  ROE_SORT_VEC,
  ROE_SORT_SET,
  ROE_SORT_MAP,
  ROE_SORT_MULTISET,
  ROE_SORT_PAIR,
  ROE_SORT_FUNCTION,
  ROE_SORT_MAYBE
} roe_sort_kind;

typedef struct roe_sort {
  const char* name;
  roe_sort_kind kind;
} roe_sort;

typedef enum roe_table_kind { ROE_CONSTRUCTOR, ROE_RELATION, ROE_FUNCTION } roe_table_kind;

typedef struct roe_table {
  const char* name;
  roe_table_kind kind;
  size_t arity;
  const roe_sort* columns; /* The arguments, and then the value. */
  bool is_extractable;     /* Its rows may be in an extracted term. */
  uint64_t cost;
  size_t rows;
} roe_table;

typedef struct roe_tables {
  size_t count;
  const roe_table* tables;
} roe_tables;

/* Each kind says which entries an output has, and what is set in them. */
typedef enum roe_output_kind {
  ROE_BEST_TERM, /* `extract`: one entry, with one term and its cost. */
  ROE_VARIANTS,  /* Variants: the terms of each root. Those that `:dag` shares come first, as "let".
                  */
  ROE_SIZES,     /* `print-size`: each table's name and rows. */
  ROE_ROWS,      /* `print-function`: each row's name and columns. A variable stands for no term. */
  ROE_TEXT       /* Statistics, explanations and proofs: none. Ask for the text or the JSON. */
} roe_output_kind;

typedef struct roe_entry {
  const char* name; /* Or "". */
  uint64_t number;
  size_t term_count;
  const roe_term* const* terms;
} roe_entry;

typedef struct roe_output {
  roe_output_kind kind;
  size_t entry_count;
  const roe_entry* entries;
} roe_output;

typedef struct roe_outputs {
  size_t count;
  const roe_output* outputs; /* One for each command that prints. */
  size_t run_count;
  const roe_stop_reason* stop_reasons; /* One for each command that runs rules. */
  size_t warning_count;
  const char* const* warnings;
  roe_stop_reason cut_short; /* The first limit that cut a command short, or ROE_FINISHED. */
} roe_outputs;

/* A rule's matches that have not been applied. */
typedef struct roe_backlog {
  const char* rule; /* Its name, or else its file and line. */
  size_t matches;
  size_t iteration; /* From 0. */
  bool stalled; /* The step before changed nothing. If this one applies nothing, the run ends. */
} roe_backlog;

typedef enum roe_access { ROE_READS, ROE_WRITES } roe_access;

/* A callback returns NULL, or an error that ends the call of roe and comes out of it unchanged.
 * The terms that it is given last until it returns. */

/* A pure function. It gives roe a new term in `result`, or leaves that NULL for no value. */
typedef roe_error* (*roe_primitive)(void* data, const roe_term* const* arguments, size_t count,
                                    roe_term** result);

/* The same, with the graph that calls it. That handle is lent until it returns. */
typedef roe_error* (*roe_graph_primitive)(void* data, roe_graph* graph,
                                          const roe_term* const* arguments, size_t count,
                                          roe_term** result);

/* Says how many of a rule's matches to apply now. The rest wait, and the rule looks for no more
 * until they are gone. `admitted` starts as all of them. */
typedef roe_error* (*roe_scheduler)(void* data, const roe_backlog* backlog, size_t* admitted);

/* A node's own cost: 0 or more, or infinity to rule it out. Its arguments are literals or classes.
 */
typedef roe_error* (*roe_cost)(void* data, const roe_term* node, double* cost);

/* A warning, whole, as a person should see it. */
typedef roe_error* (*roe_warning)(void* data, const char* message);

/* Called once when nothing holds a callback any more, also if adding it failed. May be NULL. */
typedef void (*roe_release)(void* data);
/* NOLINTEND(modernize-use-using,readability-identifier-naming,performance-enum-size) */

/* Such as "0.1.0". */
const char* roe_version(void);

/* For text that came through a `char**`. Its size counts any zeros that a string in it holds. */
size_t roe_text_size(const char* text);
void roe_text_free(char* text);

/* ---- Errors ---- */

roe_error* roe_error_new(const char* message);
void roe_error_free(roe_error* error);

/* The whole message, with the place and a caret where there is one. */
const char* roe_error_message(const roe_error* error);

/* Its parts. The file is "" for an error with no place. */
const char* roe_error_cause(const roe_error* error);
const char* roe_error_file(const roe_error* error);

/* These count from 1, and are 0 for an error with no place. */
size_t roe_error_line(const roe_error* error);
size_t roe_error_column(const roe_error* error);

/* ---- Rules ---- */

roe_error* roe_rules_new(roe_rules** rules);
roe_error* roe_rules_new_with(unsigned flags, roe_rules** rules);
roe_error* roe_rules_copy(const roe_rules* original, roe_rules** rules);
void roe_rules_free(roe_rules* rules);

/* Runs commands of the rule language; errors call them `name`. Without ROE_ALLOW_FILES they can
 * read no file, but can include those that ship with roe, as in (include "roe/arithmetic.egg"). */
roe_error* roe_rules_load(roe_rules* rules, const char* text, const char* name);

/* Declares a primitive that later text can call. Sorts go by name, such as "i64". A program's
 * own primitives may share a name if their parameters differ. */
roe_error* roe_rules_add_primitive(roe_rules* rules, const char* name,
                                   const char* const* parameters, size_t count, const char* result,
                                   roe_primitive primitive, void* data, roe_release release);

/* The same for one that reads the graph, so a rule that calls it takes all its matches again in
 * each iteration. With ROE_WRITES it can also add, unite, set, subsume and remove, and then only
 * actions and merges can call it. Those changes are part of the iteration: it cannot read them
 * back, and they are undone if the iteration fails. */
roe_error* roe_rules_add_graph_primitive(roe_rules* rules, const char* name,
                                         const char* const* parameters, size_t count,
                                         const char* result, roe_access access,
                                         roe_graph_primitive primitive, void* data,
                                         roe_release release);

/* The constructors, relations and functions, oldest first. */
roe_error* roe_rules_tables(const roe_rules* rules, roe_tables** tables);
void roe_tables_free(roe_tables* tables);

/* Gives the warnings of these rules, and of the graphs and optimizers that are later made of them,
 * to a callback. Without one they are dropped, and a limit that cuts a command short is an error.
 */
roe_error* roe_rules_set_on_warning(roe_rules* rules, roe_warning warn, void* data,
                                    roe_release release);

/* ---- Terms, which never change and share their arguments ---- */

roe_error* roe_term_parse(const roe_rules* rules, const char* text, roe_term** term);
roe_error* roe_term_call(const roe_rules* rules, const char* name, const roe_term* const* arguments,
                         size_t count, roe_term** term);
roe_error* roe_term_unit(roe_term** term);
roe_error* roe_term_bool(bool value, roe_term** term);
roe_error* roe_term_i64(int64_t value, roe_term** term);
roe_error* roe_term_f64(double value, roe_term** term);
roe_error* roe_term_string(const char* bytes, size_t size, roe_term** term);
roe_error* roe_term_copy(const roe_term* original, roe_term** term);
void roe_term_free(roe_term* term);

/* What these return lasts as long as the term. A part that the term lacks is NULL, 0 or false. */
roe_kind roe_term_kind(const roe_term* term);
const char* roe_term_name(const roe_term* term);
size_t roe_term_arity(const roe_term* term);
const roe_term* roe_term_argument(const roe_term* term, size_t index);
bool roe_term_as_bool(const roe_term* term);
int64_t roe_term_as_i64(const roe_term* term);
double roe_term_as_f64(const roe_term* term);
const char* roe_term_as_string(const roe_term* term, size_t* size /* may be NULL */);

/* NULL for a variable, or for a call whose overload is not yet known. */
const char* roe_term_sort(const roe_term* term);

/* A class's number in its graph, or ROE_NO_CLASS. Two classes that the graph has handed out since
 * it last changed are equal just if these are. */
uint32_t roe_term_class_id(const roe_term* term);

/* By structure. Whether a graph has united two terms is `roe_graph_equal`. */
roe_error* roe_term_equal(const roe_term* a, const roe_term* b, bool* is_equal);
size_t roe_term_hash(const roe_term* term);

/* Two uses of one shared call have the same identity, so a walk can visit each once. NULL for a
 * term with no arguments. */
const void* roe_term_identity(const roe_term* term);

roe_error* roe_term_to_text(const roe_term* term, char** text);

/* ---- Options. Wherever they are taken, NULL gives the defaults ---- */

roe_error* roe_options_new(roe_options** options);
void roe_options_free(roe_options* options);

/* By default a run has 30 iterations and 10,000 rows. SIZE_MAX and infinity lift a limit. */
void roe_options_set_iteration_limit(roe_options* options, size_t iterations);
void roe_options_set_row_limit(roe_options* options, size_t rows);
void roe_options_set_time_limit(roe_options* options, double seconds);
void roe_options_set_memory_limit(roe_options* options, size_t bytes_of_the_process);
void roe_options_set_threads(roe_options* options, unsigned threads);
void roe_options_set_back_off(roe_options* options, size_t match_limit, size_t ban_length);
/* In place of back-off, for `roe_graph_run` and optimizers. Commands name their own schedulers. */
roe_error* roe_options_set_scheduler(roe_options* options, roe_scheduler scheduler, void* data,
                                     roe_release release);
roe_error* roe_options_set_schedule(roe_options* options, const char* schedule);
roe_error* roe_options_set_extraction(roe_options* options, roe_method method, double seconds);
roe_error* roe_options_set_cost(roe_options* options, roe_cost cost, void* data,
                                roe_release release);

/* The most work of an optimizer's search, in full graphs. It is 8 by default, and 1 is one graph.
 */
void roe_options_set_effort(roe_options* options, double effort);

/* ---- Cancelling. Any thread may ask, but no signal handler. Calls take NULL for no stop ---- */

roe_error* roe_stop_new(roe_stop** stop);
void roe_stop_free(roe_stop* stop);
void roe_stop_request(const roe_stop* stop);

/* ---- Results. What a call did not do is NULL, 0 or ROE_FINISHED ---- */

void roe_result_free(roe_result* result);
const roe_term* roe_result_term(const roe_result* result);
double roe_result_cost(const roe_result* result);
double roe_result_input_cost(const roe_result* result);
roe_stop_reason roe_result_stop_reason(const roe_result* result);
size_t roe_result_iterations(const roe_result* result);
size_t roe_result_rows(const roe_result* result);

/* ---- The optimizer, which copies the rules and the options ---- */

roe_error* roe_optimizer_new(const roe_rules* rules, const roe_options* options,
                             roe_optimizer** optimizer);
void roe_optimizer_free(roe_optimizer* optimizer);

/* Gives the best term that was found, whatever ended the search. */
roe_error* roe_optimizer_optimize(const roe_optimizer* optimizer, const roe_term* term,
                                  const roe_stop* stop, roe_result** result);

/* Searches until the term equals `other`, and then has the stop reason ROE_GOAL. On the way it
 * passes through the guides in turn. These and `other` may have variables. */
roe_error* roe_optimizer_prove(const roe_optimizer* optimizer, const roe_term* term,
                               const roe_term* other, const roe_term* const* guides, size_t count,
                               const roe_stop* stop, roe_result** result);

/* ---- Graphs, which copy the rules and stay usable after any error ---- */

roe_error* roe_graph_new(const roe_rules* rules, roe_graph** graph);
roe_error* roe_graph_copy(roe_graph* original, roe_graph** graph);
void roe_graph_free(roe_graph* graph);

/* The graph's own rules, to make terms with or to declare more. They are part of the graph, and
 * are not to be freed. */
roe_rules* roe_graph_rules(roe_graph* graph);

/* A class is a term of kind ROE_CLASS, and can stand wherever a term can. It stays valid through
 * unions and in later copies of its graph. In another graph, or after a `pop` has undone it, it is
 * an error. These two give a term's class, or its value if its sort has no classes. The first adds
 * the term, and the second gives NULL if it is not there. */
roe_error* roe_graph_insert(roe_graph* graph, const roe_term* term, roe_term** value);
roe_error* roe_graph_find(roe_graph* graph, const roe_term* term, roe_term** value);

roe_error* roe_graph_add(roe_graph* graph, const roe_term* term);
roe_error* roe_graph_set(roe_graph* graph, const roe_term* function_call, const roe_term* value);
roe_error* roe_graph_subsume(roe_graph* graph, const roe_term* call);
roe_error* roe_graph_remove(roe_graph* graph, const roe_term* call);
roe_error* roe_graph_unite(roe_graph* graph, const roe_term* a, const roe_term* b);
roe_error* roe_graph_equal(roe_graph* graph, const roe_term* a, const roe_term* b, bool* is_equal);
roe_error* roe_graph_run(roe_graph* graph, const roe_options* options, const roe_stop* stop,
                         roe_result** result);
roe_error* roe_graph_extract(roe_graph* graph, const roe_term* term, const roe_options* options,
                             const roe_stop* stop, roe_result** result);

/* Runs commands of the rule language, and gives what they print. It has no limit but those that
 * have been set in the options, and takes no iteration limit from them. */
roe_error* roe_graph_execute(roe_graph* graph, const char* commands, const roe_options* options,
                             const roe_stop* stop, char** printed);

/* The same, with what they print as values; errors call them `name`. A limit that cuts a run short
 * is no error here, so look at `cut_short`. */
roe_error* roe_graph_run_commands(roe_graph* graph, const char* commands, const char* name,
                                  const roe_options* options, const roe_stop* stop,
                                  roe_outputs** outputs);
void roe_outputs_free(roe_outputs* outputs);

/* One output as the roe command prints it, without or with --json. */
roe_error* roe_outputs_to_text(const roe_outputs* outputs, size_t index, char** text);
roe_error* roe_outputs_to_json(const roe_outputs* outputs, size_t index, char** text);

/* In the egraph-serialize format, with egglog's node ids and ops. With no roots, the globals are.
 */
roe_error* roe_graph_to_json(roe_graph* graph, const roe_term* const* roots, size_t count,
                             char** text);

/* Checkpoints. Loading takes the code of primitives from `callbacks`, which may be NULL. */
roe_error* roe_graph_save(roe_graph* graph, const char* path);
roe_error* roe_graph_load(const char* path, const roe_rules* callbacks, roe_graph** graph);

/* ---- Rows, which are copies: they do not follow their graph, and may outlive it ---- */

/* Those of one table, or those of the constructors in a term's class. Both have subsumed rows. */
roe_error* roe_graph_table(roe_graph* graph, const char* name, roe_rows** rows);
roe_error* roe_graph_nodes(roe_graph* graph, const roe_term* term, roe_rows** rows);
void roe_rows_free(roe_rows* rows);

/* A row's columns are its arguments, and then its value. A row or a column that the list lacks is
 * NULL, 0, false or ROE_NO_CLASS. */
size_t roe_rows_count(const roe_rows* rows);
const char* roe_rows_name(const roe_rows* rows, size_t row);
size_t roe_rows_arity(const roe_rows* rows, size_t row);
bool roe_rows_is_subsumed(const roe_rows* rows, size_t row);
uint32_t roe_rows_class_id(const roe_rows* rows, size_t row, size_t column);

/* A column as a class, a literal, or the call that makes a container or a big number. */
roe_error* roe_rows_term(const roe_rows* rows, size_t row, size_t column, roe_term** term);

/* The row's call, with such terms for arguments. */
roe_error* roe_rows_call(const roe_rows* rows, size_t row, roe_term** term);

#ifdef __cplusplus
}
#endif

#endif
