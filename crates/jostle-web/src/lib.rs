//! The core's peer as a WebAssembly module. **This crate is internal** to the package in `web/`.
//!
//! The module imports nothing, and an instance holds one visit. The page writes the time and a
//! command to the buffer that [`reserve`] gives, calls [`run`], and reads a list of reports from
//! [`reports`]. Both are in postcard's encoding, so building needs no tool but cargo.

mod command;
mod report;
mod visit;

use std::cell::RefCell;

use jostle_core::Time;

use self::command::Command;
use self::report::Report;
use self::visit::Visit;

#[derive(Default)]
struct Instance {
    visit: Option<Visit>,
    command: Vec<u8>,
    reports: Vec<u8>,
}

thread_local! {
    static INSTANCE: RefCell<Instance> = RefCell::default();
}

/// Where to write a command of `length` bytes.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    INSTANCE.with_borrow_mut(|instance| {
        instance.command.resize(length, 0);
        instance.command.as_mut_ptr()
    })
}

/// Carries out that command, and returns the length of the reports.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn run() -> usize {
    INSTANCE.with_borrow_mut(|Instance { visit, command, reports }| {
        reports.clear();
        let mut tell = |report: Report| report.write(reports);
        let outcome = match postcard::from_bytes::<(f64, Command)>(command) {
            Ok((millis, command)) => {
                Visit::run(visit, Time::from_micros((millis * 1000.0) as i64), command, &mut tell)
            }
            Err(_) => Err("an argument is of the wrong type, or out of range".into()),
        };
        if let Err(cause) = outcome {
            tell(Report::Error(&cause.to_string()));
        }
        reports.len()
    })
}

/// Where the reports are, until the next command.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn reports() -> *const u8 {
    INSTANCE.with_borrow(|instance| instance.reports.as_ptr())
}
