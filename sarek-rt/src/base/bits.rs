//! Sets of small numbers, as the bits of a word. The scheduler keeps its sets of streams, accounts and
//! fused kernels in these, so that a launch allocates nothing.

/// A set of positions below [`BitSet::CAPACITY`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BitSet(u64);

impl BitSet {
    pub const CAPACITY: usize = u64::BITS as usize;
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    /// The positions of the items that `is_in` accepts.
    pub fn of<T>(items: &[T], is_in: impl Fn(&T) -> bool) -> Self {
        let members = items.iter().enumerate().filter(|(_, item)| is_in(item));
        members.fold(Self::EMPTY, |set, (at, _)| set.with(at))
    }

    /// The positions below `len`.
    pub const fn first(len: usize) -> Self {
        Self(!u64::MAX.unbounded_shl(len as u32))
    }

    #[inline]
    pub fn only(at: usize) -> Self {
        Self(1 << at)
    }

    #[inline]
    pub fn with(self, at: usize) -> Self {
        Self(self.0 | 1 << at)
    }

    #[inline]
    pub fn without(self, at: usize) -> Self {
        Self(self.0 & !(1 << at))
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub fn is_subset(self, other: Self) -> bool {
        self.difference(other).is_empty()
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline]
    pub fn contains(self, at: usize) -> bool {
        self.0 >> at & 1 == 1
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The members, from the lowest.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
            self.0 &= self.0.wrapping_sub(1);
            lowest
        })
    }

    /// The members that `is_kept` accepts.
    #[inline]
    pub fn filter(self, is_kept: impl Fn(usize) -> bool) -> Self {
        let kept = self.iter().filter(|at| is_kept(*at));
        kept.fold(Self::EMPTY, Self::with)
    }
}
