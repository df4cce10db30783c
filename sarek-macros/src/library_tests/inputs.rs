//! Builds the values that cases start from. Like `probes.rs`, it is both a module and device code.

/// A 128-bit number whose upper half is at an edge or is arbitrary, as the low bits of `upper` say.
pub fn wide(low: u64, upper: u64) -> u128 {
    let high = match upper & 7 {
        0 | 5 => 0,
        1 => 1,
        2 => u64::MAX >> 1,
        3 => 1 << 63,
        4 => u64::MAX,
        _ => (low ^ upper).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (upper % 5 * 12),
    };
    (high as u128) << 64 | low as u128
}

pub fn word(at: usize) -> &'static str {
    [Default::default(), "ab", "AB", " ab é\t", " \n"][at]
}

/// Shows each run of bytes that it is given.
pub struct Recorder;

impl std::hash::Hasher for Recorder {
    fn finish(&self) -> u64 {
        0
    }
    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            println!("{byte}");
        }
    }
}
