//! The readers and the writers of every file format.

mod export;
mod plans;
pub(crate) mod read;
#[cfg(feature = "schema")]
pub mod schema;
mod wire;
pub(crate) mod write;
