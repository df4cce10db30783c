//! Ids, shared memory, barriers and atomics.

use sarek::prelude::*;

use crate::data::geometry::Shape;
use crate::harness::on_each_device;

#[test]
fn ids_in_three_axes() {
    #[kernel(block = (4, 3, 2))]
    fn ids(out: &mut [[usize; 12]]) {
        let (g, t, b, d, n) = (
            global_id(),
            thread_id(),
            block_id(),
            block_dim(),
            grid_dim(),
        );
        let at = (g.z * n.y * d.y + g.y) * n.x * d.x + g.x;
        out[at] = [t.x, t.y, t.z, b.x, b.y, b.z, d.x, d.y, d.z, n.x, n.y, n.z];
    }
    let axes = |at: usize| (at % 8, at / 8 % 9, at / 72);
    let expected = (0..8 * 9 * 4)
        .map(axes)
        .map(|(x, y, z)| [x % 4, y % 3, z % 2, x / 4, y / 3, z / 2, 4, 3, 2, 2, 3, 2]);
    let expected: Vec<_> = expected.collect();
    on_each_device(|gpu| {
        let mut out = gpu.zeros(expected.len())?;
        ids::launch(gpu, Grid::threads((5, 9, 3)), &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[device]
const TILE: usize = 16;

#[test]
fn a_tiled_transpose() {
    #[kernel(block = (TILE, TILE))]
    fn transpose(n: usize, src: &[f32], dst: &mut [f32]) {
        let tile = shared::<[[f32; TILE + 1]; TILE]>();
        let (t, b) = (thread_id(), block_id());
        tile[t.y][t.x] = src[(b.y * TILE + t.y) * n + b.x * TILE + t.x];
        barrier();
        dst[(b.x * TILE + t.y) * n + b.y * TILE + t.x] = tile[t.x][t.y];
    }
    let n = 3 * TILE;
    let src: Vec<_> = (0..n * n).map(|at| at as f32).collect();
    let expected: Vec<_> = (0..n * n).map(|at| src[at % n * n + at / n]).collect();
    on_each_device(|gpu| {
        let mut dst = gpu.zeros(n * n)?;
        transpose::launch(gpu, Grid::threads((n, n)), n, &gpu.upload(&src)?, &mut dst)?;
        assert_eq!(dst.to_vec()?, expected);
        Ok(())
    });
}

/// The sum of every thread's `value`.
#[device]
fn block_sum(value: u64) -> u64 {
    let (sums, t) = (shared::<[u64; 64]>(), thread_id().x);
    sums[t] = value;
    let mut stride = block_dim().x / 2;
    while stride > 0 {
        barrier();
        if t < stride {
            sums[t] += sums[t + stride];
        }
        stride /= 2;
    }
    barrier();
    sums[0]
}

#[device]
fn at_most(value: u64, limit: u64) -> u64 {
    if value > limit {
        return limit;
    }
    value
}

#[test]
fn each_call_of_a_helper_has_its_own_shared_memory() {
    #[kernel(block = 64)]
    fn moments(x: &[u64], out: &mut [(u64, u64)]) {
        let value = at_most(x.get(global_id().x).copied().unwrap_or(0), 100);
        let both = (block_sum(value), block_sum(value * value));
        if thread_id().x > 0 {
            return;
        }
        out[block_id().x] = both;
    }
    let x: Vec<u64> = (0..150).collect();
    let sums = |block: &[u64]| {
        block
            .iter()
            .map(|x| *x.min(&100))
            .fold((0, 0), |sum, x| (sum.0 + x, sum.1 + x * x))
    };
    on_each_device(|gpu| {
        let mut out = gpu.zeros(3)?;
        moments::launch(gpu, Grid::threads(x.len()), &gpu.upload(&x)?, &mut out)?;
        assert_eq!(out.to_vec()?, x.chunks(64).map(sums).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_scan_between_two_launch_sized_arrays() {
    #[kernel(block = 32)]
    fn scan(data: &mut [u32], #[shared] mut from: &mut [u32], #[shared] spare: &mut [u32]) {
        let (t, n) = (thread_id().x, data.len());
        from = &mut from[..n];
        let (mut from, mut to) = (from, &mut spare[..n]);
        for i in (t..n).step_by(32) {
            from[i] = data[i];
        }
        for level in 0..n.next_power_of_two().ilog2() {
            barrier();
            for i in (t..n).step_by(32) {
                to[i] = from[i] + i.checked_sub(1 << level).map_or(0, |left| from[left]);
            }
            (from, to) = (to, from);
        }
        for i in (t..n).step_by(32) {
            data[i] = from[i];
        }
    }
    on_each_device(|gpu| {
        for n in [1u32, 5, 100] {
            let mut data = gpu.upload(&(1..=n).collect::<Vec<_>>())?;
            scan::launch(gpu, Grid::blocks(1), &mut data, n as usize, 100)?;
            assert_eq!(
                data.to_vec()?,
                (1..=n).map(|i| i * (i + 1) / 2).collect::<Vec<_>>()
            );
        }
        Ok(())
    });
}

#[test]
fn enums_and_narrow_fields_in_shared_memory() {
    #[kernel(block = 3)]
    fn rotate(data: &mut [(Shape, u8)], #[shared] sized: &mut [(i16, [f64; 2])], out: &mut [f64]) {
        let (fixed, t) = (shared::<[(Shape, u8); 3]>(), thread_id().x);
        fixed[t] = data[t];
        sized[t] = (-(t as i16), [0.5, t as f64]);
        barrier();
        data[t] = fixed[(t + 1) % 3];
        let (whole, parts) = sized[sized.len() - 1 - t];
        out[t] = f64::from(whole) + parts[0] * parts[1];
    }
    let mut values = [
        (Shape::Circle(1.0), 1),
        (Shape::Point, 2),
        (Shape::Circle(3.0), 255),
    ];
    let before = values;
    values.rotate_left(1);
    on_each_device(|gpu| {
        let (mut data, mut out) = (gpu.upload(&before)?, gpu.zeros(3)?);
        rotate::launch(gpu, Grid::blocks(1), &mut data, 3, &mut out)?;
        assert_eq!(
            (data.to_vec()?, out.to_vec()?),
            (values.to_vec(), vec![-1.0, -0.5, 0.0])
        );
        Ok(())
    });
}

macro_rules! atomics {
    ($($module:ident: $ty:ident, |$cells:ident, $value:ident| $own:block)*) => {$(
        mod $module {
            use super::*;

            /// Updates that give one result in any order.
            #[device]
            fn update($cells: &[Atomic<$ty>], thread: usize) {
                let $value = (thread * 37 % 101) as $ty - 20 as $ty;
                $cells[0].fetch_add($value);
                $cells[1].fetch_sub($value);
                $cells[2].fetch_min($value);
                $cells[3].fetch_max($value);
                let mut seen = $cells[4].load();
                while let Err(found) = $cells[4].compare_exchange(seen, seen + $value) {
                    seen = found;
                }
                $cells[5].fetch_add($cells[6].swap(3 as $ty));
                $own
            }

            #[kernel(block = 64)]
            fn in_a_buffer(cells: &[Atomic<$ty>]) {
                update(cells, global_id().x);
            }

            #[kernel(block = 192)]
            fn in_shared_memory(data: &mut [$ty]) {
                let (cells, t) = (shared::<[Atomic<$ty>; 10]>(), thread_id().x);
                if t < 10 {
                    cells[t].store(data[t]);
                }
                barrier();
                update(cells, t);
                barrier();
                if t < 10 {
                    data[t] = cells[t].load();
                }
            }

            #[test]
            fn agree_with_the_host() {
                let start = [1, 2, 30, 4, 5, 6, 7, 127, 0, 9].map(|value| value as $ty);
                let cells = start.map(Atomic::new);
                (0..192).for_each(|thread| update(&cells, thread));
                let expected = cells.map(|cell| cell.load());
                on_each_device(|gpu| {
                    let (mut global, mut local) = (gpu.upload(&start)?, gpu.upload(&start)?);
                    in_a_buffer::launch(gpu, Grid::blocks(3), &mut global)?;
                    assert_eq!(global.to_vec()?, expected);
                    if size_of::<$ty>() == 8 && !gpu.info().features.shared_atomics64 {
                        let refusal = in_shared_memory::launch(gpu, Grid::blocks(1), &mut local).unwrap_err();
                        assert!(refusal.to_string().contains("shaderSharedInt64Atomics"), "{refusal}");
                        return Ok(());
                    }
                    in_shared_memory::launch(gpu, Grid::blocks(1), &mut local)?;
                    assert_eq!(local.to_vec()?, expected);
                    Ok(())
                });
            }
        }
    )*};
}

macro_rules! integer_atomics {
    ($($module:ident: $ty:ident),*) => {
        atomics!($($module: $ty, |cells, value| {
            cells[7].fetch_and(value | 0x31);
            cells[8].fetch_or(value & 0x55);
            cells[9].fetch_xor(value);
        })*);
    };
}

integer_atomics!(atomic_u32: u32, atomic_i32: i32, atomic_u64: u64, atomic_i64: i64);
atomics!(atomic_f32: f32, |cells, value| {});
