//! What the threads of a block do together. Each subgroup works out its part and publishes it, and
//! then every subgroup combines the parts in the same way, so one barrier is enough.

/// A quotient with no check of the divisor.
fn div(dividend: u32, divisor: u32) -> u32;

fn quotient_up(dividend: u32, divisor: u32) -> u32 {
    div(dividend + (divisor - 1), divisor)
}

/// Shared memory of this call's own. `len` is a constant.
fn scratch<T>(len: u32) -> &mut [T];

/// Whether this call may run again.
fn is_in_loop() -> bool;

/// The value, which the caller knows to be the same in every thread.
fn same_in_block<T>(value: T) -> T;

/// Waits for any threads that are still reading what this call published last time.
fn await_readers() {
    if is_in_loop() {
        barrier();
    }
}

/// Shared memory that holds the value of each thread that `writes`, at that thread's `index`.
fn publish<T>(value: T, writes: bool, index: u32, len: u32) -> &[T] {
    let slots = scratch::<T>(len);
    if writes {
        *element(slots, index as usize) = value;
    }
    barrier();
    slots
}

/// The part that each subgroup holds in this lane.
fn publish_parts<T>(part: T, lane: u32) -> &[T] {
    let most = quotient_up(block_threads(), 4);
    publish(part, lane_index() == lane, subgroup_index(), most)
}

/// How many parts a lane takes, so that even the shortest subgroup covers them all.
fn parts_per_lane() -> u32 {
    let count = subgroup_total();
    quotient_up(count, block_threads() - (count - 1) * lane_count())
}

/// This lane's share of the first `count` parts, combined. A lane with no share gets the last part.
fn fold_share<T>(parts: &[T], count: u32, combine: impl Fn(T, T) -> T) -> T {
    let share = parts_per_lane();
    let first = lane_index() * share;
    let mut total = *element(parts, first.min(count - 1) as usize);
    if share > 1 {
        for at in first + 1..count.min(first + share) {
            total = combine(total, *element(parts, at as usize));
        }
    }
    total
}

/// Gives lane 0 the first `count` parts, combined.
fn fold_parts<T>(parts: &[T], count: u32, operator: (bool, impl Fn(T, T) -> T)) -> T {
    let share = parts_per_lane();
    let lanes = (quotient_up(subgroup_total(), share), |lane: u32| {
        lane * share < count
    });
    fold_lanes(fold_share(parts, count, &operator.1), lanes, operator)
}

/// `combine` commutes, and depends on nothing but its operands.
fn fold_block<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (mut total, count) = (fold_subgroup(value, (true, &combine)), subgroup_total());
    if count > 1 {
        await_readers();
        total = fold_parts(publish_parts(total, 0), count, (true, &combine));
    }
    same_in_block(from_lane(total, 0))
}

/// Puts all earlier subgroups in front of `own`. `scanned` is the subgroup's inclusive scan.
fn after_earlier<T>(scanned: T, mut own: T, combine: impl Fn(T, T) -> T, join: impl Fn(T) -> T) -> T {
    if subgroup_total() > 1 {
        await_readers();
        let (parts, id) = (publish_parts(scanned, lane_count() - 1), subgroup_index());
        if id > 0 {
            own = join(from_lane(fold_parts(parts, id, (false, combine)), 0));
        }
    }
    own
}

pub fn block_broadcast<T>(value: T, thread: usize) -> T {
    let threads = block_threads() as usize;
    assert!(
        thread < threads,
        "a block of {threads} threads has no thread {thread} to broadcast from"
    );
    let (id, extent) = (thread_id(), block_dim());
    let index = (id.z * extent.y + id.y) * extent.x + id.x;
    // With the barrier under a test of `thread`, a `thread` that may differ is a compile error.
    if thread < threads {
        await_readers();
        same_in_block(*element(publish(value, index == thread, 0, 1), 0))
    } else {
        same_in_block(value)
    }
}

pub fn block_any(test: bool) -> bool {
    let (mut found, count) = (subgroup_any(test), subgroup_total());
    if count > 1 {
        await_readers();
        found = subgroup_any(fold_share(publish_parts(found, 0), count, |a: bool, b: bool| a | b));
    }
    same_in_block(found)
}

pub fn block_all(test: bool) -> bool {
    !block_any(!test)
}

pub fn block_sum<T: Number>(value: T) -> T {
    fold_block(value, |a: T, b: T| a + b)
}

pub fn block_min<T: Number>(value: T) -> T {
    fold_block(value, |a: T, b: T| a.min(b))
}

pub fn block_max<T: Number>(value: T) -> T {
    fold_block(value, |a: T, b: T| a.max(b))
}

// A user's closure may give each subgroup another result, so only the first combines the parts.
// Each of the two barriers also keeps the other's memory from being reused too early.
pub fn block_reduce<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (mut total, count) = (fold_subgroup(value, (false, &combine)), subgroup_total());
    same_in_block(if count > 1 {
        let (parts, is_first) = (publish_parts(total, 0), subgroup_index() == 0);
        if is_first {
            total = fold_parts(parts, count, (false, &combine));
        }
        *element(publish(total, is_first && lane_index() == 0, 0, 1), 0)
    } else {
        from_lane(total, 0)
    })
}

pub fn block_inclusive_scan<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let scanned = subgroup_inclusive_scan(value, &combine);
    after_earlier(scanned, scanned, &combine, |earlier: T| combine(earlier, scanned))
}

pub fn block_exclusive_scan<T>(value: T, identity: T, combine: impl Fn(T, T) -> T) -> T {
    let scanned = subgroup_inclusive_scan(value, &combine);
    let (below, is_first) = (from_below(scanned, 1), lane_index() == 0);
    let own = if is_first { identity } else { below };
    after_earlier(scanned, own, &combine, |earlier: T| {
        if is_first { earlier } else { combine(earlier, below) }
    })
}

pub fn block_inclusive_sum<T: Number>(value: T) -> T {
    block_inclusive_scan(value, |a: T, b: T| a + b)
}

pub fn block_exclusive_sum<T: Number>(value: T) -> T {
    if is_floating::<T>() {
        block_exclusive_scan(value, T::ZERO, |a: T, b: T| a + b)
    } else {
        block_inclusive_sum(value) - value
    }
}
