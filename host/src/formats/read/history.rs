//! The moves that Storm's autopilot has made, as its export lists them.

use super::Source;
use crate::model::diagnostic::{Error, printable};
use serde::Deserialize;

/// One move of a running application, and what came of it.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[non_exhaustive]
pub struct PastMove {
    /// When it was made.
    pub at: String,
    /// What moved.
    pub what: String,
    /// Why it did.
    pub reason: String,
    /// `checking`, `kept`, `undone` or `interrupted`.
    pub result: String,
    /// Why it was not kept.
    pub cause: Option<String>,
    /// The mean latency that was measured before it.
    pub before_ms: Option<f64>,
    /// The one that was predicted for it.
    pub predicted_ms: Option<f64>,
    /// The one that was measured after it.
    pub after_ms: Option<f64>,
}

impl PastMove {
    /// Reads a JSON list of moves.
    pub fn read_all(source: &Source) -> Result<Vec<Self>, Error> {
        serde_json::from_str(&source.text()?).map_err(|cause| {
            source.fault(format!("it is no list of moves: {}", printable(&cause.to_string())))
        })
    }
}
