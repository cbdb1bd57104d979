//! Draws the manual's chart from the benchmarks' output: `cargo run --example chart < results.tsv > chart.svg`.
//!
//! Each row is `suite, case, tool, seconds`, separated by tabs. Every row of a peer becomes a bar that shows how many
//! times as fast shadefold is on the same case, on a logarithmic axis that starts from equal speed.

use std::error::Error;
use std::io;

use svg::node::element::{Line, Rectangle, Text};
use svg::{Document, Node};

const LABELS_WIDTH: f64 = 330.0;
const BARS_WIDTH: f64 = 420.0;
const MARGIN: f64 = 60.0;
const ROW_HEIGHT: f64 = 20.0;

struct Row<'a> {
    suite: &'a str,
    case: &'a str,
    tool: &'a str,
    seconds: f64,
}

fn main() -> Result<(), Box<dyn Error>> {
    let text = io::read_to_string(io::stdin())?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let rows: Vec<Row> = lines
        .map(|(line, number)| parse(line).ok_or(format!("line {number} is not suite, case, tool, seconds")))
        .collect::<Result<_, _>>()?;
    let bars: Vec<(&Row, f64)> = rows.iter().filter_map(|peer| Some((peer, speed_up(peer, &rows)?))).collect();
    if bars.is_empty() {
        return Err("no case was measured for both shadefold and a peer".into());
    }
    Ok(svg::write(io::stdout(), &draw(&bars))?)
}

fn parse(line: &str) -> Option<Row<'_>> {
    let [suite, case, tool, seconds, ..] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
    Some(Row { suite, case, tool, seconds: seconds.parse().ok().filter(|seconds| *seconds > 0.0)? })
}

fn speed_up(peer: &Row, rows: &[Row]) -> Option<f64> {
    let ours = rows.iter().find(|row| (row.suite, row.case, row.tool) == (peer.suite, peer.case, "shadefold"))?;
    (peer.tool != ours.tool).then(|| peer.seconds / ours.seconds)
}

fn draw(bars: &[(&Row, f64)]) -> Document {
    let exponents = || bars.iter().map(|(_, ratio)| ratio.log10());
    let (low, high) = (exponents().fold(0.0, f64::min).floor(), exponents().fold(1.0, f64::max).ceil());
    let x = |ratio: f64| (LABELS_WIDTH + BARS_WIDTH * (ratio.log10() - low) / (high - low)).round();
    let suites = || bars.chunk_by(|(a, _), (b, _)| a.suite == b.suite);
    let (width, height) = (LABELS_WIDTH + BARS_WIDTH + MARGIN, ROW_HEIGHT * (bars.len() + suites().count() + 3) as f64);
    let label = |text: &str, x: f64, y: f64| Text::new(text).set("x", x).set("y", y);

    let mut chart = Document::new().set("viewBox", (0, 0, width, height)).set("width", width);
    chart = chart.set("font-family", "sans-serif").set("font-size", 12);
    chart.append(Rectangle::new().set("width", width).set("height", height).set("fill", "white"));
    chart.append(label("The peer's time divided by shadefold's (logarithmic)", LABELS_WIDTH, ROW_HEIGHT));
    for tick in (low as i32..=high as i32).map(|exponent| 10f64.powi(exponent)) {
        let line = Line::new().set("x1", x(tick)).set("x2", x(tick)).set("stroke", "#ccc");
        chart.append(line.set("y1", 1.5 * ROW_HEIGHT).set("y2", height - 1.5 * ROW_HEIGHT));
        chart.append(label(&format!("{tick}×"), x(tick), height - ROW_HEIGHT / 2.0).set("text-anchor", "middle"));
    }
    let mut y = ROW_HEIGHT;
    for suite in suites() {
        y += ROW_HEIGHT;
        chart.append(label(suite[0].0.suite, 10.0, y).set("font-weight", "bold"));
        for (peer, ratio) in suite {
            y += ROW_HEIGHT;
            let (left, right) = (x(ratio.min(1.0)), x(ratio.max(1.0)));
            let bar = Rectangle::new().set("x", left).set("y", y - 11.0).set("width", right - left).set("height", 14);
            chart.append(bar.set("fill", if *ratio < 1.0 { "#c0504d" } else { "#3572a5" }));
            chart.append(label(&format!("{}, against {}", peer.case, peer.tool), 24.0, y));
            chart.append(label(&format!("{ratio:.1}×"), right + 5.0, y));
        }
    }
    chart
}
