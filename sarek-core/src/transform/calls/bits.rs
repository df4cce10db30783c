//! A dense set of small numbers, for dataflow analysis.

use std::ops::Range;

/// Sets that meet in one operation have the same capacity.
#[derive(Clone, PartialEq)]
pub(super) struct Bits(Vec<u64>);

impl Bits {
    pub fn empty(capacity: usize) -> Self {
        Self(vec![0; capacity.div_ceil(64)])
    }

    pub fn contains(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    pub fn insert(&mut self, bits: Range<usize>) {
        for bit in bits {
            self.0[bit / 64] |= 1 << (bit % 64);
        }
    }

    pub fn union(&mut self, other: &Self) {
        self.combine(other, |a, b| a | b);
    }

    pub fn intersect(&mut self, other: &Self) {
        self.combine(other, |a, b| a & b);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, |a, b| a & !b);
    }

    fn combine(&mut self, other: &Self, op: fn(u64, u64) -> u64) {
        let (mut ours, mut theirs) = (&mut self.0[..], &other.0[..]);
        while let ([a, our_rest @ ..], [b, their_rest @ ..]) = (ours, theirs) {
            *a = op(*a, *b);
            (ours, theirs) = (our_rest, their_rest);
        }
    }

    /// In rising order.
    pub fn members(&self) -> Vec<usize> {
        let mut members = Vec::new();
        for (at, &word) in self.0.iter().enumerate() {
            let mut left = word;
            while left != 0 {
                members.push(at * 64 + left.trailing_zeros() as usize);
                left &= left - 1;
            }
        }
        members
    }
}
