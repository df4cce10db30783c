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

use std::prelude::v1::derive as extends_again;
use std::hash::Hash as Foreign;

#[sarek::device]
#[derive(Foreign)]
#[extends_again(Clone)]
struct TakenForAHelper;

fn main() {}
