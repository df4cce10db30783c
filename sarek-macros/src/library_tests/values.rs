//! Comparing, cloning and converting values, and the methods of `Option` and `Result`.

use super::Group;
use super::harness::{Case, compare_with_std, pairs};
use super::inputs::*;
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
            (x.as_ref().as_deref(), x.map(Loud).as_mut().cloned()),
            x.as_mut().as_deref_mut().map(|v| *v += 1),
            (x.as_slice().show(), x.as_mut_slice().fill(9)),
            (Option::<&u32>::from(&y), Option::<&mut u32>::from(&mut x)),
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
            (x.as_mut().copied().ok(), x.map(Loud).as_mut().cloned()),
            (
                y.as_ref().as_deref().ok(),
                x.as_mut().as_deref_mut().map(|v| *v += 1)
            ),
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
            let halve = |x: u32| {
                if x % 2 == 0 {
                    ControlFlow::Continue(x / 2)
                } else {
                    ControlFlow::Break(x)
                }
            };
            let both = || ControlFlow::<u32, u32>::Continue(halve(a)? + halve(b)?);
            let flow = both()
                .map_break(|x| seen("break", x))
                .map_continue(|x| seen("continue", x));
            flow.is_break()
        },
        {
            use std::hint::*;
            (spin_loop(), cold_path(), std::mem::forget(a), unsafe {
                assert_unchecked(a < 100)
            });
            if a > 100 {
                unsafe { unreachable_unchecked() }
            }
            select_unpredictable(a > b, black_box(a), b)
        },
        {
            let [first, second] = [a, b].map(|x| std::mem::discriminant(&some_unless_third(x)));
            first.clone() == second
        },
        {
            let mut kept = std::mem::ManuallyDrop::new(a);
            *kept += b;
            (*kept, std::mem::ManuallyDrop::into_inner(kept))
        },
        (<(u32, u32)>::from([a, b]), <[u32; 2]>::from((a, b))),
        (
            <[u32; 3]>::from(<(u32, u32, u32)>::from([a, b, 1])),
            <[u32; 4]>::from(<(u32, u32, u32, u32)>::from([a, b, 1, 2]))
        ),
        (bool::try_from(a).ok(), bool::try_from(-(a as i8)).ok()),
        <[u32; 1]>::try_from(&mut [a, b][..a as usize % 3]).ok(),
        {
            let Ok(wider) = u64::try_from(a);
            let mut widened = u64::try_from(b * 9);
            let narrower = || Ok::<u8, std::num::TryFromIntError>(u8::try_from(widened?)?);
            (wider, narrower().ok())
        },
    ])
}

fn borrows() -> Vec<Case> {
    cases!(pairs(0..3, 0..3), |a: u32, b: usize| [
        {
            fn seen_as<U: Show + ?Sized, T: AsRef<U>>(value: T) {
                T::as_ref(&value).show()
            }
            seen_as::<[u32], _>(&mut [a, 1]);
            seen_as::<[u32], _>(&[a, 1][..b]);
            seen_as::<[u8], _>(AsRef::<str>::as_ref(word(b)));
        },
        changed([a, 1], |array| {
            AsMut::<[u32]>::as_mut(array)[0] += 1;
            AsMut::<[u32]>::as_mut(&mut &mut array[..b]).reverse();
        }),
        {
            use std::borrow::{Borrow, BorrowMut};
            fn bump<T: BorrowMut<u32>>(mut value: T) -> u32 {
                *T::borrow_mut(&mut value) += 1;
                *T::borrow(&value)
            }
            let mut array = [bump(a), *<&u32 as Borrow<u32>>::borrow(&&a)];
            bump(&mut array[1]);
            BorrowMut::<[u32]>::borrow_mut(&mut array).reverse();
            Borrow::<[u32]>::borrow(&array).show()
        },
        (
            bounds_of(Loud(10)..Loud(20), a * 10),
            bounds_of(&Loud(10)..&Loud(20), a * 10)
        ),
        (
            bounds_of(Loud(10)..=Loud(20), a * 10),
            bounds_of(&Loud(10)..=&Loud(20), a * 10)
        ),
        (
            bounds_of(Loud(10).., a * 10),
            bounds_of(&Loud(10).., a * 10)
        ),
        (
            bounds_of(..Loud(10), a * 10),
            bounds_of(..&Loud(10), a * 10)
        ),
        (
            bounds_of(..=Loud(10), a * 10),
            bounds_of(..=&Loud(10), a * 10)
        ),
        (
            bounds_of(.., a),
            bounds_of((bound(b, Loud(10)), bound(b + 1, Loud(20))), a * 10)
        ),
        bounds_of((bound(b, &Loud(10)), bound(b, &Loud(20))), a * 10),
        (
            bound(b, &Loud(a)).cloned(),
            bound(b, a).map(|x| seen("f", x) + 1)
        ),
    ])
}

/// A `Cell` changes behind a shared reference, wherever it is.
fn cells() -> Vec<Case> {
    cases!(pairs(0..3, 0..3), |a: u32, b: usize| [
        {
            let (x, mut y) = (Cell::new(a), Cell::from(5));
            let before = x.clone();
            x.swap(&y);
            x.swap(&x);
            y.update(|old| old + x.replace(9));
            *y.get_mut() += x.take();
            [before.get(), x.get(), y.into_inner()]
        },
        (
            orders(Cell::new(Loud(a * 10)), Cell::new(Loud(10))),
            Cell::new(a).cmp(&Cell::default())
        ),
        {
            let all = [Cell::new(a), Cell::new(1), Cell::new(2)];
            for cell in &all {
                cell.set(cell.get() + all[b].get());
            }
            all.map(Cell::into_inner)
        },
        {
            let (x, y) = (&Cell::new(a), &Some((1u8, Cell::new([a; 2]))));
            let either = if b == 0 { x } else { &Cell::new(7) };
            either.set(3);
            y.iter().for_each(|it| it.1.set([either.get(), x.get()]));
            y.as_ref().map(|it| it.1.get())
        },
        {
            let count = Cell::new(a);
            let next = move || count.replace(count.get() + 1);
            let copy = next.clone();
            [next(), next(), copy(), (move || next() + next())()]
        },
        {
            const FRESH: Cell<u32> = Cell::new(1);
            fn bump((ref cell, _): (Cell<u32>, u8)) -> u32 {
                cell.set(cell.get() + 1);
                cell.get()
            }
            let fresh = [FRESH; 2];
            fresh[b % 2].set(a);
            if let Some(ref cell) = Some(FRESH) {
                cell.set(4);
                cell.get().show();
            }
            [bump((FRESH, 0)), fresh[0].get(), fresh[1].get()]
        },
        {
            let (x, y) = (a, 9);
            let chosen = Cell::new(&x);
            for _ in 0..b {
                chosen.get().show();
                chosen.set(&y);
            }
            Some(Cell::new(a))
                .filter(|it| it.replace(*chosen.get()) > 0)
                .map(Cell::into_inner)
        },
        println!("{:?}", (Cell::new(a), Wrapping(a), NonZero::new(a), a..2)),
        println!("{:?}", &[a, 1][..]),
    ])
}

#[test]
fn values_agree_with_std() {
    compare_with_std(
        Group::Values,
        &[
            comparing(),
            making(),
            options(),
            results(),
            helpers(),
            borrows(),
            cells(),
            super::hashes::cases(),
            super::layouts::cases(),
        ],
    );
}
