use std::ffi::c_uint;
use std::ops::{Deref, DerefMut};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::error::check;
use crate::handle::{c_text, infallible, made_text, Opaque, Owned};
use crate::{sys, Options, Outputs, Result, Rows, Rules, RulesRef, Term};

/// Terms in classes of equal ones. Congruence holds after every call, so there is no rebuild to
/// remember. A clone is independent.
///
/// ```
/// use roe::{Graph, Options, Rules};
///
/// let rules = Rules::from_text("(datatype T (A) (F T)) (rewrite (F (F x)) x)")?;
/// let mut graph = Graph::new(&rules);
/// let root = graph.add(&rules.parse("(F (F (F (A))))")?)?;
/// graph.run(&Options::new())?;
/// assert_eq!(graph.extract(&root, &Options::new())?.term, rules.parse("(F (A))")?);
/// # Ok::<(), roe::Error>(())
/// ```
pub struct Graph(Owned<GraphRef>);

/// A borrowed [`Graph`], or the one that calls a primitive.
#[repr(C)]
pub struct GraphRef(Opaque);

// SAFETY: a graph is tied to no thread, and what it shares with its clones is `Sync`.
unsafe impl Send for Graph {}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// Its last iteration changed nothing.
    Saturated,
    /// It ran all its iterations, or its `:until` or its scheduler ended it.
    Finished,
    /// See [`Options::row_limit`].
    RowLimit,
    /// See [`Options::time_limit`].
    TimeLimit,
    /// See [`Options::memory_limit`].
    MemoryLimit,
    /// See [`Options::stop`].
    Cancelled,
    /// It proved what it was asked to.
    Goal,
}

impl StopReason {
    pub(crate) fn from_raw(reason: c_uint) -> Self {
        use StopReason::*;
        [Saturated, Finished, RowLimit, TimeLimit, MemoryLimit, Cancelled, Goal][reason as usize]
    }
}

/// What a run did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Why it ended.
    pub stop_reason: StopReason,
    /// How many it began.
    pub iterations: usize,
    /// In all tables, at its end.
    pub rows: usize,
}

impl Run {
    pub(crate) fn from_raw(result: &Owned<sys::Outcome>) -> Self {
        // SAFETY: the result is live.
        unsafe {
            Self {
                stop_reason: StopReason::from_raw(sys::roe_result_stop_reason(result.get())),
                iterations: sys::roe_result_iterations(result.get()),
                rows: sys::roe_result_rows(result.get()),
            }
        }
    }
}

/// The best term of a class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted {
    /// It has no classes in it.
    pub term: Term,
    /// As a tree or as a DAG, by the options' [`Extraction`](crate::Extraction).
    pub cost: f64,
}

impl Extracted {
    pub(crate) fn from_raw(result: &Owned<sys::Outcome>) -> Self {
        // SAFETY: the result is live, and is that of a call which extracts.
        unsafe {
            Self {
                term: Term::copy_of(sys::roe_result_term(result.get())),
                cost: sys::roe_result_cost(result.get()),
            }
        }
    }
}

// Both kinds of graph have these. If `Graph` had them through `DerefMut`, their arguments could not
// borrow it. SAFETY, in all of them: the handles are live.
macro_rules! changes {
    () => {
        /// Adds a term. Returns its class, or its value if its sort has no classes.
        pub fn add(&mut self, term: &Term) -> Result<Term> {
            unsafe {
                Owned::make(|out| sys::roe_graph_insert(self.raw(), term.raw(), out)).map(Term)
            }
        }

        /// Adds two terms, and makes them equal.
        pub fn unite(&mut self, a: &Term, b: &Term) -> Result<()> {
            unsafe { check(sys::roe_graph_unite(self.raw(), a.raw(), b.raw())) }
        }

        /// Gives a function's row a value, which is merged with any that it has.
        pub fn set(&mut self, function_call: &Term, value: &Term) -> Result<()> {
            unsafe { check(sys::roe_graph_set(self.raw(), function_call.raw(), value.raw())) }
        }

        /// Hides a row from rules and extraction.
        pub fn subsume(&mut self, call: &Term) -> Result<()> {
            unsafe { check(sys::roe_graph_subsume(self.raw(), call.raw())) }
        }

        /// Deletes a row, if it is there.
        pub fn remove(&mut self, call: &Term) -> Result<()> {
            unsafe { check(sys::roe_graph_remove(self.raw(), call.raw())) }
        }
    };
}

// SAFETY, in all of these: the handles are live, and roe copies text.
impl Graph {
    /// Starts from a copy of the rules.
    pub fn new(rules: &Rules) -> Self {
        Self(infallible(unsafe { Owned::make(|out| sys::roe_graph_new(&**rules, out)) }))
    }

    /// Reads a checkpoint. It takes from `primitives` only the closures that it needs.
    pub fn load(path: impl AsRef<Path>, primitives: &Rules) -> Result<Self> {
        let path = c_text(path.as_ref().as_os_str().as_bytes())?;
        unsafe {
            Owned::make(|out| sys::roe_graph_load(path.as_ptr(), &**primitives, out)).map(Self)
        }
    }

