//! Aggressive dead-code elimination: keeps only the backward slice of the statements that have
//! effects. So it also removes branches, finite loops and writes to locals that nothing needs.

use crate::analysis::{AfterFault, Dependence, Site};
use crate::ids::{Id, IdMap};
use crate::ir::{Body, Kernel, Op, StmtKind, contains};

pub(crate) fn run(kernel: &mut Kernel) {
    keep_slice(kernel, &has_effect);
}

/// Keeps only the statements that `matters` accepts, and all that they depend on.
pub(crate) fn keep_slice(kernel: &mut Kernel, matters: &dyn Fn(&Kernel, &StmtKind) -> bool) {
    let dependence = Dependence::with(kernel, AfterFault::ReachableInLoops);
    let needed = dependence.slice(|stmt| matters(kernel, stmt));
    let ends = dependence.tree.sites.map(|info| info.end);
    retain(&mut kernel.body, &mut Site::new(0), &needed, &ends);
}

fn has_effect(kernel: &Kernel, stmt: &StmtKind) -> bool {
    match stmt {
        StmtKind::Let(_, op) => op.writes(),
        StmtKind::Store(at, _) | StmtKind::AtomicStore(at, _) => !kernel.is_private(at.memory),
        StmtKind::StoreWide(..) | StmtKind::MatrixStore(..) => true,
        StmtKind::Tile(_) | StmtKind::Assembly(_) => true,
        StmtKind::CopyAsync(..) | StmtKind::CommitCopies | StmtKind::WaitCopies(_) => true,
        StmtKind::Barrier | StmtKind::Fence(_) | StmtKind::Check(..) | StmtKind::Print(..) => true,
        // In Rust, running for ever is an effect. So is waiting for another thread's store.
        StmtKind::Loop(_, hints, body) => {
            !hints.finite || contains(body, |it| matches!(it, StmtKind::Let(_, Op::AtomicLoad(_))))
        }
        StmtKind::Set(..)
        | StmtKind::LoadWide(..)
        | StmtKind::If(..)
        | StmtKind::Block(..)
        | StmtKind::Break(_)
        | StmtKind::Return => false,
    }
}

fn retain(body: &mut Body, next: &mut Site, needed: &IdMap<Site, bool>, ends: &IdMap<Site, Site>) {
    body.retain_mut(|stmt| {
        let site = *next;
        if needed[site] {
            *next = site.next();
            for inner in stmt.kind.bodies_mut() {
                retain(inner, next, needed, ends);
            }
        }
        *next = ends[site];
        needed[site]
    });
}
