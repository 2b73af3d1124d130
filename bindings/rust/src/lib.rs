//! An equality-saturation optimizer that reads egglog's rule language.
//!
//! An [`Optimizer`] takes a term and gives the best equal one that it finds:
//!
//! ```
//! use roe::{Optimizer, Options, Rules};
//!
//! let rules = Rules::from_text(r#"(include "roe/boolean.egg")"#)?;
//! let optimizer = Optimizer::new(&rules, &Options::new())?;
//! let term = rules.parse(r#"(And (Atom "p") (Or (Atom "p") (Atom "q")))"#)?;
//! assert_eq!(optimizer.optimize(&term)?.term.to_string(), r#"(Atom "p")"#);
//! # Ok::<(), roe::Error>(())
//! ```
//!
//! A [`Graph`] runs whole programs, and can be read back for an extractor of your own:
//!
//! ```
//! let mut graph = roe::Graph::default();
//! graph.execute(
//!     "(datatype Math (Num i64) (Add Math Math))
//!      (rewrite (Add (Num a) (Num b)) (Num (+ a b)))
//!      (let $sum (Add (Num 1) (Num 2)))
//!      (run 1)",
//! )?;
//! let nodes = graph.nodes(&graph.rules().parse("$sum")?)?;
//! assert_eq!(nodes.iter().map(|node| node.name()).collect::<Vec<_>>(), ["Num", "Add"]);
//! # Ok::<(), roe::Error>(())
//! ```
//!
//! # Owned and borrowed
//!
//! [`Rules`] and [`Graph`] own what they stand for. Many of their methods are those of [`RulesRef`]
//! and [`GraphRef`], as a `String` has those of `str`.
//!
//! # Closures
//!
//! Primitives, costs and schedulers are closures. They run on the thread that called roe. A
//! closure's error comes out of that call unchanged, and its panic comes out as a panic. The
//! iteration is then undone, and the graph stays usable.
//!
//! # Threads
//!
//! Every owned type can be sent to another thread, and all but [`Graph`] can be shared. Even
//! reading a graph builds indexes, so threads cannot share one, or the rules within it:
//!
//! ```compile_fail,E0277
//! let graph = roe::Graph::default();
//! std::thread::scope(|scope| drop(scope.spawn(|| graph.to_json(&[]))));
//! ```
//!
//! ```compile_fail,E0277
//! let graph = roe::Graph::default();
//! let rules = graph.rules();
//! std::thread::scope(|scope| drop(scope.spawn(|| rules.tables())));
//! ```

mod callback;
mod error;
mod graph;
mod handle;
mod optimizer;
mod options;
mod outputs;
mod rows;
mod rules;
mod sys;
mod tables;
mod term;

pub use error::{Error, Place, Result};
pub use graph::{Extracted, Graph, GraphRef, Run, StopReason};
pub use optimizer::{Optimized, Optimizer};
pub use options::{Backlog, Extraction, Options, Stop};
pub use outputs::{Output, Outputs};
pub use rows::{Cell, Row, RowIter, Rows};
pub use rules::{Language, Rules, RulesRef};
pub use tables::{Sort, SortKind, Table, TableKind};
pub use term::{ClassId, Term, View};
