//! Works out whom each fault concerns, by taint tracking over a device's memory.
//!
//! A *caller* is one thread on one stream. Each caller has an *account*, whose launches bind a
//! report of their own. So two callers' faults are both kept, and neither ends the other's loops.
//!
//! The host learns of a fault only when it reads that report, many operations later. Until then the
//! account is *unchecked*, and [`Taint`] marks all that may be made of its results:
//!
//! ```text
//! thread A: produce(&mut x)       x depends on {A}
//! thread B: consume(&x, &mut y)   y depends on {A, B}, and A is a source of B
//! thread C: other(&mut z)         z depends on {C}
//! ```
//!
//! If A's report then holds a fault, it is owed to A and B, and `x` and `y` are *spoiled*:
//! [`Faults`] owes it to any other caller that uses them later. C hears nothing.
//!
//! This module only keeps the books. `scheduler/reports.rs` reads the reports.

mod faults;
mod taint;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use sarek_core::layout::report::LOG;

use crate::base::{BitSet, Error};
use crate::hal::{Bytes, Memory};
use crate::sched::{MemoryAccess, ThreadId};
pub(crate) use faults::{Fault, Faults};
use taint::Taint;

pub(crate) const MAX_ACCOUNTS: usize = BitSet::CAPACITY;

/// An account's report ends where the print log would begin.
pub(crate) const REPORT_BYTES: u64 = 4 * LOG as u64;

/// Reports are bound from multiples of 256 bytes, the largest alignment that Vulkan may ask for.
const REPORT_STRIDE: u64 = REPORT_BYTES.next_multiple_of(256);

/// The size of the allocation that holds every account's report.
pub(crate) const ALL_REPORTS_BYTES: u64 = MAX_ACCOUNTS as u64 * REPORT_STRIDE;

/// One thread on one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Caller {
    pub thread: ThreadId,
    pub stream: usize,
}

impl Caller {
    #[inline]
    pub fn current(stream: usize) -> Self {
        let thread = ThreadId::current();
        Self { thread, stream }
    }
}

/// What an operation does to the bytes that it writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// It replaces every one, as a copy or a fill does.
    Overwrite,
    /// It may read them and may leave them, as a kernel does.
    Update,
}

/// Takes the fault, if there is one, when an unchecked account's report is next read.
pub(crate) type Verdict = Arc<OnceLock<Arc<Fault>>>;

struct Account {
    caller: Caller,
    /// Whether unfinished launches may have its report bound.
    is_bound: bool,
    /// The other unchecked accounts whose results it has used.
    sources: BitSet,
    /// It is made for the first awaited read that asks.
    verdict: Option<Verdict>,
}

pub(crate) struct Ledger {
    reports: Bytes,
    accounts: Vec<Account>,
    /// The accounts that have launched a kernel that can fault, since their reports were last read.
    unchecked: BitSet,
    taint: Taint,
    /// The thread that made each live buffer.
    makers: HashMap<Memory, ThreadId>,
    pub faults: Faults,
}

impl Ledger {
    /// `reports` is [`ALL_REPORTS_BYTES`] of zeros.
    pub fn new(reports: Memory) -> Self {
        Self {
            reports: Bytes::first(reports, ALL_REPORTS_BYTES),
            accounts: Vec::with_capacity(MAX_ACCOUNTS),
            unchecked: BitSet::EMPTY,
            taint: Taint::new(),
            makers: HashMap::new(),
            faults: Faults::default(),
        }
    }

    /// A caller's account, if it has one.
    #[inline]
    pub fn find(&self, caller: Caller) -> Option<usize> {
        self.accounts.iter().position(|it| it.caller == caller)
    }

    /// Gives a caller an account, unless all are in use. A living thread keeps its account for as
    /// long as there are others, since a graph is recorded anew for each report.
    pub fn open(&mut self, caller: Caller) -> Option<usize> {
        let unused = BitSet::of(&self.accounts, |it| !it.is_bound && it.sources.is_empty());
        let idle = || unused.iter().filter(|at| !self.unchecked.contains(*at));
        let abandoned = idle().find(|at| self.caller(*at).thread.has_ended());
        if abandoned.is_none() && self.accounts.len() < MAX_ACCOUNTS {
            self.accounts.push(Account {
                caller,
                is_bound: false,
                sources: BitSet::EMPTY,
                verdict: None,
            });
            return Some(self.accounts.len() - 1);
        }
        let at = abandoned.or_else(|| idle().next())?;
        self.accounts[at].caller = caller;
        Some(at)
    }

    pub fn caller(&self, account: usize) -> Caller {
        self.accounts[account].caller
    }

    /// What an account's launches bind.
    #[inline]
    pub fn report(&self, account: usize) -> Bytes {
        (self.reports).part(account as u64 * REPORT_STRIDE, REPORT_BYTES)
    }

    /// The unchecked accounts whose callers `is_wanted` accepts.
    pub fn unchecked(&self, is_wanted: impl Fn(Caller) -> bool) -> BitSet {
        self.unchecked.filter(|at| is_wanted(self.caller(at)))
    }

    /// The accounts whose reports could now hold a fault that concerns a caller.
    pub fn suspects(&self, caller: Caller) -> BitSet {
        match self.find(caller) {
            Some(at) if self.unchecked.contains(at) => self.accounts[at].sources.with(at),
            Some(at) => self.accounts[at].sources,
            None => BitSet::EMPTY,
        }
    }

