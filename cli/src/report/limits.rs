//! Every kind of limit on one scale, the fullest first.

use super::Report;
use super::families::Families;
use super::markup::{figure_cell, gauge, table, wide_section};
use edgedag_host::plan::Usage;
use edgedag_host::{counted, readable};
use indexmap::IndexMap;
use maud::{Markup, html};
use std::collections::HashSet;

/// So many rows lead, and after them the fullest of each kind that they lack.
const LEADING: usize = 10;
/// The table of all ends here, since a browser would labour under more.
const MOST_LISTED: usize = 3000;

/// What is limited, and the unit of its figures.
pub fn kind(usage: &Usage) -> (&str, &'static str) {
    match usage.resource {
        "mips" => ("CPU", "MIPS"),
        "memory_mb" => ("memory", "MB"),
        "bandwidth_in_mbps" => ("downlink", "Mbit/s"),
        "bandwidth_out_mbps" => ("uplink", "Mbit/s"),
        "bandwidth_mbps" => ("bandwidth", "Mbit/s"),
        "medium_mbps" => ("shared medium", "Mbit/s"),
        "max_operators" => ("room for replicas", ""),
        "max_watts" => ("power", "W"),
        "deadline_ms" => ("deadline", "ms"),
        "busy" => ("working time", ""),
        key => (usage.name.as_deref().unwrap_or(key), ""),
    }
}

/// Whether messages wait for it, so that they wait longer as it fills.
pub fn has_queue(usage: &Usage) -> bool {
    usage.resource.ends_with("_mbps") || matches!(usage.resource, "mips" | "busy")
}

pub fn name(usage: &Usage) -> String {
    let what = kind(usage).0;
    match usage {
        Usage { link: Some(link), .. } => format!("link {} → {}", link.from, link.to),
        Usage { operator: Some(operator), node: Some(node), .. } => {
            format!("{what} of {operator} on {node}")
        }
        Usage { operator: Some(name), .. } | Usage { node: Some(name), .. } => {
            format!("{what} of {name}")
        }
        _ => format!("{what} of {}", usage.owner()),
    }
}

/// A figure in the unit of a limit.
pub fn amount(usage: &Usage, value: f64) -> String {
    match usage.resource {
        "busy" => format!("{} s a second", readable(value)),
        _ => format!("{} {}", readable(value), kind(usage).1).trim_end().into(),
    }
}

/// All that has a limit, with the deadlines.
pub fn sorted(report: &Report) -> Vec<Usage> {
    let plan = report.plan();
    let is_stated =
        |one: &Usage| one.scenario.is_none() && one.without.is_none() && plan.latency_ms.is_some();
    let limited = plan.utilisation.iter().filter(|usage| usage.available.is_some()).cloned();
    let mut all: Vec<_> = limited.chain(plan.deadlines().filter(is_stated)).collect();
    all.sort_by(|one, other| other.share().total_cmp(&one.share()));
    all
}

/// The fullest limits, each with the number of those like it that are no fuller.
pub fn leading(report: &Report) -> Vec<(Usage, usize)> {
    let [operators, nodes, sites] =
        [Families::of_operators, Families::of_nodes, Families::of_sites]
            .map(|of| of(report.document));
    let place = |name: &String| nodes.label(&sites.label(name));
    let mut alike = IndexMap::<_, (Usage, usize)>::new();
    for usage in sorted(report) {
        let ends = || usage.link.iter().flat_map(|link| [&link.from, &link.to]);
        let owners: Vec<_> = match &usage.operator {
            Some(operator) => vec![operators.label(operator)],
            None => usage.node.iter().chain(&usage.site).chain(ends()).map(place).collect(),
        };
        let key = (kind(&usage).0.to_owned(), usage.site.is_some(), owners);
        alike.entry(key).and_modify(|(_, others)| *others += 1).or_insert((usage, 0));
    }
    let mut kinds = HashSet::new();
    let shown = alike.into_iter().enumerate().filter(|(nth, ((kind, is_of_site, _), _))| {
        kinds.insert((kind.clone(), *is_of_site)) || *nth < LEADING
    });
    shown.map(|(_, (_, row))| row).collect()
}

pub const TITLES: [&str; 4] = ["Limit", "Used", ">Needs", ">Has"];

pub fn row(usage: &Usage, alike: usize) -> Markup {
    html! {
        th scope="row" { (name(usage)) @if alike > 0 { span.muted { ", the fullest of " (alike + 1) " like it" } } }
        (gauge(Some(usage.share())))
        @for value in [Some(usage.needed), usage.available] { (figure_cell(value.map(|value| amount(usage, value)))) }
    }
}

pub fn draw(report: &Report) -> Markup {
    let leading: Vec<_> = leading(report).iter().map(|(usage, alike)| row(usage, *alike)).collect();
    let all = sorted(report);
    let listed: Vec<_> = all.iter().take(MOST_LISTED).map(|usage| row(usage, 0)).collect();
    let body = html! {
        p.muted { "A replica works on one core, so its working time can run out while its node has CPU to spare." }
        (table(&TITLES, &leading))
        @if all.len() > leading.len() {
            details {
                summary { @if all.len() > listed.len() { "The fullest " (listed.len()) " of " } @else { "All " } (counted(all.len(), "limit")) }
                (table(&TITLES, &listed))
            }
        }
    };
    wide_section("limits", "What limits it", body)
}
