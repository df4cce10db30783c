//! Finds the loads of a list that may all move up to the first of them, and the stores that may all
//! move down to the last. The accesses of a group have one base, but need not be neighbours.

use super::bases::{Base, Bases};
use crate::collections::SortedMap;
use crate::ir::{Address, Kernel, LoopHints, Memory, Op, Scalar, Space, Stmt, StmtKind};

/// What the accesses of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub memory: Memory,
    /// Bytes in each scalar.
    pub size: u32,
    pub index_type: Scalar,
    pub base: Option<Base>,
}

pub(super) struct AccessGroup {
    pub key: Key,
    pub stores: bool,
    /// The positions in the list of the accesses at each offset. A store has one.
    pub members: SortedMap<i64, Vec<usize>>,
}

/// The address of a plain load or store, and whether it is a store.
pub(super) fn plain(stmt: &StmtKind) -> Option<(Address, bool)> {
    match *stmt {
        StmtKind::Let(_, Op::Load(at)) => Some((at, false)),
        StmtKind::Store(at, _) => Some((at, true)),
        _ => None,
    }
}

/// Whether any access may move across a statement: control always comes out of it, and it neither
/// changes nor sees a change to memory that can be merged.
fn is_quiet(kernel: &Kernel, stmt: &StmtKind) -> bool {
    fn stays(kernel: &Kernel, stmt: &StmtKind, inside: &mut Vec<crate::ir::Label>) -> bool {
        match stmt {
            StmtKind::Break(label) => return inside.contains(label),
            // Such a loop ends, and is what the rare case of a lowered division has.
            StmtKind::Block(label, _) | StmtKind::Loop(label, LoopHints::ROLLED, _) => {
                inside.push(*label)
            }
            StmtKind::Loop(..) | StmtKind::Return | StmtKind::Check(..) => return false,
            _ if stmt.orders_memory() => return false,
            _ => {}
        }
        let settled = |at: &Address| kernel.is_read_only(at.memory) || kernel.is_private(at.memory);
        stmt.address().is_none_or(settled)
            && stmt
                .bodies()
                .flatten()
                .all(|inner| stays(kernel, &inner.kind, inside))
    }
    stays(kernel, stmt, &mut Vec::new())
}

/// The groups that later accesses to one memory may still join.
#[derive(Default)]
struct Open {
    loads: SortedMap<Key, SortedMap<i64, Vec<usize>>>,
    /// While there are any, they are the only stores since the oldest of those loads.
    stores: Option<AccessGroup>,
}

impl Open {
    fn close_loads(&mut self, closed: &mut Vec<AccessGroup>, except: Option<Key>) {
        for (key, members) in std::mem::take(&mut self.loads) {
            if Some(key) == except {
                self.loads.insert(key, members);
            } else {
                closed.push(AccessGroup {
                    key,
                    stores: false,
                    members,
                });
            }
        }
    }

    fn close(&mut self, closed: &mut Vec<AccessGroup>) {
        self.close_loads(closed, None);
        closed.extend(self.stores.take());
    }

    fn add(
        &mut self,
        closed: &mut Vec<AccessGroup>,
        key: Key,
        offset: i64,
        stores: bool,
        position: usize,
    ) {
        let may_overlap =
            |group: &AccessGroup| group.key != key || group.members.contains_key(&offset);
        if self.stores.as_ref().is_some_and(may_overlap) {
            self.close(closed);
        }
        let members = if stores {
            self.close_loads(closed, Some(key));
            let members = SortedMap::new();
            &mut self
                .stores
                .get_or_insert(AccessGroup {
                    key,
                    stores,
                    members,
                })
                .members
        } else {
            self.loads.get_or_default(key)
        };
        members.get_or_default(offset).push(position);
    }
}

/// The groups among the accesses to memories whose spaces `merges` accepts.
pub(super) fn of(
    kernel: &Kernel,
    bases: &mut Bases,
    list: &[Stmt],
    merges: impl Fn(&Space) -> bool,
) -> Vec<AccessGroup> {
    let (mut open, mut closed) = (SortedMap::<Memory, Open>::new(), Vec::new());
    for (position, Stmt { kind, .. }) in list.iter().enumerate() {
        match (plain(kind), kind.address()) {
            (Some((at, stores)), _) if merges(&kernel.memories[at.memory].space) => {
                let form = bases.index(at.index);
                let key = Key {
                    memory: at.memory,
                    size: at.ty.size(),
                    index_type: kernel.ty(at.index),
                    base: form.base,
                };
                let open = open.get_or_default(at.memory);
                open.add(&mut closed, key, form.offset, stores, position);
            }
            (_, Some(at)) => {
                if let Some(mut open) = open.remove(&at.memory) {
                    open.close(&mut closed);
                }
            }
            _ if open.is_empty() || is_quiet(kernel, kind) => {}
            _ => {
                let all = std::mem::take(&mut open).into_values();
                all.for_each(|mut open| open.close(&mut closed));
            }
        }
    }
    open.into_values()
        .for_each(|mut open| open.close(&mut closed));
    closed.retain(|group| group.members.len() > 1);
    closed
}
