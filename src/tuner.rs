//! Autotuning: times several candidates for one job, and remembers the fastest for each device and class
//! of job until the process ends.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{Device, Error, Result};

/// How often a candidate is timed, unless it is plainly slow.
const TRIALS: usize = 3;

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
        assert!(candidates > 0, "a tuner needs a candidate");
        let key = Key {
            device: std::ptr::from_ref(gpu.info()).addr(),
            class,
            candidates,
        };
        let known = self.winners().get(&key).copied();
        if let Some(winner) = known {
            match launch(winner) {
                Err(error) if is_refusal(&error) => {}
                outcome => return outcome.map(|()| winner),
            }
        }
        let mut best: Option<(Duration, usize)> = None;
        let mut refusal = None;
        for at in 0..candidates {
            // This launch builds the kernel.
            match launch(at) {
                Err(error) if is_refusal(&error) => refusal = Some(error),
                Err(error) => return Err(error),
                Ok(()) if candidates == 1 || known.is_some() => return Ok(at),
                Ok(()) => match time(gpu, best.map(|best| best.0), || launch(at)) {
                    Err(Error::Recording(_)) => return Ok(at),
                    time => best = best.into_iter().chain([(time?, at)]).min(),
                },
            }
        }
        let (_, winner) = best.ok_or_else(|| refusal.expect("every candidate was refused"))?;
        let winner = *self.winners().entry(key).or_insert(winner);
        launch(winner).map(|()| winner)
    }

    fn winners(&self) -> MutexGuard<'_, BTreeMap<Key<C>, usize>> {
        self.winners.lock().unwrap_or_else(PoisonError::into_inner)
    }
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
