//! A GPU for tests, which runs nothing. It keeps a vector clock for each queue, and counts the pairs
//! of conflicting accesses that a real device would be free to reorder.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::{Arc, Barrier, Mutex, MutexGuard};
use std::time::Duration;

use sarek_core::target::{CudaArch, Target};

use crate::api::Device;
use crate::base::{Backend, BitSet, DeviceInfo, Error, Result};
use crate::hal::{
    self, Adapter, Bytes, Dispatch, Execution, Fence, Footprint, Memory, OpenDevice, Origin,
    Program, Queue, Timer, Transfers,
};
use crate::kernel::{Compiled, LaunchPlan};
use crate::sched::{DeviceState, MemoryAccess};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Flaw {
    #[default]
    None,
    IgnoresFences,
    FusedDoesNotBuild,
    FusedDoesNotLaunch,
    VariantDoesNotBuild,
    VariantSpills,
    /// Only with these two can the device time a launch.
    VariantIsSlower,
    VariantIsNoSlower,
}

/// For each queue, how many of its operations are known to have finished.
type Clock = [u64; BitSet::CAPACITY];

fn join(clock: &mut Clock, other: &Clock) {
    (0..BitSet::CAPACITY).for_each(|at| clock[at] = clock[at].max(other[at]));
}

/// What a mock device has seen.
#[derive(Default)]
pub(crate) struct Log {
    flaw: Flaw,
    /// Every access to each allocation, with its queue and that queue's time.
    accesses: HashMap<Memory, Vec<(MemoryAccess, usize, u64)>>,
    /// What the host has waited for, once it has waited.
    host: Option<Clock>,
    queues: usize,
    pub races: usize,
    pub follows: usize,
    pub dispatches: usize,
    /// The blocks of the latest dispatch.
    pub last_blocks: [u32; 3],
    pub failures: usize,
    /// The programs that are loaded now.
    pub programs: usize,
    /// The programs that were unloaded before the host had waited for their last dispatch.
    pub early_unloads: usize,
    /// The kernel of the latest dispatch, if that was built for this device alone.
    pub last_built: Option<Arc<LaunchPlan>>,
    /// The next build waits here twice: once to show that it has begun, and once before it ends.
    pub gate: Option<Arc<Barrier>>,
}

#[derive(Clone, Default)]
pub(crate) struct Mock(Arc<Mutex<Log>>);

impl Mock {
    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap()
    }

    fn pass_gate(&self) {
        let gate = self.log().gate.take();
        gate.inspect(|gate| (0..2).for_each(|_| _ = gate.wait()));
    }

    /// Fails for a fused kernel, if the device has this flaw.
    fn check(&self, flaw: Flaw, kernel: &str) -> Result<()> {
        if self.log().flaw != flaw || !kernel.contains('+') {
            return Ok(());
        }
        self.log().failures += 1;
        Err(Error::build(kernel, "the mock refuses it"))
    }
}

/// The description of a device that has every feature, and prints as `a test (CPU)`.
pub(crate) fn info() -> DeviceInfo {
    hal::host::info("a test".into(), Backend::Cpu, 32)
}

pub(crate) fn device(flaw: Flaw) -> (Device, Mock) {
    described(flaw, |_| ())
}

/// A device whose description `edit` has changed.
pub(crate) fn described(flaw: Flaw, edit: impl FnOnce(&mut DeviceInfo)) -> (Device, Mock) {
    let mock = Mock::default();
    mock.log().flaw = flaw;
    let device = Arc::new(mock.clone());
    let mut adapter = Adapter {
        info: info(),
        origin: Origin::Listed(0),
        execution: Execution::Queued,
        open: Box::new(move |_| Ok(device.clone())),
    };
    edit(&mut adapter.info);
    let state = Box::leak(Box::new(DeviceState::new(adapter)));
    (Device::main(state), mock)
}

impl OpenDevice for Mock {
    fn queue(&self) -> Result<Box<dyn Queue>> {
        self.log().queues += 1;
        Ok(Box::new(MockQueue {
            mock: self.clone(),
            number: self.log().queues - 1,
            clock: [0; BitSet::CAPACITY],
        }))
    }

    fn target(&self) -> Target {
        Target::cuda(CudaArch::for_device(9, 0).unwrap())
    }

    fn load(&self, kernel: &Compiled) -> Result<Arc<dyn Program>> {
        self.check(Flaw::FusedDoesNotBuild, kernel.plan().name())?;
        if kernel.is_for_one_device && self.log().flaw == Flaw::VariantDoesNotBuild {
            self.log().failures += 1;
            return Err(Error::build(kernel.plan().name(), "the mock refuses it"));
        }
        self.pass_gate();
        self.log().programs += 1;
        Ok(Arc::new(MockProgram {
            mock: self.clone(),
            built: kernel.is_for_one_device.then(|| Arc::clone(kernel.plan())),
            lens: Mutex::default(),
            last_use: Mutex::new([0; BitSet::CAPACITY]),
        }))
    }
}

struct MockProgram {
    mock: Mock,
    /// Its kernel, if that was built for this device alone.
    built: Option<Arc<LaunchPlan>>,
    /// Like a Vulkan shader, it is built again for each set of shared lengths.
    lens: Mutex<Vec<Vec<u32>>>,
    last_use: Mutex<Clock>,
}

