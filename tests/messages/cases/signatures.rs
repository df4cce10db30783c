use sarek::prelude::*;

#[device]
#[derive(Debug)]
struct Bin {
    count: Atomic<u32>,
}

#[kernel]
fn not_flat(#[soa] _all: &[f32]) {}

#[kernel]
fn one_reference(_y: &mut f32) {}

#[kernel]
fn returns() -> f32 {
    1.0
}

#[kernel]
fn generic<T: Float>(_value: T) {}

#[kernel(blocks = 4)]
fn misspelt_option() {}

#[device]
fn vec(x: f32) -> f32 {
    x
}

#[kernel(max_registers = 256)]
fn too_many_registers() {}

#[kernel(max_registers = 4 * 2)]
fn too_few_registers() {}

#[kernel(max_registers = 1.5)]
fn half_a_register() {}

#[kernel]
fn owns_atomics(_bins: &mut [Bin]) {}

fn main() {}
