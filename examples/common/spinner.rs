//! A terminal spinner for work of unknown length.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Runs `work`, and meanwhile shows `what` and the time so far.
pub fn during<T>(what: &'static str, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {msg}, {elapsed}");
    let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    spinner.set_message(what);
    spinner.enable_steady_tick(Duration::from_millis(200));
    let outcome = work();
    spinner.finish_and_clear();
    outcome
}
