//! Reshapes a kernel for GPUs in general: scalars in registers, unrolled loops, early loads, 32-bit
//! arithmetic, constant offsets and merged checks. It keeps the numbering of memories, messages and
//! spans.

mod alias;
mod batch;
mod budget;
mod distances;
mod exit_loads;
mod fold;
mod loops;
mod merge_checks;
mod narrow;
mod offsets;
mod partial;
mod prefetch;
mod promote;
mod registers;
mod schedule;
mod sink;
mod steady;
mod thresholds;
mod unroll;

pub(crate) use prefetch::next_tiles;

use super::{bounds, divide, licm, simplify};
use crate::analysis::Integers;
use crate::ir::Kernel;
use crate::transform::passes;
use budget::Budget;

/// Unrolling one loop can give the loops inside it constant bounds. The limit keeps the time
/// linear.
const MAX_UNROLL_ROUNDS: usize = 3;

/// Rewrites source IR into the form that every GPU target starts from.
pub(crate) fn tune(mut kernel: Kernel) -> Kernel {
    let mut budget = Budget::of(&kernel);
    passes! { kernel;
        unroll_fully(&mut budget);
        bounds::prove_from_source();
        thresholds::run();
        unroll_in_part(&mut budget);
        exit_loads::run();
        registers::run();
        next_tiles();
        schedule::updates_first();
        divide::clamp_divisors();
        narrow::high_words();
        narrow::run(Integers::of);
        offsets::run();
        simplify::simplify_and_prune();
        merge_checks::checks();
        sink::message_operands();
        schedule::loads_first();
    }
    kernel
}

/// The steps of [`tune`] that expose what neighbouring threads have in common. The result is still
/// source IR, and is tuned again once it has been coarsened.
pub(super) fn before_coarsening(mut kernel: Kernel) -> Kernel {
    let mut budget = Budget::of(&kernel);
    passes! { kernel;
        unroll_fully(&mut budget);
        bounds::prove_from_source();
        registers::run();
        // Loads have yet to start ahead of their loops' checks.
        narrow::run(Integers::before_loop_checks);
    }
    kernel
}

/// Promotion comes first, so that the copies share one store, and again after each round, for the
/// loads that have become invariant.
fn unroll_fully(mut kernel: Kernel, budget: &mut Budget) -> Kernel {
    for _ in 0..MAX_UNROLL_ROUNDS {
        if !loops::has_loops(&kernel.body) {
            break;
        }
        let (promoted, changed) = promote::run(kernel);
        kernel = if changed { tidy(promoted) } else { promoted };
        let (unrolled, changed) = unroll::run(kernel, budget);
        if !changed {
            return unrolled;
        }
        kernel = tidy(unrolled);
    }
    kernel
}

fn unroll_in_part(kernel: Kernel, budget: &mut Budget) -> Kernel {
    if !loops::has_loops(&kernel.body) {
        return kernel;
    }
    let (kernel, changed) = partial::run(kernel, budget);
    if changed { simplify(kernel) } else { kernel }
}

fn tidy(kernel: Kernel) -> Kernel {
    licm::invariants(simplify(kernel))
}

#[cfg(test)]
mod tests;
