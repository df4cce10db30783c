//! Decides which calls are inlined, and which stay calls of a [`function`](super::function).
//!
//! A first attempt at a kernel inlines all but `#[inline(never)]` functions. When an attempt finds that a
//! function recurses, that its copies have grown large, or that it must be inlined after all, it changes the
//! [`Plan`] and stops, and the kernel is lowered again. A function's mode changes at most a few times.

use std::collections::BTreeMap;

use sarek_core::ir::Label;
use sarek_core::{analysis, verify};

use super::value::Value;
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::Site;
use crate::syntax::ast::{Inline, ItemKind};
use crate::typeck::Ty;

/// A function becomes shared once this many of its copies have `LARGE_COPY` operations each, and
/// `LARGE_TOTAL` together.
const MANY_COPIES: usize = 8;
const LARGE_COPY: usize = 128;
const LARGE_TOTAL: usize = 8192;

/// What `recursion_limit` is by default, and what it can be at most.
const RECURSION_LIMIT: u32 = 64;
const MAX_RECURSION_LIMIT: u32 = 65_536;

/// A function, with its generic arguments.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Callable {
    pub def: DefId,
    pub generics: Vec<Ty>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Inlined, whatever its size.
    Inlined,
    /// Called, to keep the kernel small.
    Shared,
    Recursive,
}

/// What earlier attempts have found.
pub(super) struct Plan {
    modes: BTreeMap<Callable, Mode>,
    /// The functions from which a reference to an argument escapes, so that a copy cannot stand in for it.
    pub keep_references: Vec<Callable>,
    /// Whether a function that does not recurse may be called.
    shares: bool,
    pub recursion_limit: u32,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            modes: BTreeMap::new(),
            keep_references: Vec::new(),
            shares: true,
            recursion_limit: RECURSION_LIMIT,
        }
    }
}

impl Plan {
    /// A constant folds only through inlined calls, and may recurse as deeply as rustc lets it by default.
    pub fn for_constant() -> Self {
        Self {
            shares: false,
            recursion_limit: 128,
            ..Self::default()
        }
    }
}

/// One attempt's state.
#[derive(Default)]
pub(super) struct Inlining {
    pub plan: Plan,
    /// Set once the plan has changed. Nothing that the attempt then does or reports counts.
    pub is_stale: bool,
    /// How many large copies of each function have been inlined, and their operations in all.
    copies: BTreeMap<Callable, (usize, usize)>,
}

/// Repeats an attempt, each time with the plan that the last one left, until the plan holds.
pub(super) fn until_settled<'p, T>(
    mut plan: Plan,
    attempt: impl Fn(Plan) -> (IrGen<'p>, T),
) -> (IrGen<'p>, T) {
    loop {
        let (cx, outcome) = attempt(plan);
        if !cx.inlining.is_stale || cx.tcx.has_errors() {
            return (cx, outcome);
        }
        plan = cx.inlining.plan;
    }
}

impl IrGen<'_> {
    /// Lowers a call of a function that has a body.
    pub(super) fn call_or_inline(
        &mut self,
        callable: Callable,
        args: Vec<Value>,
        none: Option<Label>,
    ) -> Flow<Value> {
        // Any cycle has a function of the user's, so the library's need never be called.
        if callable.def.in_library() {
            let frame = self.frame_for(callable.def, callable.generics)?;
            return self.inline(frame, None, args, none);
        }
        let mode = self.mode(&callable);
        let mut callers = self.frames[self.functions.frames_before_recursion()..].iter();
        if mode != Some(Mode::Recursive)
            && callers
                .any(|it| it.def == callable.def && it.args == callable.generics && !it.is_closure)
        {
            return self.replan(callable, Mode::Recursive);
        }
        if let Some(mode @ (Mode::Shared | Mode::Recursive)) = mode {
            let value = self.call_function(&callable, mode, &args)?;
            return self.or_none(value, none);
        }
        let before = self.inlined_operations();
        let frame = self.frame_for(callable.def, callable.generics.clone())?;
        let value = self.inline(frame, None, args, none);
        let size = self.inlined_operations() - before;
        if mode.is_none() && size >= LARGE_COPY && !self.halted {
            let (count, total) = self.inlining.copies.entry(callable.clone()).or_default();
            *count += 1;
            *total += size;
            if *count >= MANY_COPIES && *total >= LARGE_TOTAL {
                return self.replan(callable, Mode::Shared);
            }
        }
        value
    }

    /// `None` if the function is inlined until its copies are too large.
    fn mode(&self, callable: &Callable) -> Option<Mode> {
        let plan = &self.inlining.plan;
        let hint = match &self.tcx.item(callable.def).kind {
            ItemKind::Fn(function) => function.inline,
            _ => Inline::Auto,
        };
        match (plan.modes.get(callable), hint) {
            (Some(Mode::Recursive), _) => Some(Mode::Recursive),
            _ if !plan.shares => Some(Mode::Inlined),
            (Some(mode), _) => Some(*mode),
            (None, Inline::Always) => Some(Mode::Inlined),
            (None, Inline::Never) => Some(Mode::Shared),
            (None, Inline::Auto) => None,
        }
    }

    /// The operations so far, apart from those in the bodies of finished functions.
    pub(super) fn inlined_operations(&self) -> usize {
        self.b.kernel.values.len() - self.functions.operations
    }

    /// Ends this attempt, so that the next one gives `callable` this mode.
    fn replan<T>(&mut self, callable: Callable, mode: Mode) -> Flow<T> {
        if !self.halted {
            self.inlining.plan.modes.insert(callable, mode);
        }
        self.abandon()
    }

    /// Ends this attempt, after a change to the plan.
    pub(super) fn abandon<T>(&mut self) -> Flow<T> {
        self.inlining.is_stale |= !self.halted;
        self.halted = true;
        Err(Failed)
    }

    /// Answers an error inside a shared function by inlining it, since that may have been the cause.
    /// Returns whether there was such a function.
    pub(super) fn inline_open_function(&mut self) -> bool {
        let Some(callable) = self.functions.innermost_shared() else {
            return false;
        };
        let _ = self.replan::<()>(callable, Mode::Inlined);
        true
    }

    /// Lowers a finished kernel's calls, or changes the plan if sharing gains nothing or would do harm.
    pub(super) fn finish_calls(&mut self) {
        let (useless, useful) = self.functions.shared_by_use();
        self.inlining.is_stale = !useless.is_empty();
        let inlined = useless.into_iter().map(|it| (it, Mode::Inlined));
        self.inlining.plan.modes.extend(inlined);
        if self.inlining.is_stale {
            return;
        }
        self.lower_calls();
        // All that a state machine writes is divergent if any of it is, and tiles' loops must unroll.
        let kernel = &self.b.kernel;
        let is_refused = || {
            let kernel = verify::verify(kernel.clone());
            !kernel.is_ok_and(|kernel| analysis::divergent_barriers(&kernel).is_empty())
        };
        if useful > 0
            && (!self.tile_memories.is_empty() || analysis::has_matrices(kernel) || is_refused())
        {
            self.inlining.plan.shares = false;
            self.inlining.is_stale = true;
        }
    }

    pub(super) fn limit_recursion(&mut self, limit: i128, site: Site) -> Flow<()> {
        if !(1..=MAX_RECURSION_LIMIT.into()).contains(&limit) {
            self.at(site);
            return self.error(format!(
                "`recursion_limit` is from 1 to {MAX_RECURSION_LIMIT}, and this is {limit}"
            ));
        }
        self.inlining.plan.recursion_limit = limit as u32;
        Ok(())
    }
}
