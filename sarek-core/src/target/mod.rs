//! Describes a target by data: what its hardware and language lack, and what its driver gets wrong.
//!
//! A [`Target`] is all that [`pipeline::lower`](crate::pipeline::lower) knows of a back end. Each
//! flag turns on one pass of [`legalize`](crate::legalize), and [`Target::HOST`] turns on almost
//! none. So a new description starts from the nearest one, and lists its differences:
//!
//! ```
//! use sarek_core::target::{FloatAdd, Target};
//!
//! // A Vulkan device without `VK_EXT_shader_atomic_float`, whose driver rounds `fma` twice.
//! let mut target = Target::VULKAN;
//! target.memory.buffer_float_add = FloatAdd::Absent;
//! target.driver.floats.f32.splits_fma = true;
//! ```

mod cuda;
mod driver;
mod probe;
mod tiles;

pub use cuda::{CudaArch, IsaVersion};
pub use driver::{DriverFaults, FloatFaults, WidthFaults};
pub use probe::Probe;
pub use tiles::TileSupport;

use crate::analysis::{has_tiles, matrix_types, usage};
use crate::ir::{AtomicOp, Entry, Half, Kernel, MatrixType, Op, Role, StmtKind, UnaryOp, contains};

/// The lanes of a subgroup in the code for [`Target::HOST`].
pub const CPU_SUBGROUP_SIZE: u32 = 32;

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The language that the kernel is printed in.
    pub language: Language,
    /// How a GPU runs threads. `None` leaves checks, prints, subgroups and tuning to the printer
    /// and its compiler.
    pub simt: Option<Simt>,
    /// What its integers and `bool`s lack.
    pub integers: Integers,
    /// What its floats lack.
    pub floats: Floats,
    /// How it reaches memory.
    pub memory: MemoryModel,
    /// The cooperative matrices that it has. A kernel with any others has all of its matrices
    /// emulated.
    pub matrices: MatrixSupport,
    /// What its tile products may use.
    pub tiles: TileSupport,
    /// What its driver gets wrong.
    pub driver: DriverFaults,
}

/// A language that has a printer in [`emit`](crate::emit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// PTX, under this header.
    Ptx(CudaArch),
    /// SPIR-V, and the GLSL that says the same.
    Spirv,
    /// Rust, for the CPU back end.
    Rust,
}

/// How a GPU runs the threads of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Simt {
    /// How threads form subgroups.
    pub subgroups: Subgroups,
    /// What a thread may do once it has faulted.
    pub fault_mode: FaultMode,
    /// Whether a `break` leaves only the innermost block or loop, as in GLSL.
    pub breaks_one_level: bool,
}

/// How a target lays a block's threads over its subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subgroups {
    /// In the order of their ids, this many at a time. A shuffle up or down that leaves a full
    /// subgroup gives the thread's own value.
    Fixed(u32),
    /// As the device likes. The target has inputs for the subgroup, the lane and the size, and
    /// shuffles by index and by xor only.
    Device,
}

/// What a thread does once it has faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultMode {
    /// The thread returns. This suits a target where a thread that has exited never holds up a
    /// barrier, a shuffle or a vote.
    ///
    /// A kernel is still lowered as for `ReachBarriers` if it has matrices, which need every lane,
    /// or if a [marked](crate::ir::Op::Uniform) value decides whether a convergent statement runs.
    Exit,
    /// The thread has no more effects, but still reaches every convergent statement. A kernel that
    /// has a barrier may gain a few scalars of shared memory.
    ///
    /// A kernel is still lowered as for `Exit` if it has no convergent statement, or a
    /// [divergent](crate::analysis::divergent_barriers) one.
    ReachBarriers,
}

