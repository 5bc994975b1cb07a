//! Small problems, written inline.
#![allow(dead_code, reason = "each test file uses its own part")]

use edgedag_host::{Algorithm, Model, Plan, Problem, Settings, Source};

pub const MODELS: [Model; 2] = [Model::Thesis, Model::Queued];

/// Nodes have one core of 1,000 MIPS and links of 1,000 Mbit/s, unless their keys say otherwise.
pub fn text(nodes: &[&str], operators: &[&str], streams: &[&str], rest: &str) -> String {
    let list = |items: &[&str], start: &str| {
        items.iter().map(|item| format!("\n  - {{{start}{item}}}")).collect::<String>()
    };
    let node = "<<: {mips: 1000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}, name: ";
    format!(
        "nodes:{}\noperators:{}\nstreams:{}\n{rest}\n",
        list(nodes, node),
        list(operators, "name: "),
        list(streams, "from: ")
    )
}

pub fn read(text: &str) -> Result<Problem, String> {
    Problem::read(&Source::new("p.yaml", text.into())).map_err(|error| error.to_string())
}

pub fn problem(nodes: &[&str], operators: &[&str], streams: &[&str], rest: &str) -> Problem {
    read(&text(nodes, operators, streams, rest)).unwrap_or_else(|error| panic!("{error}"))
}

pub fn settings(model: Model, algorithm: Algorithm) -> Settings {
    let mut settings = Settings::default();
    (settings.model, settings.algorithm, settings.events) = (model, algorithm, Some(20_000_000));
    settings
}

pub fn place(problem: &Problem, model: Model) -> Plan {
    problem.place(&settings(model, Algorithm::Auto), &()).unwrap()
}

pub fn simulate(problem: &Problem, placement: &str, model: Model) -> Plan {
    let source = Source::new("plan.yaml", format!("placement: {{{placement}}}").into());
    problem
        .simulate(&problem.read_placement(&source).unwrap(), &settings(model, Algorithm::Auto), &())
        .unwrap()
}

pub fn mean(plan: &Plan) -> f64 {
    plan.latency_ms.unwrap_or_else(|| panic!("no latency in {}", plan.to_json())).mean
}

pub fn messages(plan: &Plan) -> Vec<&str> {
    plan.violations.iter().filter_map(|violation| violation.message.as_deref()).collect()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, percent: f64) {
    assert!(
        (value - expected).abs() <= expected * percent / 100.0,
        "{value} is not within {percent}% of {expected}"
    );
}
