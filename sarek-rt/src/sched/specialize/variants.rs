//! [`Specializer`]: the specialised variants of one loaded kernel.
//!
//! Each variant has a [`Pattern`], and is right for every launch of the generic kernel whose key matches
//! that. A launch runs the matching variant that is built for the most words. The table has a lock of
//! its own, so that a finished build need not wait for the device's lock, which a sync may hold.

use std::sync::{Arc, Mutex};

use sarek_core::ir::{StmtKind, contains};
use sarek_core::target::Target;

use super::SpecializationMode;
use super::build::{Job, Recipe};
use super::key::{KeyLayout, Pattern, agree};
use super::profile::{MAX_SHAPES, Profile, Verdict};
use super::trial::Trial;
use crate::base::{BitSet, Error, Result, lock};
use crate::hal::{Footprint, OpenDevice, Queue};
use crate::kernel::{Explainer, LaunchPlan};
use crate::sched::{BackgroundCompiler, Call, DeviceState, LoadedKernel, PackedArgs};

/// The most variants of one kernel. Every shape has room beside the more general variant that serves
/// it until its own is built.
const MAX_VARIANTS: usize = 2 * MAX_SHAPES;

/// A launch counts as at least this many threads, for what it costs the device to start.
const MIN_THREADS: u64 = 256;

/// A launch of fewer threads, of a kernel without loops, takes the device less time to run than it takes
/// the host to queue. No variant could make it faster, except in a graph.
const LAUNCH_BOUND_THREADS: u64 = 1 << 13;

/// A thread of a kernel with loops counts as this many.
const LOOP_WEIGHT: u64 = 16;

pub(super) enum State {
    Building,
    Ready(Box<Call>),
    /// Its code is worse than the generic kernel's. The entry keeps it from being built again.
    Refused,
    Failed(Error),
}

pub(super) struct Variant {
    pattern: Pattern,
    state: State,
    trial: Trial,
    last_used: u64,
}

/// A variant that a launch may run.
struct Choice<'a> {
    call: &'a mut Call,
    trial: &'a mut Trial,
    pattern: &'a Pattern,
}

struct Table {
    /// Those that are built for more words come first.
    variants: Vec<Variant>,
    profile: Profile,
    /// The latest launch's key.
    key: Box<[u64]>,
    launches: u64,
}

pub(crate) struct Specializer {
    pub(super) state: &'static DeviceState,
    pub(super) device: Arc<dyn OpenDevice>,
    pub(super) generic: Arc<LaunchPlan>,
    pub(super) generic_footprint: Option<Footprint>,
    pub(super) recipe: Recipe,
    pub(super) layout: KeyLayout,
    pub(super) explainer: Explainer,
    /// What each block of a launch adds to its shape's tally.
    block_weight: u64,
    /// A launch that weighs less is not even profiled.
    least_work: u64,
    table: Mutex<Table>,
}

impl Specializer {
    /// The specialiser of a kernel that has just been loaded, unless that is never to be specialised.
    pub fn new(
        state: &'static DeviceState,
        device: &Arc<dyn OpenDevice>,
        call: &Call,
        recipe: Recipe,
    ) -> Option<Arc<Self>> {
        let target: Target = device.target();
        let kernel = &call.plan().kernel;
        // Constants could fold away the loop that shows whether a driver has cut loops short.
        if !state.allows_background_work() || target.driver.loop_limit.is_some() {
            return None;
        }
        let explainer = Explainer::from_env().unwrap_or_default();
        if kernel.fast_math {
            let why = "not specialised, since `fast_math` would let a variant round differently";
            explainer.say([&**call.plan()], || why);
            return None;
        }
        if call.plan().has_tiles {
            let why = "not specialised, since a kernel with tiles is already built for its strides";
            explainer.say([&**call.plan()], || why);
            return None;
        }
        let layout = KeyLayout::new(call.plan(), &target)?;
        let has_loops = contains(&kernel.body, |stmt| matches!(stmt, StmtKind::Loop(..)));
        let thread_weight = if has_loops { LOOP_WEIGHT } else { 1 };
        let is_eager = SpecializationMode::from_env().is_ok_and(|mode| mode.is_eager);
        let least_work = if has_loops || is_eager {
            0
        } else {
            LAUNCH_BOUND_THREADS
        };
        let table = Table {
            variants: Vec::new(),
            profile: Profile::new(layout.len()),
            key: vec![0; layout.len()].into(),
            launches: 0,
        };
        Some(Arc::new(Self {
            state,
            device: Arc::clone(device),
            generic: Arc::clone(call.plan()),
            generic_footprint: call.kernel.footprint(),
            recipe,
            layout,
            explainer,
            block_weight: kernel.signature.block_size() * thread_weight,
            least_work,
            table: Mutex::new(table),
        }))
    }

