//! `Deref` and `DerefMut` in fields, indices, method calls, coercions and closures.

use crate::harness::singles;

#[sarek::device]
mod wrappers {
    use std::ops::{Deref, DerefMut};

    pub struct Point {
        pub x: u32,
        pub y: u32,
    }

    impl Point {
        pub fn sum(&self) -> u32 {
            self.x + self.y
        }
        pub fn kind(&self) -> u32 {
            1
        }
        pub fn bump(&mut self) {
            self.y += 100;
        }
    }

    /// Reads `old` and writes `new`, so that a test shows which trait was called.
    pub struct Buffered<T> {
        pub old: T,
        pub new: T,
    }

    impl<T> Buffered<T> {
        pub fn kind(&self) -> u32 {
            2
        }
    }

    impl<T> Deref for Buffered<T> {
        type Target = T;

        fn deref(&self) -> &T {
            &self.old
        }
    }

    impl<T> DerefMut for Buffered<T> {
        fn deref_mut(&mut self) -> &mut T {
            &mut self.new
        }
    }

    pub struct Prefix(pub [u32; 4], pub usize);

    impl Deref for Prefix {
        type Target = [u32];

        fn deref(&self) -> &[u32] {
            &self.0[..self.1]
        }
    }

    pub fn points(x: u32) -> Buffered<Point> {
        Buffered {
            old: Point { x, y: 1 },
            new: Point { x: 2, y: x * 3 },
        }
    }

    pub fn clear(point: &mut Point) {
        point.x = 0;
    }

    pub fn first(values: &[u32]) -> u32 {
        values[0]
    }

    pub fn sum_of(point: impl Deref<Target = Point>) -> u32 {
        point.sum() + point.x
    }
}
use wrappers::{Buffered, Prefix, clear, first, points, sum_of};

agree! {
    for singles(0..3u32) => fn fields_and_methods(x: u32) -> [u32; 8] {
        let mut p = points(x);
        p.x += p.y;
        p.bump();
        (*p).y += 1;
        let before = p.new.x;
        clear(&mut p);
        [p.sum(), p.kind(), (*p).kind(), before, p.new.x, p.new.y, sum_of(&p.new), sum_of(p)]
    }

    for singles(0..5usize) => fn indices_and_slices(len: usize) -> [u32; 7] {
        let mut nested = Buffered { old: Buffered { old: [1u32, 2], new: [3, 4] }, new: Buffered { old: [5, 6], new: [7, 8] } };
        nested[len % 2] += nested[0];
        nested.swap(0, 1);
        let prefix = Prefix([10, 20, 30, 40], len);
        [nested.new.new[0], nested.new.new[1], nested.iter().sum(), prefix.len() as u32, first(&prefix), prefix[1], prefix[1..].iter().sum()]
    }

    for singles(0..3u32) => fn captures(x: u32) -> [u32; 4] {
        let mut p = points(x);
        let mut add = |by: u32| p.x += by + p.y;
        add(5);
        add(6);
        let changed = p.new.x;
        let read = || p.x + p.sum();
        let seen = read();
        let mut owner = move || {
            p.bump();
            p.new.y
        };
        [changed, seen, owner(), owner()]
    }
}
