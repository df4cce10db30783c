//! NVIDIA's architectures: the ISA version, matrices, copies and optional instructions of each.

use std::fmt;

use super::{Copies, HalfSupport, MatrixSupport};
use crate::analysis::{has_matrices, usage};
use crate::ir::{Entry, Half, Kernel, Op, StmtKind, TileFormat, contains};

/// A GPU architecture and a version of the PTX ISA, as a module's header names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CudaArch {
    /// The compute capability without its dot: 90 for `sm_90`.
    pub sm: u32,
    /// The ISA version.
    pub isa: IsaVersion,
    /// Whether the code runs on this architecture and on no newer one, as under `sm_90a`.
    pub is_specific: bool,
}

/// A version of the PTX ISA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IsaVersion {
    /// The number before the dot.
    pub major: u32,
    /// The number after the dot.
    pub minor: u32,
}

/// Each architecture with the first ISA version that names it. A driver that runs a device knows
/// that version.
const KNOWN: [CudaArch; 18] = [
    CudaArch::new(50, 4, 0),
    CudaArch::new(52, 4, 1),
    CudaArch::new(53, 4, 2),
    CudaArch::new(60, 5, 0),
    CudaArch::new(61, 5, 0),
    CudaArch::new(62, 5, 0),
    CudaArch::new(70, 6, 0),
    CudaArch::new(72, 6, 1),
    CudaArch::new(75, 6, 3),
    CudaArch::new(80, 7, 0),
    CudaArch::new(86, 7, 1),
    CudaArch::new(87, 7, 4),
    CudaArch::new(89, 7, 8),
    CudaArch::new(90, 7, 8),
    CudaArch::new(100, 8, 6),
    CudaArch::new(103, 8, 8),
    CudaArch::new(120, 8, 7),
    CudaArch::new(121, 8, 8),
];

/// The first ISA version that has `shfl.sync` and `vote.sync`.
const WARP_SYNC: IsaVersion = IsaVersion { major: 6, minor: 0 };

/// The first ISA version that has `wmma` in its present form.
const WARP_ALIGNED: IsaVersion = IsaVersion { major: 6, minor: 3 };

/// The first ISA version that has `atom.add.noftz.f16`.
const HALF_ATOMICS: IsaVersion = IsaVersion { major: 6, minor: 3 };

/// The first ISA versions that have an `mbarrier`'s parity, TMA and `wgmma`, and `mma.sync` on 8-bit floats.
const PARITY: IsaVersion = IsaVersion { major: 7, minor: 1 };
const TENSOR_MAPS: IsaVersion = IsaVersion { major: 8, minor: 0 };
const SMALL_FLOATS: IsaVersion = IsaVersion { major: 8, minor: 4 };

impl CudaArch {
    #[cfg(test)]
    pub(super) const HOPPER: Self = Self::new(90, 7, 8);

    const fn new(sm: u32, major: u32, minor: u32) -> Self {
        let isa = IsaVersion { major, minor };
        Self {
            sm,
            isa,
            is_specific: false,
        }
    }

    /// The oldest architecture that has every instruction that `kernel` needs. Matrices that no
    /// architecture has are emulated, and so need nothing.
    pub fn oldest(kernel: &Kernel) -> Self {
        let newest = KNOWN[KNOWN.len() - 1];
        let needs_wmma = has_matrices(kernel) && newest.matrices().covers(kernel);
        let needs_copies = usage::has_copies(kernel);
        let suffices = |arch: &Self| {
            (!needs_wmma || arch.matrices().covers(kernel))
                && (!needs_copies || arch.copies() == Copies::Async)
        };
        let oldest = KNOWN.into_iter().find(suffices).unwrap_or(newest);
        if needs_wmma {
            oldest.at_least(WARP_ALIGNED)
        } else if usage::has_subgroups(kernel) {
            oldest.at_least(WARP_SYNC)
        } else {
            oldest
        }
    }

    /// The newest known architecture that a device of this compute capability runs, or `None` if
    /// the device is older than `sm_50`.
    pub fn for_device(major: u32, minor: u32) -> Option<Self> {
        let sm = major.saturating_mul(10).saturating_add(minor);
        KNOWN.into_iter().rfind(|arch| arch.sm <= sm)
    }

