//! Copies a factor into the layout that tiles read fastest: lines that start at multiples of 16 bytes.
//!
//! A product reads each entry many times, and other layouts several times more slowly. So in a large
//! product the copy repays itself.

use half::{bf16, f16};

use crate::__private::{Instance, aligned_start, reinterpret, scratch};
use crate::prelude::*;
use crate::{Element, Result, Slice};

/// The fewest products in which each entry must take part, for a copy to pay.
const MIN_USES: usize = 128;

const ALIGNMENT: usize = 16;

/// A row-major matrix, and perhaps a copy that stands for it.
pub struct Packed<'a, T> {
    matrix: &'a Slice<T>,
    copy: Option<Buffer<T>>,
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T: Element + Copy> Packed<'a, T> {
    /// Each entry will be multiplied `uses` times. The product is fastest `by_columns`, or else by rows.
    pub fn new(
        gpu: &Device,
        matrix: &'a Slice<T>,
        shape @ [rows, columns]: [usize; 2],
        uses: usize,
        by_columns: bool,
    ) -> Result<Self>
    where
        pack<T>: Instance,
    {
        let padded = |len: usize| len.next_multiple_of(ALIGNMENT / size_of::<T>());
        let (strides, len) = if by_columns {
            ([1, padded(rows)], columns * padded(rows))
        } else {
            ([padded(columns), 1], rows * padded(columns))
        };
        let mut packed = Self {
            matrix,
            copy: None,
            shape,
            strides: [columns, 1],
        };
        let is_aligned = aligned_start(&reinterpret::<u8, T>(&*matrix.view(..1)?)?) == 0;
        if uses < MIN_USES || (is_aligned && packed.strides == strides) {
            return Ok(packed);
        }
        let mut copy = scratch(gpu, len)?;
        let to = ArrayMut::with_strides(&mut copy, shape, strides)?;
        pack::<T>::launch(
            gpu,
            Grid::threads((columns, rows)),
            Array::new(matrix, shape)?,
            to,
        )?;
        (packed.copy, packed.strides) = (Some(copy), strides);
        Ok(packed)
    }

    /// The matrix, as a batch of one.
    pub fn array(&self) -> Result<Array<'_, T, 4>> {
        let entries = self.copy.as_deref().unwrap_or(self.matrix);
        let [rows, columns] = self.shape;
        Ok(
            Array::with_strides(entries, self.shape, self.strides)?
                .broadcast([1, 1, rows, columns]),
        )
    }
}

/// The block is square, so that its reads and its writes both touch few lines of the cache.
#[kernel(block = (16, 16), instances(T = [f32, f16, bf16, i8]))]
pub fn pack<T: Copy>(from: Array<T, 2>, mut to: ArrayMut<T, 2>) {
    let index = [global_id().y, global_id().x];
    if let (Some(entry), Some(place)) = (from.get(index), to.get_mut(index)) {
        *place = *entry;
    }
}
