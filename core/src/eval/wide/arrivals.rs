//! Follows messages across a wide stream for a report, in time for its replicas times its classes.
//!
//! A delay between two nodes has three legs: the sender's uplink, the way between the two classes,
//! and the receiver's downlink. So the senders of one class can be merged after the first leg. A
//! receiver must not meet the senders on its own node that way, and so the nodes are swept once in
//! each direction, with each node getting what was merged before its turn.

use super::Moments;
use crate::NodeId;
use crate::eval::terms::queueing::Customer;
use crate::eval::{Ages, Delay, Evaluator};
use crate::fixed::ONE;
use crate::model::network::{DOWNLINK, IN, OUT, PER_NODE, UPLINK};

/// The messages of some senders, and which fraction of the stream's share they are.
#[derive(Clone, Copy)]
struct Merged<A> {
    ages: A,
    weight: f64,
}

impl<A: Ages> Merged<A> {
    const NONE: Self = Self { ages: A::NONE, weight: 0.0 };

    fn after(self, delay: Delay) -> Self {
        Self { ages: self.ages.after(delay), ..self }
    }

    fn add(&mut self, other: &Self) {
        self.ages.merge(&other.ages, other.weight);
        self.weight += other.weight;
    }
}

impl Evaluator<'_, '_> {
    /// As [`Self::each_arrival`].
    pub(in crate::eval) fn each_wide_arrival<A: Ages>(
        &self,
        slot: usize,
        sent: &dyn Fn(usize) -> Option<A>,
        arrive: &mut dyn FnMut(usize, &A, f64),
    ) {
        let (network, edge) = (&self.problem.network, self.wide_edge(slot));
        let targets = self.wide_targets(slot);
        let mut deliver = |node: NodeId, merged: Merged<A>, kept_by: Option<u16>| {
            for receiver in self.members(edge.to, node).filter(|peer| targets.contains(peer)) {
                let part = edge.part(
                    self.problem.graph.receiver(edge),
                    receiver,
                    kept_by.map_or(targets.len(), usize::from),
                );
                if part > 0 {
                    arrive(receiver, &merged.ages, merged.weight * part as f64 / ONE as f64);
                }
            }
        };
        for node in self.nodes_of(slot) {
            let (ends, _) = self.peek_ends(slot, node);
            let here = self.merge_senders(slot, node, sent);
            if here.weight > 0.0 {
                let kept_by = edge.is_local().then_some(ends.receivers);
                deliver(node, here.after(Delay::new(network.local_hop, 0.0)), kept_by);
            }
        }
        for class in self.wide.classes[self.class_row(slot)].iter().map(|class| &class.now) {
            let from = NodeId(class.node.into());
            for is_forwards in [true, false].into_iter().filter(|_| class.senders > 0) {
                let (mut nodes, mut earlier) = (self.nodes_of(slot), Merged::<A>::NONE);
                while let Some(node) = if is_forwards { nodes.next() } else { nodes.next_back() } {
                    let (ends, _) = self.peek_ends(slot, node);
                    if earlier.weight > 0.0 && ends.receivers > 0 {
                        let flows = class.sent.to(&self.received(slot, &ends));
                        let entering =
                            self.access_delay(slot, node, IN, &self.arriving(slot, &ends));
                        let arrived = earlier.after(self.way_delay(slot, from, node, &flows));
                        deliver(node, arrived.after(entering), None);
                    }
                    if ends.senders > 0
                        && network.classes[node.index()] == network.classes[from.index()]
                    {
                        let here = self.merge_senders(slot, node, sent);
                        let leaving =
                            self.access_delay(slot, node, OUT, &self.leaving(slot, &ends));
                        if here.weight > 0.0 {
                            earlier.add(&here.after(leaving));
                        }
                    }
                }
            }
        }
    }

    /// Each node that has a sender or a receiver of the stream, once.
    fn nodes_of(&self, slot: usize) -> impl DoubleEndedIterator<Item = NodeId> {
        let (graph, edge) = (&self.problem.graph, self.wide_edge(slot));
        let replicas = graph.sender(edge).replicas().chain(graph.receiver(edge).replicas());
        replicas.filter_map(move |replica| {
            let (operator, node) = (graph.owner[replica], self.at[replica]);
            let is_new = || operator == edge.from || self.peek_group(edge.from, node).replicas == 0;
            (self.peek_group(operator, node).is_led_by(replica) && is_new()).then_some(node)
        })
    }

    fn merge_senders<A: Ages>(
        &self,
        slot: usize,
        node: NodeId,
        sent: &dyn Fn(usize) -> Option<A>,
    ) -> Merged<A> {
        let (edge, mut merged) = (self.wide_edge(slot), Merged::NONE);
        for sender in self.members(edge.from, node) {
            let portion = self.portion(edge, [sender, edge.first_receiver().into()], 1);
            if let Some(ages) = sent(sender).filter(|_| portion.rate > 0) {
                merged.add(&Merged { ages, weight: portion.share.max(1) as f64 / ONE as f64 });
            }
        }
        merged
    }

    /// What a typical one of `flows` waits at a link.
    fn wait_of(&self, slot: usize, resource: usize, flows: &Moments) -> f32 {
        if !self.problem.is_queued() {
            return 0.0;
        }
        let edge = self.wide_edge(slot);
        let traffic = edge.traffic as f64 * flows.product as f64 / flows.share.max(1) as f64;
        let customer = Customer::on_wire(self.problem, edge, ONE, traffic as u64);
        self.wait_at_link(resource, &customer)
    }

    fn access_delay(&self, slot: usize, node: NodeId, way: usize, flows: &Moments) -> Delay {
        let resource = node.index() * PER_NODE + if way == OUT { UPLINK } else { DOWNLINK };
        let latency = self.problem.network.node(node).access[way].latency;
        Delay::new(latency, self.wait_of(slot, resource, flows))
    }

    fn way_delay(&self, slot: usize, from: NodeId, to: NodeId, flows: &Moments) -> Delay {
        let (network, mut queued) = (&self.problem.network, 0.0);
        if network.has_shared_limits() {
            network.each_stage(from, to, |stage| {
                if stage.resource >= network.first_site_resource {
                    queued += self.wait_of(slot, stage.resource, flows);
                }
            });
        }
        Delay::new(self.way_time(slot, from, to), queued)
    }
}
