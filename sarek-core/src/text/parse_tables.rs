//! Parses the signature and the tables. Ids are only recorded here; the verifier checks them.

use std::sync::Arc;

use super::lex::{Parsed, Tokens, number};
use super::parse_body::input;
use super::{ACCESSES, ALIGNS, STYLES};
use crate::ids::IdMap;
use crate::ir::{
    Const, Format, Kernel, Location, MAX_TYPE_DEPTH, MemoryInfo, Message, Param, ParamKind, Piece,
    SharedLen, Signature, Space, Type,
};

const PARENS: [&str; 2] = ["(", ")"];

pub(super) fn tables(t: &mut Tokens) -> Parsed<Kernel> {
    t.expect("kernel")?;
    let name = t.string()?;
    t.expect("block")?;
    let mut kernel = Kernel::new(Signature {
        name,
        params: IdMap::default(),
        block: [t.count()?, t.count()?, t.count()?],
    });
    kernel.fast_math = t.eat("fast_math");
    if t.eat("max_registers") {
        kernel.max_registers = Some(t.count()?);
    }
    loop {
        if t.eat("param") {
            kernel.signature.params.push(param(t)?);
        } else if t.eat("ceiling") {
            kernel.ceilings.insert(input(t)?, t.count()?);
        } else if t.eat("memory") {
            let (name, space) = (t.string()?, space(t)?);
            kernel.memories.push(MemoryInfo { name, space });
        } else if t.eat("local") {
            kernel.locals.push(t.variable()?);
        } else if t.eat("spans") {
            let file: Arc<str> = t.string()?.into();
            while let Some(line) = t.accept(|token| token.parse().ok()) {
                let file = file.clone();
                kernel.spans.push(Location { file, line });
            }
        } else if t.eat("message") {
            kernel.messages.push(Message {
                span: t.id("@")?,
                args: t.list(PARENS, Tokens::scalar)?,
                pieces: pieces(t, 0)?,
            });
        } else {
            return Ok(kernel);
        }
    }
}

fn within_depth(t: &Tokens, depth: usize) -> Parsed<()> {
    if depth > MAX_TYPE_DEPTH {
        return Err(t.error(format!("brackets nest more than {MAX_TYPE_DEPTH} deep")));
    }
    Ok(())
}

fn param(t: &mut Tokens) -> Parsed<Param> {
    let access = |t: &mut Tokens| t.listed(&ACCESSES).ok_or_else(|| t.expected("an access"));
    let name = t.string()?;
    let kind = if t.eat("value") {
        ParamKind::Value
    } else if t.eat("shared") {
        ParamKind::Shared
    } else if t.eat("slice") {
        ParamKind::Slice(access(t)?)
    } else if t.eat("each") {
        ParamKind::Each(access(t)?)
    } else if t.eat("soa") {
        ParamKind::Soa(access(t)?)
    } else {
        return Err(t.expected("a kind of parameter"));
    };
    let ty = ty(t, 0)?;
    Ok(Param { name, ty, kind })
}

fn ty(t: &mut Tokens, depth: usize) -> Parsed<Type> {
    within_depth(t, depth)?;
    let fields = |t: &mut Tokens| t.list(PARENS, |t| ty(t, depth + 1));
    Ok(if t.eat("usize") {
        Type::Usize
    } else if t.eat("isize") {
        Type::Isize
    } else if t.eat("[") {
        let array = Type::Array(Box::new(ty(t, depth + 1)?), t.count()?);
        t.expect("]")?;
        array
    } else if t.peek() == "(" {
        Type::Tuple(fields(t)?)
    } else if let Some(name) = t.optional_string() {
        Type::Named(name, fields(t)?)
    } else {
        Type::Scalar(t.scalar()?)
    })
}

fn space(t: &mut Tokens) -> Parsed<Space> {
    Ok(if t.eat("buffer") {
        let (param, column) = (t.id("p")?, t.count()?);
        Space::Buffer { param, column }
    } else if t.eat("shared") {
        let (ty, len) = (t.scalar()?, t.count()?);
        if t.eat("per") {
            Space::Shared(ty, SharedLen::PerElement(t.id("p")?, len))
        } else {
            Space::Shared(ty, SharedLen::Fixed(len))
        }
    } else if t.eat("fragment") {
        Space::Fragment(t.scalar()?, t.count()?)
    } else if t.eat("private") {
        Space::Private(t.scalar()?, t.count()?)
    } else if t.eat("constant") {
        let ty = t.scalar()?;
        let entry = |token: &str| number(token, ty).map(Const::bits);
        let table = t.list(["[", "]"], |t| t.take("a number", entry))?;
        Space::Constant(ty, table.into())
    } else if t.eat("report") {
        Space::Report
    } else {
        return Err(t.expected("a kind of memory"));
    })
}

fn pieces(t: &mut Tokens, depth: usize) -> Parsed<Vec<Piece>> {
    within_depth(t, depth)?;
    let mut list = Vec::new();
    loop {
        if let Some(text) = t.optional_string() {
            list.push(Piece::Text(text));
        } else if t.eat("{") {
            list.push(hole(t, depth)?);
            t.expect("}")?;
        } else {
            return Ok(list);
        }
    }
}

fn hole(t: &mut Tokens, depth: usize) -> Parsed<Piece> {
    let at = t.count()?;
    if !t.eat("choice") {
        return Ok(Piece::Arg(at, format(t)?));
    }
    let mut choices = Vec::new();
    while t.eat("(") {
        choices.push(pieces(t, depth + 1)?);
        t.expect(")")?;
    }
    Ok(Piece::Choice(at, choices))
}

fn format(t: &mut Tokens) -> Parsed<Format> {
    let mut format = Format {
        style: t.listed(&STYLES).unwrap_or_default(),
        plus: t.eat("plus"),
        alternate: t.eat("alternate"),
        zero: t.eat("zero"),
        ..Format::default()
    };
    if let Some(align) = t.listed(&ALIGNS) {
        let fill = t.string()?.parse();
        let fill = fill.map_err(|_| t.error("a fill is one character".into()))?;
        format.align = Some((fill, align));
    }
    if t.eat("width") {
        format.width = t.count()?;
    }
    if t.eat("precision") {
        format.precision = Some(t.count()?);
    }
    Ok(format)
}
