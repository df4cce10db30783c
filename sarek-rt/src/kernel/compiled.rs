//! [`Compiled`]: one kernel, with its IR and its code for every back end.
//!
//! `#[kernel]` builds one in a `static`, from text and words that the macro has generated. The IR is
//! parsed at the first launch, into the [`LaunchPlan`]. A `Compiled` also leads to the kernel's other
//! variants: the unchecked one, the unoptimised one that the checked device interprets, and the one
//! for a driver that limits loops.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use sarek_core::fuse::Unit;
use sarek_core::ir::Signature;
use sarek_core::layout::Layout;
use sarek_core::legalize::{Legalized, with_loop_check};
use sarek_core::target::{Language, Target};
use sarek_core::verify::{self, Verified};
use sarek_core::{pipeline, text};

use crate::base::{Error, Result};
use crate::kernel::{LaunchPlan, UncheckedVariant, cpu, dump};

/// What `#[kernel]` embeds. Every target's code must have been compiled from `ir`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Embedded {
    pub ir: &'static str,
    pub ptx: &'static str,
    pub glsl: &'static str,
    pub spirv: &'static [u32],
    pub cpu: Option<cpu::Entry>,
}

/// A kernel, compiled for every back end. A `#[kernel]`'s `compiled()` gives it.
pub struct Compiled {
    ir: Cow<'static, str>,
    ptx: Cow<'static, str>,
    glsl: Cow<'static, str>,
    spirv: Cow<'static, [u32]>,
    pub(crate) cpu: Option<cpu::Entry>,
    /// Tells a generic instance or an unchecked variant from the other kernels of its name.
    label: &'static str,
    pub(crate) unchecked: Option<UncheckedVariant>,
    /// The IR before any pass, with its notes, and the checked device's variant, made from it.
    written: Option<&'static str>,
    checked: OnceCell<Box<Self>>,
    /// The variant for a driver that cuts loops short.
    loop_checked: OnceCell<Box<Self>>,
    /// Whether the code was compiled for the one device that runs it, as a fused kernel's is.
    pub(crate) is_for_one_device: bool,
    plan: OnceCell<Arc<LaunchPlan>>,
}

impl Compiled {
    #[doc(hidden)]
    pub const fn new(embedded: Embedded) -> Self {
        Self::embed(embedded, None)
    }

    /// `unchecked` must do what this kernel does in every launch that meets `precondition`.
    #[doc(hidden)]
    pub const fn with_proven(
        embedded: Embedded,
        precondition: &'static str,
        unchecked: &'static Self,
    ) -> Self {
        Self::embed(
            embedded,
            Some(UncheckedVariant::new(precondition, unchecked)),
        )
    }

    #[doc(hidden)]
    pub const fn labelled(mut self, label: &'static str) -> Self {
        self.label = label;
        self
    }

    /// The SPIR-V must be right for the one device that runs it, and is never compiled again.
    #[doc(hidden)]
    pub const fn for_one_device(mut self) -> Self {
        self.is_for_one_device = true;
        self
    }

    /// `text` must be a kernel that does what this one does, with its notes.
    #[doc(hidden)]
    pub const fn written_as(mut self, text: &'static str) -> Self {
        self.written = Some(text);
        self
    }

    const fn embed(embedded: Embedded, unchecked: Option<UncheckedVariant>) -> Self {
        Self {
            ir: Cow::Borrowed(embedded.ir),
            ptx: Cow::Borrowed(embedded.ptx),
            glsl: Cow::Borrowed(embedded.glsl),
            spirv: Cow::Borrowed(embedded.spirv),
            cpu: embedded.cpu,
            label: "",
            unchecked,
            written: None,
            checked: OnceCell::new(),
            loop_checked: OnceCell::new(),
            is_for_one_device: false,
            plan: OnceCell::new(),
        }
    }

    /// Compiles source IR for the GPU back ends, at run time. The CPU device runs the result on
    /// the interpreter, which is slow.
    ///
    /// # Safety
    ///
    /// The verifier checks the IR's form, and not what it does. In every launch, the kernel must
    /// keep each access in bounds, each division defined and each barrier uniform, as those from
    /// `#[kernel]` do.
    pub unsafe fn from_ir(kernel: Verified) -> Result<Self> {
        let mut lowering = pipeline::Lowering::new(&kernel);
        let lowered = Target::embedded(&kernel).map(|target| lowering.lower(&target));
        Self::owned(kernel, &lowered, |_| ())
    }

    /// Compiles source IR of Sarek's own, for any Vulkan device and no other back end.
    pub(crate) fn for_vulkan(kernel: Verified) -> Result<Self> {
        let lowered = pipeline::lower(&kernel, &Target::VULKAN);
        Self::owned(kernel, &[lowered], |_| ())
    }

    /// Compiles a fused kernel for one device. It has no code for any other back end.
    pub(crate) fn from_unit(unit: &Unit, reports: bool) -> Result<Self> {
        let mut kernel = Self::owned(unit.kernel().clone(), &[unit.legalize()], |plan| {
            (plan.reports, plan.elements_per_thread) = (reports, unit.elements_per_thread());
        })?;
        kernel.is_for_one_device = true;
        dump::on_request(&kernel, kernel.plan(), "fused");
        Ok(kernel)
    }

