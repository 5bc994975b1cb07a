//! What is said beside the map of the operator, the node or the site that is chosen.
//!
//! A panel's id is `o`, `n` or `s` and a number. Whatever has that id as its `data-panel` opens it.

use super::census::{demands, difference};
use super::families::Families;
use super::markup::{figure_cell, folded_list, folded_table, gauge, sentence, table};
use super::sites::Sites;
use super::{Report, limits};
use crate::tables::{ms, percent};
use edgedag_host::document::{Node, Operator};
use edgedag_host::plan::Usage;
use edgedag_host::reasons::{Alternative, Reason, Seat};
use edgedag_host::{counted, readable, some_of};
use indexmap::IndexMap;
use maud::{Markup, html};
use std::collections::{HashMap, HashSet};

const SHOWN: usize = 8;

/// Limits by the name of an operator or of a node.
fn by_owner(all: &[Usage], owner: fn(&Usage) -> &Option<String>) -> HashMap<&str, Vec<&Usage>> {
    let mut owned = HashMap::<_, Vec<_>>::new();
    for usage in all {
        owner(usage).iter().for_each(|name| owned.entry(name.as_str()).or_default().push(usage));
    }
    owned
}

fn breaches(broken: Option<&Vec<&Usage>>) -> Markup {
    let messages = broken.into_iter().flatten().filter_map(|usage| usage.message.as_deref());
    let messages: Vec<_> = messages.map(sentence).collect();
    html! { @if !messages.is_empty() { div.broken { (folded_list(&messages, 3)) } } }
}

fn limit_table<'u>(all: impl Iterator<Item = &'u &'u Usage>) -> Markup {
    let mut all: Vec<_> = all.filter(|usage| usage.available.is_some()).collect();
    all.sort_by(|one, other| other.share().total_cmp(&one.share()));
    // Of an operator's replicas on one node, the busiest stands for all.
    let mut names = HashSet::new();
    all.retain(|usage| names.insert(limits::name(usage)));
    let row = |usage: &&&Usage| html! { th scope="row" { (limits::name(usage)) } (gauge(Some(usage.share()))) };
    folded_table(&["Limit", "Used"], &all.iter().take(SHOWN).map(row).collect::<Vec<_>>(), SHOWN)
}

fn node_link(report: &Report, node: usize) -> Markup {
    html! { button data-panel={ "n" (node) } { (report.document.nodes[node].name) } }
}

fn alternative(report: &Report, one: &Alternative) -> Markup {
    let signed = |change: f64| {
        difference(report, change).map_or("none".into(), |amount| {
            format!("{}{amount}", if change < 0.0 { "−" } else { "+" })
        })
    };
    html! {
        th scope="row" { (report.document.nodes[one.node].name) }
        (figure_cell(one.change.map(signed)))
        td { @if let Some(limit) = &one.forbidden { b { "Forbidden. " } (sentence(limit)) } @else { "Allowed" } }
    }
}

fn seat(report: &Report, operator: &Operator, seat: &Seat) -> Markup {
    let node = &report.document.nodes[seat.node].name;
    let mut alternatives: Vec<_> = seat.alternatives.iter().collect();
    alternatives.sort_by_key(|one| one.forbidden.is_some());
    let rows: Vec<_> = alternatives.iter().map(|one| alternative(report, one)).collect();
    html! {
        details.seat data-node=(seat.node) {
            summary {
                @if seat.replicas > 1 { (seat.replicas) " replicas on " } @else { "On " } (node)
                @if let Some(busy) = report.loads.busiest_on(&operator.name, node) { ", busy " (percent(busy)) " of the time" }
            }
            @if seat.untried > 0 { p { "The plan is so large that " (counted(seat.untried, "node")) " could not be tried. The likeliest come first." } }
            @else if alternatives.iter().all(|one| one.forbidden.is_some()) { p { "No other node is allowed." } }
            @if !rows.is_empty() { (table(&["If one moved to", ">Change", "Limits"], &rows)) }
            p { "More about " (node_link(report, seat.node)) }
        }
    }
}

