//! Builds the code that writes a fault or a print to the [`report`] words.
//!
//! It makes no value narrower than 32 bits, and a 64-bit one only where a message has such an
//! argument, so it asks for no device feature that the kernel does not.

use crate::collections::{CollectVec, MapEach};
use crate::ids::Id;
use crate::ir::{
    Address, AtomicOp, BinaryOp, Builder, CompareOp, Const, Local, Memory, MemoryInfo, MessageId,
    Op, Operand, Scalar, Space, Stmt, StmtKind, walk,
};
use crate::layout::report;

pub(super) struct Reporter {
    id: u64,
    /// The report words, declared when they are first touched.
    memory: Option<Memory>,
    /// The message of the check that failed.
    message: Local,
    /// The bits of that check's arguments, each as wide as any check needs it.
    args: Vec<Local>,
}

fn word_type(ty: Scalar) -> Scalar {
    ty.stored().widened().unsigned()
}

impl Reporter {
    /// Declares the locals that the checks in `body` need.
    pub(super) fn new(b: &mut Builder, body: &[Stmt], id: u64) -> Self {
        let mut types = Vec::new();
        walk(body, &mut |stmt| {
            if let StmtKind::Check(_, message, _) = stmt.kind {
                let args = &b.kernel.messages[message].args;
                types.resize(types.len().max(args.len()), Scalar::U32);
                for (slot, arg) in types.iter_mut().zip(args) {
                    *slot = word_type(*arg).max(*slot);
                }
            }
        });
        let message = b.local(Scalar::U32, Some("fault_message"));
        let args = types.into_iter().map(|ty| b.local(ty, None));
        Self {
            id,
            memory: None,
            message,
            args: args.collect_vec(),
        }
    }

    /// Keeps what [`Reporter::report`] will write.
    pub(super) fn remember(&self, b: &mut Builder, message: MessageId, args: &[Operand]) {
        b.set(self.message, message.index() as u32);
        for (bits, &local) in bits(b, message, args).into_iter().zip(&self.args) {
            let bits = b.cast(bits, b.kernel.locals[local].ty);
            b.set(local, bits);
        }
    }

    /// Writes the remembered fault, unless another thread has claimed the record.
    pub(super) fn report(&mut self, b: &mut Builder) {
        let flag = self.word(b, report::FAULTED.into());
        let before = b.op(Scalar::U32, Op::Atomic(AtomicOp::Or, flag, 1u32.into()));
        let first = b.compare(CompareOp::Eq, before, 0u32);
        b.when(first, |b| {
            let message = b.get(self.message);
            let args: Vec<_> = self.args.iter().map(|local| b.get(*local)).collect_vec();
            self.record(b, report::FAULT.into(), message, &args);
        });
    }

    /// Whether any thread, of this launch or an earlier one, has faulted.
    pub(super) fn has_faulted(&mut self, b: &mut Builder) -> Operand {
        let flag = self.word(b, report::FAULTED.into());
        let flag = b.op(Scalar::U32, Op::AtomicLoad(flag));
        b.compare(CompareOp::Ne, flag, 0u32)
    }

    /// Appends a print to the log, if there is room.
    pub(super) fn print(&mut self, b: &mut Builder, message: MessageId, args: &[Operand]) {
        let len = report::record_words(args.len());
        let count = self.word(b, report::LOG_USED.into());
        let used = b.op(Scalar::U32, Op::AtomicLoad(count));
        let open = b.compare(CompareOp::Le, used, report::LOG_WORDS);
        b.when(open, |b| {
            let used = b.op(Scalar::U32, Op::Atomic(AtomicOp::Add, count, len.into()));
            let fits = b.compare(CompareOp::Le, used, report::LOG_WORDS - len);
            b.when(fits, |b| {
                let start = b.binary(BinaryOp::Add, used, report::LOG);
                let args = bits(b, message, args);
                self.record(b, start, (message.index() as u32).into(), &args);
            });
        });
    }

    fn record(&mut self, b: &mut Builder, start: Operand, message: Operand, args: &[Operand]) {
        let id = halves(b, self.id.into());
        let args: Vec<_> = args.iter().flat_map(|arg| halves(b, *arg)).collect_vec();
        let words = (report::RECORD_KERNEL..).zip(id);
        let words = words.chain([(report::RECORD_MESSAGE, message)]);
        for (offset, word) in words.chain((report::RECORD_ARGS..).zip(args)) {
            let index = b.binary(BinaryOp::Add, start, offset);
            let at = self.word(b, index);
            b.push(StmtKind::Store(at, word));
        }
    }

    fn word(&mut self, b: &mut Builder, index: Operand) -> Address {
        let memory = *self.memory.get_or_insert_with(|| {
            let memories = &mut b.kernel.memories;
            let declared = memories
                .ids()
                .find(|id| memories[*id].space == Space::Report);
            let (name, space) = ("report".into(), Space::Report);
            declared.unwrap_or_else(|| memories.push(MemoryInfo { name, space }))
        });
        let ty = Scalar::U32;
        Address { memory, ty, index }
    }
}

/// Each argument's bits, zero-extended to a `u32` or `u64`.
fn bits(b: &mut Builder, message: MessageId, args: &[Operand]) -> Vec<Operand> {
    let types = b.kernel.messages[message].args.clone();
    let extend = |(&arg, ty): (&Operand, Scalar)| {
        if ty.is_float() {
            return b.bitcast(arg, word_type(ty));
        }
        let word = b.cast(arg, word_type(ty));
        if ty.is_signed() && ty.size() < 4 {
            return b.binary(BinaryOp::And, word, Const::max(ty.unsigned()).bits() as u32);
        }
        word
    };
    args.iter().zip(types).map(extend).collect_vec()
}

/// The low and the high word of a `u32` or `u64`.
fn halves(b: &mut Builder, bits: Operand) -> [Operand; 2] {
    if b.ty(bits) == Scalar::U32 {
        return [bits, 0u32.into()];
    }
    let high = b.binary(BinaryOp::Shr, bits, 32u32);
    [bits, high].map_each(|half| b.cast(half, Scalar::U32))
}
