use std::ptr::null;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::callback::{call, into_data};
use crate::error::check;
use crate::handle::{borrowed_text, c_text, infallible, Owned};
use crate::{sys, Result, Term};

type Cost = Arc<dyn Fn(&Term) -> f64 + Send + Sync>;
type Admit = Arc<Mutex<dyn FnMut(&Backlog<'_>) -> usize + Send>>;

#[derive(Clone)]
enum Scheduler {
    BackOff(usize, usize),
    Closure(Admit),
}

/// How to saturate and extract. By default a run has 30 iterations and 10,000 rows, and commands
/// have no limit. `usize::MAX` lifts a limit.
///
/// ```
/// use roe::{Graph, Options, StopReason};
///
/// let mut graph = Graph::default();
/// graph.execute("(relation n (i64)) (n 0) (rule ((n x)) ((n (+ x 1))))")?;
/// let run = graph.run(&Options::new().iteration_limit(usize::MAX).row_limit(50))?;
/// assert_eq!(run.stop_reason, StopReason::RowLimit);
/// # Ok::<(), roe::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    iteration_limit: Option<usize>,
    row_limit: Option<usize>,
    time_limit: Option<Duration>,
    memory_limit: Option<usize>,
    threads: Option<u32>,
    effort: Option<f64>,
    schedule: Option<String>,
    scheduler: Option<Scheduler>,
    extraction: Option<Extraction>,
    cost: Option<Cost>,
    stop: Option<Stop>,
}

/// Which term is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extraction {
    /// The cheapest as a tree. This is the default.
    Tree,
    /// A cheap one when shared subterms count once, found within this time.
    Greedy(Duration),
    /// The cheapest when shared subterms count once, if that is found within this time.
    Exact(Duration),
}

/// A rule's matches that have not been applied.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Backlog<'a> {
    /// Its name, or else its file and line.
    pub rule: &'a str,
    /// How many are waiting.
    pub matches: usize,
    /// From 0.
    pub iteration: usize,
    /// The step before changed nothing. If this one applies nothing, the run ends.
    pub stalled: bool,
}

/// Cancels, from any thread, the calls whose options have a clone of it.
#[derive(Clone)]
pub struct Stop(Arc<StopHandle>);

struct StopHandle(Owned<sys::Stop>);

// SAFETY: a stop is an atomic flag.
unsafe impl Send for StopHandle {}
unsafe impl Sync for StopHandle {}

impl Stop {
    /// One that has not been requested.
    pub fn new() -> Self {
        // SAFETY: this is one call of the C API.
        Self(Arc::new(StopHandle(infallible(unsafe { Owned::make(|out| sys::roe_stop_new(out)) }))))
    }

    /// Ends the calls that are under way, and all later ones.
    pub fn request(&self) {
        // SAFETY: the stop is live.
        unsafe { sys::roe_stop_request(self.0 .0.get()) }
    }
}

impl Default for Stop {
    fn default() -> Self {
        Self::new()
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $value:ty,)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $name: $value) -> Self {
            self.$name = Some($name.into());
            self
        }
    )*};
}

