//! What a device is and can do, as plain data. A back end fills this in when it lists its devices.

use std::fmt;

/// A way of running kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA's driver, from PTX.
    Cuda,
    /// Any Vulkan 1.2 driver, from SPIR-V.
    Vulkan,
    /// The host's cores, from Rust.
    Cpu,
    /// An interpreter that reports races, overflows and what else hardware hides. It needs no cargo
    /// feature, and is used only where it is named.
    Checked,
}

impl Backend {
    /// Every back end but [`Backend::Checked`], whether or not its cargo feature is on.
    pub const ALL: &[Self] = &[Self::Cuda, Self::Vulkan, Self::Cpu];

    /// Every back end that `SAREK_DEVICE` can name.
    pub(crate) fn named() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().chain([Self::Checked])
    }

    /// Its name in `SAREK_DEVICE`, which is also its cargo feature if it has one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Vulkan => "vulkan",
            Self::Cpu => "cpu",
            Self::Checked => "checked",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "CUDA",
            Self::Vulkan => "Vulkan",
            Self::Cpu => "CPU",
            Self::Checked => "checked",
        })
    }
}

/// What kind of hardware a device is, from the most to the least preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A virtual GPU, or one whose driver does not say.
    OtherGpu,
    /// The host's cores.
    Cpu,
    /// A GPU driver that runs on the host's cores, such as lavapipe.
    Software,
}

/// What a device is and can do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that its driver gives it.
    pub name: String,
    /// The back end that drives it.
    pub backend: Backend,
    /// What kind of hardware it is.
    pub kind: DeviceKind,
    /// The major and minor version of Vulkan, or CUDA's compute capability. The CPU has none.
    pub api_version: Option<(u32, u32)>,
    /// Its driver.
    pub driver: Driver,
    /// Bytes of device memory: under Vulkan, the sum of the device-local heaps. The CPU has none
    /// of its own.
    pub memory: Option<u64>,
    /// How many multiprocessors share a grid's blocks. Only NVIDIA's drivers are asked.
    pub multiprocessors: Option<u32>,
    /// How large things may be.
    pub limits: Limits,
    /// How many threads run in step.
    pub subgroup_size: SubgroupSize,
    /// What kernels may use.
    pub features: Features,
    /// Which of Rust's rules it keeps for `f32`.
    pub f32_modes: FloatModes,
    /// Which of Rust's rules it keeps for `f64`.
    pub f64_modes: FloatModes,
    /// The matrix products that its hardware has.
    pub cooperative_matrices: CooperativeMatrices,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.backend)
    }
}

/// The software that drives a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Driver {
    /// Its `VkDriverId`, under Vulkan.
    pub id: Option<i32>,
    /// Its name.
    pub name: String,
    /// Its version, in its own words.
    pub version: String,
}

/// How large things may be on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Threads in a block.
    pub block_threads: u32,
    /// Threads in a block, along each axis.
    pub block: [u32; 3],
    /// Blocks along each axis of one dispatch. The runtime splits a larger grid.
    pub dispatch: [u32; 3],
    /// Bytes of shared memory in a block, fixed and launch-sized together.
    pub shared_bytes: u64,
    /// Bytes in a thread's local arrays. Vulkan reports no such limit, so there it is Sarek's own,
    /// and a scalar takes at least 4.
    pub local_bytes: u64,
    /// Bytes in a buffer.
    pub buffer_bytes: u64,
    /// Bytes in one buffer argument.
    pub binding_bytes: u64,
    /// A kernel's [bindings](sarek_core::layout::Layout::bindings), Sarek's own included.
    pub bindings: u32,
}

/// How many threads run in step, and how that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubgroupSize {
    /// The number of threads.
    pub threads: u32,
    /// Whether the driver said so. Otherwise it is assumed.
    pub probed: bool,
}

/// What kernels may use on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Features {
    /// `f64` arithmetic.
    pub f64: bool,
    /// `f16` arithmetic in hardware.
    pub f16: bool,
    /// 64-bit integer arithmetic.
    pub int64: bool,
    /// 16-bit integer arithmetic.
    pub int16: bool,
    /// 8-bit integer arithmetic.
    pub int8: bool,
    /// Buffers of 16-bit scalars.
    pub storage16: bool,
    /// Buffers of 8-bit scalars.
    pub storage8: bool,
    /// 64-bit atomics in buffers.
    pub buffer_atomics64: bool,
    /// 64-bit atomics in shared memory.
    pub shared_atomics64: bool,
    /// An instruction for atomic `f32` addition. Without it kernels use a slower loop.
    pub float_atomics: bool,
    /// Subgroups of 4 to 64 threads, with shuffles, votes and ballots.
    pub subgroups: bool,
    /// A formal memory model with device scope, such as `vulkanMemoryModel`.
    pub memory_model: bool,
}

impl Features {
    pub(crate) const ALL: Self = Self {
        f64: true,
        f16: true,
        int64: true,
        int16: true,
        int8: true,
        storage16: true,
        storage8: true,
        buffer_atomics64: true,
        shared_atomics64: true,
        float_atomics: true,
        subgroups: true,
        memory_model: true,
    };
}

/// Which of Rust's rules for one float type a device promises to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatModes {
    /// Signed zeros, infinities and NaN are preserved.
    pub signed_zero_inf_nan: bool,
    /// Results round to the nearest value, and ties to even.
    pub round_to_even: bool,
    /// The driver does not flush subnormal numbers to zero. Where it may, Sarek guards the operations
    /// that do, so kernels keep subnormals either way.
    pub subnormals: bool,
}

impl FloatModes {
    pub(crate) const ALL: Self = Self {
        signed_zero_inf_nan: true,
        round_to_even: true,
        subnormals: true,
    };
}

/// The matrix products that a device's hardware has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CooperativeMatrices {
    /// The device has exactly these, which may be none.
    Known(Vec<MatrixConfig>),
    /// It emulates every shape, slowly.
    Emulated,
    /// The device could not be asked, for this reason.
    Unknown(String),
}

/// One product `A * B + C` that a subgroup computes together. A is m x k, B is k x n, and C and
/// the result are m x n.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixConfig {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    pub a: MatrixScalar,
    pub b: MatrixScalar,
    pub c: MatrixScalar,
    pub result: MatrixScalar,
}

/// The type of a cooperative matrix's entries.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixScalar {
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}
