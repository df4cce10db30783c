//! Prints the measurements as a Markdown table, followed by their geometric means and the method.

use crate::measure::{BATCH, Contender, MAX_LAUNCHES, Row};
use crate::results::{RAYON_IS_TUNED, Results};
use crate::workload::Work;

pub fn print(results: &Results) {
    let comparisons = results.comparisons();
    let mut header = vec!["Workload".to_owned(), "Size".to_owned()];
    header.extend(results.contenders.iter().map(ToString::to_string));
    header.extend(comparisons.iter().map(ToString::to_string));
    println!();
    print_line(&header);
    print_line(&vec!["---".to_owned(); header.len()]);
    for (name, row) in &results.rows {
        let speeds = results.contenders.iter().map(|&who| speed(row, who));
        let ratios = comparisons.iter().map(|each| each.ratio(row));
        let ratios = ratios.map(|ratio| Some(format!("{:.2}", ratio?)));
        let mut cells = vec![name.to_string(), row.size.clone()];
        cells.extend(speeds.chain(ratios).map(Option::unwrap_or_default));
        print_line(&cells);
    }
    println!();
    print_summaries(results);
    print_method(results);
}

fn print_summaries(results: &Results) {
    let comparisons = results.comparisons();
    for &comparison in &comparisons {
        if let Some(summary) = results.summary(comparison) {
            let (name, lowest) = summary.lowest;
            println!(
                "- {comparison}: geometric mean {:.3} over {} workloads; lowest {lowest:.2} ({name}).",
                summary.geometric_mean, summary.workloads
            );
        }
    }
    if let Some(row) = &results.copy {
        for comparison in comparisons
            .iter()
            .filter(|each| each.baseline == Contender::Cpp)
        {
            let subject = comparison.subject;
            if let (Some(ratio), Some(each), Some(copy)) = (
                comparison.ratio(row),
                speed(row, subject),
                speed(row, Contender::Cpp),
            ) {
                println!(
                    "- {subject} `#[each]` / CUDA's device copy: {ratio:.3} ({each} / {copy})."
                );
            }
        }
    }
    if !comparisons.is_empty() {
        println!("- A ratio is of speeds: above 1, the first is faster.");
    }
}

fn print_method(results: &Results) {
    if let Some(cuda) = results.cuda {
        let card = cuda.device.name();
        let flags = cuda.nvcc.flags.join(" ");
        println!("- CUDA C++: {card}, nvcc {} `{flags}`.", cuda.nvcc.version);
    }
    for who in results.contenders {
        match who {
            Contender::Cpp => {}
            Contender::Rayon if !RAYON_IS_TUNED => println!(
                "- {who}: built without FMA, so no ratio would be fair. Set \
                 `RUSTFLAGS=-Ctarget-cpu=x86-64-v3`."
            ),
            Contender::Rayon => println!("- {who}: {} threads.", rayon::current_num_threads()),
            Contender::Sarek(gpu) => {
                let card = gpu.name();
                let driver = &gpu.info().driver;
                println!(
                    "- {who}: {card}, driver {} {}.",
                    driver.name, driver.version
                );
            }
        }
    }
    let rows = results
        .rows
        .iter()
        .map(|entry| &entry.1)
        .chain(&results.copy);
    let timings = rows.flat_map(|row| results.contenders.iter().filter_map(|&who| row.timing(who)));
    let spread = 100.0 * timings.map(|timing| timing.spread).fold(0.0, f64::max);
    println!(
        "- Each time is the median of {} batches of as many launches as fit {BATCH:?}, from 1 to \
         {MAX_LAUNCHES}; quartiles are at most {spread:.1}% apart. Every result was verified.",
        results.rounds
    );
}

fn speed(row: &Row, who: Contender) -> Option<String> {
    let seconds = row.timing(who)?.seconds;
    let time = if seconds < 50e-6 {
        format!("{:.1} µs", seconds * 1e6)
    } else {
        format!("{:.3} ms", seconds * 1e3)
    };
    let (amount, unit) = match row.work {
        Some(Work::Bytes(bytes)) => (bytes, "GB/s"),
        Some(Work::Flops(flops)) => (flops, "GFLOP/s"),
        None => return Some(time),
    };
    let rate = amount as f64 / seconds / 1e9;
    let decimals = usize::from(rate < 100.0);
    Some(format!("{time}, {rate:.decimals$} {unit}"))
}

fn print_line(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
