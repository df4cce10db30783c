//! Emulates matrices: a subgroup's first lane does the work, on private arrays of entries in
//! row-major order.
//!
//! The other lanes need not wait for it, since only a barrier orders a matrix's accesses with a
//! thread's.

use crate::analysis::{Holder, Matrices, has_matrices};
use crate::collections::MapEach;
use crate::ids::IdMap;
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Address, Builder, Const, Entry, Input, Kernel, Local, LoopHints, MatrixType, Memory,
    MemoryInfo, Op, Operand, Order, Scalar, Space, StmtKind, SubgroupInput, Subnormals, Value,
};
use crate::transform::rewrite;

/// Leaves no matrix. Products are exact, and are added in order of k.
pub(crate) fn emulate(mut kernel: Kernel) -> Kernel {
    if !has_matrices(&kernel) {
        return kernel;
    }
    let matrices = Matrices::of(&kernel);
    for memory in kernel.memories.ids() {
        if let (Some(ty), Space::Private(held, len)) = (
            matrices.ty(Holder::Memory(memory)),
            &mut kernel.memories[memory].space,
        ) {
            (*held, *len) = (held_as(ty), len.saturating_mul(entries(ty)));
        }
    }
    let mut emulator = Emulator {
        values: kernel.values.side_table(None),
        locals: kernel.locals.side_table(None),
    };
    rewrite::replace(kernel, |b, stmt| {
        let Some(ty) = stmt.matrix().or(matrices.moved_by(&b.kernel, stmt)) else {
            return false;
        };
        let lane = b.input(Input::Subgroup(SubgroupInput::Lane));
        let is_first = b.equal(lane, 0u32);
        b.when(is_first, |b| emulator.stmt(b, ty, stmt));
        true
    })
}

/// Factors are converted when they are loaded.
fn held_as(ty: MatrixType) -> Scalar {
    ty.entry.sum().scalar()
}

fn entries(ty: MatrixType) -> u32 {
    ty.extent().iter().product()
}

/// Where a matrix's first entry is. A constant has no place, and its entries are zeros.
type Place = Option<Address>;

fn read(b: &mut Builder, ty: MatrixType, place: Place, entry: Operand) -> Operand {
    match place {
        Some(first) => {
            let at = shifted(b, first, entry);
            b.load(at)
        }
        None => Const::zero(held_as(ty)).into(),
    }
}

/// Runs `body` for each `u32` below `count`.
fn count_to(b: &mut Builder, count: u32, body: impl FnOnce(&mut Builder, Operand)) {
    let counter = b.local(Scalar::U32, None);
    b.set(counter, 0u32);
    b.repeat(LoopHints::ROLLED, |b, label| {
        let at = b.get(counter);
        let is_done = b.ge(at, count);
        b.break_if(is_done, label);
        body(b, at);
        let next = b.add(at, 1u32);
        b.set(counter, next);
    });
}

/// Sets each entry of the matrix at `to`.
fn fill(
    b: &mut Builder,
    ty: MatrixType,
    to: Address,
    value: impl FnOnce(&mut Builder, Operand) -> Operand,
) {
    count_to(b, entries(ty), |b, entry| {
        let (value, at) = (value(b, entry), shifted(b, to, entry));
        b.push(StmtKind::Store(at, value));
    });
}

fn row_and_column(b: &mut Builder, ty: MatrixType, entry: Operand) -> [Operand; 2] {
    let columns = ty.extent()[1];
    [
        b.shr(entry, columns.trailing_zeros()),
        b.and(entry, columns - 1),
    ]
}

/// Where memory has an entry, and the bits below the entry there. There are any only in an array of words.
fn stored(
    b: &mut Builder,
    ty: MatrixType,
    (order, at, stride): (Order, Address, Operand),
    entry: Operand,
) -> (Address, Operand) {
    let [row, column] = row_and_column(b, ty, entry);
    let (line, along) = match order {
        Order::RowMajor => (row, column),
        Order::ColumnMajor => (column, row),
    };
    let before = b.mul(line, stride);
    let bits = ty.entry.scalar().bits();
    let per_scalar = at.ty.bits() / bits;
    let (scalars, within) = match per_scalar {
        1 => (along, 0u32.into()),
        _ => (b.div(along, per_scalar), b.and(along, per_scalar - 1)),
    };
    let offset = b.add(before, scalars);
    (shifted(b, at, offset), b.mul(within, bits))
}

/// An entry from memory, as it is held.
fn converted(b: &mut Builder, entry: Entry, stored: Operand) -> Operand {
    if !matches!(entry, Entry::F16 | Entry::Bf16) {
        return b.cast(stored, entry.sum().scalar());
    }
    let bits = b.cast(stored, Scalar::U32);
    let top = b.shl(bits, 16u32);
    if entry == Entry::Bf16 {
        return b.bitcast(top, Scalar::F32);
    }
    // Moved into an `f32`, a finite number is too small by the difference of the two biases.
    let magnitude = b.and(bits, 0x7fffu32);
    let moved = b.shl(magnitude, 13u32);
    let small = b.bitcast(moved, Scalar::F32);
    let finite = b.mul(small, f32::from_bits((127 + 112) << 23));
    let finite = b.bitcast(finite, Scalar::U32);
    let other = b.or(moved, 0x7f80_0000u32);
    let is_finite = b.lt(magnitude, 0x7c00u32);
    let magnitude = b.select(is_finite, finite, other);
    let sign = b.and(top, 1u32 << 31);
    let signed = b.or(magnitude, sign);
    b.bitcast(signed, Scalar::F32)
}

