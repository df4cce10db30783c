//! The sum of a range of integers, by the closed form of an arithmetic series.

/// `low + ... + high` for `low <= high`, wrapped, and whether it overflowed.
fn unsigned_series<U: Unsigned>(low: U, high: U) -> (U, bool) {
    // There are `steps + 1` terms. Above `low`, they add up to `steps * (steps + 1) / 2`.
    let steps = high - low;
    let (rises, rises_overflow) = (steps / 2 + steps % 2).overflowing_mul(steps | 1);
    let (bases, bases_overflow) = low.overflowing_mul(steps);
    let (rest, rest_overflows) = bases.overflowing_add(rises);
    let (sum, sum_overflows) = rest.overflowing_add(low);
    (
        sum,
        rises_overflow | bases_overflow | rest_overflows | sum_overflows,
    )
}

/// Whether `low + ... + high` is above `limit`, with all three taken as unsigned.
fn exceeds<T: Integer>(low: T, high: T, limit: T) -> bool {
    let (sum, overflowed) = unsigned_series(low as T::Unsigned, high as T::Unsigned);
    overflowed | (sum > limit as T::Unsigned)
}

/// `first + ... + last` for `first <= last`, wrapped. The `checked` device faults if adding the
/// terms in order would overflow.
pub fn series<T: Integer>(first: T, last: T) -> T {
    // The running sum is least after the negative terms, and then those cancel positive terms.
    let uncancelled = if first < 0 {
        (-1 - first).saturating_add(2)
    } else {
        first
    };
    let is_too_low = (first < 0) & exceeds(-last.min(-1), -first, T::MIN);
    let is_too_high = (uncancelled <= last) & exceeds(uncancelled, last, T::MAX);
    must_fit_add(T::MAX, (is_too_low | is_too_high) as T);
    unsigned_series(first as T::Unsigned, last as T::Unsigned).0 as T
}
