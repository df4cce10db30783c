//! Clones statements, and gives the clone fresh values and labels so that the kernel stays in SSA
//! form.

use crate::collections::SortedMap;
use crate::ir::{Body, Builder, Kernel, Operand, Stmt, StmtKind, walk_mut};

/// A copy of `body`, whose breaks out of it go where they did.
pub(crate) fn copy(kernel: &mut Kernel, body: &[Stmt]) -> Body {
    let mut body = body.to_vec();
    let (mut values, mut labels) = (SortedMap::new(), SortedMap::new());
    walk_mut(&mut body, &mut |stmt| {
        stmt.kind.for_each_operand_mut(|operand| {
            if let Operand::Value(value) = operand
                && let Some(own) = values.get(value)
            {
                *value = *own;
            }
        });
        for value in stmt.kind.defined_mut() {
            let own = kernel.values.push(kernel.values[*value].clone());
            values.insert(std::mem::replace(value, own), own);
        }
        match &mut stmt.kind {
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => {
                let own = kernel.labels.push(kernel.labels[*label].clone());
                labels.insert(std::mem::replace(label, own), own);
            }
            StmtKind::Break(label) => *label = *labels.get(label).unwrap_or(label),
            _ => {}
        }
    });
    body
}

/// Appends a copy of `body`, unless the list has ended.
pub(crate) fn append(b: &mut Builder, body: &[Stmt]) {
    if !b.is_terminated() {
        let body = copy(&mut b.kernel, body);
        b.kernel.body.extend(body);
    }
}
