//! Every source and adapter, driven by random sequences of calls from both ends.

use super::Group;
use super::harness::{Case, compare_with_std, pairs, triples};
use super::inputs::*;
use super::probes::*;

/// Inputs whose first two numbers are among `a` and `b`, and whose third is a random script.
fn scripts(a: &[u64], b: &[u64]) -> Vec<[u64; 3]> {
    let mut random = fastrand::Rng::with_seed(12);
    let mut input = || {
        [
            a[random.usize(..a.len())],
            b[random.usize(..b.len())],
            random.u64(..),
        ]
    };
    (0..150).map(|_| input()).collect()
}

const SMALL: &[u64] = &[0, 1, 2, 3, 4, 6, 9];

/// Each adapter over `$base`. `$if_exact` drives those that have a back end only if `$base` has a length.
macro_rules! adapters {
    ($base:ident, $if_exact:ident) => {
        cases!(scripts(SMALL, SMALL), |a: u32, b: u32, c: u64| [
            both($base(a), c),
            both($base(a).rev(), c),
            both($base(a).map(|x| seen("f", x) + 10), c),
            both($base(a).chain($base(b)), c),
            both($base(a).fuse(), c),
            both($base(a).flat_map(|x| $base((seen("f", x) + b) % 4)), c),
            both(
                changed($base(a).peekable(), |iter| (b % 2 == 0)
                    .then(|| iter.peek().show()))
                .1,
                c
            ),
            $if_exact($base(a).enumerate(), c),
            $if_exact($base(a).skip(b as usize), c),
            $if_exact($base(a).take(b as usize), c),
            // `take` keeps `nth` below 2^64 items, which std and the library split differently.
            $if_exact($base(a).step_by(b as usize).take(99), c),
            $if_exact($base(a).zip($base(b)), c),
            endless($base(a).cycle(), c),
            changed($base(a), |iter| both(iter, c)).1.next(),
        ])
    };
}

/// The adapters that treat all iterators alike.
macro_rules! closure_adapters {
    ($base:ident) => {
        cases!(scripts(SMALL, SMALL), |a: u32, b: u32, c: u64| [
            both($base(a).filter(|x| (seen("f", *x) + b) % 3 > 0), c),
            both(
                $base(a).filter_map(|x| ((seen("f", x) + b) % 3).checked_sub(1)),
                c
            ),
            both($base(a).inspect(|x| x.show()), c),
            both($base(a).map(|x| (x != b).then_some(x)).flatten(), c),
            both($base(a).map(|x| [x, b]).flatten(), c),
            forward($base(a).take_while(|x| seen("f", *x) != b), c),
            forward($base(a).skip_while(|x| seen("f", *x) != b), c),
            forward($base(a).map_while(|x| (seen("f", x) != b).then_some(x)), c),
            forward(
                $base(a).scan(0, |sum, x| {
                    *sum += x;
                    (x != b).then_some(*sum)
                }),
                c
            ),
        ])
    };
}

