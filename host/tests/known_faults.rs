//! Mistakes that placement tools are known to make.

mod common;

use common::*;
use edgedag_host::plan::{Ending, Status};
use edgedag_host::{Algorithm, Model};

#[test]
fn bytes_are_not_bits_and_flight_is_not_service() {
    let problem = problem(
        &["a", "b"],
        &["in, rate_per_s: 20, message_bytes: 1250, nodes: [a]", "out, nodes: [b]"],
        &["in, to: out"],
        "links: [{from: a, to: b, latency_ms: 100, bandwidth_mbps: 1}]",
    );
    for model in MODELS {
        let plan = place(&problem, model);
        assert_eq!((plan.feasible, mean(&plan), plan.cost_ms), (true, 110.0, Some(110.0)));
        assert_eq!(
            plan.utilisation.iter().find(|usage| usage.link.is_some()).unwrap().utilisation,
            Some(0.2)
        );
    }
}

fn across_sites(rest: &str) -> edgedag_host::Problem {
    let ends = ["in, rate_per_s: 1, message_bytes: 0, nodes: [a]", "out, nodes: [c]"];
    problem(&["a, site: farm", "c, site: cloud"], &ends, &["in, to: out"], rest)
}

#[test]
fn a_missing_link_is_never_free() {
    let chained = across_sites(
        "sites: [{name: fog}]\nlinks: [{from: farm, to: fog, latency_ms: 10}, {from: fog, to: cloud, latency_ms: 40}]",
    );
    let cut_off =
        across_sites("sites: [{name: fog}]\nlinks: [{from: farm, to: fog, latency_ms: 10}]");
    for model in MODELS {
        assert_eq!(mean(&place(&chained, model)), 50.0);
        let plan = place(&cut_off, model);
        assert_eq!((plan.status, plan.cost_ms, plan.latency_ms), (Status::Infeasible, None, None));
        assert_eq!(messages(&plan), ["stream in -> out: no chain of links leads from a to c"]);
    }
}

#[test]
fn a_replica_uses_at_most_one_core() {
    let with = |replicas: u32| {
        let work = format!("work, instructions_m: 15, replicas: {replicas}");
        place(
            &problem(&["a, cores: 2"], &["in, rate_per_s: 100", &work], &["in, to: work"], ""),
            Model::Thesis,
        )
    };
    let (one, two) = (with(1), with(2));
    assert_eq!(
        (one.status, one.violations[0].resource, one.violations[0].needed),
        (Status::Infeasible, "busy", 1.5)
    );
    assert_eq!((one.latency_ms, one.simulation.ended), (None, Ending::Saturated));
    assert_eq!((two.feasible, two.cost_ms), (true, Some(15.0)));
}

#[test]
fn a_local_replica_takes_everything() {
    for model in MODELS {
        let under = |grouping: &str| {
            let operators =
                ["in, rate_per_s: 100, nodes: [A]", "work, instructions_m: 15, replicas: 2"];
            let problem = problem(
                &["A", "B"],
                &operators,
                &[&format!("in, to: work, grouping: {grouping}")],
                "",
            );
            simulate(&problem, "in: [A], work: [A, B]", model)
        };
        assert_eq!(mean(&under("shuffle")), 15.0);
        let local = under("local_or_shuffle");
        assert_eq!((local.latency_ms, local.status), (None, Status::BreaksLimits));
        assert!(
            messages(&local)[1]
                .starts_with("replica 0 of operator work on A: it saturates, needing 150%")
        );
        assert!(local.violations.iter().all(|violation| violation.node.as_deref() == Some("A")));
    }
}

