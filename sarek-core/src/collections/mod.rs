//! Containers and iterator helpers that cost less to compile than std's, and run faster
//! unoptimised.

mod hashed;
mod sorted;

pub(crate) use hashed::HashedMap;
pub use sorted::SortedMap;
pub(crate) use sorted::SortedSet;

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
