//! Finds the integers that follow from a thread's position and the launch alone, and how each
//! varies from thread to thread. `y * n + x` is linear, and grows by one in the next thread along
//! x.
//!
//! Such an integer depends on no local and no load, so it can be computed anywhere without a fault.

use crate::collections::{HashedMap, MapEach};
use crate::ids::IdMap;
use crate::ir::{
    Axis, BinaryOp, Body, Input, Kernel, Op, Operand, Scalar, Stmt, StmtKind, Value, walk,
};

/// For each axis, whether something depends on the position along it.
pub(crate) type Axes = [bool; 3];

/// How a value varies from thread to thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variation {
    pub axes: Axes,
    /// The value is the thread's position in the grid along this axis, as a `u64`.
    pub global: Option<Axis>,
    /// It is a `u64` sum of those positions, each times something that all threads agree on, plus
    /// one more such thing.
    pub linear: bool,
    /// It is one more, wrapping, in the next thread along x. That can fail only where a narrower
    /// stepping value that it was cast from wraps.
    pub steps: bool,
    /// It is exactly this many times the block's id, plus this many times the thread's in its
    /// block.
    ids: Option<(Axis, [u64; 2])>,
}

impl Variation {
    pub(crate) fn is_uniform(self) -> bool {
        self.axes == Axes::default()
    }

    /// Whether all threads of a row agree on the value.
    pub(crate) fn is_level(self) -> bool {
        !self.axes[Axis::X as usize]
    }
}

pub(crate) struct Positions {
    /// For each such value, the first value that is computed in the same way, and its variation.
    known: IdMap<Value, Option<(Value, Variation)>>,
    /// The statements that define those first values, in order.
    definitions: Body,
    /// The axes whose ids the kernel reads.
    pub axes: Axes,
}

