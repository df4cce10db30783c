//! Decides what a faulted thread still runs, and which loops look for faults. Never adds code.

use super::FaultMode;
use crate::analysis::{Dependence, Outline, Site, divergence, has_matrices, out_of_step};
use crate::collections::CollectVec;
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
    /// The convergent statements, and all that decides whether and how often they run.
    pub(super) members: IdMap<Site, bool>,
    /// The marks of uniformity that decide some of that, and that a dead thread could make untrue.
    pub(super) fragile: IdMap<Site, bool>,
    /// The statements that a whole block runs together, if the kernel has a barrier.
    pub(super) block_wide: IdMap<Site, bool>,
    /// Whether any thread can die.
    pub(super) is_mortal: bool,
    /// The last statement that reads each value.
    pub(super) last_use: IdMap<Value, Option<Site>>,
}

fn sites_where(outline: &Outline, wanted: impl Fn(&StmtKind) -> bool) -> Vec<Site> {
    let sites = outline.sites.iter();
    sites
        .filter(|(_, info)| wanted(&info.stmt.kind))
        .map(|(site, _)| site)
        .collect_vec()
}

impl Plan {
    pub(super) fn of(kernel: &Kernel, mode: FaultMode) -> Self {
        let dependence = Dependence::of(kernel);
        let outline = &dependence.outline;
        let convergent = sites_where(outline, StmtKind::is_convergent);
        let has_checks =
            !sites_where(outline, |stmt| matches!(stmt, StmtKind::Check(..))).is_empty();
        let mut skeleton = match convergent.is_empty() {
            true => None,
            false => Skeleton::of(kernel, &dependence, mode),
        };
        // Private memory is left out, because the graph follows what is stored there.
        let reads_memory = |op: &Op| op.address().is_some_and(|at| !kernel.is_private(at.memory));
        let loaded = dependence.influenced_by(|op| reads_memory(op) || op.is_convergent());
        let exchanges = |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Shuffle(..)));
        let shuffled = (has_checks && !sites_where(outline, exchanges).is_empty())
            .then(|| dependence.influenced_by(|op| matches!(op, Op::Shuffle(..))));

        let polls = outline.sites.iter().map(|(site, info)| {
            let StmtKind::Loop(_, hints, _) = info.stmt.kind else {
                return false;
            };
            let next = convergent.get(convergent.partition_point(|other| *other < site));
            // Such a loop goes on without the thread whose fault would have ended it, or to a bound
            // that such a thread never gave.
            let outlives_fault = next.is_some_and(|next| *next < info.end)
                || skeleton
                    .as_ref()
                    .is_some_and(|skeleton| skeleton.members[site])
                || shuffled
                    .as_ref()
                    .is_some_and(|shuffled| shuffled[site].is_some());
            let may_spin = || {
                let unbounded = loaded[site].is_some() || !outline.has_exit(site);
                !hints.finite && unbounded && !dependence.is_monotone(site)
            };
            ((has_checks && outlives_fault) || may_spin())
                && !dependence.has_at_most_trips(site, POLL_INTERVAL)
        });
        let polls: IdMap<Site, bool> = polls.collect();
        if let Some(skeleton) = &mut skeleton {
            skeleton.is_mortal = has_checks || polls.values().any(|polls| *polls);
        }
        if let Some(Skeleton {
            members, fragile, ..
        }) = &mut skeleton
            && !has_checks
            && !polls.iter().any(|(site, polls)| *polls && !members[site])
        {
            // No thread dies alone.
            *fragile = members.side_table(false);
        }
        Self {
            ends: outline.sites.map(|info| info.end),
            polls,
            skeleton,
        }
    }
}

impl Skeleton {
    fn of(kernel: &Kernel, dependence: &Dependence, mode: FaultMode) -> Option<Self> {
        let (sites, slice) = (&dependence.outline.sites, dependence.convergent_slice());
        let is_mark =
            |site: Site| matches!(sites[site].stmt.kind, StmtKind::Let(_, Op::Uniform(..)));
        let fragile = slice
            .deciders
            .iter()
            .map(|(site, decides)| *decides && is_mark(site));
        let (members, fragile): (_, IdMap<Site, bool>) = (slice.members, fragile.collect());
        let needed = match mode {
            FaultMode::Exit if !has_matrices(kernel) => &fragile,
            _ => &members,
        };
        if kernel.signature.block_size() == 1
            || !needed.values().any(|needed| *needed)
            || !out_of_step(dependence).is_empty()
        {
            return None;
        }
        let waits = |site: Site| members[site] && sites[site].stmt.kind == StmtKind::Barrier;
        let has_barrier = sites.ids().any(waits);
        let block_wide = divergence(dependence, Group::Block).map(|d| has_barrier && d.is_none());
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
        Some(Self {
            members,
            fragile,
            block_wide,
            is_mortal: true,
            last_use,
        })
    }
}

fn last_uses(kernel: &Kernel, outline: &Outline) -> IdMap<Value, Option<Site>> {
    let mut last_use = kernel.values.side_table(None);
    for (site, info) in outline.sites.iter() {
        info.stmt.kind.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                last_use[value] = Some(site);
            }
        });
    }
    last_use
}
