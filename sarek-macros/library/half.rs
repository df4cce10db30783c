//! What `f16` and `bf16` share. Works on bits alone, since a driver may flush subnormals.

/// `value >> shift`, rounded to nearest with ties to even.
pub fn shifted_to_nearest(value: u32, shift: u32) -> u32 {
    (value + ((1 << (shift - 1)) - 1) + ((value >> shift) & 1)) >> shift
}

/// Rounds a 32-bit float that has `from` bits of fraction to a 16-bit one that has `to`, and
/// whose exponent's bias is less by `rebias`.
pub fn narrowed_to_half(word: u32, is_nan: bool, from: u32, to: u32, rebias: u32) -> u16 {
    let (magnitude, unit, dropped) = (word & 0x7fff_ffff, 1u32 << from, from - to);
    let (field, infinity) = (magnitude >> from, 0x8000 - (1u32 << to));
    let (value, shift) = if field > rebias {
        (magnitude - (rebias << from), dropped)
    } else {
        (
            (magnitude & (unit - 1)) | unit,
            (dropped + 1 + rebias - field).min(31),
        )
    };
    let nan = infinity | (1 << (to - 1)) | ((magnitude & (unit - 1)) >> dropped);
    let rounded = if is_nan {
        nan
    } else {
        shifted_to_nearest(value, shift).min(infinity)
    };
    (((word >> 16) & 0x8000) | rounded) as u16
}

/// An integer that orders numbers as their values do.
pub fn half_rank(bits: u16) -> i32 {
    if bits < 0x8000 {
        bits as i32
    } else {
        0x8000 - bits as i32
    }
}

/// The same, with the negative zero below the positive one.
pub fn total_half_rank(bits: u16) -> i32 {
    if bits < 0x8000 {
        bits as i32
    } else {
        0x7fff - bits as i32
    }
}
