//! The types of generated values. All are `Copy`, and none holds a reference.

use std::fmt;

use crate::scope::Generator;

pub const INTS: [&str; 10] = [
    "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "isize",
];
pub const U32: Ty = Ty::Int("u32");
pub const USIZE: Ty = Ty::Int("usize");
pub const F32: Ty = Ty::Float("f32");
pub const F64: Ty = Ty::Float("f64");

/// Longer than the arrays that are copied without a loop.
const LONG: usize = 33;

/// The named ones are declared in the harness's `support` module.
#[derive(Clone, PartialEq)]
pub enum Ty {
    Bool,
    Int(&'static str),
    Float(&'static str),
    /// `f16` or `bf16`. Neither has literals or casts, so neither counts as a number.
    Half(&'static str),
    Ordering,
    Level,
    Tuple(Vec<Ty>),
    Array(Box<Ty>, usize),
    /// Only ever the type of a place.
    Slice(Box<Ty>),
    Option(Box<Ty>),
    Pair(Box<[Ty; 2]>),
    Either(Box<[Ty; 2]>),
    /// Of a number.
    Vector(Box<Ty>, usize),
}

impl Ty {
    pub fn is_int(&self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Int(name) | Self::Float(name) if !name.starts_with('u'))
    }

    /// A number's width.
    pub fn bits(&self) -> u32 {
        self.to_string()[1..].parse().unwrap_or(64)
    }

    /// The integer type of the same width.
    pub fn with_sign(&self, signed: bool) -> Self {
        let name = self.to_string();
        let twin = INTS
            .iter()
            .find(|twin| twin[1..] == name[1..] && twin.starts_with('i') == signed);
        Self::Int(twin.expect("a number has a twin"))
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Tuple(fields) => fields,
            Self::Pair(two) | Self::Either(two) => &two[..],
            Self::Array(one, _) | Self::Slice(one) | Self::Option(one) | Self::Vector(one, _) => {
                std::slice::from_ref(one)
            }
            _ => &[],
        }
    }

    /// Whether it, or a type inside it, is `wanted`.
    pub fn holds(&self, wanted: &dyn Fn(&Self) -> bool) -> bool {
        wanted(self) || self.parts().iter().any(|part| part.holds(wanted))
    }

    pub fn is_ord(&self) -> bool {
        !self.holds(&|ty| matches!(ty, Self::Float(_) | Self::Half(_)))
    }

    pub fn has_default(&self) -> bool {
        !self.holds(&|ty| matches!(ty, Self::Ordering | Self::Vector(..) | Self::Array(_, LONG)))
    }

    pub fn option(&self) -> Self {
        Self::Option(self.clone().into())
    }

    /// How many scalars it has.
    pub fn size(&self) -> usize {
        let parts: usize = self.parts().iter().map(Self::size).sum();
        match self {
            Self::Array(_, len) | Self::Vector(_, len) => parts * len,
            Self::Tuple(_) | Self::Pair(_) => parts,
            _ => parts + 1,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.parts().iter().map(Self::to_string).collect();
        let parts = parts.join(", ");
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Int(name) | Self::Float(name) | Self::Half(name) => write!(f, "{name}"),
            Self::Ordering => write!(f, "Ordering"),
            Self::Level => write!(f, "Level"),
            Self::Tuple(_) => write!(f, "({parts})"),
            Self::Array(_, len) => write!(f, "[{parts}; {len}]"),
            Self::Slice(_) => write!(f, "[{parts}]"),
            Self::Option(_) => write!(f, "Option<{parts}>"),
            Self::Pair(_) => write!(f, "Pair<{parts}>"),
            Self::Either(_) => write!(f, "Either<{parts}>"),
            Self::Vector(_, len) => write!(f, "Vector<{parts}, {len}>"),
        }
    }
}

impl Generator {
    pub fn any_int(&mut self) -> Ty {
        Ty::Int(self.rng.pick(&INTS))
    }

    pub fn any_number(&mut self) -> Ty {
        match self.rng.below(8) {
            0 => F32,
            1 => F64,
            _ => self.any_int(),
        }
    }

    /// Mostly one of the function's favourites, so that its variables meet.
    pub fn number_ty(&mut self) -> Ty {
        if self.rng.one_in(5) {
            self.any_number()
        } else {
            self.choose(&self.favourites.clone())
        }
    }

    pub fn half_ty(&mut self) -> Ty {
        Ty::Half(self.rng.pick(&["f16", "bf16"]))
    }

    pub fn int_ty(&mut self) -> Ty {
        Some(self.number_ty())
            .filter(Ty::is_int)
            .unwrap_or_else(|| self.any_int())
    }

    /// A type with few scalars, often that of a variable in scope.
    pub fn small_ty(&mut self) -> Ty {
        let is_small = |ty: &Ty| !matches!(ty, Ty::Slice(_)) && ty.size() <= 6;
        let known: Vec<_> = self
            .values()
            .map(|(_, ty)| ty.clone())
            .filter(is_small)
            .collect();
        if !known.is_empty() && self.rng.one_in(2) {
            return self.choose(&known);
        }
        loop {
            let ty = self.nested_ty(2);
            if is_small(&ty) {
                return ty;
            }
        }
    }

    pub fn variable_ty(&mut self) -> Ty {
        match self.rng.below(60) {
            0 => Ty::Array(self.number_ty().into(), LONG),
            1..=10 => Ty::Array(self.number_ty().into(), 2 + self.rng.below(4)),
            _ => self.small_ty(),
        }
    }

    fn nested_ty(&mut self, depth: u32) -> Ty {
        let kind = self.rng.below(if depth == 0 { 10 } else { 22 });
        let len = 1 + self.rng.below(3);
        let mut part = || self.nested_ty(depth - 1);
        match kind {
            0..=7 => self.number_ty(),
            8 if len == 1 => self.half_ty(),
            8 => Ty::Bool,
            9 => self.choose(&[Ty::Bool, Ty::Ordering, Ty::Level]),
            10..=11 => Ty::Tuple((0..len.max(2)).map(|_| part()).collect()),
            12..=14 => Ty::Array(part().into(), len),
            15..=17 => part().option(),
            18 => Ty::Pair([part(), part()].into()),
            19..=20 => Ty::Either([part(), part()].into()),
            _ => Ty::Vector(self.number_ty().into(), len),
        }
    }
}
