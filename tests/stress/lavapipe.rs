//! lavapipe's compiler aborts the process if it is run with vectors of 512 bits.

use sarek::prelude::*;
use sarek::{Backend, Result};

use crate::harness::{on_each_device, passes, passes_alone};

#[test]
#[ignore = "another test runs it, with lavapipe asked for 512 bits"]
fn join_words() -> Result<()> {
    #[kernel(block = 4)]
    fn join(x: u32, y: &mut [u64]) {
        let votes = subgroup::ballot(thread_id().x != 1);
        y[thread_id().x] = votes + u64::from(x) * 0x9e37_79b9;
    }
    let gpu = Device::best()?;
    let mut y = gpu.zeros(4)?;
    join::launch(&gpu, Grid::blocks(1), 77, &mut y)?;
    assert_eq!(y.to_vec()?, [0b1101 + 77 * 0x9e37_79b9; 4]);
    Ok(())
}

#[test]
#[ignore = "another test runs it, with lavapipe at 512 bits"]
fn find_it_refused() {
    match Backend::Vulkan.devices() {
        Ok(others) => assert!(!others.iter().any(is_lavapipe)),
        Err(why) => assert!(why.to_string().contains("LP_NATIVE_VECTOR_WIDTH=256")),
    }
}

fn is_lavapipe(gpu: &Device) -> bool {
    gpu.info().driver.id == Some(ash::vk::DriverId::MESA_LLVMPIPE.as_raw())
}

#[test]
fn vectors_of_512_bits_are_narrowed_or_refused() {
    on_each_device(|gpu| {
        if !is_lavapipe(gpu) {
            return Ok(());
        }
        let width = |bits| [("LP_NATIVE_VECTOR_WIDTH", bits)];
        // The driver reads this spelling, and Sarek does not.
        passes("lavapipe::find_it_refused", &width("0x200"));
        passes_alone("lavapipe::join_words", gpu, &width("512"))
    });
}
