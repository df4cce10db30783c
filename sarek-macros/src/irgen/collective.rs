//! The intrinsics that concern a block or a subgroup: ids, barriers, shared memory, shuffles and
//! votes.
//!
//! Also reports what `sarek-core`'s uniformity analysis finds, at the user's call: a barrier or a
//! shuffle that some threads of its group may not reach.

use std::collections::BTreeSet;

use sarek_core::analysis;
use sarek_core::ir::{
    self, Axis, BinaryOp, FenceScope, Group, Input, Op, Operand, ParamKind, Scalar, ShuffleOp,
    StmtKind, SubgroupInput, VoteOp,
};
use sarek_core::verify::Verified;

use super::shape::Shape;
use super::storage::StorageClass;
use super::value::{Value, ValueKind};
use super::{Failed, Flow, IrGen, SourceMap};
use crate::syntax::std_paths;
use crate::typeck::{Ty, TyCtxt};

/// One such function.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Collective {
    Id,
    Threads,
    Input(SubgroupInput),
    Barrier,
    Shared,
    Scratch,
    Shuffle(ShuffleOp),
    Vote(VoteOp),
    Uniform(Group),
}

impl Collective {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global_id" | "thread_id" | "block_id" | "block_dim" | "grid_dim" => Self::Id,
            "block_threads" => Self::Threads,
            "lane_index" => Self::Input(SubgroupInput::Lane),
            "lane_count" => Self::Input(SubgroupInput::Size),
            "lanes_present" => Self::Input(SubgroupInput::Threads),
            "subgroup_index" => Self::Input(SubgroupInput::Id),
            "subgroup_total" => Self::Input(SubgroupInput::Count),
            "barrier" => Self::Barrier,
            "shared" => Self::Shared,
            "scratch" => Self::Scratch,
            "from_lane" => Self::Shuffle(ShuffleOp::Index),
            "from_xor" => Self::Shuffle(ShuffleOp::Xor),
            "from_below" => Self::Shuffle(ShuffleOp::Up),
            "from_above" => Self::Shuffle(ShuffleOp::Down),
            "subgroup_any" => Self::Vote(VoteOp::Any),
            "subgroup_all" => Self::Vote(VoteOp::All),
            "subgroup_ballot" => Self::Vote(VoteOp::Ballot),
            "same_in_subgroup" => Self::Uniform(Group::Subgroup),
            "same_in_block" => Self::Uniform(Group::Block),
            _ => return None,
        })
    }
}

