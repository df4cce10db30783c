//! Autotuning: times several candidates for one job, and remembers the fastest for each device and class
//! of job. A winner is kept in memory, and also on disk if the caller names the candidates' kernels.

use std::collections::BTreeMap;
use std::env;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::__private::CacheEntry;
use crate::{Compiled, Device, Error, Result};

/// How often a candidate is timed, unless it is plainly slow.
const TRIALS: usize = 5;

/// Remembers the fastest candidate for each device and each class of job, such as a rounded size.
///
/// ```
/// use sarek::Tuner;
/// use sarek::prelude::*;
///
/// #[kernel(block = B, instances(B = [64, 256]))]
/// fn double<const B: usize>(#[each] x: f32, #[each] y: &mut f32) {
///     *y = 2.0 * x;
/// }
///
/// static TUNER: Tuner<u32> = Tuner::new();
/// let gpu = Device::best()?;
/// let (x, mut y) = (gpu.upload(&[1.5f32; 1000])?, gpu.zeros(1000)?);
/// let launches = [double::<64>::launch, double::<256>::launch];
/// TUNER.run(&gpu, x.len().ilog2(), launches.len(), |at| launches[at](&gpu, &x, &mut y))?;
/// assert_eq!(y.to_vec()?, [3.0; 1000]);
/// # Ok::<(), sarek::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Tuner<C> {
    /// The index of the fastest candidate.
    winners: Mutex<BTreeMap<Key<C>, usize>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key<C> {
    /// The address of the device's description.
    device: usize,
    class: C,
    candidates: usize,
}

/// Why a candidate is launched.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// To build it or time it. Its results are not wanted.
    Trial,
    /// For its results. One such launch succeeds, and it comes last.
    Results,
}

/// Whether a device cannot run a candidate at all.
pub(crate) fn is_refusal(error: &Error) -> bool {
    matches!(
        error,
        Error::Limit { .. }
            | Error::Build { .. }
            | Error::Unsupported { .. }
            | Error::Matrices { .. }
            | Error::OutOfMemory { .. }
    )
}

impl<C: Ord> Tuner<C> {
    /// A tuner that knows nothing yet.
    pub const fn new() -> Self {
        let winners = Mutex::new(BTreeMap::new());
        Self { winners }
    }

    /// Calls `launch` with the index of the fastest of `candidates`, and returns that index.
    ///
    /// The first call for a device and a class waits for the device and runs every candidate several
    /// times, so `launch` must overwrite its results. A candidate is skipped if the device refuses it
    /// for a limit, a feature, a lack of memory or a failed build. If all are refused, the last refusal
    /// is the error. A [recording](Device::record) cannot time anything, so it takes the first candidate
    /// that is not refused. The same happens if the remembered winner is refused.
    ///
    /// # Panics
    ///
    /// If there is no candidate.
    pub fn run(
        &self,
        gpu: &Device,
        class: C,
        candidates: usize,
        mut launch: impl FnMut(usize) -> Result<()>,
    ) -> Result<usize> {
        self.choose(gpu, class, candidates, |_| None, &mut |at, _| launch(at))
    }

    /// Like [`run`](Self::run) with a candidate for each of `kernels`, and keeps the winner on disk for
    /// later processes. Another device, driver, version of Sarek or kernel's code is timed afresh.
    ///
    /// The folder is `sarek` in the user's cache folder. `SAREK_TUNER_CACHE` names another, or turns the
    /// cache off if it is `0`.
    pub fn run_cached(
        &self,
        gpu: &Device,
        class: C,
        kernels: &[&Compiled],
        mut launch: impl FnMut(usize) -> Result<()>,
    ) -> Result<usize>
    where
        C: Hash,
    {
        self.choose_cached(gpu, class, kernels, &mut |at, _| launch(at))
    }

