//! Runs the [`Probe`] when a device is opened, so that every shader is compiled for its driver's faults.

use std::mem::MaybeUninit;

use sarek_core::target::{Probe, Target, TileSupport};

use super::{Shader, Vulkan};
use crate::base::{CooperativeMatrices, Error, MatrixConfig, Result};
use crate::hal::{Bytes, Queue, Transfers};
use crate::kernel::Compiled;

impl Vulkan {
    /// Finds what the device's shaders must be compiled for. The queue has no other work.
    pub(super) fn probe(&mut self) -> Result<Target> {
        let probe = Probe::new(self.info.features.f64);
        let kernel = Compiled::for_vulkan(probe.kernel())?;
        let shader = Shader::new(&self.ring.context, &kernel)?;
        let input = probe.input();
        let mut output = vec![MaybeUninit::new(0); input.len()];
        let len = input.len() as u64;
        let data = Bytes::first(self.allocate(len)?, len);

        // SAFETY: the shader is the kernel's, which stays within its input. The read waits for it,
        // and no byte of the output was ever uninitialised.
        let output: Vec<u8> = unsafe {
            let outcome = (self.write(data, &input))
                .and_then(|()| self.dispatch_own(&shader, &kernel, &[data, data.part(0, 0)], 1))
                .and_then(|()| self.read(data, &mut output));
            self.free(data.memory, len);
            // After an error the shader may still be queued.
            outcome.inspect_err(|_| std::mem::forget(shader))?;
            output.iter().map(|byte| byte.assume_init()).collect()
        };
        let unusable = |why| Error::NoDevice(format!("{} cannot be used: {why}", self.info));
        let mut target = probe.read(&output).map_err(unusable)?;
        target.integers.lacks_dot = !self.ring.context.physical.dot_product;
        target.tiles = self.tile_support();
        Ok(target.with_float_atomics(self.info.features.float_atomics))
    }

    /// Tiles use the device's matrices only if it was opened with all that such a shader needs.
    fn tile_support(&self) -> TileSupport {
        let (info, features) = (self.info, &self.info.features);
        let shared_bytes = u32::try_from(info.limits.shared_bytes).unwrap_or(u32::MAX);
        let can_use = features.subgroups && features.memory_model && features.f16;
        match &info.cooperative_matrices {
            CooperativeMatrices::Known(all) if can_use && !all.is_empty() => {
                let products = Vec::from_iter(all.iter().filter_map(MatrixConfig::factor));
                TileSupport::new(shared_bytes, info.subgroup_size.threads, &products)
            }
            _ => TileSupport::without_matrices(shared_bytes),
        }
    }
}
