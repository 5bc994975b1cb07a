//! No plan says what its own simulation refutes, and each says when its figures cannot be trusted.

mod common;

use common::*;
use edgedag_host::plan::Status;
use edgedag_host::{Model, Plan, Problem, Settings, Source};

const ROOMY: &str = "n, cores: 64";

fn stock(problem: &Problem) -> Plan {
    problem.place(&Settings::default(), &()).unwrap()
}

fn cautions(plan: &Plan) -> Vec<(&str, Option<&str>)> {
    plan.cautions.iter().map(|caution| (caution.kind, caution.operator.as_deref())).collect()
}

fn queue(rate_per_s: f64, keys: &str) -> Problem {
    let source = format!("s, rate_per_s: {rate_per_s}, arrivals: poisson");
    problem(
        &[ROOMY],
        &[&source, &format!("work, instructions_m: 10, {keys}")],
        &["s, to: work"],
        "",
    )
}

fn replace(problem: &Problem, running: &str) -> Plan {
    let source = Source::new("running.yaml", format!("placement: {{{running}}}").into());
    let mut settings = Settings::default();
    settings.start = Some(problem.read_running(&source).unwrap());
    problem.place(&settings, &()).unwrap()
}

#[test]
fn independent_senders_do_not_deal_in_step() {
    for targets in [&["work"][..], &["w0", "w1", "w2", "w3"]] {
        let replicas = 4 / targets.len();
        let senders = (0..50).map(|nth| format!("s{nth}, rate_per_s: 2, routing: round_robin"));
        let workers =
            targets.iter().map(|name| format!("{name}, instructions_m: 20, replicas: {replicas}"));
        let operators: Vec<_> = senders.chain(workers).collect();
        let streams: Vec<_> = (0..50)
            .flat_map(|nth| targets.iter().map(move |to| format!("s{nth}, to: {to}")))
            .collect();
        let [operators, streams] =
            [&operators, &streams].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
        let plan = stock(&problem(&[ROOMY], &operators, &streams, ""));
        assert_near(mean(&plan), plan.cost_ms.unwrap(), 8.0);
    }
}

#[test]
fn the_closed_form_tells_keys_from_turns_and_follows_filters_and_bursts() {
    let cases = [
        ("rate_per_s: 100", "instructions_m: 21, replicas: 3", "shuffle"),
        ("rate_per_s: 100", "instructions_m: 21, replicas: 3", "fields"),
        ("rate_per_s: 100, arrivals: poisson", "instructions_m: 28, replicas: 4", "shuffle"),
        ("rate_per_s: 100, arrivals: poisson", "instructions_m: 28, replicas: 4", "fields"),
        ("rate_per_s: 100, out: 0.2", "instructions_m: 35", "shuffle"),
        ("rate_per_s: 10, arrivals: poisson, out: 5", "instructions_m: 14", "shuffle"),
    ];
    for (source, work, grouping) in cases {
        let operators = [format!("s, {source}"), format!("work, {work}")];
        let stream = format!("s, to: work, grouping: {grouping}");
        let plan = place(
            &problem(&[ROOMY], &[&operators[0], &operators[1]], &[&stream], ""),
            Model::Queued,
        );
        assert_near(plan.cost_ms.unwrap(), mean(&plan), 7.0);
    }
}

#[test]
fn keyed_replicas_are_not_moved_to_where_they_would_queue() {
    let keyed = problem(
        &["gate, cores: 3", "fog, mips: 3000, cores: 3, latency_in_ms: 22"],
        &["s, rate_per_s: 100, nodes: [gate]", "op, instructions_m: 24, replicas: 3"],
        &["s, to: op, grouping: fields"],
        "",
    );
    assert!(replace(&keyed, "s: gate, op: [fog, fog, fog]").change.unwrap().moves.is_empty());
}

#[test]
fn the_closed_form_follows_bursts_and_queues_from_one_replica_to_the_next() {
    let cases = [
        // Each message of a burst blocks those behind it, also one operator later.
        ("rate_per_s: 1, out: 20", "blocking_ms: 10", "blocking_ms: 0", 105.0),
        ("rate_per_s: 1, out: 20", "blocking_ms: 0", "blocking_ms: 10", 105.0),
        // In a tandem of constant times, only the slowest has a wait (Friedman, 1965).
        ("rate_per_s: 80, arrivals: poisson", "instructions_m: 10", "instructions_m: 9", 39.0),
        ("rate_per_s: 80, arrivals: poisson", "instructions_m: 9", "instructions_m: 10", 39.0),
    ];
    for (source, first, second, mean_ms) in cases {
        let operators = [&*format!("s, {source}"), &format!("a, {first}"), &format!("b, {second}")];
        let plan = stock(&problem(&[ROOMY], &operators, &["s, to: a", "a, to: b"], ""));
        assert_near(plan.cost_ms.unwrap(), mean_ms, 1.0);
    }
}

