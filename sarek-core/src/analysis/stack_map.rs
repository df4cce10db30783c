//! A hash map whose entries leave in the opposite order to that in which they came.
//!
//! Users run the passes unoptimised, where std's map costs several times as much as this one.

use std::hash::{Hash, Hasher};

pub(super) struct StackMap<K, V> {
    entries: Vec<Entry<K, V>>,
    /// The newest entry of each bucket. There is a power of two of them.
    newest: Vec<Option<usize>>,
}

struct Entry<K, V> {
    key: K,
    value: V,
    bucket: usize,
    older: Option<usize>,
}

impl<K: Hash + Eq, V: Copy> StackMap<K, V> {
    /// A map that is quick for up to about this many entries.
    pub(super) fn new(expected: usize) -> Self {
        Self {
            entries: Vec::new(),
            newest: vec![None; expected.next_power_of_two()],
        }
    }

    fn bucket(&self, key: &K) -> usize {
        let mut hasher = Mixer(0);
        key.hash(&mut hasher);
        hasher.finish() as usize & (self.newest.len() - 1)
    }

    fn find(&self, key: &K, bucket: usize) -> Option<V> {
        let mut entry = &self.entries[self.newest[bucket]?];
        while entry.key != *key {
            entry = &self.entries[entry.older?];
        }
        Some(entry.value)
    }

    pub(super) fn get(&self, key: &K) -> Option<V> {
        self.find(key, self.bucket(key))
    }

    /// The value that `key` already has. If it has none, it gets `value`.
    pub(super) fn get_or_push(&mut self, key: K, value: V) -> Option<V> {
        let bucket = self.bucket(&key);
        let found = self.find(&key, bucket);
        if found.is_none() {
            let older = self.newest[bucket].replace(self.entries.len());
            self.entries.push(Entry {
                key,
                value,
                bucket,
                older,
            });
        }
        found
    }

    /// Removes the newest entry.
    pub(super) fn pop(&mut self) {
        if let Some(entry) = self.entries.pop() {
            self.newest[entry.bucket] = entry.older;
        }
    }
}

struct Mixer(u64);

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0 >> 32
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_u64((*byte).into()));
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ self.0 >> 29 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

#[cfg(test)]
mod tests {
    use super::StackMap;

    #[test]
    fn keys_that_share_a_bucket_leave_newest_first() {
        let mut map = StackMap::new(2);
        for key in 0..20u32 {
            assert_eq!(map.get_or_push(key, key * 2), None);
        }
        assert_eq!(map.get_or_push(7, 0), Some(14));
        (0..5).for_each(|_| map.pop());
        for key in 0..20 {
            assert_eq!(map.get(&key), (key < 15).then_some(key * 2));
        }
    }
}
