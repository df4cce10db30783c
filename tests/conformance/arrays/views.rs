//! A kernel's views and faults are those of the same function on the host.

use fastrand::Rng;
use sarek::prelude::*;

use crate::harness::*;

/// An array's shape, its strides, and a digest of its elements in order.
#[device]
type Summary = ([usize; 3], [usize; 3], u32);

#[device]
fn summary(array: Array<u32, 3>) -> Summary {
    let [planes, rows, columns] = array.shape();
    let mut digest = 0u32;
    if !array.is_empty() {
        for plane in 0..planes {
            for row in 0..rows {
                let line = array.at(0, plane).at(0, row);
                for column in 0..columns {
                    digest = digest.wrapping_mul(31).wrapping_add(line[column]);
                }
            }
        }
    }
    (array.shape(), array.strides(), digest)
}

#[device]
fn counted() -> [u32; 24] {
    std::array::from_fn(|at| at as u32 + 1)
}

const HUGE: [usize; 4] = [(1 << 32) - 1, 1 << 32, 1 << 63, usize::MAX];

fn edges() -> Vec<usize> {
    (0..6).chain(HUGE).collect()
}

fn triples(values: &[usize]) -> Vec<[usize; 3]> {
    let nested = pairs(pairs(values.to_vec(), values.to_vec()), values.to_vec());
    nested.into_iter().map(|((a, b), c)| [a, b, c]).collect()
}

/// Shapes and strides, of which many leave 24 elements or overlap themselves.
fn layouts() -> Vec<([usize; 3], [usize; 3])> {
    let mut random = Rng::with_seed(1);
    let mut pick = |values: &[usize]| [(); 3].map(|()| values[random.usize(..values.len())]);
    let strides = [&[0, 1, 1, 2, 3, 4, 6, 8, 12][..], &HUGE].concat();
    let shapes = [0, 1, 1, 1, 2, 2, 2, 3, 4];
    (0..3000).map(|_| (pick(&shapes), pick(&strides))).collect()
}

fn reshapes() -> Vec<([usize; 3], [usize; 3], [usize; 3])> {
    let is_inside = |(shape, strides): &([usize; 3], [usize; 3])| {
        let steps = (0..3).map(|k| shape[k].saturating_sub(1).saturating_mul(strides[k]));
        steps.fold(0, usize::saturating_add) < 24
    };
    let shapes = triples(&[0, 1, 2, 3, 4, 6, 8]);
    let all = pairs(layouts().into_iter().filter(is_inside).take(300), shapes).into_iter();
    let count = |shape: [usize; 3]| shape.iter().product::<usize>();
    all.filter(|((old, _), new)| count(*old) == count(*new) && (count(*old) > 0 || new[0] == 2))
        .map(|((old, strides), new)| (old, strides, new))
        .collect()
}