    fn owned(
        kernel: Verified,
        lowered: &[Legalized],
        amend: impl FnOnce(&mut LaunchPlan),
    ) -> Result<Self> {
        let ir = text::print(&kernel);
        let mut plan = LaunchPlan::new(kernel, text::id(&ir));
        amend(&mut plan);
        let mut compiled = Self::of_plan(plan, ir);
        for lowered in lowered {
            let failed = |error| Error::build(&lowered.kernel.signature.name, error);
            if lowered.target.language == Language::Spirv {
                compiled.spirv = lowered.spirv().map_err(failed)?.into();
                compiled.glsl = lowered.glsl().map_err(failed)?.into();
            } else {
                compiled.ptx = lowered.ptx().into();
            }
        }
        Ok(compiled)
    }

    fn of_plan(plan: LaunchPlan, ir: String) -> Self {
        Self {
            ir: ir.into(),
            ptx: Cow::default(),
            glsl: Cow::default(),
            spirv: Cow::default(),
            cpu: None,
            label: "",
            unchecked: None,
            written: None,
            checked: OnceCell::new(),
            loop_checked: OnceCell::new(),
            is_for_one_device: false,
            plan: Arc::new(plan).into(),
        }
    }

    /// The IR from which every target was compiled, as text.
    pub fn ir(&self) -> &str {
        &self.ir
    }

    /// The IR of the unchecked variant, if the kernel has one. That variant runs when a launch's grid,
    /// lengths and arguments meet its precondition.
    pub fn proven_ir(&self) -> Option<&str> {
        Some(self.unchecked.as_ref()?.kernel.ir())
    }

    /// Whether the latest launch, on any thread, ran the [unchecked variant](Self::proven_ir).
    pub fn last_launch_was_proven(&self) -> bool {
        self.unchecked
            .as_ref()
            .is_some_and(UncheckedVariant::was_chosen)
    }

    /// The PTX, for the oldest target that the kernel allows.
    pub fn ptx(&self) -> &str {
        &self.ptx
    }

    /// The GLSL.
    pub fn glsl(&self) -> &str {
        &self.glsl
    }

    /// The SPIR-V. A device whose driver flushes subnormals or splits `fma` runs another shader,
    /// which is compiled when the kernel is first launched there.
    pub fn spirv(&self) -> &[u32] {
        &self.spirv
    }

    /// The kernel's name, parameters and block shape.
    pub fn signature(&self) -> &Signature {
        &self.plan().kernel.signature
    }

    /// How many `#[each]` elements a thread of the PTX or the SPIR-V handles. It is 1 for a kernel
    /// without such parameters.
    pub fn elements_per_thread(&self) -> u32 {
        self.plan().elements_per_thread
    }

    /// Where a launch's arguments go.
    pub fn layout(&self) -> &Layout {
        &self.plan().layout
    }

    /// The unoptimised variant that the checked device interprets. It has no compiled code.
    #[cold]
    pub(crate) fn as_written(&self) -> &Self {
        self.checked.get_or_init(|| {
            let written = self.written.unwrap_or(&self.ir);
            let (kernel, notes) =
                verify::parse_noted(written).unwrap_or_else(|error| damaged(&error));
            let mut plan = LaunchPlan::new(kernel, text::id(written));
            // Any access may race.
            (plan.notes, plan.reports) = (notes, true);
            Box::new(Self::of_plan(plan, String::new()))
        })
    }

    /// The variant that faults when a Vulkan driver has cut its loops short.
    #[cold]
    pub(crate) fn with_loop_check(&self) -> Result<&Self> {
        let build = || Self::for_vulkan(with_loop_check(&self.plan().kernel)).map(Box::new);
        self.loop_checked
            .get_or_try_init(build)
            .map(|kernel| &**kernel)
    }

    /// Lowers the IR again for a device's target, unless the code that is held here suits that target.
    pub(crate) fn lower_if_unsuited(&self, target: &Target) -> Option<Legalized> {
        let source = &self.plan().kernel;
        let is_suited = self.is_for_one_device || target.runs_embedded(source);
        (!is_suited).then(|| pipeline::lower(source, target))
    }

    pub(crate) fn plan(&self) -> &Arc<LaunchPlan> {
        self.plan.get_or_init(|| {
            let kernel = verify::parse(&self.ir).unwrap_or_else(|error| damaged(&error));
            let mut plan = LaunchPlan::new(kernel, text::id(&self.ir));
            plan.cpu = self.cpu;
            dump::on_request(self, &plan, self.label);
            Arc::new(plan)
        })
    }
}

fn damaged(error: &verify::ParseError) -> ! {
    panic!("a bug in Sarek: the IR that it embedded does not parse: {error}")
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Compiled");
        fields.field("signature", self.signature());
        fields.finish_non_exhaustive()
    }
}
