//! An outage must not stop a failover, and must not hide a misspelling either.

mod common;

use common::*;
use edgedag_host::plan::Status;
use edgedag_host::{Algorithm, Document, Format, Parts, Plan, Problem, Source};

const STREAM: [&str; 1] = ["s, to: work"];

fn running(placement: &str) -> Source {
    Source::new("running.yaml", format!("placement: {{{placement}}}").into())
}

fn read_with(text: &str, rtt: Option<&str>, placement: &str) -> Result<Problem, String> {
    let (source, running) = (Source::new("p.yaml", text.into()), running(placement));
    let rtt = rtt.map(|table| Source::new("rtt.csv", table.into()));
    let mut parts = Parts::new(&source);
    (parts.running, parts.round_trips) = (Some(&running), rtt.as_ref());
    parts.problem().map_err(|error| error.to_string())
}

/// The plan and the warnings, which must be the same under both models.
fn fail_over(text: &str, rtt: Option<&str>, placement: &str) -> (Plan, String) {
    let problem = read_with(text, rtt, placement).unwrap_or_else(|error| panic!("{error}"));
    let [plan, other] = MODELS.map(|model| {
        let mut settings = settings(model, Algorithm::Auto);
        settings.start = Some(problem.read_running(&running(placement)).unwrap());
        settings.events = Some(1_000);
        problem.place(&settings, &()).unwrap()
    });
    assert_eq!((plan.status, messages(&plan)), (other.status, messages(&other)));
    (plan, problem.warnings().iter().map(|warning| format!("{warning}\n")).collect())
}

#[test]
fn a_pin_to_a_lost_node_is_left_out() {
    let operators = ["s, rate_per_s: 10, nodes: [gate-1, gate-2]", "work, nodes: [gate-1, gate-2]"];
    let text = text(&["vm", "gate-2"], &operators, &STREAM, "");
    let (plan, warnings) = fail_over(&text, None, "s: gate-1, work: gate-1");
    assert!(plan.feasible && plan.placement.values().all(|nodes| nodes == &["gate-2"]));
    let moves = plan.change.unwrap().moves;
    assert!(moves.iter().all(|one| one.forced && one.from.as_deref() == Some("gate-1")));
    assert_eq!(
        warnings,
        "p.yaml:5:39: operator \"s\": the node \"gate-1\" is taken to be lost, as the running plan names it and the cluster does not\n"
    );
    for error in [read(&text), read_with(&text, None, "s: gate-3, work: gate-2")] {
        assert!(error.unwrap_err().contains("unknown node \"gate-1\"; did you mean \"gate-2\"?"));
    }
}

#[test]
fn an_operator_whose_pins_are_all_lost_gets_the_least_bad_node() {
    for keys in ["", ", external: true"] {
        let source = format!("s, rate_per_s: 10, nodes: [gone], tags: [usb]{keys}");
        let nodes = ["a, latency_in_ms: 5", "b, tags: [usb], latency_out_ms: 5", "c, tags: [usb]"];
        let text = text(&nodes, &[&source, "work, nodes: [a]"], &STREAM, "");
        let (plan, _) = fail_over(&text, None, "s: gone, work: a");
        assert_eq!((plan.status, plan.feasible, plan.optimal), (Status::Infeasible, false, false));
        assert_eq!(messages(&plan), ["operator s on c: all of its `nodes` are lost: gone"]);

        let document = Document::read(&Source::new("p.yaml", text.into())).unwrap();
        let problem = Problem::for_replacement(document, ["gone", "a"]).unwrap();
        let simulated = simulate(&problem, "s: c, work: a", MODELS[0]);
        assert_eq!(
            (simulated.status, messages(&simulated)),
            (Status::BreaksLimits, messages(&plan))
        );
    }
}

const FREE: [&str; 2] = ["s, rate_per_s: 10, nodes: [a]", "work, nodes: [b]"];

