//! When operands are evaluated and places are read, and which `Index` a place calls.

use crate::harness::singles;

#[sarek::device]
mod items {
    use std::ops::{AddAssign, Index, IndexMut};

    /// Appends `digit` to the log, and gives `value`.
    pub fn step<T>(log: &mut u64, digit: u64, value: T) -> T {
        *log = *log * 10 + digit;
        value
    }

    pub struct Reader<'a> {
        pub rest: &'a [u32],
    }

    impl Reader<'_> {
        pub fn take(&mut self) -> usize {
            let first = self.rest[0];
            self.rest = &self.rest[1..];
            first as usize
        }
    }

    pub fn generic_index<'a, S: Index<usize, Output = u32> + ?Sized>(
        mut a: &'a S,
        b: &'a S,
    ) -> u32 {
        a[{
            a = b;
            0
        }]
    }

    pub fn generic_add<T: AddAssign + Copy>(mut all: [T; 1], log: &mut u64) -> T {
        let first = all[0];
        all[step(log, 1, 0)] += step(log, 2, first);
        all[0]
    }

    /// Reads the first of its two elements, and writes the second.
    pub struct Split<T>(pub [T; 2]);

    impl<T> Index<()> for Split<T> {
        type Output = T;

        fn index(&self, (): ()) -> &T {
            &self.0[0]
        }
    }

    impl<T> IndexMut<()> for Split<T> {
        fn index_mut(&mut self, (): ()) -> &mut T {
            &mut self.0[1]
        }
    }

    /// Reads clamp to the edge, and a write past it panics.
    pub struct Clamped(pub usize);

    impl Index<Clamped> for [u32] {
        type Output = u32;

        fn index(&self, at: Clamped) -> &u32 {
            &self[at.0.min(self.len() - 1)]
        }
    }

    impl IndexMut<Clamped> for [u32] {
        fn index_mut(&mut self, at: Clamped) -> &mut u32 {
            &mut self[at.0]
        }
    }

    pub struct Second;

    impl Index<Second> for [u32; 2] {
        type Output = u32;

        fn index(&self, _: Second) -> &u32 {
            &self[1]
        }
    }

    /// A reference to it has an `Index` of its own.
    pub struct Sides(pub u32, pub u32);

    impl Index<usize> for Sides {
        type Output = u32;

        fn index(&self, _: usize) -> &u32 {
            &self.0
        }
    }

    impl Index<usize> for &Sides {
        type Output = u32;

        fn index(&self, _: usize) -> &u32 {
            &self.1
        }
    }

    #[derive(Clone, Copy)]
    pub struct Point {
        pub x: u32,
        pub y: u32,
    }

    impl Point {
        pub fn bump(&mut self, by: u32) {
            self.x += by;
        }

        pub fn plus(self, more: u32) -> u32 {
            self.x + more
        }
    }

    pub fn adder(amount: u32) -> impl Fn(u32) -> u32 {
        move |x| x + amount
    }

    /// Its `ne` contradicts its `eq`.
    #[derive(Debug)]
    pub struct Contrary;

    impl PartialEq for Contrary {
        fn eq(&self, _: &Self) -> bool {
            false
        }

        fn ne(&self, _: &Self) -> bool {
            false
        }
    }

    pub fn counter(mut count: u32) -> impl FnMut() -> u32 {
        move || {
            count += 1;
            count
        }
    }
}
use items::*;

