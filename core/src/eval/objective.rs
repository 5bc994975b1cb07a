//! Sums the terms of some requirements into a score and an energy.

use super::terms::node_cost::{self, NodeCost};
use super::terms::outage::Outage;
use super::terms::{Change, Kind, Objections, Proposal, Scope, Shift, Tally, Term, Terms};
use super::{Energy, Evaluator, Score, Slots, Usage};
use crate::arena::Arena;
use crate::features::{GOALS, TABLES};
use crate::fixed::PS_PER_MS;
use crate::model::{Goal, Requirements};
use crate::rng::Rng;
use crate::{NodeId, Problem};

/// The mean also counts for this much under other goals, whose own figure most moves leave as it is.
const MEAN_AS_GUIDE: f64 = 0.05;
/// The penalty for taking twice as long as a limit allows, in typical replicas.
const LATENESS_PENALTY: f32 = 4.0;
/// A move must gain this fraction of the latency to be worth making, and so must a further replica.
const MIN_GAIN_EACH: f64 = 2e-4;
/// All optional replicas together need gain no more than this.
const MIN_GAIN_OF_ALL_REPLICAS: f64 = 2e-3;
/// Figures that differ by less than this fraction differ by rounding alone.
const ROUNDING: f64 = 1e-7;
/// The price of a move as a run starts, and the least while it repairs, in typical costs of a replica.
const FIRST_MOVE_PRICE: f32 = 0.1;
const REPAIR_MOVE_PRICE: f32 = 2.0;

/// What one pass of the search makes low.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pursuit {
    /// The goal, where each move and each further replica must pay its way.
    Goal,
    /// The goal, by however little.
    Optimum,
    /// The mean latency, which is quick to search for and is a good start for any other goal.
    Mean,
    /// The number of moves, among the plans that break the least.
    Repair,
    /// For a standby: the price of the nodes that it needs, where the goal pays for them, or else the mean.
    Standby,
}

/// How far the lazy terms, which are dear, are brought up to date.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// They are left out, so the result is no higher than with them.
    Without,
    /// They follow the replicas that have moved, but not what those do to others' queues.
    Moved,
    /// They also follow what those do to the few operators that were last found late.
    Suspects,
    Full,
}

/// The terms beyond the evaluator's own, as the search sees them. The search holds this as a trait
/// object, so that a program with no requirements links none of their code.
pub(crate) trait Objective: Send + Sync + core::panic::RefUnwindSafe {
    /// Starts over with no replica placed.
    fn clear(&mut self, problem: &Problem);
    /// As [`Term::count`].
    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32);
    /// The score, in which lazy terms count only once they have been found broken.
    fn score(&mut self, evaluator: &mut Evaluator) -> Score;
    /// The plan's figures.
    fn figures(&mut self, evaluator: &mut Evaluator) -> Figures;
    /// Looks at the lazy terms, and says whether they are newly found broken. If so, they count from
    /// now on, and earlier scores may have been too good.
    fn verify(&mut self, evaluator: &mut Evaluator) -> bool;
    /// Forgets that lazy terms were found broken.
    fn relax(&mut self);
    /// Whether the score is the evaluator's own, as far as is known.
    fn is_idle(&self) -> bool;
    /// Whether the goal's figure is never below the cost, so that a bound on the cost can prune.
    fn is_above_cost(&self) -> bool;
    /// Whether the best plan that keeps the rules is also the one with the least cost.
    fn is_cost(&self) -> bool;

    /// Sets the rates of exchange for a run, in which a typical replica costs `scale`.
    fn begin_run(&mut self, evaluator: &mut Evaluator, scale: f32);
    /// Raises the price of moves while there are too many, and lowers it otherwise.
    fn adjust_prices(&mut self);
    /// What annealing makes low.
    fn energy(&mut self, evaluator: &mut Evaluator, depth: Depth) -> Energy;
    /// About the least by which a move would raise the energy, given its change in the evaluator's cost.
    fn min_rise(&mut self, problem: &Problem, shifts: &[Shift], cost: i64, price: f32) -> f32;
    /// As [`Term::steer`].
    fn steer(&self, evaluator: &Evaluator, proposal: &mut dyn Proposal, rng: &mut Rng);

    /// As [`Term::object`].
    fn objections(&self, problem: &Problem, replica: usize, node: NodeId) -> Objections;
    /// Whether no placement that includes the replicas counted so far can beat a feasible score.
    fn rules_out(&self, best: Option<Score>) -> bool;
    /// As [`Term::tells_apart`].
    fn tells_apart(&self, nodes: [NodeId; 2]) -> bool;
}

