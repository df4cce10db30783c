//! Reaching definitions, found on demand: which write a read of a variable sees.
//!
//! A variable is a local, or one element of a private array that only constants index. A search
//! skips every statement that does not write its variable, so it costs the nesting depth and not
//! the distance.

use super::tree::{Point, Site, StmtTree};
use crate::collections::HashedMap;
use crate::ids::{Id, IdMap};
use crate::ir::{Address, Kernel, Local, Memory, Op, StmtKind, walk};

crate::ids! {
    /// A local has the same number as a variable.
    pub(super) struct Var;
}

impl From<Local> for Var {
    fn from(local: Local) -> Self {
        Self::new(local.index())
    }
}

/// Where a variable's contents come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// Nothing has written it.
    Start,
    /// This statement wrote it.
    Write(Site),
    /// Whichever way control came out of this `if`, block or loop.
    After(Site),
    /// Before this loop, or its last iteration.
    Around(Site),
}

/// Which memories are private arrays that are only loaded and stored, as their own type and at
/// constant indices.
pub(crate) fn constant_indexed(kernel: &Kernel) -> IdMap<Memory, bool> {
    let private = kernel
        .memories
        .ids()
        .map(|memory| kernel.is_private(memory));
    let mut simple: IdMap<Memory, bool> = private.collect();
    if simple.values().any(|private| *private) {
        walk(&kernel.body, &mut |stmt| {
            let Some(at) = stmt.kind.address() else {
                return;
            };
            let plain = match stmt.kind {
                StmtKind::Let(value, Op::Load(_)) => kernel.values[value].ty == at.ty,
                StmtKind::Store(_, a) => kernel.ty(a) == at.ty,
                _ => false,
            };
            simple[at.memory] &= plain && at.index.constant().is_some();
        });
    }
    simple
}

pub(super) struct Variables {
    /// Each variable's writes, in order.
    writes: IdMap<Var, Vec<Site>>,
    elements: HashedMap<(Memory, u64), Var>,
}

impl Variables {
    pub(super) fn of(kernel: &Kernel, tree: &StmtTree) -> Self {
        let simple = constant_indexed(kernel);
        let mut writes: IdMap<Var, _> = kernel.locals.ids().map(|_| Vec::new()).collect();
        let mut elements = HashedMap::default();
        for info in tree.sites.values() {
            let var = match info.stmt.kind {
                _ if !info.reachable => continue,
                StmtKind::Set(local, _) => local.into(),
                StmtKind::Store(at, _) if simple[at.memory] => {
                    let key = element(&at).expect("only constants index this array");
                    *elements.get_or_insert_with(key, || writes.push(Vec::new()))
                }
                _ => continue,
            };
            writes[var].push(info.site);
        }
        Self { writes, elements }
    }

    /// The variable at an address, if it is one that something writes.
    pub(super) fn at(&self, address: &Address) -> Option<Var> {
        self.elements.get(&element(address)?).copied()
    }

    /// The writes of `var` inside a statement.
    pub(super) fn writes_inside(&self, tree: &StmtTree, var: Var, site: Site) -> &[Site] {
        let writes = &self.writes[var];
        let position = |bound: Site| writes.partition_point(|write| *write < bound);
        &writes[position(site)..position(tree.sites[site].end)]
    }

    pub(super) fn origin(&self, tree: &StmtTree, var: Var, mut point: Point) -> Origin {
        let writes = &self.writes[var];
        loop {
            let list = &tree.lists[point.list];
            let earlier = &writes[..writes.partition_point(|write| *write < point.before)];
            if let Some(&write) = earlier.last().filter(|write| **write >= list.start) {
                let mut member = write;
                while tree.sites[member].list != point.list {
                    let owner = tree.lists[tree.sites[member].list].owner;
                    member = owner.expect("the write is inside the list");
                }
                return if member == write {
                    Origin::Write(write)
                } else {
                    Origin::After(member)
                };
            }
            let Some(owner) = list.owner else {
                return Origin::Start;
            };
            let written_later = writes
                .get(earlier.len())
                .is_some_and(|write| *write < list.end);
            if written_later && matches!(tree.kind(owner), StmtKind::Loop(..)) {
                return Origin::Around(owner);
            }
            point = tree.before(owner);
        }
    }
}

fn element(address: &Address) -> Option<(Memory, u64)> {
    Some((address.memory, address.index.constant()?.bits()))
}
