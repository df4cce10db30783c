//! The methods of `str` that take a pattern, and the iterators that cut a `str` up.

/// What a search looks for.
trait Pattern {
    /// The length of the match that `text` starts with.
    fn prefix_len(&mut self, text: &str) -> Option<usize>;
    fn suffix_len(&mut self, text: &str) -> Option<usize>;
}

impl Pattern for &str {
    fn prefix_len(&mut self, text: &str) -> Option<usize> {
        text.as_bytes()
            .starts_with(self.as_bytes())
            .then_some(self.len())
    }
    fn suffix_len(&mut self, text: &str) -> Option<usize> {
        text.as_bytes()
            .ends_with(self.as_bytes())
            .then_some(self.len())
    }
}

impl<P: CharClass> Pattern for P {
    fn prefix_len(&mut self, text: &str) -> Option<usize> {
        text.chars()
            .next()
            .filter(|letter| P::has(self, *letter))
            .map(char::len_utf8)
    }
    fn suffix_len(&mut self, text: &str) -> Option<usize> {
        text.chars()
            .next_back()
            .filter(|letter| P::has(self, *letter))
            .map(char::len_utf8)
    }
}

/// A pattern that matches one character.
trait CharClass {
    fn has(&mut self, letter: char) -> bool;
}

impl CharClass for char {
    fn has(&mut self, letter: char) -> bool {
        *self == letter
    }
}

impl<const N: usize> CharClass for [char; N] {
    fn has(&mut self, letter: char) -> bool {
        self.contains(&letter)
    }
}

impl<F: Fn(char) -> bool> CharClass for F {
    fn has(&mut self, letter: char) -> bool {
        self(letter)
    }
}

impl str {
    pub fn starts_with<P: Pattern>(&self, mut pattern: P) -> bool {
        P::prefix_len(&mut pattern, self).is_some()
    }
    pub fn ends_with<P: Pattern>(&self, mut pattern: P) -> bool {
        P::suffix_len(&mut pattern, self).is_some()
    }
    pub fn strip_prefix<P: Pattern>(&self, mut pattern: P) -> Option<&str> {
        Some(self.between(P::prefix_len(&mut pattern, self)?, self.len()))
    }
    pub fn strip_suffix<P: Pattern>(&self, mut pattern: P) -> Option<&str> {
        Some(self.between(0, self.len() - P::suffix_len(&mut pattern, self)?))
    }
    pub fn contains<P: Pattern>(&self, pattern: P) -> bool {
        self.find(pattern).is_some()
    }
    pub fn find<P: Pattern>(&self, mut pattern: P) -> Option<usize> {
        Some(self.first_match(&mut pattern, 0)?.0)
    }
    pub fn rfind<P: Pattern>(&self, mut pattern: P) -> Option<usize> {
        Some(self.last_match(&mut pattern)?.0)
    }
    pub fn split_once<P: Pattern>(&self, mut pattern: P) -> Option<(&str, &str)> {
        Some(self.around(self.first_match(&mut pattern, 0)?))
    }
    pub fn rsplit_once<P: Pattern>(&self, mut pattern: P) -> Option<(&str, &str)> {
        Some(self.around(self.last_match(&mut pattern)?))
    }

