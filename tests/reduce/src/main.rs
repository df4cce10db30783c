//! Shrinks generated kernels on which the Vulkan device and the interpreter disagree, or that its
//! driver cannot build. It edits the IR that the emitter is given, so no pass hides the cause.

mod case;
mod edit;
mod oracle;
mod search;
mod worker;

use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use sarek_core::target::Target;
use sarek_rt::Device;

use case::Case;
use search::{Failure, Search};
use worker::Worker;

const USAGE: &str = "usage: sarek-reduce SECONDS CASE...
Shrinks each case for that long, one on each core, and keeps the best so far beside it, with the
extension `small`. That file is a case too.
With 0 seconds it only says which cases fail.";

fn main() -> Result<ExitCode> {
    let args: Vec<_> = env::args().skip(1).collect();
    let (seconds, paths) = match &*args {
        [flag] if flag == worker::FLAG => return worker::serve().map(|()| ExitCode::SUCCESS),
        [seconds, paths @ ..] if !paths.is_empty() => (seconds, paths),
        _ => bail!(USAGE),
    };
    let time = Duration::from_secs(seconds.parse::<u32>().context(USAGE)?.into());
    let target = Device::named("vulkan")?.shader_target()?;
    let (next, agreeing) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut worker = Worker::start()?;
        while let Some(path) = paths.get(next.fetch_add(1, Relaxed)) {
            match reduce(&mut worker, Path::new(path), target, Instant::now() + time) {
                Ok(None) => _ = agreeing.fetch_add(1, Relaxed),
                Ok(Some(finding)) => println!("{path}: {finding}"),
                Err(error) => eprintln!("{path}: {error:#}"),
            }
        }
        anyhow::Ok(())
    };
    let cores = thread::available_parallelism()?.get().min(paths.len());
    thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        (threads.into_iter()).try_for_each(|thread| thread.join().expect("no search panics"))
    })?;
    let agreeing = agreeing.into_inner();
    println!("{agreeing} of {} cases agree", paths.len());
    Ok(u8::from(agreeing < paths.len()).into())
}

/// What is wrong with the smallest failing case, if this one fails.
fn reduce(
    worker: &mut Worker,
    path: &Path,
    target: Target,
    deadline: Instant,
) -> Result<Option<String>> {
    let case = Case::parse(&fs::read_to_string(path)?, target)?;
    let (small, partial) = (path.with_extension("small"), path.with_extension("partial"));
    let mut launches = 0;
    let failure = Search {
        device: &mut |case| {
            launches += 1;
            worker.run(case)
        },
        save: &mut |failure| {
            fs::write(&partial, failure.case.print())?;
            Ok(fs::rename(&partial, &small)?)
        },
        deadline,
    }
    .run(&case)?;
    Ok(failure.map(|failure| {
        let statements = edit::statements(&failure.case.kernel.body);
        let (calls, problem) = (failure.case.calls.len(), describe(&failure));
        format!("{statements} statements and {calls} calls after {launches} launches: {problem}")
    }))
}

fn describe(failure: &Failure) -> String {
    let expected = &failure.expected;
    let found = match &failure.found {
        Ok(found) => found,
        Err(problem) => return problem.clone(),
    };
    let mut hashes = found.hashes.iter().zip(&expected.hashes);
    match hashes.find(|(found, expected)| found != expected) {
        Some((found, expected)) => format!("gives {found:#x}, not {expected:#x}"),
        None => format!("reports {:x?}, not {:x?}", found.report, expected.report),
    }
}
