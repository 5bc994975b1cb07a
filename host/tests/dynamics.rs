//! Uneven work, sizes and arrivals, and windows that slide or wait, against sums and queueing theory.

mod common;

use common::*;
use edgedag_host::{Algorithm, Format, Model, Problem, Source};

/// The simulated mean and the closed form's, with windows.
fn means(problem: &Problem, model: Model) -> [f64; 2] {
    let mut settings = settings(model, Algorithm::Auto);
    settings.precision = 0.004;
    let plan = problem.place(&settings, &()).unwrap();
    let reasons = problem.reasons(&problem.placement_of(&plan).unwrap(), &settings).unwrap();
    let parts = reasons.operators.iter().map(|one| one.window_ms + one.running_ms + one.sending_ms);
    [mean(&plan), parts.sum()]
}

fn pair(source: &str, operator: &str) -> Problem {
    let operators = [&*format!("in, {source}"), &format!("work, {operator}"), "out"];
    problem(&["a, cores: 4"], &operators, &["in, to: work", "work, to: out"], "")
}

#[track_caller]
fn assert_both(problem: &Problem, expected_ms: f64) {
    means(problem, Model::Queued).into_iter().for_each(|ms| assert_near(ms, expected_ms, 1.5));
}

#[test]
fn uneven_work_waits_as_pollaczek_and_khinchine_say() {
    for (cv, work) in [(1.0, "instructions_m: 10"), (2.0, "instructions_m: 4, blocking_ms: 6")] {
        let queue = pair("rate_per_s: 60, arrivals: poisson", &format!("{work}, work_cv: {cv}"));
        assert_both(&queue, 10.0 + 10.0 * 0.6 * (1.0 + cv * cv) / (2.0 * 0.4));
    }
}

#[test]
fn the_time_in_an_m_m_1_queue_is_exponential() {
    let queue = pair("rate_per_s: 50, arrivals: poisson", "instructions_m: 10, work_cv: 1");
    let latency = place(&queue, Model::Queued).latency_ms.unwrap();
    assert_near(latency.p50, 20.0 * 2f64.ln(), 3.0);
    assert_near(latency.p99, 20.0 * 100f64.ln(), 5.0);
}

#[test]
fn uneven_sizes_wait_on_a_link() {
    let source =
        "in, rate_per_s: 60, arrivals: poisson, message_bytes: 10000, size_cv: 1, nodes: [a]";
    let link = problem(
        &["a, bandwidth_out_mbps: 8", "b"],
        &[source, "out, nodes: [b]"],
        &["in, to: out"],
        "",
    );
    assert_both(&link, 10.0 / 0.4);
}

#[test]
fn a_burst_waits_for_itself() {
    // Five at once take 10, 20, 30, 40 and 50 ms.
    assert_both(&pair("rate_per_s: 10, burst: 5", "instructions_m: 4, blocking_ms: 6"), 30.0);
    // At random times, each burst is one customer of 50 ms in a queue that is half full.
    assert_both(&pair("rate_per_s: 50, arrivals: poisson, burst: 5", "instructions_m: 10"), 55.0);
}

#[test]
fn a_sliding_window_fires_at_its_slide_and_waits_half_its_length() {
    for (keys, wait_ms, busy) in [
        ("in: 30, slide: 10", 1450.0, 0.01),
        ("in: 30, slide: 4", 1450.0, 0.025),
        ("window_ms: 3000, slide_ms: 400", 1500.0, 0.025),
        ("window_ms: 3000, slide_ms: 500", 1500.0, 0.02),
    ] {
        let sliding = pair("rate_per_s: 10", &format!("{keys}, instructions_m: 10"));
        for model in MODELS {
            means(&sliding, model).into_iter().for_each(|ms| assert_near(ms, wait_ms + 10.0, 1.0));
        }
        let plan = place(&sliding, Model::Queued);
        let cpu = plan.utilisation.iter().find(|usage| usage.node.is_some()).unwrap();
        assert_near(4.0 * cpu.utilisation.unwrap(), busy, 0.1);
        assert!((30..=34).contains(&plan.buffers["work"].messages), "{:?}", plan.buffers);
        assert_near(plan.latency_ms.unwrap().p95, 1.9 * wait_ms, 3.0);
    }
}

#[test]
fn a_message_counts_once_for_each_window_that_it_is_in() {
    let operators = ["in, rate_per_s: 10, routing: broadcast", "slides, in: 3, slide: 1", "plain"];
    let both = problem(&["a"], &operators, &["in, to: slides", "in, to: plain"], "");
    // It waits 0, 100 and 200 ms in its three windows, and nothing on the other path.
    assert_both(&both, 300.0 / 4.0);
}

#[test]
fn a_sliding_window_fires_until_its_last_message_has_left() {
    let sparse = pair("rate_per_s: 0.1", "window_ms: 4000, slide_ms: 1000, instructions_m: 100");
    assert_both(&sparse, 2100.0);
    let mut tables = Vec::new();
    let engine = sparse.build(Model::Queued, &mut tables).unwrap();
    assert_near(engine.firings_per_s(edgedag_core::OperatorId(1)).unwrap(), 0.4, 0.01);
}

