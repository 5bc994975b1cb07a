//! The wire format's decoders: the device's and the host's.
#![no_main]

use edgedag_core::wire::Blob;
use edgedag_core::{Builder, Model, NodeId};
use edgedag_host::{Problem, Source, StoredPlan};

const GOLDEN: &[u8] = include_bytes!("../../golden/problem-v1.postcard");

/// Returns the number of replicas, once `then` has had the problem.
fn decode(blob: &Blob, then: impl FnOnce(&edgedag_core::Problem)) -> Option<usize> {
    let sizes = blob.sizes().ok()?;
    let mut tables = vec![0; sizes.problem_words().ok()?];
    let mut builder = Builder::new(sizes, &mut tables).expect("the size asked for");
    blob.describe(&mut builder).ok()?;
    let problem = builder.finish(Model::Thesis).ok()?;
    then(&problem);
    Some(problem.replica_count())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Blob::parse(bytes);
    // A wrong checksum would stop nearly every input at the door.
    let body = &bytes[..bytes.len().saturating_sub(4)];
    let bytes = [body, &crc32fast::hash(body).to_le_bytes()].concat();
    let Ok(blob) = Blob::parse(&bytes) else { return };
    decode(&blob, |_| ());
    let golden = Blob::parse(GOLDEN).expect("the golden file");
    decode(&golden, |problem| {
        let _ = blob.read_placement(problem, None, &mut [NodeId(0); 11]);
        let _ = blob.read_placement(problem, Some(&golden), &mut [NodeId(0); 11]);
    });
    let source = Source::new("p.postcard", bytes.clone());
    let _ = StoredPlan::read(&source, None);
    if let Ok(problem) = Problem::read(&source) {
        let ours = problem.to_bytes(edgedag_host::Format::Postcard);
        decode(&Blob::parse(&ours).expect("our own bytes"), |_| ())
            .expect("a device reads what we write");
        edgedag_fuzz::exercise(&problem);
    }
});
