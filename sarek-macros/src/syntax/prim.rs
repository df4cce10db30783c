//! The primitive types of device code: the IR's scalars, with `usize` and `isize` kept distinct.

use sarek_core::ir::{self, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prim {
    Scalar(Scalar),
    Usize,
    Isize,
}

impl Prim {
    pub fn all() -> impl Iterator<Item = Self> {
        Scalar::ALL
            .into_iter()
            .map(Self::Scalar)
            .chain([Self::Usize, Self::Isize])
    }

    pub fn named(name: &str) -> Option<Self> {
        let plausible =
            matches!(name.as_bytes(), [b'b' | b'i' | b'u' | b'f', _, ..]) && name.len() <= 5;
        plausible
            .then(|| Self::all().find(|prim| prim.name() == name))
            .flatten()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar(scalar) => scalar.name(),
            Self::Usize => "usize",
            Self::Isize => "isize",
        }
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Usize => Scalar::U64,
            Self::Isize => Scalar::I64,
        }
    }

    pub fn data_type(self) -> ir::Type {
        match self {
            Self::Scalar(scalar) => ir::Type::Scalar(scalar),
            Self::Usize => ir::Type::Usize,
            Self::Isize => ir::Type::Isize,
        }
    }
}
