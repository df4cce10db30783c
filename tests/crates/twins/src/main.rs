//! Checks that a kernel keeps apart the two crates' items, which stand at one place in one file.

use sarek::prelude::*;

mod shared;

#[device]
const FACTOR: u32 = 2;

#[device]
fn both(x: u32) -> u32 {
    shared::scaled(x) + theirs(x)
}

#[device]
fn theirs(x: u32) -> u32 {
    sarek_test_twins::shared::scaled(x)
}

#[kernel]
fn apply(#[each] x: &mut u32) {
    *x = both(*x);
}

fn main() -> sarek::Result<()> {
    let gpu = Device::best()?;
    let mut x = gpu.upload(&[3])?;
    apply::launch(&gpu, &mut x)?;
    assert_eq!(x.to_vec()?, [both(3)]);
    Ok(())
}

#[test]
fn a_shared_file_is_two_units() -> sarek::Result<()> {
    main()
}
