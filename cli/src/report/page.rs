//! The web page: the order of its sections, and the map with its tools.

use super::layout::Layout;
use super::markup::{figure_cell, folded_list, folded_table, section, wide_section};
use super::sites::Sites;
use super::{
    Report, answers, bundles, census, changes, charts, fleet, limits, map, panels, promises,
};
use crate::tables::ms;
use edgedag_host::plan::Ending;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A map that is wider or taller than this no longer fits a screen, and its sites are folded.
const SCREEN: [f64; 2] = [1400.0, 800.0];

/// The panel of whatever breaks a limit by the most, on which the page opens.
fn most_broken(report: &Report, sites: &Sites) -> Option<String> {
    let plan = report.plan();
    let worst =
        plan.violations.iter().rev().max_by(|one, other| one.share().total_cmp(&other.share()))?;
    let ends = worst.link.as_ref().map(|link| &link.from);
    let operator = worst.operator.as_ref().and_then(|name| plan.placement.get_index_of(name));
    let node = report
        .document
        .nodes
        .iter()
        .position(|node| Some(&node.name) == worst.node.as_ref().or(ends));
    let site = sites.all.iter().position(|site| site.is_broken);
    [("o", operator), ("n", node), ("s", site)]
        .into_iter()
        .find_map(|(kind, index)| Some(format!("{kind}{}", index?)))
}

fn explorer(report: &Report) -> Markup {
    let (bundles, whole) = (bundles::all(report), Layout::of(report, |_| true));
    let sites = Sites::of(report, &bundles);
    let is_folded = sites.all.len() > 1 && (whole.width > SCREEN[0] || whole.height > SCREEN[1]);
    let view = |layout: &Layout, label: &str| {
        map::draw(report, layout, &bundles, true).alone(label, "group")
    };
    html! {
        div.tools {
            label { "Find an operator, a node or a site " input #find list="names" autocomplete="off"; }
            output #found {}
            label { input #fit type="checkbox" checked; " Fit to the window" }
            button #back hidden { "Back to all sites" }
            span { "Click " @if is_folded { "a site to open it, and then " } "an operator or a node. The arrow keys work too." }
        }
        datalist #names {}
        svg.defs aria-hidden="true" { (map::arrowheads()) }
        div.explorer {
            div #map.fit data-start=[most_broken(report, &sites)] {
                @if is_folded {
                    div.view #all { (sites.draw(report).alone("The sites, and the streams between them", "group")) }
                    @for (nth, site) in sites.all.iter().enumerate() {
                        div.view #{ "view-s" (nth) } hidden { (view(&Layout::of(report, |node| site.nodes.contains(&node)), site.title())) }
                    }
                } @else {
                    div.view #all { (view(&whole, "The operators, on their nodes and sites")) }
                }
            }
            div #panel role="region" aria-live="polite" aria-label="About what is chosen" tabindex="0" {
                p #hint { "Choose an operator to see why it is where it is, or a node to see its loads." }
                (panels::draw(report, &sites))
            }
        }
    }
}

fn slowest_path(report: &Report) -> Markup {
    let stops = &report.reasons.slowest_path;
    let starts = [0.0].into_iter().chain(stops.iter().map(|stop| stop.finish_ms));
    let rows = stops.iter().zip(starts).enumerate().map(|(nth, (stop, start))| {
        html! {
            (figure_cell(Some((nth + 1).to_string()))) th scope="row" { (stop.operator) } td { (stop.node) }
            @for value in [stop.finish_ms - start, stop.finish_ms] { (figure_cell(Some(ms(value)))) }
        }
    });
    let end_ms = stops.last().map_or(0.0, |stop| stop.finish_ms);
    let p95 =
        report.plan().latency_ms.map(|latency| latency.p95).filter(|&p95| p95 > end_ms + 0.05);
    html! {
        p {
            "It is the route from a source to a sink that takes the longest on average: " (ms(end_ms)) " ms."
            @if let Some(p95) = p95 {
                " That is below the p95 of " (ms(p95)) " ms, because it counts the mean wait at each stop, and a single message can meet a longer one."
            }
        }
        (folded_table(&[">Stop", "Operator", "Node", ">Adds (ms)", ">Done at (ms)"], &rows.collect::<Vec<_>>(), 10))
    }
}

fn method(report: &Report) -> Markup {
    let plan = report.plan();
    html! {
        p {
            "The search estimates latency by a formula, which the manual calls the closed form. "
            @if let Some(latency) = plan.latency_ms {
                "The plan was then simulated for " (plan.simulation.events) " events, under the " (plan.model) " model"
                @if let Some(ci95) = latency.ci95 { ", which gives its mean to within " (ms(ci95)) " ms" } ". "
            }
            @if plan.simulation.ended == Ending::Saturated { "This plan cannot keep up, so it was not simulated. " }
            @if plan.simulation.ended == Ending::WorkspaceTooSmall { "Too many messages were in flight to simulate it. " }
            @if plan.search.as_ref().is_some_and(|search| search.interrupted) { "The search was interrupted. " }
            @if report.frontier.is_none() && plan.cost_per_hour.or(plan.watts).is_some() {
                "With " code { "--frontier" } ", this page also shows what a quicker or a cheaper plan would take."
            }
        }
        (folded_list(&answers::cautions(plan), 6))
    }
}

fn details(report: &Report) -> Markup {
    let chart = |id: &str, title: &str, chart: super::Figure| {
        section(id, title, html! { div.chart { (chart.alone(title, "group")) } })
    };
    html! {
        (wide_section("plan", "The plan", explorer(report)))
        (census::draw(report))
        (limits::draw(report))
        (chart("baselines", "Latency beside the baselines", charts::distribution(report)))
        (chart("time", "Where the milliseconds go", charts::time_spent(report)))
        @if report.plan().latency_ms.is_some() { (section("path", "The slowest path", slowest_path(report))) }
        @if let Some(frontier) = &report.frontier { (fleet::frontier(frontier)) }
        (chart("search", "The search", charts::convergence(report)))
        (section("method", "How sure this is", method(report)))
    }
}

pub fn draw(report: &Report) -> Markup {
    let has_plan = !report.plan().placement.is_empty();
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
                header { h1 { "Placement of " (report.name) } }
                main {
                    (answers::draw(report))
                    div.sections {
                        (promises::draw(report))
                        (fleet::draw(report))
                        (changes::draw(report))
                        @if has_plan { (details(report)) }
                    }
                }
                footer { p { "EdgeDAG " (env!("CARGO_PKG_VERSION")) } }
                @if has_plan { script { (PreEscaped(include_str!("page.js"))) } }
            }
        }
    }
}
