//! A plan's applications, scenarios, standbys and counted resources.

use super::{latency_cells, listed, ms, or_dash, percent, table};
use edgedag_host::plan::{Loss, Usage};
use edgedag_host::{Plan, counted, some_of};

/// The limits of nodes that only some problems have.
pub(super) fn further_limits(plan: &Plan) -> String {
    let row = |usage: &Usage| {
        let name = usage.name.as_deref().or((usage.resource == "max_watts").then_some("watts"))?;
        let [needed, available] = [Some(usage.needed), usage.available].map(|amount| {
            or_dash(amount.map(|amount| edgedag_host::significant(amount).to_string()))
        });
        Some(vec![
            usage.node.clone()?,
            name.into(),
            needed,
            available,
            or_dash(usage.utilisation.map(percent)),
        ])
    };
    table(
        &["Node", "Resource", "Taken", "Limit", "Used"],
        2,
        plan.utilisation.iter().filter_map(row),
    )
}

pub(super) fn applications(plan: &Plan) -> String {
    let rows = plan.applications.iter().map(|one| {
        let fate = match (one.admitted, one.evicted) {
            (true, _) => "admitted",
            (_, true) => "evicted",
            _ => "left out",
        };
        [one.name.clone(), fate.into()].into_iter().chain(latency_cells(one.latency_ms)).collect()
    });
    table(&["Application", "Status", "Mean (ms)", "+/-", "p50", "p95", "p99"], 2, rows)
}

/// What each application that is left out has lacked.
pub fn refusals(plan: &Plan) -> String {
    let left_out = plan.applications.iter().filter(|one| !one.admitted).map(|one| {
        let lacked: Vec<_> = one.lacked.iter().filter_map(|usage| usage.message.clone()).collect();
        let heading = format!(
            "The application {} is {}.",
            one.name,
            if one.evicted { "evicted" } else { "left out" }
        );
        match lacked.is_empty() {
            true => heading + "\n",
            false => {
                listed(&(heading + " The least bad plan with it breaks these limits:"), lacked)
            }
        }
    });
    left_out.collect()
}

pub(super) fn scenarios(plan: &Plan) -> String {
    let rows = plan.scenarios.iter().map(|one| {
        let fullest = one.fullest.as_ref();
        let what = fullest.map(|usage| format!("{}, `{}`", usage.owner(), usage.resource));
        let first =
            [one.name.clone(), if one.feasible { "kept" } else { "broken" }.into(), or_dash(what)];
        let used = or_dash(fullest.and_then(|usage| usage.utilisation).map(percent));
        first.into_iter().chain([used]).chain(latency_cells(one.latency_ms)).collect()
    });
    table(
        &["Scenario", "Limits", "Fullest", "Used", "Mean (ms)", "+/-", "p50", "p95", "p99"],
        3,
        rows,
    )
}

pub(super) fn standbys(plan: &Plan) -> String {
    let (excused, others): (Vec<&Loss>, Vec<_>) = plan.losses.iter().partition(|loss| loss.excused);
    let rows = others.iter().map(|loss| {
        let targets = loss.moves_to.iter().map(|(node, &count)| match count {
            1 => node.clone(),
            _ => format!("{node} x{count}"),
        });
        let targets = or_dash(Some(some_of(targets)).filter(|names| !names.is_empty()));
        let limits = if loss.survived { "kept" } else { "broken" };
        vec![loss.lost.clone(), targets, limits.into(), or_dash(loss.cost_ms.map(ms))]
    });
    let reasons = excused
        .iter()
        .map(|loss| format!("{} ({})", loss.lost, loss.stranded.as_deref().unwrap_or_default()));
    let excuses = match excused.len() {
        0 => String::new(),
        count => format!(
            "Excused, as an operator there can run nowhere else: {}, of {}.\n",
            counted(count, "loss"),
            some_of(reasons)
        ),
    };
    super::paragraphs([
        table(&["Without", "Standby moves to", "Limits", "Cost (ms)"], 3, rows),
        excuses,
    ])
}
