//! Prints the text form. The verifier quotes invalid kernels with it, so it must not trust an id.

use std::fmt::{self, Display, Formatter};

use super::{ACCESSES, ALIGNS, STYLES};
use crate::collections::CollectVec;
use crate::ids::Id;
use crate::ir::{
    Address, Const, Format, Input, Kernel, Label, MatrixType, Op, Operand, Param, ParamKind, Piece,
    Scalar, SharedLen, Space, Span, Stmt, StmtKind, Subnormals, Type, Unroll, Value, Variable,
    walk,
};

/// The kernel as text, all of it printable ASCII.
pub fn print(kernel: &Kernel) -> String {
    Text(kernel).to_string()
}

/// One statement, without those inside it.
pub(crate) fn headline(kernel: &Kernel, stmt: &StmtKind) -> String {
    Text((kernel, stmt)).to_string()
}

/// Displays a part of the IR in the text form.
pub(super) struct Text<T>(pub T);

/// Displays a list with spaces between its items.
pub(super) struct Spaced<'a, T>(pub &'a [T]);

impl<'a, T> Display for Spaced<'a, T>
where
    Text<&'a T>: Display,
{
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (at, item) in self.0.iter().enumerate() {
            write!(f, "{}{}", if at == 0 { "" } else { " " }, Text(item))?;
        }
        Ok(())
    }
}

fn word<T: PartialEq>(table: &[(T, &'static str)], wanted: T) -> &'static str {
    let entry = table.iter().find(|(item, _)| *item == wanted);
    entry.map_or("", |(_, word)| word)
}

impl Display for Text<&String> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_default())
    }
}

impl Display for Text<&Option<String>> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = self.0.as_ref();
        name.map_or(Ok(()), |name| write!(f, " {}", Text(name)))
    }
}

impl Display for Text<&Variable> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0.ty, Text(&self.0.name))
    }
}

impl Display for Text<&Scalar> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Display for Text<&Address> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Address { memory, ty, index } = self.0;
        write!(f, "m{} {ty}[{}]", memory.index(), Text(index))
    }
}

impl Display for Text<&Kernel> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (kernel, signature) = (self.0, &self.0.signature);
        let [x, y, z] = signature.block;
        let math = if kernel.fast_math { " fast_math" } else { "" };
        writeln!(
            f,
            "kernel {} block {x} {y} {z}{math}",
            Text(&signature.name)
        )?;
        if let Some(most) = kernel.max_registers {
            writeln!(f, "max_registers {most}")?;
        }
        for param in signature.params.values() {
            writeln!(f, "param {}", Text(param))?;
        }
        for (input, ceiling) in kernel.ceilings.iter() {
            writeln!(f, "ceiling {} {ceiling}", Text(*input))?;
        }
        for memory in kernel.memories.values() {
            writeln!(f, "memory {} {}", Text(&memory.name), Text(&memory.space))?;
        }
        for local in kernel.locals.values() {
            writeln!(f, "local {}", Text(local))?;
        }
        for run in kernel
            .spans
            .values()
            .as_slice()
            .chunk_by(|a, b| a.file == b.file)
        {
            write!(f, "spans \"{}\"", run[0].file.escape_default())?;
            run.iter().try_for_each(|at| write!(f, " {}", at.line))?;
            writeln!(f)?;
        }
        for message in kernel.messages.values() {
            let (args, pieces) = (Spaced(&message.args), Spaced(&message.pieces));
            writeln!(f, "message @{} ({args}) {pieces}", message.span.index())?;
        }
        unused(kernel, f)?;
        f.write_str("body")?;
        body(kernel, &kernel.body, 0, &mut Span::new(0), f)?;
        writeln!(f)
    }
}

