//! Finds a kernel's tile operations, and those whose operands a block may not agree on.

use super::{Dependence, divergence};
use crate::collections::CollectVec;
use crate::ir::{Group, Kernel, Span, StmtKind, contains};

/// Whether the kernel has a tile operation.
pub fn has_tiles(kernel: &Kernel) -> bool {
    contains(&kernel.body, |stmt| matches!(stmt, StmtKind::Tile(_)))
}

/// The tile operations that may have different operands in different threads of a block, in order. A
/// kernel that has one must not be compiled.
pub fn divergent_tiles(kernel: &Kernel) -> Vec<Span> {
    if !has_tiles(kernel) {
        return Vec::new();
    }
    let dependence = Dependence::of(kernel);
    let differs = divergence(&dependence, Group::Block);
    let sites = dependence.tree.sites.iter();
    sites
        .filter(|(site, info)| {
            matches!(info.stmt.kind, StmtKind::Tile(_)) && differs[*site].is_some()
        })
        .map(|(_, info)| info.stmt.span)
        .collect_vec()
}
