use std::prelude::v1::test as rewrites;

#[sarek::device]
#[inline]
#[rewrites]
fn rewritten() {}

use std::prelude::v1::derive as extends;

#[sarek::device]
#[derive(Clone)]
#[extends(Copy)]
struct AfterADerive;

fn main() {}
