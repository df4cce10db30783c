//! The consumers' side of a product: each part of its `k` is taken from the ring, multiplied and released.
//!
//! A held factor that the tensor cores cannot take from registers is first stored in the ring's scratch.

use super::super::transfers::join;
use super::super::{entry, layout_of};
use super::boxes::Maps;
use super::panels::{self, Panels};
use super::resources::Resources;
use super::ring::Ring;
use super::stores::{self, Outbox, Strides};
use super::{Role, emit, fence_async_proxy, fma, freshness, mma, wgmma};
use crate::ir::math::Math;
use crate::ir::{
    Address, Builder, Factor, Kernel, Operand, Product, Scalar, StmtKind, TileFormat, TileLayout,
    TileOp,
};
use crate::transform::rewrite;

/// A factor in shared memory.
#[derive(Clone, Copy)]
pub(super) struct Staged {
    /// The address of the first panel.
    pub start: Operand,
    pub panels: Panels,
    /// The `k` in the panels at which a part begins.
    pub first: u32,
}

/// Where the left factor is.
#[derive(Clone, Copy)]
pub(super) enum Left {
    Staged(Staged),
    /// In a fragment, with the `k` at which a part begins.
    Registers(Address, u32),
}

/// One part of the `k` of a product.
pub(super) struct Part<'p> {
    pub product: &'p Product,
    /// The sum's layout.
    pub layout: TileLayout,
    pub depth: u32,
    pub left: Left,
    pub right: Staged,
    pub accumulates: bool,
    /// The number of the thread's warp.
    pub warp: Operand,
}

impl Part<'_> {
    /// How many bands of 16 rows each warp has.
    pub fn bands(&self) -> u32 {
        self.layout.held()[0] / 2
    }

    /// The rows from one of a warp's bands to the next.
    pub fn band_pitch(&self) -> u32 {
        self.product.shape[0] / self.bands()
    }

    /// The thread's entries of a band's sum in the `nth` 8 columns, in the order of the tensor cores.
    pub fn sums(&self, b: &mut Builder, band: u32, nth: u32) -> [Address; 4] {
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, column)| {
            entry(
                b,
                self.product.sum,
                self.layout,
                2 * band + row,
                2 * nth + column,
            )
        })
    }

    /// The thread's words of a held left factor, for a band and the 16 `k` from `first` on.
    pub fn held_words(
        &self,
        b: &mut Builder,
        fragment: Address,
        band: u32,
        first: u32,
    ) -> [Operand; 4] {
        let layout = layout_of(b, self.product.factor_shape(0));
        [(0, 0), (1, 0), (0, 2), (1, 2)].map(|(row, column)| {
            let [low, high] = [0, 1].map(|side| {
                let at = entry(
                    b,
                    fragment,
                    layout,
                    2 * band + row,
                    first / 4 + column + side,
                );
                b.load(at)
            });
            join(b, low, high)
        })
    }

    /// The types of the sum and of the factors, as PTX names them.
    pub fn type_names(&self) -> (&'static str, &'static str) {
        match self.product.format {
            TileFormat::I8 => ("s32", "s8"),
            TileFormat::U8 => ("s32", "u8"),
            format => ("f32", format.name()),
        }
    }
}

/// Replaces the tile operations, and makes each barrier wait for the consumers alone.
pub(super) fn lower(kernel: Kernel, role: &Role, strides: &Strides, maps: &mut Maps) -> Kernel {
    let Role {
        resources,
        ring,
        warp,
    } = *role;
    let mut freshness = freshness::of_products(&kernel).into_iter();
    rewrite::replace(kernel, |b, stmt| {
        match stmt {
            StmtKind::Tile(op) => match **op {
                TileOp::Product(product) => {
                    let is_fresh = freshness.next().expect("each product has been seen");
                    consume(b, &product, role, is_fresh);
                }
                TileOp::Store { shape, to, from } => {
                    let (start, bytes) = (ring.outbox(b, warp), resources.outbox_bytes);
                    let outbox = Outbox {
                        start,
                        bytes,
                        warp,
                        strides,
                    };
                    outbox.send(b, shape, to, from, maps);
                }
                TileOp::Load { .. } => unreachable!("loads are lowered before faults"),
            },
            StmtKind::Barrier => {
                if resources.outbox_bytes > 0 {
                    stores::finish(b);
                }
                meet(b, resources);
            }
            _ => return false,
        }
        true
    })
}