/// The [`Objective`] of some requirements.
pub(crate) struct Scorer<'a> {
    asked: &'a Requirements<'a>,
    terms: Terms<'a>,
    pursuit: Pursuit,
    /// A plan with more moves than this is worse than any other.
    pub max_moves: u32,
    /// Whether lazy terms count.
    is_eager: bool,
    is_count_fixed: bool,
    /// The fraction of the latency that a further replica must gain.
    min_gain_per_replica: f64,
    /// The typical cost of a replica, and the price of a move in such costs.
    scale: f32,
    move_price: f32,
    /// The picoseconds that one unit of a price is worth.
    exchange_rate: f64,
    /// What one unit of the goal's figure is in a [`Tally`].
    unit: f64,
}

/// A plan's figures in the units of the problem file.
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    /// The goal's.
    pub value: f64,
    /// That of the goal `mean`, whatever the goal is.
    pub mean_ms: f64,
    /// What interruptions add to the goal's.
    pub pause: f64,
}

impl<'a> Scorer<'a> {
    /// `every` is as in [`Scope`]. All rates in the scenarios are multiplied by `rate_factor`.
    pub fn carve(
        arena: &mut Arena<'a>,
        asked: &'a Requirements<'a>,
        slots: Slots<'a>,
        every: bool,
        rate_factor: f64,
    ) -> Self {
        let mut scorer = Self::carve_within(arena, asked, Scope { every, is_scenario: false });
        if let Some(scenarios) = scorer.terms.scenarios.as_mut() {
            scenarios.open(arena, slots, every, rate_factor);
        }
        scorer
    }

    pub(super) fn carve_for_scenario(
        arena: &mut Arena<'a>,
        asked: &'a Requirements<'a>,
        every: bool,
    ) -> Self {
        Self::carve_within(arena, asked, Scope { every, is_scenario: true })
    }

    fn carve_within(arena: &mut Arena<'a>, asked: &'a Requirements<'a>, scope: Scope) -> Self {
        let optional = asked.ranges().map(|[min, max]| f64::from(max - min)).sum::<f64>();
        Self {
            asked,
            terms: Terms::carve(arena, asked, scope),
            pursuit: Pursuit::Goal,
            max_moves: asked.aim.max_moves,
            is_eager: false,
            is_count_fixed: optional == 0.0,
            min_gain_per_replica: MIN_GAIN_EACH.min(MIN_GAIN_OF_ALL_REPLICAS / optional),
            scale: 0.0,
            move_price: 0.0,
            exchange_rate: 0.0,
            unit: if GOALS.is_on && !asked.aim.goal.is_latency() {
                node_cost::scale(asked)
            } else {
                PS_PER_MS
            },
        }
    }

    /// A recount must follow.
    pub fn pursue(&mut self, pursuit: Pursuit, is_eager: bool) {
        (self.pursuit, self.is_eager) = (pursuit, is_eager);
        self.terms.scenarios.iter_mut().for_each(|scenarios| scenarios.pursue(pursuit, is_eager));
    }

    /// About the goal's figure of a plan with this score, under [`Pursuit::Goal`].
    pub fn value_of(&self, score: &Score) -> f64 {
        score.goal as f64 / self.unit
    }

