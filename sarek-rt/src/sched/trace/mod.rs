//! Times launches and replays on the device, for a `tracing` subscriber or for `SAREK_TRACE`.
//!
//! Each timed dispatch leaves a timer in its device's [`Timings`]. Later launches and syncs poll those, and
//! emit the times that are known, so tracing waits for nothing. A subscriber is user code, so it is called
//! with no lock held. A timer that fails is reported in its event, and does not fail the launch.

mod subject;

use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use once_cell::sync::OnceCell;
use tracing::{Dispatch, Level, Span, dispatcher};

use crate::base::{Result, env, lock};
use crate::hal::{Queue, Timer};
use crate::sched::DeviceState;
pub(crate) use subject::Subject;

const TARGET: &str = "sarek::launch";

/// Whenever the timers are a multiple of this many, all are polled, since the oldest may be a slow stream's.
const SWEEP: usize = 256;

/// Where the time of one launch goes.
pub(crate) struct Listener {
    device: &'static DeviceState,
    stream: usize,
    prints: bool,
    /// The subscriber and the span that were current at the launch, if that one wants the time.
    subscriber: Option<(Dispatch, Span)>,
}

/// Who wants the time of what this thread queues next on `stream`, if anyone does.
#[inline]
pub(crate) fn listener(
    device: &'static DeviceState,
    stream: usize,
) -> Result<Option<Arc<Listener>>> {
    static PRINTS: OnceCell<bool> = OnceCell::new();
    let read = || env::read("SAREK_TRACE").map(Option::unwrap_or_default);
    let prints = *PRINTS.get_or_try_init(read)?;
    let is_subscribed = tracing::event_enabled!(target: TARGET, Level::TRACE);
    if !prints && !is_subscribed {
        return Ok(None);
    }
    let current = || (dispatcher::get_default(Dispatch::clone), Span::current());
    Ok(Some(Arc::new(Listener {
        device,
        stream,
        prints,
        subscriber: is_subscribed.then(current),
    })))
}

impl Listener {
    /// Times what `work` queues.
    #[cold]
    pub fn time(
        self: Arc<Self>,
        subject: Subject,
        queue: &mut dyn Queue,
        work: &mut dyn FnMut(&mut dyn Queue) -> Result<()>,
    ) -> Result<()> {
        let timer = queue.start_timer();
        let outcome = work(queue);
        let timer = timer.and_then(|mut timer| timer.stop(queue).map(|()| timer));
        // The timer of work that failed is queued too, and must last until the device has passed it.
        self.device.timings.lock().push_back(Timing {
            subject: outcome.is_ok().then_some(subject),
            listener: self,
            timer,
        });
        outcome
    }

    fn emit(&self, subject: &Subject, time: Result<Duration>) {
        let device = &self.device.adapter.info;
        let stream = self.stream;
        let subject = subject.fields();
        let micros = time.map(|time| time.as_nanos() as f64 / 1e3);
        if self.prints {
            let line = match &micros {
                Ok(micros) => format!("{micros:10.1} us  {subject} stream={stream} on {device}"),
                Err(error) => format!("{subject} on {device} was not timed: {error}"),
            };
            // One write keeps the line whole, and a closed pipe is no reason to end the program.
            _ = std::io::stderr().write_all(format!("sarek: {line}\n").as_bytes());
        }
        if let Some((subscriber, span)) = &self.subscriber {
            dispatcher::with_default(subscriber, || {
                tracing::trace!(
                    name: "launch",
                    target: TARGET,
                    parent: span,
                    kernel = subject.name,
                    micros = micros.as_ref().ok(),
                    error = micros.as_ref().err().map(tracing::field::display),
                    blocks = subject.blocks,
                    threads = subject.threads,
                    commands = subject.commands,
                    device = device.to_string(),
                    stream,
                );
            });
        }
    }
}

struct Timing {
    listener: Arc<Listener>,
    subject: Option<Subject>,
    timer: Result<Box<dyn Timer>>,
}

impl Timing {
    /// Its outcome, once there is one.
    fn poll(&self) -> Option<Result<Duration>> {
        match &self.timer {
            Ok(timer) => timer.elapsed().transpose(),
            Err(error) => Some(Err(error.clone())),
        }
    }
}

/// The times of one device that have not been emitted, from the oldest on.
#[derive(Default)]
pub(crate) struct Timings(Mutex<VecDeque<Timing>>);

impl Timings {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Timing>> {
        lock(&self.0)
    }

    /// Emits the times that are known, up to the first that is not. Call it after a launch.
    pub fn emit_oldest(&self) {
        let timings = self.lock();
        let is_sweep = timings.len().is_multiple_of(SWEEP);
        emit(timings, is_sweep);
    }

    /// Emits every time that is known. Call it after a wait.
    pub fn emit_all(&self) {
        emit(self.lock(), true);
    }

    /// Drops every timer, since the device is closing.
    pub fn clear(&self) {
        self.lock().clear();
    }
}

fn emit(mut timings: MutexGuard<'_, VecDeque<Timing>>, is_sweep: bool) {
    let mut known = Vec::new();
    let mut at = 0;
    while let Some(timing) = timings.get(at) {
        match timing.poll() {
            // The timer goes under the lock, so that none outlives a device that is closed.
            Some(time) => {
                known.extend(timings.remove(at).map(|it| (it.listener, it.subject, time)))
            }
            None if is_sweep => at += 1,
            None => break,
        }
    }
    drop(timings);
    for (listener, subject, time) in known {
        subject.inspect(|subject| listener.emit(subject, time));
    }
}
