//! What a Rust value is while IR is generated: a tree with the IR's scalars at its leaves.
//!
//! The IR has no aggregates and no pointers. So a struct is a tree, a variable is a tree of locals and
//! columns of memory, and a reference is a subtree together with the indices that lead into it:
//!
//! ```text
//! Some((a, 2))           Fields[tag 1, Absent, Fields[Fields[%a, 2]]]
//! let mut p: Point       Fields[Local(p_x), Local(p_y)]
//! &points[i].y           Pointer(the column of `y`, at the indices [%i])
//! ```

use std::rc::Rc;

use sarek_core::ir::{Const, Local, Memory, Operand, Scalar};

use super::Flow;
use crate::typeck::Ty;

sarek_core::ids! {
    /// Storage for a reference.
    pub struct SlotId;
}

/// A value, or storage for one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value(Rc<(ValueKind, Purity)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purity {
    /// A compile-time constant, which any kernel can use.
    Constant,
    /// Immutable, but made of SSA values, which are usable only where their definitions dominate.
    Computed,
    /// Locals or memory, whose contents have to be loaded.
    Stored,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The fields of a variant that is not the current one.
    Absent,
    Scalar(Operand),
    /// A whole string literal. Any other `str` is a slice of bytes.
    Text(Rc<str>),
    Pointer(Place),
    /// What a `&dyn` or a function pointer points to: a value or its storage, with its real type.
    Erased(Ty, Value),
    /// A tuple, a struct or a closure's captures. An enum has its variant's position, and then the
    /// fields of each variant.
    Fields(Vec<Value>),
    /// An array that is not in memory, because it is constant or holds references; or one in a `#[soa]`
    /// element, whose own elements each have their columns.
    List(Vec<Value>),
    Repeat(Value, u32),
    /// An array that never changes, through a pointer to it.
    View(Value),
    /// Inside a closure, a variable of which only some fields are captured: where each field is.
    Captured(Vec<Place>),
    Local(Local),
    Slot(SlotId),
    /// An array in memory, with one column for each scalar of its element.
    Array(Value, u32),
    Column(Column),
}

/// One scalar of every element of an array in memory.
#[derive(Debug, PartialEq, Eq)]
pub struct Column {
    pub memory: Memory,
    pub ty: Scalar,
    /// For an enum's tag in memory that may hold any bits, the last variant's position.
    pub last_variant: Option<u32>,
    /// In scalars, as are the strides.
    pub offset: u64,
    /// One for each array around it, outermost first.
    pub strides: Vec<u64>,
}

/// Where a value lives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// What the place may be. There are several if that is decided at run time.
    pub referents: Vec<Referent>,
    /// For a slice, its part of the array that each referent is.
    pub window: Option<Window>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window<T = Operand> {
    pub start: T,
    pub len: T,
}

/// One of the things that a place may be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Referent {
    /// Whether the place is this one.
    pub guard: Operand,
    pub value: Value,
    /// One for each [`ValueKind::Array`] above the node.
    pub indices: Vec<Operand>,
    /// Whether it is memory that nothing changes.
    pub frozen: bool,
}

impl Value {
    pub fn new(kind: ValueKind) -> Self {
        let of_operand = |operand: &Operand| match operand {
            Operand::Const(_) => Purity::Constant,
            Operand::Value(_) => Purity::Computed,
        };
        let purity = match &kind {
            ValueKind::Absent | ValueKind::Text(_) => Purity::Constant,
            ValueKind::Scalar(operand) => of_operand(operand),
            ValueKind::Fields(parts) | ValueKind::List(parts) => {
                let purities = parts.iter().map(Self::purity);
                purities.fold(Purity::Constant, Purity::max)
            }
            ValueKind::Repeat(part, _) | ValueKind::View(part) | ValueKind::Erased(_, part) => {
                part.purity()
            }
            ValueKind::Pointer(Place { referents, window }) => {
                let bounds = window.iter().flat_map(|it| [&it.start, &it.len]);
                let of_referent = |it: &Referent| it.value.purity().max(of_operand(&it.guard));
                let all = referents
                    .iter()
                    .map(of_referent)
                    .chain(bounds.map(of_operand));
                all.fold(Purity::Constant, Purity::max)
                    .min(Purity::Computed)
            }
            ValueKind::Captured(_)
            | ValueKind::Local(_)
            | ValueKind::Slot(_)
            | ValueKind::Array(..)
            | ValueKind::Column(_) => Purity::Stored,
        };
        Self(Rc::new((kind, purity)))
    }

    pub fn absent() -> Self {
        Self::new(ValueKind::Absent)
    }

    pub fn unit() -> Self {
        Self::fields([])
    }

    pub fn fields(fields: impl Into<Vec<Self>>) -> Self {
        Self::new(ValueKind::Fields(fields.into()))
    }

