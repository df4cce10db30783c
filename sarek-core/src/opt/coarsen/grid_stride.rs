//! Recognises a grid-stride loop whose iterations are independent, and makes each iteration a logical
//! thread of its own:
//!
//! ```text
//! for i in (global_id().x..n).step_by(threads) { body }   =>   let i = global_id().x; if i < n { body }
//! ```
//!
//! The result stands for a *virtual* grid of `n` threads. It is coarsened like any other kernel, and the
//! hardware blocks then loop over the virtual ones. So a launch keeps its threads, however few it has.
//!
//! **Soundness.** Iterations of different threads were never ordered. Those of one thread may now run in
//! any order, so they must not communicate: the loop is all that the kernel does, it carries no other
//! local, it cannot fault or leave early, and no two iterations touch the same writable scalar. Nothing
//! but the loop's start and step may read the ids along x.

use super::locals::read_before_set;
use crate::analysis::{Integers, LaunchValue, Poly, Ssa};
use crate::collections::{SortedMap, SortedSet};
use crate::ir::math::Math;
use crate::ir::{
    Address, Axis, BinaryOp, Builder, CompareOp, Const, Input, Kernel, Label, Local, Memory, Op,
    Operand, Scalar, Stmt, StmtKind, Value, contains, walk, walk_mut,
};
use crate::opt::{LaunchClass, remove_dead_code};

/// How many operations deep the loop's start and step are taken apart.
const MAX_DEPTH: u32 = 8;

/// With fewer threads along x, a block's id could overflow in the loop over virtual blocks.
const MIN_BLOCK: u32 = 32;

/// The number of virtual threads along x, which is the loop's bound.
pub(super) struct VirtualGrid(LaunchValue);

impl VirtualGrid {
    /// Computes the number of virtual blocks.
    pub fn blocks(&self, b: &mut Builder) -> Operand {
        let bound = self.0.emit(b);
        let bound = b.at_least(bound, Const::zero(b.ty(bound)));
        let threads = b.cast(bound, Scalar::U32);
        let block = b.kernel.signature.block[0];
        let rounded = b.add(threads, block - 1);
        b.div(rounded, block)
    }
}

/// Whether a kernel has the outline of one with a grid-stride loop. It takes little time.
pub fn may_have_grid_stride_loop(kernel: &Kernel) -> bool {
    let reads_grid = |stmt: &StmtKind| is_input(stmt, Input::GridDim(Axis::X));
    matches!(
        kernel.body.last(),
        Some(Stmt {
            kind: StmtKind::Loop(..),
            ..
        })
    ) && contains(&kernel.body, reads_grid)
}

/// Whether a kernel seems to have a grid-stride loop of any kind. `blocks` is as for [`split`].
pub(super) fn steps_by_grid(kernel: &Kernel, blocks: Option<u32>) -> bool {
    let threads = blocks.map(|blocks| u64::from(blocks) * u64::from(kernel.signature.block[0]));
    let adds_grid = |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Binary(BinaryOp::Add, _, Operand::Const(step))) if Some(step.bits()) == threads);
    let reads_grid = contains(&kernel.body, |stmt| is_input(stmt, Input::GridDim(Axis::X)));
    contains(
        &kernel.body,
        |stmt| matches!(stmt, StmtKind::Loop(_, _, body) if reads_grid || contains(body, adds_grid)),
    )
}

fn is_input(stmt: &StmtKind, input: Input) -> bool {
    matches!(*stmt, StmtKind::Let(_, Op::Input(own)) if own == input)
}

