//! Checks the shapes, memories and types of a tile operation.

use super::types::{Types, expect};
use super::{Checked, ensure};
use crate::ir::{Address, Factor, Product, Scalar, Space, TileLayout, TileOp, Window};

/// The longest `k` of one product.
pub const MAX_TILE_DEPTH: u32 = 1024;

impl Types<'_> {
    pub(super) fn tile(&self, op: &TileOp) -> Checked {
        match op {
            TileOp::Load {
                shape,
                to,
                from,
                fill,
            } => {
                self.fragment(to, *shape)?;
                self.window(from, to.ty, false)?;
                self.expect(*fill, to.ty)
            }
            TileOp::Store { shape, to, from } => {
                self.fragment(from, *shape)?;
                self.window(to, from.ty, true)
            }
            TileOp::Product(product) => self.product(product),
        }
    }

    fn product(&self, product: &Product) -> Checked {
        let Product { format, sum, .. } = product;
        let [m, n, k] = product.shape;
        ensure!(m > 1 && n > 1, "a product has more than one row and column");
        ensure!(
            (1..=MAX_TILE_DEPTH).contains(&k) && k.is_multiple_of(format.depth_step()),
            "k is a multiple of {} up to {MAX_TILE_DEPTH}",
            format.depth_step()
        );
        self.fragment(sum, [m, n])?;
        expect(sum.ty, format.sum())?;
        for (side, factor) in product.factors.iter().enumerate() {
            let [rows, columns] = product.factor_shape(side);
            match factor {
                Factor::Window(window) => self.window(window, format.scalar(), false)?,
                Factor::Held(at) | Factor::Transposed(at) => {
                    let is_held = matches!(factor, Factor::Held(_));
                    self.fragment(
                        at,
                        if is_held {
                            [rows, columns]
                        } else {
                            [columns, rows]
                        },
                    )?;
                    expect(at.ty, format.scalar())?;
                }
            }
        }
        Ok(())
    }

    fn fragment(&self, at: &Address, shape: [u32; 2]) -> Checked {
        let layout = TileLayout::new(shape, self.kernel.signature.block);
        let layout = layout.ok_or("this block cannot hold a tile of that shape")?;
        let &Space::Fragment(_, len) = self.address(at, true)? else {
            return Err("a tile is held in a fragment".into());
        };
        let start = at
            .index
            .constant()
            .ok_or("a fragment starts at a constant")?;
        let end = start.bits().saturating_add(layout.fragment_len().into());
        ensure!(
            end <= len.into(),
            "the fragment ends at {end}, and its memory at {len}"
        );
        Ok(())
    }

    fn window(&self, window: &Window, ty: Scalar, writes: bool) -> Checked {
        let space = self.address(&window.at, writes)?;
        let is_buffer = matches!(space, Space::Buffer { .. });
        ensure!(
            is_buffer || matches!(space, Space::Shared(..)),
            "a window is in a buffer or in shared memory"
        );
        ensure!(
            !window.is_aligned || (is_buffer && window.order().is_some()),
            "an aligned window is in a buffer, and has a stride of 1"
        );
        expect(window.at.ty, ty)?;
        self.expect_all(&window.extent, Scalar::U32)?;
        self.expect_all(&window.stride, Scalar::U32)
    }
}
