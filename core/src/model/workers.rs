//! The processes into which the replicas on a node are divided.

use super::Problem;

/// The process of each replica of one placement. Without this, each node is one process.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Workers<'a> {
    /// For each replica, the number of its process among those on its node.
    pub numbers: &'a [u32],
    /// Whether a sender with no receiver in its own process prefers those on its node.
    pub prefer_node: bool,
}

impl<'a> Problem<'a> {
    /// Prices with these processes. They belong to one placement, so no replica may move afterwards.
    #[doc(hidden)]
    #[cfg(feature = "workers")]
    pub fn set_workers(&mut self, workers: Option<&'a Workers<'a>>) {
        self.workers = workers;
    }

    #[inline]
    pub(crate) fn workers(&self) -> Option<&Workers<'_>> {
        #[cfg(feature = "workers")]
        return self.workers;
        #[cfg(not(feature = "workers"))]
        None
    }

    /// Whether two replicas, if they are on one node, are in one process.
    #[inline]
    pub(crate) fn share_worker(&self, one: usize, other: usize) -> bool {
        self.workers().is_none_or(|workers| workers.numbers.get(one) == workers.numbers.get(other))
    }

    /// What a hop between two replicas on one node takes beyond a hop within a process.
    #[inline]
    pub(crate) fn worker_hop(&self, one: usize, other: usize) -> u64 {
        if self.share_worker(one, other) {
            0
        } else {
            self.network.hop.saturating_sub(self.network.local_hop)
        }
    }
}
