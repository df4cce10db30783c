//! The argument store, and what a launch refuses.

use sarek_rt::{ArgProblemKind, Args, Device, Error, Grid, Result};

use crate::kernels::{copy, named};
use crate::on_devices;

fn problems(launched: Result<()>) -> Vec<(usize, ArgProblemKind)> {
    let Err(Error::Args { problems, .. }) = launched else {
        panic!("the arguments were not refused: {launched:?}");
    };
    problems
        .into_iter()
        .map(|each| (each.index, each.kind))
        .collect()
}

fn saxpy(gpu: &Device, args: &Args) -> Result<()> {
    named("saxpy").launch(gpu, Grid::blocks(1), args)
}

#[test]
fn order_is_free_the_last_write_wins_and_buffers_stay_alive() {
    on_devices(|gpu| {
        let mut y = gpu.zeros::<f32>(2)?;
        let mut args = Args::new();
        args.set_slice_mut(2, &mut y)
            .set_shared(0, 5)
            .set_value(1, &true);
        args.set_value(0, &3.0f32)
            .set_slice(1, &gpu.upload(&[1.0f32, 2.0])?);
        saxpy(gpu, &args)?;
        saxpy(gpu, &args)?;
        assert_eq!(y.to_vec()?, [6.0, 12.0]);
        Ok(())
    });
}

#[test]
fn every_problem_is_named_at_once() {
    on_devices(|gpu| {
        let ints = gpu.zeros::<u32>(4)?;
        let mut args = Args::new();
        args.set_slice(1, &ints).set_slice(2, &ints);
        args.set_shared(usize::MAX, 1).set_value(3, &1u8);
        let expected = format!(
            "wrong arguments for kernel `saxpy`:
  - argument 0 (`a`) is missing
  - argument 1 (`x`) must be a buffer of `f32`, but is a buffer of `u32`
  - argument 2 (`y`) must be a buffer of `f32`, but is a buffer of `u32`
  - argument 2 (`y`) is written by the kernel, so it must be mutable
  - argument 2 (`y`) overlaps argument 1, and the kernel writes one of them
  - argument 3 is unexpected: the kernel has no such parameter
  - argument {} is unexpected: the kernel has no such parameter",
            usize::MAX
        );
        assert_eq!(saxpy(gpu, &args).unwrap_err().to_string(), expected);
        Ok(())
    });
}

#[test]
fn only_shared_elements_are_an_overlap() {
    on_devices(|gpu| {
        let mut buffer = gpu.zeros::<f32>(8)?;
        let mut args = Args::new();
        args.set_value(0, &1.0f32).set_slice(1, &buffer.view(..4)?);
        saxpy(gpu, args.set_slice_mut(2, &mut buffer.view_mut(4..)?))?;
        saxpy(gpu, args.set_slice_mut(2, &mut buffer.view_mut(2..2)?))?;
        let launched = saxpy(gpu, args.set_slice_mut(2, &mut buffer.view_mut(3..7)?));
        assert_eq!(
            problems(launched),
            [(2, ArgProblemKind::Overlap { other: 1 })]
        );
        Ok(())
    });
}

#[test]
fn the_way_of_passing_is_checked() {
    on_devices(|gpu| {
        let mut rows = gpu.zeros::<(u8, f64, i32)>(1)?;
        let mut args = Args::new();
        let launched =
            named("advance").launch(gpu, Grid::blocks(1), args.set_slice_mut(0, &mut rows));
        let expected = "a struct-of-arrays buffer of `(u8, f64, i32)`".into();
        let found = "a buffer of `(u8, f64, i32)`".into();
        assert_eq!(
            problems(launched),
            [(0, ArgProblemKind::WrongType { expected, found })]
        );

        args.set_slice_mut(0, &mut gpu.zeros::<u32>(32)?)
            .set_shared(1, 1 << 32);
        let launched = named("reverse").launch(gpu, Grid::blocks(1), &args);
        assert_eq!(
            problems(launched),
            [(1, ArgProblemKind::TooLong { len: 1 << 32 })]
        );
        let launched = named("reverse").launch_each(gpu, args.set_shared(1, 32));
        assert!(matches!(
            launched,
            Err(Error::WrongLaunch {
                has_each: false,
                ..
            })
        ));
        Ok(())
    });
}

#[test]
fn each_arguments_have_one_length_and_set_the_grid() {
    let kernel = copy::<u32>();
    on_devices(|gpu| {
        let mut args = Args::new();
        args.set_slice(0, &gpu.zeros::<u32>(3)?)
            .set_slice_mut(1, &mut gpu.zeros::<u32>(4)?);
        let len = 4;
        let other = 0;
        let expected = 3;
        let problem = ArgProblemKind::EachLength {
            len,
            other,
            expected,
        };
        assert_eq!(problems(kernel.launch_each(gpu, &args)), [(1, problem)]);
        let launched = kernel.launch(
            gpu,
            Grid::blocks(1),
            args.set_slice(0, &gpu.zeros::<u32>(4)?),
        );
        assert!(matches!(
            launched,
            Err(Error::WrongLaunch { has_each: true, .. })
        ));
        Ok(())
    });
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    if Device::all().len() < 2 {
        crate::skip("giving a buffer to the wrong device, which takes two devices");
    }
    on_devices(|gpu| {
        for device in Device::all().into_iter().filter(|other| other != gpu) {
            let mut args = Args::new();
            args.set_value(0, &1.0f32)
                .set_slice(1, &device.zeros::<f32>(1)?);
            let launched = saxpy(gpu, args.set_slice_mut(2, &mut gpu.zeros::<f32>(1)?));
            let device = device.info();
            assert_eq!(
                problems(launched),
                [(1, ArgProblemKind::OtherDevice { device })]
            );
        }
        Ok(())
    });
}