fn sources() -> Vec<Case> {
    cases!(scripts(SMALL, SMALL), |a: usize, b: usize, c: u64| [
        both([0u32; 0].into_iter(), c),
        both(louds::<5>(27).into_iter(), c),
        both(louds::<9>(27)[..a].iter(), c),
        both(louds::<9>(27)[..a].iter_mut(), c),
        both(louds::<9>(27)[..a].iter().copied(), c),
        both(louds::<9>(27)[..a].iter().cloned(), c),
        both(spy(a as u32).map(|_| &7u32).copied(), c),
        both(spy(a as u32).map(|_| &Loud(7)).cloned(), c),
        both(louds::<9>(27)[..a].chunks(b), c),
        both(louds::<9>(27)[..a].chunks_mut(b), c),
        both(louds::<9>(27)[..a].chunks_exact(b), c),
        both(louds::<9>(27)[..a].chunks_exact_mut(b), c),
        both(louds::<9>(27)[..a].windows(b), c),
        both(a.checked_sub(b).into_iter(), c),
        both(once(a), c),
        cloned_midway(louds::<9>(27)[..a].split(|x| x.0 % 3 == 0)),
        cloned_midway(louds::<9>(27)[..a].chunk_by(|x, y| x == y)),
        both(std::iter::empty::<u32>(), c),
        endless(std::iter::repeat_with(|| seen("f", a)), c),
        forward(std::iter::repeat_with(|| seen("f", a)).take(b), c),
        both(louds::<9>(27)[..a].rchunks(b), c),
        both(louds::<9>(27)[..a].rchunks_mut(b), c),
        both(louds::<9>(27)[..a].rchunks_exact(b), c),
        both(louds::<9>(27)[..a].rchunks_exact_mut(b), c),
        (
            louds::<9>(27)[..a].rchunks_exact(b).remainder(),
            louds::<9>(27)[..a].chunks_exact_mut(b).into_remainder()
        ),
        both(
            louds::<9>(27)[..a].split(|x| seen("f", x.0) as usize % 4 == b % 4),
            c
        ),
        both(
            louds::<9>(27)[..a].split_mut(|x| seen("f", x.0) % 3 == 0),
            c
        ),
        both(louds::<9>(27)[..a].chunk_by(|x, y| x == y), c),
        both(louds::<9>(27)[..a].chunk_by_mut(|x, y| x < y), c),
        both(repeat(Loud(7)).take(a), c),
        both(repeat(b).take(a), c),
        endless(repeat(Loud(7)).rev(), c),
        endless(a.., c),
        forward(
            successors(a.checked_sub(b), |x| seen("f", *x).checked_sub(1)),
            c
        ),
        {
            let mut items = gappy(a as u32);
            forward(std::iter::from_fn(|| items.next()), c)
        },
    ])
}

/// Ranges that are empty, reversed or at the ends of their types, and the bounds left in them.
fn ranges() -> Vec<Case> {
    let edges = &[0, 1, 5, 125, 127, 128, 130, 251, 254, 255];
    let mut near = scripts(edges, &[0, 1, 2, 5, 255, 253]);
    near.iter_mut().for_each(|[start, end, _]| *end += *start);
    cases!(near, |a: u8, b: u8, c: u64| [
        changed(a.min(b)..b.min(a.saturating_add(9)), |range| both(range, c)),
        changed(
            a as i8..(b as i8).min((a as i8).saturating_add(9)),
            |range| both(range, c)
        ),
        changed(a..=b.min(a.saturating_add(9)), |range| both(range, c)),
        changed(
            a as i8..=(b as i8).min((a as i8).saturating_add(9)),
            |range| both(range, c)
        ),
        both(a..=b.min(a.saturating_add(9)), c),
        both((a..b).step_by(100), c),
        both((a as i8..b as i8).step_by(100), c),
        both((a..=b).step_by(100), c),
        changed(a.., |range| endless(range, c)).1.start,
    ])
}

/// Chains in which std's specialisations decide which closures run.
fn specialisations() -> Vec<Case> {
    cases!(scripts(SMALL, SMALL), |a: u32, b: u32, c: u64| [
        both(traced(a).step_by(b as usize), c),
        both(zip(traced(a), spy(b)), c),
        both(zip(traced(a), louds::<3>(27)), c),
        both(zip(traced(a), louds::<3>(27).iter().cloned()), c),
        both(zip(traced(a).enumerate(), louds::<5>(27).chunks(2)), c),
        both(zip(traced(a).fuse(), louds::<3>(27).iter().copied()), c),
        both(zip(traced(a).skip(2), traced(b)), c),
        both(zip(traced(a).zip(1..5u32), traced(b)), c),
        both(zip(traced(a).rev(), 0..=b as u8), c),
        both(zip(plain(a).rev(), 0..=b as u8), c),
        forward(zip(traced(a), 0..b as u64), c),
        forward(zip(traced(a).step_by(2), traced(b)), c),
        forward(zip(traced(a).chain(traced(2)), 0..b), c),
        forward(zip(traced(a).flat_map(|x| [x, x]), 0..b), c),
        forward(zip(5u32.., traced(a)), c),
        forward(traced(a).skip(b as usize).take(2), c),
        forward(traced(a).skip(b as usize).step_by(2).skip(1), c),
        forward(traced(a).cycle().skip(b as usize).take(7), c),
        forward(plain(a).cycle().skip(b as usize).take(7), c),
        forward(traced(a).flat_map(|x| [x; 1]), c),
        forward(traced(a).flat_map(|x| [x; 0]), c),
        forward(
            traced(a).flat_map(|x| once(x).filter(|x| *x != 1)).fuse(),
            c
        ),
    ])
}

