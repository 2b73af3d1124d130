use crate::handle::{borrowed_text, list};
use crate::sys;

/// A constructor, relation or function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// As it was declared.
    pub name: String,
    /// Which of the three it is.
    pub kind: TableKind,
    /// The sorts of its arguments.
    pub parameters: Vec<Sort>,
    /// The sort of its value.
    pub result: Sort,
    /// Its rows may be in an extracted term, unless they are subsumed.
    pub is_extractable: bool,
    /// Its `:cost`, or 1.
    pub cost: u64,
    /// How many rows it has.
    pub rows: usize,
}

/// How a table was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    /// Its rows are e-nodes.
    Constructor,
    /// Its rows are facts.
    Relation,
    /// Its rows are set, and merged.
    Function,
}

/// The type of a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sort {
    /// As it was declared.
    pub name: String,
    /// What its values are.
    pub kind: SortKind,
}

/// `Class` is a `datatype` or a plain `sort`, and `Function` is an `UnstableFn`. The others have
/// the names that the rule language gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SortKind {
    Unit,
    Bool,
    I64,
    F64,
    String,
    BigInt,
    BigRat,
    Rational,
    Class,
    Vec,
    Set,
    Map,
    MultiSet,
    Pair,
    Function,
    Maybe,
}

impl Sort {
    unsafe fn from_raw(raw: &sys::Sort) -> Self {
        use SortKind::*;
        let kinds = [
            Unit, Bool, I64, F64, String, BigInt, BigRat, Rational, Class, Vec, Set, Map, MultiSet,
            Pair, Function, Maybe,
        ];
        Self { name: borrowed_text(raw.name).to_owned(), kind: kinds[raw.kind as usize] }
    }
}

impl Table {
    /// # Safety
    /// `raw` is in a live `roe_tables`.
    pub(crate) unsafe fn from_raw(raw: &sys::Table) -> Self {
        use TableKind::*;
        let columns = list(raw.columns, raw.arity + 1);
        Self {
            name: borrowed_text(raw.name).to_owned(),
            kind: [Constructor, Relation, Function][raw.kind as usize],
            parameters: columns[..raw.arity].iter().map(|sort| Sort::from_raw(sort)).collect(),
            result: Sort::from_raw(&columns[raw.arity]),
            is_extractable: raw.is_extractable,
            cost: raw.cost,
            rows: raw.rows,
        }
    }
}
