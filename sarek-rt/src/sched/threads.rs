//! Numbers the program's threads, and knows which have ended, so that a fault can be kept for the
//! thread that launched its kernel.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sarek_core::collections::SortedSet;

use crate::base::lock;
use crate::sched::at_exit;

/// A thread that has called Sarek. Unlike std's id, it costs one load, even as the thread ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ThreadId(u64);

static LIVING: Mutex<SortedSet<ThreadId>> = Mutex::new(SortedSet::new());

thread_local! {
    static ID: Cell<Option<ThreadId>> = const { Cell::new(None) };
    static END: EndOfThread = const { EndOfThread };
}

struct EndOfThread;

impl Drop for EndOfThread {
    fn drop(&mut self) {
        lock(&LIVING).remove(&ThreadId::current());
        at_exit::watch_at_end_of_thread();
    }
}

impl ThreadId {
    #[inline]
    pub fn current() -> Self {
        ID.get().unwrap_or_else(Self::register)
    }

    #[cold]
    fn register() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = Self(NEXT.fetch_add(1, Relaxed));
        ID.set(Some(id));
        if END.try_with(|_| ()).is_ok() {
            lock(&LIVING).insert(id);
        }
        id
    }

    pub fn has_ended(self) -> bool {
        !lock(&LIVING).contains(&self)
    }
}
