//! Prints legalised IR as GLSL 4.60. This file has the statements, and `saxpy.comp` is a whole
//! shader.
//!
//! A loop becomes `while (true)` and a block `switch (0)`, so that `break` leaves either.

mod declare;
mod expr;
mod inline;
mod matrices;
mod spelling;

use std::fmt::{self, Write};

use super::interface::{Interface, Storage, View, must_not_contract, view};
use crate::analysis::Holder;
use crate::analysis::usage;
use crate::collections::{CollectVec, SortedMap};
use crate::emit::names;
use crate::ids::IdMap;
use crate::ir::{
    FenceScope, Kernel, Local, Location, Op, Operand, Span, Stmt, StmtKind, Unroll, Value,
};
use crate::verify::Verified;
use expr::Expr;
use spelling::{Names, type_name, vector_name};

/// An expression that is longer than this gets a variable.
const MAX_INLINED_LEN: usize = 72;

struct Emitter<'a> {
    kernel: &'a Kernel,
    interface: &'a Interface<'a>,
    uses: IdMap<Value, u32>,
    /// Whether each value may be printed where it is used.
    inlinable: IdMap<Value, bool>,
    names: Names,
    members: Vec<String>,
    arrays: SortedMap<View, declare::Array>,
    locals: IdMap<Local, String>,
    values: IdMap<Value, Expr>,
    /// The source line of the last statement.
    location: Option<&'a Location>,
    depth: usize,
    text: String,
}

pub(super) fn emit(kernel: &Verified, interface: &Interface) -> String {
    let uses = usage::use_counts(kernel);
    let mut emitter = Emitter {
        kernel,
        interface,
        inlinable: inline::inlinable(kernel, &uses),
        uses,
        names: Names::default(),
        members: Vec::new(),
        arrays: SortedMap::new(),
        locals: kernel.locals.map(|_| String::new()),
        values: kernel.values.map(|_| Expr::default()),
        location: None,
        depth: 0,
        text: String::new(),
    };
    emitter.shader().expect("a string takes any text");
    emitter.text
}

/// The comment that stands above the statements of one source line. `#line` can name a file only
/// with an extension, and would take a compiler's errors away from the text that has them.
pub(super) fn heading(location: &Location) -> String {
    format!("// {}", names::comment(&location.to_string()))
}

impl<'a> Emitter<'a> {
    fn shader(&mut self) -> fmt::Result {
        self.header()?;
        self.declare_block()?;
        self.declare_globals()?;
        writeln!(self.text, "\nvoid main() {{")?;
        self.declare_locals()?;
        self.nested(&self.kernel.body)?;
        writeln!(self.text, "}}")
    }

    #[inline(never)]
    fn line(&mut self, text: &str) -> fmt::Result {
        for _ in 0..self.depth {
            self.text.push_str("    ");
        }
        self.text.push_str(text);
        self.text.write_char('\n')
    }

    /// Prints the first line of a statement, after its source line if that has changed.
    #[inline(never)]
    fn start(&mut self, span: Span, text: &str) -> fmt::Result {
        let location = &self.kernel.spans[span];
        if self.location.replace(location) != Some(location) {
            self.line(&heading(location))?;
        }
        self.line(text)
    }

    fn nested(&mut self, body: &'a [Stmt]) -> fmt::Result {
        self.depth += 1;
        body.iter().try_for_each(|stmt| self.stmt(stmt))?;
        self.depth -= 1;
        Ok(())
    }

