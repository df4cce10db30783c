//! Functions that stay calls: `#[inline(never)]` ones, and large ones that are called often.

use sarek::prelude::*;

use crate::harness::{on_each_device, pairs, singles};

#[device]
mod called {
    use std::cell::Cell;

    pub struct Reader<'a> {
        pub bytes: &'a [u8],
    }

    impl Reader<'_> {
        #[inline(never)]
        pub fn next(&mut self) -> Option<u8> {
            let (first, rest) = self.bytes.split_first()?;
            self.bytes = rest;
            Some(*first)
        }
    }

    #[inline(never)]
    pub fn mix(sum: &mut [u32; 3], terms: &[u32], divisor: u32) -> bool {
        for (at, term) in terms.iter().enumerate() {
            sum[at] = sum[at].wrapping_mul(31).wrapping_add(term / divisor);
        }
        sum[0] % 2 == 0
    }

    #[inline(never)]
    pub fn add_to(to: &mut [u32], from: &[u32]) {
        to.iter_mut().for_each(|it| *it += from[0]);
    }

    #[inline(never)]
    pub fn turn(pairs: &mut [[u32; 2]]) {
        pairs.iter_mut().for_each(|pair| pair.reverse());
    }

    #[inline(never)]
    pub fn count(a: &Cell<u32>, b: &Cell<u32>) {
        a.set(a.get() + 1);
        b.set(b.get() * 3);
    }

    #[inline(never)]
    pub fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
        if *a > *b { a } else { b }
    }

    #[inline(never)]
    pub fn bump(first: Option<&mut u32>, second: &mut u32) {
        *second += 100;
        if let Some(first) = first {
            *first += 1;
        }
    }

    #[inline(never)]
    pub fn fill<'a>(first: &mut u32, rest: impl Iterator<Item = &'a mut u32>) {
        *first += 5;
        rest.for_each(|it| *it += *first);
    }
}
use called::*;

agree! {
    for pairs(0..6u32, 0..4u32) => fn small_variables_are_copied(a: u32, b: u32) -> ([u32; 3], [u32; 3], u32) {
        let (mut x, mut y, mut count) = ([a, 1, 2], [b, 3, 4], 0);
        let mut last = None;
        'rounds: for round in 0..a {
            if mix(&mut x, &y, b + 1) && mix(&mut y, &x[1..], b) {
                continue;
            }
            while mix(&mut x, &[round, count], 1) {
                count += last.unwrap_or(1);
                if count > 2 {
                    break 'rounds;
                }
            }
            last = Some(round + 1);
        }
        mix(&mut y, &[1, 2, 3, 4][..a.min(4) as usize], 1);
        (x, y, count)
    }

    for singles(0..5usize) => fn parts_of_one_array(at: usize) -> [u32; 5] {
        let mut all = [1, 20, 300, 4000, 50000];
        let (low, high) = all.split_at_mut(at);
        add_to(low, high);
        add_to(high, low);
        turn(all[at..].as_chunks_mut().0);
        turn(all[1..].as_chunks_mut().0);
        let cell = std::cell::Cell::new(all[0]);
        count(&cell, &cell);
        count(&cell, &cell);
        all[0] = cell.get();
        for _ in 0..2 {
            let mut items = all.iter_mut();
            fill(items.next().unwrap(), items);
        }
        all
    }

    for pairs(0..3u32, 0..3u32) => fn references_outlive_calls(a: u32, b: u32) -> (u32, u32, [Option<u8>; 3]) {
        let (mut a, mut b) = (a, b);
        *larger(&mut a, &mut b) *= 7;
        *larger(&mut a, &mut b) += 1;
        for round in 0..2 {
            let mut first = None;
            if b % 2 == round {
                first = Some(&mut a);
            }
            bump(first, &mut b);
            bump(None, &mut a);
        }
        let mut reader = Reader { bytes: b"ab" };
        let mut read = [reader.next(); 3];
        for at in 1..3 {
            read[at] = reader.next();
            if a % 2 == 0 {
                reader.bytes = b"xyz";
            }
        }
        (a, b, read)
    }
}

#[device]
#[inline(never)]
fn scramble(x: u32) -> u32 {
    (x ^ x >> 7).wrapping_mul(0x9e37_79b9)
}

#[device]
#[inline(never)]
fn next_threads(x: u32) -> u32 {
    let all = shared::<[u32; 8]>();
    all[thread_id().x] = x;
    barrier();
    all[(thread_id().x + 1) % 8]
}

