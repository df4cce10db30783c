//! Error reporting for the examples and the benchmarks.

use std::process::ExitCode;

/// Prints an error and its causes on one line. Returned from `main`, it would come with a
/// backtrace wherever `RUST_BACKTRACE` is set.
pub fn report(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
