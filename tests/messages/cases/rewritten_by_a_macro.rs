use std::prelude::v1::test as rewrites;

#[sarek::device]
#[inline]
#[rewrites]
fn rewritten() {}

fn main() {}
