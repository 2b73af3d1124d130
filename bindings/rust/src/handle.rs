//! Owning what the C API hands out, and passing text and lists to and from it.

use std::cell::UnsafeCell;
use std::ffi::{c_char, CStr, CString};
use std::marker::{PhantomData, PhantomPinned};
use std::ptr::{null_mut, NonNull};

use crate::callback::resume_panic;
use crate::error::{check, Error, Result};
use crate::sys;

/// The inside of a type that only C++ knows. It has no size, so swapping two moves nothing. It is
/// neither `Send` nor `Sync`, and may change behind a shared reference.
#[repr(C)]
pub struct Opaque(UnsafeCell<[u8; 0]>, PhantomData<(*mut u8, PhantomPinned)>);

/// Something that the C API hands out, and frees.
pub trait Free {
    const FREE: unsafe extern "C" fn(*mut Self);
}

macro_rules! freed_by {
    ($($name:ty => $free:ident,)*) => {$(
        impl Free for $name {
            const FREE: unsafe extern "C" fn(*mut Self) = sys::$free;
        }
    )*};
}
freed_by! {
    c_char => roe_text_free,
    crate::GraphRef => roe_graph_free,
    crate::RulesRef => roe_rules_free,
    sys::Error => roe_error_free,
    sys::Optimizer => roe_optimizer_free,
    sys::Options => roe_options_free,
    sys::Outcome => roe_result_free,
    sys::Outputs => roe_outputs_free,
    sys::RawTerm => roe_term_free,
    sys::Rows => roe_rows_free,
    sys::Stop => roe_stop_free,
    sys::Tables => roe_tables_free,
}

/// A handle that is freed on drop.
#[repr(transparent)]
pub struct Owned<T: Free>(NonNull<T>);

impl<T: Free> Owned<T> {
    /// # Safety
    /// `handle` is null, or is the caller's to free.
    pub unsafe fn take(handle: *mut T) -> Option<Self> {
        NonNull::new(handle).map(Self)
    }

    /// Takes what `call` gives through its out parameter, which may be null.
    ///
    /// # Safety
    /// `call` is one call of the C API.
    pub unsafe fn maybe(call: impl FnOnce(sys::Out<T>) -> sys::Status) -> Result<Option<Self>> {
        let mut handle = null_mut();
        let status = call(&mut handle);
        let made = Self::take(handle);
        check(status).map(|()| made)
    }

    /// # Safety
    /// As for `maybe`.
    pub unsafe fn make(call: impl FnOnce(sys::Out<T>) -> sys::Status) -> Result<Self> {
        Ok(Self::maybe(call)?.expect("a call that works sets its out parameter"))
    }

    pub fn get(&self) -> *mut T {
        self.0.as_ptr()
    }

    pub fn release(self) -> *mut T {
        std::mem::ManuallyDrop::new(self).get()
    }
}

impl<T: Free> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours. Freeing it may drop closures, which may panic.
        unsafe { T::FREE(self.get()) };
        resume_panic();
    }
}

/// For a call that can fail only for want of memory, which in Rust is no `Result`.
pub fn infallible<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

pub fn c_text(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|error| {
        Error::new(format!("error: the text has a zero byte, at {}", error.nul_position()))
    })
}

/// Only a checkpoint from another language can hold a string that is not UTF-8.
pub fn utf8(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap_or("\u{FFFD}")
}

/// # Safety
/// `text` ends with a zero, and lasts for `'a`.
pub unsafe fn borrowed_text<'a>(text: sys::Text) -> &'a str {
    utf8(CStr::from_ptr(text).to_bytes())
}

/// # Safety
/// `call` is one call of the C API that gives text.
pub unsafe fn made_text(call: impl FnOnce(sys::Out<c_char>) -> sys::Status) -> Result<String> {
    let text = Owned::make(call)?;
    let bytes = list(text.get().cast::<u8>(), sys::roe_text_size(text.get()));
    Ok(String::from_utf8_lossy(bytes).into_owned())
}

/// # Safety
/// Unless `count` is 0, `first` points to that many items, which last for `'a`.
pub unsafe fn list<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        &[]
    } else {
        std::slice::from_raw_parts(first, count)
    }
}
