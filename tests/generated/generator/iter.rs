//! Iterator chains. Each is finite and short.

use crate::scope::{Generator, Mode, Var};
use crate::ty::{Ty, USIZE};

/// An iterator. What it mentions stays borrowed until the scope ends.
struct Chain {
    code: String,
    item: Ty,
    /// Whether `rev` applies.
    double_ended: bool,
    /// Whether it knows its length.
    exact: bool,
    /// Whether a stage has side effects.
    traced: bool,
    /// Whether `skip` follows such a stage. If that leaves nothing, std's `take` forgets to run it.
    skips_traced: bool,
}

impl Generator {
    /// The pattern and the iterator of a `for` loop, and how many variables the pattern declares.
    pub fn items(&mut self) -> Option<(String, String, usize)> {
        let name = self.name("v");
        let (items, var) = match self.rng.below(8) {
            0 => {
                let (sequence, element) = self.sequence(None, true)?;
                let items = self.choose(&[
                    format!("&mut {sequence}"),
                    format!("{sequence}.iter_mut().rev()"),
                    format!("{sequence}.iter_mut().skip(1)"),
                ]);
                (items, Var::new(&name, &element, true, true).by_ref())
            }
            1 => {
                let (sequence, element) = self.sequence(None, false)?;
                (
                    format!("&{sequence}"),
                    Var::new(&name, &element, true, false).by_ref(),
                )
            }
            2 => {
                let ty = self.int_ty();
                let end = self.expr(&ty, Mode::Loose);
                (
                    format!(
                        "{}{}{end} % 4",
                        self.rng.below(2),
                        self.rng.pick(&["..", "..="])
                    ),
                    Var::new(&name, &ty, false, false),
                )
            }
            3 => {
                let (sequence, element) = self.sequence(None, false)?;
                let method = self.rng.pick(&["chunks", "chunks_exact", "windows"]);
                (
                    format!("{sequence}.{method}(2)"),
                    Var::new(&name, &Ty::Slice(element.into()), true, false).by_ref(),
                )
            }
            _ => {
                let chain = self.chain(None);
                let start = self.scope.vars.len();
                return Some((
                    self.parameter(&chain.item, 0),
                    chain.code,
                    self.scope.vars.len() - start,
                ));
            }
        };
        self.scope.vars.push(var);
        Some((name, items, 1))
    }

    /// A block that keeps an iterator in a variable, and takes its items in several ways.
    pub fn stepped(&mut self) -> String {
        let Chain {
            code,
            item,
            double_ended,
            ..
        } = self.chain(None);
        let name = self.name("i");
        let next = if double_ended && self.rng.one_in(2) {
            "next_back"
        } else {
            "next"
        };
        let first = self.choose(&["next()", "nth(1)", "by_ref().take(2).last()"]);
        let first = self.observe(&format!("{name}.{first}"));
        self.scope.bare_jumps = false;
        let start = self.scope.vars.len();
        let pattern = self.parameter(&item, 0);
        let body = self.block_after(start, None);
        format!(
            "match {code} {{ mut {name} => {{\n{first}while let Some({pattern}) = {name}.{next}() {body}\n}} }}"
        )
    }

    /// A `ty` that is computed from an iterator.
    pub fn consumed(&mut self, ty: &Ty) -> Option<String> {
        let choice = self.rng.below(4);
        let item = match ty {
            Ty::Option(item) if choice > 0 => Some(&**item),
            Ty::Int(_) | Ty::Float(_) if choice > 1 => Some(ty),
            _ => None,
        };
        let Chain {
            code,
            item,
            double_ended,
            ..
        } = self.chain(item);
        let (value, reference) = ((item.clone(), 0), (item.clone(), 1));
        let call = match (ty, choice) {
            (Ty::Option(_), 1..) => match self.rng.below(8) {
                0 | 1 if item.is_ord() => self.rng.pick(&["min()", "max()"]).into(),
                2 => format!("nth({})", self.rng.below(3)),
                3 => format!("find({})", self.closure(&[reference], &Ty::Bool, true)),
                4 => format!(
                    "reduce({})",
                    self.closure(&[value.clone(), value], &item, true)
                ),
                5 => format!(
                    "{}_by_key({})",
                    self.rng.pick(&["min", "max"]),
                    self.stage(reference, &Ty::Int("u8"))
                ),
                6 if double_ended => "next_back()".into(),
                _ => self.rng.pick(&["next()", "last()"]).into(),
            },
            (Ty::Int(_) | Ty::Float(_), 2..) => {
                format!("{}::<{ty}>()", self.rng.pick(&["sum", "sum", "product"]))
            }
            (Ty::Bool, 1..) => format!(
                "{}({})",
                self.rng.pick(&["any", "all"]),
                self.closure(&[value], ty, true)
            ),
            (Ty::Int("usize"), 0) => "count()".into(),
            (Ty::Int("usize"), 1) => format!(
                "position({}).unwrap_or(9)",
                self.closure(&[value], &Ty::Bool, true)
            ),
            _ => format!(
                "fold({}, {})",
                self.expr(ty, Mode::Firm),
                self.closure(&[(ty.clone(), 0), value], ty, true)
            ),
        };
        Some(format!("{code}.{call}"))
    }

