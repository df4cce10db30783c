//! Branch clustering: puts independent branches that only patch a result behind one branch.
//!
//! `exp`, `sin` and an exact division each compute their usual case, and then branch for the rare
//! ones. A thread that makes several such calls pays for each branch, and a driver schedules nothing
//! across them. So the work that leads to the later branches moves ahead of the first:
//!
//! ```text
//! a = f(x);  if p { a = g(x) }         a = f(x);  b = f(y)
//! b = f(y);  if q { b = g(y) }    =>   if p || q { if p { a = g(x) }  if q { b = g(y) } }
//! ```
//!
//! Only statements without effects move, and none passes a statement that may leave the list or
//! wait for other threads. So each statement runs when it did, on the same operands.

use std::mem::take;
use std::slice::from_ref;

use crate::collections::{CollectVec, SortedMap};
use crate::ids::{Id, IdMap};
use crate::ir::math::Math;
use crate::ir::{
    Body, Builder, Kernel, Local, Op, Stmt, StmtKind, contains, escapes, size, walk, walk_mut,
};

/// The most branches in a cluster. Each keeps its operands in registers until the cluster ends.
const MAX_BRANCHES: usize = 4;

/// A driver predicates an arm of fewer statements, and needs no branch.
const MIN_ARM: usize = 8;

/// The most statements that are searched for the rest of a cluster.
const MAX_DISTANCE: usize = 1024;

pub(crate) fn branches(kernel: Kernel) -> Kernel {
    let (mut b, body) = Builder::rebuild(kernel);
    b.kernel.body = list(&mut b, body);
    b.kernel
}

fn list(b: &mut Builder, body: Body) -> Body {
    b.open();
    let mut run = Vec::new();
    for mut stmt in body {
        for inner in stmt.kind.bodies_mut() {
            *inner = list(b, take(inner));
        }
        let is_obstacle = |kind: &StmtKind| kind.is_convergent() || kind.orders_memory();
        if escapes(from_ref(&stmt)) || contains(from_ref(&stmt), is_obstacle) {
            cluster(b, take(&mut run));
            b.kernel.body.push(stmt);
        } else {
            run.push(stmt);
        }
    }
    cluster(b, run);
    b.close()
}

/// Whether a statement and all inside it end, and touch nothing that changes but locals.
fn is_pure(kernel: &Kernel, stmt: &Stmt) -> bool {
    !contains(from_ref(stmt), |kind| match kind {
        StmtKind::Let(_, Op::Load(at)) | StmtKind::LoadWide(_, at) => {
            !kernel.is_read_only(at.memory)
        }
        StmtKind::Let(_, op) => op.address().is_some(),
        StmtKind::Loop(_, hints, _) => !hints.finite,
        StmtKind::Set(..) | StmtKind::If(..) | StmtKind::Block(..) | StmtKind::Break(_) => false,
        _ => true,
    })
}

fn is_patch(kernel: &Kernel, stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::If(_, then, otherwise)
        if otherwise.is_empty() && size(then) >= MIN_ARM && is_pure(kernel, stmt))
}

/// A statement of a run, with the values and the locals that order it among the others.
struct Item {
    stmt: Stmt,
    is_pure: bool,
    is_patch: bool,
    reads: Vec<Resource>,
    /// Its own values, and every local that it gets or sets.
    owns: Vec<Resource>,
}

crate::ids! {
    /// A value, or after the values a local.
    struct Resource;
}

impl Item {
    fn new(kernel: &Kernel, stmt: Stmt) -> Self {
        let mut reads = Vec::new();
        let defined = stmt.kind.defined().iter();
        let mut owns = defined.map(|it| Resource::new(it.index())).collect_vec();
        walk(from_ref(&stmt), &mut |Stmt { kind, .. }| {
            kind.for_each_operand(|a| reads.extend(a.value().map(|a| Resource::new(a.index()))));
            if let StmtKind::Let(_, Op::Get(local)) | StmtKind::Set(local, _) = kind {
                owns.push(Resource::new(kernel.values.len() + local.index()));
            }
        });
        Self {
            is_pure: is_pure(kernel, &stmt),
            is_patch: is_patch(kernel, &stmt),
            stmt,
            reads,
            owns,
        }
    }

