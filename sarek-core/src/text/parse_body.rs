//! Reads statements, and gathers the values and labels that they declare.
//!
//! Never sizes a table by a number in the text.

use super::lex::{self, Parsed, Tokens};
use crate::ids::{Id, IdMap};
use crate::ir::{
    Address, AtomicOp, Axis, BinaryOp, Body, CompareOp, Input, Kernel, Label, LoopHints, Op,
    Operand, Scalar, Span, Stmt, StmtKind, UnaryOp, Value, Variable,
};
use crate::verify::MAX_DEPTH;

pub(super) fn body(t: &mut Tokens, kernel: &mut Kernel) -> Parsed<()> {
    let mut parser = Parser {
        values: Vec::new(),
        labels: Vec::new(),
        span: Span::new(0),
    };
    while t.eat("unused") {
        if t.peek().starts_with('%') {
            parser.value(t)?;
        } else {
            parser.label(t)?;
        }
    }
    t.expect("body")?;
    kernel.body = parser.body(t, 0)?;
    if !t.peek().is_empty() {
        return Err(t.expected("the end of the text"));
    }
    kernel.values = table(t, parser.values, '%')?;
    kernel.labels = table(t, parser.labels, '\'')?;
    Ok(())
}

/// Orders declarations by id. Each id from 0 up must have exactly one.
fn table<K: Id + Ord, V>(t: &Tokens, mut all: Vec<(K, V)>, prefix: char) -> Parsed<IdMap<K, V>> {
    all.sort_by_key(|(id, _)| *id);
    let entry = |(at, (id, entry)): (usize, (K, V))| match id.index() {
        id if id < at => Err(t.error(format!("{prefix}{id} is declared twice"))),
        id if id > at => Err(t.error(format!("{prefix}{at} is not declared"))),
        _ => Ok(entry),
    };
    all.into_iter().enumerate().map(entry).collect()
}

struct Parser {
    values: Vec<(Value, Variable)>,
    labels: Vec<(Label, Option<String>)>,
    span: Span,
}

impl Parser {
    fn value(&mut self, t: &mut Tokens) -> Parsed<Value> {
        let value = t.id("%")?;
        self.values.push((value, t.variable()?));
        Ok(value)
    }

    fn label(&mut self, t: &mut Tokens) -> Parsed<Label> {
        let label = t.id("'")?;
        self.labels.push((label, t.optional_string()));
        Ok(label)
    }

    fn body(&mut self, t: &mut Tokens, depth: usize) -> Parsed<Body> {
        t.expect("{")?;
        let mut body = Body::new();
        while !t.eat("}") {
            if depth > MAX_DEPTH {
                return Err(t.error(format!("control flow nests more than {MAX_DEPTH} deep")));
            }
            let span = t.accept(|token| lex::id(token, "@")).unwrap_or(self.span);
            self.span = span;
            let mut kind = self.headline(t)?;
            for (at, inner) in kind.bodies_mut().enumerate() {
                if at == 0 || t.eat("else") {
                    *inner = self.body(t, depth + 1)?;
                }
            }
            body.push(Stmt { kind, span });
        }
        Ok(body)
    }

    /// Reads a statement, without those inside it.
    fn headline(&mut self, t: &mut Tokens) -> Parsed<StmtKind> {
        let args = |t: &mut Tokens| t.list(["(", ")"], operand);
        Ok(if t.peek().starts_with('%') {
            let value = self.value(t)?;
            t.expect("=")?;
            StmtKind::Let(value, op(t)?)
        } else if t.eat("set") {
            StmtKind::Set(t.id("$")?, operand(t)?)
        } else if t.eat("store") {
            StmtKind::Store(address(t)?, operand(t)?)
        } else if t.eat("atomic_store") {
            StmtKind::AtomicStore(address(t)?, operand(t)?)
        } else if t.eat("if") {
            StmtKind::If(operand(t)?, Body::new(), Body::new())
        } else if t.eat("block") {
            StmtKind::Block(self.label(t)?, Body::new())
        } else if t.eat("loop") {
            let (label, finite) = (self.label(t)?, t.eat("finite"));
            StmtKind::Loop(label, LoopHints { finite }, Body::new())
        } else if t.eat("break") {
            StmtKind::Break(t.id("'")?)
        } else if t.eat("return") {
            StmtKind::Return
        } else if t.eat("barrier") {
            StmtKind::Barrier
        } else if t.eat("check") {
            StmtKind::Check(operand(t)?, t.id("msg")?, args(t)?)
        } else if t.eat("print") {
            StmtKind::Print(t.id("msg")?, args(t)?)
        } else {
            return Err(t.expected("a statement"));
        })
    }
}

