//! Deadlines, rules, and the latency at each sink.

use super::Report;
use super::markup::{
    self, LATENCY_TITLES, circumstance, figure_cell, folded_table, section, signed_ms,
};
use crate::tables::ms;
use edgedag_host::counted;
use edgedag_host::document::Operator;
use edgedag_host::plan::Usage;
use indexmap::IndexMap;
use maud::{Markup, html};
use std::collections::HashSet;

const SHOWN: usize = 4;

struct Deadline<'d> {
    operator: &'d Operator,
    /// As the problem is stated, and in the scenario or the standby where it is tightest.
    stated: Usage,
    worst: Usage,
    is_kept: bool,
}

fn margin_ms(usage: &Usage) -> f64 {
    usage.available.unwrap_or_default() - usage.needed
}

/// The operators at which the plan breaks a limit, each with the limit's key.
fn breaches<'r>(report: &'r Report) -> HashSet<(&'r str, &'r str)> {
    let each = report.plan().violations.iter();
    each.flat_map(|usage| {
        usage.operator.iter().chain(&usage.other).map(|name| (name.as_str(), usage.resource))
    })
    .collect()
}

/// The tightest comes first.
fn deadlines<'r>(report: &'r Report) -> Vec<Deadline<'r>> {
    let (plan, breaches, mut all) =
        (report.plan(), breaches(report), IndexMap::<_, Deadline>::new());
    for usage in plan.deadlines() {
        let Some(index) =
            usage.operator.as_ref().and_then(|name| plan.placement.get_index_of(name))
        else {
            continue;
        };
        let operator = &report.document.operators[index];
        let is_kept = !breaches.contains(&(operator.name.as_str(), "deadline_ms"));
        let known = all.entry(index).or_insert_with(|| Deadline {
            operator,
            stated: usage.clone(),
            worst: usage.clone(),
            is_kept,
        });
        if usage.needed > known.worst.needed {
            known.worst = usage;
        }
    }
    all.sort_by(|_, one, _, other| {
        one.is_kept.cmp(&other.is_kept).then(other.worst.share().total_cmp(&one.worst.share()))
    });
    all.into_values().collect()
}

/// Each rule in words, and whether it is kept. Those that are broken come first.
fn rules(report: &Report) -> Vec<(String, String, bool)> {
    let (breaches, mut rules) = (breaches(report), Vec::new());
    let mut add = |name: &str, key: &str, rule: String| {
        rules.push((name.to_owned(), rule, !breaches.contains(&(name, key))))
    };
    for operator in &report.document.operators {
        let named = |others: &Vec<String>| {
            let each = others.iter().map(|other| {
                if *other == operator.name { "its other replicas".into() } else { other.clone() }
            });
            Some(edgedag_host::some_of(each)).filter(|names| !names.is_empty())
        };
        for (key, rule) in [
            (
                "together",
                operator
                    .together
                    .as_ref()
                    .and_then(named)
                    .map(|names| format!("Together with {names}")),
            ),
            (
                "apart",
                operator.apart.as_ref().and_then(named).map(|names| format!("Apart from {names}")),
            ),
            (
                "min_sites",
                operator
                    .min_sites
                    .map(|sites| format!("At {} or more", counted(sites as usize, "site"))),
            ),
            (
                "max_per_site",
                operator.max_per_site.map(|most| format!("At most {most} at one site")),
            ),
            (
                "max_pending",
                operator.max_pending.map(|most| format!("At most {most} messages await their ack")),
            ),
        ] {
            rule.into_iter().for_each(|rule| add(&operator.name, key, rule));
        }
    }
    for stream in report.document.streams.iter().filter(|stream| stream.same_worker == Some(true)) {
        add(&stream.from, "same_worker", format!("In one process with {}", stream.to));
    }
    rules.sort_by_key(|(.., is_kept)| *is_kept);
    rules
}

fn tally(noun: &str, kept: impl ExactSizeIterator<Item = bool>, verb: &str) -> Markup {
    let (all, kept) = (kept.len(), kept.filter(|&is_kept| is_kept).count());
    html! { @if all > 0 { (kept) " of " (counted(all, noun)) " " (verb) ". " } }
}

