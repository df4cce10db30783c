//! A GPU for tests, which runs nothing. It keeps a vector clock for each queue, and counts the
//! accesses that a real device would be free to reorder.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::api::Device;
use crate::base::{Backend, BitSet, DeviceInfo, Error, Result};
use crate::hal::{
    Adapter, Bytes, Commands, Dispatch, Fence, Loader, Memory, Origin, Program, Queue,
    RecordedCommands, Transfers, own,
};
use crate::kernel::Compiled;
use crate::sched::{DeviceState, MemoryAccess};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flaw {
    None,
    IgnoresFences,
    FusedDoesNotBuild,
    FusedDoesNotLaunch,
}

/// For each queue, how many of its operations are known to have finished.
type Clock = [u64; BitSet::CAPACITY];

fn join(clock: &mut Clock, other: &Clock) {
    (0..BitSet::CAPACITY).for_each(|at| clock[at] = clock[at].max(other[at]));
}

struct State {
    /// Every access to each allocation, with its queue and that queue's time.
    accesses: HashMap<Memory, Vec<(MemoryAccess, usize, u64)>>,
    /// What the host has waited for.
    host: Clock,
    queues: usize,
    races: usize,
    follows: usize,
    dispatches: usize,
    failures: usize,
}

/// What a mock device has seen.
#[derive(Clone)]
pub(crate) struct Log {
    flaw: Flaw,
    state: Arc<Mutex<State>>,
    programs: Arc<AtomicUsize>,
}

struct Counted(Arc<AtomicUsize>);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Log {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn races(&self) -> usize {
        self.state().races
    }

    pub fn follows(&self) -> usize {
        self.state().follows
    }

    pub fn dispatches(&self) -> usize {
        self.state().dispatches
    }

    pub fn failures(&self) -> usize {
        self.state().failures
    }

    /// The programs that are loaded now.
    pub fn programs(&self) -> usize {
        self.programs.load(Relaxed)
    }

    fn check(&self, flaw: Flaw, kernel: &str) -> Result<()> {
        if self.flaw != flaw || !kernel.contains('+') {
            return Ok(());
        }
        self.state().failures += 1;
        Err(Error::build(kernel, "the mock refuses it"))
    }

    fn queue(&self) -> Box<dyn Queue> {
        let state = &mut *self.state();
        state.queues += 1;
        Box::new(Mock {
            log: self.clone(),
            number: state.queues - 1,
            clock: [0; BitSet::CAPACITY],
        })
    }
}

/// The description of a device that has every feature, and prints as `a test (CPU)`.
pub(crate) fn info() -> DeviceInfo {
    crate::hal::host::info("a test".into(), Backend::Cpu, 32)
}

pub(crate) fn device(flaw: Flaw) -> (Device, Log) {
    described(flaw, |_| ())
}

/// A device whose description `edit` has changed.
pub(crate) fn described(flaw: Flaw, edit: impl FnOnce(&mut DeviceInfo)) -> (Device, Log) {
    let state = State {
        accesses: HashMap::new(),
        host: [0; BitSet::CAPACITY],
        queues: 0,
        races: 0,
        follows: 0,
        dispatches: 0,
        failures: 0,
    };
    let log = Log {
        flaw,
        state: Arc::new(Mutex::new(state)),
        programs: Arc::default(),
    };
    let mut info = info();
    let kept = log.clone();
    (info.backend, info.api_version) = (Backend::Cuda, Some((9, 0)));
    edit(&mut info);
    let (origin, open) = (Origin::Listed(0), Box::new(move |_| Ok(kept.queue())));
    let state = Box::leak(Box::new(DeviceState::new(Adapter { info, origin, open })));
    (Device::main(state), log)
}

impl Loader for Log {
    fn load(&self, kernel: &Compiled) -> Result<Program> {
        self.check(Flaw::FusedDoesNotBuild, kernel.plan().name())?;
        self.programs.fetch_add(1, Relaxed);
        Ok(Program(Arc::new(Counted(Arc::clone(&self.programs)))))
    }
}

struct Point(Log, Clock);

