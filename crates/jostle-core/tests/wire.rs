//! The codecs: what is written reads back, what is unknown is skipped, and nothing panics.

use jostle_core::pose::Rotation;
use jostle_core::wire::{Datagram, Frame, Piece, Record, Status, pieces, stun};
use jostle_core::{Stamp, Time, VisitId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn quaternion() -> impl Strategy<Value = [f32; 4]> {
    [-1.0..1.0_f32, -1.0..1.0, -1.0..1.0, -1.0..1.0]
        .prop_filter("it has a length", |q| q.iter().any(|c| c.abs() > 0.01))
}

prop_compose! {
    fn record()(
        id in [1..=255_u8, 0..=255, 0..=255, 0..=255, 0..=255, 0..=255],
        (micros, position_cm, velocity_cm_s, jumps, profile, [leaf, sheltered]) in any::<(i64, [i32; 3], [i16; 3], u8, u32, [bool; 2])>(),
        status in prop::sample::select(&[Status::Hint, Status::Present, Status::Lost, Status::Left][..]),
        rotation in quaternion(),
        said in 0..5_u32,
        state in prop::option::of(prop::collection::vec(any::<u8>(), 1..=64)),
    ) -> Record {
        let (id, stamp) = (VisitId::from(id), Stamp::of(Time::from_micros(micros)));
        let (rotation, speech, state) = (Rotation::pack(rotation), said..2 * said, state.map(Into::into));
        Record { id, stamp, status, position_cm, velocity_cm_s, rotation, jumps, profile, speech, leaf, sheltered, state }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn records_read_back_around_a_frame_from_a_later_version(first in record(), second in record()) {
        let mut packet = Vec::new();
        first.write_piece(&mut packet);
        packet.extend([3 << 1 | 1, 100, 1, 2]);
        packet.extend(Frame::Close.to_piece());
        second.write_piece(&mut packet);
        let expected = [Piece::Record(first), Piece::Frame(Frame::Close.into()), Piece::Record(second)];
        prop_assert_eq!(pieces(&packet).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_record_may_grow_but_not_shrink(record in record(), more in any::<Vec<u8>>()) {
        let mut bytes = Vec::new();
        record.write(&mut bytes);
        prop_assert!((0..bytes.len()).all(|length| Record::parse(&bytes[..length]).is_none()));
        bytes.extend(more);
        prop_assert_eq!(Record::parse(&bytes), Some(record));
    }

    #[test]
    fn a_position_is_good_to_a_centimetre_at_ten_kilometres(position in [-1e4..1e4, -1e4..1e4, -1e4..1e4]) {
        let read = Record::standing(VisitId::from([1; 6]), Stamp::default(), position).position_after(0.0);
        prop_assert!(read.iter().zip(position).all(|(read, given)| (read - given).abs() <= 0.00501));
    }

    #[test]
    fn a_rotation_is_good_to_a_quarter_of_a_degree(given in quaternion()) {
        let dot = |a: [f32; 4], b: [f32; 4]| a.iter().zip(b).map(|(&a, b)| f64::from(a) * f64::from(b)).sum::<f64>();
        let read = Rotation::pack(given).unpack();
        let cosine = dot(read, given).abs() / (dot(given, given) * dot(read, read)).sqrt();
        prop_assert!(2.0 * cosine.min(1.0).acos().to_degrees() <= 0.25);
    }

    #[test]
    fn any_bytes_are_read_or_refused(kind in 0xd0..=0xe3_u8, mut bytes in any::<Vec<u8>>()) {
        prop_assert!(pieces(&bytes).count() <= bytes.len());
        bytes.insert(0, kind);
        if let Some(datagram) = Datagram::parse(&bytes) {
            let mut written = Vec::new();
            datagram.write(&mut written);
            prop_assert_eq!(written, bytes);
        }
    }
}

#[test]
fn a_stun_request_is_told_its_masked_address_and_nothing_else_is_answered() {
    let (request, from) = (stun::request([7; 12]), "192.0.2.1:32853".parse().unwrap());
    let reply = stun::answer(&request, from).unwrap();
    assert_eq!((&reply[..4], &reply[4..20]), (&[1, 1, 0, 12][..], &request[4..]));
    assert_eq!(reply[20..], [0, 0x20, 0, 8, 0, 1, 0xa1, 0x47, 0xe1, 0x12, 0xa6, 0x43]);
    assert_eq!(stun::answer(&request, "[2001:db8::1]:1".parse().unwrap()).unwrap().len(), 44);
    for other in [&reply[..], &request[..19], &[&request[..], &[0]].concat()] {
        assert_eq!(stun::answer(other, from), None);
    }
}
