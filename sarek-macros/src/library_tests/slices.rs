//! The methods of slices and arrays, with every index that is in bounds or just outside them.

use super::Group;
use super::harness::{Case, compare_with_std, pairs, triples};
use super::inputs::*;
use super::probes::*;

const INDICES: [u64; 7] = [0, 1, 2, 4, 5, 6, u64::MAX];

fn parts() -> Vec<Case> {
    cases!(
        triples([0, 1, 5], INDICES, INDICES),
        |len: usize, a: usize, b: usize| [
            louds::<5>(0)[..len][a],
            &louds::<5>(0)[..len][a..b],
            &louds::<5>(0)[..len][a..=b],
            &louds::<5>(0)[..len][a..],
            &louds::<5>(0)[..len][..=b],
            &louds::<5>(0)[..len][..],
            &louds::<5>(0)[..len][changed(a..=b, |range| range.nth(9)).1],
            std::ops::Index::index(&louds::<5>(0)[..len], a),
            std::ops::IndexMut::index_mut(&mut louds::<5>(0)[..len], a..b),
            (
                louds::<5>(0)[..len].get(a),
                louds::<5>(0)[..len].get_mut(a..b)
            ),
            (
                louds::<5>(0)[..len].get(a..=b),
                louds::<5>(0)[..len].get(..b)
            ),
            louds::<5>(0)[..len].get(changed(a..=b, |range| range.nth(9)).1),
            louds::<5>(0)[..len].split_at(a),
            (0..9).for_each(|kinds| louds::<5>(0)[..len]
                .get((bound(kinds, a), bound(kinds / 3, b)))
                .show()),
            &louds::<5>(0)[..len][(Bound::Excluded(a), bound(len, b))],
            changed(louds::<5>(0), |array| array
                .copy_within((Bound::Excluded(a), bound(len, b)), 0)),
            (
                std::ops::Index::index(&louds::<5>(0), a),
                std::ops::IndexMut::index_mut(&mut louds::<5>(0), ..b)
            ),
            changed(&louds::<5>(0)[..len], |rest| [
                rest.split_off(..a),
                rest.split_off(b..),
                rest.split_off(..=a)
            ]),
            changed(&mut louds::<5>(0)[..len], |rest| rest.split_off_mut(a..)),
            changed(louds::<5>(0), |array| array[..len]
                .get_disjoint_mut([a, b])
                .map(|[x, y]| std::mem::swap(x, y))
                .map_err(|error| error as u8)),
            louds::<5>(0)
                .get_disjoint_mut([a..b, len..2])
                .map_err(|error| error as u8),
            louds::<5>(0)
                .get_disjoint_mut([a..=b, len..=2])
                .map_err(|error| error as u8),
            louds::<7>(0)[a..b].as_chunks::<2>(),
            (
                [1u32, 2, 3, 4, 5, 6, 7][a..b].as_rchunks::<2>(),
                [9u32; 7][a..b].as_chunks::<3>()
            ),
            changed(
                [[1u32, 2], [3, 4], [5, 6], [7, 8], [9, 10], [11, 12]],
                |rows| {
                    rows[a..b]
                        .as_chunks_mut::<2>()
                        .0
                        .iter_mut()
                        .for_each(|[x, y]| std::mem::swap(&mut x[0], &mut y[1]));
                    rows[a..]
                        .as_rchunks_mut::<2>()
                        .1
                        .as_flattened_mut()
                        .reverse();
                }
            ),
            (
                louds::<5>(0)[..len].split_at_checked(a),
                louds::<5>(0)[..len].split_at_mut_checked(b)
            ),
            (a < len).then(|| unsafe {
                (
                    *louds::<5>(0)[..len].get_unchecked(a),
                    louds::<5>(0)[..len].get_unchecked_mut(a..)[0],
                )
            }),
            (a <= len).then(|| unsafe {
                (
                    louds::<5>(0)[..len].split_at_unchecked(a),
                    louds::<5>(0)[..len].split_at_mut_unchecked(a),
                )
                    .show()
            }),
            changed(louds::<5>(0), |array| array[..len]
                .swap_with_slice(&mut louds::<6>(5)[..a])),
            louds::<5>(0)[..len].split_at_mut(a),
            changed(louds::<5>(0), |array| array[..len].swap(a, b)),
            changed(louds::<5>(0), |array| array[..len].rotate_left(a)),
            changed(louds::<5>(0), |array| array[..len].rotate_right(a)),
            changed(louds::<5>(0), |array| array[..len]
                .copy_from_slice(&louds::<6>(5)[..a])),
            changed(louds::<5>(0), |array| array[..len]
                .clone_from_slice(&louds::<6>(5)[..a])),
            changed(louds::<5>(0), |array| array.copy_within(a..b, len)),
            changed(louds::<5>(0), |array| array.copy_within(a..=b, len)),
            changed(louds::<5>(0), |array| array[..len].copy_within(a.., b)),
            changed(louds::<5>(0), |array| array
                .copy_within(changed(a..=b, |range| range.nth(9)).1, len)),
        ]
    )
}

