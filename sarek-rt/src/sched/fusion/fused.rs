//! Compiles a fused kernel for a device, and packs its arguments from those of its members.
//!
//! The caller has decided that the members may be fused. Each field and binding of a member is looked up
//! in both layouts once, which gives a list of moves. Packing a launch then only applies that list.

use std::sync::Arc;

use sarek_core::fuse::{ChainMember, DeviceLimits, Refusal, Unit};
use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::{Input, ParamId};
use sarek_core::layout::Binding;
use sarek_core::target::Target;

use crate::base::Result;
use crate::hal::OpenDevice;
use crate::kernel::{Compiled, Explainer, LaunchPlan, put};
use crate::sched::{Call, DeviceState, PackedArgs, Recipe, Specializer};

/// For each parameter of a member, the fused kernel's.
pub(crate) type Params = IdMap<ParamId, ParamId>;

/// A GPU for which kernels are fused. It explains what it refuses and what it builds.
pub(crate) struct FusedCompiler {
    state: &'static DeviceState,
    device: Arc<dyn OpenDevice>,
    target: Target,
    room: DeviceLimits,
    pub explainer: Explainer,
}

impl FusedCompiler {
    pub fn new(state: &'static DeviceState, explainer: Explainer) -> Result<Self> {
        let info = &state.adapter.info;
        let device = Arc::clone(&state.scheduler()?.device);
        Ok(Self {
            state,
            target: device.target(),
            device,
            room: DeviceLimits {
                bindings: info.limits.bindings,
                shared_bytes: info.limits.shared_bytes,
            },
            explainer,
        })
    }

    /// Prepares a kernel to go side by side with others.
    pub fn unit(&self, plan: &LaunchPlan, shared_lens: &[u32]) -> Unit {
        Unit::new(&plan.kernel, shared_lens, &self.target)
    }

    /// Whether these can run side by side.
    pub fn fits(&self, units: &[&Unit], plans: &[&LaunchPlan]) -> bool {
        self.accepts(plans, "fused", Unit::fit_side_by_side(units, self.room))
    }

    /// Whether these can be chained.
    pub fn fits_chain(&self, links: &[ChainMember], plans: &[&LaunchPlan]) -> bool {
        let fit = Unit::fit_chain(links, &self.target, self.room);
        self.accepts(plans, "chained", fit)
    }

    fn accepts(&self, plans: &[&LaunchPlan], how: &str, fit: Result<(), Refusal>) -> bool {
        let say = |why: &Refusal| {
            let decision = || format!("the last is not {how} with the rest, since {why}");
            self.explainer.say(plans.iter().copied(), decision);
        };
        fit.inspect_err(say).is_ok()
    }

    /// The kernel of members that [fit](Self::fits), unless it fails to build.
    pub fn side_by_side(&self, units: &[&Unit], plans: &[&LaunchPlan]) -> Option<FusedKernel> {
        let mut ids = (0..).map(ParamId::new);
        let mut next = || ids.next().expect("there is no end to the ids");
        let renumber = |plan: &&LaunchPlan| plan.kernel.signature.params.map(|_| next());
        let params: Vec<_> = plans.iter().map(renumber).collect();
        let mut fused = self.build(&Unit::side_by_side(units), plans, &params, "fused")?;
        let plan = fused.call.plan();
        let mut pair = || [next(), next()].map(|id| plan.offset(Input::Arg(id, 0)));
        fused.pairs = plans.iter().map(|_| pair()).collect();
        Some(fused)
    }

    /// The kernel of members that [fit a chain](Self::fits_chain), unless it fails to build.
    pub fn chain(
        &self,
        links: &[ChainMember],
        plans: &[&LaunchPlan],
        params: &[Params],
    ) -> Option<(Unit, FusedKernel)> {
        let unit = Unit::chain(links, &self.target);
        let fused = self.build(&unit, plans, params, "chained")?;
        Some((unit, fused))
    }

    fn build(
        &self,
        unit: &Unit,
        plans: &[&LaunchPlan],
        params: &[Params],
        how: &str,
    ) -> Option<FusedKernel> {
        let reports = plans.iter().any(|plan| plan.reports);
        let kernel = Compiled::from_unit(unit, reports, "fused");
        let info = &self.state.adapter.info;
        let call = kernel.and_then(|kernel| Call::load(&kernel, &*self.device, info));
        self.explainer.say(plans.iter().copied(), || match &call {
            Ok(_) => format!("{how} into one kernel on {info}"),
            Err(error) => format!("run singly, since {error}"),
        });
        let mut call = call.ok()?;
        let recipe = Recipe::Fused(Box::new(unit.clone()));
        call.kernel.specializer = Specializer::new(self.state, &self.device, &call, recipe);
        Some(FusedKernel::new(call, plans, params))
    }
}

/// Where the fused kernel gets one of its fields or bindings.
struct Move {
    member: usize,
    from: usize,
    to: usize,
}

/// A fused kernel, with its latest arguments.
pub(crate) struct FusedKernel {
    pub call: Call,
    /// The block's fields, as words of 4 bytes.
    words: Vec<Move>,
    bindings: Vec<Move>,
    /// Where the offset and the size of each member go, if they are side by side.
    pairs: Vec<[usize; 2]>,
}

impl FusedKernel {
    fn new(call: Call, members: &[&LaunchPlan], params: &[Params]) -> Self {
        let fused = call.plan();
        let mut words = Vec::new();
        let mut bindings = Vec::new();
        for (member, (plan, params)) in members.iter().zip(params).enumerate() {
            for field in plan.layout.fields() {
                let to = fused.offset(match field.input {
                    Input::Len(param) => Input::Len(params[param]),
                    Input::Arg(param, leaf) => Input::Arg(params[param], leaf),
                    _ => continue,
                });
                let starts = (0..field.ty.size() as usize).step_by(4);
                for start in starts {
                    let from = field.offset as usize + start;
                    let to = to + start;
                    words.push(Move { member, from, to });
                }
            }
            for (from, binding) in plan.layout.bindings().iter().enumerate() {
                let to = fused.layout.binding(match *binding {
                    Binding::Buffer { param, column } => Binding::Buffer {
                        param: params[param],
                        column,
                    },
                    Binding::Report if member == 0 => Binding::Report,
                    Binding::Report | Binding::Spill => continue,
                });
                let to = to.expect("a fused kernel binds all that its members do") as usize;
                bindings.push(Move { member, from, to });
            }
        }
        Self {
            call,
            words,
            bindings,
            pairs: Vec::new(),
        }
    }

    /// Takes each member's arguments. Members that are side by side also give the grid.
    #[inline]
    pub fn pack<'a>(&mut self, member: impl Fn(usize) -> &'a PackedArgs) {
        let packed = &mut self.call.packed;
        for word in &self.words {
            packed.block[word.to..][..4]
                .copy_from_slice(&member(word.member).block[word.from..][..4]);
        }
        for binding in &self.bindings {
            packed.bindings[binding.to] = member(binding.member).bindings[binding.from];
        }
        packed.blocks = [0, 1, 1];
        for (at, &[offset, size]) in self.pairs.iter().enumerate() {
            let blocks = member(at).blocks[0];
            put(&mut packed.block, offset, packed.blocks[0]);
            put(&mut packed.block, size, blocks);
            packed.blocks[0] += blocks;
        }
        packed.grid = packed.blocks;
        packed.may_specialize = member(0).may_specialize;
    }
}
