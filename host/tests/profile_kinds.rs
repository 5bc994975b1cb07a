//! The kinds of operator and stream that the analyzer tells apart, on records written by hand.

mod common;
mod profile_records;

use common::{assert_near, mean, place};
use edgedag_host::document::{Arrivals, Routing};
use edgedag_host::{Model, Profile};
use profile_records::*;
use serde_json::{Value, json};

fn profile_of(records: &[String], given: &str) -> Profile {
    analyse(&[records.concat().as_bytes()], &format!("{NODES}{given}"), 0).unwrap()
}

/// A source of 100 tuples a second.
fn source(more: Value) -> String {
    record("in", 1, 0, 1000, more)
}

fn sink(name: &str, executor: u32, inputs: Value) -> String {
    let tuples = inputs[0]["tuples"].as_u64().unwrap() as u32;
    let more = json!({"inputs": inputs, "quiet_cpu_ns": same(tuples, 1e6), "outputs": []});
    record(name, executor, 0, 0, more)
}

fn output(stream: &str, tuples: u32) -> Value {
    json!({"stream": stream, "emits": same(tuples, 1.0), "bytes": same(tuples, 300.0)})
}

fn gaps(count: u32, mean_ms: f64, spread: f64) -> Value {
    let (count, mean) = (f64::from(count), mean_ms * 1e6);
    json!([count as u32, count * mean, count * mean * mean * (1.0 + spread)])
}

/// Six stateful bolts of two tasks each, at 5 tuples and 2 checkpoints a second.
fn stateful_chain() -> Vec<String> {
    let checkpoints = |tuples| json!({"stream": "$checkpoint", "emits": same(tuples, 1.0), "bytes": same(0, 0.0)});
    let mut records = vec![
        record("$checkpointspout", 1, 0, 20, json!({"outputs": [checkpoints(20)]})),
        record("b0", 2, 0, 50, json!({})),
    ];
    for nth in 1..=6 {
        let sender = format!("b{}", nth - 1);
        let (starter, copies) = if nth == 1 { ("$checkpointspout", 40) } else { (&*sender, 80) };
        let inputs = json!([
            {"from": starter, "stream": "$checkpoint", "grouping": "all", "tuples": copies},
            from(&sender, 50)[0],
        ]);
        let more = json!({
            "tasks": 2, "own_tasks": 2, "inputs": inputs, "quiet_cpu_ns": same(copies - 40, 1e6),
            "outputs": [output("s", 50), checkpoints(40)],
        });
        records.push(record(&format!("b{nth}"), 1 + 2 * nth, 0, 90, more));
    }
    records
}

#[test]
fn checkpoints_do_not_multiply_along_a_chain() {
    let profile = profile_of(&stateful_chain(), "");
    assert_eq!(sources(&profile), ["b0"]);
    for nth in 1..6 {
        let (from, to) = (format!("b{nth}"), format!("b{}", nth + 1));
        assert_eq!(
            (operator(&profile, &from).outputs, data(&profile, &from, &to).weight),
            (None, None)
        );
        assert_eq!(control(&profile, &from, &to).rate_per_s, Some(4.0));
    }
    // Each tuple bears its part of the work on checkpoints.
    assert_eq!(operator(&profile, "b2").instructions_m, Some(2.6));
    assert!(mean(&place(&profile.problem, Model::Queued)) < 10.0);
}

#[test]
fn a_given_stream_stays_data_beside_checkpoints_and_a_profile_can_be_given_again() {
    let given = "operators: [{name: b1}, {name: b2}]\nstreams: [{from: b1, to: b2, skew: 0.5}]";
    let profile = profile_of(&stateful_chain(), given);
    assert_eq!(data(&profile, "b1", "b2").skew, Some(0.5));
    let text = profile.problem.document().to_text(edgedag_host::Format::Yaml);
    let again = analyse(&[stateful_chain().concat().as_bytes()], &text, 0).unwrap();
    assert_eq!(again.problem.document(), profile.problem.document());
}

#[test]
fn a_coordinator_without_records_is_still_no_source() {
    let profile = profile_of(&stateful_chain()[1..], "");
    assert_eq!(sources(&profile), ["b0"]);
    assert_eq!(control(&profile, "$checkpointspout", "b1").rate_per_s, Some(2.0));
    assert_noted(&profile, "$checkpointspout", "it has no records");
}

