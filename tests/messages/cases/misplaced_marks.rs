#![allow(dead_code)]

use std::sync::atomic::AtomicU32;

use sarek::prelude::*;

struct Plain;

#[device]
impl Plain {
    fn get(&self) {}
}

impl Plain {
    #[device]
    fn alone(&self) {}
}

#[device]
static COUNT: AtomicU32 = AtomicU32::new(0);

#[device]
static mut TOTAL: u32 = 0;

#[device]
union Bits {
    whole: u32,
    real: f32,
}

fn main() {}