impl Options {
    /// The defaults, which give the same answer on every run and every machine.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// For a run. Commands say their own.
        iteration_limit: usize,
        /// In all tables.
        row_limit: usize,
        /// For one call.
        time_limit: Duration,
        /// In bytes, of the whole process.
        memory_limit: usize,
        /// For one run. The default is 1, and 0 is one a core.
        threads: u32,
        /// The most work of an optimizer's search, in full graphs. The default is 8.
        effort: f64,
        /// What one iteration runs, as after `run-schedule`.
        schedule: &str,
        /// Which term is the best.
        extraction: Extraction,
        /// Lets another thread cancel.
        stop: Stop,
    }

    /// Bans a rule with over `match_limit` matches for `ban_length` steps. Each ban doubles both.
    pub fn back_off(mut self, match_limit: usize, ban_length: usize) -> Self {
        self.scheduler = Some(Scheduler::BackOff(match_limit, ban_length));
        self
    }

    /// In place of back-off: `admit` says how many of a rule's matches to apply now. The rest wait,
    /// and the rule looks for no more until they are gone. It serves runs and optimizers, and not
    /// commands. All of them share its state.
    ///
    /// ```
    /// let mut graph = roe::Graph::default();
    /// graph.execute("(relation a (i64)) (relation b (i64)) (rule ((a x)) ((b x))) (a 1) (a 2)")?;
    /// graph.run(&roe::Options::new().iteration_limit(1).scheduler(|_| 1))?;
    /// assert_eq!(graph.table("b")?.len(), 1);
    /// # Ok::<(), roe::Error>(())
    /// ```
    pub fn scheduler(mut self, admit: impl FnMut(&Backlog<'_>) -> usize + Send + 'static) -> Self {
        self.scheduler = Some(Scheduler::Closure(Arc::new(Mutex::new(admit))));
        self
    }

    /// A node's own cost, with its literals: 0 or more, or infinity to rule it out. Its other
    /// arguments are classes.
    ///
    /// ```
    /// let mut graph = roe::Graph::default();
    /// graph.execute("(datatype T (A) (F T) (B)) (union (B) (F (A)))")?;
    /// let no_b = roe::Options::new().cost(|node| if node.name() == Some("B") { 9.0 } else { 1.0 });
    /// let best = graph.extract(&graph.rules().parse("(B)")?, &no_b)?;
    /// assert_eq!((best.term.to_string(), best.cost), ("(F (A))".into(), 2.0));
    /// # Ok::<(), roe::Error>(())
    /// ```
    pub fn cost(mut self, cost: impl Fn(&Term) -> f64 + Send + Sync + 'static) -> Self {
        self.cost = Some(Arc::new(cost));
        self
    }

    pub(crate) fn raw_stop(&self) -> *const sys::Stop {
        self.stop.as_ref().map_or(null(), |stop| stop.0 .0.get())
    }

    pub(crate) fn to_raw(&self) -> Result<Owned<sys::Options>> {
        // SAFETY: the options are live throughout, and own each closure from the call on.
        unsafe {
            let owned = Owned::make(|out| sys::roe_options_new(out))?;
            let raw = owned.get();
            self.iteration_limit.inspect(|&most| sys::roe_options_set_iteration_limit(raw, most));
            self.row_limit.inspect(|&most| sys::roe_options_set_row_limit(raw, most));
            self.time_limit
                .inspect(|most| sys::roe_options_set_time_limit(raw, most.as_secs_f64()));
            self.memory_limit.inspect(|&most| sys::roe_options_set_memory_limit(raw, most));
            self.threads.inspect(|&threads| sys::roe_options_set_threads(raw, threads));
            self.effort.inspect(|&effort| sys::roe_options_set_effort(raw, effort));
            if let Some(schedule) = &self.schedule {
                check(sys::roe_options_set_schedule(raw, c_text(schedule.as_str())?.as_ptr()))?;
            }
            match &self.scheduler {
                Some(Scheduler::BackOff(limit, ban)) => {
                    sys::roe_options_set_back_off(raw, *limit, *ban)
                }
                Some(Scheduler::Closure(admit)) => {
                    let (data, release) = into_data(Arc::clone(admit));
                    check(sys::roe_options_set_scheduler(raw, run_scheduler, data, release))?;
                }
                None => {}
            }
            if let Some(method @ (Extraction::Greedy(time) | Extraction::Exact(time))) =
                self.extraction
            {
                let number = if matches!(method, Extraction::Greedy(_)) { 1 } else { 2 };
                check(sys::roe_options_set_extraction(raw, number, time.as_secs_f64()))?;
            }
            if let Some(cost) = &self.cost {
                let (data, release) = into_data(Arc::clone(cost));
                check(sys::roe_options_set_cost(raw, run_cost, data, release))?;
            }
            Ok(owned)
        }
    }
}

unsafe extern "C" fn run_cost(
    data: sys::Data,
    node: *const sys::RawTerm,
    out: *mut f64,
) -> sys::Status {
    call(data, |cost: &Cost| {
        *out = cost(&Term::copy_of(node));
        Ok(())
    })
}

unsafe extern "C" fn run_scheduler(
    data: sys::Data,
    backlog: *const sys::Backlog,
    out: *mut usize,
) -> sys::Status {
    let sys::Backlog { rule, matches, iteration, stalled } = *backlog;
    call(data, |admit: &Admit| {
        // An earlier panic has been reported, and the options stay usable after it.
        let mut admit = admit.lock().unwrap_or_else(PoisonError::into_inner);
        *out = admit(&Backlog { rule: borrowed_text(rule), matches, iteration, stalled });
        Ok(())
    })
}