    /// Writes a checkpoint, wholly or not at all. It has everything but the closures.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = c_text(path.as_ref().as_os_str().as_bytes())?;
        unsafe { check(sys::roe_graph_save(self.0.get(), path.as_ptr())) }
    }

    /// The graph's own rules, to declare more.
    pub fn rules_mut(&mut self) -> &mut RulesRef {
        unsafe { &mut *sys::roe_graph_rules(self.0.get()) }
    }

    changes!();

    /// Runs commands of the rule language, with no limit. After an error, the commands before it
    /// stay in effect.
    pub fn execute(&mut self, commands: &str) -> Result<Outputs> {
        self.execute_with(commands, "<commands>", &Options::new())
    }

    /// The same with options; errors call the commands `name`. A limit that cuts a run short is no
    /// error, so look at [`Outputs::cut_short`].
    pub fn execute_with(
        &mut self,
        commands: &str,
        name: &str,
        options: &Options,
    ) -> Result<Outputs> {
        let (commands, name, raw) = (c_text(commands)?, c_text(name)?, options.to_raw()?);
        let (graph, stop) = (self.0.get(), options.raw_stop());
        let run = |out| unsafe {
            sys::roe_graph_run_commands(
                graph,
                commands.as_ptr(),
                name.as_ptr(),
                raw.get(),
                stop,
                out,
            )
        };
        Outputs::from_raw(&unsafe { Owned::make(run) }?)
    }

    /// Applies the rules until an iteration changes nothing or a limit is met.
    pub fn run(&mut self, options: &Options) -> Result<Run> {
        let (raw, stop) = (options.to_raw()?, options.raw_stop());
        let result =
            unsafe { Owned::make(|out| sys::roe_graph_run(self.0.get(), raw.get(), stop, out)) };
        result.map(|result| Run::from_raw(&result))
    }

    /// The cheapest term that equals this one, which must be in the graph.
    pub fn extract(&self, term: &Term, options: &Options) -> Result<Extracted> {
        let (graph, raw, stop) = (self.0.get(), options.to_raw()?, options.raw_stop());
        let result = unsafe {
            Owned::make(|out| sys::roe_graph_extract(graph, term.raw(), raw.get(), stop, out))
        };
        result.map(|result| Extracted::from_raw(&result))
    }

    /// In the egraph-serialize format, with egglog's node ids. With no roots, the globals are.
    pub fn to_json(&self, roots: &[Term]) -> Result<String> {
        let first = roots.as_ptr().cast();
        unsafe { made_text(|out| sys::roe_graph_to_json(self.0.get(), first, roots.len(), out)) }
    }
}

// SAFETY, in all of these: the handles are live, and roe copies text.
impl GraphRef {
    /// The graph's own rules, to make terms with and to list its tables.
    pub fn rules(&self) -> &RulesRef {
        unsafe { &*sys::roe_graph_rules(self) }
    }

    changes!();

    /// What [`add`](Self::add) would return, if the term is here. This also reads a function.
    pub fn find(&self, term: &Term) -> Result<Option<Term>> {
        Ok(unsafe { Owned::maybe(|out| sys::roe_graph_find(self, term.raw(), out)) }?.map(Term))
    }

    /// True if both are here, and are equal.
    pub fn equal(&self, a: &Term, b: &Term) -> Result<bool> {
        let mut is_equal = false;
        unsafe { check(sys::roe_graph_equal(self, a.raw(), b.raw(), &mut is_equal)) }
            .map(|()| is_equal)
    }

    fn raw(&self) -> *const GraphRef {
        self
    }

    /// The rows of a constructor, relation or function.
    pub fn table(&self, name: &str) -> Result<Rows> {
        let name = c_text(name)?;
        unsafe { Owned::make(|out| sys::roe_graph_table(self, name.as_ptr(), out)).map(Rows) }
    }

    /// The rows of constructors in a term's class, subsumed ones too.
    pub fn nodes(&self, term: &Term) -> Result<Rows> {
        unsafe { Owned::make(|out| sys::roe_graph_nodes(self, term.raw(), out)).map(Rows) }
    }
}

impl Default for Graph {
    fn default() -> Self {
        Self::new(&Rules::new())
    }
}

/// Panics within one of the graph's own closures.
impl Clone for Graph {
    fn clone(&self) -> Self {
        // SAFETY: the graph is live.
        Self(infallible(unsafe { Owned::make(|out| sys::roe_graph_copy(self.0.get(), out)) }))
    }
}

impl Deref for Graph {
    type Target = GraphRef;

    fn deref(&self) -> &GraphRef {
        // SAFETY: the handle lasts as long as `self`.
        unsafe { &*self.0.get() }
    }
}

impl DerefMut for Graph {
    fn deref_mut(&mut self) -> &mut GraphRef {
        // SAFETY: the handle lasts as long as `self`.
        unsafe { &mut *self.0.get() }
    }
}
