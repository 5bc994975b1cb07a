//! Accelerators: an operator runs so many times faster on a node that has a certain tag.

use super::Problem;
use super::dynamics::HAS_DYNAMICS;
use super::graph::{Graph, Op};
use super::network::Node;
use crate::spec::Bounds;
use crate::{Error, Item, NodeId};
use bytemuck::{Pod, Zeroable};

/// The most tags for which one operator has a speed-up.
pub const MAX_SPEEDUPS: usize = 8;

/// Checks the range of a speed-up, blaming `item`.
#[doc(hidden)]
pub fn check_speedup(item: Item, factor: f64) -> Result<(), Error> {
    Bounds(1.0, 1e6).check(item, "speedup", factor)
}

/// Those of one operator, the largest first. An entry with a factor of zero is free.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Speedups {
    factors: [f32; MAX_SPEEDUPS],
    /// The number of each tag's bit.
    tags: [u8; MAX_SPEEDUPS],
}

impl Speedups {
    pub const NONE: Self = Self { factors: [0.0; MAX_SPEEDUPS], tags: [0; MAX_SPEEDUPS] };

    pub(super) fn add(&mut self, item: Item, tag: u32, factor: f64) -> Result<(), Error> {
        Bounds(0.0, 63.0).check(item, "tag", tag.into()).and(check_speedup(item, factor))?;
        if self.factors[MAX_SPEEDUPS - 1] > 0.0 {
            return Err(Error::TooMany {
                what: "speed-ups of an operator",
                limit: MAX_SPEEDUPS as u32,
            });
        }
        let place = self.factors.partition_point(|&other| f64::from(other) >= factor);
        self.factors.copy_within(place..MAX_SPEEDUPS - 1, place + 1);
        self.tags.copy_within(place..MAX_SPEEDUPS - 1, place + 1);
        (self.factors[place], self.tags[place]) = (factor as f32, tag as u8);
        Ok(())
    }
}

impl Graph<'_> {
    /// Divides by the largest of the speed-ups of `op` that `tags` offer.
    #[inline(always)]
    fn sped_up(&self, op: &Op, tags: u64, amount: u64) -> u64 {
        if HAS_DYNAMICS && op.is_accelerated() { self.divided(op, tags, amount) } else { amount }
    }

    #[inline(never)]
    fn divided(&self, op: &Op, tags: u64, amount: u64) -> u64 {
        let operator = self.owner[usize::from(op.first_replica)];
        let speedups = &self.all_dynamics()[usize::from(operator)].speedups;
        let mut given = speedups.factors.iter().zip(speedups.tags);
        match given.find(|&(_, tag)| tags >> tag & 1 == 1) {
            Some((&factor, _)) if factor > 1.0 => (amount as f64 / f64::from(factor)) as u64,
            _ => amount,
        }
    }

    /// The inverse speed at which `op` runs on a core of `node`.
    #[inline(always)]
    pub fn inverse_mips(&self, op: &Op, node: &Node) -> u64 {
        self.sped_up(op, node.tags, node.inverse_mips)
    }

    /// The least that a CPU amount of `op`, or an inverse speed, can come to on any node.
    #[inline(always)]
    pub fn at_best(&self, op: &Op, amount: u64) -> u64 {
        self.sped_up(op, u64::MAX, amount)
    }
}

impl Problem<'_> {
    /// As [`Graph::inverse_mips`].
    #[inline(always)]
    pub(crate) fn inverse_mips(&self, op: &Op, node: NodeId) -> u64 {
        self.graph.inverse_mips(op, self.network.node(node))
    }

    /// What a CPU amount of `op` takes of `node`.
    #[inline(always)]
    pub(crate) fn cpu_load(&self, op: &Op, node: NodeId, cpu: u64) -> u64 {
        if HAS_DYNAMICS && op.is_accelerated() {
            return self.graph.divided(op, self.network.node(node).tags, cpu);
        }
        cpu
    }
}
