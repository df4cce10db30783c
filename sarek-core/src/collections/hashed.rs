//! A hash map with separate chaining, whose entries can be removed newest first, as a scope ends.
//!
//! The entries lie in a vector in order of insertion. The buckets and chains hold only positions,
//! so their code is compiled once and not for each type of key. The hash is not keyed: the keys
//! come from the user's own kernel.

use std::hash::{Hash, Hasher};

/// The end of a chain.
const NONE: usize = usize::MAX;

pub(crate) struct HashedMap<K, V> {
    entries: Vec<(K, V)>,
    chains: Chains,
}

impl<K, V> Default for HashedMap<K, V> {
    fn default() -> Self {
        Self::with_capacity(16)
    }
}

impl<K, V> HashedMap<K, V> {
    pub fn with_capacity(entries: usize) -> Self {
        Self {
            entries: Vec::new(),
            chains: Chains::new(entries.next_power_of_two()),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The entries, in order of insertion.
    pub fn entries(&self) -> &[(K, V)] {
        &self.entries
    }

    /// Removes the newest entry.
    pub fn pop(&mut self) {
        self.entries.pop();
        self.chains.pop();
    }
}

impl<K: Hash + Eq, V> HashedMap<K, V> {
    /// The key's hash, and its position or [`NONE`].
    #[inline(never)]
    fn find(&self, key: &K) -> (usize, usize) {
        let mut hasher = Mixer(0);
        key.hash(&mut hasher);
        let hash = hasher.finish() as usize;
        let links = self.chains.links.as_slice();
        let mut at = self.chains.newest(hash);
        while at != NONE && (links[at].hash != hash || self.entries[at].0 != *key) {
            at = links[at].older;
        }
        (hash, at)
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        match self.find(key) {
            (_, NONE) => None,
            (_, at) => Some(&self.entries[at].1),
        }
    }

    /// The value for `key`, which `first` makes if there is none.
    pub fn get_or_insert_with(&mut self, key: K, first: impl FnOnce() -> V) -> &mut V {
        let (hash, mut at) = self.find(&key);
        if at == NONE {
            self.entries.push((key, first()));
            at = self.chains.push(hash);
        }
        &mut self.entries.as_mut_slice()[at].1
    }
}

struct Chains {
    /// The newest entry of each bucket. There is a power of two of buckets.
    buckets: Vec<usize>,
    /// One link for each entry.
    links: Vec<Link>,
}

struct Link {
    hash: usize,
    /// The next entry in the same bucket.
    older: usize,
}

impl Chains {
    #[inline(never)]
    fn new(buckets: usize) -> Self {
        Self {
            buckets: [NONE].repeat(buckets),
            links: Vec::new(),
        }
    }

    #[inline(always)]
    fn newest(&self, hash: usize) -> usize {
        let buckets = self.buckets.as_slice();
        buckets[hash & (buckets.len() - 1)]
    }

    /// Links a new entry, and returns its position.
    #[inline(never)]
    fn push(&mut self, hash: usize) -> usize {
        let at = self.links.len();
        if at == self.buckets.len() {
            for link in std::mem::replace(self, Self::new(4 * at)).links {
                self.push(link.hash);
            }
        }
        let buckets = self.buckets.as_mut_slice();
        let older = std::mem::replace(&mut buckets[hash & (buckets.len() - 1)], at);
        self.links.push(Link { hash, older });
        at
    }

    fn pop(&mut self) {
        if let Some(link) = self.links.pop() {
            let buckets = self.buckets.as_mut_slice();
            buckets[link.hash & (buckets.len() - 1)] = link.older;
        }
    }
}

/// A multiplicative hash.
struct Mixer(u64);

macro_rules! mix_words {
    ($($method:ident: $ty:ty),*) => {$(
        #[inline(always)]
        fn $method(&mut self, word: $ty) {
            self.0 = (self.0 ^ self.0 >> 29 ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    )*};
}

impl Hasher for Mixer {
    mix_words!(write_u8: u8, write_u32: u32, write_u64: u64, write_usize: usize, write_isize: isize);

    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.write_u8(*byte);
        }
    }

    fn finish(&self) -> u64 {
        self.0 >> 32
    }
}

#[test]
fn entries_survive_growth_and_leave_newest_first() {
    let mut map = HashedMap::with_capacity(2);
    for key in 0..20u32 {
        assert_eq!(*map.get_or_insert_with(key, || key * 2), key * 2);
    }
    assert_eq!(*map.get_or_insert_with(7, || 0), 14);
    (0..5).for_each(|_| map.pop());
    for key in 0..20 {
        assert_eq!(map.get(&key).copied(), (key < 15).then_some(key * 2));
    }
}
