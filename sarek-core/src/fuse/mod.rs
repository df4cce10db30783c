//! Kernel fusion: makes one kernel of several, [side by side](Unit::side_by_side) in one grid
//! (horizontal fusion), or [chained](Unit::chain) on each element (vertical fusion).
//!
//! A member's checks become reports before it is joined, so a fault carries that member's id. The
//! caller knows the launches' buffers, and decides which members are independent.

mod horizontal;
mod shared;
mod splice;
#[cfg(test)]
mod tests;
mod vertical;

use crate::collections::CollectVec;
use crate::ir::{self, AtomicOp, Input, Kernel, Op, Operand, Space, StmtKind, contains};
use crate::layout::{Binding, Layout, MAX_BLOCK_BYTES, SharedLayout, report};
use crate::legalize::{Legalized, legalize};
use crate::opt::{Coarsened, KnownInputs, LaunchClass, coarsen, simplify, substitute};
use crate::pipeline::Lowering;
use crate::target::{Addressing, Target};
use crate::transform::{elements_per_thread, run, verified};
use crate::verify::Verified;

pub use vertical::ChainMember;

/// The most members in one fused kernel.
pub(crate) const MAX_MEMBERS: usize = 16;

/// The most statements in all the members together. Longer kernels take long to build, and gain
/// little.
const MAX_STATEMENTS: usize = 20_000;

/// What a device allows a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceLimits {
    /// Bindings, Sarek's own included.
    pub bindings: u32,
    /// A block's shared memory.
    pub shared_bytes: u64,
}

/// Why a kernel cannot join the members before it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// A member has `fast_math`.
    #[error("`fast_math` would let a driver round differently in a fused kernel")]
    FastMath,
    /// A member has `max_registers`.
    #[error("`max_registers` would cap the other kernels' registers too")]
    MaxRegisters,
    /// A member prints.
    #[error("prints would change their order")]
    Prints,
    /// The members' blocks differ in shape.
    #[error("the blocks differ in shape")]
    BlockShape,
    /// An earlier member has a loop that looks for faults, and this one has checks.
    #[error("a fault of the later kernel would end a loop of an earlier one")]
    EndsLoop,
    /// A member of a chain does not simply run once for each element.
    #[error("only kernels with `#[each]` parameters and no shared memory are chained")]
    NotEach,
    /// The fused kernel would pass a limit.
    #[error("it would take {needed} {what}, where the limit is {limit}")]
    Limit {
        /// What was counted.
        what: &'static str,
        /// How many the fused kernel would have.
        needed: u64,
        /// How many are allowed.
        limit: u64,
    },
}

fn within(what: &'static str, needed: u64, limit: impl Into<u64>) -> Result<(), Refusal> {
    let limit = limit.into();
    if needed > limit {
        return Err(Refusal::Limit {
            what,
            needed,
            limit,
        });
    }
    Ok(())
}

/// A kernel that is tuned for a GPU and reports its own faults: a member, or what members become.
#[derive(Clone, Debug)]
pub struct Unit {
    kernel: Verified,
    target: Target,
    elements_per_thread: u32,
    coarsening: u32,
}

impl Unit {
    /// Prepares source IR. `shared_lens` has the scalars in each of its launch-sized arrays, in
    /// [`SharedLayout`](crate::layout::SharedLayout)'s order, and those lengths become fixed.
    pub fn new(source: &Verified, shared_lens: &[u32], target: &Target) -> Self {
        Self::lowered(Lowering::new(source), shared_lens, target)
    }

    /// Prepares what [`specialize`](crate::opt::specialize) gave for the generic variant that has
    /// this id. The length of each `#[shared]` parameter must be known.
    ///
    /// The kernel is coarsened if that pays. `class` is what the generic variant was coarsened for.
    pub fn specialized(
        source: &Verified,
        id: u64,
        known: &KnownInputs,
        class: Option<&LaunchClass>,
        target: &Target,
    ) -> Self {
        let class = LaunchClass::refined(class, known, source.signature.block_size());
        let coarse = class.and_then(|class| coarsen(source, &class));
        let source = coarse.as_ref().map_or(source, |coarse| &coarse.kernel);
        let arrays = SharedLayout::of(source).sized.into_iter();
        let lens = arrays.map(|array| known[&Input::Len(array.param)] as u32 * array.per_element);
        let lowering = Lowering::new(source).reporting_as(id);
        Self {
            coarsening: coarse.as_ref().map_or(1, Coarsened::factor),
            ..Self::lowered(lowering, &lens.collect_vec(), target).with_inputs(known)
        }
    }

