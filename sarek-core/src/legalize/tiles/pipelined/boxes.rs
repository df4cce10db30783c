//! Moves windows by TMA, the unit that copies a *box* of a tensor between a buffer and [panels](super::panels).
//!
//! **One tensor map serves every window of a buffer that has one stride.** TMA clips only at the extents of
//! its map. So the map is exactly one box wide and high, and a box that starts `c` entries into it lacks its
//! last `c`: a load gives zeros there, and a store skips them. A third dimension, whose stride is 16 bytes,
//! moves the map to any place in the buffer.
//!
//! That place may be before the buffer's start, and coordinates are never negative. The map cannot start
//! earlier than the buffer, since the load of a box that lacks everything still reads the map's own address.
//! So a fourth dimension steps back by 2^34 bytes, through a product that wraps:
//!
//! ```text
//! address = buffer + c0 * size + c1 * stride * size + c2 * 16 + 2^30 * (2^34 - 16)      modulo 2^64
//! c0 = the entries that a line lacks;  c1 = the lines that the box lacks
//! ```

use super::emit;
use super::panels::Panels;
use crate::analysis::LaunchValue;
use crate::ir::math::Math;
use crate::ir::{Builder, Operand, PIECE_BYTES, Scalar, Space, Window};
use crate::layout::Binding;

/// The most lines in a box.
const MAX_LINES: u32 = 256;

/// The fourth coordinate of every box, and the third of a whole box at the buffer's start.
const ORIGIN: u32 = 1 << 30;

/// What the host needs to make one of a kernel's tensor maps, whose address is the buffer's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TensorMap {
    /// The buffer.
    pub binding: Binding,
    /// The bytes of an entry.
    pub size: u32,
    /// The entries from one line to the next.
    pub stride: LaunchValue,
    /// The bytes in a line of the box: 32, 64 or 128. This is also the swizzle.
    pub width: u32,
    /// The lines in the box.
    pub lines: u32,
}

impl TensorMap {
    /// The extents of the four dimensions.
    pub fn extents(&self) -> [u64; 4] {
        [
            (self.width / self.size).into(),
            self.lines.into(),
            1 << 31,
            1 << 31,
        ]
    }

    /// The strides of all dimensions but the first, in bytes, given the value of [`stride`](Self::stride).
    pub fn strides(&self, stride: u64) -> [u64; 3] {
        [stride * u64::from(self.size), 16, (1 << 34) - 16]
    }

    /// The name of the entry's parameter that holds the map at a position.
    pub(crate) fn parameter(position: usize) -> String {
        format!("tensor_map{position}")
    }
}

/// A kernel's tensor maps.
#[derive(Default)]
pub(super) struct Maps(pub Vec<TensorMap>);

impl Maps {
    /// The boxes of an aligned window whose rows are the lines of `panels`, given its stride.
    pub fn boxes(
        &mut self,
        b: &Builder,
        panels: Panels,
        window: Window,
        stride: LaunchValue,
    ) -> Boxes {
        let Space::Buffer { param, column } = b.kernel.memories[window.at.memory].space else {
            unreachable!("an aligned window is in a buffer");
        };
        let mut heights = (8..=MAX_LINES).rev().step_by(8);
        let lines = heights.find(|lines| panels.lines.is_multiple_of(*lines));
        let map = TensorMap {
            binding: Binding::Buffer { param, column },
            size: panels.size,
            stride,
            width: panels.width,
            lines: lines.expect("the lines are a multiple of 8"),
        };
        let sides = [map.lines, panels.width / panels.size];
        let position = self
            .0
            .iter()
            .position(|known| *known == map)
            .unwrap_or_else(|| {
                self.0.push(map);
                self.0.len() - 1
            });
        Boxes {
            position,
            sides,
            panels,
            window,
        }
    }

    /// Starts to fetch the maps, which the first copies would otherwise wait for.
    pub fn prefetch(&self, b: &mut Builder) {
        for position in 0..self.0.len() {
            emit(b, with_map(position, "prefetch.tensormap [map];"), &[]);
        }
    }
}

