//! Turns the user's names into ones that are inert in generated code: `größe<T>` becomes `gr_e_T`.
//!
//! Each printer adds a prefix or a suffix that keeps these apart from its language's reserved
//! words.

use crate::ir::{Input, ParamId, Signature};
use crate::layout::{Binding, Layout};

/// The most characters that are kept of a name.
const MAX_LEN: usize = 48;

/// The ASCII letters and digits of `name`, with one `_` for each run of other characters between
/// them. It may be empty, or start with a digit.
pub(crate) fn identifier(name: &str) -> String {
    let mut text = String::with_capacity(name.len());
    let mut is_after_gap = false;
    for &byte in name.as_bytes() {
        let is_kept = byte.is_ascii_alphanumeric();
        if is_kept && is_after_gap && !text.is_empty() {
            text.push('_');
        }
        if is_kept {
            text.push(byte as char);
        }
        is_after_gap = !is_kept;
    }
    text.truncate(MAX_LEN);
    if let [.., b'_'] = text.as_bytes() {
        text.pop();
    }
    text
}

/// `text` as printable ASCII that neither ends a `//` comment nor continues it on the next line.
pub(crate) fn comment(text: &str) -> String {
    let inert = |c: char| match c {
        '\\' => '/',
        ' '..='~' => c,
        _ => '?',
    };
    text.chars().map(inert).collect()
}

/// A readable name for a field of the argument block. It is an [`identifier`], and not unique.
pub(crate) fn field(signature: &Signature, layout: &Layout, input: Input) -> String {
    let param = |id: ParamId| &signature.params[id];
    identifier(&match input {
        Input::Len(id) => format!("{}_len", identifier(&param(id).name)),
        Input::Arg(id, _) if param(id).ty.scalar().is_some() => param(id).name.clone(),
        Input::Arg(id, leaf) => format!("{}_{leaf}", param(id).name),
        Input::ViewOffset(number) => {
            format!(
                "{}_offset",
                binding(signature, layout.bindings()[number as usize])
            )
        }
        Input::BlockBase(axis) => format!("block_base_{}", axis.name()),
        Input::GridDim(axis) => format!("grid_dim_{}", axis.name()),
        Input::ThreadId(_) | Input::BlockId(_) | Input::DispatchId(_) | Input::Subgroup(_) => {
            unreachable!("the hardware's ids have no field")
        }
    })
}

/// A readable name for what a binding holds. It is an [`identifier`], and not unique.
pub(crate) fn binding(signature: &Signature, binding: Binding) -> String {
    match binding {
        Binding::Buffer { param, .. } => identifier(&signature.params[param].name),
        Binding::Report => "report".into(),
        Binding::Spill => "args".into(),
    }
}
