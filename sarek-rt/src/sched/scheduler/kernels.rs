//! The kernels that a device has loaded, each with the arguments of its latest launch. A kernel stays
//! loaded for as long as its device is open.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use once_cell::sync::OnceCell;
use sarek_core::ir::Kernel;

use crate::kernel::{Compiled, Facts};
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

/// A kernel's id, and the address of its IR as written. Two unchecked variants may have one id though
/// their preconditions differ, and each must be specialised from its own source.
/// The same goes for two coarsened variants and what they assume.
type Identity = (u64, usize, Facts);

#[inline]
fn identity(kernel: &Compiled) -> Identity {
    let written = kernel.written.map_or(0, |text| text.as_ptr().addr());
    let plan = kernel.plan();
    let facts = plan.origin.as_ref().map(|origin| origin.facts);
    (plan.id, written, facts.unwrap_or_default())
}

#[derive(Default)]
pub(crate) struct Kernels {
    positions: BTreeMap<Identity, usize>,
    entries: Vec<Entry>,
    /// The first builds that have begun.
    builds: BTreeMap<Identity, Arc<OnceCell<Call>>>,
}

impl Kernels {
    /// The position of a kernel, if it is loaded.
    #[inline]
    pub fn position(&self, kernel: &Compiled) -> Option<usize> {
        self.positions.get(&identity(kernel)).copied()
    }

    /// The cell that every thread which wants this kernel initialises, or waits on, without the lock.
    pub fn pending_build(&mut self, kernel: &Compiled) -> Arc<OnceCell<Call>> {
        Arc::clone(self.builds.entry(identity(kernel)).or_default())
    }

    /// Adds a kernel that has been built, unless another thread has added it, and gives its position.
    pub fn insert(&mut self, kernel: &Compiled, call: &Call) -> usize {
        self.builds.remove(&identity(kernel));
        *self.positions.entry(identity(kernel)).or_insert_with(|| {
            let call = call.clone();
            let variants = Vec::new();
            self.entries.push(Entry { call, variants });
            self.entries.len() - 1
        })
    }

    /// The IR of the kernel that has this id.
    pub fn source(&self, id: u64) -> Option<&Kernel> {
        let mut later = self.positions.range((id, 0, Facts::default())..);
        let (_, &at) = later.next().filter(|(identity, _)| identity.0 == id)?;
        Some(&self[at].plan().kernel)
    }

    /// The key of a kernel's latest launch, unless the kernel has too many.
    #[inline]
    pub fn key(&mut self, at: usize) -> Option<Key> {
        let Entry { call, variants } = &mut self.entries[at];
        let kernel = at as u32;
        let lens = &call.packed.shared_lens;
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
