//! Keeps a NaN's sign and payload through a conversion, as the `half` crate does and hardware does
//! not.
//!
//! The repair takes about five instructions, and most conversions can do without it, because
//! arithmetic gives an unspecified NaN anyway. In `pack(unpack(a) * x)`, nothing sees which NaN the
//! `unpack` gives, and nobody can say which NaN the `pack` gets.

use crate::ids::{Id, IdMap};
use crate::ir::math::Math;
use crate::ir::{
    Builder, Half, Kernel, Local, Op, Operand, Scalar, StmtKind, UnaryOp, Value, walk,
};

/// Finds the conversions whose NaNs matter.
///
/// Union-find puts the values and locals that are moved into each other in one class. An `unpack`
/// matters if anything but arithmetic reads its class, and a `pack` if anything but arithmetic
/// defines its operands' classes.
pub(super) struct Payloads(IdMap<Value, bool>);

impl Payloads {
    pub fn of(kernel: &Kernel) -> Self {
        let mut classes = Classes::of(kernel);
        walk(&kernel.body, &mut |stmt| classes.note(&stmt.kind));
        let mut matters = kernel.values.side_table(false);
        walk(&kernel.body, &mut |stmt| match stmt.kind {
            StmtKind::Let(value, Op::Unpack(..)) => matters[value] = classes.get(value).is_read,
            StmtKind::Let(value, op @ Op::Pack(..)) => op.for_each_operand(|a| {
                matters[value] |= match a {
                    Operand::Value(a) => classes.get(a).is_given,
                    Operand::Const(constant) => constant.float().is_nan(),
                }
            }),
            _ => {}
        });
        Self(matters)
    }

    /// Whether the conversion that defines `value` must give a NaN its right bits.
    pub fn matter_to(&self, value: Value) -> bool {
        self.0[value]
    }
}

#[derive(Clone, Copy)]
struct Class {
    /// The class that this one has joined, or itself.
    parent: usize,
    /// Something may read a member's bits.
    is_read: bool,
    /// A member may be a NaN whose bits are specified.
    is_given: bool,
}

/// A class for each value, and then for each local.
struct Classes<'k> {
    kernel: &'k Kernel,
    all: Vec<Class>,
}

impl<'k> Classes<'k> {
    fn of(kernel: &'k Kernel) -> Self {
        let alone = |parent| Class {
            parent,
            is_read: false,
            is_given: false,
        };
        let count = kernel.values.len() + kernel.locals.len();
        let all = (0..count).map(alone).collect();
        Self { kernel, all }
    }

    fn note(&mut self, stmt: &StmtKind) {
        use UnaryOp::{Abs, Neg};
        match *stmt {
            StmtKind::Set(local, a) => self.moves(a, self.local(local)),
            StmtKind::Let(value, Op::Get(local)) => self.moves(value.into(), self.local(local)),
            StmtKind::Let(
                value,
                Op::Unary(Neg | Abs, a) | Op::Shuffle(_, a, _) | Op::Uniform(_, a),
            ) => self.moves(a, value.index()),
            StmtKind::Let(value, Op::Select(_, a, b)) => {
                self.moves(a, value.index());
                self.moves(b, value.index());
            }
            StmtKind::Let(
                _,
                Op::Unary(..) | Op::Binary(..) | Op::Fma(..) | Op::Compare(..) | Op::Cast(_),
            ) => {}
            // Its floats are the factors and the sums of products.
            StmtKind::Assembly(_) => {}
            _ => {
                stmt.for_each_operand(|a| {
                    if let Operand::Value(a) = a {
                        self.get(a).is_read = true;
                    }
                });
                for &value in stmt.defined() {
                    self.get(value).is_given = true;
                }
            }
        }
    }

    fn local(&self, local: Local) -> usize {
        self.kernel.values.len() + local.index()
    }

    fn moves(&mut self, from: Operand, to: usize) {
        let to = self.root(to);
        match from {
            Operand::Const(constant) => self.all[to].is_given |= constant.float().is_nan(),
            Operand::Value(from) => {
                let joined = *self.get(from);
                self.get(from).parent = to;
                self.all[to].is_read |= joined.is_read;
                self.all[to].is_given |= joined.is_given;
            }
        }
    }

    fn get(&mut self, value: Value) -> &mut Class {
        let root = self.root(value.index());
        &mut self.all[root]
    }

    fn root(&mut self, mut at: usize) -> usize {
        while self.all[at].parent != at {
            self.all[at].parent = self.all[self.all[at].parent].parent;
            at = self.all[at].parent;
        }
        at
    }
}

/// `number`, unless the low side of `bits` is a NaN. Then it is that NaN as an `f32`.
pub(super) fn widen(b: &mut Builder, half: Half, bits: Operand, number: Operand) -> Operand {
    let (infinity, missing_exponent_bits) = match half {
        Half::F16 => (0x7c00u32, 3u32),
        Half::Bf16 => (0x7f80, 0),
    };
    let magnitude = b.and(bits, 0x7fffu32);
    let is_nan = b.gt(magnitude, infinity);
    let top = b.shl(bits, 16u32);
    let top = b.bitcast(top, Scalar::I32);
    let nan = b.shr(top, missing_exponent_bits);
    let nan = b.or(nan, 0x7fc0_0000i32);
    let nan = b.bitcast(nan, Scalar::F32);
    b.select(is_nan, nan, number)
}

/// `number`, unless the `f32` `a` is a NaN. Then it is the bits of that NaN as a `half`.
pub(super) fn narrow(b: &mut Builder, half: Half, a: Operand, number: Operand) -> Operand {
    let bits = b.bitcast(a, Scalar::U32);
    let top = b.shr(bits, 16u32);
    let nan = match half {
        Half::F16 => {
            let payload = b.shr(bits, 13u32);
            let payload = b.and(payload, 0x01ffu32);
            let rest = b.and(top, 0xfc00u32);
            let nan = b.or(rest, payload);
            b.or(nan, 0x0200u32)
        }
        Half::Bf16 => b.or(top, 0x0040u32),
    };
    let magnitude = b.and(bits, u32::MAX >> 1);
    let is_nan = b.gt(magnitude, 0x7f80_0000u32);
    b.select(is_nan, nan, number)
}
