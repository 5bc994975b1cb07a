//! Counted resources, speed-ups and the grouping `nearest`.

mod common;

use common::{MODELS, mean, messages, place, problem, read, simulate, text};
use edgedag_host::plan::Status;
use edgedag_host::{Document, Parts, Problem, Source, StoredPlan};

const CAMERA: &str = "s, rate_per_s: 10, nodes: [gate], external: true";

fn with_gpus(offered: f64, detect: &str) -> Problem {
    let nodes = [
        "gate",
        &format!("a, mips: 2000, cores: 8, resources: {{gpu: {offered}}}"),
        "b, resources: {gpu: 1}",
    ];
    problem(
        &nodes,
        &[CAMERA, &format!("detect, instructions_m: 10, {detect}")],
        &["s, to: detect"],
        "",
    )
}

#[test]
fn replicas_take_no_more_than_a_node_offers() {
    for (offered, take, on_a) in
        [(3.0, "1", 3), (2.0, "1", 2), (1.0, "0.5", 2), (1.0, "0.333333", 3)]
    {
        let plan = place(
            &with_gpus(offered, &format!("replicas: 3, resources: {{gpu: {take}}}")),
            MODELS[1],
        );
        assert!(plan.feasible && !plan.placement["detect"].contains(&"gate".into()));
        assert_eq!(
            plan.placement["detect"].iter().filter(|node| *node == "a").count(),
            on_a,
            "{take}"
        );
    }
}

#[test]
fn a_shortage_is_proven_and_worded_in_the_users_names() {
    let problem = with_gpus(1.0, "replicas: 3, resources: {gpu: 1}");
    let plan = place(&problem, MODELS[1]);
    let message = "node a: its replicas take 2 of gpu, and its `resources` have 1; all replicas take at least 3, and all nodes have 2";
    assert_eq!((plan.status, messages(&plan)), (Status::Infeasible, vec![message]));
    assert_eq!(plan.conflict.iter().map(|limit| limit.key).collect::<Vec<_>>(), ["resources"]);
}

#[test]
fn what_if_offers_more_of_a_resource_and_knows_who_depends_on_it() {
    let problem = with_gpus(1.0, "replicas: 2, resources: {gpu: 1}");
    let placement = problem.placement_of(&place(&problem, MODELS[1])).unwrap();
    let answers = problem.what_if(&placement, &Default::default(), &()).unwrap();
    let is_gpu = |one: &&edgedag_host::what_if::Upgrade| one.doubled.name.as_deref() == Some("gpu");
    assert_eq!(answers.upgrades.iter().find(is_gpu).unwrap().doubled.node.as_deref(), Some("a"));
}

#[test]
fn the_largest_speed_up_divides_the_time_and_the_load_but_not_the_blocking() {
    let detect =
        "detect, instructions_m: 200, blocking_ms: 3, speedup: {gpu: 10, tpu: 40, npu: 80}";
    let nodes = ["gate", "a, tags: [gpu]", "b, tags: [gpu, tpu]"];
    let problem = problem(&nodes, &[CAMERA, detect], &["s, to: detect"], "");
    for model in MODELS {
        for (node, ms, mips) in [("a", 23.0, 200.0), ("b", 8.0, 50.0)] {
            let plan = simulate(&problem, &format!("s: [gate], detect: [{node}]"), model);
            let load =
                plan.utilisation.iter().find(|usage| usage.resource == "mips").unwrap().needed;
            assert_eq!((mean(&plan), plan.cost_ms, load), (ms, Some(ms), mips));
        }
        let plan = place(&problem, model);
        assert_eq!((&*plan.placement["detect"][0], plan.status), ("b", Status::Optimal));
    }
}

#[test]
fn a_sender_feeds_its_nearest_replicas_in_equal_shares() {
    let nodes = ["gate, site: x", "a, site: y", "b, site: y, mips: 500", "c, site: z"];
    let links = "links: [{from: x, to: y, latency_ms: 2}, {from: x, to: z, latency_ms: 9}]";
    let operators = [CAMERA, "work, instructions_m: 4, replicas: 3"];
    let problem = problem(&nodes, &operators, &["s, to: work, grouping: nearest"], links);
    for model in MODELS {
        for (at, ms) in [("a, b, c", 8.0), ("c, c, a", 6.0), ("c, gate, a", 4.0), ("c, c, c", 13.0)]
        {
            let plan = simulate(&problem, &format!("s: [gate], work: [{at}]"), model);
            common::assert_near(mean(&plan), ms, 0.5);
            common::assert_near(plan.cost_ms.unwrap(), ms, 2.0);
        }
    }
}

#[test]
fn what_no_node_has_and_what_is_out_of_range_is_named_with_its_place() {
    let with = |keys: &str| {
        let nodes = ["gate, tags: [edge], resources: {gpu: 1}"];
        read(&text(&nodes, &[&format!("{CAMERA}, {keys}")], &[], ""))
    };
    for (keys, cause) in [
        ("resources: {gpus: 1}", "no node offers the resource \"gpus\"; did you mean \"gpu\"?"),
        (
            "speedup: {egde: 2}",
            "no node has the tag \"egde\", so its `speedup` never counts; did you mean",
        ),
        ("speedup: {gpu: 2}", "a counted resource is no tag"),
    ] {
        let warning = with(keys).unwrap().warnings()[0].to_string();
        assert!(warning.starts_with("p.yaml:4:") && warning.contains(cause), "{warning}");
    }
    let nine: Vec<_> = (1..=9).map(|nth| format!("t{nth}: 2")).collect();
    for (keys, cause) in [
        ("resources: {gpu: -1}", "`resources` must be a number from 0"),
        ("resources: {gpu: lots}", "`gpu` must be a finite number"),
        ("resources: [gpu]", "`resources` must be an object with keys"),
        ("speedup: {edge: 0}", "`speedup` must be a number from 1"),
        (&format!("speedup: {{{}}}", nine.join(", ")), "at most 8 tags"),
    ] {
        let error = with(keys).unwrap_err();
        assert!(error.starts_with("p.yaml:4:") && error.contains(cause), "{error}");
    }
}

#[test]
fn dot_and_csv_carry_them_and_so_does_the_kubernetes_export() {
    let graph = r#"digraph { s [rate_per_s=1] d [resources="nvidia.com/gpu=1, lane: 0.5", speedup="gpu=4"] s -> d }"#;
    let table = "name,mips,bandwidth_in_mbps,bandwidth_out_mbps,tags,resources\nn,1000,10,10,gpu,nvidia.com/gpu=2;lane=1\n";
    let [graph, table] =
        [("a.dot", graph), ("n.csv", table)].map(|(name, text)| Source::new(name, text.into()));
    let mut parts = Parts::new(&graph);
    parts.cluster = Some(&table);
    let problem = parts.problem().unwrap();
    let document = problem.document();
    assert_eq!(document.nodes[0].resources.as_ref().unwrap()["nvidia.com/gpu"], 2.0);
    assert_eq!(document.operators[1].resources.as_ref().unwrap()["lane"], 0.5);
    assert_eq!(&Document::read(&Source::new("b.dot", document.to_dot().into())).unwrap(), document);
    let patches =
        StoredPlan::from(&place(&problem, MODELS[0])).to_kubernetes(Some(&problem)).unwrap();
    assert!(
        patches
            .contains(r#"containers: [{name: "d", resources: {limits: {"nvidia.com/gpu": 1}}}]"#),
        "{patches}"
    );
    assert!(
        patches.contains(r#"edgedag/resources: "{\"nvidia.com/gpu\": 1, \"lane\": 0.5}""#),
        "{patches}"
    );
}
