//! Builds one specialised variant, on the background compiler.

use std::fmt::Display;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use sarek_core::fuse::Unit;
use sarek_core::opt::specialize;

use super::key::Pattern;
use super::variants::{Specializer, State, Variant};
use crate::base::{Error, Result, exit};
use crate::hal::Footprint;
use crate::kernel::{Compiled, limits, parse_written};
use crate::sched::{BackgroundCompiler, Call, background};

/// What a kernel's variants are compiled from.
pub(crate) enum Recipe {
    /// Its source IR, and the text of its IR as written if that was embedded.
    Source(Option<&'static str>),
    /// The IR of a fused kernel. That is tuned already, so the constants are only folded.
    Fused(Box<Unit>),
}

pub(super) struct Job {
    pub specializer: Arc<Specializer>,
    pub pattern: Pattern,
    /// The variant that made room for this one, which queued work may still be using.
    pub evicted: Option<Variant>,
    /// Whether the variant is built and used even if it would not pay.
    pub is_forced: bool,
}

impl Job {
    pub fn submit(self, compiler: &BackgroundCompiler) {
        let state = self.specializer.state;
        state.specialization.building.fetch_add(1, Relaxed);
        compiler.submit(state, || self.run());
    }

    fn run(self) {
        let start = Instant::now();
        let is_wanted = self.is_forced || self.specializer.is_wanted(&self.pattern);
        let unit = is_wanted.then(|| background::survive(|| self.unit()));
        // An exit waits only for the part that calls the driver, as dropping the job may.
        match exit::JOBS.enter_in_background() {
            Some(_running) => self.finish(unit, start),
            None => mem::forget(self),
        }
    }

    /// Runs the compiler up to its last stage.
    fn unit(&self) -> Unit {
        let Specializer {
            state,
            device,
            generic,
            layout,
            recipe,
            ..
        } = &*self.specializer;
        let known = layout.known(&self.pattern, state.adapter.info.limits.dispatch);
        match recipe {
            Recipe::Source(written) => {
                let written = written.map(|text| parse_written(text).0);
                let origin = generic.origin.as_ref();
                let start = origin.map_or(generic, |origin| &origin.plan);
                let source = specialize(written, &start.kernel, &known);
                let class = origin.map(|origin| &origin.class);
                Unit::specialized(&source, generic.id, &known, class, &device.target())
            }
            Recipe::Fused(unit) => Unit::clone(unit).with_inputs(&known),
        }
    }

    /// Installs the variant if it is still wanted, and unloads the evicted one. The inner `None` stands for a panic.
    fn finish(self, unit: Option<Option<Unit>>, start: Instant) {
        let specializer = &*self.specializer;
        let counters = &specializer.state.specialization;
        let outcome = unit.map(|unit| {
            if unit.as_ref().is_some_and(Unit::approximates_constants) {
                self.refuse(&"the driver could round an approximation of a constant differently");
                return State::Refused;
            }
            let call = unit.and_then(|unit| background::survive(|| self.load(&unit)));
            let panicked = || Err(Error::build(specializer.generic.name(), "Sarek panicked"));
            self.judge(call.unwrap_or_else(panicked), start)
        });
        if let Some(State::Ready(_)) = outcome {
            counters.built.fetch_add(1, Relaxed);
        }
        specializer.finish(&self.pattern, outcome);
        counters.building.fetch_sub(1, Relaxed);
        if let Some(evicted) = self.evicted {
            let sched = specializer.state.scheduler();
            background::unload(evicted, sched.and_then(|mut sched| sched.signal_all()));
        }
    }

    fn load(&self, unit: &Unit) -> Result<Call> {
        let device = &*self.specializer.device;
        let info = &self.specializer.state.adapter.info;
        let kernel = Compiled::from_unit(unit, self.specializer.generic.reports, "specialized")?;
        limits::check(kernel.plan(), info, &device.target())?;
        // The launch has checked its own arrays, but an array of fixed length is padded.
        let shared_bytes = kernel.plan().shared.fixed_bytes;
        Error::check_limit(shared_bytes, info.limits.shared_bytes, || {
            "bytes of shared memory".into()
        })?;
        Call::load(&kernel, device, info)
    }

    /// Explains why launches will not use the variant.
    fn refuse(&self, why: &dyn Display) {
        let Specializer {
            generic,
            layout,
            explainer,
            ..
        } = &*self.specializer;
        explainer.say([&**generic], || {
            let values = layout.describe(generic, &self.pattern);
            format!("not specialised for {values}, since {why}")
        });
    }

    /// Decides whether launches use the variant, and explains that.
    fn judge(&self, built: Result<Call>, start: Instant) -> State {
        let Specializer {
            state,
            generic,
            generic_footprint,
            layout,
            explainer,
            ..
        } = &*self.specializer;
        let values = || layout.describe(generic, &self.pattern);
        let call = match built {
            Ok(call) => call,
            Err(error) => {
                self.refuse(&error);
                return State::Failed(error);
            }
        };
        let footprints = generic_footprint.zip(call.kernel.footprint());
        if let Some(why) = footprints.filter(|_| !self.is_forced).and_then(drawback) {
            self.refuse(&why);
            return State::Refused;
        }
        explainer.say([&**generic], || {
            let device = &state.adapter.info;
            let millis = start.elapsed().as_millis();
            let mut line = format!("specialised on {device} in {millis} ms, for {}", values());
            if let Some((before, after)) = footprints {
                line += &format!("; {} registers, from {}", after.registers, before.registers);
            }
            line
        });
        State::Ready(Box::new(call))
    }
}

/// Why a variant's code is clearly worse than its generic kernel's, if it is.
fn drawback((generic, variant): (Footprint, Footprint)) -> Option<String> {
    (variant.local_bytes > generic.local_bytes).then(|| {
        let [before, after] = [generic.local_bytes, variant.local_bytes];
        format!("a thread would spill: it would have {after} bytes of local memory, from {before}")
    })
}
