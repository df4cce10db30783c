//! A guard runs once for each alternative of an or-pattern that matches, in rustc's order.
#![allow(unreachable_patterns, reason = "the alternatives overlap on purpose")]

use crate::harness::singles;

/// Appends `digit` to the log, and fails the guard.
#[sarek::device]
fn fail(log: &mut u64, digit: u32) -> bool {
    *log = *log * 10 + u64::from(digit);
    false
}

agree! {
    for singles([-1, 3, 7]) => fn alternatives_bind_the_rest_of_an_array(x: i32) -> [i32; 2] {
        match &[x, x + 1, x + 2] {
            [(0..=i32::MAX) | (0..5), rest @ ..] if x > 3 => *rest,
            [(-9..=3) | (0..5), rest @ ..] if x > 0 => rest.map(|it| it * 2),
            _ => [0; 2],
        }
    }

    for singles([0, 7, 15, 30]) => fn a_guard_runs_for_each_case_that_matches(x: u32) -> (u32, [u64; 5]) {
        let mut tries = 0;
        let arm = match x {
            0..=9 | 5..=20 if { tries += 1; tries == 2 } => 100,
            _ => 200,
        };
        let mut logs = [0; 5];
        let _ = matches!((x, Some(x)), (0 | _, Some(..10 | 7) | None) if fail(&mut logs[0], 1));
        let _ = matches!(x, ..7 | 7 | 8.. if fail(&mut logs[1], 1));
        let _ = matches!(x as f32, -0.0 | ..7.0 | 7.0.. if fail(&mut logs[2], 1));
        let _ = matches!(&[x, 7][..], [7, ..] | [.., 7] | [_] | [0, _] if fail(&mut logs[3], 1));
        let _ = matches!(Some(x), Some(_all @ (0 | 0..8)) if fail(&mut logs[4], 1));
        (arm + tries, logs)
    }

    for singles([1, 5]) => fn or_patterns_multiply_out_in_order(n: u32) -> [u64; 5] {
        let (p, q, mut logs) = ((n, 2), (3, 4), [0; 5]);
        let _ = matches!((p, n), ((x, _) | (_, x), 1 | _) if fail(&mut logs[0], x));
        let _ = matches!((n, p), (1 | _, (x, _) | (_, x)) if fail(&mut logs[1], x));
        let _ = matches!((Some(p), q), (Some((x, _) | (_, x)), (y, _) | (_, y)) if fail(&mut logs[2], x + y));
        let _ = matches!((Some(p), Some(q)), (Some((x, _) | (_, x)), Some((y, _) | (_, y))) if fail(&mut logs[3], x * y));
        let _ = matches!([p, p, q], [.., (x, _) | (_, x), (y, _) | (_, y)] if fail(&mut logs[4], x * y));
        logs
    }

    for singles([1, 5]) => fn a_let_chain_tries_no_other_case(n: u32) -> u64 {
        let mut log = 0;
        if let (x, _) | (_, x) = (n, 2) && fail(&mut log, x) {}
        log
    }
}