    /// The same architecture, under an ISA version that has the instructions of `kernel`, which is
    /// lowered for it.
    pub(crate) fn for_lowered(self, kernel: &Kernel) -> Self {
        let adds_halves = |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Atomic(op, ..)) if op.half().is_some());
        let arch = self.at_least(Self::oldest(kernel).isa);
        if contains(&kernel.body, adds_halves) {
            arch.at_least(HALF_ATOMICS)
        } else {
            arch
        }
    }

    /// The same architecture, under an ISA version that is no older than `isa`.
    pub(crate) fn at_least(self, isa: IsaVersion) -> Self {
        let isa = self.isa.max(isa);
        Self { isa, ..self }
    }

    /// The matrices that its `wmma` instructions have.
    pub(super) const fn matrices(self) -> MatrixSupport {
        MatrixSupport::Listed {
            shapes: &[[16, 16, 16], [32, 8, 16], [8, 32, 16]],
            entries: self.matrix_entries(),
        }
    }

    pub(super) const fn matrix_entries(self) -> &'static [Entry] {
        use Entry::{Bf16, F16, F32, I8, I32, U8, U32};
        match self.sm {
            ..70 => &[],
            70..72 => &[F16, F32],
            72..80 => &[F16, F32, I8, U8, I32, U32],
            80.. => &[F16, F32, I8, U8, I32, U32, Bf16],
        }
    }

    /// `sm_61` has `f16` arithmetic too, but at a 64th of the rate of `f32`.
    pub(super) const fn f16(self) -> HalfSupport {
        match self.sm {
            ..53 | 61 => HalfSupport::Converts,
            _ => HalfSupport::Computes,
        }
    }

    pub(super) const fn bf16(self) -> HalfSupport {
        match self.sm {
            ..80 => HalfSupport::Absent,
            80.. => HalfSupport::Computes,
        }
    }

    pub(super) const fn half_adds(self) -> &'static [Half] {
        match self.sm {
            ..70 => &[],
            70..90 => &[Half::F16],
            90.. => &[Half::F16, Half::Bf16],
        }
    }

    /// Whether it has `dp4a`.
    pub(super) const fn has_dot(self) -> bool {
        self.sm >= 61
    }

    /// Whether it has TMA, the unit that copies boxes of a tensor.
    pub const fn has_tensor_maps(self) -> bool {
        self.sm >= 90
    }

    /// Whether it has `wgmma` and `setmaxnreg`. Only Hopper has.
    pub(crate) const fn has_warpgroups(self) -> bool {
        self.sm == 90
    }

    /// The shared memory of a multiprocessor, from `sm_80` on.
    pub(crate) const fn shared_bytes(self) -> u32 {
        match self.sm {
            80 | 87 => 164 << 10,
            90..110 => 228 << 10,
            _ => 100 << 10,
        }
    }

    /// The header for a kernel that pipelines tile products in these formats, if the architecture can.
    pub(crate) fn for_pipeline(
        self,
        formats: &[TileFormat],
        uses_warpgroups: bool,
    ) -> Option<Self> {
        let is_small = |format: &TileFormat| matches!(format, TileFormat::E4m3 | TileFormat::E5m2);
        let (oldest, isa) = if formats.iter().any(is_small) && !uses_warpgroups {
            (89, SMALL_FLOATS)
        } else if self.has_tensor_maps() {
            (90, TENSOR_MAPS)
        } else {
            (80, PARITY)
        };
        (self.sm >= oldest).then_some(Self {
            is_specific: uses_warpgroups,
            ..self.at_least(isa)
        })
    }

    /// `cp.async` came with Ampere.
    pub(super) const fn copies(self) -> Copies {
        if self.sm >= 80 {
            Copies::Async
        } else {
            Copies::Scalars
        }
    }
}

impl fmt::Display for CudaArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.is_specific { "a" } else { "" };
        write!(f, "sm_{}{suffix}", self.sm)
    }
}
