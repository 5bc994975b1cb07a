//! The public face of the evaluator.

use super::{Evaluator, Usage};
use crate::{Error, NodeId, Problem};
use bytemuck::TransparentWrapper;

/// The cost and the loads of a placement.
#[derive(TransparentWrapper)]
#[repr(transparent)]
pub struct Ledger<'a>(pub(crate) Evaluator<'a, 'a>);

impl<'a> Ledger<'a> {
    /// The length of the memory that [`Ledger::new`] needs.
    pub fn words(problem: &Problem) -> usize {
        Evaluator::words(problem)
    }

    /// Prices `placement`.
    #[inline]
    pub fn new(
        problem: &'a Problem<'a>,
        placement: &[NodeId],
        memory: &'a mut [u64],
    ) -> Result<Self, Error> {
        Evaluator::new(problem, placement, memory).map(Self)
    }

    /// Prices another placement from scratch.
    pub fn place(&mut self, placement: &[NodeId]) -> Result<(), Error> {
        self.0.place(placement)
    }

    /// Moves one replica, in time proportional to the number of replicas that it talks to.
    pub fn relocate(&mut self, replica: usize, to: NodeId) -> Result<(), Error> {
        self.0.relocate(replica, to)
    }

    /// By how much [`Self::relocate`] would change the cost, in milliseconds.
    #[inline]
    pub fn price(&mut self, replica: usize, to: NodeId) -> Result<f64, Error> {
        self.0.price(replica, to)
    }

    /// The node of each replica.
    pub fn placement(&self) -> &[NodeId] {
        self.0.placement()
    }

    /// The part of the mean latency that the placement decides, and under the queued model the way
    /// back of acks. It is infinite when a stream has no route.
    pub fn cost_ms(&self) -> f64 {
        self.0.score().cost_ms()
    }

    /// The part of [`Self::cost_ms`] that acks spend in transfer, which no simulated latency has.
    #[doc(hidden)]
    pub fn ack_ms(&self) -> f64 {
        self.0.ack_transfers() as f64 / crate::fixed::PS_PER_MS
    }

    /// How many cores of its node each replica keeps busy.
    #[doc(hidden)]
    pub fn cores(&self) -> impl Iterator<Item = f64> {
        (0..self.placement().len()).map(|replica| self.0.cores_of(replica))
    }

    /// Whether a replica's pins and tags allow a node.
    #[doc(hidden)]
    pub fn permits(&self, replica: usize, node: NodeId) -> bool {
        let problem = self.0.problem;
        self.0.check_move(replica, node).is_ok()
            && problem.permits(problem.graph.op_of(replica), node)
    }

    /// Whether no limit is broken.
    pub fn is_feasible(&self) -> bool {
        self.0.is_feasible()
    }

    /// Every resource that the placement uses or lacks: of nodes, sites, links, replicas and
    /// streams, in that order.
    pub fn usage(&self) -> impl Iterator<Item = Usage> {
        self.0.usage()
    }

    /// The limits that the placement breaks.
    pub fn violations(&self) -> impl Iterator<Item = Usage> {
        self.0.violations()
    }

    /// Whether something gets more work than it can do, so that queues grow without end.
    pub fn is_saturated(&self) -> bool {
        self.0.is_saturated()
    }
}
