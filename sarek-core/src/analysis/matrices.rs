//! Infers which values, locals and private arrays hold [matrix](crate::ir::MatrixType) handles.
//!
//! Each move, such as `set $0 %5`, puts its two sides in one class of a union-find structure. Each
//! matrix operation then gives a type to the classes of its operands and its result. Any other use
//! of a handle, such as a shuffle, is a [`Misuse`].

use super::dependence::Dependence;
use super::uniformity::divergence;
use crate::collections::{CollectVec, SortedSet};
use crate::ids::Id;
use crate::ir::{
    Group, Kernel, Local, MatrixType, Memory, Op, Operand, Order, Role, Span, Stmt, StmtKind,
    contains, walk,
};

/// Whether the kernel has a matrix operation.
pub fn has_matrices(kernel: &Kernel) -> bool {
    contains(&kernel.body, |stmt| stmt.matrix().is_some())
}

/// The type of every matrix that the kernel makes, in order.
pub fn matrix_types(kernel: &Kernel) -> Vec<MatrixType> {
    let mut types = SortedSet::new();
    walk(&kernel.body, &mut |stmt| {
        if let Some(ty) = stmt.kind.matrix() {
            types.insert(ty);
        }
    });
    types.into_iter().collect_vec()
}

/// What is wrong with a statement's use of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misuse {
    /// It goes where only a number can: to memory that threads share, or to another thread.
    Escapes,
    /// It is a load, and one in the other order gives its result to the same variable.
    TwoOrders,
    /// An operand may differ between the threads of a subgroup.
    Differs,
}

/// Every misuse, in order. A kernel that has one must not be compiled.
pub fn matrix_misuses(kernel: &Kernel) -> Vec<(Span, Misuse)> {
    if !has_matrices(kernel) {
        return Vec::new();
    }
    let matrices = Matrices::of(kernel);
    let dependence = Dependence::of(kernel);
    let differs = divergence(&dependence, Group::Subgroup);
    let misuses = dependence.tree.sites.iter().filter_map(|(site, info)| {
        let Stmt { kind, span } = info.stmt;
        let misuse = match *kind {
            StmtKind::Let(value, Op::MatrixLoad(ty, order, ..))
                if ty.role != Role::C && matrices.order(value.into()) != order =>
            {
                Misuse::TwoOrders
            }
            _ if kind.matrix().is_some() => differs[site].map(|_| Misuse::Differs)?,
            _ => matrices.escapes(kernel, kind).then_some(Misuse::Escapes)?,
        };
        Some((*span, misuse))
    });
    misuses.collect_vec()
}

/// Something that can hold a matrix.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Operand(Operand),
    Local(Local),
    Memory(Memory),
}

/// The two sides of a statement that only moves a value, and a selection's other source.
fn moved(kernel: &Kernel, stmt: &StmtKind) -> Option<(Holder, Holder, Option<Holder>)> {
    use Holder::{Local, Memory, Operand};
    let is_private = stmt
        .address()
        .is_some_and(|at| kernel.is_private(at.memory));
    Some(match *stmt {
        StmtKind::Set(local, a) => (Local(local), Operand(a), None),
        StmtKind::Store(at, a) if is_private => (Memory(at.memory), Operand(a), None),
        StmtKind::Let(value, Op::Get(local)) => (Operand(value.into()), Local(local), None),
        StmtKind::Let(value, Op::Load(at)) if is_private => {
            (Operand(value.into()), Memory(at.memory), None)
        }
        StmtKind::Let(value, Op::Select(_, a, b)) => {
            (Operand(value.into()), Operand(a), Some(Operand(b)))
        }
        _ => return None,
    })
}

/// Holders that pass values to each other form a class, which has one type. The default has none.
#[derive(Default)]
pub(crate) struct Matrices {
    /// Where the locals and the memories start, after the values.
    starts: [usize; 2],
    /// Each holder's parent in the union-find forest. A root is its own.
    parents: Vec<usize>,
    types: Vec<Option<MatrixType>>,
    /// The order of each class's first load.
    orders: Vec<Option<Order>>,
}

