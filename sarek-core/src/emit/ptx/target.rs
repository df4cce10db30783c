//! The architecture and ISA version that a PTX module's header names.
//!
//! Never asks a driver.

use std::fmt;

use super::matrices::{SHAPES, first_sm};
use crate::analysis::matrix_types;
use crate::ir::{Entry, Kernel, MatrixType, Role};
use crate::legalize::{copies, subgroups};

/// A GPU architecture and a version of the PTX ISA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The compute capability without its dot: 90 for `sm_90`.
    pub sm: u32,
    /// The ISA's major and minor version.
    pub version: (u32, u32),
}

/// Each architecture with the first ISA version that names it. A driver that runs a device knows
/// that version.
const KNOWN: [Target; 18] = [
    Target::new(50, (4, 0)),
    Target::new(52, (4, 1)),
    Target::new(53, (4, 2)),
    Target::new(60, (5, 0)),
    Target::new(61, (5, 0)),
    Target::new(62, (5, 0)),
    Target::new(70, (6, 0)),
    Target::new(72, (6, 1)),
    Target::new(75, (6, 3)),
    Target::new(80, (7, 0)),
    Target::new(86, (7, 1)),
    Target::new(87, (7, 4)),
    Target::new(89, (7, 8)),
    Target::new(90, (7, 8)),
    Target::new(100, (8, 6)),
    Target::new(103, (8, 8)),
    Target::new(120, (8, 7)),
    Target::new(121, (8, 8)),
];

/// The first ISA version that has `shfl.sync` and `vote.sync`.
const WARP_SYNC: (u32, u32) = (6, 0);

/// The first that has `wmma` in its present form.
const WARP_ALIGNED: (u32, u32) = (6, 3);

/// The first architecture that has `cp.async`.
const COPIES: u32 = 80;

/// The first architecture that has every matrix in `kernel`, if any does.
fn matrix_sm(kernel: &Kernel) -> Option<u32> {
    let mut each = matrix_types(kernel).into_iter().map(first_sm);
    each.try_fold(0, |newest, sm| Some(newest.max(sm?)))
}

impl Target {
    #[cfg(test)]
    pub(crate) const HOPPER: Self = Self::new(90, (7, 8));

    const fn new(sm: u32, version: (u32, u32)) -> Self {
        Self { sm, version }
    }

    /// The oldest target that has every instruction that `kernel` needs.
    pub fn oldest(kernel: &Kernel) -> Self {
        let matrices = matrix_sm(kernel).unwrap_or(0);
        let sm = matrices.max(if copies::are_used(kernel) { COPIES } else { 0 });
        let oldest = KNOWN
            .into_iter()
            .find(|target| target.sm >= sm)
            .unwrap_or(KNOWN[0]);
        match subgroups::are_used(kernel) {
            true if matrices > 0 => oldest.with_version(WARP_ALIGNED),
            true => oldest.with_version(WARP_SYNC),
            false => oldest,
        }
    }

    /// The left factor of each matrix product that it has.
    pub fn products(self) -> impl Iterator<Item = MatrixType> {
        let (entries, role) = ([Entry::F16, Entry::I8, Entry::U8, Entry::Bf16], Role::A);
        let all = entries.map(|entry| SHAPES.map(|shape| MatrixType { role, entry, shape }));
        let has = move |ty: &MatrixType| first_sm(*ty).is_some_and(|sm| sm <= self.sm);
        all.into_iter().flatten().filter(has)
    }

    /// Whether it has instructions for every matrix in `kernel`.
    pub(crate) fn has_matrices_of(self, kernel: &Kernel) -> bool {
        matrix_sm(kernel).is_some_and(|sm| sm <= self.sm)
    }

    /// Whether it has asynchronous copies.
    pub(crate) fn has_copies(self) -> bool {
        self.sm >= COPIES
    }

    /// The same architecture, under an ISA version that is no older than `version`.
    pub(super) fn with_version(self, version: (u32, u32)) -> Self {
        Self::new(self.sm, self.version.max(version))
    }

    /// The newest known target that a device of this compute capability runs, or `None` if it is
    /// older than `sm_50`.
    pub fn for_device(major: u32, minor: u32) -> Option<Self> {
        let sm = major.saturating_mul(10).saturating_add(minor);
        KNOWN.into_iter().rfind(|target| target.sm <= sm)
    }

    pub(super) fn header(self) -> String {
        let (major, minor) = self.version;
        format!(".version {major}.{minor}\n.target {self}\n")
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.sm)
    }
}

/// Replaces the header of a module from [`pipeline::ptx`](crate::pipeline::ptx) with that of
/// `target`, whose architecture must be no older than the module's own. The newer ISA version stays.
///
/// A module for `sm_62` or older gets the lock-step scheduling of those architectures on any
/// device. With the device's own target, the threads of a warp make progress independently.
pub fn retarget(text: &str, target: Target) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    for line in text.split_inclusive('\n') {
        if let Some(own) = line.strip_prefix(".version ") {
            let own = own.trim().split_once('.');
            let own = own.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
            out.push_str(&target.with_version(own.unwrap_or_default()).header());
        } else if !line.starts_with(".target ") {
            out.push_str(line);
        }
    }
    out
}
