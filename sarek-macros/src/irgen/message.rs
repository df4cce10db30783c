//! Lowers panics and prints. The device formats nothing: it records a message's id and some
//! scalars, and the host fills in the template.
//!
//! ```text
//! println!("{:?}", (i, Some(x)))    =>    the template "({}, Some({}))", with the operands %i and %x
//! ```
//!
//! An enum whose variant is known only at run time becomes a choice between templates, by its tag.

use sarek_core::ir::{
    self, Align, BinaryOp, CompareOp, Const, Message, MessageId, Operand, Piece, Scalar, StmtKind,
    Style,
};

use super::place::Need;
use super::shape::Shape;
use super::value::{Place, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::Prim;
use crate::syntax::ast::{self, Expr, ExprKind, Format, FormatPiece};
use crate::typeck::{Head, Ty};

/// A message while it is being written.
#[derive(Default)]
struct MessageBuilder {
    pieces: Vec<Piece>,
    args: Vec<Operand>,
    /// How the current hole formats its numbers.
    format: ir::Format,
    /// Whether it is a panic's, in which `..` stands for what the device cannot show. No kernel is refused
    /// for the sake of a message that it should never give.
    may_elide: bool,
}

/// The types of std that format as the number inside them.
const WRAPPERS: [&str; 3] = ["NonZero", "Saturating", "Wrapping"];

const ELIDED: &str = "..";

impl MessageBuilder {
    fn is_full(&self) -> bool {
        self.may_elide && self.args.len() == Message::MAX_ARGS
    }

    fn text(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    fn number(&mut self, number: Operand) {
        match number {
            Operand::Const(known) => self.text(&self.format.apply(known)),
            Operand::Value(_) if self.is_full() => self.text(ELIDED),
            Operand::Value(_) => {
                self.pieces
                    .push(Piece::Arg(self.args.len() as u32, self.format));
                self.args.push(number);
            }
        }
    }

    fn choice(&mut self, chosen: Operand, mut choices: Vec<Vec<Piece>>) {
        match chosen {
            Operand::Const(known) => self.pieces.append(&mut choices[known.bits() as usize]),
            Operand::Value(_) if self.is_full() => self.text(ELIDED),
            Operand::Value(_) => {
                self.pieces
                    .push(Piece::Choice(self.args.len() as u32, choices));
                self.args.push(chosen);
            }
        }
    }
}

impl IrGen<'_> {
    /// Faults unless `holds`. The message has one of `texts` before each of `args`.
    pub(super) fn check(&mut self, holds: Operand, texts: &[&str], args: &[Operand]) -> Flow<()> {
        if holds == true.into() {
            return Ok(());
        }
        let mut draft = MessageBuilder::default();
        for (at, text) in texts.iter().enumerate() {
            draft.text(text);
            if let Some(arg) = args.get(at) {
                draft.number(*arg);
            }
        }
        let (message, args) = self.message(draft)?;
        if holds == false.into() {
            return self.end(StmtKind::Check(holds, message, args));
        }
        self.b.push(StmtKind::Check(holds, message, args));
        Ok(())
    }

    /// Ends code that uses something that no run can have made, such as a field of a variant that
    /// is never constructed.
    pub(super) fn unreachable<T>(&mut self) -> Flow<T> {
        let text = "a bug in Sarek: it took this code for unreachable";
        self.check(false.into(), &[text], &[])?;
        Err(Failed)
    }

    pub(super) fn panic(&mut self, expr: &Expr, format: &Format) -> Flow<Value> {
        let (message, args) = self.formatted(expr, format)?;
        self.end(StmtKind::Check(false.into(), message, args))
    }

    pub(super) fn print(&mut self, expr: &Expr, format: &Format) -> Flow<Value> {
        let (message, args) = self.formatted(expr, format)?;
        self.b.push(StmtKind::Print(message, args));
        Ok(Value::unit())
    }

    fn message(
        &mut self,
        MessageBuilder { pieces, args, .. }: MessageBuilder,
    ) -> Flow<(MessageId, Vec<Operand>)> {
        if args.len() > Message::MAX_ARGS {
            return self.error(format!(
                "one message in device code shows at most {} numbers",
                Message::MAX_ARGS
            ));
        }
        let message = Message {
            pieces,
            args: args.iter().map(|arg| self.b.ty(*arg)).collect(),
            span: self.b.span,
        };
        Ok((self.b.kernel.messages.push(message), args))
    }

    fn formatted(&mut self, expr: &Expr, format: &Format) -> Flow<(MessageId, Vec<Operand>)> {
        let places = format.args.iter().map(|arg| self.place(arg, Need::Read));
        let places = places.collect::<Flow<Vec<_>>>()?;
        let mut draft = MessageBuilder {
            may_elide: matches!(expr.kind, ExprKind::Panic(_)),
            ..MessageBuilder::default()
        };
        self.at(expr.site);
        for piece in &format.pieces {
            match piece {
                FormatPiece::Text(text) => draft.text(text),
                FormatPiece::Arg(at, spec) => {
                    let ty = self.type_of(format.args[*at].id);
                    draft.format = *spec;
                    self.describe(&places[*at], &ty, &mut draft)?;
                }
            }
        }
        self.message(draft)
    }

    fn describe(&mut self, place: &Place, ty: &Ty, draft: &mut MessageBuilder) -> Flow<()> {
        let is_debug = draft.format.style == Style::Debug;
        match ty.head {
            // Nothing ever makes this variant.
            _ if place.referents.is_empty() => {}
            Head::Prim(Prim::Char) => self.describe_char(place, draft)?,
            Head::Prim(_) if ty.is_wide() => self.describe_wide(place, ty, draft)?,
            Head::Prim(_) => draft.number(self.read_scalar(place)?),
            Head::Ref(_) => {
                let pointee = self.deref(place);
                self.describe(&pointee, ty.inner(), draft)?;
            }
            Head::Str => self.describe_text(place, draft)?,
            Head::Array | Head::Slice if is_debug => self.describe_elements(place, ty, draft)?,
            Head::Tuple if is_debug && *ty == Ty::UNIT => {
                draft.text(&draft.format.apply_to_text("()"))
            }
            Head::Tuple if is_debug => {
                draft.text("(");
                self.describe_fields(place, ty.args(), &[], draft)?;
                draft.text(if ty.args().len() == 1 { ",)" } else { ")" });
            }
            Head::Adt(_) if self.tcx.is_half_type(ty) => self.describe_half(place, ty, draft)?,
            Head::Adt(_) if is_debug && self.is_library_type(ty, "PhantomData") => {
                draft.text(&self.show(ty))
            }
            Head::Adt(_) if WRAPPERS.iter().any(|name| self.is_library_type(ty, name)) => {
                self.describe(&place.field(0), ty.inner(), draft)?
            }
            Head::Adt(_) if self.is_library_type(ty, "Range") => {
                self.describe(&place.field(0), ty.inner(), draft)?;
                draft.text("..");
                self.describe(&place.field(1), ty.inner(), draft)?;
            }
            Head::Adt(def) if is_debug && self.tcx.derives(def, "Debug") => {
                self.describe_adt(place, ty, def, draft)?
            }
            _ => self.elide(
                draft,
                format!(
                    "device code cannot format a `{}`; show its numbers one by one, or derive \
                     `Debug` below `#[device]` and use `{{:?}}`",
                    self.show(ty)
                ),
            )?,
        }
        Ok(())
    }

    /// Leaves a value out of a panic's message, and refuses it in any other.
    fn elide(&mut self, draft: &mut MessageBuilder, refusal: impl Into<String>) -> Flow<()> {
        if !draft.may_elide {
            return self.error(refusal);
        }
        draft.text(ELIDED);
        Ok(())
    }

    fn describe_elements(
        &mut self,
        place: &Place,
        ty: &Ty,
        draft: &mut MessageBuilder,
    ) -> Flow<()> {
        let slice = self.slice(place);
        let known = self.len(&slice)?.constant().map(Const::int);
        let Some(len) = ty.args().get(1).map_or(known, Ty::constant) else {
            return self.elide(draft, "device code formats a slice only if its length is a constant; show its elements in a loop");
        };
        draft.text("[");
        for at in 0..len as u64 {
            draft.text(if at == 0 { "" } else { ", " });
            if draft.is_full() {
                draft.text(ELIDED);
                break;
            }
            let element = self.counted(|cx| cx.element(&slice, at.into()))?;
            self.describe(&element, ty.inner(), draft)?;
        }
        draft.text("]");
        Ok(())
    }

    fn describe_char(&mut self, place: &Place, draft: &mut MessageBuilder) -> Flow<()> {
        let code = self.read_scalar(place)?.constant();
        let Some(letter) = code.and_then(|code| char::from_u32(code.bits() as u32)) else {
            return self.elide(
                draft,
                "device code formats a `char` only if it is a constant; show `c as u32`",
            );
        };
        draft.text(&match draft.format.style {
            Style::Debug => format!("{letter:?}"),
            _ => draft.format.apply_to_text(&letter.to_string()),
        });
        Ok(())
    }

    /// Shows a 128-bit integer as groups of digits. The first group that is not zero takes the sign
    /// and the padding, and the later groups keep their leading zeros.
    fn describe_wide(&mut self, place: &Place, ty: &Ty, draft: &mut MessageBuilder) -> Flow<()> {
        let format = draft.format;
        let value = self.read(place)?;
        let pads_in_front = format.zero || matches!(format.align, None | Some((_, Align::Right)));
        let (groups, count, digits, sign) = match format.style {
            Style::Display | Style::Debug if pads_in_front => {
                let decimal = self.call_wide("decimal", vec![ty.clone()], vec![value])?;
                (decimal.field(0), 3, 18, self.scalar(&decimal.field(1))?)
            }
            Style::LowerHex | Style::UpperHex if pads_in_front => (value, 2, 16, 1u64.into()),
            Style::Binary if pads_in_front => (value, 2, 64, 1u64.into()),
            _ => return self.error("device code formats a 128-bit integer in decimal, hexadecimal or binary, and pads it only on the left"),
        };
        let groups = (0..count).map(|at| self.scalar(&groups.field(at)));
        let groups = groups.collect::<Flow<Vec<_>>>()?;
        let before = std::mem::take(&mut draft.pieces);
        let mut choices = Vec::new();
        let mut chosen = Operand::from(0u32);
        for (first, group) in groups.iter().enumerate() {
            let is_used = self
                .b
                .compare(CompareOp::Ne, *group, Const::zero(self.b.ty(*group)));
            chosen = self.b.select(is_used, first as u32, chosen);
            let width = format.width.saturating_sub(digits * first as u16);
            draft.format = ir::Format { width, ..format };
            draft.number(self.b.binary(BinaryOp::Mul, *group, sign));
            draft.format = ir::Format {
                style: format.style,
                zero: true,
                width: digits,
                ..ir::Format::default()
            };
            groups[..first]
                .iter()
                .rev()
                .for_each(|later| draft.number(*later));
            choices.push(std::mem::take(&mut draft.pieces));
        }
        draft.format = format;
        draft.pieces = before;
        draft.choice(chosen, choices);
        Ok(())
    }

    /// As the `half` crate does: `x`, `b` and `o` show the bits, and only `{}` and `{:?}` take flags.
    fn describe_half(&mut self, place: &Place, ty: &Ty, draft: &mut MessageBuilder) -> Flow<()> {
        let style = draft.format.style;
        if !matches!(style, Style::Display | Style::Debug) {
            draft.format = ir::Format {
                style,
                ..ir::Format::default()
            };
        }
        let number = if matches!(
            style,
            Style::LowerHex | Style::UpperHex | Style::Binary | Style::Octal
        ) {
            self.read(&place.field(0))?
        } else {
            let types = [Ty::scalar(Scalar::F32), ty.clone()];
            let half = self.read(place)?;
            self.call_library(("From", "from"), types, [half], None)?
        };
        draft.number(self.scalar(&number)?);
        Ok(())
    }

    fn describe_text(&mut self, place: &Place, draft: &mut MessageBuilder) -> Flow<()> {
        let mut choices = Vec::new();
        let mut chosen = Operand::from(0u32);
        for (at, referent) in (0u32..).zip(&place.referents) {
            let text = match referent.value.kind() {
                ValueKind::Text(text) if draft.format.style == Style::Debug => format!("{text:?}"),
                ValueKind::Text(text) => draft.format.apply_to_text(text),
                _ if draft.may_elide => ELIDED.into(),
                _ => return self.error("device code formats a `&str` only if it is a whole literal; show its bytes in a loop"),
            };
            choices.push(vec![Piece::Text(text)]);
            chosen = self.b.select(referent.guard, at, chosen);
        }
        draft.choice(chosen, choices);
        Ok(())
    }

    fn describe_adt(
        &mut self,
        place: &Place,
        ty: &Ty,
        def: DefId,
        draft: &mut MessageBuilder,
    ) -> Flow<()> {
        let (tag, variants) = match self.shape(ty)? {
            Shape::Enum(variants) if variants.is_empty() => return Ok(()),
            Shape::Enum(variants) => (Some(self.read_scalar(&place.field(0))?), variants),
            shape => (None, vec![Ty::new(Head::Tuple, shape.parts())]),
        };
        let adt = self.tcx.adt(def).ok_or(Failed)?;
        let before = std::mem::take(&mut draft.pieces);
        let mut choices = Vec::new();
        for (at, fields) in variants.iter().enumerate() {
            let ast::Variant { name, shape, .. } = &adt.variants[at];
            let names = adt.variants[at].fields.iter();
            let names = names.filter(|_| *shape == ast::VariantShape::Named);
            let labels: Vec<_> = names.map(|(name, _)| format!("{name}: ")).collect();
            let (open, close) = match (fields.args(), &labels[..]) {
                ([], _) => ("", ""),
                (_, []) => ("(", ")"),
                _ => (" { ", " }"),
            };
            let is_current = tag.map_or(true.into(), |tag| {
                self.b.compare(CompareOp::Eq, tag, at as u32)
            });
            let payload = tag.map_or_else(|| place.clone(), |_| place.field(at + 1));
            let payload = self.guarded(payload, is_current);
            draft.text(&format!("{name}{open}"));
            self.describe_fields(&payload, fields.args(), &labels, draft)?;
            draft.text(close);
            choices.push(std::mem::take(&mut draft.pieces));
        }
        draft.pieces = before;
        draft.choice(tag.unwrap_or(0u32.into()), choices);
        Ok(())
    }

    fn describe_fields(
        &mut self,
        place: &Place,
        fields: &[Ty],
        labels: &[String],
        draft: &mut MessageBuilder,
    ) -> Flow<()> {
        for (at, field) in fields.iter().enumerate() {
            draft.text(if at == 0 { "" } else { ", " });
            draft.text(labels.get(at).map_or("", String::as_str));
            self.describe(&place.field(at), field, draft)?;
        }
        Ok(())
    }
}
