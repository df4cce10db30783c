//! Takes a mutex and ignores its poison. What the runtime's locks guard stays usable after a panic, and
//! a buffer must be able to drop during one.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
