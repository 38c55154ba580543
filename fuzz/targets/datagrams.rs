//! The same bytes as a datagram to a backbone, and as what a peer with a good pass puts in a packet.
#![no_main]

use jostle_core::backbone::BackboneConfig;
use jostle_core::connectivity::{FromBackbone, MeshMessage, ToBackbone};
use jostle_core::replication::{BlobMessage, Decoder, MAX_KNOWN};
use jostle_core::schemes::{DelaunayMessage, HybridMessage};
use jostle_core::transport::LinkMessage;
use jostle_core::wire::{Address, Kind, Payload};
use jostle_core::{Backbone, Time};
use jostle_lab::sim::NullSuite;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With no real cryptography, the fuzzer can find its way through the handshake.
    let mut backbone = Backbone::new(BackboneConfig::development(&NullSuite, [0; 32]));
    backbone.handle_datagram(Time::default(), Address::Udp(([127, 0, 0, 1], 9).into()), bytes);
    backbone.handle_timeout(backbone.poll_timeout());

    let mut decoder = Decoder::default();
    for (number, payload) in (1..).zip(Payload::all_in(bytes)) {
        match payload.kind {
            Kind::Updates => drop(decoder.read(number, &payload.bytes, MAX_KNOWN)),
            Kind::Link => drop(payload.read::<LinkMessage>()),
            Kind::Blobs => drop(payload.read::<BlobMessage>()),
            Kind::Mesh => drop(payload.read::<MeshMessage>()),
            Kind::Session => drop((payload.read::<ToBackbone>(), payload.read::<FromBackbone>())),
            Kind::Scheme => {
                drop((payload.read::<HybridMessage>(), payload.read::<DelaunayMessage>()))
            }
        }
    }
});
