//! What is known about an iterator's type, as bits of `Iterator::__PROPERTIES`.
//!
//! std specialises some adapters on private marker traits, and a program can tell: `zip` calls a
//! `map` closure on its first iterator one time fewer if both iterators have random access. The
//! first five bits stand for those traits, and each adapter passes on the bits that std's does.
//! A test of a bit is a constant, so only one side of the branch is lowered.

/// std's `FusedIterator`: after one `None`, every item is `None`.
pub const FUSED: u32 = 1;

/// std's `TrustedLen`: `size_hint` is exact, or has no upper bound if the length overflows.
pub const TRUSTED_LEN: u32 = 2;

/// std's `TrustedRandomAccessNoCoerce`: `__item_at` works, and `Zip::fold` uses it.
pub const FOLD_ACCESS: u32 = 4;

/// std's `TrustedRandomAccess`, which implies `FOLD_ACCESS`: all of `Zip` and `Take::fold` use
/// `__item_at`.
pub const RANDOM_ACCESS: u32 = 8 | FOLD_ACCESS;

/// std's `OneShot`: there is at most one item.
pub const ONE_SHOT: u32 = 16;

/// Made only of the library's iterators, held by value. No other code sees its state, or which of
/// its methods are called.
pub const SEALED: u32 = 32;

/// Taking an item has no side effect, and `nth` passes over up to `size_hint().0` items in constant
/// time. Only a `SEALED` iterator has this bit. Its type overrides `nth` or `__advance`, since
/// their defaults call each other, and likewise `nth_back` or `__advance_back`.
pub const PURE: u32 = 64;

/// The bits of a range or of an iterator over a slice.
pub const INDEXED: u32 = FUSED | TRUSTED_LEN | RANDOM_ACCESS | SEALED | PURE;

/// Whether `I` has all of `properties`.
pub fn is<I: Iterator>(properties: u32) -> bool {
    I::__PROPERTIES & properties == properties
}

/// `TRUSTED_LEN` if `I` has random access, which is std's rule for `Skip` and `StepBy`.
pub fn trusted_len_by_access<I: Iterator>() -> u32 {
    if is::<I>(RANDOM_ACCESS) {
        TRUSTED_LEN
    } else {
        0
    }
}
