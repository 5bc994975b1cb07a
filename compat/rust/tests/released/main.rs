//! The Rust API as its first release had it. `compat/README.md` says what may be asserted here.
#![allow(deprecated, reason = "a released name may be deprecated, as long as it works")]

mod engine;
mod host;
mod planner;

/// The bytes of a file, named from the root of the repository.
fn file(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Allows for rounding, and for the precision of a search for a limit.
#[track_caller]
fn near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-4 * expected.abs().max(1e-2), "{actual} != {expected}");
}
