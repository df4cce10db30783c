//! SPIR-V's universal limits, past which a driver need not take a module.
//!
//! Nesting and the members of a block need no check here, since the verifier's limits are lower.

use super::Error;

/// The most of something that a module may have.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    most: usize,
    what: &'static str,
    cure: &'static str,
}

const SMALLER: &str = "split the kernel, or unroll and inline less";

/// Fewer than SPIR-V's 65,535, since one instruction lists them all, with Sarek's own.
pub(super) const GLOBALS: Limit = Limit {
    most: 65_000,
    what: "buffers, shared arrays and tables",
    cure: "join some of them",
};

pub(super) const LOCALS: Limit = Limit {
    most: 524_287,
    what: "variables",
    cure: SMALLER,
};

pub(super) const IDS: Limit = Limit {
    most: 4_194_303,
    what: "values and labels",
    cure: SMALLER,
};

/// What fits in one instruction, after its opcode, type and id.
pub(super) const TABLE: Limit = Limit {
    most: 0xffff - 3,
    what: "entries",
    cure: "pass it as a buffer",
};

impl Limit {
    /// Refuses `count` of them in `owner`, if that is too many.
    pub fn check(self, owner: impl std::fmt::Display, count: usize) -> Result<(), Error> {
        let Self { most, what, cure } = self;
        if count <= most {
            Ok(())
        } else {
            Err(Error(format!(
                "{owner} has {count} {what}, and a Vulkan shader holds at most {most}: {cure}"
            )))
        }
    }
}