fn wholes() -> Vec<Case> {
    cases!(pairs(0..5, [0]), |len: usize, a: u32| [
        (
            louds::<5>(0)[..len].first(),
            louds::<5>(0)[..len].first_mut()
        ),
        (louds::<5>(0)[..len].last(), louds::<5>(0)[..len].last_mut()),
        (
            louds::<5>(0)[..len].split_first(),
            louds::<5>(0)[..len].split_first_mut()
        ),
        (
            louds::<5>(0)[..len].split_last(),
            louds::<5>(0)[..len].split_last_mut()
        ),
        changed(louds::<5>(0), |array| array[..len].reverse()),
        changed(louds::<5>(0), |array| array[..len].fill(Loud(9))),
        changed([1u32; 5], |array| array[..len].fill(a)),
        changed([0u32; 5], |array| array[..len].fill_with(|| seen("f", 3))),
        (
            louds::<5>(0)[..len].first_chunk::<2>(),
            louds::<5>(0)[..len].last_chunk::<3>()
        ),
        (
            louds::<5>(0)[..len].split_first_chunk::<2>(),
            louds::<5>(0)[..len].split_last_chunk::<3>()
        ),
        (
            louds::<5>(0)[..len].split_first_chunk_mut::<2>(),
            louds::<5>(0)[..len].split_last_chunk_mut::<3>()
        ),
        changed(louds::<5>(0), |array| array[..len]
            .first_chunk_mut()
            .map(|part| *part = [Loud(9); 2])),
        changed(louds::<5>(0), |array| array[..len]
            .last_chunk_mut::<2>()
            .map(|part| part.swap(0, 1))),
        (
            louds::<5>(0)[..len].as_array::<2>().copied(),
            louds::<5>(0)[..len].as_mut_array::<3>()
        ),
        (
            louds::<5>(0)[..len].strip_prefix(&louds::<2>(0)),
            louds::<5>(0)[..len].strip_suffix(&louds::<2>(4)[1..])
        ),
        changed(&louds::<5>(0)[..len], |rest| [
            rest.split_off_first(),
            rest.split_off_last()
        ]),
        changed(&mut louds::<5>(0)[..len], |rest| [
            rest.split_off_last_mut(),
            rest.split_off_first_mut()
        ]),
        (b"abcdefg"[1..].as_chunks::<4>(), unsafe {
            louds::<4>(0).as_chunks_unchecked_mut::<2>().show()
        }),
        louds::<5>(0)[..len].as_chunks::<0>(),
        (
            std::array::repeat::<_, 3>(Loud(a)),
            std::array::repeat::<_, 0>(Loud(a))
        ),
        (std::slice::from_ref(&a), *std::array::from_ref(&len)),
        changed(louds::<5>(0), |array| {
            std::slice::from_mut(&mut array[len])[0] = Loud(9);
            let before = std::slice::from_mut(&mut array[0]).as_chunks::<1>().0[0];
            *std::array::from_mut(&mut array[0]) = [Loud(8)];
            before
        }),
        louds::<3>(0).map(|x| seen("f", x).0),
        std::array::from_fn::<usize, 3, _>(|at| seen("f", at)),
        (louds::<3>(0).each_ref(), louds::<3>(0).each_mut()),
        (louds::<3>(0).as_slice(), louds::<3>(0).as_mut_slice()),
        [louds::<2>(0), louds::<2>(5)][..len].as_flattened(),
        [louds::<2>(0), louds::<2>(5)][..len].as_flattened_mut(),
    ])
}

/// Up to 20 elements, std's sorts compare the pairs that an insertion sort does.
fn orders() -> Vec<Case> {
    let digits = [0, 0b11_10_10_01_01_00_00, 0b00_01_10_11, 0x9e37_79b9_7f4a];
    cases!(
        triples([0, 1, 2, 3, 7, 20], digits, [0, 15, 45]),
        |len: usize, a: u64, b: u32| [
            changed(louds::<20>(a), |array| array[..len].sort()),
            changed(louds::<20>(a), |array| array[..len]
                .sort_by(|x, y| y.cmp(x))),
            changed(louds::<20>(a), |array| array[..len]
                .sort_by_key(|x| seen("key", *x))),
            changed(louds::<20>(a), |array| array[..len].sort_unstable()),
            changed(louds::<20>(a), |array| array[..len]
                .sort_unstable_by(|x, y| y.cmp(x))),
            changed(louds::<20>(a), |array| array[..len]
                .sort_unstable_by_key(|x| seen("key", *x))),
            changed(louds::<30>(a), |array| array[len / 2..]
                .sort_by_key(|x| x.0 / 10)),
            changed(louds::<20>(a), |array| array[..len.min(16)]
                .select_nth_unstable(b as usize)
                .1
                .0),
            changed(louds::<20>(a), |array| array[..len.min(16)]
                .select_nth_unstable_by(1, |x, y| y.cmp(x))
                .0
                .show()),
            changed(louds::<20>(a), |array| array[..len.min(16)]
                .select_nth_unstable_by_key(2, |x| seen("key", *x))
                .2
                .show()),
            louds::<20>(a)[..len].is_sorted(),
            louds::<20>(a)[..len].is_sorted_by(|x, y| x > y),
            louds::<20>(a)[..len].is_sorted_by_key(|x| seen("key", *x)),
            louds::<20>(a)[..len].binary_search_by_key(&Loud(b), |x| seen("key", *x)),
            louds::<20>(a)[..len].contains(&Loud(b)),
            louds::<20>(a)[..len].starts_with(&louds::<2>(b as u64)),
            louds::<20>(a)[..len].ends_with(&louds::<2>(b as u64)),
            louds::<20>(a)[..len].binary_search(&Loud(b)),
            louds::<20>(a)[..len].binary_search_by(|x| seen("f", x.0).cmp(&b)),
            louds::<20>(a)[..len].partition_point(|x| seen("f", x.0) < b),
        ]
    )
}

#[test]
fn slices_agree_with_std() {
    compare_with_std(Group::Slices, &[parts(), wholes(), orders()]);
}