fn operator(report: &Report, operator: &Operator, reason: &Reason) -> Markup {
    let (plan, mut at_sites) = (report.plan(), IndexMap::<_, usize>::new());
    for seat in &reason.seats {
        report.document.nodes[seat.node]
            .site
            .iter()
            .for_each(|site| *at_sites.entry(site).or_default() += seat.replicas);
    }
    at_sites.sort_by(|_, one, _, other| other.cmp(one));
    let mut seats = Vec::from_iter(&reason.seats);
    seats.sort_by_key(|seat| seat.node);
    let standbys = plan
        .standby
        .get(&operator.name)
        .map(|nodes| nodes.iter().flatten().cloned().collect::<indexmap::IndexSet<_>>());
    html! {
        p {
            (counted(reason.seats.iter().map(|seat| seat.replicas).sum(), "replica")) " on " (counted(reason.seats.len(), "node"))
            @if !at_sites.is_empty() { ": " (some_of(at_sites.iter().map(|(site, count)| format!("{count} at {site}")))) } ". "
            (demands(operator).join(" "))
            @if let Some(application) = &operator.application { " It is part of " (application) "." }
            @if let Some(nodes) = standbys { " It has standbys on " (some_of(nodes.into_iter())) "." }
        }
        @if plan.latency_ms.is_some() {
            p {
                "To the mean over all messages it adds " (ms(reason.running_ms)) " ms in running and queues, and " (ms(reason.sending_ms)) " ms in sending. "
                @if reason.window_ms > 0.0 { "Its window adds " (ms(reason.window_ms)) " ms. " }
                @if let Some(buffer) = plan.buffers.get(&operator.name) { "A replica holds up to " (counted(buffer.messages as usize, "message")) "." }
            }
        }
        div.seats { @for one in seats { (seat(report, operator, one)) } }
    }
}

fn machine(node: &Node) -> Markup {
    let tags = node.tags.as_ref().filter(|tags| !tags.is_empty());
    html! {
        "A node with " (counted(node.cores.unwrap_or(1) as usize, "core")) " of " (readable(node.mips)) " MIPS"
        @if let Some(site) = &node.site { ", at " (site) } ". "
        @if let Some(tags) = tags { "Its tags: " (tags.join(", ")) "." }
    }
}

fn site(report: &Report, sites: &Sites, nth: usize, families: &Families) -> Markup {
    let others = |end: usize| {
        let pairs = sites.streams.keys().filter(|pair| pair[end] == nth);
        some_of(
            pairs
                .map(|pair| sites.all[pair[1 - end]].title().to_owned())
                .collect::<Vec<_>>()
                .into_iter(),
        )
    };
    let site = &sites.all[nth];
    let residents: Vec<_> =
        site.residents(report, families).iter().map(|line| html! { (line) }).collect();
    html! {
        p {
            "A site with " (counted(site.replicas.values().sum(), "replica")) " on " (counted(site.nodes.len(), "node")) ". "
            @for (words, names) in [("It gets messages from ", others(1)), ("It sends to ", others(0))] { @if !names.is_empty() { (words) (names) ". " } }
        }
        (folded_list(&residents, SHOWN))
        (limit_table(site.limits.iter()))
    }
}

pub fn draw(report: &Report, sites: &Sites) -> Markup {
    let (document, plan) = (report.document, report.plan());
    let of_operators = by_owner(&plan.violations, |usage| &usage.operator);
    let of_nodes = by_owner(&plan.violations, |usage| &usage.node);
    let (loads, families) =
        (by_owner(&plan.utilisation, |usage| &usage.node), Families::of_operators(document));
    let mut residents = vec![Vec::new(); document.nodes.len()];
    for (index, reason) in report.reasons.operators.iter().enumerate() {
        for seat in &reason.seats {
            residents[seat.node].push(html! {
                button data-panel={ "o" (index) } data-node=(seat.node) { (document.operators[index].name) }
                @if seat.replicas > 1 { " ×" (seat.replicas) }
            });
        }
    }
    let panel = |id: String, name: &str, body: Markup| html! { section id=(id) hidden { h3 { (name) } (body) } };
    html! {
        @for (index, (stated, reason)) in document.operators.iter().zip(&report.reasons.operators).enumerate() {
            (panel(format!("o{index}"), &stated.name, html! { (breaches(of_operators.get(&*stated.name))) (operator(report, stated, reason)) }))
        }
        @for (index, node) in document.nodes.iter().enumerate() {
            (panel(format!("n{index}"), &node.name, html! {
                (breaches(of_nodes.get(&*node.name)))
                p { (machine(node)) @if residents[index].is_empty() { " Nothing runs on it." } }
                (folded_list(&residents[index], SHOWN))
                (limit_table(loads.get(&*node.name).into_iter().flatten()))
            }))
        }
        @for (nth, one) in sites.all.iter().enumerate() { (panel(format!("s{nth}"), one.title(), site(report, sites, nth, &families))) }
    }
}
