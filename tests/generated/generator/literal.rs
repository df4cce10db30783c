//! Literals, and the constant expressions made of them.

use crate::scope::{Generator, Mode};
use crate::ty::Ty;

const FLOATS: [&str; 14] = [
    "0.0",
    "1.0",
    "0.5",
    "2.5",
    "0.1",
    "3.",
    "255.5",
    "1e10",
    "1e-7",
    "16777217.0",
    "2147483648.0",
    "1.000_000_059_604_644_8",
    "0.499_999_99",
    "1.8446744e19",
];

impl Generator {
    pub fn literal(&mut self, ty: &Ty, mode: Mode) -> String {
        if !ty.is_number() {
            return self.construct(ty, &mut |g, part| g.literal(part, mode));
        }
        if self.rng.one_in(12) {
            let floats = ["MAX", "MIN", "EPSILON", "INFINITY", "NEG_INFINITY", "NAN"];
            return format!(
                "{ty}::{}",
                self.rng.pick(&floats[..if ty.is_int() { 2 } else { 6 }])
            );
        }
        let digits = self.digits(ty);
        let suffixed = (mode == Mode::Firm || self.rng.one_in(8))
            .then(|| format!("{}_{ty}", digits.trim_end_matches('.')));
        let text = suffixed.unwrap_or(digits);
        if ty.is_signed() && self.rng.one_in(3) {
            format!("(-{text})")
        } else if text.ends_with('.') {
            format!("({text})")
        } else {
            text
        }
    }

    fn digits(&mut self, ty: &Ty) -> String {
        if !ty.is_int() {
            return self.rng.pick(&FLOATS).into();
        }
        let max = u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed()));
        match self.rng.below(8) {
            0 => format!("{:#x}", self.rng.bits() & max),
            1 => (max - self.rng.below(3) as u64).to_string(),
            2 => (1u64 << self.rng.below(max.count_ones() as usize)).to_string(),
            3 => self.rng.below(100).to_string(),
            _ => self.rng.below(8).to_string(),
        }
    }

    /// A cast of an unsuffixed literal, whose type depends on what stands between the two.
    pub fn literal_cast(&mut self, to: &Ty) -> String {
        let from = self.any_number();
        let mut text = self.digits(&from);
        for _ in 0..self.rng.below(3) {
            text = match self.rng.below(9) {
                0 => format!("{{ {text} }}"),
                1 if from.is_int() => format!("!{text}"),
                2 if to.is_signed() => format!("-({text})"),
                3 if from.is_int() => format!("({text} << {})", self.rng.below(40)),
                4 if from.is_int() => format!("({text} >> {})", self.rng.below(9)),
                5 => format!("({text} * {})", self.digits(&from)),
                6 => format!(
                    "(if {} {{ {text} }} else {{ {} }})",
                    self.leaf(&Ty::Bool, Mode::Told),
                    self.digits(&from)
                ),
                7 => format!(
                    "(match {} {{ true => {text}, _ => {} }})",
                    self.leaf(&Ty::Bool, Mode::Firm),
                    self.digits(&from)
                ),
                _ => format!("({text})"),
            };
        }
        format!("(({text}) as {to})")
    }

    /// An expression for a `const` item.
    pub fn constant(&mut self, ty: &Ty) -> String {
        if !ty.is_number() {
            return self.construct(ty, &mut Self::constant);
        }
        let from = self.any_number();
        let (left, right) = (self.literal(ty, Mode::Firm), self.literal(ty, Mode::Told));
        match self.rng.below(6) {
            0 => format!("{} as {ty}", self.literal(&from, Mode::Firm)),
            1 if ty.is_int() => format!("{left}.wrapping_mul({right})"),
            2 if ty.is_int() => format!("{left} ^ !{right}"),
            1 | 2 => format!("{left} / {right}"),
            _ => right,
        }
    }

    /// A value of a type that is not a number, with what `part` writes inside it.
    pub fn construct(&mut self, ty: &Ty, part: &mut dyn FnMut(&mut Self, &Ty) -> String) -> String {
        let mut list = |g: &mut Self, types: &[Ty]| {
            types
                .iter()
                .map(|ty| part(g, ty))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let parts = ty.parts();
        let choice = self.rng.below(5);
        match (ty, choice) {
            (Ty::Bool, _) => self.rng.one_in(2).to_string(),
            (Ty::Half(_), 0) => format!("{ty}::{}", self.rng.pick(&["ZERO", "ONE", "MAX", "NAN"])),
            (Ty::Half(_), _) => format!("{ty}::from_bits({:#x})", self.rng.bits() & 0xfbbf),
            (Ty::Ordering, _) => {
                format!("Ordering::{}", self.rng.pick(&["Less", "Equal", "Greater"]))
            }
            (Ty::Level, _) => format!(
                "Level::{}",
                self.rng.pick(&["Low", "Middle", "High", "Off"])
            ),
            (Ty::Tuple(_), _) => format!("({})", list(self, parts)),
            (Ty::Array(_, len), _) if choice == 0 || *len > 8 => {
                format!("[{}; {len}]", list(self, parts))
            }
            (Ty::Array(_, len), _) => format!("[{}]", list(self, &vec![parts[0].clone(); *len])),
            (Ty::Vector(_, len), _) => {
                format!("Vector([{}])", list(self, &vec![parts[0].clone(); *len]))
            }
            (Ty::Option(inner), 0) => format!("None::<{inner}>"),
            (Ty::Option(_), _) => format!("Some({})", list(self, parts)),
            (Ty::Pair(_), 0 | 1) => format!(
                "(Pair {{ second: {}, first: {} }})",
                list(self, &parts[1..]),
                list(self, &parts[..1])
            ),
            (Ty::Pair(_), _) => format!(
                "(Pair {{ first: {}, second: {} }})",
                list(self, &parts[..1]),
                list(self, &parts[1..])
            ),
            (Ty::Either(_), 0) => format!("<{ty}>::Neither"),
            (Ty::Either(two), 1) => {
                format!("Either::<_, {}>::Left({})", two[1], list(self, &parts[..1]))
            }
            (Ty::Either(two), 2) => format!(
                "(Either::<{}, _>::Right {{ value: {} }})",
                two[0],
                list(self, &parts[1..])
            ),
            (Ty::Either(_), _) => format!("Either::Both({})", list(self, parts)),
            (Ty::Int(_) | Ty::Float(_) | Ty::Slice(_), _) => {
                unreachable!("`{ty}` has no constructor")
            }
        }
    }
}