#[test]
fn event_time_waits_for_the_lag_a_later_message_and_the_watermark() {
    let keys = "window_ms: 1000, lag_ms: 2000";
    assert_both(&pair("rate_per_s: 10", keys), 500.0 + 2000.0 + 50.0);
    assert_both(&pair("rate_per_s: 10, arrivals: poisson", keys), 500.0 + 2000.0 + 100.0);
    assert_both(&pair("rate_per_s: 10", &format!("{keys}, watermark_ms: 600")), 2550.0 + 300.0);
    assert_both(&pair("rate_per_s: 10", "in: 5, watermark_ms: 600"), 200.0 + 300.0);
}

#[track_caller]
fn assert_agree(operators: &[&str], streams: &[&str], percent: f64) {
    let [simulated, closed] =
        means(&problem(&["a, cores: 64"], operators, streams, ""), Model::Queued);
    assert_near(closed, simulated, percent);
}

#[test]
fn many_slow_replicas_do_not_smooth_what_they_send_to_one() {
    for work in [
        "work, replicas: 24, instructions_m: 13",
        "work, replicas: 24, blocking_ms: 13, work_cv: 1",
    ] {
        let operators = ["in, rate_per_s: 450, arrivals: poisson", work, "out, blocking_ms: 2"];
        assert_agree(&operators, &["in, to: work, grouping: fields", "work, to: out"], 5.0);
    }
}

#[test]
fn a_lone_message_sets_off_a_burst_of_sliding_windows() {
    let operators = [
        "in, rate_per_s: 3, arrivals: poisson",
        "out, window_ms: 50, slide_ms: 10, instructions_m: 30",
    ];
    assert_agree(&operators, &["in, to: out"], 15.0);
}

#[test]
fn a_join_waits_only_for_the_newest_of_a_faster_stream_and_for_the_next_turn() {
    let operators = ["slow, rate_per_s: 10", "fast, rate_per_s: 97", "out, join: true, in: 5"];
    assert_agree(&operators, &["slow, to: out", "fast, to: out"], 3.0);
    let operators = ["in, rate_per_s: 10, routing: round_robin", "out, join: true"];
    assert_agree(&operators, &["in, to: out", "in, to: out"], 1.0);
}

#[test]
fn the_keys_survive_every_format() {
    let stated = pair(
        "rate_per_s: 10, burst: 2.5, size_cv: 0.5, in: 6, slide: 2",
        "work_cv: 1, window_ms: 90, slide_ms: 30, lag_ms: 5, watermark_ms: 20",
    );
    for bytes in [Format::Postcard, Format::Json, Format::Yaml].map(|form| stated.to_bytes(form)) {
        let read = Problem::read(&Source::new("again", bytes)).unwrap();
        assert_eq!(read.document().operators, stated.document().operators);
    }
}

#[test]
fn a_figure_out_of_range_is_an_error_and_an_idle_one_a_warning() {
    let with = |keys: &str| {
        read(&text(&["a"], &["in, rate_per_s: 1", &format!("out, {keys}")], &["in, to: out"], ""))
    };
    for (keys, cause) in [
        ("work_cv: -1", "`work_cv` must be a number from 0 to 10"),
        ("size_cv: 11", "`size_cv` must be a number from 0 to 10"),
        ("burst: 0.5", "`burst` must be a number from 1 to"),
        ("in: 4, slide: 5", "`slide` must be a number from 1 to 4"),
        ("window_ms: 1000, slide_ms: 2000", "`slide_ms` must be a number from 0.01 to 1000"),
        ("lag_ms: -5", "`lag_ms` must be"),
        ("watermark_ms: 0", "`watermark_ms` must be"),
    ] {
        let error = with(keys).unwrap_err();
        assert!(error.starts_with("p.yaml:5:") && error.contains(cause), "{error}");
    }
    for (keys, cause) in [
        ("burst: 3", "`burst` has no effect but on a source"),
        ("max_per_site: 1", "`max_per_site` counts sites, and no node has a `site`"),
        ("in: 4, join: true, slide: 2", "`slide` has no effect but on a count window"),
        ("window_ms: 9, slide: 2", "`slide` has no effect but on a count window"),
        ("work_cv: 1", "`work_cv` has no effect but on an operator that works"),
        ("size_cv: 1", "`size_cv` has no effect but on an operator that sends data"),
        ("out: 2", "`out` has no effect but on an operator that sends data"),
        ("slide_ms: 5", "`slide_ms` has no effect but on a time window"),
        ("lag_ms: 5", "`lag_ms` has no effect but on a window"),
        ("in: 100, slide: 37", "`in` is taken as 111"),
    ] {
        let warnings = format!("{:?}", with(keys).unwrap().warnings());
        assert!(warnings.contains(cause), "{warnings}");
    }
}
