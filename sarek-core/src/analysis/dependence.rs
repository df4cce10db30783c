//! The program dependence graph: what each statement depends on, through data and through control.
//!
//! - A statement depends on those that define its operands.
//! - A read of a variable depends on the writes that can reach it. Where several meet, a join node
//!   stands for them, as a phi node would. Any other read of private memory depends on every write
//!   to that memory. Other memory carries no dependence.
//! - A statement with an effect, or a convergent one, depends on the `if`, block or loop around it,
//!   and on each earlier jump that can skip it. A loop depends on the jumps that leave it.
//! - Nothing depends on a check.
//!
//! A backward slice of the graph gives dead-code elimination and the skeleton of fault lowering. A
//! forward slice gives the uniformity analysis.

use super::tree::{AfterFault, List, Point, Site, StmtTree};
use super::variables::{Origin, Var, Variables};
use crate::collections::{CollectVec, HashedMap};
use crate::ids::{Id, IdMap};
use crate::ir::{Kernel, Label, Op, StmtKind};

/// The statements come first, then one for each memory, then the joins.
type Node = usize;

pub(crate) struct Dependence<'k> {
    pub(super) kernel: &'k Kernel,
    pub(crate) tree: StmtTree<'k>,
    pub(super) variables: Variables,
    graph: Graph,
    /// Each reachable convergent statement, with the node that decides whether it runs.
    gates: Vec<(Site, Option<Node>)>,
}

/// Why a statement is in a forward slice.
#[derive(Clone, Copy)]
pub(crate) struct Influence {
    /// The last `if` on the path from the source, or `None` if the path has only data dependences.
    pub(crate) branch: Option<Site>,
}

/// What [`Dependence::convergent_slice`] finds.
pub(crate) struct ConvergentSlice {
    pub(crate) members: IdMap<Site, bool>,
    /// The convergent operations whose results other members read.
    pub(crate) deciders: IdMap<Site, bool>,
}

/// A forward slice: what depends on some sources.
pub(super) struct Spread {
    /// Why each statement is in the slice, if it is.
    pub(super) sites: IdMap<Site, Option<Influence>>,
    /// The convergent statements whose control depends on a source, in order.
    pub(super) gated: Vec<(Site, Influence)>,
}

impl<'k> Dependence<'k> {
    pub(crate) fn of(kernel: &'k Kernel) -> Self {
        Self::with(kernel, AfterFault::Unreachable)
    }

    pub(crate) fn with(kernel: &'k Kernel, after_fault: AfterFault) -> Self {
        let tree = StmtTree::of(kernel, after_fault);
        let variables = Variables::of(kernel, &tree);
        let mut linker = Linker {
            kernel,
            tree: &tree,
            variables: &variables,
            graph: Graph::new(tree.sites.len() + kernel.memories.len()),
            joins: HashedMap::default(),
            unlinked: Vec::new(),
            gates: Vec::new(),
        };
        linker.list(List::new(0), None);
        linker.link_joins();
        Self {
            kernel,
            graph: linker.graph,
            gates: linker.gates,
            tree,
            variables,
        }
    }

    /// The reachable statements that `wanted` accepts.
    fn select(&self, wanted: &dyn Fn(&StmtKind) -> bool) -> Vec<Node> {
        let mut nodes = Vec::new();
        for info in self.tree.sites.values() {
            if info.reachable && wanted(&info.stmt.kind) {
                nodes.push(info.site.index());
            }
        }
        nodes
    }

    /// Which statements depend on an operation that `is_source` accepts.
    pub(crate) fn influenced_by(
        &self,
        is_source: impl Fn(&Op) -> bool,
    ) -> IdMap<Site, Option<Influence>> {
        self.spread(&is_source, &|_| false).sites
    }

    /// Follows the operations that `is_source` accepts, as far as those that `ends` accepts.
    pub(super) fn spread(
        &self,
        is_source: &dyn Fn(&Op) -> bool,
        ends: &dyn Fn(&Op) -> bool,
    ) -> Spread {
        let sources = self.select(&|stmt| matches!(stmt, StmtKind::Let(_, op) if is_source(op)));
        let mut influence = [None].repeat(self.graph.first.len());
        for source in &sources {
            influence[*source] = Some(Influence { branch: None });
        }
        let kind = |node| {
            self.tree
                .sites
                .get(Site::new(node))
                .map(|info| &info.stmt.kind)
        };
        self.graph.reversed().search(sources, &mut |from, to| {
            influence[to] = match (kind(from), kind(to)) {
                (_, Some(StmtKind::Let(_, op))) if ends(op) => return false,
                (Some(StmtKind::Let(..)), Some(StmtKind::If(..))) => Some(Influence {
                    branch: Some(Site::new(to)),
                }),
                _ => influence[from],
            };
            true
        });
        let gates = self.gates.iter();
        let gated = gates.filter_map(|&(site, gate)| Some((site, influence[gate?]?)));
        let gated = gated.collect_vec();
        Spread {
            gated,
            sites: self.of_sites(influence),
        }
    }