    #[inline]
    fn work(&self, packed: &PackedArgs) -> u64 {
        let blocks = packed.grid.into_iter().map(u64::from);
        blocks.fold(self.block_weight, u64::saturating_mul)
    }

    /// Whether a variant could make this launch faster.
    #[inline]
    pub fn could_help(&self, packed: &PackedArgs) -> bool {
        self.work(packed) >= self.least_work
    }

    /// Profiles a launch of `generic`, and queues its variant if one is ready, or else `generic` itself.
    ///
    /// # Safety
    ///
    /// As for [`LoadedKernel::dispatch`]. The caller holds the device's lock, and `queue` is not
    /// recording, since a variant may be unloaded once it has run.
    #[inline]
    pub unsafe fn dispatch(
        self: &Arc<Self>,
        generic: &LoadedKernel,
        queue: &mut dyn Queue,
        packed: &mut PackedArgs,
    ) -> Result<()> {
        let mut table = lock(&self.table);
        let Some(choice) = self.choose(&mut table, packed) else {
            // SAFETY: the caller's contract is the same.
            return unsafe { generic.dispatch_parts(queue, packed) };
        };
        let mut dispatch = |queue: &mut dyn Queue, is_generic: bool| {
            if is_generic {
                // SAFETY: as above.
                return unsafe { generic.dispatch_parts(queue, packed) };
            }
            choice.call.take_arguments(packed);
            self.state.specialization.add_launches(1);
            // SAFETY: the variant is for these arguments, and the caller vouches for the rest.
            unsafe { (choice.call.kernel).dispatch_parts(queue, &mut choice.call.packed) }
        };
        if choice.trial.is_over() {
            return dispatch(queue, false);
        }
        choice.trial.launch(queue, dispatch)?;
        if let Some([variant, generic]) = choice.trial.conclude() {
            self.explainer.say([&*self.generic], || {
                let values = self.layout.describe(&self.generic, choice.pattern);
                format!("the generic code stays for {values}, since it took {generic:.1?} and the variant {variant:.1?}")
            });
        }
        Ok(())
    }

    /// Profiles a step of a graph, and says whether its variant is ready.
    pub fn observe(self: &Arc<Self>, packed: &PackedArgs) -> bool {
        self.choose(&mut lock(&self.table), packed).is_some()
    }

    /// The same, but gives the variant with those arguments. It stays loaded while the call lasts.
    pub fn variant(self: &Arc<Self>, packed: &PackedArgs) -> Option<Call> {
        let mut call = self.choose(&mut lock(&self.table), packed)?.call.clone();
        call.take_arguments(packed);
        Some(call)
    }

