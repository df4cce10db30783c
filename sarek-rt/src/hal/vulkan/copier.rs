//! Makes long copies with a kernel. NVIDIA gives `vkCmdCopyBuffer` to a copy engine that is built for the
//! link to the host, and reaches a fifth of the memory's speed.
//!
//! The kernel checks no index, so it is given whole tiles only. Commands copy the head and the tail.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use sarek_core::verify;

use super::{Shader, Vulkan};
use crate::base::Result;
use crate::hal::Bytes;
use crate::kernel::Compiled;

/// A block copies one tile. Each thread loads all of its words before it stores one, which keeps
/// enough loads in flight to fill the memory's bandwidth.
const THREADS: u64 = 128;
const WORDS_PER_THREAD: u64 = 8;
const TILE_BYTES: u64 = 4 * THREADS * WORDS_PER_THREAD;

/// A shorter copy gains too little to pay for building the kernel.
const LONG_BYTES: u64 = 1 << 20;

/// The fewest blocks that Vulkan allows along an axis.
const MAX_TILES: u64 = 65_535;

fn kernel() -> Result<&'static Compiled> {
    static KERNEL: OnceCell<Compiled> = OnceCell::new();
    KERNEL.get_or_try_init(|| {
        let mut loads = String::new();
        let mut stores = String::new();
        for word in 0..WORDS_PER_THREAD {
            let index = 4 + 2 * word;
            let value = 5 + 2 * word;
            let step = word * THREADS;
            loads +=
                &format!("%{index} u32 = add %3 {step}u32  %{value} u32 = load m0 u32[%{index}]\n");
            stores += &format!("store m1 u32[%{index}] %{value}\n");
        }
        let kernel = verify::parse(&format!(
            r#"kernel "sarek_copy" block {THREADS} 1 1
            param "from" slice read u32  param "to" slice write u32
            memory "from" buffer p0 0  memory "to" buffer p1 0
            spans "copier.rs" 1
            body {{
              %0 u32 = block_id x  %1 u32 = thread_id x  %2 u32 = mul %0 {}u32  %3 u32 = add %2 %1
              {loads} {stores}
            }}"#,
            TILE_BYTES / 4
        ));
        Compiled::for_vulkan(kernel.expect("the copy is valid IR"))
    })
}

impl Vulkan {
    /// Copies whole tiles of aligned words with the kernel, and the rest with commands.
    ///
    /// # Safety
    ///
    /// As for [`Transfers::copy`](crate::hal::Transfers::copy).
    pub(super) unsafe fn copy_in_parts(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        let suits = to.len >= LONG_BYTES && to.offset % 4 == from.offset % 4;
        // A binding also holds the bytes from an aligned offset to its start, which are under a tile.
        let most_tiles = (self.info.limits.binding_bytes / TILE_BYTES - 1).min(MAX_TILES);
        let mut done = 0;
        while done < to.len {
            let left = to.len - done;
            let misalignment = (to.offset + done).wrapping_neg() % 4;
            let tiles = match suits && misalignment == 0 {
                true => (left / TILE_BYTES).min(most_tiles),
                false => 0,
            };
            let len = match tiles {
                0 if suits && done == 0 => misalignment,
                0 => left,
                _ => tiles * TILE_BYTES,
            };
            let to = to.part(done, len);
            let from = from.part(done, len);
            // SAFETY: these are parts of the caller's ranges.
            unsafe {
                match tiles {
                    0 => self.ring.copy(to, from)?,
                    _ => self.copy_tiles(to, from, tiles as u32)?,
                }
            }
            done += len;
        }
        self.queued(to.len / 4)
    }

    unsafe fn copy_tiles(&mut self, to: Bytes, from: Bytes, tiles: u32) -> Result<()> {
        let kernel = kernel()?;
        let shader = match &mut self.copier {
            Some(shader) => shader,
            absent => absent.insert(Arc::new(Shader::new(&self.ring.context, kernel)?)),
        };
        let shader = Arc::clone(shader);
        // SAFETY: the shader is the kernel's, and each range holds a tile for each block.
        unsafe { self.dispatch_own(&shader, kernel, &[from, to, from.part(0, 0)], tiles) }
    }
}
