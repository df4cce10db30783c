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

/// Each operator's trait, and that trait's method.
const OPERATORS: &[(BinaryOp, &str, &str)] = &[
    (BinaryOp::Add, "Add", "add"),
    (BinaryOp::Sub, "Sub", "sub"),
    (BinaryOp::Mul, "Mul", "mul"),
    (BinaryOp::Div, "Div", "div"),
    (BinaryOp::Rem, "Rem", "rem"),
    (BinaryOp::And, "BitAnd", "bitand"),
    (BinaryOp::Or, "BitOr", "bitor"),
    (BinaryOp::Xor, "BitXor", "bitxor"),
    (BinaryOp::Shl, "Shl", "shl"),
    (BinaryOp::Shr, "Shr", "shr"),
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
            OPERATORS
                .iter()
                .find(|operator| operator.1 == name)
                .map(|operator| operator.0)
        };
        Some(match name {
            "Copy" | "Debug" | "Display" | "Eq" | "Send" | "Sized" | "Sync" => Self::Marker,
            "Primitive" => Self::Class(Class::Primitive),
            "Number" => Self::Class(Class::Number),
            "Integer" => Self::Class(Class::Integer),
            "Signed" => Self::Class(Class::Signed),
            "Unsigned" => Self::Class(Class::Unsigned),
            "Float" => Self::Class(Class::Float),
            "Widens" => Self::Widens,
            "Neg" => Self::Unary(UnaryOp::Neg),
            "Not" => Self::Unary(UnaryOp::Not),
            "Fn" => Self::Call,
            "Clone" | "Default" | "Ord" | "PartialEq" | "PartialOrd" => Self::Derivable,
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

    /// The names of an operator's trait and of its method.
    pub fn operator_names(self) -> (String, String) {
        let row = |op| {
            OPERATORS
                .iter()
                .find(|operator| operator.0 == op)
                .expect("Rust has this operator")
        };
        match self {
            Self::Binary(op) => (row(op).1.into(), row(op).2.into()),
            Self::Assign(op) => (
                format!("{}Assign", row(op).1),
                format!("{}_assign", row(op).2),
            ),
            Self::Unary(UnaryOp::Neg) => ("Neg".into(), "neg".into()),
            _ => ("Not".into(), "not".into()),
        }
    }
}
