//! Records with a `count`.

mod common;

use common::{read, text};

#[test]
fn a_repeated_record_means_its_copies() {
    let repeated = text(
        &["'box-{i}', count: 2, site: 'road-{i}', cores: '{i}'"],
        &[
            "'cam-{box}-{lane}', count: {box: 2, lane: 2}, rate_per_s: 5, nodes: ['box-{box}']",
            "store, nodes: [box-1], count: ",
        ],
        &["'cam-{a}-{b}', to: store, count: {a: 2, b: 2}"],
        "sites: [{name: 'road-{i}', count: 2, medium_mbps: 9}]\n\
         links: [{from: 'road-{i}', to: road-1, count: 2, latency_ms: 4}]",
    );
    let written_out = text(
        &["box-1, site: road-1, cores: 1", "box-2, site: road-2, cores: 2"],
        &[
            "cam-1-1, rate_per_s: 5, nodes: [box-1]",
            "cam-1-2, rate_per_s: 5, nodes: [box-1]",
            "cam-2-1, rate_per_s: 5, nodes: [box-2]",
            "cam-2-2, rate_per_s: 5, nodes: [box-2]",
            "store, nodes: [box-1]",
        ],
        &["cam-1-1, to: store", "cam-1-2, to: store", "cam-2-1, to: store", "cam-2-2, to: store"],
        "sites: [{name: road-1, medium_mbps: 9}, {name: road-2, medium_mbps: 9}]\n\
         links: [{from: road-1, to: road-1, latency_ms: 4}, {from: road-2, to: road-1, latency_ms: 4}]",
    );
    assert_eq!(read(&repeated).unwrap().document(), read(&written_out).unwrap().document());
}

#[test]
fn braces_stay_in_a_record_without_a_count() {
    let nodes = ["'a-{i}'", "'b-{i}', count: 1"];
    let problem = read(&text(&nodes, &["s, rate_per_s: 1"], &[], "")).unwrap();
    let names: Vec<_> = problem.document().nodes.iter().map(|node| &node.name).collect();
    assert_eq!(names, ["a-{i}", "b-1"]);
}

#[test]
fn a_fault_of_all_copies_is_named_once_at_its_line() {
    for (keys, cause) in [
        ("cam, count: 3", "the copies must differ, so `name` must hold \"{i}\""),
        ("'c{a}', count: {a: 2, b: 2}", "`name` must hold \"{b}\""),
        ("'c{i}', count: 0", "from 1 to 65535, not \"0\""),
        ("'c{i}', count: 2.5", "from 1 to 65535, not \"2.5\""),
        ("'c{i}', count: [2]", "from 1 to 65535, not a list"),
        ("'c{i}', count: 2, count: 3", "given twice"),
        ("c, count: {a: 1, b: 1, c: 1, d: 1, e: 1}", "the limit of 4 counters"),
        ("'c{a}-{b}', count: {a: 300, b: 300}", "the limit of 65535 operators"),
        ("'c{a}-{b}', count: {a: 65535, b: 65535}", "the limit of 4000000 values"),
        ("'c{i}', count: 200, instructions: 2", "unknown key \"instructions\""),
        ("'c{i}', count: 200, nodes: ['box-{i}']", "unknown node \"box-1\""),
        ("c-{i}, count: 2", "a pattern such as {i} needs quotes"),
    ] {
        let source = format!("{keys}, rate_per_s: 1");
        let error = read(&text(&["gate"], &[&source], &[], "")).unwrap_err();
        assert!(error.starts_with("p.yaml:4:") && error.contains(cause), "{keys}: {error}");
        assert_eq!(error.lines().count(), 1, "{keys}: {error}");
    }
}
