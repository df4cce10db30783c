//! Pre-order traversals of the statement tree.

use super::{Label, Stmt, StmtKind};

/// Calls `f` on every statement at any depth, each before those inside it.
#[inline(never)]
pub fn walk<'a>(mut body: &'a [Stmt], f: &mut dyn FnMut(&'a Stmt)) {
    // Unoptimised, a slice pattern is several times as fast as an iterator.
    while let [stmt, rest @ ..] = body {
        f(stmt);
        if stmt.kind.has_bodies() {
            for inner in stmt.kind.bodies() {
                walk(inner, f);
            }
        }
        body = rest;
    }
}

/// How many statements there are, at any depth.
#[inline(never)]
pub fn size(body: &[Stmt]) -> usize {
    let mut statements = 0;
    walk(body, &mut |_| statements += 1);
    statements
}

/// Whether `wanted` accepts a statement at any depth.
pub fn contains(body: &[Stmt], wanted: impl Fn(&StmtKind) -> bool) -> bool {
    #[inline(never)]
    fn search(mut body: &[Stmt], wanted: &dyn Fn(&StmtKind) -> bool) -> bool {
        while let [Stmt { kind, .. }, rest @ ..] = body {
            if wanted(kind) || kind.has_bodies() && kind.bodies().any(|it| search(it, wanted)) {
                return true;
            }
            body = rest;
        }
        false
    }
    search(body, &wanted)
}

/// Like [`walk`], but `f` may change each statement.
#[inline(never)]
pub fn walk_mut(mut body: &mut [Stmt], f: &mut dyn FnMut(&mut Stmt)) {
    while let [stmt, rest @ ..] = body {
        f(stmt);
        if stmt.kind.has_bodies() {
            for inner in stmt.kind.bodies_mut() {
                walk_mut(inner, f);
            }
        }
        body = rest;
    }
}

/// Whether a list's last statement is a `Break` or a `Return`.
#[inline(always)]
pub(crate) fn ends_in_jump(body: &[Stmt]) -> bool {
    matches!(body, [.., last] if last.kind.is_jump())
}

/// Whether a jump leaves these statements.
pub(crate) fn escapes(body: &[Stmt]) -> bool {
    fn search(body: &[Stmt], inside: &mut Vec<Label>) -> bool {
        body.iter().any(|stmt| {
            match stmt.kind {
                StmtKind::Return => return true,
                StmtKind::Break(label) => return !inside.contains(&label),
                StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => inside.push(label),
                _ => {}
            }
            stmt.kind.bodies().any(|inner| search(inner, inside))
        })
    }
    search(body, &mut Vec::new())
}

/// Turns each `jump` into a break to `label`.
pub(crate) fn redirect(body: &mut [Stmt], jump: StmtKind, label: Label) {
    walk_mut(body, &mut |stmt| {
        if stmt.kind == jump {
            stmt.kind = StmtKind::Break(label);
        }
    });
}
