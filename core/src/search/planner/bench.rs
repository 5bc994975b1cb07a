//! The scratch memory, and each kind of work that is done in it on one set of replica counts.

use super::Clock;
use super::aims::Aims;
use super::assessment::Assessment;
use super::layout::Layout;
use super::refine::{self, Run};
use super::score::Score;
use crate::arena::Arena;
use crate::model::variant::Variation;
use crate::rng::Rng;
use crate::search::construction::greedy::Greedy;
use crate::search::exact::exhaustive::Exhaustive;
use crate::{Error, NodeId, Options, Problem, Simulation, SiteId, Solver, Step, Verdict};

/// Fewer replicas may leave room for tables that the template is too large for.
const SPARE_TABLE_WORDS: usize = 1 << 21;
/// A percentile needs a longer trial than a mean. These are the fewest events, and the most.
const TRIAL_EVENTS: [u64; 2] = [60_000, 4_000_000];
/// Up to this many plans are all simulated for a percentile, and not only those that look good.
pub(super) const MAX_SIMULATED: u64 = 256;

/// What the plain search knows of its plan.
#[derive(Clone, Copy)]
pub(super) struct Proof {
    pub lower_bound_ms: f64,
    pub verdict: Verdict,
}

pub(super) struct Bench<'a> {
    tables: &'a mut [u64],
    work: &'a mut [u64],
    placement: &'a mut [NodeId],
    rng: Rng,
    pub evaluations: u64,
    pub rate_factor: f64,
}

fn simulation_words(aims: &Aims) -> usize {
    aims.policy
        .goal
        .tail()
        .map_or(0, |_| Simulation::words(aims.template, aims.policy.messages as usize))
}

/// The plain search only gives a start, so its finalists are not worth simulating.
fn seed_options(aims: &Aims) -> Options {
    Options { judge: false, lane: 0, lanes: 1, ..aims.policy.search }
}

fn variant<'m>(
    aims: &'m Aims,
    counts: &[u16],
    rate_factor: f64,
    tables: &'m mut [u64],
) -> Result<Problem<'m>, Error> {
    let weighs = aims.policy.goal.tail().is_none();
    let priority = &|operator: usize| if weighs { aims.wishes[operator].priority } else { 0.0 };
    let variation = Variation {
        counts,
        rate_factor,
        scenario: aims.scenario,
        hop_prices: aims.hop_prices,
        priority,
    };
    aims.template.variant(&variation, tables)
}

/// The percentile that a simulation finds takes the place of the closed form's guess.
fn judge(plan: &Assessment, mut score: Score, placement: &[NodeId], memory: &mut [u64]) -> Score {
    let (policy, mut arena) = (&plan.aims.policy, Arena::new(memory));
    let Some((fraction, _)) = policy.goal.tail().filter(|_| score.faults == 0.0) else {
        return score;
    };
    let mut simulation = crate::sim::Simulator::carve(&mut arena, plan.space.problem(), false);
    let events = (8_000 * placement.len() as u64).clamp(TRIAL_EVENTS[0], TRIAL_EVENTS[1]);
    let ran = simulation
        .take_rest(&mut arena)
        .and_then(|()| simulation.start_trial(placement, policy.search.seed, events))
        .and_then(|()| simulation.run());
    score.value = ran.ok().and_then(|_| simulation.quantile_ms(fraction)).unwrap_or(score.value);
    score
}

impl<'a> Bench<'a> {
    pub fn carve(arena: &mut Arena<'a>, aims: &Aims) -> Self {
        let (template, options) = (aims.template, seed_options(aims));
        let spare = if template.graph.is_replicated() && options.has_tables() {
            SPARE_TABLE_WORDS
        } else {
            0
        };
        let seeding =
            Solver::words(template, &options, aims.policy.messages as usize).saturating_add(spare);
        let refining = Arena::measure(|arena| Assessment::carve(arena, template, aims))
            .saturating_add(simulation_words(aims));
        Self {
            tables: arena.take_dirty(template.variant_words()),
            work: arena.take_dirty(seeding.max(refining).max(super::bounds::table_words(template))),
            placement: arena.take(template.replica_count()),
            rng: Rng::new(options.seed, u64::MAX),
            evaluations: 0,
            rate_factor: 1.0,
        }
    }

    pub fn scratch(&mut self) -> &mut [u64] {
        self.work
    }

    /// Starts the draws and the count of evaluations over, so that a plan never depends on the last.
    pub fn reset(&mut self, aims: &Aims) {
        (self.rng, self.evaluations) = (Rng::new(aims.policy.search.seed, u64::MAX), 0);
    }

