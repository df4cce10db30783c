//! Counts the triangles on each edge of a graph, by merging its ends' sorted lists of neighbours.

use crate::prelude::*;

#[kernel]
fn triangles(edges: usize, offsets: &[u32], sources: &[u32], targets: &[u32], counts: &mut [u32]) {
    let e = global_id().x;
    if e >= edges {
        return;
    }
    let (u, v) = (sources[e] as usize, targets[e] as usize);
    let (mut i, i_end) = (offsets[u] as usize, offsets[u + 1] as usize);
    let (mut j, j_end) = (offsets[v] as usize, offsets[v + 1] as usize);
    let mut count = 0;
    while i < i_end && j < j_end {
        let (a, b) = (targets[i], targets[j]);
        if a == b {
            count += 1;
        }
        if a <= b {
            i += 1;
        }
        if b <= a {
            j += 1;
        }
    }
    counts[e] = count;
}

pub fn draft(scale: Scale) -> Draft {
    let (nodes, degree) = scale.pick((60, 6), (200_000, 20));
    let edges = nodes * degree;
    Draft::threads(triangles::compiled(), edges)
        .ints([edges])
        .indexed(nodes + 1, |node, _| (node * degree) as u32)
        .indexed(edges, |e, _| (e / degree) as u32)
        .indexed(edges, |e, rng| {
            let first = (e / degree).min(nodes - 4 * degree);
            (first + 4 * (e % degree) + rng.usize(..4)) as u32
        })
        .output::<u32>(edges)
}