/// One entry of `A * B + C`.
fn product(b: &mut Builder, of_a: MatrixType, [x, y, z]: [Place; 3], entry: Operand) -> Operand {
    let [_, of_b, of_c] = of_a.product();
    let [_, n, k] = of_a.shape.map_each(u32::from);
    let [row, column] = row_and_column(b, of_c, entry);
    let ty = held_as(of_c);
    let total = b.local(ty, None);
    let start = read(b, of_c, z, entry);
    let row = b.mul(row, k);
    b.set(total, start);
    count_to(b, k, |b, step| {
        let above = b.mul(step, n);
        let (in_a, in_b) = (b.add(row, step), b.add(above, column));
        let x = read(b, of_a, x, in_a);
        let y = read(b, of_b, y, in_b);
        let sum = b.get(total);
        let next = if ty.is_float() {
            b.op(ty, Op::Fma(x, y, sum, Subnormals::Kept))
        } else {
            let term = b.mul(x, y);
            b.add(sum, term)
        };
        b.set(total, next);
    });
    b.get(total)
}

/// The array of each value and each local that is a matrix.
struct Emulator {
    values: IdMap<Value, Option<Memory>>,
    locals: IdMap<Local, Option<Memory>>,
}

fn array(b: &mut Builder, ty: MatrixType, known: &mut Option<Memory>) -> Address {
    let name = "matrix".into();
    let space = Space::Private(held_as(ty), entries(ty));
    Address {
        memory: *known.get_or_insert_with(|| b.kernel.memories.push(MemoryInfo { name, space })),
        ty: held_as(ty),
        index: 0u32.into(),
    }
}

/// The first entry of one matrix in an array of them.
fn element(b: &mut Builder, ty: MatrixType, at: Address) -> Address {
    let index = b.cast(at.index, Scalar::U64);
    Address {
        memory: at.memory,
        ty: held_as(ty),
        index: b.mul(index, u64::from(entries(ty))),
    }
}

impl Emulator {
    fn place(&mut self, b: &mut Builder, ty: MatrixType, matrix: Operand) -> Place {
        Some(array(b, ty, &mut self.values[matrix.value()?]))
    }

    fn stmt(&mut self, b: &mut Builder, ty: MatrixType, stmt: &StmtKind) {
        let (to, from) = match *stmt {
            StmtKind::Let(value, op) => return self.define(b, ty, value, op),
            StmtKind::Set(local, a) => {
                (array(b, ty, &mut self.locals[local]), self.place(b, ty, a))
            }
            StmtKind::Store(at, a) => (element(b, ty, at), self.place(b, ty, a)),
            StmtKind::MatrixStore(_, order, at, stride, a) => {
                let from = self.place(b, ty, a);
                return count_to(b, entries(ty), |b, entry| {
                    let (at, _) = stored(b, ty, (order, at, stride), entry);
                    let value = read(b, ty, from, entry);
                    let value = b.bitcast(value, at.ty);
                    b.push(StmtKind::Store(at, value));
                });
            }
            _ => unreachable!("no other statement has a matrix"),
        };
        fill(b, ty, to, |b, entry| read(b, ty, from, entry));
    }

    fn define(&mut self, b: &mut Builder, ty: MatrixType, value: Value, op: Op) {
        if let Op::MatrixMulAdd(_, x, y, z) = op {
            let types = ty.product();
            let places = [0, 1, 2].map_each(|at| self.place(b, types[at], [x, y, z][at]));
            let to = array(b, types[2], &mut self.values[value]);
            return fill(b, types[2], to, |b, entry| product(b, ty, places, entry));
        }
        let to = array(b, ty, &mut self.values[value]);
        fill(b, ty, to, |b, entry| match op {
            Op::MatrixFill(_, each) => converted(b, ty.entry, each),
            Op::MatrixLoad(_, order, at, stride) => {
                let (at, below) = stored(b, ty, (order, at, stride), entry);
                let mut loaded = b.load(at);
                if at.ty != ty.entry.scalar() {
                    let bits = b.shr(loaded, below);
                    let bits = b.cast(bits, ty.entry.scalar().unsigned());
                    loaded = b.bitcast(bits, ty.entry.scalar());
                }
                converted(b, ty.entry, loaded)
            }
            Op::Select(test, x, y) => {
                let [x, y] = [x, y].map_each(|matrix| {
                    let place = self.place(b, ty, matrix);
                    read(b, ty, place, entry)
                });
                b.select(test, x, y)
            }
            Op::Get(local) => {
                let place = array(b, ty, &mut self.locals[local]);
                read(b, ty, Some(place), entry)
            }
            Op::Load(at) => {
                let place = element(b, ty, at);
                read(b, ty, Some(place), entry)
            }
            _ => unreachable!("no other operation gives a matrix"),
        });
    }
}
