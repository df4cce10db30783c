//! Prints inline assembly.

use std::fmt::{self, Write};

use super::module::{Emitter, literal, put, untyped};
use crate::collections::SortedMap;
use crate::ir::{Assembly, Op, Operand, Scalar, Stmt, StmtKind};

impl Emitter<'_> {
    pub fn assembly(&mut self, assembly: &Assembly) -> fmt::Result {
        let mut names = Vec::from_iter(
            assembly
                .results
                .iter()
                .map(|value| self.values[*value].clone()),
        );
        for &operand in &assembly.operands {
            names.push(self.in_register(operand)?);
        }
        for line in assembly.text.lines() {
            let mut pieces = line.split('#');
            write!(self.text, "    {}", pieces.next().unwrap_or_default())?;
            for piece in pieces {
                if let (Some(rest), Some(memory)) = (piece.strip_prefix('m'), assembly.memory) {
                    write!(self.text, "%{}{rest}", self.symbols[memory])?;
                    continue;
                }
                let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
                let position = piece[..piece.len() - rest.len()].parse::<usize>();
                write!(
                    self.text,
                    "{}{rest}",
                    names[position.expect("a number follows `#`")]
                )?;
            }
            writeln!(self.text)?;
        }
        Ok(())
    }

    /// The register that holds an operand. Not every instruction takes a literal.
    fn in_register(&mut self, operand: Operand) -> Result<String, fmt::Error> {
        let Some(constant) = operand.constant().filter(|it| it.ty() != Scalar::Bool) else {
            return Ok(self.operand(operand));
        };
        self.constants += 1;
        let (ty, register) = (untyped(constant.ty()), format!("%k{}", self.constants));
        put!(
            self,
            ".reg .{ty} {register}; mov.{ty} {register}, {};",
            literal(constant)
        )?;
        Ok(register)
    }

    /// Gives a result of assembly the register of the local that it is only moved to. `ptxas` does not coalesce
    /// the sums of `wgmma` with a loop's variables by itself, and moves them in every iteration.
    pub fn coalesce_results(&mut self, body: &[Stmt]) {
        // The position of the last statement that uses each local, and of the assembly that defines each value.
        let (mut last_use, mut defined) = (SortedMap::new(), SortedMap::new());
        for (position, stmt) in body.iter().enumerate() {
            match stmt.kind {
                StmtKind::Assembly(ref assembly) => {
                    assembly
                        .results
                        .iter()
                        .for_each(|value| _ = defined.insert(*value, position));
                }
                StmtKind::Let(_, Op::Get(local)) => _ = last_use.insert(local, position),
                StmtKind::Set(local, a) => {
                    let last_use = last_use.insert(local, position);
                    if let Operand::Value(value) = a
                        && self.uses[value] == 1
                        && defined.get(&value).is_some_and(|at| Some(*at) > last_use)
                    {
                        self.values[value] = self.locals[local].clone();
                    }
                }
                ref other if other.has_bodies() => {
                    defined = SortedMap::new();
                    other
                        .bodies()
                        .for_each(|inner| self.coalesce_results(inner));
                }
                _ => {}
            }
        }
    }
}
