use crate::handle::Owned;
use crate::{sys, Extracted, Options, Result, Rules, Run, StopReason, Term};

/// Searches for the best term that equals a given one. Threads may share it.
pub struct Optimizer {
    handle: Owned<sys::Optimizer>,
    options: Options,
}

// SAFETY: each call works on a graph of its own, and the closures are `Sync`.
unsafe impl Send for Optimizer {}
unsafe impl Sync for Optimizer {}

/// What a search found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The best term so far, whatever ended the search.
    pub term: Term,
    /// Its cost.
    pub cost: f64,
    /// The cost of the term that was given.
    pub input_cost: f64,
    /// Why the search ended.
    pub stop_reason: StopReason,
}

// SAFETY, in all of these: the handles are live.
impl Optimizer {
    /// Copies the rules and the options.
    pub fn new(rules: &Rules, options: &Options) -> Result<Self> {
        let raw = options.to_raw()?;
        let handle =
            unsafe { Owned::make(|out| sys::roe_optimizer_new(&**rules, raw.get(), out)) }?;
        Ok(Self { handle, options: options.clone() })
    }

    /// The term is not changed.
    pub fn optimize(&self, term: &Term) -> Result<Optimized> {
        self.search(|own, stop, out| unsafe {
            sys::roe_optimizer_optimize(own, term.raw(), stop, out)
        })
    }

    /// Searches until `term` equals `other`, and then has the stop reason [`StopReason::Goal`]. On
    /// the way it passes through the guides in turn. These and `other` may have variables.
    pub fn prove(&self, term: &Term, other: &Term, guides: &[Term]) -> Result<Optimized> {
        let (first, count) = (guides.as_ptr().cast(), guides.len());
        self.search(|own, stop, out| unsafe {
            sys::roe_optimizer_prove(own, term.raw(), other.raw(), first, count, stop, out)
        })
    }

    fn search(
        &self,
        call: impl FnOnce(
            *const sys::Optimizer,
            *const sys::Stop,
            sys::Out<sys::Outcome>,
        ) -> sys::Status,
    ) -> Result<Optimized> {
        let result =
            unsafe { Owned::make(|out| call(self.handle.get(), self.options.raw_stop(), out)) }?;
        let Extracted { term, cost } = Extracted::from_raw(&result);
        let input_cost = unsafe { sys::roe_result_input_cost(result.get()) };
        Ok(Optimized { term, cost, input_cost, stop_reason: Run::from_raw(&result).stop_reason })
    }
}
