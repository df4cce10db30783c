//! A fork-join thread pool: persistent workers run one borrowed closure together.
//!
//! rayon does not serve here. It allocates for each job, and a launch must not. And a thread of the
//! user's own rayon pool would take other jobs while it waited, one of which could ask for the device's
//! lock that the thread already holds.

use std::any::Any;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{io, mem, thread};

use crate::base::lock;
use crate::kernel::cpu::Scratch;

/// Unoptimised code gives each of a kernel's values its own stack slot. Untouched pages are free.
const STACK_BYTES: usize = 64 << 20;

type Job<'a> = &'a (dyn Fn(&mut Scratch) + Sync);

pub(super) struct Workers {
    shared: Arc<Shared>,
    count: usize,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    posted: Condvar,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    job: Option<Job<'static>>,
    /// How many more workers may take the job, and how many are in it.
    vacancies: usize,
    running: usize,
    panic: Option<Box<dyn Any + Send>>,
    /// One for each worker that is not running, with the most recently used last.
    scratches: Vec<Scratch>,
}

/// The variable is the one with which programs already limit their parallelism.
fn thread_count() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").ok();
    let asked = asked.and_then(|count| count.parse().ok());
    let count = asked.or_else(|| thread::available_parallelism().ok());
    count.map_or(1, NonZero::get)
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn serve(&self) {
        let mut state = self.lock();
        state.scratches.push(Scratch::default());
        self.finished.notify_one();
        loop {
            let posted = self.posted.wait_while(state, |state| state.vacancies == 0);
            state = posted.unwrap_or_else(PoisonError::into_inner);
            state.vacancies -= 1;
            state.running += 1;
            let job = state.job.expect("a vacancy is for a job");
            let mut scratch = state.scratches.pop().expect("each worker brought one");
            drop(state);

            let outcome = panic::catch_unwind(AssertUnwindSafe(|| job(&mut scratch)));

            state = self.lock();
            state.scratches.push(scratch);
            state.panic = outcome.err().or(state.panic.take());
            state.vacancies = 0;
            state.running -= 1;
            if state.running == 0 {
                self.finished.notify_one();
            }
        }
    }
}

impl Workers {
    pub fn start() -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let count = thread_count();
        for index in 0..count {
            let shared = Arc::clone(&shared);
            thread::Builder::new()
                .name(format!("sarek-cpu-{index}"))
                .stack_size(STACK_BYTES)
                .spawn(move || shared.serve())?;
        }
        // A thread allocates as it starts, which must not fall in a later launch.
        let is_starting = |state: &mut State| state.scratches.len() < count;
        drop(shared.finished.wait_while(shared.lock(), is_starting));
        Ok(Self { shared, count })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Runs `job` on at least one worker and up to `most` at once, and waits for them. None joins
    /// after one has returned, so each must go on until no work is left to start.
    pub fn run(&mut self, most: usize, job: Job<'_>) {
        let mut state = self.shared.lock();
        // SAFETY: only the lifetime changes, and this call outlasts every use of the job.
        state.job = Some(unsafe { mem::transmute::<Job<'_>, Job<'static>>(job) });
        state.vacancies = most.max(1);
        drop(state);
        if most > 1 {
            self.shared.posted.notify_all()
        } else {
            self.shared.posted.notify_one()
        }
        let is_busy = |state: &mut State| state.vacancies > 0 || state.running > 0;
        let done = self.shared.finished.wait_while(self.shared.lock(), is_busy);
        let mut state = done.unwrap_or_else(PoisonError::into_inner);
        state.job = None;
        if let Some(payload) = state.panic.take() {
            drop(state);
            panic::resume_unwind(payload);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[test]
    fn as_many_workers_as_are_asked_for_run_at_once() {
        let mut workers = Workers::start().unwrap();
        for most in (1..=workers.count()).cycle().take(200) {
            let meeting = Barrier::new(most);
            let runs = AtomicUsize::new(0);
            workers.run(most, &|_| {
                meeting.wait();
                runs.fetch_add(1, Relaxed);
            });
            assert_eq!(runs.into_inner(), most);
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_workers_go_on() {
        let mut workers = Workers::start().unwrap();
        let failing = AssertUnwindSafe(|| workers.run(2, &|_| panic!("a bug")));
        let payload = panic::catch_unwind(failing).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"a bug"));
        let runs = AtomicUsize::new(0);
        workers.run(1, &|_| _ = runs.fetch_add(1, Relaxed));
        assert_eq!(runs.into_inner(), 1);
    }
}
