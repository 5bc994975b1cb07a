//! The charts. Lines differ by their dashes and bars have their names beside them, so none needs colour.

use super::Report;
use super::drawing::{BLUE, Figure, INK, MUTED, ORANGE, RULE, round, shortened};
use super::limits;
use crate::tables::{figure, letter, ms, origin, percent};
use edgedag_host::frontier::Frontier;
use edgedag_host::plan::Ending;
use edgedag_host::{counted, significant};
use maud::{Markup, html};

pub const WIDTH: f64 = 480.0;
/// The plot's left, right, top and bottom edges.
const PLOT: [f64; 4] = [56.0, WIDTH - 30.0, 22.0, 180.0];
const LINES: [(&str, &str); 4] =
    [(BLUE, "none"), (ORANGE, "8 4"), (INK, "2 3"), ("#007a5a", "10 3 2 3")];
const ROW: f64 = 20.0;

struct Axis {
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Axis {
    fn covering(values: impl Iterator<Item = f64> + Clone, from_zero: bool) -> Self {
        let (least, most) =
            (values.clone().fold(f64::INFINITY, f64::min), values.fold(1e-3, f64::max));
        if least > 0.0 && most > 40.0 * least {
            let decades = least.log10().floor() as i32..=most.log10().ceil() as i32;
            return Self {
                ticks: decades.map(|power| 10f64.powi(power)).collect(),
                is_logarithmic: true,
            };
        }
        let least = if from_zero { 0.0 } else { least.min(0.98 * most) };
        let rough = (most - least) / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|step| step * power)
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * power);
        Self {
            ticks: ((least / step).floor() as i64..=(most / step).ceil() as i64)
                .map(|nth| nth as f64 * step)
                .collect(),
            is_logarithmic: false,
        }
    }

    fn position(&self, value: f64, [start, end]: [f64; 2]) -> f64 {
        let [value, low, high] = [value, self.ticks[0], self.ticks[self.ticks.len() - 1]]
            .map(|value| if self.is_logarithmic { value.ln() } else { value });
        round(start + (end - start) * (value - low) / (high - low))
    }
}

fn notice(text: &str) -> Figure {
    Figure { width: WIDTH, height: 30.0, body: html! { text y="20" fill=(MUTED) { (text) } } }
}

/// A line without points is only in the key.
fn lines(series: &[(String, Vec<[f64; 2]>)], titles: [&str; 2], y_from_zero: bool) -> Figure {
    marked_lines(series, titles, y_from_zero, &[])
}

/// The same, with a dot and a letter at each of the `marks`.
fn marked_lines(
    series: &[(String, Vec<[f64; 2]>)],
    titles: [&str; 2],
    y_from_zero: bool,
    marks: &[[f64; 2]],
) -> Figure {
    let values = |axis: usize| {
        series.iter().flat_map(move |(_, points)| points.iter().map(move |point| point[axis]))
    };
    let (across, up, [left, right, top, bottom]) = (
        Axis::covering(values(0), true),
        Axis::covering(values(1).chain(y_from_zero.then_some(0.0)), y_from_zero),
        PLOT,
    );
    let (x, y) =
        (|value| across.position(value, [left, right]), |value| up.position(value, [bottom, top]));
    let body = html! {
        g fill=(MUTED) font-size="11" {
            @for &tick in &across.ticks {
                line x1=(x(tick)) x2=(x(tick)) y1=(top) y2=(bottom) stroke=(RULE) stroke-width="0.6" {}
                text x=(x(tick)) y=(bottom + 14.0) text-anchor="middle" { (significant(tick)) }
            }
            @for &tick in &up.ticks {
                line x1=(left) x2=(right) y1=(y(tick)) y2=(y(tick)) stroke=(RULE) stroke-width="0.6" {}
                text x=(left - 6.0) y=(y(tick) + 4.0) text-anchor="end" { (significant(tick)) }
            }
            text x=((left + right) / 2.0) y=(bottom + 29.0) text-anchor="middle" { (titles[0]) }
            text y="12" { (titles[1]) }
        }
        @for (nth, ((name, points), (colour, dashes))) in series.iter().zip(LINES).enumerate() {
            @let (key_y, points) = (bottom + 46.0 + nth as f64 * 17.0, points.iter().map(|point| format!("{},{}", x(point[0]), y(point[1]))));
            g fill="none" stroke=(colour) stroke-width="2.2" stroke-dasharray=(dashes) {
                polyline points=(points.collect::<Vec<_>>().join(" ")) {}
                path d={ "M" (left) " " (key_y) "h30" } {}
            }
            text x=(left + 38.0) y=(key_y + 4.0) { (name) }
        }
        @for (nth, &[across, up]) in marks.iter().enumerate() {
            circle cx=(x(across)) cy=(y(up)) r="3.5" fill=(BLUE) {}
            text x=(x(across) + 5.0) y=(y(up) - 5.0) font-size="11" { (letter(nth)) }
        }
    };
    Figure { width: WIDTH, height: bottom + 40.0 + series.len() as f64 * 17.0, body }
}

