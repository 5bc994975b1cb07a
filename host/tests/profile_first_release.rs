//! The analyzer, on what the profiler of release 0.1.0 recorded of storm-starter's topologies.

mod common;
mod profile_records;

use common::{assert_near, mean, place};
use edgedag_host::document::Arrivals;
use edgedag_host::{Model, Profile};
use profile_records::*;

fn profile_of(topology: &str) -> Profile {
    let path = format!("{}/../golden/first-release/{topology}.log.gz", env!("CARGO_MANIFEST_DIR"));
    let node = |name| {
        format!(
            "  - {{name: {name}, mips: 2000, cores: 4, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50}}\n"
        )
    };
    let nodes = format!("nodes:\n{}", ["gate", "office", "vm"].map(node).concat());
    analyse(&[&std::fs::read(path).unwrap()], &nodes, 15).unwrap()
}

#[test]
fn a_spout_that_sleeps_is_waiting_for_input() {
    let spouts = [
        ("stateful", "spout"),
        ("sliding-window", "integer"),
        ("rolling-top-words", "wordGenerator"),
    ];
    for (topology, name) in spouts {
        let profile = profile_of(topology);
        let spout = operator(&profile, name);
        assert_eq!((spout.blocking_ms, spout.arrivals), (None, Some(Arrivals::Periodic)));
        assert!(!profile.notes.concat().contains("saturated"), "{:?}", profile.notes);
    }
    // The topology's own tuples took 2.4 ms.
    assert_near(mean(&place(&profile_of("stateful").problem, Model::Queued)), 2.4, 25.0);
}

#[test]
fn checkpoints_are_upkeep_and_stay_in_their_worker() {
    let profile = profile_of("stateful");
    assert_eq!(sources(&profile), ["spout"]);
    for (from, to) in [("$checkpointspout", "partialsum"), ("partialsum", "printer")] {
        assert_near(control(&profile, from, to).rate_per_s.unwrap(), 2.0, 3.0);
        assert_eq!(control(&profile, from, to).same_worker, Some(true));
    }
    for (from, to) in [("partialsum", "printer"), ("printer", "total")] {
        let sender = operator(&profile, from);
        assert_near(sender.outputs.unwrap_or(1.0), 1.0, 0.5);
        assert_eq!((sender.routing, data(&profile, from, to).same_worker), (None, None));
    }
}

#[test]
fn tridents_spout_is_the_source_and_its_coordinators_are_upkeep() {
    let (profile, spout) = (profile_of("trident"), "spout-devicegen-spout");
    assert_eq!(sources(&profile), [spout]);
    let source = operator(&profile, spout);
    assert_near(source.rate_per_s.unwrap(), 1.9, 5.0);
    assert_eq!((source.outputs, source.max_pending), (Some(10.0), None));
    let streams = &profile.problem.document().streams;
    let with_data: Vec<_> = streams.iter().filter(|stream| stream.control.is_none()).collect();
    assert_eq!(with_data, [data(&profile, spout, "b-0")]);
    assert_eq!(control(&profile, "__acker", spout).rate_per_s, source.rate_per_s);
    assert_noted(&profile, spout, "cannot be learned");
}

#[test]
fn a_stream_that_kryo_cannot_send_is_marked_and_ackers_without_acks_are_left_out() {
    let profile = profile_of("rolling-top-words");
    let document = profile.problem.document();
    let marked = document.streams.iter().filter(|stream| stream.same_worker == Some(true));
    let rankings = data(&profile, "intermediateRanker", "finalRanker");
    assert_eq!(marked.collect::<Vec<_>>(), [rankings]);
    assert_eq!((rankings.message_bytes, &rankings.unregistered), (None, &None));
    assert_eq!((document.operators.len(), document.streams.len()), (4, 3));
    assert_near(operator(&profile, "counter").window_ms.unwrap(), 3000.0, 1.0);
    assert_near(operator(&profile, "intermediateRanker").window_ms.unwrap(), 2000.0, 1.0);
}

#[test]
fn the_way_of_acks_is_known_and_the_pending_limit_is_said_to_be_unknown() {
    let profile = profile_of("word-count-throttled");
    assert_near(control(&profile, "__acker", "spout").rate_per_s.unwrap(), 228.0, 3.0);
    assert_near(control(&profile, "count", "__acker").rate_per_s.unwrap(), 2500.0, 3.0);
    assert_eq!(operator(&profile, "spout").max_pending, None);
    assert_noted(&profile, "spout", "topology.max.spout.pending");
}
