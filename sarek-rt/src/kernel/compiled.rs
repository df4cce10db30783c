//! [`Compiled`]: one kernel, with its IR and its code for every back end.
//!
//! `#[kernel]` builds one in a `static`, from text and words that the macro has generated. The IR is
//! parsed at the first launch, into the [`LaunchPlan`]. A `Compiled` also leads to the kernel's other
//! variants: the unchecked one, the partly checked and coarsened ones, the unoptimised one that the checked device interprets, and the one
//! for a driver that limits loops.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use sarek_core::fuse::Unit;
use sarek_core::ir::{Kernel, Notes, Signature};
use sarek_core::layout::Layout;
use sarek_core::legalize::{Legalized, with_loop_check};
use sarek_core::target::{Language, Target};
use sarek_core::verify::{self, Verified};
use sarek_core::{opt, pipeline, text};

use crate::base::{Error, Result};
use crate::kernel::{CoarseVariants, LaunchPlan, TiledVariants, UncheckedVariant, cpu, dump};

/// What `#[kernel]` embeds for one variant of a kernel.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Embedded {
    pub ir: &'static str,
    /// The PTX, GLSL and SPIR-V that were compiled from `ir`. Without them, each device lowers `ir`.
    pub code: Option<(&'static str, &'static str, &'static [u32])>,
    /// Tells a generic instance or an unchecked variant from the other kernels of its name.
    pub label: &'static str,
    /// The same kernel before any pass, with its notes.
    pub written: Option<&'static str>,
    /// A precondition, and a variant that does what this one does in every launch that meets it.
    pub unchecked: Option<(&'static str, &'static Compiled)>,
}

impl Embedded {
    /// A kernel that is only IR.
    pub const fn ir(ir: &'static str) -> Self {
        Self {
            ir,
            code: None,
            label: "",
            written: None,
            unchecked: None,
        }
    }
}

/// A kernel's code for the GPU back ends. A language that it was not lowered to is empty.
#[derive(Clone, Default)]
pub(crate) struct GpuCode {
    pub ptx: Cow<'static, str>,
    pub glsl: Cow<'static, str>,
    pub spirv: Cow<'static, [u32]>,
}

impl GpuCode {
    /// The code that `#[kernel]` would embed for `kernel`.
    pub fn for_any_gpu(kernel: &Verified) -> Result<Self> {
        let mut lowering = pipeline::Lowering::new(kernel);
        Self::print(&Target::embedded(kernel).map(|target| lowering.lower(&target)))
    }

    fn print(lowered: &[Legalized]) -> Result<Self> {
        let mut code = Self::default();
        for lowered in lowered {
            let failed = |error| Error::build(&lowered.kernel.signature.name, error);
            if lowered.target.language == Language::Spirv {
                code.spirv = lowered.spirv().map_err(failed)?.into();
                code.glsl = lowered.glsl().map_err(failed)?.into();
            } else {
                code.ptx = lowered.ptx().into();
            }
        }
        Ok(code)
    }
}

/// A kernel, compiled for every back end. A `#[kernel]`'s `compiled()` gives it.
pub struct Compiled {
    ir: Cow<'static, str>,
    pub(crate) code: Option<GpuCode>,
    /// Stands in for `code` where that is asked for and only IR was embedded.
    late_code: OnceCell<Box<GpuCode>>,
    pub(crate) cpu: OnceCell<cpu::Entry>,
    label: &'static str,
    pub(crate) unchecked: Option<UncheckedVariant>,
    pub(crate) written: Option<&'static str>,
    /// The checked device's variant, made from `written`.
    checked: OnceCell<Box<Self>>,
    /// The variant for a driver that cuts loops short.
    loop_checked: OnceCell<Box<Self>>,
    pub(super) coarse: CoarseVariants,
    pub(super) tiled: OnceCell<Box<TiledVariants>>,
    /// Whether the code was compiled for the one device that runs it, as a fused kernel's is.
    pub(crate) is_for_one_device: bool,
    plan: OnceCell<Arc<LaunchPlan>>,
}

impl Compiled {
    #[doc(hidden)]
    pub const fn new(embedded: Embedded) -> Self {
        Self {
            ir: Cow::Borrowed(embedded.ir),
            code: match embedded.code {
                Some((ptx, glsl, spirv)) => Some(GpuCode {
                    ptx: Cow::Borrowed(ptx),
                    glsl: Cow::Borrowed(glsl),
                    spirv: Cow::Borrowed(spirv),
                }),
                None => None,
            },
            late_code: OnceCell::new(),
            cpu: OnceCell::new(),
            label: embedded.label,
            unchecked: match embedded.unchecked {
                Some((precondition, kernel)) => {
                    Some(UncheckedVariant::new(Cow::Borrowed(precondition), kernel))
                }
                None => None,
            },
            written: embedded.written,
            checked: OnceCell::new(),
            loop_checked: OnceCell::new(),
            coarse: CoarseVariants::new(),
            tiled: OnceCell::new(),
            is_for_one_device: false,
            plan: OnceCell::new(),
        }
    }

    /// Attaches the CPU's code: this variant's, and then the unchecked variant's if there is any.
    ///
    /// A `static` that pointed to that code would make rustc compile it whether or not it is launched.
    #[doc(hidden)]
    #[inline]
    pub fn with_cpu(&self, entries: &[cpu::Entry]) -> &Self {
        if self.cpu.get().is_none() {
            self.attach(entries);
        }
        self
    }

    #[cold]
    fn attach(&self, entries: &[cpu::Entry]) {
        // This variant's goes last, since other threads take it to mean that both are attached.
        if let (Some(unchecked), [_, entry]) = (&self.unchecked, entries) {
            unchecked.kernel.cpu.get_or_init(|| *entry);
        }
        self.cpu.get_or_init(|| entries[0]);
    }

