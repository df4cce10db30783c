//! Recursive functions, and their stack.

use sarek::Error;
use sarek::prelude::*;

use crate::harness::{self, on_each_device, pairs, singles};

#[device]
mod recursive {
    pub const fn fibonacci(n: u32) -> u64 {
        if n < 2 {
            n as u64
        } else {
            fibonacci(n - 1) + fibonacci(n - 2)
        }
    }

    pub const TENTH: u64 = fibonacci(10);

    pub fn sum(n: u32) -> u32 {
        if n == 0 { 0 } else { n + sum(n - 1) }
    }

    pub fn female(n: u32) -> u32 {
        if n == 0 { 1 } else { n - male(female(n - 1)) }
    }

    pub fn male(n: u32) -> u32 {
        if n == 0 { 0 } else { n - female(male(n - 1)) }
    }

    pub fn quicksort<T: PartialOrd>(items: &mut [T]) {
        let Some((pivot, rest)) = items.split_last_mut() else {
            return;
        };
        let mut below = 0;
        for at in 0..rest.len() {
            if rest[at] < *pivot {
                rest.swap(at, below);
                below += 1;
            }
        }
        items.swap(below, items.len() - 1);
        let (low, high) = items.split_at_mut(below);
        quicksort(low);
        quicksort(&mut high[1..]);
    }

    /// Each call lends slices of its own arrays, one of them long.
    pub fn merge_sort(items: &mut [u8]) {
        if items.len() < 2 {
            return;
        }
        let (half, rest) = (items.len() / 2, items.len() - items.len() / 2);
        let (mut low, mut high) = ([0; 4], [0; 40]);
        low[..half].copy_from_slice(&items[..half]);
        high[..rest].copy_from_slice(&items[half..]);
        merge_sort(&mut low[..half]);
        merge_sort(&mut high[..rest]);
        let (mut i, mut j) = (0, 0);
        for item in items {
            let takes_low = j == rest || i < half && low[i] <= high[j];
            *item = if takes_low { low[i] } else { high[j] };
            *(if takes_low { &mut i } else { &mut j }) += 1;
        }
    }

    pub fn find(sorted: &[u8], wanted: u8) -> Option<&u8> {
        let middle = sorted.get(sorted.len() / 2)?;
        match wanted.cmp(middle) {
            std::cmp::Ordering::Less => find(&sorted[..sorted.len() / 2], wanted),
            std::cmp::Ordering::Equal => Some(middle),
            std::cmp::Ordering::Greater => find(&sorted[sorted.len() / 2 + 1..], wanted),
        }
    }

    #[derive(Clone, Copy)]
    pub enum Node {
        Leaf(i32),
        Quotient([usize; 2]),
        Sum([usize; 2]),
    }

    impl Node {
        pub fn value(&self, nodes: &[Node], visit: &mut impl FnMut(i32)) -> i32 {
            let value = match self {
                Self::Leaf(value) => *value,
                Self::Quotient([a, b]) => {
                    nodes[*a].value(nodes, visit) / nodes[*b].value(nodes, visit)
                }
                Self::Sum(terms) => terms.iter().map(|at| nodes[*at].value(nodes, visit)).sum(),
            };
            visit(value);
            value
        }
    }

    pub struct Ray {
        pub position: f32,
        pub is_inside: bool,
    }

    /// Each call lends a `&` and a `&mut` to its own variables.
    pub fn trace(ray: &Ray, bounces: u32, light: &mut f32) {
        if bounces == 0 {
            *light += ray.position;
            return;
        }
        let mut gathered = 0.5;
        for side in [-1.0, 0.25] {
            let next = Ray {
                position: ray.position * side + gathered,
                is_inside: !ray.is_inside,
            };
            trace(&next, bounces - 1, &mut gathered);
        }
        *light += if ray.is_inside {
            gathered
        } else {
            -gathered * 0.5
        };
    }

    /// `inner` keeps a reference to a variable of `outer` while it calls `outer` again.
    pub fn outer(n: u32) -> u32 {
        let (mut count, mut seen) = (n, [n; 3]);
        inner(n, 2, &mut count, &mut seen);
        count * 3 + seen[n as usize % 3]
    }

