//! Decides whether `#[each]` launches can run as one pass, and which of their arguments are one.
//!
//! Never looks at a kernel's body: its signature says how each buffer is reached.

use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::{ParamId, ParamKind, Type};
use sarek_core::layout::Binding;

use crate::base::Result;
use crate::sched::{Call, MemoryAccess, Params};

/// Why a launch cannot join a chain.
#[derive(Debug, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("the lengths differ")]
    Length,
    #[error("one writes elements that another reaches without `#[each]`, or from another start")]
    Overlap,
}

/// A buffer of the chain.
struct Use<'a> {
    access: MemoryAccess,
    /// Its parameter and type, if it is reached through `#[each]`.
    each: Option<(ParamId, &'a Type)>,
}

/// The length of a launch's `#[each]` arguments, if it has any.
pub(super) fn each_len(call: &Call) -> Option<u32> {
    let mut params = call.plan().kernel.signature.params.iter();
    let (first, _) = params.find(|(_, param)| matches!(param.kind, ParamKind::Each(_)))?;
    Some(call.plan().len_in(&call.packed.block, first))
}

/// For each launch, the chain's parameter for each of its own. They are numbered by first use.
pub(super) fn params(calls: &[&Call]) -> Result<Vec<Params>, Obstacle> {
    let (mut uses, mut count, mut all) = (Vec::<Use<'_>>::new(), 0, Vec::new());
    for call in calls {
        if each_len(call) != each_len(calls[0]) {
            return Err(Obstacle::Length);
        }
        let (plan, mut params) = (call.plan(), IdMap::default());
        for (own, param) in plan.kernel.signature.params.iter() {
            let is_own = |binding: &Binding| matches!(binding, Binding::Buffer { param, .. } if *param == own);
            let bound = plan.layout.bindings().iter().zip(call.accesses());
            let mut id = ParamId::new(count);
            for (_, access) in bound.filter(|(binding, _)| is_own(binding)) {
                let is_each = matches!(param.kind, ParamKind::Each(_));
                for earlier in &uses {
                    match earlier.each {
                        Some((same, ty))
                            if is_each
                                && earlier.access.bytes == access.bytes
                                && *ty == param.ty =>
                        {
                            id = same
                        }
                        _ if earlier.access.conflicts(access) => return Err(Obstacle::Overlap),
                        _ => {}
                    }
                }
                let each = is_each.then_some((id, &param.ty));
                uses.push(Use { access, each });
            }
            count = count.max(id.index() + 1);
            params.push(id);
        }
        all.push(params);
    }
    Ok(all)
}
