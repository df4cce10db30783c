//! Containers and iterator helpers that cost less to compile than std's, or run faster unoptimised.
//!
//! A user's release build compiles this crate with optimisation while everything else waits, and the
//! macro runs it without. std's generic code is compiled afresh for each type, which is slow in both.
//! Each item here was measured by putting std's in its place:
//!
//! | Item | Replaced by | Optimised build of this crate | Unoptimised passes |
//! |---|---|---|---|
//! | `SortedMap`, `SortedSet` | `BTreeMap` | +42% | +8% |
//! | `HashedMap` | `HashMap` | +4% | +46% |
//! | `collect_vec`, `map_each` | `collect`, `array::map` | +7% | -2% |
//!
//! The figures are CPU time with Rust 1.95 on an AMD EPYC. The builds used `-C opt-level=3`, once
//! each, side by side. The passes optimised and printed the kernels in `benches/versus` for every
//! target, and that figure is the median of seven runs.
//!
//! For the same reasons, a helper with many callers is often `#[inline(never)]` and takes its closure
//! as `&dyn Fn`, and a trivial accessor is `#[inline(always)]`, which also works unoptimised.

mod hashed;
mod sorted;

pub(crate) use hashed::HashedMap;
pub use sorted::{SortedMap, SortedSet};

/// `collect` into a `Vec`, as a plain loop.
pub(crate) trait CollectVec: Iterator + Sized {
    fn collect_vec(self) -> Vec<Self::Item> {
        let mut items = Vec::new();
        for item in self {
            items.push(item);
        }
        items
    }
}

impl<I: Iterator> CollectVec for I {}

/// An array's `map`, as one call for each element, in order.
pub(crate) trait MapEach<T, const N: usize> {
    fn map_each<U>(self, f: impl FnMut(T) -> U) -> [U; N];
}

macro_rules! map_each {
    ($($len:literal: $($item:ident)*;)*) => {$(
        impl<T> MapEach<T, $len> for [T; $len] {
            fn map_each<U>(self, mut f: impl FnMut(T) -> U) -> [U; $len] {
                let [$($item),*] = self;
                [$(f($item)),*]
            }
        }
    )*};
}
map_each! { 2: a b; 3: a b c; 4: a b c d; }
