//! The readers of text: problems in every format, round trips, and plans.
#![no_main]

use edgedag_host::{Format, Parts, Problem, Source, StoredPlan};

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
    if let Ok(plan) = StoredPlan::read(&source, None) {
        for format in [Format::Json, Format::Yaml, Format::Postcard] {
            let again = StoredPlan::read(&Source::new("-", plan.to_bytes(format, None)), None);
            assert_eq!(again.as_ref(), Ok(&plan), "{format:?}");
        }
    }
});
