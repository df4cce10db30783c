//! Outlining: moves runs of a long kernel's statements into functions, which LLVM inlines again.
//!
//! rustc's borrow checker takes time that is quadratic in a function's statements, and cubic if they
//! are loops, since each loop sends its dataflow analyses over the rest of the function again. Bounding
//! each function's size makes the build linear. Closures would not do: an incremental build hashes the
//! whole enclosing function once for each of them.
//!
//! A run takes what it reads as arguments. It returns the number of the jump that left it, and the
//! variables that it wrote:
//!
//! ```text
//! _v1 = _v0 + 1;                   let (mut _v1,) = (0u32,);
//! if _v7 { break 'b3; }            {
//! 'b0: loop { .. }          =>         unsafe fn run(_v0: u32, _v7: bool, mut _v1: u32, ..) -> (u32, u32) {
//!                                          ('run: { _v1 = _v0 + 1; if _v7 { break 'run 6; } 'b0: loop { .. } 0 }, _v1)
//!                                      }
//!                                      let _exit;
//!                                      (_exit, _v1) = run(_v0, _v7, _v1, ..);
//!                                      match _exit { 6 => break 'b3, _ => {} }
//!                                  }
//! ```
//!
//! A run that waits for other threads becomes an `async fn`.

use std::fmt::Write;

use super::control::Jump;
use super::{Emitter, Expr};
use crate::collections::{SortedMap, SortedSet};
use crate::ids::{Id, IdMap};
use crate::ir::{Kernel, Label, Op, Operand, Scalar, Stmt, StmtKind, Value, contains, walk};

/// The weight of a loop, where any other statement has 1.
const LOOP_WEIGHT: usize = 16;
/// A kernel is outlined only above this weight.
const HEAVY_KERNEL: usize = 2048;
/// The weight at which a run is outlined.
const HEAVY_RUN: usize = 256;

fn own_weight(stmt: &Stmt) -> usize {
    match stmt.kind {
        StmtKind::Loop(..) => LOOP_WEIGHT,
        _ => 1,
    }
}

/// Cuts `body` into the runs to outline, and gives the weight that stays in the enclosing function. The
/// statements after the last run are not outlined.
fn runs(body: &[Stmt]) -> (Vec<&[Stmt]>, usize) {
    let mut outlined = Vec::new();
    let (mut start, mut weight) = (0, 0);
    for (at, stmt) in body.iter().enumerate() {
        let inner: usize = stmt.kind.bodies().map(|inner| runs(inner).1).sum();
        weight += own_weight(stmt) + inner;
        if weight >= HEAVY_RUN {
            outlined.push(&body[start..=at]);
            (start, weight) = (at + 1, 0);
        }
    }
    weight += outlined.len();
    (outlined, weight)
}

fn for_each_use(body: &[Stmt], f: &mut dyn FnMut(Value)) {
    walk(body, &mut |stmt| {
        stmt.kind.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                f(value);
            }
        });
    });
}

/// The state of outlining in a kernel that needs it.
pub(super) struct Outlining {
    /// How often the kernel uses each value.
    uses: IdMap<Value, u32>,
    /// The innermost run that is being printed.
    current: Option<Run>,
}

struct Run {
    /// The blocks and loops inside the run.
    labels: SortedSet<Label>,
    /// The jumps that leave it.
    escapes: SortedSet<Jump>,
}

impl Outlining {
    /// `None` if the kernel is light enough for one function.
    pub fn of(kernel: &Kernel) -> Option<Self> {
        let mut weight = 0;
        walk(&kernel.body, &mut |stmt| weight += own_weight(stmt));
        (weight > HEAVY_KERNEL).then(|| {
            let mut uses = kernel.values.side_table(0);
            for_each_use(&kernel.body, &mut |value| uses[value] += 1);
            let current = None;
            Self { uses, current }
        })
    }

    /// If `jump` leaves the run that is being printed, the number that the run returns for it.
    pub fn escape(&mut self, jump: Jump) -> Option<usize> {
        let run = self.current.as_mut()?;
        if matches!(jump, Jump::Break(label) if run.labels.contains(&label)) {
            return None;
        }
        run.escapes.insert(jump);
        Some(number(jump))
    }
}

/// Zero is for a run that reaches its end.
fn number(jump: Jump) -> usize {
    match jump {
        Jump::Halt => 1,
        Jump::Return => 2,
        Jump::Break(label) => 3 + label.index(),
    }
}

