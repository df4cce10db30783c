//! Comparing, cloning and converting values, and the methods of `Option` and `Result`.

use super::Group;
use super::harness::{Case, compare_with_std, pairs};
use super::inputs::Recorder;
use super::probes::*;

/// The tens of `Loud`s, of which 9 is unordered, two to a number.
const DIGITS: [u64; 6] = [0, 1, 10, 11, 19, 91];

fn comparing() -> Vec<Case> {
    cases!(pairs(DIGITS, DIGITS), |a: u32, b: u32| [
        comparisons(a, b, |x| x),
        comparisons(a, b, |x| x > 5),
        comparisons(a, b, Loud),
        comparisons(a, b, |x| Reverse(Loud(x))),
        comparisons(a, b, |x| Wrapping(Loud(x))),
        comparisons(a, b, |x| (x > 0).then_some(Loud(x))),
        comparisons(a, b, |x| if x % 2 == 0 {
            Ok(Loud(x))
        } else {
            Err(Loud(x))
        }),
        comparisons(a, b, |x| (Loud(x), Loud(x % 10 * 10))),
        comparisons(a, b, |x| ((x / 10, Loud(x)), (Loud(x), Loud(x % 10 * 10)))),
        comparisons(a, b, |x| [Loud(x), Loud(x % 10 * 10)]),
        comparisons(a, b, |x| Derived(Loud(x), Loud(x % 10 * 10))),
        comparisons(a, b, |x| if x > 0 {
            DerivedEnum::Both(Loud(x), Loud(x % 10 * 10))
        } else {
            DerivedEnum::One(Loud(x))
        }),
        comparisons(a, b, |_| ()),
        orders((Loud(a),), (Loud(b),)),
        orders((a as f32 / b as f32, 1.0 / a as f32), (1.0, 0.0 / b as f32)),
        orders(&Loud(a), &Loud(b)),
        orders(&mut Loud(a), &mut Loud(b)),
        orders(
            &[Loud(a), Loud(b)][..a as usize % 3],
            &[Loud(b), Loud(a)][..b as usize % 3]
        ),
        orders(PhantomData::<Loud>, PhantomData),
        [
            Ord::cmp(&&Loud(a), &&Loud(b)),
            Ord::cmp(&&mut Loud(a), &&mut Loud(b)),
            PhantomData::<Loud>.cmp(&PhantomData)
        ],
        [
            equalities(&Loud(a), &mut Loud(b)),
            equalities(&mut Loud(a), &Loud(b))
        ],
        [
            equalities([Loud(a)], &[Loud(b)][..]),
            equalities(&[Loud(a)][..], [Loud(b)])
        ],
        [
            equalities([Loud(a)], &mut [Loud(b)][..]),
            equalities(&mut [Loud(a)][..], [Loud(b)])
        ],
        [
            equalities(&[Loud(a)], &[Loud(b)][..]),
            equalities(&[Loud(a)][..], &[Loud(b)])
        ],
        equalities(Loud(a)..Loud(b), Loud(b)..Loud(a)),
        (
            std::cmp::min(Loud(a), Loud(b)),
            std::cmp::max(Loud(a), Loud(b))
        ),
        Loud(15).clamp(Loud(a), Loud(b)),
        Ord::clamp(10, a, b),
        {
            let order = a.cmp(&b);
            [
                order.is_eq(),
                order.is_ne(),
                order.is_lt(),
                order.is_le(),
                order.is_gt(),
                order.is_ge(),
            ]
        },
        [
            a.cmp(&b).reverse(),
            a.cmp(&b).then(Ordering::Less),
            a.cmp(&b).then_with(|| seen("f", Ordering::Greater))
        ],
    ])
}

