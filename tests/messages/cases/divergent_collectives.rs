use sarek::prelude::*;

#[kernel]
fn some_lanes(y: &mut [f32]) {
    if subgroup::lane() < 4 {
        y[0] = subgroup::sum(1.0);
    }
}

#[kernel]
fn some_subgroups(y: &mut [f32]) {
    if subgroup::id() == 0 {
        y[0] = subgroup::sum(1.0);
        y[1] = block::sum(1.0);
    }
}

#[kernel]
fn after_a_scan(y: &mut [bool]) {
    if block::inclusive_sum(1) < 4 {
        y[0] = subgroup::any(true);
    }
}

#[kernel]
fn from_many_threads(y: &mut [f32]) {
    y[0] = block::broadcast(1.0, thread_id().x);
}

#[kernel]
fn a_reference(y: &mut [f32]) {
    y[0] = *subgroup::shuffle(&y[1], 0);
}

#[kernel]
fn without_blocks(#[each] y: &mut f32) {
    *y = subgroup::max(*y);
}

#[kernel]
fn short_circuits(y: &mut [u32]) {
    let lane = thread_id().x;
    y[lane] = u32::from(lane < 2 && subgroup::any(lane == 3));
}

fn main() {}
