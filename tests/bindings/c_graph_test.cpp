// Reading a graph back, commands as values, and the callbacks that take part in a run.

#include <unistd.h>

#include <array>
#include <filesystem>

#include "c_api.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Owned<roe_outputs> outputs_of(roe_graph* graph, const char* commands,
                              const roe_options* options = nullptr) {
  return made(roe_outputs_free, roe_graph_run_commands, graph, commands, "mine.egg", options,
              nullptr);
}

TEST_F(CApi, CommandsGiveValuesAndStopReasons) {
  const Owned<roe_graph> graph = graph_with("(rule ((N n)) ((N (+ n 1)))) (N 0)");
  roe_options_set_row_limit(options.get(), 5);
  const auto all =
      outputs_of(graph.get(), "(run 1) (run 9) (extract (F (N 1))) (print-size N) (print-stats)",
                 options.get());
  ASSERT_EQ(all->count, 3);
  EXPECT_THAT(std::vector(all->stop_reasons, all->stop_reasons + all->run_count),
              ElementsAre(ROE_FINISHED, ROE_ROW_LIMIT));
  EXPECT_EQ(all->cut_short, ROE_ROW_LIMIT);
  ASSERT_EQ(all->warning_count, 1);
  EXPECT_THAT(all->warnings[0], HasSubstr("mine.egg:1:9"));
  EXPECT_EQ(all->outputs[0].kind, ROE_BEST_TERM);
  EXPECT_EQ(all->outputs[0].entries[0].number, 3);
  EXPECT_EQ(text_of(all->outputs[0].entries[0].terms[0]), "(F (N 1))");
  EXPECT_STREQ(all->outputs[1].entries[0].name, "N");
  EXPECT_EQ(all->outputs[2].kind, ROE_TEXT);
  EXPECT_STREQ(made(roe_text_free, roe_outputs_to_text, all.get(), std::size_t{1}).get(), "6\n");
  EXPECT_THAT(made(roe_text_free, roe_outputs_to_json, all.get(), std::size_t{0}).get(),
              HasSubstr(R"("cost":3)"));
  char* text = nullptr;
  EXPECT_THAT(message_of(roe_outputs_to_text(all.get(), 3, &text)), HasSubstr("no output 3"));
  EXPECT_EQ(outputs_of(graph.get(), "(run 1)")->cut_short, ROE_FINISHED);
}

TEST_F(CApi, TablesAndRowsAreReadBack) {
  Owned<roe_graph> graph = graph_with("(union (F (N 7)) (S \"s\")) (subsume (S \"s\"))");
  const auto tables = made(roe_tables_free, roe_rules_tables, roe_graph_rules(graph.get()));
  const auto root = made(roe_term_free, roe_graph_find, graph.get(), parse("(F (N 7))").get());
  const auto nodes = made(roe_rows_free, roe_graph_nodes, graph.get(), root.get());
  const auto numbers = made(roe_rows_free, roe_graph_table, graph.get(), "N");
  EXPECT_EQ(made(roe_term_free, roe_graph_find, graph.get(), parse("(N 8)").get()), nullptr);
  const roe_term* const only_root = root.get();
  EXPECT_THAT(made(roe_text_free, roe_graph_to_json, graph.get(), &only_root, std::size_t{1}).get(),
              HasSubstr(R"("function-0-F")"));
  graph.reset();
  rules.reset();

  ASSERT_EQ(tables->count, 4);
  const roe_table& first = tables->tables[0];
  EXPECT_EQ(std::tuple(std::string(first.name), first.kind, first.arity, first.rows),
            std::tuple("N", ROE_CONSTRUCTOR, 1, 1));
  EXPECT_EQ(first.columns[0].kind, ROE_SORT_I64);
  EXPECT_STREQ(first.columns[1].name, roe_term_sort(root.get()));
  ASSERT_EQ(roe_rows_count(nodes.get()), 2);
  EXPECT_STREQ(roe_rows_name(nodes.get(), 1), "F");
  EXPECT_TRUE(roe_rows_is_subsumed(nodes.get(), 0));
  EXPECT_EQ(roe_rows_class_id(nodes.get(), 0, 1), roe_term_class_id(root.get()));
  EXPECT_EQ(roe_rows_class_id(nodes.get(), 1, 0), roe_rows_class_id(numbers.get(), 0, 1));
  EXPECT_EQ(roe_rows_class_id(numbers.get(), 0, 0), ROE_NO_CLASS);
  EXPECT_EQ(roe_rows_class_id(numbers.get(), 0, 2), ROE_NO_CLASS);
  EXPECT_EQ(roe_rows_name(numbers.get(), 1), nullptr);
  EXPECT_EQ(text_of(made(roe_term_free, roe_rows_call, numbers.get(), std::size_t{0}).get()),
            "(N 7)");
  roe_term* term = nullptr;
  EXPECT_THAT(message_of(roe_rows_term(numbers.get(), 0, 2, &term)), HasSubstr("no column 2"));
}

