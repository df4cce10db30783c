//! Bytes as ASCII characters.

impl u8 {
    pub fn is_ascii(&self) -> bool {
        *self < 128
    }
    pub fn is_ascii_digit(&self) -> bool {
        matches!(self, b'0'..=b'9')
    }
    pub fn is_ascii_lowercase(&self) -> bool {
        matches!(self, b'a'..=b'z')
    }
    pub fn is_ascii_uppercase(&self) -> bool {
        matches!(self, b'A'..=b'Z')
    }
    pub fn is_ascii_alphabetic(&self) -> bool {
        self.is_ascii_lowercase() || self.is_ascii_uppercase()
    }
    pub fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() || self.is_ascii_digit()
    }
    pub fn is_ascii_whitespace(&self) -> bool {
        matches!(self, b' ' | b'\t' | b'\n' | b'\x0c' | b'\r')
    }
    pub fn to_ascii_lowercase(&self) -> u8 {
        *self + 32 * self.is_ascii_uppercase() as u8
    }
    pub fn to_ascii_uppercase(&self) -> u8 {
        *self - 32 * self.is_ascii_lowercase() as u8
    }
}