#[test]
fn the_links_of_a_lost_node_are_left_out() {
    let linked = |last: &str| {
        let links = format!("links:\n  - {{from: a, to: gone, latency_ms: 1}}\n  - {{{last}}}");
        text(&["a", "b"], &FREE, &STREAM, &links)
    };
    let text = linked("from: a, to: b, latency_ms: 7, cost_per_gb: 1");
    let (plan, warnings) = fail_over(&text, None, "s: a, work: gone");
    assert_near(plan.cost_ms.unwrap(), 7.0, 0.1);
    assert!(warnings.starts_with("p.yaml:10:19: link \"a\" -> \"gone\": the node"), "{warnings}");
    let bytes = read_with(&text, None, "work: gone").unwrap().to_bytes(Format::Postcard);
    assert_eq!(Document::read(&Source::new("p.postcard", bytes)).unwrap().links.len(), 1);

    // The faults of the links that are left keep their lines.
    for (last, cause) in [
        ("from: a, to: b, latency_ms: -1", "`latency_ms`"),
        ("from: gone, to: bb", "unknown node or site \"bb\"; did you mean \"b\"?"),
    ] {
        let error = read_with(&linked(last), None, "work: gone").unwrap_err();
        assert!(error.starts_with("p.yaml:11:") && error.contains(cause), "{error}");
        assert_eq!(error.lines().count(), 1, "{error}");
    }
}

#[test]
fn a_site_that_lost_its_nodes_still_carries_traffic() {
    let links = "links: [{from: x, to: hub, latency_ms: 2}, {from: hub, to: y, latency_ms: 3}]";
    let nodes = ["a, site: x", "b, site: y"];
    let linked = text(&nodes, &FREE, &STREAM, links);
    let (plan, warnings) = fail_over(&linked, None, "s: a, work: gone");
    assert_near(plan.cost_ms.unwrap(), 5.0, 0.1);
    assert!(warnings.contains("no node is at \"hub\", so it is taken to be"), "{warnings}");
    // No node is lost in the first case, and one node cannot have emptied two sites.
    for (text, placement) in
        [(&linked, "work: b"), (&linked.replace("to: y", "to: z"), "work: gone")]
    {
        assert!(read_with(text, None, placement).unwrap_err().contains("unknown node or site"));
    }
}

#[test]
fn round_trips_may_name_what_is_lost() {
    let plain = text(&["a, site: x", "b, site: y"], &FREE, &STREAM, "");
    let of_nodes = "from,to,rtt_ms\na,b,8\na,gone,2\ngone,b,2\n";
    assert_near(fail_over(&plain, Some(of_nodes), "work: gone").0.cost_ms.unwrap(), 4.0, 0.1);

    let star = "from,to,rtt_ms\nx,hub,2\ny,hub,4\nz,hub,6\n";
    let (plan, warnings) = fail_over(&plain, Some(star), "work: gone");
    assert_near(plan.cost_ms.unwrap(), 3.0, 0.1);
    assert!(warnings.starts_with("rtt.csv:4:1: no node is at \"z\", so"), "{warnings}");
    assert!(read_with(&plain, Some(star), "work: b").unwrap_err().contains("no node is at \"z\""));
}

#[test]
fn rules_that_the_remaining_nodes_cannot_meet_give_the_least_bad_plan() {
    for (work, placement, broken) in [
        ("replicas: 3, min_sites: 3", "[a, b, gone]", "it must be at 3 sites, and is at 2"),
        ("replicas: 3, apart: [work]", "[a, b, gone]", "it must be apart from work, and 2"),
        ("nodes: [a], apart: [s]", "gone", "it must be apart from s"),
        ("nodes: [b], together: [s]", "gone", "it must be together with s"),
    ] {
        let operators = [FREE[0], &format!("work, {work}")];
        let text = text(&["a, site: x", "b, site: y"], &operators, &STREAM, "");
        let (plan, warnings) = fail_over(&text, None, &format!("s: a, work: {placement}"));
        assert_eq!(plan.status, Status::Infeasible, "{work}");
        assert!(messages(&plan).iter().any(|one| one.contains(broken)), "{:?}", messages(&plan));
        assert!(warnings.contains(&read(&text).unwrap_err()), "{warnings}");
    }
}

#[test]
fn rules_that_no_cluster_could_meet_stay_bad_input() {
    for (work, stream) in [
        ("together: [s], apart: [s]", ""),
        ("replicas: 2, min_sites: 3", ""),
        ("replicas: 2, apart: [work]", ", same_worker: true"),
        ("replicas: 2, min_sites: 2", ", same_worker: true"),
    ] {
        let (work, stream) = (format!("work, {work}"), format!("s, to: work{stream}"));
        let text = text(&["a, site: x", "b, site: y"], &[FREE[0], &work], &[&stream], "");
        assert_eq!(read_with(&text, None, "work: gone").unwrap_err(), read(&text).unwrap_err());
    }
}

#[test]
fn a_damaged_running_plan_is_the_only_fault() {
    let text = text(&["a"], &FREE, &STREAM, "");
    let error = read_with(&text, None, "work: [b").unwrap_err();
    assert!(error.starts_with("running.yaml:") && error.lines().count() == 1, "{error}");
}
