//! Ranges, rules, deadlines, buffers, re-placement and what-if, each on a problem that can be worked by hand.

mod common;

use common::*;
use edgedag_host::plan::Status;
use edgedag_host::{Algorithm, Format, Goal, Model, Plan, Problem, Settings, Source};

const CHAIN: [&str; 2] = ["s, to: work", "work, to: sink"];

fn chain(nodes: &[&str], work: &str) -> Problem {
    problem(
        nodes,
        &["s, rate_per_s: 100, nodes: [a]", &format!("work, {work}"), "sink, nodes: [a]"],
        &CHAIN,
        "",
    )
}

fn thesis() -> Settings {
    settings(Model::Thesis, Algorithm::Auto)
}

fn from(problem: &Problem, running: &str, change: impl FnOnce(&mut Settings)) -> Plan {
    let mut settings = thesis();
    settings.start = Some(
        problem
            .read_running(&Source::new("plan.yaml", format!("placement: {{{running}}}").into()))
            .unwrap(),
    );
    change(&mut settings);
    problem.place(&settings, &()).unwrap()
}

fn moves(plan: &Plan) -> Vec<String> {
    let name = |node: &Option<String>| node.clone().unwrap_or("-".into());
    let moves = plan.change.iter().flat_map(|change| &change.moves);
    moves
        .map(|one| {
            format!(
                "{} {} {}{}",
                one.operator,
                name(&one.from),
                name(&one.to),
                if one.forced { "!" } else { "" }
            )
        })
        .collect()
}

#[test]
fn a_range_gets_the_replicas_that_the_load_needs() {
    let plan = place(
        &chain(&["a, cores: 16"], "instructions_m: 35, replicas: {min: 1, max: 8}"),
        Model::Thesis,
    );
    assert_eq!(plan.rebalance, ["-e", "work=4"]);
    for (keys, advice) in [
        (
            "replicas: {max: 3}",
            "3 cannot carry the load, so raise the `max` of `replicas` to at least 4",
        ),
        ("replicas: {max: 8}, tasks: 2", "2 cannot carry the load, so raise `tasks` to at least 4"),
    ] {
        let plan =
            place(&chain(&["a, cores: 16"], &format!("instructions_m: 35, {keys}")), Model::Thesis);
        assert_eq!((plan.status, plan.violations[0].nearest), (Status::Infeasible, Some(4.0)));
        assert!(messages(&plan)[0].ends_with(advice), "{:?}", messages(&plan));
    }
}

#[test]
fn a_hot_key_loads_the_first_replica() {
    let skewed = |work: &str| {
        let operators = ["s, rate_per_s: 100, arrivals: poisson", &format!("work, {work}")];
        problem(&["a, cores: 16"], &operators, &["s, to: work, grouping: fields, skew: 0.4"], "")
    };
    let plan = place(&skewed("instructions_m: 10, replicas: 3"), Model::Queued);
    let busy: Vec<_> = plan
        .utilisation
        .iter()
        .filter(|usage| usage.resource == "busy")
        .map(|usage| usage.needed)
        .collect();
    [0.6, 0.2, 0.2]
        .into_iter()
        .zip(busy)
        .for_each(|(expected, busy)| assert_near(busy, expected, 0.1));
    // Three M/D/1 queues, weighted by what each gets.
    assert_near(mean(&plan), 10.0 + 0.6 * 7.5 + 0.4 * 1.25, 2.0);
    assert_eq!(
        place(&skewed("instructions_m: 19, replicas: {max: 9}"), Model::Thesis).rebalance[1],
        "work=5"
    );
    let hopeless = place(&skewed("instructions_m: 30, replicas: {max: 9}"), Model::Thesis);
    assert!(messages(&hopeless)[0].contains("no number of replicas would do"));
}

#[test]
fn each_site_of_sources_gets_a_replica_nearby() {
    let nodes: Vec<_> =
        (0..12).map(|n| format!("n{n}, cores: 4, latency_in_ms: 20, site: site{n}")).collect();
    let operators = [
        "s, rate_per_s: 50, replicas: 5, min_sites: 5, nodes: [n1, n3, n5, n7, n9]",
        "work, instructions_m: 1, replicas: {max: 12}",
    ];
    let nodes: Vec<_> = nodes.iter().map(String::as_str).collect();
    let mut plan = place(
        &problem(&nodes, &operators, &["s, to: work, grouping: local_or_shuffle"], ""),
        Model::Thesis,
    );
    plan.placement["work"].sort();
    assert_eq!(plan.placement["work"], ["n1", "n3", "n5", "n7", "n9"]);
    assert_near(plan.cost_ms.unwrap(), 1.0, 0.01);
}

