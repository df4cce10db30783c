//! Looks keys up in a hash table with linear probing. An empty slot holds zero.

use crate::prelude::*;

#[device]
fn hash(mut key: u64) -> u64 {
    key = (key ^ (key >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    key = (key ^ (key >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ (key >> 33)
}

#[kernel]
fn hash_lookup(
    n: usize,
    capacity: usize,
    keys: &[u64],
    values: &[u32],
    queries: &[u64],
    found: &mut [u32],
) {
    let i = global_id().x;
    if i >= n {
        return;
    }
    let mask = capacity - 1;
    let key = queries[i];
    let mut slot = mask & hash(key) as usize;
    while keys[slot] != key && keys[slot] != 0 {
        slot = mask & (slot + 1);
    }
    found[i] = if keys[slot] == key {
        values[slot]
    } else {
        u32::MAX
    };
}

pub fn draft(scale: Scale) -> Draft {
    let (n, capacity) = scale.pick((600, 256), (6_000_000, 1 << 20));
    let mut keys = vec![0; capacity];
    for key in 1..capacity as u64 / 2 {
        let mut slot = hash(key) as usize % capacity;
        while keys[slot] != 0 {
            slot = (slot + 1) % capacity;
        }
        keys[slot] = key;
    }
    Draft::threads(hash_lookup::compiled(), n)
        .ints([n, capacity])
        .indexed(capacity, |slot, _| keys[slot])
        .input(capacity, |rng| rng.u32(..))
        .input(n, |rng| rng.u64(1..capacity as u64))
        .output::<u32>(n)
}
