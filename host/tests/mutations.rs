//! Damaged files of every text format end in a problem or a printable error. `ROUNDS` makes the run longer.

use edgedag_host::{Document, Parts, Source, StoredPlan};
use rand_pcg::rand_core::{RngCore, SeedableRng};

const PIECES: [&str; 30] = [
    ",",
    ";",
    "\t",
    "\"",
    "\n",
    "\r",
    "-",
    ".",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "=",
    "->",
    "<",
    ">",
    " ",
    "é",
    "箱",
    "1,000",
    "1e999",
    "sep=",
    "..",
    "from,to,",
    "replicas=",
    "machines=",
    "+",
    ":",
    "#",
];
const FLUX: &str =
    "includes: [{file: x}]\nspouts: [{id: a, numTasks: 2, config: {edgedag.nodes: db}}]
bolts: [{id: b, parallelism: 2}]\nstreams: [{from: a, to: b, grouping: {type: ALL}}]";

fn input(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../cli/tests/inputs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn damage_never_panics() {
    let (rounds, mut rng) = (
        std::env::var("ROUNDS").map_or(100, |rounds| rounds.parse().unwrap()),
        rand_pcg::Pcg64Mcg::seed_from_u64(1),
    );
    let names = [
        "app.dot",
        "app-styled.dot",
        "nodes.csv",
        "nodes-spreadsheet.csv",
        "rtt.csv",
        "rtt-pairs.csv",
        "rtt-triangle.csv",
    ];
    let samples = names
        .map(|name| (name, input(name)))
        .into_iter()
        .chain([("app.yaml", FLUX.into()), ("plan.txt", "db a\ndb b\n".into())]);
    let clean =
        ["app.dot", "nodes.csv", "rtt.csv"].map(|name| (name, Source::new(name, input(name))));
    for (name, sample) in samples {
        for _ in 0..rounds {
            let (mut bytes, mut below) =
                (sample.clone(), |count: usize| rng.next_u32() as usize % count);
            for _ in 0..=below(4) {
                let start = below(bytes.len() + 1);
                let end = bytes.len().min(start + [0, 0, 1, 3, 20][below(5)]);
                bytes.splice(start..end, PIECES[below(PIECES.len())].bytes().take(8 * below(3)));
            }
            let damaged = Source::new(name, bytes.clone());
            let [app, nodes, rtt] = [0, 1, 2]
                .map(|nth| if clean[nth].0[..3] == name[..3] { &damaged } else { &clean[nth].1 });
            let mut parts = Parts::new(app);
            (parts.cluster, parts.round_trips) = (Some(nodes), Some(rtt));
            let error = match parts.problem() {
                Ok(problem) => {
                    let drawn = Source::new("p.dot", problem.document().to_dot().into());
                    assert_eq!(
                        Document::read(&drawn).as_ref(),
                        Ok(problem.document()),
                        "{:?}",
                        String::from_utf8_lossy(&bytes)
                    );
                    StoredPlan::read(&damaged, None).err()
                }
                Err(error) => Some(error),
            };
            let is_printable = |fault: &edgedag_host::Diagnostic| {
                fault.file.is_some() && !fault.to_string().contains(char::is_control)
            };
            assert!(
                error.iter().all(|error| error.faults().first().is_some_and(is_printable)),
                "{error:?}"
            );
        }
    }
}
