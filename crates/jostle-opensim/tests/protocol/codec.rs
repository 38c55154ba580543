//! What is written reads back, what is unknown is skipped, and nothing panics.

use jostle_opensim::Uuid;
use jostle_opensim::wire::{Kind, Malformed, Notice, Packet};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::says::{self, AVATAR, BOX, reliable};

fn read(datagram: &[u8]) -> Result<Notice, Malformed> {
    Notice::decode(&Packet::decode(datagram)?)
}

fn ada() -> says::Message {
    says::object(AVATAR, (7, Uuid::from_u128(1)), "Ada Test", [10.0, 20.0], 0)
}

prop_compose! {
    fn packet()(
        (sequence, reliable, resent, zero_coded) in any::<(u32, bool, bool, bool)>(),
        kind in prop_oneof![
            (0..255_u8).prop_map(Kind::High),
            (0..255_u8).prop_map(Kind::Medium),
            any::<u16>().prop_map(Kind::Low),
        ],
        runs in vec((any::<u8>(), prop_oneof![0..3_usize, 250..600_usize]), 0..12),
        acks in vec(any::<u32>(), 0..=255),
    ) -> Packet {
        let body = runs.into_iter().flat_map(|(byte, zeros)| [vec![byte], vec![0; zeros]].concat());
        Packet { sequence, reliable, resent, zero_coded, kind, body: body.collect(), acks }
    }
}

/// A datagram that was sound until a few of its bytes were changed.
fn damaged() -> impl Strategy<Value = Vec<u8>> {
    let sound = vec![
        ada(),
        says::moved(7, [1.0, 2.0], [3.0, 0.0]),
        says::handshake("Resort"),
        says::arrival([1.0, 2.0]),
        says::gone(7),
        says::kick("Goodbye"),
    ];
    let changes = vec(any::<(prop::sample::Index, u8)>(), 1..6);
    (prop::sample::select(sound), any::<bool>(), changes).prop_map(
        |(message, zero_coded, changes)| {
            let mut datagram = Packet { zero_coded, ..reliable(1, message) }.encode();
            changes.into_iter().for_each(|(index, byte)| *index.get_mut(&mut datagram) = byte);
            datagram
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_packet_reads_back(packet in packet()) {
        prop_assert_eq!(Packet::decode(&packet.encode()), Ok(packet));
    }

    #[test]
    fn any_datagram_is_refused_or_gives_only_finite_motions(
        datagram in prop_oneof![vec(any::<u8>(), 0..200), damaged()],
    ) {
        let motions = match read(&datagram) {
            Ok(Notice::ObjectUpdate(avatars)) => avatars.iter().map(|a| a.motion).collect(),
            Ok(Notice::ImprovedTerseObjectUpdate(moves)) => moves.iter().map(|m| m.1).collect(),
            _ => vec![],
        };
        for motion in motions {
            let numbers = [motion.position, motion.velocity, [motion.heading.into(); 3]];
            prop_assert!(numbers.as_flattened().iter().all(|number| number.is_finite()));
        }
    }

    #[test]
    fn a_move_is_read_to_within_its_rounding(
        at in [0.0..256.0, 0.0..256.0],
        velocity in [-127.0..127.0, -127.0..127.0],
    ) {
        let notice = read(&reliable(1, says::moved(7, at, velocity)).encode());
        let Ok(Notice::ImprovedTerseObjectUpdate(moves)) = notice else { panic!("{notice:?}") };
        let [(7, motion)] = moves[..] else { panic!("{moves:?}") };
        for axis in 0..2 {
            prop_assert!((motion.position[axis] - at[axis]).abs() < 1e-4);
            prop_assert!((motion.velocity[axis] - velocity[axis]).abs() < 0.008);
        }
        prop_assert_eq!(motion.velocity[2], 0.0);
    }
}

#[test]
fn appended_acks_are_big_endian_and_not_zero_coded() {
    let datagram = [0xf0, 0, 0, 1, 2, 1, 0xee, 2, 0, 3, 0, 0, 0, 5, 0, 0, 1, 0, 2];
    let expected = Packet {
        resent: true,
        acks: vec![5, 256],
        ..reliable(258, (Kind::COMPLETE_PING_CHECK, vec![0; 3]))
    };
    assert_eq!(Packet::decode(&datagram), Ok(expected));
}

#[test]
fn an_avatar_is_found_behind_other_objects() {
    let (kind, crate_first) = says::object(BOX, (6, Uuid::nil()), "", [1.0, 1.0], 0);
    let mut body = [&crate_first[..], &ada().1[11..]].concat();
    body[10] = 2;
    let Ok(Notice::ObjectUpdate(avatars)) = read(&reliable(1, (kind, body)).encode()) else {
        panic!()
    };
    let found: Vec<_> = avatars.iter().map(|a| (a.local_id, &*a.name, a.motion.position)).collect();
    assert_eq!(found, [(7, "Ada Test", [10.0, 20.0, 22.0])]);
}

#[test]
fn a_description_that_is_cut_anywhere_is_refused() {
    let datagram = Packet { zero_coded: false, ..reliable(1, ada()) }.encode();
    for length in 0..datagram.len() {
        assert_eq!(read(&datagram[..length]), Err(Malformed::CutShort), "at {length}");
    }
}

#[test]
fn a_bomb_of_zeros_and_a_position_that_is_no_number_are_refused() {
    let bomb = [&[0x80, 0, 0, 0, 1, 0, 11][..], &[0, 255].repeat(600)].concat();
    assert_eq!(read(&bomb), Err(Malformed::TooLong { limit: 8192 }));
    let nowhere = reliable(1, says::moved(7, [f64::NAN, 0.0], [0.0; 2]));
    assert_eq!(read(&nowhere.encode()), Err(Malformed::Absurd));
}

#[test]
fn an_unknown_message_is_skipped() {
    let unknown = reliable(1, (Kind::Low(9999), vec![1, 2, 3]));
    assert_eq!(read(&unknown.encode()), Ok(Notice::Skipped(Kind::Low(9999))));
}