impl Fence for Point {
    fn is_reached(&self) -> Result<bool> {
        self.wait().map(|()| true)
    }

    fn wait(&self) -> Result<()> {
        join(&mut self.0.state().host, &self.1);
        Ok(())
    }
}

struct Mock {
    log: Log,
    number: usize,
    clock: Clock,
}

impl Mock {
    /// One operation, whose own accesses are in no order either.
    fn access(&mut self, accesses: impl IntoIterator<Item = MemoryAccess>) -> Result<()> {
        let state = &mut *self.log.state();
        join(&mut self.clock, &state.host);
        let now = self.clock[self.number] + 1;
        for access in accesses {
            let earlier = state.accesses.entry(access.bytes.memory).or_default();
            earlier.retain(|(_, queue, time)| *time > state.host[*queue]);
            let unordered = earlier
                .iter()
                .filter(|(_, queue, time)| *time > self.clock[*queue]);
            state.races += unordered.filter(|old| old.0.conflicts(access)).count();
            earlier.push((access, self.number, now));
        }
        self.clock[self.number] = now;
        Ok(())
    }
}

impl Transfers for Mock {
    unsafe fn write(&mut self, to: Bytes, _: &[u8]) -> Result<()> {
        self.access([MemoryAccess::write(to)])
    }

    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        self.access([MemoryAccess::write(to), MemoryAccess::read(from)])
    }

    unsafe fn fill(&mut self, to: Bytes, _: u32) -> Result<()> {
        self.access([MemoryAccess::write(to)])
    }
}

impl Queue for Mock {
    fn fork(&mut self) -> Result<Box<dyn Queue>> {
        Ok(self.log.queue())
    }

    fn loader(&self) -> Arc<dyn Loader> {
        Arc::new(self.log.clone())
    }

    fn allocate(&mut self, len: u64) -> Result<Memory> {
        let memory = Memory(self.log.state().accesses.len() as u64 + 1);
        self.access([MemoryAccess::write(Bytes::first(memory, len))])?;
        Ok(memory)
    }

    unsafe fn free(&mut self, memory: Memory, len: u64) {
        _ = self.access([MemoryAccess::write(Bytes::first(memory, len))]);
    }

    fn pin(&mut self, len: usize) -> Result<NonNull<u8>> {
        Ok(NonNull::from(vec![0u8; len].leak()).cast())
    }

    unsafe fn unpin(&mut self, _: NonNull<u8>, _: usize) {}

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        out.fill(MaybeUninit::new(0));
        self.access([MemoryAccess::read(from)])?;
        self.wait()
    }

    unsafe fn upload(&mut self, to: Bytes, _: NonNull<u8>) -> Result<()> {
        self.access([MemoryAccess::write(to)])
    }

    unsafe fn download(&mut self, _: NonNull<u8>, from: Bytes) -> Result<()> {
        self.access([MemoryAccess::read(from)])
    }

    unsafe fn dispatch(&mut self, _: &Program, dispatch: Dispatch<'_>) -> Result<()> {
        self.log
            .check(Flaw::FusedDoesNotLaunch, dispatch.plan.name())?;
        self.log.state().dispatches += 1;
        let buffers = dispatch.bindings.iter().zip(&dispatch.plan.writes);
        self.access(buffers.map(|(&bytes, &writes)| MemoryAccess { bytes, writes }))
    }

    fn wait(&mut self) -> Result<()> {
        self.signal()?.wait()
    }

    fn signal(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Point(self.log.clone(), self.clock)))
    }

    fn follow(&mut self, fence: &dyn Fence) -> Result<()> {
        self.log.state().follows += 1;
        if self.log.flaw != Flaw::IgnoresFences {
            join(&mut self.clock, &own::<Point>(fence).1);
        }
        Ok(())
    }

    fn record(&mut self, _: Commands<'_>) -> Result<Option<RecordedCommands>> {
        Ok(None)
    }

    unsafe fn replay(&mut self, _: &RecordedCommands) -> Result<()> {
        unreachable!("the mock records no recording")
    }
}
