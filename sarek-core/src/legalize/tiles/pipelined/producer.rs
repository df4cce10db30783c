//! The producers' program: a backward slice of the kernel's products, in which each product becomes copies
//! of its windows.
//!
//! The slice has no checks, and runs ahead of those that the consumers make. So it may compute anything, and
//! must still do no harm. Each of its accesses and divisions is guarded, a window that leaves its buffer
//! counts as empty, and each loop looks whether the consumers have ended.

use super::super::{counted, stepped};
use super::boxes::Maps;
use super::fill::Filler;
use super::panels::{self, Panels};
use super::{Role, product};
use crate::analysis::{LaunchValue, Ssa};
use crate::ids::Id;
use crate::ir::math::Math;
use crate::ir::{
    Address, Axis, BinaryOp, Builder, Const, Factor, Input, Kernel, Label, Local, LoopHints, Op,
    Operand, Product, Scalar, StmtKind, Value, Window, contains, walk_mut,
};
use crate::opt::keep_slice;
use crate::transform::{guards, rewrite};

/// The statements that decide which windows are multiplied, unless producers cannot run them. They cannot
/// read what the kernel writes, or take part in what the user's threads do together.
pub(super) fn slice(source: &Kernel) -> Option<Kernel> {
    let mut slice = source.clone();
    keep_slice(&mut slice, &|_, stmt| product(stmt).is_some());
    let is_own = |at: &Address| slice.is_private(at.memory) || slice.is_read_only(at.memory);
    let needs_consumers = |stmt: &StmtKind| match stmt {
        StmtKind::Tile(op) => !op
            .windows()
            .all(|window| slice.is_read_only(window.at.memory)),
        StmtKind::Let(_, Op::Input(Input::ThreadId(Axis::X) | Input::Subgroup(_))) => true,
        StmtKind::Let(_, Op::Load(at)) | StmtKind::Store(at, _) => !is_own(at),
        _ => stmt.is_convergent() || stmt.address().is_some(),
    };
    (!contains(&slice.body, needs_consumers)).then_some(slice)
}

/// Makes the producers' program the body of `kernel`, whose memories and spans are those of `slice`. It
/// `is_guarded` if the consumers have any check.
pub(super) fn lower(
    mut kernel: Kernel,
    slice: &Kernel,
    role: &Role,
    maps: &mut Maps,
    is_guarded: bool,
) -> Kernel {
    let Role {
        resources, ring, ..
    } = *role;
    let first_value = kernel.values.len();
    import(&mut kernel, slice);
    let ssa = Ssa::of(slice);
    let launch_value = |operand| match operand {
        Operand::Value(value) => {
            LaunchValue::of(&ssa, Value::new(value.index() - first_value).into())
        }
        Operand::Const(_) => LaunchValue::of(&ssa, operand),
    };
    let kernel = rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Loop(_, hints, body) = stmt {
            *hints = LoopHints {
                finite: false,
                ..LoopHints::ROLLED
            };
            // A product looks for itself.
            if !body.iter().any(|stmt| product(&stmt.kind).is_some()) {
                body.splice(..0, b.body(|b| ring.poll(b)));
            }
        }
        None
    });
    let mut filler = Filler::new(resources, ring, &launch_value, maps);
    rewrite::replace(kernel, |b, stmt| match product(stmt) {
        Some(product) => {
            produce(b, &product, role, &mut filler, is_guarded);
            true
        }
        None => is_guarded && guard(b, stmt),
    })
}

/// Gives `kernel` the body of `slice`, with values, locals and labels of its own.
fn import(kernel: &mut Kernel, slice: &Kernel) {
    let (values, locals, labels) = (
        kernel.values.len(),
        kernel.locals.len(),
        kernel.labels.len(),
    );
    slice
        .values
        .values()
        .for_each(|it| _ = kernel.values.push(it.clone()));
    slice
        .locals
        .values()
        .for_each(|it| _ = kernel.locals.push(it.clone()));
    slice
        .labels
        .values()
        .for_each(|it| _ = kernel.labels.push(it.clone()));
    kernel.body = slice.body.clone();
    let renumber = |value: &mut Value| *value = Value::new(values + value.index());
    walk_mut(&mut kernel.body, &mut |stmt| {
        stmt.kind.defined_mut().iter_mut().for_each(renumber);
        stmt.kind.for_each_operand_mut(|operand| {
            if let Operand::Value(value) = operand {
                renumber(value);
            }
        });
        match &mut stmt.kind {
            StmtKind::Let(_, Op::Get(local)) | StmtKind::Set(local, _) => {
                *local = Local::new(locals + local.index());
            }
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) | StmtKind::Break(label) => {
                *label = Label::new(labels + label.index());
            }
            _ => {}
        }
    });
}