fn consumers() -> Vec<Case> {
    cases!(
        triples(
            [0, 1, 2, 6],
            [0, 1, 7],
            [0b10_01_10_00_01, 0b01_00_00_11_11]
        ),
        |a: u32, b: u32, c: u64| [
            changed(spy(a), |iter| iter.any(|x| seen("f", x) == b)).0,
            changed(spy(a), |iter| iter.all(|x| seen("f", x) != b)).0,
            changed(plain(a), |iter| iter
                .find_map(|x| (seen("f", x) == b).then_some(x))),
            changed(spy(a), |iter| iter.position(|x| seen("f", x) == b)).0,
            changed(spy(a), |iter| iter.rposition(|x| seen("f", x) == b)).0,
            changed(spy(a), |iter| iter
                .try_for_each(|x| (seen("f", x) != b).then_some(())))
            .0,
            spy(a).reduce(|x, y| seen("f", x) * 2 + y),
            (spy(a).sum::<u32>(), spy(a).map(|x| x + b).product::<u32>()),
            ([a, b].iter().sum::<u32>(), [a, b].iter().product::<u32>()),
            (spy(a).min(), spy(a).max()),
            (
                spy(a).map(Loud).cmp(spy(b).map(Loud)),
                spy(a).map(Loud).partial_cmp(louds::<5>(c))
            ),
            [
                spy(a).eq(spy(b)),
                traced(a).ne(traced(b)),
                louds::<5>(c).iter().eq(&louds::<5>(1))
            ],
            [
                plain(a).lt(0..b),
                plain(a).le(0..b),
                plain(a).gt(0..b),
                plain(a).ge(0..b)
            ],
            [
                spy(a).is_sorted_by_key(|x| louds::<6>(c)[x as usize]),
                (a..b).is_sorted(),
                (a..=b).is_sorted()
            ],
            ((b..a).min(), (b..a).max()),
            ((b..=a).min(), (b..=a).max()),
            (
                louds::<6>(c)[..a as usize].iter().min(),
                louds::<6>(c)[..a as usize].iter().max()
            ),
            (
                louds::<5>(c).into_iter().min_by(Loud::cmp),
                louds::<5>(c).into_iter().max_by(Loud::cmp)
            ),
            spy(a).min_by_key(|x| louds::<6>(c)[seen("f", *x) as usize]),
            spy(a).max_by_key(|x| louds::<6>(c)[seen("f", *x) as usize]),
            changed(gappy(a).peekable(), |iter| for _ in 0..4 {
                iter.next_if(|x| seen("f", *x) != b).show()
            })
            .1
            .next(),
            louds::<6>(c)[..a as usize].chunks_exact(4).remainder(),
            {
                let mut iter = spy(a);
                (iter.by_ref().take(b as usize).count(), iter.next())
            },
            {
                let mut array = louds::<2>(c);
                for x in &mut array {
                    x.0 += 1
                }
                for x in &array {
                    x.show()
                }
            },
            {
                let mut array = louds::<2>(c);
                for x in &mut array[..] {
                    x.0 += 1
                }
                for x in &array[..] {
                    x.show()
                }
            },
            lengths(
                spy(a)
                    .rev()
                    .map(|x| x)
                    .enumerate()
                    .fuse()
                    .inspect(|_| ())
                    .peekable()
            ),
            lengths(
                spy(a)
                    .rev()
                    .map(|x| x)
                    .enumerate()
                    .fuse()
                    .inspect(|_| ())
                    .by_ref()
            ),
            lengths([&a, &b].iter().copied().cloned()),
            lengths((b..a).skip(1).step_by(2).take(2).zip(b as u8..=9)),
            cloned_midway(louds::<3>(c).into_iter()),
            cloned_midway(louds::<3>(c).iter()),
            cloned_midway(louds::<3>(c).windows(2)),
            cloned_midway(
                changed(louds::<3>(c).into_iter().peekable(), |iter| iter
                    .peek()
                    .show())
                .1
            ),
            cloned_midway(once(Loud(1)).chain(repeat(Loud(2)))),
            cloned_midway(traced(a).zip(traced(b))),
            cloned_midway(traced(a).flat_map(|x| [Loud(x), Loud(b)])),
            default_like(spy(a).chain(spy(b))).next(),
            default_like(louds::<3>(c).iter()).next(),
            default_like(louds::<3>(c).iter_mut()).next(),
            default_like([[a]].into_iter().flatten()).next(),
        ]
    )
}