/// Declares the values and labels that no statement defines.
fn unused(kernel: &Kernel, f: &mut Formatter<'_>) -> fmt::Result {
    let mut values = kernel.values.side_table(true);
    let mut labels = kernel.labels.side_table(true);
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Block(label, _) | StmtKind::Loop(label, ..) if labels.get(label).is_some() => {
            labels[label] = false;
        }
        ref other => {
            for &value in other.defined() {
                if values.get(value).is_some() {
                    values[value] = false;
                }
            }
        }
    });
    for value in values.ids().filter(|value| values[*value]) {
        writeln!(f, "unused {}", Text((kernel, value)))?;
    }
    for label in labels.ids().filter(|label| labels[*label]) {
        writeln!(f, "unused {}", Text((kernel, label)))?;
    }
    Ok(())
}

fn body(
    kernel: &Kernel,
    stmts: &[Stmt],
    indent: usize,
    span: &mut Span,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    f.write_str(" {\n")?;
    for stmt in stmts {
        write!(f, "{:indent$}  ", "")?;
        if std::mem::replace(span, stmt.span) != stmt.span {
            write!(f, "@{} ", stmt.span.index())?;
        }
        Text((kernel, &stmt.kind)).fmt(f)?;
        let mut bodies = stmt.kind.bodies();
        if let Some(first) = bodies.next() {
            body(kernel, first, indent + 2, span, f)?;
        }
        if let Some(otherwise) = bodies.find(|body| !body.is_empty()) {
            f.write_str(" else")?;
            body(kernel, otherwise, indent + 2, span, f)?;
        }
        writeln!(f)?;
    }
    write!(f, "{:indent$}}}", "")
}

impl Display for Text<(&Kernel, Value)> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (kernel, value) = self.0;
        write!(f, "%{}", value.index())?;
        let variable = kernel.values.get(value);
        variable.map_or(Ok(()), |variable| write!(f, " {}", Text(variable)))
    }
}

impl Display for Text<(&Kernel, Label)> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (kernel, label) = self.0;
        let name = kernel.labels.get(label).unwrap_or(&None);
        write!(f, "'{}{}", label.index(), Text(name))
    }
}

impl Display for Text<(&Kernel, &StmtKind)> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (kernel, stmt) = self.0;
        let defined = || {
            let values = stmt.defined().iter();
            let values = values.map(|value| Text((kernel, *value)).to_string());
            values.collect_vec().join(" ")
        };
        match stmt {
            StmtKind::Let(value, op) => write!(f, "{} = {}", Text((kernel, *value)), Text(op)),
            StmtKind::Set(local, a) => write!(f, "set ${} {}", local.index(), Text(a)),
            StmtKind::Store(at, a) => write!(f, "store {} {}", Text(at), Text(a)),
            StmtKind::AtomicStore(at, a) => write!(f, "atomic_store {} {}", Text(at), Text(a)),
            StmtKind::LoadWide(_, at) => write!(f, "load_wide ({}) {}", defined(), Text(at)),
            StmtKind::Tile(op) => Text(&**op).fmt(f),
            StmtKind::Assembly(assembly) => {
                let (text, operands) = (Text(&assembly.text), Spaced(&assembly.operands));
                write!(f, "assembly ({}) {text} ({operands})", defined())?;
                (assembly.memory).map_or(Ok(()), |memory| write!(f, " of m{}", memory.index()))
            }
            StmtKind::StoreWide(at, all) => write!(f, "store_wide {} ({})", Text(at), Spaced(all)),
            StmtKind::MatrixStore(ty, order, at, stride, a) => {
                write!(f, "matrix_store {} {} ", Text(*ty), order.name())?;
                write!(f, "{} {}", Text(at), Spaced(&[*stride, *a]))
            }
            StmtKind::CopyAsync(to, from) => write!(f, "copy_async {} {}", Text(to), Text(from)),
            StmtKind::CommitCopies => f.write_str("commit_copies"),
            StmtKind::WaitCopies(left) => write!(f, "wait_copies {left}"),
            StmtKind::If(test, ..) => write!(f, "if {}", Text(test)),
            StmtKind::Block(label, _) => write!(f, "block {}", Text((kernel, *label))),
            StmtKind::Loop(label, hints, _) => {
                let finite = if hints.finite { " finite" } else { "" };
                write!(f, "loop {}{finite}", Text((kernel, *label)))?;
                match hints.unroll {
                    Unroll::Auto => Ok(()),
                    Unroll::Full => f.write_str(" unroll full"),
                    Unroll::By(copies) => write!(f, " unroll {copies}"),
                }
            }
            StmtKind::Break(label) => write!(f, "break '{}", label.index()),
            StmtKind::Return => f.write_str("return"),
            StmtKind::Barrier => f.write_str("barrier"),
            StmtKind::Fence(scope) => write!(f, "fence {}", scope.name()),
            StmtKind::Check(test, id, args) => {
                let id = id.index();
                write!(f, "check {} msg{id}({})", Text(test), Spaced(args))
            }
            StmtKind::Print(id, args) => write!(f, "print msg{}({})", id.index(), Spaced(args)),
        }
    }
}

