//! References, slices and closures.

use sarek::device;

use crate::harness::{pairs, singles};

#[device]
fn bump(target: &mut u32, by: &u32) {
    *target += by;
}

#[device]
fn larger<'a>(a: &'a mut [u32], b: &'a mut [u32]) -> &'a mut [u32] {
    if a.len() > b.len() { a } else { b }
}

#[device]
fn twice<T>(mut f: impl FnMut(T) -> T, value: T) -> T {
    let once = f(value);
    f(once)
}

#[device]
fn adder(by: i32) -> impl Fn(i32) -> i32 {
    move |value| value + by
}

agree! {
    for singles(0..3usize) => fn to_locals_fields_and_elements(a: usize) -> (u32, (u32, [u32; 3]), [[u32; 2]; 3]) {
        let (mut plain, mut pair, mut grid) = (1, (2, [3, 4, 5]), [[6; 2]; 3]);
        bump(&mut plain, &10);
        bump(&mut pair.1[a], &pair.0);
        let row = &mut grid[a];
        bump(&mut row[a % 2], &plain);
        let (ref mut first, _) = pair;
        *first *= 5;
        (plain, pair, grid)
    }

    for singles(0..7usize) => fn chosen_at_run_time(a: usize) -> ([u32; 6], u32, u32, u32) {
        let (mut t, mut x, mut y) = ([1, 2, 3, 4, 5, 6], 10, 20);
        let (left, right) = t.split_at_mut(a);
        larger(left, right).reverse();
        *(if a % 2 == 0 { &mut x } else { &mut y }) += 1;
        let fixed = x + y;
        let seen = *[&x, &fixed, &t[a % 6], &7][a % 4];
        (t, x, y, seen)
    }

    for singles(0..5u32) => fn swapped_in_a_loop(a: u32) -> ([u32; 3], [u32; 3]) {
        let (mut ping, mut pong) = ([1, 2, 3], [0; 3]);
        let (mut from, mut to) = (&mut ping, &mut pong);
        for _ in 0..a {
            for i in 0..3 {
                to[i] = from[i] + from[(i + 1) % 3];
            }
            std::mem::swap(&mut from, &mut to);
        }
        (ping, pong)
    }

    for singles(0..6usize) => fn carried_round_a_loop(a: usize) -> (Option<u32>, u32) {
        let (t, other) = ([3, 9, 2, 9, 5], a as u32 + 4);
        let (mut best, mut rest, mut sum): (Option<&u32>, _, _) = (None, &t[..a], 0);
        while let [first, tail @ ..] = rest {
            sum = sum * 10 + best.map_or(0, |best| *best);
            if best.is_none_or(|best| first > best) {
                best = Some(if *first == 3 { &other } else { first });
            }
            rest = tail;
        }
        (best.copied(), sum)
    }

    for singles(0..40usize) => fn large_arrays_are_values(a: usize) -> (u16, u16, u16) {
        let mut t = [7u16; 40];
        t[a] = 1;
        let before = t;
        t[39 - a] = 2;
        let mut copy = before;
        copy[0] += t[a];
        (before[39 - a], copy[0], t.iter().sum())
    }

    for pairs(0..6usize, [2u8, 5]) => fn slice_methods(a: usize, b: u8) -> ([u8; 5], Option<u8>, Option<usize>, bool, usize, [u8; 5]) {
        let mut t = [5, 1, 4, 2, 3];
        t[..a].rotate_left(a / 2);
        if let Some(last) = t.get_mut(a) {
            *last += 10;
        }
        let mut sorted = t;
        sorted.sort_unstable();
        (t, t[a..].last().copied(), t.get(1..a).map(|part| part.len()), t[..a].contains(&b), sorted.binary_search(&b).unwrap_or_else(|at| at + 100), sorted)
    }

    for singles([1, -4]) => fn closures_capture(a: i32) -> [i32; 6] {
        let (mut calls, mut base) = (0, a);
        let copied = move |value: i32| value + base;
        base += 100;
        let counted = twice(|value| { calls += 1; value * base }, 2);
        let mut own = move || { base += 1; base };
        own();
        let early = |value: i32| { if value < 0 { return 0; } value };
        [copied(1), counted, calls, own() - base, twice(adder(a), 5), twice(&early, a)]
    }

    for singles([3u32]) => fn functions_as_values(a: u32) -> (Option<u32>, u32, [Option<u32>; 2]) {
        fn square(n: u32) -> u32 {
            n * n
        }
        (Some(a).map(square), twice(u32::reverse_bits, a), [a, 1].map(Some))
    }
}

agree! {
    for singles(0..4usize) => fn a_closure_outlives_the_trip_that_made_it(a: usize) -> usize {
        let (x, y) = (a + 1, a * 2);
        let mut both = (&x, (&x,));
        both.1.0 = &y;
        let inner = [1, 2, 3].iter().flat_map(|outer| (0..a).map(|at| at * *outer + *both.0 * *both.1.0));
        inner.fold(0, |hash, item| hash * 3 + item)
    }
}
