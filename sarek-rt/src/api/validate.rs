//! Checks a launch's arguments against its kernel's signature: types, mutability, devices, alignment,
//! `#[each]` lengths and aliasing. It reports every problem at once, and allocates only if there is one.

use std::mem;
use std::ops::Range;

use sarek_core::ids::Id;
use sarek_core::ir::{Access, Param, ParamId, ParamKind, Type};
use sarek_core::layout::leaf_count;

use super::args::{Arg, BufferArg};
use super::argument;
use super::overlap::{self, Axis};
use crate::api::{Args, Device};
use crate::base::{ArgProblem, ArgProblemKind, Error, Result};
use crate::kernel::LaunchPlan;

/// Checks everything, and gives the length of the `#[each]` arguments if there are any.
pub(crate) fn validate(plan: &LaunchPlan, device: &Device, args: &Args) -> Result<Option<usize>> {
    let mut validator = Validator {
        plan,
        device,
        args,
        first_each: None,
        problems: Vec::new(),
    };
    let signature = &plan.kernel.signature;
    let entries = args.entries();
    let mut at = 0;
    for (index, params) in plan.declared.iter().enumerate() {
        let count = entries[at..].iter().take_while(|it| it.0 == index).count();
        validator.argument(index, params.clone(), at..at + count);
        at += count;
    }
    for parts in entries[at..].chunk_by(|a, b| a.0 == b.0) {
        validator.report(parts[0].0, None, ArgProblemKind::Unexpected);
    }
    if validator.problems.is_empty() {
        return Ok(validator.first_each.map(|(_, len)| len));
    }
    Err(Error::Args {
        kernel: signature.name.clone(),
        problems: validator.problems,
    })
}

struct Validator<'a> {
    plan: &'a LaunchPlan,
    device: &'a Device,
    args: &'a Args,
    /// The index and length of the first `#[each]` argument.
    first_each: Option<(usize, usize)>,
    problems: Vec<ArgProblem>,
}

/// A part of an argument, and the IR's parameter that it is for.
#[derive(Clone, Copy)]
struct Part {
    /// The argument's index.
    index: usize,
    /// The part's position among the store's entries.
    at: usize,
    param: ParamId,
}

impl<'a> Validator<'a> {
    #[cold]
    fn report(&mut self, index: usize, name: Option<&str>, kind: ArgProblemKind) {
        let name = name.map(String::from);
        self.problems.push(ArgProblem { index, name, kind });
    }

    #[cold]
    fn report_part(&mut self, part: Part, kind: ArgProblemKind) {
        self.report(part.index, Some(&self.param(part.param).name), kind);
    }

