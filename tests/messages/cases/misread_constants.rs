//! The source shows one constant, and a macro hides it with another.
#![allow(dead_code)]

const VALUE: [f32; 2] = [1.0, 0.0];
const TYPE: u8 = 255;

macro_rules! define {
    ($name:ident: $ty:ty = $value:expr) => {
        const $name: $ty = $value;
    };
}

fn main() {
    define!(VALUE: [f32; 2] = [1.0, -0.0]);
    define!(TYPE: u16 = 255);

    #[sarek::device]
    fn value() -> f32 {
        VALUE[1]
    }

    #[sarek::device]
    fn wrapped() -> u32 {
        TYPE.wrapping_add(1) as u32
    }
}
