//! Prints the runtime's decisions to standard error, when `SAREK_EXPLAIN` is 1. The decisions are made in loops,
//! so each distinct line is printed once.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Mutex;

use crate::base::{Result, env, lock};
use crate::kernel::LaunchPlan;

/// The most lines that a process prints.
const MAX_LINES: usize = 1024;

static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Copy, Default)]
pub(crate) struct Explainer {
    is_on: bool,
}

impl Explainer {
    /// A device does not open if this fails, so other callers may ignore the error.
    pub fn from_env() -> Result<Self> {
        let is_on = env::read("SAREK_EXPLAIN")?.unwrap_or(false);
        Ok(Self { is_on })
    }

    pub fn is_on(self) -> bool {
        self.is_on
    }

    /// Says what is decided about some kernels.
    #[inline]
    pub fn say<'a, D: Display>(
        self,
        kernels: impl IntoIterator<Item = &'a LaunchPlan>,
        decision: impl FnOnce() -> D,
    ) {
        if self.is_on {
            say(&mut kernels.into_iter(), &decision());
        }
    }
}

#[cold]
fn say(kernels: &mut dyn Iterator<Item = &LaunchPlan>, decision: &dyn Display) {
    let names = kernels.map(|plan| format!("`{}`", plan.name().escape_debug()));
    let line = format!("{}: {decision}", Vec::from_iter(names).join(", "));
    let mut said = lock(&SAID);
    if said.len() < MAX_LINES && !said.contains(&line) {
        eprintln!("sarek: {line}");
        said.insert(line);
        if said.len() == MAX_LINES {
            eprintln!("sarek: SAREK_EXPLAIN stops after {MAX_LINES} lines");
        }
    }
}
