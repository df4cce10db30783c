//! Finds nvcc on the path, and compiles CUDA C++ to a cubin with it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The header that the C++ files share.
const HEADER: (&str, &str) = ("block.cuh", include_str!("kernels/block.cuh"));

/// A file of CUDA C++, whose kernels are `extern "C"`.
#[derive(Clone, Copy)]
pub struct Source {
    pub text: &'static str,
    pub fast_math: bool,
}

pub struct Nvcc {
    pub version: String,
    /// What every file is built with.
    pub flags: [String; 2],
}

impl Nvcc {
    /// The nvcc on the path, building for this compute capability.
    pub fn find((major, minor): (u32, u32)) -> Result<Self> {
        let about = Command::new("nvcc").arg("--version").output();
        let about = about.context("cannot run `nvcc` from the path")?.stdout;
        let about = String::from_utf8_lossy(&about);
        let version = about
            .lines()
            .find_map(|line| Some(line.split_once(", V")?.1));
        let version = version.context("`nvcc --version` names no version")?;
        Ok(Self {
            version: version.to_owned(),
            flags: ["-O3".into(), format!("-arch=sm_{major}{minor}")],
        })
    }

    /// Gives the cubin, and leaves it in `folder` with the source and the PTX.
    pub fn build(&self, source: Source, folder: &Path) -> Result<Vec<u8>> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        for (name, text) in [HEADER, ("kernel.cu", source.text)] {
            fs::write(folder.join(name), text)?;
        }
        for step in [["-ptx", "kernel.cu"], ["-cubin", "kernel.ptx"]] {
            let mut nvcc = Command::new("nvcc");
            nvcc.current_dir(folder).args(&self.flags).args(step);
            let output = nvcc
                .args(source.fast_math.then_some("--use_fast_math"))
                .output()?;
            ensure!(
                output.status.success(),
                "nvcc failed:\n{}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        Ok(fs::read(folder.join("kernel.cubin"))?)
    }
}
