//! Applications, scenarios, standbys, and the frontier.

use super::families::Families;
use super::markup::{
    self, LATENCY_TITLES, figure_cell, folded_list, folded_table, gauge, section, signed_ms,
};
use super::{Report, answers, charts, limits};
use crate::tables::{figure, letter};
use edgedag_host::frontier::{Frontier, Point};
use edgedag_host::plan::{Application, Loss, Scenario};
use edgedag_host::{Plan, counted, some_of};
use maud::{Markup, html};

const SHOWN: usize = 6;

fn applications(plan: &Plan) -> Markup {
    let mut all: Vec<_> = plan.applications.iter().collect();
    all.sort_by_key(|one| one.admitted);
    let row = |one: &&Application| {
        html! {
            th scope="row" { (one.name) }
            td { @if one.admitted { "Runs" } @else { b.bad { @if one.evicted { "Evicted" } @else { "Left out" } } } }
            (markup::latency_cells(one.latency_ms))
        }
    };
    let lacks = all.iter().filter(|one| !one.lacked.is_empty()).map(|one| {
        html! { "The least bad plan with " (one.name) " breaks these limits:" (folded_list(&answers::messages(&one.lacked), SHOWN)) }
    });
    html! {
        (folded_table(&[&["Application", "Status"][..], &LATENCY_TITLES].concat(), &all.iter().map(row).collect::<Vec<_>>(), SHOWN))
        (folded_list(&lacks.collect::<Vec<_>>(), 3))
    }
}

fn scenarios(plan: &Plan) -> Markup {
    let row = |one: &Scenario| {
        html! {
            th scope="row" { (one.name) }
            (markup::verdict_cell(one.feasible))
            (markup::latency_cells(one.latency_ms))
            td { (one.fullest.as_ref().map(limits::name).unwrap_or_default()) }
            (gauge(one.fullest.as_ref().map(|usage| usage.share())))
        }
    };
    let titles =
        [&["Scenario", "Limits"][..], &LATENCY_TITLES, &["Fullest queue", "Used"]].concat();
    html! {
        p.muted {
            "The same plan, under other rates or speeds."
            @if plan.breakdown_ms.is_some_and(|parts| parts.windows > 0.0) { " Higher rates fill windows sooner, and so can lower the latency." }
        }
        (folded_table(&titles, &plan.scenarios.iter().map(row).collect::<Vec<_>>(), SHOWN))
    }
}

fn standbys(report: &Report, lost: &str) -> Markup {
    let (excused, mut others): (Vec<_>, Vec<_>) =
        report.plan().losses.iter().partition(|loss| loss.excused);
    let cost = |loss: &Loss| loss.cost_ms.unwrap_or(f64::INFINITY);
    others.sort_by(|one, other| {
        one.survived.cmp(&other.survived).then(cost(other).total_cmp(&cost(one)))
    });
    let usual_ms = report
        .plan()
        .goal
        .filter(|goal| goal.name == "mean")
        .map(|goal| goal.value)
        .or(report.plan().cost_ms);
    let row = |loss: &&Loss| {
        html! {
            th scope="row" { (loss.lost) }
            td { (some_of(loss.moves_to.iter().map(|(node, count)| format!("{count} to {node}")))) }
            (figure_cell(loss.cost_ms.zip(usual_ms).map(|(cost, usual)| signed_ms(cost - usual))))
            (markup::verdict_cell(loss.survived))
        }
    };
    let families =
        if lost == "node" { Families::of_nodes } else { Families::of_sites }(report.document);
    html! {
        p.muted { "If any one " (lost) " is lost, only its replicas move. The worst loss comes first." }
        (folded_table(&["Without", "Replicas move", ">Adds to the mean (ms)", "Limits"], &others.iter().map(row).collect::<Vec<_>>(), SHOWN))
        @if !excused.is_empty() {
            p {
                "There is no standby for " (counted(excused.len(), lost)) " with an operator that can run nowhere else: "
                (families.list(excused.iter().map(|loss| loss.lost.as_str()))) "."
            }
        }
    }
}

pub fn frontier(frontier: &Frontier) -> Markup {
    let row = |(nth, Point { mean_ms, value, plan, .. }): (usize, &Point)| {
        html! {
            th scope="row" { (letter(nth)) }
            (figure_cell(Some(figure(frontier.goal, *value))))
            (markup::latency_cells(plan.latency_ms))
            // It is rounded up, so that the figure shown would do as a limit.
            (figure_cell(Some(((mean_ms * 1e3).ceil() / 1e3).to_string())))
        }
    };
    let rows: Vec<_> = frontier.points.iter().enumerate().map(row).collect();
    let title = "What a quicker plan costs";
    let body = html! {
        div.chart { (charts::trade_off(frontier).alone(title, "group")) }
        @if !rows.is_empty() {
            (markup::table(&[&["Plan", ">Takes"][..], &LATENCY_TITLES, &[">--max-mean"]].concat(), &rows))
            p {
                "To make one of them, give " code { "--goal " (frontier.goal) } " and its " code { "--max-mean" } "."
                @if !frontier.complete { " More plans may lie between these." }
            }
        }
    };
    section("frontier", title, body)
}

pub fn draw(report: &Report) -> Markup {
    let plan = report.plan();
    html! {
        @if !plan.applications.is_empty() { (section("applications", "Applications", applications(plan))) }
        @if !plan.scenarios.is_empty() { (section("scenarios", "Scenarios", scenarios(plan))) }
        @if let Some(lost) = plan.survives.filter(|_| !plan.losses.is_empty()) { (section("standbys", "Standbys", standbys(report, lost))) }
    }
}
