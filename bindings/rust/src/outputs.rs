use crate::handle::{borrowed_text, list, made_text, Owned};
use crate::{sys, Result, StopReason, Term};

/// What some commands gave, each in the order in which it came.
///
/// ```
/// use roe::{Output, StopReason};
///
/// let done = roe::Graph::default().execute("(datatype T (A)) (run 1) (extract (A)) (print-size)")?;
/// assert_eq!(done.stop_reasons, [StopReason::Saturated]);
/// assert!(matches!(&done.outputs[0], Output::Best { term, cost: 1 } if term.name() == Some("A")));
/// assert_eq!(done.outputs[1], Output::Sizes(vec![("A".into(), 1)]));
/// # Ok::<(), roe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outputs {
    /// One for each command that prints.
    pub outputs: Vec<Output>,
    /// One for each command that runs rules.
    pub stop_reasons: Vec<StopReason>,
    /// As a person should see them.
    pub warnings: Vec<String>,
    /// The first limit that cut a command short.
    pub cut_short: Option<StopReason>,
}

/// What one command prints.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// From `extract`.
    Best {
        /// The cheapest term.
        term: Term,
        /// Its cost.
        cost: u64,
    },
    /// From `extract` with a number, `extract-top` and `multi-extract`.
    Variants {
        /// The terms of each root.
        lists: Vec<Vec<Term>>,
        /// With `:dag`, the shared subterms. The variable `?tN` stands for the Nth.
        shared: Vec<Term>,
    },
    /// From `print-size`: each table's name and rows.
    Sizes(Vec<(String, u64)>),
    /// From `print-function`: each row's arguments and then its value. A variable stands for a
    /// value that has no term.
    Rows(Vec<Vec<Term>>),
    /// Statistics, as the roe command prints them.
    Text(String),
}

unsafe fn terms_of(entry: &sys::Entry) -> Vec<Term> {
    list(entry.terms, entry.term_count).iter().map(|&term| Term::copy_of(term)).collect()
}

unsafe fn output_at(all: &sys::Outputs, index: usize) -> Result<Output> {
    let output = &list(all.outputs, all.count)[index];
    let entries = list(output.entries, output.entry_count);
    let lists = |entries: &[sys::Entry]| entries.iter().map(|entry| terms_of(entry)).collect();
    let size = |entry: &sys::Entry| (borrowed_text(entry.name).to_owned(), entry.number);
    Ok(match (output.kind, entries) {
        (0, [best]) => Output::Best { term: Term::copy_of(*best.terms), cost: best.number },
        (1, [first, rest @ ..]) if borrowed_text(first.name) == "let" => {
            Output::Variants { lists: lists(rest), shared: terms_of(first) }
        }
        (1, _) => Output::Variants { lists: lists(entries), shared: Vec::new() },
        (2, _) => Output::Sizes(entries.iter().map(size).collect()),
        (3, _) => Output::Rows(lists(entries)),
        _ => Output::Text(made_text(|out| sys::roe_outputs_to_text(all, index, out))?),
    })
}

impl Outputs {
    pub(crate) fn from_raw(owned: &Owned<sys::Outputs>) -> Result<Self> {
        // SAFETY: all that the outputs point to lasts as long as they do.
        unsafe {
            let all = &*owned.get();
            let reasons = list(all.stop_reasons, all.run_count);
            let warnings = list(all.warnings, all.warning_count);
            Ok(Self {
                outputs: (0..all.count)
                    .map(|index| output_at(all, index))
                    .collect::<Result<_>>()?,
                stop_reasons: reasons.iter().copied().map(StopReason::from_raw).collect(),
                warnings: warnings.iter().map(|&text| borrowed_text(text).to_owned()).collect(),
                cut_short: Some(StopReason::from_raw(all.cut_short))
                    .filter(|&reason| reason != StopReason::Finished),
            })
        }
    }
}
