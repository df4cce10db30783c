//! `subgroup::` shuffles and votes, and the reductions and scans that are built from them.
//!
//! No loop runs over the subgroup's width, so a target that knows the width is left with
//! straight-line code.

/// The width: a power of two from 4 to 64.
pub fn lane_count() -> u32;
/// Less than the width in a last subgroup that the block does not fill.
fn lanes_present() -> u32;
pub fn lane_index() -> u32;
pub fn subgroup_index() -> u32;
pub fn subgroup_total() -> u32;
pub fn block_threads() -> u32;

// Each gives another lane's value, or the thread's own if there is no such lane.
pub fn from_lane<T>(value: T, lane: u32) -> T;
pub fn from_xor<T>(value: T, mask: u32) -> T;
pub fn from_below<T>(value: T, delta: u32) -> T;
fn from_above<T>(value: T, delta: u32) -> T;

pub fn subgroup_any(test: bool) -> bool;
pub fn subgroup_all(test: bool) -> bool;
pub fn subgroup_ballot(test: bool) -> u64;

/// The value, which the caller knows to be the same in every lane.
fn same_in_subgroup<T>(value: T) -> T;

/// Whether the block fills its last subgroup.
fn are_full() -> bool {
    block_threads() & 63 == 0 || block_threads() & (lane_count() - 1) == 0
}

/// Calls `step` with each power of two below the width.
fn each_distance(step: impl Fn(u32)) {
    let step = |distance: u32| {
        if distance < block_threads() && (distance < 4 || distance < lane_count()) {
            step(distance);
        }
    };
    step(1);
    step(2);
    step(4);
    step(8);
    step(16);
    step(32);
}

/// Gives lane 0 the combined values of its subgroup.
///
/// If `combine` `commutes`, every lane of a full subgroup gets that result. Otherwise it only ever
/// joins neighbouring runs of lanes, in order.
pub fn fold_subgroup<T>(mut value: T, commutes: bool, combine: impl Fn(T, T) -> T) -> T {
    let (lane, are_full) = (lane_index(), are_full());
    each_distance(|distance| {
        let other = from_xor(value, distance);
        if (commutes || lane & (2 * distance - 1) == 0)
            && (are_full || lane ^ distance < lanes_present())
        {
            value = combine(value, other);
        }
    });
    value
}

/// Gives every lane the combined values. `may_differ` says, alike in every lane, whether their
/// results can differ because each took the operands in another order.
fn fold_for_all<T>(value: T, combine: impl Fn(T, T) -> T, may_differ: impl Fn(T) -> bool) -> T {
    let mut total = fold_subgroup(value, true, combine);
    if !are_full() || same_in_subgroup(may_differ(total)) {
        total = from_lane(total, 0);
    }
    same_in_subgroup(total)
}

/// Whether `min` and `max` may have chosen this among equals: it is a float's zero, or a NaN.
fn is_one_of_equals<T: Number>(value: T) -> bool {
    is_floating::<T>() && !(value < T::ZERO || value > T::ZERO)
}

pub fn subgroup_size() -> usize {
    lane_count() as usize
}

pub fn subgroup_lane() -> usize {
    lane_index() as usize
}

pub fn subgroup_id() -> usize {
    subgroup_index() as usize
}

pub fn subgroup_count() -> usize {
    subgroup_total() as usize
}

/// The number as a `u32`, which is past every lane if `number` is.
fn clamped(number: usize) -> u32 {
    number.min(64) as u32
}

pub fn subgroup_shuffle<T>(value: T, lane: usize) -> T {
    from_lane(value, clamped(lane))
}

pub fn subgroup_shuffle_xor<T>(value: T, mask: usize) -> T {
    from_xor(value, clamped(mask))
}

pub fn subgroup_shuffle_up<T>(value: T, delta: usize) -> T {
    from_below(value, clamped(delta))
}

pub fn subgroup_shuffle_down<T>(value: T, delta: usize) -> T {
    from_above(value, clamped(delta))
}

// Under `fast_math`, a lane may fuse the first addition with a product of its own.
pub fn subgroup_sum<T: Number>(value: T) -> T {
    fold_for_all(
        value,
        |a: T, b: T| a + b,
        |_| is_floating::<T>() && has_fast_math(),
    )
}

pub fn subgroup_min<T: Number>(value: T) -> T {
    fold_for_all(value, |a: T, b: T| a.min(b), is_one_of_equals)
}

pub fn subgroup_max<T: Number>(value: T) -> T {
    fold_for_all(value, |a: T, b: T| a.max(b), is_one_of_equals)
}

pub fn subgroup_reduce<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    same_in_subgroup(from_lane(fold_subgroup(value, false, combine), 0))
}

pub fn subgroup_inclusive_scan<T>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    let lane = lane_index();
    each_distance(|distance| {
        let earlier = from_below(value, distance);
        if lane >= distance {
            value = combine(earlier, value);
        }
    });
    value
}

pub fn subgroup_exclusive_scan<T>(value: T, identity: T, combine: impl Fn(T, T) -> T) -> T {
    let earlier = from_below(subgroup_inclusive_scan(value, combine), 1);
    if lane_index() == 0 { identity } else { earlier }
}

pub fn subgroup_inclusive_sum<T: Number>(value: T) -> T {
    subgroup_inclusive_scan(value, |a: T, b: T| a + b)
}

pub fn subgroup_exclusive_sum<T: Number>(value: T) -> T {
    if is_floating::<T>() {
        subgroup_exclusive_scan(value, T::ZERO, |a: T, b: T| a + b)
    } else {
        subgroup_inclusive_sum(value) - value
    }
}