    /// Whether a new stream that reuses this number would inherit no fault.
    pub fn is_clear(&self, stream: usize) -> bool {
        self.unchecked(|caller| caller.stream == stream).is_empty()
            && !self.faults.is_owed_on(stream)
    }

    /// Notes that an account's next operation is kernels, which bind its report.
    #[inline]
    pub fn bind(&mut self, account: usize, can_fault: bool) {
        self.accounts[account].is_bound = true;
        if can_fault {
            self.unchecked = self.unchecked.with(account);
        }
    }

    /// Passes taint from what an operation reads to its account, and to what it writes.
    #[inline]
    pub fn track(
        &mut self,
        account: usize,
        effect: Effect,
        accesses: impl Iterator<Item = MemoryAccess> + Clone,
    ) {
        let is_update = effect == Effect::Update;
        let is_input = |access: &MemoryAccess| is_update || !access.writes;
        let inputs = accesses.clone().filter(is_input).map(|access| access.bytes);
        let outputs = accesses.filter(|access| access.writes && access.bytes.len > 0);
        let outputs = outputs.map(|access| access.bytes);
        let caller = self.caller(account);
        if !self.faults.is_empty() {
            self.faults.track(caller, inputs.clone(), outputs.clone());
        }
        if self.unchecked.is_empty() {
            return;
        }
        let mut suspects = BitSet::EMPTY;
        // Even a kernel that cannot fault ends its loops early after an earlier kernel's fault.
        if is_update && self.unchecked.contains(account) {
            suspects = BitSet::only(account);
        }
        if suspects != self.unchecked {
            suspects = inputs.fold(suspects, |all, bytes| all.union(self.taint.of(bytes)));
            self.add_sources(account, suspects);
        }
        for bytes in outputs {
            if !is_update {
                self.taint.clear(bytes);
            }
            self.taint.add(bytes, caller.stream, suspects);
        }
    }

    fn add_sources(&mut self, account: usize, suspects: BitSet) {
        let sources = &mut self.accounts[account].sources;
        *sources = sources.union(suspects.without(account));
    }

    /// Notes that this thread has made one stream wait for another, whose faults then concern both.
    pub fn follow(&mut self, stream: usize, other: usize) {
        let follower = Caller::current(stream);
        let leader = Caller::current(other);
        let suspects = self.suspects(leader);
        if let Some(at) = self.find(follower) {
            self.add_sources(at, suspects);
        }
        self.faults.follow(follower, leader);
    }

    /// Notes that this thread has made a buffer.
    pub fn allocate(&mut self, block: Bytes) {
        self.makers.insert(block.memory, ThreadId::current());
    }

    /// Forgets a buffer that has been dropped.
    pub fn release(&mut self, block: Bytes) {
        self.makers.remove(&block.memory);
        self.taint.clear(block);
        self.faults.release(block);
    }

    /// Notes that all of a stream's work has finished.
    pub fn finish(&mut self, stream: usize) {
        for account in &mut self.accounts {
            account.is_bound &= account.caller.stream != stream;
        }
    }

    /// Notes that `source` had not faulted when a stream finished, so nothing on that stream suspects it.
    pub fn acquit(&mut self, source: usize, stream: usize) {
        for account in &mut self.accounts {
            if account.caller.stream == stream {
                account.sources = account.sources.without(source);
            }
        }
        self.taint.remove(source, Some(stream), |_| ());
    }

    /// What will tell whether an unchecked account has faulted.
    pub fn verdict(&mut self, account: usize) -> Verdict {
        Arc::clone(self.accounts[account].verdict.get_or_insert_default())
    }

    /// Whether the report that a verdict waits for is still to be read.
    pub fn is_open(&self, account: usize, verdict: &Verdict) -> bool {
        let open = self.accounts[account].verdict.as_ref();
        open.is_some_and(|open| Arc::ptr_eq(open, verdict))
    }

    /// Takes what an unchecked account's report held, once its launches had finished.
    pub fn resolve(&mut self, account: usize, error: Option<Error>) {
        self.unchecked = self.unchecked.without(account);
        let verdict = self.accounts[account].verdict.take();
        let mut spoiled = Vec::new();
        let spoil = |bytes| spoiled.extend(error.is_some().then_some(bytes));
        self.taint.remove(account, None, spoil);
        if let Some(error) = error {
            let users = BitSet::of(&self.accounts, |it| it.sources.contains(account));
            let users = users.iter().map(|at| self.caller(at)).collect();
            let makers = spoiled.iter().filter_map(|it| self.makers.get(&it.memory));
            let makers = makers.copied().collect();
            let launcher = self.caller(account);
            let fault = self.faults.add(error, launcher, users, spoiled, makers);
            if let Some(verdict) = verdict {
                verdict.get_or_init(|| fault);
            }
        }
        for other in &mut self.accounts {
            other.sources = other.sources.without(account);
        }
    }

    /// Owes to every caller on a stream an error that cannot be traced to one of them.
    pub fn fail(&mut self, stream: usize, error: Error) {
        let callers = self.accounts.iter().map(|account| account.caller);
        let users = callers.filter(|caller| caller.stream == stream).collect();
        let finder = Caller::current(stream);
        self.faults
            .add(error, finder, users, Vec::new(), Vec::new());
    }
}
