//! How often the 95% interval of `place`, at default settings, holds the mean that theory gives.
//!
//! usage: coverage [SEEDS [QUEUES]]

use edgedag_host::{Problem, Settings, Source};

const SERVICE_MS: f64 = 10.0;

/// Poisson arrivals at one server after another.
fn queues(load: f64, services_ms: &[f64], cv: f64) -> Problem {
    let rate = 1e3 * load / SERVICE_MS;
    let mut text = String::from(
        "nodes: [{name: n, mips: 1000, cores: 8, bandwidth_in_mbps: 1, bandwidth_out_mbps: 1}]\n",
    );
    text += &format!("operators:\n- {{name: v0, rate_per_s: {rate}, arrivals: poisson}}\n");
    let mut streams = String::from("streams:\n");
    for (nth, ms) in services_ms.iter().enumerate() {
        text += &format!("- {{name: v{}, instructions_m: {ms}, work_cv: {cv}}}\n", nth + 1);
        streams += &format!("- {{from: v{nth}, to: v{}}}\n", nth + 1);
    }
    Problem::read(&Source::new("queues.yaml", (text + &streams).into())).expect("a valid problem")
}

fn main() {
    let seeds: u64 =
        std::env::args().nth(1).map_or(100, |word| word.parse().expect("a whole number"));
    let only = std::env::args().nth(2).unwrap_or_default();
    println!("| Queues | Load | With an interval | It holds the mean | Mean events |");
    // The wait in a tandem of constant services is that at its slowest server alone (Friedman, 1965).
    let kinds = [
        ("M/D/1", &[SERVICE_MS][..], 0.0),
        ("M/M/1", &[SERVICE_MS], 1.0),
        ("Tandem of three", &[7.0, SERVICE_MS, 9.0], 0.0),
    ];
    for (name, services_ms, cv) in kinds.into_iter().filter(|kind| kind.0.starts_with(&only)) {
        for load in [0.6, 0.9, 0.98, 0.995] {
            let truth = services_ms.iter().sum::<f64>()
                + SERVICE_MS * load * (1.0 + cv * cv) / (2.0 * (1.0 - load));
            let (problem, mut settings) = (queues(load, services_ms, cv), Settings::default());
            let (mut given, mut held, mut events) = (0, 0, 0);
            for seed in 1..=seeds {
                settings.seed = seed;
                let plan = problem.place(&settings, &()).expect("a plan");
                let interval =
                    plan.latency_ms.and_then(|latency| Some((latency.mean, latency.ci95?)));
                given += u32::from(interval.is_some());
                held +=
                    u32::from(interval.is_some_and(|(mean, half)| (mean - truth).abs() <= half));
                events += plan.simulation.events;
            }
            println!(
                "| {name} | {}% | {given} of {seeds} | {held} | {} |",
                100.0 * load,
                events / seeds
            );
        }
    }
}