impl Matrices {
    pub fn of(kernel: &Kernel) -> Self {
        if !has_matrices(kernel) {
            return Self::default();
        }
        let starts = [
            kernel.values.len(),
            kernel.values.len() + kernel.locals.len(),
        ];
        let count = starts[1] + kernel.memories.len();
        let mut this = Self {
            starts,
            parents: (0..count).collect_vec(),
            types: vec![None; count],
            orders: vec![None; count],
        };
        walk(&kernel.body, &mut |stmt| {
            if let Some((to, from, other)) = moved(kernel, &stmt.kind) {
                [from]
                    .into_iter()
                    .chain(other)
                    .for_each(|from| this.join(to, from));
            }
        });
        walk(&kernel.body, &mut |stmt| this.learn(&stmt.kind));
        this
    }

    /// A constant has no class: it stands for a matrix that is never used.
    #[inline(never)]
    fn class(&self, holder: Holder) -> Option<usize> {
        let mut at = match holder {
            Holder::Operand(operand) => operand.value()?.index(),
            Holder::Local(local) => self.starts[0] + local.index(),
            Holder::Memory(memory) => self.starts[1] + memory.index(),
        };
        while *self.parents.get(at)? != at {
            at = self.parents[at];
        }
        Some(at)
    }

    fn join(&mut self, a: Holder, b: Holder) {
        if let Some((a, b)) = self.class(a).zip(self.class(b)) {
            // A variable outlasts the values that pass through it, so as the root it keeps paths
            // short.
            self.parents[a.min(b)] = a.max(b);
        }
    }

    fn learn(&mut self, stmt: &StmtKind) {
        let mut note = |operand: Operand, ty, order: Option<Order>| {
            if let Some(class) = self.class(Holder::Operand(operand)) {
                self.types[class] = Some(ty);
                self.orders[class] = self.orders[class].or(order);
            }
        };
        match *stmt {
            StmtKind::Let(value, Op::MatrixFill(ty, _)) => note(value.into(), ty, None),
            StmtKind::Let(value, Op::MatrixLoad(ty, order, ..)) => {
                note(value.into(), ty, Some(order))
            }
            StmtKind::Let(value, Op::MatrixMulAdd(ty, a, b, c)) => {
                let [of_a, of_b, of_c] = ty.product();
                for (operand, ty) in [(a, of_a), (b, of_b), (c, of_c), (value.into(), of_c)] {
                    note(operand, ty, None);
                }
            }
            StmtKind::MatrixStore(ty, .., matrix) => note(matrix, ty, None),
            _ => {}
        }
    }

    /// The type of the matrices that it holds, if it holds any.
    pub fn ty(&self, holder: Holder) -> Option<MatrixType> {
        self.types[self.class(holder)?]
    }

    /// The type of the matrix that an operand is, if it is one.
    pub fn of_operand(&self, operand: impl Into<Operand>) -> Option<MatrixType> {
        self.ty(Holder::Operand(operand.into()))
    }

    /// The order in which a matrix was loaded. One that is only filled has both.
    pub fn order(&self, matrix: Operand) -> Order {
        let order = self
            .class(Holder::Operand(matrix))
            .and_then(|class| self.orders[class]);
        order.unwrap_or(Order::RowMajor)
    }

    /// The type of the matrix that a statement only moves, if it does.
    pub fn moved_by(&self, kernel: &Kernel, stmt: &StmtKind) -> Option<MatrixType> {
        self.ty(moved(kernel, stmt)?.0)
    }

    fn escapes(&self, kernel: &Kernel, stmt: &StmtKind) -> bool {
        let mut has_matrix = stmt
            .defined()
            .iter()
            .any(|value| self.of_operand(*value).is_some());
        stmt.for_each_operand(|operand| has_matrix |= self.of_operand(operand).is_some());
        has_matrix && moved(kernel, stmt).is_none()
    }
}
