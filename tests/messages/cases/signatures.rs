use sarek::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Nested {
    position: [f32; 3],
}

#[kernel]
fn not_flat(#[soa] _all: &[Nested]) {}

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
impl Nested {}

#[device]
fn vec(x: f32) -> f32 {
    x
}

fn main() {}
