//! How GLSL spells names, types and constants.

use super::Expr;
use crate::collections::HashedMap;
use crate::emit::names;
use crate::ir::{Const, Scalar};

/// Hands out names that differ from each other and from all that GLSL and this emitter use.
///
/// No keyword or built-in function is one letter long, or ends in one of [`Names::SAFE_ENDINGS`],
/// in `_`, or in `_` and a number. Our own names have several characters and no `_`.
#[derive(Default)]
pub(super) struct Names {
    taken: HashedMap<String, u32>,
    unnamed: u32,
}

impl Names {
    const SAFE_ENDINGS: [&str; 6] = ["_len", "_offset", "_start", "_x", "_y", "_z"];

    pub fn fresh(&mut self, users: Option<&str>) -> String {
        let mut stem = names::identifier(users.unwrap_or_default());
        if stem.is_empty() {
            self.unnamed += 1;
            return format!("t{}", self.unnamed);
        }
        let first_word = stem.split('_').next().unwrap_or_default();
        if first_word.eq_ignore_ascii_case("gl") || stem.starts_with(|c: char| c.is_ascii_digit()) {
            stem.insert(0, 'v');
        }
        let count = self.taken.get_or_insert_with(stem.clone(), || 0);
        *count += 1;
        let safe = stem.len() == 1 || Self::SAFE_ENDINGS.iter().any(|end| stem.ends_with(end));
        match *count {
            1 if safe => stem,
            1 => format!("{stem}_"),
            count => format!("{stem}_{count}"),
        }
    }
}

pub(super) fn type_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::I8 => "int8_t",
        Scalar::I16 => "int16_t",
        Scalar::I32 => "int",
        Scalar::I64 => "int64_t",
        Scalar::U8 => "uint8_t",
        Scalar::U16 => "uint16_t",
        Scalar::U32 => "uint",
        Scalar::U64 => "uint64_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

/// A scalar type, or a vector of more than one.
pub(super) fn vector_name(ty: Scalar, width: u32) -> String {
    let prefix = match ty {
        _ if width == 1 => return type_name(ty).into(),
        Scalar::F32 => "",
        Scalar::F64 => "d",
        Scalar::I32 => "i",
        Scalar::U32 => "u",
        _ => ty.name(),
    };
    format!("{prefix}vec{width}")
}

/// Whether glslang, which reads every float as a double first, gets these bits from a decimal.
pub(super) fn has_decimal(constant: Const) -> bool {
    match constant.ty() {
        _ if constant.bits() == 0 => true,
        Scalar::F32 => {
            let float = f32::from_bits(constant.bits() as u32);
            let reread = format!("{float:?}")
                .parse()
                .map(|double: f64| double as f32);
            float.is_normal() && reread == Ok(float)
        }
        Scalar::F64 => constant.float().is_normal(),
        _ => true,
    }
}

/// The type that holds a float's bits without needing 64-bit integers, and the function that
/// makes the float from it.
pub(super) fn bits_type(ty: Scalar) -> (&'static str, &'static str) {
    match ty {
        Scalar::F32 => ("uint", "uintBitsToFloat"),
        _ => ("uvec2", "packDouble2x32"),
    }
}

/// A float's bits, as its [`bits_type`].
pub(super) fn bits_literal(constant: Const) -> String {
    let low = constant.bits() as u32;
    let high = constant.bits() >> 32;
    match constant.ty() {
        Scalar::F32 => format!("{low:#x}u"),
        _ => format!("uvec2({low:#x}u, {high:#x}u)"),
    }
}

pub(super) fn literal(constant: Const) -> Expr {
    let ty = constant.ty();
    let suffix = match ty {
        Scalar::U32 => "u",
        Scalar::I64 => "l",
        Scalar::U64 => "ul",
        Scalar::F64 => "lf",
        _ => "",
    };
    let text = match ty {
        Scalar::Bool => constant.is_true().to_string(),
        _ if !has_decimal(constant) => format!("{}({})", bits_type(ty).1, bits_literal(constant)),
        Scalar::F32 => format!("{:?}", f32::from_bits(constant.bits() as u32)),
        Scalar::F64 => format!("{:?}{suffix}", constant.float()),
        _ if constant.int().abs() < 1 << 20 => format!("{}{suffix}", constant.int()),
        _ => format!("{:#x}{suffix}", constant.bits()),
    };
    let compound = text.starts_with('-');
    Expr { text, compound }
}
