//! Sharing streams, devices and memory with other libraries, with no copy.

#[cfg(feature = "cudarc")]
pub mod cuda;
#[cfg(feature = "vulkan")]
pub mod vulkan;

use crate::api::Region;
use crate::base::{Error, Result};
use crate::element::Element;

/// The bytes in `len` elements that another library reads as the host lays them out.
fn plain_bytes<T: Element>(len: usize) -> Result<u64> {
    if !T::PLAIN {
        return Err(Error::NotPlain(T::ty()));
    }
    Ok(T::SHAPE.array(Region::check_len(len)?.into()).size)
}
