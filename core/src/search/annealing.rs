//! Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983). A run may pass through placements
//! that break limits, at a price that rises while it stays among them. The best placement that it
//! meets is kept apart.

use super::moves::Move;
use super::options::HAS_TABLES;
use super::space::Space;
use crate::arena::Arena;
use crate::eval::{Depth, Energy, Score, Shift};
use crate::rng::Rng;
use crate::worklist::Worklist;
use crate::{NodeId, fixed};

type TryMove = fn(&mut Annealer, &mut Space, f32);

pub(super) struct Annealer<'a> {
    pub rng: Rng,
    pub temperature: f32,
    /// The cost of one typical replica's worth of penalty.
    pub price: f32,
    pub candidate: Move,
    /// Only a search with an objective points to [`Self::try_with_objective`], so that firmware
    /// without one does not link it.
    with_objective: Option<TryMove>,
    /// Room for a move that the objective has added to. It is empty without an objective.
    steered: &'a mut [Shift],
    pub best_score: Score,
    pub best: &'a mut [NodeId],
    /// Replicas that have moved since `best` was brought up to date.
    moved: Worklist<'a>,
    /// Of the placement in hand.
    energy: Energy,
    /// The inverse of the operators' mean share, or zero if the goal is not the mean.
    per_share: f32,
    /// As [`Space::is_plain`]. Then the objective has no say in a move until it is made.
    is_plain: bool,
}

impl<'a> Annealer<'a> {
    #[inline(always)]
    pub fn carve(arena: &mut Arena<'a>, replicas: usize, has_objective: bool) -> Self {
        Self {
            rng: Rng::default(),
            temperature: 0.0,
            price: 0.0,
            candidate: Move::default(),
            with_objective: if has_objective {
                Some(|annealer, space, allowance| annealer.try_with_objective(space, allowance))
            } else {
                None
            },
            steered: arena.take(if has_objective { replicas } else { 0 }),
            best_score: Score::WORST,
            best: arena.take(replicas),
            moved: Worklist::carve(arena, replicas),
            energy: Energy::default(),
            per_share: 0.0,
            is_plain: true,
        }
    }

    /// Takes the placement in hand as the best so far.
    pub fn restart(&mut self, space: &mut Space) {
        while self.moved.pop().is_some() {}
        self.best.copy_from_slice(space.evaluator.at);
        self.best_score = space.true_score();
        (self.energy, self.is_plain) = (space.energy(Depth::Full), space.is_plain());
        let ops = &space.problem().graph.ops;
        let shares = ops.iter().map(|op| fixed::real(op.share)).sum::<f32>();
        self.per_share = if space.is_above_cost() { ops.len() as f32 / shares } else { 0.0 };
    }

    /// Raises the prices of what is broken, and lowers the others, within limits set by `scale`.
    pub fn adjust_prices(&mut self, space: &mut Space, scale: f32) {
        let factor = if self.energy.penalty == 0.0 { 0.97 } else { 1.1 };
        self.price = (self.price * factor).clamp(0.5 * scale, 1e6 * scale);
        if let Some(objective) = space.objective.as_mut().filter(|_| !self.is_plain) {
            objective.adjust_prices();
            self.energy = space.energy(Depth::Full);
            if HAS_TABLES && self.candidate.is_pressed {
                self.keep_if_best(space);
            }
        }
    }

