//! Prints measurements as Markdown. Never measures.

use sarek::Device;

use crate::measure::{BATCH, Plan, Row, Timing};
use crate::nvcc;
use crate::workload::Work;

pub fn print(plan: &Plan, rows: &[Row]) {
    let mut header = vec!["Workload".to_owned(), "Size".to_owned()];
    header.extend(plan.nvcc.as_ref().map(|_| "CUDA C++".to_owned()));
    for gpu in &plan.devices {
        header.push(format!("Sarek, {}", gpu.backend()));
        header.extend(is_compared(plan, gpu).then(|| "Ratio".to_owned()));
    }
    println!();
    print_line(&header);
    print_line(&vec!["---".to_owned(); header.len()]);
    for row in rows {
        let mut cells = vec![row.name.to_owned(), row.size.clone()];
        cells.extend(row.nvcc.map(|timing| speed(timing, row.work)));
        for (column, gpu) in plan.devices.iter().enumerate() {
            cells.push(speed(row.sarek[column], row.work));
            let ratio = ratio(row, column).filter(|_| is_compared(plan, gpu));
            cells.extend(ratio.map(|ratio| format!("{ratio:.2}")));
        }
        print_line(&cells);
    }
    println!();
    print_notes(plan, rows);
}

fn print_notes(plan: &Plan, rows: &[Row]) {
    if let Some(nvcc) = &plan.nvcc {
        let (card, flags) = (nvcc.device.name(), nvcc::FLAGS.join(" "));
        println!("- CUDA C++: {card}, nvcc {} `{flags}`.", nvcc.version);
    }
    for (column, gpu) in plan.devices.iter().enumerate() {
        let (backend, card, driver) = (gpu.backend(), gpu.name(), &gpu.info().driver);
        print!(
            "- Sarek, {backend}: {card}, driver {} {}.",
            driver.name, driver.version
        );
        if is_compared(plan, gpu) {
            let logs = rows
                .iter()
                .filter_map(|row| ratio(row, column))
                .map(f64::ln);
            let mean = (logs.sum::<f64>() / rows.len() as f64).exp();
            print!(" The ratios' geometric mean is {mean:.2}.");
        }
        println!();
    }
    if plan.devices.iter().any(|gpu| is_compared(plan, gpu)) {
        println!("- A ratio is C++'s time over Sarek's: above 1, Sarek is faster.");
    }
    let timings = rows
        .iter()
        .flat_map(|row| row.sarek.iter().chain(&row.nvcc));
    let spread = 100.0 * timings.map(|timing| timing.spread).fold(0.0, f64::max);
    println!(
        "- Each time is the median of {} batches of {BATCH} launches; quartiles are at most \
         {spread:.1}% apart. Every result was verified.",
        plan.rounds
    );
}

/// A ratio means something only between two runs on the same kind of card.
fn is_compared(plan: &Plan, gpu: &Device) -> bool {
    plan.nvcc
        .as_ref()
        .is_some_and(|nvcc| nvcc.device.name() == gpu.name())
}

fn ratio(row: &Row, column: usize) -> Option<f64> {
    Some(row.nvcc?.seconds / row.sarek[column].seconds)
}

fn speed(Timing { seconds, .. }: Timing, work: Work) -> String {
    let (amount, unit) = match work {
        Work::Bytes(bytes) => (bytes, "GB/s"),
        Work::Flops(flops) => (flops, "GFLOP/s"),
    };
    let rate = amount as f64 / seconds / 1e9;
    let decimals = usize::from(rate < 100.0);
    format!("{:.3} ms, {rate:.decimals$} {unit}", seconds * 1e3)
}

fn print_line(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
