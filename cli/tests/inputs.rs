//! The files that people already have. The round trips in `inputs/` are between IBM Cloud regions,
//! from its public documentation of August 2024.

use serde_json::Value;
use std::path::Path;
use std::process::{Command, Output};

const COST_MS: f64 = 85.392;

fn run(args: &[&str]) -> Output {
    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs");
    Command::new(env!("CARGO_BIN_EXE_edgedag")).current_dir(inputs).args(args).output().unwrap()
}

/// The clean files, with `file` in the place of the one of its kind.
fn place(file: &str) -> Output {
    let name = Path::new(file).file_name().unwrap().to_str().unwrap();
    let [app, nodes, rtt] = ["app.dot", "nodes.csv", "rtt.csv"]
        .map(|clean| if name.starts_with(&clean[..3]) { file } else { clean });
    run(&["place", app, "--cluster", nodes, "--rtt", rtt, "--model", "thesis", "--json"])
}

fn plan(output: &Output) -> Value {
    assert_eq!(output.status.code(), Some(0), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn error(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn each_form_gives_the_same_plan() {
    let clean = plan(&place("app.dot"));
    assert_eq!(
        (&clean["placement"]["detect"][0], &clean["placement"]["track"][0]),
        (&"gate-1".into(), &"fra-1".into())
    );
    assert!((clean["cost_ms"].as_f64().unwrap() - COST_MS).abs() < 1e-3);
    for file in [
        "app-styled.dot",
        "nodes-spreadsheet.csv",
        "nodes-utf16.txt",
        "nodes-windows1252.csv",
        "rtt-pairs.csv",
        "rtt-triangle.csv",
    ] {
        assert_eq!(plan(&place(file)), clean, "{file}");
    }
    let converted = run(&["convert", "nodes-windows1252.csv", "--to", "yaml"]);
    assert!(String::from_utf8(converted.stdout).unwrap().contains("Müller-box"));
}

#[test]
fn a_gap_and_a_slip_are_named() {
    assert_eq!(
        error(&place("nodes-gap.csv")),
        "error: nodes-gap.csv:4:1: node \"fra-1\": it lacks the key `bandwidth_in_mbps`\n"
    );
    assert!(error(&place("rtt-misspelt.csv")).contains("\"Madrid\" has no round trip here, so it is left with no link; is it the table's \"Madird\"?"));
    assert!(error(&run(&["place", "app.dot"])).contains("--cluster"));
}

#[test]
fn names_keep_their_spelling() {
    let plan = plan(&run(&["place", "plain-names.yaml", "--json"]));
    assert_eq!(
        (plan["placement"].to_string(), &plan["cost_ms"]),
        (r#"{"on":["no"],"1.10":["010"]}"#.into(), &11.into())
    );
}

#[test]
fn every_format_that_is_written_reads_back() {
    let (folder, clean) = (tempfile::tempdir().unwrap(), plan(&place("app.dot")));
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    for name in ["p.json", "p.yaml", "p.postcard", "p.dot"] {
        assert!(
            run(&[
                "convert",
                "app.dot",
                "--cluster",
                "nodes.csv",
                "--rtt",
                "rtt.csv",
                "-o",
                &path(name)
            ])
            .status
            .success()
        );
        assert_eq!(
            plan(&run(&[
                "place",
                &path(name),
                "--model",
                "thesis",
                "--json",
                "-o",
                &path("plan.txt")
            ])),
            clean
        );
    }
    assert_eq!(
        std::fs::read_to_string(path("plan.txt")).unwrap(),
        "gate-1 camera\ngate-1 detect\nfra-1 track\ndb store\n"
    );
    let replayed =
        plan(&run(&["simulate", &path("p.dot"), &path("plan.txt"), "--model", "thesis", "--json"]));
    assert_eq!(replayed["cost_ms"], clean["cost_ms"]);
    assert!(
        error(&run(&["convert", &path("p.dot"), "-o", &path("p.txt")]))
            .contains("a problem can be written as json, yaml, postcard, dot")
    );
}

#[test]
fn init_makes_a_problem_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("problem.yaml").to_str().unwrap().to_owned();
    assert!(run(&["init", &file]).status.success());
    assert_eq!(plan(&run(&["place", &file, "--json"]))["placement"]["detect"][0], "gateway");
    assert!(error(&run(&["init", &file])).contains("exists already"));
}

#[test]
fn help_completions_and_the_manual_know_the_flags() {
    for (args, expected) in [
        (&["place", "--help"][..], "Examples:"),
        (&["completions", "bash"], "--max-moves"),
        (&["man"], "what\\-if"),
    ] {
        assert!(String::from_utf8(run(args).stdout).unwrap().contains(expected), "{args:?}");
    }
    assert!(error(&run(&["place", "app.dot", "--max-moves", "1"])).contains("--from"));
}

#[test]
fn an_outage_does_not_stop_a_failover() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let nodes = write(
        "nodes.csv",
        "name,mips,bandwidth_in_mbps,bandwidth_out_mbps,site\ngate-2,1000,100,100,b\n",
    );
    let running =
        write("running.json", r#"{"placement": {"src": ["gate-1"], "work": ["gate-1"]}}"#);
    for (keys, status, message) in [
        ("nodes: [gate-1, gate-2]", 0, "the node \"gate-1\" is taken to be lost"),
        ("nodes: [gate-1]", 3, "work on gate-2: all of its `nodes` are lost: gate-1"),
        ("replicas: 2, min_sites: 2", 3, "it must be at 2 sites, and is at 1"),
        ("nodes: [gate-3]", 2, "unknown node \"gate-3\"; did you mean"),
    ] {
        let operators = format!("[{{name: src, rate_per_s: 10}}, {{name: work, {keys}}}]");
        let app = write(
            "app.yaml",
            &format!("operators: {operators}\nstreams: [{{from: src, to: work}}]"),
        );
        let afresh = ["place", &app, "--cluster", &nodes, "--json"];
        error(&run(&afresh));
        let output = run(&[&afresh[..], &["--from", &running]].concat());
        let notes = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && notes.contains(message), "{keys}: {notes}");
        if status != 2 {
            let plan: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(plan["placement"]["work"][0], "gate-2");
        }
    }
}
