//! The graph of what each statement depends on, through data and through control.
//!
//! - A statement depends on those that define its operands.
//! - A read of a variable depends on the writes that can reach it, and any other read of private
//!   memory on every write to that memory. Other memory carries no dependence.
//! - A statement with an effect, or a convergent one, depends on the `if`, block or loop around it,
//!   and on each earlier jump that can skip it. A loop depends on the jumps that leave it.
//! - Nothing depends on a check.
//!
//! Never knows why it is asked: the caller names the sources, or the statements that matter.

use std::collections::HashMap;

use super::outline::{List, Outline, Point, Site};
use super::variables::{Origin, Var, Variables};
use crate::ids::{Id, IdMap};
use crate::ir::{Kernel, Label, Op, StmtKind};

/// The statements come first, then one for each memory, then the joins.
type Node = usize;

pub(crate) struct Dependence<'k> {
    pub(super) kernel: &'k Kernel,
    pub(crate) outline: Outline<'k>,
    pub(super) variables: Variables,
    graph: Graph,
    /// Each reachable convergent statement, with the node that decides whether it runs.
    gates: Vec<(Site, Option<Node>)>,
}

/// How a statement comes to depend on a source.
#[derive(Clone, Copy)]
pub(crate) struct Influence {
    /// The last `if` on the way whose condition does, unless it depends through data alone.
    pub(crate) branch: Option<Site>,
}

/// What [`Dependence::convergent_slice`] finds.
pub(crate) struct ConvergentSlice {
    pub(crate) members: IdMap<Site, bool>,
    /// The convergent operations whose results other members read.
    pub(crate) deciders: IdMap<Site, bool>,
}

/// What depends on some sources.
pub(super) struct Spread {
    /// How each statement does, through its operands or through control.
    pub(super) sites: IdMap<Site, Option<Influence>>,
    /// The convergent statements that do through control, in order.
    pub(super) gated: Vec<(Site, Influence)>,
}

impl<'k> Dependence<'k> {
    pub(crate) fn of(kernel: &'k Kernel) -> Self {
        let outline = Outline::of(kernel);
        let variables = Variables::of(kernel, &outline);
        let mut linker = Linker {
            kernel,
            outline: &outline,
            variables: &variables,
            graph: Graph {
                nodes: outline.sites.len() + kernel.memories.len(),
                edges: Vec::new(),
            },
            joins: HashMap::new(),
            unlinked: Vec::new(),
            gates: Vec::new(),
        };
        linker.list(List::new(0), None);
        linker.link_joins();
        Self {
            kernel,
            graph: linker.graph,
            gates: linker.gates,
            outline,
            variables,
        }
    }

    /// The reachable statements that `wanted` accepts.
    fn select(&self, wanted: impl Fn(&StmtKind) -> bool) -> Vec<Node> {
        let sites = self.outline.sites.iter();
        let sites = sites.filter(|(_, info)| info.reachable && wanted(&info.stmt.kind));
        sites.map(|(site, _)| site.index()).collect()
    }

    /// Which statements depend on an operation that `is_source` accepts.
    pub(crate) fn influenced_by(
        &self,
        is_source: impl Fn(&Op) -> bool,
    ) -> IdMap<Site, Option<Influence>> {
        self.spread(is_source, |_| false).sites
    }

