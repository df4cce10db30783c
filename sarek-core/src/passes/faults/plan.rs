//! Decides what a faulted thread still runs, and which loops look for faults. Never adds code.

use super::FaultMode;
use crate::analysis::{Dependence, Outline, Site, divergence};
use crate::ids::IdMap;
use crate::ir::{Group, Input, Kernel, Op, Operand, StmtKind, Value};

/// Trips between two looks at the report words. A power of two.
pub(super) const POLL_INTERVAL: u32 = 1024;

pub(super) struct Plan {
    /// The position after everything inside each statement.
    pub(super) ends: IdMap<Site, Site>,
    /// The loops that look for faults.
    pub(super) polls: IdMap<Site, bool>,
    /// `None` if a faulted thread returns.
    pub(super) skeleton: Option<Skeleton>,
}

pub(super) struct Skeleton {
    /// The barriers, and all that decides whether and how often they run.
    pub(super) members: IdMap<Site, bool>,
    /// The last statement that reads each value.
    pub(super) last_use: IdMap<Value, Option<Site>>,
}

impl Plan {
    pub(super) fn of(kernel: &Kernel, mode: FaultMode) -> Self {
        let dependence = Dependence::of(kernel);
        let sites = &dependence.outline.sites;
        let skeleton = match mode {
            FaultMode::Exit => None,
            FaultMode::ReachBarriers => Skeleton::of(kernel, &dependence),
        };
        // Private memory is left out, because the graph follows what is stored there.
        let reads_memory = |op: &Op| op.address().is_some_and(|at| !kernel.is_private(at.memory));
        let loaded = dependence.influenced_by(reads_memory);
        let barriers = sites
            .iter()
            .filter(|(_, info)| info.stmt.kind == StmtKind::Barrier);
        let barriers: Vec<_> = barriers.map(|(site, _)| site).collect();

        let polls = sites.iter().map(|(site, info)| {
            let StmtKind::Loop(_, hints, _) = info.stmt.kind else {
                return false;
            };
            let next_barrier = barriers.get(barriers.partition_point(|barrier| *barrier < site));
            // Such a loop goes on without the thread whose fault would have ended it.
            let outlives_fault = next_barrier.is_some_and(|barrier| *barrier < info.end)
                || skeleton
                    .as_ref()
                    .is_some_and(|skeleton| skeleton.members[site]);
            let may_spin = || {
                let unbounded = loaded[site].is_some() || !dependence.outline.has_exit(site);
                !hints.finite && unbounded && !dependence.is_monotone(site)
            };
            (outlives_fault || may_spin()) && !dependence.has_at_most_trips(site, POLL_INTERVAL)
        });
        Self {
            ends: sites.map(|info| info.end),
            polls: polls.collect(),
            skeleton,
        }
    }
}

impl Skeleton {
    fn of(kernel: &Kernel, dependence: &Dependence) -> Option<Self> {
        let members = dependence.slice(|stmt| *stmt == StmtKind::Barrier);
        if kernel.signature.block_size() == 1 || !members.values().any(|member| *member) {
            return None;
        }
        let divergence = divergence(dependence, Group::Block);
        if members
            .iter()
            .any(|(site, member)| *member && divergence[site].is_some())
        {
            return None;
        }
        let offsets =
            |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Input(Input::ViewOffset(_))));
        assert!(
            !dependence
                .outline
                .sites
                .values()
                .any(|info| offsets(&info.stmt.kind)),
            "a bug in Sarek: faults must be lowered before view offsets are added"
        );
        let last_use = last_uses(kernel, &dependence.outline);
        Some(Self { members, last_use })
    }
}

fn last_uses(kernel: &Kernel, outline: &Outline) -> IdMap<Value, Option<Site>> {
    let mut last_use = kernel.values.map(|_| None);
    for (site, info) in outline.sites.iter() {
        info.stmt.kind.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                last_use[value] = Some(site);
            }
        });
    }
    last_use
}
