//! Anneals a placement for any goal. Broken limits and moves past the bound are passed through at
//! prices that rise while it stays among them; the best plan within the bound is kept apart.

use super::Clock;
use super::aims::Goal;
use super::assessment::Assessment;
use super::score::{MIN_GAIN, Order, Score};
use crate::fixed::{self, PS_PER_MS};
use crate::rng::Rng;
use crate::search::annealing::rough_sqrt;
use crate::search::moves::Move;
use crate::search::moves::trial;
use crate::{NodeId, Resource};

/// Moves between two adjustments of the temperature and the prices.
const BEAT: u64 = 32;
const COLD: f32 = 0.003;
/// Where a move takes a pass over the whole graph, a run ends after this much effort.
const MAX_EFFORT: u64 = 30_000_000;
/// The mean also counts for this much under other goals, whose own value most moves leave as it is.
const GUIDE: f64 = 0.05;

/// One run's instructions.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// What the closed form pursues.
    pub goal: Goal,
    pub order: Order,
    pub max_moves: u32,
    /// For each replica that may move.
    pub evaluations: u64,
    /// As a fraction of the typical cost of a replica.
    pub temperature: f32,
}

/// Energies are in typical costs of a replica.
struct Refiner<'r, 'a> {
    plan: &'r mut Assessment<'a>,
    run: Run,
    rng: &'r mut Rng,
    candidate: Move,
    now: Score,
    /// Without the prices of faults and moves.
    energy: f64,
    temperature: f32,
    fault_price: f64,
    move_price: f64,
    per_ms: f64,
    per_money: f64,
    per_share: f32,
}

/// Leaves the best placement in `best`, and returns its score and the moves priced.
pub(super) fn refine(
    plan: &mut Assessment,
    run: Run,
    rng: &mut Rng,
    clock: Clock,
    best: &mut [NodeId],
) -> (Score, u64) {
    let budget = run.evaluations.saturating_mul(plan.space.movable().len() as u64);
    let mut refiner = Refiner::new(plan, run, rng);
    best.copy_from_slice(refiner.plan.evaluator().at);
    let mut record =
        Some(refiner.now).filter(|now| now.moves <= run.max_moves).unwrap_or(Score::WORST);
    let (started, mut evaluations) = (clock(), 0);
    loop {
        let effort = refiner.plan.evaluator().effort as f32
            / MAX_EFFORT.max(budget.saturating_mul(20)) as f32;
        let progress = effort
            .max(evaluations as f32 / budget as f32)
            .max((clock() - started) / (1.0 - started));
        if budget == 0 || started >= 1.0 || progress >= 1.0 {
            return (record, evaluations);
        }
        refiner.beat(progress);
        for _ in 0..BEAT {
            if refiner.try_move()
                && refiner.now.moves <= run.max_moves
                && refiner.now.beats(&record, run.goal, run.order)
            {
                record = refiner.now;
                best.copy_from_slice(refiner.plan.evaluator().at);
            }
        }
        evaluations += BEAT;
    }
}

fn faults(score: &Score) -> f64 {
    score.faults
        + if score.lateness > 0.0 { f64::from(trial::BREACH) + 4.0 * score.lateness } else { 0.0 }
}

impl<'r, 'a> Refiner<'r, 'a> {
    fn new(plan: &'r mut Assessment<'a>, run: Run, rng: &'r mut Rng) -> Self {
        let (problem, now) = (plan.space.problem(), plan.score(run.goal));
        let mut candidate = Move::default();
        candidate.shared_nodes =
            (0..problem.node_count()).any(|node| !problem.holds_only_one(NodeId::at(node)));
        let latency_ms = plan.evaluator().loads.latency().max(1) as f64 / PS_PER_MS;
        let shares: f32 = problem.graph.ops.iter().map(|op| fixed::real(op.share)).sum();
        let mut refiner = Self {
            per_ms: problem.replica_count() as f64 / latency_ms,
            per_money: plan.nodes_in_use().count().max(1) as f64 / now.value.max(1e-9),
            per_share: problem.operator_count() as f32 / shares,
            plan,
            run,
            rng,
            candidate,
            now,
            energy: 0.0,
            temperature: 0.0,
            fault_price: 4.0,
            move_price: 0.1,
        };
        refiner.energy = refiner.energy_of(&now);
        refiner
    }

