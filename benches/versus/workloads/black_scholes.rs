//! Black-Scholes option prices: bound by memory and by the math library alike.

use super::prelude::*;
use crate::kernels::black_scholes::{black_scholes as kernel, prices};

const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

pub fn black_scholes(race: &Race) -> Result<Row> {
    let n = race.size.pick(10_004, 1 << 22, 1 << 25);
    let spots = draw(0, n, |rng| rng.within(5.0..30.0));
    let strikes = draw(1, n, |rng| rng.within(1.0..100.0));
    let years = draw(2, n, |rng| rng.within(0.25..10.0));
    let host = |both: &mut [f32]| {
        let (calls, puts) = both.split_at_mut(n);
        let options = (&spots, &strikes, &years, calls, puts).into_par_iter();
        options.for_each(|(&spot, &strike, &years, call, put)| {
            (*call, *put) = prices(RATE, VOLATILITY, spot, strike, years);
        });
    };
    let expected = after(vec![0.0; 2 * n], host);
    race.run(Workload {
        size: format!("{n} options"),
        work: Work::Bytes(5 * size_of_val(&*spots)),
        sarek: &|gpu| {
            let (spots, strikes) = (gpu.upload(&spots)?, gpu.upload(&strikes)?);
            let years = gpu.upload(&years)?;
            Ok(trial(
                [gpu.zeros(n)?, gpu.zeros(n)?],
                move |[calls, puts]| {
                    kernel::launch(gpu, RATE, VOLATILITY, &spots, &strikes, &years, calls, puts)
                },
            ))
        },
        cuda: &|module| {
            let call = module.call("black_scholes", (n / 4, 1), (256, 1))?;
            let call = call.int(n / 4).value(RATE).value(VOLATILITY);
            let call = call.input(&spots)?.input(&strikes)?.input(&years)?;
            // SAFETY: each buffer has `n` elements.
            Ok(unsafe { call.writing([module.zeros(n)?, module.zeros(n)?]) })
        },
        rayon: Some(&|| on_host(vec![0.0; 2 * n], host)),
        // Prices reach 100, and the three math libraries differ in the last bits.
        verify: &|both| close(both, &expected, 1e-4),
    })
}
