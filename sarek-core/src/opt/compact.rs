//! Drops the table entries that no statement uses, and renumbers the rest in order of first use.

use std::hash::Hash;
use std::mem::take;

use crate::collections::HashedMap;
use crate::ids::{Id, IdMap};
use crate::ir::{Kernel, Op, Operand, StmtKind, walk_mut};

/// Moves entries from an old table to a new one as they are met.
struct Renumbering<K, V> {
    old: IdMap<K, V>,
    new: IdMap<K, V>,
    moved: IdMap<K, Option<K>>,
}

impl<K: Id, V: Clone> Renumbering<K, V> {
    fn new(old: IdMap<K, V>) -> Self {
        Self {
            moved: old.side_table(None),
            new: IdMap::default(),
            old,
        }
    }

    fn apply(&mut self, id: &mut K) {
        *id = match &mut self.moved[*id] {
            Some(new) => *new,
            unmoved => *unmoved.insert(self.new.push(self.old[*id].clone())),
        };
    }

    /// Like [`Renumbering::apply`], but entries that are equal after `adjust` become one.
    #[inline(never)]
    fn merge(&mut self, id: &mut K, seen: &mut HashedMap<V, K>, adjust: impl FnOnce(&mut V))
    where
        V: Eq + Hash,
    {
        *id = *self.moved[*id].get_or_insert_with(|| {
            let mut entry = self.old[*id].clone();
            adjust(&mut entry);
            *seen.get_or_insert_with(entry.clone(), || self.new.push(entry))
        });
    }
}

/// Compacts the values, locals and labels, which nothing outside the kernel refers to.
pub(super) fn variables(kernel: &mut Kernel) {
    let mut values = Renumbering::new(take(&mut kernel.values));
    let mut locals = Renumbering::new(take(&mut kernel.locals));
    let mut labels = Renumbering::new(take(&mut kernel.labels));
    walk_mut(&mut kernel.body, &mut |stmt| {
        stmt.kind.for_each_operand_mut(|operand| {
            if let Operand::Value(value) = operand {
                values.apply(value);
            }
        });
        for value in stmt.kind.defined_mut() {
            values.apply(value);
        }
        match &mut stmt.kind {
            StmtKind::Let(_, Op::Get(local)) | StmtKind::Set(local, _) => locals.apply(local),
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) | StmtKind::Break(label) => {
                labels.apply(label);
            }
            _ => {}
        }
    });
    (kernel.values, kernel.locals, kernel.labels) = (values.new, locals.new, labels.new);
}

/// Compacts the memories, messages and spans, and merges equal messages and equal spans.
pub(super) fn declarations(mut kernel: Kernel) -> Kernel {
    let mut memories = Renumbering::new(take(&mut kernel.memories));
    let mut messages = Renumbering::new(take(&mut kernel.messages));
    let mut spans = Renumbering::new(take(&mut kernel.spans));
    let (mut seen_messages, mut seen_spans) = (HashedMap::default(), HashedMap::default());
    walk_mut(&mut kernel.body, &mut |stmt| {
        spans.merge(&mut stmt.span, &mut seen_spans, |_| {});
        stmt.kind
            .for_each_address_mut(&mut |at| memories.apply(&mut at.memory));
        if let StmtKind::Check(_, id, _) | StmtKind::Print(id, _) = &mut stmt.kind {
            messages.merge(id, &mut seen_messages, |message| {
                spans.merge(&mut message.span, &mut seen_spans, |_| {});
            });
        }
    });
    (kernel.memories, kernel.messages, kernel.spans) = (memories.new, messages.new, spans.new);
    kernel
}