/// An operation's name, then its address if it has one, then its other operands.
impl Display for Text<&Op> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Op::Input(input) => Text(*input).fmt(f),
            Op::Unary(op, _) => f.write_str(op.name()),
            Op::Binary(op, ..) => f.write_str(op.name()),
            Op::Compare(op, ..) => f.write_str(op.name()),
            Op::Fma(.., Subnormals::Kept) => f.write_str("fma"),
            Op::Fma(.., Subnormals::MayFlush) => f.write_str("fma_may_flush"),
            Op::Dot(..) => f.write_str("dot"),
            Op::Unpack(half, side, _) => write!(f, "unpack {} {}", half.name(), side.name()),
            Op::Pack(half, ..) => write!(f, "pack {}", half.name()),
            Op::Pairwise(half, op, ..) => write!(f, "pairwise {} {}", half.name(), op.name()),
            Op::Select(..) => f.write_str("select"),
            Op::Cast(_) => f.write_str("cast"),
            Op::Bitcast(_) => f.write_str("bitcast"),
            Op::Shuffle(op, ..) => write!(f, "shuffle {}", op.name()),
            Op::Vote(op, _) => write!(f, "vote {}", op.name()),
            Op::Uniform(group, _) => write!(f, "uniform {}", group.name()),
            Op::MatrixFill(ty, _) => write!(f, "matrix_fill {}", Text(*ty)),
            Op::MatrixLoad(ty, order, ..) => {
                write!(f, "matrix_load {} {}", Text(*ty), order.name())
            }
            Op::MatrixMulAdd(ty, ..) => write!(f, "matrix_mul_add {}", Text(*ty)),
            Op::Get(local) => write!(f, "get ${}", local.index()),
            Op::Load(_) => f.write_str("load"),
            Op::AtomicLoad(_) => f.write_str("atomic_load"),
            Op::Atomic(op, ..) => write!(f, "atomic {}", op.name()),
            Op::CompareExchange(..) => f.write_str("compare_exchange"),
        }?;
        // An address's index is the first operand.
        let mut address = self.0.address();
        let mut result = Ok(());
        self.0.for_each_operand(|a| {
            result = result.and(match address.take() {
                Some(at) => write!(f, " {}", Text(at)),
                None => write!(f, " {}", Text(&a)),
            });
        });
        result
    }
}

impl Display for Text<MatrixType> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let MatrixType { role, entry, .. } = self.0;
        let [m, n, k] = self.0.shape;
        write!(f, "{} {} {m} {n} {k}", role.name(), entry.name())
    }
}

impl Display for Text<Input> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Input::ThreadId(axis) => write!(f, "thread_id {}", axis.name()),
            Input::BlockId(axis) => write!(f, "block_id {}", axis.name()),
            Input::GridDim(axis) => write!(f, "grid_dim {}", axis.name()),
            Input::Subgroup(which) => write!(f, "subgroup {}", which.name()),
            Input::Len(param) => write!(f, "len p{}", param.index()),
            Input::Arg(param, leaf) => write!(f, "arg p{} {leaf}", param.index()),
            Input::DispatchId(axis) => write!(f, "dispatch_id {}", axis.name()),
            Input::BlockBase(axis) => write!(f, "block_base {}", axis.name()),
            Input::ViewOffset(binding) => write!(f, "view_offset {binding}"),
        }
    }
}