fn bounds() -> Vec<Case> {
    cases!(
        triples([0, 10, 95], [0, 10, 20], [0, 10, 20]),
        |a: u32, b: u32, c: u32| [
            (
                (Loud(a)..Loud(b)).contains(&Loud(c + 1)),
                (Loud(a)..Loud(b)).is_empty()
            ),
            (
                (Loud(a)..=Loud(b)).contains(&Loud(c + 1)),
                RangeInclusive::new(Loud(a), Loud(b)).is_empty()
            ),
            [
                (Loud(a)..).contains(&Loud(c)),
                (..Loud(a)).contains(&Loud(c)),
                (..=Loud(a)).contains(&Loud(c))
            ],
            changed(a..=b, |range| range.nth(c as usize)).1.contains(&b),
            changed(a..=b, |range| range.nth(c as usize)).1 == (b..=b),
        ]
    )
}

/// What std does in constant time, even in a debug build.
fn huge() -> Vec<Case> {
    let large = [
        0,
        1,
        3,
        1 << 32,
        (1 << 40) + 5,
        1 << 63,
        u64::MAX - 1,
        u64::MAX,
    ];
    cases!(
        triples(large, large, [1, 3, 1 << 40, u64::MAX]),
        |a: u64, b: usize, c: usize| [
            ((3..a).count(), (3..a).last()),
            ((0..=a).count(), (0..=a).last()),
            (
                (i64::MIN..a as i64).size_hint(),
                (i64::MIN..=a as i64).size_hint()
            ),
            changed(3..a, |range| (range.nth(b), range.nth_back(c))),
            changed(0..=a, |range| (range.nth(b), range.nth_back(c))),
            (a..).nth(b),
            (0..a).rev().skip(b).nth(c),
            (0..a as usize).skip(b).rev().nth(c),
            ((0..a).skip(b).count(), (0..a).skip(b).last()),
            (0..a as usize).take(b).enumerate().nth_back(c),
            (0..a).chain(0..a).skip(b).nth(c),
            (0..a).chain(0..b as u64).size_hint(),
            (0..=a).step_by(c).nth(b % (usize::MAX / c)),
            (0..=a).step_by(c).size_hint(),
            (0..a as usize).step_by(c).next_back(),
            (0..a).fuse().peekable().enumerate().nth(b),
            repeat(a).skip(b).take(c).size_hint(),
            repeat(a).nth(b),
        ]
    )
}

/// A sum of a range is computed in closed form, and overflows only where the loop would.
fn sums() -> Vec<Case> {
    let edges = [0, 1, 15, 16, 22, 23, 127, 128, 129, 239, 240, 241, 255];
    cases!(pairs(edges, edges), |a: u8, b: u8| [
        (a..b).sum::<u8>(),
        (a..=b).sum::<u8>(),
        (a as i8..b as i8).sum::<i8>(),
        (a as i8..=b as i8).sum::<i8>(),
    ])
}

