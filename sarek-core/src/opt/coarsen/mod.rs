//! Thread coarsening: one hardware thread runs several logical threads, its *lanes*, over a grid that
//! is that many times smaller along x. With four neighbouring lanes:
//!
//! ```text
//! if i < n {                  'lockstep: {
//!     y[i] = f(x[i])     =>       if i < n && i + 3 >= n { break 'lockstep }
//! }                               if i < n { load x[i..i + 4]; f four times; store y[i..i + 4] }
//!                                 return
//!                             }
//!                             for i in i..i + 4 { if i < n { y[i] = f(x[i]) } }
//! ```
//!
//! [`template`] isolates one logical thread, [`shapes`] finds what the lanes have in common, [`cost`]
//! compares the schemes, and [`jam`] builds the best. The result is source IR with scalar accesses,
//! which the vectoriser merges later. [`grid_stride`] first turns the iterations of a grid-stride loop
//! into logical threads.
//!
//! **Soundness.** Logical threads that never wait for each other may run in any interleaving, and each
//! lane's statements keep their order. A fault ends the other lanes too, which a fault may do. The fast
//! path is left only before its first effect. A logical block past `grid_dim x` does nothing, so the
//! result is also right under the original grid, with most blocks idle.

mod affine;
mod class;
mod cost;
mod forms;
mod grid_stride;
mod jam;
mod locals;
mod roles;
mod shapes;
mod sink;
mod template;
#[cfg(test)]
mod tests;

use std::fmt;

use super::{licm, simplify, tune};
use crate::ir::{Axis, Input, Kernel, Op, ParamKind, Space, StmtKind, contains, size, walk};
use crate::transform::verified;
use crate::verify::Verified;
pub use class::{GridClass, LaunchClass};
use forms::Forms;
pub use grid_stride::may_have_grid_stride_loop;
use shapes::Shapes;
use template::Template;

/// The most statements in a kernel that is tried. A longer one is bound by its instructions.
const MAX_STATEMENTS: usize = 1500;

/// A scheme replaces the kernel as it is, or a scheme of another mapping, if it takes this share of its time.
const MIN_GAIN: f64 = 0.97;

/// The same, for a scheme of the same mapping with fewer lanes.
const MIN_STEP: f64 = 0.99;

/// More strided lanes than this gain nothing.
const MAX_STRIDED_LANES: u32 = 8;

/// Which logical threads share a hardware thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mapping {
    /// Consecutive threads of one block, whose accesses can merge.
    Neighbours,
    /// The same thread of consecutive blocks. Accesses coalesce as they did, and more are in flight.
    Strided,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Scheme {
    mapping: Mapping,
    /// A power of two.
    lanes: u32,
}

/// A kernel of which each thread runs several threads of the original. Its `Display` says which.
#[derive(Clone, Debug)]
pub struct Coarsened {
    /// Source IR. Its `grid_dim` is still the original grid's.
    pub kernel: Verified,
    scheme: Scheme,
    factor: u32,
    is_grid_stride: bool,
}

impl Coarsened {
    /// Only the first `grid_dim x / factor` blocks along x, rounded up, have any work.
    pub fn factor(&self) -> u32 {
        self.factor
    }
}

impl fmt::Display for Coarsened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lanes = self.scheme.lanes;
        let what = if self.is_grid_stride {
            "iterations of the grid-stride loop"
        } else {
            "threads"
        };
        match self.scheme.mapping {
            Mapping::Neighbours => write!(f, "a thread runs {lanes} neighbouring {what} at once"),
            Mapping::Strided => write!(f, "a thread runs {lanes} {what} at once, a block apart"),
        }
    }
}

/// The inputs whose trailing zeros may help to coarsen `kernel`, or `None` if it cannot be coarsened.
pub fn coarsening_inputs(kernel: &Kernel) -> Option<Vec<Input>> {
    if !has_independent_threads(kernel) {
        return None;
    }
    let roles = roles::of(kernel, &kernel.body);
    let mut inputs = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(value, Op::Input(input @ (Input::Arg(..) | Input::Len(_)))) = stmt.kind
            && kernel.values[value].ty.is_int()
            && roles[value] & (roles::INDEX | roles::EXIT) != 0
            && !inputs.contains(&input)
        {
            inputs.push(input);
        }
    });
    Some(inputs)
}

/// Coarsens source IR for the launches of one class on a GPU, if that pays.
pub fn coarsen(kernel: &Verified, class: &LaunchClass) -> Option<Coarsened> {
    let template = prepare(kernel, class)?;
    let shapes = choose(&template, class.grid)?;
    Some(build(&shapes, class.grid))
}