#[test]
fn punctuation_is_upkeep() {
    let marks = json!({"from": "in", "stream": "s__punctuation", "grouping": "all", "tuples": 10});
    let records = [
        source(
            json!({"upkeep_cpu_ns": same(0, 0.0), "outputs": [output("s", 1000), output("s__punctuation", 10)]}),
        ),
        sink("out", 2, json!([from("in", 1000)[0], marks])),
    ];
    let profile = profile_of(&records, "");
    assert_eq!(control(&profile, "in", "out").rate_per_s, Some(1.0));
    assert_eq!(
        (operator(&profile, "in").routing, data(&profile, "in", "out").weight),
        (None, None)
    );
}

#[test]
fn a_spout_is_saturated_only_by_computing() {
    for (blocked_ns, is_saturated) in [(9e6, false), (0.0, true)] {
        let more = json!({"busy_ns": 1e10, "firing_blocked_ns": same(1000, blocked_ns)});
        let profile = profile_of(&[source(more), sink("out", 2, from("in", 1000))], "");
        assert_eq!(notes(&profile, "in").contains("saturated"), is_saturated);
    }
}

#[test]
fn uneven_gaps_are_periodic_only_where_lateness_explains_them() {
    let arrivals = |mut more: Value| {
        more.as_object_mut().unwrap().entry("firing_gap_ns").or_insert(gaps(1000, 10.0, 2.0));
        let profile = profile_of(&[source(more), sink("out", 2, from("in", 1000))], "");
        operator(&profile, "in").arrivals.unwrap()
    };
    let late = |steady: u32, run_queue_ns: f64| json!({"steady_spans": [steady, 14], "even_gaps": [100, 1000], "run_queue_ns": run_queue_ns});
    assert_eq!(arrivals(late(13, 5e9)), Arrivals::Periodic);
    assert_eq!(arrivals(late(3, 5e9)), Arrivals::Poisson);
    assert_eq!(arrivals(late(13, 0.0)), Arrivals::Poisson);
    let seldom_late =
        |spread| json!({"even_gaps": [950, 1000], "firing_gap_ns": gaps(1000, 10.0, spread)});
    assert_eq!(arrivals(seldom_late(2.0)), Arrivals::Periodic);
    assert_eq!(arrivals(seldom_late(100.0)), Arrivals::Poisson);
    let sleeping =
        |spread| json!({"firing_blocked_ns": gaps(1000, 3.0, spread), "run_queue_ns": 6e9});
    assert_eq!(arrivals(sleeping(0.0)), Arrivals::Periodic);
    assert_eq!(arrivals(sleeping(1.0)), Arrivals::Poisson);
}

#[test]
fn another_thread_is_a_window_only_if_it_keeps_a_pace_of_its_own() {
    // Tuples and the spread of their gaps, then firings and the spread of theirs.
    let cases = [
        ("a shell bolt", (100, 0.0), (100, 0.0), None),
        ("a shell bolt fed at random", (100, 1.0), (98, 1.0), None),
        ("a shell filter", (1000, 0.0), (250, 0.75), None),
        ("a shell bolt fed in bursts", (1000, 9.0), (100, 0.0), None),
        ("a shell bolt that hardly rests", (20_000, 1.0), (300, 0.9), None),
        ("a window", (1000, 1.0), (50, 0.0), Some(200.0)),
        ("a window that is often late", (4000, 1.0), (50, 0.2), Some(200.0)),
        ("a window on a busy machine", (1000, 5.0), (50, 0.1), Some(200.0)),
        ("a window that is often empty", (50, 1.0), (32, 0.36), Some(200.0)),
    ];
    for (name, (tuples, arrival_spread), (firings, firing_spread), window_ms) in cases {
        let more = json!({
            "inputs": from("in", tuples), "timer_firings": firings,
            "arrival_gap_ns": gaps(tuples, 1e4 / f64::from(tuples), arrival_spread),
            "firing_gap_ns": gaps(firings, 1e4 / f64::from(firings), firing_spread),
        });
        let records = [
            record("in", 1, 0, tuples, json!({})),
            record("bolt", 2, 0, firings, more),
            sink("out", 3, from("bolt", firings)),
        ];
        let profile = profile_of(&records, "");
        let found = operator(&profile, "bolt").window_ms;
        assert_eq!(found.is_some(), window_ms.is_some(), "{name}");
        assert_near(found.unwrap_or(0.0), window_ms.unwrap_or(0.0), 3.0);
        assert_eq!(notes(&profile, "bolt").contains("ShellBolt"), found.is_none(), "{name}");
    }
}

