//! The core's peer as a WebAssembly module. **This crate is internal** to the package in `web/`.
//!
//! The module imports nothing, and an instance holds one visit. The page writes the time and a
//! call to the buffer that [`reserve`] gives, calls [`run`], and reads a list of reports from
//! [`reports`]. Both are in postcard's encoding, so building needs no tool but cargo.

mod call;
mod report;
mod visit;

use std::cell::RefCell;

use jostle_core::Time;

use self::call::Call;
use self::report::Report;
use self::visit::Visit;

#[derive(Default)]
struct Instance {
    visit: Option<Visit>,
    call: Vec<u8>,
    reports: Vec<u8>,
}

thread_local! {
    static INSTANCE: RefCell<Instance> = RefCell::default();
}

/// Where to write a call of `length` bytes.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    INSTANCE.with_borrow_mut(|instance| {
        instance.call.resize(length, 0);
        instance.call.as_mut_ptr()
    })
}

/// Carries out that call, and returns the length of the reports.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn run() -> usize {
    INSTANCE.with_borrow_mut(|Instance { visit, call, reports }| {
        reports.clear();
        let mut tell = |report: Report| report.write(reports);
        let outcome = match postcard::from_bytes::<(f64, Call)>(call) {
            Ok((millis, call)) => {
                Visit::run(visit, Time::from_micros((millis * 1000.0) as i64), call, &mut tell)
            }
            Err(_) => Err("an argument is of the wrong type, or out of range".into()),
        };
        if let Err(cause) = outcome {
            tell(Report::Error(&cause.to_string()));
        }
        reports.len()
    })
}

/// Where the reports are, until the next call.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn reports() -> *const u8 {
    INSTANCE.with_borrow(|instance| instance.reports.as_ptr())
}
