//! A generated kernel's memories, and accesses to them that cannot race.

use super::{Generator, Known};
use crate::interp::Arg;
use crate::ir::{
    Access, Address, AtomicOp, Axis, BinaryOp, CompareOp, Group, Input, Memory, MemoryInfo, Op,
    Operand, ParamKind, Scalar, SharedLen, Space, StmtKind,
};

const ATOMIC_TYPES: [Scalar; 4] = [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64];

/// The updates whose order does not matter. Element `n` of a tally only ever gets the `n`th.
const TALLIES: [AtomicOp; 6] = {
    use AtomicOp::*;
    [Add, Min, Max, And, Or, Xor]
};

/// What a memory is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A buffer or table that nothing writes.
    ReadOnly,
    /// Private memory.
    Private,
    /// Private memory that is the same in a whole block.
    UniformPrivate,
    /// A buffer with one element for each thread of the grid.
    Own,
    /// The same, for atomics.
    OwnAtomic,
    /// The same, for the digest.
    Digest,
    /// Shared memory with one element for each thread of the block.
    Exchange,
    /// A buffer that all threads update with [`TALLIES`].
    Tally,
    /// Shared memory that a block updates with one of them.
    SharedTally,
    /// A buffer that all threads add small whole `f32`s to, so that every sum is exact.
    FloatTally,
}

#[derive(Clone, Copy)]
struct Array {
    role: Role,
    memory: Memory,
    ty: Scalar,
    len: u32,
}

impl Array {
    fn at(self, index: impl Into<Operand>) -> Address {
        let (memory, ty, index) = (self.memory, self.ty, index.into());
        Address { memory, ty, index }
    }
}

#[derive(Default)]
pub(super) struct Arrays(Vec<Array>);

impl Generator {
    pub(super) fn declare_arrays(&mut self) {
        let block = self.b.kernel.signature.block_size() as u32;
        let threads = block * self.grid.iter().product::<u32>();
        for _ in 0..3 {
            let (ty, len) = (self.number_type(), 1 + self.rng.below(24) as u32);
            self.buffer(Role::ReadOnly, "input", ty, len);
        }
        for _ in 0..2 {
            let ty = self.number_type();
            self.buffer(Role::Own, "output", ty, threads);
        }
        self.buffer(Role::Digest, "digest", Scalar::U64, threads);
        let [own, tally, shared] = [(); 3].map(|()| self.rng.pick(&ATOMIC_TYPES));
        self.buffer(Role::OwnAtomic, "cell", own, threads);
        self.buffer(Role::Tally, "tally", tally, TALLIES.len() as u32);
        self.buffer(Role::FloatTally, "sum", Scalar::F32, 2);

        let (ty, len) = (self.number_type(), 1 + self.rng.below(9) as u32);
        let table = (0..len).map(|_| self.constant(ty).bits()).collect();
        self.array(Role::ReadOnly, "table", Space::Constant(ty, table), ty, len);
        for role in [Role::Private, Role::UniformPrivate] {
            let (ty, len) = (self.number_type(), 1 + self.rng.below(4) as u32);
            let array = self.array(role, "array", Space::Private(ty, len), ty, len);
            for index in 0..len {
                let value = self.constant(ty).into();
                self.b.push(StmtKind::Store(array.at(index), value));
            }
        }
        if self.flow.has_barriers {
            let space = Space::Shared(shared, SharedLen::Fixed(1));
            self.array(Role::SharedTally, "count", space, shared, 1);
            let ty = self.number_type();
            let space = Space::Shared(ty, SharedLen::Fixed(block));
            self.array(Role::Exchange, "tile", space, ty, block);
            let ty = self.number_type();
            let param = self.param("scratch", ty, ParamKind::Shared, Arg::Shared(block));
            let space = Space::Shared(ty, SharedLen::PerElement(param, 1));
            self.array(Role::Exchange, "scratch", space, ty, block);
        }
    }

