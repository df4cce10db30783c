//! Loads the CUDA driver, and asks it about its devices.

use std::ffi::{CStr, c_int, c_uint};

use libloading::Library;
use once_cell::sync::OnceCell;
use sarek_core::target::{CudaArch, Target};

use super::sys::{self, CUresult};
use crate::base::{
    Backend, CooperativeMatrices, DeviceInfo, DeviceKind, Driver, Error, Features, FloatModes,
    Limits, MatrixConfig, Result, SubgroupSize,
};
use crate::hal::LOST;

/// The names that cudarc also tries, in its order, so that both find the same library.
const LIBRARIES: &[&str] = if cfg!(windows) {
    &["nvcuda.dll"]
} else {
    &["libcuda.so", "libcuda.so.1"]
};

const OLDEST_DRIVER: c_int = 11_000;

/// The first driver that encodes tensor maps.
const TENSOR_MAP_DRIVER: c_int = 12_000;

/// A thread gets a little under 512 KiB, some of which is for spilled registers.
const LOCAL_BYTES: u64 = 496 << 10;

/// Names the call that a result came from.
pub(super) trait Called {
    fn called(self, call: &'static str) -> Result<()>;

    /// The same, for a call that allocates `bytes`.
    fn allocated(self, call: &'static str, bytes: u64) -> Result<()>;
}

#[cold]
fn failure(call: &'static str, error: CUresult) -> Error {
    match error.0 {
        sys::CUDA_ERROR_LAUNCH_TIMEOUT => Error::driver(call, format!("{error}; {LOST}")),
        _ => Error::driver(call, error),
    }
}

impl Called for CUresult {
    #[inline]
    fn called(self, call: &'static str) -> Result<()> {
        self.result().map_err(|error| failure(call, error))
    }

    fn allocated(self, call: &'static str, bytes: u64) -> Result<()> {
        match self.0 {
            sys::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { bytes }),
            _ => self.called(call),
        }
    }
}

/// The driver, once it has started.
pub(super) struct Api {
    pub version: c_int,
}

/// A device that the driver lists.
#[derive(Clone, Copy)]
pub(super) struct Card {
    pub handle: sys::CUdevice,
    pub arch: CudaArch,
}

/// The driver, or why there is none.
pub(super) fn api() -> Result<&'static Api, String> {
    static API: OnceCell<Api> = OnceCell::new();
    API.get_or_try_init(|| {
        // SAFETY: the system's driver is trusted.
        let open = |name: &&str| unsafe { Library::new(*name) }.ok();
        let library = LIBRARIES.iter().find_map(open).ok_or_else(|| {
            let names = LIBRARIES.join(" or ");
            format!("{names} did not load; CUDA needs NVIDIA's driver, though not its toolkit")
        })?;
        // SAFETY: as above.
        unsafe { sys::load(library) }
            .map_err(|error| format!("the driver is unusable, or older than CUDA 11.0: {error}"))?;
        let mut version = 0;
        // SAFETY: the functions are loaded, and neither call has a precondition.
        let started = unsafe { sys::cuInit(0).called("cuInit") }.and_then(|()| {
            // SAFETY: as above.
            unsafe { sys::cuDriverGetVersion(&mut version) }.called("cuDriverGetVersion")
        });
        started.map_err(|error| error.to_string())?;
        if version < OLDEST_DRIVER {
            let version = dotted(version);
            return Err(format!(
                "the driver is for CUDA {version}, and 11.0 is needed; update it"
            ));
        }
        Ok(Api { version })
    })
}

fn dotted(version: c_int) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

impl Api {
    pub fn device_count(&self) -> Result<c_int> {
        let mut count = 0;
        // SAFETY: the driver has started.
        unsafe { sys::cuDeviceGetCount(&mut count) }.called("cuDeviceGetCount")?;
        Ok(count)
    }

    /// The architecture to compile for: the device's, unless `SAREK_CUDA_ARCH` names an older one or the
    /// driver lacks the device's tensor maps.
    fn capped(&self, arch: CudaArch) -> Result<CudaArch> {
        const NAME: &str = "SAREK_CUDA_ARCH";
        let mut most = arch.sm;
        if arch.has_tensor_maps() && self.version < TENSOR_MAP_DRIVER {
            most = 89;
        }
        let asked = std::env::var_os(NAME).unwrap_or_default();
        if !asked.is_empty() {
            most = most.min(asked.to_string_lossy().parse().unwrap_or(0));
        }
        CudaArch::for_device(most / 10, most % 10).ok_or_else(|| {
            Error::NoDevice(format!(
                "{NAME} is {asked:?}, and must be a number from 50 up, such as 80 for sm_80"
            ))
        })
    }

    /// Describes a device, or says why Sarek cannot use it.
    pub fn probe(&self, ordinal: c_int) -> Result<(Card, DeviceInfo)> {
        let mut handle = 0;
        let mut name = [0u8; 256];
        let mut memory = 0;
        // SAFETY: the driver has started, and the name keeps a last zero byte.
        unsafe {
            sys::cuDeviceGet(&mut handle, ordinal).called("cuDeviceGet")?;
            sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, handle)
                .called("cuDeviceGetName")?;
            sys::cuDeviceTotalMem_v2(&mut memory, handle).called("cuDeviceTotalMem")?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        let name = name.to_string_lossy();
        let get = |which| attribute(handle, which);
        let major = get(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = get(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let arch = CudaArch::for_device(major, minor).ok_or_else(|| {
            Error::NoDevice(format!(
                "{name} has compute capability {major}.{minor}, and 5.0 is needed"
            ))
        })?;
        let arch = self.capped(arch)?;
        let products = Target::cuda(arch).matrices.products();
        let products = products.into_iter().map(MatrixConfig::of).collect();
        let info = DeviceInfo {
            name: name.into_owned(),
            backend: Backend::Cuda,
            kind: match get(sys::CU_DEVICE_ATTRIBUTE_INTEGRATED)? {
                0 => DeviceKind::DiscreteGpu,
                _ => DeviceKind::IntegratedGpu,
            },
            api_version: Some((major, minor)),
            driver: Driver {
                id: None,
                name: "NVIDIA".into(),
                version: format!("CUDA {}", dotted(self.version)),
            },
            memory: Some(memory as u64),
            multiprocessors: Some(get(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?),
            limits: limits(handle)?,
            subgroup_size: SubgroupSize {
                threads: get(sys::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
                probed: true,
            },
            features: Features {
                f16: arch.sm >= 53,
                memory_model: arch.sm >= 70,
                ..Features::ALL
            },
            f32_modes: FloatModes::ALL,
            f64_modes: FloatModes::ALL,
            cooperative_matrices: CooperativeMatrices::Known(products),
        };
        Ok((Card { handle, arch }, info))
    }
}

fn attribute(device: sys::CUdevice, which: c_uint) -> Result<u32> {
    let mut value = 0;
    // SAFETY: the driver has started, and gave this handle.
    unsafe { sys::cuDeviceGetAttribute(&mut value, which, device) }
        .called("cuDeviceGetAttribute")?;
    Ok(value as u32)
}

fn limits(device: sys::CUdevice) -> Result<Limits> {
    let get = |which| attribute(device, which);
    let fixed = get(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?;
    let opt_in = get(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    Ok(Limits {
        block_threads: get(sys::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        block: [
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        dispatch: [
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        shared_bytes: fixed.max(opt_in).into(),
        local_bytes: LOCAL_BYTES,
        buffer_bytes: isize::MAX as u64,
        binding_bytes: isize::MAX as u64,
        bindings: u32::MAX,
    })
}