/// Each row is a name, a length from 0 to 1, and its figure. A row without a length is a heading.
fn bars(rows: &[(String, Option<f64>, String)]) -> Figure {
    let row = |top: f64, (name, length, figure): &(String, Option<f64>, String)| -> Markup {
        html! {
            @if let Some(length) = length.map(|length| round(190.0 * length.clamp(0.0, 1.0))) {
                g {
                    title { (name) }
                    text x="204" y=(top + 14.0) text-anchor="end" { (shortened(name, 29)) }
                    rect x="210" y=(top + 4.0) width=(length.max(1.0)) height="13" fill=(BLUE) {}
                    text x=(215.0 + length) y=(top + 14.0) { (figure) }
                }
            } @else {
                text y=(top + 15.0) fill=(MUTED) font-size="11" { (name) }
            }
        }
    };
    Figure {
        width: WIDTH,
        height: rows.len() as f64 * ROW + 4.0,
        body: html! { @for (nth, one) in rows.iter().enumerate() { (row(nth as f64 * ROW, one)) } },
    }
}

pub fn distribution(report: &Report) -> Figure {
    let series = report.plans.iter().map(|plan| {
        let absence = if plan.simulation.ended == Ending::Saturated {
            "cannot keep up"
        } else {
            "no latency is known"
        };
        let price = plan.goal.filter(|goal| matches!(goal.name, "money" | "nodes" | "energy"));
        let price =
            price.map_or(String::new(), |goal| format!("{}, ", figure(goal.name, goal.value)));
        let figures = plan.latency_ms.map_or(absence.into(), |latency| {
            format!("mean {} ms, p95 {} ms", ms(latency.mean), ms(latency.p95))
        });
        let limits = if plan.feasible {
            String::new()
        } else {
            format!(", breaks {}", counted(plan.violations.len(), "limit"))
        };
        (
            format!("{}: {price}{figures}{limits}", origin(plan)),
            plan.percentiles_ms
                .iter()
                .zip(1..)
                .map(|(&ms, percent)| [ms, f64::from(percent)])
                .collect(),
        )
    });
    if report.plans.iter().all(|plan| plan.latency_ms.is_none()) {
        return notice("None of the plans has a latency.");
    }
    lines(&series.collect::<Vec<_>>(), ["latency (ms)", "% of messages that are quicker"], true)
}

/// The closed form is the formula by which the search compares plans, as opposed to the simulation.
fn axis_title(goal: &str) -> &'static str {
    match goal {
        "money" => "price of an hour",
        "energy" => "watts",
        "nodes" => "nodes in use",
        "slowest-path" => "slowest path (ms)",
        "p95" => "p95 by the formula (ms)",
        "p99" => "p99 by the formula (ms)",
        _ => "mean by the formula, less windows (ms)",
    }
}

