//! `#[each]` kernels, whose threads take several elements, at every kind of length and view.

use std::fmt::Debug;

use sarek::Element;
use sarek::prelude::*;

use crate::harness::on_each_device;

/// Lengths at and around whole blocks of 256 threads with 4 or 16 elements each.
const LENGTHS: [usize; 6] = [1, 255, 1024, 1025, 4096, 9001];

/// Compares `launch` with `host` on views of each length, and checks that nothing around them changes.
fn check<X, Y>(
    input: impl Fn(usize) -> X,
    output: impl Fn(usize) -> Y,
    host: impl Fn(usize, X, &mut Y),
    launch: impl Fn(&Device, &sarek::Slice<X>, &mut sarek::Slice<Y>) -> sarek::Result<()>,
) where
    X: Element + Copy,
    Y: Element + PartialEq + Debug,
{
    on_each_device(|gpu| {
        for len in LENGTHS {
            for (from, to) in [(0, 0), (16, 32), (1, 0), (0, 3)] {
                let x: Vec<X> = (0..len + 40).map(&input).collect();
                let mut expected: Vec<Y> = (0..len + 40).map(&output).collect();
                let (source, mut result) = (gpu.upload(&x)?, gpu.upload(&expected)?);
                launch(
                    gpu,
                    &source.view(from..from + len)?,
                    &mut result.view_mut(to..to + len)?,
                )?;
                (0..len).for_each(|i| host(i, x[from + i], &mut expected[to + i]));
                assert!(
                    result.to_vec()? == expected,
                    "{len} elements, from {from} to {to}"
                );
            }
        }
        Ok(())
    });
}

#[kernel]
fn axpy(a: f32, #[each] x: f32, #[each] y: &mut f32) {
    *y += a * x + global_id().x as f32;
}

#[test]
fn floats_move_sixteen_bytes_at_a_time() {
    check(
        |i| i as f32 / 7.0,
        |i| 1.0 / (i + 1) as f32,
        |i, x, y| *y += 0.3 * x + i as f32,
        |gpu, x, y| axpy::launch(gpu, 0.3, x, y),
    );
    let compiled = axpy::compiled();
    assert_eq!(compiled.elements_per_thread(), 4);
    assert!(compiled.ptx().contains("st.global.v4.f32") && compiled.glsl().contains("vec4"));
}

#[device]
fn churn(x: u32) -> u32 {
    let once = |x: u32| (x ^ x >> 7) * 0x9e37_79b9 + 1;
    let four = |x| once(once(once(once(x))));
    let sixteen = |x| four(four(four(four(x))));
    sixteen(sixteen(sixteen(sixteen(x))))
}

#[kernel]
fn long(#[each] x: u32, #[each] y: &mut u32) {
    *y += churn(x) + global_id().x as u32;
}

#[test]
fn a_long_body_takes_two_runs_of_elements() {
    check(
        |i| i as u32 * 3,
        |i| i as u32,
        |i, x, y| *y += churn(x) + i as u32,
        |gpu, x, y| long::launch(gpu, x, y),
    );
    assert_eq!(long::compiled().elements_per_thread(), 8);
}

#[kernel]
fn brighten(#[each] x: i8, #[each] y: &mut u16) {
    if x < 0 {
        return;
    }
    *y = y.wrapping_mul(x as u16);
}

#[test]
fn narrow_elements_that_are_skipped_keep_their_values() {
    check(
        |i| (i * 37) as i8,
        |i| (i * 1031) as u16,
        |_, x, y| *y = if x < 0 { *y } else { y.wrapping_mul(x as u16) },
        |gpu, x, y| brighten::launch(gpu, x, y),
    );
}

#[kernel]
fn spread(#[each] x: [f32; 3], #[each] y: &mut (u32, f32, u8)) {
    y.1 = x[global_id().x % 3];
    y.2 ^= x[0] as u8;
}

#[kernel]
fn pick(#[each] x: f64, #[each] y: &mut [i32; 3]) {
    y[global_id().x % 3] = x as i32;
}

#[test]
fn aggregates_keep_the_fields_that_are_not_written() {
    check(
        |i| [i as f32 / 40.0, -1.5, i as f32],
        |i| (i as u32, 0.5, i as u8),
        |i, x, y| (y.1, y.2) = (x[i % 3], y.2 ^ x[0] as u8),
        |gpu, x, y| spread::launch(gpu, x, y),
    );
    check(
        |i| i as f64 * -1.5,
        |i| [i as i32; 3],
        |i, x, y| y[i % 3] = x as i32,
        |gpu, x, y| pick::launch(gpu, x, y),
    );
}

#[kernel]
fn share(#[each] x: u32, #[each] y: &mut u32) {
    *y = 1000 / x;
}

#[test]
fn only_an_element_that_exists_can_fault() {
    on_each_device(|gpu| {
        for len in [5, 2048, 2051] {
            let mut x = vec![8; len + 1];
            x[len] = 0;
            let mut y = gpu.zeros::<u32>(len)?;
            share::launch(gpu, &gpu.upload(&x)?.view(..len)?, &mut y)?;
            assert_eq!(y.to_vec()?, vec![125; len]);
            x[len - 2] = 0;
            share::launch(gpu, &gpu.upload(&x)?.view(..len)?, &mut y)?;
            let error = gpu.sync().unwrap_err().to_string();
            assert!(error.contains("attempt to divide by zero"), "{error}");
        }
        Ok(())
    });
}
