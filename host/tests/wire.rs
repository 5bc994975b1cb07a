//! The wire format, and the golden files that every later version must still open.

mod common;

use edgedag_core::wire::schema::{nodes, operators};
use edgedag_core::wire::{Blob, Counter, Kind, Writer};
use edgedag_core::{Builder, Error, Ledger, NodeId};
use edgedag_host::{Document, Format, Model, Problem, Settings, Source, StoredPlan};

/// Under the thesis model. The C and Java tests expect the same.
const GOLDEN_COST_MS: f64 = 31.0939694;

fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../golden/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn golden(name: &str) -> Source {
    Source::new(name, bytes_of(name))
}

fn golden_problem() -> Problem {
    Problem::read(&golden("problem-v1.yaml")).unwrap()
}

#[test]
fn the_golden_requirements_and_dynamics_open_and_are_written_the_same() {
    for name in ["demands-v1", "dynamics-v1", "fleet-v1"] {
        let problem = Problem::read(&golden(&format!("{name}.yaml"))).unwrap();
        let binary = format!("{name}.postcard");
        assert_eq!(&Document::read(&golden(&binary)).unwrap(), problem.document());
        assert_eq!(problem.to_bytes(Format::Postcard), bytes_of(&binary));
    }
}

#[test]
fn the_golden_standbys_open_and_are_written_the_same() {
    let problem = Problem::read(&golden("fleet-v1.yaml")).unwrap();
    let [text, binary] = ["fleet-plan-v1.yaml", "fleet-plan-v1.postcard"]
        .map(|name| StoredPlan::read(&golden(name), Some(&problem)).unwrap());
    assert!(text == binary && text.has_standbys());
    assert_eq!(text.to_bytes(Format::Postcard, Some(&problem)), bytes_of("fleet-plan-v1.postcard"));
}

#[test]
fn the_golden_keys_for_storm_open_and_are_written_the_same() {
    let problem = Problem::read(&golden("storm-v1.yaml")).unwrap();
    assert_eq!(&Document::read(&golden("storm-v1.postcard")).unwrap(), problem.document());
    assert_eq!(problem.to_bytes(Format::Postcard), bytes_of("storm-v1.postcard"));
    let [text, binary] = ["storm-plan-v1.yaml", "storm-plan-v1.postcard"]
        .map(|name| StoredPlan::read(&golden(name), Some(&problem)).unwrap());
    assert_eq!(text, binary);
    assert_eq!(text.to_bytes(Format::Postcard, Some(&problem)), bytes_of("storm-plan-v1.postcard"));
}

#[test]
fn the_golden_problem_is_read_and_written_whole() {
    let problem = golden_problem();
    assert_eq!(&Document::read(&golden("problem-v1.postcard")).unwrap(), problem.document());
    assert_eq!(problem.to_bytes(Format::Postcard), bytes_of("problem-v1.postcard"));
}

#[test]
fn the_golden_plans_all_say_the_same() {
    let (problem, mut settings) = (golden_problem(), Settings::default());
    (settings.model, settings.events) = (Model::Thesis, Some(100));
    for name in ["plan-v1.json", "plan-v1.postcard", "nameless-plan-v1.postcard"] {
        let plan = problem
            .simulate(&problem.read_placement(&golden(name)).unwrap(), &settings, &())
            .unwrap();
        assert_eq!((plan.feasible, plan.cost_ms), (true, Some(GOLDEN_COST_MS)), "{name}");
    }
    let stored = StoredPlan::read(&golden("plan-v1.json"), Some(&problem)).unwrap();
    assert_eq!(stored.to_bytes(Format::Postcard, Some(&problem)), bytes_of("plan-v1.postcard"));
    for format in [Format::Json, Format::Yaml, Format::Postcard] {
        assert_eq!(
            StoredPlan::read(&Source::new("-", stored.to_bytes(format, None)), None).unwrap(),
            stored
        );
    }
    let alone = StoredPlan::read(&golden("nameless-plan-v1.postcard"), None).unwrap_err();
    assert!(alone.to_string().contains("needs its problem"));
}

