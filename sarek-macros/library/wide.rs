//! The longer operations on `u128` and `i128`, which `irgen/wide.rs` calls as `wide_{name}`.

const TWO_TO_THE_64: f32 = 18446744073709551616.0;

fn low<T: Integer>(value: T) -> u64 {
    value as u64
}

fn high<T: Integer>(value: T) -> u64 {
    (value >> 64) as u64
}

fn joined<T: Integer>(low: u64, high: u64) -> T {
    retype((low, high))
}

fn negated_if<T: Integer>(is_negative: bool, value: T) -> T {
    if is_signed::<T>() && is_negative {
        -value
    } else {
        value
    }
}

fn magnitude<T: Integer>(value: T) -> u128 {
    negated_if(value < 0, value) as u128
}

pub fn wide_count_ones<T: Integer>(value: T) -> u32 {
    low(value).count_ones() + high(value).count_ones()
}

pub fn wide_leading_zeros<T: Integer>(value: T) -> u32 {
    if high(value) == 0 {
        64 + low(value).leading_zeros()
    } else {
        high(value).leading_zeros()
    }
}

pub fn wide_trailing_zeros<T: Integer>(value: T) -> u32 {
    if low(value) == 0 {
        64 + high(value).trailing_zeros()
    } else {
        low(value).trailing_zeros()
    }
}

pub fn wide_reverse_bits<T: Integer>(value: T) -> T {
    joined(high(value).reverse_bits(), low(value).reverse_bits())
}

pub fn wide_swap_bytes<T: Integer>(value: T) -> T {
    joined(high(value).swap_bytes(), low(value).swap_bytes())
}

pub fn wide_min<T: Integer>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

pub fn wide_max<T: Integer>(a: T, b: T) -> T {
    if b < a { a } else { b }
}

pub fn wide_mul_high<T: Integer>(a: T, b: T) -> T {
    let carry = mul_high(low(a), low(b));
    let first = high(a) as T * low(b) as T + carry as T;
    let second = low(a) as T * high(b) as T + low(first) as T;
    high(a) as T * high(b) as T + high(first) as T + high(second) as T
}

pub fn wide_overflows_add<T: Integer>(a: T, b: T) -> bool {
    a.overflowing_add(b).1
}

pub fn wide_overflows_sub<T: Integer>(a: T, b: T) -> bool {
    a.overflowing_sub(b).1
}

pub fn wide_overflows_mul<T: Integer>(a: T, b: T) -> bool {
    a.overflowing_mul(b).1
}

pub fn wide_overflows_neg<T: Integer>(a: T, _: T) -> bool {
    a.overflowing_neg().1
}

pub fn wide_overflows_pow<T: Integer>(base: T, exponent: u32) -> bool {
    base.overflowing_pow(exponent).1
}

pub fn wide_div<T: Integer>(a: T, b: T) -> T {
    assert!(b != 0, "attempt to divide by zero");
    assert!(!a.overflows_dividing(b), "attempt to divide with overflow");
    negated_if((a ^ b) < 0, quotient(magnitude(a), magnitude(b)) as T)
}

pub fn wide_rem<T: Integer>(a: T, b: T) -> T {
    assert!(
        b != 0,
        "attempt to calculate the remainder with a divisor of zero"
    );
    assert!(
        !a.overflows_dividing(b),
        "attempt to calculate the remainder with overflow"
    );
    a - wide_div(a, b) * b
}

fn quotient(a: u128, b: u128) -> u128 {
    if high(b) == 0 {
        let rest = joined(low(a), high(a) % low(b));
        return joined(narrow_quotient(rest, low(b)), high(a) / low(b));
    }
    // Dividing by the top 64 bits of `b` gives the quotient, or one more.
    let shift = high(b).leading_zeros();
    let estimate = narrow_quotient(a >> 1, high(b << shift)) >> (63 - shift);
    let at_most = estimate.saturating_sub(1) as u128;
    at_most + (a - at_most * b >= b) as u128
}

/// `a / b` where that fits in 64 bits: Knuth's algorithm D, with two digits of 32 bits.
fn narrow_quotient(a: u128, b: u64) -> u64 {
    let shift = b.leading_zeros();
    let (a, b) = (a << shift, b << shift);
    let upper = quotient_digit(high(a), low(a) >> 32, b);
    let rest = low(a >> 32) - upper * b;
    upper << 32 | quotient_digit(rest, low(a) & 0xffff_ffff, b)
}

/// `(top * 2^32 + digit) / b`, where `top < b` and the top bit of `b` is set.
fn quotient_digit(top: u64, digit: u64, b: u64) -> u64 {
    // The estimate from the upper digit of `b` is at most two too large.
    let upper = b >> 32 | 1 << 31;
    let estimate = top / upper;
    let available = (top - estimate * upper) << 32 | digit;
    let needed = estimate * (b & 0xffff_ffff);
    if needed <= available {
        estimate
    } else {
        estimate - 1 - (needed - available > b) as u64
    }
}

/// Three groups of 18 decimal digits, the least significant first, and the sign as 1 or -1.
pub fn wide_decimal<T: Integer>(value: T) -> ((i64, i64, i64), i64) {
    let (all, group) = (magnitude(value), 1_000_000_000_000_000_000);
    let upper = quotient(all, group);
    let top = quotient(upper, group);
    let groups = (
        (all - upper * group) as i64,
        (upper - top * group) as i64,
        top as i64,
    );
    (groups, if value < 0 { -1 } else { 1 })
}

pub fn wide_to_float<T: Integer, F: Float>(value: T) -> F {
    let bits = magnitude(value);
    let rounded = if high(bits) == 0 {
        low(bits) as F
    } else {
        // The top 64 bits round as the whole does, once their last bit stands for those below it.
        let shift = high(bits).leading_zeros();
        let top = high(bits << shift) | (low(bits << shift) != 0) as u64;
        top as F * (1u64 << (63 - shift)) as F * 2u32 as F
    };
    if value < 0 { -rounded } else { rounded }
}

pub fn wide_from_float<T: Integer, F: Float>(value: F) -> T {
    let unit = TWO_TO_THE_64 as F;
    let units = value.abs() * (1.0 / TWO_TO_THE_64) as F;
    // Each step is exact, and a NaN gives zeros.
    let upper = units as u64;
    let bits: u128 = joined((value.abs() - upper as F * unit) as u64, upper);
    let is_negative = value < 0u32 as F;
    let limit = if is_negative { T::MIN } else { T::MAX };
    if units >= unit || bits > magnitude(limit) {
        limit
    } else {
        negated_if(is_negative, bits as T)
    }
}
