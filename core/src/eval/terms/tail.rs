//! The goals that look at slow messages: the slowest path, and a guess at a high percentile.

use super::{Change, Kind, Tally, Term};
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::eval::timing::Timing;
use crate::model::{Goal, Requirements};
use crate::{NodeId, Problem, fixed};

pub(in crate::eval) struct Tail<'a> {
    goal: Goal,
    timing: Timing<'a>,
    /// The goal's figure in picoseconds.
    value: i64,
}

impl<'a> Tail<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.aim.goal.is_latency() && asked.aim.goal != Goal::Mean
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self { goal: asked.aim.goal, timing: Timing::carve(arena, asked.template), value: 0 }
    }
}

impl Term for Tail<'_> {
    fn kind(&self) -> Kind {
        Kind::Derived
    }

    fn is_goal(&self) -> bool {
        true
    }

    fn clear(&mut self, problem: &Problem) {
        self.timing.watch(&problem.graph, |operator| problem.graph.ops[operator].is_sink());
    }

    fn count(&mut self, problem: &Problem, replica: usize, _: NodeId, _: i32) {
        self.timing.touch(problem.graph.owner[replica].into());
    }

    fn note(&mut self, evaluator: &Evaluator, change: Change) {
        self.timing.note(evaluator, change);
    }

    fn update(&mut self, evaluator: &Evaluator) -> u64 {
        let mut is_changed = false;
        let effort = self.timing.update(evaluator, |_, _| is_changed = true);
        if !is_changed {
            return effort;
        }
        let all = self.timing.of_sinks(evaluator);
        let ms = self.goal.tail().map_or(all.slowest, |(_, deviations)| all.tail(deviations));
        self.value = fixed::picos(ms).min(1 << 60) as i64;
        effort + evaluator.problem.operator_count() as u64 / 8
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.value += self.value;
    }
}

#[cfg(test)]
mod tests {
    use crate::Model;
    use crate::fixtures::{Draft, assess, requirements};
    use crate::model::Goal;
    use crate::spec::Grouping::Shuffle;

    #[test]
    fn a_percentile_lies_between_the_mean_and_the_slowest_path() {
        let value = |goal| {
            let asked =
                requirements(Draft::pipeline(2, 2, 8, &[Shuffle]).build(Model::Thesis), goal);
            assess(&asked, &[&[0; 8], &[0, 0, 0, 0, 0, 0, 0, 1]], |plan| plan.value())
        };
        assert!((value(Goal::SlowestPath) - 13.004).abs() < 1e-6);
        assert!(
            value(Goal::Mean) < value(Goal::P95) && value(Goal::P95) < value(Goal::SlowestPath)
        );
    }
}
