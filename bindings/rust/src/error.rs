use std::ffi::CString;
use std::fmt;

use crate::callback::resume_panic;
use crate::handle::{borrowed_text, Owned};
use crate::sys;

/// What a call that can fail returns.
pub type Result<T> = std::result::Result<T, Error>;

/// Bad input, or a closure's failure. It displays as the place, the cause, the line and a caret.
///
/// ```
/// let error = roe::Rules::new().load("(sort S)\n(relation r (T))", "mine.egg").unwrap_err();
/// let place = error.place().unwrap();
/// assert_eq!((place.file, place.line, place.column), ("mine.egg", 2, 14));
/// assert!(error.cause().starts_with("unknown sort `T`"));
/// ```
pub struct Error(Owned<sys::Error>);

// SAFETY: an error never changes.
unsafe impl Send for Error {}
unsafe impl Sync for Error {}

/// A place in rule text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    /// The name that the text was given.
    pub file: &'a str,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
}

impl Error {
    /// An error for a closure to return.
    pub fn new(message: impl fmt::Display) -> Self {
        let message = CString::new(message.to_string().replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the error is new.
        let error = unsafe { Owned::take(sys::roe_error_new(message.as_ptr())) };
        Self(error.expect("even without memory there is an error"))
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        // SAFETY: the text lasts as long as the error.
        unsafe { borrowed_text(sys::roe_error_cause(self.0.get())) }
    }

    /// Where it is wrong, if that is in rule text.
    pub fn place(&self) -> Option<Place<'_>> {
        let error = self.0.get();
        // SAFETY: the text lasts as long as the error.
        let place = unsafe {
            Place {
                file: borrowed_text(sys::roe_error_file(error)),
                line: sys::roe_error_line(error),
                column: sys::roe_error_column(error),
            }
        };
        (place.line != 0).then_some(place)
    }

    pub(crate) fn release(self) -> sys::Status {
        self.0.release()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the text lasts as long as the error.
        f.write_str(unsafe { borrowed_text(sys::roe_error_message(self.0.get())) })
    }
}

// This is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// # Safety
/// A call of the C API has just returned `status`.
pub(crate) unsafe fn check(status: sys::Status) -> Result<()> {
    let error = Owned::take(status);
    resume_panic();
    error.map_or(Ok(()), |error| Err(Error(error)))
}
