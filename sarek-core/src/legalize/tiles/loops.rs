//! A product as plain loops, in which each thread adds up the terms of its own entries in order. This is
//! the reference for the other lowerings.
//!
//! A factor that is held in fragments goes through shared memory first.

use super::{counted, entry, layout_of, shared_array, stepped, transfers};
use crate::ir::math::Math;
use crate::ir::{
    Builder, Const, Factor, Half, LoopHints, Op, Operand, Product, Scalar, Side, StmtKind,
    Subnormals, TileFormat, Window,
};

pub(super) fn multiply(b: &mut Builder, product: &Product) {
    let [m, n, k] = product.shape;
    let windows = [0, 1].map(|side| in_memory(b, product, side));
    let layout = layout_of(b, [m, n]);
    let [rows, columns] = layout.held();
    let ty = product.format.sum();
    let total = b.local(ty, Some("total"));
    counted(b, rows, LoopHints::ROLLED, &mut |b, nth_row| {
        let row = layout.position(b, 0, nth_row);
        counted(b, columns, LoopHints::ROLLED, &mut |b, nth_column| {
            let column = layout.position(b, 1, nth_column);
            let at = entry(b, product.sum, layout, nth_row, nth_column);
            let start = if product.accumulates {
                b.load(at)
            } else {
                Const::zero(ty).into()
            };
            b.set(total, start);
            counted(b, k, LoopHints::FINITE, &mut |b, depth| {
                let left = read(b, product.format, &windows[0], [row, depth]);
                let right = read(b, product.format, &windows[1], [depth, column]);
                let before = b.get(total);
                let after = if ty.is_float() {
                    b.op(ty, Op::Fma(left, right, before, Subnormals::Kept))
                } else {
                    let term = b.mul(left, right);
                    b.add(before, term)
                };
                b.set(total, after);
            });
            let sum = b.get(total);
            b.push(StmtKind::Store(at, sum));
        });
    });
}

/// A factor's window, which is a new shared array if the factor is held.
fn in_memory(b: &mut Builder, product: &Product, side: usize) -> Window {
    let [rows, columns] = product.factor_shape(side);
    let (fragment, is_transposed) = match product.factors[side] {
        Factor::Window(window) => return window,
        Factor::Held(fragment) => (fragment, false),
        Factor::Transposed(fragment) => (fragment, true),
    };
    let window = Window {
        at: shared_array(b, "factor", fragment.ty, rows * columns),
        extent: [rows.into(), columns.into()],
        stride: [columns.into(), 1u32.into()],
        is_aligned: false,
    };
    let (mut shape, mut to) = ([rows, columns], window);
    if is_transposed {
        shape.reverse();
        to.extent.reverse();
        to.stride.reverse();
    }
    b.push(StmtKind::Barrier);
    transfers::store_in_loops(b, layout_of(b, shape), &to, fragment);
    b.push(StmtKind::Barrier);
    window
}

/// An entry of a window as the type of the sum, or zero beyond the window's extents.
fn read(b: &mut Builder, format: TileFormat, window: &Window, position: [Operand; 2]) -> Operand {
    let number = b.local(format.sum(), None);
    b.set(number, Const::zero(format.sum()));
    let [has_row, has_column] = [0, 1].map(|axis| b.lt(position[axis], window.extent[axis]));
    let exists = b.and(has_row, has_column);
    b.when(exists, |b| {
        let row = stepped(b, window.at, window, 0, position[0]);
        let at = stepped(b, row, window, 1, position[1]);
        let bits = b.load(at);
        let widened = widen(b, format, bits);
        b.set(number, widened);
    });
    b.get(number)
}

/// An entry as the type of the sum.
fn widen(b: &mut Builder, format: TileFormat, entry: Operand) -> Operand {
    let unpack = |b: &mut Builder, half, bits| b.op(Scalar::F32, Op::Unpack(half, Side::Low, bits));
    match format {
        TileFormat::F32 => entry,
        TileFormat::I8 | TileFormat::U8 => b.cast(entry, format.sum()),
        TileFormat::Tf32 => {
            let bits = b.bitcast(entry, Scalar::U32);
            let kept = b.and(bits, !0x1fffu32);
            b.bitcast(kept, Scalar::F32)
        }
        TileFormat::F16 | TileFormat::Bf16 => {
            let bits = b.cast(entry, Scalar::U32);
            unpack(b, format.half().expect("both are halves"), bits)
        }
        // It is the upper byte of an `f16`.
        TileFormat::E5m2 => {
            let bits = b.cast(entry, Scalar::U32);
            let bits = b.shl(bits, 8u32);
            unpack(b, Half::F16, bits)
        }
        // With its fields aligned to those of an `f16`, the exponent's bias is 8 too large.
        TileFormat::E4m3 => {
            let bits = b.cast(entry, Scalar::U32);
            let magnitude = b.and(bits, 0x7fu32);
            let sign = b.xor(bits, magnitude);
            let (high, low) = (b.shl(sign, 8u32), b.shl(magnitude, 7u32));
            let bits = b.or(high, low);
            let small = unpack(b, Half::F16, bits);
            let number = b.mul(small, 256f32);
            let is_nan = b.equal(magnitude, 0x7fu32);
            b.select(is_nan, f32::NAN, number)
        }
    }
}
