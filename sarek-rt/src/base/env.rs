//! Reads the environment variables that turn something on or off.

use crate::base::{Error, Result};

/// The value of one that is 0 or 1, unless it is absent or empty.
pub(crate) fn read(name: &'static str) -> Result<Option<bool>> {
    match std::env::var_os(name).filter(|value| !value.is_empty()) {
        None => Ok(None),
        Some(value) if value == "0" || value == "1" => Ok(Some(value == "1")),
        Some(value) => {
            let value = value.to_string_lossy().into_owned();
            Err(Error::Switch { name, value })
        }
    }
}
