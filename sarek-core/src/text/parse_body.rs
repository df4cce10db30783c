//! A recursive-descent parser for statements, which also gathers the values and labels that they
//! declare.
//!
//! The text may be damaged, so no table is sized by a number in it.

use super::lex::{self, Parsed, Tokens};
use super::tiles;
use crate::collections::CollectVec;
use crate::ids::{Id, IdMap};
use crate::ir::{
    Address, Assembly, AtomicOp, Axis, BinaryOp, Body, CompareOp, Entry, FenceScope, Group, Half,
    Input, Kernel, Label, LoopHints, MAX_DEPTH, MatrixType, Op, Operand, Order, Role, Scalar,
    ShuffleOp, Side, Span, Stmt, StmtKind, SubgroupInput, Subnormals, UnaryOp, Unroll, Value,
    Variable, VoteOp,
};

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
fn table<K: Id, V>(t: &Tokens, all: Vec<(K, V)>, prefix: char) -> Parsed<IdMap<K, V>> {
    let mut slots = all.iter().map(|_| None).collect_vec();
    for (id, entry) in all {
        // An id past the end leaves a slot empty.
        if let Some(slot) = slots.get_mut(id.index())
            && slot.replace(entry).is_some()
        {
            return Err(t.error(format!("{prefix}{} is declared twice", id.index())));
        }
    }
    let mut table = IdMap::default();
    for slot in slots {
        let missing = || t.error(format!("{prefix}{} is not declared", table.len()));
        table.push(slot.ok_or_else(missing)?);
    }
    Ok(table)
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
        } else if t.eat("load_wide") {
            StmtKind::LoadWide(t.list(["(", ")"], |t| self.value(t))?, address(t)?)
        } else if t.eat("store_wide") {
            StmtKind::StoreWide(address(t)?, args(t)?)
        } else if t.eat("matrix_store") {
            StmtKind::MatrixStore(matrix(t)?, order(t)?, address(t)?, operand(t)?, operand(t)?)
        } else if t.eat("copy_async") {
            StmtKind::CopyAsync(address(t)?, address(t)?)
        } else if t.eat("commit_copies") {
            StmtKind::CommitCopies
        } else if t.eat("wait_copies") {
            StmtKind::WaitCopies(t.count()?)
        } else if t.eat("if") {
            StmtKind::If(operand(t)?, Body::new(), Body::new())
        } else if t.eat("block") {
            StmtKind::Block(self.label(t)?, Body::new())
        } else if t.eat("loop") {
            let (label, finite) = (self.label(t)?, t.eat("finite"));
            let unroll = unroll(t)?;
            StmtKind::Loop(label, LoopHints { finite, unroll }, Body::new())
        } else if t.eat("break") {
            StmtKind::Break(t.id("'")?)
        } else if t.eat("return") {
            StmtKind::Return
        } else if t.eat("barrier") {
            StmtKind::Barrier
        } else if t.eat("fence") {
            StmtKind::Fence(one_of(t, FenceScope::ALL, FenceScope::name, "a scope")?)
        } else if t.eat("check") {
            StmtKind::Check(operand(t)?, t.id("msg")?, args(t)?)
        } else if t.eat("print") {
            StmtKind::Print(t.id("msg")?, args(t)?)
        } else if let Some(op) = tiles::parse(t)? {
            StmtKind::Tile(Box::new(op))
        } else if t.eat("assembly") {
            StmtKind::Assembly(Box::new(Assembly {
                results: t.list(["(", ")"], |t| self.value(t))?,
                text: t.string()?,
                operands: args(t)?,
                memory: t.eat("of").then(|| t.id("m")).transpose()?,
            }))
        } else {
            return Err(t.expected("a statement"));
        })
    }
}

pub(super) fn one_of<T: Copy>(
    t: &mut Tokens,
    all: &[T],
    name: fn(T) -> &'static str,
    what: &str,
) -> Parsed<T> {
    t.named(all, name).ok_or_else(|| t.expected(what))
}

fn half(t: &mut Tokens) -> Parsed<Half> {
    one_of(t, Half::ALL, Half::name, "`f16` or `bf16`")
}

fn unroll(t: &mut Tokens) -> Parsed<Unroll> {
    Ok(if !t.eat("unroll") {
        Unroll::Auto
    } else if t.eat("full") {
        Unroll::Full
    } else {
        Unroll::By(t.count()?)
    })
}

