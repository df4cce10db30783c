//! Copies elements of any type as 32-bit words, so that one kernel serves every type.
//!
//! Compaction moves its elements this way, and `sort_by_key` its values.

use super::require;
use super::tile::{BLOCK, get_or, put};
use crate::prelude::*;
use crate::{Element, Result};

/// The size of `T` in words. If that is not a whole number, the error names `algorithm`.
pub fn words_in<T: Element>(algorithm: &'static str) -> Result<u32> {
    let size = T::SHAPE.size;
    require(algorithm, size.is_multiple_of(4), || {
        format!(
            "it moves elements whose size is a multiple of 4 bytes, and that of `{}` is {size}",
            T::ty()
        )
    })?;
    Ok((size / 4) as u32)
}

/// Copies `count` elements of `words` words each, using the whole block. `route(i)` gives the source
/// and destination index of the `i`th element.
#[device]
pub fn move_elements(
    src: &[u32],
    dst: &mut [u32],
    words: u32,
    count: u32,
    route: impl Fn(u32) -> (u32, u32),
) {
    /// The loads that a thread has in flight at once.
    const BATCH: usize = 4;
    #[unroll(1)]
    for first in (thread_id().x as u32..count).step_by(BATCH * BLOCK) {
        let element = |k: usize| (first + (k * BLOCK) as u32).min(count - 1);
        let routes: [(u32, u32); BATCH] = std::array::from_fn(|k| route(element(k)));
        #[unroll(1)]
        for word in 0..words {
            let loaded = routes.map(|(from, _)| get_or(src, (from * words + word) as usize, 0));
            for k in 0..BATCH {
                if first + ((k * BLOCK) as u32) < count {
                    put(dst, (routes[k].1 * words + word) as usize, loaded[k]);
                }
            }
        }
    }
}
