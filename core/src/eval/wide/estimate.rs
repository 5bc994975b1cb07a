//! Questions about a wide stream that its sums answer without posting anything.

use super::{Ends, Moments};
use crate::NodeId;
use crate::eval::Evaluator;
use crate::fixed::scale;
use crate::model::network::{IN, OUT};

impl Evaluator<'_, '_> {
    /// A stream's ends on one node, and the parts of the senders there that are not scattering.
    pub(super) fn peek_ends(&self, slot: usize, node: NodeId) -> (Ends, Moments) {
        let edge = self.wide_edge(slot);
        let receivers = self.peek_group(edge.to, node).replicas;
        self.ends_of(slot, node, &self.peek_group(edge.from, node), receivers)
    }

    /// The change in a wide stream's transfer costs if `replica`, at either end, moved to `to`.
    #[inline(never)]
    pub(in crate::eval) fn delta_wide(&mut self, slot: usize, replica: usize, to: NodeId) -> i64 {
        let (edge, targets) = (self.wide_edge(slot), self.wide_targets(slot));
        let sends = self.problem.graph.owner[replica] == edge.from;
        let part = if sends {
            self.portion(edge, [replica, targets.start], 1).share
        } else {
            edge.part(self.problem.graph.receiver(edge), replica, targets.len())
        };
        self.effort += 2 + self.class_row(slot).len() as u64;
        let time = |node| self.mean_transfer(slot, node, sends);
        let change = time(to) - time(self.at[replica]);
        change.signum() * scale(change.unsigned_abs(), scale(edge.share, part)) as i64
    }

    /// The mean time from a sender on `node` to the receivers, or to a receiver on `node` from the
    /// senders. The mean latency of the peers' access links is taken off, as no move changes it.
    fn mean_transfer(&self, slot: usize, node: NodeId, sends: bool) -> i64 {
        let network = &self.problem.network;
        let access = &network.node(node).access;
        let (own, theirs) = if sends { (OUT, IN) } else { (IN, OUT) };
        let weight =
            |ends: &Ends| if sends { self.received(slot, ends).share } else { ends.sent.share };
        let remote = |peer: NodeId| {
            let (from, to) = if sends { (node, peer) } else { (peer, node) };
            access[own].latency + self.way_time(slot, from, to)
        };
        let mut time = 0;
        for class in &self.wide.classes[self.class_row(slot)] {
            let weight = weight(&class.now);
            if weight > 0 {
                time += scale(remote(NodeId(class.now.node.into())), weight);
            }
        }
        let beside = weight(&self.peek_ends(slot, node).0);
        let spared = scale(remote(node) + access[theirs].latency, beside);
        (time + scale(network.local_hop, beside)) as i64 - spared as i64
    }

    /// Whether any receiver of a wide stream is at a site that `from` has no route to.
    pub(in crate::eval) fn lacks_route(&self, slot: usize, from: NodeId) -> bool {
        self.wide.classes[self.class_row(slot)].iter().any(|class| {
            let to = NodeId(class.now.node.into());
            self.reached(slot, &class.now) > 0 && !self.problem.network.path(from, to).exists
        })
    }
}
