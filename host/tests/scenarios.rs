//! One plan for several scenarios, and the trade-off between latency and its price.

mod common;

use common::{MODELS, messages, place, problem, read, settings, simulate, text};
use edgedag_host::plan::Status;
use edgedag_host::{Algorithm, Goal, Problem};

const NODES: [&str; 3] = [
    "gate, site: road, max_operators: 0",
    "near, site: road, cost_per_hour: 1",
    "far, site: hall, mips: 4000, cost_per_hour: 0.5",
];
const LINKS: &str = "links: [{from: road, to: hall, latency_ms: 20, bandwidth_mbps: 10}]\n";

/// The work takes 10 ms on `near`, and 20 + 1 + 2.5 ms on `far`. It takes 40% of `near`.
fn operators(work: &str) -> [String; 2] {
    [
        "s, rate_per_s: 40, message_bytes: 1250, nodes: [gate], external: true".into(),
        format!("work, instructions_m: 10, nodes: [near, far], {work}"),
    ]
}

fn try_with(work: &str, scenarios: &str) -> Result<Problem, String> {
    let (operators, rest) = (operators(work), format!("{LINKS}scenarios: [{scenarios}]"));
    read(&text(&NODES, &[&operators[0], &operators[1]], &["s, to: work"], &rest))
}

fn with(work: &str, scenarios: &str) -> Problem {
    try_with(work, scenarios).unwrap()
}

#[test]
fn the_plan_keeps_every_limit_and_deadline_in_every_scenario() {
    for (work, scenario, node) in [
        ("", "rate_factor: 2", "near"),
        ("", "rate_factor: 3", "far"),
        ("", "rate_factor: {s: 3}", "far"),
        ("", "rate_factor: 0", "near"),
        ("", "speed_factor: {near: 0.3}", "far"),
        ("", "bandwidth_factor: {near: 0.001}, rate_factor: 2.4", "near"),
        ("deadline_ms: 24", "speed_factor: {near: 0.41}", "far"),
    ] {
        let plan = place(&with(work, &format!("{{name: then, {scenario}}}")), MODELS[0]);
        assert_eq!(
            (&*plan.placement["work"][0], plan.status),
            (node, Status::Optimal),
            "{scenario}"
        );
    }
}

#[test]
fn the_plan_gives_each_ones_latency_and_fullest_resource() {
    let plan = place(
        &with(
            "",
            "{name: rush, rate_factor: 3}, {name: rain, bandwidth_factor: {\"hall->road\": 0.1}}",
        ),
        MODELS[1],
    );
    let outcomes = plan.scenarios.iter().map(|one| {
        let fullest = one.fullest.as_ref().unwrap();
        (&*one.name, one.latency_ms.unwrap().mean.round(), fullest.utilisation)
    });
    assert_eq!(
        outcomes.collect::<Vec<_>>(),
        [("rush", 24.0, Some(0.3)), ("rain", 33.0, Some(0.4))]
    );
}

#[test]
fn a_weight_makes_a_scenario_count_in_the_goal() {
    for (weight, node, value) in [(0.0, "near", 10.0), (1.0, "near", 17.5), (19.0, "far", 23.5)] {
        let problem =
            with("", &format!("{{name: hot, speed_factor: {{near: 0.4}}, weight: {weight}}}"));
        let plan = place(&problem, MODELS[0]);
        assert_eq!(plan.placement["work"], [node]);
        common::assert_near(plan.goal.unwrap().value, value, 0.1);
    }
}

#[test]
fn what_breaks_in_a_scenario_is_named_with_it() {
    let problem = with("", "{name: calm, rate_factor: 0.5}, {name: rush, rate_factor: 20}");
    let given = simulate(&problem, "s: [gate], work: [far]", MODELS[0]);
    assert_eq!(
        messages(&given)[0],
        "in scenario rush, node far: it needs 8000 MIPS and has 4000, 4000 short"
    );
    assert_eq!(given.scenarios.iter().map(|one| one.feasible).collect::<Vec<_>>(), [true, false]);
    let plan = place(&problem, MODELS[0]);
    assert_eq!(
        (plan.status, &plan.conflict[0].names),
        (Status::Infeasible, &vec!["rush".to_owned()])
    );

    let problem = with("", "{name: rush, rate_factor: 2}");
    let placement = problem.placement_of(&place(&problem, MODELS[0])).unwrap();
    let answers = problem.what_if(&placement, &settings(MODELS[0], Algorithm::Auto), &()).unwrap();
    assert_eq!(answers.growth_factor, Some(1.25));
    assert!(
        answers.breaks_first.unwrap().message.unwrap().starts_with("in scenario rush, node near")
    );
}

#[test]
fn an_unknown_target_or_a_bad_factor_is_named_with_its_place() {
    for (keys, cause) in [
        ("rate_factor: {z: 2}", "unknown source \"z\""),
        ("rate_factor: {work: 2}", "\"work\" has no `rate_per_s`, so it is no source"),
        ("rate_factor: -1", "`rate_factor` must be a number from 0"),
        ("rate_factor: [2]", "`rate_factor` must be a finite number"),
        ("speed_factor: {naer: 2}", "unknown node \"naer\"; did you mean \"near\"?"),
        ("speed_factor: {near: 0}", "`speed_factor` must be a number from 0.001"),
        ("bandwidth_factor: {\"road -> hal\": 2}", "did you mean \"road -> hall\"?"),
        ("rate_factor: 2, weight: -1", "`weight` must be a number from 0"),
    ] {
        let error = try_with("", &format!("{{name: then, {keys}}}")).unwrap_err();
        assert!(error.starts_with("p.yaml:11:") && error.contains(cause), "{error}");
    }
    let many: Vec<_> = (0..33).map(|nth| format!("{{name: s{nth}, rate_factor: 1}}")).collect();
    assert!(try_with("", &many.join(", ")).unwrap_err().contains("more than 32 scenarios"));
    assert!(place(&with("", &many[..32].join(", ")), MODELS[0]).feasible);
}

#[test]
fn the_frontier_has_each_plan_that_no_other_beats_and_a_limit_on_the_mean_picks_one() {
    let nodes = [
        NODES[0],
        NODES[1],
        NODES[2],
        "worse, site: hall, cost_per_hour: 0.7",
        "best, site: road, mips: 2000, cost_per_hour: 3",
    ];
    let [source, _] = operators("");
    let problem = problem(&nodes, &[&source, "work, instructions_m: 10"], &["s, to: work"], LINKS);
    let mut settings = settings(MODELS[0], Algorithm::Auto);
    let frontier = problem.frontier(&settings, 10, &()).unwrap();
    let points =
        frontier.points.iter().map(|point| (&*point.plan.placement["work"][0], point.value));
    assert_eq!(points.collect::<Vec<_>>(), [("best", 3.0), ("near", 1.0), ("far", 0.5)]);
    assert!(frontier.complete && !problem.frontier(&settings, 2, &()).unwrap().complete);
    for point in frontier.points {
        (settings.goal, settings.max_mean_ms) = (Goal::Money, Some(point.mean_ms));
        assert_eq!(problem.place(&settings, &()).unwrap().placement, point.plan.placement);
    }
    settings.max_mean_ms = Some(1.0);
    assert_eq!(
        messages(&problem.place(&settings, &()).unwrap()),
        ["the plan: its mean is 5.01 ms, and may be at most 1"]
    );
}