/// The iterators that cut slices up, those that repeat, and ranges of `char`.
fn pieces() -> Vec<Case> {
    cases!(scripts(SMALL, SMALL), |a: usize, b: usize, c: u64| [
        both(louds::<9>(c)[..a].rsplit_mut(|x| seen("f", x).0 < 10), c),
        both(
            louds::<9>(c)[..a].split_inclusive_mut(|x| seen("f", x).0 < 10),
            c
        ),
        forward(louds::<9>(c)[..a].splitn_mut(b, |x| seen("f", x).0 < 10), c),
        forward(
            louds::<9>(c)[..a].rsplitn_mut(b, |x| seen("f", x).0 < 10),
            c
        ),
        (
            cloned_midway(louds::<9>(c).rsplit(|x| x.0 < 10)),
            cloned_midway(louds::<9>(c).split_inclusive(|x| x.0 < 10))
        ),
        both(louds::<9>(c)[..a].array_windows::<2>(), c),
        louds::<9>(c)[..a]
            .array_windows()
            .for_each(|&pair: &[_; 2]| pair.show()),
        louds::<9>(c)[..a].rchunks_exact_mut(b).into_remainder(),
        changed(louds::<9>(c).iter_mut(), |it| (it.nth(a), it.nth_back(b)))
            .1
            .into_slice(),
        changed(louds::<9>(c).into_iter(), |it| (it.nth(a), it.nth_back(b)))
            .1
            .as_mut_slice(),
        (
            both(std::iter::repeat_n(Loud(1), a), c),
            both(std::iter::repeat_n(1u32, a), c)
        ),
        cloned_midway(std::iter::repeat_n(Loud(1), a)),
        both(std::iter::once_with(|| seen("f", a)), c),
        both(std::iter::chain([a], spy(b as u32).map(|x| x as usize)), c),
        {
            let letters = ['\u{d7fd}', '\u{d7ff}', '\u{e000}', '\u{e003}'];
            both(letters[a % 4]..letters[b % 4], c);
            both(letters[a % 4]..=letters[b % 4], c);
        },
        (a..=b).into_inner(),
    ])
}

fn collections() -> Vec<Case> {
    cases!(pairs(0..5, 0..5), |a: u32, b: u32| [
        (spy(a).collect::<Bag>(), spy(a).map(drop).collect::<()>()),
        spy(a).partition::<Bag, _>(|x| seen("f", *x) < b),
        spy(a).map(|x| (x, b)).unzip::<_, _, Bag, Bag>(),
        changed((), |unit| unit.extend(spy(a).map(drop))),
        spy(a)
            .map(|x| some_unless_third(x + b))
            .collect::<Option<Bag>>(),
        spy(a)
            .map(|x| ok_unless_third(x + b))
            .collect::<Result<Bag, _>>(),
        [
            spy(a)
                .map(|x| some_unless_third(x + b))
                .sum::<Option<u32>>(),
            gappy(a).map(|x| some_unless_third(x + b)).product()
        ],
        [
            spy(a)
                .map(|x| ok_unless_third(x + b))
                .sum::<Result<u32, _>>(),
            gappy(a).map(|x| ok_unless_third(x + b)).product()
        ],
        {
            let mut items = gappy(a).peekable();
            items.peek_mut().map(|first| *first += b);
            [
                items.next_if_eq(&1),
                items.next_if_map(ok_unless_third),
                items.next_if_map_mut(|x| some_unless_third(std::mem::replace(x, 8))),
                items.next(),
                items.next(),
            ]
        },
    ])
}

#[test]
fn iterators_agree_with_std() {
    let cases = [
        adapters!(plain, both),
        adapters!(traced, both),
        adapters!(spy, both),
        adapters!(gappy, forward),
        closure_adapters!(spy),
        closure_adapters!(gappy),
        sources(),
        ranges(),
        specialisations(),
        consumers(),
        bounds(),
        huge(),
        sums(),
        pieces(),
        collections(),
        cases!(pairs([0], [0]), |a: u32, b: u32| [
            repeat(a).count(),
            repeat(b).last()
        ]),
    ];
    compare_with_std(Group::Iterators, &cases);
}