// Adds (F argument), or fails once it has if `data` points to true.
roe_error* wrap(void* data, roe_graph* graph, const roe_term* const* arguments, std::size_t count,
                roe_term** result) {
  const auto call =
      made(roe_term_free, roe_term_call, roe_graph_rules(graph), "F", arguments, count);
  roe_error* const error = roe_graph_insert(graph, call.get(), result);
  return error == nullptr && *static_cast<bool*>(data) ? roe_error_new("mine") : error;
}

TEST_F(CApi, AWritingPrimitiveServesAMergeACopyAndACheckpoint) {
  bool fails = false;
  const char* const sort = "T";
  must(roe_rules_add_graph_primitive(rules.get(), "wrap", &sort, 1, sort, ROE_WRITES, wrap, &fails,
                                     nullptr));
  must(roe_rules_add_graph_primitive(rules.get(), "peek", &sort, 1, sort, ROE_READS, wrap, &fails,
                                     nullptr));
  const Owned<roe_graph> graph = graph_with("(function f () T :merge (wrap new)) (set (f) (N 1))");
  const std::string path =
      std::filesystem::path(testing::TempDir()) / ("roe-c-api-" + std::to_string(getpid()));
  must(roe_graph_save(made(roe_graph_free, roe_graph_copy, graph.get()).get(), path.c_str()));
  const auto loaded = made(roe_graph_free, roe_graph_load, path.c_str(), rules.get());
  roe_graph* none = nullptr;
  EXPECT_THAT(message_of(roe_graph_load(path.c_str(), nullptr, &none)), HasSubstr("`wrap`"));
  std::filesystem::remove(path);

  const auto call = parse("(f)");
  fails = true;
  EXPECT_EQ(message_of(roe_graph_set(loaded.get(), call.get(), parse("(N 2)").get())), "mine");
  fails = false;
  must(roe_graph_set(loaded.get(), call.get(), parse("(N 3)").get()));
  outputs_of(loaded.get(), "(check (= (f) (F (N 3)))) (fail (check (F (N 2))))");
  EXPECT_THAT(message_of(roe_graph_add(graph.get(), parse("(peek (N 1))").get())),
              HasSubstr("cannot change"));
}

TEST_F(CApi, ASchedulerAdmitsSomeMatches) {
  const Owned<roe_graph> graph =
      graph_with("(rewrite (N n) (F (N n)) :name \"r\") (N 1) (N 2) (N 3)");
  std::vector<std::string> seen;
  const auto one = [](void* data, const roe_backlog* backlog, std::size_t* admitted) -> roe_error* {
    static_cast<decltype(seen)*>(data)->push_back(backlog->rule + std::to_string(backlog->matches));
    *admitted = 1;
    return backlog->iteration == 2 ? roe_error_new("enough") : nullptr;
  };
  must(roe_options_set_scheduler(options.get(), one, &seen, nullptr));
  roe_result* result = nullptr;
  EXPECT_EQ(message_of(roe_graph_run(graph.get(), options.get(), nullptr, &result)), "enough");
  EXPECT_THAT(seen, ElementsAre("r3", "r2", "r1"));
  EXPECT_EQ(roe_rows_count(made(roe_rows_free, roe_graph_table, graph.get(), "F").get()), 2);
}

