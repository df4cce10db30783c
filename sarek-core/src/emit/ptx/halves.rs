//! Prints the operations on 16-bit floats. Their instructions take 16-bit registers and no
//! immediates, so each has a scope with registers of its own, which `ptxas` optimises away.

use std::fmt::{self, Write};

use super::module::{Emitter, put};
use crate::collections::MapEach;
use crate::ir::{BinaryOp, Half, Operand, Side, Value};

/// Pairs of `bf16`s.
const ONES: u32 = 0x3f80_3f80;
const MINUS_ONES: u32 = 0xbf80_bf80;
const MINUS_ZEROS: u32 = 0x8000_8000;

impl Emitter<'_> {
    pub fn unpack(&mut self, value: Value, half: Half, side: Side, word: Operand) -> fmt::Result {
        assert_eq!(half, Half::F16, "a `bf16` is widened by a shift");
        let (result, word, side) = (&self.values[value], self.operand(word), side.name());
        put!(
            self,
            "{{ .reg .b16 %low, %high; mov.b32 {{%low, %high}}, {word}; cvt.f32.f16 {result}, %{side}; }}"
        )
    }

    pub fn pack(&mut self, value: Value, half: Half, operands: [Operand; 2]) -> fmt::Result {
        let is_single = operands[1] == 0f32.into();
        let (result, [low, high]) = (&self.values[value], operands.map_each(|a| self.operand(a)));
        match half {
            Half::Bf16 => put!(self, "cvt.rn.bf16x2.f32 {result}, {high}, {low};"),
            Half::F16 if is_single => put!(
                self,
                "{{ .reg .b16 %low; cvt.rn.f16.f32 %low, {low}; cvt.u32.u16 {result}, %low; }}"
            ),
            // From `sm_80` on, `ptxas` makes one instruction of these three.
            Half::F16 => put!(
                self,
                "{{ .reg .b16 %low, %high; cvt.rn.f16.f32 %low, {low}; cvt.rn.f16.f32 %high, {high}; \
                 mov.b32 {result}, {{%low, %high}}; }}"
            ),
        }
    }

    pub fn pairwise(
        &mut self,
        value: Value,
        half: Half,
        op: BinaryOp,
        [a, b]: [Operand; 2],
    ) -> fmt::Result {
        // Before `sm_90`, `bf16` has only `fma`, which is as fast as a sum or a product.
        let (name, operands): (_, &[Operand]) = match (half, op) {
            (Half::F16, _) => (op.name(), &[a, b]),
            (Half::Bf16, BinaryOp::Add) => ("fma", &[a, ONES.into(), b]),
            (Half::Bf16, BinaryOp::Sub) => ("fma", &[b, MINUS_ONES.into(), a]),
            (Half::Bf16, _) => ("fma", &[a, b, MINUS_ZEROS.into()]),
        };
        let (mut moves, mut registers) = (String::new(), String::new());
        for (at, operand) in operands.iter().enumerate() {
            write!(moves, "mov.b32 %pair{at}, {}; ", self.operand(*operand))?;
            write!(registers, ", %pair{at}")?;
        }
        let (result, half) = (&self.values[value], half.name());
        // Naming a rounding is what stops the assembler from contracting.
        put!(
            self,
            "{{ .reg .b32 %pair<3>; {moves}{name}.rn.{half}x2 {result}{registers}; }}"
        )
    }

    /// Adds to the 16-bit float at `place` in a buffer.
    pub fn half_add(&mut self, value: Value, half: Half, place: &str, a: Operand) -> fmt::Result {
        let (result, a, half) = (&self.values[value], self.operand(a), half.name());
        put!(
            self,
            "{{ .reg .b16 %low; cvt.u16.u32 %low, {a}; \
             atom.global.add.noftz.{half} %low, {place}, %low; cvt.u32.u16 {result}, %low; }}"
        )
    }

    /// Compares and exchanges the `u16` at `place` in a buffer, through the aligned word that holds
    /// it. That is what `ptxas` makes of `atom.cas.b16`, which needs `sm_70`.
    pub fn half_exchange(
        &mut self,
        value: Value,
        place: &str,
        operands: [Operand; 2],
    ) -> fmt::Result {
        let (result, [old, new]) = (&self.values[value], operands.map_each(|a| self.operand(a)));
        let place = place.trim_matches(['[', ']']);
        let (base, offset) = place.split_once('+').unwrap_or((place, "0"));
        put!(
            self,
            "{{
        .reg .b64 %word; .reg .b32 %shift, %held, %seen; .reg .pred %differs;
        add.s64 %word, {base}, {offset};
        cvt.u32.u64 %shift, %word;
        shl.b32 %shift, %shift, 3;
        and.b32 %shift, %shift, 16;
        and.b64 %word, %word, -4;
        ld.volatile.global.b32 %held, [%word];
    $retry:
        bfe.u32 {result}, %held, %shift, 16;
        setp.ne.u32 %differs, {result}, {old};
        @%differs bra $done;
        bfi.b32 %seen, {new}, %held, %shift, 16;
        atom.global.cas.b32 %seen, [%word], %held, %seen;
        setp.ne.u32 %differs, %seen, %held;
        mov.b32 %held, %seen;
        @%differs bra $retry;
    $done:
    }}"
        )
    }
}
