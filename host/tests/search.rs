//! Searching: determinism, baselines, warm starts and stopping.

mod common;

use common::*;
use edgedag_host::{Algorithm, Model, Observer, Problem, Recipe, Settings};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

fn fog() -> Problem {
    Recipe::fog(30, 20).generate().unwrap()
}

/// A quadratic assignment: nodes on a ring, with a link for every pair.
fn ring() -> Problem {
    let mut recipe = Recipe::thesis(4, 1).unwrap();
    (recipe.nodes, recipe.bandwidth_mbps) = (15, edgedag_host::Span(50.0, 50.0));
    let mut document = recipe.generate().unwrap().document().clone();
    for (from, to) in (0..15u8).flat_map(|from| (0..from).map(move |to| (from, to))) {
        let mut link = edgedag_host::document::Link::default();
        (link.from, link.to) = (format!("pi{from}"), format!("pi{to}"));
        link.latency_ms = Some(20.0 * f64::from((from - to).min(15 - from + to)));
        document.links.push(link);
    }
    Problem::new(document).unwrap()
}

fn quick(model: Model, algorithm: Algorithm) -> Settings {
    let mut settings = settings(model, algorithm);
    (settings.events, settings.rounds) = (Some(20_000), 20);
    settings
}

#[test]
fn threads_never_change_the_output() {
    for (problem, evaluations) in [
        (fog(), None),
        (Recipe::thesis(1, 1).unwrap().generate().unwrap(), Some(60_001)),
        (ring(), Some(90_000)),
    ] {
        for model in MODELS {
            let on = |threads| {
                let mut settings = quick(model, Algorithm::Auto);
                (settings.threads, settings.evaluations) = (threads, evaluations);
                problem.place(&settings, &()).unwrap().to_json()
            };
            let alone = on(1);
            [2, 3, 16].into_iter().for_each(|threads| assert_eq!(on(threads), alone));
        }
    }
}

#[test]
fn auto_beats_every_baseline() {
    for seed in 1..4 {
        let mut recipe = Recipe::fog(30, 20);
        recipe.seed = seed;
        let problem = recipe.generate().unwrap();
        let place = |algorithm| problem.place(&quick(Model::Thesis, algorithm), &()).unwrap();
        let auto = place(Algorithm::Auto);
        assert!(auto.feasible);
        for baseline in
            [Algorithm::Gwo, Algorithm::Greedy, Algorithm::RoundRobin, Algorithm::Cloud].map(place)
        {
            assert!(!baseline.feasible || auto.cost_ms <= baseline.cost_ms);
        }
    }
}

#[test]
fn baselines_keep_pins_and_tags() {
    let nodes = ["a, site: edge", "b, site: edge, tags: [gpu]", "c, site: cloud, mips: 10"];
    let operators = [
        "in, rate_per_s: 1, nodes: [b]",
        "x",
        "y, tags: [gpu]",
        "z, replicas: 3, instructions_m: 1",
    ];
    let problem = problem(&nodes, &operators, &["in, to: x", "x, to: y", "y, to: z"], "");
    let nodes_under = |algorithm| {
        problem
            .place(&quick(Model::Thesis, algorithm), &())
            .unwrap()
            .placement
            .into_values()
            .flatten()
            .collect::<String>()
    };
    assert_eq!(nodes_under(Algorithm::RoundRobin), "bbbabc");
    assert_eq!(nodes_under(Algorithm::Cloud), "bcbccc");
}

#[test]
fn greedy_keeps_lanes_of_local_replicas_whole() {
    let nodes: Vec<_> = (0..12)
        .map(|n| format!("n{n}, mips: {}, max_operators: 7, latency_in_ms: 5", 1000 + 100 * n))
        .collect();
    let operators = [
        "in, rate_per_s: 200, replicas: 20",
        "x, instructions_m: 2, replicas: 20",
        "y, instructions_m: 2, replicas: 20",
    ];
    let streams = ["in, to: x, grouping: local_or_shuffle", "x, to: y, grouping: local_or_shuffle"];
    let problem =
        problem(&nodes.iter().map(String::as_str).collect::<Vec<_>>(), &operators, &streams, "");
    let plan = problem.place(&quick(Model::Queued, Algorithm::Greedy), &()).unwrap();
    assert!(
        plan.feasible
            && plan.placement["in"] == plan.placement["x"]
            && plan.placement["x"] == plan.placement["y"]
    );
}

#[test]
fn the_queued_model_avoids_a_node_that_is_nearly_full() {
    let operators =
        ["in, rate_per_s: 95, arrivals: poisson, nodes: [near]", "work, instructions_m: 10"];
    let problem =
        problem(&["near", "far, mips: 2000, latency_in_ms: 20"], &operators, &["in, to: work"], "");
    assert_eq!(
        MODELS.map(|model| place(&problem, model).placement["work"].concat()),
        ["near", "far"]
    );
}

#[test]
fn the_simulator_decides_where_a_join_waits() {
    // The sum is least with `light` on the fast node, but the join then waits for `heavy`.
    let operators = [
        "in, rate_per_s: 5, routing: broadcast, nodes: [hub]",
        "light, instructions_m: 40, nodes: [fast, slow]",
        "heavy, instructions_m: 20, blocking_ms: 60, nodes: [fast, slow]",
        "out, join: true, nodes: [hub]",
    ];
    let streams = ["in, to: light", "in, to: heavy", "light, to: out", "heavy, to: out"];
    let plan = place(
        &problem(&["hub", "fast, mips: 10000, max_operators: 1", "slow"], &operators, &streams, ""),
        Model::Thesis,
    );
    assert_eq!((&plan.placement["heavy"][0][..], mean(&plan), plan.optimal), ("fast", 62.0, false));
}

