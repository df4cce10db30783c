use sarek::prelude::*;

#[kernel(block = 256)]
fn too_few_rows(mut y: ArrayMut<f32, 2>) {
    y.store([0, 0], Tile::<f32, 64, 64>::zeros());
}

#[kernel(block = 32)]
fn odd_columns(x: Array<f32, 2>) {
    let _ = x.tile::<16, 24>([0, 0]).load();
}

#[kernel(block = 128)]
fn too_large() {
    let _ = Tile::<f32, 256, 256>::zeros();
}

#[kernel(block = 48)]
fn odd_block() {
    let _ = Tile::<f32, 48, 16>::zeros();
}

#[kernel(block = (16, 16))]
fn two_axes() {
    let _ = Tile::<f32, 128, 16>::zeros();
}

#[kernel(block = 32)]
fn odd_depth(a: Array<i8, 2>) {
    let _ = Tile::<i32, 16, 16>::product(a.tile::<16, 16>([0, 0]), a.tile([0, 0]));
}

#[kernel(block = 32)]
fn by_a_vector(a: Array<f32, 2>) {
    let _ = Tile::<f32, 16, 1>::product(a.tile::<16, 16>([0, 0]), a.tile([0, 0]));
}

#[kernel(block = 32)]
fn not_a_line(bias: Array<f32, 1>) {
    let _ = bias.tile::<16, 16>([0]).load();
}

#[kernel(block = 32)]
fn not_numbers(x: Array<(f32, f32), 2>) {
    let _ = x.tile::<16, 16>([0, 0]).load();
}

#[kernel(block = 32)]
fn diverges(x: Array<f32, 2>, mut y: ArrayMut<f32, 2>) {
    if global_id().x < x.extent(0) {
        let tile = x.tile::<16, 16>([0, 0]).load();
        y.store([0, 0], tile * 2.0);
    }
}

#[kernel(block = 64)]
fn maps_in_one_subgroup(mut y: ArrayMut<f32, 2>) {
    let mut tile = Tile::<f32, 32, 16>::zeros();
    if subgroup::id() == 0 {
        tile = tile.map(|x| x + 1.0);
    }
    y.store([0, 0], tile);
}

#[kernel(block = 32)]
fn assigns_in_some_threads(mut y: ArrayMut<f32, 2>) {
    let (mut tile, ones) = (Tile::<f32, 16, 16>::zeros(), Tile::fill(1.0));
    if thread_id().x < 5 {
        tile = ones;
    }
    y.store([0, 0], tile);
}

#[kernel(block = 32)]
fn origin_differs(x: Array<f32, 2>) {
    let _ = x.tile::<16, 16>([global_id().x, 0]).load();
}

#[kernel(block = 32)]
fn array_differs(a: Array<f32, 2>, b: Array<f32, 2>) {
    let x = if thread_id().x < 5 { a } else { b };
    let _ = x.tile::<16, 16>([0, 0]).load();
}

#[kernel(block = 32)]
fn chosen_by_thread(mut y: ArrayMut<f32, 2>) {
    let both = [Tile::<f32, 16, 16>::from_fn(|i, _| i as f32), Tile::zeros()];
    y.store([0, 0], both[thread_id().x % 2]);
}

#[kernel]
fn without_blocks(#[each] y: &mut f32) {
    *y = Tile::<f32, 128, 16>::zeros().reduce(f32::max);
}

#[kernel(block = 32)]
fn in_shared_memory() {
    *shared::<Tile<f32, 16, 16>>() = Tile::zeros();
}

#[kernel(block = 32)]
fn in_a_buffer(y: &mut [Tile<f32, 16, 16>]) {
    y[0] = Tile::zeros();
}

#[kernel(block = 32)]
fn shuffled() {
    let _ = subgroup::shuffle_xor(Tile::<f32, 16, 16>::zeros(), 1);
}

#[kernel(block = 32)]
fn of_a_local_array(x: f32) {
    let own = [x, x + 1.0, x + 2.0, x + 3.0];
    let _ = Array::from_slice(&own, [2, 2]).tile::<16, 16>([0, 0]).load();
}

fn main() {}
