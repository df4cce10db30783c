use sarek::prelude::*;

#[kernel(block = 32)]
fn forgets_to_transpose(x: Array<f32, 2>, w: Array<f32, 2>) {
    let mut sum = Tile::<f32, 16, 32>::zeros();
    sum.add_product(x.tile::<16, 64>([0, 0]), w.tile::<32, 64>([0, 0]));
}

#[kernel(block = 32)]
fn mixes_entries(x: Array<i8, 2>, w: Array<u8, 2>) {
    let mut sum = Tile::<i32, 16, 16>::zeros();
    sum.add_product(x.tile::<16, 32>([0, 0]), w.tile::<32, 16>([0, 0]));
}

#[kernel(block = 32)]
fn sums_in_another_type(x: Array<i8, 2>) {
    let mut sum = Tile::<f32, 16, 16>::zeros();
    sum.add_product(x.tile::<16, 32>([0, 0]), x.tile::<32, 16>([0, 0]));
}

#[kernel(block = 32)]
fn multiplies_doubles(x: Array<f64, 2>) {
    let mut sum = Tile::<f64, 16, 16>::zeros();
    sum.add_product(x.tile::<16, 32>([0, 0]), x.tile::<32, 16>([0, 0]));
}

fn main() {}