#[test]
fn a_subprocess_that_hides_its_time_is_named() {
    let shell = json!({"cpu_ns": 0, "busy_ns": 0, "blocked_ns": 0, "cpu_known": false, "holds_tuples": true});
    let more = json!({
        "inputs": from("in", 1000), "upkeep_cpu_ns": same(0, 0.0), "subprocesses": [shell],
        "firing_inputs": same(10, 100.0),
    });
    let records =
        [source(json!({})), record("shell", 2, 0, 10, more), sink("out", 3, from("shell", 10))];
    let profile = profile_of(&records, "");
    assert_eq!(operator(&profile, "shell").inputs, None);
    assert_noted(&profile, "shell", "its work is understated");
    assert_noted(&profile, "shell", "its blocking is unknown");
}

#[test]
fn work_on_ticks_is_inferred_from_the_first_release_if_it_comes_again() {
    let work = |second_busy_ns: f64| {
        let flusher = |sequence, busy_ns| {
            let more = json!({"inputs": from("in", 1000), "quiet_cpu_ns": same(1000, 5e3), "busy_ns": busy_ns, "outputs": []});
            record("out", 2, sequence, 0, more)
        };
        let profile =
            profile_of(&[source(json!({})), flusher(0, 2e9), flusher(1, second_busy_ns)], "");
        (operator(&profile, "out").instructions_m, notes(&profile, "out").contains("work on ticks"))
    };
    assert_eq!(work(2e9), (Some(2.0), true));
    assert_eq!(work(5e6), (Some(0.005), false));
}

#[test]
fn a_direct_stream_of_the_first_release_shows_by_what_is_taken() {
    for (each, routing, weight) in [(500, None, Some(0.5)), (1000, Some(Routing::Broadcast), None)]
    {
        let keyed = json!([{"from": "in", "stream": "s", "grouping": "fields", "tuples": each}]);
        let records = [source(json!({})), sink("left", 2, keyed.clone()), sink("right", 3, keyed)];
        let profile = profile_of(&records, "");
        let source = operator(&profile, "in");
        assert_eq!((source.routing, source.outputs), (routing, None));
        assert_eq!(["left", "right"].map(|to| data(&profile, "in", to).weight), [weight; 2]);
        assert_eq!(profile.notes, [""; 0]);
    }
}

#[test]
fn a_stream_that_was_never_seen_has_no_size_and_no_bond() {
    let rare = json!([{"from": "in", "stream": "rare", "grouping": "shuffle", "tuples": 0}]);
    let records = [source(json!({})), sink("out", 2, from("in", 1000)), sink("alarm", 3, rare)];
    let profile = profile_of(&records, "");
    let stream = data(&profile, "in", "alarm");
    assert_eq!((stream.message_bytes, stream.same_worker), (None, None));
    assert_noted(&profile, "in", "no tuple was seen on its stream \"rare\"");
}

#[test]
fn ackers_are_charged_only_if_acks_were_seen() {
    let given = "operators: [{name: __acker, nodes: [fast]}, {name: in, max_pending: 5}]
streams: [{from: __acker, to: in, control: true, rate_per_s: 1}]";
    let with_acks = |acks| {
        let more =
            json!({"max_pending": 7, "outputs": [output("s", 1000), output("__ack_init", acks)]});
        profile_of(&[source(more), sink("out", 2, from("in", 1000))], given)
    };
    let unacked = with_acks(0);
    let document = unacked.problem.document();
    assert_eq!((document.operators.len(), document.streams.len()), (2, 1));
    assert_eq!(operator(&unacked, "in").max_pending, None);
    assert_noted(&unacked, "__acker", "left out");

    let acked = with_acks(1000);
    assert_eq!(control(&acked, "__acker", "in").rate_per_s, Some(100.0));
    assert_eq!(operator(&acked, "in").max_pending, Some(7.0));
    assert_noted(&acked, "__acker", "its work is unknown");
}

#[test]
fn work_and_sizes_that_vary_are_stated() {
    let uneven = json!({
        "firing_cpu_ns": gaps(1000, 1.0, 4.0),
        "outputs": [{"stream": "s", "emits": same(1000, 1.0), "bytes": gaps(1000, 0.001, 0.25)}],
    });
    let profile = profile_of(&[source(uneven), sink("out", 2, from("in", 1000))], "");
    let figures =
        ["in", "out"].map(|name| operator(&profile, name)).map(|one| (one.work_cv, one.size_cv));
    assert_eq!(figures, [(Some(2.0), Some(0.5)), (None, None)]);
}

