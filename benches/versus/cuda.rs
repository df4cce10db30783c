//! The CUDA C++ baseline: loads cubins on the first CUDA device, and launches and times them through
//! cudarc alone.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, process};

use anyhow::{Context, Result};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaSlice, CudaStream, DeviceRepr, LaunchArgs,
    LaunchConfig, PushKernelArg, ValidAsZeroBits, sys,
};
use cudarc::nvrtc::Ptx;
use rayon::prelude::*;
use sarek::{Backend, Device};

use crate::nvcc::{Nvcc, Source};
use crate::workload::{Output, Trial, trial};

/// The compiler, and the device that its code runs on.
pub struct Cuda {
    pub nvcc: Nvcc,
    pub device: Device,
    stream: Arc<CudaStream>,
}

impl Cuda {
    pub fn open() -> Result<Self> {
        // cudarc panics where there is no driver, so Sarek is asked first.
        let device = Backend::Cuda.devices()?.remove(0);
        let capability = device.info().api_version;
        let nvcc = Nvcc::find(capability.context("the card has no compute capability")?)?;
        let context = CudaContext::new(0)?;
        // SAFETY: there is only one stream, which orders all work. Tracking would add two events
        // for each buffer to every launch, which a C++ program does not pay for.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        Ok(Self {
            nvcc,
            device,
            stream,
        })
    }

    /// Builds and loads every named source at once. Each is left in a folder of its name under `keep`.
    pub fn build_all(
        &self,
        sources: &[(&str, Option<Source>)],
        keep: Option<&Path>,
    ) -> Result<&'static [Module]> {
        let scratch = env::temp_dir().join(format!("sarek-versus-{}", process::id()));
        fs::create_dir(&scratch).with_context(|| format!("cannot make {}", scratch.display()))?;
        let modules = sources.par_iter().with_max_len(1).map(|&(name, source)| {
            let folder = keep.unwrap_or(&scratch).join(name);
            let cubin = source.map(|source| self.nvcc.build(source, &folder));
            self.load(cubin.transpose().with_context(|| name.to_owned())?)
        });
        let modules: Result<Vec<_>> = modules.collect();
        fs::remove_dir_all(&scratch)?;
        Ok(modules?.leak())
    }

    pub fn load(&self, cubin: Option<Vec<u8>>) -> Result<Module> {
        let load = |cubin| self.stream.context().load_module(Ptx::from_binary(cubin));
        Ok(Module {
            code: cubin.map(load).transpose()?,
            stream: self.stream.clone(),
        })
    }
}

/// One workload's C++, built and loaded.
pub struct Module {
    code: Option<Arc<CudaModule>>,
    pub stream: Arc<CudaStream>,
}

impl Module {
    pub fn kernel(&self, name: &str) -> Result<CudaFunction> {
        let code = self.code.as_ref().context("the workload has no C++")?;
        Ok(code.load_function(name)?)
    }

    /// Starts a call of a kernel, with enough blocks of this shape to cover this many threads.
    pub fn call(&self, name: &str, threads: (usize, usize), block: (usize, usize)) -> Result<Call> {
        let blocks = (threads.0.div_ceil(block.0), threads.1.div_ceil(block.1));
        Ok(Call {
            kernel: self.kernel(name)?,
            stream: self.stream.clone(),
            config: LaunchConfig {
                grid_dim: (blocks.0 as u32, blocks.1 as u32, 1),
                block_dim: (block.0 as u32, block.1 as u32, 1),
                shared_mem_bytes: 0,
            },
            inputs: Vec::new(),
        })
    }

    pub fn upload<T: DeviceRepr>(&self, values: &[T]) -> Result<CudaSlice<T>> {
        Ok(self.stream.clone_htod(values)?)
    }

    pub fn zeros<T: DeviceRepr + ValidAsZeroBits>(&self, len: usize) -> Result<CudaSlice<T>> {
        Ok(self.stream.alloc_zeros(len)?)
    }

    /// The device's time for what `work` queues, taken as `Device::time` takes it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let timed = Some(sys::CUevent_flags::CU_EVENT_DEFAULT);
        let start = self.stream.record_event(timed)?;
        work()?;
        let end = self.stream.record_event(timed)?;
        Ok(Duration::from_secs_f32(start.elapsed_ms(&end)? / 1e3))
    }
}

/// A kernel, and its arguments so far.
pub struct Call {
    kernel: CudaFunction,
    stream: Arc<CudaStream>,
    config: LaunchConfig,
    inputs: Vec<Box<dyn Argument>>,
}

impl Call {
    pub fn value(mut self, value: impl DeviceRepr + Send + 'static) -> Self {
        self.inputs.push(Box::new(Value(value)));
        self
    }

    pub fn int(self, value: usize) -> Self {
        self.value(value as i32)
    }

    pub fn input<T: DeviceRepr + Send + 'static>(mut self, values: &[T]) -> Result<Self> {
        self.inputs.push(Box::new(self.stream.clone_htod(values)?));
        Ok(self)
    }

    /// Ends the arguments with the buffers that the kernel writes.
    ///
    /// # Safety
    ///
    /// The arguments are the kernel's parameters, and it stays inside each buffer.
    pub unsafe fn writing<'a, T: DeviceRepr + Send + 'a, const N: usize>(
        self,
        outputs: [CudaSlice<T>; N],
    ) -> Trial<'a, T> {
        trial(outputs, move |outputs| {
            let mut call = self.stream.launch_builder(&self.kernel);
            self.inputs.iter().for_each(|input| input.push(&mut call));
            for output in outputs {
                call.arg(output);
            }
            // SAFETY: the caller's contract.
            unsafe { call.launch(self.config) }.map(drop)
        })
    }
}

trait Argument: Send {
    fn push<'a>(&'a self, call: &mut LaunchArgs<'a>);
}

struct Value<T>(T);

impl<T: DeviceRepr + Send> Argument for Value<T> {
    fn push<'a>(&'a self, call: &mut LaunchArgs<'a>) {
        call.arg(&self.0);
    }
}

impl<T: Send> Argument for CudaSlice<T> {
    fn push<'a>(&'a self, call: &mut LaunchArgs<'a>) {
        call.arg(self);
    }
}

impl<T: DeviceRepr> Output for CudaSlice<T> {
    type Item = T;
    fn read(&self) -> Result<Vec<T>> {
        let values = self.stream().clone_dtoh(self)?;
        self.stream().synchronize()?;
        Ok(values)
    }
}
