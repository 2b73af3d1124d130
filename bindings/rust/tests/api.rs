//! What the examples in the documentation do not show: failures, panics, threads and files.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use roe::*;

const TERMS: &str = "(datatype T (N i64) (S String) (F T) (G T T))";

fn graph_with(commands: &str) -> Graph {
    let mut graph = Graph::default();
    graph.execute(TERMS).unwrap();
    graph.execute(commands).unwrap();
    graph
}

fn term(graph: &GraphRef, text: &str) -> Term {
    graph.rules().parse(text).unwrap()
}

fn cause<T>(result: Result<T>) -> String {
    result.err().expect("the call fails").cause().to_owned()
}

fn payload_of<T>(work: impl FnOnce() -> T) -> i32 {
    let panic = catch_unwind(AssertUnwindSafe(work)).err().expect("the call panics");
    *panic.downcast().expect("the payload is the closure's")
}

#[test]
fn a_primitives_panic_comes_out_and_undoes_its_iteration() -> Result<()> {
    let mut graph = graph_with("(F (N 1))");
    let is_armed = AtomicBool::new(true);
    graph.rules_mut().add_writing_primitive("mark", &["T"], "T", move |graph, _| {
        let mark = graph.add(&term(graph, "(N 99)"))?;
        if is_armed.swap(false, Ordering::Relaxed) {
            std::panic::panic_any(7);
        }
        Ok(Some(mark))
    })?;
    graph.execute("(rewrite (F x) (mark x))")?;
    assert_eq!(payload_of(|| graph.run(&Options::new())), 7);
    assert_eq!(graph.find(&term(&graph, "(N 99)"))?, None);
    graph.execute("(run 1) (check (= (F (N 1)) (N 99)))").map(drop)
}

#[test]
fn the_panics_of_costs_schedulers_and_drops_come_out() -> Result<()> {
    let mut graph = graph_with("(rewrite (F x) x) (F (N 1))");
    let root = term(&graph, "(F (N 1))");
    let options =
        Options::new().cost(|_| std::panic::panic_any(1)).scheduler(|_| std::panic::panic_any(2));
    assert_eq!(payload_of(|| graph.extract(&root, &options)), 1);
    assert_eq!(payload_of(|| graph.run(&options)), 2);
    assert_eq!(payload_of(|| graph.run(&options)), 2);
    graph.run(&Options::new())?;
    assert_eq!(graph.extract(&root, &Options::new())?.term, term(&graph, "(N 1)"));

    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            std::panic::panic_any(3);
        }
    }
    let bomb = Bomb;
    graph.rules_mut().add_primitive("none", &[], "i64", move |_| {
        let _held = &bomb;
        Ok(None)
    })?;
    assert_eq!(payload_of(|| drop(graph)), 3);
    Ok(())
}

#[test]
fn a_closures_error_comes_out_unchanged_and_fail_does_not_catch_it() -> Result<()> {
    let mut graph = Graph::default();
    graph.rules_mut().add_primitive("no", &[], "i64", |_| Err(Error::new("mine")))?;
    assert_eq!(graph.execute("(fail (no))").unwrap_err().to_string(), "mine");
    Ok(())
}

#[test]
fn wrong_sorts_stale_classes_and_zero_bytes_are_errors() -> Result<()> {
    let mut graph = graph_with("(push)");
    assert!(cause(graph.rules().call("N", &["1".into()])).contains("i64"));
    let class = graph.add(&term(&graph, "(N 1)"))?;
    assert!(cause(graph_with("").find(&class)).contains("another graph"));
    graph.execute("(pop) (N 2)")?;
    assert!(cause(graph.nodes(&class)).contains("no longer exists"));
    graph.rules_mut().add_primitive("lie", &[], "i64", |_| Ok(Some("text".into())))?;
    assert!(cause(graph.execute("(N (lie))")).contains("expected sort i64"));
    assert!(cause(graph.execute("(N\0 1)")).contains("zero byte, at 2"));
    assert_eq!(Term::from("a\0b").to_string(), "\"a\0b\"");
    Ok(())
}

#[test]
fn outputs_are_values_even_if_their_declarations_are_popped() -> Result<()> {
    let done = Graph::default().execute(
        "(push) (datatype T (A) (B)) (function f (T) i64 :no-merge) (set (f (A)) 4) (union (A) (B))
         (extract (A) 5) (print-function f) (print-stats) (pop)",
    )?;
    let [Output::Variants { lists, .. }, Output::Rows(rows), Output::Text(_)] = &done.outputs[..]
    else {
        panic!("{done:?}");
    };
    assert_eq!(format!("{lists:?} {rows:?}"), "[[(A), (B)]] [[(A), 4]]");
    Ok(())
}

