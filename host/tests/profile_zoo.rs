//! The analyzer, on the topologies in `java-bindings/profiler/src/it`, whose true figures are known.
//!
//! It reads a log that was recorded beside ten busy loops on two cores, or the one that
//! `scripts/test-profiler` has just recorded and names in `EDGEDAG_ZOO_LOG`.

mod common;
mod profile_records;

use common::assert_near;
use edgedag_host::document::Arrivals;
use edgedag_host::{Logs, Profile};
use profile_records::*;
use std::time::Duration;

/// No machines are given, so a millisecond of CPU time is two million instructions.
fn profile_of(topology: &str) -> Profile {
    let mut logs = Logs::new(Duration::ZERO);
    match std::env::var("EDGEDAG_ZOO_LOG") {
        Ok(path) => {
            let log = std::fs::read_to_string(&path).unwrap();
            logs.read(&path, log.split_once("all components are running").unwrap().1.as_bytes())
        }
        Err(_) => logs.read("zoo", &include_bytes!("../../golden/profile-v1-zoo.log.gz")[..]),
    }
    .unwrap();
    logs.finish(None, Some(topology)).unwrap()
}

#[test]
fn periodic_sources_are_told_from_a_random_one() {
    let zoo = profile_of("zoo");
    assert_eq!(sources(&zoo), ["eager", "periodic", "poisson", "shell-spout", "sleeper"]);
    let arrivals = ["periodic", "sleeper", "poisson"].map(|name| operator(&zoo, name).arrivals);
    assert_eq!(arrivals, [Arrivals::Periodic, Arrivals::Periodic, Arrivals::Poisson].map(Some));
    assert_near(operator(&zoo, "periodic").rate_per_s.unwrap(), 400.0, 15.0);
}

#[test]
fn waiting_for_input_is_neither_work_nor_latency_but_a_lookup_is() {
    let zoo = profile_of("zoo");
    for name in ["sleeper", "shell-spout"] {
        assert_eq!(operator(&zoo, name).blocking_ms, None);
        assert!(!notes(&zoo, name).contains("saturated"), "{:?}", zoo.notes);
    }
    // A sleep can only overrun.
    assert!(operator(&zoo, "lookup").blocking_ms > Some(18.0));
}

#[test]
fn a_shell_bolt_is_a_transform_with_the_time_of_its_subprocess() {
    let zoo = profile_of("zoo");
    let [computing, sleeping] = ["shell-compute", "shell-sleep"].map(|name| operator(&zoo, name));
    for bolt in [computing, sleeping] {
        assert_eq!((bolt.window_ms, bolt.inputs), (None, None));
        assert_near(bolt.outputs.unwrap(), 2.0, 15.0);
    }
    assert_near(computing.instructions_m.unwrap(), 10.0, 35.0);
    assert_near(operator(&zoo, "shell-spout").instructions_m.unwrap(), 10.0, 35.0);
    assert!(
        sleeping.instructions_m < Some(5.0) && sleeping.blocking_ms > Some(2.5),
        "{sleeping:?}"
    );
}

#[test]
fn the_work_of_a_sink_that_flushes_on_a_tick_counts() {
    assert_near(operator(&profile_of("zoo"), "flusher").instructions_m.unwrap(), 2.0, 25.0);
}

#[test]
fn a_direct_stream_to_two_bolts_gives_half_to_each() {
    let zoo = profile_of("zoo");
    let dealer = operator(&zoo, "dealer");
    assert_eq!(dealer.routing, None);
    assert_near(dealer.outputs.unwrap_or(1.0), 1.0, 1.0);
    for side in ["left", "right"] {
        assert_near(data(&zoo, "dealer", side).weight.unwrap(), 0.5, 1.0);
    }
}

#[test]
fn windows_are_told_from_answers_on_another_thread() {
    let zoo = profile_of("zoo");
    assert_eq!(operator(&zoo, "timed").window_ms, Some(250.0));
    assert_eq!(operator(&zoo, "counted").inputs, Some(100));
    assert_eq!(operator(&zoo, "async").window_ms, None);
    assert_noted(&zoo, "async", "how long they wait there is unknown");
}

#[test]
fn only_the_stream_with_an_unregistered_class_stays_in_its_worker() {
    let zoo = profile_of("zoo");
    let streams = zoo.problem.document().streams.iter();
    let marked: Vec<_> = streams.filter(|stream| stream.same_worker.is_some()).collect();
    assert_eq!(marked, [data(&zoo, "dater", "dated")]);
    assert_eq!(marked[0].unregistered.as_deref(), Some("java.util.Date"));
}

#[test]
fn the_pending_limit_is_for_all_tasks_of_a_source_that_wants_acks() {
    let zoo = profile_of("zoo");
    let limits = ["eager", "sleeper", "periodic"].map(|name| operator(&zoo, name).max_pending);
    assert_eq!(limits, [Some(6.0), Some(1000.0), None]);
    assert_noted(&zoo, "eager", "at its limit of pending messages");
}

#[test]
fn checkpoints_hide_no_count_window_and_their_class_is_named() {
    let stateful = profile_of("stateful");
    assert_eq!(sources(&stateful), ["readings"]);
    assert_eq!(operator(&stateful, "fourth").inputs, Some(4));
    assert_eq!(
        control(&stateful, "fourth", "report").unregistered.as_deref(),
        Some("org.apache.storm.spout.CheckPointState$Action")
    );
}

#[test]
fn tridents_limit_counts_batches_and_so_is_left_out() {
    let trident = profile_of("trident");
    assert_eq!(sources(&trident), ["spout-words"]);
    let source = operator(&trident, "spout-words");
    assert_eq!((source.outputs, source.max_pending), (Some(3.0), None));
    assert_eq!(control(&trident, "__acker", "spout-words").rate_per_s, source.rate_per_s);
}