agree! {
    for singles(triples(&edges())) => fn each_index_is_checked_against_its_own_extent(index: [usize; 3]) -> u32 {
        Array::from_slice(&counted(), [2, 3, 4])[index]
    }

    for singles(triples(&edges())) => fn get_refuses_what_indexing_does(index: [usize; 3]) -> (Option<u32>, [u32; 24]) {
        let mut data = counted();
        let mut array = ArrayMut::from_slice(&mut data, [4, 3, 2]).t();
        let before = array.get(index).copied();
        if let Some(element) = array.get_mut(index) {
            *element = 0;
        }
        (before, data)
    }

    for singles(edges()) => fn an_axis_is_checked(axis: usize) -> (usize, usize, usize) {
        let data = counted();
        let array = Array::from_slice(&data, [2, 1, 3, 4]);
        (array.extent(axis), array.stride(axis), array.len())
    }

    for singles(triples(&[0, 1, 2, 3, 4, 12, 24, 1 << 31, 1 << 32, (1 << 63) + 12])) => fn a_shape_covers_its_slice(shape: [usize; 3]) -> Summary {
        summary(Array::from_slice(&counted()[..if shape[0] == 0 { 0 } else { 24 }], shape))
    }

    for layouts() => fn strides_stay_inside_their_slice(shape: [usize; 3], strides: [usize; 3]) -> Summary {
        summary(Array::from_slice_with_strides(&counted(), shape, strides))
    }

    for layouts() => fn mutable_elements_are_distinct(shape: [usize; 3], strides: [usize; 3]) -> Summary {
        let strides = strides.map(|stride| stride.min(12));
        summary(ArrayMut::from_slice_with_strides(&mut [7; 128], shape, strides).view())
    }

    for pairs(0..5u32, triples(&[0, 1, 2, 3, 4, usize::MAX])) => fn ranges_of_each_kind_slice(kind: u32, choice: [usize; 3]) -> Summary {
        let data = counted();
        let array = Array::from_slice(&data, [2, 3, 4]);
        let [axis, start, end] = choice;
        summary(match kind {
            0 => array.slice(axis, start..end),
            1 => array.slice(axis, start..=end),
            2 => array.slice(axis, start..).slice(0, ..),
            3 => array.slice(axis, ..=end),
            _ => array.split_at(axis, start).0.split_at(2, end).1,
        })
    }

    for pairs(0..4usize, edges()) => fn steps_skip_elements(axis: usize, step: usize) -> Summary {
        summary(Array::from_slice(&counted(), [2, 3, 4]).step_by(axis, step))
    }

    for pairs(0..5usize, edges()) => fn fixing_an_axis_removes_it(axis: usize, index: usize) -> Summary {
        summary(Array::from_slice(&counted(), [2, 2, 3, 2]).t().at(axis, index))
    }

    for singles(triples(&[0, 1, 2, 3])) => fn axes_are_permuted(order: [usize; 3]) -> Summary {
        summary(Array::from_slice(&counted(), [2, 3, 4]).permute(order))
    }

    for singles(triples(&[0, 1, 2, 3, 1 << 32])) => fn unit_and_missing_axes_broadcast(shape: [usize; 3]) -> Summary {
        summary(Array::from_slice(&counted()[..3], [3, 1]).broadcast(shape))
    }

    for reshapes() => fn reshaping_needs_strides_that_allow_it(old: [usize; 3], strides: [usize; 3], new: [usize; 3]) -> Summary {
        summary(Array::from_slice_with_strides(&counted(), old, strides).reshape(new))
    }

    for reshapes() => fn a_reshape_can_be_tried(old: [usize; 3], strides: [usize; 3], new: [usize; 3]) -> [Option<Summary>; 2] {
        let data = counted();
        let array = Array::from_slice_with_strides(&data, old, strides);
        let flat = array.try_reshape([array.len()]);
        [array.try_reshape(new).map(summary), flat.map(|flat| summary(flat.reshape(new)))]
    }

    for singles(0..30usize) => fn reshaping_keeps_the_number_of_elements(len: usize) -> u32 {
        Array::from_slice(&counted(), [6, 4]).reshape([len]).t()[5]
    }

    for pairs(0..5usize, 0..3usize) => fn mutable_views_write_through(mid: usize, row: usize) -> [u32; 24] {
        let mut data = counted();
        let mut array = ArrayMut::from_slice(&mut data, [24]).reshape([2, 3, 4]);
        let (mut left, right) = array.view_mut().at(0, row).split_at(1, mid);
        let mut column = right.permute([1, 0]).step_by(1, 2).at(0, 0);
        std::mem::swap(&mut left[[2, 0]], &mut column[1]);
        array.slice(1, 1..)[[1, 0, 3]] += 100;
        data
    }

    for pairs([false, true], 0..4usize) => fn a_condition_or_a_loop_chooses_the_view(is_first: bool, trips: usize) -> Summary {
        let (first, second) = (counted(), [9; 8]);
        let mut array = if is_first { Array::from_slice(&first, [2, 3, 4]) } else { Array::from_slice(&second, [2, 2, 2]) };
        for _ in 0..trips {
            array = array.clone().slice(2, 1..).t();
        }
        summary(array)
    }
}
