//! The share of the cost that the round trip of acks has.
//!
//! An *acker* is an operator that handles only control messages and sends some to a source. The
//! source may be waiting for them, so the way there and back counts as latency does: once from
//! each last operator that reports to the acker, and once from the acker to the source.

use super::graph::{Edge, Graph, Op};
use crate::fixed;

/// An operator's report to an acker is sought among this many of its control streams, which keeps
/// the work linear in the number of streams.
const MAX_REPORTS: usize = 16;

impl Op {
    pub(crate) fn is_upkeep(&self) -> bool {
        self.arrivals == 0.0
    }
}

impl Graph<'_> {
    /// Whether a stream takes an acker's word to a source.
    pub fn is_answer(&self, edge: &Edge) -> bool {
        edge.is_control() && self.sender(edge).is_upkeep() && self.receiver(edge).is_source()
    }

    /// The control stream on which `op` reports to `acker`.
    pub fn report(&self, op: &Op, acker: usize) -> Option<u32> {
        let mut streams = self.outgoing_control(op).iter().copied().take(MAX_REPORTS);
        streams.find(|&stream| usize::from(self.edge(stream).to) == acker)
    }

    /// The part of `op`'s share whose messages are acked at no later operator.
    fn last_acked_share(&self, op: &Op, acker: usize) -> u64 {
        let edges = self.outgoing_data(op).iter().map(|&stream| self.edge(stream));
        let acked_later = edges.filter(|edge| self.report(self.receiver(edge), acker).is_some());
        op.share.saturating_sub(acked_later.map(|edge| edge.share).sum())
    }

    /// Sets the share of every control stream. All are zero unless the round trip `counts`.
    #[inline(never)]
    pub(super) fn derive_ack_shares(&mut self, counts: bool) {
        self.edges.iter_mut().filter(|edge| edge.is_control()).for_each(|edge| edge.share = 0);
        for acker in (0..self.ops.len()).filter(|_| counts) {
            let mut answered = 0u64;
            for at in 0..self.outgoing_control(&self.ops[acker]).len() {
                let stream = self.outgoing_control(&self.ops[acker])[at];
                let (edge, source) = (self.edge(stream), self.receiver(self.edge(stream)));
                if self.is_answer(edge) {
                    // A source may ask for an ack of only some of its messages.
                    let tracked = fixed::fraction(edge.weight / source.firings);
                    let share = fixed::scale(source.share, tracked);
                    self.edges[stream as usize].share = share;
                    answered = answered.saturating_add(share);
                }
            }
            for at in (0..self.incoming(&self.ops[acker]).len()).filter(|_| answered > 0) {
                let stream = self.incoming(&self.ops[acker])[at];
                let sender = self.sender(self.edge(stream));
                if self.report(sender, acker) == Some(stream) {
                    self.edges[stream as usize].share =
                        self.last_acked_share(sender, acker).min(answered);
                }
            }
        }
    }
}
