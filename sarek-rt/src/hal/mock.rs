//! A GPU for tests, which runs nothing. It keeps a vector clock for each engine, and counts the
//! accesses that a real device would be free to reorder.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::api::{Device, Shared};
use crate::base::{Backend, BitSet, DeviceInfo, Error, Result};
use crate::hal::{
    Adapter, Bytes, Commands, Dispatch, Engine, Fence, Loader, Memory, Origin, Program, Reel,
    Transfers, own,
};
use crate::kernel::Compiled;
use crate::sched::Touch;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flaw {
    None,
    IgnoresFences,
    FusedDoesNotBuild,
    FusedDoesNotLaunch,
}

/// For each engine, how many of its operations are known to have finished.
type Clock = [u64; BitSet::CAPACITY];

fn join(clock: &mut Clock, other: &Clock) {
    (0..BitSet::CAPACITY).for_each(|at| clock[at] = clock[at].max(other[at]));
}

struct State {
    /// Every access to each allocation, with its engine and that engine's time.
    accesses: HashMap<Memory, Vec<(Touch, usize, u64)>>,
    /// What the host has waited for.
    host: Clock,
    engines: usize,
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

    fn engine(&self) -> Box<dyn Engine> {
        let state = &mut *self.state();
        state.engines += 1;
        Box::new(Mock {
            log: self.clone(),
            number: state.engines - 1,
            clock: [0; BitSet::CAPACITY],
        })
    }
}

pub(crate) fn device(flaw: Flaw) -> (Device, Log) {
    described(flaw, |_| ())
}

/// A device whose description `edit` has changed.
pub(crate) fn described(flaw: Flaw, edit: impl FnOnce(&mut DeviceInfo)) -> (Device, Log) {
    let state = State {
        accesses: HashMap::new(),
        host: [0; BitSet::CAPACITY],
        engines: 0,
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
    let (mut info, kept) = (super::cpu::adapter().info, log.clone());
    (info.backend, info.api_version) = (Backend::Cuda, Some((9, 0)));
    edit(&mut info);
    let (origin, open) = (Origin::Listed(0), Box::new(move |_| Ok(kept.engine())));
    let shared = Box::leak(Box::new(Shared::new(Adapter { info, origin, open })));
    (Device::main(shared), log)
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
    fn access(&mut self, touches: impl IntoIterator<Item = Touch>) -> Result<()> {
        let state = &mut *self.log.state();
        join(&mut self.clock, &state.host);
        let now = self.clock[self.number] + 1;
        for touch in touches {
            let earlier = state.accesses.entry(touch.bytes.memory).or_default();
            earlier.retain(|(_, engine, time)| *time > state.host[*engine]);
            let unordered = earlier
                .iter()
                .filter(|(_, engine, time)| *time > self.clock[*engine]);
            state.races += unordered.filter(|old| old.0.conflicts(touch)).count();
            earlier.push((touch, self.number, now));
        }
        self.clock[self.number] = now;
        Ok(())
    }
}

impl Transfers for Mock {
    unsafe fn write(&mut self, to: Bytes, _: &[u8]) -> Result<()> {
        self.access([Touch::write(to)])
    }

    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        self.access([Touch::write(to), Touch::read(from)])
    }

    unsafe fn fill(&mut self, to: Bytes, _: u32) -> Result<()> {
        self.access([Touch::write(to)])
    }
}

impl Engine for Mock {
    fn fork(&mut self) -> Result<Box<dyn Engine>> {
        Ok(self.log.engine())
    }

    fn loader(&self) -> Arc<dyn Loader> {
        Arc::new(self.log.clone())
    }

    fn allocate(&mut self, len: u64) -> Result<Memory> {
        let memory = Memory(self.log.state().accesses.len() as u64 + 1);
        self.access([Touch::write(Bytes::first(memory, len))])?;
        Ok(memory)
    }

    unsafe fn free(&mut self, memory: Memory, len: u64) {
        _ = self.access([Touch::write(Bytes::first(memory, len))]);
    }

    fn pin(&mut self, len: usize) -> Result<NonNull<u8>> {
        Ok(NonNull::from(vec![0u8; len].leak()).cast())
    }

    unsafe fn unpin(&mut self, _: NonNull<u8>, _: usize) {}

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        out.fill(MaybeUninit::new(0));
        self.access([Touch::read(from)])?;
        self.wait()
    }

    unsafe fn upload(&mut self, to: Bytes, _: NonNull<u8>) -> Result<()> {
        self.access([Touch::write(to)])
    }

    unsafe fn download(&mut self, _: NonNull<u8>, from: Bytes) -> Result<()> {
        self.access([Touch::read(from)])
    }

    unsafe fn dispatch(&mut self, _: &Program, dispatch: Dispatch<'_>) -> Result<()> {
        self.log
            .check(Flaw::FusedDoesNotLaunch, dispatch.plan.name())?;
        self.log.state().dispatches += 1;
        let buffers = dispatch.bindings.iter().zip(&dispatch.plan.writes);
        self.access(buffers.map(|(&bytes, &writes)| Touch { bytes, writes }))
    }

    fn wait(&mut self) -> Result<()> {
        self.mark()?.wait()
    }

    fn mark(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Point(self.log.clone(), self.clock)))
    }

    fn follow(&mut self, fence: &dyn Fence) -> Result<()> {
        self.log.state().follows += 1;
        if self.log.flaw != Flaw::IgnoresFences {
            join(&mut self.clock, &own::<Point>(fence).1);
        }
        Ok(())
    }

    fn record(&mut self, _: Commands<'_>) -> Result<Option<Reel>> {
        Ok(None)
    }

    unsafe fn replay(&mut self, _: &Reel) -> Result<()> {
        unreachable!("the mock records no reel")
    }
}
