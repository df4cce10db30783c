//! Lowers a kernel's IR for a [`Target`]. The macro does this for the code that it embeds, and the
//! runtime for a device that the embedded code does not suit.
//!
//! ```text
//! source IR -> tune -> coarsen -> lower faults -> legalize -> a printer
//!              '----------- GPUs only ----------'
//! ```
//!
//! [Fusion](crate::fuse) runs the same stages, and joins kernels before the last.
//!
//! ```
//! use sarek_core::target::Target;
//! use sarek_core::{pipeline, verify};
//!
//! let kernel = verify::parse(r#"kernel "empty" block 1 1 1  body {}"#)?;
//! let glsl = pipeline::lower(&kernel, &Target::VULKAN).glsl()?;
//! assert!(glsl.contains("void main()"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::analysis::has_tiles;
use crate::ir::Kernel;
use crate::layout::Layout;
use crate::legalize::{Legalized, legalize, subgroups, tiles};
use crate::opt::{simplify, tune};
use crate::target::{FaultMode, Target};
use crate::text;
use crate::transform::{coarsen_each, elements_per_thread, lower_faults, passes};
use crate::verify::Verified;

/// Lowers `source` to the IR that `target`'s printer takes.
pub fn lower(source: &Verified, target: &Target) -> Legalized {
    Lowering::new(source).lower(target)
}

/// Lowers one kernel for several targets, and runs the stages that they have in common once.
pub struct Lowering<'a> {
    source: &'a Verified,
    /// The source as text.
    text: String,
    /// What a fault report names the kernel by.
    id: u64,
    /// The tuned kernel, for each subgroup size that has been folded into it, or for none.
    tuned: Vec<(Option<u32>, Kernel)>,
}

impl<'a> Lowering<'a> {
    /// Starts to lower `source`.
    pub fn new(source: &'a Verified) -> Self {
        let text = text::print(source);
        Self {
            source,
            id: text::id(&text),
            text,
            tuned: Vec::new(),
        }
    }

    /// Reports faults and prints under another kernel's id, in place of the hash of the source's text.
    pub(crate) fn reporting_as(self, id: u64) -> Self {
        Self { id, ..self }
    }

    /// The kernel that is lowered.
    pub fn source(&self) -> &'a Verified {
        self.source
    }

    /// The source IR as text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The IR that `target`'s printer takes.
    pub fn lower(&mut self, target: &Target) -> Legalized {
        if let Some(pipeline) = tiles::Pipeline::plan(self.source, target) {
            return self.lower_pipelined(&pipeline);
        }
        legalize(
            self.before_legalizing(target),
            Layout::of(self.source),
            target,
        )
    }

    /// The consumers go through the usual stages, and the producers join them before the last.
    fn lower_pipelined(&self, pipeline: &tiles::Pipeline) -> Legalized {
        let mut kernel = tuned(&pipeline.consumers(), &pipeline.target);
        passes! { kernel; lower_faults(self.id, FaultMode::ReachBarriers); }
        let (kernel, tensor_maps) = pipeline.join(kernel);
        Legalized {
            tensor_maps,
            ..legalize(kernel, Layout::of(self.source), &pipeline.target)
        }
    }

    /// For a GPU, the tuned kernel with accesses to the report in place of its checks and prints.
    pub(crate) fn before_legalizing(&mut self, target: &Target) -> Kernel {
        let Some(simt) = target.simt else {
            return tiles::lower(Kernel::clone(self.source), target);
        };
        let mut kernel = if has_tiles(self.source) {
            tuned(&tiles::lower(Kernel::clone(self.source), target), target)
        } else {
            self.tuned(target)
        };
        passes! { kernel; lower_faults(self.id, simt.fault_mode); }
        kernel
    }

    fn tuned(&mut self, target: &Target) -> Kernel {
        let subgroup_size = target.fixed_subgroup_size(self.source);
        if let Some((_, kernel)) = self.tuned.iter().find(|(size, _)| *size == subgroup_size) {
            return kernel.clone();
        }
        let kernel = tuned(self.source, target);
        self.tuned.push((subgroup_size, kernel.clone()));
        kernel
    }
}

fn tuned(source: &Kernel, target: &Target) -> Kernel {
    let mut kernel = source.clone();
    // A known size lets loops over a block's subgroups be unrolled.
    if let Some(size) = target.fixed_subgroup_size(source) {
        passes! { kernel; subgroups::fix_size(size); simplify(); }
    }
    passes! { kernel; tune(); coarsen_each(elements_per_thread(source)); }
    kernel
}
