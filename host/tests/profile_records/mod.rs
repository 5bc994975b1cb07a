//! Records written by hand, and ways into what the analyzer makes of any.
#![allow(dead_code, reason = "each test file uses its own part")]

use edgedag_host::document::{Operator, Stream};
use edgedag_host::{Logs, Profile, Source};
use serde_json::{Value, json};
use std::time::Duration;

pub const NODES: &str = "nodes:
  - {name: slow, mips: 1000, bandwidth_in_mbps: 9, bandwidth_out_mbps: 9}
  - {name: fast, mips: 4000, bandwidth_in_mbps: 9, bandwidth_out_mbps: 9}
";

pub fn same(count: u32, value: f64) -> Value {
    json!([count, f64::from(count) * value, f64::from(count) * value * value])
}

/// Ten seconds of an executor that fires `firings` times, for 1 ms each. It has the keys of release
/// 0.1.0, and `more`.
pub fn record(component: &str, executor: u32, sequence: u64, firings: u32, more: Value) -> String {
    let mut record = json!({
        "version": 1, "topology": "app-1-1000", "component": component, "executor": executor,
        "own_tasks": 1, "tasks": 1, "host": "slow", "started_ms": 0, "waits_known": true,
        "sequence": sequence, "age_ns": sequence * 10_000_000_000, "span_ns": 1e10,
        "busy_ns": 1e6 * f64::from(firings), "back_pressure_ns": 0, "timer_firings": 0,
        "firing_cpu_ns": same(firings, 1e6), "firing_blocked_ns": same(0, 0.0),
        "quiet_cpu_ns": same(0, 0.0), "quiet_blocked_ns": same(0, 0.0),
        "firing_inputs": same(firings, 1.0), "firing_emits": same(firings, 1.0),
        "firing_gap_ns": same(firings, 1e7), "inputs": [],
        "outputs": [{"stream": "s", "emits": same(firings, 1.0), "bytes": same(firings, 300.0)}],
    });
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    format!("2026-01-01 00:00:00 Reporter [INFO] edgedag-profile {record}\n")
}

pub fn from(sender: &str, tuples: u32) -> Value {
    json!([{"from": sender, "stream": "s", "grouping": "shuffle", "tuples": tuples}])
}

pub fn analyse(files: &[&[u8]], given: &str, warm_up_s: u64) -> Result<Profile, String> {
    let mut logs = Logs::new(Duration::from_secs(warm_up_s));
    files
        .iter()
        .try_for_each(|file| logs.read("worker.log", *file))
        .map_err(|error| error.to_string())?;
    logs.finish(Some(&Source::new("given.yaml", given.into())), None)
        .map_err(|error| error.to_string())
}

pub fn operator<'a>(profile: &'a Profile, name: &str) -> &'a Operator {
    profile.problem.document().operators.iter().find(|operator| operator.name == name).unwrap()
}

fn only_stream<'a>(profile: &'a Profile, from: &str, to: &str, control: bool) -> &'a Stream {
    let is_meant = |stream: &&Stream| {
        (&*stream.from, &*stream.to, stream.control == Some(true)) == (from, to, control)
    };
    match profile.problem.document().streams.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [only] => only,
        ref found => panic!("from {from} to {to} there are {found:?}"),
    }
}

pub fn data<'a>(profile: &'a Profile, from: &str, to: &str) -> &'a Stream {
    only_stream(profile, from, to, false)
}

pub fn control<'a>(profile: &'a Profile, from: &str, to: &str) -> &'a Stream {
    only_stream(profile, from, to, true)
}

pub fn sources(profile: &Profile) -> Vec<&str> {
    let operators = profile.problem.document().operators.iter();
    operators.filter(|one| one.rate_per_s.is_some()).map(|source| &*source.name).collect()
}

/// The notes on one operator, a line each.
pub fn notes(profile: &Profile, name: &str) -> String {
    let start = format!("operator \"{name}\": ");
    let own: Vec<_> = profile.notes.iter().filter_map(|note| note.strip_prefix(&start)).collect();
    own.join("\n")
}

#[track_caller]
pub fn assert_noted(profile: &Profile, name: &str, text: &str) {
    assert!(notes(profile, name).contains(text), "{:#?}", profile.notes);
}
