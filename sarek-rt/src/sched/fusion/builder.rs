//! Builds the fused kernels of a run that repeats, on the background compiler, and installs them in the cache.
//!
//! It takes the device's lock only to look at the cache and to install a kernel. A failed build is no
//! error, since the members go on running singly.

use std::sync::Arc;

use sarek_core::fuse::Unit;

use super::cache::CAPACITY;
use super::repeats::THRESHOLD;
use super::{FusedCompiler, FusedKernel, Fusion, split};

use crate::base::{Result, exit};
use crate::kernel::{Explainer, LaunchPlan};
use crate::sched::{BackgroundCompiler, DeviceState, Kernels, Key, background};

/// The most runs of one device that wait to be built.
const MAX_JOBS: usize = 8;

struct Job {
    device: &'static DeviceState,
    explainer: Explainer,
    keys: Vec<Key>,
    /// Each launch's kernel and `#[shared]` lengths.
    members: Vec<(Arc<LaunchPlan>, Vec<u32>)>,
}

/// Asks for a run's kernels. If the builder is busy, the run must repeat as often again.
#[cold]
pub(super) fn request(fusion: &mut Fusion, kernels: &Kernels, run: &[Key]) {
    if fusion.cache.contains(run) {
        return;
    }
    let member = |key: &Key| {
        let plan = Arc::clone(kernels[key.kernel()].plan());
        (plan, kernels.shared_lens(*key).to_vec())
    };
    let job = Job {
        device: fusion.state,
        explainer: fusion.explainer,
        keys: run.to_vec(),
        members: run.iter().map(member).collect(),
    };
    if fusion.stats.building < MAX_JOBS
        && let Some(compiler) = BackgroundCompiler::get()
    {
        compiler.submit(fusion.state, || job.run());
        fusion.stats.building += 1;
    } else {
        fusion.repeats.restart(run);
    }
}

impl Job {
    fn run(self) {
        background::survive(|| self.build());
        if let Some(mut sched) = self.device.scheduler_if_open() {
            sched.fusion.stats.building -= 1;
        }
    }

    fn build(&self) -> Result<()> {
        let compiler = FusedCompiler::new(self.device, self.explainer)?;
        let plans: Vec<&LaunchPlan> = self.members.iter().map(|member| &*member.0).collect();
        let say =
            |plans: &[&LaunchPlan], what: &str| self.explainer.say(plans.iter().copied(), || what);
        say(&plans, &format!("independent, and seen {THRESHOLD} times"));

        let mut units: Vec<Unit> = Vec::new();
        for (key, (plan, lens)) in self.keys.iter().zip(&self.members) {
            let same = std::iter::zip(&self.keys, &units).find(|(other, _)| *other == key);
            units.push(same.map_or_else(|| compiler.unit(plan, lens), |(_, unit)| unit.clone()));
        }
        let units: Vec<&Unit> = units.iter().collect();
        let fits = |at: std::ops::Range<usize>| compiler.fits(&units[at.clone()], &plans[at]);
        let groups = split(units.len(), fits);
        for at in groups.into_iter().filter(|at| at.len() > 1) {
            let keys = &self.keys[at.clone()];
            let units = &units[at.clone()];
            let plans = &plans[at];
            let Some(_running) = exit::JOBS.enter_in_background() else {
                break;
            };
            let sched = self.device.scheduler()?;
            let cache = &sched.fusion.cache;
            let is_built = cache.contains(keys);
            let has_room = cache.room().is_some();
            drop(sched);
            if !is_built && !has_room {
                let why = format!("not fused: all {CAPACITY} kernels in the cache are in use");
                say(plans, &why);
            } else if !is_built && let Some(fused) = compiler.side_by_side(units, plans) {
                self.install(keys, fused)?;
            }
        }
        Ok(())
    }

    fn install(&self, keys: &[Key], fused: FusedKernel) -> Result<()> {
        let mut sched = self.device.scheduler()?;
        let Some(slot) = sched.fusion.cache.room() else {
            return Ok(());
        };
        let mut fences = Vec::new();
        if slot < sched.fusion.cache.len() {
            // No window holds a launch after this, and the fences follow every use of the old kernel.
            fences = sched.signal_all()?;
            sched.fusion.repeats.clear();
        }
        let old = sched.fusion.cache.insert(slot, keys.to_vec(), fused);
        drop(sched);
        if let Some(old) = old {
            background::unload(old, Ok(fences));
        }
        Ok(())
    }
}
