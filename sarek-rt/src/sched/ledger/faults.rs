//! The faults that the host has found: who is owed each, who has been told, and which bytes each
//! has spoiled.
//!
//! A caller that uses spoiled bytes before it has been told is owed the fault, and spoils what it
//! writes. A caller that has been told answers for what it writes, so that is no longer spoiled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Caller;
use crate::base::{BitSet, Error};
use crate::hal::Bytes;
use crate::sched::ThreadId;

/// How long a sync waits for a thread that has faulted to end. A scoped thread ends only after its
/// scope has returned.
const GRACE: Duration = Duration::from_millis(100);

pub(crate) struct Fault {
    pub error: Error,
    launcher: Caller,
}

struct Entry {
    fault: Arc<Fault>,
    /// The callers whose next sync or read returns it.
    owed: Vec<Caller>,
    told: Vec<Caller>,
    spoiled: Vec<Bytes>,
    /// The threads that made the buffers that it spoiled.
    makers: Vec<ThreadId>,
    /// When a sync first waited for its launcher to end.
    awaited_since: Option<Instant>,
}

impl Entry {
    /// A thread that has been told on the faulted stream knows on all of its streams.
    fn is_known_to(&self, caller: Caller) -> bool {
        let streams = [caller.stream, self.fault.launcher.stream];
        let mut told = self.told.iter();
        told.any(|told| told.thread == caller.thread && streams.contains(&told.stream))
    }

    fn owe(&mut self, caller: Caller) {
        if !self.is_known_to(caller) && !self.owed.contains(&caller) {
            self.owed.push(caller);
        }
    }

    fn tell(&mut self, caller: Caller) {
        self.owed.retain(|owed| *owed != caller);
        if !self.told.contains(&caller) {
            self.told.push(caller);
        }
    }

    /// Whether it happened on one of these streams, and no call has returned it.
    fn is_untold_on(&self, streams: BitSet) -> bool {
        self.told.is_empty() && streams.contains(self.fault.launcher.stream)
    }

    fn mend(&mut self, bytes: Bytes) {
        if self.spoiled.iter().any(|spoiled| spoiled.overlaps(bytes)) {
            let rest = self.spoiled.iter().flat_map(|spoiled| spoiled.minus(bytes));
            self.spoiled = rest.collect();
        }
    }
}

/// From the oldest on.
#[derive(Default)]
pub(crate) struct Faults(Vec<Entry>);

impl Faults {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a fault, which is owed to its launcher and to the `users` of its results.
    pub(super) fn add(
        &mut self,
        error: Error,
        launcher: Caller,
        users: Vec<Caller>,
        spoiled: Vec<Bytes>,
        makers: Vec<ThreadId>,
    ) -> Arc<Fault> {
        let fault = Arc::new(Fault { error, launcher });
        let mut entry = Entry {
            fault: Arc::clone(&fault),
            owed: users,
            told: Vec::new(),
            spoiled,
            makers,
            awaited_since: None,
        };
        entry.owe(launcher);
        self.0.push(entry);
        fault
    }

    /// Owes a launcher an error that has spoiled nothing.
    pub fn add_harmless(&mut self, error: Error, launcher: Caller) {
        self.add(error, launcher, Vec::new(), Vec::new(), Vec::new());
    }

    /// Follows an operation from its inputs to its outputs.
    #[cold]
    pub(super) fn track(
        &mut self,
        caller: Caller,
        inputs: impl Iterator<Item = Bytes> + Clone,
        outputs: impl Iterator<Item = Bytes> + Clone,
    ) {
        for entry in &mut self.0 {
            let is_spoiled = |input| entry.spoiled.iter().any(|bytes| bytes.overlaps(input));
            let spreads = inputs.clone().any(is_spoiled) && !entry.is_known_to(caller);
            if spreads {
                entry.owe(caller);
            }
            for output in outputs.clone() {
                if !spreads {
                    entry.mend(output);
                } else if !entry.spoiled.contains(&output) {
                    entry.spoiled.push(output);
                }
            }
        }
    }

