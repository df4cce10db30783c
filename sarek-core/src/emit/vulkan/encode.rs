//! Writes and splits SPIR-V's binary form, in which an instruction's first word has its length and
//! opcode.

use spirv::{Op, Word};

/// The words before a module's first instruction.
pub(super) const HEADER_WORDS: usize = 5;

/// The header's word that every id is below.
pub(super) const BOUND: usize = 3;

/// Appends an instruction, whose operands are these runs of words.
#[inline(never)]
pub(super) fn put(words: &mut Vec<Word>, op: Op, operands: &[&[Word]]) {
    let start = words.len();
    words.push(op as Word);
    for run in operands {
        words.extend_from_slice(run);
    }
    let len = u16::try_from(words.len() - start).expect("an instruction has under 2^16 words");
    words[start] |= Word::from(len) << 16;
}

/// A string operand, which ends with a zero byte.
#[inline(never)]
pub(super) fn string(text: &str) -> Vec<Word> {
    let mut words = vec![0; text.len() / 4 + 1];
    for (at, byte) in text.bytes().enumerate() {
        words[at / 4] |= Word::from(byte) << (8 * (at % 4));
    }
    words
}

/// Each instruction's opcode and words. A damaged tail comes out as one last instruction.
pub(super) fn instructions(module: &[Word]) -> impl Iterator<Item = (Option<Op>, &[Word])> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let len = Some(first as usize >> 16).filter(|len| (1..=rest.len()).contains(len));
        let words;
        (words, rest) = rest.split_at(len.unwrap_or(rest.len()));
        Some((Op::from_u32(first & 0xffff), words))
    })
}