fn op(t: &mut Tokens) -> Parsed<Op> {
    Ok(if let Some(op) = t.named(BinaryOp::ALL, BinaryOp::name) {
        Op::Binary(op, operand(t)?, operand(t)?)
    } else if let Some(op) = t.named(CompareOp::ALL, CompareOp::name) {
        Op::Compare(op, operand(t)?, operand(t)?)
    } else if let Some(op) = t.named(UnaryOp::ALL, UnaryOp::name) {
        Op::Unary(op, operand(t)?)
    } else if t.eat("fma") {
        Op::Fma(operand(t)?, operand(t)?, operand(t)?)
    } else if t.eat("select") {
        Op::Select(operand(t)?, operand(t)?, operand(t)?)
    } else if t.eat("cast") {
        Op::Cast(operand(t)?)
    } else if t.eat("bitcast") {
        Op::Bitcast(operand(t)?)
    } else if t.eat("get") {
        Op::Get(t.id("$")?)
    } else if t.eat("load") {
        Op::Load(address(t)?)
    } else if t.eat("atomic_load") {
        Op::AtomicLoad(address(t)?)
    } else if t.eat("atomic") {
        let op = t.named(AtomicOp::ALL, AtomicOp::name);
        let op = op.ok_or_else(|| t.expected("an atomic operator"))?;
        Op::Atomic(op, address(t)?, operand(t)?)
    } else if t.eat("compare_exchange") {
        Op::CompareExchange(address(t)?, operand(t)?, operand(t)?)
    } else {
        Op::Input(input(t)?)
    })
}

fn input(t: &mut Tokens) -> Parsed<Input> {
    let axis = |t: &mut Tokens| {
        let axis = t.named(&Axis::ALL, Axis::name);
        axis.ok_or_else(|| t.expected("an axis"))
    };
    Ok(if t.eat("thread_id") {
        Input::ThreadId(axis(t)?)
    } else if t.eat("block_id") {
        Input::BlockId(axis(t)?)
    } else if t.eat("grid_dim") {
        Input::GridDim(axis(t)?)
    } else if t.eat("len") {
        Input::Len(t.id("p")?)
    } else if t.eat("arg") {
        Input::Arg(t.id("p")?, t.count()?)
    } else if t.eat("dispatch_id") {
        Input::DispatchId(axis(t)?)
    } else if t.eat("block_base") {
        Input::BlockBase(axis(t)?)
    } else if t.eat("view_offset") {
        Input::ViewOffset(t.count()?)
    } else {
        return Err(t.expected("an operation"));
    })
}

fn address(t: &mut Tokens) -> Parsed<Address> {
    let (memory, ty) = (t.id("m")?, t.scalar()?);
    t.expect("[")?;
    let index = operand(t)?;
    t.expect("]")?;
    Ok(Address { memory, ty, index })
}

fn operand(t: &mut Tokens) -> Parsed<Operand> {
    t.take("an operand", |token| match token {
        "true" => Some(true.into()),
        "false" => Some(false.into()),
        _ if token.starts_with('%') => lex::id(token, "%").map(Operand::Value),
        _ => {
            let read = |ty: Scalar| lex::number(token.strip_suffix(ty.name())?, ty);
            Scalar::ALL.into_iter().find_map(read).map(Operand::Const)
        }
    })
}
