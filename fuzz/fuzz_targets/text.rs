//! The readers of text: problems in every format, round trips, plans and manifests.
#![no_main]

use edgedag_host::{Format, Manifests, Parts, Problem, Source, StoredPlan};

/// What an export writes must be manifests again.
fn export(manifests: &Manifests) {
    let file = |text: &str| Source::new("-", text.into());
    let problem = Problem::read(&file(
        "nodes: [{name: a, mips: 9, bandwidth_in_mbps: 9, bandwidth_out_mbps: 9}]
operators: [{name: detect, rate_per_s: 1, memory_mb: 9}]",
    ));
    let plan = StoredPlan::read(&file("placement: {detect: [a]}"), None).unwrap();
    if let Ok(export) = plan.to_deployments(&problem.unwrap(), manifests, None) {
        Manifests::read(&[file(&export.text)]).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source::new("-", bytes.into());
    match Problem::read(&source) {
        Ok(problem) => edgedag_fuzz::exercise(&problem),
        Err(error) => {
            let printable =
                |fault: &edgedag_host::Diagnostic| !fault.to_string().contains(char::is_control);
            assert!(
                !error.faults().is_empty() && error.faults().iter().all(printable),
                "{error:?}"
            );
        }
    }
    let application =
        Source::new("app.dot", include_bytes!("../../cli/tests/inputs/app.dot").into());
    let nodes = Source::new("nodes.csv", include_bytes!("../../cli/tests/inputs/nodes.csv").into());
    let table = Source::new("table.csv", bytes.into());
    for (cluster, round_trips) in [(&table, None), (&nodes, Some(&table))] {
        let mut parts = Parts::new(&application);
        (parts.cluster, parts.round_trips) = (Some(cluster), round_trips);
        assert!(parts.problem().err().is_none_or(|error| !error.faults().is_empty()));
    }
    if let Ok(manifests) = Manifests::read(std::slice::from_ref(&source)) {
        export(&manifests);
    }
    if let Ok(plan) = StoredPlan::read(&source, None) {
        for format in [Format::Json, Format::Yaml, Format::Postcard] {
            let again = StoredPlan::read(&Source::new("-", plan.to_bytes(format, None)), None);
            assert_eq!(again.as_ref(), Ok(&plan), "{format:?}");
        }
    }
});
