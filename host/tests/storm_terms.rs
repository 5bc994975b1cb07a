//! What Storm adds to the model: acks, the pending limit, workers, tasks, and unsendable streams.

mod common;
mod profile_records;

use common::*;
use edgedag_host::document::Grouping;
use edgedag_host::{Format, Model, Plan, Problem, Settings, Source, StoredPlan};
use serde_json::json;

const FARM_AND_CLOUD: [&str; 2] = ["gate, site: farm, cores: 4", "vm, site: cloud, mips: 8000"];
const FAR: &str = "links: [{from: farm, to: cloud, latency_ms: 40}]";
const ACKS: [&str; 4] = [
    "spout, to: count",
    "spout, to: __acker, control: true, rate_per_s: 200",
    "count, to: __acker, control: true, rate_per_s: 200",
    "__acker, to: spout, control: true, rate_per_s: 200",
];

fn acked(of_spout: &str, of_count: &str) -> Problem {
    let spout = format!("spout, rate_per_s: 200, nodes: [gate], {of_spout}");
    let count = format!("count, {of_count}");
    problem(&FARM_AND_CLOUD, &[&spout, &count, "__acker, instructions_m: 0.01"], &ACKS, FAR)
}

fn simulate_file(problem: &Problem, plan: &str) -> Result<Plan, String> {
    let placement = problem.read_placement(&Source::new("plan.yaml", plan.into()));
    let placement = placement.map_err(|error| error.to_string())?;
    Ok(problem.simulate(&placement, &Settings::default(), &()).unwrap())
}

#[test]
fn the_way_to_the_acker_and_back_is_in_the_cost_but_not_in_the_latency() {
    let problem = acked("", "nodes: [gate], instructions_m: 1");
    let [near, far] = ["gate", "vm"].map(|node| {
        simulate(
            &problem,
            &format!("spout: [gate], count: [gate], __acker: [{node}]"),
            Model::Queued,
        )
    });
    assert_near(far.cost_ms.unwrap() - near.cost_ms.unwrap(), 80.0, 1.0);
    assert_near(mean(&far), mean(&near), 2.0);
    assert_eq!(place(&problem, Model::Queued).placement["__acker"], ["gate"]);
}

#[test]
fn a_source_needs_its_rate_times_the_round_trip_pending() {
    let away = "spout: [gate], count: [gate], __acker: [vm]";
    let plan = simulate(&acked("max_pending: 10", "instructions_m: 1"), away, Model::Queued);
    let [violation] = &plan.violations[..] else { panic!("{}", plan.to_json()) };
    assert_eq!(violation.resource, "max_pending");
    assert_near(violation.needed, 200.0 * 0.081, 2.0);
    assert!(simulate(&acked("max_pending: 17", "instructions_m: 1"), away, Model::Queued).feasible);
}

#[test]
fn the_pending_limit_holds_against_the_goal() {
    let cheap = ["gate, site: farm", "near, site: farm, cost_per_hour: 9", "vm, site: cloud"];
    let host = |limit: &str| {
        let spout = format!("spout, rate_per_s: 200, instructions_m: 4, nodes: [gate], {limit}");
        let problem = problem(&cheap, &[&spout, "count, instructions_m: 2", "__acker"], &ACKS, FAR);
        let mut settings = Settings::default();
        settings.goal = edgedag_host::Goal::Money;
        problem.place(&settings, &()).unwrap().placement["count"].clone()
    };
    assert_eq!((host(""), host("max_pending: 5")), (vec!["vm".into()], vec!["near".into()]));
}

#[test]
fn both_ends_of_an_unsendable_stream_are_on_one_node() {
    let nodes = ["gate", "a, cores: 64", "b, cores: 64, mips: 1100"];
    for replicas in [1, 4, 30] {
        let rank = format!("rank, instructions_m: 20, replicas: {replicas}");
        let operators = ["in, rate_per_s: 20, nodes: [gate]", &rank, "total, nodes: [a]"];
        let streams =
            ["in, to: rank", "rank, to: total, same_worker: true, unregistered: Rankings"];
        let problem = problem(&nodes, &operators, &streams, "");
        let stored = Source::new("p.postcard", problem.to_bytes(Format::Postcard));
        let reread = Problem::read(&stored).unwrap();
        assert_eq!(reread.document().streams, problem.document().streams);
        let plan = place(&reread, Model::Queued);
        assert!(plan.feasible);
        assert_eq!(plan.placement["rank"], vec!["a"; replicas]);
    }
}

