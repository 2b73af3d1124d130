//! Optimizes terms from Rust, through roe's C API and with no crates:
//!
//!     rustc --edition 2021 start.rs $(pkg-config --libs-only-L roe)

use std::ffi::{c_void, CStr, CString};
use std::os::raw::c_char;
use std::ptr::{null, null_mut};

type Raw = *mut c_void;

#[link(name = "roe")]
extern "C" {
    fn roe_error_message(error: Raw) -> *const c_char;
    fn roe_error_free(error: Raw);
    fn roe_text_free(text: *mut c_char);
    fn roe_rules_new(rules: *mut Raw) -> Raw;
    fn roe_rules_load(rules: Raw, text: *const c_char, name: *const c_char) -> Raw;
    fn roe_rules_free(rules: Raw);
    fn roe_term_parse(rules: Raw, text: *const c_char, term: *mut Raw) -> Raw;
    fn roe_term_to_text(term: Raw, text: *mut *mut c_char) -> Raw;
    fn roe_term_free(term: Raw);
    fn roe_optimizer_new(rules: Raw, options: *const c_void, optimizer: *mut Raw) -> Raw;
    fn roe_optimizer_optimize(optimizer: Raw, term: Raw, stop: *const c_void, out: *mut Raw)
        -> Raw;
    fn roe_optimizer_free(optimizer: Raw);
    fn roe_result_term(result: Raw) -> Raw;
    fn roe_result_cost(result: Raw) -> f64;
    fn roe_result_free(result: Raw);
}

/// A handle, and the function that frees it.
struct Owned(Raw, unsafe extern "C" fn(Raw));

impl Drop for Owned {
    fn drop(&mut self) {
        unsafe { (self.1)(self.0) }
    }
}

unsafe fn check(error: Raw) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    let error = Owned(error, roe_error_free);
    Err(CStr::from_ptr(roe_error_message(error.0)).to_string_lossy().into_owned())
}

/// Takes the handle that `call` gives through its out parameter.
unsafe fn make(
    free: unsafe extern "C" fn(Raw),
    call: impl FnOnce(*mut Raw) -> Raw,
) -> Result<Owned, String> {
    let mut handle = null_mut();
    check(call(&mut handle))?;
    Ok(Owned(handle, free))
}

fn c_text(text: &str) -> Result<CString, String> {
    CString::new(text).map_err(|error| error.to_string())
}

struct Optimizer {
    rules: Owned,
    optimizer: Owned,
}

impl Optimizer {
    fn new(text: &str) -> Result<Self, String> {
        let (text, name) = (c_text(text)?, c_text("rules")?);
        unsafe {
            let rules = make(roe_rules_free, |out| roe_rules_new(out))?;
            check(roe_rules_load(rules.0, text.as_ptr(), name.as_ptr()))?;
            let optimizer =
                make(roe_optimizer_free, |out| roe_optimizer_new(rules.0, null(), out))?;
            Ok(Self { rules, optimizer })
        }
    }

    fn optimize(&self, term: &str) -> Result<(String, f64), String> {
        let term = c_text(term)?;
        unsafe {
            let term = make(roe_term_free, |out| roe_term_parse(self.rules.0, term.as_ptr(), out))?;
            let result = make(roe_result_free, |out| {
                roe_optimizer_optimize(self.optimizer.0, term.0, null(), out)
            })?;
            let mut text = null_mut();
            check(roe_term_to_text(roe_result_term(result.0), &mut text))?;
            let best = CStr::from_ptr(text).to_string_lossy().into_owned();
            roe_text_free(text);
            Ok((best, roe_result_cost(result.0)))
        }
    }
}

fn main() -> Result<(), String> {
    let optimizer = Optimizer::new(r#"(include "roe/boolean.egg")"#)?;
    let (best, cost) = optimizer.optimize(r#"(And (Atom "p") (Or (Atom "p") (Atom "q")))"#)?;
    println!("{best} at cost {cost}");
    Ok(())
}