    fn stmt(&mut self, &Stmt { ref kind, span }: &'a Stmt) -> fmt::Result {
        if let Some(ty) = kind.matrix() {
            return self.matrix(span, ty, kind);
        }
        let place = match kind.address() {
            Some(at) => self.place(span, view(kind, at), at.index)?,
            None => String::new(),
        };
        let text = match kind {
            StmtKind::Let(value, op) => return self.define(span, *value, *op, &place),
            StmtKind::Set(local, a) => format!("{} = {};", self.locals[*local], self.whole(*a)),
            StmtKind::Store(at, a) if at.ty == self.kernel.ty(*a) => {
                format!("{place} = {};", self.whole(*a))
            }
            StmtKind::Store(at, a) => {
                // glslang would fold a constant to the narrow type, which needs its arithmetic.
                let wide = self.unfolded(span, *a)?;
                format!("{place} = {}({wide});", type_name(at.ty))
            }
            StmtKind::AtomicStore(at, a) => {
                let (a, relaxed) = (self.whole(*a), self.relaxed(at));
                format!("atomicStore({place}, {a}, {relaxed});")
            }
            StmtKind::LoadWide(values, at) => {
                let name = self.names.fresh(None);
                for (&value, part) in values.iter().zip([".x", ".y", ".z", ".w"]) {
                    let part = if values.len() == 1 { "" } else { part };
                    self.values[value] = Expr::atom(format!("{name}{part}"));
                }
                format!(
                    "{} {name} = {place};",
                    vector_name(at.ty, values.len() as u32)
                )
            }
            StmtKind::StoreWide(at, operands) => {
                let parts: Vec<_> = operands.iter().map(|a| self.whole(*a)).collect_vec();
                let ty = vector_name(at.ty, parts.len() as u32);
                format!("{place} = {ty}({});", parts.join(", "))
            }
            StmtKind::If(test, then, otherwise) => {
                return self.branch(span, *test, then, otherwise);
            }
            StmtKind::Block(_, body) => return self.around(span, "switch (0) { default:", body),
            StmtKind::Loop(_, hints, body) if hints.unroll == Unroll::By(1) => {
                return self.around(span, "[[dont_unroll]] while (true) {", body);
            }
            StmtKind::Loop(_, _, body) => return self.around(span, "while (true) {", body),
            StmtKind::Break(_) => "break;".into(),
            StmtKind::Return => "return;".into(),
            StmtKind::Barrier if self.interface.barriers_order_buffers => {
                "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer \
                 | gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);"
                    .into()
            }
            StmtKind::Barrier => "barrier();".into(),
            StmtKind::Fence(FenceScope::Block) => "groupMemoryBarrier();".into(),
            StmtKind::Fence(FenceScope::Device) => "memoryBarrier();".into(),
            _ => unreachable!("faults and copies are lowered"),
        };
        self.start(span, &text)
    }

    /// An operand that stands alone, in a variable if it is a constant.
    fn unfolded(&mut self, span: Span, a: Operand) -> Result<String, fmt::Error> {
        if a.constant().is_none() {
            return Ok(self.whole(a));
        }
        let ty = type_name(self.kernel.ty(a));
        let name = self.names.fresh(None);
        self.start(span, &format!("{ty} {name} = {};", self.whole(a)))?;
        Ok(name)
    }

    fn place(&mut self, span: Span, view: View, index: Operand) -> Result<String, fmt::Error> {
        // glslang refuses a constant index that is out of bounds, even where a check skips it,
        // and would go on to fold whatever uses an entry of a table.
        let bound = match self.interface.arrays[&view] {
            Storage::Buffer(_) => 1 << 30,
            Storage::Shared(len) | Storage::Private(len) => len.into(),
            Storage::LaunchSized(_) | Storage::Constant(_) => 0,
        };
        let index = match index.constant() {
            _ if view.2 > 1 => format!("{} >> {}", self.part(index), view.2.trailing_zeros()),
            Some(constant) if constant.bits() < bound => self.whole(index),
            _ => self.unfolded(span, index)?,
        };
        Ok(self.element(view, &index))
    }

    fn around(&mut self, span: Span, opening: &str, body: &'a [Stmt]) -> fmt::Result {
        self.start(span, opening)?;
        // A `case` label needs a statement after it.
        if body.is_empty() {
            self.line("    ;")?;
        }
        self.nested(body)?;
        self.line("}")
    }

    fn branch(
        &mut self,
        span: Span,
        test: Operand,
        then: &'a [Stmt],
        otherwise: &'a [Stmt],
    ) -> fmt::Result {
        if then.is_empty() && !otherwise.is_empty() {
            return self.around(span, &format!("if (!{}) {{", self.part(test)), otherwise);
        }
        self.start(span, &format!("if ({}) {{", self.whole(test)))?;
        self.nested(then)?;
        if !otherwise.is_empty() {
            self.line("} else {")?;
            self.nested(otherwise)?;
        }
        self.line("}")
    }

    fn define(&mut self, span: Span, value: Value, op: Op, place: &str) -> fmt::Result {
        let variable = &self.kernel.values[value];
        let expr = self.op(variable.ty, op, place);
        if self.inlinable[value] && expr.text.len() <= MAX_INLINED_LEN {
            self.values[value] = expr;
            return Ok(());
        }
        if op.writes() && self.uses[value] == 0 {
            return self.start(span, &format!("{};", expr.text));
        }
        let exact = must_not_contract(self.kernel, variable.ty, &op);
        let precise = if exact { "precise " } else { "" };
        let ty = self.held_name(Holder::Operand(value.into()), variable.ty);
        let name = self.names.fresh(variable.name.as_deref());
        self.start(span, &format!("{precise}{ty} {name} = {};", expr.text))?;
        self.values[value] = Expr::atom(name);
        Ok(())
    }
}
