//! Finds devices, once per back end, and chooses among them.

use std::sync::Mutex;

use once_cell::sync::OnceCell;

use crate::api::Device;
use crate::base::{Backend, DeviceInfo, DeviceKind, Error, Result, list, lock};
use crate::hal::adapters;
use crate::sched::DeviceState;

const VARIABLE: &str = "SAREK_DEVICE";

/// A back end's devices, or why it has none.
type Found = OnceCell<Result<Vec<DeviceState>, String>>;

/// Each back end that has been asked for. The list is not locked while a driver loads.
static FOUND: Mutex<Vec<(Backend, &'static Found)>> = Mutex::new(Vec::new());

fn cell_of(backend: Backend) -> &'static Found {
    let mut found = lock(&FOUND);
    if let Some((_, cell)) = found.iter().find(|(known, _)| *known == backend) {
        return cell;
    }
    let cell = Box::leak(Box::default());
    found.push((backend, cell));
    cell
}

/// The devices that have been found so far. It loads no driver.
pub(super) fn found() -> impl Iterator<Item = Device> {
    let cells = Backend::named().filter_map(|backend| cell_of(backend).get());
    cells.flatten().flatten().map(Device::main)
}

impl Backend {
    /// The back end's devices, the most capable kind first, or an [`Error::Absent`] that says why
    /// it has none. Its driver is loaded when this is first asked.
    pub fn devices(self) -> Result<Vec<Device>> {
        let find = || Ok(adapters(self)?.into_iter().map(DeviceState::new).collect());
        match cell_of(self).get_or_init(find) {
            Ok(found) => Ok(found.iter().map(Device::main).collect()),
            Err(reason) => Err(Error::Absent {
                backend: self,
                reason: reason.clone(),
            }),
        }
    }
}

impl Device {
    /// A CUDA device, else a Vulkan GPU, else the CPU, else a software Vulkan driver. It passes over
    /// a device without 64-bit integers, usable subgroups or blocks of 256 threads, which would refuse
    /// most kernels.
    ///
    /// The environment variable `SAREK_DEVICE` overrides the choice, as [`Device::named`] reads it.
    pub fn best() -> Result<Self> {
        match std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => Self::named(&name.to_string_lossy()).map_err(|error| match error {
                Error::NoDevice(text) => Error::NoDevice(format!("{VARIABLE}: {text}")),
                other => other,
            }),
            None => first_usable(Backend::devices),
        }
    }

    /// Every device of every back end but the checked one, software Vulkan drivers included.
    /// [`Backend::devices`] says why a back end has none.
    pub fn all() -> Vec<Self> {
        let found = Backend::ALL.iter().map(|backend| backend.devices());
        found.flatten().flatten().collect()
    }

    /// The device that `name` stands for: `cuda`, `vulkan`, `cpu` or `checked`, with an optional
    /// `:N` that counts that back end's devices from 0.
    pub fn named(name: &str) -> Result<Self> {
        let (backend, position) = parse(name).map_err(Error::NoDevice)?;
        let devices = backend.devices()?;
        let device = devices.get(position).ok_or_else(|| {
            let numbered = devices.iter().enumerate();
            let known = numbered.map(|(at, device)| format!("{}:{at} is {device}", backend.name()));
            let known = list(&known.collect::<Vec<_>>());
            Error::NoDevice(format!("there is no device `{name}`:{known}"))
        })?;
        drop(device.scheduler()?);
        Ok(device.clone())
    }
}

fn parse(name: &str) -> Result<(Backend, usize), String> {
    let (backend, position) = name.split_once(':').unwrap_or((name, "0"));
    let backend = Backend::named().find(|known| known.name() == backend);
    backend.zip(position.parse().ok()).ok_or_else(|| {
        let mut names = Vec::from_iter(Backend::named().map(|known| format!("`{}`", known.name())));
        let last = names.pop().expect("there is a back end");
        let others = names.join(", ");
        format!("`{name}` names no device; write {others} or {last}, with an optional `:N`")
    })
}

/// What a device lacks that ordinary kernels need. An index has 64 bits, reductions, scans and the
/// algorithms use subgroups, and the default block has 256 threads.
fn shortcoming(info: &DeviceInfo) -> Option<&'static str> {
    if !info.features.int64 {
        Some("64-bit integers (shaderInt64)")
    } else if !info.features.subgroups {
        Some("subgroups of one known size")
    } else if info.limits.block_threads.min(info.limits.block[0]) < 256 {
        Some("blocks of 256 threads")
    } else {
        None
    }
}

/// Asks for no back end's devices past the first one that has a working GPU.
fn first_usable(devices_of: impl Fn(Backend) -> Result<Vec<Device>>) -> Result<Device> {
    let mut reasons = Vec::new();
    for software in [false, true] {
        for backend in Backend::ALL {
            let devices = devices_of(*backend).unwrap_or_else(|absent| {
                reasons.extend((!software).then(|| absent.to_string()));
                Vec::new()
            });
            let is_due = |device: &Device| (device.info().kind == DeviceKind::Software) == software;
            for device in devices.into_iter().filter(is_due) {
                if let Some(lacked) = shortcoming(device.info()) {
                    reasons.push(format!("{device} lacks {lacked}, which most kernels need"));
                    continue;
                }
                match device.scheduler() {
                    Ok(_) => return Ok(device),
                    Err(error) => reasons.push(format!("{device} did not open: {error}")),
                }
            }
        }
    }
    let reasons = list(&reasons);
    Err(Error::NoDevice(format!("no device is usable:{reasons}")))
}

#[cfg(all(test, feature = "cpu"))]
mod tests {
    use super::*;
    use crate::tests::mock::{self, Flaw};

    #[test]
    fn the_best_device_can_run_ordinary_kernels() -> Result<()> {
        let gpu = |edit: fn(&mut DeviceInfo)| mock::described(Flaw::None, edit).0;
        let lacking = [
            gpu(|it| it.features.int64 = false),
            gpu(|it| it.features.subgroups = false),
            gpu(|it| it.limits.block_threads = 128),
        ];
        let able = gpu(|it| it.features.f64 = false);
        let cpu = Device::named("cpu")?;
        let best = |gpus: &[Device], cpus: &[Device]| {
            first_usable(|backend| match backend {
                Backend::Vulkan => Ok([&lacking, gpus].concat()),
                Backend::Cpu => Ok(cpus.to_vec()),
                _ => Ok(Vec::new()),
            })
        };
        let ables = [able.clone()];
        let cpus = [cpu.clone()];
        assert_eq!((best(&ables, &cpus)?, best(&[], &cpus)?), (able, cpu));
        let why = best(&[], &[]).unwrap_err().to_string();
        for lacked in ["shaderInt64", "subgroups", "256 threads"] {
            assert!(why.contains(lacked), "{why}");
        }
        Ok(())
    }
}
