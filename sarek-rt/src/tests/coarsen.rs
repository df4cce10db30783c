//! Which launches run a coarsened variant, and over what grid, on the mock.

use sarek_core::verify;

use super::mock::{self, Flaw};
use crate::api::Args;
use crate::base::{Grid, Result};
use crate::kernel::Compiled;

/// `y[y_id * width + x_id] = 1.0`, for `x_id < width`.
const FILL: &str = r#"kernel "fill" block 256 1 1
    param "width" value u32  param "y" slice write f32  memory "y" buffer p1 0  spans "k.rs" 1
    body { %0 u32 = block_id x  %1 u32 = thread_id x  %2 u32 = mul %0 256u32  %3 u32 = add %2 %1
        %4 u32 = arg p0 0  %5 bool = lt %3 %4
        if %5 { %6 u32 = block_id y  %7 u32 = mul %6 %4  %8 u32 = add %7 %3  store m0 f32[%8] 1.0f32 } }"#;

#[test]
fn a_large_grid_is_divided_and_the_variants_are_bounded() -> Result<()> {
    let (gpu, mock) = mock::device(Flaw::None);
    gpu.set_specialization(false)?;
    // SAFETY: the mock runs nothing.
    let kernel = unsafe { Compiled::from_ir(verify::parse(FILL).unwrap())? };
    let mut y = gpu.zeros::<f32>(16)?;
    let mut dispatched = |blocks: (usize, usize), width: u32| -> Result<_> {
        let mut args = Args::new();
        args.set_value(0, &width).set_slice_mut(1, &mut y);
        kernel.launch(&gpu, Grid::blocks(blocks), &args)?;
        gpu.sync()?;
        Ok(mock.log().last_blocks)
    };
    assert_eq!(dispatched((1000, 1), 16)?, [1000, 1, 1]);
    let programs = mock.log().programs;
    assert_eq!(dispatched((1025, 1), 16)?, [513, 1, 1]);
    assert_eq!(dispatched((1025, 2), 16)?, [257, 2, 1]);
    for width in 1..40 {
        for rows in [2, 5, 9] {
            assert!(dispatched((1025, rows), width)?[0] <= 513);
        }
    }
    assert_eq!(mock.log().programs, programs + 4);
    Ok(())
}

#[test]
fn a_graph_and_a_split_grid_run_the_divided_grid() -> Result<()> {
    let (gpu, mock) = mock::described(Flaw::None, |info| info.limits.dispatch = [100; 3]);
    // SAFETY: the mock runs nothing.
    let kernel = unsafe { Compiled::from_ir(verify::parse(FILL).unwrap())? };
    let mut y = gpu.zeros::<f32>(16)?;
    let mut args = Args::new();
    args.set_value(0, &(1025 * 256u32)).set_slice_mut(1, &mut y);
    let launch = || kernel.launch(&gpu, Grid::blocks(1025), &args);
    let graph = gpu.record(launch)?;
    // The later rounds run specialised variants.
    for _ in 0..6 {
        for run in [&launch as &dyn Fn() -> Result<()>, &|| graph.replay()] {
            let before = mock.log().dispatches;
            run()?;
            gpu.sync()?;
            // 513 blocks, of two lanes each.
            assert_eq!(mock.log().dispatches, before + 6);
            assert_eq!(mock.log().last_blocks, [13, 1, 1]);
        }
        gpu.wait_for_builds();
    }
    assert!(mock.log().last_built.is_some());
    Ok(())
}