impl Display for Text<&Operand> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self.0 {
            Operand::Value(value) => write!(f, "%{}", value.index()),
            Operand::Const(c) if c.ty() == Scalar::Bool => write!(f, "{}", c.is_true()),
            Operand::Const(c) => write!(f, "{}{}", Text(c), c.ty()),
        }
    }
}

/// A number without its type.
impl Display for Text<Const> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let number = self.0;
        match number.ty() {
            ty if !ty.is_float() => write!(f, "{}", number.int()),
            _ if !number.float().is_finite() => write!(f, "{:#x}", number.bits()),
            Scalar::F32 => write!(f, "{:?}", number.float() as f32),
            _ => write!(f, "{:?}", number.float()),
        }
    }
}

impl Display for Text<&Param> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Param { name, ty, kind } = self.0;
        let passing = match kind {
            ParamKind::Value => "value",
            ParamKind::Slice(_) => "slice ",
            ParamKind::Each(_) => "each ",
            ParamKind::Soa(_) => "soa ",
            ParamKind::Shared => "shared",
        };
        let access = kind.access().map_or("", |access| word(&ACCESSES, access));
        write!(f, "{} {passing}{access} {}", Text(name), Text(ty))
    }
}

impl Display for Text<&Type> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Type::Scalar(_) | Type::Usize | Type::Isize => self.0.fmt(f),
            Type::Array(element, len) => write!(f, "[{} {len}]", Text(&**element)),
            Type::Tuple(fields) => write!(f, "({})", Spaced(fields)),
            Type::Named(name, fields) => write!(f, "{}({})", Text(name), Spaced(fields)),
        }
    }
}

impl Display for Text<&Space> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Space::Buffer { param, column } => write!(f, "buffer p{} {column}", param.index()),
            Space::Shared(ty, SharedLen::Fixed(len)) => write!(f, "shared {ty} {len}"),
            Space::Shared(ty, SharedLen::PerElement(param, len)) => {
                write!(f, "shared {ty} {len} per p{}", param.index())
            }
            Space::Private(ty, len) => write!(f, "private {ty} {len}"),
            Space::Fragment(ty, len) => write!(f, "fragment {ty} {len}"),
            Space::Constant(ty, table) => {
                write!(f, "constant {ty} [")?;
                for (at, bits) in table.iter().enumerate() {
                    let space = if at == 0 { "" } else { " " };
                    write!(f, "{space}{}", Text(Const::new(*ty, *bits)))?;
                }
                f.write_str("]")
            }
            Space::Report => f.write_str("report"),
        }
    }
}

impl Display for Text<&Piece> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Piece::Text(text) => Text(text).fmt(f),
            Piece::Arg(at, format) => write!(f, "{{{at}{}}}", Text(format)),
            Piece::Choice(at, choices) => {
                write!(f, "{{{at} choice")?;
                for choice in choices {
                    write!(f, " ({})", Spaced(choice))?;
                }
                f.write_str("}")
            }
        }
    }
}

impl Display for Text<&Format> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let format = self.0;
        let style = word(&STYLES, format.style);
        let flags = [
            (!style.is_empty(), style),
            (format.plus, "plus"),
            (format.alternate, "alternate"),
            (format.zero, "zero"),
        ];
        for (_, flag) in flags.into_iter().filter(|(set, _)| *set) {
            write!(f, " {flag}")?;
        }
        if let Some((fill, align)) = format.align {
            write!(f, " {} \"{}\"", word(&ALIGNS, align), fill.escape_default())?;
        }
        if format.width != 0 {
            write!(f, " width {}", format.width)?;
        }
        let precision = format.precision;
        precision.map_or(Ok(()), |digits| write!(f, " precision {digits}"))
    }
}