    fn chain(&mut self, item: Option<&Ty>) -> Chain {
        let mut chain = self.source(item);
        for _ in 0..self.rng.below(4) {
            self.adapt(&mut chain);
            chain.traced = !self.scope.logs.is_empty();
            self.freeze(&chain.code);
        }
        if let Some(item) = item.filter(|item| **item != chain.item) {
            chain.code += &format!(".map({})", self.stage((chain.item.clone(), 0), item));
            chain.item = item.clone();
        }
        self.freeze(&chain.code);
        chain
    }

    fn source(&mut self, item: Option<&Ty>) -> Chain {
        if self.rng.one_in(10) {
            let code = format!("Halves({})", self.leaf(&Ty::Int("u8"), Mode::Told));
            return Chain {
                code,
                item: Ty::Int("u8"),
                double_ended: false,
                exact: false,
                traced: false,
                skips_traced: false,
            };
        }
        let sequence = self
            .rng
            .one_in(2)
            .then(|| self.sequence(item, false))
            .flatten();
        let (code, item, exact) = if let Some((sequence, item)) = sequence {
            (
                format!(
                    "{sequence}.iter().{}()",
                    self.rng.pick(&["copied", "cloned"])
                ),
                item,
                true,
            )
        } else if self.rng.one_in(3) {
            let item = item.cloned().unwrap_or_else(|| self.number_ty());
            let whole = if self.rng.one_in(4) {
                item.option()
            } else {
                Ty::Array(item.clone().into(), 3)
            };
            (self.expr(&whole, Mode::Firm) + ".into_iter()", item, true)
        } else {
            let item = item
                .filter(|ty| ty.is_int())
                .cloned()
                .unwrap_or_else(|| self.int_ty());
            let bound = self.expr(&item, Mode::Firm);
            let dots = self.rng.pick(&["..", "..="]);
            let code = match self.rng.below(4) {
                0 => format!("({item}::MAX - ({bound} & 3){dots}{item}::MAX)"),
                1 => format!("({item}::MIN{dots}{item}::MIN + ({bound} & 3))"),
                2 => format!("({bound} % 4{dots}4)"),
                _ => format!("(0{dots}{bound} & 7)"),
            };
            (code, item, false)
        };
        self.freeze(&code);
        Chain {
            code,
            item,
            double_ended: true,
            exact,
            traced: false,
            skips_traced: false,
        }
    }

    fn adapt(&mut self, chain: &mut Chain) {
        let (value, reference) = ((chain.item.clone(), 0), (chain.item.clone(), 1));
        let count = if self.rng.one_in(2) {
            self.rng.below(4).to_string()
        } else {
            self.leaf(&USIZE, Mode::Loose) + " % 4"
        };
        // `None` stands for what is double-ended only if its source knows its length.
        let (call, double_ended, exact) = match self.rng.below(17) {
            0..=1 if chain.double_ended => ("rev()".into(), Some(true), true),
            2 => (format!("step_by({count} + 1)"), None, true),
            3 if !chain.skips_traced => (format!("take({count})"), None, true),
            4 => {
                chain.skips_traced |= chain.traced;
                (format!("skip({count})"), None, true)
            }
            5..=6 if chain.item.size() < 4 => {
                chain.item = Ty::Tuple(vec![USIZE, chain.item.clone()]);
                ("enumerate()".into(), None, true)
            }
            7..=8 if chain.item.size() < 4 => {
                let other = self.source(None);
                chain.item = Ty::Tuple(vec![chain.item.clone(), other.item]);
                (
                    format!("zip({})", other.code),
                    (!other.exact).then_some(false),
                    other.exact,
                )
            }
            9 => (
                format!("filter({})", self.stage(reference, &Ty::Bool)),
                Some(true),
                false,
            ),
            10 => {
                let method = self.rng.pick(&["take_while", "skip_while"]);
                (
                    format!("{method}({})", self.stage(reference, &Ty::Bool)),
                    Some(false),
                    false,
                )
            }
            11 => {
                chain.item = self.number_ty();
                (
                    format!("filter_map({})", self.stage(value, &chain.item.option())),
                    Some(true),
                    false,
                )
            }
            12 => {
                let whole = Ty::Array(chain.item.clone().into(), 2);
                (
                    format!("chain({})", self.leaf(&whole, Mode::Firm)),
                    Some(true),
                    false,
                )
            }
            13 => {
                chain.item = self.number_ty();
                let (method, double_ended) =
                    self.rng.pick(&[("flat_map", true), ("map_while", false)]);
                let closure = self.stage(value, &chain.item.option());
                (format!("{method}({closure})"), Some(double_ended), false)
            }
            14 => ("peekable()".into(), Some(false), true),
            _ => {
                chain.item = self.small_ty();
                (
                    format!("map({})", self.stage(value, &chain.item)),
                    Some(true),
                    true,
                )
            }
        };
        chain.code += &format!(".{call}");
        chain.double_ended &= double_ended.unwrap_or(chain.exact);
        chain.exact &= exact;
    }
}