/// Appends a harmless form of an access or a division, and says whether `stmt` is one.
fn guard(b: &mut Builder, stmt: &StmtKind) -> bool {
    match *stmt {
        StmtKind::Let(value, Op::Load(at)) => {
            let ty = b.ty(value);
            let (loaded, is_inside) = (b.local(ty, None), guards::in_bounds(b, at));
            b.set(loaded, Const::zero(ty));
            b.when(is_inside, |b| {
                let scalar = b.op(ty, Op::Load(at));
                b.set(loaded, scalar);
            });
            b.push(StmtKind::Let(value, Op::Get(loaded)));
        }
        StmtKind::Store(at, _) => {
            let is_inside = guards::in_bounds(b, at);
            b.when(is_inside, |b| b.push(stmt.clone()));
        }
        StmtKind::Let(
            value,
            Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), dividend, divisor),
        ) if b.ty(value).is_int() => {
            let divisor = guards::safe_divisor(b, dividend, divisor);
            b.push(StmtKind::Let(value, Op::Binary(op, dividend, divisor)));
        }
        _ => return false,
    }
    true
}

/// Fills a slot for each part of a product's `k`.
fn produce(b: &mut Builder, product: &Product, role: &Role, filler: &mut Filler, is_guarded: bool) {
    let Role {
        resources,
        ring,
        warp,
    } = *role;
    if panels::slot_bytes(product, product.shape[2]) == 0 {
        return ring.poll(b);
    }
    let depth = resources.depth(product);
    let mut fill_slot = |b: &mut Builder, part: Operand| {
        ring.fill(b, warp, &mut |b, slot| {
            let mut to = slot.data;
            for (side, factor) in product.factors.iter().enumerate() {
                let Factor::Window(mut window) = *factor else {
                    continue;
                };
                if is_guarded {
                    window = confined(b, window, product.factor_shape(side));
                }
                let (k_axis, first) = (1 - side, b.mul(part, depth));
                window.at = stepped(b, window.at, &window, k_axis, first);
                let end = b.at_least(window.extent[k_axis], first);
                let left = b.sub(end, first);
                window.extent[k_axis] = b.at_most(left, depth);
                let panels = Panels::of(product, side, depth);
                let allows_bulk = panels::allows_bulk(product, side, &window);
                filler.fill(
                    b,
                    slot,
                    to,
                    panels,
                    oriented(window, panels, side),
                    allows_bulk,
                );
                to = b.add(to, panels.bytes());
            }
        });
    };
    match product.shape[2] / depth {
        1 => fill_slot(b, 0u32.into()),
        parts => counted(b, parts, LoopHints::ROLLED, &mut fill_slot),
    }
}

/// The window if it is inside its buffer, and otherwise an empty window.
fn confined(b: &mut Builder, mut window: Window, shape: [u32; 2]) -> Window {
    window.extent = [0, 1].map(|axis| b.at_most(window.extent[axis], shape[axis]));
    let mut last = window.at;
    for axis in 0..2 {
        let count = b.at_least(window.extent[axis], 1u32);
        let steps = b.sub(count, 1u32);
        last = stepped(b, last, &window, axis, steps);
    }
    // If the first entry is inside, the last one's index has not wrapped.
    let [has_first, has_last] = [window.at, last].map(|at| guards::in_bounds(b, at));
    let is_inside = b.and(has_first, has_last);
    window.extent = window
        .extent
        .map(|extent| b.select(is_inside, extent, 0u32));
    let start = b.cast(window.at.index, Scalar::U64);
    window.at.index = b.select(is_inside, start, 0u64);
    window
}

/// The window, transposed if need be so that its rows are the lines of `panels`.
fn oriented(mut window: Window, panels: Panels, side: usize) -> Window {
    if panels.line_axis(side) == 0 {
        window.extent.reverse();
        window.stride.reverse();
    }
    window
}
