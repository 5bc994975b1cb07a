//! Requirements get all that a plain problem gets: the same search, threads, proofs and conflicts.

mod common;

use common::*;
use edgedag_host::plan::Status;
use edgedag_host::{Algorithm, Format, Goal, Model, Plan, Problem, Recipe, Source};

/// A fog problem, in which one operator gets further keys.
fn fog(
    operators: usize,
    nodes: usize,
    change: impl FnOnce(&mut [edgedag_host::document::Operator]),
) -> Problem {
    let mut document =
        Recipe::fog(operators as _, nodes as _).generate().unwrap().document().clone();
    change(&mut document.operators);
    Problem::new(document).unwrap()
}

fn conflict(plan: &Plan) -> Vec<String> {
    plan.conflict
        .iter()
        .map(|limit| format!("{} of {}", limit.key, limit.names.join(" ")))
        .collect()
}

#[test]
fn a_deadline_that_never_binds_changes_neither_the_plan_nor_the_bound() {
    let slack = fog(120, 60, |operators| operators.last_mut().unwrap().deadline_ms = Some(1e6));
    for model in MODELS {
        let settings = settings(model, Algorithm::Auto);
        let [plain, timed] =
            [&fog(120, 60, |_| ()), &slack].map(|problem| problem.place(&settings, &()).unwrap());
        assert_eq!(
            (timed.placement, timed.lower_bound_ms),
            (plain.placement, plain.lower_bound_ms)
        );
    }
}

#[test]
fn exact_proves_a_plan_with_rules_among_millions() {
    let mut exact = settings(Model::Thesis, Algorithm::Exact);
    let free = fog(12, 8, |_| ()).place(&exact, &()).unwrap();
    let apart = fog(12, 8, |operators| {
        let names: Vec<_> = operators.iter().map(|operator| operator.name.clone()).collect();
        for operator in operators.iter_mut().filter(|operator| operator.nodes.is_none()).take(3) {
            let is_beside =
                |name: &&String| free.placement[*name] == free.placement[&operator.name];
            operator.apart = Some(names.iter().filter(is_beside).cloned().collect());
        }
    });
    let proven = apart.place(&exact, &()).unwrap();
    assert!(proven.optimal && proven.cost_ms > free.cost_ms, "{:?}", proven.status);
    assert_eq!(proven.lower_bound_ms, proven.cost_ms);
    (exact.algorithm, exact.evaluations) = (Algorithm::Auto, Some(300_000));
    assert!(apart.place(&exact, &()).unwrap().cost_ms >= proven.cost_ms);
}

#[test]
fn threads_never_change_a_plan_for_any_goal_and_evaluations_are_kept() {
    let problem = fog(30, 12, |operators| operators.last_mut().unwrap().deadline_ms = Some(400.0));
    for goal in [Goal::Mean, Goal::SlowestPath, Goal::Nodes, Goal::P95] {
        let mut settings = settings(Model::Queued, Algorithm::Auto);
        (settings.goal, settings.evaluations, settings.headroom) = (goal, Some(8_000), 0.1);
        let alone = problem.place(&settings, &()).unwrap();
        settings.threads = 3;
        assert_eq!(problem.place(&settings, &()).unwrap().placement, alone.placement, "{goal:?}");
        assert!(alone.search.unwrap().evaluations <= 8_400, "{goal:?}");
    }
}

#[test]
fn a_large_graph_keeps_its_rules_after_few_moves_on_any_number_of_threads() {
    let problem = fog(520, 300, |operators| {
        for nth in (200..300).step_by(2) {
            operators[nth].apart = Some(vec![operators[nth + 1].name.clone()]);
        }
    });
    let mut settings = settings(Model::Thesis, Algorithm::Auto);
    settings.evaluations = Some(5_000);
    let alone = problem.place(&settings, &()).unwrap();
    assert!(alone.feasible, "{:?}", alone.violations);
    settings.threads = 2;
    assert_eq!(problem.place(&settings, &()).unwrap().placement, alone.placement);
}

/// A local chain of four operators with `replicas` each, on 24 equal nodes at three sites.
fn chain(replicas: u32, keys: [&str; 4]) -> Problem {
    let nodes: Vec<_> =
        (0..24).map(|nth| format!("n{nth}, cores: 8, site: s{}", nth / 8)).collect();
    let rate = format!("rate_per_s: {}, arrivals: poisson", 300 * replicas);
    let named = ["a", "b", "c", "d"].into_iter().zip([&rate, "", "", ""]).zip(keys);
    let operators = named.map(|((name, rate), keys)| {
        [name, &format!("replicas: {replicas}, instructions_m: 1"), rate, keys]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(", ")
    });
    let operators: Vec<_> = operators.collect();
    let streams = ["a, to: b", "b, to: c", "c, to: d"]
        .map(|ends| format!("{ends}, grouping: local_or_shuffle"));
    let [nodes, operators, streams] = [&nodes[..], &operators, &streams]
        .map(|all| Vec::from_iter(all.iter().map(String::as_str)));
    problem(
        &nodes,
        &operators,
        &streams,
        "links: [{from: s0, to: s1, latency_ms: 8}, {from: s0, to: s2, latency_ms: 11}]",
    )
}

