//! Accesses to neighbouring scalars, which become wide ones.

use sarek::prelude::*;

use crate::harness::on_each_device;

#[kernel(block = 32)]
fn reverse_quads(x: &[[f32; 4]], y: &mut [[f32; 4]]) {
    let (tile, t) = (shared::<[[f32; 4]; 32]>(), thread_id().x);
    tile[t] = x[t];
    barrier();
    let [a, b, c, d] = tile[31 - t];
    y[t] = [d, c, b, a];
}

#[test]
fn elements_of_sixteen_bytes_move_in_one_access() {
    let ptx = reverse_quads::compiled().ptx();
    for access in ["ld.global.nc.v4", "st.global.v4"] {
        assert!(ptx.contains(access), "{access}: {ptx}");
    }
    let x: Vec<[f32; 4]> = (0..33)
        .map(|i| [0, 1, 2, 3].map(|k| (4 * i + k) as f32))
        .collect();
    on_each_device(|gpu| {
        let mut y = gpu.zeros::<[f32; 4]>(32)?;
        reverse_quads::launch(gpu, Grid::blocks(1), &gpu.upload(&x)?.view(1..)?, &mut y)?;
        let expected = x[1..].as_flattened().iter().rev();
        assert!(y.to_vec()?.as_flattened().iter().eq(expected));
        Ok(())
    });
}

#[kernel(block = 32)]
fn sum_fours(n: usize, x: &[u32], y: &mut [u32]) {
    let (t, row) = (thread_id().x, block_id().x);
    let first = row * n + 4 * t;
    let four = &x[first..first + 4];
    y[global_id().x] = four[0] + 2 * four[1] + 3 * four[2] + 4 * four[3];
}

#[test]
fn runs_of_scalars_are_right_whether_or_not_they_are_aligned() {
    let x: Vec<u32> = (0..600).map(|i| i * i).collect();
    on_each_device(|gpu| {
        for (n, start) in [(128, 0), (128, 1), (129, 0), (130, 2)] {
            let mut y = gpu.zeros::<u32>(128)?;
            sum_fours::launch(
                gpu,
                Grid::blocks(4),
                n,
                &gpu.upload(&x)?.view(start..)?,
                &mut y,
            )?;
            let sum = |i: usize| {
                (0..4)
                    .map(|k| (k as u32 + 1) * x[start + i / 32 * n + i % 32 * 4 + k])
                    .sum()
            };
            assert_eq!(y.to_vec()?, (0..128).map(sum).collect::<Vec<u32>>());
        }
        Ok(())
    });
}

#[kernel]
fn drift(points: &mut [(f32, u32, f32, f32)]) {
    let point = &mut points[global_id().x];
    (point.0, point.2, point.3) = (point.2, point.3, point.0 + 1.0);
}

#[test]
fn a_field_that_is_not_written_keeps_its_bits() {
    assert!(drift::compiled().ptx().contains("st.global.v4"));
    // As floats, these would be signalling NaNs.
    let points = (0..256).map(|i| (i as f32, 0x7f80_0001 + i, 0.5, -2.0));
    on_each_device(|gpu| {
        let mut moved = gpu.upload(&points.clone().collect::<Vec<_>>())?;
        drift::launch(gpu, Grid::threads(256), &mut moved)?;
        let expected = points.clone().map(|(a, bits, b, c)| (b, bits, c, a + 1.0));
        assert!(moved.to_vec()?.into_iter().eq(expected));
        Ok(())
    });
}
