//! Runs one of this program's ignored tests in a process of its own.

use std::process::{Command, Output};

/// Runs the ignored `test` in a process with these variables.
pub fn child(test: &str, variables: &[(&str, &str)]) -> Output {
    let output = Command::new(std::env::current_exe().unwrap())
        .args([test, "--exact", "--ignored", "--nocapture"])
        .env_remove("SAREK_DEVICE")
        .env_remove("SAREK_FUSION")
        .env_remove("SAREK_EXPLAIN")
        .env_remove("SAREK_SPECIALIZE")
        .env_remove("SAREK_SPECIALIZE_EAGERLY")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    // The harness succeeds when a name matches nothing.
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(!printed.contains("running 0 tests"), "`{test}` is no test");
    output
}