    /// Owes `follower` whatever `leader` is owed.
    pub(super) fn follow(&mut self, follower: Caller, leader: Caller) {
        for entry in &mut self.0 {
            if entry.owed.contains(&leader) {
                entry.owe(follower);
            }
        }
    }

    /// Forgets a buffer that has been dropped.
    pub(super) fn release(&mut self, block: Bytes) {
        self.0.iter_mut().for_each(|entry| entry.mend(block));
    }

    pub(super) fn is_owed_on(&self, stream: usize) -> bool {
        let mut owed = self.0.iter().flat_map(|entry| &entry.owed);
        owed.any(|caller| caller.stream == stream)
    }

    /// What a caller's next sync or read is already known to return.
    pub fn owed_to(&self, caller: Caller) -> Vec<Arc<Fault>> {
        let owed = self.0.iter().filter(|entry| entry.owed.contains(&caller));
        owed.map(|entry| Arc::clone(&entry.fault)).collect()
    }

    /// Those of them that are no kernel's fault, such as a print log that overflowed.
    pub fn harmless_owed_to(&self, caller: Caller) -> Vec<Arc<Fault>> {
        let mut owed = self.owed_to(caller);
        owed.retain(|fault| !matches!(fault.error, Error::Fault { .. }));
        owed
    }

    /// Notes that an awaited read has given a caller this fault.
    pub fn tell(&mut self, fault: &Arc<Fault>, caller: Caller) {
        if let Some(entry) = self.0.iter_mut().find(|it| Arc::ptr_eq(&it.fault, fault)) {
            entry.tell(caller);
        }
        self.prune();
    }

    /// Tells this thread all that it is owed on these streams, with one error: its own first fault,
    /// or else the first that it has inherited.
    pub fn settle(&mut self, streams: BitSet) -> Option<Error> {
        let thread = ThreadId::current();
        let mut own = None;
        let mut inherited = None;
        let is_due = |owed: &&Caller| owed.thread == thread && streams.contains(owed.stream);
        for entry in &mut self.0 {
            while let Some(&caller) = entry.owed.iter().find(is_due) {
                entry.tell(caller);
                let first = match entry.fault.launcher.thread == thread {
                    true => &mut own,
                    false => &mut inherited,
                };
                first.get_or_insert_with(|| entry.fault.error.clone());
            }
        }
        self.prune();
        own.or(inherited)
    }

    /// Owes this thread, which is in a sync of these streams, the untold faults that it answers for:
    /// those of threads that have ended, and those that spoiled a buffer that it made.
    ///
    /// Says whether there is another whose launcher may be about to end.
    pub fn claim(&mut self, streams: BitSet) -> bool {
        let thread = ThreadId::current();
        let mut may_be_more = false;
        for entry in self.0.iter_mut().filter(|it| it.is_untold_on(streams)) {
            let launcher = entry.fault.launcher;
            if entry.owed.iter().any(|owed| owed.thread == thread)
                || entry.makers.contains(&thread)
                || launcher.thread.has_ended()
            {
                entry.owe(Caller { thread, ..launcher });
            } else {
                let since = entry.awaited_since.get_or_insert_with(Instant::now);
                may_be_more |= since.elapsed() < GRACE;
            }
        }
        may_be_more
    }

    /// Takes a fault that no call has returned, whoever is owed it.
    pub fn take_untold(&mut self) -> Option<Error> {
        let entry = self.0.iter_mut().find(|it| it.is_untold_on(BitSet::ALL))?;
        entry.tell(Caller::current(entry.fault.launcher.stream));
        Some(entry.fault.error.clone())
    }

    /// Drops the faults that can concern nobody any more.
    fn prune(&mut self) {
        self.0.retain(|entry| {
            entry.told.is_empty()
                || !entry.spoiled.is_empty()
                || entry.owed.iter().any(|owed| !owed.thread.has_ended())
        });
    }
}
