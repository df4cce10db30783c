//! Runs a kernel that takes only whole, aligned tiles on matrices of any size.
//!
//! A factor that is ragged or misaligned is copied into padded scratch memory, and such a product is
//! computed there and copied back. Other matrices are used in place.

use crate::__private::{is_aligned, reinterpret, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{Element, Result, Slice};

/// The rows and columns of `c` that a block computes, and the length of a step along k.
pub type Tile = [usize; 3];

/// A kernel for whole tiles. It takes the number of steps, and then `a`, `b` and `c`.
pub type Launch<T, P> = fn(&Device, Grid, u32, &Slice<T>, &Slice<T>, &mut Slice<P>) -> Result<()>;

/// Multiplies matrices that are not empty.
pub fn in_tiles<T: Element, P: Element>(
    gpu: &Device,
    (tile, launch): (Tile, Launch<T, P>),
    [m, n, k]: [usize; 3],
    (a, b): (&Slice<T>, &Slice<T>),
    c: &mut Slice<P>,
) -> Result<()> {
    let [rows, columns, terms] = [0, 1, 2].map(|at| [m, n, k][at].next_multiple_of(tile[at]));
    // Padding adds terms to each sum, and only -0.0 leaves every sum unchanged. So `a` is padded with
    // -0.0 and `b` with 0.0. Here every type that is wider than a byte is a float.
    let negative_zero = u32::from(size_of::<T>() > 1) << (8 * size_of::<T>() - 1);
    let padded_a = padded(gpu, a, [m, k], [rows, terms], negative_zero)?;
    let padded_b = padded(gpu, b, [k, n], [terms, columns], 0)?;
    let a = padded_a.as_deref().unwrap_or(a);
    let b = padded_b.as_deref().unwrap_or(b);
    let grid = Grid::blocks((columns / tile[1], rows / tile[0]));
    let steps = (terms / tile[2]) as u32;
    if [m, n] == [rows, columns] && is_aligned(c) {
        return launch(gpu, grid, steps, a, b, c);
    }
    let mut whole = scratch(gpu, rows * columns)?;
    launch(gpu, grid, steps, a, b, &mut whole)?;
    resize(gpu, (&whole, columns), (c, n), 0)
}

/// A copy of `matrix` in the `wanted` size, or `None` if the matrix can be used as it is.
fn padded<T: Element>(
    gpu: &Device,
    matrix: &Slice<T>,
    own: [usize; 2],
    wanted: [usize; 2],
    blank: u32,
) -> Result<Option<Buffer<T>>> {
    if own == wanted && is_aligned(matrix) {
        return Ok(None);
    }
    let mut copy = scratch(gpu, wanted[0] * wanted[1])?;
    resize(gpu, (matrix, own[1]), (&mut copy, wanted[1]), blank)?;
    Ok(Some(copy))
}

/// Copies between row-major matrices with `old` and `new` columns, cropping or padding with the bits
/// `blank`.
fn resize<T: Element>(
    gpu: &Device,
    (from, old): (&Slice<T>, usize),
    (to, new): (&mut Slice<T>, usize),
    blank: u32,
) -> Result<()> {
    let (old, new) = (old as u32, new as u32);
    macro_rules! by {
        ($word:ty) => {
            resize_rows::<$word>::launch(
                gpu,
                old,
                new,
                blank as $word,
                &*reinterpret(from)?,
                &mut *reinterpret_mut(to)?,
            )
        };
    }
    // These are constants, so a program links only the widths that it uses.
    if const { size_of::<T>() == 1 } {
        by!(u8)
    } else if const { size_of::<T>() == 2 } {
        by!(u16)
    } else {
        by!(u32)
    }
}

#[kernel(instances(W = [u8, u16, u32]))]
fn resize_rows<W: Integer>(old: u32, new: u32, blank: W, from: &[W], #[each] to: &mut W) {
    let (at, new) = (global_id().x as u32, new.max(1));
    let (row, column) = (at / new, at % new);
    *to = match from.get(row as usize * old as usize + column as usize) {
        Some(entry) if column < old => *entry,
        _ => blank,
    };
}
