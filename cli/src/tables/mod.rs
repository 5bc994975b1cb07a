//! Plans for people.

mod change;
mod fleet;
mod frontier;
mod what_if;

pub use fleet::refusals;
pub use frontier::{frontier, letter};
pub use what_if::what_if;

use crate::loads::{self, Loads, NODE_RESOURCES};
use comfy_table::{CellAlignment, Table, presets};
use edgedag_host::plan::{Ending, Latency, Limit, Sensitivity, Status, Supposed, Usage};
use edgedag_host::{Plan, Problem};
use std::collections::HashSet;

/// With more external operators than this, the tables leave them out.
const MAX_EXTERNAL: usize = 50;

/// The first `names` columns hold text, and the others numbers.
fn table(header: &[&str], names: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index < names {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    if table.is_empty() { String::new() } else { table.trim_fmt() + "\n" }
}

pub fn ms(value: f64) -> String {
    format!("{value:.*}", if value < 1.0 && value > 0.0 { 3 } else { 1 })
}

fn or_dash(value: Option<String>) -> String {
    value.unwrap_or_else(|| "-".into())
}

fn latency_cells(latency: Option<Latency>) -> [String; 5] {
    let cell = |pick: fn(Latency) -> Option<f64>| or_dash(latency.and_then(pick).map(ms));
    [
        cell(|l| Some(l.mean)),
        cell(|l| l.ci95),
        cell(|l| Some(l.p50)),
        cell(|l| Some(l.p95)),
        cell(|l| Some(l.p99)),
    ]
}

pub fn plan(problem: &Problem, plan: &Plan, baselines: &[Plan]) -> String {
    if plan.placement.is_empty() {
        return paragraphs([fleet::applications(plan), refusals(plan)]);
    }
    let against: Vec<_> = std::iter::once(plan).chain(baselines).collect();
    let sections = [
        placement(problem, plan),
        nodes(problem, plan),
        fleet::further_limits(plan),
        shared_limits(plan),
        sinks(plan),
        fleet::applications(plan),
        fleet::scenarios(plan),
        fleet::standbys(plan),
        verdict(plan),
        cautions(plan),
        goal(plan),
        plan.change.as_ref().map_or_else(String::new, |one| change::change(plan, one)),
        refusals(plan),
        violations(plan),
        if baselines.is_empty() { String::new() } else { comparison(&against) },
    ];
    paragraphs(sections)
}

fn paragraphs(sections: impl IntoIterator<Item = String>) -> String {
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

/// A goal's figure, with its unit.
pub fn figure(goal: &str, value: f64) -> String {
    match goal {
        "money" => format!("{} an hour", edgedag_host::significant(value)),
        "nodes" if value == 1.0 => "1 node".into(),
        "nodes" => format!("{} nodes", edgedag_host::readable(value)),
        "energy" => format!("{} W", edgedag_host::significant(value)),
        _ => format!("{} ms", ms(value)),
    }
}

fn goal(plan: &Plan) -> String {
    let mut lines = Vec::new();
    if let Some(goal) = plan.goal.filter(|goal| goal.name != "mean" && plan.feasible) {
        let proof = if plan.optimal { ", proven optimal" } else { "" };
        lines.push(format!("Goal {}: {}{proof}.\n", goal.name, figure(goal.name, goal.value)));
    }
    let is_weighted = |goal: &edgedag_host::plan::Goal| {
        goal.name == "mean"
            && !plan.scenarios.is_empty()
            && plan.cost_ms.is_some_and(|cost| ms(cost) != ms(goal.value))
    };
    if let Some(goal) = plan.goal.filter(|goal| plan.feasible && is_weighted(goal)) {
        lines.push(format!(
            "Weighted over the scenarios, as the goal and --max-mean count it: {:.3} ms.\n",
            goal.value
        ));
    }
    if let Some(last) = plan.slowest_path.last().filter(|_| plan.latency_ms.is_some()) {
        let stops: Vec<_> = plan.slowest_path.iter().map(|stop| stop.operator.as_str()).collect();
        lines.push(format!(
            "Slowest path: {} ms, by {}.\n",
            ms(last.finish_ms),
            stops.join(" -> ")
        ));
    }
    lines.extend(plan.cost_per_hour.map(|price| format!("Price: {}.\n", figure("money", price))));
    lines.extend(plan.watts.map(|watts| format!("Power: {}.\n", figure("energy", watts))));
    if !plan.rebalance.is_empty() {
        let quoted = plan.rebalance.iter().map(|argument| match argument.split_once('=') {
            Some((name, count)) if !count.contains('=') => {
                format!("{}={count}", shlex::try_quote(name).unwrap_or_default())
            }
            _ => shlex::try_quote(argument).unwrap_or_default().into(),
        });
        lines.push(format!(
            "To apply the counts: storm rebalance TOPOLOGY {}\n",
            quoted.collect::<Vec<_>>().join(" ")
        ));
    }
    lines.concat()
}

/// Whether a plan has so many external operators, such as cameras, that their rows would bury the others.
fn hides_external(problem: &Problem) -> bool {
    problem.document().operators.iter().filter(|one| one.external == Some(true)).count()
        > MAX_EXTERNAL
}

fn placement(problem: &Problem, plan: &Plan) -> String {
    let external = problem.document().operators.iter().filter(|one| one.external == Some(true));
    let hidden: HashSet<_> =
        external.map(|one| &one.name).filter(|name| plan.placement.contains_key(*name)).collect();
    let hidden = if hides_external(problem) { hidden } else { HashSet::new() };
    let loads = Loads::of(plan);
    let rows = plan.placement.iter().filter(|(operator, _)| !hidden.contains(operator)).map(
        |(operator, nodes)| {
            let mut sorted: Vec<_> = nodes.iter().collect();
            sorted.sort();
            let counted = |same: &[&String]| {
                if same.len() == 1 {
                    same[0].clone()
                } else {
                    format!("{} x{}", same[0], same.len())
                }
            };
            let nodes: Vec<_> = sorted.chunk_by(|a, b| a == b).map(counted).collect();
            let lines: Vec<_> = nodes.chunks(6).map(|line| line.join(", ")).collect();
            vec![
                operator.clone(),
                lines.join(",\n"),
                or_dash(loads.busiest(operator).map(percent)),
                or_dash(plan.buffers.get(operator).map(|buffer| buffer.messages.to_string())),
                or_dash(plan.buffers.get(operator).map(|buffer| format!("{:.3}", buffer.mb))),
            ]
        },
    );
    table(&["Operator", "Node", "Busy", "Buffer", "Buffer (MB)"], 2, rows)
        + &match hidden.len() {
            0 => String::new(),
            count => format!(
                "({count} external operators, and the nodes that run nothing else, are listed only by --json.)\n"
            ),
        }
}

pub fn percent(fraction: f64) -> String {
    format!("{:.*}%", usize::from(fraction < 0.0995), fraction * 100.0)
}

fn nodes(problem: &Problem, plan: &Plan) -> String {
    let loads = Loads::of(plan);
    let hides_external = hides_external(problem);
    let is_listed = |name: &str| {
        loads.is_used(name)
            && (!hides_external || loads.replicas_on(name).is_some() || loads.is_broken(name))
    };
    let rows = problem.document().nodes.iter().filter(|node| is_listed(&node.name)).map(|node| {
        let shares = NODE_RESOURCES
            .map(|(resource, _)| or_dash(loads.of_node(&node.name, resource).map(percent)));
        let replicas = loads.replicas_on(&node.name).map(|count| count.to_string());
        [node.name.clone(), or_dash(node.site.clone()), or_dash(replicas)]
            .into_iter()
            .chain(shares)
            .collect()
    });
    table(
        &[&["Node", "Site", "Replicas"][..], &NODE_RESOURCES.map(|(_, word)| word)].concat(),
        2,
        rows,
    )
}

fn shared_limits(plan: &Plan) -> String {
    let row = |usage: &Usage| {
        Some(vec![
            loads::label(usage)?,
            format!("{:.3}", usage.needed),
            or_dash(usage.utilisation.map(percent)),
        ])
    };
    table(
        &["Link or site", "Mbit/s", "Busy"],
        1,
        plan.utilisation.iter().filter(|usage| usage.node.is_none()).filter_map(row),
    )
}

fn sinks(plan: &Plan) -> String {
    if plan.latency_ms.is_none() {
        return String::new();
    }
    let each = plan.sinks.iter().map(|(name, latency)| (name.as_str(), *latency));
    let all = (plan.sinks.len() > 1).then_some(("(all sinks)", plan.latency_ms));
    let rows = each.chain(all).map(|(name, latency)| {
        [name.to_owned()].into_iter().chain(latency_cells(latency)).collect()
    });
    table(&["Latency (ms) at", "Mean", "+/-", "p50", "p95", "p99"], 1, rows)
}

fn verdict(plan: &Plan) -> String {
    let mut lines = Vec::new();
    if let Some((latency, parts)) = plan.latency_ms.zip(plan.breakdown_ms) {
        let [mean, running, waiting, wire, windows] =
            [latency.mean, parts.running, parts.waiting, parts.wire, parts.windows].map(ms);
        lines.push(format!("Predicted mean latency: {mean} ms ({running} running, {waiting} waiting, {wire} on the wire, {windows} in windows)."));
    }
    let ran = format!("Simulated {} events under the {} model", plan.simulation.events, plan.model);
    lines.push(match plan.simulation.ended {
        Ending::Saturated => "The plan cannot keep up, so it has no latency.".into(),
        Ending::WorkspaceTooSmall => {
            "No latency: the workspace is too small for so many messages in flight.".into()
        }
        Ending::Converged => format!("{ran}, until the 95% confidence interval was narrow enough."),
        Ending::Interrupted => format!("{ran}, until the time limit or Ctrl-C."),
        _ => format!("{ran}, until the event budget ended (see --events)."),
    });
    if let Some(cost) = plan.cost_ms.filter(|_| plan.feasible) {
        let bound = plan.lower_bound_ms.map_or(String::new(), |bound| {
            format!(
                "; no plan costs less than {bound:.3} ms, so it is at most {} from the best",
                percent((1.0 - bound / cost).max(0.001))
            )
        });
        lines.push(format!(
            "Closed-form cost: {cost:.3} ms{}.",
            if plan.optimal && plan.goal.is_none_or(|goal| goal.name == "mean") {
                ", proven optimal"
            } else {
                &bound
            }
        ));
    }
    if plan.search.as_ref().is_some_and(|search| search.interrupted) {
        lines.push("The search was interrupted: this is the best plan so far.".into());
    }
    lines.join("\n") + "\n"
}

/// What would change the latency, and why it may be wrong.
pub fn cautions(plan: &Plan) -> String {
    let outcome = |supposed: Supposed| match supposed.latency_ms {
        _ if supposed.saturates => "the plan saturates".into(),
        Some(latency) => {
            format!("the mean is {} +/- {} ms", ms(latency.mean), or_dash(latency.ci95.map(ms)))
        }
        None => supposed.estimate_ms.map_or("nothing is known".into(), |mean| {
            format!("the closed form puts the mean near {} ms", ms(mean))
        }),
    };
    let sensitivity = plan.sensitivity.map(|Sensitivity { percent, rates, work, .. }| {
        format!(
            "With rates {percent}% higher, {}. With {percent}% more work, {}.\n",
            outcome(rates),
            outcome(work)
        )
    });
    let cautions = plan.cautions.iter().map(|caution| format!("Caution: {}\n", caution.message));
    sensitivity.into_iter().chain(cautions).collect()
}

fn listed(heading: &str, lines: Vec<String>) -> String {
    if lines.is_empty() { String::new() } else { format!("{heading}\n  {}\n", lines.join("\n  ")) }
}

pub fn violations(plan: &Plan) -> String {
    let heading = match plan.status {
        Status::Infeasible => "The problem is infeasible. The least bad plan breaks these limits:",
        Status::NoneFound => "Feasible plan: none found. The least bad plan breaks these limits:",
        Status::BreaksLimits => "The plan breaks these limits:",
        _ => return String::new(),
    };
    let messages = plan.violations.iter().filter_map(|violation| violation.message.as_ref());
    listed(heading, messages.cloned().collect())
        + &listed("These alone leave no plan:", plan.conflict.iter().map(conflicting).collect())
}

/// One of the limits of a conflict.
pub fn conflicting(limit: &Limit) -> String {
    match limit.names.split_at(limit.names.len().min(8)) {
        ([only], _) if limit.of == "scenario" => format!("the scenario {only}"),
        (names, []) if limit.of == "scenario" => format!("the scenarios {}", names.join(", ")),
        ([only], _) => format!("`{}` of {} {only}", limit.key, limit.of),
        (names, []) => format!("`{}` of {}s {}", limit.key, limit.of, names.join(", ")),
        (names, more) => {
            format!("`{}` of {}s {} and {} more", limit.key, limit.of, names.join(", "), more.len())
        }
    }
}

/// The algorithm that found a plan.
pub fn origin(plan: &Plan) -> &'static str {
    plan.search.as_ref().map_or("given", |search| search.algorithm)
}

/// The first plan is the one that the others are measured against.
pub fn comparison(plans: &[&Plan]) -> String {
    let first = plans[0].latency_ms.map(|latency| latency.mean).filter(|&mean| mean > 0.0);
    let rows = plans.iter().map(|plan| {
        let limits = match (plan.violations.len(), plan.simulation.ended) {
            (0, _) => "kept".into(),
            (broken, Ending::Saturated) => format!("{broken} broken, saturated"),
            (broken, _) => format!("{broken} broken"),
        };
        let ratio = first
            .zip(plan.latency_ms)
            .map(|(first, latency)| format!("{:.2}x", latency.mean / first));
        let cost = plan
            .cost_ms
            .filter(|_| plan.model == "thesis" || plan.simulation.ended != Ending::Saturated);
        let last = [or_dash(cost.map(ms)), or_dash(ratio)];
        [origin(plan).into(), limits]
            .into_iter()
            .chain(latency_cells(plan.latency_ms))
            .chain(last)
            .collect()
    });
    table(
        &["Algorithm", "Limits", "Mean (ms)", "+/-", "p50", "p95", "p99", "Cost", "Relative"],
        2,
        rows,
    )
}
