//! `str`, which is a literal or a slice of bytes. `str_search.rs` has the methods that take a pattern.

/// Makes `Bytes` another type than `Copied<slice::Iter<u8>>`, as it is in std.
#[derive(Clone)]
struct OfStr;

pub type str_Bytes = Copied<slice_Iter<u8>, OfStr>;

impl str {
    pub fn as_bytes(&self) -> &[u8];
    pub fn len(&self) -> usize {
        self.as_bytes().len()
    }
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
    pub fn bytes(&self) -> str_Bytes {
        Copied(self.as_bytes().iter())
    }
    pub fn chars(&self) -> Chars {
        Chars(self.char_indices())
    }
    pub fn char_indices(&self) -> CharIndices {
        CharIndices {
            bytes: self.as_bytes(),
            start: 0,
            end: self.len(),
        }
    }
    pub fn is_char_boundary(&self, at: usize) -> bool {
        self.as_bytes()
            .get(at)
            .map_or(at == self.len(), |byte| !is_continuation(*byte))
    }
    pub fn parse<F: FromStr>(&self) -> Result<F, F::Err> {
        F::from_str(self)
    }
    pub fn floor_char_boundary(&self, at: usize) -> usize {
        (0..=at.min(self.len()))
            .rfind(|at| self.is_char_boundary(*at))
            .unwrap_or(0)
    }
    pub fn ceil_char_boundary(&self, at: usize) -> usize {
        (at..self.len())
            .find(|at| self.is_char_boundary(*at))
            .unwrap_or(self.len())
    }
    pub fn get<R: Bounds>(&self, range: R) -> Option<&str> {
        let (start, end) = self.ends_of(range);
        let part = self.as_bytes().get(range)?;
        (self.is_char_boundary(start) && self.is_char_boundary(end)).then_some(retype(part))
    }
    pub fn get_unchecked<R: Bounds>(&self, range: R) -> &str {
        &self[range]
    }
    pub fn split_at(&self, mid: usize) -> (&str, &str) {
        (&self[..mid], self.between(mid, self.len()))
    }
    pub fn split_at_checked(&self, mid: usize) -> Option<(&str, &str)> {
        Some((self.get(..mid)?, self.between(mid, self.len())))
    }
    pub fn trim_ascii(&self) -> &str {
        retype(self.as_bytes().trim_ascii())
    }
    pub fn trim_ascii_start(&self) -> &str {
        retype(self.as_bytes().trim_ascii_start())
    }
    pub fn trim_ascii_end(&self) -> &str {
        retype(self.as_bytes().trim_ascii_end())
    }

    /// The part between two boundaries.
    fn between(&self, start: usize, end: usize) -> &str {
        retype(window(self.as_bytes(), start, end - start))
    }

    /// Where a range starts, and the index just past it.
    fn ends_of<R: Bounds>(&self, range: R) -> (usize, usize) {
        let (start, end, inclusive) = R::bounds(range, self.len());
        let end = end + inclusive as usize;
        (if R::is_exhausted(range) { end } else { start }, end)
    }

    fn check_boundary(&self, side: &str, at: usize) {
        if !self.is_char_boundary(at) {
            let bytes = self.floor_char_boundary(at)..self.ceil_char_boundary(at);
            panic!(
                "{side} byte index {at} is not a char boundary; it is inside .. (bytes {bytes:?}) of `{self}`"
            );
        }
    }

    pub fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }
    pub fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.as_bytes().eq_ignore_ascii_case(other.as_bytes())
    }
}

impl Default for &str {
    fn default() -> &str {
        ""
    }
}

impl PartialEq for str {
    fn eq(&self, other: &str) -> bool {
        *self.as_bytes() == *other.as_bytes()
    }
}

impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering {
        Ord::cmp(self.as_bytes(), other.as_bytes())
    }
}

impl<R: Bounds> Index<R> for str {
    type Output = str;

    fn index(&self, range: R) -> &str {
        let (first, last, inclusive) = R::bounds(range, self.len());
        assert!(
            first <= self.len(),
            "start byte index {first} is out of bounds of `{self}`"
        );
        assert!(
            last < self.len() + !inclusive as usize,
            "end byte index {last} is out of bounds of `{self}`"
        );
        let (start, end) = self.ends_of(range);
        assert!(
            start <= end,
            "begin > end ({start} > {end}) when slicing `{self}`"
        );
        self.check_boundary("start", start);
        self.check_boundary("end", end);
        self.between(start, end)
    }
}