    fn inner(n: u32, rounds: usize, count: &mut u32, seen: &mut [u32]) {
        if n > 0 && rounds > 0 {
            *count += 1;
            seen[rounds] += outer(n - 1) % 7;
            inner(n, rounds - 1, count, seen);
            *count += seen[rounds];
        }
    }

    pub struct Tree<'a>(pub u32, pub Option<&'a Tree<'a>>, pub Option<&'a Tree<'a>>);

    pub fn weight(tree: Option<&Tree>) -> u32 {
        tree.map_or(0, |tree| tree.0 + 2 * weight(tree.1) + 3 * weight(tree.2))
    }
}
use recursive::*;

agree! {
    for singles(0..12u32) => fn numbers(n: u32) -> (u64, u32, u32) {
        (fibonacci(n) + TENTH, female(n), male(n))
    }

    for pairs(0..4i32, 0..6usize) => fn methods_and_closures(a: i32, root: usize) -> (i32, i32) {
        let nodes = [Node::Leaf(a), Node::Leaf(60), Node::Quotient([1, 0]), Node::Sum([2, 1]), Node::Sum([3, 5])];
        let mut digest = 0;
        let value = nodes[root].value(&nodes, &mut |value| digest = digest * 3 + value);
        (value, digest)
    }

    for singles(0..5u32) => fn references_to_frames(n: u32) -> (f32, u32, u32) {
        let mut light = 1.0;
        trace(&Ray { position: 3.0, is_inside: true }, n, &mut light);
        let leaf = Tree(n, None, None);
        let branch = Tree(5, Some(&leaf), None);
        (light, outer(n), weight(Some(&Tree(1, Some(&branch), Some(&leaf)))))
    }
}

#[device]
fn sort_and_find((seed, len): (u8, usize)) -> ([u8; 8], [u8; 8], Option<u8>) {
    let mut a: [u8; 8] = std::array::from_fn(|at| seed.wrapping_mul(at as u8 + 3) % 23);
    let mut b = a;
    quicksort(&mut a[..len]);
    merge_sort(&mut b[..len]);
    (a, b, find(&a[..len], b[1]).copied())
}

#[kernel(recursion_limit = 9)]
fn sorts(#[each] input: (u8, usize), #[each] output: &mut ([u8; 8], [u8; 8], Option<u8>)) {
    *output = sort_and_find(input);
}

#[test]
fn slices() {
    let inputs = pairs([3, 77, 200], 0..10);
    on_each_device(|gpu| harness::agree(gpu, &inputs, sort_and_find, sorts::launch));
}

#[kernel]
fn sums(#[each] x: &mut u32) {
    *x = sum(*x);
}

#[kernel(block = 4, recursion_limit = 2 * 100)]
fn sort_rows(len: usize, rows: &mut [f32]) {
    quicksort(&mut rows[thread_id().x * len..][..len]);
    barrier();
}

#[test]
fn a_full_stack_is_a_fault() {
    on_each_device(|gpu| {
        let overflows =
            |result: Result<(), Error>, limit: u32| match result.and_then(|()| gpu.sync()) {
                Err(Error::Fault { message, .. }) => message.starts_with(&format!(
                    "stack overflow: more than {limit} recursive calls"
                )),
                other => panic!("{other:?} on {gpu}"),
            };
        let mut x = gpu.upload(&[0, 63])?;
        sums::launch(gpu, &mut x)?;
        assert_eq!(x.to_vec()?, [0, sum(63)]);
        assert!(overflows(sums::launch(gpu, &mut gpu.upload(&[3, 64])?), 64));

        // A sorted row, like the first, takes a call for each element.
        let mut rows = Vec::from_iter((0..400u32).map(|at| (at * at.max(100) % 10_007) as f32));
        let mut y = gpu.upload(&rows)?;
        sort_rows::launch(gpu, Grid::blocks(1), 100, &mut y)?;
        rows.chunks_mut(100).for_each(quicksort);
        assert_eq!(y.to_vec()?, rows);
        let mut zeros = gpu.zeros(4 * 200)?;
        assert!(overflows(
            sort_rows::launch(gpu, Grid::blocks(1), 200, &mut zeros),
            200
        ));
        Ok(())
    });
}