    fn buffer(&mut self, role: Role, name: &str, ty: Scalar, len: u32) {
        let access = match role {
            Role::ReadOnly => Access::Read,
            Role::Own | Role::Digest => Access::Write,
            _ => Access::Atomic,
        };
        let (bytes, reached_as) = match role {
            Role::FloatTally => (vec![0; 4 * len as usize], Scalar::U32),
            _ => (self.bytes(ty, len), ty),
        };
        let param = self.param(name, ty, ParamKind::Slice(access), Arg::buffer(len, bytes));
        self.array(
            role,
            name,
            Space::Buffer { param, column: 0 },
            reached_as,
            len,
        );
    }

    fn array(&mut self, role: Role, name: &str, space: Space, ty: Scalar, len: u32) -> Array {
        let name = name.into();
        let memory = self.b.kernel.memories.push(MemoryInfo { name, space });
        let array = Array {
            role,
            memory,
            ty,
            len,
        };
        self.arrays.0.push(array);
        array
    }

    fn pick_array(&mut self, roles: &[Role]) -> Array {
        let array = self
            .rng
            .pick_if(&self.arrays.0, |array| roles.contains(&array.role));
        array.expect("every role has an array")
    }

    /// The thread's number in its block.
    fn thread_number(&mut self) -> Operand {
        Axis::ALL.into_iter().rfold(0u32.into(), |number, axis| {
            let extent = self.b.kernel.signature.block[axis as usize];
            let scaled = self.b.binary(BinaryOp::Mul, number, extent);
            let id = self.b.input(Input::ThreadId(axis));
            self.b.binary(BinaryOp::Add, scaled, id)
        })
    }

    /// The thread's number in the grid.
    fn global_number(&mut self) -> Operand {
        let number = self.thread_number();
        Axis::ALL.into_iter().fold(number, |number, axis| {
            let extent = self.b.input(Input::GridDim(axis));
            let scaled = self.b.binary(BinaryOp::Mul, number, extent);
            let id = self.b.input(Input::BlockId(axis));
            self.b.binary(BinaryOp::Add, scaled, id)
        })
    }

    /// The address of an element, after its bounds check.
    fn checked(&mut self, array: Array, index: Operand) -> Address {
        let len = match self.b.kernel.memories[array.memory].space {
            Space::Buffer { param, .. } | Space::Shared(_, SharedLen::PerElement(param, _)) => {
                self.b.input(Input::Len(param))
            }
            _ => array.len.into(),
        };
        let ty = self.rng.pick(&[Scalar::U32, Scalar::U64]);
        let (index, len) = (self.b.cast(index, ty), self.b.cast(len, ty));
        let inside = self.b.compare(CompareOp::Lt, index, len);
        self.check(inside, "out of bounds", &[len, index]);
        array.at(index)
    }

    /// The element that `any` chooses, which is sometimes out of bounds in a risky kernel.
    fn wrapped(&mut self, array: Array, any: Operand) -> Address {
        let end = array.len + u32::from(self.takes_risk());
        let index = self.b.binary(BinaryOp::Rem, any, end);
        self.checked(array, index)
    }

    fn anywhere(&mut self, array: Array, uniform: bool) -> Address {
        let any = match self.rng.below(2) {
            0 => self.constant(Scalar::U32).into(),
            _ => self.expression(Scalar::U32, uniform, 0),
        };
        self.wrapped(array, any)
    }

    fn own(&mut self, role: Role) -> Address {
        let (array, index) = (self.pick_array(&[role]), self.global_number());
        self.checked(array, index)
    }

    pub(super) fn read_anywhere(&mut self, uniform: bool) -> Operand {
        let roles = [Role::ReadOnly, Role::UniformPrivate, Role::Private];
        let array = self.pick_array(&roles[..if uniform { 2 } else { 3 }]);
        let at = self.anywhere(array, uniform);
        self.b.load(at)
    }

    pub(super) fn read_by_thread(&mut self) -> Operand {
        let at = if self.rng.one_in(5) {
            self.own(Role::Own)
        } else {
            let (array, number) = (self.pick_array(&[Role::ReadOnly]), self.thread_number());
            self.wrapped(array, number)
        };
        self.b.load(at)
    }

