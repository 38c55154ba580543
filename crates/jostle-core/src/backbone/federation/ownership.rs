//! Which node owns a block of tiles: rendezvous hashing, with bounded loads.
//!
//! Every node draws a lot for every block, and the highest wins, so a node that comes or goes moves
//! little more than its own share. But a world has few blocks, and luck alone would give one of four
//! nodes a third of them. So no node wins more than its share of any district of 2 × 2 blocks.

use std::cmp::Reverse;
use std::net::SocketAddr;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use smallvec::{SmallVec, smallvec};

use super::note::SpaceKey;

const DISTRICT_BLOCKS: usize = 4;

/// The unit of ownership.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Block(pub(super) i32, pub(super) i32);

/// The one of `nodes` that owns a block, in whatever order they are given. O(n log n).
pub(super) fn owner(nodes: &[SocketAddr], space: SpaceKey, block: Block) -> Option<SocketAddr> {
    let Block(x, y) = block;
    let district = [x, y].map(|along| along.div_euclid(2));
    let wanted = (x.rem_euclid(2) + 2 * y.rem_euclid(2)) as usize;

    let mut bids: SmallVec<[_; 32]> = SmallVec::new();
    for (node, &address) in nodes.iter().enumerate() {
        let lots = lots(address, space, district).into_iter().enumerate();
        bids.extend(lots.map(|(block, lot)| (Reverse(lot), block, node)));
    }
    bids.sort_unstable();

    let share = DISTRICT_BLOCKS.div_ceil(nodes.len().max(1));
    let mut won: SmallVec<[usize; 8]> = smallvec![0; nodes.len()];
    let mut owners = [None; DISTRICT_BLOCKS];
    for (_, block, node) in bids {
        if owners[block].is_none() && won[node] < share {
            owners[block] = Some(nodes[node]);
            won[node] += 1;
        }
    }
    owners[wanted]
}

/// The same on every node, whatever its platform or release. Lots go by address, so that a node
/// which restarts gets the same again.
fn lots(address: SocketAddr, space: SpaceKey, [x, y]: [i32; 2]) -> [u64; DISTRICT_BLOCKS] {
    let ip = match address {
        SocketAddr::V4(address) => address.ip().to_ipv6_mapped(),
        SocketAddr::V6(address) => *address.ip(),
    };
    let parts: [&[u8]; 4] =
        [&ip.octets(), &space.to_bits().to_le_bytes(), &x.to_le_bytes(), &y.to_le_bytes()];
    let mut seed = [0; 32];
    seed.iter_mut().zip(parts.into_iter().flatten()).for_each(|(byte, part)| *byte = *part);
    let mut rng = ChaCha8Rng::from_seed(seed);
    rng.set_stream(address.port().into());
    std::array::from_fn(|_| rng.random())
}