    /// Prices a layout, after placing greedily what it leaves unplaced.
    /// `work` also gets room for a placement, memory to simulate in, and the generator.
    pub fn with<T>(
        &mut self,
        aims: &Aims,
        layout: &Layout,
        start: Start,
        work: impl FnOnce(&mut Assessment, &mut [NodeId], &mut [u64], &mut Rng) -> T,
    ) -> Result<T, Error> {
        let problem = variant(aims, layout.counts, self.rate_factor, self.tables)?;
        let (simulating, rest) = self.work.split_at_mut(simulation_words(aims));
        let mut arena = Arena::new(rest);
        let mut plan = Assessment::carve(&mut arena, &problem, aims);
        arena.check()?;
        plan.prepare();
        let placement = &mut self.placement[..problem.replica_count()];
        for (replica, node) in layout.placement(aims.template).enumerate() {
            let stays =
                start == Start::Given || aims.may_stay(problem.graph.owner[replica].into(), node);
            placement[replica] = if stays { node } else { NodeId::NONE };
        }
        plan.space.start_from(placement, start != Start::Free);
        if start == Start::Forced {
            plan.upheaval.find_homes(&problem);
            (0..placement.len())
                .filter(|&replica| plan.upheaval.homes[replica] == NodeId::NONE)
                .for_each(|replica| plan.space.release(replica));
        }
        plan.space.find_movable();
        let hub = if let Start::Kept(hub) = start { hub } else { None };
        let _ = Greedy::new(hub).step(&mut plan.space, &Options::default(), u64::MAX);
        plan.upheaval.recount(&plan.space.evaluator);
        Ok(work(&mut plan, placement, simulating, &mut self.rng))
    }

    /// Places a layout's replicas afresh, by the plain search for the lowest mean.
    pub fn seed(&mut self, aims: &Aims, layout: &mut Layout, clock: Clock) -> Result<Proof, Error> {
        let problem = variant(aims, layout.counts, self.rate_factor, self.tables)?;
        // It knows no headroom, so it is shown less room.
        Problem::leave_free(
            problem.network.first_site_resource,
            problem.network.capacity,
            aims.policy.headroom,
        );
        let (mut options, messages) = (seed_options(aims), aims.policy.messages as usize);
        if Solver::words(&problem, &options, messages) > self.work.len() {
            (options.algorithm, options.compact) = (crate::Algorithm::Auto, true);
        }
        let (mut solver, started) = (Solver::new(&problem, &options, self.work)?, clock());
        // It may have half of the time that is left.
        let used = || 2.0 * (clock() - started) / (1.0 - started).max(1e-6);
        while used() < 1.05 && clock() < 1.0 && solver.step(20_000)? == Step::Running {
            solver.hurry(used());
        }
        solver.stop();
        self.evaluations += solver.evaluations();
        let best = solver.best().ok_or(Error::Unknown(crate::Item::Options))?;
        layout.set_placement(aims.template, best.placement);
        Ok(Proof { lower_bound_ms: best.lower_bound_ms, verdict: best.verdict })
    }

    /// Improves a layout's placement, and scores it.
    pub fn refine(
        &mut self,
        aims: &Aims,
        layout: &mut Layout,
        start: Start,
        run: Run,
        clock: Clock,
    ) -> Result<(), Error> {
        let (score, evaluations, length) =
            self.with(aims, layout, start, |plan, best, memory, rng| {
                let (record, evaluations) = refine::refine(plan, run, rng, clock, best);
                plan.space.evaluator.at.copy_from_slice(best);
                plan.space.evaluator.recount();
                plan.upheaval.recount(&plan.space.evaluator);
                let score = plan.score(aims.policy.goal);
                (
                    if record.faults == Score::WORST.faults {
                        record
                    } else {
                        judge(plan, score, best, memory)
                    },
                    evaluations,
                    best.len(),
                )
            })?;
        layout.set_placement(aims.template, &self.placement[..length]);
        (layout.score, self.evaluations) = (score, self.evaluations + evaluations);
        Ok(())
    }

    /// Tries every placement of a layout's counts. Without `simulate`, a percentile is guessed for
    /// all but the winner.
    pub fn enumerate(
        &mut self,
        aims: &Aims,
        layout: &mut Layout,
        run: Run,
        simulate: bool,
    ) -> Result<(), Error> {
        layout.slots.fill(NodeId::NONE);
        let Run { goal, order, .. } = run;
        let (score, evaluations, length) =
            self.with(aims, layout, Start::Free, |plan, best, memory, _| {
                let (mut record, mut all) =
                    (Score::WORST, Exhaustive::if_small(&plan.space, u64::MAX));
                loop {
                    plan.upheaval.recount(&plan.space.evaluator);
                    if plan.upheaval.moves as u32 <= run.max_moves {
                        let guess = plan.score(goal);
                        let score = if simulate {
                            judge(plan, guess, plan.evaluator().at, memory)
                        } else {
                            guess
                        };
                        if score.beats(&record, goal, order) {
                            record = score;
                            best.copy_from_slice(plan.evaluator().at);
                        }
                    }
                    if !all.as_mut().is_some_and(|all| all.advance(&mut plan.space)) {
                        let record =
                            if simulate { record } else { judge(plan, record, best, memory) };
                        return (record, all.map_or(1, |all| all.evaluations()), best.len());
                    }
                }
            })?;
        layout.set_placement(aims.template, &self.placement[..length]);
        (layout.score, self.evaluations) = (score, self.evaluations + evaluations);
        Ok(())
    }
}

/// What becomes of the nodes that a layout has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// Any replica may move.
    Free,
    /// Replicas stay, unless they cannot. Those go to a site first, if one is given.
    Kept(Option<SiteId>),
    /// Only those may move that cannot stay where they run.
    Forced,
    /// Replicas stay even where they may not be.
    Given,
}