/// How a target's integers and `bool`s fall short of the IR's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integers {
    /// There is no 8- or 16-bit arithmetic.
    pub lacks_narrow_arithmetic: bool,
    /// Private arrays and constant tables hold no 8- or 16-bit scalars.
    pub lacks_narrow_arrays: bool,
    /// No instruction counts trailing zeros.
    pub lacks_trailing_zeros: bool,
    /// Bits are counted and reversed in `u32`s only.
    pub lacks_wide_bit_counts: bool,
    /// No instruction gives the upper half of a product.
    pub lacks_mul_high: bool,
    /// No instruction gives the dot product of four bytes.
    pub lacks_dot: bool,
    /// `%` is undefined for a negative operand.
    pub lacks_signed_remainder: bool,
    /// A shift does not reduce its count modulo the width.
    pub lacks_masked_shifts: bool,
    /// A `bool` cannot be cast to a number.
    pub lacks_bool_casts: bool,
    /// `bool`s cannot be compared or selected.
    pub lacks_bool_selects: bool,
}

/// How a target's floats fall short of the IR's, on a correct driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Floats {
    /// `/` and `sqrt` are not correctly rounded.
    pub approximates_division: bool,
    /// `min` and `max` may return a NaN operand.
    pub lacks_min_max: bool,
    /// `floor` and its kin may lose a zero's sign, a subnormal or a NaN.
    pub lacks_exact_rounding: bool,
    /// What a cast to an integer does with a float that does not fit.
    pub casts: FloatCasts,
    /// `Some` if `Neg` and `Abs` may flush a subnormal or lose a NaN's sign. It lists those of the
    /// two that the hardware applies to an arithmetic operand at no cost.
    pub inexact_signs: Option<&'static [UnaryOp]>,
    /// Its instructions for `f16`.
    pub f16: HalfSupport,
    /// Its instructions for `bf16`.
    pub bf16: HalfSupport,
}

impl Floats {
    pub(crate) fn support(&self, half: Half) -> HalfSupport {
        match half {
            Half::F16 => self.f16,
            Half::Bf16 => self.bf16,
        }
    }
}

/// The instructions that a target has for one format of 16-bit floats. Each level includes those
/// before it. They must round to nearest and keep subnormals, but may give any NaN for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HalfSupport {
    /// None.
    Absent,
    /// The conversion to `f32`.
    Widens,
    /// The conversion from `f32`.
    Converts,
    /// Sums, differences and products of pairs.
    Computes,
}

/// What a cast from a float to an integer does when the value does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCasts {
    /// The cast saturates, and a NaN becomes zero, as in Rust.
    Saturate,
    /// The same, except that a NaN becomes zero only if both types have 32 bits.
    SaturateButWideNan,
    /// The result is undefined.
    Undefined,
}

/// How a target reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryModel {
    /// How a kernel finds its buffers.
    pub addressing: Addressing,
    /// Its atomic `f32` addition in a buffer.
    pub buffer_float_add: FloatAdd,
    /// Its atomic `f32` addition in shared memory.
    pub shared_float_add: FloatAdd,
    /// The 16-bit floats that it adds atomically in a buffer.
    pub half_adds: &'static [Half],
    /// What becomes of asynchronous copies to shared memory.
    pub copies: Copies,
}

/// How a kernel finds its buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// By pointers, which go with the other arguments. An index counts from the start of its view,
    /// and shared memory has wide accesses too.
    Pointers,
    /// By bindings. An index is a `u32` that counts from the start of its binding, a shared array
    /// has one type, an atomic has at least 32 bits, and arguments that outgrow the push constants
    /// take a binding of their own.
    Bindings,
}

/// What a target has for adding to an atomic `f32` in one kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatAdd {
    /// Nothing, so a compare-exchange loop stands in.
    Absent,
    /// An instruction that flushes subnormal inputs and results.
    Flushing,
    /// An instruction that rounds as Rust does.
    Exact,
}

/// How a target copies from a buffer to shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Copies {
    /// It has asynchronous copies.
    Async,
    /// By a wide load where the copy starts, and a store just before the wait.
    Words,
    /// By scalar loads and stores, at once.
    Scalars,
}

/// The cooperative matrices that a target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixSupport {
    /// Any matrix is printed, and the runtime refuses a kernel whose device lacks one.
    Any,
    /// Each of these entries, in each of these shapes.
    Listed {
        /// The `[m, n, k]` of each product.
        shapes: &'static [[u8; 3]],
        /// The types of factors and of accumulators.
        entries: &'static [Entry],
    },
}

impl MatrixSupport {
    /// No matrices at all.
    pub const NONE: Self = Self::Listed {
        shapes: &[],
        entries: &[],
    };

