//! Specialises a kernel with tiles for the options that a launch has chosen.
//!
//! A *switch* is a `bool` argument, or a test whether an argument equals a constant. That covers flags,
//! `Option`s, enums and tests such as `beta != 0.0`. A branch that is never taken still costs a tile kernel
//! its registers, so the runtime builds a variant for each setting of the switches:
//!
//! ```text
//! %1 bool = ne %0 0.0f32;  if %1 { load a second tile ... }   =>   nothing
//! ```

use super::simplify;
use crate::analysis::Ssa;
use crate::ir::{CompareOp, Const, Input, Kernel, Op, Operand, Scalar, StmtKind, walk};
use crate::transform::{rewrite, run};
use crate::verify::Verified;

/// The most switches that a setting describes. Any others are tested at run time.
const MAX_SWITCHES: usize = u32::BITS as usize;

/// Whether an argument equals a constant.
#[derive(Clone, Copy, PartialEq)]
struct Switch {
    argument: Input,
    value: Const,
}

impl Switch {
    /// The switch that an operation tests, and its result if the switch is on.
    fn of(ssa: &Ssa, ty: Scalar, op: Op) -> Option<(Self, bool)> {
        let (argument, value, when_on) = match op {
            Op::Input(_) if ty == Scalar::Bool => (op, true.into(), true),
            Op::Compare(test @ (CompareOp::Eq | CompareOp::Ne), a, Operand::Const(value)) => {
                (ssa.op(a)?, value, test == CompareOp::Eq)
            }
            _ => return None,
        };
        let Op::Input(argument @ Input::Arg(..)) = argument else {
            return None;
        };
        Some((Self { argument, value }, when_on))
    }
}

/// Which of a kernel's switches are on, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting(u32);

/// The switches of one kernel.
pub struct Switches(Vec<Switch>);

impl Switches {
    /// Finds a kernel's switches.
    pub fn of(kernel: &Kernel) -> Self {
        let (ssa, mut switches) = (Ssa::of(kernel), Vec::new());
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(value, op) = stmt.kind
                && let Some((switch, _)) = Switch::of(&ssa, kernel.values[value].ty, op)
                && !switches.contains(&switch)
            {
                switches.push(switch);
            }
        });
        switches.truncate(MAX_SWITCHES);
        Self(switches)
    }

    /// The setting of a launch, given the bits of its inputs.
    pub fn setting(&self, read: &dyn Fn(Input) -> u64) -> Setting {
        let is_on = |&Switch { argument, value }: &Switch| {
            CompareOp::Eq.eval(Const::new(value.ty(), read(argument)), value)
        };
        Setting((self.0.iter().rev()).fold(0, |bits, it| bits << 1 | u32::from(is_on(it))))
    }

    /// The kernel without the code that launches of this setting never run.
    pub fn assume(&self, kernel: &Verified, setting: Setting) -> Verified {
        let ssa = Ssa::of(kernel);
        run("assume switches", kernel.clone(), |variant| {
            simplify(rewrite::ops(variant, |_, ty, op| {
                let (switch, when_on) = Switch::of(&ssa, ty, op)?;
                let nth = self.0.iter().position(|known| *known == switch)?;
                Some(((setting.0 >> nth & 1 == 1) == when_on).into())
            }))
        })
    }
}
