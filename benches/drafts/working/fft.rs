//! A radix-2 Fourier transform of 512 points in each block, with a table of twiddle factors.

use crate::prelude::*;

#[device]
const BITS: usize = 9;

#[device]
const POINTS: usize = 1 << BITS;

#[device]
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Complex {
    re: f32,
    im: f32,
}

#[kernel(block = POINTS / 2)]
fn fft(twiddles: &[Complex], signal: &[Complex], spectrum: &mut [Complex]) {
    let data = shared::<[Complex; POINTS]>();
    let first = block_id().x * POINTS;
    let t = thread_id().x;
    for i in (t..POINTS).step_by(POINTS / 2) {
        data[((i as u32).reverse_bits() >> (32 - BITS)) as usize] = signal[first + i];
    }
    barrier();
    for stage in 0..BITS {
        let span = 1 << stage;
        let k = t & (span - 1);
        let i = ((t >> stage) << (stage + 1)) + k;
        let w = twiddles[k << (BITS - 1 - stage)];
        let (a, b) = (data[i], data[i + span]);
        let re = w.re * b.re - w.im * b.im;
        let im = w.re * b.im + w.im * b.re;
        data[i] = Complex {
            re: a.re + re,
            im: a.im + im,
        };
        data[i + span] = Complex {
            re: a.re - re,
            im: a.im - im,
        };
        barrier();
    }
    for i in (t..POINTS).step_by(POINTS / 2) {
        spectrum[first + i] = data[i];
    }
}

impl Item for Complex {
    const TOLERANCE: f64 = f32::TOLERANCE;

    fn distance(self, other: Self) -> f64 {
        self.re.distance(other.re) + self.im.distance(other.im)
    }
}

pub fn draft(scale: Scale) -> Draft {
    let signals = scale.pick(2, 12_000);
    Draft::blocks(fft::compiled(), signals)
        .indexed(POINTS / 2, |k, _| {
            let (im, re) = (-std::f32::consts::TAU * k as f32 / POINTS as f32).sin_cos();
            Complex { re, im }
        })
        .input(signals * POINTS, |rng| Complex {
            re: signed(rng),
            im: signed(rng),
        })
        .output::<Complex>(signals * POINTS)
}