    /// A backward slice: the reachable statements that `matters` accepts, and all that they depend
    /// on. Those alone are a valid kernel, in which they do what they did.
    pub(crate) fn slice(&self, matters: impl Fn(&StmtKind) -> bool) -> IdMap<Site, bool> {
        self.of_sites(self.graph.search(self.select(&matters), &mut |_, _| true))
    }

    /// The statements' part of a table of nodes.
    fn of_sites<T>(&self, mut nodes: Vec<T>) -> IdMap<Site, T> {
        nodes.truncate(self.tree.sites.len());
        nodes.into()
    }

    /// The reachable convergent statements, and all that decides whether they run. That leaves out
    /// their operands, since a group agrees on a result that can decide whatever those are.
    pub(crate) fn convergent_slice(&self) -> ConvergentSlice {
        let sites = &self.tree.sites;
        let mut deciders = sites.side_table(false);
        let gates = self
            .gates
            .iter()
            .filter_map(|(_, gate)| *gate)
            .collect_vec();
        let reached = self.graph.search(gates, &mut |_, to| {
            let site = Site::new(to);
            let decides = sites
                .get(site)
                .is_some_and(|info| info.stmt.kind.is_convergent());
            if decides {
                deciders[site] = true;
            }
            !decides
        });
        let mut members = self.of_sites(reached);
        self.gates
            .iter()
            .for_each(|(site, _)| members[*site] = true);
        ConvergentSlice { members, deciders }
    }
}

/// Adjacency lists, each linked through one table of edges.
struct Graph {
    /// Each node's newest edge.
    first: Vec<usize>,
    edges: Vec<Edge>,
}

/// An edge from a node to one that it depends on.
struct Edge {
    from: Node,
    to: Node,
    /// The next edge of `from`.
    next: usize,
}

/// The end of an adjacency list.
const NO_EDGE: usize = usize::MAX;

impl Graph {
    fn new(nodes: usize) -> Self {
        Self {
            first: [NO_EDGE].repeat(nodes),
            edges: Vec::with_capacity(2 * nodes),
        }
    }

    #[inline(never)]
    fn link(&mut self, from: Node, to: Option<Node>) {
        if let Some(to) = to {
            let first = &mut self.first.as_mut_slice()[from];
            let next = *first;
            *first = self.edges.len();
            self.edges.push(Edge { from, to, next });
        }
    }

    /// A new node that depends on these two.
    fn join(&mut self, a: Option<Node>, b: Option<Node>) -> Node {
        let node = self.first.len();
        self.first.push(NO_EDGE);
        self.link(node, a);
        self.link(node, b);
        node
    }

    /// The graph whose edges go from each node to those that depend on it.
    fn reversed(&self) -> Self {
        let mut reversed = Self::new(self.first.len());
        for edge in &self.edges {
            reversed.link(edge.to, Some(edge.from));
        }
        reversed
    }

    /// Which nodes a breadth-first search reaches from those in `queue`. `follows` gets each edge
    /// to a node that is not reached yet.
    #[inline(never)]
    fn search(
        &self,
        mut queue: Vec<Node>,
        follows: &mut dyn FnMut(Node, Node) -> bool,
    ) -> Vec<bool> {
        let first = self.first.as_slice();
        let edges = self.edges.as_slice();
        let mut all = vec![false; first.len()];
        let reached = all.as_mut_slice();
        for start in &queue {
            reached[*start] = true;
        }
        let mut head = 0;
        while head < queue.len() {
            let mut edge = first[queue.as_slice()[head]];
            while edge != NO_EDGE {
                let Edge { from, to, next } = edges[edge];
                if !reached[to] && follows(from, to) {
                    reached[to] = true;
                    queue.push(to);
                }
                edge = next;
            }
            head += 1;
        }
        all
    }
}

/// The jumps that leave a list for one target, which is `None` for the end of the kernel.
struct Escape {
    target: Option<Label>,
    node: Node,
}

struct Linker<'a> {
    kernel: &'a Kernel,
    tree: &'a StmtTree<'a>,
    variables: &'a Variables,
    graph: Graph,
    /// The nodes at which several writes of a variable meet.
    joins: HashedMap<(Var, Origin), Node>,
    /// Places that feed such a node, and that nothing has searched from yet.
    unlinked: Vec<(Node, Var, Point)>,
    gates: Vec<(Site, Option<Node>)>,
}

