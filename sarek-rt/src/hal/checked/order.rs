//! Which earlier accesses happen before a thread's next one.
//!
//! Blocks run one after another, so only the current one's threads need any state. Never counts a
//! subgroup operation as an order, since the language promises none.

use std::collections::HashMap;

use sarek_core::interp::{Access, AccessKind};
use sarek_core::ir::{FenceScope, Memory, Span};

use super::clock::{self, Clock};

/// The time of an asynchronous copy that has not been awaited, which nothing comes after.
pub(super) const IN_FLIGHT: u32 = u32::MAX;

/// In a clock's key, the thread that stands for all of a block's.
const WHOLE_BLOCK: u16 = u16::MAX;

/// An access that has happened.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// The block's position in the launch, from 1. With 0, there was no access.
    pub block: u32,
    /// How many barriers and fences that block's threads had passed.
    pub time: u32,
    pub span: Span,
    pub thread: u16,
    pub kind: AccessKind,
}

impl Stamp {
    /// Whether any thread of its subgroup may have made it.
    pub fn is_of_matrix(&self) -> bool {
        matches!(self.kind, AccessKind::MatrixRead | AccessKind::MatrixWrite)
    }
}

fn key(block: u32, thread: u16) -> u64 {
    u64::from(block) << u16::BITS | u64::from(thread)
}

/// A clock for each [`FenceScope`]. The accesses of a key's thread before its time are in it.
type Scoped = [Clock; 2];

const BLOCK: usize = FenceScope::Block as usize;
const DEVICE: usize = FenceScope::Device as usize;

/// What fences and atomics have told a thread since the last barrier, or its block before that.
#[derive(Clone, Default)]
struct Knowledge {
    /// What happens before its next access.
    acquired: Clock,
    /// What its next fence acquires.
    seen: Scoped,
    /// What its next atomic write hands on.
    released: Scoped,
}

/// What the writes of one atomic have handed on.
#[derive(Default)]
struct Release {
    clocks: Scoped,
    /// The block whose threads get the first clock.
    block: u32,
}

pub(super) struct Order {
    pub block: u32,
    pub now: u32,
    /// The time of the last `barrier()`, and of the last barrier of any kind.
    barriers: [u32; 2],
    /// It is empty if the kernel has no fence.
    threads: Box<[Knowledge]>,
    /// Whether any of those holds something.
    has_news: bool,
    common: Knowledge,
    releases: HashMap<(Memory, u64), Release>,
}

impl Order {
    /// For blocks that have this many threads that may fence.
    pub fn new(fencing_threads: usize) -> Self {
        Self {
            block: 0,
            now: 0,
            barriers: [0; 2],
            threads: vec![Knowledge::default(); fencing_threads].into(),
            has_news: false,
            common: Knowledge::default(),
            releases: HashMap::new(),
        }
    }

    pub fn has_fences(&self) -> bool {
        !self.threads.is_empty()
    }

    pub fn bytes_in_use(&self) -> u64 {
        let entry = size_of::<((Memory, u64), Release)>();
        clock::bytes_in_use() + (self.releases.capacity() * entry) as u64
    }

    pub fn start_block(&mut self) {
        (self.block, self.now, self.barriers) = (self.block + 1, 0, [0; 2]);
        if std::mem::take(&mut self.has_news) {
            self.threads.fill(Knowledge::default());
        }
        self.common = Knowledge::default();
    }

    /// A `block::` function's barrier orders only that function's own memory.
    pub fn barrier(&mut self, is_users: bool) {
        self.now = self.now.saturating_add(1);
        self.barriers[usize::from(!is_users)..].fill(self.now);
        if !std::mem::take(&mut self.has_news) {
            return;
        }
        for thread in self.threads.iter_mut().map(std::mem::take) {
            self.common.acquired.join(&thread.acquired);
            for scope in [BLOCK, DEVICE] {
                self.common.seen[scope].join(&thread.seen[scope]);
                self.common.released[scope].join(&thread.released[scope]);
            }
        }
    }

    pub fn fence(&mut self, thread: u32, scope: FenceScope) {
        (self.now, self.has_news) = (self.now.saturating_add(1), true);
        let (own, scopes) = (&mut self.threads[thread as usize], 0..=scope as usize);
        for scope in scopes.clone() {
            own.acquired.join(&own.seen[scope]);
            own.acquired.join(&self.common.seen[scope]);
        }
        let mut past = Clock::of(key(self.block, thread as u16), self.now);
        if self.barriers[0] > 0 {
            past.join(&Clock::of(key(self.block, WHOLE_BLOCK), self.barriers[0]));
        }
        past.join(&own.acquired);
        past.join(&self.common.acquired);
        own.released[scopes].fill(past);
    }

    /// Passes clocks through an atomic, in a kernel that has fences.
    pub fn atomic(&mut self, access: &Access) {
        let (own, place) = (
            &mut self.threads[access.thread as usize],
            (access.memory, access.offset),
        );
        if access.kind == AccessKind::AtomicWrite {
            self.releases.remove(&place);
        } else if let Some(release) = self.releases.get(&place) {
            self.has_news = true;
            own.seen[DEVICE].join(&release.clocks[DEVICE]);
            if release.block == self.block {
                own.seen[BLOCK].join(&release.clocks[BLOCK]);
            }
        }
        let sources = [&own.released, &self.common.released];
        if access.kind == AccessKind::AtomicRead || sources.iter().all(|it| it[BLOCK].is_empty()) {
            return;
        }
        let release = self.releases.entry(place).or_default();
        if std::mem::replace(&mut release.block, self.block) != self.block {
            release.clocks[BLOCK] = Clock::default();
        }
        for source in sources {
            release.clocks[BLOCK].join(&source[BLOCK]);
            release.clocks[DEVICE].join(&source[DEVICE]);
        }
    }

    /// Whether `old` happens before `new`, which is the current block's.
    pub fn orders(&self, old: &Stamp, new: &Stamp, is_scratch: bool) -> bool {
        if old.block == self.block {
            if old.time < self.barriers[is_scratch as usize] {
                return true;
            } else if old.thread == new.thread && old.time != IN_FLIGHT {
                // A subgroup has all of a matrix before it goes on, so it may store where it loaded.
                let updates = matches!(old.kind, AccessKind::MatrixRead) && new.is_of_matrix();
                return updates || (!old.is_of_matrix() && !new.is_of_matrix());
            }
        }
        if !self.has_fences() {
            return false;
        }
        let has = |clock: &Clock| {
            old.time < clock.time(key(old.block, WHOLE_BLOCK))
                || (!old.is_of_matrix() && old.time < clock.time(key(old.block, old.thread)))
        };
        has(&self.common.acquired)
            || (!new.is_of_matrix() && has(&self.threads[usize::from(new.thread)].acquired))
    }
}
