//! `f8e4m3`, which has one NaN of each sign and no infinities.

#[derive(Clone, Copy, Default)]
pub struct f8e4m3(u8);

type Float8 = f8e4m3;

const FRACTION: u32 = 3;
const BIAS: u32 = 7;
const MAX_BITS: u32 = 0x7e;
const NANS_FROM: u8 = 0x7f;
