//! The trait solver: decides whether `T: Trait` holds, and what `<T as Trait>::Name` is.
//!
//! # Method
//!
//! It is SLD resolution without backtracking, as in rustc's *fulfilment* and *selection*. An `impl`
//! is a Horn clause, whose header is the conclusion and whose bounds are the premises. [`Solver`]
//! keeps a worklist of goals and steps each in turn. A step looks for a bound in scope, then a
//! built-in rule, then the `impl`s whose headers unify with the goal.
//!
//! | Candidates | Outcome |
//! |---|---|
//! | one | its header is unified with the goal for good, and its bounds become new goals |
//! | several, even after trying their bounds | the goal is *ambiguous*, and waits for inference to learn more |
//! | none | the goal fails |
//!
//! # Example
//!
//! `for x in v.iter().copied()` with `v: &[f32]` asks for the item type `?X`:
//!
//! ```text
//! <Copied<Iter<f32, &f32>> as Iterator>::Item == ?X
//!   only `impl<T, I: Iterator<Item = &T>> Iterator for Copied<I>` unifies, with `Item = T`:  ?X := ?T
//!     <Iter<f32, &f32> as Iterator>::Item == &?T
//!       only the `impl` for `Iter<E, R>` unifies, with `Item = R`:                           ?T := f32
//! ```
//!
//! # Soundness
//!
//! rustc sees every `impl` in the program, and this solver only those in device code. So the three
//! values of [`EvalResult`] differ in worth:
//!
//! - *Yes* is a derivation from bounds, `impl`s and rules that rustc has too. More `impl`s cannot
//!   undo it, and by coherence no other `impl` applies to the same types.
//! - *No* means only that nothing in device code proves the goal. It becomes a compile error, or
//!   makes method lookup pass over a candidate, which `expand::confirm` then has rustc check.
//! - *Unknown* is a marker trait such as `Copy` on a type that does not derive it. If an `impl` is
//!   chosen on that ground, the expansion has rustc prove the bound.
//!
//! One more step can differ from rustc's: committing to the only known `impl` may infer a type that
//! rustc, seeing a second `impl`, leaves open. [`Solver::has_chosen`] records this, and the
//! expansion then has rustc confirm the type of each unsuffixed literal in the body. Inference
//! refuses the other syntax that could then mean something else (`infer/choice.rs`).
//!
//! A goal that has been seen is not queued again, so a cycle ends at once. Only a cycle that rustc
//! accepts can reach a compiled kernel. A chain of ever larger goals ends at a depth limit.

mod builtin;
mod select;
mod solver;
mod structural;

pub use select::ImplSource;
pub use solver::{EvalResult, Goal, Solver, VarKind};