fn making() -> Vec<Case> {
    cases!(pairs([0, 1, 2, 300, u64::MAX], 0..2), |a: u32, b: u32| [
        clones(a, b),
        clones(&Loud(a), &Loud(b)),
        clones(&[Loud(a)][..], &[Loud(b)][..]),
        clones((Loud(a), Loud(1)), (Loud(b), Loud(2))),
        clones([Loud(a), Loud(1)], [Loud(b), Loud(2)]),
        clones((a > 0).then_some(Loud(a)), (b > 0).then_some(Loud(b))),
        clones(
            (a > 0).then_some(Loud(a)).ok_or(Loud(1)),
            (b > 0).then_some(Loud(b)).ok_or(Loud(2))
        ),
        clones(Reverse(Loud(a)), Reverse(Loud(b))),
        clones(Wrapping(Loud(a)), Wrapping(Loud(b))),
        clones(Loud(a)..Loud(1), Loud(b)..Loud(2)),
        clones(Derived(Loud(a), Loud(1)), Derived(Loud(b), Loud(2))),
        clones(
            DerivedEnum::One(Loud(a)),
            DerivedEnum::Both(Loud(b), Loud(2))
        ),
        PhantomData::<Loud>.clone() == PhantomData::default(),
        println!(
            "{:?}",
            (
                PhantomData::<u32>,
                Reverse(a.cmp(&b)),
                u8::try_from(a),
                a.checked_sub(b)
            )
        ),
        (<(u32, bool)>::default(), Derived::default()),
        (<[Loud; 2]>::default(), <[Loud; 0]>::default()),
        (<&[Loud]>::default(), <&mut [Loud]>::default()),
        (Option::<Loud>::default(), Reverse::<Loud>::default()),
        [
            size_of::<bool>(),
            size_of::<usize>(),
            size_of::<[[i16; 3]; 5]>()
        ],
        changed(Loud(a), std::mem::take),
        changed(Loud(a), |old| std::mem::replace(old, Loud(b))),
        changed((Loud(a), Loud(b)), |pair| std::mem::swap(
            &mut pair.0,
            &mut pair.1
        )),
        ((u32::from(a), i64::from(a)), Option::<u32>::from(b)),
        (Into::<u64>::into(a), TryInto::<u8>::try_into(a).ok()),
        (i32::try_from(a).ok(), u64::try_from(a as i32).ok()),
        <[Loud; 2]>::try_from(&louds::<3>(0)[..a as usize % 4]).ok(),
    ])
}

/// The cases, with `$x` and `$y` bound to each value that `$make` gives for a number.
macro_rules! on_variants {
    (|$x:ident, $y:ident| $make:ident, [$($case:expr),* $(,)?]) => {
        cases!(pairs(0..3, 0..3), |a: u32, b: u32| [$({
            let (mut $x, $y) = ($make(a), $make(b + 3));
            ($case).show();
            $x
        }),*])
    };
}

fn options() -> Vec<Case> {
    on_variants!(
        |x, y| some_unless_third,
        [
            [
                x.is_some(),
                x.is_none(),
                x.is_some_and(|v| seen("f", v) > 1),
                x.is_none_or(|v| seen("f", v) > 1)
            ],
            x.unwrap(),
            (x.inspect(|v| v.show()), unsafe {
                x.or(Some(1)).unwrap_unchecked()
            }),
            changed(x, |x| x.take_if(|v| std::mem::replace(v, 9) > 1)),
            changed(x.map(Loud), |x| *x.get_or_insert_default()),
            (x.zip(y).unzip(), x.map(ok_unless_third).transpose()),
            x.expect("a value"),
            [
                x.unwrap_or(7),
                x.unwrap_or_else(|| seen("f", 7)),
                x.map(Loud).unwrap_or_default().0
            ],
            [
                x.map_or(7, |v| seen("f", v)),
                x.map_or_else(|| seen("default", 7), |v| seen("f", v))
            ],
            [
                x.and(y),
                x.or(y),
                x.xor(y),
                x.and_then(|_| seen("f", y)),
                x.or_else(|| seen("f", y))
            ],
            [x.filter(|v| seen("f", *v) > 1), x.map(|_| y).flatten()],
            (x.zip(y), x.ok_or(7u32)),
            x.ok_or_else(|| seen("f", 7u32)),
            [x.as_ref().copied(), x.as_mut().copied()],
            x.map(Loud).as_ref().cloned(),
            x.take(),
            x.replace(7),
            x.insert(7),
            x.get_or_insert(7),
            x.get_or_insert_with(|| seen("f", 7)),
            (
                x.is_some().then(|| seen("f", 7u32)),
                x.is_some().then_some(7u32)
            ),
            (
                x.into_iter().chain(x.iter().copied()).count(),
                (&x).into_iter().next()
            ),
            for v in &mut x {
                *v += 1
            },
            [x, y].into_iter().try_fold(0, |sum, v| Some(sum + v?)),
        ]
    )
}

