//! What leads the page: the goal's value, whether the promises hold, the fullest resource, and what is short.

use super::markup::{circumstance, folded_list, prose, sentence};
use super::{Report, limits, promises};
use crate::tables::{self, figure, ms, percent};
use edgedag_host::document::Node;
use edgedag_host::plan::{Status, Usage};
use edgedag_host::{Plan, counted};
use indexmap::IndexMap;
use maud::{Markup, html};

fn goal(report: &Report) -> Markup {
    let (plan, name) = (report.plan(), report.goal());
    let aim = match name {
        "mean" => "the lowest mean latency",
        "p95" => "the lowest 95th percentile of the latency",
        "p99" => "the lowest 99th percentile of the latency",
        "slowest-path" => "the shortest slowest path",
        "money" => "the lowest price",
        "nodes" => "the fewest nodes",
        _ => "the least power",
    };
    let value = match name {
        "mean" => plan.latency_ms.map(|latency| latency.mean),
        "money" | "nodes" | "energy" => plan.goal.map(|goal| goal.value),
        _ => plan.latency_ms.and(plan.goal).map(|goal| goal.value),
    };
    let gap = plan
        .lower_bound_ms
        .zip(plan.cost_ms)
        .filter(|&(_, cost)| name == "mean" && plan.feasible && cost > 0.0);
    html! {
        h2 { "The goal" }
        p.large { (value.map_or("No latency".into(), |value| figure(name, value))) }
        p {
            "The goal is " (aim) ". "
            @if plan.optimal { "No plan is better; that is proven. " }
            @else if let Some((bound, cost)) = gap { "No plan can be more than " (ms((cost - bound).max(0.001))) " ms quicker. " }
            @if let Some(latency) = plan.latency_ms {
                "Messages take " (ms(latency.mean)) " ms on average, 95% up to " (ms(latency.p95)) " ms, and 99% up to " (ms(latency.p99)) " ms."
            } @else { "No latency can be predicted, since the plan cannot keep up or nothing reached a sink." }
        }
        @if let Some(price) = plan.cost_per_hour { p { "It costs " (figure("money", price)) "." } }
        @if let Some(watts) = plan.watts { p { "The nodes in use draw " (figure("energy", watts)) "." } }
    }
}

fn fullest(report: &Report) -> Markup {
    let mut resources = limits::sorted(report);
    resources.retain(|usage| usage.resource != "deadline_ms");
    let queue = resources.iter().find(|usage| limits::has_queue(usage));
    let at =
        |usage: &Usage| html! { "the " (limits::name(usage)) ", at " (percent(usage.share())) };
    let scenarios =
        report.plan().scenarios.iter().filter_map(|one| Some((&one.name, one.fullest.as_ref()?)));
    let worst = scenarios.max_by(|one, other| one.1.share().total_cmp(&other.1.share()));
    html! {
        h2 { "The fullest resource" }
        @if let Some(first) = resources.first() {
            p.large { @if first.share().is_finite() { (percent(first.share())) } @else { "No room" } }
            p {
                "The fullest is the " (limits::name(first))
                @if !limits::has_queue(first) && first.share() <= 1.0 { ", which bounds what fits there but slows nothing" } ". "
                @if let Some(queue) = queue.filter(|_| !limits::has_queue(first)) { "Where messages can queue, the fullest is " (at(queue)) ". " }
                @if let Some((name, usage)) = worst { "In " (name) ", that is " (at(usage)) "." }
            }
            p { a href="#limits" { "All limits" } }
        } @else { p { "The plan loads nothing that has a limit." } }
    }
}

