//! The CUB baseline: builds each file of `cub/` into a shared library with nvcc, loads it and calls its
//! `run` function.

use std::ffi::c_int;
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{CUdeviceptr, CUstream};
use cudarc::driver::{CudaSlice, DevicePtr, DeviceRepr};
use libloading::Library;
use rayon::prelude::*;

use crate::cuda::Module;
use crate::nvcc::Nvcc;

/// `run(scratch, scratch_bytes, input, output, len, stream)`. As in CUB, a null `scratch` only asks for
/// `scratch_bytes`.
type Run = unsafe extern "C" fn(
    CUdeviceptr,
    *mut usize,
    CUdeviceptr,
    CUdeviceptr,
    c_int,
    CUstream,
) -> c_int;

/// One C++ file, built and loaded until the process ends.
pub struct Cub(Run);

/// Builds the sources in parallel.
pub fn build_all(nvcc: &Nvcc, sources: &[Option<&str>]) -> Vec<Result<Option<Cub>>> {
    let build = |(at, source): (usize, &Option<&str>)| {
        let Some(source) = source else {
            return Ok(None);
        };
        let folder = env::temp_dir().join(format!("sarek-library-{}-{at}", process::id()));
        fs::create_dir(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let built = Cub::build(nvcc, source, &folder);
        fs::remove_dir_all(&folder)?;
        built.map(Some)
    };
    let numbered = sources.par_iter().with_max_len(1).enumerate();
    numbered.map(build).collect()
}

impl Cub {
    fn build(nvcc: &Nvcc, source: &str, folder: &Path) -> Result<Self> {
        fs::write(folder.join("rival.cu"), source)?;
        let mut command = Command::new("nvcc");
        command.current_dir(folder).args(&nvcc.flags);
        let output = command
            .args(["-shared", "-Xcompiler=-fPIC", "-o", "rival.so", "rival.cu"])
            .output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "nvcc failed:\n{log}");
        // SAFETY: loading it only registers its kernels. It is never unloaded, and `run` is a `Run`.
        unsafe {
            let library = Box::leak(Box::new(Library::new(folder.join("rival.so"))?));
            Ok(Self(*library.get(b"run")?))
        }
    }

    /// Uploads the input and allocates scratch memory. The returned closure queues one call.
    ///
    /// # Safety
    ///
    /// `input` and each output must have the type and length that the C++ expects for `len`.
    pub unsafe fn prepare<I: DeviceRepr + Send, O>(
        &self,
        module: &'static Module,
        input: &[I],
        len: usize,
    ) -> Result<impl Fn(&mut CudaSlice<O>) -> Result<()> + Send + use<I, O>> {
        let run = self.0;
        let stream = &module.stream;
        let len = c_int::try_from(len)?;
        let call = move |scratch, mut bytes: usize, input, output| {
            stream.context().bind_to_thread()?;
            // SAFETY: the caller's contract, and any scratch memory has that many bytes.
            let status =
                unsafe { run(scratch, &mut bytes, input, output, len, stream.cu_stream()) };
            ensure!(status == 0, "CUB failed with CUDA's error {status}");
            Ok(bytes)
        };
        let input = module.upload(input)?;
        let scratch = module.zeros::<u8>(call(0, 0, 0, 0)?.max(1))?;
        Ok(move |output: &mut CudaSlice<O>| {
            let (from, to) = (input.device_ptr(stream).0, output.device_ptr(stream).0);
            call(scratch.device_ptr(stream).0, scratch.len(), from, to).map(drop)
        })
    }
}
