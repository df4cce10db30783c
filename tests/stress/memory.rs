//! A device whose memory really runs out, and is then used as usual.

use std::ffi::c_int;

use sarek::prelude::*;
use sarek::{DeviceKind, Error, Result};

use crate::devices::{is_required, skip};
use crate::harness::{
    assert_usable, is_host, memory_figure, on_each_device, passes_alone, watchdog,
};

/// Leaves the process this many more bytes of addresses.
fn limit_growth(bytes: u64) {
    const ADDRESS_SPACE: c_int = 9;
    unsafe extern "C" {
        safe fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
    }
    let most = memory_figure("self/status", "VmSize").unwrap() + bytes;
    assert_eq!(setrlimit(ADDRESS_SPACE, &[most; 2]), 0);
}

#[kernel]
fn double(#[each] y: &mut u8) {
    *y *= 2;
}

#[track_caller]
fn assert_runs_out<T>(outcome: Result<T>) {
    let error = outcome.err();
    assert!(
        matches!(error, Some(Error::OutOfMemory { .. })),
        "{error:?}"
    );
}

#[test]
#[ignore = "another test runs it alone, since it takes all the memory there is"]
fn exhaust() -> Result<()> {
    let _watch = watchdog();
    let gpu = Device::best()?;
    let mut kept = gpu.upload(&[21u8; 5])?;
    assert_usable(&gpu)?;
    let (piece, room) = match is_host(&gpu) {
        true => (256 << 20, 700 << 20),
        false => (1 << 30, gpu.info().memory.unwrap() as usize),
    };
    let values = vec![0u8; piece];
    if is_host(&gpu) {
        limit_growth(room as u64);
    }
    for _ in 0..2 {
        let pieces = (0..=room / piece).map_while(|_| gpu.zeros::<u8>(piece).ok());
        let held: Vec<_> = pieces.collect();
        assert!(!held.is_empty());
        assert_runs_out(gpu.zeros::<u8>(piece));
        assert_runs_out(gpu.upload(&values));
        if is_host(&gpu) {
            assert_runs_out(gpu.pinned::<u8>(piece));
            assert_runs_out(held[0].to_vec());
            assert_runs_out(held[0].to_vec_async().and_then(|read| read.wait()));
        }
        assert_usable(&gpu)?;
    }
    double::launch(&gpu, &mut kept)?;
    assert_eq!(kept.to_vec()?, [42; 5]);
    Ok(())
}

#[test]
fn running_out_is_an_error_and_the_device_goes_on() {
    on_each_device(|gpu| {
        let why_not = match gpu.info().kind {
            DeviceKind::Cpu => None,
            DeviceKind::DiscreteGpu if is_required(gpu.backend().name()) => None,
            DeviceKind::DiscreteGpu => Some("SAREK_REQUIRE does not name its back end"),
            // lavapipe reports success when it cannot map memory.
            _ => Some("it takes the host's memory"),
        };
        match why_not {
            Some(why) => skip(format!("filling {gpu}: {why}")),
            None => passes_alone("memory::exhaust", gpu, &[])?,
        }
        Ok(())
    });
}
