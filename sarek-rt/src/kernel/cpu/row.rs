//! Index-set splitting at run time, for a row of threads that never wait for each other.
//!
//! A row is cut into stretches over which each test of the thread's position has one outcome. With
//! `if x < 100`, the row `0..300` becomes `0..100`, `100..101` and `101..300`. The test is then
//! invariant in each stretch's loop, which lets rustc vectorise that loop.

use std::ops::Range;

/// Positions along x in the grid.
#[derive(Debug)]
pub struct Row {
    next: u64,
    /// Where the next stretch ends, given the cuts so far.
    cut: u64,
    end: u64,
}

impl Row {
    #[inline(always)]
    pub(super) fn new(Range { start, end }: Range<u64>) -> Self {
        Self {
            next: start,
            cut: end,
            end,
        }
    }

    /// The first thread of the next stretch.
    #[inline(always)]
    pub fn start(&self) -> Option<u64> {
        (self.next < self.end).then_some(self.next)
    }

    /// Ends the next stretch before any comparison of `stepping` with `level` can change. The first
    /// grows by one in each thread, and wraps after `max`.
    #[inline(always)]
    pub fn cut(&mut self, stepping: i128, level: i128, max: i128) {
        let threads = match stepping <= level {
            true => (level - stepping).max(1),
            false => max - stepping + 1,
        };
        self.cut = self.next + threads.min((self.cut - self.next).into()) as u64;
    }

    /// The next stretch.
    #[inline(always)]
    pub fn take(&mut self) -> Range<u64> {
        let stretch = self.next..self.cut;
        self.next = self.cut;
        self.cut = self.end;
        stretch
    }
}

#[cfg(test)]
mod tests {
    use super::Row;

    #[test]
    fn a_stretch_ends_where_a_comparison_changes_or_a_value_wraps() {
        let mut row = Row::new(0..300);
        let mut stretches = Vec::new();
        while let Some(x) = row.start() {
            row.cut((x as i8).into(), 100, i8::MAX.into());
            row.cut(x.into(), 290, u64::MAX.into());
            stretches.push(row.take());
        }
        let expected = [0..100, 100..101, 101..128, 128..290, 290..291, 291..300];
        assert_eq!(stretches, expected);
    }
}
