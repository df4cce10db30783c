//! From tokens to the syntax tree.
//!
//! [`prepare`] normalises an attribute's tokens, and [`RawItem::split`] cuts them into items without
//! parsing them. [`macros`] expands the user's macros and applies `cfg`. When an item is first needed,
//! [`parse`] turns it into the [`ast`].

pub mod ast;
mod attribute;
mod builtin;
mod diagnostic;
pub mod macros;
mod mod_path;
mod nesting;
pub mod parse;
mod prim;
mod raw_item;
pub mod std_paths;
mod tokens;
pub mod unroll;
pub mod unsupported;

pub use attribute::{
    INERT_ATTRIBUTES, KernelOptions, ParamAttr, has_foreign_derive, helper_attributes,
    take_param_attr,
};
pub use builtin::{Builtin, Class, UNSEEN_MARKERS, comparison_trait};
pub use diagnostic::{Diagnostic, Site};
pub use mod_path::{Import, ModPath, imports};
pub use prim::Prim;
pub use raw_item::{DefKind, RawItem};
pub use tokens::{lex, prepare};
