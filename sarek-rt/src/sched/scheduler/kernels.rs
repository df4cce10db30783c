//! The kernels that a device has loaded, each with its latest arguments. Never unloads one.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use sarek_core::ir::Kernel;

use crate::base::Result;
use crate::kernel::Compiled;
use crate::sched::Call;

/// The most sets of `#[shared]` lengths with which one kernel is fused.
const MAX_VARIANTS: usize = 16;

/// A loaded kernel with one set of `#[shared]` lengths: all that decides a fused member's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    kernel: u32,
    variant: u32,
}

impl Key {
    #[inline]
    pub fn kernel(self) -> usize {
        self.kernel as usize
    }

    #[inline]
    pub fn bits(self) -> u64 {
        u64::from(self.variant) << 32 | u64::from(self.kernel)
    }
}

struct Entry {
    call: Call,
    variants: Vec<Vec<u32>>,
}

#[derive(Default)]
pub(crate) struct Kernels {
    /// By kernel id. A kernel that failed to load is absent, and is tried again.
    positions: BTreeMap<u64, usize>,
    entries: Vec<Entry>,
}

impl Kernels {
    /// The kernel's position. `load` is called if it has none yet.
    #[inline]
    pub fn position(
        &mut self,
        kernel: &Compiled,
        load: impl FnOnce() -> Result<Call>,
    ) -> Result<usize> {
        let id = kernel.plan().id;
        if let Some(&at) = self.positions.get(&id) {
            return Ok(at);
        }
        let (at, call, variants) = (self.entries.len(), load()?, Vec::new());
        self.entries.push(Entry { call, variants });
        self.positions.insert(id, at);
        Ok(at)
    }

    /// The IR of the kernel that has this id.
    pub fn source(&self, id: u64) -> Option<&Kernel> {
        Some(&self[*self.positions.get(&id)?].plan().kernel)
    }

    /// The key of a kernel's latest launch, unless the kernel has too many.
    #[inline]
    pub fn key(&mut self, at: usize) -> Option<Key> {
        let Entry { call, variants } = &mut self.entries[at];
        let (kernel, lens) = (at as u32, &call.packed.shared_lens);
        if lens.is_empty() {
            return Some(Key { kernel, variant: 0 });
        }
        let known = variants.iter().position(|known| known == lens);
        if known.is_none() && variants.len() == MAX_VARIANTS {
            return None;
        }
        let variant = known.unwrap_or_else(|| {
            variants.push(lens.clone());
            variants.len() - 1
        }) as u32;
        Some(Key { kernel, variant })
    }

    /// The scalars in each launch-sized shared array of a key.
    pub fn shared_lens(&self, key: Key) -> &[u32] {
        let variants = &self.entries[key.kernel()].variants;
        variants.get(key.variant as usize).map_or(&[], |lens| lens)
    }
}

impl Index<usize> for Kernels {
    type Output = Call;

    #[inline]
    fn index(&self, at: usize) -> &Call {
        &self.entries[at].call
    }
}

impl IndexMut<usize> for Kernels {
    #[inline]
    fn index_mut(&mut self, at: usize) -> &mut Call {
        &mut self.entries[at].call
    }
}
