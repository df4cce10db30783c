//! The layout of a factor in shared memory. TMA writes it, `wgmma` reads it, and `ldmatrix` reads it with no
//! bank conflicts.
//!
//! A *line* is a row or a column of the factor, whichever is contiguous. The lines are cut into *panels* of
//! 128, 64 or 32 bytes, which follow each other. Within a panel, bits 7 to 9 of an offset are xor-ed into
//! bits 4 to 6, or into as many of those as a line has. This *swizzle* spreads the same 16 bytes of eight
//! lines over all banks:
//!
//! ```text
//! line 0   0 1 2 3 4 5 6 7      the 16-byte pieces of a line, as a panel of 128 bytes holds them
//! line 1   1 0 3 2 5 4 7 6
//! line 2   2 3 0 1 6 7 4 5
//! ```

use crate::ir::math::Math;
use crate::ir::{Builder, Factor, Operand, Order, Product, TileFormat, Window};

#[derive(Clone, Copy)]
pub(super) struct Panels {
    /// Whether a line runs along `k`. If not, there is a line for each `k`.
    pub is_k_major: bool,
    pub lines: u32,
    pub line_bytes: u32,
    /// The bytes of a line that are in one panel.
    pub width: u32,
    /// The bytes of an entry.
    pub size: u32,
}

impl Panels {
    /// What the address of the first panel is a multiple of, since the swizzle works on addresses.
    pub const ALIGNMENT: u32 = 1024;

    /// The layout of `depth` of the `k` of a product's left factor, for side 0, or of its right one.
    pub fn of(product: &Product, side: usize, depth: u32) -> Self {
        let order = match product.factors[side] {
            Factor::Window(window) => window.order(),
            Factor::Held(_) => Some(Order::RowMajor),
            Factor::Transposed(_) => Some(Order::ColumnMajor),
        };
        let size = product.format.scalar().size();
        // Tensor cores transpose only 16-bit entries.
        let may_transpose = size == 2 || product.format == TileFormat::F32;
        let is_k_major = !may_transpose || order.is_none_or(|order| order == k_major(side));
        let outer = product.shape[side];
        let (lines, along) = if is_k_major {
            (outer, depth)
        } else {
            (depth, outer)
        };
        let line_bytes = along * size;
        Self {
            is_k_major,
            lines,
            line_bytes,
            width: 1 << line_bytes.trailing_zeros().min(7),
            size,
        }
    }

    pub fn bytes(self) -> u32 {
        (self.lines * self.line_bytes).next_multiple_of(Self::ALIGNMENT)
    }

    /// The axis of the factor on this side along which a line runs.
    pub fn line_axis(self, side: usize) -> usize {
        usize::from(self.is_k_major == (side == 0))
    }

    /// The line and the byte in it of an entry, given its `k` and its other coordinate.
    pub fn locate(
        self,
        b: &mut Builder,
        outer: impl Into<Operand>,
        depth: impl Into<Operand>,
    ) -> [Operand; 2] {
        let (outer, depth) = (outer.into(), depth.into());
        let (line, along) = if self.is_k_major {
            (outer, depth)
        } else {
            (depth, outer)
        };
        [line, b.mul(along, self.size)]
    }

    /// The offset of a byte of a line, before the swizzle.
    pub fn unswizzled(self, b: &mut Builder, [line, byte]: [Operand; 2]) -> Operand {
        let start = self.line_start(b, [line, byte]);
        let within = b.and(byte, self.width - 1);
        b.add(start, within)
    }

    /// The address of a byte of a line, given the address `from` of another. The difference in lines and
    /// bytes must add to that other position with no carry out of the low three bits of the line, or
    /// within a panel's width. The swizzle is linear under xor, so most of a constant difference becomes an
    /// instruction's offset.
    pub fn advance(self, b: &mut Builder, from: Operand, [line, byte]: [Operand; 2]) -> Operand {
        let bytes = b.mul(line, self.width);
        let mixed = b.shr(bytes, 3u32);
        let mixed = b.and(mixed, self.width - 16);
        let within = b.and(byte, self.width - 1);
        let flips = b.xor(within, mixed);
        let flipped = b.xor(from, flips);
        let start = self.line_start(b, [line, byte]);
        b.add(flipped, start)
    }

    /// The offset of the part of a line that has this byte.
    fn line_start(self, b: &mut Builder, [line, byte]: [Operand; 2]) -> Operand {
        let panel = b.shr(byte, self.width.trailing_zeros());
        let before = b.mul(panel, self.lines);
        let line = b.add(before, line);
        b.mul(line, self.width)
    }
}

/// The order in which a factor's lines run along `k`.
fn k_major(side: usize) -> Order {
    [Order::RowMajor, Order::ColumnMajor][side]
}

/// Whether a window's lines may be copied 16 bytes at a time, where its start allows that.
pub(super) fn allows_bulk(product: &Product, side: usize, window: &Window) -> bool {
    let is_k_major = Panels::of(product, side, product.shape[2]).is_k_major;
    window.is_aligned && is_k_major == (window.order() == Some(k_major(side)))
}

/// Whether tensor cores take a factor from the registers that hold it. A tile's layout is that of their left
/// factor only if its entries have 16 bits.
pub(super) fn is_in_registers(product: &Product, side: usize) -> bool {
    side == 0 && matches!(product.factors[0], Factor::Held(_)) && product.format.half().is_some()
}

/// The bytes of the factors that `wanted` accepts, given their sides.
fn bytes(product: &Product, depth: u32, wanted: impl Fn(usize) -> bool) -> u32 {
    let sides = (0..2).filter(|side| wanted(*side));
    sides
        .map(|side| Panels::of(product, side, depth).bytes())
        .sum()
}

/// The bytes that this much of the `k` of a product's windows takes. The left factor comes first.
pub(super) fn slot_bytes(product: &Product, depth: u32) -> u32 {
    bytes(product, depth, |side| {
        matches!(product.factors[side], Factor::Window(_))
    })
}

/// The bytes of the held factors that must go through shared memory.
pub(super) fn scratch_bytes(product: &Product) -> u32 {
    bytes(product, product.shape[2], |side| {
        !matches!(product.factors[side], Factor::Window(_)) && !is_in_registers(product, side)
    })
}