fn op(t: &mut Tokens) -> Parsed<Op> {
    Ok(if let Some(op) = t.named(BinaryOp::ALL, BinaryOp::name) {
        Op::Binary(op, operand(t)?, operand(t)?)
    } else if let Some(op) = t.named(CompareOp::ALL, CompareOp::name) {
        Op::Compare(op, operand(t)?, operand(t)?)
    } else if let Some(op) = t.named(UnaryOp::ALL, UnaryOp::name) {
        Op::Unary(op, operand(t)?)
    } else if t.eat("fma") {
        Op::Fma(operand(t)?, operand(t)?, operand(t)?, Subnormals::Kept)
    } else if t.eat("fma_may_flush") {
        Op::Fma(operand(t)?, operand(t)?, operand(t)?, Subnormals::MayFlush)
    } else if t.eat("dot") {
        Op::Dot(operand(t)?, operand(t)?, operand(t)?)
    } else if t.eat("unpack") {
        let half = half(t)?;
        let side = one_of(t, Side::ALL, Side::name, "`low` or `high`")?;
        Op::Unpack(half, side, operand(t)?)
    } else if t.eat("pack") {
        Op::Pack(half(t)?, operand(t)?, operand(t)?)
    } else if t.eat("pairwise") {
        let half = half(t)?;
        let op = one_of(t, BinaryOp::ALL, BinaryOp::name, "an operator")?;
        Op::Pairwise(half, op, operand(t)?, operand(t)?)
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
        let op = one_of(t, AtomicOp::ALL, AtomicOp::name, "an atomic operator")?;
        Op::Atomic(op, address(t)?, operand(t)?)
    } else if t.eat("compare_exchange") {
        Op::CompareExchange(address(t)?, operand(t)?, operand(t)?)
    } else if t.eat("shuffle") {
        let op = one_of(t, ShuffleOp::ALL, ShuffleOp::name, "a kind of shuffle")?;
        Op::Shuffle(op, operand(t)?, operand(t)?)
    } else if t.eat("vote") {
        Op::Vote(
            one_of(t, VoteOp::ALL, VoteOp::name, "a kind of vote")?,
            operand(t)?,
        )
    } else if t.eat("uniform") {
        Op::Uniform(one_of(t, Group::ALL, Group::name, "a group")?, operand(t)?)
    } else if t.eat("matrix_fill") {
        Op::MatrixFill(matrix(t)?, operand(t)?)
    } else if t.eat("matrix_load") {
        Op::MatrixLoad(matrix(t)?, order(t)?, address(t)?, operand(t)?)
    } else if t.eat("matrix_mul_add") {
        Op::MatrixMulAdd(matrix(t)?, operand(t)?, operand(t)?, operand(t)?)
    } else {
        Op::Input(input(t)?)
    })
}

pub(super) fn input(t: &mut Tokens) -> Parsed<Input> {
    let axis = |t: &mut Tokens| one_of(t, &Axis::ALL, Axis::name, "an axis");
    Ok(if t.eat("thread_id") {
        Input::ThreadId(axis(t)?)
    } else if t.eat("block_id") {
        Input::BlockId(axis(t)?)
    } else if t.eat("grid_dim") {
        Input::GridDim(axis(t)?)
    } else if t.eat("subgroup") {
        let what = "a fact about a subgroup";
        Input::Subgroup(one_of(t, SubgroupInput::ALL, SubgroupInput::name, what)?)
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

fn matrix(t: &mut Tokens) -> Parsed<MatrixType> {
    let size = |t: &mut Tokens| t.take("a matrix's dimension", |token| token.parse().ok());
    Ok(MatrixType {
        role: one_of(t, Role::ALL, Role::name, "a matrix's role")?,
        entry: one_of(t, Entry::ALL, Entry::name, "a matrix's entry")?,
        shape: [size(t)?, size(t)?, size(t)?],
    })
}

fn order(t: &mut Tokens) -> Parsed<Order> {
    one_of(t, Order::ALL, Order::name, "a matrix's order")
}

#[inline(never)]
pub(super) fn address(t: &mut Tokens) -> Parsed<Address> {
    let (memory, ty) = (t.id("m")?, t.scalar()?);
    t.expect("[")?;
    let index = operand(t)?;
    t.expect("]")?;
    Ok(Address { memory, ty, index })
}

#[inline(never)]
pub(super) fn operand(t: &mut Tokens) -> Parsed<Operand> {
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
