//! The log analyzer.
#![no_main]

use edgedag_host::{Logs, Source};
use std::time::Duration;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let graph = Source::new("loop.yaml", include_bytes!("../../testbed/loop.yaml").into());
    for given in [None, Some(&graph)] {
        let mut logs = Logs::new(Duration::ZERO);
        match logs.read("-", bytes).and_then(|()| logs.finish(given, None)) {
            Ok(profile) => {
                assert!(profile.lines.used > 0);
                assert!(!profile.notes.concat().contains(char::is_control), "{:?}", profile.notes);
            }
            Err(error) => assert!(!error.faults().is_empty()),
        }
    }
});
