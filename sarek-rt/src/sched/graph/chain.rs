//! The legality test of vertical fusion: whether `#[each]` launches can run as one pass over memory.
//!
//! Fusing runs all the kernels for element 0, and then all for element 1, in any order of elements. That
//! is right if every dependence stays within one element. So wherever two arguments conflict, both must be
//! `#[each]` views of the same range and type, and they become one parameter of the chain. The signatures
//! say that much, so no body is examined.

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
    let mut uses = Vec::<Use<'_>>::new();
    let mut count = 0;
    let mut all = Vec::new();
    for call in calls {
        if each_len(call) != each_len(calls[0]) {
            return Err(Obstacle::Length);
        }
        let plan = call.plan();
        let mut params = IdMap::default();
        for (own, param) in plan.kernel.signature.params.iter() {
            let is_own = |binding: &Binding| matches!(binding, Binding::Buffer { param, .. } if *param == own);
            let bound = plan.layout.bindings().iter().zip(call.accesses());
            let mut id = ParamId::new(count);
            for (_, access) in bound.filter(|(binding, _)| is_own(binding)) {
                let is_each = matches!(param.kind, ParamKind::Each(_));
                for earlier in &uses {
                    let is_same = is_each && earlier.access.bytes == access.bytes;
                    if let Some((same, ty)) = earlier.each
                        && is_same
                        && *ty == param.ty
                    {
                        id = same;
                    } else if earlier.access.conflicts(access) {
                        return Err(Obstacle::Overlap);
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