#[test]
fn a_device_reads_what_the_command_reads() {
    let (problem, bytes) = (golden_problem(), bytes_of("problem-v1.postcard"));
    let blob = Blob::parse(&bytes).unwrap();
    let [mut tables, mut memory, mut scratch] = [0; 3].map(|_| vec![0; 1 << 12]);
    let mut builder = Builder::new(blob.sizes().unwrap(), &mut tables).unwrap();
    blob.describe(&mut builder).unwrap();
    let decoded = builder.finish(Model::Queued).unwrap();

    // Converted without its problem, a plan numbers its nodes in its own way.
    let plan =
        StoredPlan::read(&golden("plan-v1.json"), None).unwrap().to_bytes(Format::Postcard, None);
    let (plan, mut placement) = (Blob::parse(&plan).unwrap(), [NodeId(0); 11]);
    assert_eq!(plan.read_placement(&decoded, None, &mut placement), Err(Error::ForeignPlan));
    plan.read_placement(&decoded, Some(&blob), &mut placement).unwrap();

    let mut tables = Vec::new();
    let built = problem.build(Model::Queued, &mut tables).unwrap();
    let (one, other) = (
        Ledger::new(&decoded, &placement, &mut memory).unwrap(),
        Ledger::new(&built, &placement, &mut scratch).unwrap(),
    );
    assert!(one.is_feasible() && one.cost_ms() == other.cost_ms() && one.usage().eq(other.usage()));
}

/// The example in `docs/wire-format.md`, with one more field in its operator if asked.
fn example(extra_key: Option<u8>) -> Vec<u8> {
    let mut buffer = [0; 128];
    let mut sink = Counter::new(&mut buffer);
    Writer::file(&mut sink, Kind::Problem, &|file| {
        file.section(nodes::SECTION, &|section| {
            section.record(&|node| {
                node.text(nodes::NAME, "a");
                [(nodes::MIPS, 1000.0), (nodes::BANDWIDTH_IN, 10.0), (nodes::BANDWIDTH_OUT, 2.5)]
                    .into_iter()
                    .for_each(|(key, value)| node.number(key, value));
            });
        });
        file.section(operators::SECTION, &|section| {
            section.record(&|operator| {
                operator.text(operators::NAME, "s");
                operator.number(operators::RATE, 5.0);
                operator.list(operators::NODES, 0..1);
                extra_key.into_iter().for_each(|key| operator.number(key, 1.0));
            });
        });
    });
    let length = sink.length();
    buffer[..length].into()
}

#[test]
fn the_specification_shows_the_real_bytes() {
    let block = include_str!("../../docs/wire-format.md").split("```").nth(1).unwrap();
    let columns = block.lines().map(|line| line.get(..31).unwrap_or(line));
    let bytes: Vec<_> = columns
        .flat_map(str::split_whitespace)
        .map(|byte| u8::from_str_radix(byte, 16).unwrap())
        .collect();
    assert_eq!(bytes, example(None));
}

#[test]
fn an_unknown_key_is_refused_unless_it_may_be_skipped() {
    let read = |extra_key| {
        Document::read(&Source::new("p.postcard", example(extra_key)))
            .map_err(|error| error.to_string())
    };
    assert_eq!(read(Some(200)).unwrap(), read(None).unwrap());
    assert_eq!(
        read(Some(100)).unwrap_err(),
        "p.postcard: it was written by a newer EdgeDAG; upgrade this one"
    );
    assert!(read(Some(operators::RATE)).unwrap_err().contains("breaks the rules"));
    let cut = Document::read(&Source::new("p.postcard", example(None)[..20].into())).unwrap_err();
    assert!(cut.to_string().contains("cut short or damaged"));
}

#[test]
fn a_class_name_that_no_format_could_write_is_refused() {
    let stream = r#"s, to: t, same_worker: true, unregistered: "a\0b""#;
    let text = common::text(&["n"], &["s, rate_per_s: 1", "t"], &[stream], "");
    let error = common::read(&text).unwrap_err();
    assert!(error.starts_with("p.yaml:7:") && error.contains("control character"), "{error}");
}