#[test]
fn the_steps_of_a_periodic_flow_hardly_wait_for_each_other_at_a_core() {
    let operators = ["s, rate_per_s: 35", "a, instructions_m: 10", "b, instructions_m: 10"];
    let plan = stock(&problem(&["n"], &operators, &["s, to: a", "a, to: b"], ""));
    assert_near(plan.cost_ms.unwrap(), mean(&plan), 8.0);
}

#[test]
fn streams_that_take_turns_reach_a_join_in_step() {
    let operators = ["s, rate_per_s: 100, routing: round_robin", "pair, join: true"];
    let plan = stock(&problem(&["n"], &operators, &["s, to: pair", "s, to: pair"], ""));
    assert_near(mean(&plan), 5.0, 2.0);
}

/// On one core, the two copies of each message always meet, which the closed form takes for chance.
fn twins(keys: &str) -> Problem {
    let operators = [
        "s, rate_per_s: 5, routing: broadcast",
        &format!("a, instructions_m: 10, {keys}"),
        "b, instructions_m: 20",
    ];
    problem(&["n"], &operators, &["s, to: a", "s, to: b"], "")
}

#[test]
fn a_deadline_that_the_simulation_refutes_is_missed_and_the_operator_is_named() {
    let plan = stock(&twins("deadline_ms: 15"));
    assert_eq!((plan.status, plan.violations[0].needed), (Status::NoneFound, 20.0));
    assert_eq!(cautions(&plan), [("closed_form_differs", Some("b"))]);
    let promised = plan.violations[0].nearest.unwrap();
    assert!(stock(&twins(&format!("deadline_ms: {promised}"))).feasible);
}

#[test]
fn a_gain_that_the_simulation_refutes_moves_nothing() {
    let twins = problem(
        &["gate", "fog, cores: 2, latency_in_ms: 6"],
        &[
            "s, rate_per_s: 5, routing: broadcast, nodes: [gate]",
            "a, instructions_m: 10, together: [b]",
            "b, instructions_m: 10",
        ],
        &["s, to: a", "s, to: b"],
        "",
    );
    let plan = replace(&twins, "s: gate, a: fog, b: fog");
    assert!(plan.change.as_ref().unwrap().moves.is_empty() && !plan.optimal);
    assert_near(mean(&plan), 16.0, 0.1);
}

#[test]
fn what_the_closed_form_overrates_is_neither_a_missed_deadline_nor_the_base_of_a_gain() {
    // A periodic flow never waits, but near saturation the closed form leaves room for jitter.
    let steady = |keys: &str| {
        let operators =
            ["s, rate_per_s: 96, nodes: [slow]", &format!("work, instructions_m: 10, {keys}")];
        problem(&["slow", "fast, mips: 2000, latency_in_ms: 4"], &operators, &["s, to: work"], "")
    };
    let pinned = stock(&steady("nodes: [slow], deadline_ms: 11"));
    assert!(pinned.cost_ms > Some(11.0) && pinned.conflict.is_empty());
    assert_eq!(pinned.status, Status::Feasible);
    let change = replace(&steady("replicas: 1"), "s: slow, work: slow").change.unwrap();
    assert_eq!((change.value_before, change.gain_percent), (Some(10.0), Some(10.0)));
}

#[test]
fn windows_whose_messages_are_dealt_in_turn_are_seldom_empty() {
    assert!(!stock(&queue(100.0, "replicas: 6, window_ms: 100, blocking_ms: 110")).feasible);
}

