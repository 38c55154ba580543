//! A packet that can be read can be written again, and reads the same.
#![no_main]

use jostle_opensim::wire::{Notice, Packet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(packet) = Packet::decode(bytes) {
        let _ = Notice::decode(&packet);
        assert_eq!(Packet::decode(&packet.encode()), Ok(packet));
    }
});
