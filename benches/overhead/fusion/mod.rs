//! What the launch window, recorded graphs and streams gain. Each row times the same work in two
//! ways, and checks that both give the host's answer.

mod graphs;
mod overlap;
mod window;

use anyhow::Result;
use sarek::Device;

use crate::Scale;

/// The seconds that one unit of work takes in each of two ways.
struct Row {
    work: String,
    unit: &'static str,
    before: (&'static str, f64),
    after: (&'static str, f64),
}

pub fn report(devices: &[Device], scale: &Scale) -> Result<()> {
    let mut notes = Vec::new();
    println!("| Work | Back end | Compared with | Sarek | Speed-up |");
    println!("| --- | --- | --- | --- | --- |");
    for gpu in devices {
        let mut rows = window::rows(gpu, scale, &mut notes)?;
        rows.extend(graphs::rows(gpu, scale, &mut notes)?);
        rows.push(overlap::row(gpu, scale)?);
        for Row {
            work,
            unit,
            before,
            after,
        } in rows
        {
            let [old, new] =
                [before, after].map(|(how, time)| format!("{how}: {:.2} µs", time * 1e6));
            let backend = gpu.backend();
            let gain = before.1 / after.1;
            println!("| {work}, per {unit} | {backend} | {old} | {new} | {gain:.3} |");
        }
    }
    println!();
    notes.iter().for_each(|note| println!("- {note}"));
    Ok(())
}
