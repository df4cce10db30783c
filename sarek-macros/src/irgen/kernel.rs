//! Lowers one instance of a kernel: declares its parameters, lowers its body, verifies the IR, and
//! reports the errors that only the whole kernel shows.
//!
//! `#[each]` is desugared here. The body runs under `if global_id().x < len`, on that element of
//! each parameter.

use sarek_core::ir::{
    self, Access, Axis, CompareOp, Input, Notes, Op, Operand, Param, ParamId, ParamKind, Scalar,
    Space, StmtKind,
};
use sarek_core::layout::{self, MAX_BLOCK_BYTES};
use sarek_core::verify::{self, MAX_BLOCK_THREADS, Verified};
use sarek_core::{opt, text};

use super::composite::Declared;
use super::inlining::{Plan, until_settled};
use super::storage::StorageClass;
use super::value::Value;
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::ast::{ItemKind, PatKind};
use crate::syntax::{ParamAttr, Site};
use crate::typeck::{Head, Ty, TyCtxt};

/// Each is an `await` on the CPU, and rustc's time grows with the cube of their number.
const MAX_WAITS: usize = 512;

const MAX_COLUMNS: u64 = 256;

/// A kernel, with one choice of its generic arguments.
pub struct Instance<'a> {
    pub def: DefId,
    pub args: Vec<Ty>,
    /// The extent along each axis that is given, and where it is written.
    pub block: Vec<(i128, Site)>,
    pub fast_math: bool,
    /// The cap on registers, and where it is written.
    pub max_registers: Option<(i128, Site)>,
    /// The most recursive calls that may be in progress, and where that is written.
    pub recursion_limit: Option<(i128, Site)>,
    /// Each parameter's attribute.
    pub param_attrs: &'a [Option<ParamAttr>],
}

/// An instance's IR.
pub struct Lowered {
    /// Its text before any pass, with its notes, for the `checked` device.
    pub written: String,
    pub optimized: opt::Optimized,
}

/// An instance's IR before any pass, with its notes. `None` after an error.
pub fn unoptimized(tcx: &TyCtxt, instance: &Instance) -> Option<(Verified, Notes)> {
    let (mut cx, ()) = until_settled(Plan::default(), |plan| {
        let mut cx = IrGen::new(tcx, instance.def, [256, 1, 1]);
        cx.inlining.plan = plan;
        cx.b.kernel.fast_math = instance.fast_math;
        // A body that cannot reach its end is no error.
        let _ = cx.counted(|cx| cx.kernel(instance));
        if !cx.inlining.is_stale && !tcx.has_errors() {
            cx.finish_calls();
        }
        (cx, ())
    });
    if tcx.has_errors() || cx.check_private_bytes().is_err() {
        return None;
    }
    let refuse = |error| {
        tcx.error(
            tcx.def(instance.def).site(),
            format!("Sarek cannot compile this kernel: {error}"),
        )
    };
    let notes = cx.finish_notes();
    let kernel = verify::verify(cx.b.kernel).map_err(refuse).ok()?;
    cx.source_map.refuse_divergent_tiles(tcx, &kernel);
    if !tcx.has_errors() {
        cx.source_map.refuse_divergence(tcx, &kernel);
    }
    if !tcx.has_errors() {
        cx.source_map.refuse_misuses(tcx, &kernel);
    }
    (!tcx.has_errors()).then_some((kernel, notes))
}

/// `None` after an error.
pub fn kernel(tcx: &TyCtxt, instance: &Instance) -> Option<Lowered> {
    let (kernel, notes) = unoptimized(tcx, instance)?;
    let written = text::print_noted(&kernel, &notes);
    let optimized = opt::optimize(kernel);
    let waits = waits(&optimized.checked);
    if waits > MAX_WAITS {
        let message = format!(
            "after inlining, a kernel has at most {MAX_WAITS} barriers, shuffles and \
             votes, and this has {waits}; put them in a loop"
        );
        tcx.error(tcx.def(instance.def).site(), message);
        return None;
    }
    Some(Lowered { written, optimized })
}

/// The places at which a thread waits for others.
fn waits(kernel: &ir::Kernel) -> usize {
    let mut count = 0;
    ir::walk(&kernel.body, &mut |stmt| {
        count += usize::from(matches!(
            stmt.kind,
            StmtKind::Barrier | StmtKind::Let(_, Op::Shuffle(..) | Op::Vote(..))
        ));
    });
    count
}

