//! Skips an absent device or tool, or fails if `SAREK_REQUIRE` names it.

use std::fmt::Display;

use anyhow::{Result, ensure};

pub fn is_required(key: &str) -> bool {
    let required = std::env::var("SAREK_REQUIRE").unwrap_or_default();
    required.split(',').any(|name| name.trim() == key)
}

/// Says why something is skipped, or fails if `SAREK_REQUIRE` has its `key`.
pub fn or_skip<T>(found: Result<T>, what: impl Display, key: &str) -> Result<Option<T>> {
    if let Err(why) = &found {
        ensure!(!is_required(key), "SAREK_REQUIRE names `{key}`: {why:#}");
        println!("Skipped {what}: {why:#}");
    }
    Ok(found.ok())
}
