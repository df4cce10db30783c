use sarek::prelude::*;

#[device]
pub const SCALE: u32 = 2;

// `$crate::SCALE` names this crate's constant here, and the other crate's in `scaled!`.
macro_rules! with_own_scale {
    ($name:ident) => {
        helpers::scaled!($name, $crate::SCALE);
    };
}

with_own_scale!(both);

fn main() {}
