//! What the host refuses, and how it says so.

use sarek::prelude::*;
use sarek::{Args, Error, Result};

use crate::harness::*;

#[track_caller]
fn refusal<T: std::fmt::Debug>(outcome: Result<T>) -> String {
    outcome.unwrap_err().to_string()
}

#[test]
fn a_shape_must_fit_its_buffer() {
    on_each_device(|gpu| {
        let mut buffer = gpu.zeros::<u32>(6)?;
        assert_eq!(
            refusal(Array::new(&buffer, [2, 2])),
            "the shape [2, 2] does not fit 6 elements"
        );
        assert_eq!(
            refusal(Array::with_strides(&buffer, [2, 3], [4, 1])),
            "the shape [2, 3] with strides [4, 1] reaches outside 6 elements"
        );
        assert_eq!(
            refusal(Array::with_strides(&buffer, [1 << 32], [0])),
            "the shape [4294967296] has an extent of 2^32 or more"
        );
        for strides in [[0, 1], [2, 1], [1, 1]] {
            assert_eq!(
                refusal(ArrayMut::with_strides(&mut buffer, [2, 3], strides)),
                format!(
                    "the shape [2, 3] with strides {strides:?} may overlap itself, so it cannot be mutable"
                )
            );
        }
        let written = ArrayMut::new(&mut buffer, [2, 3])?.write(&[1]);
        assert_eq!(written, Err(Error::Length { from: 1, to: 6 }));
        let vast = Array::with_strides(&buffer, [1 << 31; 4], [0; 4])?;
        assert!(matches!(vast.to_vec(), Err(Error::OutOfMemory { .. })));
        assert_eq!(
            on_host(|| vast[[0; 4]]).unwrap_err(),
            "the host cannot index an array in a buffer; use `to_vec`"
        );
        Ok(())
    });
}

#[kernel]
fn copy(x: Array<u32, 2>, skipped: Option<&[u32]>, mut y: ArrayMut<u32, 1>) {
    y[0] = x[[0, skipped.map_or(0, |skipped| skipped.len())]];
}

/// Has an array's parts, and would break its invariant.
#[device]
struct Forged<'a>(&'a [u32], [u32; 2], [u32; 2]);

#[test]
fn each_argument_is_checked_as_a_whole() {
    on_each_device(|gpu| {
        let (mut buffer, mut other) = (gpu.zeros::<u32>(6)?, gpu.zeros::<u32>(6)?);
        let mut good = Args::new();
        good.set(0, Array::new(&buffer, [2, 3])?.slice(1, 1..))
            .set(1, None::<&Buffer<u32>>);
        good.set(2, ArrayMut::new(&mut other, [6])?);
        let problem = |change: &mut dyn FnMut(&mut Args) -> Result<&mut Args>| {
            let launched =
                copy::compiled().launch(gpu, Grid::blocks(0), change(&mut good.clone()).unwrap());
            refusal(launched).replace("wrong arguments for kernel `copy`:\n  - ", "")
        };
        let wrong_x = "argument 0 (`x`) must be a 2-D array of `u32`, but is";
        assert_eq!(
            problem(&mut |args| Ok(args.set_slice(0, &buffer))),
            format!("{wrong_x} a buffer of `u32`")
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(0, Array::new(&buffer, [1, 2, 3])?))),
            format!("{wrong_x} a 3-D array of `u32`")
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(0, Array::from_slice(&[1u32], [1, 1])))),
            format!("{wrong_x} an array in the host's memory")
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(
                0,
                sarek::OnHost::<Forged> {
                    0: &buffer,
                    1: [9, 9],
                    2: [9, 1]
                }
            ))),
            format!(
                "{wrong_x} a struct of (a buffer of `u32`, a value of type `[u32; 2]`, a value of type `[u32; 2]`)"
            )
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(1, &buffer))),
            "argument 1 (`skipped`) must be an optional buffer of `u32`, but is a buffer of `u32`"
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(2, Array::new(&other, [6])?))),
            "argument 2 (`y`) is written by the kernel, so it must be mutable"
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(1, Some(&other.view(5..)?)))),
            "argument 2 (`y`) overlaps argument 1, and the kernel writes one of them"
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(2, ArrayMut::new(&mut buffer, [2, 3])?.at(1, 2)))),
            "argument 2 (`y`) overlaps argument 0, and the kernel writes one of them"
        );
        assert_eq!(
            problem(&mut |args| Ok(args.set(3, Array::new(&buffer, [6])?))),
            "argument 3 is unexpected: the kernel has no such parameter"
        );
        good.set(2, ArrayMut::new(&mut buffer, [2, 3])?.at(1, 0));
        copy::compiled().launch(gpu, Grid::blocks(0), &good)
    });
}
