//! Counting through ranges of `char`, as through ranges of their positions.

const SURROGATES: u32 = 0x800;

/// The number of `char`s before this one.
fn position(letter: char) -> u32 {
    letter as u32 - SURROGATES * (letter > '\u{d7ff}') as u32
}

fn letter_at(position: u32) -> char {
    retype(position + SURROGATES * (position > 0xd7ff) as u32)
}

/// Takes an item from the range of the positions, and moves `range` to match.
fn take_from(
    range: &mut Range<char>,
    take: impl Fn(&mut Range<u32>) -> Option<u32>,
) -> Option<char> {
    let mut positions = position(range.start)..position(range.end);
    let item = take(&mut positions);
    *range = letter_at(positions.start)..letter_at(positions.end);
    item.map(letter_at)
}

fn inclusive_positions(range: &RangeInclusive<char>) -> RangeInclusive<u32> {
    RangeInclusive {
        start: position(range.start),
        end: position(range.end),
        exhausted: range.exhausted,
    }
}

fn take_from_inclusive(
    range: &mut RangeInclusive<char>,
    take: impl Fn(&mut RangeInclusive<u32>) -> Option<u32>,
) -> Option<char> {
    let mut positions = inclusive_positions(range);
    let item = take(&mut positions);
    *range = letter_at(positions.start)..=letter_at(positions.end);
    range.exhausted = positions.exhausted;
    item.map(letter_at)
}

impl Iterator for Range<char> {
    type Item = char;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | SEALED | PURE;

    fn next(&mut self) -> Option<char> {
        take_from(self, Iterator::next)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (position(self.start)..position(self.end)).size_hint()
    }
    fn nth(&mut self, n: usize) -> Option<char> {
        take_from(self, |positions| positions.nth(n))
    }
}

impl DoubleEndedIterator for Range<char> {
    fn next_back(&mut self) -> Option<char> {
        take_from(self, DoubleEndedIterator::next_back)
    }
    fn nth_back(&mut self, n: usize) -> Option<char> {
        take_from(self, |positions| positions.nth_back(n))
    }
}

impl Iterator for RangeInclusive<char> {
    type Item = char;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | SEALED | PURE;

    fn next(&mut self) -> Option<char> {
        take_from_inclusive(self, Iterator::next)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        inclusive_positions(self).size_hint()
    }
    fn nth(&mut self, n: usize) -> Option<char> {
        take_from_inclusive(self, |positions| positions.nth(n))
    }
}

impl DoubleEndedIterator for RangeInclusive<char> {
    fn next_back(&mut self) -> Option<char> {
        take_from_inclusive(self, DoubleEndedIterator::next_back)
    }
    fn nth_back(&mut self, n: usize) -> Option<char> {
        take_from_inclusive(self, |positions| positions.nth_back(n))
    }
}
