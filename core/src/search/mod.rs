//! The search for a plan.
//!
//! A [`Pass`] places a fixed number of replicas. The [`Optimizer`] runs one pass for a plain problem,
//! and a series of them where replica counts are open, a plan is running, or the goal is not the mean.

mod annealing;
mod assessment;
mod budget;
mod construction;
mod crossover;
mod elite;
pub(crate) mod exact;
mod gwo;
mod island;
mod layout;
mod moves;
mod optimizer;
mod options;
mod pass;
mod qap;
mod reranking;
mod space;

pub use assessment::{Assessment, Loss};
pub(crate) use assessment::{assess, assessment_words};
pub(crate) use layout::Layout;
pub use optimizer::{Optimizer, Outcome};
pub use options::{Algorithm, Options, Part};
pub use pass::{Best, Verdict};
pub(crate) use pass::{Brief, Pass, Tools};
pub(crate) use space::Space;