/// The kernel that runs one iteration in each thread, if `kernel` is such a loop. `blocks` is the grid's
/// size along x, if the kernel has that as a constant.
pub(super) fn split(kernel: &Kernel, blocks: Option<u32>) -> Option<(Kernel, VirtualGrid)> {
    let (last, prelude) = kernel.body.split_last()?;
    let StmtKind::Loop(label, _, body) = &last.kind else {
        return None;
    };
    let block = kernel.signature.block[0];
    let source = Integers::of(kernel);
    let head = Head::of(&source, prelude, *label, body)?;
    let bound = LaunchValue::of(&source, head.bound)?;
    let most_blocks = *kernel.ceilings.get(&Input::GridDim(Axis::X))?;
    let terms = |operand| linear(kernel, &source, most_blocks, operand, MAX_DEPTH);
    let width = i128::from(block);
    let step = terms(head.step)?;
    let is_grid = step == [0, 0, width, 0]
        || blocks.is_some_and(|blocks| step == [0, 0, 0, width * i128::from(blocks)]);
    let ty = kernel.values[head.counter].ty;
    let most = source.range(head.bound).high;
    let is_grid_stride = block >= MIN_BLOCK
        && is_grid
        && terms(head.start)? == [width, 1, 0, 0]
        && most <= LaunchClass::SMALL.into()
        && most + width * i128::from(most_blocks) <= Const::max(ty).int();
    if !is_grid_stride || !has_independent_iterations(kernel, &source, &head, *label, most) {
        return None;
    }

    // The counter is read from its local, which is never set, until the old ids are known to be dead.
    let mut single = Kernel {
        body: prelude.to_vec(),
        ..kernel.clone()
    };
    let is_counter_set =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Set(it, _) if it == head.local);
    single.body.retain(|stmt| !is_counter_set(stmt));
    single
        .body
        .push(StmtKind::Block(*label, body.clone()).at(last.span));
    if let Some(StmtKind::Block(_, inner)) = single.body.last_mut().map(|it| &mut it.kind) {
        inner.retain(|stmt| !is_counter_set(stmt));
    }
    remove_dead_code(&mut single);
    let ids = [Input::BlockId, Input::ThreadId, Input::GridDim];
    if contains(&single.body, |stmt| {
        ids.iter().any(|id| is_input(stmt, id(Axis::X)))
    }) {
        return None;
    }
    let (mut b, mut rest) = Builder::rebuild(single);
    b.span = last.span;
    let own_block = b.input(Input::BlockId(Axis::X));
    let first = b.mul(own_block, block);
    let thread = b.input(Input::ThreadId(Axis::X));
    let id = b.add(first, thread);
    walk_mut(&mut rest, &mut |stmt| {
        if let StmtKind::Let(_, op) = &mut stmt.kind
            && *op == Op::Get(head.local)
        {
            *op = Op::Cast(id);
        }
    });
    b.kernel.body.append(&mut rest);
    let virtual_blocks = (most.max(0) as u32).div_ceil(block).max(most_blocks);
    b.kernel
        .ceilings
        .insert(Input::GridDim(Axis::X), virtual_blocks);
    Some((b.kernel, VirtualGrid(bound)))
}

/// The parts of `local = start; loop { counter = local; if counter >= bound { break } ..; local = counter + step; .. }`.
struct Head<'a> {
    local: Local,
    counter: Value,
    start: Operand,
    bound: Operand,
    step: Operand,
    /// What follows the exit.
    rest: &'a [Stmt],
}

impl<'a> Head<'a> {
    fn of(source: &Ssa, prelude: &[Stmt], label: Label, body: &'a [Stmt]) -> Option<Self> {
        let [get, compare, exit, rest @ ..] = body else {
            return None;
        };
        let (
            &StmtKind::Let(counter, Op::Get(local)),
            &StmtKind::Let(is_done, Op::Compare(op, a, b)),
            StmtKind::If(test, then, otherwise),
        ) = (&get.kind, &compare.kind, &exit.kind)
        else {
            return None;
        };
        let bound = match op {
            CompareOp::Ge if a == counter.into() => b,
            CompareOp::Le if b == counter.into() => a,
            _ => return None,
        };
        let is_exit = *test == is_done.into()
            && matches!(&then[..], [only] if only.kind == StmtKind::Break(label))
            && otherwise.is_empty();
        let (merge, phi) = source.phi(counter.into())?;
        let recurrence = source.recurrence(merge, phi);
        let step = recurrence.filter(|it| it.op == BinaryOp::Add)?.step;
        let is_pure = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(_, op) => op.is_speculatable() || matches!(op, Op::Binary(..)),
            StmtKind::Set(..) => true,
            _ => false,
        };
        let is_read_again = contains(
            rest,
            |it| matches!(*it, StmtKind::Let(_, op) if op == Op::Get(local)),
        );
        (is_exit && !is_read_again && prelude.iter().all(is_pure)).then_some(Self {
            local,
            counter,
            start: phi.inputs[0],
            bound,
            step,
            rest,
        })
    }
}