impl IrGen<'_> {
    pub(super) fn collective(
        &mut self,
        (kind, name): (Collective, &str),
        generics: &[Ty],
        args: &[Value],
    ) -> Flow<Value> {
        let called = self.called_by_user(name);
        if name != "global_id" {
            self.refuse_without_blocks(&called)?;
        }
        self.source_map.collectives.insert(self.b.span, called);
        Ok(match kind {
            Collective::Id => Value::fields(Axis::ALL.map(|axis| self.id(name, axis).into())),
            Collective::Threads => {
                Operand::from(self.b.kernel.signature.block_size() as u32).into()
            }
            Collective::Input(input) => self.b.input(Input::Subgroup(input)).into(),
            Collective::Barrier => {
                self.b.push(StmtKind::Barrier);
                Value::unit()
            }
            Collective::Shared if self.loops > 0 => {
                return self.error(
                    "each call of `shared()` is its own allocation, so it cannot be in a loop; \
                     call it before the loop",
                );
            }
            Collective::Shared => {
                let name = self.naming.as_deref().unwrap_or("shared").to_owned();
                let storage = self.storage(&generics[0], StorageClass::Shared, &name)?;
                storage.place().pointer()
            }
            Collective::Scratch => {
                let len = args[0].scalar().ok_or(Failed)?.int();
                let array = Ty::array(generics[0].clone(), len);
                let earlier = self.b.kernel.memories.len();
                let storage = self.storage(&array, StorageClass::Shared, "scratch")?;
                (self.notes.scratch).extend(self.b.kernel.memories.ids().skip(earlier));
                self.slice(&storage.place()).pointer()
            }
            Collective::Shuffle(op) => {
                let lane = self.scalar(&args[1])?;
                self.map_scalars(&generics[0], &args[0], &|it| Op::Shuffle(op, it, lane))?
            }
            Collective::Vote(op) => {
                let ty = match op {
                    VoteOp::Ballot => Scalar::U64,
                    VoteOp::Any | VoteOp::All => Scalar::Bool,
                };
                let test = self.scalar(&args[0])?;
                self.b.op(ty, Op::Vote(op, test)).into()
            }
            Collective::Uniform(group) => {
                self.map_scalars(&generics[0], &args[0], &|it| Op::Uniform(group, it))?
            }
        })
    }

    pub(super) fn fence(&mut self, name: &str, scope: FenceScope) -> Flow<Value> {
        if scope == FenceScope::Block {
            self.refuse_without_blocks(name)?;
        }
        self.b.push(StmtKind::Fence(scope));
        Ok(Value::unit())
    }

    /// The function of the prelude that the user's code called, and that led to `intrinsic`.
    fn called_by_user(&self, intrinsic: &str) -> String {
        let users = self.frames.iter().rposition(|frame| !frame.in_library);
        let calls = &self.frames[users.map_or(0, |at| at + 1)..];
        if self.source_map.tile_operations.contains(&self.b.span) && !calls.is_empty() {
            return format!("Tile::{}", self.tcx.def(calls[0].def).name);
        }
        (calls.iter())
            .find_map(|frame| std_paths::prelude_name(&self.tcx.def(frame.def).name))
            .or_else(|| std_paths::prelude_name(intrinsic))
            .unwrap_or_else(|| intrinsic.into())
    }

    pub(super) fn has_each_params(&self) -> bool {
        let is_each = |param: &ir::Param| matches!(param.kind, ParamKind::Each(_));
        self.b.kernel.signature.params.values().any(is_each)
    }

    pub(super) fn refuse_without_blocks(&mut self, called: &str) -> Flow<()> {
        if self.has_each_params() {
            self.error(format!(
                "a kernel with `#[each]` parameters has no blocks, so it cannot call \
                 `{called}()`; take slices instead"
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn id(&mut self, name: &str, axis: Axis) -> Operand {
        let extent = u64::from(self.b.kernel.signature.block[axis as usize]);
        let input = match name {
            "block_dim" => return extent.into(),
            "thread_id" if extent == 1 => return 0u64.into(),
            "thread_id" => Input::ThreadId(axis),
            "block_id" => Input::BlockId(axis),
            "grid_dim" => Input::GridDim(axis),
            _ => {
                let block = self.id("block_id", axis);
                let thread = self.id("thread_id", axis);
                let first = self.b.binary(BinaryOp::Mul, block, extent);
                return self.add(first, thread);
            }
        };
        let narrow = self.b.input(input);
        self.b.cast(narrow, Scalar::U64)
    }

    /// The value of type `ty`, with `op` applied to each of its scalars.
    fn map_scalars(&mut self, ty: &Ty, value: &Value, op: &dyn Fn(Operand) -> Op) -> Flow<Value> {
        // Every thread that gets here lacks the same variants.
        if matches!(value.kind(), ValueKind::Absent) {
            return Ok(Value::absent());
        }
        if self.is_tile(ty) {
            return self.error(
                "a tile belongs to its whole block, so it cannot pass between threads; `store` it to \
                 a shared array to read its entries",
            );
        }
        match self.counted(|cx| cx.shape(ty))? {
            Shape::Scalar(scalar) => {
                let operand = self.scalar(value)?;
                Ok(self.b.op(scalar, op(operand)).into())
            }
            Shape::Pointer => {
                self.error("a reference cannot pass between threads; pass an index or the value")
            }
            Shape::Array(element, len) => {
                let slice = self.slice(&value.clone().place());
                let elements = self.read_elements(&slice, len.into())?;
                let mapped = elements.iter().map(|it| self.map_scalars(&element, it, op));
                let mapped = mapped.collect::<Flow<_>>()?;
                self.array(ty, mapped)
            }
            shape => {
                let parts = shape.parts().into_iter().enumerate();
                let mapped = parts.map(|(at, part)| self.map_scalars(&part, &value.field(at), op));
                Value::try_fields(mapped)
            }
        }
    }
}

impl SourceMap {
    /// Reports each call that some threads of its block or subgroup may miss.
    pub(super) fn refuse_divergence(&self, tcx: &TyCtxt, kernel: &Verified) {
        let mut reported = BTreeSet::new();
        for found in analysis::divergent_barriers(kernel) {
            if !reported.insert(found.barrier) {
                continue;
            }
            let called = &self.collectives[&found.barrier];
            let call = self.sites[found.barrier];
            let (group, advice) =
                if found.group == Group::Subgroup && !called.starts_with("block::") {
                    ("subgroup", "branch on `subgroup::id()` or a vote")
                } else {
                    ("block", "put only the work under the condition")
                };
            if found.cause == found.barrier && called == "block::broadcast" {
                let message = format!(
                    "every thread of a block must give `{called}()` the same thread, and this may \
                     differ; broadcast it from thread 0 first"
                );
                tcx.error(call, message);
                continue;
            }
            let what = if called == "barrier" {
                "barrier"
            } else {
                "call"
            };
            tcx.error(
                call,
                format!("every thread of a {group} must reach this `{called}()`, and some may not"),
            );
            tcx.error(
                self.sites[found.cause],
                format!(
                    "this may differ between the threads of a {group}, and it decides which of them \
                     reach a `{called}()`; let every thread reach the {what}, and {advice}"
                ),
            );
        }
    }
}