#[test]
fn workers_that_part_an_unsendable_stream_break_its_rule() {
    let problem =
        problem(&["a"], &["in, rate_per_s: 20", "out"], &["in, to: out, same_worker: true"], "");
    let feasible = |number: u32| {
        let workers = format!("{{numbers: {{in: [0], out: [{number}]}}, prefer_node: }}");
        let plan = format!("placement: {{in: [a], out: [a]}}\nworkers: {workers}");
        simulate_file(&problem, &plan).unwrap().feasible
    };
    assert!(feasible(0) && !feasible(1));
}

#[test]
fn pins_that_part_an_unsendable_stream_are_refused() {
    let operators = ["in, rate_per_s: 20, nodes: [a]", "out, nodes: [b]"];
    let error = read(&text(&["a", "b"], &operators, &["in, to: out, same_worker: true"], ""));
    assert!(error.unwrap_err().contains("`same_worker` puts it with"));
}

#[test]
fn an_all_stream_sends_a_copy_to_each_task() {
    let operators = ["in, rate_per_s: 10, message_bytes: 12500", "out, replicas: 2, tasks: 8"];
    let problem = problem(&["a", "b"], &operators, &["in, to: out, grouping: all"], "");
    let stored = Source::new("p.postcard", problem.to_bytes(Format::Postcard));
    for problem in [Problem::read(&stored).unwrap(), problem] {
        let plan = simulate(&problem, "in: [a], out: [b, b]", Model::Queued);
        let mut usages = plan.utilisation.iter();
        let sent = usages.find(|usage| usage.resource == "bandwidth_out_mbps").unwrap();
        assert_near(sent.needed, 8.0, 0.1);
        // The eight copies take 0.1 ms each, and leave one after another.
        assert!(mean(&plan) > 0.4, "{}", mean(&plan));
    }
}

fn blocking_replicas() -> Problem {
    let operators = ["in, rate_per_s: 200", "call, blocking_ms: 50, replicas: 16"];
    problem(&["a"], &operators, &["in, to: call, grouping: local_or_shuffle"], "")
}

fn sharing_with_the_sender(count: usize) -> String {
    let numbers: Vec<_> = (0..16).map(|nth| u8::from(nth >= count)).collect();
    let nodes = ["a"; 16].join(", ");
    format!(
        "placement: {{in: [a], call: [{nodes}]}}\nworkers: {{numbers: {{in: [0], call: {numbers:?}}}}}"
    )
}

#[test]
fn local_means_the_same_worker() {
    let plan =
        |count| simulate_file(&blocking_replicas(), &sharing_with_the_sender(count)).unwrap();
    let three = plan(3);
    assert_eq!(three.violations.len(), 3);
    assert_near(three.violations[0].needed / three.violations[0].available.unwrap(), 3.333, 0.1);
    assert!(plan(0).feasible && plan(11).feasible && !plan(9).feasible);
}

#[test]
fn a_plan_keeps_its_workers_in_every_format() {
    let problem = blocking_replicas();
    let plan = simulate_file(&problem, &sharing_with_the_sender(3)).unwrap();
    for format in [Format::Json, Format::Yaml, Format::Postcard] {
        let file = Source::new("plan", StoredPlan::from(&plan).to_bytes(format, Some(&problem)));
        let placement = problem.read_placement(&file).unwrap();
        let again = problem.simulate(&placement, &Settings::default(), &()).unwrap();
        assert_eq!(again.workers, plan.workers, "{format:?}");
    }
    let short = sharing_with_the_sender(3).replace("in: [0], ", "");
    assert!(simulate_file(&problem, &short).unwrap_err().contains("0 number(s) under `workers`"));
}

#[test]
fn a_profile_names_nearest_and_takes_a_speedup_out_of_the_work() {
    use profile_records::{analyse, data, operator, record, same};
    let inputs = json!([{"from": "in", "stream": "s", "grouping": "nearest", "tuples": 1000}]);
    let sink = json!({"inputs": inputs, "quiet_cpu_ns": same(1000, 1e6), "outputs": []});
    let log = record("in", 1, 0, 1000, json!({})) + &record("model", 2, 0, 0, sink);
    let work_with = |tag: &str| {
        let given = format!(
            "nodes: [{{name: slow, mips: 1000, bandwidth_in_mbps: 9, bandwidth_out_mbps: 9, tags: [{tag}]}}]\n\
             operators: [{{name: model, speedup: {{gpu: 10}}}}]"
        );
        let profile = analyse(&[log.as_bytes()], &given, 0).unwrap();
        assert_eq!(data(&profile, "in", "model").grouping, Some(Grouping::Nearest));
        operator(&profile, "model").instructions_m
    };
    assert_eq!([work_with("other"), work_with("gpu")], [Some(1.0), Some(10.0)]);
}