    /// The SPIR-V must be right for the one device that runs it, and is never compiled again.
    #[doc(hidden)]
    pub const fn for_one_device(mut self) -> Self {
        self.is_for_one_device = true;
        self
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
        let code = GpuCode::for_any_gpu(&kernel)?;
        Ok(Self::owned(kernel, code, |_| ()))
    }

    /// Compiles source IR of Sarek's own, for any Vulkan device and no other back end.
    pub(crate) fn for_vulkan(kernel: Verified) -> Result<Self> {
        let code = GpuCode::print(&[pipeline::lower(&kernel, &Target::VULKAN)])?;
        Ok(Self::owned(kernel, code, |_| ()))
    }

    /// Compiles a fused kernel or a specialised variant for one device. It has no code for any other
    /// back end. `label` goes into the names of its dumped files.
    pub(crate) fn from_unit(unit: &Unit, reports: bool, label: &str) -> Result<Self> {
        let code = GpuCode::print(&[unit.legalize()])?;
        let kernel = Self::owned(unit.kernel().clone(), code, |plan| {
            plan.reports = reports;
            plan.elements_per_thread = unit.elements_per_thread();
            plan.coarsening = unit.coarsening();
        });
        dump::on_request(&kernel, kernel.plan(), label);
        Ok(kernel.for_one_device())
    }

    /// A variant of this kernel that has other source IR, which each device lowers.
    pub(super) fn variant(
        &self,
        source: Verified,
        label: &str,
        amend: impl FnOnce(&mut LaunchPlan),
    ) -> Self {
        let mut kernel = Self::owned(source, GpuCode::default(), amend);
        kernel.code = None;
        kernel.written = self.written;
        dump::on_request(&kernel, kernel.plan(), label);
        kernel
    }

    fn owned(kernel: Verified, code: GpuCode, amend: impl FnOnce(&mut LaunchPlan)) -> Self {
        let ir = text::print(&kernel);
        let mut plan = LaunchPlan::new(kernel, text::id(&ir));
        amend(&mut plan);
        Self {
            ir: ir.into(),
            code: Some(code),
            ..Self::of_plan(plan)
        }
    }

    fn of_plan(plan: LaunchPlan) -> Self {
        Self {
            plan: Arc::new(plan).into(),
            ..Self::new(Embedded::ir(""))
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

    /// The PTX of the [unchecked variant](Self::proven_ir), if the kernel has one. It needs no device.
    /// Where only that variant's IR is embedded, as in a debug build, the first call compiles it.
    pub fn proven_ptx(&self) -> Option<Cow<'_, str>> {
        Some(self.unchecked.as_ref()?.kernel.ptx().into())
    }

    /// Whether the latest launch, on any thread, chose the [unchecked variant](Self::proven_ir). Where
    /// that variant has no code for the CPU, as in a debug build, the checked code runs in its place.
    pub fn last_launch_was_proven(&self) -> bool {
        self.unchecked
            .as_ref()
            .is_some_and(UncheckedVariant::was_chosen)
    }

    /// Says which checks a GPU still makes in this kernel, with the line of each and the reason, and
    /// what a launch must meet to run the [unchecked variant](Self::proven_ir). The text is for a
    /// person to read, and its wording may change.
    pub fn explain(&self) -> String {
        let plan = self.plan();
        let unchecked = self.unchecked.as_ref().map(|variant| {
            let kernel: &Kernel = &variant.kernel.plan().kernel;
            (variant.precondition(plan), kernel)
        });
        opt::explain(&plan.kernel, unchecked)
    }

    /// The embedded code, or else what the macro would have embedded.
    fn gpu_code(&self) -> &GpuCode {
        let lower = || {
            let code = GpuCode::for_any_gpu(&self.plan().kernel);
            Box::new(code.unwrap_or_else(|error| panic!("{error}")))
        };
        (self.code.as_ref()).unwrap_or_else(|| self.late_code.get_or_init(lower))
    }

    /// The PTX, for the oldest target that the kernel allows.
    ///
    /// A kernel with tiles embeds only IR, which each device lowers for itself. Its PTX, GLSL and SPIR-V
    /// for any device are compiled when one of them is first asked for.
    pub fn ptx(&self) -> &str {
        &self.gpu_code().ptx
    }

    /// The GLSL.
    pub fn glsl(&self) -> &str {
        &self.gpu_code().glsl
    }

    /// The SPIR-V. A device whose driver flushes subnormals or splits `fma` runs another shader,
    /// which is compiled when the kernel is first launched there.
    pub fn spirv(&self) -> &[u32] {
        &self.gpu_code().spirv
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
            let (kernel, notes) = parse_written(written);
            let mut plan = LaunchPlan::new(kernel, text::id(written));
            // Any access may race.
            (plan.notes, plan.reports) = (notes, true);
            Box::new(Self::of_plan(plan))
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
        let is_suited =
            self.is_for_one_device || (self.code.is_some() && target.runs_embedded(source));
        (!is_suited).then(|| pipeline::lower(source, target))
    }

    pub(crate) fn plan(&self) -> &Arc<LaunchPlan> {
        self.plan.get_or_init(|| {
            let kernel = verify::parse(&self.ir).unwrap_or_else(|error| damaged(&error));
            let mut plan = LaunchPlan::new(kernel, text::id(&self.ir));
            plan.cpu = self.cpu.get().copied();
            dump::on_request(self, &plan, self.label);
            Arc::new(plan)
        })
    }
}

/// Parses the embedded text of a kernel as written.
pub(crate) fn parse_written(text: &str) -> (Verified, Notes) {
    verify::parse_noted(text).unwrap_or_else(|error| damaged(&error))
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
