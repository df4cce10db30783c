//! What `f16` and `bf16` share.

/// Rounds an `f64` to a 16-bit float that has `to` bits of fraction, and whose exponent has this
/// `bias`. It ignores the low 32 bits, as `half` does.
pub fn half_of_high_word(value: f64, to: u32, bias: u32) -> u16 {
    let word = (value.to_bits() >> 32) as u32;
    let (magnitude, unit, dropped) = (word & 0x7fff_ffff, 1u32 << 20, 20 - to);
    let (field, rebias, infinity) = (magnitude >> 20, 1023 - bias, 0x8000 - (1u32 << to));
    let (bits, shift) = if field > rebias {
        (magnitude - (rebias << 20), dropped)
    } else {
        (
            (magnitude & (unit - 1)) | unit,
            (dropped + 1 + rebias - field).min(31),
        )
    };
    let rounded = if value.is_nan() {
        infinity | (1 << (to - 1)) | ((magnitude & (unit - 1)) >> dropped)
    } else {
        let below_half = (1 << (shift - 1)) - 1;
        ((bits + below_half + ((bits >> shift) & 1)) >> shift).min(infinity)
    };
    (((word >> 16) & 0x8000) | rounded) as u16
}

/// An integer that orders the floats as `total_cmp` does.
pub fn total_half_rank(bits: u16) -> i32 {
    if bits < 0x8000 {
        bits as i32
    } else {
        0x7fff - bits as i32
    }
}
