//! A stream's state, and the choice of one for a new stream. Never destroys one: a lane whose
//! stream is gone serves the next.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::Queue;
use super::history::History;
use crate::base::{BitSet, Error, Result};
use crate::hal::{Engine, Fence, Opaque};
use crate::sched::Window;

/// The lane of the device's own handle.
pub(crate) const MAIN: usize = 0;

/// The most lanes of a device, the main one included.
pub(crate) const MAX_LANES: usize = BitSet::CAPACITY;

/// With this many, a new stream queues behind the work of a dropped one and makes no more.
const AMPLE_LANES: usize = 8;

/// Keeps a lane for one stream. Every handle to the stream has it, and so do its buffers.
pub(crate) struct Token {
    pub lane: usize,
}

pub(super) struct Lane {
    pub engine: Box<dyn Engine>,
    pub window: Window,
    token: Weak<Token>,
    /// Whether its work goes to a user's own stream, which must see each launch at once.
    pub is_adopted: bool,
    /// Whether it has had work since it was last awaited.
    pub is_busy: bool,
    /// Whether it may have work that the driver has not been given.
    pub has_unstarted: bool,

    /// How many operations it has had.
    pub epoch: u64,
    /// The epoch that the housekeeper last saw.
    pub tended_epoch: u64,
    /// Its latest fences, each with the last epoch before it.
    pub marks: VecDeque<(u64, Arc<dyn Fence>)>,
    /// For each lane, the last epoch that this one has followed.
    pub followed: [u64; MAX_LANES],

    /// The account of its last launch. A fused kernel binds one report, so a run has one account.
    pub account: usize,
    /// The failure of work that was held back, which is still to be posted in the ledger.
    pub unreported: Option<Error>,
}

impl Lane {
    pub fn new(engine: Box<dyn Engine>) -> Self {
        Self {
            engine,
            window: Window::new(),
            token: Weak::new(),
            is_adopted: false,
            is_busy: false,
            has_unstarted: false,
            epoch: 0,
            tended_epoch: 0,
            marks: VecDeque::new(),
            followed: [0; MAX_LANES],
            account: 0,
            unreported: None,
        }
    }

    fn is_taken(&self) -> bool {
        self.token.strong_count() > 0
    }
}

impl Queue {
    /// Takes a lane for a new stream, whose work goes to a user's own if one is given.
    pub fn open_lane(&mut self, users: Option<Opaque>) -> Result<Arc<Token>> {
        let at = self.spare_lane()?;
        if self.history.is_none() {
            // Nothing says what the main lane's work touches, so others follow all of it.
            let main = &self.lanes[MAIN];
            self.history = Some(History::new(if main.is_busy { main.epoch } else { 0 }));
            self.mark_all()?;
        }
        self.end_run(at);
        let (lane, token) = (&mut self.lanes[at], Arc::new(Token { lane: at }));
        let is_adopted = users.is_some();
        lane.engine.run_on(users)?;
        (lane.token, lane.is_adopted) = (Arc::downgrade(&token), is_adopted);
        Ok(token)
    }

    fn spare_lane(&mut self) -> Result<usize> {
        let count = self.lanes.len();
        let spare = BitSet::of(&self.lanes, |lane| !lane.is_taken()).without(MAIN);
        let is_clean = |at: &usize| !self.lanes[*at].is_busy && self.ledger.is_clear(*at);
        let clean = spare.iter().find(is_clean);
        if let Some(at) = clean.or(spare.iter().next().filter(|_| count >= AMPLE_LANES)) {
            return Ok(at);
        }
        Error::check_limit(count as u64, MAX_LANES as u64 - 1, || {
            format!("streams on {}", self.shared.adapter.info)
        })?;
        let engine = self.any_engine().fork()?;
        self.lanes.push(Lane::new(engine));
        Ok(count)
    }

    /// Whether work on several lanes is being kept in order.
    #[inline]
    pub fn has_streams(&self) -> bool {
        self.history.is_some()
    }

    /// Whether a stream, or anything that one made, is left.
    pub fn has_live_streams(&self) -> bool {
        self.lanes.iter().any(Lane::is_taken)
    }

    /// Lets go of what dropped streams held. Every lane has finished.
    pub(super) fn tidy_lanes(&mut self) -> Result<()> {
        for lane in &mut self.lanes {
            if lane.is_adopted && !lane.is_taken() {
                lane.engine.run_on(None)?;
                lane.is_adopted = false;
            }
        }
        if !self.has_live_streams() {
            self.history = None;
        }
        Ok(())
    }
}
