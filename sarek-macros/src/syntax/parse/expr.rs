//! Parses operators, literals, calls, closures and aggregates. `a..b` becomes
//! `Range { start: a, end: b }`.

use std::rc::Rc;

use proc_macro2::{Ident, Span};
use sarek_core::ir::{BinaryOp, CompareOp, Scalar, UnaryOp};

use super::pat::member_name;
use super::{OpenClosure, Parser};
use crate::syntax::ast::{Closure, Expr, ExprKind, Lit, Root};
use crate::syntax::{Prim, Site, unsupported};

pub(super) type Parsed = (ExprKind, Site);

impl Parser<'_> {
    pub(super) fn expr(&mut self, expr: &syn::Expr) -> Expr {
        let parsed = self.nested(expr, |parser| parser.expr_unlimited(expr));
        let parsed = parsed.unwrap_or_else(|| self.make(ExprKind::Error, Span::call_site()));
        self.unrolling(attributes(expr), &parsed);
        parsed
    }

    pub(super) fn boxed(&mut self, expr: &syn::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a syn::Expr>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr_unlimited(&mut self, expr: &syn::Expr) -> Expr {
        let (kind, site) = match expr {
            syn::Expr::Group(inner) => return self.expr(&inner.expr),
            syn::Expr::Paren(inner) => return self.expr(&inner.expr),
            syn::Expr::Macro(call) => return self.macro_call(&call.mac),
            syn::Expr::Assign(assign) => return self.assignment(assign),
            syn::Expr::Const(inline) => {
                let block = self.block(&inline.block);
                self.const_blocks.insert(block.id);
                return block;
            }
            syn::Expr::Block(block) if block.label.is_none() => return self.block(&block.block),
            // The library's `unsafe` functions keep their checks, and raw pointers are refused.
            syn::Expr::Unsafe(block) => return self.block(&block.block),
            syn::Expr::Lit(lit) => (self.literal(&lit.lit), lit.lit.span().into()),
            syn::Expr::Path(path) => self.path_expr(path, false),
            syn::Expr::Unary(unary) => self.unary(unary),
            syn::Expr::Binary(binary) => self.binary(binary),
            syn::Expr::Range(range) => self.range(range),
            syn::Expr::Closure(closure) => self.closure(closure),
            syn::Expr::Struct(value) => self.structure(value),
            syn::Expr::Tuple(it) => {
                let site = it.paren_token.span.join().into();
                (ExprKind::Tuple(self.exprs(&it.elems)), site)
            }
            syn::Expr::Array(it) => {
                let site = it.bracket_token.span.join().into();
                (ExprKind::Array(self.exprs(&it.elems)), site)
            }
            syn::Expr::Repeat(it) => {
                let element = self.boxed(&it.expr);
                let len = self.constant(&it.len, Some(Prim::Usize));
                let site = it.bracket_token.span.join().into();
                (ExprKind::Repeat(element, len), site)
            }
            syn::Expr::Reference(it) => {
                let target = self.boxed(&it.expr);
                let site = Site::from(it.and_token.span).to(target.site);
                (ExprKind::Ref(it.mutability.is_some(), target), site)
            }
            _ => self.postfix(expr),
        };
        self.make(kind, site)
    }

    pub(super) fn unsupported(&self, expr: &syn::Expr) -> Parsed {
        let (tokens, message): (&dyn quote::ToTokens, _) = match expr {
            syn::Expr::Async(it) => (&it.async_token, unsupported::ASYNC),
            syn::Expr::Await(it) => (&it.await_token, unsupported::ASYNC),
            syn::Expr::RawAddr(_) => (expr, unsupported::RAW_POINTERS),
            _ => (expr, "device code does not support this expression"),
        };
        (ExprKind::Error, self.refuse(tokens, message))
    }

    fn literal(&mut self, lit: &syn::Lit) -> ExprKind {
        let suffix = Prim::named(lit.suffix());
        let is_float = suffix.is_some_and(|prim| prim.scalar().is_float());
        let parsed = match lit {
            _ if suffix.is_none() && !lit.suffix().is_empty() => {
                Err("device code has no number type of this name")
            }
            syn::Lit::Bool(value) => Ok(Lit::Bool(value.value)),
            syn::Lit::Byte(byte) => Ok(Lit::Int(
                byte.value().into(),
                Some(Prim::Scalar(Scalar::U8)),
            )),
            syn::Lit::Str(text) => Ok(Lit::Str(text.value().into())),
            syn::Lit::ByteStr(bytes) => Ok(Lit::Bytes(bytes.value())),
            syn::Lit::Float(float) => Ok(Lit::Float(float.base10_digits().into(), suffix)),
            syn::Lit::Int(int) if is_float => Ok(Lit::Float(int.base10_digits().into(), suffix)),
            // A pattern's literal, or a macro's, includes its minus sign.
            syn::Lit::Int(int) => match int
                .base10_parse()
                .or(int.base10_parse().map(u128::cast_signed))
            {
                Ok(value) => Ok(Lit::Int(value, suffix)),
                Err(_) => Err("this number is too large for any type of device code"),
            },
            syn::Lit::Char(it) => Ok(Lit::Int(u32::from(it.value()).into(), Some(Prim::Char))),
            _ => Err("device code does not support this literal"),
        };
        parsed.map(ExprKind::Lit).unwrap_or_else(|message| {
            self.refuse(lit, message);
            ExprKind::Error
        })
    }

    pub(super) fn path_expr(&mut self, path: &syn::ExprPath, is_called: bool) -> Parsed {
        let syn::ExprPath { qself, path, .. } = path;
        if let Some(ident) = path.get_ident().filter(|_| qself.is_none())
            && let Some(var) = self.variable(ident, is_called)
        {
            return (ExprKind::Var(var), ident.span().into());
        }
        let path = self.path(qself.as_ref(), path);
        let site = path.site();
        self.assumed
            .values
            .extend(qself.is_none().then(|| path.clone()));
        (ExprKind::Path(path), site)
    }

    fn callee(&mut self, callee: &syn::Expr) -> Expr {
        match callee {
            syn::Expr::Group(inner) => self.callee(&inner.expr),
            syn::Expr::Path(path) => {
                let (kind, site) = self.path_expr(path, true);
                self.make(kind, site)
            }
            _ => self.expr(callee),
        }
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> Parsed {
        let operand = self.boxed(&unary.expr);
        let end = operand.site;
        let (kind, start) = match unary.op {
            syn::UnOp::Deref(op) => (ExprKind::Deref(operand), op.span),
            syn::UnOp::Not(op) => (ExprKind::Unary(UnaryOp::Not, operand), op.span),
            syn::UnOp::Neg(op) => (ExprKind::Unary(UnaryOp::Neg, operand), op.span),
            _ => return self.unsupported(&syn::Expr::Unary(unary.clone())),
        };
        (kind, Site::from(start).to(end))
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Parsed {
        use syn::BinOp as Op;
        let left = self.boxed(&binary.left);
        let right = self.boxed(&binary.right);
        let site = left.site.to(right.site);
        let kind = match binary.op {
            Op::And(_) => ExprKind::And(left, right),
            Op::Or(_) => ExprKind::Or(left, right),
            Op::Eq(_) => ExprKind::Compare(CompareOp::Eq, left, right),
            Op::Ne(_) => ExprKind::Compare(CompareOp::Ne, left, right),
            Op::Lt(_) => ExprKind::Compare(CompareOp::Lt, left, right),
            Op::Le(_) => ExprKind::Compare(CompareOp::Le, left, right),
            Op::Gt(_) => ExprKind::Compare(CompareOp::Gt, left, right),
            Op::Ge(_) => ExprKind::Compare(CompareOp::Ge, left, right),
            Op::Add(_) => ExprKind::Binary(BinaryOp::Add, left, right),
            Op::Sub(_) => ExprKind::Binary(BinaryOp::Sub, left, right),
            Op::Mul(_) => ExprKind::Binary(BinaryOp::Mul, left, right),
            Op::Div(_) => ExprKind::Binary(BinaryOp::Div, left, right),
            Op::Rem(_) => ExprKind::Binary(BinaryOp::Rem, left, right),
            Op::BitAnd(_) => ExprKind::Binary(BinaryOp::And, left, right),
            Op::BitOr(_) => ExprKind::Binary(BinaryOp::Or, left, right),
            Op::BitXor(_) => ExprKind::Binary(BinaryOp::Xor, left, right),
            Op::Shl(_) => ExprKind::Binary(BinaryOp::Shl, left, right),
            Op::Shr(_) => ExprKind::Binary(BinaryOp::Shr, left, right),
            Op::AddAssign(_) => ExprKind::AssignOp(BinaryOp::Add, left, right),
            Op::SubAssign(_) => ExprKind::AssignOp(BinaryOp::Sub, left, right),
            Op::MulAssign(_) => ExprKind::AssignOp(BinaryOp::Mul, left, right),
            Op::DivAssign(_) => ExprKind::AssignOp(BinaryOp::Div, left, right),
            Op::RemAssign(_) => ExprKind::AssignOp(BinaryOp::Rem, left, right),
            Op::BitAndAssign(_) => ExprKind::AssignOp(BinaryOp::And, left, right),
            Op::BitOrAssign(_) => ExprKind::AssignOp(BinaryOp::Or, left, right),
            Op::BitXorAssign(_) => ExprKind::AssignOp(BinaryOp::Xor, left, right),
            Op::ShlAssign(_) => ExprKind::AssignOp(BinaryOp::Shl, left, right),
            Op::ShrAssign(_) => ExprKind::AssignOp(BinaryOp::Shr, left, right),
            _ => return self.unsupported(&syn::Expr::Binary(binary.clone())),
        };
        (kind, site)
    }

    /// A range is one of the library's structs.
    fn range(&mut self, range: &syn::ExprRange) -> Parsed {
        let start = range.start.as_ref().map(|bound| self.expr(bound));
        let end = range.end.as_ref().map(|bound| self.expr(bound));
        let (span, inclusive) = match range.limits {
            syn::RangeLimits::HalfOpen(dots) => (dots.spans[0], false),
            syn::RangeLimits::Closed(dots) => (dots.spans[0], true),
        };
        let name = match (&start, &end, inclusive) {
            (Some(_), Some(_), false) => "Range",
            (Some(_), Some(_), true) => "RangeInclusive",
            (Some(_), None, _) => "RangeFrom",
            (None, Some(_), false) => "RangeTo",
            (None, Some(_), true) => "RangeToInclusive",
            (None, None, _) => "RangeFull",
        };
        let site = |bound: &Option<Expr>| bound.as_ref().map_or(span.into(), |bound| bound.site);
        let site = site(&start).to(site(&end));
        let exhausted =
            (name == "RangeInclusive").then(|| self.make(ExprKind::Lit(Lit::Bool(false)), span));
        let fields = [("start", start), ("end", end), ("exhausted", exhausted)];
        let fields = fields
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)));
        let path = self.plain_path(Root::Library, &[Ident::new(name, span)]);
        (ExprKind::Struct(path, fields.collect(), None), site)
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> Parsed {
        if closure.asyncness.is_some() || closure.constness.is_some() {
            return self.unsupported(&syn::Expr::Closure(closure.clone()));
        }
        self.closures.push(OpenClosure {
            first_var: self.vars.len(),
            captures: Vec::new(),
        });
        let (params, body) = self.scoped(|parser| {
            let params = closure.inputs.iter().map(|input| match input {
                syn::Pat::Type(typed) => {
                    (parser.irrefutable(&typed.pat), Some(parser.ty(&typed.ty)))
                }
                _ => (parser.irrefutable(input), None),
            });
            (params.collect(), parser.expr(&closure.body))
        });
        let captures = self.closures.pop().map_or(Vec::new(), |open| open.captures);
        let output = match &closure.output {
            syn::ReturnType::Default => None,
            syn::ReturnType::Type(_, ty) => Some(self.ty(ty)),
        };
        let site = Site::from(closure.inputs_begin.span).to(closure.inputs_end.span);
        let is_move = closure.capture.is_some();
        let closure = Closure {
            params,
            output,
            body,
            is_move,
            captures,
        };
        (ExprKind::Closure(Rc::new(closure)), site)
    }

    /// The expressions that start with another one.
    fn structure(&mut self, value: &syn::ExprStruct) -> Parsed {
        let path = self.path(value.qself.as_ref(), &value.path);
        let site = path.site();
        let mut fields = Vec::new();
        for field in &value.fields {
            fields.push((member_name(&field.member), self.expr(&field.expr)));
        }
        let rest = value.rest.as_ref().map(|rest| self.boxed(rest));
        (ExprKind::Struct(path, fields, rest), site)
    }

    /// The expressions that start with another one.
    fn postfix(&mut self, expr: &syn::Expr) -> Parsed {
        let mut first = |base: &syn::Expr, end: Span| {
            let base = self.boxed(base);
            let site = base.site.to(end);
            (base, site)
        };
        match expr {
            syn::Expr::Field(it) => {
                let (base, site) = first(&it.base, syn::spanned::Spanned::span(&it.member));
                (ExprKind::Field(base, member_name(&it.member)), site)
            }
            syn::Expr::Index(it) => {
                let (base, site) = first(&it.expr, it.bracket_token.span.join());
                (ExprKind::Index(base, self.boxed(&it.index)), site)
            }
            syn::Expr::Cast(it) => {
                let (value, site) = first(&it.expr, it.as_token.span);
                let ty = self.ty(&it.ty);
                let site = site.to(ty.site);
                (ExprKind::Cast(value, ty), site)
            }
            syn::Expr::Try(it) => {
                let (value, site) = first(&it.expr, it.question_token.span);
                (ExprKind::Try(value), site)
            }
            syn::Expr::Call(it) => {
                let callee = Box::new(self.callee(&it.func));
                let site = callee.site.to(it.paren_token.span.join());
                (ExprKind::Call(callee, self.exprs(&it.args)), site)
            }
            syn::Expr::MethodCall(it) => {
                let (receiver, site) = first(&it.receiver, it.paren_token.span.join());
                let method = self.method_segment(&it.method, it.turbofish.as_ref());
                if &*method.name == "into_iter" {
                    self.assumed.editions.push(it.method.span());
                }
                let args = self.exprs(&it.args);
                (ExprKind::Method(receiver, method, args), site)
            }
            _ => self.control(expr),
        }
    }
}

/// The attributes of any expression that device code supports.
fn attributes(expr: &syn::Expr) -> &[syn::Attribute] {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                $(syn::Expr::$variant(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    of!(Array Assign Binary Block Break Call Cast Closure Const Continue Field ForLoop Group If
        Index Let Lit Loop Macro Match MethodCall Paren Path Range Reference Repeat Return Struct
        Try Tuple Unary While)
}
