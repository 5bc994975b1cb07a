//! The price of the traffic on links, under the goal `money`.

use super::{Change, Kind, Tally, Term, node_cost};
use crate::Problem;
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::fixed::UNIT;
use crate::model::{Goal, Requirements};

/// Gigabytes in an hour, for each Mbit/s.
const GB_PER_HOUR: f64 = 3600.0 / 8000.0;

pub(in crate::eval) struct LinkCost<'a> {
    asked: &'a Requirements<'a>,
    scale: f64,
    /// What each direction of a link was last charged.
    charges: &'a mut [i64],
    total: i128,
    is_all_stale: bool,
}

/// The price of an hour of the traffic on one direction of a link.
pub(crate) fn per_hour(asked: &Requirements, evaluator: &Evaluator, hop: usize) -> f64 {
    let load = evaluator.loads.load.get(evaluator.problem.network.first_hop_resource + hop);
    load.copied().unwrap_or(0) as f64 / UNIT as f64 * GB_PER_HOUR * asked.hop_prices[hop]
}

impl<'a> LinkCost<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.aim.goal == Goal::Money && asked.hop_prices.iter().any(|&price| price > 0.0)
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        let charges = arena.take(asked.template.network.hops.len());
        Self { asked, scale: node_cost::scale(asked), charges, total: 0, is_all_stale: true }
    }

    fn charge(&mut self, evaluator: &Evaluator, hop: usize) {
        let now = (per_hour(self.asked, evaluator, hop) * self.scale) as i64;
        self.total += i128::from(now) - i128::from(core::mem::replace(&mut self.charges[hop], now));
    }
}

impl Term for LinkCost<'_> {
    fn kind(&self) -> Kind {
        Kind::Derived
    }

    fn is_goal(&self) -> bool {
        true
    }

    fn clear(&mut self, _: &Problem) {
        self.is_all_stale = true;
    }

    fn note(&mut self, evaluator: &Evaluator, change: Change) {
        let first = evaluator.problem.network.first_hop_resource;
        if let Change::Load(resource) = change {
            resource.checked_sub(first).into_iter().for_each(|hop| self.charge(evaluator, hop));
        }
    }

    fn update(&mut self, evaluator: &Evaluator) -> u64 {
        let hops = if core::mem::take(&mut self.is_all_stale) { self.charges.len() } else { 0 };
        (0..hops).for_each(|hop| self.charge(evaluator, hop));
        hops as u64 / 4
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.value += self.total.min(1 << 61) as i64;
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, assess, requirements};
    use crate::model::Goal;
    use crate::spec::Grouping::Shuffle;
    use crate::{Model, NodeId};

    #[test]
    fn traffic_is_paid_for_while_it_crosses_a_priced_link() {
        let draft = Draft::pipeline(2, 2, 1, &[Shuffle]);
        let mut asked = requirements(draft.build(Model::Thesis), Goal::Money);
        asked.set_link_price(draft.links[0].ends, 2.0).unwrap();
        assess(&asked, &[&[0], &[1]], |plan| {
            // A hundred messages of 500 bytes a second are 0.18 GB an hour.
            assert!((plan.value() - 0.36).abs() < 1e-9);
            plan.relocate(1, NodeId(0)).unwrap();
            assert_eq!(plan.value(), 0.0);
        });
    }
}
