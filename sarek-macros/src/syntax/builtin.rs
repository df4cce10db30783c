//! The library's traits that the compiler knows by name, as rustc knows its lang items.

use sarek_core::ir::{BinaryOp, CompareOp, UnaryOp};

/// A trait of the library that holds for some types without an `impl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// It has no methods on the device, and rustc has checked it.
    Marker,
    Class(Class),
    /// `Self` holds every value of the argument's type, and is another type.
    Widens,
    /// Both are integer types, and `Self` has no `From` for the argument's.
    Narrows,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Assign(BinaryOp),
    /// `Fn`, which stands for `FnMut` and `FnOnce` too.
    Call,
    /// It holds field by field, for tuples and where it is derived.
    Derivable,
}

/// A set of primitive types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Primitive,
    Number,
    Integer,
    Signed,
    Unsigned,
    Float,
}

/// The marker traits for which the library does not say which types have them.
#[rustfmt::skip]
pub const UNSEEN_MARKERS: &[&str] = &[
    "Binary", "Error", "FusedIterator", "LowerExp", "LowerHex", "Octal", "Unpin", "UpperExp", "UpperHex",
];

/// Each operator's trait.
const OPERATORS: &[(BinaryOp, &str)] = &[
    (BinaryOp::Add, "Add"),
    (BinaryOp::Sub, "Sub"),
    (BinaryOp::Mul, "Mul"),
    (BinaryOp::Div, "Div"),
    (BinaryOp::Rem, "Rem"),
    (BinaryOp::And, "BitAnd"),
    (BinaryOp::Or, "BitOr"),
    (BinaryOp::Xor, "BitXor"),
    (BinaryOp::Shl, "Shl"),
    (BinaryOp::Shr, "Shr"),
];

/// The name of the trait behind a comparison operator.
pub fn comparison_trait(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq | CompareOp::Ne => "PartialEq",
        _ => "PartialOrd",
    }
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        let operator = |name: &str| {
            let found = OPERATORS.iter().find(|(_, known)| *known == name);
            found.map(|(op, _)| *op)
        };
        Some(match name {
            "Copy" | "Debug" | "Display" | "Eq" | "Send" | "Sized" | "Sync" => Self::Marker,
            _ if UNSEEN_MARKERS.contains(&name) => Self::Marker,
            "Primitive" => Self::Class(Class::Primitive),
            "Number" => Self::Class(Class::Number),
            "Integer" => Self::Class(Class::Integer),
            "Signed" => Self::Class(Class::Signed),
            "Unsigned" => Self::Class(Class::Unsigned),
            "Float" => Self::Class(Class::Float),
            "Widens" => Self::Widens,
            "Narrows" => Self::Narrows,
            "Neg" => Self::Unary(UnaryOp::Neg),
            "Not" => Self::Unary(UnaryOp::Not),
            "Fn" => Self::Call,
            "Clone" | "Default" | "Hash" | "Ord" | "PartialEq" | "PartialOrd" => Self::Derivable,
            _ => match name.strip_suffix("Assign") {
                Some(name) => Self::Assign(operator(name)?),
                None => Self::Binary(operator(name)?),
            },
        })
    }

    pub fn is_shift(self) -> bool {
        use BinaryOp::{Shl, Shr};
        matches!(self, Self::Binary(Shl | Shr) | Self::Assign(Shl | Shr))
    }

    /// The name of an operator's trait.
    pub fn trait_name(self) -> String {
        match self {
            Self::Binary(op) => {
                let found = OPERATORS.iter().find(|(known, _)| *known == op);
                found.expect("Rust has this operator").1.into()
            }
            Self::Assign(op) => Self::Binary(op).trait_name() + "Assign",
            Self::Unary(UnaryOp::Neg) => "Neg".into(),
            _ => "Not".into(),
        }
    }

    /// The name of that trait's method.
    pub fn method_name(self) -> String {
        self.trait_name()
            .replace("Assign", "_assign")
            .to_lowercase()
    }
}
