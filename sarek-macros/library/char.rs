//! The methods of `char` that need no Unicode table. `irgen` holds a `char` as a `u32`.

impl char {
    pub const MIN: char = '\0';
    pub const MAX: char = '\u{10ffff}';
    pub const REPLACEMENT_CHARACTER: char = '\u{fffd}';

    pub fn from_u32(code: u32) -> Option<char> {
        matches!(code, 0..0xd800 | 0xe000..0x11_0000).then_some(retype(code))
    }

    pub fn from_u32_unchecked(code: u32) -> char {
        char::from_u32(code).expect("`char::from_u32_unchecked` needs the code of a `char`")
    }

    pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
        let first = if digit < 10 { b'0' } else { b'a' - 10 };
        (digit < radix).then_some((first + digit as u8) as char)
    }

    pub fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(
            radix >= 2 && radix <= 36,
            "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive"
        );
        let digit = match self {
            '0'..='9' => self as u32 - '0' as u32,
            'a'..='z' | 'A'..='Z' => (self as u32 | 32) - 'a' as u32 + 10,
            _ => 36,
        };
        (digit < radix).then_some(digit)
    }

    pub fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }
    pub fn is_control(self) -> bool {
        matches!(self as u32, 0..0x20 | 0x7f..0xa0)
    }
    pub fn is_whitespace(self) -> bool {
        matches!(self as u32, 9..=13 | 32 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000)
    }
    pub fn len_utf8(self) -> usize {
        1 + (self > '\u{7f}') as usize + (self > '\u{7ff}') as usize + (self > '\u{ffff}') as usize
    }
    pub fn len_utf16(self) -> usize {
        1 + (self > '\u{ffff}') as usize
    }

    /// The character's own byte if it is ASCII, and otherwise a byte that is not ASCII either.
    fn ascii_byte(self) -> u8 {
        (self as u32).min(128) as u8
    }

    pub fn is_ascii(&self) -> bool {
        self.ascii_byte().is_ascii()
    }
    pub fn is_ascii_digit(&self) -> bool {
        self.ascii_byte().is_ascii_digit()
    }
    pub fn is_ascii_hexdigit(&self) -> bool {
        self.ascii_byte().is_ascii_hexdigit()
    }
    pub fn is_ascii_lowercase(&self) -> bool {
        self.ascii_byte().is_ascii_lowercase()
    }
    pub fn is_ascii_uppercase(&self) -> bool {
        self.ascii_byte().is_ascii_uppercase()
    }
    pub fn is_ascii_alphabetic(&self) -> bool {
        self.ascii_byte().is_ascii_alphabetic()
    }
    pub fn is_ascii_alphanumeric(&self) -> bool {
        self.ascii_byte().is_ascii_alphanumeric()
    }
    pub fn is_ascii_whitespace(&self) -> bool {
        self.ascii_byte().is_ascii_whitespace()
    }
    pub fn is_ascii_control(&self) -> bool {
        self.ascii_byte().is_ascii_control()
    }
    pub fn is_ascii_graphic(&self) -> bool {
        self.ascii_byte().is_ascii_graphic()
    }
    pub fn is_ascii_punctuation(&self) -> bool {
        self.ascii_byte().is_ascii_punctuation()
    }
    pub fn to_ascii_lowercase(&self) -> char {
        retype(*self as u32 + 32 * self.is_ascii_uppercase() as u32)
    }
    pub fn to_ascii_uppercase(&self) -> char {
        retype(*self as u32 - 32 * self.is_ascii_lowercase() as u32)
    }
    pub fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }
    pub fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }
    pub fn eq_ignore_ascii_case(&self, other: &char) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
}

impl Ord for char {
    fn cmp(&self, other: &char) -> Ordering {
        u32::cmp(&(*self as u32), &(*other as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CharTryFromError(());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TryFromCharError(());

impl TryFrom<u32> for char {
    type Error = CharTryFromError;

    fn try_from(code: u32) -> Result<char, CharTryFromError> {
        char::from_u32(code).ok_or(CharTryFromError(()))
    }
}

impl TryFrom<char> for u8 {
    type Error = TryFromCharError;

    fn try_from(letter: char) -> Result<u8, TryFromCharError> {
        narrowed(letter as u32).or(Err(TryFromCharError(())))
    }
}

impl TryFrom<char> for u16 {
    type Error = TryFromCharError;

    fn try_from(letter: char) -> Result<u16, TryFromCharError> {
        narrowed(letter as u32).or(Err(TryFromCharError(())))
    }
}
