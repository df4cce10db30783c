//! Times contenders in rotating order, by the host's clock.

use std::time::Instant;

use anyhow::Result;

/// The median seconds that `run` takes for each of `count` contenders.
///
/// Each round starts with the next contender, so that none always follows the same one. A turn runs
/// its contender twice and times the second, which leaves out the device's context switch.
pub fn take_turns(
    count: usize,
    rounds: usize,
    mut run: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut samples = vec![Vec::new(); count];
    for round in 0..rounds {
        for who in (round..round + count).map(|turn| turn % count) {
            run(who)?;
            let start = Instant::now();
            run(who)?;
            samples[who].push(start.elapsed().as_secs_f64());
        }
    }
    let median = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    };
    Ok(samples.into_iter().map(median).collect())
}
