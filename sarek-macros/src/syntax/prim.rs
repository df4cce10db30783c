//! The primitive types of device code: the IR's scalars, and those that are made of them.

use sarek_core::ir::{self, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prim {
    Scalar(Scalar),
    Usize,
    Isize,
    U128,
    I128,
    Char,
}

impl Prim {
    pub fn all() -> impl Iterator<Item = Self> {
        let others = [Self::Usize, Self::Isize, Self::U128, Self::I128, Self::Char];
        Scalar::ALL.into_iter().map(Self::Scalar).chain(others)
    }

    pub fn named(name: &str) -> Option<Self> {
        let plausible =
            matches!(name.as_bytes(), [b'b' | b'c' | b'i' | b'u' | b'f', _, ..]) && name.len() <= 5;
        plausible
            .then(|| Self::all().find(|prim| prim.name() == name))
            .flatten()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar(scalar) => scalar.name(),
            Self::Usize => "usize",
            Self::Isize => "isize",
            Self::U128 => "u128",
            Self::I128 => "i128",
            Self::Char => "char",
        }
    }

    /// The scalar that holds it. For a [wide](Self::is_wide) type, that of its upper half.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Usize | Self::U128 => Scalar::U64,
            Self::Isize | Self::I128 => Scalar::I64,
            Self::Char => Scalar::U32,
        }
    }

    /// Whether it is `u128` or `i128`, which `irgen/wide.rs` splits into two `u64`s.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::U128 | Self::I128)
    }

    pub fn is_int(self) -> bool {
        self != Self::Char && self.scalar().is_int()
    }

    pub fn is_float(self) -> bool {
        self.scalar().is_float()
    }

    pub fn bits(self) -> u32 {
        self.scalar().bits() << u32::from(self.is_wide())
    }

    pub fn data_type(self) -> ir::Type {
        let held_as = |scalar, count| {
            ir::Type::Named(self.name().into(), vec![ir::Type::Scalar(scalar); count])
        };
        match self {
            Self::Scalar(scalar) => ir::Type::Scalar(scalar),
            Self::Usize => ir::Type::Usize,
            Self::Isize => ir::Type::Isize,
            Self::U128 | Self::I128 => held_as(Scalar::U64, 2),
            Self::Char => held_as(Scalar::U32, 1),
        }
    }
}