    /// The term that keeps nodes empty, which every problem with standbys has.
    pub fn outage(&mut self) -> Option<&mut Outage<'a>> {
        self.terms.outage.as_mut()
    }

    /// The term that prices nodes, if the goal does.
    pub fn node_cost(&mut self) -> Option<&mut NodeCost<'a>> {
        self.terms.node_cost.as_mut()
    }

    /// Counts a whole placement from scratch.
    pub fn recount(&mut self, evaluator: &Evaluator) {
        self.clear(evaluator.problem);
        let placed = evaluator.placement().iter().enumerate();
        placed.for_each(|(replica, &node)| self.count(evaluator.problem, replica, node, 1));
    }

    fn goal(&self) -> Goal {
        match (self.pursuit, self.asked.aim.goal) {
            _ if !GOALS.is_on => Goal::Mean,
            (Pursuit::Mean, _) => Goal::Mean,
            (Pursuit::Standby, goal) if !goal.pays_for_standbys() => Goal::Mean,
            (_, goal) => goal,
        }
    }

    /// Says of a term whether it counts at present.
    fn activity(&self) -> impl Fn(&dyn Term) -> bool + use<> {
        let (is_eager, pursuit) = (self.is_eager, self.pursuit);
        move |term| match (term.kind(), pursuit) {
            _ if term.is_dormant() => false,
            (Kind::Lazy, _) => is_eager,
            (_, Pursuit::Mean) => !term.is_goal(),
            (_, Pursuit::Standby) => term.concerns_standbys(),
            _ => true,
        }
    }

    fn has_active(&self, kind: Kind) -> bool {
        let (is_active, mut found) = (self.activity(), false);
        self.terms.each(|term| found |= term.kind() == kind && is_active(term));
        found
    }

    /// The sum of the active terms of the kinds that are wanted.
    #[inline(always)]
    fn tally(&self, is_wanted: impl Fn(Kind) -> bool) -> Tally {
        let (is_active, mut tally) = (self.activity(), Tally::default());
        self.terms.each(|term| {
            if is_active(term) && is_wanted(term.kind()) {
                term.add_to(&mut tally)
            }
        });
        tally
    }

    /// Brings the active terms up to date, and sums them.
    #[inline(always)]
    pub fn update(&mut self, evaluator: &mut Evaluator, depth: Depth) -> Tally {
        let is_wanted =
            |kind| depth != Depth::Without || !matches!(kind, Kind::Deferred | Kind::Lazy);
        let is_derived = self.has_active(Kind::Derived);
        let has_dear = || self.has_active(Kind::Lazy) || self.has_active(Kind::Deferred);
        if is_derived || depth != Depth::Without && has_dear() {
            let is_active = self.activity();
            let listens = |term: &dyn Term| term.kind() != Kind::Counted && is_active(term);
            while (is_derived || depth == Depth::Full)
                && let Some(change) = evaluator.next_change()
            {
                self.note(evaluator, change, listens);
            }
            self.terms.each_mut(|term| {
                if listens(term) && is_wanted(term.kind()) {
                    if TABLES.is_on && depth == Depth::Suspects {
                        term.doubt_suspects(evaluator.problem);
                    }
                    evaluator.effort += term.update(evaluator);
                }
            });
        }
        self.tally(is_wanted)
    }

    #[inline(always)]
    fn note(&mut self, evaluator: &Evaluator, change: Change, listens: impl Fn(&dyn Term) -> bool) {
        self.terms.each_mut(|term| {
            if listens(term) {
                term.note(evaluator, change)
            }
        });
    }

    fn energy_of(&self, cost: i64, tally: &Tally) -> Energy {
        let mean = tally.mean(cost) + tally.pause;
        let guide = (MEAN_AS_GUIDE * mean as f64) as i64;
        let goal = match self.goal() {
            Goal::Mean => mean,
            Goal::Money | Goal::Nodes | Goal::Energy => {
                ((tally.value + tally.guide) as f64 * self.exchange_rate).min(1e18) as i64 + guide
            }
            Goal::SlowestPath | Goal::P95 | Goal::P99 => tally.value + tally.pause + guide,
        };
        let broken = tally.shortfall as f32
            + tally.overload
            + LATENESS_PENALTY * tally.lateness as f32 / 1e9;
        Energy {
            goal,
            migration: self.move_price * self.scale * tally.moves as f32,
            penalty: broken + Energy::BREACH * (tally.breaches + tally.late) as f32,
        }
    }

    /// A latency, raised by what the plan's moves and further replicas must gain.
    fn with_toll(&self, latency: i64, tally: &Tally) -> i64 {
        let (moves, replicas) = (f64::from(tally.moves), f64::from(tally.optional_replicas));
        let toll = match self.pursuit {
            Pursuit::Optimum => ROUNDING * (moves + replicas),
            _ => MIN_GAIN_EACH * moves + self.min_gain_per_replica * replicas,
        };
        latency.saturating_add((latency as f64 * toll) as i64)
    }

    /// Whether some term [is hopeless](Term::is_hopeless).
    pub fn is_hopeless(&self) -> bool {
        self.terms.iter().any(|term| term.is_hopeless())
    }

    /// The rules and the limits on time that are broken, as of the last update.
    pub fn violations<'s>(&'s self, evaluator: &'s Evaluator) -> impl Iterator<Item = Usage> + 's {
        let is_active = self.activity();
        let broken = self.terms.iter().flat_map(move |term| {
            (0..term.places()).filter_map(move |place| term.violation(evaluator, place))
        });
        let mean_limit = self.terms.mean_limit.as_ref().filter(|&term| is_active(term));
        broken.chain(mean_limit.and_then(|limit| limit.breach(&self.tally(|_| true))))
    }

    /// Brings every term up to date, so that [`Self::violations`] has the first of each scenario too.
    pub fn review(&mut self, evaluator: &mut Evaluator) {
        self.update(evaluator, Depth::Full);
        self.terms.scenarios.iter_mut().for_each(|scenarios| scenarios.look_for_violations());
    }

    /// The amounts in use that terms limit, as of the last update.
    pub fn usage<'s>(&'s self, evaluator: &'s Evaluator) -> impl Iterator<Item = Usage> + 's {
        self.terms.iter().flat_map(move |term| {
            (0..term.places()).filter_map(move |place| term.usage(evaluator, place))
        })
    }
}

