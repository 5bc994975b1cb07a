//! The order of the work: what is forced, then repairs, then placements, then replica counts.

use super::aims::{Aims, Goal};
use super::bench::{Bench, MAX_SIMULATED, Proof, Start};
use super::layout::Layout;
use super::refine::Run;
use super::score::{Order, Score};
use super::{Clock, Outcome, bounds};
use crate::model::network::{CPU, PER_NODE};
use crate::search::exact::exhaustive::MAX_PLACEMENTS;
use crate::{Error, NodeId, SiteId, Verdict};

/// Moves for each replica: to re-place, to mend what the plain search does not know of, and to try a count.
const REPLACING: u64 = 240;
const PURSUING: u64 = 2_000;
const GLANCING: u64 = 120;
/// Replica counts start where the busiest is busy for this much of the time that it may be.
const COMFORTABLE: f64 = 0.7;
/// The strongest sites, at each of which all that is forced to move is tried.
const MAX_HUBS: usize = 3;
/// The most replica counts to try.
const MAX_COUNTS: u32 = 200;

pub(super) struct Campaign<'c, 'a> {
    pub aims: &'c Aims<'a>,
    pub bench: &'c mut Bench<'a>,
    pub best: &'c mut Layout<'a>,
    pub trial: &'c mut Layout<'a>,
    /// The plan that has to be beaten by the least gain.
    pub kept: &'c mut Layout<'a>,
    pub clock: Clock<'c>,
    pub proof: Option<Proof>,
    pub exhaustive: bool,
}

impl Campaign<'_, '_> {
    pub fn conduct(&mut self) -> Result<Outcome, Error> {
        let (aims, policy) = (self.aims, &self.aims.policy);
        self.best.score = Score::WORST;
        self.bench.reset(aims);
        if !policy.search.anneals() {
            self.seed_with_enough_replicas()?;
            self.attempt(Start::Given, self.run(Order::Strict, u32::MAX, 0))?;
            return Ok(self.outcome(None));
        }
        if !aims.is_running {
            self.improve(Order::Thrifty, u32::MAX)?;
            return Ok(self.outcome(None));
        }
        self.place_what_is_forced()?;
        let (before, max_moves) = (self.best.score, policy.max_moves.unwrap_or(u32::MAX));
        if !before.is_feasible() && max_moves > 0 {
            self.improve(Order::Repair, max_moves)?;
        }
        self.kept.copy_from(self.best);
        if max_moves > 0 {
            self.improve(Order::Thrifty, max_moves)?;
        }
        let (kept, best) = (self.kept.score, self.best.score);
        let gain = kept.net(policy.goal) - best.net(policy.goal);
        if kept.is_feasible() && (gain <= 0.0 || gain < policy.min_gain * kept.net(policy.goal)) {
            self.best.copy_from(self.kept);
        }
        Ok(self.outcome(Some(before)))
    }

    /// Small moves seldom carry a lost node's whole load from one site to another, so several are tried.
    fn place_what_is_forced(&mut self) -> Result<(), Error> {
        let (aims, run) = (self.aims, self.run(Order::Strict, u32::MAX, REPLACING));
        let network = &aims.template.network;
        let mut hubs = heapless::Vec::<_, MAX_HUBS>::new();
        let is_untried = |hubs: &[SiteId], node: usize| {
            let site = SiteId(network.nodes[node].site.into());
            site.index() < network.sites.len()
                && !hubs.contains(&site)
                && !aims.is_lost(NodeId::at(node))
        };
        let mut hub = None;
        loop {
            self.trial
                .counts
                .iter_mut()
                .enumerate()
                .for_each(|(index, count)| *count = aims.running_count(index));
            self.trial.slots.copy_from_slice(aims.running);
            let evaluations = self.bench.evaluations;
            self.attempt(
                Start::Kept(hub),
                Run { evaluations: run.evaluations.div_ceil(8), temperature: 0.02, ..run },
            )?;
            let strongest = (0..network.nodes.len())
                .filter(|&node| is_untried(&hubs, node))
                .max_by_key(|node| network.capacity[node * PER_NODE + CPU]);
            hub = strongest.map(|node| SiteId(network.nodes[node].site.into()));
            if self.bench.evaluations == evaluations
                || hub.is_none_or(|hub| hubs.push(hub).is_err())
            {
                break;
            }
        }
        self.trial.copy_from(self.best);
        self.attempt(Start::Forced, run).map(drop)
    }

