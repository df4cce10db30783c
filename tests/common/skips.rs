//! Reports a skipped device or tool, or fails if `SAREK_REQUIRE` names it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;
use std::sync::Mutex;

/// Whether the environment says that this device or tool must be present.
pub fn is_required(name: &str) -> bool {
    std::env::var("SAREK_REQUIRE")
        .is_ok_and(|names| names.split(',').any(|required| required.trim() == name))
}

/// Says once that something is not tested, where the test harness cannot hide it.
#[allow(clippy::explicit_write, reason = "the harness captures `eprintln!`")]
pub fn skip(why: impl Display) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap().insert(why.to_string()) {
        writeln!(std::io::stderr(), "skipped: {why}").unwrap();
    }
}

/// Fails if this device or tool is required, and else says that it is skipped.
#[track_caller]
pub fn skip_unless_required(name: &str, why: impl Display) {
    assert!(!is_required(name), "SAREK_REQUIRE names `{name}`: {why}");
    skip(why);
}