/// How much all nodes together have of a resource of theirs, if that is limited.
fn supply(report: &Report, usage: &Usage) -> Option<f64> {
    let of = |node: &Node| match usage.resource {
        "mips" => {
            Some(node.mips * f64::from(node.cores.unwrap_or(1)) - node.used_mips.unwrap_or(0.0))
        }
        "memory_mb" => Some(node.memory_mb? - node.used_memory_mb.unwrap_or(0.0)),
        "max_operators" => node.max_operators.map(f64::from),
        "resources" => Some(
            node.resources
                .as_ref()
                .and_then(|all| all.get(usage.name.as_ref()?).copied())
                .unwrap_or(0.0),
        ),
        _ => None,
    };
    report.document.nodes.iter().map(of).sum()
}

/// The sum of what is short of one kind, under one circumstance.
fn shortfall(report: &Report, broken: &[&Usage]) -> Markup {
    let (first, short) =
        (broken[0], |usage: &&Usage| usage.needed - usage.available.unwrap_or(usage.needed));
    let (kind, sum) = (limits::kind(first).0, broken.iter().map(short).sum::<f64>());
    let of_kind = report
        .plan()
        .utilisation
        .iter()
        .filter(|one| (one.resource, &one.name) == (first.resource, &first.name));
    let overall = supply(report, first).filter(|_| circumstance(first).is_empty());
    let owners = match first {
        Usage { link: Some(_), .. } => "link",
        Usage { replica: Some(_), .. } => "replica",
        Usage { operator: Some(_), .. } => "operator",
        Usage { site: Some(_), .. } => "site",
        _ => "node",
    };
    html! {
        b { "Short of " (kind) (circumstance(first)) ": " }
        (limits::amount(first, sum)) " in all, at " (counted(broken.len(), owners)) "."
        @if let Some(supply) = overall {
            " The plan needs " (limits::amount(first, of_kind.map(|one| one.needed).sum()))
            ", and all nodes together have " (limits::amount(first, supply)) "."
        }
    }
}

pub fn messages(limits: &[Usage]) -> Vec<Markup> {
    let mut worst_first: Vec<_> = limits.iter().collect();
    worst_first.sort_by(|one, other| other.share().total_cmp(&one.share()));
    worst_first.iter().filter_map(|usage| usage.message.as_deref()).map(sentence).collect()
}

fn broken(report: &Report) -> Markup {
    let (plan, mut kinds) = (report.plan(), IndexMap::<_, Vec<_>>::new());
    let is_amount = |usage: &&Usage| {
        limits::has_queue(usage)
            || matches!(usage.resource, "memory_mb" | "max_operators" | "max_watts" | "resources")
    };
    for usage in plan.violations.iter().filter(is_amount) {
        kinds
            .entry((limits::kind(usage).0, usage.site.is_some(), circumstance(usage)))
            .or_default()
            .push(usage);
    }
    let sums: Vec<_> = kinds.values().map(|broken| shortfall(report, broken)).collect();
    let conflict: Vec<_> =
        plan.conflict.iter().map(|limit| prose(&tables::conflicting(limit))).collect();
    html! {
        section.broken {
            h2 { "What is short" }
            p { (match plan.status {
                Status::Infeasible => "No plan keeps every limit; that is proven. This is the least bad one that was found.",
                Status::NoneFound => "No plan was found that keeps every limit, though one may exist. This is the least bad.",
                _ => "The plan that was given does not keep every limit.",
            }) }
            (folded_list(&sums, 6))
            (folded_list(&messages(&plan.violations), 5))
            @if !conflict.is_empty() { p { "No plan keeps all of the following, even if every other limit is lifted:" } (folded_list(&conflict, 8)) }
        }
    }
}

/// Why the figures may be wrong, and what an error in the problem would do to them.
pub fn cautions(plan: &Plan) -> Vec<Markup> {
    tables::cautions(plan).lines().map(|line| sentence(&line.replace(" +/- ", " ± "))).collect()
}

pub fn draw(report: &Report) -> Markup {
    html! {
        @if !report.plan().violations.is_empty() { (broken(report)) }
        @if !report.plan().placement.is_empty() {
            div.answers {
                section #goal { (goal(report)) }
                section #promises { (promises::summary(report)) }
                section #fullest { (fullest(report)) }
            }
        }
    }
}
