//! Deadlines on the slowest path to an operator, with each wait at its mean, or on a percentile.

use super::{Change, Kind, Tally, Term};
use crate::arena::Arena;
use crate::eval::timing::{Finish, Timing};
use crate::eval::{Evaluator, Usage};
use crate::features::{GOALS, HAS_VARIANTS, TABLES};
use crate::model::{Key, Requirements};
use crate::{NodeId, OperatorId, Problem, Resource, Subject};

const NO_SUSPECT: u16 = u16::MAX;

pub(in crate::eval) struct Deadlines<'a> {
    asked: &'a Requirements<'a>,
    timing: Timing<'a>,
    /// For each operator, as [`Tally::lateness`].
    lateness: &'a mut [u64],
    /// The operators that were last found late, the latest first.
    suspects: [u16; TABLES.room(4)],
    is_watching: bool,
    total: u64,
    missed: u32,
}

/// The time that an operator's deadline bounds. For a percentile it is only a guess.
pub(crate) fn bounded_ms(asked: &Requirements, operator: usize, finishes: &[Finish]) -> f64 {
    let (all, percentile) =
        (Finish::of_all(finishes), asked.get(operator, Key::DeadlinePercentile));
    if !GOALS.is_on || percentile == 0.0 || all.slowest < 0.0 {
        return all.slowest.max(0.0);
    }
    // An exponential distribution has its percentile so many deviations above its mean.
    all.tail((-libm::log(1.0 - percentile / 100.0) - 1.0).max(0.0))
}

impl<'a> Deadlines<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.has(Key::Deadline)
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self {
            asked,
            timing: Timing::carve(arena, asked.template),
            lateness: arena.take(asked.template.operator_count()),
            suspects: [NO_SUSPECT; TABLES.room(4)],
            is_watching: false,
            total: 0,
            missed: 0,
        }
    }
}

impl Term for Deadlines<'_> {
    fn kind(&self) -> Kind {
        Kind::Lazy
    }

    fn clear(&mut self, problem: &Problem) {
        // What is watched, and the waits in windows, can change only with the variant.
        if HAS_VARIANTS || !core::mem::replace(&mut self.is_watching, true) {
            self.timing
                .watch(&problem.graph, |operator| self.asked.get(operator, Key::Deadline) > 0.0);
        }
        self.timing.forget();
        self.lateness.fill(0);
        self.suspects.fill(NO_SUSPECT);
        (self.total, self.missed) = (0, 0);
    }

    fn count(&mut self, problem: &Problem, replica: usize, _: NodeId, _: i32) {
        self.timing.touch(problem.graph.owner[replica].into());
    }

    fn note(&mut self, evaluator: &Evaluator, change: Change) {
        self.timing.note(evaluator, change);
    }

    fn doubt_suspects(&mut self, problem: &Problem) {
        for suspect in self.suspects.into_iter().filter(|&one| one != NO_SUSPECT) {
            self.timing.touch_slowest_path(&problem.graph, suspect.into());
        }
    }

    fn update(&mut self, evaluator: &Evaluator) -> u64 {
        self.timing.update(evaluator, |operator, finishes| {
            let deadline_ms = self.asked.get(operator, Key::Deadline);
            if deadline_ms > 0.0 {
                let now = Tally::excess(bounded_ms(self.asked, operator, finishes), deadline_ms);
                let before = core::mem::replace(&mut self.lateness[operator], now);
                self.total = self.total + now - before;
                self.missed = self.missed + u32::from(now > 0) - u32::from(before > 0);
                if TABLES.is_on && now > 0 {
                    // The operator moves to the front, and those before it move back one place.
                    let mut carried = operator as u16;
                    for place in &mut self.suspects {
                        core::mem::swap(place, &mut carried);
                        if usize::from(carried) == operator {
                            break;
                        }
                    }
                }
            }
        })
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.late += self.missed;
        tally.lateness += self.total;
    }

    fn places(&self) -> usize {
        self.lateness.len()
    }

    fn violation(&self, evaluator: &Evaluator, place: usize) -> Option<Usage> {
        (self.lateness[place] > 0).then(|| {
            let finish_ms = bounded_ms(
                self.asked,
                place,
                self.timing.of(evaluator.problem.graph.ops[place].replicas()),
            );
            let subject = Subject::Operator(OperatorId::at(place));
            Usage::breach(
                subject,
                Resource::Deadline,
                finish_ms,
                self.asked.get(place, Key::Deadline),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, assess, breaches, requirements};
    use crate::model::{Goal, Key, Requirements};
    use crate::spec::Grouping::Shuffle;
    use crate::{Model, NodeId, OperatorId};

    /// Two operators of 2.5 ms each. A hop takes 0.504 ms, and 10 more between the two sites.
    fn with_deadline(operator: u32, ms: f64) -> Requirements<'static> {
        let mut asked =
            requirements(Draft::pipeline(4, 2, 2, &[Shuffle; 2]).build(Model::Thesis), Goal::Mean);
        asked.set(OperatorId(operator), Key::Deadline, Some(ms)).unwrap();
        asked
    }

    #[test]
    fn the_slowest_replica_counts_and_nothing_downstream_does() {
        let asked = with_deadline(1, 5.0);
        assert_eq!(breaches(&asked, &[&[0, 0], &[0, 2], &[1, 1]]), []);
        let late = breaches(&asked, &[&[0, 0], &[0, 1], &[0, 0]]);
        assert!((late[0].1 - 13.004).abs() < 1e-6, "{late:?}");
    }

    #[test]
    fn a_move_upstream_is_followed_down_the_graph() {
        assess(&with_deadline(2, 7.0), &[&[0, 0], &[0, 0], &[0, 0]], |plan| {
            for (node, late) in [(1, 1), (2, 0)] {
                plan.relocate(0, NodeId(node)).unwrap();
                assert_eq!(plan.violations().count(), late);
            }
        });
    }
}