impl Linker<'_> {
    #[inline(never)]
    fn list(&mut self, list: List, owner: Option<Node>) -> Vec<Escape> {
        let (mut control, mut escapes) = (owner, Vec::new());
        for site in self.tree.members(list) {
            let stmt = self.tree.kind(site);
            self.data(site, stmt);
            let is_convergent = stmt.is_convergent();
            if is_convergent {
                self.gates.push((site, control));
            }
            match *stmt {
                StmtKind::Let(_, ref op) if !op.writes() && !is_convergent => {}
                StmtKind::Break(label) => self.jump(site, Some(label), owner, &mut escapes),
                StmtKind::Return => self.jump(site, None, owner, &mut escapes),
                _ => {
                    self.graph.link(site.index(), control);
                    if !stmt.has_bodies() {
                        continue;
                    }
                    for escape in self.inside(site) {
                        control = Some(self.graph.join(control, Some(escape.node)));
                        match escapes.iter_mut().find(|old| old.target == escape.target) {
                            Some(old) => {
                                old.node = self.graph.join(Some(old.node), Some(escape.node))
                            }
                            None => escapes.push(escape),
                        }
                    }
                }
            }
        }
        escapes
    }

    /// A jump ends its list, so it stands for the earlier ones that have its target: a thread gets
    /// there whether or not it takes them.
    fn jump(
        &mut self,
        site: Site,
        target: Option<Label>,
        owner: Option<Node>,
        escapes: &mut Vec<Escape>,
    ) {
        let node = site.index();
        escapes.retain(|escape| escape.target != target);
        self.graph.link(node, owner);
        for escape in &*escapes {
            self.graph.link(node, Some(escape.node));
        }
        escapes.push(Escape { target, node });
    }

    /// Links what is inside a statement, and returns the jumps that go past its end.
    fn inside(&mut self, site: Site) -> Vec<Escape> {
        let mut escapes = Vec::new();
        for list in self.tree.sites[site].lists.into_iter().flatten() {
            escapes.append(&mut self.list(list, Some(site.index())));
        }
        let stmt = self.tree.kind(site);
        if let StmtKind::Loop(..) = stmt {
            for escape in &escapes {
                self.graph.link(site.index(), Some(escape.node));
            }
        }
        if let StmtKind::Block(label, _) | StmtKind::Loop(label, ..) = *stmt {
            escapes.retain(|escape| escape.target != Some(label));
        }
        escapes
    }

    fn data(&mut self, site: Site, stmt: &StmtKind) {
        let node = site.index();
        stmt.for_each_operand(|operand| {
            if let Some(definition) = self.tree.definition(operand) {
                self.graph.link(node, Some(definition.index()));
            }
        });
        if let StmtKind::Let(_, Op::Get(local)) = *stmt {
            return self.read(node, local.into(), self.tree.before(site));
        }
        let at = match stmt.address() {
            Some(at) if self.kernel.is_private(at.memory) => at,
            _ => return,
        };
        let (reads, writes) = match stmt {
            StmtKind::Let(_, op) => (true, op.writes()),
            _ => (false, true),
        };
        let memory = self.tree.sites.len() + at.memory.index();
        match self.variables.at(at) {
            Some(var) if reads => self.read(node, var, self.tree.before(site)),
            Some(_) => {}
            None => {
                self.graph.link(node, reads.then_some(memory));
                self.graph.link(memory, writes.then_some(node));
            }
        }
    }

    /// Makes `node` depend on what `var` holds at `point`.
    fn read(&mut self, node: Node, var: Var, point: Point) {
        let tree = self.tree;
        let origin = self.variables.origin(self.tree, var, point);
        let input = match origin {
            Origin::Start => return,
            Origin::Write(site) => site.index(),
            Origin::After(site) | Origin::Around(site) => {
                *self.joins.get_or_insert_with((var, origin), || {
                    let join = self.graph.join(None, None);
                    let info = &tree.sites[site];
                    let mut feed = |point: Point| self.unlinked.push((join, var, point));
                    if origin == Origin::After(site) {
                        info.exits.iter().copied().for_each(feed);
                    } else {
                        feed(tree.before(site));
                        info.lists[0]
                            .and_then(|body| tree.end_of(body))
                            .into_iter()
                            .for_each(feed);
                    }
                    join
                })
            }
        };
        self.graph.link(node, Some(input));
    }

    fn link_joins(&mut self) {
        while let Some((join, var, point)) = self.unlinked.pop() {
            self.read(join, var, point);
        }
    }
}
