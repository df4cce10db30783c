//! Horizontal fusion: lays independent members' grids end to end along x. Each block finds its
//! member from an (offset, size) pair of arguments:
//!
//! ```text
//! if block_id - offset_0 < size_0 { member 0, with block_id - offset_0 as its block id }
//! if block_id - offset_1 < size_1 { member 1, likewise }
//! ```

use super::splice::splice;
use super::{DeviceLimits, Refusal, Unit, check_members, shared, within};
use crate::collections::{CollectVec, MapEach};
use crate::ir::math::Math;
use crate::ir::{Axis, Builder, Input, Kernel, Location, Op, ParamId, StmtKind, walk_mut};
use crate::layout::{Layout, MAX_PUSH_BYTES, SharedLayout, fused_signature};
use crate::target::Addressing;
use crate::transform::verified;

fn kernels<'a>(members: &[&'a Unit]) -> Vec<&'a Kernel> {
    members.iter().map(|member| &*member.kernel).collect_vec()
}

fn empty_host(members: &[&Kernel]) -> Kernel {
    let signatures: Vec<_> = members.iter().map(|member| &member.signature).collect_vec();
    Kernel::new(fused_signature(&signatures))
}

impl Unit {
    /// Whether these members, which are for one target, can run side by side. It builds nothing.
    ///
    /// # Errors
    ///
    /// The first reason that they cannot.
    pub fn fit_side_by_side(members: &[&Self], limits: DeviceLimits) -> Result<(), Refusal> {
        let (target, members) = (&members[0].target, kernels(members));
        let signatures: Vec<_> = members.iter().map(|member| &member.signature).collect_vec();
        let layout = Layout::fused(&signatures);
        check_members(&members, &layout, target, limits)?;
        if target.memory.addressing == Addressing::Bindings {
            within(
                "bytes of push constants",
                layout.size().into(),
                MAX_PUSH_BYTES,
            )?;
        }
        let mut host = empty_host(&members);
        shared::overlap(&mut host, &members);
        let shared_bytes = SharedLayout::of(&host).fixed_bytes;
        within("bytes of shared memory", shared_bytes, limits.shared_bytes)
    }

    /// The kernel that has the [`fused_signature`] of members that [fit](Self::fit_side_by_side).
    ///
    /// Each member runs on the blocks that its (offset, size) pair gives, and sees those as a whole
    /// grid along x. No member may write what another touches.
    pub fn side_by_side(members: &[&Self]) -> Self {
        let (target, members) = (&members[0].target, kernels(members));
        let mut host = empty_host(&members);
        let homes = shared::overlap(&mut host, &members);
        // Choosing a member has no source, so it takes the first line that any of them has.
        let mut lines = members.iter().flat_map(|member| member.spans.values());
        let nowhere = Location {
            file: "".into(),
            line: 0,
        };
        let span = host.spans.push(lines.next().cloned().unwrap_or(nowhere));
        let mut ids = host.signature.params.ids();
        let mut next = || ids.next().expect("the signature has every parameter");
        let params = members
            .iter()
            .map(|member| member.signature.params.map(|_| next()));
        let params: Vec<_> = params.collect_vec();

        let mut b = Builder::new(host, span);
        let block = b.input(Input::BlockId(Axis::X));
        for ((member, params), homes) in members.iter().zip(&params).zip(&homes) {
            let [offset, size] =
                [next(), next()].map_each(|id: ParamId| b.input(Input::Arg(id, 0)));
            let own_block = b.sub(block, offset);
            let mut body = splice(&mut b.kernel, member, params, homes);
            walk_mut(&mut body, &mut |stmt| {
                if let StmtKind::Let(_, op) = &mut stmt.kind {
                    *op = Op::Cast(match *op {
                        Op::Input(Input::BlockId(Axis::X)) => own_block,
                        Op::Input(Input::BlockId(_)) => 0u32.into(),
                        Op::Input(Input::GridDim(Axis::X)) => size,
                        Op::Input(Input::GridDim(_)) => 1u32.into(),
                        _ => return,
                    });
                }
            });
            let is_own = b.lt(own_block, size);
            b.push(StmtKind::If(is_own, body, Vec::new()));
        }
        let ceilings = &mut b.kernel.ceilings;
        ceilings.retain(|input, _| !matches!(input, Input::GridDim(_)));
        let kernel = verified("side by side", shared::retype(b.kernel));
        Self {
            kernel,
            target: *target,
            elements_per_thread: 1,
            coarsening: 1,
        }
    }
}
