//! The pool of device memory.

use sarek_rt::{Device, DeviceKind, Error, Result};

use crate::kernels::saxpy;
use crate::on_devices;

/// The bytes in buffers, and those in the pool.
fn used(gpu: &Device) -> (u64, u64) {
    let used = gpu.memory_use();
    (used.buffers, used.pooled)
}

#[test]
fn a_dropped_buffer_serves_the_next_of_about_its_size() {
    on_devices(|gpu| {
        gpu.trim()?;
        let first = gpu.upload(&[u8::MAX; 5000])?;
        assert_eq!(used(gpu), (5120, 0));
        drop(first);
        assert_eq!(used(gpu), (0, 5120));
        let larger = gpu.zeros::<u8>(5121)?;
        assert_eq!(used(gpu), (5632, 5120));
        let similar = gpu.zeros::<u8>(4999)?;
        assert_eq!(used(gpu), (5632 + 5120, 0));
        assert_eq!(similar.to_vec()?, [0; 4999]);
        drop((larger, similar));
        gpu.trim()?;
        assert_eq!(used(gpu), (0, 0));
        Ok(())
    });
}

#[test]
fn queued_launches_see_what_a_reused_block_held() {
    const LEN: usize = 1 << 17;
    on_devices(|gpu| {
        gpu.trim()?;
        let mut total = gpu.zeros(LEN)?;
        let mut values = gpu.pinned::<f32>(LEN)?;
        for step in 1..=20u8 {
            values[0] = step.into();
            values[LEN - 1] = step.into();
            saxpy(gpu, 1.0, &gpu.upload(&values)?, &mut total)?;
            saxpy(gpu, 1.0, &gpu.zeros(LEN)?, &mut total)?;
        }
        assert_eq!(used(gpu), (4 * LEN as u64, 4 * LEN as u64));
        total.read(&mut values)?;
        assert_eq!([values[0], values[1], values[LEN - 1]], [210.0, 0.0, 210.0]);
        Ok(())
    });
}

fn buffers(gpu: &Device, count: u64, bytes: u64) -> impl Iterator<Item = Result<impl Sized>> {
    (0..count).map(move |_| gpu.zeros::<u8>(bytes as usize))
}

#[test]
fn the_pool_is_bounded() {
    on_devices(|gpu| {
        gpu.trim()?;
        drop(buffers(gpu, 1100, 1).collect::<Result<Vec<_>>>()?);
        assert_eq!(used(gpu), (0, 1024 * 256));
        // The CPU's zeros take no memory until they are touched.
        if gpu.info().kind == DeviceKind::Cpu {
            drop(buffers(gpu, 5, 64 << 20).collect::<Result<Vec<_>>>()?);
            assert_eq!(used(gpu), (0, 256 << 20));
            drop(gpu.zeros::<u8>(257 << 20)?);
            assert_eq!(used(gpu), (0, 256 << 20));
        }
        gpu.trim()
    });
}

#[test]
fn running_out_of_memory_empties_every_pool() {
    let too_much = |gpu: &Device| gpu.zeros::<[u64; 1 << 20]>(1 << 31).unwrap_err();
    on_devices(|gpu| {
        for other in Device::all() {
            drop(gpu.zeros::<u8>(1)?);
            let ran_out = too_much(&other) == Error::OutOfMemory { bytes: 1 << 54 };
            assert_eq!(ran_out, other.info().limits.buffer_bytes >= 1 << 54);
            assert_eq!(gpu.memory_use().pooled == 0, ran_out);
        }
        Ok(())
    });
}

#[test]
#[ignore = "it takes all of each GPU's memory"]
fn pooled_memory_makes_room_on_a_full_gpu() {
    on_devices(|gpu| {
        let (DeviceKind::DiscreteGpu, Some(memory)) = (gpu.info().kind, gpu.info().memory) else {
            return Ok(());
        };
        let bytes = (memory / 64).next_power_of_two().min(1 << 30);
        let mut held: Vec<_> = buffers(gpu, memory / bytes + 1, bytes)
            .map_while(Result::ok)
            .collect();
        assert!(held.len() as u64 <= memory / bytes, "memory never ran out");
        held.truncate(held.len() - 3);
        assert_eq!(gpu.memory_use().pooled, 3 * bytes);
        let larger = gpu.zeros::<u8>(2 * bytes as usize)?;
        assert_eq!(gpu.memory_use().pooled, 0);
        assert_eq!(larger.view(larger.len() - 2..)?.to_vec()?, [0, 0]);
        drop(held);
        assert!(gpu.memory_use().pooled <= memory / 8);
        gpu.trim()
    });
}
