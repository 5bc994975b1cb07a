//! The JSON and YAML readers, for problems and for plans.
#![no_main]

use edgedag_host::{Format, Problem, Source, StoredPlan};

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
    if let Ok(plan) = StoredPlan::read(&source, None) {
        for format in [Format::Json, Format::Yaml, Format::Postcard] {
            let again = StoredPlan::read(&Source::new("-", plan.to_bytes(format, None)), None);
            assert_eq!(again.as_ref(), Ok(&plan), "{format:?}");
        }
    }
});
