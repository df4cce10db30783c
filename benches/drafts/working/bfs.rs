//! One level of a breadth-first search, over a graph in compressed rows.

use crate::prelude::*;

#[kernel]
fn bfs(
    n: usize,
    level: u32,
    offsets: &[u32],
    edges: &[u32],
    frontier: &[u8],
    visited: &[u8],
    depth: &[Atomic<u32>],
) {
    let node = global_id().x;
    if node < n && frontier[node] != 0 {
        for e in offsets[node]..offsets[node + 1] {
            let next = edges[e as usize] as usize;
            if visited[next] == 0 {
                depth[next].fetch_min(level + 1);
            }
        }
    }
}

pub fn draft(scale: Scale) -> Draft {
    let n = scale.pick(500, 4_000_000);
    Draft::threads(bfs::compiled(), n)
        .ints([n])
        .values([7u32])
        .indexed(n + 1, |i, rng| 6 * i as u32 + rng.u32(..6))
        .input(6 * (n + 1), |rng| rng.u32(..n as u32))
        .input(n, |rng| u8::from(rng.u8(..4) == 0))
        .input(n, |rng| rng.u8(..2))
        .in_place(n, |_| u32::MAX)
}
