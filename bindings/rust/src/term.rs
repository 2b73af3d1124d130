use std::fmt;
use std::hash::{Hash, Hasher};

use crate::error::check;
use crate::handle::{borrowed_text, infallible, list, made_text, utf8, Owned};
use crate::sys;

/// A literal, a call, a pattern's variable, or a class of a graph. A term never changes and shares
/// its arguments, so a clone is cheap. Terms compare and hash by structure. Calls
/// come from [`RulesRef`](crate::RulesRef).
///
/// ```
/// use roe::{Rules, View};
///
/// let rules = Rules::from_text("(datatype Math (Num i64) (Neg Math))")?;
/// let term = rules.call("Neg", &[rules.call("Num", &[7.into()])?])?;
/// assert_eq!(term, rules.parse("(Neg (Num 7))")?);
/// assert_eq!(term.view(), View::Call("Neg"));
/// assert_eq!(term.arg(0).and_then(|number| number.arg(0)), Some(7.into()));
/// # Ok::<(), roe::Error>(())
/// ```
#[repr(transparent)] // So a slice of terms is an array of handles.
pub struct Term(pub(crate) Owned<sys::RawTerm>);

// SAFETY: a term never changes, and counts its holders atomically.
unsafe impl Send for Term {}
unsafe impl Sync for Term {}

/// A class's number in its graph, for your own arrays and maps. Two classes that the graph has
/// handed out since it last changed are equal just if these are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub u32);

impl ClassId {
    pub(crate) fn from_raw(id: u32) -> Option<Self> {
        (id != sys::NO_CLASS).then_some(Self(id))
    }
}

/// The top of a term, to match on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View<'a> {
    /// `()`.
    Unit,
    /// A literal of sort `bool`.
    Bool(bool),
    /// A literal of sort `i64`.
    I64(i64),
    /// A literal of sort `f64`.
    F64(f64),
    /// A literal of sort `String`.
    String(&'a str),
    /// A call of this name. Containers and big numbers are the calls that make them.
    Call(&'a str),
    /// A pattern's variable.
    Variable,
    /// A class. It stays valid through unions, and in later clones of its graph.
    Class(ClassId),
}

// SAFETY, in all of these: `self` is a live term, and its parts last as long as it does.
impl Term {
    /// What kind of term this is.
    pub fn view(&self) -> View<'_> {
        unsafe {
            match sys::roe_term_kind(self.raw()) {
                0 => View::Unit,
                1 => View::Bool(sys::roe_term_as_bool(self.raw())),
                2 => View::I64(sys::roe_term_as_i64(self.raw())),
                3 => View::F64(sys::roe_term_as_f64(self.raw())),
                4 => {
                    let mut size = 0;
                    let bytes = sys::roe_term_as_string(self.raw(), &mut size);
                    View::String(utf8(list(bytes.cast(), size)))
                }
                5 => View::Call(borrowed_text(sys::roe_term_name(self.raw()))),
                _ => self.class_id().map_or(View::Variable, View::Class),
            }
        }
    }

    /// A call's arguments. Other terms have none.
    pub fn args(&self) -> impl DoubleEndedIterator<Item = Term> + '_ {
        (0..unsafe { sys::roe_term_arity(self.raw()) }).filter_map(|index| self.arg(index))
    }

    /// One of them.
    pub fn arg(&self, index: usize) -> Option<Term> {
        let argument = unsafe { sys::roe_term_argument(self.raw(), index) };
        (!argument.is_null()).then(|| unsafe { Self::copy_of(argument) })
    }

    /// The name of its sort. A variable has none, and neither has an unresolved overloaded call.
    pub fn sort(&self) -> Option<&str> {
        let name = unsafe { sys::roe_term_sort(self.raw()) };
        (!name.is_null()).then(|| unsafe { borrowed_text(name) })
    }

    /// The class's number, if this is a class.
    pub fn class_id(&self) -> Option<ClassId> {
        ClassId::from_raw(unsafe { sys::roe_term_class_id(self.raw()) })
    }
}

macro_rules! parts {
    ($($method:ident: $variant:ident -> $part:ty,)*) => {
        impl Term {$(
            #[doc = concat!("What [`View::", stringify!($variant), "`] holds, if this is one.")]
            pub fn $method(&self) -> Option<$part> {
                match self.view() {
                    View::$variant(part) => Some(part),
                    _ => None,
                }
            }
        )*}
    };
}
parts! {
    as_bool: Bool -> bool,
    as_i64: I64 -> i64,
    as_f64: F64 -> f64,
    as_str: String -> &str,
    name: Call -> &str,
}

impl Term {
    /// # Safety
    /// `call` is one call of the C API that can fail only for want of memory.
    pub(crate) unsafe fn made(call: impl FnOnce(sys::Out<sys::RawTerm>) -> sys::Status) -> Self {
        Self(infallible(Owned::make(call)))
    }

    /// # Safety
    /// `original` is a live term.
    pub(crate) unsafe fn copy_of(original: *const sys::RawTerm) -> Self {
        Self::made(|out| sys::roe_term_copy(original, out))
    }

    pub(crate) fn raw(&self) -> *const sys::RawTerm {
        self.0.get()
    }
}

macro_rules! literals {
    ($($value:tt: $from:ty => $make:ident($($argument:expr),*),)*) => {$(
        impl From<$from> for Term {
            fn from($value: $from) -> Self {
                // SAFETY: roe copies the value.
                unsafe { Self::made(|out| sys::$make($($argument,)* out)) }
            }
        }
    )*};
}
literals! {
    (): () => roe_term_unit(),
    value: bool => roe_term_bool(value),
    value: i64 => roe_term_i64(value),
    value: f64 => roe_term_f64(value),
    text: &str => roe_term_string(text.as_ptr().cast(), text.len()),
}

impl Clone for Term {
    fn clone(&self) -> Self {
        // SAFETY: the term is live.
        unsafe { Self::copy_of(self.raw()) }
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        let mut is_equal = false;
        // SAFETY: both terms are live.
        infallible(unsafe { check(sys::roe_term_equal(self.raw(), other.raw(), &mut is_equal)) });
        is_equal
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // SAFETY: the term is live.
        state.write_usize(unsafe { sys::roe_term_hash(self.raw()) });
    }
}

/// In the rule language. Panics if the term shares so much that its text is over 2 GiB.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the term is live.
        f.pad(&infallible(unsafe { made_text(|out| sys::roe_term_to_text(self.raw(), out)) }))
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
