//! A device item that other crates reach only through a re-export by name.

/// Halves a number.
#[gpu_kit::device]
#[must_use]
pub fn halved(value: u32) -> u32 {
    value / 2
}
