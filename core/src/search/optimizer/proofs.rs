//! What the passes prove about all plans: a lower bound, that the best is optimal, or that none is feasible.

use super::incumbent::Merit;
use super::stages::Stage;
use super::{Optimizer, Start};
use crate::eval::Pursuit;
use crate::model::{Goal, Key};
use crate::search::Verdict;
use crate::search::exact::quick_bounds;
use crate::spec::Grouping;

impl Optimizer<'_> {
    /// Keeps what the pass in hand has proven about all plans.
    pub(super) fn note_proofs(&mut self, merit: &Merit) {
        let (asked, pass) = (self.asked, &self.pass);
        let is_unrestricted =
            !matches!(self.task.start, Start::Standby | Start::Forced | Start::Best(Some(_)));
        let prices_cost = !asked.has(Key::Priority);
        // Where moves are priced or limited, the best plan need not be the cheapest.
        let seeks_cost = prices_cost
            && !asked.is_running
            && !asked.scenarios.are_weighted()
            && self.goal_of_pass() == Goal::Mean;
        let proven = pass.proven_cost().filter(|_| seeks_cost);
        let bound = proven.unwrap_or(pass.lower_bound());
        if self.stage.is_enumeration() {
            self.is_complete &= pass.is_exhausted();
            let has_no_plan =
                pass.is_exhausted() && !merit.score.is_feasible() && !asked.is_running;
            self.enumerated_bound =
                self.enumerated_bound.min(if has_no_plan { i64::MAX } else { bound });
            let is_last =
                self.counts.iter().zip(asked.ranges()).all(|(&count, [_, max])| count == max);
            if is_last && prices_cost && self.enumerated_bound < i64::MAX {
                self.lower_bound = self.lower_bound.max(self.enumerated_bound);
            }
        } else if is_unrestricted && !asked.has_ranges() {
            self.lower_bound = self.lower_bound.max(if prices_cost { bound } else { 0 });
            let is_final = self.task.pursuit == Pursuit::Goal || !merit.score.is_feasible();
            self.is_complete |= pass.is_exhausted() && is_final;
        }
    }

    fn goal_of_pass(&self) -> Goal {
        if self.task.pursuit == Pursuit::Mean { Goal::Mean } else { self.asked.aim.goal }
    }

    /// Works out the bounds that hold whatever the counts and the weights are.
    pub(super) fn find_quick_bounds(&mut self) {
        if !crate::features::PROOFS.is_on {
            return;
        }
        let (asked, graph) = (self.asked, &self.asked.template.graph);
        // Under these, other counts give the operators other shares of the latency.
        let shares_vary = graph.ops.iter().any(|op| op.window() > 0)
            || graph.edges.iter().any(|edge| edge.grouping() == Grouping::All);
        (self.lower_bound, self.is_hopeless) = self.workspace.with_template(|space| {
            space.find_movable();
            let bound = if asked.has_ranges() && shares_vary {
                0
            } else {
                quick_bounds::lower_bound(space)
            };
            let is_template = !asked.has_ranges() && asked.scenario.is_none();
            (bound, is_template && quick_bounds::is_hopeless(space))
        });
        self.is_hopeless |= self.workspace.scorer.iter().any(|scorer| scorer.is_hopeless());
    }

    /// Whether it has a feasible plan, or a quick proof that there is none.
    pub fn knows_feasibility(&self) -> bool {
        let is_proven =
            self.pass.is_exhausted() && self.stage == Stage::Main && !self.asked.has_ranges();
        self.is_hopeless || is_proven && !self.asked.survives() || self.has_feasible_plan()
    }

    /// Whether it is sure to end with a feasible plan. One that still lacks its standbys is none.
    pub fn has_feasible_plan(&self) -> bool {
        !self.asked.survives()
            && (self.best.merit.score.is_feasible() || self.pass.has_feasible_plan())
    }

    /// What is known of the best plan.
    pub(super) fn verdict(&self) -> Verdict {
        let (asked, merit) = (self.asked, &self.best.merit);
        let is_limited = asked.is_running && asked.aim.max_moves != u32::MAX;
        // The last word on a running plan, or among simulated finalists, may go to another plan.
        let is_best = self.is_complete && !asked.is_running && asked.aim.goal.tail().is_none();
        let is_cost = asked.seeks_cost() && !asked.has_ranges();
        match merit.score.is_feasible() {
            true if is_cost && asked.scenario.is_none() && merit.cost <= self.lower_bound => {
                Verdict::Optimal
            }
            true if is_best && !(is_cost && asked.scenario.is_none()) => Verdict::Optimal,
            true => Verdict::Feasible,
            false if self.is_hopeless || self.is_complete && !is_limited => Verdict::Infeasible,
            false => Verdict::NoneFound,
        }
    }
}