    pub(super) fn try_fields(fields: impl Iterator<Item = Flow<Self>>) -> Flow<Self> {
        fields.collect::<Flow<Vec<_>>>().map(Self::fields)
    }

    /// One variant of an enum that has `count` of them.
    pub fn variant(count: usize, variant: u32, fields: impl Into<Vec<Self>>) -> Self {
        let mut parts = vec![Self::absent(); count + 1];
        parts[0] = Operand::from(variant).into();
        parts[variant as usize + 1] = Self::fields(fields);
        Self::fields(parts)
    }

    /// A constant array of bytes.
    pub fn bytes(bytes: &[u8]) -> Self {
        let bytes = bytes.iter().map(|byte| Operand::from(*byte).into());
        Self::new(ValueKind::List(bytes.collect()))
    }

    pub fn none() -> Self {
        Self::variant(2, 0, [])
    }

    pub fn some(payload: Self) -> Self {
        Self::variant(2, 1, [payload])
    }

    /// What a `Some` holds.
    pub fn payload(&self) -> Self {
        self.field(2).field(0)
    }

    pub fn kind(&self) -> &ValueKind {
        &self.0.0
    }

    pub fn purity(&self) -> Purity {
        self.0.1
    }

    /// The constant, if the value is a scalar one.
    pub fn scalar(&self) -> Option<Const> {
        match self.kind() {
            ValueKind::Scalar(operand) => operand.constant(),
            _ => None,
        }
    }

    /// One of its [`ValueKind::Fields`].
    pub fn field(&self, at: usize) -> Self {
        match self.kind() {
            ValueKind::Fields(fields) => fields[at].clone(),
            _ => Self::absent(),
        }
    }

    /// Whether it is, or holds, a reference.
    pub fn has_pointers(&self) -> bool {
        match self.kind() {
            ValueKind::Pointer(_) | ValueKind::Slot(_) => true,
            ValueKind::Fields(parts) | ValueKind::List(parts) => {
                parts.iter().any(Self::has_pointers)
            }
            ValueKind::Repeat(part, _) => part.has_pointers(),
            _ => false,
        }
    }

    /// Calls `f` on each column of memory in this storage.
    pub fn for_each_column(&self, f: &mut dyn FnMut(&Column)) {
        match self.kind() {
            ValueKind::Column(column) => f(column),
            ValueKind::Array(element, _) | ValueKind::Repeat(element, _) => {
                element.for_each_column(f)
            }
            ValueKind::Fields(parts) | ValueKind::List(parts) => {
                parts.iter().for_each(|part| part.for_each_column(f))
            }
            _ => {}
        }
    }

    /// Whether it is a list that can be neither a table nor an array in memory.
    pub fn is_scattered(&self) -> bool {
        matches!(self.kind(), ValueKind::List(_))
            && (self.purity() != Purity::Constant || self.has_pointers())
    }

    /// The value as a place of its own.
    pub fn place(self) -> Place {
        let referent = Referent {
            guard: true.into(),
            value: self,
            indices: Vec::new(),
            frozen: false,
        };
        Place {
            referents: vec![referent],
            window: None,
        }
    }
}

impl From<Operand> for Value {
    fn from(operand: Operand) -> Self {
        Self::new(ValueKind::Scalar(operand))
    }
}

impl Place {
    /// The same elements, as the slice of `len` from `start` on.
    pub fn sliced(mut self, start: Operand, len: Operand) -> Self {
        self.window = Some(Window { start, len });
        self
    }

    /// A reference to it.
    pub fn pointer(self) -> Value {
        Value::new(ValueKind::Pointer(self))
    }

    pub fn field(&self, at: usize) -> Self {
        if let Some(ValueKind::Captured(fields)) = self.only().map(|referent| referent.value.kind())
        {
            return fields.get(at).cloned().unwrap_or_else(|| Self::among([]));
        }
        let field = |referent: &Referent| Referent {
            value: referent.value.field(at),
            ..referent.clone()
        };
        Self::among(self.referents.iter().map(field))
    }

    /// The place that is one of `referents`. Those in a variant that is not current cannot be it.
    pub fn among(referents: impl IntoIterator<Item = Referent>) -> Self {
        let is_possible = |referent: &Referent| {
            !matches!(referent.value.kind(), ValueKind::Absent) && referent.guard != false.into()
        };
        Self {
            referents: referents.into_iter().filter(is_possible).collect(),
            window: None,
        }
    }

    /// The same place, which from here on nothing changes.
    pub fn frozen(mut self) -> Self {
        for referent in &mut self.referents {
            referent.frozen = true;
        }
        self
    }

    /// Its referent, if that is certain.
    pub fn only(&self) -> Option<&Referent> {
        self.referents
            .first()
            .filter(|referent| self.referents.len() == 1 && referent.guard == true.into())
    }
}