#[test]
fn a_deadline_counts_the_wait_for_a_partner_unless_both_stem_from_one_message() {
    let joined = |streams: &[&str]| {
        let operators = [
            "a, rate_per_s: 10, arrivals: poisson, routing: broadcast",
            "b, rate_per_s: 10, arrivals: poisson",
            "step, instructions_m: 2",
            "pair, join: true, deadline_ms: 10",
        ];
        stock(&problem(&[ROOMY], &operators, streams, ""))
    };
    let apart = joined(&["a, to: pair", "b, to: step", "step, to: pair"]);
    assert!(!apart.feasible);
    assert_near(apart.violations[0].needed, mean(&apart), 15.0);
    assert!(joined(&["a, to: pair", "a, to: step", "step, to: pair"]).feasible);
}

#[test]
fn a_deadline_on_a_percentile_goes_by_the_simulation() {
    // Half loaded, M/D/1 has a mean of 15 ms, and 99% of its messages take up to 43.4 ms.
    let with = |keys: &str| stock(&queue(50.0, keys));
    assert!(with("deadline_ms: 40").feasible);
    let missed = with("deadline_ms: 40, deadline_percentile: 99");
    assert_near(missed.violations[0].needed, 43.4, 4.0);
    assert!(with("deadline_ms: 46, deadline_percentile: 99").feasible);
    let error = read(&text(
        &["n"],
        &["s, rate_per_s: 1", "t, deadline_percentile: 100"],
        &["s, to: t"],
        "",
    ));
    assert!(error.unwrap_err().starts_with("p.yaml:5:"));
}

#[test]
fn a_saturated_plan_promises_no_deadline_and_no_command() {
    let plan = stock(&queue(300.0, "deadline_ms: 20, replicas: {min: 1, max: 2}"));
    assert!(plan.rebalance.is_empty() && !messages(&plan).concat().contains("would meet"));
    let missed = plan.violations.iter().find(|usage| usage.resource == "deadline_ms");
    assert_eq!(missed.unwrap().nearest, None);
}

#[test]
fn shares_follow_tasks_and_advice_allows_for_them() {
    let plan = stock(&queue(240.0, "replicas: {min: 1, max: 3}, tasks: 4"));
    let busiest = &plan.violations[0];
    assert_eq!((busiest.needed, busiest.nearest), (1.2, Some(4.0)));
    assert!(stock(&queue(240.0, "replicas: {min: 1, max: 4}, tasks: 4")).feasible);
    let uneven = place(&queue(150.0, "replicas: 3, tasks: 4"), Model::Queued);
    let busy =
        uneven.utilisation.iter().filter(|usage| usage.resource == "busy" && usage.needed > 0.0);
    assert_eq!(Vec::from_iter(busy.map(|usage| usage.needed)), [0.75, 0.375, 0.375]);
    assert!(uneven.buffers["work"].messages > 8, "the simulator loads the first replica too");
}

#[test]
fn no_count_is_advised_that_would_not_work() {
    for keys in ["window_ms: 8", "apart: [work]"] {
        let plan = stock(&queue(2_000.0, &format!("replicas: {{min: 1, max: 2}}, {keys}")));
        assert!(!plan.feasible && plan.violations.iter().all(|usage| usage.nearest.is_none()));
        assert!(!messages(&plan).concat().contains("raise"), "{:?}", messages(&plan));
    }
}

#[test]
fn a_nearly_full_queue_runs_longer_and_a_short_run_of_it_has_no_interval() {
    let nearly_full = queue(97.0, "replicas: 1");
    let plan = stock(&nearly_full);
    let latency = plan.latency_ms.unwrap();
    assert!((latency.mean - 171.67).abs() < latency.ci95.unwrap() && latency.ci95 < Some(30.0));
    assert_eq!(cautions(&plan), [("near_saturation", Some("work"))]);
    let mut settings = Settings::default();
    settings.events = Some(20_000);
    let short = queue(99.8, "replicas: 1").place(&settings, &()).unwrap();
    assert_eq!(
        (short.latency_ms.and_then(|latency| latency.ci95), short.cautions[0].kind),
        (None, "short_run")
    );
}

#[test]
fn past_the_brink_a_queue_has_no_interval_even_where_its_batches_would_give_one() {
    let mut settings = Settings::default();
    settings.events = Some(5_000_000);
    let interval =
        |rate| queue(rate, "replicas: 1").place(&settings, &()).unwrap().latency_ms?.ci95;
    assert_eq!((interval(98.4).is_some(), interval(98.6)), (true, None));
}