    pub fn trim_start_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        let mut start = 0;
        while let Some(len @ 1..) = P::prefix_len(&mut pattern, self.between(start, self.len())) {
            start += len;
        }
        self.between(start, self.len())
    }
    pub fn trim_end_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        let mut end = self.len();
        while let Some(len @ 1..) = P::suffix_len(&mut pattern, self.between(0, end)) {
            end -= len;
        }
        self.between(0, end)
    }
    pub fn trim_start(&self) -> &str {
        self.trim_start_matches(char::is_whitespace)
    }
    pub fn trim_end(&self) -> &str {
        self.trim_end_matches(char::is_whitespace)
    }
    pub fn trim(&self) -> &str {
        self.trim_start().trim_end()
    }

    pub fn split<P: Pattern>(&self, pattern: P) -> StrSplit<P> {
        StrSplit {
            text: self,
            pattern,
            start: 0,
            searched: 0,
            done: false,
        }
    }
    pub fn split_whitespace(&self) -> Words<false> {
        Words {
            rest: self,
            done: false,
        }
    }
    pub fn split_ascii_whitespace(&self) -> Words<true> {
        Words {
            rest: self,
            done: false,
        }
    }
    pub fn lines(&self) -> Lines {
        Lines(self)
    }

    /// Where the first match at or after the byte `from` starts and ends.
    fn first_match<P: Pattern>(&self, pattern: &mut P, from: usize) -> Option<(usize, usize)> {
        let mut starts = (from..self.len() + 1).filter(|at| self.is_char_boundary(*at));
        starts.find_map(|start| {
            Some((
                start,
                start + P::prefix_len(pattern, self.between(start, self.len()))?,
            ))
        })
    }
    fn last_match<P: Pattern>(&self, pattern: &mut P) -> Option<(usize, usize)> {
        let mut ends = (0..self.len() + 1)
            .rev()
            .filter(|at| self.is_char_boundary(*at));
        ends.find_map(|end| Some((end - P::suffix_len(pattern, self.between(0, end))?, end)))
    }
    fn around(&self, (start, end): (usize, usize)) -> (&str, &str) {
        (self.between(0, start), self.between(end, self.len()))
    }
}

#[derive(Clone)]
pub struct StrSplit<P> {
    text: &str,
    pattern: P,
    /// Where the next piece starts.
    start: usize,
    /// Where the next search starts, which is later after an empty match.
    searched: usize,
    done: bool,
}

impl<P: Pattern> Iterator for StrSplit<P> {
    type Item = &str;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<&str> {
        if self.done {
            return None;
        }
        let found = self.text.first_match(&mut self.pattern, self.searched);
        let (start, end) = found.unwrap_or((self.text.len(), self.text.len()));
        self.done = found.is_none();
        self.searched = end + (start == end) as usize;
        Some(self.text.between(replace(&mut self.start, end), start))
    }
}

#[derive(Clone)]
pub struct Words<const IS_ASCII: bool> {
    rest: &str,
    done: bool,
}

impl<const IS_ASCII: bool> Words<IS_ASCII> {
    fn is_space(letter: char) -> bool {
        if IS_ASCII {
            letter.is_ascii_whitespace()
        } else {
            letter.is_whitespace()
        }
    }

    /// The first piece that is not empty. `cut` gives a piece and the rest.
    fn next_word(&mut self, cut: impl Fn(&str) -> Option<(&str, &str)>) -> Option<&str> {
        while !self.done {
            let parts = cut(self.rest);
            let (piece, rest) = parts.unwrap_or((self.rest, self.rest));
            (self.rest, self.done) = (rest, parts.is_none());
            if !piece.is_empty() {
                return Some(piece);
            }
        }
        None
    }
}

impl<const IS_ASCII: bool> Iterator for Words<IS_ASCII> {
    type Item = &str;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<&str> {
        self.next_word(|rest| rest.split_once(Self::is_space))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (
            0,
            IS_ASCII.then_some(if self.done { 0 } else { self.rest.len() + 1 }),
        )
    }
}

impl<const IS_ASCII: bool> DoubleEndedIterator for Words<IS_ASCII> {
    fn next_back(&mut self) -> Option<&str> {
        self.next_word(|rest| {
            rest.rsplit_once(Self::is_space)
                .map(|(rest, piece)| (piece, rest))
        })
    }
}

#[derive(Clone)]
pub struct Lines(&str);

fn without_line_ending(line: &str) -> &str {
    line.strip_suffix('\n')
        .map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

impl Iterator for Lines {
    type Item = &str;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<&str> {
        let mut lines = self.0.as_bytes().split_inclusive(|byte| *byte == b'\n');
        let line = lines.next()?;
        self.0 = retype(lines.rest);
        Some(without_line_ending(retype(line)))
    }
}

impl DoubleEndedIterator for Lines {
    fn next_back(&mut self) -> Option<&str> {
        let mut lines = self.0.as_bytes().split_inclusive(|byte| *byte == b'\n');
        let line = lines.next_back()?;
        self.0 = retype(lines.rest);
        Some(without_line_ending(retype(line)))
    }
}
