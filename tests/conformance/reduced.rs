//! Cases reduced from generated programs.

use sarek::prelude::*;

use crate::harness::{pairs, singles};

#[device]
struct Cursor<'a> {
    at: &'a u32,
    reads: u32,
}

agree! {
    for pairs([1, 2], [30, 40]) =>
    fn a_closure_keeps_the_target_that_a_reference_had(a: u32, b: u32) -> (u32, u32) {
        let mut r = &a;
        let first = || *r;
        r = &b;
        (first(), *r)
    }

    for pairs([1, 2], [30, 40]) =>
    fn a_closure_writes_to_the_target_that_a_reference_had(a: u32, b: u32) -> (u32, u32) {
        let (mut a, mut b) = (a, b);
        let mut r = &mut a;
        let mut bump = || *r += 100;
        r = &mut b;
        bump();
        *r += 1;
        (a, b)
    }

    for pairs([1, 2], [30, 40]) =>
    fn a_closure_borrows_one_field_and_looks_through_another(a: u32, b: u32) -> (u32, u32, u32) {
        let mut cursor = Cursor { at: &a, reads: 0 };
        let mut read = || {
            cursor.reads += 1;
            let Cursor { at: &value, .. } = cursor;
            value + (|| *cursor.at)()
        };
        cursor.at = &b;
        (read(), cursor.reads, *cursor.at)
    }

    for pairs([1, 2], [30, 40]) =>
    fn a_closure_may_point_a_reference_elsewhere(a: u32, b: u32) -> (u32, u32) {
        let mut rest = &[a, b, 7][..];
        let mut take = || {
            let first = rest[0];
            rest = &rest[1..];
            first
        };
        (take() + take(), rest[0])
    }
}

agree! {
    for singles([1u32, 9]) => fn a_receiver_is_settled_before_its_method_is_chosen(a: u32) -> Option<u32> {
        [a, 4].iter().filter(|each| **each > 3).last().copied()
    }

    for singles([1u32, 9]) => fn a_length_is_settled_before_a_pattern_needs_it(a: u32) -> [u32; 2] {
        let [_, rest @ ..] = [[a, 2, 3]].iter().map(|row| *row).last().unwrap();
        rest
    }

    for singles(0..5usize) => fn an_inner_closure_outlives_the_outer_ones_parameter(n: usize) -> Option<(usize, u8)> {
        [(n, 1), (7, 2)].iter().flat_map(|outer| (0..2).map(|at| (outer.0 + at, outer.1))).nth(n)
    }

    for singles([None, Some(5u32)]) => fn options_and_slice_ends_are_borrowed(a: Option<u32>) -> (u32, [Option<u32>; 3]) {
        let mut all = [a, Some(1), a];
        let (first, rest) = all.split_first_mut().unwrap();
        let (last, _) = rest.split_last_mut().unwrap();
        for (first, last) in first.iter_mut().zip(last) {
            (*first, *last) = (*last + 1, *first * 2);
        }
        (all.iter().flatten().sum(), all)
    }

    for pairs([0.1f64, 1e-30], [i64::MAX >> 3, (1 << 60) + (1 << 36) + 1]) =>
    fn each_cast_in_a_row_rounds(x: f64, n: i64) -> (f64, f64, f32, i64, i32) {
        (x as f32 as f64, n as f32 as f64, n as f64 as f32, n as f32 as i64, n as i32 as f32 as i32)
    }

    for singles([-0.5f64, -6e-8, 2.5]) => fn an_integer_has_no_negative_zero(x: f64) -> (f32, f64, f32) {
        (x as i32 as f32, x as i64 as f64, x as f32 as i32 as f32)
    }
}