/// Whether no thread waits for another or sees which others run with it, and the grid is the user's.
fn has_independent_threads(kernel: &Kernel) -> bool {
    let is_atomic = |stmt: &StmtKind| match stmt {
        StmtKind::Let(_, op) => op.writes() || matches!(op, Op::AtomicLoad(_)),
        _ => false,
    };
    let is_bound_to_threads = |stmt: &StmtKind| match stmt {
        StmtKind::Let(_, Op::Input(Input::Subgroup(_)) | Op::AtomicLoad(_)) => true,
        StmtKind::Print(..) => true,
        // The loop may spin until another lane has run.
        StmtKind::Loop(_, hints, body) => !hints.finite && contains(body, is_atomic),
        _ => {
            let space = stmt.address().map(|at| &kernel.memories[at.memory].space);
            matches!(space, Some(Space::Shared(..))) || stmt.is_convergent() || stmt.orders_memory()
        }
    };
    let reads_block_id =
        |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Input(Input::BlockId(Axis::X))));
    let mut params = kernel.signature.params.values();
    params.all(|param| !matches!(param.kind, ParamKind::Each(_) | ParamKind::Shared))
        && size(&kernel.body) <= MAX_STATEMENTS
        && contains(&kernel.body, reads_block_id)
        && !contains(&kernel.body, is_bound_to_threads)
}

fn prepare(kernel: &Verified, class: &LaunchClass) -> Option<Template> {
    if !has_independent_threads(kernel) {
        return None;
    }
    let kernel = class.add_ceilings(Kernel::clone(kernel));
    let (kernel, virtual_grid) = match grid_stride::split(&kernel, class.blocks) {
        Some((single, grid)) => (simplify(single), Some(grid)),
        // Such a loop gets its loads in flight from unrolling, and its grid has no threads to spare.
        None if grid_stride::steps_by_grid(&kernel, class.blocks) => return None,
        None => (kernel, None),
    };
    let kernel = simplify(tune::before_coarsening(kernel));
    // Each lane would need its own copy of an array that has stayed out of registers.
    let uses_array = |stmt: &StmtKind| {
        stmt.address()
            .is_some_and(|at| kernel.is_private(at.memory))
    };
    if contains(&kernel.body, uses_array) {
        return None;
    }
    // A fault ends the loops of other threads, and a lane that never ends would keep another from its fault.
    let may_not_end =
        |stmt: &StmtKind| matches!(stmt, StmtKind::Loop(_, hints, _) if !hints.finite);
    let is_check = |stmt: &StmtKind| matches!(stmt, StmtKind::Check(..));
    if contains(&kernel.body, may_not_end) && contains(&kernel.body, is_check) {
        return None;
    }
    Template::new(licm::invariants(class.show_zeros(kernel)), virtual_grid)
}

/// The shapes under the fastest scheme, if that beats the kernel as it is.
fn choose(template: &Template, mut grid: GridClass) -> Option<Shapes<'_>> {
    if template.virtual_grid.is_some() {
        grid = GridClass::LARGEST;
    }
    let forms = Forms::of(template);
    let mut best: Option<Shapes> = None;
    let mut best_time = 1.0;
    for scheme in schemes(&template.kernel, grid.max_lanes) {
        let shapes = Shapes::of(template, scheme, grid.row_blocks);
        let time = cost::relative_time(&shapes, &forms);
        let is_same_mapping = best
            .as_ref()
            .is_some_and(|best| best.scheme.mapping == scheme.mapping);
        let limit = if is_same_mapping {
            MIN_STEP * best_time
        } else {
            MIN_GAIN * best_time
        };
        if let Some(time) = time.filter(|time| *time < limit) {
            (best, best_time) = (Some(shapes), time);
        }
    }
    best
}

/// The schemes that `kernel`'s block allows, in order of preference.
fn schemes(kernel: &Kernel, max_lanes: u32) -> Vec<Scheme> {
    let mut schemes = Vec::new();
    for mapping in [Mapping::Neighbours, Mapping::Strided] {
        for lanes in (1..=max_lanes.ilog2()).map(|bits| 1 << bits) {
            let is_allowed = match mapping {
                Mapping::Neighbours => kernel.signature.block[0].is_multiple_of(lanes),
                Mapping::Strided => lanes <= MAX_STRIDED_LANES,
            };
            if is_allowed {
                schemes.push(Scheme { mapping, lanes });
            }
        }
    }
    schemes
}

fn build(shapes: &Shapes, grid: GridClass) -> Coarsened {
    let scheme = shapes.scheme;
    let factor = scheme.lanes.min(grid.max_lanes);
    Coarsened {
        kernel: verified("coarsen", simplify(jam::build(shapes, factor))),
        scheme,
        factor,
        is_grid_stride: shapes.template.virtual_grid.is_some(),
    }
}
