//! `sarek::algorithms` beside std, on every device, at awkward sizes and with awkward values.

mod attention;
#[path = "../common/devices.rs"]
mod devices;
mod gemm;
mod histograms;
mod inputs;
mod matmul;
mod moves;
mod random;
mod reductions;
mod rows;
mod scans;
mod scheduling;
mod sorts;
mod strided;
mod tuning;

use std::fmt::Debug;

use sarek::{Device, DeviceKind, Error, Result};

/// Runs a generic test for each of the six types, on each device.
macro_rules! for_each_scalar {
    ($test:ident) => {
        $crate::devices::on_each_device(|gpu| {
            $test::<u32>(gpu)?;
            $test::<i32>(gpu)?;
            $test::<f32>(gpu)?;
            $test::<u64>(gpu)?;
            $test::<i64>(gpu)?;
            $test::<f64>(gpu)
        })
    };
}
use for_each_scalar;

/// A software driver takes seconds to build each tiled kernel, for each kind of strides. So it gets fewer cases.
fn builds_slowly(gpu: &Device) -> bool {
    gpu.info().kind == DeviceKind::Software
}

/// All of the cases, or the first `few` where kernels [build slowly](builds_slowly).
fn affordable<'a, T>(gpu: &Device, cases: &'a [T], few: usize) -> &'a [T] {
    if builds_slowly(gpu) {
        &cases[..few]
    } else {
        cases
    }
}

/// The text of the error that an algorithm gives for its arguments.
#[track_caller]
fn refusal<T: Debug>(outcome: Result<T>) -> String {
    match outcome {
        Err(error @ Error::Algorithm { .. }) => error.to_string(),
        other => panic!("a refusal was expected: {other:?}"),
    }
}
