//! Bad input is named, and ordinary input reads the same however it was saved.

mod common;

use common::*;
use edgedag_host::{Document, Format, Problem, Recipe, Source};

const SOURCE: &str = "in, rate_per_s: 1";

fn fault(nodes: &[&str], operators: &[&str], streams: &[&str], rest: &str) -> String {
    read(&text(nodes, operators, streams, rest)).unwrap_err()
}

#[track_caller]
fn assert_says(message: &str, expected: &str) {
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

#[test]
fn a_cycle_is_printed() {
    let streams = ["in, to: x", "x, to: y", "y, to: z", "z, to: x", "z, to: out"];
    assert_says(
        &fault(&["a"], &["out", SOURCE, "x", "y", "z"], &streams, ""),
        "p.yaml:13:5: the streams form a cycle: z -> x -> y -> z.",
    );
    assert_says(&fault(&["a"], &[SOURCE, "x"], &["in, to: x", "x, to: x"], ""), "cycle: x -> x.");
    assert_says(&fault(&["a"], &["x", "y"], &["x, to: y", "y, to: x"], ""), "cycle: x -> y -> x.");
}

#[test]
fn unknown_names_and_keys_get_a_suggestion_all_in_one_run() {
    let message = fault(
        &["gate"],
        &["camera, rate_per_s: 1, nodes: [gaet]"],
        &["camra, to: camera"],
        "links: [{from: gate, to: Gate}]",
    );
    assert_says(
        &message,
        r#"p.yaml:4:43: operator "camera": unknown node "gaet"; did you mean "gate"?"#,
    );
    assert_says(
        &message,
        r#"p.yaml:6:12: stream "camra" -> "camera": unknown operator "camra"; did you mean "camera"?"#,
    );
    assert_says(&message, r#"unknown node or site "Gate"; did you mean "gate"?"#);
    let message = fault(
        &["a, core: 2, memory: 5"],
        &["in, rate_per_s: x, routing: brodcast"],
        &[],
        "link: []",
    );
    assert_eq!(message.lines().count(), 5);
    for expected in [
        "\"cores\"?",
        "\"memory_mb\"?",
        "`rate_per_s` must be a finite number, not \"x\"",
        "\"broadcast\"?",
        "\"links\"?",
    ] {
        assert_says(&message, expected);
    }
}

#[test]
fn a_name_in_another_script_is_not_suggested_for_everything() {
    assert!(
        !fault(&["红聊给绘"], &["in, rate_per_s: 1, nodes: [vm]"], &[], "")
            .contains("did you mean")
    );
}

#[test]
fn each_fault_of_shape_is_named() {
    let linked = "links: [{from: x, to: x}]";
    for (message, expected) in [
        (fault(&["a", "a"], &[SOURCE], &[], ""), r#"node "a": duplicate name"#),
        (fault(&["a"], &[SOURCE, SOURCE], &[], ""), r#"operator "in": duplicate name"#),
        (fault(&["a"], &["x"], &[], ""), "the graph has no source"),
        (fault(&[], &[SOURCE], &[], ""), "the problem has no nodes"),
        (fault(&["a"], &[SOURCE, "x"], &[], ""), r#"operator "x": nothing feeds it"#),
        (fault(&["a"], &[SOURCE, "x, rate_per_s: 1"], &["in, to: x"], ""), "is for sources only"),
        (fault(&["a"], &["in, rate_per_s: 1, external: true"], &[], ""), "must be pinned"),
        (fault(&["a"], &["in, rate_per_s: 1, nodes: []"], &[], ""), "`nodes` is empty"),
        (fault(&["a"], &[SOURCE, "x"], &["in, to: x, control: true"], ""), "needs a `rate_per_s`"),
        (fault(&["a, site: x", "b"], &[SOURCE], &[], linked), r#"node "b": it needs a `site`"#),
        (
            fault(&["a, site: x"], &[SOURCE], &[], "links: [{from: a, to: x}]"),
            "not a node and a site",
        ),
        (
            fault(&["a", "b"], &[SOURCE], &[], "links: [{from: a, to: b}, {from: a, to: b}]"),
            "given twice",
        ),
        (
            fault(&["a, cores: 1, cores: 2"], &[SOURCE], &[], ""),
            r#"the key "cores" is given twice"#,
        ),
        (
            fault(&[r#""a\e[31m""#], &[SOURCE], &[], ""),
            r#"the name "a\u{1b}[31m" holds a control character"#,
        ),
        (fault(&["a"], &[SOURCE], &[], "version: 2\nnovelty: 1"), "version 2 is newer"),
        (fault(&["a"], &[SOURCE], &[], "---\nnodes: []"), "a second YAML document"),
        (
            read("nodes: [{name: a}]").unwrap_err(),
            r#"p.yaml:1:9: node "a": it lacks the key `mips`"#,
        ),
        (read("version:\u{a0}1\nnodes: []").unwrap_err(), "no-break spaces"),
        (read("```yaml\nnodes: []").unwrap_err(), "Markdown fence"),
        (read(" \n").unwrap_err(), "the file is empty"),
    ] {
        assert_says(&message, expected);
    }
}

#[test]
fn numbers_out_of_range_are_named() {
    for key in ["mips", "cores", "bandwidth_in_mbps", "bandwidth_out_mbps"] {
        for value in ["0", "-1", ".nan", "NaN", ".inf", "inf", "1e999"] {
            assert_says(
                &fault(&[&format!("a, {key}: {value}")], &[SOURCE], &[], ""),
                &format!(r#"node "a": `{key}` must be"#),
            );
        }
    }
    for (key, value) in [
        ("in", "0"),
        ("in", "1.5"),
        ("out", "0"),
        ("replicas", "0"),
        ("window_ms", "0"),
        ("blocking_ms", "-1"),
        ("message_bytes", "\"1,5\""),
    ] {
        let message = fault(
            &["a"],
            &[SOURCE, &format!("x, {key}: {value}"), "y"],
            &["in, to: x", "x, to: y"],
            "",
        );
        assert_says(&message, &format!(r#"operator "x": `{key}` must be"#));
    }
    let explosive = ["in, rate_per_s: 1e9, out: 1e6", "x"];
    assert_says(
        &fault(&["a"], &explosive, &["in, to: x"], ""),
        r#"operator "x": its rate, load or time is too extreme"#,
    );
}

#[test]
fn json_faults_have_a_line() {
    let read =
        |text: &str| Problem::read(&Source::new("p.json", text.into())).unwrap_err().to_string();
    assert_eq!(
        read("{\n \"nodes\": [],\n}"),
        "p.json:3:1: not valid JSON: there is a comma after the last item"
    );
    assert_says(
        &read("{\"nodes\": [\n {\"name\": \"é\", \"mips\": true}]}"),
        r#"p.json:2:24: node "é": `mips` must be"#,
    );
    assert_says(&read(&"[".repeat(100_000)), "not valid JSON");
    assert_says(&read(&("[".repeat(100) + &"]".repeat(100))), "nested deeper than the limit of 32");
}

#[test]
fn nesting_and_aliases_are_limited() {
    assert_says(&read(&"[".repeat(100)).unwrap_err(), "p.yaml:1:");
    assert_says(&read(&"- ".repeat(100)).unwrap_err(), "nested deeper");
    let levels = (1..12)
        .map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)));
    assert_says(
        &read(&format!("a0: &a0 [x]\n{}", levels.collect::<String>())).unwrap_err(),
        "more than the limit of 4000000 values",
    );
}

#[test]
fn names_keep_their_spelling() {
    let operators = ["on, rate_per_s: 5, nodes: [no]", "1.10, instructions_m: \"4e1\", nodes: 010"];
    let problem = problem(&["no", "010, mips: 4_000"], &operators, &["on, to: 1.10"], "");
    let plan = place(&problem, edgedag_host::Model::Thesis);
    assert_eq!(
        (&plan.placement["on"][0][..], &plan.placement["1.10"][0][..], plan.cost_ms),
        ("no", "010", Some(10.0))
    );
}

#[test]
fn every_way_of_saving_reads_the_same() {
    let mut document = Recipe::fog(12, 6).generate().unwrap().document().clone();
    document.nodes[5].name = "Müller \"box\": #1\\".into();
    let problem = Problem::new(document).unwrap();
    for (name, format) in [
        ("p.json", Format::Json),
        ("p.yaml", Format::Yaml),
        ("<stdin>", Format::Json),
        ("<stdin>", Format::Yaml),
    ] {
        let text = String::from_utf8(problem.to_bytes(format)).unwrap();
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let variants: [Vec<u8>; 5] = [
            text.chars().map(|c| c as u8).collect(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into(),
            text.into(),
        ];
        for bytes in variants {
            assert_eq!(&Document::read(&Source::new(name, bytes)).unwrap(), problem.document());
        }
    }
}

#[test]
fn a_plan_must_match_its_problem() {
    let problem = problem(
        &["gate"],
        &[SOURCE, "work, replicas: 2", "out"],
        &["in, to: work", "work, to: out"],
        "",
    );
    let plan = Source::new(
        "plan.json",
        br#"{"placement": {"in": ["gat"], "work": ["gate"], "outt": ["gate"]}}"#.into(),
    );
    let message = problem.read_placement(&plan).unwrap_err().to_string();
    for expected in [
        r#"plan.json:1:23: operator "in": unknown node "gat""#,
        "it has 2 replica(s), but 1",
        r#"mean "out"?"#,
        r#"not place operator "out""#,
    ] {
        assert_says(&message, expected);
    }
}

#[test]
fn doubtful_input_earns_a_warning() {
    let problem = problem(
        &["a, tags: [gpu]"],
        &[SOURCE, "x, tags: [GPU], window_ms: 5, in: 3"],
        &["in, to: x"],
        "",
    );
    let warnings =
        problem.warnings().iter().map(|warning| format!("{warning}\n")).collect::<String>();
    for expected in [
        r#"may all end up on one machine: "in""#,
        r#"no node has the tag "GPU"; did you mean "gpu"?"#,
        "`in` has no effect",
    ] {
        assert_says(&warnings, expected);
    }
}
