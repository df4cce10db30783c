//! The text form of [tile operations](crate::ir::TileOp), in both directions.

use std::fmt::{self, Display, Formatter};

use super::lex::{Parsed, Tokens};
use super::parse_body::{address, one_of, operand};
use super::print::{Spaced, Text};
use crate::ir::{Factor, Product, TileFormat, TileOp, Window};

impl Display for Text<&TileOp> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            TileOp::Load {
                shape: [rows, columns],
                to,
                from,
                fill,
            } => {
                write!(f, "tile_load {rows} {columns} ")?;
                write!(f, "{} {} {}", Text(to), Text(from), Text(fill))
            }
            TileOp::Store {
                shape: [rows, columns],
                to,
                from,
            } => write!(f, "tile_store {rows} {columns} {} {}", Text(to), Text(from)),
            TileOp::Product(product) => {
                let [m, n, k] = product.shape;
                write!(f, "tile_product {} {m} {n} {k} ", product.format.name())?;
                write!(f, "{} {}", Spaced(&product.factors), Text(&product.sum))?;
                f.write_str(if product.accumulates {
                    " accumulates"
                } else {
                    ""
                })
            }
        }
    }
}

impl Display for Text<&Window> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Window {
            at,
            extent,
            stride,
            is_aligned,
        } = self.0;
        let aligned = if *is_aligned { "aligned " } else { "" };
        write!(
            f,
            "window {aligned}{} {} {}",
            Text(at),
            Spaced(extent),
            Spaced(stride)
        )
    }
}

impl Display for Text<&Factor> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Factor::Window(window) => Text(window).fmt(f),
            Factor::Held(at) => write!(f, "held {}", Text(at)),
            Factor::Transposed(at) => write!(f, "transposed {}", Text(at)),
        }
    }
}

/// Reads a tile operation, if one comes next.
pub(super) fn parse(t: &mut Tokens) -> Parsed<Option<TileOp>> {
    Ok(Some(if t.eat("tile_load") {
        TileOp::Load {
            shape: [t.count()?, t.count()?],
            to: address(t)?,
            from: window(t)?,
            fill: operand(t)?,
        }
    } else if t.eat("tile_store") {
        TileOp::Store {
            shape: [t.count()?, t.count()?],
            to: window(t)?,
            from: address(t)?,
        }
    } else if t.eat("tile_product") {
        TileOp::Product(Product {
            format: one_of(t, TileFormat::ALL, TileFormat::name, "a tile's format")?,
            shape: [t.count()?, t.count()?, t.count()?],
            factors: [factor(t)?, factor(t)?],
            sum: address(t)?,
            accumulates: t.eat("accumulates"),
        })
    } else {
        return Ok(None);
    }))
}

fn window(t: &mut Tokens) -> Parsed<Window> {
    t.expect("window")?;
    Ok(Window {
        is_aligned: t.eat("aligned"),
        at: address(t)?,
        extent: [operand(t)?, operand(t)?],
        stride: [operand(t)?, operand(t)?],
    })
}

fn factor(t: &mut Tokens) -> Parsed<Factor> {
    Ok(if t.eat("held") {
        Factor::Held(address(t)?)
    } else if t.eat("transposed") {
        Factor::Transposed(address(t)?)
    } else {
        Factor::Window(window(t)?)
    })
}
