//! Reshapes a kernel for a GPU: unrolled loops, 32-bit arithmetic and constant offsets.
//!
//! Never knows which GPU, and keeps the numbering of memories, messages and spans.

mod budget;
mod gather;
mod head;
mod narrow;
mod offsets;
mod partial;
mod prefetch;
mod unroll;

pub(crate) use prefetch::next_tiles;

use super::{licm, simplify};
use crate::transform::run;
use crate::verify::Verified;

/// Unrolling one loop can give the loops inside it constant bounds. The limit keeps the time linear.
const MAX_UNROLL_ROUNDS: usize = 3;

/// Rewrites source IR into what both GPU targets lower.
pub(crate) fn tune(kernel: Verified) -> Verified {
    let kernel = run("unroll", kernel, |mut kernel| {
        let mut budget = budget::Budget::of(&kernel);
        for _ in 0..MAX_UNROLL_ROUNDS {
            if !unroll::constant_loops(&mut kernel, &mut budget) {
                break;
            }
            kernel = licm::invariants(simplify(kernel));
        }
        if partial::unroll(&mut kernel, &mut budget) {
            kernel = simplify(kernel);
        }
        next_tiles(kernel)
    });
    let kernel = run("narrow", kernel, narrow::run);
    let kernel = run("offsets", kernel, |kernel| simplify(offsets::run(kernel)));
    run("gather", kernel, gather::checks)
}

#[cfg(test)]
mod tests;
