//! The analysis for fault lowering: which statements a dead thread still runs, and which loops poll
//! the fault flag.

use super::FaultMode;
use crate::analysis::{Dependence, Site, StmtTree, divergence, divergent_sites, has_matrices};
use crate::collections::CollectVec;
use crate::ids::IdMap;
use crate::ir::{Group, Input, Kernel, Op, Operand, StmtKind, Value, contains};

/// Iterations between two looks at the report words. A power of two.
pub(super) const POLL_INTERVAL: u32 = 1024;

pub(super) struct FaultPlan {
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
    /// The marks of uniformity that need a broadcast: they decide some of that, and a dead thread
    /// could
    /// make them untrue.
    pub(super) broadcasts: IdMap<Site, bool>,
    /// The statements that a whole block runs together, if the kernel has a barrier.
    pub(super) block_wide: IdMap<Site, bool>,
    /// Whether any thread can fault, or stop at a poll.
    pub(super) can_fault: bool,
    /// The last statement that reads each value.
    pub(super) last_use: IdMap<Value, Option<Site>>,
}

fn sites_where(tree: &StmtTree, wanted: impl Fn(&StmtKind) -> bool) -> Vec<Site> {
    let sites = tree.sites.iter();
    sites
        .filter(|(_, info)| wanted(&info.stmt.kind))
        .map(|(site, _)| site)
        .collect_vec()
}

impl FaultPlan {
    pub(super) fn of(kernel: &Kernel, mode: FaultMode) -> Self {
        let dependence = Dependence::of(kernel);
        let tree = &dependence.tree;
        let convergent = sites_where(tree, StmtKind::is_convergent);
        let has_checks = !sites_where(tree, |stmt| matches!(stmt, StmtKind::Check(..))).is_empty();
        let mut skeleton = if convergent.is_empty() {
            None
        } else {
            Skeleton::of(kernel, &dependence, mode)
        };
        // Private memory is left out, because the graph follows what is stored there.
        let reads_memory = |op: &Op| op.address().is_some_and(|at| !kernel.is_private(at.memory));
        let loaded = dependence.influenced_by(|op| reads_memory(op) || op.is_convergent());
        let exchanges = |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Shuffle(..)));
        let shuffled = (has_checks && !sites_where(tree, exchanges).is_empty())
            .then(|| dependence.influenced_by(|op| matches!(op, Op::Shuffle(..))));

        let polls = tree.sites.iter().map(|(site, info)| {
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
                let unbounded = loaded[site].is_some() || !tree.has_exit(site);
                !hints.finite && unbounded && !dependence.is_monotone(site)
            };
            ((has_checks && outlives_fault) || may_spin())
                && !dependence.has_at_most_iterations(site, POLL_INTERVAL)
        });
        let polls: IdMap<Site, bool> = polls.collect();
        if let Some(skeleton) = &mut skeleton {
            skeleton.can_fault = has_checks || polls.values().any(|polls| *polls);
        }
        if let Some(skeleton) = &mut skeleton
            && !has_checks
            && polls
                .ids()
                .all(|site| !polls[site] || skeleton.members[site])
        {
            // No thread dies alone.
            skeleton.broadcasts = polls.side_table(false);
        }
        Self {
            ends: tree.sites.map(|info| info.end),
            polls,
            skeleton,
        }
    }
}

impl Skeleton {
    fn of(kernel: &Kernel, dependence: &Dependence, mode: FaultMode) -> Option<Self> {
        let sites = &dependence.tree.sites;
        let slice = dependence.convergent_slice();
        let is_mark =
            |site: Site| matches!(sites[site].stmt.kind, StmtKind::Let(_, Op::Uniform(..)));
        let broadcasts = slice
            .deciders
            .iter()
            .map(|(site, decides)| *decides && is_mark(site));
        let (members, broadcasts): (_, IdMap<Site, bool>) = (slice.members, broadcasts.collect());
        let needed = match mode {
            FaultMode::Exit if !has_matrices(kernel) => &broadcasts,
            _ => &members,
        };
        if kernel.signature.block_size() == 1
            || !needed.values().any(|needed| *needed)
            || !divergent_sites(dependence).is_empty()
        {
            return None;
        }
        let waits = |site: Site| members[site] && sites[site].stmt.kind == StmtKind::Barrier;
        let has_barrier = sites.ids().any(waits);
        let block_wide = divergence(dependence, Group::Block).map(|d| has_barrier && d.is_none());
        let offsets =
            |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Input(Input::ViewOffset(_))));
        assert!(
            !contains(&kernel.body, offsets),
            "a bug in Sarek: faults must be lowered before view offsets are added"
        );
        let last_use = last_uses(kernel, &dependence.tree);
        Some(Self {
            members,
            broadcasts,
            block_wide,
            can_fault: true,
            last_use,
        })
    }
}

fn last_uses(kernel: &Kernel, tree: &StmtTree) -> IdMap<Value, Option<Site>> {
    let mut last_use = kernel.values.side_table(None);
    for (site, info) in tree.sites.iter() {
        info.stmt.kind.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                last_use[value] = Some(site);
            }
        });
    }
    last_use
}
