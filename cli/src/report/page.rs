//! The web page.

use super::{Report, charts, map};
use crate::loads::{self, Loads, NODE_RESOURCES};
use crate::tables::{self, ms, percent};
use edgedag_host::PastMove;
use edgedag_host::document::Operator;
use edgedag_host::reasons::{Alternative, Reason};
use maud::{DOCTYPE, Markup, PreEscaped, html};

fn gauge(share: Option<f64>) -> Markup {
    html! {
        td.gauge.over[share.is_some_and(|share| share >= 1.0)] {
            @if let Some(share) = share { span style={ "width:" ((100.0 * share).min(100.0).round()) "%" } {} b { (percent(share)) } } @else { "–" }
        }
    }
}

fn table(header: &[&str], rows: Markup) -> Markup {
    html! { table { thead { tr { @for title in header { th scope="col" { (title) } } } } tbody { (rows) } } }
}

fn alternative(report: &Report, alternative: &Alternative) -> Markup {
    let goal = report.plan().goal.map_or("mean", |goal| goal.name);
    html! {
        tr {
            th scope="row" { (report.document.nodes[alternative.node].name) }
            td.figure { @if let Some(change) = alternative.change { (if change < 0.0 { "−" } else { "+" }) (tables::figure(goal, change.abs())) } @else { "–" } }
            td { @if let Some(limit) = &alternative.forbidden { b { "Forbidden. " } (limit) } @else { "Allowed" } }
        }
    }
}

fn why(report: &Report, index: usize, operator: &Operator, reason: &Reason) -> Markup {
    html! {
        section.why id={ "why-" (index) } hidden {
            h3 { (operator.name) }
            @if report.plan().latency_ms.is_some() {
                p {
                    "Of the mean over all messages, in closed form and with queues, it takes " (ms(reason.running_ms)) " ms running and " (ms(reason.sending_ms)) " ms sending"
                    @if reason.window_ms > 0.0 { ", and its window " (ms(reason.window_ms)) " ms" } "."
                    @if let Some(buffer) = report.plan().buffers.get(&operator.name) { " A replica holds up to " (buffer.messages) " message(s)." }
                }
            }
            @if let Some(pins) = &operator.nodes {
                p { "It is pinned to " (pins[..pins.len().min(8)].join(", ")) @if pins.len() > 8 { " and " (pins.len() - 8) " more" } "." }
            }
            @for seat in &reason.seats {
                h4 { @if seat.replicas > 1 { (seat.replicas) " replicas on " } @else { "On " } (report.document.nodes[seat.node].name) }
                @if !seat.alternatives.is_empty() {
                    (table(&["If it alone moved to", "Change", "Limits"], html! { @for one in &seat.alternatives { (alternative(report, one)) } }))
                }
            }
        }
    }
}

fn utilisation(report: &Report) -> Markup {
    let loads = Loads::of(report.plan());
    let (used, idle): (Vec<_>, Vec<_>) =
        report.document.nodes.iter().partition(|node| loads.is_used(&node.name));
    let shared: Vec<_> =
        report.plan().utilisation.iter().filter(|usage| usage.node.is_none()).collect();
    html! {
        (table(&[&["Node", "Site"][..], &NODE_RESOURCES.map(|(_, word)| word)].concat(), html! {
            @for node in used {
                tr {
                    th scope="row" { (node.name) }
                    td { (node.site.as_deref().unwrap_or("–")) }
                    @for (resource, _) in NODE_RESOURCES { (gauge(loads.of_node(&node.name, resource))) }
                }
            }
        }))
        @if !shared.is_empty() {
            (table(&["Link or site", "Mbit/s", "Busy"], html! {
                @for usage in shared {
                    tr { th scope="row" { (loads::label(usage).unwrap_or_default()) } td.figure { (format!("{:.3}", usage.needed)) } (gauge(usage.utilisation)) }
                }
            }))
        }
        @if !idle.is_empty() {
            details { summary { (idle.len()) " node(s) are idle" } p { (idle.iter().map(|node| &*node.name).collect::<Vec<_>>().join(", ")) } }
        }
    }
}

fn slowest_path(report: &Report) -> Markup {
    let stops = &report.reasons.slowest_path;
    let rows = html! {
        @for (nth, stop) in stops.iter().enumerate() {
            @let before = nth.checked_sub(1).map_or(0.0, |earlier| stops[earlier].finish_ms);
            tr { td.figure { (nth + 1) } th scope="row" { (stop.operator) } td { (stop.node) } td.figure { (ms(stop.finish_ms - before)) } td.figure { (ms(stop.finish_ms)) } }
        }
    };
    table(&["Stop", "Operator", "Node", "Adds (ms)", "Done at (ms)"], rows)
}

fn history(moves: &[PastMove]) -> Markup {
    let rows = html! {
        @for one in moves.iter().rev() {
            tr {
                th scope="row" { (one.at) }
                td { (one.what) ", since " (one.reason) }
                @for figure in [one.before_ms, one.predicted_ms, one.after_ms] { td.figure { (figure.map_or("–".into(), ms)) } }
                td { (one.result) @if let Some(cause) = &one.cause { ": " (cause) } }
            }
        }
    };
    match moves {
        [] => html! { p { "Nothing has been moved." } },
        _ => table(
            &["When", "What and why", "Before (ms)", "Predicted (ms)", "After (ms)", "Result"],
            rows,
        ),
    }
}

pub fn draw(report: &Report) -> Markup {
    let (plan, operators) = (report.plan(), &report.document.operators);
    let charts = [
        ("Latency beside the baselines", charts::distribution(report)),
        ("Where the milliseconds go", charts::time_spent(report)),
        ("The search", charts::convergence(report)),
    ];
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
                title { "Placement of " (report.name) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { "Placement of " (report.name) }
                    p.headline { (report.headline()) }
                    @if !plan.feasible { pre.broken { (tables::violations(plan)) } }
                    @if !tables::refusals(plan).is_empty() { pre.broken { (tables::refusals(plan)) } }
                    @for line in tables::cautions(plan).lines() { p { (line) } }
                }
                main {
                    section.wide {
                        h2 { "The plan" }
                        p.tools {
                            label { "Find an operator " input #find list="names" autocomplete="off"; }
                            label { input #fit type="checkbox" checked; " Fit to the window" }
                            span { "Click an operator, or move among them with the arrow keys." }
                        }
                        datalist #names { @for operator in operators { option value=(operator.name) {} } }
                        div.explorer {
                            div #map.fit { (map::draw(report, true).alone("The operators, on their nodes and sites", "group")) }
                            aside aria-live="polite" aria-label="Why it is there" tabindex="0" {
                                p #hint { "Choose an operator to see why it is where it is." }
                                @for (index, (operator, reason)) in operators.iter().zip(&report.reasons.operators).enumerate() { (why(report, index, operator, reason)) }
                            }
                        }
                    }
                    @if let Some(moves) = &report.history { section.wide #history { h2 { "Moves, the latest first" } (history(moves)) } }
                    @for (title, chart) in &charts { section.chart { h2 { (title) } (chart.alone(title, "group")) } }
                    @if plan.latency_ms.is_some() { section { h2 { "The slowest path" } (slowest_path(report)) } }
                    section.wide { h2 { "Utilisation" } (utilisation(report)) }
                }
                footer { @for line in (tables::verdict(plan) + &tables::goal(plan)).lines() { p { (line) } } p { "EdgeDAG " (env!("CARGO_PKG_VERSION")) } }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    }
}
