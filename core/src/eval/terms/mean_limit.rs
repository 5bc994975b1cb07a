//! A limit on the mean latency. Under another goal, it picks one point of the trade-off between the two.

use super::{Kind, Tally, Term};
use crate::Problem;
use crate::arena::Arena;
use crate::eval::{Evaluator, Usage};
use crate::fixed::PS_PER_MS;
use crate::model::Requirements;

pub(in crate::eval) struct MeanLimit<'a> {
    asked: &'a Requirements<'a>,
    cost: i64,
}

impl<'a> MeanLimit<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.aim.max_mean_ms.is_some()
    }

    pub fn carve(_: &mut Arena, asked: &'a Requirements<'a>) -> Self {
        Self { asked, cost: 0 }
    }

    fn limit_ms(&self) -> f64 {
        self.asked.aim.max_mean_ms.unwrap_or(f64::INFINITY)
    }

    fn mean_ms(&self, tally: &Tally) -> f64 {
        tally.mean(self.cost) as f64 / PS_PER_MS
    }

    /// How it is broken, given the sum of all terms.
    pub fn breach(&self, tally: &Tally) -> Option<Usage> {
        let (subject, mean_ms) = (crate::Subject::Plan, self.mean_ms(tally));
        let breach = Usage::breach(subject, crate::Resource::Mean, mean_ms, self.limit_ms());
        (Tally::excess(mean_ms, self.limit_ms()) > 0).then_some(breach)
    }
}

impl Term for MeanLimit<'_> {
    fn kind(&self) -> Kind {
        Kind::Derived
    }

    fn is_goal(&self) -> bool {
        true
    }

    fn clear(&mut self, _: &Problem) {}

    fn update(&mut self, evaluator: &Evaluator) -> u64 {
        self.cost = evaluator.loads.cost();
        0
    }

    fn add_to(&self, tally: &mut Tally) {
        let excess = Tally::excess(self.mean_ms(tally), self.limit_ms());
        tally.late += u32::from(excess > 0);
        tally.lateness += excess;
    }
}
