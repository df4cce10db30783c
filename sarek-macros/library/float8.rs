// What is the same for `f8e4m3` and `f8e5m2`. It is appended to the file of each, which defines
// `Float8` and its fields' sizes. `src/float8.rs` in the `sarek` crate is the host's side.

impl Float8 {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self((BIAS << FRACTION) as u8);
    pub const MAX: Self = Self(MAX_BITS as u8);
    pub const MIN: Self = Self(0x80 | MAX_BITS as u8);
    pub const MIN_POSITIVE: Self = Self(1 << FRACTION);
    pub const NAN: Self = Self(0x7f);

    pub fn from_bits(bits: u8) -> Self {
        Self(bits)
    }
    pub fn to_bits(self) -> u8 {
        self.0
    }
    pub fn is_nan(self) -> bool {
        self.0 & 0x7f >= NANS_FROM
    }

    pub fn from_f32(value: f32) -> Self {
        let magnitude = value.to_bits() & 0x7fff_ffff;
        let exponent = magnitude >> 23;
        let rebias = 127 - BIAS;
        let (bits, shift) = if exponent > rebias {
            (magnitude - (rebias << 23), 23 - FRACTION)
        } else {
            let significand = (magnitude & 0x7f_ffff) | 0x80_0000;
            (significand, (24 - FRACTION + rebias - exponent).min(31))
        };
        let below_half = (1 << (shift - 1)) - 1;
        let rounded = (bits + below_half + ((bits >> shift) & 1)) >> shift;
        let finite = ((value.to_bits() >> 24) & 0x80) | rounded.min(MAX_BITS);
        let is_nan = magnitude > 0x7f80_0000;
        Self(if is_nan { 0x7f } else { finite as u8 })
    }

    pub fn to_f32(self) -> f32 {
        // As an `f16`, the same fields are short of the value by a power of two.
        let bits = self.0 as u16;
        let half = f16::from_bits(((bits & 0x80) << 8) | ((bits & 0x7f) << (10 - FRACTION)));
        let number = half.to_f32() * (1u32 << (15 - BIAS)) as f32;
        if self.is_nan() { f32::NAN } else { number }
    }
}

impl From<Float8> for f32 {
    fn from(x: Float8) -> f32 {
        x.to_f32()
    }
}

impl PartialEq for Float8 {
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for Float8 {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
}
