//! Untyped device memory: an allocation's handle, and a range of its bytes.

/// An allocation, by its back end's own handle: an address, or a `VkBuffer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory(pub u64);

/// A range of an allocation's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bytes {
    pub memory: Memory,
    pub offset: u64,
    pub len: u64,
}

impl Bytes {
    /// No bytes of no allocation, which must not reach a queue.
    pub const NONE: Self = Self {
        memory: Memory(0),
        offset: 0,
        len: 0,
    };

    pub fn new(memory: Memory, offset: u64, len: u64) -> Self {
        Self {
            memory,
            offset,
            len,
        }
    }

    /// The first `len` bytes of an allocation.
    pub fn first(memory: Memory, len: u64) -> Self {
        Self::new(memory, 0, len)
    }

    fn end(self) -> u64 {
        self.offset + self.len
    }

    /// Whether the two ranges have a byte in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.memory == other.memory && self.offset.max(other.offset) < self.end().min(other.end())
    }

    /// The shortest range that holds both ranges, which are in one allocation.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        let offset = self.offset.min(other.offset);
        Self::new(self.memory, offset, self.end().max(other.end()) - offset)
    }

    /// What is left of this range without `other`: up to two ranges.
    pub fn minus(self, other: Self) -> impl Iterator<Item = Self> {
        let (before, after) = if self.overlaps(other) {
            let before = other.offset.saturating_sub(self.offset);
            (before, self.end().saturating_sub(other.end()))
        } else {
            (self.len, 0)
        };
        let parts = [self.part(0, before), self.part(self.len - after, after)];
        parts.into_iter().filter(|part| part.len > 0)
    }

    /// The `len` bytes that start `start` bytes into this range.
    pub fn part(self, start: u64, len: u64) -> Self {
        assert!(start <= self.len && len <= self.len - start);
        Self::new(self.memory, self.offset + start, len)
    }
}
