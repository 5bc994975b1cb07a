//! The log analyzer, on records written by hand and on logs from real Storm.

mod common;
mod profile_records;

use common::assert_near;
use edgedag_host::document::{Arrivals, Routing};
use profile_records::*;
use serde_json::json;
use std::io::Write;

fn chain(sequence: u64) -> String {
    let filter = json!({"host": "fast", "inputs": from("in", 1000), "quiet_cpu_ns": same(750, 1e6), "firing_inputs": [250, 1000, 7000]});
    let sink =
        json!({"inputs": from("filter", 250), "quiet_cpu_ns": same(250, 2e6), "outputs": []});
    record("in", 1, sequence, 1000, json!({}))
        + &record("filter", 2, sequence, 250, filter)
        + &record("out", 3, sequence, 0, sink)
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn cpu_time_becomes_instructions_at_the_speed_of_its_host() {
    let profile = analyse(&[chain(0).as_bytes()], NODES, 0).unwrap();
    let [source, filter, sink] = ["in", "filter", "out"].map(|name| operator(&profile, name));
    assert_eq!((source.rate_per_s, source.arrivals), (Some(100.0), Some(Arrivals::Periodic)));
    assert_eq!(
        (filter.instructions_m, filter.outputs, filter.inputs),
        (Some(4.0), Some(0.25), None)
    );
    assert_eq!((sink.instructions_m, &profile.notes[..]), (Some(2.0), &[][..]));
}

#[test]
fn logs_as_they_are_really_kept_give_the_same_problem() {
    let clean = analyse(&[(chain(1) + &chain(2)).as_bytes()], NODES, 10).unwrap();
    let wide: Vec<u8> =
        format!("\u{feff}{}", chain(2)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let noisy =
        format!("Exception\n\tat x\n{}{}\n", chain(1).replace('\n', "\r\n"), &chain(3)[..150]);
    let rotated = gzipped(&(chain(0) + &chain(1)).replace('\n', "\r"));
    let messy = analyse(&[&wide, noisy.as_bytes(), &rotated, &rotated[..30]], NODES, 10).unwrap();
    assert_eq!(messy.problem.document(), clean.problem.document());
    assert!(
        messy
            .lines
            .to_string()
            .starts_with("6 lines used, 3 of the warm-up, 3 repeated, 1 cut off"),
        "{}",
        messy.lines
    );
    assert!(messy.notes[0].starts_with("worker.log is read only up to line 1"));
}

#[test]
fn an_empty_result_says_why() {
    let error = |log: &str| analyse(&[log.as_bytes()], NODES, 60).unwrap_err();
    assert!(error(&chain(0)).contains("all records are from the first 60s"));
    assert!(error("hello\n").contains("is profiling switched on? (0 lines used"));
    assert!(
        error(&record("in", 1, 9, 1, json!({"version": 2})))
            .starts_with("worker.log:1: a record of version 2")
    );
    assert!(
        error(&(chain(9) + &chain(9).replace("app-1", "other-2"))).contains("several topologies")
    );
}

#[test]
fn saturation_and_gaps_are_named() {
    let slow = json!({"host": "stranger", "tasks": 2, "inputs": from("in", 100), "busy_ns": 1e10, "outputs": []});
    let log = record("in", 1, 0, 1000, json!({})) + &record("slow", 2, 0, 0, slow);
    let notes = analyse(&[log.as_bytes()], NODES, 0).unwrap().notes.join("\n");
    for expected in [
        "only 1 of its 2 tasks",
        "took only 20% of what \"in\" sent",
        "busy 100%",
        "no node is named \"stranger\"",
    ] {
        assert!(notes.contains(expected), "{notes}");
    }
}

#[test]
fn a_hot_key_is_told_from_chance() {
    for (busiest, skew) in [(700, Some(0.4)), (520, None)] {
        let keyed = |executor, tuples| {
            let inputs =
                json!([{"from": "in", "stream": "s", "grouping": "fields", "tuples": tuples}]);
            record("a", executor, 0, tuples, json!({"inputs": inputs, "tasks": 4, "own_tasks": 2}))
        };
        let log =
            record("in", 1, 0, 1000, json!({})) + &keyed(2, 1000 - busiest) + &keyed(4, busiest);
        let profile = analyse(&[log.as_bytes()], NODES, 0).unwrap();
        assert_eq!(
            (profile.problem.document().streams[0].skew, operator(&profile, "a").tasks),
            (skew, Some(4))
        );
    }
}

#[test]
fn a_rebalance_outdates_what_ran_before_and_a_cycle_becomes_upkeep() {
    let later =
        |executor| record("in", executor, 0, 300, json!({"started_ms": 99_000, "tasks": 2}));
    let both = json!([from("in", 600)[0], from("b", 10)[0]]);
    let log = [
        record("in", 1, 0, 9000, json!({})),
        later(1),
        later(2),
        record("a", 3, 0, 600, json!({"inputs": both})),
        record("b", 4, 0, 10, json!({"inputs": from("a", 600)})),
    ];
    let profile = analyse(&[log.concat().as_bytes()], NODES, 0).unwrap();
    assert_eq!(
        (operator(&profile, "in").rate_per_s, operator(&profile, "in").replicas),
        (Some(60.0), Some(edgedag_host::document::Replicas::Count(2)))
    );
    let upkeep: Vec<_> = profile
        .problem
        .document()
        .streams
        .iter()
        .filter_map(|stream| Some((&*stream.from, stream.rate_per_s?)))
        .collect();
    assert_eq!(upkeep, [("b", 1.0)]);
}

const LOOP: &str = include_str!("../../testbed/loop.yaml");

#[test]
fn a_stored_profile_still_opens() {
    let nodes = LOOP.split_once("operators:").unwrap().0;
    let profile = analyse(&[include_bytes!("../../golden/profile-v1.log.gz")], nodes, 7).unwrap();
    assert_near(operator(&profile, "sensor").rate_per_s.unwrap(), 400.0, 1.0);
    assert_near(operator(&profile, "detect").instructions_m.unwrap(), 24.0, 15.0);
    assert_near(operator(&profile, "count").window_ms.unwrap(), 200.0, 1.0);
    assert_near(operator(&profile, "lookup").blocking_ms.unwrap(), 4.0, 15.0);
    assert_eq!(
        (operator(&profile, "batch").inputs, operator(&profile, "detect").routing),
        (Some(8), Some(Routing::Broadcast))
    );
}

#[test]
fn the_stock_log_fills_in_a_given_graph() {
    let log = &include_bytes!("../../golden/stock-metrics.log.gz")[..];
    assert!(analyse(&[log], NODES, 14).unwrap_err().contains("holds no graph"));
    let wrong = LOOP
        .replace("rate_per_s: 400", "rate_per_s: 1")
        .replace("out: 0.8", "out: 1")
        .replace("5000", "1");
    let profile = analyse(&[log], &wrong, 14).unwrap();
    assert_near(operator(&profile, "sensor").rate_per_s.unwrap(), 400.0, 5.0);
    assert_near(operator(&profile, "filter").outputs.unwrap(), 0.8, 5.0);
    // Its 4 ms of blocking pass for work at 2,000 MIPS.
    assert_near(operator(&profile, "lookup").instructions_m.unwrap(), 8.0, 20.0);
    assert_near(profile.problem.document().streams[3].message_bytes.unwrap(), 5000.0, 10.0);
    let twice = analyse(&[log, log], &wrong, 14).unwrap();
    assert_eq!(twice.problem.document(), profile.problem.document());
    assert!(twice.lines.repeated == profile.lines.used);
}

#[test]
fn the_stock_log_leaves_checkpoints_out() {
    let counters = [
        ("1:$checkpointspout", "__emit-count-$checkpoin", 2),
        ("2:in", "__emit-count-default", 10),
        ("3:half", "__execute-count-in:defa", 10),
        ("3:half", "__execute-count-$checkp", 2),
        ("3:half", "__emit-count-default", 5),
        ("3:half", "__emit-count-$checkpoin", 2),
    ];
    let tick = |second: u32| {
        counters.map(|(task, name, rate)| {
            format!("{second}000 {second}\tslow:6700\t{task}\t{name}\t{}\n", rate * second)
        })
    };
    let graph = "operators: [{name: in, rate_per_s: 1}, {name: half}, {name: out}]
streams: [{from: in, to: half}, {from: half, to: out}]";
    let log = [tick(10), tick(20)].concat().concat();
    let profile = analyse(&[log.as_bytes()], &format!("{NODES}{graph}"), 0).unwrap();
    assert_eq!(operator(&profile, "half").outputs, Some(0.5));
    assert!(profile.notes[0].contains("has checkpoints"), "{:?}", profile.notes);
}

#[test]
fn a_host_is_matched_to_its_node_by_its_short_name() {
    let log = chain(0).replace("\"fast\"", "\"fast.lan\"");
    let profile = analyse(&[log.as_bytes()], NODES, 0).unwrap();
    assert_eq!((operator(&profile, "filter").instructions_m, profile.notes.len()), (Some(4.0), 0));
}
