//! Closures as C callbacks. No panic may unwind through roe, so it is put aside, the callback
//! fails, and the panic goes on once roe has returned.

use std::any::Any;
use std::cell::Cell;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::ptr::null_mut;

use crate::{sys, Error, Result};

thread_local! {
    static PANIC: Cell<Option<Box<dyn Any + Send>>> = const { Cell::new(None) };
}

fn catching<T>(work: impl FnOnce() -> T) -> Option<T> {
    // A second panic must not be taken for the first by a call of roe within `work`.
    let earlier = PANIC.try_with(Cell::take).ok().flatten();
    let (value, panic) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(value) => (Some(value), None),
        Err(panic) => (None, Some(panic)),
    };
    // While a thread ends there is nowhere to put it, and no caller to give it to.
    let _ = PANIC.try_with(|slot| slot.set(earlier.or(panic)));
    value
}

/// Call after anything that may have run or dropped a closure.
pub fn resume_panic() {
    if let Ok(Some(panic)) = PANIC.try_with(Cell::take) {
        if !std::thread::panicking() {
            resume_unwind(panic);
        }
    }
}

/// The body of a callback.
///
/// # Safety
/// `data` came from `into_data::<F>`, and has not been released.
pub unsafe fn call<F>(data: sys::Data, work: impl FnOnce(&F) -> Result<()>) -> sys::Status {
    match catching(|| work(&*data.cast::<F>())) {
        Some(Ok(())) => null_mut(),
        Some(Err(error)) => error.release(),
        None => Error::new("a closure panicked").release(),
    }
}

/// Copies of a graph share their closures, and may be on different threads.
pub fn into_data<F: Send + Sync + 'static>(closure: F) -> (sys::Data, sys::Release) {
    unsafe extern "C" fn release<F>(data: sys::Data) {
        catching(|| drop(Box::from_raw(data.cast::<F>())));
    }
    (Box::into_raw(Box::new(closure)).cast(), release::<F>)
}
