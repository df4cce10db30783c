//! `%` on floats. The remainder is always exact, so it is computed on the significands as integers.

pub fn float_remainder<T: Float>(dividend: T, divisor: T) -> T {
    if width::<T>() == 32 {
        remainder_of_bits::<T, u32>(dividend, divisor)
    } else {
        remainder_of_bits::<T, u64>(dividend, divisor)
    }
}

fn remainder_of_bits<T: Float, U: Unsigned>(dividend: T, divisor: T) -> T {
    let (fraction, magnitude) = (T::MANTISSA_DIGITS - 1, U::MAX >> 1);
    let (x, y) = (
        bitcast::<T, U>(dividend) & magnitude,
        bitcast::<T, U>(divisor) & magnitude,
    );
    let infinity: U = bitcast(T::INFINITY);
    if y == 0 || y > infinity || x >= infinity {
        return T::NAN;
    }
    if x < y {
        return dividend;
    }
    // A subnormal has the exponent of the smallest normal number, and no leading one.
    let split = |bits: U| {
        let exponent = ((bits >> fraction) as u32).saturating_sub(1);
        (bits - ((exponent as U) << fraction), exponent)
    };
    let ((numerator, high), (modulus, low)) = (split(x), split(y));
    let (mut rest, mut steps) = (numerator % modulus, high - low);
    while steps != 0 {
        let step = steps.min(U::BITS - T::MANTISSA_DIGITS);
        rest = (rest << step) % modulus;
        steps -= step;
    }
    let shift = (rest.leading_zeros() - (U::BITS - T::MANTISSA_DIGITS)).min(low);
    let bits = if rest == 0 {
        0
    } else {
        (rest << shift) + (((low - shift) as U) << fraction)
    };
    bitcast(bits | bitcast::<T, U>(dividend) & !magnitude)
}
