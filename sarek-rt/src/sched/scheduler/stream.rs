//! The state of each stream, and the reuse of streams. A queue is costly to make, so it stays when its
//! `Stream` is dropped, and serves the next `Stream`.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::Scheduler;
use super::history::History;
use crate::base::{BitSet, Error, Result};
use crate::hal::{Fence, ForeignStream, Queue};
use crate::sched::Window;

/// The number of a device's main stream.
pub(crate) const MAIN: usize = 0;

/// The most streams of a device, the main one included.
pub(crate) const MAX_STREAMS: usize = BitSet::CAPACITY;

/// With this many queues, a new stream reuses a dropped stream's queue even if that is still busy.
const AMPLE_STREAMS: usize = 8;

/// Keeps a stream number from being reused. Every handle to the stream has the lease, and so do its buffers.
pub(crate) struct StreamLease {
    pub stream: usize,
}

pub(super) struct StreamState {
    pub queue: Box<dyn Queue>,
    pub window: Window,
    lease: Weak<StreamLease>,
    /// The user's own stream that its work goes to, which must see each launch at once.
    pub foreign: Option<Arc<dyn ForeignStream>>,
    /// Whether it has had work since it was last awaited.
    pub is_busy: bool,
    /// Whether it may have work that the driver has not been given.
    pub has_unstarted: bool,

    /// How many operations it has had, which is the epoch of the latest.
    pub epoch: u64,
    /// The epoch that the poller last saw.
    pub polled_epoch: u64,
    /// Its latest fences, each with the last epoch before it.
    pub fences: VecDeque<(u64, Arc<dyn Fence>)>,
    /// For each stream, the last epoch that this one has followed.
    pub followed: [u64; MAX_STREAMS],

    /// The account of its last launch. A fused kernel binds one report, so a run has one account.
    pub account: usize,
    /// The failure of work that was held back, which is still to be posted in the ledger.
    pub unreported: Option<Error>,
}

impl StreamState {
    pub fn new(queue: Box<dyn Queue>) -> Self {
        Self {
            queue,
            window: Window::new(),
            lease: Weak::new(),
            foreign: None,
            is_busy: false,
            has_unstarted: false,
            epoch: 0,
            polled_epoch: 0,
            fences: VecDeque::new(),
            followed: [0; MAX_STREAMS],
            account: 0,
            unreported: None,
        }
    }

    fn set_foreign(&mut self, foreign: Option<Arc<dyn ForeignStream>>) -> Result<()> {
        if let Some(new) = &foreign {
            new.attach(&mut *self.queue)?;
        } else if let Some(old) = &self.foreign {
            old.detach(&mut *self.queue)?;
        }
        self.foreign = foreign;
        Ok(())
    }

    fn is_taken(&self) -> bool {
        self.lease.strong_count() > 0
    }
}

impl Scheduler {
    /// Opens a stream, whose work goes to a user's own stream if one is given.
    pub fn open_stream(
        &mut self,
        foreign: Option<Arc<dyn ForeignStream>>,
    ) -> Result<Arc<StreamLease>> {
        let at = self.spare_stream()?;
        if self.history.is_none() {
            // Nothing says what the main stream's work accesses, so others follow all of it.
            let main = &self.streams[MAIN];
            self.history = Some(History::new(if main.is_busy { main.epoch } else { 0 }));
            self.signal_all()?;
        }
        self.end_run(at);
        self.streams[at].set_foreign(foreign)?;
        let lease = Arc::new(StreamLease { stream: at });
        self.streams[at].lease = Arc::downgrade(&lease);
        Ok(lease)
    }

    fn spare_stream(&mut self) -> Result<usize> {
        let count = self.streams.len();
        let spare = BitSet::of(&self.streams, |stream| !stream.is_taken()).without(MAIN);
        let is_clean = |at: &usize| !self.streams[*at].is_busy && self.ledger.is_clear(*at);
        let clean = spare.iter().find(is_clean);
        if let Some(at) = clean.or(spare.iter().next().filter(|_| count >= AMPLE_STREAMS)) {
            return Ok(at);
        }
        Error::check_limit(count as u64, MAX_STREAMS as u64 - 1, || {
            format!("streams on {}", self.state.adapter.info)
        })?;
        self.streams.push(StreamState::new(self.device.queue()?));
        Ok(count)
    }

    /// Whether work on several streams is being kept in order.
    #[inline]
    pub fn has_streams(&self) -> bool {
        self.history.is_some()
    }

    /// Whether a `Stream`, or anything that a `Stream` made, is left.
    pub fn has_live_streams(&self) -> bool {
        self.streams.iter().any(StreamState::is_taken)
    }

    /// Lets go of what dropped streams held. Every stream has finished.
    pub(super) fn tidy_streams(&mut self) -> Result<()> {
        for stream in self.streams.iter_mut().filter(|stream| !stream.is_taken()) {
            stream.set_foreign(None)?;
        }
        if !self.has_live_streams() {
            self.history = None;
        }
        Ok(())
    }
}