fn results() -> Vec<Case> {
    on_variants!(
        |x, y| ok_unless_third,
        [
            ([x.is_ok(), x.is_err()], [x.ok(), x.err()]),
            [
                x.inspect(|v| v.show()),
                x.inspect_err(|e| e.show()),
                x.map(|_| y).flatten()
            ],
            unsafe {
                if x.is_ok() {
                    x.unwrap_unchecked()
                } else {
                    x.unwrap_err_unchecked()
                }
            },
            (x.as_ref().copied(), x.map(Loud).as_ref().cloned()),
            x.map(some_unless_third).transpose(),
            x.unwrap(),
            x.expect("a value"),
            [
                x.unwrap_or(7),
                x.unwrap_or_else(|e| seen("f", e)),
                x.map(Loud).unwrap_or_default().0,
                x.map_or(7, |v| seen("f", v))
            ],
            [
                x.map(|v| seen("f", v) + 1),
                x.map_err(|e| seen("f", e) + 1),
                x.and_then(|_| seen("f", y))
            ],
            x.unwrap_err(),
            x.expect_err("an error"),
            [
                x.is_ok_and(|v| seen("f", v) > 1),
                x.is_err_and(|e| seen("f", e) > 1)
            ],
            x.map_or_else(|e| seen("default", e) + 1, |v| seen("f", v)),
            [x.and(y), x.or(y), x.or_else(|_| seen("f", y))],
            x.as_mut(),
            (x.into_iter().next(), (&x).into_iter().next()),
            for v in &mut x {
                *v += 1
            },
            [x, y].into_iter().try_fold(0, |sum, v| v.map(|v| sum + v)),
        ]
    )
}

fn helpers() -> Vec<Case> {
    cases!(pairs(DIGITS, DIGITS), |a: u32, b: u32| [
        [
            std::cmp::min_by(Loud(a), Loud(b), Loud::cmp),
            std::cmp::max_by(Loud(a), Loud(b), Loud::cmp)
        ],
        std::cmp::min_by_key(a, b, |x| seen("key", Loud(*x))),
        std::cmp::max_by_key(a, b, |x| seen("key", Loud(*x))),
        std::convert::identity(a),
        <&[u32; 1]>::try_from(&[a, b][..a as usize % 3])
            .ok()
            .copied(),
        <&mut [u32; 1]>::try_from(&mut [a, b][..a as usize % 3]).ok(),
        {
            use std::ops::{Deref, DerefMut};
            let mut a = a;
            *DerefMut::deref_mut(&mut &mut a) += *Deref::deref(&&b);
            *Deref::deref(&&mut a)
        },
        {
            use std::ops::ControlFlow;
            let flow = (0..a).try_fold(0, |sum, x| {
                if x == b {
                    ControlFlow::Break(sum)
                } else {
                    ControlFlow::Continue(sum + x)
                }
            });
            (
                flow.is_continue(),
                (flow.break_value(), flow.continue_value()),
            )
        },
        {
            use std::hash::Hasher;
            Recorder.write_i8(a as i8);
            Recorder.write_i16(-(a as i16));
            Recorder.write_i32(b as i32);
            Recorder.write_i64(-(b as i64));
            Recorder.write_i128(-(a as i128));
            Recorder.write_isize(a as isize);
        },
    ])
}

#[test]
fn values_agree_with_std() {
    compare_with_std(
        Group::Values,
        &[comparing(), making(), options(), results(), helpers()],
    );
}
