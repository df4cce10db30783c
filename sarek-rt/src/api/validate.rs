//! Checks a launch's arguments against its kernel's signature: types, mutability, devices, alignment,
//! `#[each]` lengths and aliasing. It reports every problem at once, and allocates only if there is one.

use sarek_core::ids::Id;
use sarek_core::ir::{Access, Param, ParamId, ParamKind};

use super::args::{Arg, BufferArg};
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
    for (id, param) in signature.params.iter() {
        validator.param(id, param);
    }
    for &(index, _) in args.from(signature.params.len()) {
        validator.report(index, ArgProblemKind::Unexpected);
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

impl Validator<'_> {
    #[cold]
    fn report(&mut self, index: usize, kind: ArgProblemKind) {
        let param = self.plan.kernel.signature.params.values().nth(index);
        let name = param.map(|param| param.name.clone());
        self.problems.push(ArgProblem { index, name, kind });
    }

    fn param(&mut self, id: ParamId, param: &Param) {
        let index = id.index();
        let Some(arg) = self.args.get(index) else {
            return self.report(index, ArgProblemKind::Missing);
        };
        let fits = match (arg, param.kind) {
            (Arg::Value(ty, _), ParamKind::Value) => self.plan.accepts(id, ty),
            (Arg::Buffer(buffer), ParamKind::Slice(_) | ParamKind::Each(_)) => {
                !buffer.is_soa && self.plan.accepts(id, &buffer.element)
            }
            (Arg::Buffer(buffer), ParamKind::Soa(_)) => {
                buffer.is_soa && self.plan.accepts(id, &buffer.element)
            }
            (Arg::Shared(_), ParamKind::Shared) => true,
            _ => false,
        };
        if !fits {
            self.report(index, wrong_type(param, arg));
        }
        match *arg {
            Arg::Buffer(ref buffer) if param.kind.access().is_some() => {
                self.buffer(index, param.kind, buffer);
            }
            Arg::Shared(len) if fits && u32::try_from(len).is_err() => {
                self.report(index, ArgProblemKind::TooLong { len });
            }
            _ => {}
        }
    }

    fn buffer(&mut self, index: usize, kind: ParamKind, buffer: &BufferArg) {
        if writes(kind) && !buffer.is_mutable {
            self.report(index, ArgProblemKind::NotMutable);
        }
        if buffer.region.device() != self.device {
            let device = buffer.region.device().info();
            self.report(index, ArgProblemKind::OtherDevice { device });
        }
        if self.plan.is_aligned[ParamId::new(index)] && buffer.region.misalignment() > 0 {
            let excess = buffer.region.misalignment();
            self.report(index, ArgProblemKind::Misaligned { excess });
        }
        if let ParamKind::Each(_) = kind {
            let len = buffer.region.len as usize;
            let (other, expected) = *self.first_each.get_or_insert((index, len));
            if len != expected {
                let problem = ArgProblemKind::EachLength {
                    len,
                    other,
                    expected,
                };
                self.report(index, problem);
            }
        }
        let params = &self.plan.kernel.signature.params;
        for (other, arg) in self.args.iter().take_while(|arg| arg.0 < index) {
            if let Arg::Buffer(earlier) = arg
                && earlier.region.overlaps(&buffer.region)
                && (writes(kind) || writes(params[ParamId::new(other)].kind))
            {
                self.report(index, ArgProblemKind::Overlap { other });
            }
        }
    }
}

fn writes(kind: ParamKind) -> bool {
    kind.access().is_some_and(Access::writes)
}

#[cold]
fn wrong_type(param: &Param, arg: &Arg) -> ArgProblemKind {
    let ty = &param.ty;
    let expected = match param.kind {
        ParamKind::Value => format!("a value of type `{ty}`"),
        ParamKind::Slice(_) | ParamKind::Each(_) => format!("a buffer of `{ty}`"),
        ParamKind::Soa(_) => format!("a struct-of-arrays buffer of `{ty}`"),
        ParamKind::Shared => "a length of shared memory".into(),
    };
    let mut found = arg.to_string();
    if found == expected {
        found.push_str(", a type of the same name with other fields");
    }
    ArgProblemKind::WrongType { expected, found }
}
