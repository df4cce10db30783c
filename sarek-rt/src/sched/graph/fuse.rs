//! Fuses a graph's launches greedily: first vertically, into chains, and then horizontally, side by side.
//! Only neighbours are fused, and a copy or a fill ends a group.

use std::collections::HashMap;
use std::iter::zip;
use std::ops::Range;
use std::rc::Rc;

use sarek_core::fuse::{ChainMember, Unit};
use sarek_core::ids::Id;

use super::Step;
use super::chain::{self, each_len};
use crate::base::Grid;
use crate::kernel::LaunchPlan;
use crate::sched::{Call, FusedCompiler, FusedKernel, MemoryAccess, Params, split};

pub(crate) fn fuse_steps(steps: Vec<Step>, compiler: &FusedCompiler) -> Vec<Step> {
    let mut fuser = Fuser {
        compiler,
        links: HashMap::new(),
        chains: HashMap::new(),
        units: HashMap::new(),
        rows: HashMap::new(),
    };
    let steps = merge(steps, |calls| fuser.chain_all(calls));
    merge(steps, |calls| fuser.side_by_side_all(calls))
}

/// Replaces each stretch of launches with what `fuse` makes of it.
fn merge(steps: Vec<Step>, mut fuse: impl FnMut(&[&Call]) -> Vec<Call>) -> Vec<Step> {
    let mut merged = Vec::new();
    let mut calls = Vec::new();
    for step in steps.into_iter().map(Some).chain([None]) {
        match step {
            Some(Step::Launch(call)) => calls.push(call),
            other => {
                merged.extend(fuse(&Vec::from_iter(&calls)).into_iter().map(Step::Launch));
                merged.extend(other);
                calls.clear();
            }
        }
    }
    merged
}

/// Each group as the one launch that `fuse` makes of it, or else as it is.
fn join(
    calls: &[&Call],
    groups: Vec<Range<usize>>,
    mut fuse: impl FnMut(&[&Call]) -> Option<Call>,
) -> Vec<Call> {
    let launches = groups.into_iter().flat_map(|group| {
        let members = &calls[group];
        match (members.len() > 1).then(|| fuse(members)).flatten() {
            Some(fused) => vec![fused],
            None => members.iter().copied().cloned().collect(),
        }
    });
    launches.collect()
}

fn plans<'a>(calls: &[&'a Call]) -> Vec<&'a LaunchPlan> {
    calls.iter().map(|call| &**call.plan()).collect()
}

/// A kernel's id, with its parameters in a chain or its `#[shared]` lengths.
type Member = (u64, Vec<u32>);

fn chain_member(call: &Call, params: &Params) -> Member {
    let params = params.values().map(|id| id.index() as u32);
    (call.plan().id, params.collect())
}

fn row_member(call: &Call) -> Member {
    (call.plan().id, call.packed.shared_lens.clone())
}

/// Memoises all that it prepares and builds, since a recording is often a loop's iterations.
struct Fuser<'a> {
    compiler: &'a FusedCompiler,
    links: HashMap<Member, Option<ChainMember>>,
    chains: HashMap<Vec<Member>, Option<FusedKernel>>,
    units: HashMap<Member, Rc<Unit>>,
    rows: HashMap<Vec<Member>, Option<FusedKernel>>,
}

impl Fuser<'_> {
    fn chain_all(&mut self, calls: &[&Call]) -> Vec<Call> {
        let fits = |group: Range<usize>| {
            let calls = &calls[group];
            let links = self.links(calls);
            links.is_some_and(|(links, _)| self.compiler.fits_chain(&links, &plans(calls)))
        };
        let groups = split(calls.len(), fits);
        join(calls, groups, |calls| self.chain(calls))
    }

    /// The links of a chain and their parameters, if the arguments allow one.
    fn links(&mut self, calls: &[&Call]) -> Option<(Vec<ChainMember>, Vec<Params>)> {
        calls.iter().try_for_each(|call| each_len(call).map(drop))?;
        let explainer = self.compiler.explainer;
        let say = |why: &dyn std::fmt::Display| {
            let decision = || format!("the last is not chained with the rest, since {why}");
            explainer.say(plans(calls), decision);
        };
        let params = chain::params(calls).inspect_err(|why| say(why)).ok()?;
        let link = |(call, params): (&&Call, &Params)| {
            let new = || ChainMember::new(&call.plan().kernel, params.clone());
            let known = self.links.entry(chain_member(call, params));
            let link = known.or_insert_with(|| new().inspect_err(|why| say(why)).ok());
            link.clone()
        };
        let links = calls.iter().zip(&params).map(link).collect::<Option<_>>()?;
        Some((links, params))
    }

    fn chain(&mut self, calls: &[&Call]) -> Option<Call> {
        let (links, params) = self.links(calls)?;
        let members = zip(calls, &params).map(|(call, params)| chain_member(call, params));
        let build = || {
            let (unit, fused) = self.compiler.chain(&links, &plans(calls), &params)?;
            self.units.insert(row_member(&fused.call), Rc::new(unit));
            Some(fused)
        };
        let known = self.chains.entry(members.collect());
        let fused = known.or_insert_with(build).as_mut()?;
        fused.pack(|member| &calls[member].packed);
        let mut call = fused.call.clone();
        let grid = Grid::threads(each_len(calls[0])? as usize);
        let blocks = grid.blocks_of(&call.plan().kernel.signature).ok()?;
        call.packed.grid = blocks;
        call.packed.blocks = call.plan().coarsened(blocks);
        Some(call)
    }

    fn side_by_side_all(&mut self, calls: &[&Call]) -> Vec<Call> {
        let fits = |group: Range<usize>| {
            let calls = &calls[group];
            if !self.are_independent(calls) {
                return false;
            }
            let units = self.units(calls);
            let units = Vec::from_iter(units.iter().map(Rc::as_ref));
            self.compiler.fits(&units, &plans(calls))
        };
        let groups = split(calls.len(), fits);
        join(calls, groups, |calls| {
            let units = self.units(calls);
            let units = Vec::from_iter(units.iter().map(Rc::as_ref));
            let members = calls.iter().map(|call| row_member(call)).collect();
            let build = || self.compiler.side_by_side(&units, &plans(calls));
            let fused = self.rows.entry(members).or_insert_with(build).as_mut()?;
            fused.pack(|member| &calls[member].packed);
            Some(fused.call.clone())
        })
    }

    /// Whether all are small, and the last conflicts with none of the others.
    fn are_independent(&self, calls: &[&Call]) -> bool {
        let (last, others) = calls.split_last().expect("a group has members");
        let conflicts = |old: MemoryAccess| last.accesses().any(|new| new.conflicts(old));
        let mut earlier = others.iter().flat_map(|call| call.accesses());
        let why = if !calls.iter().all(|call| call.is_small_row()) {
            "only small grids of one dimension go side by side"
        } else if earlier.any(conflicts) {
            "it shares elements with one of them, and one writes them"
        } else {
            return true;
        };
        let decision = || format!("the last is not fused with the rest, since {why}");
        self.compiler.explainer.say(plans(calls), decision);
        false
    }

    fn units(&mut self, calls: &[&Call]) -> Vec<Rc<Unit>> {
        let unit = |call: &&Call| {
            let new = || Rc::new(self.compiler.unit(call.plan(), &call.packed.shared_lens));
            Rc::clone(self.units.entry(row_member(call)).or_insert_with(new))
        };
        calls.iter().map(unit).collect()
    }
}