fn consume(b: &mut Builder, product: &Product, role: &Role, is_fresh: bool) {
    let Role {
        resources,
        ring,
        warp,
    } = *role;
    let [m, n, k] = product.shape;
    let held = stage_held(b, product, resources, ring);
    let needs_copy = resources.has_warpgroups && panels::is_in_registers(product, 0) && !is_fresh;
    let zero = needs_copy.then(|| ring.opaque_zero(b));
    let depth = resources.depth(product);
    for first in (0..k).step_by(depth as usize) {
        let slot = (panels::slot_bytes(product, depth) > 0).then(|| ring.take(b));
        let mut next = slot.as_ref().map(|slot| slot.data);
        let mut staged = |b: &mut Builder, side: usize| match held[side] {
            Some(staged) => Staged { first, ..staged },
            None => {
                let (start, panels) = (
                    next.expect("a window has a slot"),
                    Panels::of(product, side, depth),
                );
                next = Some(b.add(start, panels.bytes()));
                Staged {
                    start,
                    panels,
                    first: 0,
                }
            }
        };
        let part = Part {
            product,
            layout: layout_of(b, [m, n]),
            depth,
            left: match product.factors[0] {
                Factor::Held(at) if panels::is_in_registers(product, 0) => {
                    Left::Registers(at, first)
                }
                _ => Left::Staged(staged(b, 0)),
            },
            right: staged(b, 1),
            accumulates: product.accumulates || first > 0,
            warp,
        };
        match product.format {
            TileFormat::F32 => fma::multiply(b, &part),
            _ if resources.has_warpgroups => wgmma::multiply(b, &part, resources.registers, zero),
            _ => mma::multiply(b, &part),
        }
        if let Some(slot) = slot {
            ring.release(b, &slot);
        }
    }
}

/// Stores the held factors that need it in the scratch, and says where.
fn stage_held(
    b: &mut Builder,
    product: &Product,
    resources: &Resources,
    ring: &Ring,
) -> [Option<Staged>; 2] {
    if panels::scratch_bytes(product) == 0 {
        return [None; 2];
    }
    // Another warp may still be reading the last product's.
    meet(b, resources);
    let mut next = ring.scratch(b);
    let staged = [0, 1].map(|side| {
        let (fragment, is_transposed) = match product.factors[side] {
            Factor::Held(at) if !panels::is_in_registers(product, side) => (at, false),
            Factor::Transposed(at) => (at, true),
            Factor::Held(_) | Factor::Window(_) => return None,
        };
        let (start, panels) = (next, Panels::of(product, side, product.shape[2]));
        next = b.add(start, panels.bytes());
        let mut shape = product.factor_shape(side);
        if is_transposed {
            shape.reverse();
        }
        let rows_are_lines = (panels.line_axis(side) == 1) != is_transposed;
        store(
            b,
            fragment,
            layout_of(b, shape),
            start,
            panels,
            rows_are_lines,
        );
        Some(Staged {
            start,
            panels,
            first: 0,
        })
    });
    if resources.has_warpgroups {
        fence_async_proxy(b);
    }
    meet(b, resources);
    staged
}

/// Stores a held tile in the panels at `start`.
fn store(
    b: &mut Builder,
    fragment: Address,
    layout: TileLayout,
    start: Operand,
    panels: Panels,
    rows_are_lines: bool,
) {
    let place = |b: &mut Builder, row: Operand, column: Operand| match rows_are_lines {
        true => [row, b.mul(column, panels.size)],
        false => [column, b.mul(row, panels.size)],
    };
    let [rows, columns] = layout.held();
    // A tile of 16-bit entries always has its rows as lines, so each pair is a word.
    let per_store = if panels.size == 2 { 2 } else { 1 };
    let text = format!("st.shared.b{} [#0], #1;", 8 * panels.size * per_store);
    for nth_row in 0..rows {
        let (row, column) = (layout.position(b, 0, nth_row.into()), layout.origin(b, 1));
        let first = place(b, row, column);
        let first = panels.advance(b, start, first);
        for nth_column in (0..columns).step_by(per_store as usize) {
            let [low, high] = [0, per_store - 1].map(|side| {
                let at = entry(b, fragment, layout, nth_row, nth_column + side);
                b.load(at)
            });
            let bits = match panels.size {
                1 => b.cast(low, Scalar::U32),
                2 => join(b, low, high),
                _ => low,
            };
            let columns_on = layout.offset(b, 1, nth_column.into());
            let distance = place(b, 0u32.into(), columns_on);
            let to = panels.advance(b, first, distance);
            emit(b, &text, &[to, bits]);
        }
    }
}

/// A barrier of the consumers alone. Barrier 0 is the whole block's.
fn meet(b: &mut Builder, resources: &Resources) {
    emit(b, format!("barrier.sync 1, {};", resources.consumers), &[]);
}
