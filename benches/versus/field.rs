//! Chooses a benchmark's contenders and problem size from the command line and the devices present.

use anyhow::{Result, bail, ensure};
use clap::{Args, value_parser};
use sarek::{Backend, Device, DeviceKind};

use crate::cuda::Cuda;
use crate::measure::Contender;
use crate::required::or_skip;
use crate::workload::Size;

#[derive(Args)]
pub struct FieldOptions {
    /// A device for Sarek, such as `vulkan:1` or `cpu`; may be repeated [default: the first GPU of
    /// CUDA and of Vulkan]
    #[arg(short, long)]
    device: Vec<String>,
    /// Use small inputs, which check the results but say little about speed
    #[arg(long)]
    small: bool,
    /// How many times each contender is timed
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u16).range(1..))]
    rounds: u16,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Sarek's devices, and CUDA C++ if it can run beside them.
pub struct Field {
    pub contenders: Vec<Contender>,
    pub cuda: Option<Cuda>,
    pub size: Size,
    pub rounds: usize,
}

impl Field {
    /// Prints a note and returns `None` if there is no device.
    pub fn find(options: &FieldOptions) -> Result<Option<Self>> {
        let devices = devices(&options.device)?;
        if devices.is_empty() {
            println!(
                "Nothing was measured. `--device cpu --small` checks the kernels without a GPU."
            );
            return Ok(None);
        }
        let cuda = if devices.iter().all(|gpu| gpu.backend() == Backend::Cpu) {
            None
        } else {
            or_skip(Cuda::open(), Contender::Cpp, "nvcc")?
        };
        let mut contenders = Vec::from_iter(cuda.as_ref().map(|_| Contender::Cpp));
        contenders.extend(devices.iter().map(Contender::Sarek));
        let size = match (options.small, devices.iter().all(is_gpu)) {
            (true, _) => Size::Small,
            (false, false) => Size::Cpu,
            (false, true) => Size::Gpu,
        };
        let rounds = options.rounds.into();
        Ok(Some(Self {
            contenders,
            cuda,
            size,
            rounds,
        }))
    }
}

fn devices(names: &[String]) -> Result<&'static [Device]> {
    let mut devices = Vec::new();
    for name in names {
        let gpu = Device::named(name)?;
        ensure!(!devices.contains(&gpu), "`{name}` is named twice");
        devices.push(gpu);
    }
    if devices.is_empty() {
        for backend in [Backend::Cuda, Backend::Vulkan] {
            let what = format!("Sarek under {backend}");
            devices.extend(or_skip(first_gpu(backend), &what, backend.name())?);
        }
    }
    Ok(devices.leak())
}

fn is_gpu(device: &Device) -> bool {
    !matches!(device.info().kind, DeviceKind::Cpu | DeviceKind::Software)
}

fn first_gpu(backend: Backend) -> Result<Device> {
    match backend.devices()?.into_iter().next() {
        Some(device) if is_gpu(&device) => Ok(device),
        _ => bail!("{backend} has only a software driver"),
    }
}
