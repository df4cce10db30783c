use sarek::prelude::*;

#[device]
fn wait(n: u32) {
    if n > 0 {
        barrier();
        wait(n - 1);
    }
}

#[kernel]
fn waits_in_a_recursion(n: u32) {
    wait(n);
}

#[device]
mod list {
    pub struct Link<'a>(pub u32, pub Option<&'a Link<'a>>);

    pub fn grow(link: &Link) -> u32 {
        if link.0 == 0 { 0 } else { grow(&Link(link.0 - 1, Some(link))) }
    }
}

#[kernel]
fn links_its_frames(#[each] y: &mut u32) {
    *y = list::grow(&list::Link(*y, None));
}

#[kernel(recursion_limit = 0)]
fn no_stack() {}

#[kernel]
fn allocates_in_a_loop(y: &mut [u32]) {
    for y in y {
        *y = *shared::<u32>();
    }
}

#[kernel]
fn each_has_no_blocks(#[each] y: &mut usize) {
    *y = thread_id().x;
}

#[kernel(block = (64, 32))]
fn too_many_threads() {}

#[kernel]
fn huge_array(#[each] y: &mut usize) {
    let mut table = [0; 1 << 30];
    table[*y] = 1;
    *y = table[0];
}

fn main() {}