agree! {
    for singles(0..5) => fn an_index_moves_its_slice_on(x: u32) -> u32 {
        let data = [x, 20, 30, 40];
        let mut reader = Reader { rest: &data };
        reader.rest[reader.take()]
    }

    for singles(0..2) => fn an_index_points_its_base_elsewhere(x: usize) -> ([u32; 4], [u32; 2], [u32; 2]) {
        let (early, late) = ([[1, 2], [3, 4]], [[5, 6], [7, 8]]);
        let mut rows = &early;
        let nested = rows[x][{ rows = &late; 1 }];
        let mut refs = [&early[0], &early[1]];
        let inner = refs[x][{ refs[0] = &late[0]; 0 }];
        let mut far = &&early[0];
        let other = &late[1];
        let twice = (**far)[{ far = &other; x }];
        let mut owned = [1, 2];
        let replaced = owned[{ owned = [9, 10]; x }];

        let (mut a, mut b) = ([1, 2], [3, 4]);
        let mut target = &mut a;
        target[{ target = &mut b; x }] += 100;
        ([nested, inner, twice, replaced], a, b)
    }

    for singles(0..2) => fn an_overloaded_index_borrows_its_base_first(x: u32) -> [u32; 2] {
        let (early, late) = ([x, 2], [3, 4]);
        let mut slice = &early[..];
        let ranged = slice[{ slice = &late; 0 }..][0];
        [ranged, generic_index(&early[..], slice)]
    }

    for singles(0..4) => fn a_slice_has_the_users_index_mut(x: usize) -> ([u32; 3], u32) {
        let mut all = [1, 2, 3];
        let read = all[Clamped(x)] + [4, 5][Second];
        all[Clamped(x)] += 10;
        all[1..][Clamped(0)] = 7;
        (all, read)
    }

    for singles(1..3) => fn every_mutable_place_calls_index_mut(x: u32) -> ([u32; 8], [u32; 4]) {
        let mut points = Split([Point { x: 1, y: 2 }; 2]);
        points[()].bump(x);
        points[()].y *= 3;
        let Point { ref mut y, .. } = points[()];
        *y += 10;
        (points[()].x, _) = (points[()].x + points.0[1].x, 0);
        let mut grid = Split([Split([0, 0]), Split([0, 0])]);
        grid[()][()] = x;
        let mut through_closure = || grid[()][()] += 5;
        through_closure();

        let (mut a, mut b) = (Point { x: 1, y: 1 }, Point { x: 2, y: 2 });
        let mut refs = Split([&mut a, &mut b]);
        refs[()].bump(x);
        (*refs[()]).y += 10;
        refs[()].y += 100;
        Point::bump(refs[()], 1000);
        let read = refs[()].plus(0);

        let mut counters = Split([counter(10), counter(20)]);
        let counted = counters[()]() + counters[()]();
        let [first, second] = points.0;
        let [Split(top), Split(bottom)] = grid.0;
        (
            [first.x, first.y, second.x, second.y, top[1], bottom[1], read, counted],
            [a.x, a.y, b.x, b.y],
        )
    }

    for singles(0..2) => fn a_reference_may_have_its_own_index(x: u32) -> [u32; 2] {
        let sides = Sides(x, 7);
        [sides[0], (&sides)[0]]
    }

    for singles(0..2) => fn a_ref_binding_borrows_an_annotated_place(x: u32) -> u32 {
        let (early, late) = (x, 7);
        let mut current = &early;
        let ref mut alias: &u32 = current;
        *alias = &late;
        *current
    }

    for singles(0..2) => fn operands_run_in_order(x: u32) -> [u64; 6] {
        let mut logs = [0; 6];
        let [assign, primitive, overloaded, generic, parts, fields] = &mut logs;
        let mut all = [x, 2];
        all[step(assign, 1, 0)] = step(assign, 2, 3);
        all[step(primitive, 1, 0)] += step(primitive, 2, 3);
        all[step(overloaded, 1, 0)] += step(overloaded, 2, &3);
        generic_add([x], generic);
        (all[step(parts, 1, 0)], all[step(parts, 2, 1)]) = (step(parts, 3, 0), step(parts, 4, 0));
        let base = Point { y: step(fields, 1, 0), x: step(fields, 2, 0) };
        let _ = Point { y: step(fields, 3, 0), ..step(fields, 4, base) };
        let _ = ([step(fields, 5, 0); 0], [step(fields, 6, 0); 3], step(fields, 7, 0)..=step(fields, 8, 0));
        logs
    }

    for singles(0..2) => fn an_operand_is_copied_before_the_next_one_runs(x: u32) -> [u32; 6] {
        let (mut n, mut point, mut all) = (x, Point { x, y: 1 }, [x, 1]);
        let sum = n + { n += 10; n };
        let less = n < { n += 10; n };
        n += { n = 100; 1 };
        let received = point.plus({ point.x = 50; 1 });
        let updated = Point { x: { point.y = 9; 0 }, ..point };
        let (copy, ()) = (all, all[0] = 77);
        [sum, less as u32, n, received, updated.y, copy[0]]
    }

    for singles(0..2) => fn a_callee_and_a_receiver_are_borrowed_before_the_arguments(x: u32) -> [u32; 3] {
        let (early, late) = (adder(x), adder(100));
        let mut callee = &early;
        let called = callee({ callee = &late; 1 });
        let (mut first, mut second) = (Point { x, y: 0 }, Point { x: 50, y: 0 });
        let mut receiver = &mut first;
        receiver.bump({ receiver = &mut second; 5 });
        first.bump(first.plus(1));
        [called, first.x, second.x]
    }

    for singles(0..2) => fn later_patterns_see_what_a_guard_changes(x: u32) -> [u32; 4] {
        let (mut n, mut maybe) = (x, Some(x));
        let in_place = match n { _ if { n += 10; false } => 0, found => found };
        let in_block = match { n } { _ if { n += 10; false } => 0, found => found };
        let in_tuple = match (n, 1) { _ if { n += 10; false } => 0, (found, _) => found };
        let chained = if let Some(found) = maybe && { maybe = None; true } && let None = maybe { found } else { 9 };
        [in_place, in_block, in_tuple, chained]
    }

    for singles(0..2) => fn assert_ne_calls_eq(x: u32) -> u32 {
        assert_ne!(Contrary, Contrary);
        x
    }

    for singles(0..3) => fn an_ignored_place_is_still_checked(x: usize) -> u32 {
        let all = [1, 2];
        let _ = all[x];
        all[0]
    }

    for singles([3u32]) => fn index_mut_may_change_a_temporary(a: u32) -> u32 {
        struct Counted<'a>(&'a mut u32, u32);
        impl<'a> std::ops::Index<usize> for Counted<'a> {
            type Output = &'a mut u32;
            fn index(&self, _: usize) -> &&'a mut u32 {
                &self.0
            }
        }
        impl<'a> std::ops::IndexMut<usize> for Counted<'a> {
            fn index_mut(&mut self, _: usize) -> &mut &'a mut u32 {
                self.1 += 1;
                &mut self.0
            }
        }
        let mut value = a;
        *Counted(&mut value, 0)[0] += 5;
        value
    }
}