    fn outcome(&self, before: Option<Score>) -> Outcome {
        let (aims, policy, score) = (self.aims, &self.aims.policy, self.best.score);
        let plain = !aims.has_ranges()
            && policy.headroom == 0.0
            && aims.wishes.iter().all(|wish| wish.priority == 0.0);
        let proof = self.proof.filter(|_| plain);
        let hopeless = proof.is_some_and(|proof| proof.verdict == Verdict::Infeasible);
        let complete = self.exhaustive && !aims.is_running;
        Outcome {
            verdict: match score.is_feasible() {
                true if complete && policy.goal.tail().is_none() => Verdict::Optimal,
                true => Verdict::Feasible,
                false if complete || hopeless => Verdict::Infeasible,
                false => Verdict::NoneFound,
            },
            value: score.value,
            value_before: before.filter(Score::is_feasible).map(|before| before.value),
            lower_bound_ms: proof.map(|proof| proof.lower_bound_ms),
            evaluations: self.bench.evaluations,
        }
    }

    fn run(&self, order: Order, max_moves: u32, evaluations: u64) -> Run {
        let replicas = self.aims.template.replica_count() as u64;
        let given = self.aims.policy.search.evaluations.filter(|&given| given != u64::MAX);
        let usual = evaluations * (20 / replicas).clamp(1, 4);
        // What the caller allows is for a full run, and a glance gets its share of it.
        let evaluations = given.map_or(usual, |given| {
            given.saturating_mul(evaluations.min(REPLACING)).div_ceil(replicas * REPLACING)
        });
        Run { goal: self.aims.policy.goal, order, max_moves, evaluations, temperature: 0.15 }
    }

    /// Keeps the trial if it is better, and says so.
    fn offer(&mut self, order: Order) -> bool {
        let better = self.trial.score.beats(&self.best.score, self.aims.policy.goal, order);
        if better {
            self.best.copy_from(self.trial);
        }
        better
    }

    fn attempt(&mut self, start: Start, run: Run) -> Result<bool, Error> {
        self.bench.refine(self.aims, self.trial, start, run, self.clock)?;
        Ok(self.offer(run.order))
    }

    fn has_time(&self) -> bool {
        (self.clock)() < 1.0
    }

    fn improve(&mut self, order: Order, max_moves: u32) -> Result<(), Error> {
        if let Some(plans) = self.plans_if_few() {
            return self.enumerate(self.run(order, max_moves, 0), plans <= MAX_SIMULATED);
        }
        let afresh =
            order != Order::Repair && max_moves as usize >= self.aims.template.replica_count() / 2;
        let run = match (afresh, order) {
            (true, _) => self.run(order, max_moves, PURSUING),
            (_, Order::Repair) => self.run(order, max_moves, GLANCING),
            _ => self.run(order, max_moves, REPLACING),
        };
        if self.aims.is_running {
            self.trial.copy_from(self.best);
            self.attempt(Start::Free, run)?;
        }
        if afresh {
            self.seed_with_enough_replicas()?;
            self.pursue(run)?;
        }
        if self.aims.has_ranges()
            && self.vary_counts(self.run(order, max_moves, GLANCING))?
            && afresh
            && self.has_time()
        {
            self.trial.copy_from(self.best);
            self.attempt(Start::Free, run)?;
            self.bench.seed(self.aims, self.trial, self.clock)?;
            self.pursue(run)?;
        }
        let fills_time =
            self.aims.policy.search.evaluations == Some(u64::MAX) && order != Order::Repair;
        while fills_time && self.has_time() {
            self.trial.copy_from(self.best);
            self.attempt(Start::Free, run)?;
        }
        Ok(())
    }

    /// The closed form only guesses a percentile, so plans for the mean and the slowest path compete too.
    fn pursue(&mut self, run: Run) -> Result<(), Error> {
        self.attempt(Start::Free, Run { evaluations: 0, ..run })?;
        self.attempt(Start::Free, Run { temperature: 0.05, ..run })?;
        let others: &[Goal] = match run.goal.tail() {
            Some(_) => &[run.goal, Goal::SlowestPath, run.goal],
            None if run.goal == Goal::Mean && self.best.score.is_feasible() => &[run.goal],
            None => &[run.goal; 3],
        };
        for &goal in others {
            self.trial.copy_from(self.best);
            self.attempt(Start::Free, Run { goal, temperature: 0.6, ..run })?;
        }
        Ok(())
    }

