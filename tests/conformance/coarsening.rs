//! Ordinary kernels over grids that are large enough to be coarsened, at ragged sizes and offset views.

use std::fmt::Debug;

use sarek::prelude::*;
use sarek::{Element, Error, Result, Slice};

use crate::harness::on_each_device;

/// Enough threads for four to share a thread of a GPU.
const THREADS: usize = 1 << 19;

/// Where the input's and the output's views start. Vulkan counts only the first two as aligned.
const STARTS: [(usize, usize); 3] = [(0, 0), (256, 512), (1, 3)];

fn noise(i: usize) -> u32 {
    (i as u32).wrapping_mul(0x9e37_79b1) >> 9
}

/// Compares `launch` with `host` on views of these lengths, and checks that nothing around them changes.
fn check<X, Y>(
    gpu: &Device,
    [inputs, outputs]: [usize; 2],
    number: impl Fn(u32) -> (X, Y),
    host: impl Fn(&[X], &mut [Y]),
    launch: impl Fn(&Slice<X>, &mut Slice<Y>) -> Result<()>,
) -> Result<()>
where
    X: Element,
    Y: Element + PartialEq + Debug,
{
    let x = Vec::from_iter((0..inputs + 600).map(|i| number(noise(i)).0));
    let source = gpu.upload(&x)?;
    for (from, to) in STARTS {
        let mut expected = Vec::from_iter((0..outputs + 600).map(|i| number(noise(!i)).1));
        let mut result = gpu.upload(&expected)?;
        launch(
            &source.view(from..from + inputs)?,
            &mut result.view_mut(to..to + outputs)?,
        )?;
        host(&x[from..][..inputs], &mut expected[to..][..outputs]);
        assert!(
            result.to_vec()? == expected,
            "{outputs} from {from} to {to}"
        );
    }
    Ok(())
}

#[test]
fn three_byte_pixels_at_ragged_lengths() {
    #[kernel]
    fn grey(n: i32, rgb: &[u8], out: &mut [u8]) {
        let i = (block_id().x * block_dim().x + thread_id().x) as i32;
        if i >= n {
            return;
        }
        let at = 3 * i as usize;
        out[i as usize] ^= rgb[at] / 4 + rgb[at + 1] / 2 + rgb[at + 2] / 4;
    }
    on_each_device(|gpu| {
        let n = THREADS + 257;
        let host = |rgb: &[u8], out: &mut [u8]| {
            for (out, rgb) in out.iter_mut().zip(rgb.chunks(3)) {
                *out ^= rgb[0] / 4 + rgb[1] / 2 + rgb[2] / 4;
            }
        };
        check(
            gpu,
            [3 * n, n],
            |it| (it as u8, it as u8),
            host,
            |x, y| grey::launch(gpu, Grid::threads(n), n as i32, x, y),
        )
    });
}

#[device]
fn blurred(width: usize, height: usize, x: usize, y: usize, image: &[u16]) -> u16 {
    let west = if x > 0 { x - 1 } else { x };
    let east = (x + 1).min(width - 1);
    let south = (y + 1).min(height - 1);
    let across = image[y * width + west] as u32 + image[y * width + east] as u32;
    ((across + image[y * width + x] as u32 + image[south * width + x] as u32) / 4) as u16
}

#[test]
fn a_stencil_with_borders_at_any_width() {
    #[kernel(block = (32, 8))]
    fn blur(width: usize, height: usize, image: &[u16], out: &mut [u16]) {
        let (x, y) = (global_id().x, global_id().y);
        if x < width && y < height {
            out[y * width + x] = blurred(width, height, x, y, image);
        }
    }
    on_each_device(|gpu| {
        // The last widths come when the kernel has all the variants that it may have.
        for width in [2080, 2081, 2082, 4096] {
            let height = THREADS.div_ceil(width);
            let host = |image: &[u16], out: &mut [u16]| {
                for (i, out) in out.iter_mut().enumerate() {
                    *out = blurred(width, height, i % width, i / width, image);
                }
            };
            let lengths = [width * height; 2];
            check(
                gpu,
                lengths,
                |it| (it as u16, 7),
                host,
                |x, y| blur::launch(gpu, Grid::threads((width, height)), width, height, x, y),
            )?;
        }
        Ok(())
    });
}

#[test]
fn a_broadcast_operand_in_a_grid_stride_loop() {
    #[kernel]
    fn add_bias(columns: usize, bias: &[f32], y: &mut [f32]) {
        let mut i = global_id().x;
        while i < y.len() {
            y[i] += bias[i % columns] + (i / columns) as f32;
            i += grid_dim().x * block_dim().x;
        }
    }
    on_each_device(|gpu| {
        // The small grid is coarsened for its large views.
        for (columns, len, threads) in [
            (48, THREADS + 4096, THREADS + 256),
            (7, THREADS + 4099, THREADS),
            (48, 2 * THREADS + 3, 768),
        ] {
            let host = |bias: &[f32], y: &mut [f32]| {
                for (i, y) in y.iter_mut().enumerate() {
                    *y += bias[i % columns] + (i / columns) as f32;
                }
            };
            check(
                gpu,
                [columns, len],
                |it| (it as f32, 0.5),
                host,
                |x, y| add_bias::launch(gpu, Grid::threads(threads), columns, x, y),
            )?;
        }
        Ok(())
    });
}