    /// The same kernel with constants in place of the known inputs, which
    /// [`legalize`](Self::legalize) then folds. This is how a fused kernel is specialised.
    pub fn with_inputs(self, known: &KnownInputs) -> Self {
        let kernel = run("substitute", self.kernel, |kernel| {
            substitute(kernel, known, &|_| true)
        });
        Self { kernel, ..self }
    }

    /// Whether the hardware would approximate a function of a constant. A driver folds that with more
    /// precision than the instruction has, so a variant could differ from its generic kernel in the last bit.
    pub fn approximates_constants(&self) -> bool {
        let approximates = |kernel: &Kernel, is_wanted: fn(Operand) -> bool| {
            contains(
                &kernel.body,
                |stmt| matches!(*stmt, StmtKind::Let(_, Op::Unary(op, a)) if op.is_native() && is_wanted(a)),
            )
        };
        approximates(&self.kernel, |_| true)
            && approximates(&simplify(Kernel::clone(&self.kernel)), |a| {
                a.constant().is_some()
            })
    }

    fn lowered(mut lowering: Lowering<'_>, shared_lens: &[u32], target: &Target) -> Self {
        let source = lowering.source();
        let kernel = lowering.before_legalizing(target);
        Self {
            kernel: verified(
                "fix shared lengths",
                shared::fix_lengths(kernel, shared_lens),
            ),
            target: *target,
            elements_per_thread: elements_per_thread(source),
            coarsening: 1,
        }
    }

    /// The IR, whose [`Layout`] is that of the compiled code.
    pub fn kernel(&self) -> &Verified {
        &self.kernel
    }

    /// How many `#[each]` elements a thread handles. Members that are side by side each keep
    /// their own number, and the whole has 1.
    pub fn elements_per_thread(&self) -> u32 {
        self.elements_per_thread
    }

    /// The [factor](Coarsened::factor) by which a specialised variant was coarsened, or else 1.
    pub fn coarsening(&self) -> u32 {
        self.coarsening
    }

    /// Runs the last stage of [`pipeline::lower`](crate::pipeline::lower), for the unit's target.
    pub fn legalize(&self) -> Legalized {
        legalize(
            Kernel::clone(&self.kernel),
            Layout::of(&self.kernel),
            &self.target,
        )
    }
}

/// What both kinds of fusion ask of members that report their own faults, and of their layout.
fn check_members(
    members: &[&Kernel],
    layout: &Layout,
    target: &Target,
    limits: DeviceLimits,
) -> Result<(), Refusal> {
    let mut looks_for_faults = false;
    for member in members {
        if member.fast_math {
            return Err(Refusal::FastMath);
        }
        if member.max_registers.is_some() {
            return Err(Refusal::MaxRegisters);
        }
        if touches_report(member, report::LOG_USED, |_| true) {
            return Err(Refusal::Prints);
        }
        if member.signature.block != members[0].signature.block {
            return Err(Refusal::BlockShape);
        }
        // A fault must leave whole what earlier launches write.
        let sets = |op: &Op| matches!(op, Op::Atomic(AtomicOp::Or, ..));
        if looks_for_faults && touches_report(member, report::FAULTED, sets) {
            return Err(Refusal::EndsLoop);
        }
        looks_for_faults |= touches_report(member, report::FAULTED, |op| !op.writes());
    }
    let statements: usize = members.iter().map(|member| ir::size(&member.body)).sum();
    let is_bound = |binding: &&Binding| {
        target.memory.addressing == Addressing::Bindings || **binding != Binding::Spill
    };
    let bindings = layout.bindings().iter().filter(is_bound).count();
    let bytes = layout.size_with_addresses();
    within("members", members.len() as u64, MAX_MEMBERS as u64)?;
    within("statements", statements as u64, MAX_STATEMENTS as u64)?;
    within("bindings", bindings as u64, limits.bindings)?;
    within("bytes of parameters", bytes.into(), MAX_BLOCK_BYTES)
}

/// Whether an operation of this kind reaches a word of the report.
fn touches_report(kernel: &Kernel, word: u32, kind: fn(&Op) -> bool) -> bool {
    contains(&kernel.body, |stmt| {
        let StmtKind::Let(_, op) = stmt else {
            return false;
        };
        let at = op.address().filter(|_| kind(op));
        at.is_some_and(|at| {
            kernel.memories[at.memory].space == Space::Report && at.index == Operand::from(word)
        })
    })
}