    #[inline]
    fn choose<'t>(
        self: &Arc<Self>,
        table: &'t mut Table,
        packed: &PackedArgs,
    ) -> Option<Choice<'t>> {
        self.layout.read(packed, &mut table.key);
        table.launches += 1;
        table.profile.tick();
        let mut is_covered = false;
        let mut ready = None;
        for (at, variant) in table.variants.iter_mut().enumerate() {
            if agree(variant.pattern.words, &variant.pattern.key, &table.key) {
                variant.last_used = table.launches;
                is_covered |= table.profile.stable.is_subset(variant.pattern.words);
                if matches!(variant.state, State::Ready(_)) && !variant.trial.has_lost() {
                    ready = Some(at);
                    break;
                }
            }
        }
        if !is_covered {
            let work = self.work(packed).max(MIN_THREADS);
            match table.profile.observe(&self.layout, &table.key, work) {
                Verdict::Wait => {}
                Verdict::Dropped(words) => self.say_dropped(words),
                Verdict::Due => {
                    // This moves the variants, and the launch is rare, so it runs the generic code.
                    self.request(table, table.profile.stable, false);
                    return None;
                }
            }
        }
        let variant = &mut table.variants[ready?];
        let State::Ready(call) = &mut variant.state else {
            unreachable!("the variant is ready");
        };
        Some(Choice {
            call,
            trial: &mut variant.trial,
            pattern: &variant.pattern,
        })
    }

    #[cold]
    fn say_dropped(&self, words: BitSet) {
        self.explainer.say([&*self.generic], || {
            let name = |word| self.layout.name(&self.generic, word);
            let names = Vec::from_iter(words.iter().map(name)).join(", ");
            format!("not specialised for what keeps changing: {names}")
        });
    }

    /// Asks for a variant for these words of the latest key, in place of the least recently used if
    /// the table is full.
    #[cold]
    fn request(self: &Arc<Self>, table: &mut Table, words: BitSet, is_forced: bool) {
        let Some(compiler) = BackgroundCompiler::get() else {
            return;
        };
        let variants = &mut table.variants;
        let mut evicted = None;
        if variants.len() == MAX_VARIANTS {
            let built =
                (0..MAX_VARIANTS).filter(|at| !matches!(variants[*at].state, State::Building));
            let Some(oldest) = built.min_by_key(|at| variants[*at].last_used) else {
                return;
            };
            evicted = Some(variants.remove(oldest));
        }
        let key = table.key.clone();
        let pattern = Pattern { words, key };
        let at = variants.partition_point(|other| other.pattern.words.len() > words.len());
        let variant = Variant {
            pattern: pattern.clone(),
            state: State::Building,
            trial: if is_forced {
                Trial::waived()
            } else {
                Trial::default()
            },
            last_used: table.launches,
        };
        variants.insert(at, variant);
        let job = Job {
            specializer: Arc::clone(self),
            pattern,
            evicted,
            is_forced,
        };
        job.submit(compiler);
    }

    /// Builds a variant for every word of this launch, and waits for it. No lock may be held.
    #[cold]
    pub fn build_now(self: &Arc<Self>, packed: &PackedArgs) -> Result<()> {
        let words = BitSet::first(self.layout.len());
        let mut table = lock(&self.table);
        self.layout.read(packed, &mut table.key);
        let key = table.key.clone();
        let pattern = Pattern { words, key };
        if table.position(&pattern).is_none() {
            self.request(&mut table, words, true);
        }
        drop(table);
        self.state.pending_builds.wait();
        let table = lock(&self.table);
        match table.position(&pattern).map(|at| &table.variants[at].state) {
            Some(State::Failed(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Whether every word of a pattern is still stable.
    pub(super) fn is_wanted(&self, pattern: &Pattern) -> bool {
        pattern.words.is_subset(lock(&self.table).profile.stable)
    }

    /// Ends a variant's build with this state, or without one forgets the variant.
    pub(super) fn finish(&self, pattern: &Pattern, state: Option<State>) {
        let mut table = lock(&self.table);
        let at = table.position(pattern);
        let at = at.expect("a variant is not evicted while it is being built");
        match state {
            Some(state) => table.variants[at].state = state,
            None => drop(table.variants.remove(at)),
        }
    }
}

impl Table {
    fn position(&self, pattern: &Pattern) -> Option<usize> {
        self.variants.iter().position(|it| it.pattern == *pattern)
    }
}
