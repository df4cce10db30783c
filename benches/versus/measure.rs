//! Verifies and times one workload.
//!
//! A *contender* is an implementation: CUDA C++, rayon, or Sarek on one device. Each is launched once and
//! its output is verified. Then the contenders take turns at timed batches of launches, so that a drift
//! in clock speed affects them all alike.

use std::time::{Duration, Instant};
use std::{fmt, panic, thread};

use anyhow::{Context, Result, anyhow};
use sarek::Device;

use crate::cuda::Module;
use crate::workload::{Size, Trial, Work, Workload};

/// The target length of a batch, which has from 1 to `MAX_LAUNCHES` launches.
pub const BATCH: Duration = Duration::from_millis(5);

pub const MAX_LAUNCHES: f64 = 32.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Contender {
    Cpp,
    Rayon,
    Sarek(&'static Device),
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpp => f.write_str("CUDA C++"),
            Self::Rayon => f.write_str("rayon"),
            Self::Sarek(gpu) => write!(f, "Sarek {}", gpu.backend()),
        }
    }
}

/// The contenders and settings for one workload.
pub struct Race<'a> {
    pub contenders: &'a [Contender],
    /// The workload's C++, if that is a contender.
    pub module: Option<&'static Module>,
    pub size: Size,
    pub rounds: usize,
}

pub struct Row {
    pub size: String,
    /// What one launch gets done, if the table is to show a rate.
    pub work: Option<Work>,
    pub timings: Vec<(Contender, Timing)>,
}

impl Row {
    pub fn timing(&self, who: Contender) -> Option<Timing> {
        Some(self.timings.iter().find(|entry| entry.0 == who)?.1)
    }
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// The median time of one launch.
    pub seconds: f64,
    /// The distance between the quartiles, as a fraction of the median.
    pub spread: f64,
}

impl Race<'_> {
    pub fn run<T>(&self, workload: Workload<'_, T>) -> Result<Row> {
        let mut trials = Vec::new();
        thread::scope(|scope| {
            let workload = &workload;
            let enter = |&who| (who, scope.spawn(move || self.enter(who, workload)));
            let entering: Vec<_> = self.contenders.iter().map(enter).collect();
            entering.into_iter().try_for_each(|(who, thread)| {
                let trial = thread
                    .join()
                    .unwrap_or_else(|why| panic::resume_unwind(why));
                trials.extend(trial.context(who)?.map(|trial| (who, trial)));
                anyhow::Ok(())
            })
        })?;
        let launchers = trials
            .into_iter()
            .map(|(who, mut trial)| (who, move || trial.launch()));
        Ok(Row {
            timings: take_turns(&mut Vec::from_iter(launchers), self.module, self.rounds)?,
            size: workload.size,
            work: Some(workload.work),
        })
    }

    /// Sets up the contender, launches it once and verifies its output. `None` if it lacks this workload.
    fn enter<'a, T>(
        &self,
        who: Contender,
        workload: &Workload<'a, T>,
    ) -> Result<Option<Trial<'a, T>>> {
        let mut trial = match who {
            Contender::Cpp => self.module.map(workload.cuda).transpose()?,
            Contender::Rayon => workload.rayon.map(|enter| enter()),
            Contender::Sarek(gpu) => Some((workload.sarek)(gpu)?),
        };
        if let Some(trial) = &mut trial {
            trial.launch()?;
            (workload.verify)(&trial.output()?)?;
        }
        Ok(trial)
    }
}

/// Times each contender's launches. The C++ needs its `module`.
///
/// Each round starts with the next contender, so that none always follows the same one. A first
/// round brings the device up to speed and lets Sarek specialise its kernels, and is not counted.
pub fn take_turns(
    launchers: &mut [(Contender, impl FnMut() -> Result<()>)],
    module: Option<&Module>,
    rounds: usize,
) -> Result<Vec<(Contender, Timing)>> {
    let count = launchers.len();
    let mut quickest = f64::INFINITY;
    for (who, launch) in &mut *launchers {
        quickest = quickest.min(time(*who, module, launch, 1)?);
    }
    let launches = (BATCH.as_secs_f64() / quickest).clamp(1.0, MAX_LAUNCHES) as u32;
    let mut samples = vec![Vec::new(); count];
    for round in 0..=rounds {
        for at in (round..round + count).map(|turn| turn % count) {
            let (who, launch) = &mut launchers[at];
            let seconds = time(*who, module, launch, launches)?;
            if round > 0 {
                samples[at].push(seconds);
            } else if let Contender::Sarek(gpu) = who {
                // The first round has asked for the kernels' specialised variants.
                gpu.wait_for_builds();
            }
        }
    }
    let contenders = launchers.iter().map(|entry| entry.0);
    Ok(contenders.zip(samples.into_iter().map(summarise)).collect())
}

/// The seconds per launch in one batch. An untimed launch first wakes the device.
fn time(
    who: Contender,
    module: Option<&Module>,
    mut launch: impl FnMut() -> Result<()>,
    launches: u32,
) -> Result<f64> {
    launch()?;
    let mut batch = || (0..launches).try_for_each(|_| launch());
    let time = match (who, module) {
        (Contender::Sarek(gpu), _) => {
            let mut outcome = Err(anyhow!("{gpu} did not run the batch"));
            let time = gpu.time(|| {
                outcome = batch();
                Ok(())
            });
            outcome.and(Ok(time?))?
        }
        (Contender::Cpp, Some(module)) => module.time(batch)?,
        _ => {
            let start = Instant::now();
            batch()?;
            start.elapsed()
        }
    };
    Ok(time.as_secs_f64() / f64::from(launches))
}

fn summarise(mut samples: Vec<f64>) -> Timing {
    samples.sort_by(f64::total_cmp);
    let [low, seconds, high] = [1, 2, 3].map(|quarter| samples[samples.len() * quarter / 4]);
    let spread = (high - low) / seconds;
    Timing { seconds, spread }
}
