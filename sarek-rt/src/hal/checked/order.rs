//! The happens-before relation of one launch. Blocks run one after another, so only the current block's
//! threads need any state.
//!
//! A block's *time* counts its barriers and fences. An earlier access happens before the current one by:
//!
//! 1. **Program order:** the same thread made both.
//! 2. **A barrier:** the access's time is below that of the block's last barrier.
//! 3. **Release and acquire,** as with C++'s fences. A fence takes a vector clock of all that happens
//!    before it. The thread's next atomic write attaches that clock to the atomic, an atomic read picks
//!    it up, and the reader's next fence acquires it.
//!
//! ```text
//! thread A: x = 1; fence; flag.store(1)     released = {A: 1}; flag carries {A: 1}
//! thread B: flag.load(); fence; read x      seen = {A: 1}; acquired = {A: 1}; x's time 0 is below 1
//! ```
//!
//! A kernel without fences needs no clocks. A subgroup operation or a tile operation orders nothing, since
//! the language promises no such order.

use std::collections::HashMap;

use sarek_core::interp::{Access, AccessKind};
use sarek_core::ir::{FenceScope, Memory, Span};

use super::clock::{self, Clock};

/// The time of an asynchronous copy that has not been awaited, which nothing comes after.
pub(super) const IN_FLIGHT: u32 = u32::MAX;

/// In a clock's key, the thread that stands for all of a block's.
const WHOLE_BLOCK: u16 = u16::MAX;

/// Who made an access, and when.
#[derive(Clone, Copy)]
pub(super) struct Epoch {
    /// The block's position in the launch, from 1. With 0, there was no access.
    pub block: u32,
    /// How many barriers and fences that block's threads had passed.
    pub time: u32,
    pub span: Span,
    pub thread: u16,
    pub kind: AccessKind,
}

impl Epoch {
    /// Whether any thread of its subgroup may have made it.
    pub fn is_of_matrix(&self) -> bool {
        matches!(self.kind, AccessKind::MatrixRead | AccessKind::MatrixWrite)
    }

    /// Whether any thread of its block may have made it.
    pub fn is_of_tile(&self) -> bool {
        self.is_transfer() || matches!(self.kind, AccessKind::FactorRead)
    }

    fn is_transfer(&self) -> bool {
        matches!(self.kind, AccessKind::TileRead | AccessKind::TileWrite)
    }

    /// Whether `thread` is the one that makes it on every device.
    fn is_threads_own(&self) -> bool {
        !self.is_of_matrix() && !self.is_of_tile()
    }
}

fn key(block: u32, thread: u16) -> u64 {
    u64::from(block) << u16::BITS | u64::from(thread)
}

/// A clock for each [`FenceScope`]. A clock covers a thread's accesses from before the time that it
/// has for that thread.
type Scoped = [Clock; 2];

const BLOCK: usize = FenceScope::Block as usize;
const DEVICE: usize = FenceScope::Device as usize;

/// What fences and atomics have told one thread since the last barrier.
#[derive(Clone, Default)]
struct ThreadClocks {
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

#[derive(Default)]
pub(super) struct Order {
    pub block: u32,
    pub now: u32,
    /// The time of the last `barrier()`, and of the last barrier of any kind.
    barriers: [u32; 2],
    /// Each thread's clocks. There are none if the kernel has no fence.
    threads: Box<[ThreadClocks]>,
    /// Whether any thread's clocks hold something.
    has_thread_clocks: bool,
    /// What barriers have shared among all of the block's threads.
    common: ThreadClocks,
    releases: HashMap<(Memory, u64), Release>,
}

impl Order {
    /// For blocks that have this many threads that may fence.
    pub fn new(fencing_threads: usize) -> Self {
        Self {
            threads: vec![ThreadClocks::default(); fencing_threads].into(),
            ..Self::default()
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
        self.block += 1;
        self.now = 0;
        self.barriers = [0; 2];
        if std::mem::take(&mut self.has_thread_clocks) {
            self.threads.fill(ThreadClocks::default());
        }
        self.common = ThreadClocks::default();
    }

    /// A `block::` function's barrier orders only that function's own memory.
    pub fn barrier(&mut self, is_users: bool) {
        self.now = self.now.saturating_add(1);
        self.barriers[usize::from(!is_users)..].fill(self.now);
        if !std::mem::take(&mut self.has_thread_clocks) {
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
        self.now = self.now.saturating_add(1);
        self.has_thread_clocks = true;
        let own = &mut self.threads[thread as usize];
        let scopes = 0..=scope as usize;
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
        let own = &mut self.threads[access.thread as usize];
        let place = (access.memory, access.offset);
        if access.kind == AccessKind::AtomicWrite {
            self.releases.remove(&place);
        } else if let Some(release) = self.releases.get(&place) {
            self.has_thread_clocks = true;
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
    pub fn happens_before(&self, old: &Epoch, new: &Epoch, is_scratch: bool) -> bool {
        if old.block == self.block {
            if old.time < self.barriers[is_scratch as usize] {
                return true;
            } else if old.thread == new.thread && old.time != IN_FLIGHT {
                // A subgroup has all of a matrix before it goes on, so it may store where it loaded.
                let updates = matches!(old.kind, AccessKind::MatrixRead) && new.is_of_matrix();
                // One thread loads and stores an entry of a tile, whichever thread that is.
                let are_transfers = old.is_transfer() && new.is_transfer();
                return updates || are_transfers || (old.is_threads_own() && new.is_threads_own());
            }
        }
        if !self.has_fences() {
            return false;
        }
        let has = |clock: &Clock| {
            old.time < clock.time(key(old.block, WHOLE_BLOCK))
                || (old.is_threads_own() && old.time < clock.time(key(old.block, old.thread)))
        };
        has(&self.common.acquired)
            || (new.is_threads_own() && has(&self.threads[usize::from(new.thread)].acquired))
    }
}
