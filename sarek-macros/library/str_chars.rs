//! UTF-8: decoding, encoding and checking it.

pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

#[derive(Clone)]
pub struct CharIndices {
    bytes: &[u8],
    start: usize,
    end: usize,
}

impl CharIndices {
    pub fn offset(&self) -> usize {
        self.start
    }

    pub fn as_str(&self) -> &str {
        retype(window(self.bytes, self.start, self.end - self.start))
    }

    /// The character whose UTF-8 starts at this byte.
    fn decode(&self, at: usize) -> char {
        let first = *element(self.bytes, at);
        let ones = first.leading_ones();
        let mut code = first as u32 & 0x7f >> ones;
        for next in 1..ones as usize {
            code = code << 6 | *element(self.bytes, at + next) as u32 & 0x3f;
        }
        retype(code)
    }
}

impl Iterator for CharIndices {
    type Item = (usize, char);

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<(usize, char)> {
        let at = self.start;
        if at == self.end {
            return None;
        }
        let letter = self.decode(at);
        self.start += letter.len_utf8();
        Some((at, letter))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.end - self.start;
        (len.div_ceil(4), Some(len))
    }
}

impl DoubleEndedIterator for CharIndices {
    fn next_back(&mut self) -> Option<(usize, char)> {
        self.end =
            (self.start..self.end).rfind(|at| !is_continuation(*element(self.bytes, *at)))?;
        Some((self.end, self.decode(self.end)))
    }
}

#[derive(Clone)]
pub struct Chars(CharIndices);

impl Chars {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl Iterator for Chars {
    type Item = char;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<char> {
        Some(self.0.next()?.1)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl DoubleEndedIterator for Chars {
    fn next_back(&mut self) -> Option<char> {
        Some(self.0.next_back()?.1)
    }
}

impl char {
    pub fn encode_utf8(self, buffer: &mut [u8]) -> &mut str {
        let (code, len) = (self as u32, self.len_utf8());
        assert!(
            len <= buffer.len(),
            "encode_utf8: need {len} bytes to encode U+{code:04X} but buffer has just {}",
            buffer.len()
        );
        let marker = if len == 1 { 0 } else { !(0xff >> len) };
        *element(buffer, 0) = marker | (code >> (6 * (len - 1))) as u8;
        for at in 1..len {
            *element(buffer, at) = 0x80 | (code >> (6 * (len - 1 - at))) as u8 & 0x3f;
        }
        retype(window(buffer, 0, len))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Utf8Error {
    valid_up_to: usize,
    error_len: Option<u8>,
}

impl Utf8Error {
    pub fn valid_up_to(&self) -> usize {
        self.valid_up_to
    }
    pub fn error_len(&self) -> Option<usize> {
        Some(self.error_len? as usize)
    }
}

impl str {
    pub fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
        let mut valid_up_to = 0;
        while valid_up_to < bytes.len() {
            let len = encoded_len(bytes, valid_up_to);
            valid_up_to += len.map_err(|error_len| Utf8Error {
                valid_up_to,
                error_len,
            })?;
        }
        Ok(retype(bytes))
    }
    pub fn from_utf8_unchecked(bytes: &[u8]) -> &str {
        str::from_utf8(bytes).expect("`from_utf8_unchecked` needs UTF-8")
    }
}

/// The length of the character that starts at `at`. An error has the number of bad bytes, or `None` if the
/// bytes end too soon.
fn encoded_len(bytes: &[u8], at: usize) -> Result<usize, Option<u8>> {
    // The second byte's range rules out overlong forms, surrogates and codes past the last.
    let (len, second) = match *element(bytes, at) {
        0..=0x7f => return Ok(1),
        0xc2..=0xdf => (2, 0x80..=0xbf),
        0xe0 => (3, 0xa0..=0xbf),
        0xed => (3, 0x80..=0x9f),
        0xe1..=0xef => (3, 0x80..=0xbf),
        0xf0 => (4, 0x90..=0xbf),
        0xf1..=0xf3 => (4, 0x80..=0xbf),
        0xf4 => (4, 0x80..=0x8f),
        _ => return Err(Some(1)),
    };
    for next in 1..len {
        let Some(byte) = bytes.get(at + next) else {
            return Err(None);
        };
        if !is_continuation(*byte) || next == 1 && !second.contains(byte) {
            return Err(Some(next as u8));
        }
    }
    Ok(len)
}
