//! Gives a kernel matrices of whole, aligned tiles. Never copies one that is so already.

use crate::__private::{is_aligned, reinterpret, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{Element, Result, Slice};

/// The rows and the columns of `c` that a block computes, and the terms that it takes in a step.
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
    // Only a term of -0.0 leaves every sum as it is. Each factor that is wider than a byte is a float.
    let negative_zero = u32::from(size_of::<T>() > 1) << (8 * size_of::<T>() - 1);
    let (own_a, own_b) = (
        padded(gpu, a, [m, k], [rows, terms], negative_zero)?,
        padded(gpu, b, [k, n], [terms, columns], 0)?,
    );
    let (a, b) = (own_a.as_deref().unwrap_or(a), own_b.as_deref().unwrap_or(b));
    let (grid, steps) = (
        Grid::blocks((columns / tile[1], rows / tile[0])),
        (terms / tile[2]) as u32,
    );
    if [m, n] == [rows, columns] && is_aligned(c) {
        return launch(gpu, grid, steps, a, b, c);
    }
    let mut whole = scratch(gpu, rows * columns)?;
    launch(gpu, grid, steps, a, b, &mut whole)?;
    resize(gpu, (&whole, columns), (c, n), 0)
}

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

/// Copies one matrix to another, each given with its columns. Entries that the first lacks get the bits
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
