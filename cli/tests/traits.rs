//! Files with the traits of those that people publish: each is read rightly, or the doubt is named.

use serde_json::Value;
use std::process::Command;
use tempfile::TempDir;

const TWO_SITES: &str = "
nodes:
  - {name: a, site: west, mips: 1000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}
  - {name: b, site: east, mips: 1000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}
operators: [{name: src, rate_per_s: 1, nodes: [a]}, {name: sink, nodes: [b]}]
streams: [{from: src, to: sink}]";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("own.yaml", TWO_SITES)].iter().chain(files) {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    /// The exit status, the JSON if there is any, and the messages.
    fn run(&self, args: &str) -> (i32, Value, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_edgedag"));
        let output = command.current_dir(&self.0).args(args.split_whitespace()).output().unwrap();
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        (output.status.code().unwrap(), json, String::from_utf8(output.stderr).unwrap())
    }
}

#[track_caller]
fn says(messages: &str, expected: &str) {
    assert!(
        messages.contains(expected) && messages.is_empty() == expected.is_empty(),
        "{messages}"
    );
}

#[test]
fn a_table_gives_the_time_that_it_means() {
    let markdown = "# Regions\n\nMeasured in May, from a, b and c.\n\n| | West | East |\n|---|:-:|--:|\n| **west** | - | 30 ms |\n| `east` | 30 ms | - |\n\nThat is all.";
    for (table, flag, ms, warning) in [
        ("from,to,rtt_ms\nwest,east,20\nwest,east,24", "", 11.0, ""),
        ("from,to,latency_ms\nwest,east,40", "", 20.0, "give --one-way"),
        ("from,to,latency_ms\nwest,east,40", "--one-way", 40.0, ""),
        ("from,to,One-way delay (ms)\nwest,east,40", "", 40.0, ""),
        ("from,to,rtt\nwest,east,40", "--one-way", 40.0, "as --one-way says"),
        (",west,hub,east,far\nwest,,300,,0\nhub,300,,80,0\neast,,80,,", "", 190.0, "not measured"),
        ("west,east,0\nwest,hub,2\nhub,east,4", "", 3.0, "not measured"),
        ("a,b,0", "", 0.0, "taken as no delay"),
        ("0\t10\n12\t0", "", 5.0, ""),
        (markdown, "", 15.0, ""),
        (",From,west,east\n0,west,0.0,30\n1,east,32,0.0", "", 15.0, ""),
        ("Measured in May\n\"From\",west,east\n1,west,0,30\n2,east,32,0", "", 15.0, ""),
        (",west,east\n,(ms),(ms)\nwest,0,30\neast,32,0", "", 15.0, ""),
        ("from,to,rtt\nUnits,,ms\nwest,east,30", "", 15.0, ""),
        ("City,Region,west,east\nOslo,west,,30\nRiga,east,32,", "", 15.0, ""),
    ] {
        let (status, plan, messages) = Folder::with(&[("t.md", table)])
            .run(&format!("place own.yaml --rtt t.md --json {flag}"));
        assert_eq!((status, plan["cost_ms"].as_f64()), (0, Some(ms)), "{table}: {messages}");
        says(&messages, warning);
    }
}

#[test]
fn a_table_of_something_else_is_refused() {
    for (table, cause) in [
        ("src,dst,cost\nwest,east,0.02", "t.csv:1:9: \"cost\" is no time"),
        ("Mbit/s,west,east\nwest,,90\neast,80,", "is no time"),
        (
            "| |a|b|\n|---|---|---|\n|a||1|\n\n| |a|b|\n|---|---|---|\n|a||2|",
            "t.csv:6:1: a second table",
        ),
        (",west,east\n,s,s\nwest,0,3\neast,3,0", "t.csv:2:2: a row of units may only say ms"),
        ("0,1,2\n1,0,3\n2,3,0", "it has 3 rows for 2 nodes"),
        (",(West),(East)\nwest,1,30\neast,30,1", "no node is at \"(West)\""),
        (",one,other,rtt\n0,west,east,30", "has the columns from, to and rtt_ms"),
        ("lat,lon,site\n40.7,-74.0,west\n51.5,-0.1,east", "no table of round-trip times"),
        ("1,4.2\n2,1666966355\n3,1666966401", "names none of the nodes or sites, such as \"east\""),
    ] {
        let (status, _, messages) =
            Folder::with(&[("t.csv", table)]).run("place own.yaml --rtt t.csv");
        assert_eq!(status, 2);
        says(&messages, cause);
    }
}

