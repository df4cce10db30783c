//! Writes faults and prints into a report array, as a GPU kernel does.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use sarek_core::layout::report::{
    FAULT, FAULTED, LOG, LOG_USED, LOG_WORDS, RECORD_ARGS, RECORD_KERNEL, RECORD_MESSAGE,
    record_words,
};

/// A device's report, as one kernel writes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Log<'a> {
    pub words: &'a [AtomicU32],
    pub kernel: u64,
}

impl Log<'_> {
    /// Flags a fault. If it is the first, writes its record and gives `true`.
    pub fn fault(&self, message: u32, args: &[u64]) -> bool {
        let is_first = self.words[FAULTED as usize].swap(1, Relaxed) == 0;
        if is_first {
            self.record(FAULT, message, args);
        }
        is_first
    }

    pub fn print(&self, message: u32, args: &[u64]) {
        let used = &self.words[LOG_USED as usize];
        let len = record_words(args.len());
        if used.load(Relaxed) > LOG_WORDS {
            return;
        }
        let start = used.fetch_add(len, Relaxed);
        if start + len <= LOG_WORDS {
            self.record(LOG + start, message, args);
        }
    }

    fn record(&self, start: u32, message: u32, args: &[u64]) {
        let store = |at: u32, word: u32| self.words[(start + at) as usize].store(word, Relaxed);
        let store_wide = |at: u32, bits: u64| {
            store(at, bits as u32);
            store(at + 1, (bits >> 32) as u32);
        };
        store_wide(RECORD_KERNEL, self.kernel);
        store(RECORD_MESSAGE, message);
        for (at, bits) in (0..).zip(args) {
            store_wide(RECORD_ARGS + 2 * at, *bits);
        }
    }
}
