//! Control flow, the order of evaluation, and patterns.

use crate::harness::{pairs, singles};

agree! {
    for pairs(0..5u32, 0..5u32) => fn labelled_blocks_and_loops(a: u32, b: u32) -> (u32, u32) {
        let first = 'found: {
            for i in 0..a {
                if i * 2 == b {
                    break 'found i;
                }
            }
            99
        };
        let mut trace = 0;
        'rows: while trace < 1000 {
            let mut column = 0;
            loop {
                column += 1;
                trace += column * a + 1;
                if column == b {
                    continue 'rows;
                } else if column > 3 {
                    break 'rows;
                }
            }
        }
        (first, trace)
    }

    for singles(0..3usize) => fn operands_go_left_to_right(a: usize) -> ([usize; 3], usize, (usize, usize)) {
        let (mut log, mut t) = (a, [0; 3]);
        let mut next = |step: usize| {
            log = log * 7 + step;
            log % 3
        };
        t[next(1)] = next(2);
        t[next(3)] += next(4) + next(5) * 2;
        let pair = (next(6), next(7));
        (t, log, pair)
    }

    for pairs([0, 1, 5], [0, 3]) => fn destructuring(a: i32, b: i32) -> (i32, i32, [i32; 3], i32) {
        let ((x, _), [first, .., last]) = ((a, b), [b, 1, 2, a]);
        let (mut p, mut q, mut t) = (x, first, [0; 3]);
        (p, q, _) = (q + last, p, 0);
        [t[2], .., t[0]] = [p, 7, 8, q];
        let [_, tail @ ..] = [a, b, p, q];
        (p, q, t, tail[b as usize % 3])
    }

    for pairs(-2..12, [0, 4]) => fn literals_ranges_and_guards(a: i32, b: i32) -> i32 {
        const TEN: i32 = 10;
        match (a, b) {
            (i32::MIN..=-1, _) => -1,
            (0 | 2, 0) => 0,
            (n @ 1..4, m) if n + m > 5 => n * m,
            (n, 4) | (4, n) if n % 2 == 0 => 100 + n,
            (TEN, _) => 10,
            (11.., _) => 11,
            (n, _) => n + 1000,
        }
    }

    for pairs(0..3, 0..3) => fn a_guard_tries_each_alternative(a: u32, b: u32) -> (u32, u32) {
        let mut tries = 0;
        let found = match (a, b) {
            (x, _) | (_, x) if { tries += 1; x == 1 } => x + 10,
            _ => 0,
        };
        (found, tries)
    }

    for singles(0..20u8) => fn a_long_match(a: u8) -> u8 {
        match a {
            0 => 9, 1 => 8, 2 => 7, 3 => 6, 4 => 5, 5 => 4, 6 => 3, 7 => 2, 8 => 1,
            9 => return 77,
            10 => 19, 11 => 18, 12 => 17, 13 if a > 100 => 16, 14 => 15, 15 => 14,
            other => other * 3,
        }
    }

    for pairs([None, Some(2), Some(0)], [None, Some(7)]) => fn options(a: Option<u32>, b: Option<u32>) -> (Option<u32>, u32, bool, u32) {
        fn ratio(a: Option<u32>, b: Option<u32>) -> Option<u32> {
            Some(b?.checked_div(a?)? + 1)
        }
        let Some(base) = a.or(b) else {
            return (None, 0, false, 0);
        };
        let (mut countdown, mut steps) = (b, 0);
        while let Some(n) = countdown {
            countdown = n.checked_sub(2);
            steps += 1;
        }
        let chained = if let Some(x) = a && x > 0 && let Some(y) = b { x * y } else { base };
        (ratio(a, b), steps, matches!(a, Some(1..) | None if base > 1), chained)
    }

    for singles(0..5usize) => fn slice_patterns(a: usize) -> u32 {
        let all = [1, 2, 3, 4];
        match &all[..a] {
            [] => 0,
            [one] => *one,
            [1, .., 3] => 13,
            [first, middle @ .., last] => first * 100 + middle.len() as u32 * 10 + last,
        }
    }

    for singles(0..13u32) => fn panics_say_what_rust_says(a: u32) -> u32 {
        let (none, name) = (a.checked_sub(100), if a > 8 { "high" } else { "low" });
        match a {
            0 => panic!(),
            1 => unreachable!(),
            2 => unreachable!("with {a}"),
            3 => todo!(),
            4 => none.unwrap(),
            5 => none.expect("a value"),
            6 => { assert!(a + 1 < 3); 0 }
            7 => { assert_eq!((a, -1.5), (2, 0.25), "{{{}}}", name); 0 }
            8 => { assert_ne!(Some([a, 1]), Some([8, 1])); 0 }
            9 => panic!("{name:>6}|{0:#06x}|{1:+.2}|{x:<4}|{2:?}|{1:e}|{0:b}", a, a as f32 / 7.0, a > 1, x = -(a as i8)),
            10 => u8::try_from(a * 100).unwrap().into(),
            11 => panic!("{:>4?}|{:.1?}|{name}", (), ((), a), r#name = a),
            _ => a,
        }
    }

    for pairs(0..7usize, [0, 2, 4, 5]) => fn ranges_out_of_bounds(a: usize, b: usize) -> usize {
        [0u8; 4][a..b].len()
    }

    for pairs([0, 3, 4, 5, 6], [0, 3, 4, usize::MAX]) => fn inclusive_ranges_out_of_bounds(a: usize, b: usize) -> usize {
        [0u8; 4][a..=b].len()
    }

    for pairs(0..6usize, 0..5u32) => fn other_slice_faults(a: usize, b: u32) -> usize {
        let mut t = [0u8; 4];
        match b {
            0 => t[a..].len(),
            1 => t[..a].len(),
            2 => t.split_at(a).1.len(),
            3 => { t[..3].copy_from_slice(&[1; 5][..a]); 0 }
            _ => { t.swap(0, a); 1 }
        }
    }
}

