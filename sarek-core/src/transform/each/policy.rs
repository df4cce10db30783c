//! Chooses the coarsening factor. It depends on the kernel alone, since the launch divides its grid
//! by the same number for every target.

use crate::analysis::Dependence;
use crate::ids::Id;
use crate::ir::{Input, Kernel, Op, ParamId, ParamKind, Space, Stmt, StmtKind, size, walk};
use crate::layout::{GridUse, size_of};
use crate::transform::pack::MAX_BYTES;

/// The most bytes of one parameter that a thread holds.
const MAX_HELD_BYTES: u64 = 64;

/// The most statements in all the copies of the body.
const MAX_STATEMENTS: usize = 2800;

/// The same, for more than four copies.
const MAX_NARROW_STATEMENTS: usize = 400;

/// With more statements than this, a body is bound by the instructions that a thread runs.
const LIGHT_STATEMENTS: usize = 80;

/// With more than this, a thread takes two runs of elements, to spread the cost of starting it.
const TWO_RUN_STATEMENTS: usize = 240;

/// The most bytes of all parameters in two runs. More take so many registers that nothing is
/// gained.
const MAX_TWO_RUN_BYTES: u64 = 96;

/// A kernel that always runs a longer loop than this needs its threads more than wide accesses.
const MAX_TRIPS: u32 = 32;

/// Each `#[each]` parameter, with the bytes in its element.
pub(super) fn each_params(kernel: &Kernel) -> impl Iterator<Item = (ParamId, u64)> {
    let params = kernel.signature.params.iter();
    let each = params.filter(|(_, param)| matches!(param.kind, ParamKind::Each(_)));
    each.map(|(id, param)| (id, size_of(&param.ty)))
}

/// How many neighbouring elements make every parameter's accesses 16 bytes wide.
pub(super) fn run_len(kernel: &Kernel) -> u32 {
    let sizes = each_params(kernel).filter(|(_, size)| *size > 0);
    let lens = sizes.map(|(_, size)| MAX_BYTES >> size.trailing_zeros().min(4));
    lens.max().unwrap_or(1)
}

/// How many elements each thread of `kernel` handles on a GPU: a launch there needs that many times
/// fewer threads. It is 1 for a kernel without `#[each]` parameters.
///
/// A thread gets enough for accesses of 16 bytes, unless the elements or the body are large, the
/// body always runs a long loop, or it stores to a slice, whose accesses would no longer coalesce.
/// A long body with few parameters gets twice as many.
pub fn elements_per_thread(kernel: &Kernel) -> u32 {
    let largest = each_params(kernel).map(|(_, size)| size).max();
    let (mut count @ 2.., Some(largest)) = (run_len(kernel), largest) else {
        return 1;
    };
    let mut statements = 0;
    let mut has_loops = false;
    let mut suits = true;
    walk(&kernel.body, &mut |stmt| {
        statements += 1;
        has_loops |= matches!(stmt.kind, StmtKind::Loop(..));
        suits &= is_independent(kernel, &stmt.kind);
    });
    let is_row =
        matches!(kernel.signature.block, [x, 1, 1] if x > 1) && GridUse::of(kernel).block_id[0];
    if !suits || !is_row || (has_loops && always_loops_long(kernel)) {
        return 1;
    }
    let fits = |count: u32| {
        let most = if count > 4 {
            MAX_NARROW_STATEMENTS
        } else {
            MAX_STATEMENTS
        };
        largest.saturating_mul(count.into()) <= MAX_HELD_BYTES
            && statements * count as usize <= most
    };
    while count > 1 && !fits(count) {
        count /= 2;
    }
    let bytes: u64 = each_params(kernel).map(|(_, size)| size).sum();
    let has_room = bytes * u64::from(2 * count) <= MAX_TWO_RUN_BYTES
        && statements * 2 * count as usize <= MAX_STATEMENTS;
    if statements > TWO_RUN_STATEMENTS && count == run_len(kernel) && has_room {
        count *= 2;
    }
    count
}

/// Whether instructions matter more to the body than how many loads are in flight.
pub(super) fn is_heavy(body: &[Stmt]) -> bool {
    size(body) > LIGHT_STATEMENTS
}

/// Whether a statement does not mind which thread runs it.
fn is_independent(kernel: &Kernel, stmt: &StmtKind) -> bool {
    match (
        stmt,
        stmt.address().map(|at| &kernel.memories[at.memory].space),
    ) {
        (StmtKind::Let(_, Op::Input(Input::GridDim(_) | Input::Subgroup(_))), _) => false,
        (_, Some(Space::Shared(..))) => false,
        (StmtKind::Store(..), Some(&Space::Buffer { param, .. })) => {
            matches!(kernel.signature.params[param].kind, ParamKind::Each(_))
        }
        _ => !stmt.is_convergent() && !stmt.orders_memory(),
    }
}

/// Whether such a loop is inside no `if` but the one that tests the length.
fn always_loops_long(kernel: &Kernel) -> bool {
    let dependence = Dependence::of(kernel);
    let mut ends = Vec::new();
    dependence.tree.sites.iter().any(|(site, info)| {
        ends.retain(|end| *end > site.index());
        match info.stmt.kind {
            StmtKind::If(..) => ends.push(info.end.index()),
            StmtKind::Loop(..) => {
                return ends.len() <= 1 && !dependence.has_at_most_iterations(site, MAX_TRIPS);
            }
            _ => {}
        }
        false
    })
}
