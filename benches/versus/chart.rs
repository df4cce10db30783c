//! Draws each workload's speed ratios as an SVG bar chart.

use std::fmt::{self, Display};

use crate::measure::Contender;
use crate::results::Results;

const COLOURS: [&str; 3] = ["#0072b2", "#e69f00", "#009e73"];

/// Distances, in pixels.
const NAMES: f64 = 120.0;
const PLOT: f64 = 520.0;
const MARGIN: f64 = 50.0;
const BAR: f64 = 12.0;
const GAP: f64 = 9.0;
const LINE: f64 = 18.0;

/// The chart of Sarek's speed relative to CUDA C++ or rayon.
pub struct Chart<'a>(pub &'a Results<'a>);

impl Display for Chart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(results) = self;
        let mut series = results.comparisons();
        series.retain(|each| !matches!(each.baseline, Contender::Sarek(_)));
        let ratios = |row| series.iter().map(move |each| each.ratio(row));
        let rows = results.rows.iter();
        let rows: Vec<_> = rows
            .filter(|row| ratios(&row.1).flatten().count() > 0)
            .collect();
        let most = rows.iter().flat_map(|row| ratios(&row.1)).flatten();
        let unit = PLOT / most.fold(1.0, f64::max);
        let top = LINE * (series.len() + 2) as f64;
        let pitch = BAR * series.len() as f64 + GAP;
        let width = NAMES + PLOT + MARGIN;
        let height = top + pitch * rows.len() as f64 + LINE;

        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#
        )?;
        writeln!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        text(
            f,
            NAMES,
            LINE,
            "start",
            "Relative speed: beyond the line, Sarek is faster",
        )?;
        for (at, (&comparison, colour)) in series.iter().zip(COLOURS.iter().cycle()).enumerate() {
            let y = LINE * (at + 2) as f64;
            bar(f, y, BAR, colour)?;
            let mean = results
                .summary(comparison)
                .map(|summary| summary.geometric_mean);
            let mean = mean.map(|mean| format!(", geometric mean {mean:.2}"));
            let label = format!("{comparison}{}", mean.unwrap_or_default());
            text(f, NAMES + LINE, y, "start", label)?;
        }
        for (at, (name, row)) in rows.iter().enumerate() {
            let y = top + pitch * at as f64;
            text(f, NAMES - GAP, y + (pitch - GAP + BAR) / 2.0, "end", name)?;
            for (at, (ratio, colour)) in ratios(row).zip(COLOURS.iter().cycle()).enumerate() {
                let (Some(ratio), y) = (ratio, y + BAR * (at + 1) as f64) else {
                    continue;
                };
                bar(f, y, ratio * unit, colour)?;
                let x = NAMES + ratio.max(1.0) * unit + 4.0;
                text(f, x, y, "start", format_args!("{ratio:.2}"))?;
            }
        }
        let x = NAMES + unit;
        let start = top - 4.0;
        let end = height - LINE;
        writeln!(f, r#"<path d="M{x:.1} {start}V{end}" stroke="black"/>"#)?;
        text(f, x, height - 4.0, "middle", 1)?;
        writeln!(f, "</svg>")
    }
}

/// A bar beside text whose baseline is `y`.
fn bar(f: &mut fmt::Formatter<'_>, y: f64, width: f64, colour: &str) -> fmt::Result {
    let top = y - BAR + 2.0;
    let height = BAR - 1.0;
    writeln!(
        f,
        r#"<rect x="{NAMES}" y="{top}" width="{width:.1}" height="{height}" fill="{colour}"/>"#
    )
}

fn text(
    f: &mut fmt::Formatter<'_>,
    x: f64,
    y: f64,
    anchor: &str,
    words: impl Display,
) -> fmt::Result {
    writeln!(
        f,
        r#"<text x="{x:.1}" y="{y}" text-anchor="{anchor}">{words}</text>"#
    )
}