pub fn convergence(report: &Report) -> Figure {
    let super::Course { goal, points, bound } = &report.course;
    let (Some(&[_, first]), Some(&[end, last])) = (points.first(), points.last()) else {
        return notice("The search found no feasible plan.");
    };
    let steps =
        points.windows(2).flat_map(|pair| [pair[0], [pair[1][0], pair[0][1]]]).chain([[end, last]]);
    let steps: Vec<_> =
        if points.len() == 1 { vec![[0.0, last], [end, last]] } else { steps.collect() };
    let (start, [first, last]) = (steps[0][0], [first, last].map(|value| figure(goal, value)));
    let mut series = vec![(format!("the best plan so far: from {first} to {last}"), steps)];
    series.extend(bound.map(|bound| {
        (format!("no plan is below {}", figure(goal, bound)), vec![[start, bound], [end, bound]])
    }));
    lines(&series, ["time searched (ms)", axis_title(goal)], false)
}

/// The steps of the least price for each latency, with a lettered dot for each plan.
pub fn trade_off(frontier: &Frontier) -> Figure {
    let points: Vec<_> = frontier.points.iter().map(|point| [point.mean_ms, point.value]).collect();
    let Some(&last) = points.last() else { return notice("No feasible plan was found.") };
    let steps =
        points.windows(2).flat_map(|pair| [pair[0], [pair[1][0], pair[0][1]]]).chain([last]);
    let series = [("the least that a plan this quick takes".into(), steps.collect())];
    marked_lines(&series, [axis_title("mean"), axis_title(frontier.goal)], true, &points)
}

pub fn time_spent(report: &Report) -> Figure {
    let Some((latency, parts)) = report.plan().latency_ms.zip(report.plan().breakdown_ms) else {
        return notice("The plan has no latency.");
    };
    let kinds = [
        ("running", parts.running),
        ("waiting in queues", parts.waiting),
        ("on the wire", parts.wire),
        ("in windows and joins", parts.windows),
    ];
    let operators = report.document.operators.iter().zip(&report.reasons.operators);
    let places = operators.flat_map(|(operator, reason)| {
        [
            ("window", reason.window_ms),
            ("running", reason.running_ms),
            ("sending", reason.sending_ms),
        ]
        .map(|(what, time)| (format!("{}, {what}", operator.name), time))
    });
    let mut places: Vec<_> = places.filter(|(_, time)| *time > 0.0).collect();
    places.sort_by(|a, b| b.1.total_cmp(&a.1));
    let closed_form: f64 = places.iter().map(|(_, time)| time).sum();
    let rest: f64 = places.drain(places.len().min(6)..).map(|(_, time)| time).sum();
    places.extend((rest > 0.0).then(|| ("all else".into(), rest)));
    let longest = kinds
        .iter()
        .map(|(_, time)| *time)
        .chain(places.iter().map(|(_, time)| *time))
        .fold(1e-9, f64::max);
    let row =
        |(name, time): (String, f64)| (name, Some(time / longest), format!("{} ms", ms(time)));
    let heading = |text: String| [(text, None, String::new())];
    let rows = heading(format!("The simulated mean over all messages, {} ms", ms(latency.mean)))
        .into_iter()
        .chain(kinds.map(|(name, time)| row((name.into(), time))));
    bars(
        &rows
            .chain(heading(format!(
                "The same mean by the formula, {} ms, with queues where they form",
                ms(closed_form)
            )))
            .chain(places.into_iter().map(row))
            .collect::<Vec<_>>(),
    )
}

pub fn fullest(report: &Report) -> Figure {
    let rows: Vec<_> = limits::leading(report)
        .into_iter()
        .map(|(usage, _)| (limits::name(&usage), Some(usage.share()), percent(usage.share())))
        .collect();
    if rows.is_empty() { notice("The plan loads nothing.") } else { bars(&rows) }
}
