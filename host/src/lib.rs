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

mod compile;
mod conflict;
mod demands;
mod diagnostic;
pub mod document;
mod evaluate;
mod export;
mod generate;
mod lint;
mod names;
mod placement;
pub mod plan;
mod planning;
mod problem;
mod profile;
mod read;
pub mod reasons;
mod replicas;
mod report;
mod run;
#[cfg(feature = "schema")]
pub mod schema;
mod settings;
mod stored;
mod storm;
pub mod what_if;
mod wire;
mod write;

pub use diagnostic::{Diagnostic, Error};
pub use document::Document;
pub use edgedag_core::planner::Goal;
pub use edgedag_core::{Algorithm, Model};
pub use generate::{Recipe, Span};
pub use placement::Placement;
pub use plan::Plan;
pub use problem::Problem;
pub use profile::{LineCounts, Logs, Profile};
pub use read::{Parts, Source};
pub use settings::{Observer, Settings};
pub use stored::StoredPlan;
#[doc(hidden)]
pub use storm::model_topology;
pub use write::Format;
#[doc(hidden)]
pub use write::{significant, write_atomically};
