#![allow(dead_code)]

#[sarek::device]
#[repr(u128)]
enum Wide {
    Small = (1 << 70) >> 65,
}

fn main() {}
