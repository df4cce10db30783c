//! Copies a window into [panels](super::panels), with zeros beyond its extents.
//!
//! | Copy | Needs |
//! |---|---|
//! | TMA, from `sm_90` | an aligned window, whose start and whose lines' length are multiples of 16 bytes |
//! | `cp.async`, before that | an aligned window, whose start is such a multiple |
//! | loads of entries, and stores of words | nothing |
//!
//! A window's start and extents are run-time values, so the producers test them at each copy.
//!
//! **One tensor map serves every window of a buffer that has one stride.** TMA clips only at the extents of
//! its map. So the map is exactly one box wide and high, and a box that starts `c` entries into it has `c`
//! zeros at its end. A third dimension, whose stride is 16 bytes, moves the map to any place in the buffer:
//!
//! ```text
//! address = buffer - bias + c0 * size + c1 * stride * size + c2 * 16
//! c0 = box width - entries that exist;  c1 = box height - lines that exist;  bias = where c0 and c1 are greatest
//! ```

use super::super::{counted, stepped};
use super::panels::Panels;
use super::resources::Resources;
use super::ring::{Ring, Slot};
use super::{address_of, define, emit};
use crate::analysis::LaunchValue;
use crate::collections::CollectVec;
use crate::ir::math::Math;
use crate::ir::{
    Axis, Builder, Input, LoopHints, Operand, Order, PIECE_BYTES, Scalar, Space, Window,
};
use crate::layout::Binding;

/// The most lines in a box.
const MAX_BOX_LINES: u32 = 256;

/// How many loads a producer has in flight: few where that is the rare case and it has few registers.
const RARE_LOADS: u32 = 8;
const USUAL_LOADS: u32 = 32;

/// How many `cp.async`s are unrolled.
const UNROLLED_PIECES: u32 = 32;

/// What the host needs to make one of a kernel's tensor maps, as [`fill`](self) describes them.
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
    /// The extent of the third dimension.
    pub const PLACES: u64 = 1 << 31;

    /// How far before the buffer the map starts, given the bytes from one line to the next.
    pub fn bias(&self, stride_bytes: u64) -> u64 {
        u64::from(self.lines) * stride_bytes + u64::from(self.width)
    }

    /// The name of the entry's parameter that holds the map at a position.
    pub(crate) fn parameter(position: usize) -> String {
        format!("tensor_map{position}")
    }
}

pub(super) struct Filler<'a> {
    resources: &'a Resources,
    ring: &'a Ring<'a>,
    launch_value: &'a dyn Fn(Operand) -> Option<LaunchValue>,
    pub maps: Vec<TensorMap>,
}

/// Some bytes of a line, which one thread copies.
struct Unit {
    /// Their address in the buffer, and in the panels.
    from: Operand,
    to: Operand,
    /// How many lines are between the first of the batch and theirs.
    line: i32,
    /// Whether the panels have that line.
    is_wanted: Operand,
}

/// Units at the same place in several lines.
struct Batch {
    units: Vec<Unit>,
    /// How many lines the window has from the first unit's on, and how many entries, as `i32`s.
    lines_left: Operand,
    entries_left: Operand,
}

/// How the producers share a copy. Together they take `threads[0]` lines of `threads[1]` units at each step.
struct Share {
    unit_bytes: u32,
    threads: [u32; 2],
    /// The axis along which neighbouring threads differ.
    fastest: usize,
    /// The most steps in a batch.
    most_steps: u32,
}

impl<'a> Filler<'a> {
    pub fn new(
        resources: &'a Resources,
        ring: &'a Ring<'a>,
        launch_value: &'a dyn Fn(Operand) -> Option<LaunchValue>,
    ) -> Self {
        Self {
            resources,
            ring,
            launch_value,
            maps: Vec::new(),
        }
    }

    /// The thread's position among the producers.
    fn thread(&self, b: &mut Builder) -> Operand {
        let thread = b.input(Input::ThreadId(Axis::X));
        b.sub(thread, self.resources.consumers)
    }

    fn is_leader(&self, b: &mut Builder) -> Operand {
        let thread = self.thread(b);
        b.equal(thread, 0u32)
    }

    /// Hands a slot to the consumers, once its copies have landed.
    pub fn publish(&self, b: &mut Builder, slot: &Slot) {
        let is_leader = self.is_leader(b);
        self.ring.publish(b, slot, is_leader);
    }