/// The multiples of `block_id x`, `thread_id x`, `grid_dim x` and 1 that add up to an operand, without wrapping.
fn linear(
    kernel: &Kernel,
    source: &Ssa,
    most_blocks: u32,
    operand: Operand,
    depth: u32,
) -> Option<[i128; 4]> {
    if let Operand::Const(constant) = operand {
        return (constant.ty().is_int() && constant.int() >= 0).then(|| [0, 0, 0, constant.int()]);
    }
    let of = |inner| linear(kernel, source, most_blocks, inner, depth.checked_sub(1)?);
    let terms = match source.op(operand)? {
        Op::Input(Input::BlockId(Axis::X)) => [1, 0, 0, 0],
        Op::Input(Input::ThreadId(Axis::X)) => [0, 1, 0, 0],
        Op::Input(Input::GridDim(Axis::X)) => [0, 0, 1, 0],
        Op::Cast(a) => of(a)?,
        Op::Binary(BinaryOp::Add, a, b) => {
            let (a, b) = (of(a)?, of(b)?);
            std::array::from_fn(|at| a[at] + b[at])
        }
        Op::Binary(BinaryOp::Mul, a, Operand::Const(by)) if by.ty().is_int() => {
            let by = u32::try_from(by.int()).ok()?;
            of(a)?.map(|term| term * i128::from(by))
        }
        _ => return None,
    };
    let blocks = i128::from(most_blocks.max(1));
    let threads = i128::from(kernel.signature.block[0]);
    let most = terms[0] * (blocks - 1) + terms[1] * (threads - 1) + terms[2] * blocks + terms[3];
    let ty = kernel.ty(operand);
    (ty.is_int() && most <= Const::max(ty).int().min(u32::MAX.into())).then_some(terms)
}

/// `most` is the greatest bound.
fn has_independent_iterations(
    kernel: &Kernel,
    source: &Ssa,
    head: &Head,
    label: Label,
    most: i128,
) -> bool {
    let carried = read_before_set(head.rest);
    let mut inside = SortedSet::new();
    let mut written: SortedMap<Memory, Vec<Address>> = SortedMap::new();
    let mut holds = true;
    walk(head.rest, &mut |stmt| {
        inside.extend(stmt.kind.defined().iter().copied());
        holds &= match stmt.kind {
            StmtKind::Check(..) | StmtKind::Return => false,
            StmtKind::Break(target) => target != label,
            StmtKind::Set(local, _) => !carried.contains(&local),
            _ => true,
        };
        if let Some(at) = stmt
            .kind
            .address()
            .filter(|at| !kernel.is_read_only(at.memory))
        {
            written.get_or_default(at.memory).push(*at);
        }
    });
    let are_apart = |accesses: &Vec<Address>| {
        let first = accesses[0];
        let Some((slope, base)) = line(source, head.counter, &inside, first.index, most) else {
            return false;
        };
        let mut constants = [0; 2];
        for at in accesses {
            let distance = line(source, head.counter, &inside, at.index, most)
                .filter(|(own, _)| *own == slope && at.ty.size() == first.ty.size())
                .filter(|_| kernel.ty(at.index) == kernel.ty(first.index))
                .and_then(|(_, own)| own.sub(&base)?.as_constant());
            let Some(distance) = distance else {
                return false;
            };
            constants = [constants[0].min(distance), constants[1].max(distance)];
        }
        constants[1] - constants[0] < slope.abs()
    };
    holds && written.values().all(are_apart)
}

/// An index as `slope * counter + rest`, where `rest` is the same in all iterations, and the first term
/// cannot wrap around for a counter below `most`.
fn line(
    source: &Ssa,
    counter: Value,
    inside: &SortedSet<Value>,
    index: Operand,
    most: i128,
) -> Option<(i128, Poly)> {
    // A cast that keeps 32 bits keeps the counter, and a cast of a whole index keeps indices apart.
    let uncast = |operand| match source.op(operand) {
        Some(Op::Cast(a))
            if source.ty(a).is_int()
                && source.ty(a).size() >= 4
                && source.ty(operand).size() >= 4 =>
        {
            a
        }
        _ => operand,
    };
    let sum = source.sum(uncast(index));
    let mut atoms = sum.atoms().into_iter();
    let own = atoms.find(|atom| {
        uncast(Ssa::value(*atom).into()) == counter.into() || Ssa::value(*atom) == counter
    })?;
    let (slope, rest) = sum.split(own);
    let slope = slope.as_constant()?;
    let varies = |atom| Ssa::value(atom) == counter || inside.contains(&Ssa::value(atom));
    (slope.abs().checked_mul(most)? <= u32::MAX.into() && !rest.atoms().into_iter().any(varies))
        .then_some((slope, rest))
}