#[test]
fn a_drawing_is_read_as_it_is_drawn() {
    for (edges, streams, warning) in [
        ("edge [style=invis]; s -> z; edge [style=solid]; s -> z", 1, ""),
        ("edge [style=invis]; s -> z [style=\"\"]; s -> z [style=bold]; s -> z", 2, ""),
        ("edge [weight=8]; s -> z", 1, "`weight` is read as"),
        ("s -> z [weight=8.0]", 1, ""),
        ("s -> z [size=\"8000000\"]", 1, "`size` is read as"),
        ("size=7; s -> z", 1, ""),
    ] {
        let graph = format!("digraph {{ s [rate_per_s=1, nodes=a]; z [nodes=b]; {edges} }}");
        let (_, problem, messages) =
            Folder::with(&[("g.dot", &graph)]).run("convert g.dot --cluster own.yaml --to json");
        assert_eq!(problem["streams"].as_array().unwrap().len(), streams, "{edges}");
        says(&messages, warning);
    }
}

#[test]
fn sites_that_differ_only_in_case_are_named() {
    let folder = Folder::with(&[("p.yaml", &TWO_SITES.replace("east", "West"))]);
    says(
        &folder.run("place p.yaml").2,
        "p.yaml:4:21: node \"b\": \"west\" and \"West\" are two sites",
    );
}

#[cfg(unix)]
#[test]
fn no_input_is_replaced_by_another_kind_of_file() {
    let folder = Folder::with(&[("rtt.json", "a,b,2"), ("flux.yaml", "spouts: [{id: s}]")]);
    let path = |name| folder.0.path().join(name);
    std::os::unix::fs::symlink("own.yaml", path("link.yaml")).unwrap();
    for allowed in [
        "place own.yaml -o plan.json",
        "place own.yaml --from plan.json -o plan.json",
        "simulate own.yaml plan.json -o plan.json",
        "convert own.yaml --rtt rtt.json -o own.yaml",
    ] {
        assert_eq!(folder.run(allowed).0, 0, "{allowed}");
    }
    let contents = || {
        ["own.yaml", "plan.json", "rtt.json", "flux.yaml"]
            .map(|name| std::fs::read(path(name)).unwrap())
    };
    let before = contents();
    for refused in [
        "place own.yaml -o ./own.yaml",
        "place own.yaml -o link.yaml",
        "compare link.yaml --to json -o own.yaml",
        "place own.yaml --rtt rtt.json -o rtt.json",
        "what-if own.yaml plan.json -o plan.json",
        "convert own.yaml plan.json -o own.yaml",
        "convert plan.json --to kubernetes -o plan.json",
        "convert flux.yaml -o flux.yaml",
        "diff own.yaml own.yaml --to postcard -o own.yaml",
    ] {
        says(&folder.run(refused).2, "would replace the input");
    }
    assert_eq!(contents(), before);
}

const FLUX: &str = "
spouts: [{id: feed}]
bolts: [{id: work, parallelism: 3}]
streams: [{from: feed, to: work, grouping: {type: SHUFFLE}}]
";

/// The problem that a Flux file and its neighbours make on two nodes, and the messages.
fn flux(text: &str, flags: &str) -> (Value, String) {
    let base = format!("{FLUX}config: {{topology.component.resources.onheap.memory.mb: 64}}");
    let files = [
        ("t.flux", text),
        ("base.flux", &base),
        ("bad.flux", "spouts: [{id: s}]\nbolts: [{id: b, parallelism: many}]"),
        ("dev.properties", "# Small\nwidth : 2\nnames=[\"in\", \\\n \"out\"]"),
    ];
    let (_, problem, messages) =
        Folder::with(&files).run(&format!("convert t.flux --cluster own.yaml --to json {flags}"));
    (problem, messages)
}