    fn enough(&self, operator: usize) -> u16 {
        let (aims, [min, max]) = (self.aims, self.aims.range(operator));
        if min == max {
            return max;
        }
        let most = COMFORTABLE * (1.0 - aims.policy.headroom);
        let fewest =
            bounds::fewest_replicas(aims.template, &aims.template.graph.ops[operator], most);
        fewest
            .map_or(max, |fewest| fewest as u16)
            .max(aims.wishes[operator].min_sites)
            .clamp(min, max)
    }

    fn seed_with_enough_replicas(&mut self) -> Result<(), Error> {
        for operator in 0..self.trial.counts.len() {
            self.trial.counts[operator] = self.enough(operator);
        }
        self.proof = Some(self.bench.seed(self.aims, self.trial, self.clock)?);
        Ok(())
    }

    /// Changes the counts, all together and then one at a time, while that helps. Says whether it did.
    fn vary_counts(&mut self, run: Run) -> Result<bool, Error> {
        let (operators, mut tries) = (self.best.counts.len(), 0);
        let mut try_counts = |this: &mut Self, count_of: &dyn Fn(&Self, usize, u16) -> u16| {
            this.trial.copy_from(this.best);
            for operator in 0..operators {
                let [min, max] = this.aims.range(operator);
                this.trial.counts[operator] =
                    count_of(this, operator, this.best.counts[operator]).clamp(min, max);
            }
            if this.trial.counts == this.best.counts || tries == MAX_COUNTS || !this.has_time() {
                return Ok(false);
            }
            tries += 1;
            this.attempt(Start::Free, run)
        };
        let steps: [fn(u16) -> u16; 4] = [
            |count| count.saturating_add(1),
            |count| count - 1,
            |count| count.saturating_mul(2),
            |_| u16::MAX,
        ];
        let mut changed =
            try_counts(self, &|this, operator, count| count.max(this.enough(operator)))?;
        loop {
            let mut gained = false;
            for only in core::iter::once(None).chain((0..operators).map(Some)) {
                let fixed =
                    only.is_some_and(|only| self.aims.range(only)[0] == self.aims.range(only)[1]);
                for step in steps.iter().filter(|_| !fixed) {
                    let stepped = |_: &Self, operator, count| {
                        if only.is_none_or(|only| only == operator) { step(count) } else { count }
                    };
                    while try_counts(self, &stepped)? {
                        gained = true;
                    }
                }
            }
            if !gained {
                return Ok(changed);
            }
            changed = true;
        }
    }

    /// The number of plans over all counts, if they can all be tried.
    fn plans_if_few(&self) -> Option<u64> {
        let most = self.aims.policy.search.evaluations.unwrap_or(u64::MAX).min(MAX_PLACEMENTS);
        let ops = self.aims.template.graph.ops.iter().enumerate();
        let mut choices = ops.map(|(index, op)| {
            let [min, max] = self.aims.range(index);
            (min..=max)
                .map(|count| u64::from(op.choices).saturating_pow(count.into()))
                .fold(0, u64::saturating_add)
        });
        let plans = choices.try_fold(1u64, |plans, choices| {
            Some(plans.saturating_mul(choices)).filter(|&plans| plans <= most)
        })?;
        // Each plan takes a pass over all pairs of replicas, however few of them have a choice.
        let pass = (self.aims.template.replica_count() as u64).pow(2);
        (plans * pass <= 2_500 * MAX_PLACEMENTS).then_some(plans)
    }

    fn enumerate(&mut self, run: Run, simulate: bool) -> Result<(), Error> {
        let (aims, order) =
            (self.aims, if run.order == Order::Repair { run.order } else { Order::Strict });
        for (index, count) in self.trial.counts.iter_mut().enumerate() {
            *count = aims.range(index)[0];
        }
        loop {
            self.bench.enumerate(aims, self.trial, Run { order, ..run }, simulate)?;
            self.offer(order);
            let counts = &mut *self.trial.counts;
            let next = (0..counts.len()).find(|&index| counts[index] < aims.range(index)[1]);
            self.exhaustive = next.is_none();
            let Some(next) = next.filter(|_| (self.clock)() < 1.0) else { return Ok(()) };
            counts[next] += 1;
            (0..next).for_each(|index| counts[index] = aims.range(index)[0]);
        }
    }
}
