//! The Grey Wolf Optimizer (Mirjalili, Mirjalili and Lewis, 2014) as the thesis uses it: a baseline.
//!
//! A wolf has a continuous position for each replica, whose whole part picks one of the replica's
//! allowed nodes; if that node is at its `max_operators`, the next with a place is taken. Every
//! round, each wolf moves to the mean of three points near the three best wolves so far.

use super::options::Options;
use super::space::Space;
use crate::arena::Arena;
use crate::eval::Score;
use crate::fixed::UNIT;
use crate::model::network::{PER_NODE, SLOTS};
use crate::rng::Rng;
use crate::sim::Simulator;
use crate::{Error, NodeId, Step};

const LEADERS: usize = 3;
const TRIAL_EVENTS_PER_REPLICA: u64 = 100;

pub(super) struct Gwo<'a> {
    /// One row a wolf.
    wolves: &'a mut [f32],
    leaders: &'a mut [f32],
    scores: &'a mut [Score],
    alpha: &'a mut [NodeId],
    /// The alpha's closed-form score, which simulated scores are not.
    alpha_score: Score,
    rng: Rng,
    scored: u64,
    total: u64,
    /// While a wolf is being simulated: the runs that have ended, and the sum of their means.
    trials: Option<(u32, f64)>,
}

impl<'a> Gwo<'a> {
    #[inline(always)]
    pub fn carve(arena: &mut Arena<'a>, replicas: usize, options: &Options) -> Self {
        let scores = arena.take(LEADERS);
        scores.fill(Score::WORST);
        Self {
            wolves: arena.take(replicas.saturating_mul(options.wolves as usize)),
            leaders: arena.take(replicas * LEADERS),
            scores,
            alpha: arena.take(replicas),
            alpha_score: Score::WORST,
            rng: Rng::new(options.seed, 0),
            scored: 0,
            total: 0,
            trials: None,
        }
    }

    pub fn start(&mut self, space: &Space, options: &Options) {
        let wolves = u64::from(options.wolves);
        let total = options.evaluations.unwrap_or(wolves * u64::from(options.rounds));
        self.total = if space.movable().is_empty() { 1 } else { total.max(1) };
    }

    pub fn alpha(&self) -> Option<(Score, &[NodeId])> {
        (self.alpha_score != Score::WORST).then_some((self.alpha_score, self.alpha))
    }

    pub fn evaluations(&self) -> u64 {
        self.scored
    }

    /// Whole rounds done, as a fraction of all.
    pub fn progress(&self, options: &Options) -> f32 {
        (self.scored - self.scored % u64::from(options.wolves)) as f32 / self.total as f32
    }

    /// Scores one wolf, or spends `budget` on simulating it.
    #[inline(never)]
    pub fn step(
        &mut self,
        space: &mut Space,
        simulation: Option<&mut Simulator>,
        options: &Options,
        clock: f32,
        budget: u64,
    ) -> Result<Step, Error> {
        if self.scored >= self.total || clock >= 1.0 && self.scored > 0 {
            return Ok(Step::Done);
        }
        let wolf = (self.scored % u64::from(options.wolves)) as usize;
        if self.trials.is_none() {
            self.roam(space, wolf, options, clock);
            self.decode(space, wolf);
        }
        let mut score = space.true_score();
        if let Some(simulation) = simulation.filter(|_| score.is_feasible()) {
            match self.simulate(space, simulation, options, budget)? {
                Some(mean) => score.goal = mean,
                None => return Ok(Step::Running),
            }
        }
        self.lead(space, wolf, score);
        self.scored += 1;
        Ok(Step::Running)
    }

