//! The simulator against sums done by hand and the formulas of queueing theory.

mod common;

use common::*;
use edgedag_host::Model::{Queued, Thesis};
use edgedag_host::plan::Ending;
use edgedag_host::{Algorithm, Plan};

/// A source, and then `operators` in a row, all on one large node.
fn chain(source: &str, operators: &[&str], model: edgedag_host::Model) -> Plan {
    let all: Vec<_> = [source]
        .iter()
        .chain(operators)
        .enumerate()
        .map(|(n, keys)| format!("v{n}, {keys}"))
        .collect();
    let streams: Vec<_> = (1..all.len()).map(|n| format!("v{}, to: v{n}", n - 1)).collect();
    let [all, streams] =
        [&all, &streams].map(|list| list.iter().map(String::as_str).collect::<Vec<_>>());
    precisely(&problem(&["a, cores: 16"], &all, &streams, ""), model)
}

fn precisely(problem: &edgedag_host::Problem, model: edgedag_host::Model) -> Plan {
    let mut settings = settings(model, Algorithm::Auto);
    settings.precision = 0.004;
    problem.place(&settings, &()).unwrap()
}

#[test]
fn a_chain_is_the_sum_of_its_parts() {
    let nodes = [
        "a, bandwidth_out_mbps: 8, latency_out_ms: 3",
        "b, mips: 2000, bandwidth_in_mbps: 16, latency_in_ms: 4",
    ];
    let operators = [
        "in, rate_per_s: 10, instructions_m: 1, message_bytes: 5000, nodes: [a]",
        "work, instructions_m: 20, instructions_per_input_m: 4, blocking_ms: 7, nodes: [b]",
        "out, nodes: [b]",
    ];
    let runtime = "runtime: {hop_ms: 2, local_hop_ms: 0.5, frame_bytes: 1000}";
    let problem = problem(&nodes, &operators, &["in, to: work", "work, to: out"], runtime);
    // Running 1 + 12 + 7. On the wire 5 + 3 + 4, and the runtime adds 1 + 2 + 0.5.
    for (model, wire) in [(Thesis, 12.0), (Queued, 15.5)] {
        let plan = place(&problem, model);
        let (latency, parts) = (plan.latency_ms.unwrap(), plan.breakdown_ms.unwrap());
        assert_eq!(
            [parts.running, parts.waiting, parts.wire, parts.windows],
            [20.0, 0.0, wire, 0.0]
        );
        assert_eq!([latency.mean, latency.p50, latency.p99], [20.0 + wire; 3]);
        assert_eq!((plan.simulation.ended, latency.ci95), (Ending::Converged, Some(0.0)));
    }
}

fn diamond(routing: &str, weights: [f64; 2], last: &str) -> Plan {
    let operators = [
        &format!("in, rate_per_s: 10, routing: {routing}"),
        "quick, instructions_m: 10",
        "slow, instructions_m: 30",
        last,
    ];
    let [quick, slow] = [("quick", weights[0]), ("slow", weights[1])]
        .map(|(to, weight)| format!("in, to: {to}, weight: {weight}"));
    precisely(
        &problem(
            &["a, cores: 2"],
            &operators,
            &[&quick, &slow, "quick, to: out", "slow, to: out"],
            "",
        ),
        Queued,
    )
}

#[test]
fn a_diamond_weighs_its_paths() {
    for routing in ["broadcast", "round_robin", "hash", "split"] {
        assert_near(mean(&diamond(routing, [1.0, 1.0], "out")), 20.0, 1.0);
    }
    let split = diamond("split", [3.0, 1.0], "out");
    assert_near(mean(&split), 15.0, 1.0);
    assert_eq!(split.latency_ms.map(|latency| (latency.p50, latency.p95)), Some((10.0, 30.0)));
    assert_near(mean(&diamond("broadcast", [1.0, 0.25], "out")), 14.0, 1.0);
}

#[test]
fn a_join_waits_for_its_slowest_input() {
    let plan = diamond("broadcast", [1.0, 1.0], "out, join: true");
    assert_eq!((mean(&plan), plan.breakdown_ms.unwrap().windows), (30.0, 10.0));
    assert_near(plan.cost_ms.unwrap(), 20.0, 25.0);
}