#[test]
fn chains_are_spread_over_all_sites_or_packed_as_rules_and_goals_demand() {
    let mut settings = settings(Model::Queued, Algorithm::Auto);
    (settings.evaluations, settings.events) = (Some(2_000), Some(50_000));
    let spread = chain(24, ["apart: [a]", "", "together: [d]", "deadline_ms: 6"]);
    assert!(spread.place(&settings, &()).unwrap().feasible);
    settings.goal = Goal::Nodes;
    let packed =
        chain(48, ["max_per_site: 16", "", "", "deadline_ms: 6"]).place(&settings, &()).unwrap();
    assert!(packed.feasible && packed.goal.unwrap().value <= 12.0, "{:?}", packed.goal);
}

#[test]
fn too_few_sites_for_a_rule_are_proven_at_once() {
    let plan = chain(4, ["", "max_per_site: 1", "", ""])
        .place(&settings(Model::Thesis, Algorithm::Exact), &())
        .unwrap();
    assert_eq!(
        (plan.status, conflict(&plan)),
        (Status::Infeasible, vec!["max_per_site of b".into()])
    );
}

#[test]
fn a_conflict_is_named_with_headroom_too_and_may_hold_rules() {
    let text = |detect: &str| {
        format!(
            "nodes:
  - {{name: gate, mips: 1000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1}}
  - {{name: vm, mips: 9000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}}
operators:
  - {{name: camera, rate_per_s: 20, message_bytes: 20000, nodes: [gate]}}
  - {{name: detect, instructions_m: 1, {detect}}}
streams: [{{from: camera, to: detect}}]"
        )
    };
    for (detect, cause) in
        [("nodes: [vm]", "nodes of camera detect"), ("apart: [camera]", "apart of detect")]
    {
        let problem = Problem::read(&Source::new("problem.yaml", text(detect).into())).unwrap();
        let mut settings = settings(Model::Queued, Algorithm::Auto);
        let without = problem.place(&settings, &()).unwrap();
        settings.headroom = 0.05;
        let with = problem.place(&settings, &()).unwrap();
        assert_eq!((with.status, conflict(&with)), (Status::Infeasible, conflict(&without)));
        assert!(conflict(&with).contains(&cause.into()), "{:?}", conflict(&with));
        assert!(conflict(&with).contains(&"bandwidth_out_mbps of gate".into()));
    }
}

#[test]
fn max_per_site_spreads_replicas_and_survives_postcard() {
    let nodes = [
        "a, mips: 9000, cores: 8, site: x",
        "b, mips: 9000, cores: 8, site: x",
        "c, mips: 1000, cores: 8, site: y",
    ];
    let with = |most: u32| {
        let work = format!("work, instructions_m: 1, replicas: 4, max_per_site: {most}");
        let stated =
            problem(&nodes, &["s, rate_per_s: 100, nodes: [a]", &work], &["s, to: work"], "");
        let stored =
            Problem::read(&Source::new("problem.postcard", stated.to_bytes(Format::Postcard)))
                .unwrap();
        stored.place(&settings(Model::Thesis, Algorithm::Auto), &()).unwrap()
    };
    let at_y = |plan: &Plan| plan.placement["work"].iter().filter(|&node| node == "c").count();
    assert_eq!([4, 3, 2].map(|most| at_y(&with(most))), [0, 1, 2]);
    let impossible = with(1);
    assert_eq!(
        (impossible.status, impossible.violations[0].resource),
        (Status::Infeasible, "max_per_site")
    );
    assert_eq!(conflict(&impossible), ["max_per_site of work"]);
}

#[test]
fn a_job_with_no_time_left_simulates_only_until_it_has_a_latency() {
    let problem = fog(20, 12, |_| ());
    let mut settings = settings(Model::Queued, Algorithm::Auto);
    (settings.events, settings.precision) = (None, 0.0);
    let unhurried = problem.place(&settings, &()).unwrap();
    settings.finish_by = Some(std::time::Instant::now());
    let hurried = problem.place(&settings, &()).unwrap();
    assert_eq!(hurried.simulation.ended, edgedag_host::plan::Ending::Interrupted);
    assert!(hurried.latency_ms.is_some());
    assert!(2 * hurried.simulation.events < unhurried.simulation.events);
    assert!(100 * hurried.search.unwrap().evaluations < unhurried.search.unwrap().evaluations);

    settings.events = Some(300_000);
    assert_eq!(problem.place(&settings, &()).unwrap().simulation.events, 300_000);
}
