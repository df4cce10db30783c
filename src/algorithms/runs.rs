//! Runs: eight neighbouring entries of a row, which one thread reads or writes together.
//!
//! Once a launch is specialised for a stride of 1, a whole run takes one or two 16-byte accesses.

use crate::prelude::*;

/// The entries in a run.
#[device]
pub const RUN: usize = 8;

/// The run at `start`, which is all within the row.
#[device]
pub fn whole_run<T: Number>(row: Array<T, 1>, start: usize) -> [f32; RUN] {
    let entries: [T; RUN] = std::array::from_fn(|at| row[start + at]);
    entries.map(|entry| entry.to_f32())
}

/// The run at `start`, with `fill` past the row's end.
#[device]
pub fn read_run<T: Number>(row: Array<T, 1>, start: usize, fill: f32) -> [f32; RUN] {
    if start + RUN <= row.extent(0) {
        whole_run(row, start)
    } else {
        std::array::from_fn(|at| row.get([start + at]).map_or(fill, |entry| entry.to_f32()))
    }
}

/// Writes as much of the run at `start` as is within the row.
#[device]
pub fn write_run<T: Number>(row: &mut ArrayMut<T, 1>, start: usize, values: [f32; RUN]) {
    let entries = values.map(T::from_f32);
    if start + RUN <= row.extent(0) {
        for (at, entry) in entries.into_iter().enumerate() {
            row[start + at] = entry;
        }
    } else {
        for (at, entry) in entries.into_iter().enumerate() {
            if let Some(place) = row.get_mut([start + at]) {
                *place = entry;
            }
        }
    }
}