#[test]
fn a_limit_on_commands_is_reported() -> Result<()> {
    let mut graph = graph_with("(rule ((N n)) ((N (+ n 1)))) (N 0)");
    let heard = Arc::new(Mutex::new(Vec::new()));
    let listener = Arc::clone(&heard);
    graph.rules_mut().on_warning(move |text| listener.lock().unwrap().push(text.to_owned()))?;
    let done = graph.execute_with("(run 500)", "", &Options::new().row_limit(20))?;
    assert_eq!(done.cut_short, Some(StopReason::RowLimit));
    assert_eq!(done.warnings.len(), 1);
    assert_eq!(done.warnings, *heard.lock().unwrap());
    assert_eq!(graph.execute("(run 1)")?.cut_short, None);
    Ok(())
}

#[test]
fn tables_have_their_kinds_and_sorts() {
    let graph = graph_with("(sort V (Vec T)) (function f (V) f64 :no-merge) (relation r ()) (r)");
    let [.., function, relation] = &graph.rules().tables()[..] else { panic!() };
    assert_eq!((function.kind, function.result.kind), (TableKind::Function, SortKind::F64));
    assert_eq!(function.parameters, [Sort { name: "V".into(), kind: SortKind::Vec }]);
    assert_eq!((relation.kind, relation.rows), (TableKind::Relation, 1));
}

#[test]
fn a_checkpoint_takes_its_closures_from_rules() -> Result<()> {
    let mut rules = Rules::from_text(TERMS)?;
    rules.add_primitive("next", &["i64"], "i64", |args| {
        Ok(args[0].as_i64().map(|n| (n + 1).into()))
    })?;
    let mut graph = Graph::new(&rules);
    graph.execute("(rewrite (F (N n)) (N (next n))) (F (N 1))")?;
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("graph.roe");
    graph.save(&path)?;
    assert!(cause(Graph::load(&path, &Rules::new())).contains("`next`"));
    Graph::load(&path, &rules)?.execute("(run 1) (check (N 2))").map(drop)
}

#[test]
fn clones_go_to_other_threads_and_a_stop_ends_them() -> Result<()> {
    let graph = graph_with("(rule ((N n)) ((N (+ n 1)))) (N 0)");
    let stop = Stop::new();
    let options =
        Options::new().iteration_limit(usize::MAX).row_limit(usize::MAX).stop(stop.clone());
    let mut clone = graph.clone();
    let running = std::thread::spawn(move || clone.run(&options));
    stop.request();
    assert_eq!(running.join().unwrap()?.stop_reason, StopReason::Cancelled);
    assert_eq!(graph.table("N")?.len(), 1);
    Ok(())
}

#[test]
fn threads_share_rules_and_an_optimizer() -> Result<()> {
    let rules = Rules::from_text(&format!("{TERMS} (rewrite (F x) x)"))?;
    let optimizer = Optimizer::new(&rules, &Options::new())?;
    let optimize = |n: i64| optimizer.optimize(&rules.parse(&format!("(F (F (N {n})))"))?);
    std::thread::scope(|scope| {
        for (n, thread) in [1, 2].map(|n| (n, scope.spawn(move || optimize(n)))) {
            let best = thread.join().unwrap().unwrap();
            assert_eq!(
                (best.term.arg(0), best.cost, best.input_cost),
                (Some(Term::from(n)), 2.0, 4.0)
            );
        }
    });
    let proved = optimizer.prove(&rules.parse("(F (N 1))")?, &rules.parse("(N x)")?, &[])?;
    assert_eq!(proved.stop_reason, StopReason::Goal);
    Ok(())
}

#[test]
fn exact_extraction_finds_its_solver() -> Result<()> {
    // Each edge of a ring of five needs one of its two ends: three at best.
    let mut graph =
        graph_with("(constructor End (i64) T :cost 10) (constructor Edge (i64) T :cost 99)");
    let mut ring = String::from("(N 0)");
    for edge in 0..5 {
        for end in [edge, (edge + 1) % 5] {
            graph.execute(&format!("(union (Edge {edge}) (G (N {edge}) (End {end})))"))?;
        }
        ring = format!("(G (Edge {edge}) {ring})");
    }
    let root = graph.add(&term(&graph, &ring))?;
    let ends = |node: &Term| match node.name() {
        Some("End") => 1.0,
        Some("Edge") => 99.0,
        _ => 0.0,
    };
    let options = Options::new().extraction(Extraction::Exact(Duration::from_secs(60))).cost(ends);
    assert_eq!(graph.extract(&root, &options)?.cost, 3.0);
    assert!(std::fs::read_to_string("/proc/self/maps").unwrap().contains("libroe_cbc"));
    Ok(())
}
