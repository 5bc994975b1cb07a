//! The limit on messages that await their ack. By Little's law, a source has its rate times their
//! round trip pending, and it cannot send at that rate if it may not have so many.

use super::{Change, Kind, Tally, Term};
use crate::arena::Arena;
use crate::eval::timing::{Finish, Timing};
use crate::eval::{Evaluator, Usage};
use crate::model::{Key, Requirements};
use crate::{NodeId, OperatorId, Problem, Resource, Subject};

pub(in crate::eval) struct Pending<'a> {
    asked: &'a Requirements<'a>,
    timing: Timing<'a>,
    /// For each source with a limit, the mean number of its messages that await their ack.
    pending: &'a mut [f64],
    /// A round trip passes most of the graph, so any change has all of it timed again.
    is_stale: bool,
    total: u64,
    throttled: u32,
}

impl<'a> Pending<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.has(Key::MaxPending)
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self {
            asked,
            timing: Timing::carve(arena, asked.template),
            pending: arena.take(asked.template.operator_count()),
            is_stale: true,
            total: 0,
            throttled: 0,
        }
    }

    /// Counts a source's pending messages, and returns the effort. Waiting in windows is left out,
    /// since many windows ack a message as it arrives.
    fn count_pending(&mut self, evaluator: &Evaluator, source: usize) -> u64 {
        let (graph, timing) = (&evaluator.problem.graph, &mut self.timing);
        timing.watch(graph, |_| true);
        timing.windows_ms.fill(0.0);
        timing.only_source = Some(source);
        let effort = timing.update(evaluator, |_, _| ());
        let pending_at = |&answer: &u32| {
            let reports = graph.incoming(graph.sender(graph.edge(answer))).iter();
            let heard_ms = reports.filter_map(|&report| {
                let done_ms =
                    Finish::mean_of(timing.of(graph.sender(graph.edge(report)).replicas()))?;
                Some(done_ms + evaluator.mean_delay_ms(report))
            });
            let round_trip_ms = heard_ms.fold(0.0, f64::max) + evaluator.mean_delay_ms(answer);
            graph.edge(answer).weight * round_trip_ms / 1e3
        };
        let streams = graph.incoming(&graph.ops[source]).iter();
        let answers = streams.filter(|&&stream| graph.is_answer(graph.edge(stream)));
        self.pending[source] = answers.map(pending_at).fold(0.0, f64::max);
        effort
    }

    fn excess(&self, source: usize) -> u64 {
        let limit = self.asked.get(source, Key::MaxPending);
        if limit > 0.0 { Tally::excess(self.pending[source], limit) } else { 0 }
    }
}

impl Term for Pending<'_> {
    fn kind(&self) -> Kind {
        Kind::Lazy
    }

    fn clear(&mut self, _: &Problem) {
        self.is_stale = true;
    }

    fn count(&mut self, _: &Problem, _: usize, _: NodeId, _: i32) {
        self.is_stale = true;
    }

    fn note(&mut self, _: &Evaluator, _: Change) {
        self.is_stale = true;
    }

    fn update(&mut self, evaluator: &Evaluator) -> u64 {
        if !core::mem::take(&mut self.is_stale) {
            return 0;
        }
        let (asked, mut effort) = (self.asked, 0);
        (self.total, self.throttled) = (0, 0);
        for source in (0..self.pending.len()).filter(|&op| asked.get(op, Key::MaxPending) > 0.0) {
            effort += self.count_pending(evaluator, source);
            self.total += self.excess(source);
            self.throttled += u32::from(self.excess(source) > 0);
        }
        effort
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.late += self.throttled;
        tally.lateness += self.total;
    }

    fn places(&self) -> usize {
        self.pending.len()
    }

    fn violation(&self, _: &Evaluator, place: usize) -> Option<Usage> {
        let (subject, limit) =
            (Subject::Operator(OperatorId::at(place)), self.asked.get(place, Key::MaxPending));
        (self.excess(place) > 0).then_some(Usage::breach(
            subject,
            Resource::Pending,
            self.pending[place],
            limit,
        ))
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, breaches, requirements};
    use crate::model::{Goal, Key};
    use crate::spec::{Grouping, Operator, Stream};
    use crate::{Model, OperatorId, Resource};

    #[test]
    fn the_way_to_the_acker_and_back_counts() {
        let mut draft = Draft::pipeline(2, 2, 1, &[Grouping::Shuffle]);
        draft.operators.push(Operator::new(0.0, 0.0));
        for (from, to) in [(1, 2), (2, 0)] {
            let stream = Stream::new(OperatorId(from), OperatorId(to));
            draft.streams.push(Stream { control_rate_per_s: Some(100.0), ..stream });
        }
        let mut asked = requirements(draft.build(Model::Thesis), Goal::Mean);
        asked.set(OperatorId(0), Key::MaxPending, Some(1.0)).unwrap();
        assert_eq!(breaches(&asked, &[&[0], &[0], &[0]]), []);
        // The work takes 2.5 ms and each way 10.5, so 100 a second have 2.35 pending.
        let (resource, pending, _) = breaches(&asked, &[&[0], &[0], &[1]])[0];
        assert!(resource == Resource::Pending && (pending - 2.35).abs() < 1e-6, "{pending}");
    }
}
