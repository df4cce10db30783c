//! Reading an integer from its digits.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntErrorKind {
    Empty,
    InvalidDigit,
    PosOverflow,
    NegOverflow,
    Zero,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseIntError {
    kind: IntErrorKind,
}

impl ParseIntError {
    pub fn kind(&self) -> &IntErrorKind {
        &self.kind
    }
}

pub trait FromStr {
    type Err;
    fn from_str(text: &str) -> Result<Self, Self::Err>;
}

impl<T: Integer> FromStr for T {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<T, ParseIntError> {
        T::from_str_radix(text, 10)
    }
}

impl<T: Integer> T {
    pub fn from_str_radix(text: &str, radix: u32) -> Result<T, ParseIntError> {
        assert!(
            radix >= 2 && radix <= 36,
            "from_ascii_radix: radix must lie in the range `[2, 36]` - found {radix}"
        );
        read_digits(text.as_bytes(), radix).map_err(|kind| ParseIntError { kind })
    }
}

fn read_digits<T: Integer>(text: &[u8], radix: u32) -> Result<T, IntErrorKind> {
    let first = *text.first().ok_or(IntErrorKind::Empty)?;
    let is_negative = first == b'-' && is_signed::<T>();
    let has_sign = (is_negative || first == b'+') && text.len() > 1;
    let mut number: T = 0;
    for at in has_sign as usize..text.len() {
        let digit = (*element(text, at) as char).to_digit(radix);
        let digit = digit.ok_or(IntErrorKind::InvalidDigit)? as T;
        let shifted = number.checked_mul(radix as T);
        number = if is_negative {
            shifted
                .and_then(|it| it.checked_sub(digit))
                .ok_or(IntErrorKind::NegOverflow)?
        } else {
            shifted
                .and_then(|it| it.checked_add(digit))
                .ok_or(IntErrorKind::PosOverflow)?
        };
    }
    Ok(number)
}