#[test]
fn a_join_drops_the_faster_streams_older_messages() {
    let operators =
        ["fast, rate_per_s: 100", "slow, rate_per_s: 2", "both, join: true, instructions_m: 100"];
    let plan =
        precisely(&problem(&["a"], &operators, &["fast, to: both", "slow, to: both"], ""), Thesis);
    // It fires twice a second. Half of what it takes is the newest fast message, 5 ms old on average.
    assert_eq!(plan.utilisation[0].needed, 200.0);
    assert_near(mean(&plan), 102.5, 0.6);
}

#[test]
fn a_count_window_holds_each_message_until_it_is_full() {
    let plan =
        chain("rate_per_s: 10", &["in: 5, instructions_m: 2, instructions_per_input_m: 1"], Queued);
    let latency = plan.latency_ms.unwrap();
    assert_eq!(
        [latency.mean, latency.p50, latency.p95, plan.breakdown_ms.unwrap().windows],
        [207.0, 207.0, 407.0, 200.0]
    );
    assert_near(
        mean(&chain("rate_per_s: 50, arrivals: poisson", &["in: 3, out: 0.5", "in: 4"], Thesis)),
        20.0 + 180.0,
        1.0,
    );
}

#[test]
fn a_time_window_holds_messages_for_half_its_length() {
    for source in ["rate_per_s: 10", "rate_per_s: 0.3, arrivals: poisson"] {
        let latency = chain(source, &["window_ms: 1000"], Thesis).latency_ms.unwrap();
        assert_near(latency.mean, 500.0, 1.0);
        assert_near(latency.p95, 950.0, 2.5);
    }
}

#[test]
fn an_empty_window_does_not_fire() {
    let firings = |source| {
        chain(source, &["window_ms: 100, instructions_m: 1"], Thesis).utilisation[0].needed
    };
    assert_eq!([firings("rate_per_s: 2"), firings("rate_per_s: 50")], [2.0, 10.0]);
    assert_near(firings("rate_per_s: 10, arrivals: poisson"), 10.0 * (1.0 - (-1f64).exp()), 0.01);
}

#[test]
fn a_window_that_fires_once_in_minutes_is_still_measured() {
    let problem =
        problem(&["a"], &["in, rate_per_s: 500", "slow, window_ms: 300000"], &["in, to: slow"], "");
    assert_near(mean(&problem.place(&Default::default(), &()).unwrap()), 150_000.0, 0.1);
}

#[test]
fn a_flat_map_queues_its_own_burst() {
    let burst = |model| chain("rate_per_s: 10, out: 3", &["instructions_m: 10"], model);
    assert_eq!([mean(&burst(Thesis)), mean(&burst(Queued))], [10.0, 20.0]);
}

#[test]
fn outputs_that_send_nothing_cannot_make_a_run_endless() {
    let operators = ["in, rate_per_s: 1, out: 1000000, routing: broadcast", "out"];
    let problem = problem(&["a"], &operators, &["in, to: out, weight: 0.000001"], "");
    let plan = problem.place(&Default::default(), &()).unwrap();
    assert!(plan.simulation.ended == Ending::EventBudget && plan.simulation.events < 1000);
}

fn md1_wait(service_ms: f64, utilisation: f64) -> f64 {
    service_ms * utilisation / (2.0 * (1.0 - utilisation))
}

#[test]
fn a_replica_is_an_md1_queue() {
    for rate in [30.0, 50.0, 80.0] {
        let plan = chain(
            &format!("rate_per_s: {rate}, arrivals: poisson"),
            &["instructions_m: 10"],
            Queued,
        );
        let expected = 10.0 + md1_wait(10.0, rate / 100.0);
        assert_near(mean(&plan), expected, 1.0);
        assert_near(plan.cost_ms.unwrap(), expected, 0.01);
    }
}

#[test]
fn a_link_is_an_md1_queue() {
    let ends = [
        "in, rate_per_s: 60, arrivals: poisson, message_bytes: 1250, nodes: [a]",
        "out, nodes: [b]",
    ];
    for (nodes, rest) in [
        (["a, bandwidth_out_mbps: 1", "b"], ""),
        (["a", "b, bandwidth_in_mbps: 1"], ""),
        (["a, site: x", "b, site: y"], "links: [{from: x, to: y, bandwidth_mbps: 1}]"),
        (["a, site: x", "b, site: x"], "sites: [{name: x, medium_mbps: 1}]"),
        (["a, site: x", "b, site: y"], "sites: [{name: y, bandwidth_in_mbps: 1}]"),
    ] {
        let plan = precisely(&problem(&nodes, &ends, &["in, to: out"], rest), Queued);
        assert_near(mean(&plan), 10.0 + md1_wait(10.0, 0.6), 1.0);
        assert_near(plan.cost_ms.unwrap(), 10.0 + md1_wait(10.0, 0.6), 0.1);
    }
}

