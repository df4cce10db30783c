//! Numbers a kernel's source files, for the line tables that debuggers and profilers read.

use crate::collections::CollectVec;
use crate::ids::IdMap;
use crate::ir::{Kernel, Span};

/// The most characters that are kept of a path, so that it fits in a SPIR-V instruction.
const MAX_PATH: usize = 4096;

/// A line of one of the [`Lines::files`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Line {
    pub file: usize,
    pub number: u32,
}

pub(crate) struct Lines {
    /// Each file's path, with `?` for a control character.
    pub files: Vec<String>,
    pub of: IdMap<Span, Line>,
}

impl Lines {
    pub fn of(kernel: &Kernel) -> Self {
        let mut files: Vec<&str> = Vec::new();
        let lines = kernel.spans.values().map(|location| {
            let known = files.iter().position(|file| **file == *location.file);
            let file = known.unwrap_or_else(|| {
                files.push(&location.file);
                files.len() - 1
            });
            let number = location.line;
            Line { file, number }
        });
        let of = lines.collect();
        let inert = |c: char| if c.is_control() { '?' } else { c };
        let path = |file: &str| file.chars().take(MAX_PATH).map(inert).collect();
        let files = files.into_iter().map(path).collect_vec();
        Self { files, of }
    }
}
