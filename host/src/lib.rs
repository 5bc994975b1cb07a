//! EdgeDAG for programs that have an operating system: names, files, messages, threads, deadlines.
//! Items that are hidden from these pages serve the command, and may change at any time.
//!
//! ```
//! use edgedag_host::{Problem, Settings, Source};
//!
//! let text = "
//! nodes:
//!   - {name: gate, mips: 1000, bandwidth_in_mbps: 20, bandwidth_out_mbps: 20}
//!   - {name: server, mips: 10000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}
//! operators:
//!   - {name: camera, rate_per_s: 20, message_bytes: 2500, nodes: [gate]}
//!   - {name: detect, instructions_m: 40}
//! streams:
//!   - {from: camera, to: detect}
//! ";
//! let problem = Problem::read(&Source::new("example.yaml", text.into()))?;
//! let plan = problem.place(&Settings::default(), &())?;
//! assert_eq!(plan.placement["detect"], ["server"]);
//! assert_eq!(plan.latency_ms.map(|latency| latency.mean), Some(5.0));
//! # Ok::<(), edgedag_host::Error>(())
//! ```

mod formats;
mod generate;
mod model;
mod profile;
mod solve;
mod storm;

pub use edgedag_core::planner::{Goal, Survive};
pub use edgedag_core::{Algorithm, Model};
pub use formats::read::{Parts, PastMove, Source};
#[cfg(feature = "schema")]
pub use formats::schema;
pub use formats::write::Format;
#[doc(hidden)]
pub use formats::write::{readable, significant, write_atomically};
#[doc(hidden)]
pub use formats::{kubernetes::Deployments, read::Manifests};
pub use generate::{Recipe, Span};
pub use model::diagnostic::{Diagnostic, Error};
#[doc(hidden)]
pub use model::diagnostic::{counted, some_of};
pub use model::document::{self, Document};
pub use model::placement::Placement;
pub use model::plan::{self, Plan};
pub use model::problem::Problem;
pub use model::stored::StoredPlan;
pub use profile::{LineCounts, Logs, MeasuredLatency, Profile};
pub use solve::settings::{Observer, Settings};
pub use solve::{frontier, reasons, what_if};
#[doc(hidden)]
pub use storm::model_topology;