/// The variables that a run shares with the code around it, by name.
#[derive(Default)]
struct Interface {
    /// Those that it only reads, with their types as Rust spells them.
    read: SortedMap<String, &'static str>,
    written: SortedMap<String, Scalar>,
}

impl Emitter<'_> {
    /// Prints a list of the kernel's statements, with its heavy runs outlined.
    pub(super) fn body(&mut self, mut body: &[Stmt]) {
        if self.outlining.is_some() {
            for run in runs(body).0 {
                self.outline(run);
                body = &body[run.len()..];
            }
        }
        self.statements(body, |_| false);
    }

    fn outlining(&mut self) -> &mut Outlining {
        self.outlining.as_mut().expect("the kernel is outlined")
    }

    /// The variables of `run`, of whose own values only those in `live_out` are used elsewhere.
    fn interface(&self, run: &[Stmt], live_out: &SortedSet<Value>) -> Interface {
        let (values, locals) = (&self.kernel.values, &self.kernel.locals);
        let mut defined = SortedSet::new();
        let mut shared = Interface::default();
        walk(run, &mut |stmt| {
            if let Some(address) = stmt.kind.address() {
                let name = format!("_m{}", address.memory.index());
                shared.read.insert(name, "*mut u8");
            }
            if let StmtKind::Let(value, _) = stmt.kind {
                defined.insert(value);
            }
            if let StmtKind::Let(_, Op::Get(local)) | StmtKind::Set(local, _) = stmt.kind {
                let name = format!("_l{}", local.index());
                shared.written.insert(name, locals[local].ty);
            }
        });
        let name = |value: Value| Expr(value.into()).to_string();
        for_each_use(run, &mut |value| {
            if !defined.contains(&value) {
                shared.read.insert(name(value), values[value].ty.name());
            }
        });
        for &value in live_out.iter() {
            shared.written.insert(name(value), values[value].ty);
        }
        for (name, ty) in self.thread_context() {
            shared.read.insert(name, ty);
        }
        shared
    }

    fn outline(&mut self, run: &[Stmt]) {
        let mut uses_outside = self.outlining().uses.clone();
        for_each_use(run, &mut |value| uses_outside[value] -= 1);
        let defined = run.iter().flat_map(|stmt| stmt.kind.defined()).copied();
        let live_out: SortedSet<Value> = defined.filter(|&value| uses_outside[value] > 0).collect();
        let values = &self.kernel.values;
        let typed = |&value: &Value| (Expr(value.into()).to_string(), values[value].ty);
        self.declare_zeroed(live_out.iter().map(typed));

        let Interface { read, written } = self.interface(run, &live_out);
        let [mut params, mut args, mut results, mut types] = [const { String::new() }; 4];
        for (name, ty) in read.iter() {
            params += &format!("{name}: {ty}, ");
            args += &format!("{name}, ");
        }
        for (name, ty) in written.iter() {
            params += &format!("mut {name}: {ty}, ");
            results += &format!(" {name},");
            types += &format!(" {ty},");
        }
        let (qualifier, suffix) = match contains(run, |stmt| self.is_waiting(stmt)) {
            true => ("async ", ".await"),
            false => ("", ""),
        };
        self.open("{");
        line!(self, "#[inline(always)]");
        let signature = format!("{qualifier}unsafe fn run({params}) -> (u32,{types})");
        self.open(format_args!("{signature} {{ ('run: {{ unsafe {{"));
        let escapes = self.run_body(run, &live_out);
        self.close(&format!("}} 0 }},{results}) }}"));
        line!(self, "let _exit;");
        line!(self, "(_exit,{results}) = run({args}{results}){suffix};");
        self.open("match _exit {");
        for &escape in escapes.iter() {
            let jump = self.jump(escape);
            line!(self, "{} => {jump},", number(escape));
        }
        line!(self, "_ => {{}}");
        self.close("}");
        self.close("}");
    }

    /// Prints the statements of an outlined run, and gives the jumps that leave it.
    fn run_body(&mut self, run: &[Stmt], live_out: &SortedSet<Value>) -> SortedSet<Jump> {
        let mut labels = SortedSet::new();
        walk(run, &mut |stmt| {
            if let StmtKind::Block(label, _) | StmtKind::Loop(label, ..) = stmt.kind {
                labels.insert(label);
            }
        });
        let escapes = SortedSet::new();
        let outer = self.outlining().current.replace(Run { labels, escapes });
        self.statements(run, |value| live_out.contains(&value));
        let inner = std::mem::replace(&mut self.outlining().current, outer);
        inner.expect("it was set above").escapes
    }
}
