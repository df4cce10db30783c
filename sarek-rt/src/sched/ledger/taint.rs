//! Remembers which bytes depend on launches whose reports have not been read.
//!
//! An allocation has one range for each stream that wrote it and each set of suspects. That range is
//! the hull of the writes, which may include too much but keeps the table small.

use std::ops::Range;

use crate::base::BitSet;
use crate::hal::{Bytes, Memory};

/// The table allocates only if more ranges than this are written between two syncs.
const CAPACITY: usize = 4096;

struct Mark {
    bytes: Bytes,
    stream: usize,
    /// The accounts whose faults would spoil the bytes. There is at least one.
    suspects: BitSet,
}

/// The marks are sorted by allocation.
pub(super) struct Taint(Vec<Mark>);

impl Taint {
    pub fn new() -> Self {
        Self(Vec::with_capacity(CAPACITY))
    }

    /// The positions of an allocation's marks.
    #[inline]
    fn marks(&self, memory: Memory) -> Range<usize> {
        let start = self.0.partition_point(|it| it.bytes.memory.0 < memory.0);
        let own = self.0[start..].iter();
        start..start + own.take_while(|it| it.bytes.memory == memory).count()
    }

    /// The accounts on which these bytes depend.
    #[inline]
    pub fn of(&self, bytes: Bytes) -> BitSet {
        let marks = self.0[self.marks(bytes.memory)].iter();
        let touched = marks.filter(|mark| mark.bytes.overlaps(bytes));
        touched.fold(BitSet::EMPTY, |all, mark| all.union(mark.suspects))
    }

    /// Notes a write on a stream.
    #[inline]
    pub fn add(&mut self, bytes: Bytes, stream: usize, suspects: BitSet) {
        if suspects.is_empty() {
            return;
        }
        let own = self.marks(bytes.memory);
        let is_alike = |mark: &&mut Mark| mark.stream == stream && mark.suspects == suspects;
        let new = Mark {
            bytes,
            stream,
            suspects,
        };
        match self.0[own.clone()].iter_mut().find(is_alike) {
            Some(mark) => mark.bytes = mark.bytes.hull(bytes),
            None => self.0.insert(own.end, new),
        }
    }

    /// Drops the marks that lie wholly inside these bytes.
    pub fn clear(&mut self, bytes: Bytes) {
        let own = self.marks(bytes.memory);
        let is_inside = |mark: &mut Mark| bytes.hull(mark.bytes) == bytes;
        self.0.extract_if(own, is_inside).for_each(drop);
    }

    /// Takes an account out of the marks of one stream or of all, and shows `visit` the bytes of each.
    pub fn remove(&mut self, account: usize, stream: Option<usize>, mut visit: impl FnMut(Bytes)) {
        self.0.retain_mut(|mark| {
            if mark.suspects.contains(account) && stream.is_none_or(|stream| stream == mark.stream)
            {
                mark.suspects = mark.suspects.without(account);
                visit(mark.bytes);
            }
            !mark.suspects.is_empty()
        });
    }
}
