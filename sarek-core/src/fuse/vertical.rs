//! Vertical fusion: runs a chain of `#[each]` kernels one after another on each element.
//!
//! The bodies are only concatenated. Coarsening then keeps each element in registers from one
//! member to the next. A member that faults leaves its own part only, so what earlier members
//! computed is still stored.

use super::splice::splice;
use super::{DeviceLimits, Refusal, Unit, check_members};
use crate::collections::CollectVec;
use crate::ids::{Id, IdMap};
use crate::ir::{Access, Kernel, Param, ParamId, ParamKind, Signature, StmtKind, redirect};
use crate::layout::{GridUse, Layout, SharedLayout};
use crate::opt::{simplify, tune};
use crate::target::{FaultMode, Target};
use crate::text;
use crate::transform::{coarsen_each, elements_per_thread, lower_faults, run, verified};
use crate::verify::Verified;

/// One member of a chain.
#[derive(Clone, Debug)]
pub struct ChainMember {
    /// It reports its own faults.
    kernel: Verified,
    params: IdMap<ParamId, ParamId>,
}

impl ChainMember {
    /// Prepares source IR. `params` gives each of its parameters in the chain, which numbers them
    /// in order of first use. Only `#[each]` parameters of one type may share a number, and they
    /// are then one buffer.
    ///
    /// # Errors
    ///
    /// If the kernel does not simply run once for each element.
    pub fn new(source: &Verified, params: IdMap<ParamId, ParamId>) -> Result<Self, Refusal> {
        let is_each = |param: &Param| matches!(param.kind, ParamKind::Each(_));
        let shared = SharedLayout::of(source);
        if !source.signature.params.values().any(is_each)
            || GridUse::of(source).grid_dim != [false; 3]
            || shared.fixed_bytes > 0
            || !shared.sized.is_empty()
            || crate::ir::contains(&source.body, StmtKind::is_convergent)
        {
            return Err(Refusal::NotEach);
        }
        let id = text::id(&text::print(source));
        let kernel = run("lower_faults", source.clone(), |kernel| {
            lower_faults(kernel, id, FaultMode::Exit)
        });
        Ok(Self { kernel, params })
    }
}

fn signature(links: &[ChainMember]) -> Signature {
    let mut params = IdMap::<ParamId, Param>::default();
    for link in links {
        for (own, param) in link.kernel.signature.params.iter() {
            let id = link.params[own];
            if id.index() == params.len() {
                params.push(param.clone());
                continue;
            }
            let known = &mut params[id];
            let is_each = matches!(param.kind, ParamKind::Each(_));
            assert!(is_each && matches!(known.kind, ParamKind::Each(_)) && known.ty == param.ty);
            if param.kind.access().is_some_and(Access::writes) {
                known.kind = param.kind;
            }
        }
    }
    let names: Vec<_> = links
        .iter()
        .map(|link| &*link.kernel.signature.name)
        .collect_vec();
    Signature {
        name: names.join(" then "),
        params,
        block: links[0].kernel.signature.block,
    }
}

impl Unit {
    /// Whether these members can be chained. It builds nothing.
    ///
    /// # Errors
    ///
    /// The first reason that they cannot.
    pub fn fit_chain(
        links: &[ChainMember],
        target: &Target,
        limits: DeviceLimits,
    ) -> Result<(), Refusal> {
        let members: Vec<&Kernel> = links.iter().map(|link| &*link.kernel).collect_vec();
        let grid = GridUse {
            block_id: [true; 3],
            grid_dim: [false; 3],
        };
        check_members(
            &members,
            &Layout::new(&signature(links), grid),
            target,
            limits,
        )
    }

    /// The kernel that runs members that [fit](Self::fit_chain), in order, on each element.
    ///
    /// All `#[each]` arguments must have one length, and no parameter of the chain that is written
    /// may overlap another.
    pub fn chain(links: &[ChainMember], target: &Target) -> Self {
        let mut host = Kernel::new(signature(links));
        for ChainMember { kernel, params } in links {
            let mut body = splice(&mut host, kernel, params, &kernel.memories.side_table(None));
            let done = host.labels.push(Some(kernel.signature.name.clone()));
            redirect(&mut body, StmtKind::Return, done);
            if let Some(span) = body.first().map(|stmt| stmt.span) {
                host.body.push(StmtKind::Block(done, body).at(span));
            }
        }
        let chained = verified("chain", simplify(host));
        let count = elements_per_thread(&chained);
        Self {
            kernel: run("tune", chained, |kernel| coarsen_each(tune(kernel), count)),
            target: *target,
            elements_per_thread: count,
            coarsening: 1,
        }
    }
}