pub fn summary(report: &Report) -> Markup {
    let (plan, deadlines, rules) = (report.plan(), deadlines(report), rules(report));
    let losses: Vec<_> =
        plan.losses.iter().filter(|loss| !loss.excused).map(|loss| loss.survived).collect();
    let left_out = plan.applications.iter().filter(|one| !one.admitted).count();
    let excused = plan.losses.len() - losses.len();
    let has_promises = deadlines.len()
        + rules.len()
        + plan.applications.len()
        + plan.scenarios.len()
        + losses.len()
        > 0;
    html! {
        h2 { "The promises" }
        p.large.bad[!plan.is_complete()] {
            @if !plan.feasible { (counted(plan.violations.len(), "limit")) " broken" }
            @else if left_out > 0 { (counted(left_out, "application")) " left out" }
            @else if has_promises { "All hold" }
            @else { "Nothing is overloaded" }
        }
        p {
            @if plan.feasible && has_promises { "Nothing is overloaded. " }
            @if deadlines.is_empty() && rules.is_empty() { "The problem sets no deadline and no rule. " }
            (tally("deadline", deadlines.iter().map(|one| one.is_kept), "kept"))
            @if let Some(Deadline { operator, worst, .. }) = deadlines.first().filter(|_| plan.latency_ms.is_some()) {
                "The tightest is that of " (operator.name) (circumstance(worst)) ", with a margin of " (signed_ms(margin_ms(worst))) " ms. "
            }
            (tally("rule", rules.iter().map(|(.., is_kept)| *is_kept), "kept"))
            (tally("application", plan.applications.iter().map(|one| one.admitted), "admitted"))
            (tally("scenario", plan.scenarios.iter().map(|one| one.feasible), "withstood"))
            (tally("loss", losses.into_iter(), "survived"))
            @if excused > 0 { "For " (counted(excused, "other")) " there is no standby, since an operator can run only there." }
        }
    }
}

fn deadline_table(report: &Report, deadlines: &[Deadline]) -> Markup {
    let has_worse = deadlines.iter().any(|one| one.worst != one.stated);
    let known = |text: String| report.plan().latency_ms.map(|_| text);
    let row = |Deadline { operator, stated, worst, is_kept }: &Deadline| {
        html! {
            th scope="row" { (operator.name) @if let Some(percentile) = operator.deadline_percentile { span.muted { ", p" (percentile) } } }
            (figure_cell(stated.available.map(ms)))
            (figure_cell(known(ms(stated.needed))))
            (figure_cell(known(signed_ms(margin_ms(stated)))))
            @if has_worse { td { (known(signed_ms(margin_ms(worst)) + &circumstance(worst)).unwrap_or_default()) } }
            (markup::verdict_cell(*is_kept))
        }
    };
    let mut titles = vec!["Operator", ">Deadline (ms)", ">Takes", ">Margin"];
    titles.extend(has_worse.then_some("Least margin").into_iter().chain(["Verdict"]));
    html! {
        p.muted { "The tightest come first. A deadline bounds the slowest path to its operator, unless it names a percentile." }
        (folded_table(&titles, &deadlines.iter().map(row).collect::<Vec<_>>(), SHOWN))
    }
}

fn sink_table(report: &Report) -> Markup {
    let mut sinks: Vec<_> = report.plan().sinks.iter().collect();
    let mean = |latency: &Option<edgedag_host::plan::Latency>| {
        latency.map_or(f64::INFINITY, |all| all.mean)
    };
    sinks.sort_by(|one, other| mean(other.1).total_cmp(&mean(one.1)));
    let row = |(name, latency): &(&String, &Option<_>)| html! { th scope="row" { (name) } (markup::latency_cells(**latency)) };
    html! {
        p.muted {
            "The simulated time from a source, the slowest sink first. p95 is the time within which 95% of messages arrive."
            @if sinks.iter().any(|(_, latency)| latency.is_none()) { " A dash means that nothing arrived during the simulation." }
        }
        (folded_table(&[&["Sink"][..], &LATENCY_TITLES].concat(), &sinks.iter().map(row).collect::<Vec<_>>(), SHOWN))
    }
}

pub fn draw(report: &Report) -> Markup {
    let deadlines = deadlines(report);
    let rule = |(name, rule, is_kept): (String, String, bool)| html! { th scope="row" { (name) } td { (rule) } (markup::verdict_cell(is_kept)) };
    let rules: Vec<_> = rules(report).into_iter().map(rule).collect();
    html! {
        @if !deadlines.is_empty() { (section("deadlines", "Deadlines", deadline_table(report, &deadlines))) }
        @if !rules.is_empty() { (section("rules", "Rules", folded_table(&["Operator", "Rule", "Verdict"], &rules, SHOWN))) }
        @if report.plan().latency_ms.is_some() { (section("sinks", "Latency at each sink", sink_table(report))) }
    }
}