#[kernel(block = 8)]
fn between_barriers(y: &mut [u32]) {
    let t = thread_id().x;
    let x = if t % 2 == 0 { scramble(y[t]) } else { y[t] };
    let x = next_threads(scramble(x));
    y[t] = next_threads(scramble(scramble(x)));
}

#[kernel(block = 8)]
fn decides_a_barrier(rounds: u32, y: &mut [u32]) {
    let t = thread_id().x;
    if t < 4 {
        y[t] = scramble(y[t]);
    }
    for _ in 0..scramble(rounds) % 3 {
        barrier();
        y[t] += 1;
    }
}

#[test]
fn calls_leave_barriers_uniform() {
    let x: Vec<u32> = (1..9).collect();
    let first = |t: usize| if t % 2 == 0 { scramble(x[t]) } else { x[t] };
    let passed = (0..8).map(|t| scramble(scramble(scramble(first((t + 2) % 8)))));
    let counted = (0..8).map(|t| if t < 4 { scramble(x[t]) } else { x[t] } + scramble(5) % 3);
    let (passed, counted): (Vec<_>, Vec<_>) = (passed.collect(), counted.collect());
    on_each_device(|gpu| {
        let (mut y, mut z) = (gpu.upload(&x)?, gpu.upload(&x)?);
        between_barriers::launch(gpu, Grid::blocks(1), &mut y)?;
        decides_a_barrier::launch(gpu, Grid::blocks(1), 5, &mut z)?;
        assert_eq!((&y.to_vec()?, &z.to_vec()?), (&passed, &counted));
        Ok(())
    });
    let copies = between_barriers::compiled()
        .ir()
        .matches("2654435769")
        .count();
    assert!((1..4).contains(&copies), "{copies} copies for 4 calls");
}

#[device]
mod field {
    const MODULUS: [u64; 4] = [
        0x3c20_8c16_d87c_fd47,
        0x9781_6a91_6871_ca8d,
        0xb850_45b6_8181_585d,
        0x3064_4e72_e131_a029,
    ];
    pub const INVERSE: u64 = 0x87d2_0782_e486_6389;

    fn multiply_add(a: u64, b: u64, sum: u64, carry: u64) -> (u64, u64) {
        let wide = u128::from(a) * u128::from(b) + u128::from(sum) + u128::from(carry);
        (wide as u64, (wide >> 64) as u64)
    }

    /// Montgomery multiplication, without the last subtraction.
    pub fn multiply(a: &[u64; 4], b: &[u64; 4]) -> [u64; 4] {
        let mut t = [0; 4];
        for word in b {
            let (low, mut high) = multiply_add(a[0], *word, t[0], 0);
            let factor = low.wrapping_mul(INVERSE);
            let (_, mut carry) = multiply_add(factor, MODULUS[0], low, 0);
            for at in 1..4 {
                let low;
                (low, high) = multiply_add(a[at], *word, t[at], high);
                (t[at - 1], carry) = multiply_add(factor, MODULUS[at], low, carry);
            }
            t[3] = high.wrapping_add(carry);
        }
        t
    }

    fn three_times(a: &[u64; 4], b: &[u64; 4]) -> [u64; 4] {
        multiply(&multiply(a, a), &multiply(a, b))
    }

    fn nine_times(a: &[u64; 4], b: &[u64; 4]) -> [u64; 4] {
        three_times(&three_times(a, b), &three_times(b, a))
    }

    pub fn many_times(a: &[u64; 4], b: &[u64; 4]) -> [u64; 4] {
        let c = nine_times(&nine_times(a, b), &nine_times(b, a));
        let d = nine_times(&nine_times(a, &c), &nine_times(b, &c));
        multiply(&nine_times(&c, &d), a)
    }
}

#[kernel]
fn powers(#[each] x: &mut [u64; 4]) {
    *x = field::many_times(x, &[3, 1, 4, 1]);
}

#[test]
fn a_large_function_is_compiled_once() {
    let x = [[1, 2, 3, 4], [u64::MAX, 0, 7, 1 << 60]];
    on_each_device(|gpu| {
        let mut y = gpu.upload(&x)?;
        powers::launch(gpu, &mut y)?;
        assert_eq!(y.to_vec()?, x.map(|x| field::many_times(&x, &[3, 1, 4, 1])));
        Ok(())
    });
    let copies = powers::compiled()
        .ir()
        .matches(&field::INVERSE.to_string())
        .count();
    assert!((1..=4).contains(&copies), "{copies} copies for 64 calls");
}
