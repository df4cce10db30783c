//! Shaped arrays, and the parameters that hold slices or arrays.

mod composites;
mod kernels;
mod model;
mod refusals;
mod views;
