//! Any file gives a trace or an error.
#![no_main]

use jostle_lab::trace::{ReadOptions, Trace};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(error) = Trace::from_reader("trace", bytes, &ReadOptions::default()) {
        assert!(!error.to_string().is_empty());
    }
});
