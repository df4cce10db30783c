//! Describes what was timed: a launch, as in `` `saxpy` blocks=4096 threads=64``, or a graph's replay.

use std::fmt;
use std::sync::Arc;

use crate::kernel::LaunchPlan;

/// The most kernels that a graph's name lists.
const MAX_NAMES: usize = 8;

#[derive(Clone)]
pub(crate) enum Subject {
    /// A kernel, which may be a fused one, and its blocks.
    Launch(Arc<LaunchPlan>, [u32; 3]),
    /// A graph's name, and its number of commands.
    Replay(Arc<str>, usize),
}

/// A kernel's name, with a count in place of each member that a fused one has several times in a row.
fn abridged(name: &str) -> String {
    let members = Vec::from_iter(name.split(" + "));
    let runs = members.chunk_by(PartialEq::eq).map(|run| match run {
        [only] => (*only).to_owned(),
        _ => format!("{} * {}", run.len(), run[0]),
    });
    Vec::from_iter(runs).join(" + ")
}

/// The sizes along each axis, up to the last that is not 1.
fn extent(sizes: [u32; 3]) -> String {
    let last = sizes.iter().rposition(|size| *size != 1).unwrap_or(0);
    sizes.map(|size| size.to_string())[..=last].join("x")
}

impl Subject {
    /// The replay of a graph that has these launches among its commands.
    pub fn replay<'a>(launches: impl Iterator<Item = &'a LaunchPlan>, commands: usize) -> Self {
        let mut names = Vec::new();
        for name in launches.map(LaunchPlan::name) {
            if !names.contains(&name) {
                if names.len() == MAX_NAMES {
                    names.push("..");
                    break;
                }
                names.push(name);
            }
        }
        let names = Vec::from_iter(names.into_iter().map(abridged)).join(", ");
        Self::Replay(format!("graph({names})").into(), commands)
    }

    pub(super) fn fields(&self) -> Fields {
        match self {
            Self::Launch(plan, blocks) => Fields {
                name: abridged(plan.name()),
                blocks: Some(extent(*blocks)),
                threads: Some(extent(plan.kernel.signature.block)),
                commands: None,
            },
            Self::Replay(name, commands) => Fields {
                name: name.to_string(),
                commands: Some(*commands),
                ..Fields::default()
            },
        }
    }
}

/// A subject as the fields of its event. A launch has blocks and threads, and a replay has commands.
#[derive(Default)]
pub(super) struct Fields {
    pub name: String,
    pub blocks: Option<String>,
    pub threads: Option<String>,
    pub commands: Option<usize>,
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ", self.name.escape_debug())?;
        if let (Some(blocks), Some(threads)) = (&self.blocks, &self.threads) {
            return write!(f, "blocks={blocks} threads={threads}");
        }
        write!(f, "commands={}", self.commands.unwrap_or(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_sizes_are_short() {
        assert_eq!(abridged("a + a + a + b then c + a"), "3 * a + b then c + a");
        let sizes = [[1, 1, 1], [7, 1, 1], [1, 2, 1], [3, 1, 4]];
        assert_eq!(sizes.map(extent), ["1", "7", "1x2", "3x1x4"]);
    }
}