#[test]
fn a_topologys_settings_hold_as_in_the_scheduler() {
    let profile = "{operators: [{name: work, blocking_ms: 7, nodes: [b], replicas: 9}], streams: [{from: feed, to: work, weight: 2}]}";
    for (config, pointer, expected) in [
        ("topology.component.resources.onheap.memory.mb: 300", "/operators/1/memory_mb", "300"),
        ("topology.max.task.parallelism: 2", "/operators/1/replicas", "2"),
        ("topology.tasks: 2", "/operators/1/replicas", "2"),
        (
            "topology.ras.constraints: {work: {maxNodeCoLocationCnt: 2}}",
            "/nodes/1/resources/places for work",
            "2",
        ),
        (
            "topology.ras.constraints: {work: {maxNodeCoLocationCnt: 1}}, topology.tasks: 2",
            "/operators/1/apart/0",
            "\"work\"",
        ),
        (
            "topology.spread.components: [work], topology.tasks: 2",
            "/operators/1/apart/0",
            "\"work\"",
        ),
        (&format!("edgedag.profile: {profile}"), "/operators/1/nodes/0", "\"b\""),
        (&format!("edgedag.profile: {profile}"), "/operators/1/replicas", "3"),
        (&format!("edgedag.profile: '{profile}'"), "/streams/0/weight", "2"),
    ] {
        let (problem, messages) = flux(&format!("{FLUX}config: {{{config}}}"), "");
        assert_eq!(
            problem.pointer(pointer).map(Value::to_string).as_deref(),
            Some(expected),
            "{config}: {messages}"
        );
    }
}

#[test]
fn ticks_and_cycles_are_placed() {
    let (problem, messages) = flux(
        "spouts: [{id: feed}]\nbolts: [{id: get}, {id: route}, {id: tally}]
streams: [{from: feed, to: route}, {from: route, to: get}, {from: get, to: route}, {from: get, to: get}, {from: __system, to: tally}]",
        "",
    );
    let control: Vec<_> =
        problem["streams"].as_array().unwrap().iter().map(|one| one["control"] == true).collect();
    assert_eq!(
        (control, &problem["operators"][3]["rate_per_s"]),
        (vec![false, false, true], &1.into())
    );
    says(
        &messages,
        "t.flux:3:60: the topology has a cycle, so \"get\" -> \"route\" counts in no latency",
    );
}

#[test]
fn a_placeholder_matters_only_where_its_value_does() {
    let text = "components: [{id: c, constructorArgs: [${size}]}]\nspouts: [{id: ${names[1]}, parallelism: ${width}}]";
    let filled = flux(text, "--properties dev.properties").0;
    assert_eq!(
        (&filled["operators"][0]["name"], &filled["operators"][0]["replicas"]),
        (&"out".into(), &2.into())
    );
    says(&flux(text, "").1, "\"${width}\" has no value; give --properties");
    let name = |flags| {
        flux("spouts: [{id: ${ENV-CARGO_PKG_NAME}}]", flags).0["operators"][0]["name"].take()
    };
    assert_eq!([name(""), name("--environment")], ["${ENV-CARGO_PKG_NAME}", "edgedag"]);
}

#[test]
fn an_include_replaces_only_with_override() {
    for (overrides, replicas) in [(false, 8), (true, 3)] {
        let text = format!(
            "includes: [{{file: base.flux, override: {overrides}}}]\nbolts: [{{id: work, parallelism: 8}}]"
        );
        let operators = flux(&text, "").0["operators"].take();
        let work = &operators[1];
        assert_eq!((&work["replicas"], &work["memory_mb"]), (&replicas.into(), &64.into()));
        assert!(work["rate_per_s"].is_null() && operators[2].is_null());
    }
    says(&flux("includes: [{file: bad.flux}]", "").1, "bad.flux:2:30: ");
}
