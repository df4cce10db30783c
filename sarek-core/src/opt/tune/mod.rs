//! Reshapes a kernel for GPUs in general: unrolled loops, early loads, 32-bit arithmetic, constant
//! offsets and merged checks. It keeps the numbering of memories, messages and spans.

mod budget;
mod exit_test;
mod merge_checks;
mod narrow;
mod offsets;
mod partial;
mod prefetch;
mod unroll;

pub(crate) use prefetch::next_tiles;

use super::{licm, simplify};
use crate::ir::Kernel;
use crate::transform::passes;

/// Unrolling one loop can give the loops inside it constant bounds. The limit keeps the time
/// linear.
const MAX_UNROLL_ROUNDS: usize = 3;

/// Rewrites source IR into the form that every GPU target starts from.
pub(crate) fn tune(mut kernel: Kernel) -> Kernel {
    passes! { kernel;
        unroll_loops();
        next_tiles();
        narrow::run();
        offsets::run();
        simplify();
        merge_checks::checks();
    }
    kernel
}

fn unroll_loops(mut kernel: Kernel) -> Kernel {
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
    kernel
}

#[cfg(test)]
mod tests;
