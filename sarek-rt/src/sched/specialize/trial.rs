//! Times a new variant against its generic kernel, on the program's own launches. Constants change what
//! the compilers unroll and how many registers they take, so a variant is sometimes the slower.
//!
//! The two take turns in pairs, so that each has launches with its code in the cache. The quickest launch
//! of each counts. The times are read once the device has them, and no launch waits for that.

use std::time::Duration;

use crate::base::Result;
use crate::hal::{Queue, Timer};

/// The launches that are timed, of both kernels together.
const LAUNCHES: usize = 8;

/// A variant loses only if it takes this many times as long, since timings are noisy.
const TOLERANCE: f64 = 1.03;

#[derive(Default)]
pub(super) struct Trial {
    /// One for each timed launch. They must be kept until the device has passed them.
    timers: Vec<Box<dyn Timer>>,
    is_over: bool,
    has_lost: bool,
}

fn is_generic(launch: usize) -> bool {
    launch / 2 % 2 == 1
}

impl Trial {
    /// The trial of a variant that is used however long it takes.
    pub fn waived() -> Self {
        Self {
            is_over: true,
            ..Self::default()
        }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    #[inline]
    pub fn has_lost(&self) -> bool {
        self.has_lost
    }

    /// Makes one launch of a trial that is not over. `dispatch` is told whether to run the generic kernel.
    /// A device that cannot time launches keeps the variant.
    pub fn launch(
        &mut self,
        queue: &mut dyn Queue,
        dispatch: impl FnOnce(&mut dyn Queue, bool) -> Result<()>,
    ) -> Result<()> {
        if self.timers.len() == LAUNCHES {
            return dispatch(queue, false);
        }
        let Ok(mut timer) = queue.start_timer() else {
            self.is_over = true;
            return dispatch(queue, false);
        };
        let outcome = dispatch(queue, is_generic(self.timers.len()));
        let outcome = outcome.and(timer.stop(queue));
        self.timers.push(timer);
        self.is_over = outcome.is_err();
        outcome
    }

    /// Ends the trial if all its times are known. If the variant has lost, gives its time and the generic kernel's.
    pub fn conclude(&mut self) -> Option<[Duration; 2]> {
        if self.timers.len() < LAUNCHES {
            return None;
        }
        let mut quickest = [Duration::MAX; 2];
        for (launch, timer) in self.timers.iter().enumerate().rev() {
            let time = timer.elapsed().ok().flatten()?;
            let least = &mut quickest[usize::from(is_generic(launch))];
            *least = time.min(*least);
        }
        let [variant, generic] = quickest;
        self.timers = Vec::new();
        self.is_over = true;
        self.has_lost = variant > generic.mul_f64(TOLERANCE);
        self.has_lost.then_some(quickest)
    }
}
