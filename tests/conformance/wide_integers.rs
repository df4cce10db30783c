//! `u128`, `i128` and the carrying methods. `sarek-macros` compares each of their methods with std.

use sarek::prelude::*;

use crate::harness::{on_each_device, pairs, singles};

const EDGES: [u128; 8] = [
    0,
    7,
    u64::MAX as u128,
    1 << 64,
    0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834,
    (1 << 127) - 1,
    1 << 127,
    u128::MAX,
];

const MULTIPLIER: u128 = 0xda94_2042_e4dd_58b5_2360_ed05_1fc6_5da4;
const OFFSETS: [i128; 2] = [i128::MIN + 1, -(1 << 70)];

#[device]
fn twice<T: Integer>(x: T) -> T {
    x.wrapping_add(x)
}

agree! {
    for pairs(EDGES, EDGES) => fn unsigned(a: u128, b: u128) -> ([u128; 6], Option<u128>, bool) {
        let results = [
            a.wrapping_mul(MULTIPLIER).wrapping_sub(b),
            a.rotate_left(b as u32),
            a / b,
            a % 0xffff_ffff_0000_0001,
            twice(a),
            a.leading_zeros().into(),
        ];
        (results, a.checked_mul(b), a < b)
    }

    for pairs(EDGES.map(u128::cast_signed), [-1i64, 0, 3, i64::MIN]) => fn signed(a: i128, b: i64) -> [i128; 3] {
        [a >> (b & 127), a / i128::from(b), a.saturating_add(OFFSETS[b as usize % 2])]
    }

    for singles(EDGES) => fn floats(a: u128) -> (f32, f64, i128) {
        (a as f32, a as i128 as f64, -(a as f32) as i128)
    }

    for pairs(EDGES, EDGES) => fn messages(a: u128, b: u128) -> u8 {
        assert_eq!(a as i128, b as i128, "{a:#x}");
        a as u8
    }

    for pairs([0, 5, u64::MAX], [1, u64::MAX]) => fn carries(a: u64, b: u64) -> (u64, u64, (u64, bool)) {
        let (low, high) = a.carrying_mul_add(b, a, b);
        (low, high, low.borrowing_sub(high, true))
    }
}

#[kernel]
fn accumulate(#[each] term: u64, #[each] sum: &mut u128) {
    *sum += u128::from(term) * u128::from(term);
}

#[test]
fn ptx_uses_the_carry_flag() {
    let ptx = accumulate::compiled().ptx();
    assert!(
        ptx.contains(".version 4.3") && ptx.contains("addc.u64"),
        "{ptx}"
    );
}

#[kernel(block = 8)]
fn total(scale: u128, x: &[u128], sum: &mut [(u8, u128)]) {
    let all = block::sum(x[thread_id().x] >> 8);
    if thread_id().x == 0 {
        sum[0] = (1, all.wrapping_mul(scale));
    }
}

#[test]
fn arguments_elements_and_collectives() {
    let sum: u128 = EDGES.iter().map(|x| x >> 8).sum();
    on_each_device(|gpu| {
        let mut found = gpu.zeros(1)?;
        total::launch(
            gpu,
            Grid::blocks(1),
            MULTIPLIER,
            &gpu.upload(&EDGES)?,
            &mut found,
        )?;
        assert_eq!(found.to_vec()?, [(1, sum.wrapping_mul(MULTIPLIER))]);
        Ok(())
    });
}