/// Its loops are long enough for the CPU's code to put each in a closure.
#[test]
fn every_jump_leaves_the_long_loops_of_a_long_kernel() {
    #[sarek::device]
    fn stir(x: u32) -> u32 {
        let once = |x: u32| (x ^ x >> 7) * 0x9e37_79b9 + (x << 3 ^ x >> 11);
        let four = |x| once(once(once(once(x))));
        let sixteen = |x| four(four(four(four(x))));
        sixteen(sixteen(sixteen(sixteen(x))))
    }
    #[sarek::device]
    fn wander(mut x: u32) -> u32 {
        'outer: for _ in 0..4 {
            x = stir(x);
            for _ in 0..4 {
                x = stir(x);
                match x % 16 {
                    0 => return x,
                    1 => break 'outer,
                    2 => continue 'outer,
                    3 => break,
                    _ => assert!(x % 64 != 4, "stuck"),
                }
            }
            x += 1;
        }
        stir(x)
    }
    #[sarek::kernel]
    fn run(x: u32, #[each] out: &mut u32) {
        *out = wander(x);
    }
    crate::harness::on_each_device(|gpu| {
        for x in 0..40 {
            let found = crate::harness::on_device(gpu, 1, |out| run::launch(gpu, x, out))?;
            assert_eq!(found, [crate::harness::on_host(|| wander(x))], "for {x}");
        }
        Ok(())
    });
}

#[sarek::device]
#[derive(Clone, Copy)]
enum Sibling {
    First = 3,
    Next,
    Last = Self::Next as isize * 2 + Sibling::First as isize,
}

agree! {
    for singles(0..3usize) => fn discriminants_name_their_siblings(at: usize) -> (u8, u8) {
        ([Sibling::First, Sibling::Next, Sibling::Last][at] as u8, Sibling::Last as u8)
    }

    for singles(0..3u32) => fn a_match_on_never_takes_its_patterns_type(x: u32) -> u32 {
        if x > 1 {
            #[allow(unreachable_code)]
            match return 7 {
                true => 1,
                false => 2,
            }
        } else {
            x
        }
    }
}
