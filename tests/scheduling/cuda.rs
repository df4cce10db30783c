//! Sarek on a user's own cudarc streams and memory.

use std::sync::Arc;

use sarek::Backend;
use sarek::cuda::Stream;
use sarek::cuda::cudarc::driver::{CudaContext, CudaStream, DevicePtr};
use sarek::prelude::*;

use crate::kernels::{Kernel, words};
use crate::on_each_device;

const LEN: usize = 1 << 20;

/// Runs `test` on a new stream of the first CUDA device, and on its default stream.
fn on_streams(test: impl Fn(&Device, &Arc<CudaStream>, Stream) -> anyhow::Result<()>) {
    on_each_device(|gpu| {
        if gpu.backend() == Backend::Cuda && *gpu == Device::named("cuda")? {
            let context = CudaContext::new(0).unwrap();
            for raw in [context.new_stream().unwrap(), context.default_stream()] {
                test(gpu, &raw, Stream::new(&raw)?).unwrap();
            }
        }
        Ok(())
    });
}

#[test]
fn launches_use_imported_memory_in_place_and_in_the_streams_order() {
    on_streams(|gpu, raw, stream| {
        let input = words(1, LEN);
        let mut expected = words(2, LEN);
        let x = raw.clone_htod(&input)?;
        let y = raw.clone_htod(&expected)?;
        let from = x.device_ptr(raw).0;
        let to = y.device_ptr(raw).0;
        // SAFETY: `x` outlasts the buffer and the stream's work.
        let view = unsafe { stream.import_raw::<u32>(from, LEN)? };
        let mut y = stream.import(y)?;
        for (step, launcher) in (0..).zip([&stream, gpu, &stream, gpu]) {
            Kernel::Add.launch(launcher, step, &view, &mut y)?;
            Kernel::Add.on_host(step, &input, &mut expected);
        }
        drop(view);
        let y = stream.export(y)?;
        assert_eq!(y.device_ptr(raw).0, to);
        assert!(raw.clone_dtoh(&y)? == expected);
        Ok(())
    });
}

#[test]
fn bytes_that_are_imported_at_any_address_can_be_filled() {
    on_streams(|_, raw, stream| {
        for start in 0..4 {
            let bytes = raw.alloc_zeros::<u8>(40)?;
            let address = bytes.device_ptr(raw).0 + start as u64;
            // SAFETY: `bytes` outlasts the buffer and the stream's work.
            unsafe { stream.import_raw::<u8>(address, 30)? }.fill(7)?;
            let mut expected = [0; 40];
            expected[start..start + 30].fill(7);
            assert_eq!(raw.clone_dtoh(&bytes)?, expected);
        }
        Ok(())
    });
}

#[test]
fn a_lent_buffer_is_in_order_on_both_sides() {
    on_streams(|gpu, raw, stream| {
        let input = words(3, LEN);
        let mut expected = words(4, LEN);
        let x = gpu.upload(&input)?;
        let mut y = gpu.zeros(LEN)?;
        for user in [raw, &raw.context().new_stream()?] {
            user.memcpy_htod(&expected, &mut stream.lend_mut(&mut y)?)?;
            Kernel::Add.launch(gpu, 1, &x, &mut y)?;
            Kernel::Add.on_host(1, &input, &mut expected);
            assert!(user.clone_dtoh(&stream.lend(&y.view(5..)?)?)? == expected[5..]);
        }
        Ok(())
    });
}

#[test]
fn a_graph_replays_on_a_users_stream() {
    on_streams(|_, raw, stream| {
        let input = words(5, 900);
        let mut expected = vec![0; 900];
        let x = stream.upload(&input)?;
        let mut y = stream.import(raw.alloc_zeros(900)?)?;
        let graph = stream.record(|| Kernel::Mirror.launch(&stream, 0, &x, &mut y))?;
        graph.replay()?;
        Kernel::Mirror.on_host(0, &input, &mut expected);
        let (error, y) = stream.export(y).unwrap_err().into_parts();
        assert_eq!(
            error.to_string(),
            "a graph or an `Args` still holds the buffer"
        );
        drop(graph);
        assert_eq!(raw.clone_dtoh(&stream.export(y)?)?, expected);
        Ok(())
    });
}

#[test]
fn what_cannot_be_shared_is_refused() {
    on_streams(|gpu, raw, stream| {
        let elsewhere = raw.context().new_stream()?.alloc_zeros::<u32>(1)?;
        // SAFETY: it is refused.
        let misaligned = unsafe { stream.import_raw::<u32>(2, 1) };
        let refusals = [
            (
                stream.import(elsewhere).unwrap_err().to_string(),
                "another stream",
            ),
            (
                stream.export(gpu.zeros::<u32>(1)?).unwrap_err().to_string(),
                "not imported",
            ),
            (
                stream.lend(&gpu.zeros::<bool>(1)?).unwrap_err().to_string(),
                "converted",
            ),
            (
                Stream::new(&raw.context().per_thread_stream())
                    .unwrap_err()
                    .to_string(),
                "per-thread",
            ),
            (misaligned.unwrap_err().to_string(), "multiple of 4"),
        ];
        for (error, cause) in refusals {
            assert!(error.contains(cause), "{error}");
        }
        Ok(())
    });
}