#[test]
fn rules_and_headroom_are_kept_and_checked() {
    let nodes = ["a", "b, mips: 2000, latency_in_ms: 9", "c, mips: 4000, latency_in_ms: 1"];
    let on = |keys: &str| {
        place(&chain(&nodes, &format!("instructions_m: 6, {keys}")), Model::Thesis).placement["work"].clone()
    };
    assert_eq!(on(""), ["c"]);
    assert_eq!(on("together: [sink]"), ["a"]);
    assert_eq!(on("apart: [sink], nodes: [a, b]"), ["b"]);
    assert!(on("replicas: 2, apart: [work]").contains(&"a".into()));
    let plan = simulate(&chain(&nodes, "apart: [sink]"), "s: a, work: a, sink: a", Model::Thesis);
    assert_eq!(
        messages(&plan),
        ["operator work: it must be apart from sink, and 1 replica is on a node that they share"]
    );

    let mut settings = thesis();
    settings.headroom = 0.5;
    assert_eq!(
        chain(&nodes[..2], "instructions_m: 6").place(&settings, &()).unwrap().placement["work"],
        ["b"]
    );
    let plan = chain(&nodes[..1], "instructions_m: 6").place(&settings, &()).unwrap();
    assert_eq!(messages(&plan)[0], "node a: its `mips` is at 60%, and the headroom allows 50%");
}