impl Program for MockProgram {
    fn footprint(&self) -> Option<Footprint> {
        let spills = self.built.is_some() && self.mock.log().flaw == Flaw::VariantSpills;
        Some(Footprint {
            registers: 32,
            local_bytes: if spills { 8 } else { 0 },
        })
    }

    fn is_built_for(&self, lens: &[u32]) -> bool {
        self.lens.lock().unwrap().contains(&lens.to_vec())
    }

    fn build_for(&self, _: &LaunchPlan, lens: &[u32]) -> Result<()> {
        self.mock.pass_gate();
        self.lens.lock().unwrap().push(lens.to_vec());
        Ok(())
    }
}

impl Drop for MockProgram {
    fn drop(&mut self) {
        let mut log = self.mock.log();
        let host = log.host.unwrap_or([0; BitSet::CAPACITY]);
        let mut uses = self.last_use.get_mut().unwrap().iter().zip(host);
        log.early_unloads += usize::from(uses.any(|(used, awaited)| *used > awaited));
        log.programs -= 1;
    }
}

/// It starts with a variant's time. A generic kernel takes 100 µs.
struct MockTimer {
    mock: Mock,
    micros: u64,
}

impl Timer for MockTimer {
    fn stop(&mut self, _: &mut dyn Queue) -> Result<()> {
        if self.mock.log().last_built.is_none() {
            self.micros = 100;
        }
        Ok(())
    }

    fn elapsed(&self) -> Result<Option<Duration>> {
        Ok(Some(Duration::from_micros(self.micros)))
    }
}

/// A queue. A copy of it serves as a fence at its current time.
#[derive(Clone)]
struct MockQueue {
    mock: Mock,
    number: usize,
    clock: Clock,
}

impl Fence for MockQueue {
    fn is_reached(&self) -> Result<bool> {
        Fence::wait(self).map(|()| true)
    }

    fn wait(&self) -> Result<()> {
        join(self.mock.log().host.get_or_insert(self.clock), &self.clock);
        Ok(())
    }
}

impl MockQueue {
    /// One operation, whose own accesses are in no order either.
    fn access(&mut self, accesses: impl IntoIterator<Item = MemoryAccess>) -> Result<()> {
        let log = &mut *self.mock.log();
        let host = log.host.unwrap_or([0; BitSet::CAPACITY]);
        join(&mut self.clock, &host);
        let now = self.clock[self.number] + 1;
        for access in accesses {
            let earlier = log.accesses.entry(access.bytes.memory).or_default();
            earlier.retain(|(_, queue, time)| *time > host[*queue]);
            for &(old, queue, time) in &*earlier {
                log.races += usize::from(time > self.clock[queue] && old.conflicts(access));
            }
            earlier.push((access, self.number, now));
        }
        self.clock[self.number] = now;
        Ok(())
    }
}

impl Transfers for MockQueue {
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

impl Queue for MockQueue {
    fn allocate(&mut self, len: u64) -> Result<Memory> {
        let memory = Memory(self.mock.log().accesses.len() as u64 + 1);
        self.access([MemoryAccess::write(Bytes::first(memory, len))])?;
        Ok(memory)
    }

    unsafe fn free(&mut self, memory: Memory, len: u64) {
        _ = self.access([MemoryAccess::write(Bytes::first(memory, len))]);
    }

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        out.fill(MaybeUninit::new(0));
        self.access([MemoryAccess::read(from)])?;
        Queue::wait(self)
    }

    unsafe fn download(&mut self, _: NonNull<u8>, from: Bytes) -> Result<()> {
        self.access([MemoryAccess::read(from)])
    }

    unsafe fn dispatch(&mut self, program: &dyn Program, dispatch: Dispatch<'_>) -> Result<()> {
        (self.mock).check(Flaw::FusedDoesNotLaunch, dispatch.plan.name())?;
        self.mock.log().dispatches += 1;
        self.mock.log().last_blocks = dispatch.blocks;
        let buffers = dispatch.bindings.iter().zip(&dispatch.plan.writes);
        self.access(buffers.map(|(&bytes, &writes)| MemoryAccess { bytes, writes }))?;
        let program = hal::downcast::<MockProgram>(program);
        join(&mut program.last_use.lock().unwrap(), &self.clock);
        self.mock.log().last_built = program.built.clone();
        Ok(())
    }

    fn start_timer(&mut self) -> Result<Box<dyn Timer>> {
        let variant_micros = match self.mock.log().flaw {
            Flaw::VariantIsSlower => 110,
            Flaw::VariantIsNoSlower => 101,
            _ => return Err(Error::driver("starting a timer", "the mock has none")),
        };
        Ok(Box::new(MockTimer {
            mock: self.mock.clone(),
            micros: variant_micros,
        }))
    }

    fn signal(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(self.clone()))
    }

    fn follow(&mut self, fence: &dyn Fence) -> Result<()> {
        self.mock.log().follows += 1;
        if self.mock.log().flaw != Flaw::IgnoresFences {
            join(&mut self.clock, &hal::downcast::<Self>(fence).clock);
        }
        Ok(())
    }
}
