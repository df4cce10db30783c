//! `f8e5m2`, which is the high byte of an `f16`.

#[derive(Clone, Copy, Default)]
pub struct f8e5m2(u8);

type Float8 = f8e5m2;

const FRACTION: u32 = 2;
const BIAS: u32 = 15;
const MAX_BITS: u32 = 0x7b;
const NANS_FROM: u8 = 0x7d;