#[test]
fn contradictions_are_named() {
    for (work, cause) in [
        (
            "together: [s], apart: [s]",
            "`apart` keeps it from \"s\", and `together` rules put it with that",
        ),
        ("together: [s], nodes: [b]", "allow no node in common"),
        ("apart: [s], nodes: [a]", "both may only be on \"a\""),
        ("apart: [work], replicas: 3", "2 replica(s) would work"),
        ("min_sites: 2, replicas: 2", "`min_sites` can be at most 1"),
        ("min_sites: 3, replicas: 2", "`min_sites` must be a number from 0 to 2"),
        ("replicas: {min: 4, max: 2}", "`min` must be from 1 to `max`, which is 2"),
        ("replicas: {mni: 1, max: 2}", "did you mean \"min\""),
        ("replicas: 3, tasks: 2", "`tasks` must be at least 3"),
        ("apart: [wrok]", "did you mean \"work\""),
    ] {
        let operators = ["s, rate_per_s: 1, nodes: [a]", &format!("work, {work}"), "sink"];
        let error = read(&text(&["a, site: x", "b, site: x"], &operators, &CHAIN, "")).unwrap_err();
        assert!(error.starts_with("p.yaml:6:") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_deadline_below_the_bound_is_told_the_nearest_that_works() {
    let urgent = |ms: f64| {
        place(
            &chain(
                &["a", "b, mips: 4000, latency_in_ms: 2"],
                &format!("instructions_m: 8, deadline_ms: {ms}"),
            ),
            Model::Thesis,
        )
    };
    let plan = urgent(3.0);
    assert_eq!((plan.status, plan.violations[0].lower_bound), (Status::Infeasible, Some(4.0)));
    assert_near(plan.violations[0].nearest.unwrap(), 4.0, 0.1);
    assert!(urgent(plan.violations[0].nearest.unwrap()).feasible);
}

#[test]
fn messages_of_one_firing_do_not_wait_for_each_other() {
    let operators = ["s, rate_per_s: 10, out: 4", "work", "sink, in: 8, deadline_ms: 99"];
    let plan = place(&problem(&["a"], &operators, &CHAIN, ""), Model::Thesis);
    assert_near(plan.slowest_path[2].finish_ms, 50.0, 0.01);
    assert_near(mean(&plan), 50.0, 1.0);
}

#[test]
fn money_counts_traffic_on_links() {
    let nodes = [
        "a, site: x, max_operators: 1",
        "b, site: x, cost_per_hour: 2",
        "c, site: y, cost_per_hour: 1",
    ];
    let mut settings = thesis();
    settings.goal = Goal::Money;
    for (per_gb, node, price) in [(0.1, "c", 1.36), (1.0, "b", 2.0)] {
        let operators = ["s, rate_per_s: 100, message_bytes: 10000, nodes: [a]", "work"];
        let links = format!("links: [{{from: y, to: x, cost_per_gb: {per_gb}}}]");
        let plan = problem(&nodes, &operators, &CHAIN[..1], &links).place(&settings, &()).unwrap();
        assert_eq!((&*plan.placement["work"][0], plan.cost_per_hour), (node, Some(price)));
    }
}

#[test]
fn a_window_takes_memory_under_the_queued_model() {
    let nodes = ["a, memory_mb: 30", "b, latency_in_ms: 5"];
    let operators = ["s, rate_per_s: 100, message_bytes: 100000, nodes: [a]", "work, in: 500"];
    let problem = problem(&nodes, &operators, &CHAIN[..1], "");
    assert_eq!(place(&problem, Model::Thesis).placement["work"], ["a"]);
    let plan = place(&problem, Model::Queued);
    assert_eq!(plan.placement["work"], ["b"]);
    assert_eq!((plan.buffers["work"].messages, plan.buffers["work"].mb), (500, 50.0));
    let cramped = simulate(&problem, "s: a, work: a", Model::Queued);
    assert_eq!(messages(&cramped), ["node a: it needs 50 MB of memory and has 30, 20 short"]);
}

#[test]
fn replacement_moves_only_what_must_or_pays() {
    let nodes = ["a", "b, mips: 1010", "c, mips: 2000"];
    let problem = chain(&nodes, "instructions_m: 8");
    assert_eq!(
        moves(&from(&problem, "s: a, work: gone, retired: a", |s| s.max_moves = Some(0))),
        ["work gone c!", "sink - a!"]
    );
    let plan = from(&problem, "s: a, work: a, sink: a", |_| ());
    assert_eq!(
        (moves(&plan), plan.change.unwrap().gain_percent),
        (vec!["work a c".into()], Some(50.0))
    );

    let slight = chain(&nodes[..2], "instructions_m: 8");
    assert!(moves(&from(&slight, "s: a, work: a, sink: a", |_| ())).is_empty());
    assert_eq!(
        moves(&from(&slight, "s: a, work: a, sink: a", |s| s.min_gain = 0.005)),
        ["work a b"]
    );
    let overloaded = chain(&nodes[..2], "instructions_m: 10.05");
    assert_eq!(moves(&from(&overloaded, "s: a, work: a, sink: a", |_| ())), ["work a b"]);
    assert!(!from(&overloaded, "s: a, work: a, sink: a", |s| s.max_moves = Some(0)).feasible);
    let growing = chain(&["a, cores: 4"], "instructions_m: 15, replicas: {max: 4}");
    assert_eq!(moves(&from(&growing, "s: a, work: a, sink: a", |_| ())), ["work - a"]);
}

#[test]
fn a_gain_is_measured_against_what_a_plan_can_change() {
    let windowed = chain(&["a", "c, mips: 2000"], "instructions_m: 8, in: 1000");
    let change = from(&windowed, "s: a, work: a, sink: a", |_| ()).change.unwrap();
    assert_eq!((change.value_before, change.gain_percent), (Some(8.0), Some(50.0)));
}

#[test]
fn a_count_pays_for_the_wait_that_it_adds_to_a_window() {
    let plan = place(
        &chain(&["a, cores: 8"], "instructions_m: 150, in: 10, replicas: {max: 8}"),
        Model::Thesis,
    );
    // Two are needed, and the second adds 9 / (2 * 100) seconds.
    assert_eq!((plan.placement["work"].len(), plan.goal.unwrap().value), (2, 195.0));
}

#[test]
fn state_and_restarts_price_a_move() {
    let moved = |state_mb: u32, restart_s: u64| {
        let problem =
            chain(&["a", "c, mips: 2000"], &format!("instructions_m: 8, state_mb: {state_mb}"));
        let plan = from(&problem, "s: a, work: a, sink: a", |s| {
            s.restart = std::time::Duration::from_secs(restart_s)
        });
        plan.change.filter(|change| change.voluntary == 1).map(|change| change.interruption_s)
    };
    // The move gains 4 ms, which over an hour pays for a pause of 5.3 s.
    assert_eq!(
        [moved(500, 0), moved(700, 0), moved(0, 5), moved(0, 6)],
        [Some(4.0), None, Some(5.0), None]
    );
}

#[test]
fn what_if_answers_all_three_questions() {
    let problem = chain(&["a", "c, mips: 2000, latency_in_ms: 1"], "instructions_m: 8");
    let answers = problem
        .what_if(&problem.placement_of(&place(&problem, Model::Thesis)).unwrap(), &thesis(), &())
        .unwrap();
    assert_eq!((answers.value, answers.growth_factor), (Some(5.0), Some(2.5)));
    assert_eq!(answers.breaks_first.unwrap().owner(), "node c");
    let losses: Vec<_> = answers
        .losses
        .iter()
        .map(|loss| (&*loss.node, loss.stranded.len(), loss.increase_percent))
        .collect();
    assert_eq!(losses, [("a", 2, None), ("c", 0, Some(60.0))]);
    let best = &answers.upgrades[0];
    assert_eq!(
        (&*best.doubled.owner(), best.doubled.resource, best.gain_percent),
        ("node c", "mips", Some(40.0))
    );
}

#[test]
fn every_format_keeps_the_requirements() {
    let work = "replicas: {min: 2, max: 4}, tasks: 3, state_mb: 2.5, deadline_ms: 90, together: [s], apart: [sink], min_sites: 1";
    let operators = ["s, rate_per_s: 1", &format!("work, {work}"), "sink, priority: 2"];
    let streams = ["s, to: work, grouping: fields, skew: 0.25", CHAIN[1]];
    let original = problem(
        &["a, site: x, cost_per_hour: 0.5", "b"],
        &operators,
        &streams,
        "links: [{from: a, to: b, cost_per_gb: 0.09}]",
    );
    for format in [Format::Json, Format::Yaml, Format::Postcard] {
        assert_eq!(
            Problem::read(&Source::new("p", original.to_bytes(format))).unwrap().document(),
            original.document()
        );
    }
}
