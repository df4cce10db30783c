//! Grids, argument blocks, shared memory, limits and threads.

use std::time::{Duration, Instant};

use sarek_rt::{Args, Backend, Compiled, Device, Error, Grid, Result};

use crate::kernels::{from_text, gather, named, saxpy};
use crate::on_devices;

#[test]
fn grids_past_the_device_s_limit_run_each_block_once() {
    on_devices(|gpu| {
        for (x, y, z) in [(3, 4, 5), (70_000, 2, 1), (2, 65_536, 1), (1, 1, 131_071)] {
            let mut out = gpu.zeros::<u32>(x * y * z)?;
            let grid = Grid::blocks((x, y, z));
            named("number_blocks").launch(gpu, grid, Args::new().set_slice_mut(0, &mut out))?;
            assert!(
                out.to_vec()?.into_iter().eq(1..=(x * y * z) as u32),
                "{grid:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn an_empty_grid_runs_nothing_and_a_huge_one_is_refused() {
    on_devices(|gpu| {
        let kernel = named("number_blocks");
        let mut out = gpu.zeros::<u32>(1)?;
        let mut args = Args::new();
        assert!(matches!(
            kernel.launch(gpu, Grid::threads(0), &args),
            Err(Error::Args { .. })
        ));
        args.set_slice_mut(0, &mut out);
        kernel.launch(gpu, Grid::threads((5, 0)), &args)?;
        assert_eq!(out.to_vec()?, [0]);
        let error = kernel
            .launch(gpu, Grid::blocks((1, 1 << 32)), &args)
            .unwrap_err();
        assert!(
            error.to_string().starts_with("too many blocks along y"),
            "{error}"
        );
        Ok(())
    });
}

#[test]
fn large_argument_blocks_spill_and_narrow_scalars_widen() {
    assert!(named("spill").layout().spills());
    on_devices(|gpu| {
        let mut out = gpu.zeros::<i64>(5 * 300)?;
        let mut args = Args::new();
        let mut expected = Vec::new();
        for i in 0..300 {
            let table: [u32; 40] = std::array::from_fn(|at| (at + i) as u32);
            let mixed = (-3i8, i % 2 == 0, u16::MAX, i64::MIN + i as i64);
            args.set_value(0, &table).set_value(1, &mixed);
            args.set_slice_mut(2, &mut out.view_mut(5 * i..5 * i + 5)?);
            named("spill").launch(gpu, Grid::blocks(1), &args)?;
            expected.extend([table[39].into(), -3, mixed.1.into(), 65_535, mixed.3]);
        }
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn shared_memory_is_sized_by_each_launch_up_to_the_limit() {
    on_devices(|gpu| {
        let most = gpu.info().limits.shared_bytes as usize / 4;
        // Every thread of a block uses the same index into its own private array.
        let mut expected: Vec<u32> = (0..320).map(|i| i * 512 + 7).collect();
        let mut data = gpu.upload(&expected)?;
        let mut args = Args::new();
        args.set_slice_mut(0, &mut data);
        for len in [32, most, 33] {
            named("reverse").launch(gpu, Grid::threads(320), args.set_shared(1, len))?;
            expected.chunks_mut(32).for_each(<[u32]>::reverse);
            assert_eq!(data.to_vec()?, expected);
        }
        let error = named("reverse").launch(gpu, Grid::blocks(1), args.set_shared(1, most + 1));
        let error = error.unwrap_err().to_string();
        assert!(
            error.starts_with("too many bytes of shared memory for kernel `reverse`"),
            "{error}"
        );
        Ok(())
    });
}

/// Thread 0 keeps a count in the first of a shared array's bytes, through a loop that looks for faults.
fn count_in_shared(array: &str) -> Compiled {
    from_text(&format!(
        r#"kernel "full" block 4 1 1  param "y" slice write u32  param "sized" shared u8
        memory "y" buffer p0 0  memory "s" shared u8 {array}  local u32  spans "full.rs" 1
        message @0 () "too many"
        body {{
          %0 u32 = thread_id x  %1 bool = eq %0 0u32  %2 u32 = len p0
          if %1 {{ store m1 u8[0u32] 0u8 }}
          loop '0 {{
            %3 u32 = get $0  %4 bool = ge %3 %2  if %4 {{ break '0 }}  %5 u32 = add %3 1u32  set $0 %5
            %6 u32 = add %3 %0  %7 bool = lt %6 3000u32  check %7 msg0()
            if %1 {{ %8 u8 = load m1 u8[0u32]  %9 u8 = add %8 3u8  store m1 u8[0u32] %9 }}
            barrier
          }}
          %10 u8 = load m1 u8[0u32]  %11 u32 = cast %10  store m0 u32[%0] %11
        }}"#
    ))
}

#[test]
fn a_kernel_that_fills_shared_memory_still_looks_for_faults_or_is_refused() {
    on_devices(|gpu| {
        let is_vulkan = gpu.backend() == Backend::Vulkan;
        let most = match is_vulkan {
            true => gpu.info().limits.shared_bytes as usize,
            false => 32 << 10,
        };
        let run = |kernel: &Compiled, sized: usize, iterations: usize| {
            let mut y = gpu.zeros::<u32>(iterations)?;
            let mut args = Args::new();
            args.set_slice_mut(0, &mut y).set_shared(1, sized);
            kernel.launch(gpu, Grid::blocks(1), &args)?;
            y.view(..4)?.to_vec()
        };
        let fixed = count_in_shared(&most.to_string());
        let sized = count_in_shared("1 per p1");
        assert_eq!(run(&fixed, 0, 2500)?, [2500 * 3 % 256; 4]);
        assert!(matches!(run(&fixed, 0, 5000), Err(Error::Fault { .. })));
        assert_eq!(run(&sized, most - 16, 2500)?, [2500 * 3 % 256; 4]);
        let outcome = run(&sized, most, 2500);
        assert_eq!(matches!(outcome, Err(Error::Limit { .. })), is_vulkan);
        Ok(())
    });
}

#[test]
#[cfg_attr(
    feature = "shaderc",
    ignore = "glslang refuses more than 64 threads along z"
)]
fn a_block_shape_runs_only_within_the_limit() {
    let kernel = from_text(r#"kernel "deep" block 1 1 128  spans "deep.rs" 1  body {}"#);
    on_devices(|gpu| {
        let launched = kernel.launch(gpu, Grid::blocks(1), &Args::new());
        let refused = matches!(launched, Err(Error::Limit { needed: 128, .. }));
        assert_eq!(refused, gpu.info().limits.block[2] < 128);
        if refused { Ok(()) } else { launched }
    });
}

#[test]
fn an_argument_past_the_binding_limit_is_refused_and_its_views_work() {
    on_devices(|gpu| {
        let most = gpu.info().limits.binding_bytes;
        if most > 1 << 28 {
            return Ok(());
        }
        let len = most as usize / 4 + 1;
        let x = gpu.upload(&[5.0f32])?;
        let mut y = gpu.zeros::<f32>(len)?;
        let error = saxpy(gpu, 1.0, &x, &mut y).unwrap_err().to_string();
        assert!(
            error.starts_with("too many bytes in argument `y` of kernel `saxpy`"),
            "{error}"
        );
        saxpy(gpu, 1.0, &x, &mut y.view_mut(len - 1..)?)?;
        assert_eq!(y.view(len - 2..)?.to_vec()?, [0.0, 5.0]);
        Ok(())
    });
}

fn accumulate(gpu: &Device, step: f32) -> Result<()> {
    let x = gpu.upload(&[step; 300])?;
    let mut y = gpu.zeros(300)?;
    (0..50).try_for_each(|_| saxpy(gpu, 1.0, &x, &mut y))?;
    assert_eq!(y.to_vec()?, [50.0 * step; 300]);
    Ok(())
}

#[test]
fn many_threads_share_a_device() {
    on_devices(|gpu| {
        std::thread::scope(|scope| {
            for step in 0..16u8 {
                scope.spawn(move || accumulate(gpu, step.into()).unwrap());
            }
        });
        rayon_core::scope(|scope| {
            for step in 0..16u8 {
                scope.spawn(move |_| accumulate(gpu, step.into()).unwrap());
            }
        });
        Ok(())
    });
}

#[test]
fn a_timer_measures_the_work_inside_it() {
    on_devices(|gpu| {
        let x = gpu.zeros(1 << 18)?;
        let mut y = gpu.zeros(1 << 18)?;
        saxpy(gpu, 1.0, &x, &mut y)?;
        let start = Instant::now();
        let elapsed = gpu.time(|| (0..8).try_for_each(|_| saxpy(gpu, 1.0, &x, &mut y)))?;
        assert!(
            Duration::from_micros(1) < elapsed && elapsed <= start.elapsed(),
            "{elapsed:?}"
        );
        assert!(matches!(
            gpu.time(|| x.view(1 << 19..).map(drop)),
            Err(Error::Range { .. })
        ));
        Ok(())
    });
}

#[test]
fn each_launch_binds_its_own_buffers() {
    let kernels = [2, 40].map(|count| (count, gather(count)));
    on_devices(|gpu| {
        let values = Vec::from_iter(0..1000);
        let mut sum = gpu.zeros::<u32>(1)?;
        let source = gpu.upload::<u32>(&values)?;
        let mut expected = 0;
        let most = gpu.info().limits.bindings as usize;
        for step in 0..600 {
            // The same buffers come again at once, soon, and much later.
            let start = if step < 300 { step / 2 % 3 } else { step % 37 };
            let (count, kernel) = &kernels[step / 5 % 2];
            if count + 3 > most {
                continue;
            }
            let mut args = Args::new();
            for at in 0..*count {
                args.set_slice(at, &source.view(start + at..)?);
                expected += values[start + at];
            }
            kernel.launch(gpu, Grid::blocks(1), args.set_slice_mut(*count, &mut sum))?;
        }
        assert_eq!(sum.to_vec()?, [expected]);
        Ok(())
    });
}

#[test]
fn a_value_may_be_replaced_by_one_of_another_size() {
    on_devices(|gpu| {
        let mut out = gpu.zeros::<i64>(5)?;
        let mut args = Args::new();
        args.set_value(2, &1u64).set_value(0, &[9u8; 3]);
        args.set_value(1, &())
            .set_value(1, &(-3i8, true, 4u16, 5i64));
        args.set_value(0, &[6u32; 40]).set_slice_mut(2, &mut out);
        named("spill").launch(
            gpu,
            Grid::blocks(1),
            &args.set_value(0, &[7u32; 40]).clone(),
        )?;
        assert_eq!(out.to_vec()?, [7, -3, 1, 4, 5]);
        Ok(())
    });
}
