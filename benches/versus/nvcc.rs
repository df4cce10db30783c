//! Builds CUDA C++ with nvcc, and loads it on the first CUDA device. Never knows a workload.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, process};

use anyhow::{Context, Result, ensure};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaStream, DriverError, LaunchConfig, sys,
};
use cudarc::nvrtc::Ptx;
use sarek::{Backend, Device};

pub const FLAGS: [&str; 2] = ["-O3", "-arch=native"];

/// The compiler, and the device that its code runs on.
pub struct Nvcc {
    pub version: String,
    pub device: Device,
    stream: Arc<CudaStream>,
}

impl Nvcc {
    pub fn find() -> Result<Self> {
        let about = Command::new("nvcc").arg("--version").output();
        let about = about.context("cannot run `nvcc` from the path")?.stdout;
        let about = String::from_utf8_lossy(&about);
        let version = about
            .lines()
            .find_map(|line| Some(line.split_once(", V")?.1));
        let version = version
            .context("`nvcc --version` names no version")?
            .to_owned();

        // cudarc panics where there is no driver, so Sarek is asked first.
        let device = Backend::Cuda.devices()?.remove(0);
        let context = CudaContext::new(0)?;
        // SAFETY: there is only one stream, which orders all work. Tracking would add two events
        // for each buffer to every launch, which a C++ program does not pay for.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        Ok(Self {
            version,
            device,
            stream,
        })
    }

    pub fn build(&self, source: &str) -> Result<Module> {
        let folder = env::temp_dir().join(format!("sarek-versus-{}", process::id()));
        fs::create_dir(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let code = compile(source, &folder);
        fs::remove_dir_all(&folder)?;
        let code = self.stream.context().load_module(Ptx::from_binary(code?))?;
        let stream = self.stream.clone();
        Ok(Module { code, stream })
    }
}

fn compile(source: &str, folder: &Path) -> Result<Vec<u8>> {
    fs::write(folder.join("kernel.cu"), source)?;
    let mut nvcc = Command::new("nvcc");
    nvcc.current_dir(folder)
        .args(FLAGS)
        .args(["-fatbin", "kernel.cu"]);
    let output = nvcc.output()?;
    ensure!(
        output.status.success(),
        "nvcc failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(fs::read(folder.join("kernel.fatbin"))?)
}

/// One workload's C++, built and loaded.
pub struct Module {
    code: Arc<CudaModule>,
    pub stream: Arc<CudaStream>,
}

impl Module {
    /// A kernel, and the stream to launch it on.
    pub fn kernel(&self, name: &str) -> Result<(CudaFunction, Arc<CudaStream>)> {
        Ok((self.code.load_function(name)?, self.stream.clone()))
    }

    /// The device's time for what `work` queues, taken as `Device::time` takes it.
    pub fn time(&self, work: impl FnOnce() -> Result<(), DriverError>) -> Result<Duration> {
        let timed = Some(sys::CUevent_flags::CU_EVENT_DEFAULT);
        let start = self.stream.record_event(timed)?;
        work()?;
        let end = self.stream.record_event(timed)?;
        Ok(Duration::from_secs_f32(start.elapsed_ms(&end)? / 1e3))
    }
}

/// Enough blocks of this shape to cover this many threads, as `Grid::threads` gives.
pub fn cover(threads: (usize, usize), block: (usize, usize)) -> LaunchConfig {
    let blocks = (threads.0.div_ceil(block.0), threads.1.div_ceil(block.1));
    LaunchConfig {
        grid_dim: (blocks.0 as u32, blocks.1 as u32, 1),
        block_dim: (block.0 as u32, block.1 as u32, 1),
        shared_mem_bytes: 0,
    }
}
