use std::ops::Range;

use crate::handle::{borrowed_text, Owned};
use crate::{sys, ClassId, Term};

/// Rows that have been copied out of a graph. They do not follow its changes, and may outlive it.
///
/// ```
/// let mut graph = roe::Graph::default();
/// graph.execute("(datatype T (Num i64) (Neg T)) (Neg (Num 7)) (subsume (Num 7))")?;
/// let (numbers, negations) = (graph.table("Num")?, graph.table("Neg")?);
/// for (number, negation) in numbers.iter().zip(&negations) {
///     assert!(number.is_subsumed());
///     assert_eq!(number.args().next().unwrap().term().as_i64(), Some(7));
///     assert_eq!(negation.args().next().unwrap().class_id(), number.value().class_id());
/// }
/// # Ok::<(), roe::Error>(())
/// ```
pub struct Rows(pub(crate) Owned<sys::Rows>);

// SAFETY: rows never change.
unsafe impl Send for Rows {}
unsafe impl Sync for Rows {}

/// One of some [`Rows`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    rows: &'a Rows,
    index: usize,
}

/// An argument or the value of a [`Row`].
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    row: Row<'a>,
    column: usize,
}

/// Goes through some [`Rows`].
#[derive(Clone)]
pub struct RowIter<'a> {
    rows: &'a Rows,
    left: Range<usize>,
}

// SAFETY, in all of these: the rows are live, and have each row and column that is asked for.
impl Rows {
    /// How many there are.
    pub fn len(&self) -> usize {
        unsafe { sys::roe_rows_count(self.0.get()) }
    }

    /// True if there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A table's rows come in the order in which they last changed.
    pub fn iter(&self) -> RowIter<'_> {
        RowIter { rows: self, left: 0..self.len() }
    }
}

impl<'a> Row<'a> {
    /// Its table's.
    pub fn name(self) -> &'a str {
        unsafe { borrowed_text(sys::roe_rows_name(self.rows.0.get(), self.index)) }
    }

    /// True if rules and extraction leave it out.
    pub fn is_subsumed(self) -> bool {
        unsafe { sys::roe_rows_is_subsumed(self.rows.0.get(), self.index) }
    }

    /// Its arguments, in order.
    pub fn args(self) -> impl ExactSizeIterator<Item = Cell<'a>> {
        (0..self.arity()).map(move |column| Cell { row: self, column })
    }

    /// A constructor's class, or a function's value.
    pub fn value(self) -> Cell<'a> {
        Cell { row: self, column: self.arity() }
    }

    /// The row as a call, with its arguments' [terms](Cell::term).
    pub fn call(self) -> Term {
        unsafe { Term::made(|out| sys::roe_rows_call(self.rows.0.get(), self.index, out)) }
    }

    fn arity(self) -> usize {
        unsafe { sys::roe_rows_arity(self.rows.0.get(), self.index) }
    }
}

impl Cell<'_> {
    /// The class's number, if this is a class. Unlike [`term`](Self::term), it allocates nothing.
    pub fn class_id(self) -> Option<ClassId> {
        let Row { rows, index } = self.row;
        ClassId::from_raw(unsafe { sys::roe_rows_class_id(rows.0.get(), index, self.column) })
    }

    /// A class, a literal, or the call that makes a container or a big number.
    pub fn term(self) -> Term {
        let Row { rows, index } = self.row;
        unsafe { Term::made(|out| sys::roe_rows_term(rows.0.get(), index, self.column, out)) }
    }
}

impl<'a> Iterator for RowIter<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Row<'a>> {
        self.left.nth(skipped).map(|index| Row { rows: self.rows, index })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl ExactSizeIterator for RowIter<'_> {}

impl<'a> IntoIterator for &'a Rows {
    type Item = Row<'a>;
    type IntoIter = RowIter<'a>;

    fn into_iter(self) -> RowIter<'a> {
        self.iter()
    }
}
