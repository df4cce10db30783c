//! The cache behind each query, which also detects cycles.

use std::cell::RefCell;
use std::collections::BTreeMap;

/// The answers to one question. An entry without a value is being worked out.
pub struct Memo<K, V>(RefCell<BTreeMap<K, Option<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Ord + Clone, V: Clone> Memo<K, V> {
    /// `None` if the answer depends on itself.
    pub fn get(&self, key: K, answer: impl FnOnce() -> V) -> Option<V> {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key.clone(), None);
        let value = answer();
        self.0.borrow_mut().insert(key, Some(value.clone()));
        Some(value)
    }

    /// Forgets the answers whose keys do not pass `keep`.
    pub fn retain(&mut self, keep: impl Fn(&K) -> bool) {
        self.0.get_mut().retain(|key, _| keep(key));
    }
}