#[test]
fn kept_replicas_stay_and_the_rest_are_placed() {
    let operators = ["in, rate_per_s: 1", "work, instructions_m: 10, replicas: 2"];
    let problem = problem(&["slow", "fast, mips: 9000"], &operators, &["in, to: work"], "");
    let mut settings = quick(Model::Queued, Algorithm::Auto);
    settings.start = Some(problem.running_placement([("work", vec![Some("slow"), None])]).unwrap());
    for (keep, expected) in [(true, ["slow", "fast"]), (false, ["fast", "fast"])] {
        settings.keep = keep;
        assert_eq!(problem.place(&settings, &()).unwrap().placement["work"], expected);
    }
}

struct StopAfter(AtomicU32);

impl Observer for StopAfter {
    fn searching(&self, _: f32, _: Option<f64>) {
        let _ = self.0.fetch_update(Relaxed, Relaxed, |steps| steps.checked_sub(1));
    }

    fn stops_search(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

#[test]
fn a_stopped_search_gives_a_whole_plan() {
    for algorithm in [Algorithm::Auto, Algorithm::Gwo] {
        for steps in [0, 1, 5] {
            let mut settings = quick(Model::Queued, algorithm);
            settings.evaluations = Some(1 << 50);
            let plan = fog().place(&settings, &StopAfter(steps.into())).unwrap();
            assert_eq!(
                (plan.placement.values().flatten().count(), plan.search.unwrap().interrupted),
                (30, true)
            );
        }
    }
}

#[test]
fn generated_problems_have_the_size_asked_for_and_can_be_placed() {
    let grid = (1..=6).map(|cell| Recipe::thesis(cell, cell).unwrap());
    for mut recipe in grid.chain([Recipe::fog(20, 12), Recipe::fog(100, 60)]) {
        let problem = recipe.generate().unwrap();
        let document = problem.document();
        assert_eq!(
            [document.operators.len(), document.streams.len(), document.nodes.len()],
            [recipe.operators, recipe.streams, recipe.nodes]
        );
        assert!(problem.place(&quick(Model::Thesis, Algorithm::Auto), &()).unwrap().feasible);
        assert_eq!(recipe.generate().unwrap().document(), document);
        recipe.seed += 1;
        assert_ne!(recipe.generate().unwrap().document(), document);
    }
}

#[test]
fn auto_proves_a_thesis_problem_and_bounds_a_fog_problem() {
    let plan = Recipe::thesis(5, 1)
        .unwrap()
        .generate()
        .unwrap()
        .place(&quick(Model::Thesis, Algorithm::Auto), &())
        .unwrap();
    assert!(plan.optimal && plan.lower_bound_ms == plan.cost_ms);
    let plan = Recipe::fog(120, 70)
        .generate()
        .unwrap()
        .place(&quick(Model::Thesis, Algorithm::Auto), &())
        .unwrap();
    assert!(
        (0.7..1.0).contains(&(plan.lower_bound_ms.unwrap() / plan.cost_ms.unwrap())),
        "{:?}",
        plan.lower_bound_ms
    );
}

/// Operators of these sizes, in a chain, on nodes of 100 MB.
fn packing(sizes: &[u32], nodes: usize) -> Problem {
    let nodes: Vec<_> =
        (0..nodes).map(|n| format!("n{n}, memory_mb: 100, latency_in_ms: {n}")).collect();
    let mut operators = vec!["v0, rate_per_s: 1".to_owned()];
    operators.extend(sizes.iter().zip(1..).map(|(size, n)| format!("v{n}, memory_mb: {size}")));

    let streams: Vec<_> = (0..sizes.len()).map(|n| format!("v{n}, to: v{}", n + 1)).collect();
    let [nodes, operators, streams] = [&nodes, &operators, &streams]
        .map(|list| list.iter().map(String::as_str).collect::<Vec<_>>());
    problem(&nodes, &operators, &streams, "")
}

#[test]
fn a_packing_with_nothing_to_spare_is_found() {
    let sizes = [51, 44, 39, 47, 42, 35, 27, 30, 33, 26, 31, 36, 22, 26, 28, 27, 27, 29];
    for model in MODELS {
        assert!(packing(&sizes, 6).place(&quick(model, Algorithm::Auto), &()).unwrap().feasible);
    }
}

#[test]
fn an_infeasible_problem_names_only_the_limits_that_conflict() {
    let conflict = |problem: Problem| {
        let plan = place(&problem, Model::Queued);
        plan.conflict
            .iter()
            .map(|limit| format!("{} {}", limit.key, limit.names.join(",")))
            .collect::<Vec<_>>()
    };
    // There is memory enough in all, but no two fit on a node.
    assert_eq!(conflict(packing(&[60, 60, 60, 60, 1, 1, 1, 1, 1, 1], 3)), ["memory_mb n0,n1,n2"]);
    let nodes = ["a, bandwidth_out_mbps: 1, max_operators: 1", "b, memory_mb: 64", "c"];
    let operators = [
        "in, rate_per_s: 100, message_bytes: 5000, nodes: [a]",
        "x, memory_mb: 8",
        "out, nodes: [c]",
    ];
    assert_eq!(
        conflict(problem(&nodes, &operators, &["in, to: x", "x, to: out"], "")),
        ["bandwidth_out_mbps a", "max_operators a", "nodes in"]
    );
}
