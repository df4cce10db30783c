//! Copies a window into [panels](super::panels), with zeros beyond its extents.
//!
//! | Copy | Needs |
//! |---|---|
//! | [TMA](super::boxes), from `sm_90` | an aligned window, whose start and whose lines' length are multiples of 16 bytes |
//! | `cp.async`, before that | an aligned window, whose start is such a multiple |
//! | loads of entries, and stores of words | nothing |
//!
//! A window's start and extents are run-time values, so a producer tests them at each copy.

use super::super::{counted, stepped};
use super::boxes::{self, Maps};
use super::panels::Panels;
use super::resources::Resources;
use super::ring::{Ring, Slot};
use super::{address_of, define, emit, is_first_lane, lane};
use crate::analysis::LaunchValue;
use crate::collections::CollectVec;
use crate::ir::math::Math;
use crate::ir::{Builder, LoopHints, Operand, Order, PIECE_BYTES, Scalar, Window};

/// How many loads a producer has in flight: few where that is the rare case and it has few registers.
const RARE_LOADS: u32 = 8;
const USUAL_LOADS: u32 = 32;

/// How many `cp.async`s are unrolled.
const UNROLLED_PIECES: u32 = 32;

pub(super) struct Filler<'a> {
    resources: &'a Resources,
    ring: &'a Ring<'a>,
    launch_value: &'a dyn Fn(Operand) -> Option<LaunchValue>,
    maps: &'a mut Maps,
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

/// How the threads of a warp share a copy. Together they take `threads[0]` lines of `threads[1]` units at each step.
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
        maps: &'a mut Maps,
    ) -> Self {
        Self {
            resources,
            ring,
            launch_value,
            maps,
        }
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
        let by_words = |filler: &Self, b: &mut Builder| filler.by_words(b, to, panels, &window);
        let has_maps = self.resources.arch.has_tensor_maps();
        if allows_bulk && has_maps {
            let stride = (self.launch_value)(window.stride[0]).expect("an aligned stride is known");
            let boxes = self.maps.boxes(b, panels, window, stride);
            let (is_whole, is_leader) = (boxes::is_whole(b, &window), is_first_lane(b));
            let by_boxes = |b: &mut Builder| b.when(is_leader, |b| boxes.load(b, to, slot.full));
            b.branch(is_whole, by_boxes, |b| by_words(self, b));
        } else if allows_bulk {
            let start = b.cast(window.at.index, Scalar::U32);
            let excess = b.and(start, PIECE_BYTES / panels.size - 1);
            let is_whole = b.equal(excess, 0u32);
            b.branch(
                is_whole,
                |b| self.by_pieces(b, to, panels, &window),
                |b| by_words(self, b),
            );
        } else {
            by_words(self, b);
        }
    }

    fn by_pieces(&self, b: &mut Builder, to: Operand, panels: Panels, window: &Window) {
        let across = panels.width / PIECE_BYTES;
        let share = |most_steps| Share {
            unit_bytes: PIECE_BYTES,
            threads: [32 / across, across],
            fastest: 1,
            most_steps,
        };
        let whole = |b: &mut Builder| {
            self.for_each_batch(
                b,
                to,
                panels,
                window,
                &share(UNROLLED_PIECES),
                &mut |b, batch| {
                    for unit in &batch.units {
                        let text = "@#2 cp.async.cg.shared.global [#0], [#1], 16;";
                        emit(b, text, &[unit.to, unit.from, unit.is_wanted]);
                    }
                },
            );
        };
        let clipped = |b: &mut Builder| {
            self.for_each_batch(b, to, panels, window, &share(1), &mut |b, batch| {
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
        };
        let has_lines = b.equal(window.extent[0], panels.lines);
        let has_entries = b.equal(window.extent[1], panels.line_bytes / panels.size);
        let is_full = b.and(has_lines, has_entries);
        b.branch(is_full, whole, clipped);
    }

    fn by_words(&self, b: &mut Builder, to: Operand, panels: Panels, window: &Window) {
        let per_word = 4 / panels.size;
        let is_transposing = window.order() == Some(Order::ColumnMajor);
        let across = if is_transposing { 2 } else { panels.width / 4 };
        let loads = if self.resources.is_all_bulk {
            RARE_LOADS
        } else {
            USUAL_LOADS
        };
        let share = Share {
            unit_bytes: 4,
            threads: [32 / across, across],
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
        let (thread, along) = (lane(b), share.threads[share.fastest]);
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
