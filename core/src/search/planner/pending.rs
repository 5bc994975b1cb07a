//! The limit on messages that await their ack. By Little's law, a source has its rate times their
//! round trip pending, and it cannot send at that rate if it may not have so many.

use super::timing::{self, Finish};
use crate::eval::Evaluator;

/// The mean number of a source's messages that await their ack. Waiting in windows is left out,
/// since many windows ack a message as it arrives. `finishes` is scratch memory.
pub(super) fn pending(ledger: &mut Evaluator, source: usize, finishes: &mut [Finish]) -> f64 {
    timing::propagate(ledger, &[], Some(source), finishes);
    let graph = &ledger.problem.graph;
    let pending_at = |&answer: &u32| {
        let heard_ms =
            graph.incoming(graph.sender(graph.edge(answer))).iter().filter_map(|&report| {
                let done_ms =
                    Finish::mean_of(&finishes[graph.sender(graph.edge(report)).replicas()])?;
                Some(done_ms + ledger.mean_delay_ms(report))
            });
        let round_trip_ms = heard_ms.fold(0.0, f64::max) + ledger.mean_delay_ms(answer);
        graph.edge(answer).weight * round_trip_ms / 1e3
    };
    let streams = graph.incoming(&graph.ops[source]).iter();
    streams
        .filter(|&&stream| graph.is_answer(graph.edge(stream)))
        .map(pending_at)
        .fold(0.0, f64::max)
}