    fn energy_of(&self, score: &Score) -> f64 {
        let latency = self.per_ms * (score.mean_ms + score.pause_ms);
        if self.run.goal == Goal::Mean {
            return latency;
        }
        if self.run.goal.is_latency() {
            return self.per_ms * score.net(self.run.goal) + GUIDE * latency;
        }
        // A node counts for less as it empties, or no single move would show the way to freeing it.
        let price = |node: usize| {
            if self.run.goal == Goal::Money { self.plan.aims.node_prices[node] } else { 1.0 }
        };
        let fullness = self
            .plan
            .nodes_in_use()
            .map(|(node, replicas)| price(node) * replicas as f64 / (replicas + 3) as f64);
        self.per_money * (score.value + fullness.sum::<f64>()) + GUIDE * latency
    }

    fn beat(&mut self, progress: f32) {
        let cooled =
            self.run.temperature * libm::expf(progress * libm::logf(COLD / self.run.temperature));
        self.temperature = if progress < 0.95 { cooled } else { 0.0 };
        let (is_over, is_feasible) = (self.now.moves > self.run.max_moves, self.now.is_feasible());
        let repairs = self.run.order == Order::Repair;
        let least = if repairs { 2.0 } else { MIN_GAIN * f64::from(self.now.replicas) };
        self.fault_price =
            (self.fault_price * if is_feasible { 0.97 } else { 1.1 }).clamp(0.5, 1e6);
        let factor = if is_over { 1.1 } else { 0.97 };
        self.move_price = (self.move_price * factor).clamp(least, 1e8);
    }

    fn propose(&mut self) -> bool {
        let (space, dice) = (&self.plan.space, self.rng.next() as u8);
        let (ledger, homes) = (&space.evaluator, &*self.plan.upheaval.homes);
        if !self.candidate.propose(space, self.rng) {
            return false;
        }
        let first = self.candidate.shifts()[0];
        let (from, to) = (NodeId(first.from.into()), NodeId(first.to.into()));
        if !self.run.goal.is_latency() && dice < 48 {
            self.candidate.clear();
            ledger
                .residents
                .on(from)
                .take(64)
                .for_each(|replica| _ = self.candidate.add(space, replica, to));
        } else if self.now.moves > 0 && dice >= 192 {
            // One that has moved goes home, alone or to make way for the move in hand.
            let start = self.rng.below(homes.len());
            let mut away = (start..homes.len()).chain(0..start).take(256);
            if let Some(replica) = away.find(|&replica| {
                homes[replica] != NodeId::NONE && homes[replica] != ledger.at[replica]
            }) {
                if dice >= 224 || self.candidate.has(replica) {
                    self.candidate.clear();
                }
                self.candidate.add(space, replica, homes[replica]);
            }
        } else if dice & 1 == 1 {
            self.take_partners_along(from, to);
        }
        !self.candidate.shifts().is_empty()
    }

    fn take_partners_along(&mut self, from: NodeId, to: NodeId) {
        let (space, mut next) = (&self.plan.space, 0);
        let owner = &space.problem().graph.owner;
        while let Some(&shift) =
            self.candidate.shifts().get(next).filter(|_| self.plan.aims.rule_count > 0)
        {
            let operator = owner[usize::from(shift.replica)];
            for rule in
                self.plan.aims.rules().iter().filter(|rule| {
                    rule.is(Resource::Together) && rule.operators.contains(&operator)
                })
            {
                let other = rule.operators[0] ^ rule.operators[1] ^ operator;
                let partner =
                    space.evaluator.residents.on(from).find(|&replica| owner[replica] == other);
                if let Some(partner) = partner.filter(|&partner| {
                    !self.candidate.has(partner) && NodeId(shift.to.into()) == to
                }) {
                    self.candidate.add(space, partner, to);
                }
            }
            next += 1;
        }
    }

