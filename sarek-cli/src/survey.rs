//! Collects what both output formats show: the devices, the absent back ends and the default device.

use sarek_rt::{Backend, Device, DeviceKind, Error, Features, FloatModes};

pub struct Survey {
    /// Each device, with its name in `SAREK_DEVICE`.
    pub devices: Vec<(String, Device)>,
    /// Each back end that has no device, and why.
    pub absent: Vec<(Backend, String)>,
    /// The name of `Device::best()`, or why there is none.
    pub default: Result<String, String>,
}

impl Survey {
    pub fn take() -> Self {
        let mut devices = Vec::new();
        let mut absent = Vec::new();
        for &backend in Backend::ALL {
            let named = |(at, device)| (format!("{}:{at}", backend.name()), device);
            match backend.devices() {
                Ok(found) => devices.extend(found.into_iter().enumerate().map(named)),
                Err(Error::Absent { reason, .. }) => absent.push((backend, reason)),
                Err(error) => absent.push((backend, error.to_string())),
            }
        }
        let name_of = |best: Device| {
            let listed = devices.iter().find(|(_, device)| *device == best);
            listed.expect("every device is listed").0.clone()
        };
        let default = Device::best()
            .map(name_of)
            .map_err(|error| error.to_string());
        Self {
            devices,
            absent,
            default,
        }
    }
}

pub fn kind(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::DiscreteGpu => "discrete GPU",
        DeviceKind::IntegratedGpu => "integrated GPU",
        DeviceKind::Cpu => "CPU",
        DeviceKind::Software => "software driver",
        _ => "GPU",
    }
}

/// A limit in bytes, unless it is only the size of the address space.
pub fn limit(bytes: u64) -> Option<u64> {
    (bytes < isize::MAX as u64).then_some(bytes)
}

/// Pairs each of these fields with its name.
macro_rules! named {
    ($of:ident: $($field:ident)*) => {
        vec![$((stringify!($field), $of.$field)),*]
    };
}

pub type Flags = Vec<(&'static str, bool)>;

pub fn features(features: Features) -> Flags {
    named!(features: f64 f16 int64 int16 int8 storage16 storage8 buffer_atomics64 shared_atomics64
        float_atomics subgroups memory_model)
}

pub fn modes(modes: FloatModes) -> Flags {
    named!(modes: signed_zero_inf_nan round_to_even subnormals)
}
