//! Finds the loops in which a thread may wait for another thread.
//!
//! A block's threads share one thread of the host, so such a *spin loop* must yield in each iteration. A
//! loop is one if its exit depends on an atomic that is read inside it:
//!
//! ```text
//! while flag.load() == 0 {}                          spins
//! while i < n { out[next.fetch_add(1)] = i; .. }     does not: only `i` decides the exit
//! ```
//!
//! The retry loop of a lock-free update also waits for nobody. See [`is_retried`].

use crate::analysis::{Dependence, Site};
use crate::collections::{CollectVec, SortedSet};
use crate::ids::Id;
use crate::ir::{CompareOp, Kernel, Label, Op, Operand, Stmt, StmtKind, contains, walk};

fn reads_atomic(op: &Op) -> bool {
    matches!(
        op,
        Op::AtomicLoad(_) | Op::Atomic(..) | Op::CompareExchange(..)
    )
}

/// The labels of a kernel's spin loops.
pub(super) fn spin_loops(kernel: &Kernel) -> SortedSet<Label> {
    let mut labels = SortedSet::new();
    let is_atomic = |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, op) if reads_atomic(op));
    if !contains(&kernel.body, is_atomic) {
        return labels;
    }
    let dependence = Dependence::of(kernel);
    for (site, info) in dependence.tree.sites.iter() {
        if let StmtKind::Loop(label, _, body) = &info.stmt.kind
            && contains(body, is_atomic)
            && spins(&dependence, site, body)
        {
            labels.insert(*label);
        }
    }
    labels
}

fn spins(dependence: &Dependence<'_>, site: Site, body: &[Stmt]) -> bool {
    let sites = &dependence.tree.sites;
    let inside = || (site.index()..sites[site].end.index()).map(Site::new);
    let ops = || {
        inside().filter_map(|at| match &sites[at].stmt.kind {
            StmtKind::Let(_, op) => Some(op),
            _ => None,
        })
    };
    let influence = |sources: &[&Op]| {
        dependence.influenced_by(|op| sources.iter().any(|source| std::ptr::eq(*source, op)))
    };
    let atomics = ops().filter(|op| reads_atomic(op) && !is_retried(body, op));
    let mut sources: Vec<&Op> = atomics.collect_vec();
    // The graph follows no value through a buffer or shared memory, so the loads that could see
    // what an atomic gave are sources too.
    loop {
        let influenced = influence(&sources);
        if influenced[site].is_some() || !dependence.tree.has_exit(site) {
            return true;
        }
        let is_stored = |memory| {
            inside().any(|at| {
                matches!(sites[at].stmt.kind, StmtKind::Store(to, _) if to.memory == memory)
                    && influenced[at].is_some()
            })
        };
        let is_new = |op: &&Op| !sources.iter().any(|source| std::ptr::eq(*source, *op));
        let mut loads = ops().filter(is_new);
        match loads.find(|op| matches!(op, Op::Load(from) if is_stored(from.memory))) {
            Some(load) => sources.push(load),
            None => return false,
        }
    }
}

/// Whether `exchange` is the compare-exchange of a loop that ends on its second iteration unless another
/// thread gets in between:
///
/// ```text
/// loop { .. found = compare_exchange(at, old, new); if found == old { break } old = found }
/// ```
fn is_retried(body: &[Stmt], exchange: &Op) -> bool {
    let Op::CompareExchange(address, expected, _) = *exchange else {
        return false;
    };
    // Every iteration that does not leave the loop runs the statements that are directly in its body.
    let definition = |operand: Operand| {
        body.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Let(value, op) if operand == (*value).into() => Some(op),
            _ => None,
        })
    };
    let is_found = |operand| definition(operand).is_some_and(|op| std::ptr::eq(op, exchange));
    let Some(&Op::Get(old)) = definition(expected) else {
        return false;
    };
    let (mut inner_labels, mut writes, mut moves) = (Vec::new(), 0, false);
    walk(body, &mut |stmt| match stmt.kind {
        StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => inner_labels.push(label),
        StmtKind::Set(local, _) if local == old => writes += 1,
        StmtKind::Let(value, _) if address.index == value.into() => moves = true,
        _ => {}
    });
    let leaves = |branch: &[Stmt]| match branch.last().map(|last| &last.kind) {
        Some(StmtKind::Break(label)) => !inner_labels.contains(label),
        last => matches!(last, Some(StmtKind::Return)),
    };
    let leaves_on_success = |stmt: &Stmt| {
        let StmtKind::If(test, then, otherwise) = &stmt.kind else {
            return false;
        };
        let (a, b, branch) = match definition(*test) {
            Some(&Op::Compare(CompareOp::Eq, a, b)) => (a, b, then),
            Some(&Op::Compare(CompareOp::Ne, a, b)) => (a, b, otherwise),
            _ => return false,
        };
        leaves(branch) && (is_found(a) && b == expected || is_found(b) && a == expected)
    };
    let keeps_found = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Set(local, value) if local == old && is_found(value));
    !moves && writes == 1 && body.iter().any(leaves_on_success) && body.iter().any(keeps_found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spins(body: &str) -> bool {
        let source = format!(
            r#"kernel "k" block 2 1 1
            param "y" slice atomic u32  memory "y" buffer p0 0  local u32 "old"  spans "k.rs" 1
            body {{ loop '0 {{ %0 u32 = get $0  {body} }} }}"#
        );
        !spin_loops(&crate::verify::parse(&source).unwrap()).is_empty()
    }

    #[test]
    fn a_loop_spins_only_if_another_thread_must_end_it() {
        let exchange = "%1 u32 = compare_exchange m0 u32[0u32] %0 7u32";
        let leave_if = |value| format!("{exchange}  %2 bool = eq %0 {value}  if %2 {{ break '0 }}");
        let (lock, counted) = (leave_if("%1"), leave_if("9u32"));
        assert!(spins(&lock));
        assert!(!spins(&format!("{lock}  set $0 %1")));
        assert!(!spins(&format!(
            "{counted}  %3 u32 = add %0 1u32  set $0 %3"
        )));
    }
}
