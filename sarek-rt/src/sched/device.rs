//! The state that all handles to one device share, and the device's lock.
//!
//! The lock guards the [`Scheduler`], and so puts the device's operations in one order. No user code runs
//! under it, and no user's kernel is built under it. A buffer's drop takes the lock, so the scheduler must
//! never own a buffer.

use std::ops::{Deref, DerefMut};
use std::panic;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

use once_cell::sync::OnceCell;
use sarek_core::target::Target;

use crate::base::{DeviceKind, Result, exit, lock};
use crate::hal::{Adapter, Bytes, Origin};
use crate::kernel::{Compiled, limits};
use crate::sched::{
    Call, Output, PendingBuilds, Recipe, Scheduler, SpecializationCounters, Specializer, Timings,
    at_exit,
};

/// What all handles to a device share.
pub(crate) struct DeviceState {
    pub adapter: Adapter,
    /// It is `Some` while the device is open.
    sched: Mutex<Option<Scheduler>>,
    /// Whether the poller should look at the streams. It changes only under the lock.
    pub has_unstarted: AtomicBool,
    target: OnceCell<Target>,
    /// What is bound for a buffer in a `None`.
    pub placeholder: OnceCell<Bytes>,
    pub pending_builds: PendingBuilds,
    pub specialization: SpecializationCounters,
    pub timings: Timings,
    pub output: Output,
}

impl DeviceState {
    pub fn new(adapter: Adapter) -> Self {
        Self {
            adapter,
            sched: Mutex::new(None),
            has_unstarted: AtomicBool::new(false),
            target: OnceCell::new(),
            placeholder: OnceCell::new(),
            pending_builds: PendingBuilds::default(),
            specialization: SpecializationCounters::default(),
            timings: Timings::default(),
            output: Output::default(),
        }
    }

    /// Whether Sarek's own threads may use the device. A device that runs on the host has no use for
    /// them, and an adopted device's queue belongs to the program.
    pub fn allows_background_work(&self) -> bool {
        !self.adapter.execution.is_on_host() && self.adapter.origin != Origin::Adopted
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, Option<Scheduler>> {
        exit::give_way();
        lock(&self.sched)
    }

    /// Takes the lock, and opens the device first if need be. A failure to open is not remembered.
    #[inline]
    pub fn scheduler(&'static self) -> Result<Locked> {
        let mut sched = self.lock();
        if sched.is_none() {
            *sched = Some(Scheduler::open(self)?);
        }
        Ok(Locked(sched))
    }

    /// Takes the lock, unless the device is not open.
    pub fn scheduler_if_open(&'static self) -> Option<Locked> {
        let sched = self.lock();
        sched.is_some().then(|| Locked(sched))
    }

    /// What the device's kernels are compiled for. Only the first call takes the lock.
    #[inline]
    pub fn target(&'static self) -> Result<&'static Target> {
        self.target
            .get_or_try_init(|| Ok(self.scheduler()?.device.target()))
    }

    /// Takes the lock, and gives the position of `kernel` among the device's [`Kernels`](super::Kernels).
    #[inline]
    pub fn scheduler_with(&'static self, kernel: &Compiled) -> Result<(Locked, usize)> {
        let sched = self.scheduler()?;
        match sched.kernels.position(kernel) {
            Some(at) => Ok((sched, at)),
            None => self.load(sched, kernel),
        }
    }

    /// Builds a kernel for its first launch. The lock is released meanwhile, so only the threads that
    /// launch this very kernel wait. If the build fails, the next launch tries again.
    #[cold]
    fn load(&'static self, mut sched: Locked, kernel: &Compiled) -> Result<(Locked, usize)> {
        let device = Arc::clone(&sched.device);
        let build = sched.kernels.pending_build(kernel);
        drop(sched);
        let call = build.get_or_try_init(|| {
            limits::check(kernel.plan(), &self.adapter.info, &device.target())?;
            let mut call = Call::load(kernel, &*device, &self.adapter.info)?;
            // The driver's compiler may have registered what it tears down at exit.
            at_exit::watch();
            let recipe = Recipe::Source(kernel.written);
            call.kernel.specializer = Specializer::new(self, &device, &call, recipe);
            Result::<Call>::Ok(call)
        })?;
        let mut sched = self.scheduler()?;
        let at = sched.kernels.insert(kernel, call);
        Ok((sched, at))
    }

    /// Destroys all that the back end has made for the device.
    pub fn close(&self) {
        *self.lock() = None;
        self.timings.clear();
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, Option<Scheduler>>> {
        match self.sched.try_lock() {
            Ok(sched) => Some(sched),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Whether the device is a software driver that has work, which runs on threads of this process.
    pub fn runs_on_host(&self) -> bool {
        let has_backlog =
            |sched: MutexGuard<'_, _>| Option::as_ref(&sched).is_some_and(Scheduler::has_backlog);
        self.adapter.info.kind == DeviceKind::Software && self.try_lock().is_none_or(has_backlog)
    }

    /// Whether some thread holds the lock.
    pub fn is_locked(&self) -> bool {
        self.try_lock().is_none()
    }

    /// As [`Scheduler::start_idle`]. A device that is locked is not idle.
    pub fn start_idle(&self) -> bool {
        if !self.has_unstarted.load(Relaxed) {
            return false;
        }
        let Some(mut sched) = self.try_lock() else {
            return true;
        };
        let has_unstarted = sched.as_mut().is_some_and(Scheduler::start_idle);
        self.has_unstarted.store(has_unstarted, Relaxed);
        has_unstarted
    }
}

// All its state is behind locks, under which no user code runs.
impl panic::RefUnwindSafe for DeviceState {}

/// The lock of an open device.
pub(crate) struct Locked(MutexGuard<'static, Option<Scheduler>>);

impl Deref for Locked {
    type Target = Scheduler;

    #[inline]
    fn deref(&self) -> &Scheduler {
        self.0.as_ref().expect("the device is open")
    }
}

impl DerefMut for Locked {
    #[inline]
    fn deref_mut(&mut self) -> &mut Scheduler {
        self.0.as_mut().expect("the device is open")
    }
}