    fn roam(&mut self, space: &Space, wolf: usize, options: &Options, clock: f32) {
        let length = self.alpha.len();
        let reach = 2.0 * (1.0 - self.progress(options).max(clock));
        for replica in space.movable().iter().map(|&replica| usize::from(replica)) {
            let range = f32::from(space.problem().graph.op_of(replica).choices);
            let position = &mut self.wolves[wolf * length + replica];
            if self.scored < options.wolves.into() {
                *position = self.rng.unit() * range;
                continue;
            }
            let near = |leader: usize| {
                let target = self.leaders[leader * length + replica];
                let (a, c) = (reach * (2.0 * self.rng.unit() - 1.0), 2.0 * self.rng.unit());
                target - a * (c * target - *position).abs()
            };
            *position = ((0..LEADERS).map(near).sum::<f32>() / LEADERS as f32).clamp(0.0, range);
        }
    }

    fn decode(&self, space: &mut Space, wolf: usize) {
        let problem = space.problem();
        let slots = |node: NodeId| node.index() * PER_NODE + SLOTS;
        let place =
            |replica: usize| if problem.graph.op_of(replica).is_external() { 0 } else { UNIT };
        space.evaluator.loads.load.fill(0);
        for replica in 0..problem.replica_count() {
            if space.is_fixed(replica) {
                space.evaluator.loads.load[slots(space.evaluator.at[replica])] += place(replica);
            }
        }
        for at in 0..space.movable().len() {
            let replica = usize::from(space.movable()[at]);
            let op = problem.graph.op_of(replica);
            let nth = (self.wolves[wolf * self.alpha.len() + replica] as usize)
                .min(usize::from(op.choices) - 1);
            let skipped = if op.sought_tags() == 0 { 0 } else { nth };
            let choices = || problem.choices_from(op, nth - skipped);
            let load = &mut *space.evaluator.loads.load;
            let has_place = |&node: &NodeId| {
                load[slots(node)] + place(replica) <= problem.network.capacity[slots(node)]
            };
            let in_order = || choices().skip(skipped).chain(choices().take(skipped));
            let node = in_order().find(has_place).or_else(|| in_order().next()).unwrap_or_default();
            load[slots(node)] += place(replica);
            space.evaluator.at[replica] = node;
        }
        space.recount();
    }

    /// The mean over all runs in picoseconds, once they have ended.
    fn simulate(
        &mut self,
        space: &Space,
        simulation: &mut Simulator,
        options: &Options,
        budget: u64,
    ) -> Result<Option<i64>, Error> {
        let (runs, sum) = match self.trials {
            None => (0, 0.0),
            Some(_) if simulation.step(budget)? == Step::Running => return Ok(None),
            Some((runs, sum)) => (
                runs + 1,
                sum + simulation
                    .trial_result()
                    .map_or(space.evaluator.loads.cost() as f64, |nanos| nanos * 1e3),
            ),
        };
        if runs == options.simulations {
            self.trials = None;
            return Ok(Some((sum / f64::from(runs)) as i64));
        }
        self.trials = Some((runs, sum));
        let events = TRIAL_EVENTS_PER_REPLICA * self.alpha.len() as u64;
        simulation.start_trial(
            space.evaluator.at,
            options.seed.wrapping_add(runs.into()),
            events,
        )?;
        Ok(None)
    }

    fn lead(&mut self, space: &mut Space, wolf: usize, score: Score) {
        let length = self.alpha.len();
        let Some(place) = self.scores.iter().position(|&leader| score <= leader) else { return };
        let first = self.scores[0] == Score::WORST;
        if score == self.scores[place] {
            return;
        }
        self.scores.copy_within(place..LEADERS - 1, place + 1);
        self.leaders.copy_within(place * length..(LEADERS - 1) * length, (place + 1) * length);
        self.scores[place] = score;
        for leader in place..if first { LEADERS } else { place + 1 } {
            self.leaders[leader * length..][..length]
                .copy_from_slice(&self.wolves[wolf * length..][..length]);
        }
        if place == 0 {
            self.alpha.copy_from_slice(space.evaluator.at);
            self.alpha_score = space.score();
        }
    }
}
