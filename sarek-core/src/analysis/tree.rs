//! Numbers a kernel's statements in pre-order, and records their nesting and which are reachable.
//!
//! The statements inside the one at `site` have the positions from `site + 1` up to its `end`.

use crate::ids::{Id, IdMap};
use crate::ir::{Kernel, Label, Op, Operand, Stmt, StmtKind, Value};

crate::ids! {
    /// A statement's position in the order of [`walk`](crate::ir::walk).
    pub(crate) struct Site;
    /// A list of statements.
    pub(super) struct List;
}

impl Site {
    /// The position after this one: that of the first statement inside it, if there is any.
    pub(crate) fn next(self) -> Self {
        Self::new(self.index() + 1)
    }
}

/// A place between two statements of a list, or at either end of it.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) list: List,
    /// The statements with lower positions come earlier in the text.
    pub(super) before: Site,
}

pub(crate) struct SiteInfo<'k> {
    pub(super) site: Site,
    pub(crate) stmt: &'k Stmt,
    /// The position after everything inside the statement.
    pub(crate) end: Site,
    /// False after a statement that control never comes out of, such as a check that always fails.
    pub(super) reachable: bool,
    pub(super) list: List,
    /// The lists inside the statement.
    pub(super) lists: [Option<List>; 2],
    /// For an `if`, block or loop: the places from which control goes to just after it.
    pub(super) exits: Vec<Point>,
}

pub(super) struct ListInfo {
    pub(super) owner: Option<Site>,
    pub(super) start: Site,
    pub(super) end: Site,
    /// Whether control can run off the end.
    pub(super) completes: bool,
}

/// Whether the statements after a check that always fails count as reachable.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AfterFault {
    Unreachable,
    /// Simplification needs this, to keep a loop's exits and clamps.
    ReachableInLoops,
}

impl AfterFault {
    /// Whether nothing after a statement is reachable. It is inside this many loops.
    pub(crate) fn ends_list(self, stmt: &StmtKind, loops: u32) -> bool {
        stmt.is_jump() || (stmt.always_faults() && (loops == 0 || self == Self::Unreachable))
    }
}

pub(crate) struct StmtTree<'k> {
    pub(crate) sites: IdMap<Site, SiteInfo<'k>>,
    /// The kernel's own body is the first.
    pub(super) lists: IdMap<List, ListInfo>,
    definitions: IdMap<Value, Option<Site>>,
    labels: IdMap<Label, Option<Site>>,
    after_fault: AfterFault,
    /// How many loops are around the statement that is being added.
    loops: u32,
}

impl<'k> StmtTree<'k> {
    pub(super) fn of(kernel: &'k Kernel, after_fault: AfterFault) -> Self {
        let mut tree = Self {
            sites: Vec::with_capacity(kernel.values.len()).into(),
            lists: IdMap::default(),
            definitions: kernel.values.side_table(None),
            labels: kernel.labels.side_table(None),
            after_fault,
            loops: 0,
        };
        tree.add_list(&kernel.body, None, true);
        tree
    }

    fn add_list(&mut self, body: &'k [Stmt], owner: Option<Site>, mut reachable: bool) -> List {
        let start = Site::new(self.sites.len());
        let list = self.lists.push(ListInfo {
            owner,
            start,
            end: start,
            completes: false,
        });
        for stmt in body {
            reachable = self.add_stmt(stmt, list, reachable) && reachable;
        }
        self.lists[list].end = Site::new(self.sites.len());
        self.lists[list].completes = reachable;
        list
    }

    /// Returns whether control can go on to the next statement.
    fn add_stmt(&mut self, stmt: &'k Stmt, list: List, reachable: bool) -> bool {
        let site = Site::new(self.sites.len());
        self.sites.push(SiteInfo {
            site,
            stmt,
            end: site.next(),
            reachable,
            list,
            lists: [None; 2],
            exits: Vec::new(),
        });
        match stmt.kind {
            StmtKind::Let(value, _) => {
                self.definitions[value] = Some(site);
                return true;
            }
            StmtKind::LoadWide(..) | StmtKind::Assembly(_) => {
                for &value in stmt.kind.defined() {
                    self.definitions[value] = Some(site);
                }
                return true;
            }
            StmtKind::Break(label) if reachable => {
                let target = self.labels[label].expect("a label encloses its breaks");
                let before = site;
                self.sites[target].exits.push(Point { list, before });
                return false;
            }
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => {
                self.labels[label] = Some(site)
            }
            StmtKind::If(..) => {}
            ref other => return !self.after_fault.ends_list(other, self.loops),
        }
        let is_loop = matches!(stmt.kind, StmtKind::Loop(..));
        self.loops += u32::from(is_loop);
        for (at, body) in stmt.kind.bodies().enumerate() {
            let inner = self.add_list(body, Some(site), reachable);
            self.sites[site].lists[at] = Some(inner);
            if !is_loop {
                let end = self.end_of(inner);
                self.sites[site].exits.extend(end);
            }
        }
        self.loops -= u32::from(is_loop);
        self.sites[site].end = Site::new(self.sites.len());
        !self.sites[site].exits.is_empty()
    }

    /// Whether any jump that control can reach leaves a loop.
    pub(crate) fn has_exit(&self, site: Site) -> bool {
        let inside = &self.sites.values().as_slice()[site.index()..self.sites[site].end.index()];
        inside
            .iter()
            .filter(|info| info.reachable)
            .any(|info| match info.stmt.kind {
                StmtKind::Break(label) => self.labels[label] <= Some(site),
                StmtKind::Return => true,
                _ => false,
            })
    }

    pub(super) fn kind(&self, site: Site) -> &'k StmtKind {
        &self.sites[site].stmt.kind
    }

    /// The statements directly in a list that control can reach.
    pub(super) fn members(&self, list: List) -> impl Iterator<Item = Site> {
        let ListInfo { mut start, end, .. } = self.lists[list];
        std::iter::from_fn(move || {
            if start.index() == end.index() || !self.sites[start].reachable {
                return None;
            }
            let member = start;
            start = self.sites[member].end;
            Some(member)
        })
    }

    pub(super) fn before(&self, site: Site) -> Point {
        let (list, before) = (self.sites[site].list, site);
        Point { list, before }
    }

    /// The end of a list, if control can get there.
    pub(super) fn end_of(&self, list: List) -> Option<Point> {
        let before = self.lists[list].end;
        let completes = self.lists[list].completes;
        completes.then_some(Point { list, before })
    }

    /// The statement that defines an operand, unless that is a constant.
    pub(super) fn definition(&self, operand: Operand) -> Option<Site> {
        match operand {
            Operand::Value(value) => self.definitions[value],
            Operand::Const(_) => None,
        }
    }

    /// The operation that defines an operand, unless that is a constant.
    pub(super) fn op(&self, operand: Operand) -> Option<Op> {
        match self.kind(self.definition(operand)?) {
            StmtKind::Let(_, op) => Some(*op),
            _ => None,
        }
    }
}