    /// Whether every matrix in `kernel` is supported.
    pub(crate) fn covers(self, kernel: &Kernel) -> bool {
        let Self::Listed { shapes, entries } = self else {
            return true;
        };
        let is_listed = |ty: &MatrixType| shapes.contains(&ty.shape) && entries.contains(&ty.entry);
        matrix_types(kernel).iter().all(is_listed)
    }

    /// The left factor of each listed product.
    pub fn products(self) -> Vec<MatrixType> {
        let mut products = Vec::new();
        if let Self::Listed { shapes, entries } = self {
            for &entry in entries.iter().filter(|entry| entry.scalar().size() < 4) {
                let role = Role::A;
                products.extend(
                    shapes
                        .iter()
                        .map(|&shape| MatrixType { role, entry, shape }),
                );
            }
        }
        products
    }
}

impl Target {
    /// The CPU back end. Rust has all of the IR but its matrices, asynchronous copies, 16-bit floats
    /// and byte products. rustc vectorises the integer code that stands in for the last two.
    pub const HOST: Self = Self {
        language: Language::Rust,
        simt: None,
        integers: Integers {
            lacks_narrow_arithmetic: false,
            lacks_narrow_arrays: false,
            lacks_trailing_zeros: false,
            lacks_wide_bit_counts: false,
            lacks_mul_high: false,
            lacks_dot: true,
            lacks_signed_remainder: false,
            lacks_masked_shifts: false,
            lacks_bool_casts: false,
            lacks_bool_selects: false,
        },
        floats: Floats {
            approximates_division: false,
            lacks_min_max: false,
            lacks_exact_rounding: false,
            casts: FloatCasts::Saturate,
            inexact_signs: None,
            f16: HalfSupport::Absent,
            bf16: HalfSupport::Absent,
        },
        memory: MemoryModel {
            addressing: Addressing::Pointers,
            buffer_float_add: FloatAdd::Exact,
            shared_float_add: FloatAdd::Exact,
            half_adds: &[],
            copies: Copies::Scalars,
        },
        matrices: MatrixSupport::NONE,
        // A chunk of this size stays in a core's cache.
        tiles: TileSupport::without_matrices(64 << 10),
        driver: DriverFaults::NONE,
    };

    /// A Vulkan 1.2 device that has every feature but dot products, and on which a [`Probe`] finds no
    /// fault. The embedded shaders are compiled for this target.
    pub const VULKAN: Self = Self {
        language: Language::Spirv,
        simt: Some(Simt {
            subgroups: Subgroups::Device,
            fault_mode: FaultMode::ReachBarriers,
            breaks_one_level: true,
        }),
        integers: Integers {
            lacks_narrow_arithmetic: true,
            lacks_narrow_arrays: true,
            lacks_trailing_zeros: true,
            lacks_wide_bit_counts: true,
            lacks_mul_high: true,
            lacks_dot: true,
            lacks_signed_remainder: true,
            lacks_masked_shifts: true,
            lacks_bool_casts: true,
            lacks_bool_selects: false,
        },
        floats: Floats {
            approximates_division: true,
            lacks_min_max: true,
            lacks_exact_rounding: true,
            casts: FloatCasts::Undefined,
            inexact_signs: Some(&[UnaryOp::Neg]),
            f16: HalfSupport::Converts,
            bf16: HalfSupport::Absent,
        },
        memory: MemoryModel {
            addressing: Addressing::Bindings,
            buffer_float_add: FloatAdd::Flushing,
            shared_float_add: FloatAdd::Absent,
            half_adds: &[],
            copies: Copies::Words,
        },
        matrices: MatrixSupport::Any,
        tiles: TileSupport::without_matrices(32 << 10),
        // No probe can rule these two out, so every shader allows for them.
        driver: DriverFaults {
            miscompiles_with_routines: true,
            miscompiles_patterns: true,
            ..DriverFaults::NONE
        },
    };

    #[cfg(test)]
    pub(crate) const HOPPER: Self = Self::cuda(CudaArch::HOPPER);

