//! The declarations of roe.h that the crate uses. Its enumerations are `c_uint`s.

use std::ffi::{c_char, c_uint, c_void};

use crate::{GraphRef, RulesRef};

macro_rules! opaque {
    ($($name:ident)*) => {$(
        #[repr(C)]
        pub struct $name(crate::handle::Opaque);
    )*};
}
opaque!(RawTerm Error Options Stop Outcome Optimizer Rows);

#[repr(C)]
pub struct Sort {
    pub name: Text,
    pub kind: c_uint,
}

#[repr(C)]
pub struct Table {
    pub name: Text,
    pub kind: c_uint,
    pub arity: usize,
    pub columns: *const Sort,
    pub is_extractable: bool,
    pub cost: u64,
    pub rows: usize,
}

#[repr(C)]
pub struct Tables {
    pub count: usize,
    pub tables: *const Table,
}

#[repr(C)]
pub struct Entry {
    pub name: Text,
    pub number: u64,
    pub term_count: usize,
    pub terms: Terms,
}

#[repr(C)]
pub struct Output {
    pub kind: c_uint,
    pub entry_count: usize,
    pub entries: *const Entry,
}

#[repr(C)]
pub struct Outputs {
    pub count: usize,
    pub outputs: *const Output,
    pub run_count: usize,
    pub stop_reasons: *const c_uint,
    pub warning_count: usize,
    pub warnings: *const Text,
    pub cut_short: c_uint,
}

#[repr(C)]
pub struct Backlog {
    pub rule: Text,
    pub matches: usize,
    pub iteration: usize,
    pub stalled: bool,
}

pub const NO_CLASS: u32 = u32::MAX;

pub type Text = *const c_char;
pub type Data = *mut c_void;
/// Null if the call worked.
pub type Status = *mut Error;
pub type Terms = *const *const RawTerm;
pub type Out<T> = *mut *mut T;
type Term = *const RawTerm;
type Graph = *const GraphRef;
type Rules = *const RulesRef;

pub type Release = unsafe extern "C" fn(Data);
type Primitive = unsafe extern "C" fn(Data, Terms, usize, Out<RawTerm>) -> Status;
type GraphPrimitive =
    unsafe extern "C" fn(Data, *mut GraphRef, Terms, usize, Out<RawTerm>) -> Status;
type Cost = unsafe extern "C" fn(Data, Term, *mut f64) -> Status;
type Scheduler = unsafe extern "C" fn(Data, *const Backlog, *mut usize) -> Status;
type Warning = unsafe extern "C" fn(Data, Text) -> Status;

/// Where the library looks for the solver of exact extraction, in place of a run path.
#[no_mangle]
extern "C" fn roe_plugin_folder() -> Text {
    concat!(env!("ROE_PLUGIN_FOLDER"), "\0").as_ptr().cast()
}

