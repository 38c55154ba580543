//! The model of a dishonest carrier.

use jostle_core::connectivity::Willingness;
use jostle_core::peer::PeerConfig;
use jostle_core::replication::Record;

const DISPLACEMENT_CM: i32 = 1000;

/// The same peer, but it volunteers to carry, hides half of those whom it passes on, and moves the rest.
pub fn liar(config: PeerConfig) -> PeerConfig {
    PeerConfig { willingness: Willingness::Eager, tampering: Some(hide_or_move), ..config }
}

fn hide_or_move(record: &Record) -> Option<Record> {
    let mut moved = record.id.to_bits().is_multiple_of(2).then(|| record.clone())?;
    moved.motion.position_cm[0] = moved.motion.position_cm[0].saturating_add(DISPLACEMENT_CM);
    Some(moved)
}
