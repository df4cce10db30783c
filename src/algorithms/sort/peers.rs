//! Stable ranking of keys within a subgroup, by ballots: the *warp-level multisplit* of Ashkiani and
//! others, which does the work of CUDA's `match.any`.
//!
//! A lane's *peers* are the lanes that have its digit. One ballot per bit of the digit finds them:
//!
//! ```text
//! lane              0  1  2  3
//! digit             2  1  2  3
//! ballot of bit 0   0  1  0  1
//! ballot of bit 1   1  0  1  1
//! peers of lane 2   1  0  1  0      !(bit 0) & (bit 1); one peer is below it, so its offset is 1
//! ```
//!
//! The last peer reserves places for all of them with one atomic add. If every lane added for itself,
//! the order of the atomics would be unspecified and the sort would not be stable.

use super::digit::DIGIT_BITS;
use crate::prelude::*;

/// Reserves one place from `counter` for each peer, in lane order, and returns this lane's place.
#[device]
pub fn take_place(digit: u32, counter: &Atomic<u32>) -> u32 {
    let (lane, size) = (subgroup::lane() as u32, subgroup::size() as u32);
    let (below, last) = find_peers(digit, lane, size, |_, is_set| subgroup::ballot(is_set));
    let mut first = below + 1;
    if lane == last {
        first = counter.fetch_add(first);
    }
    subgroup::shuffle(first, (last & (size - 1)) as usize) + below
}

/// Returns the number of peers below `lane`, and the highest peer's lane. `ballot` takes a bit's index
/// and this lane's value of that bit.
///
/// The masks are 32 bits wide, so subgroups of up to 32 lanes skip the upper half with one branch.
#[device]
fn find_peers(digit: u32, lane: u32, size: u32, ballot: impl Fn(u32, bool) -> u64) -> (u32, u32) {
    let is_set = |bit: u32| digit & (1 << bit) != 0;
    let agreeing = |bit: u32, votes: u32| if is_set(bit) { votes } else { !votes };
    let mut peers = u32::MAX >> (32 - size.min(32));
    let mut high_votes = [0; DIGIT_BITS as usize];
    // With each vote used at once, ptxas tests seven of the bits in one instruction.
    #[unroll]
    for bit in 0..DIGIT_BITS {
        let votes = ballot(bit, is_set(bit));
        peers &= agreeing(bit, votes as u32);
        high_votes[bit as usize] = (votes >> 32) as u32;
    }
    let lower = (1u64 << lane) - 1;
    let mut below = (peers & lower as u32).count_ones();
    let mut last = 31u32.wrapping_sub(peers.leading_zeros());
    if size > 32 {
        peers = u32::MAX;
        #[unroll]
        for bit in 0..DIGIT_BITS {
            peers &= agreeing(bit, high_votes[bit as usize]);
        }
        below += (peers & (lower >> 32) as u32).count_ones();
        if peers != 0 {
            last = 63 - peers.leading_zeros();
        }
    }
    (below, last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peers_are_found_in_subgroups_of_every_size() {
        let mut rng = fastrand::Rng::with_seed(0);
        for size in [4, 8, 16, 32, 64] {
            for mask in [0, 0x81, 0x3c, 0xff] {
                let digits: Vec<_> = (0..size).map(|_| rng.u32(..) & mask).collect();
                let lanes = || (0..size).zip(&digits);
                let ballot = |bit: u32, _| {
                    lanes()
                        .map(|(lane, digit)| u64::from(digit >> bit & 1) << lane)
                        .sum()
                };
                for (lane, &digit) in lanes() {
                    let peers = lanes()
                        .filter(|other| *other.1 == digit)
                        .map(|other| other.0);
                    let below = peers.clone().filter(|peer| *peer < lane).count() as u32;
                    let found = find_peers(digit, lane, size, ballot);
                    assert_eq!(found, (below, peers.max().unwrap()), "{digits:?}");
                }
            }
        }
    }
}