    pub(super) fn write(&mut self) {
        let uniform = self.flow.is_uniform() && self.rng.one_in(3);
        let at = if uniform || self.rng.one_in(2) {
            let array = self.pick_array(&[if uniform {
                Role::UniformPrivate
            } else {
                Role::Private
            }]);
            self.anywhere(array, uniform)
        } else {
            self.own(Role::Own)
        };
        let value = self.value(at.ty, uniform);
        let value = self.without_nan(value);
        self.b.push(StmtKind::Store(at, value));
    }

    pub(super) fn store_digest(&mut self) {
        let (at, digest) = (self.own(Role::Digest), self.b.get(self.digest));
        self.b.push(StmtKind::Store(at, digest));
    }

    /// An atomic update of memory that all threads share.
    pub(super) fn tally(&mut self) {
        if self.rng.one_in(4) {
            let array = self.pick_array(&[Role::FloatTally]);
            let (at, amount) = (self.anywhere(array, false), self.value_below(8, false));
            let amount = self.b.cast(amount, Scalar::F32);
            self.b
                .op(Scalar::F32, Op::Atomic(AtomicOp::FloatAdd, at, amount));
        } else {
            let (array, index) = (
                self.pick_array(&[Role::Tally]),
                self.rng.below(TALLIES.len()),
            );
            let at = self.checked(array, (index as u32).into());
            let value = self.value(at.ty, false);
            self.b.op(at.ty, Op::Atomic(TALLIES[index], at, value));
        }
    }

    /// Any atomic access to the thread's own element, whose result is therefore fixed.
    pub(super) fn own_atomic(&mut self) {
        let at = self.own(Role::OwnAtomic);
        let value = self.value(at.ty, false);
        let op = match self.rng.below(6) {
            0 => return self.b.push(StmtKind::AtomicStore(at, value)),
            1 => Op::Atomic(AtomicOp::Swap, at, value),
            2 | 3 => Op::Atomic(self.rng.pick(&TALLIES), at, value),
            _ => {
                let held = self.b.op(at.ty, Op::AtomicLoad(at));
                let (matches, other) = (self.value(Scalar::Bool, false), self.constant(at.ty));
                Op::CompareExchange(at, self.b.select(matches, held, other), value)
            }
        };
        let before = self.b.op(at.ty, op);
        self.observe(before);
    }

    /// Has each thread read what another wrote to shared memory.
    pub(super) fn exchange(&mut self) {
        let (array, number) = (self.pick_array(&[Role::Exchange]), self.thread_number());
        let (at, value) = (self.checked(array, number), self.value(array.ty, false));
        self.b.push(StmtKind::Store(at, value));
        self.b.push(StmtKind::Barrier);
        let at = self.anywhere(array, false);
        let value = self.b.load(at);
        self.observe(value);
        self.b.push(StmtKind::Barrier);
    }

    /// Has the block combine one value from each thread in shared memory.
    pub(super) fn shared_tally(&mut self) {
        let (array, number) = (self.pick_array(&[Role::SharedTally]), self.thread_number());
        let (at, start) = (array.at(0u32), self.constant(array.ty).into());
        let first = self.b.compare(CompareOp::Eq, number, 0u32);
        self.b
            .when(first, |b| b.push(StmtKind::AtomicStore(at, start)));
        self.b.push(StmtKind::Barrier);
        let (op, value) = (self.rng.pick(&TALLIES), self.value(array.ty, false));
        self.b.op(array.ty, Op::Atomic(op, at, value));
        self.b.push(StmtKind::Barrier);
        let mut total = self.b.op(array.ty, Op::AtomicLoad(at));
        if self.options.subgroups.is_some() {
            total = self.b.op(array.ty, Op::Uniform(Group::Block, total));
            let (item, ty, uniform) = (total, array.ty, true);
            self.values.push(Known { item, ty, uniform });
        }
        self.observe(total);
        self.b.push(StmtKind::Barrier);
    }
}
