//! What a node draws, and what it may draw.

use crate::spec::Bounds;
use crate::{Error, Item};
use bytemuck::{Pod, Zeroable};

const MIN_LIMIT_WATTS: f64 = 1e-3;
const MAX_WATTS: f64 = 1e6;

/// The power of one node, in watts.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Power {
    pub(crate) idle: f64,
    pub(crate) busy: f64,
    /// Zero stands for no limit.
    pub(crate) max: f64,
}

impl Power {
    /// Checks each figure's range, blaming `item`. Without `busy`, the load changes nothing.
    pub fn new(item: Item, idle: f64, busy: Option<f64>, max: Option<f64>) -> Result<Self, Error> {
        let busy = busy.unwrap_or(idle);
        Bounds(0.0, MAX_WATTS).check(item, "idle_watts", idle)?;
        Bounds(idle, MAX_WATTS).check(item, "busy_watts", busy)?;
        max.map_or(Ok(()), |max| Bounds(MIN_LIMIT_WATTS, MAX_WATTS).check(item, "max_watts", max))?;
        Ok(Self { idle, busy, max: max.unwrap_or(0.0) })
    }

    /// Whether some load would take the node past its limit.
    pub fn binds(&self) -> bool {
        self.max > 0.0 && self.busy > self.max
    }

    /// The same, with no limit.
    pub fn unlimited(self) -> Self {
        Self { max: 0.0, ..self }
    }
}
