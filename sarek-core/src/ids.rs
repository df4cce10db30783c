//! Typed indices, and the dense tables that they index.
//!
//! `kernel.values` is an `IdMap<Value, Variable>`, so only a `Value` can index it. A pass keeps
//! what it learns in a side table of the same length, such as `kernel.values.side_table(false)`.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use crate::collections::CollectVec;

/// An index that belongs to one kind of table.
pub trait Id: Copy {
    /// The id of the entry at `index`.
    fn new(index: usize) -> Self;
    /// The entry's position in its table.
    fn index(self) -> usize;
}

/// Declares types that implement [`Id`].
#[macro_export]
#[doc(hidden)]
macro_rules! ids {
    ($($(#[$doc:meta])* $vis:vis struct $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        impl $crate::ids::Id for $name {
            #[inline(always)]
            fn new(index: usize) -> Self {
                assert!(index <= u32::MAX as usize, "a table has fewer than 2^32 entries");
                Self(index as u32)
            }
            #[inline(always)]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

/// A dense table with one entry per id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IdMap<K, V> {
    entries: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Id, V> IdMap<K, V> {
    /// Adds an entry and returns its id.
    pub fn push(&mut self, value: V) -> K {
        self.entries.push(value);
        K::new(self.entries.len() - 1)
    }

    /// The entry for `id`, if the table has one.
    #[inline(always)]
    pub fn get(&self, id: K) -> Option<&V> {
        let (entries, index) = (self.entries.as_slice(), id.index());
        if index < entries.len() {
            Some(&entries[index])
        } else {
            None
        }
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Every id, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.len()).map(K::new)
    }

    /// Every entry, in order.
    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.entries.iter()
    }

    /// Every entry, mutably.
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.entries.iter_mut()
    }

    /// Every id with its entry, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        let numbered = self.entries.iter().enumerate();
        numbered.map(|(index, value)| (K::new(index), value))
    }

    /// A side table with one entry for each of this table's.
    pub fn map<W>(&self, mut f: impl FnMut(&V) -> W) -> IdMap<K, W> {
        let mut entries = Vec::with_capacity(self.len());
        let mut rest = self.entries.as_slice();
        while let [value, later @ ..] = rest {
            entries.push(f(value));
            rest = later;
        }
        IdMap::from(entries)
    }

    /// A side table that has `initial` for each of this table's entries.
    #[inline(never)]
    pub fn side_table<W: Copy>(&self, initial: W) -> IdMap<K, W> {
        IdMap::from([initial].repeat(self.len()))
    }
}

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self::from(Vec::new())
    }
}

impl<K, V> FromIterator<V> for IdMap<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(entries: I) -> Self {
        Self::from(entries.into_iter().collect_vec())
    }
}

impl<K, V> From<Vec<V>> for IdMap<K, V> {
    fn from(entries: Vec<V>) -> Self {
        let key = PhantomData;
        Self { entries, key }
    }
}

impl<K: Id, V> Index<K> for IdMap<K, V> {
    type Output = V;
    #[inline(always)]
    fn index(&self, id: K) -> &V {
        &self.entries.as_slice()[id.index()]
    }
}

impl<K: Id, V> IndexMut<K> for IdMap<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.entries.as_mut_slice()[id.index()]
    }
}
