#![allow(dead_code, non_camel_case_types, unused_imports)]

mod other {
    pub enum unit {}
}

#[sarek::device]
type unit = u32;

#[sarek::device]
fn size() -> usize {
    use other::unit::{self};
    size_of::<unit>()
}

fn main() {}