#[test]
fn bursts_are_found_in_new_records_and_guessed_in_old_ones() {
    let learnt = |mut more: Value| {
        more["firing_gap_ns"] = gaps(1000, 10.0, 19.0);
        let profile = profile_of(&[source(more), sink("out", 2, from("in", 1000))], "");
        (operator(&profile, "in").burst, operator(&profile, "in").arrivals.unwrap())
    };
    let polls =
        |spread| json!({"burst_firings": same(50, 20.0), "burst_gap_ns": gaps(50, 200.0, spread)});
    assert_eq!(learnt(polls(0.0)), (Some(20.0), Arrivals::Periodic));
    assert_eq!(learnt(polls(1.0)), (Some(20.0), Arrivals::Poisson));
    assert_eq!(learnt(json!({})), (Some(10.0), Arrivals::Poisson));
}

#[test]
fn storms_own_windows_are_taken_as_they_are_set_up() {
    let learnt = |window: Value| {
        let bolt = record("sum", 2, 0, 100, json!({"inputs": from("in", 1000), "window": window}));
        let profile = profile_of(&[source(json!({})), bolt, sink("out", 3, from("sum", 100))], "");
        let sum = operator(&profile, "sum").clone();
        assert_eq!(sum.outputs, None);
        (
            sum.inputs,
            sum.slide,
            [sum.window_ms, sum.slide_ms, sum.lag_ms, sum.watermark_ms].map(|ms| ms.unwrap_or(0.0)),
        )
    };
    assert_eq!(learnt(json!({"count": 30, "slide_count": 10})), (Some(30), Some(10), [0.0; 4]));
    assert_eq!(learnt(json!({"ms": 500, "slide_count": 10})), (Some(50), Some(10), [0.0; 4]));
    assert_eq!(
        learnt(json!({"ms": 300, "slide_ms": 100, "lag_ms": 5000, "watermark_ms": 1000})),
        (None, None, [300.0, 100.0, 5000.0, 1000.0])
    );
}

#[test]
fn traces_give_the_latency_and_the_records_give_the_placement() {
    let traced = |name, executor, weight: f64, mean_ms: f64, more: Value| {
        let mut traces = json!({"seen": 40, "lost": 0, "ended": 40, "weight": weight, "weighted_ns": weight * mean_ms * 1e6});
        traces.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        record(
            name,
            executor,
            0,
            0,
            json!({"inputs": from("in", 1000), "outputs": [], "host": "fast", "port": executor, "traces": traces}),
        )
    };
    let with = |more| {
        profile_of(
            &[
                source(json!({})),
                traced("a", 2, 300.0, 10.0, json!({})),
                traced("b", 3, 100.0, 50.0, more),
            ],
            "",
        )
    };
    let sound = with(json!({"least_transit_ns": 4e6}));
    assert_eq!(sound.latency.map(|latency| (latency.mean_ms, latency.samples)), Some((20.0, 80)));
    let held_back = source(json!({"back_pressure_ns": 5e9}));
    let flooded = profile_of(&[held_back, traced("a", 2, 1.0, 9e3, json!({}))], "");
    assert!(flooded.latency.unwrap().had_full_queues && !sound.latency.unwrap().had_full_queues);
    assert!(!sound.notes.concat().contains("latency"), "{:?}", sound.notes);
    let ran = sound
        .problem
        .simulate(sound.placement.as_ref().unwrap(), &Default::default(), &())
        .unwrap();
    assert_eq!((&*ran.placement["in"][0], &*ran.placement["b"][0]), ("slow", "fast"));
    assert_eq!(ran.workers.unwrap().numbers["b"], [1]);
    for (fault, note) in [
        (json!({"lost": 9}), "9 of 89 traces were lost"),
        (json!({"least_transit_ns": -7e6}), "at least 7 ms behind"),
    ] {
        assert!(with(fault).notes.concat().contains(note));
    }
}

#[test]
fn a_hop_takes_what_is_left_of_the_receivers_idle_wait() {
    let hops = |waits: Value, given: &str| {
        let more = json!({"inputs": from("in", 1000), "outputs": [], "idle_wait_ns": waits});
        let profile = profile_of(&[source(json!({})), record("out", 2, 0, 0, more)], given);
        let runtime = profile.problem.document().runtime.clone().unwrap();
        (runtime.local_hop_ms, runtime.hop_ms)
    };
    assert_eq!(hops(same(900, 1e7), ""), (Some(5.0), Some(5.6)));
    // Half of the time is in waits of 0.1 ms, and half in waits of 1 ms.
    assert_eq!(hops(json!([11_000, 2e9, 1e14 + 1e15]), "").0, Some(0.275));
    assert_eq!(hops(same(9, 1e7), ""), (Some(0.6), Some(1.2)));
    assert_eq!(hops(same(900, 1e7), "runtime: {hop_ms: 3}"), (None, Some(3.0)));
}
