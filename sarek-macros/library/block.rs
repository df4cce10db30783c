//! `block::` reductions, scans, votes and broadcasts.
//!
//! Each subgroup reduces its own values with shuffles, and publishes that part in shared memory.
//! After a barrier the parts are combined one by one, since more shuffles would cost more than a
//! few wide loads.

/// In a block of up to this many threads, it is quicker for each to combine all the parts than to
/// wait at a second barrier.
const FEW_THREADS: u32 = 256;

/// Shared memory of this call's own. `len` is a constant.
pub fn scratch<T>(len: u32) -> &mut [T];

/// Whether this call may run again.
fn is_in_loop() -> bool;

/// The value, which the caller knows to be the same in every thread.
pub fn same_in_block<T>(value: T) -> T;

/// Waits for any threads that are still reading what this call published last time.
pub fn await_readers() {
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
    let most = (block_threads() + 3) / 4;
    publish(part, lane_index() == lane, subgroup_index(), most)
}

/// The first part, combined with those among the first `count` whose position `takes` accepts.
fn fold_parts<T>(
    parts: &[T],
    count: u32,
    takes: impl Fn(u32) -> bool,
    combine: impl Fn(T, T) -> T,
) -> T {
    let mut total = *element(parts, 0);
    let take = |at: u32| {
        let part = *element(parts, at as usize);
        if takes(at) {
            total = combine(total, part);
        }
    };
    // A shader's driver learns `count` only after loops are unrolled, so the usual iterations stand apart.
    let usual = (block_threads() + 31) / 32;
    #[unroll]
    for at in 1..usual {
        if at < count {
            take(at);
        }
    }
    if usual < count {
        #[unroll(1)]
        for at in usual..count {
            take(at);
        }
    }
    total
}

/// Combines the `part` that lane 0 of each subgroup holds. Only if `combine` `is_pure` may several
/// threads work out the result.
fn fold_block<T>(mut part: T, is_pure: bool, combine: impl Fn(T, T) -> T) -> T {
    let count = subgroup_total();
    same_in_block(if count == 1 {
        from_lane(part, 0)
    } else if is_pure && block_threads() <= FEW_THREADS {
        await_readers();
        fold_parts(publish_parts(part, 0), count, |_| true, combine)
    } else {
        // Each of the two barriers also keeps the other's memory from being reused too early.
        let (parts, is_first) = (publish_parts(part, 0), subgroup_index() | lane_index() == 0);
        if is_first {
            part = fold_parts(parts, count, |_| true, combine);
        }
        *element(publish(part, is_first, 0, 1), 0)
    })
}

fn fold_numbers<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    fold_block(fold_subgroup(value, true, &combine), true, combine)
}

/// `own` in the first subgroup, and in the others what `join` makes of all the earlier ones.
/// `scanned` is the subgroup's inclusive scan.
fn after_earlier<T>(
    scanned: T,
    mut own: T,
    combine: impl Fn(T, T) -> T,
    join: impl Fn(T) -> T,
) -> T {
    let (count, id) = (subgroup_total(), subgroup_index());
    if count > 1 {
        await_readers();
        let parts = publish_parts(scanned, lane_count() - 1);
        let earlier = fold_parts(parts, count - 1, |at| at < id, combine);
        if id > 0 {
            own = join(earlier);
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
    fold_block(subgroup_any(test) as u32, true, |a: u32, b: u32| a | b) != 0
}

pub fn block_all(test: bool) -> bool {
    !block_any(!test)
}

pub fn block_sum<T: Number>(value: T) -> T {
    fold_numbers(value, |a: T, b: T| a + b)
}

pub fn block_min<T: Number>(value: T) -> T {
    fold_numbers(value, |a: T, b: T| a.min(b))
}

pub fn block_max<T: Number>(value: T) -> T {
    fold_numbers(value, |a: T, b: T| a.max(b))
}

pub fn block_reduce<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    fold_block(fold_subgroup(value, false, &combine), false, combine)
}

pub fn block_inclusive_scan<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let scanned = subgroup_inclusive_scan(value, &combine);
    after_earlier(scanned, scanned, &combine, |earlier: T| {
        combine(earlier, scanned)
    })
}

pub fn block_exclusive_scan<T>(value: T, identity: T, combine: impl Fn(T, T) -> T) -> T {
    let scanned = subgroup_inclusive_scan(value, &combine);
    let (below, is_first) = (from_below(scanned, 1), lane_index() == 0);
    let own = if is_first { identity } else { below };
    after_earlier(scanned, own, &combine, |earlier: T| {
        if is_first {
            earlier
        } else {
            combine(earlier, below)
        }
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