    /// Starts to copy a window, whose rows are the lines, to the panels at `to` in a slot.
    pub fn fill(
        &mut self,
        b: &mut Builder,
        slot: &Slot,
        to: Operand,
        panels: Panels,
        window: Window,
        allows_bulk: bool,
    ) {
        let has_maps = self.resources.arch.has_tensor_maps();
        let map = (allows_bulk && has_maps)
            .then(|| self.map(b, panels, &window))
            .flatten();
        if !allows_bulk || (has_maps && map.is_none()) {
            return self.by_words(b, to, panels, &window);
        }
        let mut offsets = b.cast(window.at.index, Scalar::U32);
        if has_maps {
            offsets = b.or(offsets, window.extent[1]);
        }
        let excess = b.and(offsets, PIECE_BYTES / panels.size - 1);
        let is_whole = b.equal(excess, 0u32);
        let in_bulk = |b: &mut Builder| match map {
            Some(map) => {
                let is_leader = self.is_leader(b);
                b.when(is_leader, |b| {
                    self.by_boxes(b, slot, to, panels, &window, map)
                });
            }
            None => self.by_pieces(b, to, panels, &window),
        };
        b.branch(is_whole, in_bulk, |b| self.by_words(b, to, panels, &window));
    }

    /// The position of the tensor map for a window.
    fn map(&mut self, b: &Builder, panels: Panels, window: &Window) -> Option<usize> {
        let Space::Buffer { param, column } = b.kernel.memories[window.at.memory].space else {
            return None;
        };
        let mut heights = (8..=MAX_BOX_LINES).rev().step_by(8);
        let map = TensorMap {
            binding: Binding::Buffer { param, column },
            size: panels.size,
            stride: (self.launch_value)(window.stride[0])?,
            width: panels.width,
            lines: heights.find(|lines| panels.lines.is_multiple_of(*lines))?,
        };
        if !self.maps.contains(&map) {
            self.maps.push(map.clone());
        }
        self.maps.iter().position(|known| *known == map)
    }

    fn by_boxes(
        &self,
        b: &mut Builder,
        slot: &Slot,
        to: Operand,
        panels: Panels,
        window: &Window,
        map: usize,
    ) {
        let bytes = panels.lines * panels.line_bytes;
        emit(
            b,
            format!("mbarrier.expect_tx.shared.b64 [#0], {bytes};"),
            &[slot.full],
        );
        let sides = [self.maps[map].lines, panels.width / panels.size];
        let text = format!(
            "{{\n.reg .b64 map;\ncvta.param.u64 map, {};\n\
             cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes \
             [#0], [map, {{#1, #2, #3}}], [#4];\n}}",
            TensorMap::parameter(map)
        );
        // Each term counts pieces of 16 bytes, so none overflows.
        let shift = (PIECE_BYTES / panels.size).trailing_zeros();
        let start = b.shr(window.at.index, shift);
        let (start, pitch) = (b.cast(start, Scalar::U32), b.shr(window.stride[0], shift));
        for line in (0..panels.lines).step_by(sides[0] as usize) {
            for entry in (0..panels.line_bytes / panels.size).step_by(sides[1] as usize) {
                // Where the part of the box that exists ends, and how much of the box is missing.
                let [(last_line, missing_lines), (last_entry, missing_entries)] =
                    [(0, line), (1, entry)].map(|(axis, first)| {
                        let end = b.at_least(window.extent[axis], first);
                        let end = b.at_most(end, first + sides[axis]);
                        (end, b.sub((first + sides[axis]).into(), end))
                    });
                let (down, across) = (b.mul(last_line, pitch), b.shr(last_entry, shift));
                let place = b.add(start, down);
                let place = b.add(place, across);
                let offset = panels.unswizzled(b, [line.into(), (entry * panels.size).into()]);
                let to = b.add(to, offset);
                emit(
                    b,
                    &text,
                    &[to, missing_entries, missing_lines, place, slot.full],
                );
            }
        }
    }

    fn by_pieces(&self, b: &mut Builder, to: Operand, panels: Panels, window: &Window) {
        let across = panels.width / PIECE_BYTES;
        let share = Share {
            unit_bytes: PIECE_BYTES,
            threads: [self.resources.producers / across, across],
            fastest: 1,
            most_steps: UNROLLED_PIECES,
        };
        self.for_each_batch(b, to, panels, window, &share, &mut |b, batch| {
            let bytes = b.mul(batch.entries_left, panels.size as i32);
            let bytes = b.at_least(bytes, 0i32);
            let bytes = b.at_most(bytes, PIECE_BYTES as i32);
            for unit in &batch.units {
                let exists = b.gt(batch.lines_left, unit.line);
                let bytes = b.select(exists, bytes, 0i32);
                let text = "@#3 cp.async.cg.shared.global [#0], [#1], 16, #2;";
                emit(b, text, &[unit.to, unit.from, bytes, unit.is_wanted]);
            }
        });
    }

