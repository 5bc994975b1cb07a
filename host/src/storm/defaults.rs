//! The figures that are assumed for a topology that states none, and the meaning of its groupings.

use crate::model::document::Runtime;

/// Tuples a second from a spout, over all its executors.
pub(crate) const SPOUT_RATE: &str = "50";
/// Tuples a second from a bolt that subscribes to no component, and so can only act on ticks.
pub(crate) const TICKED_RATE: &str = "1";
/// Messages a second from each task on a stream of checkpoints or coordination.
pub(super) const UPKEEP_RATE: f64 = 2.0;
/// Reports a second from each task to a metrics consumer.
pub(super) const METRICS_RATE: f64 = 1.0 / 60.0;
pub(super) const UPKEEP_BYTES: f64 = 40.0;
pub(super) const UPKEEP_INSTRUCTIONS_M: f64 = 0.02;

/// A component that states any of these keys has figures of its own.
const FIGURES: [&str; 8] = [
    "rate_per_s",
    "instructions_m",
    "instructions_per_input_m",
    "blocking_ms",
    "message_bytes",
    "in",
    "out",
    "window_ms",
];

pub(crate) fn has_figures(has: impl Fn(&str) -> bool) -> bool {
    FIGURES.into_iter().any(has)
}

/// The keys that a component lacks, with their assumed values. `rate` is for a source.
pub(crate) fn assumptions(
    has: impl Fn(&str) -> bool,
    rate: Option<&'static str>,
) -> Vec<(&'static str, &'static str)> {
    let rate = rate.filter(|_| !has("rate_per_s"));
    let source = rate.into_iter().flat_map(|rate| [("rate_per_s", rate), ("arrivals", "poisson")]);
    let usual = [
        ("routing", "broadcast"),
        ("message_bytes", "500"),
        ("instructions_m", if has_figures(&has) { "0" } else { "1" }),
    ];
    source.chain(usual).filter(|(key, _)| !has(key)).collect()
}

/// The custom grouping that the scheduler's jar supplies for `nearest`.
pub(crate) const NEAREST_GROUPING: &str = "dev.edgedag.storm.NearestGrouping";

/// The problem file's word for a grouping, where it differs from Storm's. A load-aware shuffle
/// keeps to local receivers until they are far behind.
pub(crate) fn grouping(storms: &str, load_aware: bool) -> Option<&'static str> {
    match &*storms.to_ascii_lowercase() {
        "shuffle" if load_aware => Some("local_or_shuffle"),
        "custom" | "custom_object" | "custom_serialized" | "direct" | "none" => Some("fields"),
        _ => None,
    }
}

/// What is left of the sleep of the thread that sends tuples to other workers. No setting changes it.
pub(crate) const TRANSFER_WAIT_MS: f64 = 0.6;

/// What Storm adds with its default wait strategies, as measured in `docs/benchmarks.md`.
pub(crate) fn runtime() -> Runtime {
    Runtime {
        hop_ms: Some(1.2),
        local_hop_ms: Some(0.6),
        frame_bytes: Some(66.0),
        worker_memory_mb: None,
    }
}
