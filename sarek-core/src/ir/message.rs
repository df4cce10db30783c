//! The text of a fault or of a print. The device reports only numbers, and the host formats them.

use super::{Const, Scalar, Span};

/// Text with holes for the arguments of a check or a print.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    /// The text, in order.
    pub pieces: Vec<Piece>,
    /// The type of each argument. A statement may pass its [`Scalar::widened`] type instead.
    pub args: Vec<Scalar>,
    /// The location that a fault names.
    pub span: Span,
}

/// Part of a message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// Literal text.
    Text(String),
    /// The argument at this position.
    Arg(u32, Format),
    /// The alternative whose position the argument at this position holds, or else the last.
    Choice(u32, Vec<Vec<Piece>>),
}

/// What follows the colon in one of `format!`'s holes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format {
    /// The formatting trait.
    pub style: Style,
    /// The fill character and the alignment, if they are given.
    pub align: Option<(char, Align)>,
    /// The `+` flag.
    pub plus: bool,
    /// The `#` flag.
    pub alternate: bool,
    /// The `0` flag.
    pub zero: bool,
    /// The least width, in characters.
    pub width: u16,
    /// The precision, if it is given.
    pub precision: Option<u16>,
}

/// A formatting trait of `std::fmt`.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Style {
    #[default]
    Display,
    Debug,
    LowerHex,
    UpperHex,
    Binary,
    Octal,
    LowerExp,
    UpperExp,
}

/// Where text stands in a wider field.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Align {
    Left,
    Center,
    Right,
}

impl Message {
    /// The most arguments that one message has.
    pub const MAX_ARGS: usize = 32;

    /// The text, given each argument's bits. A missing argument reads as zero.
    pub fn render(&self, bits: &[u64]) -> String {
        let mut text = String::new();
        self.render_pieces(&self.pieces, bits, &mut text);
        text
    }

    fn render_pieces(&self, pieces: &[Piece], bits: &[u64], text: &mut String) {
        let arg = |at: u32| {
            let bits = bits.get(at as usize).copied().unwrap_or(0);
            Const::new(self.args[at as usize], bits)
        };
        for piece in pieces {
            match piece {
                Piece::Text(literal) => text.push_str(literal),
                Piece::Arg(at, format) => text.push_str(&format.apply(arg(*at))),
                Piece::Choice(at, choices) => {
                    let chosen = choices.get(arg(*at).bits() as usize).or(choices.last());
                    self.render_pieces(chosen.map_or(&[], Vec::as_slice), bits, text);
                }
            }
        }
    }
}

impl Format {
    /// Formats `value` as `format!` does.
    pub fn apply(&self, value: Const) -> String {
        let digits = match value.ty() {
            Scalar::Bool => return self.apply_to_text(&value.is_true().to_string()),
            Scalar::F32 => self.float_digits(f32::from_bits(value.bits() as u32)),
            Scalar::F64 => self.float_digits(value.float()),
            _ => self.int_digits(value),
        };
        let (sign, digits) = match digits.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None if self.plus && digits != "NaN" => ("+", &*digits),
            None => ("", &*digits),
        };
        let radix = match self.style {
            Style::LowerHex | Style::UpperHex if self.alternate => "0x",
            Style::Binary if self.alternate => "0b",
            Style::Octal if self.alternate => "0o",
            _ => "",
        };
        if self.zero {
            let width = usize::from(self.width).saturating_sub(sign.len() + radix.len());
            return format!("{sign}{radix}{digits:0>width$}");
        }
        self.pad(&format!("{sign}{radix}{digits}"), Align::Right)
    }

    /// Formats a string as `format!` does with `Display`.
    pub fn apply_to_text(&self, text: &str) -> String {
        let most = self.precision.map_or(usize::MAX, usize::from);
        self.pad(&text.chars().take(most).collect::<String>(), Align::Left)
    }

    fn int_digits(&self, value: Const) -> String {
        match self.style {
            Style::Display | Style::Debug => value.int().to_string(),
            Style::LowerHex => format!("{:x}", value.bits()),
            Style::UpperHex => format!("{:X}", value.bits()),
            Style::Binary => format!("{:b}", value.bits()),
            Style::Octal => format!("{:o}", value.bits()),
            Style::LowerExp | Style::UpperExp => self.exponent_digits(value.int()),
        }
    }

    fn float_digits<T>(&self, value: T) -> String
    where
        T: std::fmt::Display + std::fmt::Debug + std::fmt::LowerExp,
    {
        match (self.style, self.precision.map(usize::from)) {
            (Style::LowerExp | Style::UpperExp, _) => self.exponent_digits(value),
            (_, Some(precision)) => format!("{value:.precision$}"),
            (Style::Debug, None) => format!("{value:?}"),
            (_, None) => format!("{value}"),
        }
    }

    fn exponent_digits(&self, value: impl std::fmt::LowerExp) -> String {
        let digits = match self.precision.map(usize::from) {
            Some(precision) => format!("{value:.precision$e}"),
            None => format!("{value:e}"),
        };
        match self.style {
            Style::UpperExp => digits.replace('e', "E"),
            _ => digits,
        }
    }

    fn pad(&self, text: &str, default: Align) -> String {
        let (fill, align) = self.align.unwrap_or((' ', default));
        let spare = usize::from(self.width).saturating_sub(text.chars().count());
        let before = match align {
            Align::Left => 0,
            Align::Center => spare / 2,
            Align::Right => spare,
        };
        let fill = |count| fill.to_string().repeat(count);
        format!("{}{text}{}", fill(before), fill(spare - before))
    }
}