/// Friedman, 1965: in a row of constant servers, the total wait is that of the slowest alone.
#[test]
fn a_tandem_waits_only_for_its_slowest_stage() {
    for stages in [[4, 10, 7], [10, 7, 4], [4, 7, 10]] {
        let stages = stages.map(|work| format!("instructions_m: {work}"));
        let plan = chain(
            "rate_per_s: 70, arrivals: poisson",
            &stages.each_ref().map(String::as_str),
            Queued,
        );
        assert_near(mean(&plan), 21.0 + md1_wait(10.0, 0.7), 1.0);
    }
}

/// With so many replicas that none has a queue of its own, a core is an M/G/1 processor-sharing queue.
#[test]
fn replicas_share_a_core_evenly() {
    let operators =
        ["in, rate_per_s: 50, arrivals: poisson", "work, instructions_m: 10, replicas: 200"];
    let plan = precisely(&problem(&["a"], &operators, &["in, to: work"], ""), Queued);
    assert_near(mean(&plan), 10.0 / (1.0 - 0.5), 1.0);
    assert_near(plan.cost_ms.unwrap(), 10.0 / (1.0 - 0.5), 1.0);
}

#[test]
fn control_traffic_loads_and_delays_but_has_no_latency_of_its_own() {
    let operators = [
        "in, rate_per_s: 20, arrivals: poisson, nodes: [a]",
        "out, instructions_per_input_m: 10, nodes: [b]",
    ];
    let streams = [
        "in, to: out",
        "in, to: out, control: true, rate_per_s: 40",
        "out, to: in, control: true, rate_per_s: 100, message_bytes: 1250",
    ];
    let problem = problem(&["a", "b"], &operators, &streams, "");
    let needed = |plan: &Plan, resource| {
        plan.utilisation.iter().find(|usage| usage.resource == resource).unwrap().needed
    };
    let plan = place(&problem, Thesis);
    assert_eq!(
        [mean(&plan), needed(&plan, "mips"), needed(&plan, "bandwidth_out_mbps")],
        [10.0, 600.0, 1.0]
    );
    assert_near(mean(&precisely(&problem, Queued)), 10.0 + md1_wait(10.0, 0.6), 1.0);
}

#[test]
fn groupings_decide_which_replicas_count() {
    for (grouping, expected) in [
        ("shuffle", 15.0),
        ("fields", 15.0),
        ("all", 15.0),
        ("global", 25.0),
        ("local_or_shuffle", 5.0),
    ] {
        let operators = ["in, rate_per_s: 10", "work, instructions_m: 5, replicas: 2"];
        let problem = problem(
            &["a", "b, latency_in_ms: 20"],
            &operators,
            &[&format!("in, to: work, grouping: {grouping}")],
            "",
        );
        let plan = simulate(&problem, "in: a, work: [b, a]", Thesis);
        assert_eq!(plan.cost_ms, Some(expected));
        assert_near(mean(&plan), expected, 2.0);
    }
}

#[test]
fn each_sink_has_its_own_latency() {
    let operators = [
        "in, rate_per_s: 5, routing: broadcast",
        "near, instructions_m: 2",
        "far, instructions_m: 50",
    ];
    let plan =
        place(&problem(&["a, cores: 2"], &operators, &["in, to: near", "in, to: far"], ""), Queued);
    assert_eq!([plan.sinks["near"].unwrap().mean, plan.sinks["far"].unwrap().mean], [2.0, 50.0]);
}

#[test]
fn the_confidence_interval_holds_the_truth_about_19_times_in_20() {
    let operators = ["in, rate_per_s: 50, arrivals: poisson", "work, instructions_m: 10"];
    let problem = problem(&["a"], &operators, &["in, to: work"], "");
    let covers = |&seed: &u64| {
        let mut settings = settings(Queued, Algorithm::Greedy);
        (settings.seed, settings.events) = (seed, Some(30_000));
        let plan = problem.place(&settings, &()).unwrap();
        assert_eq!(plan.simulation.ended, Ending::EventBudget);
        (mean(&plan) - 15.0).abs() <= plan.latency_ms.unwrap().ci95.unwrap()
    };
    let covered = (0..200).filter(covers).count();
    assert!((180..200).contains(&covered), "{covered} of 200");
}
