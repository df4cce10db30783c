//! Lets the lanes of a subgroup that have one digit, its *peers*, take their places together.
//!
//! Never counts on the order in which lanes change an atomic.

use super::digit::DIGIT_BITS;
use crate::prelude::*;

/// For each bit of a digit, the lanes that have it set.
#[device]
type Votes = [u64; DIGIT_BITS as usize];

/// Takes the next places from `counter`, one for each peer, in the lanes' order.
#[device]
pub fn take_place(digit: u32, counter: &Atomic<u32>) -> u32 {
    let (lane, size) = (subgroup::lane() as u32, subgroup::size() as u32);
    let mut votes: Votes = [0; DIGIT_BITS as usize];
    #[unroll]
    for bit in 0..DIGIT_BITS {
        votes[bit as usize] = subgroup::ballot(digit & (1 << bit) != 0);
    }
    let (below, last) = find_peers(digit, votes, lane, size);
    let mut first = below + 1;
    if lane == last {
        first = counter.fetch_add(first);
    }
    subgroup::shuffle(first, (last & (size - 1)) as usize) + below
}

/// How many peers are below `lane`, and the last peer. It works 32 lanes at a time, so that a
/// driver with no more than that has only a branch to skip.
#[device]
fn find_peers(digit: u32, votes: Votes, lane: u32, size: u32) -> (u32, u32) {
    let peers_from = |first: u32| {
        let mut peers = u32::MAX >> (32 - size.min(32));
        #[unroll]
        for bit in 0..DIGIT_BITS {
            let set = (votes[bit as usize] >> first) as u32;
            peers &= if digit & (1 << bit) != 0 { set } else { !set };
        }
        peers
    };
    let (lower, peers) = ((1u64 << lane) - 1, peers_from(0));
    let mut below = (peers & lower as u32).count_ones();
    let mut last = 31u32.wrapping_sub(peers.leading_zeros());
    if size > 32 {
        let peers = peers_from(32);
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

    /// No device that the tests can count on has subgroups of 16 or of 64.
    #[test]
    fn peers_are_found_in_subgroups_of_every_size() {
        let mut rng = fastrand::Rng::with_seed(0);
        for size in [4, 8, 16, 32, 64] {
            for mask in [0, 0x81, 0x3c, 0xff] {
                let digits: Vec<_> = (0..size).map(|_| rng.u32(..) & mask).collect();
                let lanes = || (0..size).zip(&digits);
                let vote = |bit| {
                    lanes()
                        .map(|(lane, digit)| u64::from(digit >> bit & 1) << lane)
                        .sum()
                };
                for (lane, &digit) in lanes() {
                    let peers = lanes()
                        .filter(|other| *other.1 == digit)
                        .map(|other| other.0);
                    let below = peers.clone().filter(|peer| *peer < lane).count() as u32;
                    let found = find_peers(digit, std::array::from_fn(vote), lane, size);
                    assert_eq!(found, (below, peers.max().unwrap()), "{digits:?}");
                }
            }
        }
    }
}
