//! EdgeDAG for programs that have an operating system: names, files, messages, threads, deadlines.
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
mod diagnostic;
pub mod document;
mod generate;
mod lint;
mod names;
pub mod plan;
mod problem;
mod profile;
mod read;
mod report;
mod run;
mod stored;
mod wire;
mod write;

pub use diagnostic::{Diagnostic, Error};
pub use document::Document;
pub use edgedag_core::{Algorithm, Model};
pub use generate::{Recipe, Span};
pub use plan::Plan;
pub use problem::{Placement, Problem};
pub use profile::{LineCounts, Logs, Profile};
pub use read::Source;
pub use run::{Observer, Settings};
pub use stored::StoredPlan;
pub use write::{Format, significant, write_atomically};