TEST_F(CApi, StaleClassesAndWrongSortsAreErrors) {
  const Owned<roe_graph> graph = graph_with("(push)");
  const auto popped = made(roe_term_free, roe_graph_insert, graph.get(), parse("(N 1)").get());
  EXPECT_THAT(message_of(roe_graph_add(graph_with("").get(), popped.get())),
              HasSubstr("another graph"));
  outputs_of(graph.get(), "(pop) (N 2)");
  roe_rows* rows = nullptr;
  EXPECT_THAT(message_of(roe_graph_nodes(graph.get(), popped.get(), &rows)),
              HasSubstr("no longer exists"));
  EXPECT_THAT(message_of(roe_graph_unite(graph.get(), parse("(N 2)").get(), parse("2").get())),
              HasSubstr("expected sort T"));
  EXPECT_THAT(message_of(roe_graph_table(graph.get(), "+", &rows)), HasSubstr("has no rows"));
  EXPECT_THAT(message_of(roe_graph_subsume(graph.get(), parse("2").get())),
              HasSubstr("needs a call"));
}

template <class... Parameters>
auto with_nulls(auto (*call)(Parameters...)) {
  return call(Parameters{}...);
}

TEST_F(CApi, NullIsAnErrorOrDoesNothing) {
  const auto refuse = [](auto... calls) {
    for (roe_error* error : {with_nulls(calls)...}) {
      EXPECT_THAT(message_of(error), HasSubstr("must not be NULL"));
    }
  };
  refuse(roe_error_new, roe_rules_new, roe_rules_new_with, roe_rules_copy, roe_rules_load,
         roe_rules_add_primitive, roe_rules_add_graph_primitive, roe_rules_tables,
         roe_rules_set_on_warning, roe_term_parse, roe_term_call, roe_term_unit, roe_term_bool,
         roe_term_i64, roe_term_f64, roe_term_string, roe_term_copy, roe_term_equal,
         roe_term_to_text, roe_options_new, roe_options_set_scheduler, roe_options_set_schedule,
         roe_options_set_extraction, roe_options_set_cost, roe_stop_new, roe_optimizer_new,
         roe_optimizer_optimize, roe_optimizer_prove, roe_graph_new, roe_graph_copy,
         roe_graph_insert, roe_graph_find, roe_graph_add, roe_graph_set, roe_graph_subsume,
         roe_graph_remove, roe_graph_unite, roe_graph_equal, roe_graph_run, roe_graph_extract,
         roe_graph_execute, roe_graph_run_commands, roe_outputs_to_text, roe_outputs_to_json,
         roe_graph_to_json, roe_graph_save, roe_graph_load, roe_graph_table, roe_graph_nodes,
         roe_rows_term, roe_rows_call);
  const auto give_nothing = [](auto... calls) { EXPECT_FALSE((with_nulls(calls) || ...)); };
  give_nothing(roe_text_size, roe_error_message, roe_error_cause, roe_error_file, roe_error_line,
               roe_error_column, roe_term_name, roe_term_arity, roe_term_argument, roe_term_as_bool,
               roe_term_as_i64, roe_term_as_string, roe_term_sort, roe_term_hash, roe_term_identity,
               roe_result_term, roe_result_rows, roe_graph_rules, roe_rows_count, roe_rows_name,
               roe_rows_arity, roe_rows_is_subsumed);
  const auto do_nothing = [](auto... calls) { (with_nulls(calls), ...); };
  do_nothing(roe_options_set_row_limit, roe_options_set_back_off, roe_stop_request, roe_text_free,
             roe_tables_free, roe_outputs_free, roe_rows_free, roe_graph_free, roe_rules_free);

  const std::array<const roe_term*, 1> missing = {};
  roe_term* term = nullptr;
  EXPECT_THAT(message_of(roe_term_call(rules.get(), "F", missing.data(), 1, &term)),
              HasSubstr("has a NULL"));
  int releases = 0;
  const auto release = [](void* data) { ++*static_cast<int*>(data); };
  EXPECT_THAT(message_of(roe_options_set_cost(options.get(), nullptr, &releases, release)),
              HasSubstr("roe_options_set_cost"));
  EXPECT_EQ(releases, 1);
}

}  // namespace