    /// Draws one move, and says whether it was made.
    fn try_move(&mut self) -> bool {
        self.plan.space.evaluator.effort += 1;
        if !self.propose() {
            return false;
        }
        let (problem, first) = (self.plan.space.problem(), self.candidate.shifts()[0]);
        let operator = problem.graph.owner[usize::from(first.replica)];
        let group = self.plan.aims.wishes[usize::from(operator)].group;
        if group != 0 && self.rng.next() & 3 != 0 {
            return self.try_group_move(group, NodeId(first.to.into()));
        }
        let (mut moves, mut pause) = (0, 0);
        for shift in self.candidate.shifts() {
            for (node, sign) in [(shift.to, 1), (shift.from, -1)] {
                let toll =
                    self.plan.upheaval.toll(problem, shift.replica.into(), NodeId(node.into()));
                (moves, pause) = (moves + sign * toll.0, pause + i64::from(sign) * toll.1);
            }
        }
        let share = problem.graph.op_of(self.candidate.shifts()[0].replica.into()).share;
        let is_mean = self.run.goal == Goal::Mean;
        let weight = if is_mean { rough_sqrt(fixed::real(share) * self.per_share) } else { 1.0 };
        let allowance = f64::from(self.temperature * weight * self.rng.rough_exponential())
            - self.move_price * f64::from(moves);
        if is_mean && !self.may_pay(pause, allowance) {
            return false;
        }
        self.apply(true, moves, pause);
        let is_kept = self.accept_within(allowance);
        if !is_kept {
            self.apply(false, -moves, -pause);
        }
        is_kept
    }

    /// Takes the placement as it now stands, unless its energy has risen by more than `allowance`.
    fn accept_within(&mut self, allowance: f64) -> bool {
        let score = self.plan.score(self.run.goal);
        let energy = self.energy_of(&score);
        let rise = energy - self.energy + self.fault_price * (faults(&score) - faults(&self.now));
        if rise > allowance {
            return false;
        }
        (self.now, self.energy) = (score, energy);
        true
    }

    /// Operators that must be on one node move as one, however many replicas they have, since
    /// moving any part of them breaks the rule.
    fn try_group_move(&mut self, group: u32, to: NodeId) -> bool {
        let (aims, graph) = (self.plan.aims, &self.plan.space.problem().graph);
        let members = || {
            let ops = graph.ops.iter().zip(aims.wishes.iter());
            ops.filter(|(_, wish)| wish.group == group).flat_map(|(op, _)| op.replicas())
        };
        let Assessment { space, origins, upheaval, .. } = self.plan;
        for replica in members() {
            origins[replica] = space.evaluator.at[replica];
            if space.may_move(replica, to) {
                space.evaluator.shift(replica, to);
            }
        }
        space.evaluator.settle();
        upheaval.recount(&space.evaluator);
        let moves = f64::from(upheaval.moves) - f64::from(self.now.moves);
        let allowance = f64::from(self.temperature * self.rng.rough_exponential());
        let is_kept = self.accept_within(allowance - self.move_price * moves);
        if !is_kept {
            let Assessment { space, origins, upheaval, .. } = self.plan;
            members().for_each(|replica| space.evaluator.shift(replica, origins[replica]));
            space.evaluator.settle();
            upheaval.recount(&space.evaluator);
        }
        is_kept
    }

    /// Most moves are refused on the ledger's quote, unless they could mend what it does not see.
    fn may_pay(&mut self, pause: i64, allowance: f64) -> bool {
        let (per_ps, space) = (self.per_ms / PS_PER_MS, &mut self.plan.space);
        let unseen = self.fault_price * (faults(&self.now) - f64::from(trial::penalty(space)))
            + self.per_ms * self.now.pause_ms;
        let relief =
            f64::from(self.candidate.gain_bound(space, (self.fault_price / per_ps) as f32));
        self.candidate
            .delta(space)
            .is_none_or(|change| per_ps * ((change + pause) as f64 - relief) <= allowance + unseen)
    }

    fn apply(&mut self, forwards: bool, moves: i32, pause: i64) {
        self.candidate.apply(&mut self.plan.space, forwards);
        self.plan.upheaval.moves += moves;
        self.plan.upheaval.pause += pause;
    }
}