#[test]
fn ids_and_the_grid_are_the_launchs_however_often_it_is_repeated() {
    #[kernel(block = 64)]
    fn ids(y: &mut [u32]) {
        let id = block_id().x * 1000 + thread_id().x * 7 + grid_dim().x;
        y[global_id().x] += id as u32;
    }
    on_each_device(|gpu| {
        let blocks = THREADS / 64 + 1;
        let mut y = gpu.zeros::<u32>(64 * (blocks + 3))?;
        // The later launches run a specialised variant.
        for _ in 0..5 {
            ids::launch(gpu, Grid::blocks(blocks), &mut y)?;
            gpu.wait_for_builds();
        }
        let id = |i: usize| (i / 64 * 1000 + i % 64 * 7 + blocks) as u32;
        let expected = (0..y.len()).map(|i| if i / 64 < blocks { 5 * id(i) } else { 0 });
        assert!(y.to_vec()?.into_iter().eq(expected));
        Ok(())
    });
}

#[kernel(block = 32)]
fn number(width: usize, y: &mut [u32]) {
    let i = global_id().y * width + global_id().x;
    if global_id().x < width {
        y[i] += (block_id().x * 3 + block_id().y * 5 + grid_dim().x + thread_id().x) as u32;
    }
}

/// Whether `y` holds what this many launches of `number` leave.
fn is_numbered(y: Vec<u32>, width: usize, launches: usize) -> bool {
    let each = |x: usize, row: usize| x / 32 * 3 + row * 5 + width.div_ceil(32) + x % 32;
    let expected = (0..y.len()).map(|i| (launches * each(i % width, i / width)) as u32);
    y.into_iter().eq(expected)
}

#[test]
fn a_graph_replays_the_launchs_own_grid() {
    on_each_device(|gpu| {
        let width = THREADS + 33;
        let mut y = gpu.zeros::<u32>(width)?;
        let graph = gpu.record(|| number::launch(gpu, Grid::threads(width), width, &mut y))?;
        // The later replays run a specialised variant.
        for _ in 0..5 {
            graph.replay()?;
            gpu.wait_for_builds();
        }
        assert!(is_numbered(y.to_vec()?, width, 5));
        Ok(())
    });
}

/// CUDA and most Vulkan devices take at most 65,535 blocks along y at once, and some Vulkan devices
/// as few along x.
#[test]
fn a_grid_that_is_split_keeps_its_ids() {
    on_each_device(|gpu| {
        for (width, rows) in [(125, 65_540), (32 * 4 * 65_540 + 1, 1)] {
            let mut y = gpu.zeros::<u32>(width * rows)?;
            number::launch(gpu, Grid::threads((width, rows)), width, &mut y)?;
            assert!(is_numbered(y.to_vec()?, width, 1), "{rows} of {width}");
        }
        Ok(())
    });
}

#[test]
fn every_thread_makes_its_own_atomic_update() {
    #[kernel]
    fn count(x: &[u8], bins: &[Atomic<u32>]) {
        let i = global_id().x;
        if i < x.len() {
            bins[0].fetch_add(1);
            bins[1 + x[i] as usize % 4].fetch_add(1);
        }
    }
    on_each_device(|gpu| {
        let x = Vec::from_iter((0..THREADS + 3).map(|i| noise(i) as u8));
        let mut bins = gpu.zeros::<u32>(5)?;
        count::launch(gpu, Grid::threads(x.len()), &gpu.upload(&x)?, &mut bins)?;
        let mut expected = [x.len() as u32, 0, 0, 0, 0];
        x.iter().for_each(|x| expected[1 + *x as usize % 4] += 1);
        assert_eq!(bins.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_fault_names_the_index_of_the_thread_that_had_it() {
    const LINE: u32 = line!() + 5;
    #[kernel]
    fn look_up(table: &[u8], y: &mut [u16]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = table[y[i] as usize] as u16;
        }
    }
    on_each_device(|gpu| {
        let table = gpu.zeros::<u8>(100)?;
        for culprit in [0, 1027, THREADS + 1] {
            let mut y = vec![99; THREADS + 2];
            y[culprit] = 100 + culprit as u16;
            let expected = format!(
                "index out of bounds: the len is 100 but the index is {}",
                y[culprit]
            );
            look_up::launch(gpu, Grid::threads(y.len()), &table, &mut gpu.upload(&y)?)?;
            let Err(Error::Fault {
                kernel,
                line,
                message,
                ..
            }) = gpu.sync()
            else {
                panic!("the kernel faults");
            };
            assert_eq!((&*kernel, line, &*message), ("look_up", LINE, &*expected));
        }
        Ok(())
    });
}