#[test]
fn there_is_no_figure_until_the_slow_paths_have_delivered() {
    let far = problem(
        &["near", "far, latency_out_ms: 500"],
        &["s, rate_per_s: 100000, replicas: 2", "t"],
        &["s, to: t"],
        "",
    );
    let source = Source::new("plan.yaml", "placement: {s: [near, far], t: near}".into());
    let mut settings = Settings::default();
    settings.events = Some(50_000);
    let plan = far.simulate(&far.read_placement(&source).unwrap(), &settings, &()).unwrap();
    assert_eq!((plan.latency_ms, cautions(&plan)), (None, vec![("short_run", None)]));
}

#[test]
fn sensitivity_is_the_latency_of_the_same_plan_under_higher_figures() {
    let mut settings = Settings::default();
    settings.sensitivity = true;
    let [half, tight] = [50.0, 85.0]
        .map(|rate| queue(rate, "replicas: 1").place(&settings, &()).unwrap().sensitivity.unwrap());
    assert_near(half.rates.latency_ms.unwrap().mean, 17.5, 4.0);
    assert_near(half.work.latency_ms.unwrap().mean, 21.0, 4.0);
    assert_near(half.work.estimate_ms.unwrap(), 21.0, 4.0);
    assert!(tight.rates.saturates && tight.work.saturates && !half.work.saturates);
}

#[test]
fn the_parts_of_the_mean_add_up_whatever_the_priorities() {
    let rare = problem(
        &[ROOMY],
        &[
            "s, rate_per_s: 10",
            "often, instructions_m: 1",
            "seldom, instructions_m: 50, priority: 5",
        ],
        &["s, to: often, weight: 9", "s, to: seldom"],
        "",
    );
    let plan = place(&rare, Model::Queued);
    let reasons = rare.reasons(&rare.placement_of(&plan).unwrap(), &Settings::default()).unwrap();
    assert_near(reasons.operators.iter().map(|one| one.running_ms).sum(), mean(&plan), 2.0);
}

#[test]
fn a_noisy_trial_does_not_overrule_the_closed_form() {
    let crowded = problem(
        &["a", "b, latency_in_ms: 3", "c, latency_in_ms: 6", "d, latency_in_ms: 9"],
        &[
            "s, rate_per_s: 97, arrivals: poisson, nodes: [a]",
            "work, instructions_m: 10",
            "t, instructions_m: 0.2",
        ],
        &["s, to: work", "work, to: t"],
        "",
    );
    let mut settings = Settings::default();
    settings.events = Some(1_000);
    let costs = (1..=8).map(|seed| {
        settings.seed = seed;
        crowded.place(&settings, &()).unwrap().cost_ms.unwrap()
    });
    let costs: Vec<_> = costs.collect();
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    costs.into_iter().for_each(|cost| assert_near(cost, least, 5.0));
}

#[test]
fn an_upgrade_gains_no_more_than_its_simulation_shows() {
    // Near saturation the closed form leaves room for jitter, which this periodic flow does not have.
    let steady =
        problem(&["n"], &["s, rate_per_s: 96", "work, instructions_m: 10"], &["s, to: work"], "");
    let placement = steady.placement_of(&stock(&steady)).unwrap();
    let answers = steady.what_if(&placement, &Default::default(), &()).unwrap();
    assert!(answers.value > Some(15.0));
    assert_near(answers.value.unwrap() - answers.upgrades[0].value, 5.0, 0.1);
}

#[test]
fn a_full_queue_of_uneven_work_gets_no_figure_from_a_short_run() {
    let mut settings = Settings::default();
    settings.sensitivity = true;
    let by_theory_ms = |load: f64| 10.0 + 10.0 * load * 5.0 / (2.0 * (1.0 - load));
    for seed in 1..=3 {
        settings.seed = seed;
        let plan = queue(77.0, "work_cv: 2").place(&settings, &()).unwrap();
        assert_near(mean(&plan), by_theory_ms(0.77), 6.0);
        let faster = plan.sensitivity.unwrap().rates;
        assert_eq!(faster.latency_ms, None);
        assert_near(faster.estimate_ms.unwrap(), by_theory_ms(0.924), 3.0);
    }
}

#[test]
fn a_percentile_after_a_long_window_is_not_rounded_down_to_its_deadline() {
    let operators =
        ["s, rate_per_s: 10", "out, in: 100, deadline_ms: 9250, deadline_percentile: 95"];
    let plan = stock(&problem(&[ROOMY], &operators, &["s, to: out"], ""));
    assert_near(plan.violations[0].needed, 9450.0, 1.0);
}