impl Objective for Scorer<'_> {
    fn clear(&mut self, problem: &Problem) {
        let is_active = self.activity();
        self.terms.each_mut(|term| {
            if is_active(term) {
                term.clear(problem)
            }
        });
    }

    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32) {
        let is_active = self.activity();
        self.terms.each_mut(|term| {
            if is_active(term) {
                term.count(problem, replica, node, sign)
            }
        });
    }

    fn score(&mut self, evaluator: &mut Evaluator) -> Score {
        let (tally, own) = (self.update(evaluator, Depth::Full), evaluator.score());
        if tally.moves > self.max_moves {
            return Score::WORST;
        }
        let mean = self.with_toll(tally.mean(own.goal) + tally.pause, &tally);
        let (goal, latency) = match self.goal() {
            Goal::Mean => (mean, own.latency),
            Goal::Money | Goal::Nodes | Goal::Energy => (tally.value, mean),
            Goal::SlowestPath | Goal::P95 | Goal::P99 => {
                (self.with_toll(tally.value + tally.pause, &tally), mean)
            }
        };
        let (goal, latency) = if self.pursuit == Pursuit::Repair {
            (tally.moves.into(), goal)
        } else {
            (goal, latency)
        };
        let is_broken = !evaluator.is_feasible() || tally.shortfall > 0 || tally.breaches > 0;
        let overload =
            is_broken.then(|| evaluator.overload() + tally.shortfall as f32 + tally.overload);
        Score::new(overload, (tally.late > 0).then_some(tally.lateness as f32), goal, latency)
    }

    fn figures(&mut self, evaluator: &mut Evaluator) -> Figures {
        let (tally, goal) = (self.update(evaluator, Depth::Without), self.goal());
        let mean = tally.mean(evaluator.loads.cost());
        Figures {
            mean_ms: mean as f64 / PS_PER_MS,
            value: if goal == Goal::Mean { mean } else { tally.value } as f64 / self.unit,
            pause: if goal.is_latency() { tally.pause as f64 / PS_PER_MS } else { 0.0 },
        }
    }

    fn verify(&mut self, evaluator: &mut Evaluator) -> bool {
        // Near an overloaded queue anything is late, and that says nothing of the plans that count.
        if self.is_eager || !evaluator.is_feasible() {
            return false;
        }
        let is_late = self.terms.scenarios.as_mut().map(|scenarios| scenarios.is_late(evaluator));
        let Some(is_late) = is_late.unwrap_or(Some(false)) else { return false };
        let (problem, mut tally) = (evaluator.problem, Tally::default());
        self.terms.each_mut(|term| {
            if term.kind() == Kind::Lazy {
                term.clear(problem);
                let placed = evaluator.placement().iter().enumerate();
                placed.for_each(|(replica, &node)| term.count(problem, replica, node, 1));
                // Effort sets the pace of cooling, so a look that finds nothing must not add to it.
                term.update(evaluator);
                term.add_to(&mut tally);
            }
        });
        if is_late || tally.late > 0 {
            self.pursue(self.pursuit, true);
        }
        self.is_eager
    }

    fn relax(&mut self) {
        self.pursue(self.pursuit, false);
    }

    fn is_idle(&self) -> bool {
        ![Kind::Counted, Kind::Derived, Kind::Deferred, Kind::Lazy]
            .into_iter()
            .any(|kind| self.has_active(kind))
    }

    fn is_above_cost(&self) -> bool {
        self.goal() == Goal::Mean
            && self.pursuit != Pursuit::Repair
            && !self.asked.scenarios.are_weighted()
    }

    fn is_cost(&self) -> bool {
        self.is_above_cost() && !self.asked.is_running && self.is_count_fixed
    }

    fn begin_run(&mut self, evaluator: &mut Evaluator, scale: f32) {
        (self.scale, self.move_price) = (scale, FIRST_MOVE_PRICE);
        // The typical price of a node in use is worth the typical cost of a replica.
        let value = self.update(evaluator, Depth::Without).value.max(1) as f64;
        self.exchange_rate =
            f64::from(scale) * evaluator.nodes_in_use().count().max(1) as f64 / value;
        self.adjust_prices();
    }

    fn adjust_prices(&mut self) {
        let is_over = self.tally(|kind| kind == Kind::Counted).moves > self.max_moves;
        let least = match self.pursuit {
            Pursuit::Repair => REPAIR_MOVE_PRICE,
            _ => MIN_GAIN_EACH as f32 * self.asked.template.replica_count() as f32,
        };
        self.move_price = (self.move_price * if is_over { 1.2 } else { 0.95 }).clamp(least, 1e8);
    }

    fn energy(&mut self, evaluator: &mut Evaluator, depth: Depth) -> Energy {
        let tally = self.update(evaluator, depth);
        let energy = self.energy_of(evaluator.loads.cost(), &tally);
        Energy { penalty: energy.penalty + evaluator.penalty(), ..energy }
    }

    fn min_rise(&mut self, problem: &Problem, shifts: &[Shift], cost: i64, price: f32) -> f32 {
        if self.has_active(Kind::Derived) {
            return f32::NEG_INFINITY;
        }
        // Any move may be the one that mends all that the lazy terms find broken.
        let (before, is_active) = (self.energy_of(0, &self.tally(|_| true)), self.activity());
        let shift_all = |scorer: &mut Self, sign: i32| {
            scorer.terms.each_mut(|term| {
                if term.kind() == Kind::Counted && is_active(term) {
                    for shift in shifts {
                        let (from, to) = shift.nodes();
                        let (from, to) = if sign > 0 { (from, to) } else { (to, from) };
                        term.count(problem, shift.replica.into(), from, -1);
                        term.count(problem, shift.replica.into(), to, 1);
                    }
                }
            })
        };
        shift_all(self, 1);
        let after = self.energy_of(cost, &self.tally(|kind| kind == Kind::Counted));
        shift_all(self, -1);
        after.above(&before, price)
    }

    fn steer(&self, evaluator: &Evaluator, proposal: &mut dyn Proposal, rng: &mut Rng) {
        let is_active = self.activity();
        self.terms.each(|term| {
            if is_active(term) {
                term.steer(evaluator, proposal, rng)
            }
        });
    }

    fn objections(&self, problem: &Problem, replica: usize, node: NodeId) -> Objections {
        let (is_active, mut objections) = (self.activity(), Objections::default());
        self.terms.each(|term| {
            if is_active(term) {
                term.object(problem, replica, node, &mut objections)
            }
        });
        objections
    }

    fn rules_out(&self, best: Option<Score>) -> bool {
        let (is_active, mut floor) = (self.activity(), Tally::default());
        self.terms.each(|term| {
            if is_active(term) {
                term.add_floor(&mut floor)
            }
        });
        let least = if self.pursuit == Pursuit::Repair { floor.moves.into() } else { floor.value };
        floor.moves > self.max_moves || best.is_some_and(|best| least > best.goal)
    }

    fn tells_apart(&self, nodes: [NodeId; 2]) -> bool {
        self.terms.iter().any(|term| term.tells_apart(nodes))
    }
}
