//! Iterators over more items than a loop could visit. An optimised build on the host takes constant
//! time for each, but a debug build does not, so the expected values are closed forms.

use sarek::prelude::*;

use crate::harness::on_each_device;

#[kernel]
fn jumps(#[each] n: u64, #[each] found: &mut [Option<u64>; 11]) {
    let far = n as usize;
    *found = [
        (0..u64::MAX).step_by(3).nth(far),
        (0..n).step_by(3).last(),
        Some((0..n).step_by(3).count() as u64),
        (0..n).rev().last(),
        (0..n).map(|item| item * 2).last(),
        (0..u64::MAX).map(|item| item * 2).nth(far),
        (5..n).zip(0..n).last().map(|(a, b)| a + b),
        [1, 2, n]
            .iter()
            .zip(0..usize::MAX)
            .next_back()
            .map(|(a, b)| a + b as u64),
        (0..7).cycle().nth(far),
        Some(std::iter::repeat(1u8).take(far).count() as u64),
        Some((0..n).sum()),
    ];
}

#[test]
fn take_constant_time() {
    let n = (1u64 << 50) + 3;
    let sum = (u128::from(n) * u128::from(n - 1) / 2) as u64;
    let expected = [
        3 * n,
        (n - 1) / 3 * 3,
        n.div_ceil(3),
        0,
        2 * (n - 1),
        2 * n,
        2 * n - 7,
        n + 2,
        n % 7,
        n,
        sum,
    ];
    on_each_device(|gpu| {
        // The `checked` device runs a kernel as a debug build does.
        if gpu.backend() == sarek::Backend::Checked {
            return Ok(());
        }
        let mut found = gpu.zeros(1)?;
        jumps::launch(gpu, &gpu.upload(&[n])?, &mut found)?;
        assert_eq!(found.to_vec()?, [expected.map(Some)], "on {gpu}");
        Ok(())
    });
}
