//! What is known of Apache Storm, for the scheduler, the log analyzer and the Flux reader alike.
#![allow(dead_code, unused_imports, reason = "the readers are being moved over")]

mod hosts;
mod upkeep;

pub(crate) use hosts::find_host;
pub(crate) use upkeep::{ACKER, is_system, is_upkeep_component, is_upkeep_stream};

use crate::document::Runtime;

/// What Storm adds with its default wait strategies, as measured in `docs/benchmarks.md`.
pub(crate) fn runtime() -> Runtime {
    Runtime {
        hop_ms: Some(1.2),
        local_hop_ms: Some(0.6),
        frame_bytes: Some(66.0),
        worker_memory_mb: None,
    }
}
