//! The indices by which every layer refers to definitions, scopes and units.
//!
//! The kernel library has the low ids, and the user's code those from [`FIRST_LOCAL`] on. So one
//! expansion can drop the user's entries, and leave the library's to the next.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use sarek_core::ids::Id;

const FIRST_LOCAL: usize = 1 << 24;

sarek_core::ids! {
    /// An item, a member of an `impl` or trait, an anonymous constant or an opaque type.
    pub struct DefId;
    /// The items and imports of a unit, or of one block.
    pub struct ScopeId;
    /// What one attribute marks, or one file of the kernel library.
    pub struct UnitId;
}

impl DefId {
    pub fn in_library(self) -> bool {
        self.index() < FIRST_LOCAL
    }
}

impl UnitId {
    pub fn in_library(self) -> bool {
        self.index() < FIRST_LOCAL
    }
}

/// An entry for each id, of the library and of the user's code.
pub struct Table<I, T> {
    pub library: Vec<T>,
    pub local: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> Table<I, T> {
    /// The id of the entry at this position in one of the two lists.
    pub fn id(in_library: bool, position: usize) -> I {
        I::new(position + if in_library { 0 } else { FIRST_LOCAL })
    }

    pub fn next_id(&self, in_library: bool) -> I {
        Self::id(in_library, self.entries(in_library).len())
    }

    pub fn entries(&self, in_library: bool) -> &[T] {
        if in_library {
            &self.library
        } else {
            &self.local
        }
    }

    pub fn push(&mut self, in_library: bool, entry: T) -> I {
        let id = self.next_id(in_library);
        if in_library {
            self.library.push(entry);
        } else {
            self.local.push(entry);
        }
        id
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self {
            library: Vec::new(),
            local: Vec::new(),
            id: PhantomData,
        }
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.entries(id.index() < FIRST_LOCAL)[id.index() % FIRST_LOCAL]
    }
}

/// Only the entries of the user's code change.
impl<I: Id, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.local[id.index() - FIRST_LOCAL]
    }
}
