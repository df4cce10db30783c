//! Prints control flow as labels and branches, and memory accesses with their address arithmetic.

use std::fmt::{self, Write};

use super::module::{Cursor, Emitter, literal, put, typed, untyped};
use crate::analysis::usage::Use;
use crate::collections::{CollectVec, MapEach};
use crate::ids::Id;
use crate::ir::{
    Address, AtomicOp, Const, FenceScope, Half, Operand, PIECE_BYTES, Scalar, Space, Stmt,
    StmtKind, Unroll, Value,
};

impl<'a> Emitter<'a> {
    pub fn body(&mut self, body: &'a [Stmt]) -> fmt::Result {
        self.cursors.clear();
        for stmt in body {
            if matches!(stmt.kind, StmtKind::Let(value, _) if !self.needed[value]) {
                continue;
            }
            self.locate(stmt.span)?;
            self.stmt(&stmt.kind)?;
            if stmt.kind.bodies().next().is_some() {
                self.cursors.clear();
            }
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &'a StmtKind) -> fmt::Result {
        if let Some(ty) = stmt
            .matrix()
            .or_else(|| self.matrices.moved_by(self.kernel, stmt))
        {
            return self.matrix(ty, stmt);
        }
        match stmt {
            StmtKind::Let(value, op) => self.op(*value, *op),
            StmtKind::Set(local, a) => {
                let (ty, a) = (untyped(self.kernel.ty(*a)), self.operand(*a));
                put!(self, "mov.{ty} {}, {a};", self.locals[*local])
            }
            StmtKind::Store(at, a) => self.store("st", at, &[*a]),
            StmtKind::LoadWide(values, at) => self.load(values, at, false),
            StmtKind::StoreWide(at, operands) => self.store("st", at, operands),
            StmtKind::AtomicStore(at, a) => self.store("st.volatile", at, &[*a]),
            StmtKind::If(test, then, otherwise) => self.branch(*test, then, otherwise),
            StmtKind::Block(label, body) => {
                self.body(body)?;
                writeln!(self.text, "$end{}:", label.index())
            }
            StmtKind::Loop(label, hints, body) => {
                writeln!(self.text, "$loop{}:", label.index())?;
                if hints.unroll == Unroll::By(1) {
                    put!(self, ".pragma \"nounroll\";")?;
                }
                self.body(body)?;
                put!(self, "bra $loop{0};\n$end{0}:", label.index())
            }
            StmtKind::Break(label) => put!(self, "bra $end{};", label.index()),
            StmtKind::Return => put!(self, "ret;"),
            StmtKind::Barrier => put!(self, "bar.sync 0;"),
            StmtKind::Fence(FenceScope::Block) => put!(self, "membar.cta;"),
            StmtKind::Fence(FenceScope::Device) => put!(self, "membar.gl;"),
            StmtKind::CopyAsync(to, from) => {
                let ((_, to), (_, from)) = (self.address(to)?, self.address(from)?);
                put!(
                    self,
                    "cp.async.cg.shared.global {to}, {from}, {PIECE_BYTES};"
                )
            }
            StmtKind::CommitCopies => put!(self, "cp.async.commit_group;"),
            StmtKind::WaitCopies(0) => put!(self, "cp.async.wait_all;"),
            StmtKind::WaitCopies(left) => put!(self, "cp.async.wait_group {left};"),
            StmtKind::Assembly(assembly) => self.assembly(assembly),
            StmtKind::Tile(_) => unreachable!("tiles are lowered"),
            StmtKind::MatrixStore(..) => unreachable!("it has a matrix"),
            StmtKind::Check(..) | StmtKind::Print(..) => unreachable!("faults are lowered"),
        }
    }

    fn branch(&mut self, test: Operand, then: &'a [Stmt], otherwise: &'a [Stmt]) -> fmt::Result {
        let test = self.operand(test);
        let jump = |body: &[Stmt]| match body.first().map(|stmt| &stmt.kind) {
            Some(StmtKind::Break(label)) => Some(format!("bra $end{}", label.index())),
            Some(StmtKind::Return) => Some("ret".into()),
            _ => None,
        };
        for (not, taken, other) in [("", then, otherwise), ("!", otherwise, then)] {
            if let Some(jump) = jump(taken) {
                put!(self, "@{not}{test} {jump};")?;
                return self.body(other);
            }
        }
        let number = self.branches;
        self.branches += 1;
        if then.is_empty() || otherwise.is_empty() {
            let (not, body) = match otherwise {
                [] => ("!", then),
                _ => ("", otherwise),
            };
            put!(self, "@{not}{test} bra $endif{number};")?;
            self.body(body)?;
        } else {
            put!(self, "@!{test} bra $else{number};")?;
            self.body(then)?;
            put!(self, "bra $endif{number};\n$else{number}:")?;
            self.body(otherwise)?;
        }
        writeln!(self.text, "$endif{number}:")
    }

    /// Computes an address, and returns its state space and the operand that names it.
    pub fn address(&mut self, at: &Address) -> Result<(&'static str, String), fmt::Error> {
        let space = match self.kernel.memories[at.memory].space {
            Space::Shared(..) => "shared",
            Space::Private(..) | Space::Fragment(..) => "local",
            Space::Buffer { .. } | Space::Constant(..) | Space::Report => "global",
        };
        let (base, size) = (&self.symbols[at.memory], at.ty.size());
        let bytes = |index: Const| i32::try_from(index.int() * i128::from(size)).ok();
        if let Some(bytes) = at.index.constant().and_then(bytes) {
            return Ok((space, format!("[%{base}+{bytes}]")));
        }
        let (index, offset) = self.places.split(at);
        let register = match self.kernel.memories[at.memory].space {
            Space::Buffer { .. } => format!("%in{}", at.memory.index()),
            Space::Shared(..) => "%at32".into(),
            _ => "%at64".into(),
        };
        if !self.move_cursor(&register, at, (index, offset))? {
            let multiply = match self.kernel.ty(index) {
                _ if space == "shared" => "lo.u32",
                Scalar::U32 => "wide.u32",
                _ => "lo.u64",
            };
            let index = self.operand(index);
            let base = &self.symbols[at.memory];
            put!(self, "mad.{multiply} {register}, {index}, {size}, %{base};")?;
        }
        Ok(match offset {
            0 => (space, format!("[{register}]")),
            _ => (space, format!("[{register}+{offset}]")),
        })
    }

    /// Takes a buffer's address register from its last index to the next, if that is quicker than
    /// computing it afresh, and says whether it did.
    fn move_cursor(
        &mut self,
        register: &str,
        at: &Address,
        (index, offset): (Operand, i64),
    ) -> Result<bool, fmt::Error> {
        if !matches!(self.kernel.memories[at.memory].space, Space::Buffer { .. }) {
            return Ok(false);
        }
        let size = at.ty.size();
        let last = self
            .cursors
            .get(&at.memory)
            .copied()
            .filter(|last| last.size == size);
        if last.is_some_and(|last| last.index == index) {
            return Ok(true);
        }
        let is_in_bounds = offset == 0;
        self.cursors.insert(
            at.memory,
            Cursor {
                size,
                index,
                is_in_bounds,
            },
        );
        let in_bounds = last.filter(|last| last.is_in_bounds);
        let Some((value, factor)) = in_bounds.and_then(|last| self.places.stride(last.index, at))
        else {
            return Ok(false);
        };
        let ty = self.kernel.values[value].ty.unsigned();
        // A copy's other address may be in `%at32` by now.
        put!(self, "cvt.u32.{ty} %step, {};", self.values[value])?;
        put!(self, "mul.lo.s32 %step, %step, {factor};")?;
        put!(self, "mad.wide.s32 {register}, %step, {size}, {register};")?;
        Ok(true)
    }

    /// The instruction's suffix for this many scalars, and the operand that lists them.
    fn vector(scalars: &[String]) -> (String, String) {
        match scalars {
            [only] => (String::new(), only.clone()),
            _ => (
                format!(".v{}", scalars.len()),
                format!("{{{}}}", scalars.join(", ")),
            ),
        }
    }

    pub fn load(&mut self, values: &[Value], at: &Address, atomic: bool) -> fmt::Result {
        let (space, place) = self.address(at)?;
        let unchanging = space == "global" && self.memories[at.memory] == Use::ReadOnly;
        let volatile = if atomic { ".volatile" } else { "" };
        let cache = if unchanging { ".nc" } else { "" };
        let results: Vec<_> = values
            .iter()
            .map(|value| self.values[*value].clone())
            .collect_vec();
        let ty = typed(at.ty);
        let (count, results) = Self::vector(&results);
        put!(
            self,
            "ld{volatile}.{space}{cache}{count}.{ty} {results}, {place};"
        )
    }

    fn store(&mut self, instruction: &str, at: &Address, operands: &[Operand]) -> fmt::Result {
        let (space, place) = self.address(at)?;
        let stored = |&a: &Operand| match a {
            Operand::Const(constant) => literal(Const::new(at.ty, constant.bits())),
            Operand::Value(_) => self.operand(a),
        };
        let (count, stored) = Self::vector(&operands.iter().map(stored).collect_vec());
        put!(
            self,
            "{instruction}.{space}{count}.{} {place}, {stored};",
            typed(at.ty)
        )
    }

    pub fn atomic(&mut self, value: Value, op: AtomicOp, at: &Address, a: Operand) -> fmt::Result {
        let (space, place) = self.address(at)?;
        let (name, ty) = match op {
            AtomicOp::Add => ("add", typed(at.ty.unsigned())),
            AtomicOp::FloatAdd => ("add", "f32"),
            AtomicOp::F16Add => return self.half_add(value, Half::F16, &place, a),
            AtomicOp::Bf16Add => return self.half_add(value, Half::Bf16, &place, a),
            AtomicOp::Min | AtomicOp::Max => (op.name(), typed(at.ty)),
            AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => (op.name(), untyped(at.ty)),
            AtomicOp::Swap => ("exch", untyped(at.ty)),
        };
        let (result, a) = (&self.values[value], self.operand(a));
        // In PTX's memory model a reduction is no read, so a fence after it acquires nothing.
        if self.uses[value] == 0 && op != AtomicOp::Swap && !self.has_fence {
            put!(self, "red.{space}.{name}.{ty} {place}, {a};")
        } else {
            put!(self, "atom.{space}.{name}.{ty} {result}, {place}, {a};")
        }
    }

    pub fn compare_exchange(
        &mut self,
        value: Value,
        at: &Address,
        operands: [Operand; 2],
    ) -> fmt::Result {
        let (space, place) = self.address(at)?;
        if at.ty == Scalar::U16 {
            return self.half_exchange(value, &place, operands);
        }
        let ty = untyped(at.ty);
        let [old, new] = operands.map_each(|a| self.operand(a));
        let result = &self.values[value];
        put!(
            self,
            "atom.{space}.cas.{ty} {result}, {place}, {old}, {new};"
        )
    }
}
