#![allow(dead_code)]

use sarek::device;

mod ops {
    #[sarek::device]
    pub fn scale(x: u32) -> u32 {
        x * 100
    }

    pub mod ops {
        pub fn scale(x: u32) -> u32 {
            x * 2
        }
    }
}

#[device]
fn a_module_hides_its_parent(x: u32) -> u32 {
    use ops::ops;
    ops::scale(x)
}

fn main() {}