    fn param(&self, id: ParamId) -> &'a Param {
        &self.plan.kernel.signature.params[id]
    }

    /// Checks the `entries` of the argument at `index` against its `params`.
    fn argument(&mut self, index: usize, params: Range<usize>, entries: Range<usize>) {
        let parts = (params.clone().zip(entries.clone())).map(|(param, at)| Part {
            index,
            at,
            param: ParamId::new(param),
        });
        if params.len() != entries.len() || !parts.clone().all(|part| self.fits(part)) {
            self.report_mismatch(index, params, entries);
        }
        for part in parts {
            match (self.args.part(part.at), self.param(part.param).kind) {
                (Arg::Buffer(buffer), kind) if kind.access().is_some() => {
                    self.buffer(part, kind, buffer);
                }
                (&Arg::Shared(len), ParamKind::Shared) if u32::try_from(len).is_err() => {
                    self.report_part(part, ArgProblemKind::TooLong { len });
                }
                _ => {}
            }
        }
    }

    fn fits(&self, part: Part) -> bool {
        let accepts = |ty| self.plan.accepts(part.param, ty);
        match (self.args.part(part.at), self.param(part.param).kind) {
            (Arg::Value(ty, _), ParamKind::Value) | (Arg::Absent(ty), ParamKind::Slice(_)) => {
                accepts(ty)
            }
            (Arg::Buffer(buffer), ParamKind::Slice(_) | ParamKind::Each(_)) => {
                !buffer.is_soa && accepts(&buffer.element)
            }
            (Arg::Buffer(buffer), ParamKind::Soa(_)) => buffer.is_soa && accepts(&buffer.element),
            (Arg::Shared(_), ParamKind::Shared) => true,
            _ => false,
        }
    }

    #[cold]
    fn report_mismatch(&mut self, index: usize, params: Range<usize>, entries: Range<usize>) {
        let name = Some(self.param(ParamId::new(params.start)).declared_name());
        if entries.is_empty() {
            return self.report(index, name, ArgProblemKind::Missing);
        }
        let expected = describe(params.map(|id| Wording::of_param(self.param(ParamId::new(id)))));
        let mut found = describe(entries.map(|at| Wording::of_arg(self.args.part(at))));
        if found == expected {
            found.push_str(", a type of the same name with other fields");
        }
        self.report(index, name, ArgProblemKind::WrongType { expected, found });
    }

    fn buffer(&mut self, part: Part, kind: ParamKind, buffer: &BufferArg) {
        // As in Rust, an element's atomic fields change behind a shared reference.
        if writes(kind) && !buffer.is_mutable && !self.param(part.param).ty.holds_atomics() {
            self.report_part(part, ArgProblemKind::NotMutable);
        }
        if buffer.region.device() != self.device {
            let device = buffer.region.device().info();
            self.report_part(part, ArgProblemKind::OtherDevice { device });
        }
        if self.plan.is_aligned[part.param] && buffer.region.misalignment() > 0 {
            let excess = buffer.region.misalignment();
            self.report_part(part, ArgProblemKind::Misaligned { excess });
        }
        if let ParamKind::Each(_) = kind {
            let len = buffer.region.len as usize;
            let (other, expected) = *self.first_each.get_or_insert((part.index, len));
            if len != expected {
                let problem = ArgProblemKind::EachLength {
                    len,
                    other,
                    expected,
                };
                self.report_part(part, problem);
            }
        }
        for (at, (other, arg)) in self.args.entries()[..part.at].iter().enumerate() {
            if let Arg::Buffer(earlier) = arg
                && earlier.region.overlaps(&buffer.region)
                && (writes(kind) || self.is_written(at))
                && self.may_share((at, earlier), (part.at, buffer))
            {
                self.report_part(part, ArgProblemKind::Overlap { other: *other });
            }
        }
    }

    /// Whether the kernel writes the parameter that an entry is for.
    fn is_written(&self, at: usize) -> bool {
        let (earlier, index) = (&self.args.entries()[..at], self.args.entries()[at].0);
        let position = at - earlier.partition_point(|entry| entry.0 < index);
        let param = self.plan.declared[index].clone().nth(position);
        param.is_some_and(|param| writes(self.param(ParamId::new(param)).kind))
    }

    /// Whether two entries whose spans overlap may have a byte in common.
    fn may_share(&self, first: (usize, &BufferArg), second: (usize, &BufferArg)) -> bool {
        let in_bytes = |(at, buffer): (usize, &BufferArg)| {
            let span = buffer.region.bytes().len;
            let elements = if buffer.is_shaped {
                buffer.region.len
            } else {
                1
            };
            let size = span / u64::from(elements);
            let axes = buffer.is_shaped.then(|| argument::axes(self.args, at));
            let axes = axes.into_iter().flatten().map(move |axis| Axis {
                stride: axis.stride.saturating_mul(size),
                ..axis
            });
            axes.chain([Axis {
                extent: size,
                stride: 1,
            }])
        };
        let (from, to) = (first.1.region.bytes(), second.1.region.bytes());
        let distance = to.offset + to.len - 1 - from.offset;
        overlap::may_reach(in_bytes(first).chain(in_bytes(second)), distance)
    }
}

fn writes(kind: ParamKind) -> bool {
    kind.access().is_some_and(Access::writes)
}

/// What a part of an argument or of a parameter adds to the description of the whole.
enum Wording {
    Phrase(String),
    /// The extents or the strides of the array before it, with their number.
    PerAxis(u32),
    /// The flag of an `Option`, whose payload follows.
    IsSome,
}

impl Wording {
    fn of_value(ty: &Type) -> Self {
        let rank = leaf_count(ty) as u32;
        if *ty == Type::is_some() {
            Self::IsSome
        } else if *ty == Type::per_axis(rank) {
            Self::PerAxis(rank)
        } else {
            Self::Phrase(format!("a value of type `{ty}`"))
        }
    }

    fn of_param(Param { ty, kind, .. }: &Param) -> Self {
        Self::Phrase(match kind {
            ParamKind::Value => return Self::of_value(ty),
            ParamKind::Slice(_) | ParamKind::Each(_) => format!("a buffer of `{ty}`"),
            ParamKind::Soa(_) => format!("a struct-of-arrays buffer of `{ty}`"),
            ParamKind::Shared => "a length of shared memory".into(),
        })
    }

    fn of_arg(arg: &Arg) -> Self {
        match arg {
            Arg::Value(ty, _) => Self::of_value(&(ty.describe)()),
            _ => Self::Phrase(arg.to_string()),
        }
    }
}

/// Gives, for example, "an optional 2-D array of `f32`". A struct's fields are listed in brackets.
fn describe(parts: impl Iterator<Item = Wording>) -> String {
    let mut phrases: Vec<String> = Vec::new();
    let mut is_optional = false;
    for part in parts {
        match (part, phrases.last_mut()) {
            (Wording::Phrase(phrase), _) if mem::take(&mut is_optional) => {
                phrases.push(phrase.replacen("a ", "an optional ", 1));
            }
            (Wording::Phrase(phrase), _) => phrases.push(phrase),
            (Wording::PerAxis(rank), Some(phrase)) => {
                *phrase = phrase.replacen(" buffer of ", &format!(" {rank}-D array of "), 1);
            }
            (Wording::PerAxis(_), None) => {}
            (Wording::IsSome, _) => is_optional = true,
        }
    }
    match &phrases[..] {
        [only] => only.clone(),
        _ => format!("a struct of ({})", phrases.join(", ")),
    }
}