extern "C" {
    pub fn roe_text_size(text: Text) -> usize;
    pub fn roe_text_free(text: *mut c_char);

    pub fn roe_error_new(message: Text) -> Status;
    pub fn roe_error_free(error: *mut Error);
    pub fn roe_error_message(error: *const Error) -> Text;
    pub fn roe_error_cause(error: *const Error) -> Text;
    pub fn roe_error_file(error: *const Error) -> Text;
    pub fn roe_error_line(error: *const Error) -> usize;
    pub fn roe_error_column(error: *const Error) -> usize;

    pub fn roe_rules_new_with(flags: c_uint, rules: Out<RulesRef>) -> Status;
    pub fn roe_rules_copy(original: Rules, rules: Out<RulesRef>) -> Status;
    pub fn roe_rules_free(rules: *mut RulesRef);
    pub fn roe_rules_load(rules: Rules, text: Text, name: Text) -> Status;
    pub fn roe_rules_add_primitive(
        rules: Rules,
        name: Text,
        parameters: *const Text,
        count: usize,
        result: Text,
        primitive: Primitive,
        data: Data,
        release: Release,
    ) -> Status;
    pub fn roe_rules_add_graph_primitive(
        rules: Rules,
        name: Text,
        parameters: *const Text,
        count: usize,
        result: Text,
        access: c_uint,
        primitive: GraphPrimitive,
        data: Data,
        release: Release,
    ) -> Status;
    pub fn roe_rules_set_on_warning(
        rules: Rules,
        warn: Warning,
        data: Data,
        release: Release,
    ) -> Status;
    pub fn roe_rules_tables(rules: Rules, tables: Out<Tables>) -> Status;
    pub fn roe_tables_free(tables: *mut Tables);

    pub fn roe_term_parse(rules: Rules, text: Text, term: Out<RawTerm>) -> Status;
    pub fn roe_term_call(
        rules: Rules,
        name: Text,
        arguments: Terms,
        count: usize,
        term: Out<RawTerm>,
    ) -> Status;
    pub fn roe_term_unit(term: Out<RawTerm>) -> Status;
    pub fn roe_term_bool(value: bool, term: Out<RawTerm>) -> Status;
    pub fn roe_term_i64(value: i64, term: Out<RawTerm>) -> Status;
    pub fn roe_term_f64(value: f64, term: Out<RawTerm>) -> Status;
    pub fn roe_term_string(bytes: Text, size: usize, term: Out<RawTerm>) -> Status;
    pub fn roe_term_copy(original: Term, term: Out<RawTerm>) -> Status;
    pub fn roe_term_free(term: *mut RawTerm);
    pub fn roe_term_kind(term: Term) -> c_uint;
    pub fn roe_term_name(term: Term) -> Text;
    pub fn roe_term_arity(term: Term) -> usize;
    pub fn roe_term_argument(term: Term, index: usize) -> Term;
    pub fn roe_term_as_bool(term: Term) -> bool;
    pub fn roe_term_as_i64(term: Term) -> i64;
    pub fn roe_term_as_f64(term: Term) -> f64;
    pub fn roe_term_as_string(term: Term, size: *mut usize) -> Text;
    pub fn roe_term_sort(term: Term) -> Text;
    pub fn roe_term_class_id(term: Term) -> u32;
    pub fn roe_term_equal(a: Term, b: Term, is_equal: *mut bool) -> Status;
    pub fn roe_term_hash(term: Term) -> usize;
    pub fn roe_term_to_text(term: Term, text: Out<c_char>) -> Status;

    pub fn roe_options_new(options: Out<Options>) -> Status;
    pub fn roe_options_free(options: *mut Options);
    pub fn roe_options_set_iteration_limit(options: *mut Options, iterations: usize);
    pub fn roe_options_set_row_limit(options: *mut Options, rows: usize);
    pub fn roe_options_set_time_limit(options: *mut Options, seconds: f64);
    pub fn roe_options_set_memory_limit(options: *mut Options, bytes: usize);
    pub fn roe_options_set_threads(options: *mut Options, threads: c_uint);
    pub fn roe_options_set_effort(options: *mut Options, effort: f64);
    pub fn roe_options_set_back_off(options: *mut Options, match_limit: usize, ban_length: usize);
    pub fn roe_options_set_scheduler(
        options: *mut Options,
        scheduler: Scheduler,
        data: Data,
        release: Release,
    ) -> Status;
    pub fn roe_options_set_schedule(options: *mut Options, schedule: Text) -> Status;
    pub fn roe_options_set_extraction(
        options: *mut Options,
        method: c_uint,
        seconds: f64,
    ) -> Status;
    pub fn roe_options_set_cost(
        options: *mut Options,
        cost: Cost,
        data: Data,
        release: Release,
    ) -> Status;

    pub fn roe_stop_new(stop: Out<Stop>) -> Status;
    pub fn roe_stop_free(stop: *mut Stop);
    pub fn roe_stop_request(stop: *const Stop);

    pub fn roe_result_free(result: *mut Outcome);
    pub fn roe_result_term(result: *const Outcome) -> Term;
    pub fn roe_result_cost(result: *const Outcome) -> f64;
    pub fn roe_result_input_cost(result: *const Outcome) -> f64;
    pub fn roe_result_stop_reason(result: *const Outcome) -> c_uint;
    pub fn roe_result_iterations(result: *const Outcome) -> usize;
    pub fn roe_result_rows(result: *const Outcome) -> usize;

    pub fn roe_optimizer_new(
        rules: Rules,
        options: *const Options,
        optimizer: Out<Optimizer>,
    ) -> Status;
    pub fn roe_optimizer_free(optimizer: *mut Optimizer);
    pub fn roe_optimizer_optimize(
        optimizer: *const Optimizer,
        term: Term,
        stop: *const Stop,
        result: Out<Outcome>,
    ) -> Status;
    pub fn roe_optimizer_prove(
        optimizer: *const Optimizer,
        term: Term,
        other: Term,
        guides: Terms,
        count: usize,
        stop: *const Stop,
        result: Out<Outcome>,
    ) -> Status;

    pub fn roe_graph_new(rules: Rules, graph: Out<GraphRef>) -> Status;
    pub fn roe_graph_copy(original: Graph, graph: Out<GraphRef>) -> Status;
    pub fn roe_graph_free(graph: *mut GraphRef);
    pub fn roe_graph_rules(graph: Graph) -> *mut RulesRef;
    pub fn roe_graph_insert(graph: Graph, term: Term, value: Out<RawTerm>) -> Status;
    pub fn roe_graph_find(graph: Graph, term: Term, value: Out<RawTerm>) -> Status;
    pub fn roe_graph_set(graph: Graph, function_call: Term, value: Term) -> Status;
    pub fn roe_graph_subsume(graph: Graph, call: Term) -> Status;
    pub fn roe_graph_remove(graph: Graph, call: Term) -> Status;
    pub fn roe_graph_unite(graph: Graph, a: Term, b: Term) -> Status;
    pub fn roe_graph_equal(graph: Graph, a: Term, b: Term, is_equal: *mut bool) -> Status;
    pub fn roe_graph_run(
        graph: Graph,
        options: *const Options,
        stop: *const Stop,
        result: Out<Outcome>,
    ) -> Status;
    pub fn roe_graph_extract(
        graph: Graph,
        term: Term,
        options: *const Options,
        stop: *const Stop,
        result: Out<Outcome>,
    ) -> Status;
    pub fn roe_graph_run_commands(
        graph: Graph,
        commands: Text,
        name: Text,
        options: *const Options,
        stop: *const Stop,
        outputs: Out<Outputs>,
    ) -> Status;
    pub fn roe_outputs_free(outputs: *mut Outputs);
    pub fn roe_outputs_to_text(outputs: *const Outputs, index: usize, text: Out<c_char>) -> Status;
    pub fn roe_graph_to_json(graph: Graph, roots: Terms, count: usize, text: Out<c_char>)
        -> Status;
    pub fn roe_graph_save(graph: Graph, path: Text) -> Status;
    pub fn roe_graph_load(path: Text, callbacks: Rules, graph: Out<GraphRef>) -> Status;

    pub fn roe_graph_table(graph: Graph, name: Text, rows: Out<Rows>) -> Status;
    pub fn roe_graph_nodes(graph: Graph, term: Term, rows: Out<Rows>) -> Status;
    pub fn roe_rows_free(rows: *mut Rows);
    pub fn roe_rows_count(rows: *const Rows) -> usize;
    pub fn roe_rows_name(rows: *const Rows, row: usize) -> Text;
    pub fn roe_rows_arity(rows: *const Rows, row: usize) -> usize;
    pub fn roe_rows_is_subsumed(rows: *const Rows, row: usize) -> bool;
    pub fn roe_rows_class_id(rows: *const Rows, row: usize, column: usize) -> u32;
    pub fn roe_rows_term(
        rows: *const Rows,
        row: usize,
        column: usize,
        term: Out<RawTerm>,
    ) -> Status;
    pub fn roe_rows_call(rows: *const Rows, row: usize, term: Out<RawTerm>) -> Status;
}
