//! Uniformity analysis, also called divergence analysis: which statements may differ between the
//! threads of a block or of a subgroup. A barrier or a shuffle under such a statement's control is
//! a compile error.
//!
//! It is a forward slice of the [dependence graph](super::dependence). The sources are the
//! operations that can give threads different results from equal operands: thread ids, atomics,
//! shuffles, and loads of memory that threads may write. A vote or a [mark](Op::Uniform) stops the
//! slice, since its group agrees on the result whatever the operand is.
//!
//! ```text
//! %0 u32 = thread_id x          divergent: a source
//! %1 bool = lt %0 4u32          divergent, by data
//! if %1 { set $0 1u32 }         the write is divergent, by control
//! %2 u32 = get $0               divergent: that write may reach it
//! %3 bool = eq %2 0u32
//! if %3 { barrier }             refused, with this `if` as the cause
//! ```
//!
//! **Soundness.** Take the first place where two threads of a group differ, outside the slice. A
//! value there is no source, and its operands and the writes that it may read are outside the slice
//! too, so they were equal and so is the value. A convergent statement there depends on each `if`
//! around it, each jump that can skip it and each exit of its loops. Those are outside the slice,
//! so both threads took them the same way and reach the statement together. Hence there is no such
//! place.
//!
//! A failed check does not count as a way to differ, because fault lowering keeps a faulted thread
//! in step.

use super::dependence::{Dependence, Influence, Spread};
use super::tree::Site;
use crate::collections::{CollectVec, SortedMap};
use crate::ids::IdMap;
use crate::ir::{Group, Input, MAX_SUBGROUP_SIZE, Op, Span, SubgroupInput};
use crate::verify::Verified;

/// A barrier or another convergent statement that some threads of its group may reach without the
/// others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DivergentBarrier {
    /// The statement.
    pub barrier: Span,
    /// The `if` whose condition may differ between threads.
    pub cause: Span,
    /// The threads that must reach it together.
    pub group: Group,
}

/// Every convergent statement that all threads of its group cannot be shown to reach together, in
/// order.
///
/// Threads differ through their ids, through atomics and shuffles, and through what they read from
/// shared memory or from a buffer that may be written. A private array counts as one variable,
/// unless only constants index it. A subgroup agrees on its own id and on its votes, and a group
/// agrees on what is [marked](Op::Uniform) for it.
pub fn divergent_barriers(kernel: &Verified) -> Vec<DivergentBarrier> {
    let dependence = Dependence::of(kernel);
    let sites = &dependence.tree.sites;
    let found = divergent_sites(&dependence).into_iter();
    let found = found.filter_map(|(site, group, influence)| {
        Some(DivergentBarrier {
            barrier: sites[site].stmt.span,
            cause: sites[influence.branch?].stmt.span,
            group,
        })
    });
    found.collect_vec()
}

/// The convergent statements whose groups may not reach them together, in order.
pub(crate) fn divergent_sites(dependence: &Dependence) -> Vec<(Site, Group, Influence)> {
    let sites = &dependence.tree.sites;
    let mut found = SortedMap::new();
    for &group in Group::ALL {
        let needs = |site: Site| sites[site].stmt.kind.group() == Some(group);
        if sites.ids().any(needs) {
            let gated = spread(dependence, group).gated.into_iter();
            let gated = gated.filter(|(site, _)| needs(*site));
            found.extend(gated.map(|(site, influence)| (site, (site, group, influence))));
        }
    }
    found.into_values().collect_vec()
}

/// The statements whose result, or whether they run, may differ between the threads of a group.
pub(crate) fn divergence(dependence: &Dependence, group: Group) -> IdMap<Site, Option<Influence>> {
    spread(dependence, group).sites
}

fn spread(dependence: &Dependence, group: Group) -> Spread {
    let kernel = dependence.kernel;
    let block = kernel.signature.block;
    let alone = kernel.signature.block_size() == 1;
    let whole_block = group == Group::Block;
    let differs = |op: &Op| match *op {
        _ if alone => false,
        Op::Input(Input::ThreadId(axis)) => {
            let stride: u32 = block[..axis as usize].iter().product();
            block[axis as usize] > 1 && (whole_block || !stride.is_multiple_of(MAX_SUBGROUP_SIZE))
        }
        Op::Input(Input::Subgroup(SubgroupInput::Lane)) | Op::Shuffle(..) => true,
        Op::Input(Input::Subgroup(SubgroupInput::Id | SubgroupInput::Threads)) | Op::Vote(..) => {
            whole_block
        }
        Op::Uniform(agreeing, _) => agreeing < group,
        Op::MatrixLoad(..) => whole_block,
        Op::Load(at) => !kernel.is_read_only(at.memory) && !kernel.is_private(at.memory),
        _ => op.address().is_some(),
    };
    dependence.spread(&differs, &|op| matches!(op, Op::Vote(..) | Op::Uniform(..)))
}

#[cfg(test)]
mod tests;