#[test]
fn when_nothing_fits_every_algorithm_still_gives_a_whole_plan() {
    let nodes = ["small, site: cloud", "large, mips: 2000, site: cloud"];
    let problem = problem(
        &nodes,
        &["in, rate_per_s: 100", "work, instructions_m: 30"],
        &["in, to: work"],
        "",
    );
    for model in MODELS {
        for algorithm in [
            Algorithm::Auto,
            Algorithm::Gwo,
            Algorithm::Greedy,
            Algorithm::RoundRobin,
            Algorithm::Cloud,
        ] {
            let plan = problem.place(&settings(model, algorithm), &()).unwrap();
            assert_eq!(
                (plan.status, plan.placement.values().flatten().count()),
                (Status::Infeasible, 2)
            );
        }
        let plan = place(&problem, model);
        assert_eq!(plan.placement["work"], ["large"]);
        assert_eq!(messages(&plan)[0], "node large: it needs 3000 MIPS and has 2000, 1000 short");
    }
}

#[test]
fn blocking_holds_a_replica_but_no_core() {
    for model in MODELS {
        let with = |replicas: u32| {
            let query = format!("query, blocking_ms: 20, replicas: {replicas}");
            place(&problem(&["a"], &["in, rate_per_s: 120", &query], &["in, to: query"], ""), model)
        };
        assert!(!with(2).feasible);
        let plan = with(3);
        assert_eq!((plan.feasible, mean(&plan)), (true, 20.0));
        assert!(plan.utilisation.iter().all(|usage| usage.resource != "mips"));
    }
}

#[test]
fn wolves_find_the_fast_node_wherever_it_is_listed() {
    for position in 0..3 {
        let mut nodes = vec!["slow1", "slow2"];
        nodes.insert(position, "fast, mips: 8000");
        nodes.insert(2 - position, "forbidden, mips: 90000");
        let problem = problem(
            &nodes,
            &["in, rate_per_s: 1", "work, instructions_m: 40, nodes: [slow2, fast, slow1]"],
            &["in, to: work"],
            "",
        );
        for (seed, simulations) in [(1, 0), (2, 0), (3, 0), (4, 2)] {
            let mut settings = settings(Model::Thesis, Algorithm::Gwo);
            (settings.seed, settings.simulations, settings.rounds) = (seed, simulations, 5);
            assert_eq!(problem.place(&settings, &()).unwrap().placement["work"], ["fast"]);
        }
    }
}

#[test]
fn an_exact_fit_fits_unless_it_has_a_queue() {
    let thirds = [
        "in, rate_per_s: 30",
        "x, instructions_m: 0.1, replicas: 3",
        "y, instructions_m: 0.2, replicas: 7",
    ];
    let problem = problem(&["a, mips: 9"], &thirds, &["in, to: x", "x, to: y"], "");
    assert!(place(&problem, Model::Thesis).feasible);
    assert_eq!(
        messages(&place(&problem, Model::Queued)),
        ["node a: it needs all of its 9 MIPS, and at 100% its queue never drains"]
    );
}

#[test]
fn many_messages_in_flight_are_not_saturation() {
    let ends = ["in, rate_per_s: 20000, message_bytes: 100, nodes: [a]", "out, nodes: [b]"];
    let problem = problem(&["a, latency_out_ms: 600", "b"], &ends, &["in, to: out"], "");
    assert_eq!(mean(&place(&problem, Model::Queued)), 600.0008);
}

#[test]
fn infeasible_is_said_only_with_a_proof() {
    // Thirty operators of 600 MB fit twenty nodes of 1,000 MB in sum, but not in fact.
    let nodes: Vec<_> = (0..20).map(|n| format!("n{n}, memory_mb: 1000")).collect();
    let with = |memory_mb: u32, compact: bool| {
        let mut settings = settings(Model::Thesis, edgedag_host::Algorithm::Auto);
        settings.compact = compact;
        let operators: Vec<_> =
            (0..30).map(|n| format!("v{n}, rate_per_s: 1, memory_mb: {memory_mb}")).collect();
        let [nodes, operators] =
            [&nodes, &operators].map(|list| list.iter().map(String::as_str).collect::<Vec<_>>());
        problem(&nodes, &operators, &[], "").place(&settings, &()).unwrap().status
    };
    assert_eq!(
        [with(500, true), with(600, true), with(700, true), with(600, false)],
        [Status::Optimal, Status::NoneFound, Status::Infeasible, Status::Infeasible]
    );
}
