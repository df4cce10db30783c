//! Pins what a user is told about code that does not compile.
//!
//! `TRYBUILD=overwrite cargo test --test messages` accepts new messages.

use std::io::Write;
use std::process::Command;

/// The files hold rustc's own words too, which change between releases.
const PINNED_FOR: &str = "rustc 1.95.";

#[test]
fn each_mistake_has_its_message() {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let version = Command::new(rustc)
        .arg("--version")
        .output()
        .unwrap()
        .stdout;
    if version.starts_with(PINNED_FOR.as_bytes()) {
        trybuild::TestCases::new().compile_fail("tests/messages/*.rs");
        return;
    }
    let why = format!("the messages are pinned for {PINNED_FOR}x");
    let required = std::env::var("SAREK_REQUIRE").unwrap_or_default();
    assert!(required.split(',').all(|name| name != "messages"), "{why}");
    writeln!(std::io::stderr(), "skipped: {why}").unwrap();
}