    /// An NVIDIA GPU of this architecture, under CUDA.
    pub const fn cuda(arch: CudaArch) -> Self {
        Self {
            language: Language::Ptx(arch),
            simt: Some(Simt {
                subgroups: Subgroups::Fixed(32),
                fault_mode: FaultMode::Exit,
                breaks_one_level: false,
            }),
            integers: Integers {
                lacks_narrow_arithmetic: true,
                lacks_trailing_zeros: true,
                lacks_masked_shifts: true,
                lacks_bool_casts: true,
                lacks_bool_selects: true,
                lacks_dot: !arch.has_dot(),
                ..Self::HOST.integers
            },
            floats: Floats {
                casts: FloatCasts::SaturateButWideNan,
                inexact_signs: Some(&[UnaryOp::Neg, UnaryOp::Abs]),
                f16: arch.f16(),
                bf16: arch.bf16(),
                ..Self::HOST.floats
            },
            memory: MemoryModel {
                addressing: Addressing::Pointers,
                buffer_float_add: FloatAdd::Flushing,
                shared_float_add: FloatAdd::Exact,
                half_adds: arch.half_adds(),
                copies: arch.copies(),
            },
            matrices: arch.matrices(),
            tiles: TileSupport::wmma(arch.matrix_entries()),
            driver: DriverFaults::NONE,
        }
    }

    /// The same target, with or without an instruction that adds to an atomic `f32` in a buffer.
    #[must_use]
    pub const fn with_float_atomics(mut self, has_them: bool) -> Self {
        self.memory.buffer_float_add = if has_them {
            FloatAdd::Flushing
        } else {
            FloatAdd::Absent
        };
        self
    }

    /// The targets of the code that `#[kernel]` embeds for GPUs: the oldest CUDA architecture that
    /// `kernel` allows, and [`VULKAN`](Self::VULKAN).
    pub fn embedded(kernel: &Kernel) -> [Self; 2] {
        [Self::cuda(CudaArch::oldest(kernel)), Self::VULKAN]
    }

    /// Whether the code that is [embedded](Self::embedded) for `kernel` in this target's language
    /// is right for this target, and misses none of its instructions. If not, the runtime lowers the kernel again.
    pub fn runs_embedded(&self, kernel: &Kernel) -> bool {
        let adds_atomically =
            |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Atomic(AtomicOp::FloatAdd, ..)));
        match self.language {
            Language::Ptx(_) | Language::Spirv if has_tiles(kernel) => false,
            Language::Ptx(arch) => {
                let oldest = CudaArch::oldest(kernel);
                oldest.sm <= arch.sm && self.selects_as(&Self::cuda(oldest), kernel)
            }
            Language::Spirv => {
                let has_adder = self.memory.buffer_float_add != FloatAdd::Absent;
                !self.driver.floats.affect(kernel)
                    && self.selects_as(&Self::VULKAN, kernel)
                    && (has_adder || !contains(&kernel.body, adds_atomically))
            }
            Language::Rust => true,
        }
    }

    /// Whether both targets have the same of the optional instructions that `kernel` could use.
    fn selects_as(&self, other: &Self, kernel: &Kernel) -> bool {
        let converts_otherwise = |half| self.floats.support(half) != other.floats.support(half);
        let differs = |stmt: &StmtKind| match *stmt {
            StmtKind::Let(_, Op::Dot(..)) => self.integers.lacks_dot != other.integers.lacks_dot,
            StmtKind::Let(_, Op::Unpack(Half::F16, ..)) => {
                (self.floats.f16 == HalfSupport::Absent)
                    != (other.floats.f16 == HalfSupport::Absent)
            }
            StmtKind::Let(_, Op::Pack(half, ..)) => converts_otherwise(half),
            StmtKind::Let(_, Op::Atomic(op, ..)) => op.half().is_some_and(|half| {
                converts_otherwise(half) || self.memory.half_adds != other.memory.half_adds
            }),
            _ => false,
        };
        !contains(&kernel.body, differs)
    }

    /// The subgroup size, if it is known at compile time and `kernel` depends on it.
    pub(crate) fn fixed_subgroup_size(&self, kernel: &Kernel) -> Option<u32> {
        match self.simt?.subgroups {
            Subgroups::Fixed(size) if usage::has_subgroups(kernel) => Some(size),
            _ => None,
        }
    }
}
