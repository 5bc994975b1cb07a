//! Several applications: who is admitted, who moves and who is evicted.

mod common;

use common::{MODELS, problem, read, settings, text};
use edgedag_host::{Algorithm, Format, Plan, Problem, Settings, Source};

/// Nodes of 1,000 MB, and an application of one operator for each name, priority and memory.
fn fleet(nodes: &[&str], applications: &[(&str, i32, u32)]) -> Problem {
    let nodes: Vec<_> = nodes.iter().map(|node| format!("{node}, memory_mb: 1000")).collect();
    let operators = applications.iter().map(|(name, _, mb)| {
        format!("{name}, application: {name}, rate_per_s: 1, instructions_m: 10, memory_mb: {mb}")
    });
    let listed: Vec<_> = applications
        .iter()
        .map(|(name, priority, _)| format!("{{name: {name}, priority: {priority}}}"))
        .collect();
    let operators: Vec<_> = operators.collect();
    let [nodes, operators] =
        [&nodes, &operators].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
    problem(&nodes, &operators, &[], &format!("applications: [{}]", listed.join(", ")))
}

fn place_from(problem: &Problem, running: Option<&str>, change: impl Fn(&mut Settings)) -> Plan {
    let mut settings = settings(MODELS[0], Algorithm::Auto);
    let source = running
        .map(|placement| Source::new("plan.yaml", format!("placement: {{{placement}}}").into()));
    settings.start = source.map(|source| problem.read_running(&source).unwrap());
    change(&mut settings);
    problem.place(&settings, &()).unwrap()
}

fn admitted(plan: &Plan) -> Vec<&str> {
    let names: Vec<_> =
        plan.applications.iter().filter(|one| one.admitted).map(|one| &*one.name).collect();
    assert_eq!(plan.placement.keys().collect::<Vec<_>>(), names);
    names
}

#[test]
fn whole_applications_are_admitted_in_order_of_priority() {
    let problem = fleet(&["n"], &[("small", -1, 300), ("middle", 2, 500), ("first", 3, 600)]);
    for time_limit in [None, Some(std::time::Duration::from_secs(60))] {
        let plan = place_from(&problem, None, |settings| settings.time_limit = time_limit);
        assert_eq!(admitted(&plan), ["small", "first"]);
        assert!(plan.feasible && !plan.is_complete());
        let lacked = plan.applications[1].lacked[0].message.as_deref();
        assert_eq!(lacked, Some("node n: it needs 1100 MB of memory and has 1000, 100 short"));
        let latencies = plan.applications.iter().map(|one| one.latency_ms.map(|all| all.mean));
        assert_eq!(latencies.collect::<Vec<_>>(), [Some(10.0), None, Some(10.0)]);
    }
    let none = place_from(&fleet(&["n"], &[("huge", 1, 2000)]), None, |_| ());
    assert!(
        admitted(&none).is_empty() && !none.feasible && !none.applications[0].lacked.is_empty()
    );
}

#[test]
fn a_plan_that_leaves_one_out_can_be_stored_simulated_and_questioned() {
    let problem = fleet(&["n"], &[("out", 1, 600), ("in", 2, 600)]);
    let (plan, settings) =
        (place_from(&problem, None, |_| ()), settings(MODELS[0], Algorithm::Auto));
    for (name, format) in [("p.json", Format::Json), ("p.postcard", Format::Postcard)] {
        let placement =
            problem.read_placement(&Source::new(name, plan.to_bytes(format, &problem))).unwrap();
        assert_eq!(admitted(&problem.simulate(&placement, &settings, &()).unwrap()), ["in"]);
        assert_eq!(problem.what_if(&placement, &settings, &()).unwrap().value, Some(10.0));
        assert_eq!(problem.reasons(&placement, &settings).unwrap().operators.len(), 1);
    }
}

