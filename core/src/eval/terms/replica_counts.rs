//! What it costs to have more replicas than the fewest allowed. No placement changes it.

use super::{Tally, Term};
use crate::arena::Arena;
use crate::eval::gathering_waits;
use crate::model::Requirements;
use crate::model::graph::Graph;
use crate::{Problem, fixed};

pub(in crate::eval) struct ReplicaCounts<'a> {
    asked: &'a Requirements<'a>,
    /// Scratch: the wait for each operator's window.
    waits_ms: &'a mut [f64],
    optional_replicas: u32,
    window_wait: i64,
}

impl<'a> ReplicaCounts<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.has_ranges()
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        let waits_ms = arena.take(asked.template.operator_count());
        Self { asked, waits_ms, optional_replicas: 0, window_wait: 0 }
    }
}

impl Term for ReplicaCounts<'_> {
    fn clear(&mut self, problem: &Problem) {
        let (asked, ops) = (self.asked, &*problem.graph.ops);
        let fewest = |operator: usize| asked.range(operator)[0];
        let mut mean_wait_ms = |graph: &Graph, count: &dyn Fn(usize) -> u16| -> f64 {
            gathering_waits(graph, count, self.waits_ms);
            let shares = ops.iter().map(|op| op.share as f64 / fixed::ONE as f64);
            shares.zip(self.waits_ms.iter()).map(|(share, wait_ms)| share * wait_ms).sum()
        };
        let unavoidable_ms = mean_wait_ms(&asked.template.graph, &fewest);
        let actual_ms = mean_wait_ms(&problem.graph, &|operator| ops[operator].replica_count);
        self.window_wait = fixed::picos(actual_ms - unavoidable_ms).min(1 << 60) as i64;
        self.optional_replicas =
            (0..ops.len()).map(|index| u32::from(ops[index].replica_count - fewest(index))).sum();
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.optional_replicas += self.optional_replicas;
        tally.window_wait += self.window_wait;
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, assess, requirements};
    use crate::model::{Goal, Key};
    use crate::spec::Grouping::Shuffle;
    use crate::{Model, OperatorId};

    #[test]
    fn a_further_replica_makes_each_window_fill_more_slowly() {
        let mut draft = Draft::pipeline(1, 1, 2, &[Shuffle]);
        draft.operators[1].inputs = 5;
        let mut asked = requirements(draft.build(Model::Thesis), Goal::Mean);
        asked.set(OperatorId(1), Key::MinReplicas, Some(1.0)).unwrap();
        let beyond_cost = |nodes: &[u32]| {
            assess(&asked, &[&[0, 0], nodes], |plan| plan.value() - plan.ledger().cost_ms())
        };
        // At 200 a second, a message waits for two more on average: 10 ms at one replica, and 20 at two.
        assert!(beyond_cost(&[0]).abs() < 1e-6 && (beyond_cost(&[0, 0]) - 10.0).abs() < 1e-6);
    }
}