impl Positions {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut all = Self {
            known: kernel.values.side_table(None),
            definitions: Body::new(),
            axes: Axes::default(),
        };
        let mut firsts = HashedMap::default();
        walk(&kernel.body, &mut |stmt| {
            let StmtKind::Let(value, mut op) = stmt.kind else {
                return;
            };
            let ty = kernel.values[value].ty;
            let Some(variation) = all.derive(kernel, ty, op) else {
                return;
            };
            op.for_each_operand_mut(|operand| *operand = all.first(*operand));
            let first = *firsts.get_or_insert_with((ty, op), || {
                let (kind, span) = (StmtKind::Let(value, op), stmt.span);
                all.definitions.push(Stmt { kind, span });
                value
            });
            all.known[value] = Some((first, variation));
            all.axes = either(all.axes, variation.axes);
        });
        all
    }

    #[inline(never)]
    pub(crate) fn variation(&self, operand: Operand) -> Option<Variation> {
        match operand {
            Operand::Const(_) => Some(Variation::default()),
            Operand::Value(value) => Some(self.known[value]?.1),
        }
    }

    /// The first operand that is computed in the same way, wherever in the kernel that is.
    pub(crate) fn first(&self, operand: Operand) -> Operand {
        let known = operand.value().and_then(|value| self.known[value]);
        known.map_or(operand, |(first, _)| first.into())
    }

    /// The statements that compute these [first](Self::first) operands. A global position's
    /// statement is there, but not those of its operands.
    pub(crate) fn slice(&self, wanted: impl IntoIterator<Item = Operand>) -> Body {
        let mut needed = self.known.side_table(false);
        let values = wanted.into_iter().filter_map(Operand::value);
        values.for_each(|value| needed[value] = true);
        let mut slice = Body::new();
        for stmt in self.definitions.iter().rev() {
            if let StmtKind::Let(value, op) = stmt.kind
                && needed[value]
            {
                slice.push(stmt.clone());
                if self.global(value.into()).is_none() {
                    op.for_each_operand(|a| a.value().into_iter().for_each(|a| needed[a] = true));
                }
            }
        }
        slice.reverse();
        slice
    }

    /// The axis along which the operand is the thread's position in the grid.
    pub(crate) fn global(&self, operand: Operand) -> Option<Axis> {
        self.variation(operand)?.global
    }

    fn derive(&self, kernel: &Kernel, ty: Scalar, op: Op) -> Option<Variation> {
        if !ty.is_int() {
            return None;
        }
        let id = |axis, factors| Variation {
            axes: Axis::ALL.map_each(|each| each == axis),
            ids: Some((axis, factors)),
            ..Variation::default()
        };
        let mut result = match op {
            Op::Input(Input::BlockId(axis)) => id(axis, [1, 0]),
            Op::Input(Input::ThreadId(axis)) => id(axis, [0, 1]),
            Op::Input(Input::GridDim(_) | Input::Len(_) | Input::Arg(..)) => Variation::default(),
            Op::Cast(a) => {
                let a = self.variation(a)?;
                Variation {
                    axes: a.axes,
                    steps: a.steps && ty.bits() >= 32,
                    ids: a.ids.filter(|_| ty == Scalar::U64),
                    ..Variation::default()
                }
            }
            Op::Binary(op, a, b) => self.binary(ty, op, a, b)?,
            _ => return None,
        };
        if let (Scalar::U64, Some((axis, [blocks, threads]))) = (ty, result.ids) {
            let size = u64::from(kernel.signature.block[axis as usize]);
            if blocks == size && (threads == 1 || size == 1) {
                result.global = Some(axis);
                result.linear = true;
                result.steps = axis == Axis::X;
            }
        }
        Some(result)
    }

    fn binary(&self, ty: Scalar, op: BinaryOp, left: Operand, right: Operand) -> Option<Variation> {
        use BinaryOp::{Add, Div, Mul, Rem, Shl, Sub};
        let (a, b) = (self.variation(left)?, self.variation(right)?);
        if matches!(op, Div | Rem) && right.constant()?.int() <= 0 {
            return None;
        }
        let is_linear = |term: Variation| term.linear || term.is_uniform();
        let ids = match (op, a.ids, b.ids) {
            _ if ty != Scalar::U64 => None,
            (Add, Some((axis, a)), Some((other, b))) if axis == other => {
                Some((axis, [0, 1].map_each(|at| a[at].wrapping_add(b[at]))))
            }
            (_, Some((axis, ids)), None) | (Mul, None, Some((axis, ids))) => {
                let scale =
                    |(_, factor): (_, u64)| (axis, ids.map_each(|id| id.wrapping_mul(factor)));
                scaled(op, left, right).map(scale)
            }
            _ => None,
        };
        Some(Variation {
            axes: either(a.axes, b.axes),
            global: None,
            linear: match op {
                Add | Sub => is_linear(a) && is_linear(b) && (a.linear || b.linear),
                Mul => a.linear && b.is_uniform() || b.linear && a.is_uniform(),
                Shl => a.linear && b.is_uniform(),
                _ => false,
            },
            steps: match op {
                Add => a.steps && b.is_level() || b.steps && a.is_level(),
                Sub => a.steps && b.is_level(),
                _ => false,
            },
            ids,
        })
    }
}

/// The operand and the constant factor, if this operation on `u64`s is a product with one.
pub(super) fn scaled(op: BinaryOp, a: Operand, b: Operand) -> Option<(Operand, u64)> {
    match (op, a, b) {
        (BinaryOp::Mul, a, Operand::Const(factor)) | (BinaryOp::Mul, Operand::Const(factor), a) => {
            Some((a, factor.bits()))
        }
        (BinaryOp::Shl, a, Operand::Const(count)) => Some((a, 1 << (count.bits() % 64))),
        _ => None,
    }
}

fn either(a: Axes, b: Axes) -> Axes {
    [0, 1, 2].map_each(|at| a[at] || b[at])
}
