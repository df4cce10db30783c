//! The analysis for fault lowering: which statements a dead thread still runs, and which loops poll
//! the fault flag.
//!
//! A dead thread matters only if its group goes on to a convergent statement without it. That needs
//! a *lone* check, which some threads of the group may fail while others pass. A check of
//! `experts[block_id().y]` is not lone: the whole block fails it, and leaves together.

use super::FaultMode;
use crate::analysis::{Dependence, Site, StmtTree, divergence, divergent_sites, has_matrices};
use crate::collections::CollectVec;
use crate::ids::{Id, IdMap};
use crate::ir::{Group, Input, Kernel, Op, Operand, StmtKind, Value, contains};

/// Iterations between two looks at the report words. A power of two.
pub(super) const POLL_INTERVAL: u32 = 1024;

pub(super) struct FaultPlan {
    pub(super) mode: FaultMode,
    /// The position after everything inside each statement.
    pub(super) ends: IdMap<Site, Site>,
    /// The loops that look for faults.
    pub(super) polls: IdMap<Site, bool>,
    /// Those whose whole block must agree on what it sees, in a kernel that has no skeleton.
    pub(super) votes: Vec<Site>,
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
    /// The checks and polls at which a thread may stop without the rest of its subgroup, in order.
    lone_stops: Vec<Site>,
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
        let checks = sites_where(tree, |stmt| matches!(stmt, StmtKind::Check(..)));
        let mut skeleton = if convergent.is_empty() {
            None
        } else {
            Skeleton::of(kernel, &dependence, mode)
        };
        let has_barrier = contains(&kernel.body, StmtKind::waits_for_block);
        let widest = if has_barrier {
            Group::Block
        } else {
            Group::Subgroup
        };
        let horizon = horizon(tree, &convergent);
        let checks = &checks[..checks.partition_point(|check| *check < horizon)];
        let is_missed = !lone_checks(&dependence, checks, widest).is_empty();
        // Private memory is left out, because the graph follows what is stored there.
        let reads_memory = |op: &Op| op.address().is_some_and(|at| !kernel.is_private(at.memory));
        let loaded = dependence.influenced_by(|op| reads_memory(op) || op.is_convergent());
        let exchanges = |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Shuffle(..)));
        let shuffled = (is_missed && !sites_where(tree, exchanges).is_empty())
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
            ((is_missed && outlives_fault) || may_spin())
                && !dependence.has_at_most_iterations(site, POLL_INTERVAL)
        });
        let polls: IdMap<Site, bool> = polls.collect();
        let polling = polls.ids().filter(|site| polls[*site] && *site < horizon);
        let polling: Vec<Site> = polling.collect_vec();
        // If only whole blocks stop, no thread is left behind.
        let is_block_wide = |site: &Site| {
            (skeleton.as_ref()).is_some_and(|it| it.members[*site] && it.block_wide[*site])
        };
        let mut votes = Vec::new();
        if !is_missed && polling.iter().all(is_block_wide) {
            skeleton = None;
            votes.clone_from(&polling);
        }
        if let Some(skeleton) = &mut skeleton {
            // A loop of the skeleton's stops its whole group at once.
            let mut stops = polling;
            stops.retain(|site| !skeleton.members[*site]);
            if checks.is_empty() && stops.is_empty() {
                skeleton.broadcasts = polls.side_table(false);
            }
            stops.append(&mut lone_checks(&dependence, checks, Group::Subgroup));
            stops.sort_unstable();
            skeleton.lone_stops = stops;
        }
        Self {
            mode,
            ends: tree.sites.map(|info| info.end),
            polls,
            votes,
            skeleton,
        }
    }
}

/// The position from which no thread can reach a convergent statement.
fn horizon(tree: &StmtTree, convergent: &[Site]) -> Site {
    let Some(&last) = convergent.last() else {
        return Site::new(0);
    };
    let mut around = tree.sites.iter().filter(|(site, info)| {
        *site < last && last < info.end && matches!(info.stmt.kind, StmtKind::Loop(..))
    });
    around.next().map_or(last, |(_, info)| info.end)
}

/// The checks that a thread may fail without the rest of its group. What a group has exchanged or
/// marked is not trusted, since another fault may have spoilt it.
fn lone_checks(dependence: &Dependence, checks: &[Site], group: Group) -> Vec<Site> {
    if checks.is_empty() {
        return Vec::new();
    }
    let divergent = divergence(dependence, group);
    let exchanged = dependence.influenced_by(|op| op.is_convergent() && op.matrix().is_none());
    let is_lone = |check: &Site| divergent[*check].is_some() || exchanged[*check].is_some();
    checks.iter().copied().filter(is_lone).collect_vec()
}

impl Skeleton {
    /// Whether a thread may stop without the rest of its subgroup, from `start` up to `end`.
    pub(super) fn splits_subgroup(&self, start: Site, end: Site) -> bool {
        let first = self.lone_stops.partition_point(|stop| *stop < start);
        self.lone_stops.get(first).is_some_and(|stop| *stop < end)
    }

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
        let waits = |site: Site| members[site] && sites[site].stmt.kind.waits_for_block();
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
            lone_stops: Vec::new(),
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
