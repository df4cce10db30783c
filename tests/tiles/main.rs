//! Tiles on every device found, against references that the host computes in `f64`.

mod attention;
mod control;
#[path = "../common/devices.rs"]
mod devices;
mod entries;
mod matrix;
mod products;
mod windows;