    fn by_words(&self, b: &mut Builder, to: Operand, panels: Panels, window: &Window) {
        let per_word = 4 / panels.size;
        let producers = self.resources.producers;
        let is_transposing = window.order() == Some(Order::ColumnMajor);
        let across = if is_transposing {
            producers / 16
        } else {
            panels.width / 4
        };
        let loads = if self.resources.is_all_bulk {
            RARE_LOADS
        } else {
            USUAL_LOADS
        };
        let share = Share {
            unit_bytes: 4,
            threads: [producers / across, across],
            fastest: usize::from(!is_transposing),
            most_steps: loads / per_word,
        };
        let load = format!(
            "mov.b32 #0, 0;\n@#2 ld.global.nc.u{} #0, [#1];",
            8 * panels.size
        );
        let step = b.cast(window.stride[1], Scalar::U64);
        let step = b.mul(step, u64::from(panels.size));
        self.for_each_batch(b, to, panels, window, &share, &mut |b, batch| {
            let mut words = vec![Operand::from(0u32); batch.units.len()];
            for entry in 0..per_word {
                let has_entry = b.gt(batch.entries_left, entry as i32);
                let lines_left = b.select(has_entry, batch.lines_left, 0i32);
                let offset = b.mul(step, u64::from(entry));
                for (unit, word) in batch.units.iter().zip(&mut words) {
                    let (from, exists) = (b.add(unit.from, offset), b.gt(lines_left, unit.line));
                    let bits = define(b, &load, &[Scalar::U32], &[from, exists])[0];
                    let bits = b.shl(bits, 8 * panels.size * entry);
                    *word = b.or(*word, bits);
                }
            }
            for (unit, word) in batch.units.iter().zip(words) {
                emit(
                    b,
                    "@#2 st.shared.b32 [#0], #1;",
                    &[unit.to, word, unit.is_wanted],
                );
            }
        });
        self.ring.stored(b);
    }

    /// Appends loops over the calling producer's units of a copy.
    fn for_each_batch(
        &self,
        b: &mut Builder,
        to: Operand,
        panels: Panels,
        window: &Window,
        share: &Share,
        body: &mut dyn FnMut(&mut Builder, &Batch),
    ) {
        let [lines_per_step, units_per_step] = share.threads;
        let (thread, along) = (self.thread(b), share.threads[share.fastest]);
        let mut first = [b.shr(thread, along.trailing_zeros()); 2];
        first[share.fastest] = b.and(thread, along - 1);

        // A batch starts at a multiple of 8 lines, as `Panels::advance` needs.
        let steps = panels.lines.div_ceil(lines_per_step);
        let lengths = (1..=steps)
            .filter(|it| steps.is_multiple_of(*it) && (it * lines_per_step).is_multiple_of(8));
        let length =
            lengths.reduce(|shorter, it| if it <= share.most_steps { it } else { shorter });
        let length = length.expect("the lines are a multiple of 8");

        let buffer = address_of(b, window.at.memory, Scalar::U64);
        let pitch = b.cast(window.stride[0], Scalar::U64);
        let pitch = b.mul(pitch, u64::from(lines_per_step * panels.size));
        let columns = panels.line_bytes / share.unit_bytes / units_per_step;
        counted(
            b,
            columns * (steps / length),
            LoopHints::ROLLED,
            &mut |b, nth| {
                let down = b.div(nth, columns);
                let before = b.mul(down, columns);
                let across = b.sub(nth, before);
                let (down, across) = (
                    b.mul(down, length * lines_per_step),
                    b.mul(across, units_per_step),
                );
                let (line, unit) = (b.add(first[0], down), b.add(first[1], across));
                let byte = b.mul(unit, share.unit_bytes);
                let entry = b.mul(unit, share.unit_bytes / panels.size);
                let [lines_left, entries_left] = [(0, line), (1, entry)].map(|(axis, position)| {
                    let left = b.sub(window.extent[axis], position);
                    b.cast(left, Scalar::I32)
                });
                let at = stepped(b, window.at, window, 0, line);
                let at = stepped(b, at, window, 1, entry);
                let offset = b.mul(at.index, u64::from(panels.size));
                let (mut from, to) = (b.add(buffer, offset), panels.advance(b, to, [line, byte]));
                let units = (0..length).map(|step| {
                    let distance = step * lines_per_step;
                    let own = b.add(line, distance);
                    let unit = Unit {
                        from,
                        to: panels.advance(b, to, [distance.into(), 0u32.into()]),
                        line: distance as i32,
                        is_wanted: match panels.lines.is_multiple_of(lines_per_step) {
                            true => true.into(),
                            false => b.lt(own, panels.lines),
                        },
                    };
                    from = b.add(from, pitch);
                    unit
                });
                let units = units.collect_vec();
                body(
                    b,
                    &Batch {
                        units,
                        lines_left,
                        entries_left,
                    },
                );
            },
        );
    }
}
