//! Long loops give Rust's result. A driver that limits a thread's iterations may give a fault
//! instead, and never another value.

use sarek::prelude::*;

use crate::harness::{Outcome, on_device, on_each_device};

/// Whether this is the fault of a thread whose loop the driver ended early.
pub fn is_cut_short(outcome: &Outcome) -> bool {
    outcome
        .as_ref()
        .is_err_and(|message| message.contains("ended a loop early"))
}

/// No one loop need be long for their sum to be, and the function may return from inside them.
#[device]
fn churn(outer: u32, inner: u32, returns: bool) -> u32 {
    let mut x = 1u32;
    for round in 0..outer {
        for _ in 0..inner {
            x = x.rotate_left(7).wrapping_mul(5).wrapping_add(1);
        }
        if returns && round + 1 == outer {
            return !x;
        }
    }
    x
}

#[kernel]
fn churn_each(#[each] input: (u32, u32, bool), #[each] output: &mut u32) {
    *output = churn(input.0, input.1, input.2);
}

#[kernel(block = 32)]
fn churn_then_wait(input: &[(u32, u32, bool)], output: &mut [u32]) {
    let (outer, inner, returns) = input[0];
    let is_last = thread_id().x == 31;
    let x = churn(if is_last { outer } else { 1 }, inner, returns);
    barrier();
    if !is_last {
        return;
    }
    output[0] = x;
}

#[test]
fn a_long_loop_gives_its_value_or_a_fault() {
    on_each_device(|gpu| {
        let limit = gpu.quirks()?.loop_limit;
        let near_limit = (65_528..65_538).map(|inner| (1, inner));
        let shapes = [(3, 1_000), (1, 600_000), (1_000, 1_000), (100_000, 1)];
        for (outer, inner) in near_limit.chain(shapes) {
            for returns in [false, true] {
                let input = gpu.upload(&[(outer, inner, returns)])?;
                let each = on_device(gpu, 1, |out| churn_each::launch(gpu, &input, out))?;
                let block = Grid::blocks(1);
                let waited = on_device(gpu, 1, |out| {
                    churn_then_wait::launch(gpu, block, &input, out)
                })?;
                let may_be_cut = limit.is_some_and(|limit| outer * inner > limit / 2);
                for found in [&each[0], &waited[0]] {
                    if !(may_be_cut && is_cut_short(found)) {
                        let expected = churn(outer, inner, returns).to_string();
                        assert_eq!(*found, Ok(expected), "{outer} x {inner} on {gpu}");
                    }
                }
            }
        }
        Ok(())
    });
}
