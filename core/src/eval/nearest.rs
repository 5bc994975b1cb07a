//! The grouping `nearest`: a sender feeds the replicas with the lowest delay from it, in equal shares.

use super::Evaluator;
use crate::NodeId;
use crate::model::graph::Edge;

/// Looking up this many delays takes about as long as pricing one term.
const LOOKS_PER_TERM: u64 = 4;

/// The receivers that are nearest to one sender.
#[derive(Clone, Copy)]
pub(crate) struct Nearest {
    from: NodeId,
    remoteness: u64,
    /// The [ways](crate::model::graph::Op::ways) that lead to them.
    pub ways: usize,
    /// The first of them.
    pub first: usize,
}

impl Evaluator<'_, '_> {
    /// Orders nodes by their delay from `from`, which itself comes before any other.
    #[inline]
    fn remoteness(&self, from: NodeId, to: NodeId) -> u64 {
        if from == to {
            return 0;
        }
        let path = self.problem.network.path(from, to);
        if path.exists { 1 + path.latency } else { u64::MAX }
    }

    #[inline(never)]
    pub(crate) fn nearest(&self, edge: &Edge, sender: usize) -> Nearest {
        let (op, from) = (self.problem.graph.receiver(edge), self.at[sender]);
        let mut found = Nearest { from, remoteness: u64::MAX, ways: 0, first: op.replicas().start };
        for receiver in op.replicas() {
            let remoteness = self.remoteness(from, self.at[receiver]);
            if remoteness < found.remoteness {
                found = Nearest { from, remoteness, ways: 0, first: receiver };
            }
            found.ways += if remoteness == found.remoteness { op.ways_to(receiver) } else { 0 };
        }
        found
    }

    #[inline]
    pub(crate) fn is_among(&self, nearest: &Nearest, receiver: usize) -> bool {
        self.remoteness(nearest.from, self.at[receiver]) == nearest.remoteness
    }

    /// Posts all that one replica sends.
    #[inline(never)]
    pub(super) fn post_nearest(&mut self, stream: u32, sender: usize, sign: i64) {
        let edge = self.problem.graph.edge(stream);
        let (op, nearest) = (self.problem.graph.receiver(edge), self.nearest(edge, sender));
        self.effort += u64::from(op.replica_count) / LOOKS_PER_TERM;
        let mut ways_left = nearest.ways;
        for receiver in nearest.first..op.replicas().end {
            if ways_left == 0 {
                break;
            }
            if self.is_among(&nearest, receiver) {
                let portion = self.portion(edge, [sender, receiver], nearest.ways);
                self.post_delivery(stream, sender, receiver, portion, sign);
                ways_left -= op.ways_to(receiver);
            }
        }
    }

    /// Posts the senders to which it matters that `receiver` moves between two nodes. Most have a `rival`
    /// receiver that is nearer than both. Neighbouring senders tend to have the same, so it is tried first.
    #[inline(never)]
    pub(super) fn post_senders_near(
        &mut self,
        stream: u32,
        receiver: usize,
        between: [NodeId; 2],
        rival: &mut usize,
        sign: i64,
    ) {
        let graph = &self.problem.graph;
        let edge = graph.edge(stream);
        let receivers = graph.receiver(edge).replicas();
        for sender in graph.sender(edge).replicas() {
            let (from, start, mut looks) = (self.at[sender], (*rival).max(receivers.start), 2);
            let [before, after] = between.map(|node| self.remoteness(from, node));
            let nearer = (start..receivers.end).chain(receivers.start..start).find(|&other| {
                looks += 1;
                other != receiver && self.remoteness(from, self.at[other]) < before.min(after)
            });
            self.effort += 1 + looks / LOOKS_PER_TERM;
            match nearer {
                Some(other) => *rival = other,
                None => self.post_nearest(stream, sender, sign),
            }
        }
    }
}