    /// Follows the operations that `is_source` accepts, as far as those that `ends` accepts.
    pub(super) fn spread(
        &self,
        is_source: impl Fn(&Op) -> bool,
        ends: impl Fn(&Op) -> bool,
    ) -> Spread {
        let sources = self.select(|stmt| matches!(stmt, StmtKind::Let(_, op) if is_source(op)));
        let mut influence = vec![None; self.graph.nodes];
        for source in &sources {
            influence[*source] = Some(Influence { branch: None });
        }
        let kind = |node| {
            self.outline
                .sites
                .get(Site::new(node))
                .map(|info| &info.stmt.kind)
        };
        self.graph.search(sources, Towards::Dependents, |from, to| {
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
        Spread {
            gated: gated.collect(),
            sites: influence[..self.outline.sites.len()]
                .iter()
                .copied()
                .collect(),
        }
    }

    /// The reachable statements that `matters` accepts, and all that they depend on. Those alone
    /// are a valid kernel, in which they do what they did.
    pub(crate) fn slice(&self, matters: impl Fn(&StmtKind) -> bool) -> IdMap<Site, bool> {
        let reached = self
            .graph
            .search(self.select(matters), Towards::Inputs, |_, _| true);
        reached.into_iter().take(self.outline.sites.len()).collect()
    }

    /// The reachable convergent statements, and all that decides whether they run. That leaves out
    /// their operands, since a group agrees on a result that can decide whatever those are.
    pub(crate) fn convergent_slice(&self) -> ConvergentSlice {
        let sites = &self.outline.sites;
        let mut deciders = sites.map(|_| false);
        let gates = self.gates.iter().filter_map(|(_, gate)| *gate).collect();
        let reached = self.graph.search(gates, Towards::Inputs, |_, to| {
            let site = Site::new(to);
            let decides = sites
                .get(site)
                .is_some_and(|info| info.stmt.kind.is_convergent());
            if decides {
                deciders[site] = true;
            }
            !decides
        });
        let mut members: IdMap<Site, bool> = reached.into_iter().take(sites.len()).collect();
        self.gates
            .iter()
            .for_each(|(site, _)| members[*site] = true);
        ConvergentSlice { members, deciders }
    }
}

struct Graph {
    nodes: usize,
    /// A node, and one that it depends on.
    edges: Vec<(Node, Node)>,
}

#[derive(Clone, Copy)]
enum Towards {
    Inputs,
    Dependents,
}

impl Graph {
    fn link(&mut self, node: Node, input: Option<Node>) {
        if let Some(input) = input {
            self.edges.push((node, input));
        }
    }

    fn join(&mut self, inputs: impl IntoIterator<Item = Node>) -> Node {
        let node = self.nodes;
        self.nodes += 1;
        self.edges
            .extend(inputs.into_iter().map(|input| (node, input)));
        node
    }

    /// Which nodes the starts lead to. `found` gets each edge to a node that is not reached yet,
    /// nearest first, and says whether to follow it.
    fn search(
        &self,
        starts: Vec<Node>,
        towards: Towards,
        mut found: impl FnMut(Node, Node) -> bool,
    ) -> Vec<bool> {
        // Each node's edges form a linked list.
        let (mut first, mut links) = (vec![None; self.nodes], Vec::with_capacity(self.edges.len()));
        for &(node, input) in &self.edges {
            let (from, to) = match towards {
                Towards::Inputs => (node, input),
                Towards::Dependents => (input, node),
            };
            links.push((to, first[from].replace(links.len())));
        }
        let mut reached = vec![false; self.nodes];
        starts.iter().for_each(|start| reached[*start] = true);
        let mut queue = std::collections::VecDeque::from(starts);
        while let Some(from) = queue.pop_front() {
            let mut link = first[from];
            while let Some(at) = link {
                let to;
                (to, link) = links[at];
                if !reached[to] && found(from, to) {
                    reached[to] = true;
                    queue.push_back(to);
                }
            }
        }
        reached
    }
}

/// The jumps that leave a list for one target, which is `None` for the end of the kernel.
struct Escape {
    target: Option<Label>,
    node: Node,
}

struct Linker<'a> {
    kernel: &'a Kernel,
    outline: &'a Outline<'a>,
    variables: &'a Variables,
    graph: Graph,
    /// The nodes at which several writes of a variable meet.
    joins: HashMap<(Var, Origin), Node>,
    /// Places that feed such a node, and that nothing has searched from yet.
    unlinked: Vec<(Node, Var, Point)>,
    gates: Vec<(Site, Option<Node>)>,
}

impl Linker<'_> {
    fn list(&mut self, list: List, owner: Option<Node>) -> Vec<Escape> {
        let (mut control, mut escapes) = (owner, Vec::new());
        for site in self.outline.members(list) {
            self.data(site);
            if self.outline.kind(site).is_convergent() {
                self.gates.push((site, control));
            }
            match *self.outline.kind(site) {
                StmtKind::Let(_, op) if !op.writes() && !op.is_convergent() => {}
                StmtKind::Break(label) => self.jump(site, Some(label), owner, &mut escapes),
                StmtKind::Return => self.jump(site, None, owner, &mut escapes),
                _ => {
                    self.graph.link(site.index(), control);
                    for escape in self.inside(site) {
                        control = Some(self.graph.join(control.into_iter().chain([escape.node])));
                        match escapes.iter_mut().find(|old| old.target == escape.target) {
                            Some(old) => old.node = self.graph.join([old.node, escape.node]),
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
        for list in self.outline.sites[site].lists.into_iter().flatten() {
            escapes.append(&mut self.list(list, Some(site.index())));
        }
        let stmt = self.outline.kind(site);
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

    fn data(&mut self, site: Site) {
        let (stmt, node) = (self.outline.kind(site), site.index());
        stmt.for_each_operand(|operand| {
            let definition = self.outline.definition(operand);
            self.graph.link(node, definition.map(Site::index));
        });
        if let StmtKind::Let(_, Op::Get(local)) = *stmt {
            return self.read(node, local.into(), self.outline.before(site));
        }
        let Some(at) = stmt
            .address()
            .filter(|at| self.kernel.is_private(at.memory))
        else {
            return;
        };
        let (reads, writes) = match stmt {
            StmtKind::Let(_, op) => (true, op.writes()),
            _ => (false, true),
        };
        let memory = self.outline.sites.len() + at.memory.index();
        match self.variables.at(at) {
            Some(var) if reads => self.read(node, var, self.outline.before(site)),
            Some(_) => {}
            None => {
                self.graph.link(node, reads.then_some(memory));
                self.graph.link(memory, writes.then_some(node));
            }
        }
    }

    /// Makes `node` depend on what `var` holds at `point`.
    fn read(&mut self, node: Node, var: Var, point: Point) {
        let (outline, origin) = (
            self.outline,
            self.variables.origin(self.outline, var, point),
        );
        let input = match origin {
            Origin::Start => return,
            Origin::Write(site) => site.index(),
            Origin::After(site) | Origin::Around(site) => {
                *self.joins.entry((var, origin)).or_insert_with(|| {
                    let (join, info) = (self.graph.join([]), &outline.sites[site]);
                    let mut feed = |point: Point| self.unlinked.push((join, var, point));
                    if origin == Origin::After(site) {
                        info.exits.iter().copied().for_each(feed);
                    } else {
                        feed(outline.before(site));
                        info.lists[0]
                            .and_then(|body| outline.end_of(body))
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
