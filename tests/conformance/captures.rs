//! What a closure borrows when it uses a place behind a reference.

use crate::harness::singles;

agree! {
    for singles(0..4) => fn a_slice_moves_on_under_a_closure(x: u32) -> (u32, u32) {
        let items = [x, 10, 20];
        let mut rest = &items[..];
        let at = |i: usize| rest[i];
        rest = &rest[1..];
        (at(0), rest[0])
    }

    for singles(0..4) => fn a_closure_changes_one_field_and_reads_through_another(x: u32) -> (u32, u32) {
        let items = [x, 10, 20];
        let mut cursor = (&items[x as usize % 2..], 0);
        let mut first = || {
            cursor.1 += 1;
            cursor.0[0]
        };
        cursor.0 = &items[2..];
        (first() + first(), cursor.1 + cursor.0[0])
    }

    for singles(0..4) => fn a_reference_behind_another_moves_on(x: u32) -> (u32, u32) {
        let items = [x, 10, 20];
        let mut cursor = (&items[..], 0);
        let outer = &mut cursor;
        let first = || outer.0[0];
        outer.0 = &items[1..];
        (first(), cursor.0[0])
    }

    for singles(0..4) => fn a_pattern_sees_through_a_reference_that_moves_on(x: u32) -> (u32, u32) {
        let (early, late) = ((x, 1), (7, 2));
        let mut pair = &early;
        let sum = || {
            let (a, b) = pair;
            a + b
        };
        pair = &late;
        (sum(), pair.0)
    }
}