    fn resources(&self) -> impl Iterator<Item = Resource> {
        self.reads.iter().chain(&self.owns).copied()
    }
}

/// Appends a run of statements that all run if the first does.
fn cluster(b: &mut Builder, mut run: Body) {
    let patches = run.iter().filter(|stmt| is_patch(&b.kernel, stmt));
    if patches.count() < 2 {
        return b.kernel.body.append(&mut run);
    }
    rename_locals(&mut b.kernel, &mut run);
    let items = run.into_iter().map(|stmt| Some(Item::new(&b.kernel, stmt)));
    let mut items = items.collect_vec();
    let resources = b.kernel.values.len() + b.kernel.locals.len();
    let mut marks = Marks {
        late: vec![0; resources].into(),
        needed: vec![0; resources].into(),
        search: 0,
    };
    for at in 0..items.len() {
        match &items[at] {
            Some(item) if item.is_patch => {
                let end = items.len().min(at + MAX_DISTANCE);
                gather(b, &mut items[at..end], &mut marks);
            }
            _ => b.kernel.body.extend(items[at].take().map(|item| item.stmt)),
        }
    }
}

/// Gives a new local to each assignment in the run itself that a later one overwrites. The copies of
/// an unrolled body then share no local that they do not carry.
fn rename_locals(kernel: &mut Kernel, run: &mut Body) {
    let mut last: SortedMap<Local, usize> = SortedMap::new();
    for (at, stmt) in run.iter().enumerate() {
        if let StmtKind::Set(local, _) = stmt.kind {
            last.insert(local, at);
        }
    }
    let mut names = SortedMap::new();
    for (at, stmt) in run.iter_mut().enumerate() {
        if let StmtKind::Set(local, _) = stmt.kind {
            let name = match last[&local] == at {
                true => local,
                false => kernel.locals.push(kernel.locals[local].clone()),
            };
            names.insert(local, name);
        }
        walk_mut(std::slice::from_mut(stmt), &mut |inner| {
            if let StmtKind::Let(_, Op::Get(local)) | StmtKind::Set(local, _) = &mut inner.kind {
                *local = *names.get(local).unwrap_or(local);
            }
        });
    }
}

/// For each resource, the last search that marked it.
struct Marks {
    /// It belongs to a member of the cluster, or to a statement that cannot pass the cluster.
    late: IdMap<Resource, u32>,
    /// A member's test or arm depends on it.
    needed: IdMap<Resource, u32>,
    search: u32,
}

/// Takes out and appends the patch that comes first, with the later ones that can join it.
fn gather(b: &mut Builder, items: &mut [Option<Item>], marks: &mut Marks) {
    marks.search += 1;
    let search = marks.search;
    let mut members = Vec::new();
    let mut movable = Vec::new();
    for (at, item) in items.iter().enumerate() {
        let Some(item) = item else { continue };
        let is_free = item.is_pure && item.resources().all(|it| marks.late[it] != search);
        if is_free && !item.is_patch {
            movable.push(at);
            continue;
        }
        item.owns.iter().for_each(|it| marks.late[*it] = search);
        if is_free {
            members.push(at);
            item.resources().for_each(|it| marks.needed[it] = search);
            if members.len() == MAX_BRANCHES {
                break;
            }
        }
    }

    let mut ahead = Vec::new();
    for &at in movable.iter().rev() {
        let is_needed = |item: &mut Item| item.owns.iter().any(|it| marks.needed[*it] == search);
        if let Some(item) = items[at].take_if(is_needed) {
            item.resources().for_each(|it| marks.needed[it] = search);
            ahead.push(item.stmt);
        }
    }
    b.kernel.body.extend(ahead.into_iter().rev());

    let members = members.into_iter().filter_map(|at| items[at].take());
    let mut members = members.map(|item| item.stmt).collect_vec();
    if members.len() == 1 {
        return b.kernel.body.append(&mut members);
    }
    b.span = members[0].span;
    let mut tests = Vec::new();
    for member in &members {
        member.kind.for_each_operand(|test| tests.push(test));
    }
    let any = tests.into_iter().reduce(|any, test| b.or(any, test));
    let any = any.expect("each member has a test");
    b.push(StmtKind::If(any, members, Body::new()));
}

#[cfg(test)]
mod tests;