    /// Improves the best placement with what the donors have better, and gives it its true score.
    pub fn recombine<'d>(&mut self, space: &mut Space, donors: impl Iterator<Item = &'d [NodeId]>) {
        while self.moved.pop().is_some() {}
        space.load(self.best);
        space.verify();
        for donor in donors {
            super::crossover::partition_crossover(
                space,
                self.best,
                donor,
                &mut self.moved,
                self.candidate.shared_nodes,
            );
        }
        self.best_score = space.true_score();
    }

    /// Draws one move, and makes it if the temperature allows.
    #[inline(always)]
    pub fn try_move(&mut self, space: &mut Space) {
        space.evaluator.effort += 1;
        if !self.candidate.propose(space, &mut self.rng) {
            return;
        }
        let allowance = self.draw_allowance(space);
        if let Some(try_with_objective) = self.with_objective.filter(|_| !self.is_plain) {
            return try_with_objective(self, space, allowance);
        }
        if self.candidate.delta(space).is_none_or(|change| {
            change as f32 <= allowance + self.candidate.gain_bound(space, self.price)
        }) {
            self.make(space, None, allowance);
        }
    }

    /// By how much the move in hand may raise the energy.
    #[inline(always)]
    fn draw_allowance(&mut self, space: &Space) -> f32 {
        // An operator that few messages pass changes the mean little. At the common temperature it
        // would wander until the very end, and each of its steps would be made and paid for.
        let share = space.problem().graph.op_of(self.candidate.shifts()[0].replica.into()).share;
        let weight = if self.per_share > 0.0 {
            rough_sqrt(fixed::real(share) * self.per_share)
        } else {
            1.0
        };
        self.temperature * weight * self.rng.rough_exponential()
    }

    #[inline(never)]
    fn try_with_objective(&mut self, space: &mut Space, allowance: f32) {
        if let Some(length) = self.steer_and_quote(space, allowance) {
            self.make(space, Some(length), allowance);
        }
    }

    /// Returns the length of the steered move, unless that is sure to raise the energy by too much.
    /// Its variables are off a firmware's stack before the move is made.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn steer_and_quote(&mut self, space: &mut Space, allowance: f32) -> Option<usize> {
        let (problem, length) =
            (space.problem(), self.candidate.steer(space, self.steered, &mut self.rng));
        // Each shift is compared with those before it.
        space.evaluator.effort += (length * (2 + length / 32)) as u64;
        let delta =
            if self.candidate.shifts().is_empty() { None } else { self.candidate.delta(space) };
        let rise = delta.zip(space.objective.as_mut()).map(|(change, objective)| {
            objective.min_rise(problem, self.candidate.shifts(), change, self.price)
        });
        let may_pay = |rise| rise <= allowance + self.candidate.gain_bound(space, self.price);
        (length > 0 && rise.is_none_or(may_pay)).then_some(length)
    }

    /// Makes the move in hand, or the steered one of this length, and takes it back if the energy
    /// has risen by more than `allowance`.
    #[inline(never)]
    fn make(&mut self, space: &mut Space, steered: Option<usize>, allowance: f32) {
        let shifts = steered.map_or(self.candidate.shifts(), |length| &self.steered[..length]);
        #[cfg(debug_assertions)]
        let before = space.evaluator.score();
        space.apply(shifts, true);
        let mut energy = space.energy(Depth::Without);
        // Timing everything that shares a queue with a moved replica takes half of a move's time. While its
        // placement is broken anyway, a search that is pressed does that only when it adjusts its prices.
        let is_rough = |energy: &Energy| {
            HAS_TABLES
                && self.candidate.is_pressed
                && !self.is_plain
                && self.energy.penalty.min(energy.penalty) > 0.0
        };
        let first =
            if HAS_TABLES && self.candidate.is_pressed { Depth::Suspects } else { Depth::Moved };
        for depth in [first, Depth::Full] {
            let is_wanted = !self.is_plain && (depth == first || !is_rough(&energy));
            if is_wanted && energy.above(&self.energy, self.price) <= allowance {
                energy = space.energy(depth);
            }
        }
        if energy.above(&self.energy, self.price) > allowance {
            space.apply(shifts, false);
            #[cfg(debug_assertions)]
            assert_eq!(space.evaluator.score(), before, "undoing a move restores every total");
            return;
        }
        let is_exact = !is_rough(&energy);
        self.energy = energy;
        shifts.iter().for_each(|shift| self.moved.push(shift.replica.into()));
        if is_exact {
            self.keep_if_best(space);
        }
    }

    #[inline(always)]
    fn keep_if_best(&mut self, space: &mut Space) {
        let score = if self.is_plain { space.evaluator.score() } else { space.score() };
        if score < self.best_score {
            self.best_score = score;
            while let Some(replica) = self.moved.pop() {
                self.best[replica] = space.evaluator.at[replica];
            }
        }
    }
}

/// Halves the exponent, which is within 6% of the root.
#[inline(always)]
fn rough_sqrt(value: f32) -> f32 {
    f32::from_bits((value.to_bits() + 1f32.to_bits()) / 2)
}
