//! The plans of a frontier, as a table and as a plot in text.

use super::{figure, ms, or_dash, paragraphs, table};
use edgedag_host::frontier::{Frontier, Point};
use std::collections::HashSet;

const COLUMNS: usize = 60;
const ROWS: usize = 12;

/// What a plan is called in the table and in the plots.
pub fn letter(nth: usize) -> char {
    ('A'..='Z').chain('a'..='z').nth(nth).unwrap_or('*')
}

/// Price upwards, and latency to the right.
fn plot(frontier: &Frontier) -> String {
    let [quickest, .., cheapest] = &frontier.points[..] else { return String::new() };
    let cell = |value: f64, [first, last]: [f64; 2], cells: usize| {
        ((value - first) / (last - first) * (cells - 1) as f64).round() as usize
    };
    let mut rows = [[' '; COLUMNS]; ROWS];
    for (nth, point) in frontier.points.iter().enumerate() {
        let row = &mut rows[cell(point.value, [quickest.value, cheapest.value], ROWS)];
        row[cell(point.mean_ms, [quickest.mean_ms, cheapest.mean_ms], COLUMNS)] = letter(nth);
    }
    let [top, bottom] = [quickest, cheapest].map(|point| figure(frontier.goal, point.value));
    let margin = top.len().max(bottom.len());
    let lines = rows.iter().enumerate().map(|(nth, row)| {
        let label = if nth == 0 {
            &top
        } else if nth == ROWS - 1 {
            &bottom
        } else {
            ""
        };
        format!("{label:>margin$} |{}", String::from_iter(row)).trim_end().to_owned() + "\n"
    });
    let [left, right] = [quickest, cheapest].map(|point| format!("{} ms", ms(point.mean_ms)));
    let axis = format!(
        "{:margin$} +{}\n{:margin$}  {left}{right:>rest$}\n",
        "",
        "-".repeat(COLUMNS),
        "",
        rest = COLUMNS - left.len()
    );
    lines.collect::<String>() + &axis
}

pub fn frontier(frontier: &Frontier) -> String {
    let row = |(nth, Point { mean_ms, value, plan, .. }): (usize, &Point)| {
        let nodes: HashSet<_> = plan
            .utilisation
            .iter()
            .filter(|one| one.resource == "max_operators")
            .map(|one| &one.node)
            .collect();
        let simulated = [plan.latency_ms.map(|all| all.mean), plan.latency_ms.map(|all| all.p99)];
        let known = [
            letter(nth).into(),
            figure(frontier.goal, *value),
            nodes.len().to_string(),
            mean_ms.to_string(),
        ];
        known.into_iter().chain(simulated.map(|value| or_dash(value.map(ms)))).collect()
    };
    let header = ["Plan", "Takes", "Nodes", "Cost (ms)", "Simulated mean (ms)", "p99"];
    let mut notes = match frontier.points.len() {
        0 => "No feasible plan was found; `edgedag place` says why.\n".into(),
        1 => "The quickest plan is also the cheapest, so there is nothing to trade.\n".into(),
        _ => format!(
            "To make one of them: edgedag place PROBLEM --goal {} --max-mean COST\n",
            frontier.goal
        ),
    };
    if !frontier.complete {
        notes += "More plans may lie between these (see --points).\n";
    }
    if !frontier.left_out.is_empty() {
        notes += &format!(
            "These applications do not fit, and are left out: {}.\n",
            frontier.left_out.join(", ")
        );
    }
    paragraphs([
        table(&header, 1, frontier.points.iter().enumerate().map(row)),
        plot(frontier),
        notes,
    ])
}
