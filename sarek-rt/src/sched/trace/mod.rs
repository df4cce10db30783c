//! Times launches and replays on the device, for a `tracing` subscriber or for `SAREK_TRACE`.
//!
//! Never waits for the device, never fails a launch, and never tells a time under the device's lock.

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

/// Each time that this many more wait, all are polled, since a slow stream may hold the oldest.
const SWEEP: usize = 256;

/// Who hears the time of one launch.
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
    Ok((prints || is_subscribed).then(|| Listener::new(device, stream, prints, is_subscribed)))
}

impl Listener {
    #[cold]
    fn new(
        device: &'static DeviceState,
        stream: usize,
        prints: bool,
        is_subscribed: bool,
    ) -> Arc<Self> {
        let current = || (dispatcher::get_default(Dispatch::clone), Span::current());
        Arc::new(Self {
            device,
            stream,
            prints,
            subscriber: is_subscribed.then(current),
        })
    }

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

    fn tell(&self, subject: &Subject, time: Result<Duration>) {
        let (device, stream) = (&self.device.adapter.info, self.stream);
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
                    kernel = subject.name(),
                    micros = micros.as_ref().ok(),
                    error = micros.as_ref().err().map(tracing::field::display),
                    blocks = subject.blocks(),
                    threads = subject.threads(),
                    commands = subject.commands(),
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

/// The times of one device that have not been told, from the oldest on.
#[derive(Default)]
pub(crate) struct Timings(Mutex<VecDeque<Timing>>);

impl Timings {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Timing>> {
        lock(&self.0)
    }

    /// Tells the times that are known, up to about the first that is not. It follows a launch.
    pub fn tell_oldest(&self) {
        let timings = self.lock();
        let is_sweep = timings.len().is_multiple_of(SWEEP);
        tell(timings, is_sweep);
    }

    /// Tells every time that is known. It follows a wait.
    pub fn tell_all(&self) {
        tell(self.lock(), true);
    }

    /// Drops every timer, since the device is closing.
    pub fn clear(&self) {
        self.lock().clear();
    }
}

fn tell(mut timings: MutexGuard<'_, VecDeque<Timing>>, is_sweep: bool) {
    let (mut known, mut at) = (Vec::new(), 0);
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
        subject.inspect(|subject| listener.tell(subject, time));
    }
}