/// Assembly in which `map` is the address of a tensor map.
fn with_map(position: usize, instruction: &str) -> String {
    let parameter = TensorMap::parameter(position);
    format!("{{\n.reg .b64 map;\ncvta.param.u64 map, {parameter};\n{instruction}\n}}")
}

/// Whether TMA can move an aligned window: its start and the length of its lines are multiples of 16 bytes.
pub(super) fn is_whole(b: &mut Builder, window: &Window) -> Operand {
    let start = b.cast(window.at.index, Scalar::U32);
    let offsets = b.or(start, window.extent[1]);
    let excess = b.and(offsets, PIECE_BYTES / window.at.ty.size() - 1);
    b.equal(excess, 0u32)
}

/// The boxes that cover some panels.
pub(super) struct Boxes {
    position: usize,
    /// The lines and the entries of a box.
    sides: [u32; 2],
    panels: Panels,
    window: Window,
}

impl Boxes {
    /// One thread starts to fill the panels at `to`. `barrier` counts the bytes.
    pub fn load(&self, b: &mut Builder, to: Operand, barrier: Operand) {
        let bytes = self.panels.lines * self.panels.line_bytes;
        emit(
            b,
            format!("mbarrier.expect_tx.shared.b64 [#0], {bytes};"),
            &[barrier],
        );
        let instruction = "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes \
                           [#0], [map, {#1, #2, #3, #4}], [#5];";
        self.copy(b, instruction, to, [0, 0], &[barrier]);
    }

    /// One thread starts to write the panels at `from` to the part of the window from a line and an entry on.
    pub fn store(&self, b: &mut Builder, from: Operand, first: [u32; 2]) {
        let instruction =
            "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [map, {#1, #2, #3, #4}], [#0];";
        self.copy(b, instruction, from, first, &[]);
        emit(b, "cp.async.bulk.commit_group;", &[]);
    }

    fn copy(
        &self,
        b: &mut Builder,
        instruction: &str,
        shared: Operand,
        first: [u32; 2],
        more: &[Operand],
    ) {
        let Self {
            sides,
            panels,
            window,
            ..
        } = *self;
        let text = with_map(self.position, instruction);
        // Each term counts pieces of 16 bytes. An aligned stride is short enough that no place is negative.
        let shift = (PIECE_BYTES / panels.size).ilog2();
        let start = b.shr(window.at.index, shift);
        let (start, pitch) = (b.cast(start, Scalar::U32), b.shr(window.stride[0], shift));
        let (height, width) = (b.mul(pitch, sides[0]), panels.width / PIECE_BYTES);
        let start = b.add(start, ORIGIN - width);
        let start = b.sub(start, height);
        // Where the part of a box that exists ends, and how much of the box is missing.
        let clip = |b: &mut Builder, axis: usize, offset: u32| {
            let (begin, limit) = (first[axis] + offset, first[axis] + offset + sides[axis]);
            let end = b.at_least(window.extent[axis], begin);
            let end = b.at_most(end, limit);
            (end, b.sub(limit.into(), end))
        };
        for line in (0..panels.lines).step_by(sides[0] as usize) {
            let (last_line, missing_lines) = clip(b, 0, line);
            let down = b.mul(last_line, pitch);
            let line_end = b.add(start, down);
            for entry in (0..panels.line_bytes / panels.size).step_by(sides[1] as usize) {
                let (last_entry, missing_entries) = clip(b, 1, entry);
                let across = b.shr(last_entry, shift);
                let place = b.add(line_end, across);
                let offset = panels.unswizzled(b, [line.into(), (entry * panels.size).into()]);
                let shared = b.add(shared, offset);
                emit(
                    b,
                    &text,
                    &[
                        &[shared, missing_entries, missing_lines, place, ORIGIN.into()],
                        more,
                    ]
                    .concat(),
                );
            }
        }
    }
}
