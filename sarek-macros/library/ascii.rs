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
    pub fn is_ascii_hexdigit(&self) -> bool {
        self.is_ascii_digit() || matches!(*self | 32, b'a'..=b'f')
    }
    pub fn is_ascii_control(&self) -> bool {
        *self < b' ' || *self == 127
    }
    pub fn is_ascii_graphic(&self) -> bool {
        matches!(self, b'!'..=b'~')
    }
    pub fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() && !self.is_ascii_alphanumeric()
    }
    pub fn eq_ignore_ascii_case(&self, other: &u8) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
    pub fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }
    pub fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }
    pub fn to_ascii_lowercase(&self) -> u8 {
        *self + 32 * self.is_ascii_uppercase() as u8
    }
    pub fn to_ascii_uppercase(&self) -> u8 {
        *self - 32 * self.is_ascii_lowercase() as u8
    }
}

impl [u8] {
    pub fn is_ascii(&self) -> bool {
        self.iter().all(u8::is_ascii)
    }
    pub fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len()
            && self
                .iter()
                .zip(other)
                .all(|(a, b)| a.eq_ignore_ascii_case(b))
    }
    pub fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_lowercase)
    }
    pub fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_uppercase)
    }
    pub fn trim_ascii_start(&self) -> &[u8] {
        let spaces = self.iter().take_while(|byte| byte.is_ascii_whitespace());
        self.split_at(spaces.count()).1
    }
    pub fn trim_ascii_end(&self) -> &[u8] {
        let last = self.iter().rposition(|byte| !byte.is_ascii_whitespace());
        window(self, 0, last.map_or(0, |at| at + 1))
    }
    pub fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}
