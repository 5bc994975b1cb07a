//! The limit on messages that await their ack. By Little's law, a source has its rate times their
//! round trip pending, and it cannot send at that rate if it may not have so many.

use super::timing::{self, Finish};
use crate::eval::Evaluator;
use crate::model::graph::Edge;

/// The mean time of a control message, over all its senders and receivers.
fn mean_delay_ms(ledger: &Evaluator, edge: &Edge) -> f64 {
    let (mut total_ms, mut pairs) = (0.0, 0.0);
    for sender in ledger.problem.graph.sender(edge).replicas() {
        ledger.each_delivery(edge, sender, |_, _, delay| {
            (total_ms, pairs) = (total_ms + delay.total_ms, pairs + 1.0)
        });
    }
    total_ms / f64::max(pairs, 1.0)
}

/// The mean number of a source's messages that await their ack. Waiting in windows is left out,
/// since many windows ack a message as it arrives. `finishes` is scratch memory.
pub(super) fn pending(ledger: &mut Evaluator, source: usize, finishes: &mut [Finish]) -> f64 {
    timing::propagate(ledger, &[], Some(source), finishes);
    let graph = &ledger.problem.graph;
    let edges = graph.incoming(&graph.ops[source]).iter().map(|&stream| graph.edge(stream));
    let pending_at = |answer: &Edge| {
        let reports = graph.incoming(graph.sender(answer)).iter().map(|&stream| graph.edge(stream));
        let heard_ms = reports.filter_map(|report| {
            let done_ms = Finish::mean_of(&finishes[graph.sender(report).replicas()])?;
            Some(done_ms + mean_delay_ms(ledger, report))
        });
        let round_trip_ms = heard_ms.fold(0.0, f64::max) + mean_delay_ms(ledger, answer);
        answer.weight * round_trip_ms / 1e3
    };
    edges.filter(|edge| graph.is_answer(edge)).map(pending_at).fold(0.0, f64::max)
}