    /// Like [`run_cached`](Self::run_cached), for a `launch` that tells trials apart.
    pub(crate) fn choose_cached(
        &self,
        gpu: &Device,
        class: C,
        kernels: &[&Compiled],
        launch: &mut dyn FnMut(usize, Purpose) -> Result<()>,
    ) -> Result<usize>
    where
        C: Hash,
    {
        let entry = |class: &C| {
            let code = Vec::from_iter(kernels.iter().map(|kernel| kernel.ir()));
            // A debug build is slow to launch, which can hide the differences between short kernels.
            let build = (env!("CARGO_PKG_VERSION"), cfg!(debug_assertions));
            let device = (format!("{:?}", gpu.info()), env::var_os("SAREK_CUDA_ARCH"));
            let key = (device, build, code, class);
            Some(CacheEntry::new(&cache_folder()?, "winner", key))
        };
        self.choose(gpu, class, kernels.len(), entry, launch)
    }

    /// `entry` gives a class's place on disk, if it has one.
    fn choose(
        &self,
        gpu: &Device,
        class: C,
        candidates: usize,
        entry: impl FnOnce(&C) -> Option<CacheEntry>,
        launch: &mut dyn FnMut(usize, Purpose) -> Result<()>,
    ) -> Result<usize> {
        assert!(candidates > 0, "a tuner needs a candidate");
        let key = Key {
            device: std::ptr::from_ref(gpu.info()).addr(),
            class,
            candidates,
        };
        let mut winner = self.winners().get(&key).copied();
        if winner.is_none() && candidates > 1 {
            let entry = entry(&key.class);
            winner = entry
                .as_ref()
                .and_then(stored)
                .filter(|&at| at < candidates);
            if winner.is_none() {
                winner = fastest(gpu, candidates, &mut |at| launch(at, Purpose::Trial))?;
                if let Some((entry, winner)) = entry.zip(winner) {
                    entry.write(&winner.to_le_bytes());
                }
            }
            winner = winner.map(|winner| *self.winners().entry(key).or_insert(winner));
        }
        let others = (0..candidates).filter(|&at| Some(at) != winner);
        let mut refusal = None;
        for at in winner.into_iter().chain(others) {
            match launch(at, Purpose::Results) {
                Err(error) if is_refusal(&error) => refusal = Some(error),
                outcome => return outcome.map(|()| at),
            }
        }
        Err(refusal.expect("every candidate was refused"))
    }

    fn winners(&self) -> MutexGuard<'_, BTreeMap<Key<C>, usize>> {
        self.winners.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Where winners are kept, unless the cache is off or the user has no cache folder.
fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    if let Some(folder) = variable("SAREK_TUNER_CACHE") {
        return (folder != "0").then(|| folder.into());
    }
    let caches = if cfg!(windows) {
        variable("LOCALAPPDATA")?.into()
    } else if let Some(folder) = variable("XDG_CACHE_HOME") {
        folder.into()
    } else if cfg!(target_os = "macos") {
        env::home_dir()?.join("Library/Caches")
    } else {
        env::home_dir()?.join(".cache")
    };
    Some(caches.join("sarek"))
}

fn stored(entry: &CacheEntry) -> Option<usize> {
    Some(usize::from_le_bytes(entry.read()?.try_into().ok()?))
}

/// The fastest candidate. There is none during a recording, or if the device refuses them all.
fn fastest(
    gpu: &Device,
    candidates: usize,
    launch: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<Option<usize>> {
    match gpu.time(|| Ok(())) {
        Err(Error::Recording(_)) => return Ok(None),
        outcome => outcome?,
    };
    let mut best: Option<(Duration, usize)> = None;
    for at in 0..candidates {
        // This launch builds the kernel.
        match launch(at) {
            Err(error) if is_refusal(&error) => continue,
            outcome => outcome?,
        }
        let time = time(gpu, best.map(|best| best.0), || launch(at))?;
        best = best.into_iter().chain([(time, at)]).min();
    }
    Ok(best.map(|(_, winner)| winner))
}

/// The best of `TRIALS` times of `launch`, or the first if that is at least twice `to_beat`.
fn time(
    gpu: &Device,
    to_beat: Option<Duration>,
    mut launch: impl FnMut() -> Result<()>,
) -> Result<Duration> {
    let mut least = gpu.time(&mut launch)?;
    if to_beat.is_none_or(|best| least < 2 * best) {
        for _ in 1..TRIALS {
            least = least.min(gpu.time(&mut launch)?);
        }
    }
    Ok(least)
}
