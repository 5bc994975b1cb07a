//! The readers and the writers of every file format.

mod export;
pub(crate) mod kubernetes;
mod plans;
pub(crate) mod read;
#[cfg(feature = "schema")]
pub mod schema;
mod spreadsheet;
mod wire;
pub(crate) mod write;