#[test]
fn a_newcomer_moves_or_evicts_others_only_as_far_as_the_settings_allow() {
    let problem = fleet(&["a", "b"], &[("one", 1, 400), ("two", 2, 400), ("new", 3, 900)]);
    let running = Some("one: [a], two: [b]");
    let still = place_from(&problem, running, |_| ());
    assert_eq!(
        (admitted(&still), still.change.as_ref().unwrap().moves.len()),
        (vec!["one", "two"], 0)
    );
    let moved = place_from(&problem, running, |settings| settings.max_moves = Some(1));
    assert_eq!(
        (admitted(&moved), moved.change.as_ref().unwrap().voluntary),
        (vec!["one", "two", "new"], 1)
    );
    let evicted = place_from(&problem, running, |settings| settings.max_evictions = 1);
    assert_eq!((admitted(&evicted), evicted.applications[0].evicted), (vec!["two", "new"], true));
    let stopped = evicted.change.unwrap().moves.into_iter().find(|one| one.to.is_none());
    assert_eq!(stopped.unwrap().operator, "one");
}

#[test]
fn running_applications_are_mended_even_while_a_newcomer_waits() {
    let problem = fleet(&["a", "b"], &[("one", 1, 600), ("two", 2, 600), ("new", 3, 300)]);
    let plan = place_from(&problem, Some("one: [a], two: [a]"), |_| ());
    assert_eq!(
        (admitted(&plan), plan.change.as_ref().unwrap().voluntary),
        (vec!["one", "two", "new"], 1)
    );
}

#[test]
fn a_newcomer_gets_the_replicas_that_it_needs_without_a_move() {
    let operators = [
        "old, application: old, rate_per_s: 1",
        "new, application: new, rate_per_s: 250, instructions_m: 10, replicas: {max: 8}",
    ];
    let problem =
        problem(&["n, cores: 8"], &operators, &[], "applications: [{name: old}, {name: new}]");
    let plan = place_from(&problem, Some("old: [n]"), |_| ());
    assert!(plan.is_complete() && plan.placement["new"].len() >= 3);
}

#[test]
fn a_repeated_application_takes_its_operators_and_streams_along() {
    let operators = [
        "\"camera-{i}-{c}\", count: {c: 2}, application: \"shop-{i}\", rate_per_s: 1",
        "\"count-{i}\", application: \"shop-{i}\", memory_mb: 400",
    ];
    let streams = ["\"camera-{i}-{c}\", to: \"count-{i}\", count: {c: 2}"];
    let problem = problem(
        &["n, memory_mb: 1000"],
        &operators,
        &streams,
        "applications: [{name: \"shop-{i}\", count: 30}]",
    );
    assert_eq!((problem.document().operators.len(), problem.document().streams.len()), (90, 60));
    let plan = place_from(&problem, None, |settings| settings.events = Some(1000));
    let admitted = plan.applications.iter().filter(|one| one.admitted).map(|one| &one.name);
    assert_eq!(admitted.collect::<Vec<_>>(), ["shop-1", "shop-2"]);
}

#[test]
fn an_unknown_application_or_a_stream_between_two_is_named_with_its_place() {
    let with = |second: &str, rest: &str| {
        read(&text(
            &["n"],
            &["s, rate_per_s: 1, application: one", &format!("t, {second}")],
            &["s, to: t"],
            rest,
        ))
        .unwrap_err()
    };
    let listed = "applications: [{name: one}, {name: two}]";
    for (error, line, cause) in [
        (with("application: tow", listed), 5, "unknown application \"tow\"; did you mean \"two\"?"),
        (
            with("application: two", listed),
            7,
            "from the application \"one\" to the application \"two\"",
        ),
        (with("", listed), 7, "to no application"),
        (with("", ""), 4, "list it under `applications`"),
        (with("application: one", "applications: [{name: one}, {name: one}]"), 8, "duplicate name"),
    ] {
        assert!(
            error.starts_with(&format!("p.yaml:{line}:"))
                && error.contains(cause)
                && error.lines().count() == 1,
            "{error}"
        );
    }
}