impl IrGen<'_> {
    fn kernel(&mut self, instance: &Instance) -> Flow<()> {
        self.block_shape(&instance.block)?;
        if let Some((most, site)) = instance.max_registers {
            self.cap_registers(most, site)?;
        }
        if let Some((limit, site)) = instance.recursion_limit {
            self.limit_recursion(limit, site)?;
        }
        let frame = self.frame_for(instance.def, instance.args.clone())?;
        let typed = frame.typed.clone();
        let item = self.tcx.item(instance.def);
        let ItemKind::Fn(function) = &item.kind else {
            return Err(Failed);
        };
        self.frames.push(frame);
        let body = typed.body();
        let signature = self.tcx.signature(instance.def);
        let mut params = Vec::new();
        for (at, pat) in body.params.iter().enumerate() {
            self.at(function.inputs[at].site);
            let mut name = match pat.kind {
                PatKind::Bind { var, .. } => body.vars[var].name.to_string(),
                _ => format!("arg{at}"),
            };
            // Neighbours of one name, which a macro can write, would pass for parts of one parameter.
            let previous = self.b.kernel.signature.params.values().last();
            if previous.is_some_and(|previous| previous.declared_name() == name) {
                name.push('_');
            }
            let ty = self.monomorphize(&signature.inputs[at]);
            params.push(match instance.param_attrs[at] {
                None if ty.head == Head::Ref(false) && ty.inner().head != Head::Slice => {
                    Declared::Borrowed(Box::new(self.declare_param(name, ty.inner(), None)?))
                }
                None => self.declare_parts(&name, &ty)?,
                attribute => self.declare_param(name, &ty, attribute)?,
            });
        }
        let run = |cx: &mut Self, index| {
            for (declared, pat) in params.iter().zip(&body.params) {
                let value = cx.argument(declared, index)?;
                cx.bind_value(pat, value)?;
            }
            cx.expr(&body.value)
        };
        self.at(self.tcx.def(instance.def).site());
        let kinds = &self.b.kernel.signature.params;
        let is_each = |id: &ParamId| matches!(kinds[*id].kind, ParamKind::Each(_));
        let Some(first) = kinds.ids().find(is_each) else {
            return run(self, 0u64.into()).map(drop);
        };
        if self.b.kernel.signature.block[1..] != [1, 1] {
            return self.error(
                "a kernel with `#[each]` parameters runs along one axis; give `block` one number",
            );
        }
        let index = self.id("global_id", Axis::X);
        let len = self.param_len(first);
        let within = self.b.compare(CompareOp::Lt, index, len);
        self.when(within, |cx| run(cx, index))
    }

    fn block_shape(&mut self, extents: &[(i128, Site)]) -> Flow<()> {
        let mut threads = 1;
        for (axis, (extent, site)) in extents.iter().enumerate() {
            threads = extent.saturating_mul(threads);
            if !(1..=MAX_BLOCK_THREADS.into()).contains(&threads) {
                self.at(*site);
                return self.error(format!(
                    "a block has from 1 to {MAX_BLOCK_THREADS} threads, and this makes {threads}"
                ));
            }
            self.b.kernel.signature.block[axis] = *extent as u32;
        }
        Ok(())
    }

    fn cap_registers(&mut self, most: i128, site: Site) -> Flow<()> {
        if !(16..=255).contains(&most) {
            self.at(site);
            return self.error(format!(
                "`max_registers` is from 16 to 255, and this is {most}"
            ));
        }
        self.b.kernel.max_registers = Some(most as u32);
        Ok(())
    }

    /// Adds a parameter to the signature.
    pub(super) fn declare_param(
        &mut self,
        name: String,
        ty: &Ty,
        attribute: Option<ParamAttr>,
    ) -> Flow<Declared> {
        let access = if ty.head == Head::Ref(true) {
            Access::Write
        } else {
            Access::Read
        };
        let referent = ty.args().first();
        let sliced = referent
            .filter(|referent| ty.is_ref() && referent.head == Head::Slice)
            .map(Ty::inner);
        let contents = sliced.and_then(|element| self.atomic_contents(element));
        let is_atomic = contents.is_some();
        let (mut kind, element) = match (attribute, sliced) {
            (None, Some(element)) => (
                ParamKind::Slice(if is_atomic { Access::Atomic } else { access }),
                element,
            ),
            (None, None) if !ty.is_ref() => (ParamKind::Value, ty),
            (None, None) => return self.error(
                "a kernel borrows only slices; take this by value, as a slice, or with `#[each]`",
            ),
            (Some(ParamAttr::Each), None) => (
                ParamKind::Each(access),
                if ty.is_ref() { ty.inner() } else { ty },
            ),
            (Some(ParamAttr::Each), Some(_)) => {
                return self.error("an `#[each]` parameter is one element; write `T` or `&mut T`");
            }
            (Some(ParamAttr::Soa), Some(element)) if !is_atomic => {
                (ParamKind::Soa(access), element)
            }
            (Some(ParamAttr::Shared), Some(element)) => (ParamKind::Shared, element),
            (Some(_), _) => {
                return self.error("this attribute needs a slice of plain data; write `&mut [T]`");
            }
        };
        let data = match self.data_type(contents.as_ref().unwrap_or(element))? {
            Some(data) if !data.holds_atomics() => data,
            _ if kind == ParamKind::Shared => ir::Type::Tuple(Vec::new()),
            Some(data) if kind == ParamKind::Slice(Access::Read) => {
                kind = ParamKind::Slice(Access::Atomic);
                data
            }
            Some(data) => {
                return self.error(format!(
                    "a `{data}` holds an `Atomic`, which threads share; take it in a `&[{data}]`"
                ));
            }
            None => {
                return self.error(format!(
                    "a `{}` cannot cross between host and device, since it is or holds a \
                     reference or a closure",
                    self.show(element)
                ));
            }
        };
        match (kind, &data) {
            (ParamKind::Soa(_), _) if !data.has_columns() || layout::leaf_count(&data) == 0 => {
                return self.error(format!(
                    "`#[soa]` needs a struct, a tuple or an array that holds numbers, and \
                     `{data}` is not one; remove the attribute"
                ));
            }
            (ParamKind::Soa(_), _) if layout::leaf_count(&data) > MAX_COLUMNS => {
                return self.error(format!(
                    "a `#[soa]` element has at most {MAX_COLUMNS} scalars, since each is a buffer"
                ));
            }
            (ParamKind::Value, _) if layout::leaf_count(&data) > (MAX_BLOCK_BYTES / 4).into() => {
                return self.error(format!("a kernel's arguments take at most {MAX_BLOCK_BYTES} bytes, at 4 or 8 for each scalar; pass this in a buffer"));
            }
            _ => {}
        }
        let id = self.b.kernel.signature.params.push(Param {
            name,
            ty: data,
            kind,
        });
        let is_each = matches!(kind, ParamKind::Each(_));
        Ok(Declared::Single(
            id,
            if is_each { ty } else { element }.clone(),
        ))
    }

    fn param_len(&mut self, id: ParamId) -> Operand {
        let len = self.b.input(Input::Len(id));
        self.b.cast(len, Scalar::U64)
    }

    /// What the body gets for one of the IR's parameters.
    pub(super) fn param(&mut self, id: ParamId, ty: &Ty, index: Operand) -> Flow<Value> {
        let Param { name, kind, .. } = self.b.kernel.signature.params[id].clone();
        let class = match kind {
            ParamKind::Value => return self.by_value(id, ty),
            ParamKind::Slice(_) | ParamKind::Each(_) => {
                let column = 0;
                StorageClass::Buffer(self.memory(&name, Space::Buffer { param: id, column }))
            }
            ParamKind::Soa(_) => StorageClass::Soa(id),
            ParamKind::Shared => StorageClass::SharedParam(id),
        };
        let element = if ty.is_ref() { ty.inner() } else { ty };
        let array = self.elements(element, class, &name)?.place();
        let mut slice = array.sliced(0u64.into(), self.param_len(id));
        if kind.access() == Some(Access::Read) {
            slice = slice.frozen();
        }
        if !matches!(kind, ParamKind::Each(_)) {
            return Ok(slice.pointer());
        }
        let element = self.element(&slice, index)?;
        if ty.is_ref() {
            Ok(element.pointer())
        } else {
            self.read(&element)
        }
    }

    fn by_value(&mut self, id: ParamId, ty: &Ty) -> Flow<Value> {
        let mut leaves = 0..;
        self.assemble(ty, &mut |cx, ty| {
            let input = Input::Arg(id, leaves.next().unwrap_or(0));
            let field = cx.b.op(layout::field_type(ty), ir::Op::Input(input));
            match ty {
                Scalar::Bool => cx.b.compare(CompareOp::Ne, field, 0u32),
                _ => cx.b.cast(field, ty),
            }
        })
    }
}
