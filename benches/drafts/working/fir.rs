//! A fixed-point filter over interleaved channels of 16-bit sound.

use crate::prelude::*;

#[kernel]
fn fir(
    frames: usize,
    channels: usize,
    taps: usize,
    filter: &[i16],
    sound: &[i16],
    out: &mut [i16],
) {
    let i = global_id().x;
    if i < frames * channels {
        let frame = i / channels;
        let channel = i % channels;
        let mut sum = 0;
        for k in 0..taps {
            if frame >= k {
                sum += filter[k] as i32 * sound[(frame - k) * channels + channel] as i32;
            }
        }
        out[i] = (sum >> 15).clamp(-32768, 32767) as i16;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (frames, channels, taps) = scale.pick((90, 6, 7), (1_440_000, 6, 31));
    Draft::threads(fir::compiled(), frames * channels)
        .ints([frames, channels, taps])
        .input(taps, |rng| rng.i16(-2000..2000))
        .input(frames * channels, |rng| rng.i16(..))
        .output::<i16>(frames * channels)
}
