//! Anyone may send a STUN request, so its answer must not be worth reflecting.
#![no_main]

use jostle_core::wire::stun;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for from in ["127.0.0.1:9", "[::1]:9"] {
        if let Some(answer) = stun::answer(bytes, from.parse().unwrap()) {
            assert!(answer.len() <= 3 * bytes.len());
        }
    }
});
