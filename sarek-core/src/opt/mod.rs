//! Optimisations: passes that only make a kernel faster.
//!
//! | Module | Does | Runs |
//! |---|---|---|
//! | `simplify` | constant folding, value numbering, dead-code elimination | in most stages |
//! | `licm` | loop-invariant code motion | in [`optimize`], and after unrolling |
//! | `bounds` | bounds-check elimination, and loop versioning | in [`optimize`] |
//! | `specialize` | partial evaluation for known lengths, arguments and grid | at run time, around [`optimize`] |
//! | `tune` | scalar promotion, unrolling, prefetching, narrowing to 32 bits | before a GPU's faults are lowered |
//! | `ladders` | if-conversion of unrolled insertions | in legalisation, for Vulkan |
//! | `divide` | strength reduction of integer division | in legalisation |
//! | `coarsen` | gives one hardware thread several logical threads | at run time, for a large grid |
//! | `windows` | assumes which axis of each tile's window is contiguous, and its alignment | at run time, for a kernel with tiles |
//! | `switches` | assumes the flags and options of a launch | with `windows` |
//! | `vectorize` | merging of neighbouring accesses | near the end of legalisation |
//! | `cluster` | one branch for the rare cases of several math functions | after that |

mod bounds;
pub(crate) mod cluster;
mod coarsen;
mod compact;
mod cost;
pub(crate) mod divide;
mod explain;
pub(crate) mod ladders;
mod licm;
mod precondition;
mod simplify;
mod specialize;
mod switches;
mod tune;
mod variant;
pub(crate) mod vectorize;
mod windows;

pub use coarsen::{
    Coarsened, GridClass, LaunchClass, coarsen, coarsening_inputs, may_have_grid_stride_loop,
};
pub use explain::explain;
pub(crate) use licm::invariants as hoist_invariants;
pub use precondition::Precondition;
pub(crate) use simplify::dce::{keep_slice, run as remove_dead_code};
pub(crate) use simplify::simplify;
pub(crate) use specialize::substitute;
pub use specialize::{KnownInputs, specialize};
pub use switches::{Setting, Switches};
pub use variant::{Optimized, optimize, partly_checked};
pub use windows::{WindowClass, WindowClassifier};

pub(crate) use tune::{next_tiles, tune};

#[cfg(test)]
mod tests;
