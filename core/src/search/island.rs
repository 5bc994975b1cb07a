//! An island: runs that are annealed one after another. The three best so far lead. Each later run
//! starts from one of them, and ends by taking from all three whatever they have better.

use super::annealing::Annealer;
use super::budget::Budget;
use super::elite::ElitePool;
use super::options::{HAS_TABLES, Options, Part};
use super::qap::Tables;
use super::space::Space;
use crate::arena::Arena;
use crate::eval::Score;
use crate::rng::Rng;
use crate::{NodeId, Problem, Step};

const ELITE: usize = 3;
const SCOUTS: u32 = 8;
/// Moves between two adjustments of the temperature and the price of overload.
const BEAT: u64 = 64;
/// Temperatures, as fractions of the typical cost of a replica. Where nodes are shared, whole groups
/// have to move, and a run starts one step hotter.
const STARTS: [f32; 3] = [0.1, 0.4, 1.0];
const COLD: f32 = 0.003;
/// A pressed run is so many times hotter. It places a few newcomers among many frozen replicas, and at the
/// usual heat they all stay at the first site that they reach, even if a deadline rules that site out.
const PRESSED_HEAT: f32 = 6.0;
/// The price of a broken limit as a run starts, in typical costs of a replica. Every other pressed run has
/// the second. At the first a group can cross to another site, and at the second the few places are found
/// that keep everyone else's deadlines.
const FIRST_PRICES: [f32; 2] = [4.0, 32.0];
/// Lazy terms are looked at after so many moves for each replica.
const SWEEPS_BETWEEN_LOOKS: u64 = 32;

pub(super) struct Island<'a> {
    annealer: Annealer<'a>,
    tables: Tables<'a>,
    is_on_matrix: bool,
    is_matrix_filled: bool,
    elite: ElitePool<'a>,
    /// Where even and odd islands start.
    origins: [&'a mut [NodeId]; 2],
    origin_scores: [Option<Score>; 2],
    /// Whether an origin is a finished plan, which a hot run would only undo.
    is_refined: [bool; 2],
    pub evaluations: u64,
    seed: u64,
    lane: u32,
    lanes: u32,
    /// The typical cost of a replica, which scales temperatures and prices.
    scale: f32,
    /// Islands that this lane has finished.
    finished: u32,
    island_moves: u64,
    island_start_effort: u64,
    runs: u32,
    run: Option<Run>,
}

struct Run {
    moves: u64,
    start_progress: f32,
    start_temperature: f32,
    is_over: bool,
}

impl<'a> Island<'a> {
    #[inline(always)]
    pub fn carve(
        arena: &mut Arena<'a>,
        problem: &Problem,
        replicas: usize,
        tables: bool,
        has_objective: bool,
    ) -> Self {
        let two_origins = problem.network.has_site_links();
        Self {
            annealer: Annealer::carve(arena, replicas, has_objective),
            tables: Tables::carve(arena, problem, tables && replicas > 0),
            elite: ElitePool::carve(arena, ELITE, replicas),
            origins: [arena.take(replicas), arena.take(if two_origins { replicas } else { 0 })],
            origin_scores: [None; 2],
            is_refined: [false; 2],
            is_on_matrix: false,
            is_matrix_filled: false,
            evaluations: 0,
            seed: 0,
            lane: 0,
            lanes: 1,
            scale: 0.0,
            finished: 0,
            island_moves: 0,
            island_start_effort: 0,
            runs: 0,
            run: None,
        }
    }

    /// Forgets the last pass.
    pub fn reset(&mut self) {
        (self.origin_scores, self.is_refined) = ([None; 2], [false; 2]);
        (self.evaluations, self.finished, self.island_moves, self.runs, self.run) =
            (0, 0, 0, 0, None);
    }

    /// Takes the placement in hand as where every island starts.
    pub fn prepare(&mut self, space: &mut Space, options: &Options) {
        let problem = space.problem();
        self.origins[0].copy_from_slice(space.evaluator.at);
        self.origin_scores[0] = Some(space.true_score());
        (self.seed, self.lane, self.lanes) = (options.seed, options.lane, options.lanes);
        self.annealer.candidate.without = options.without;
        self.annealer.candidate.compact = options.compact;
        self.annealer.candidate.shared_nodes =
            !(0..problem.node_count()).all(|node| problem.holds_only_one(NodeId::at(node)));
        // The matrix knows of no terms, and can be filled only once.
        self.is_on_matrix = space.is_plain() && !self.is_matrix_filled && self.tables.exist();
        if self.is_on_matrix {
            self.tables.prepare(space, options.without);
            (self.is_on_matrix, self.is_matrix_filled) = (self.tables.exist(), true);
        }
    }

    pub fn has_tables(&self) -> bool {
        HAS_TABLES && self.is_on_matrix
    }

    /// Takes the evaluator's placement as where every other island starts, if that is still open.
    /// Among many replicas, which annealing cannot even out, it also replaces a worse start.
    pub fn offer_origin(&mut self, space: &mut Space) {
        let (score, [first, second]) = (Some(space.true_score()), self.origin_scores);
        let is_open = second.is_none() && !self.origins[1].is_empty();
        let which = usize::from(is_open || second > first);
        if is_open || space.problem().graph.is_replicated() && score < self.origin_scores[which] {
            self.origins[which].copy_from_slice(space.evaluator.at);
            self.origin_scores[which] = score;
        }
    }

    /// Takes the evaluator's placement, which is refined already, in place of each worse origin.
    pub fn offer_refined_origin(&mut self, space: &mut Space) {
        let score = Some(space.true_score());
        for which in 0..2 {
            if score < self.origin_scores[which] {
                self.origins[which].copy_from_slice(space.evaluator.at);
                (self.origin_scores[which], self.is_refined[which]) = (score, true);
            }
        }
    }

    /// Starts from the best finalist in place of the worse origin, if the finalist is `is_refined` by an
    /// earlier pass, or is feasible where no origin is. An origin that misses deadlines is replaced
    /// too, since no construction knows of them and mending them is slow.
    pub fn adopt_origin(&mut self, finalists: &ElitePool, is_refined: bool) {
        let Some((score, placement)) = finalists.get(0) else { return };
        let [first, second] = self.origin_scores;
        let which = usize::from(second > first);
        let is_new = !self.origin_scores.contains(&Some(score));
        let is_any_feasible = [first, second].iter().flatten().any(|other| other.is_feasible());
        let is_late = self.origin_scores[which].is_some_and(|worse| worse.is_late());
        if is_refined && is_new || score.is_feasible() && (!is_any_feasible || is_late) {
            self.origins[which].copy_from_slice(placement);
            (self.origin_scores[which], self.is_refined[which]) = (Some(score), true);
        }
    }

    /// Offers the best finalist with what the others have better.
    #[inline(never)]
    pub fn recombine_finalists(&mut self, space: &mut Space, finalists: &mut ElitePool) {
        let Some((_, best)) =
            finalists.get(0).filter(|_| finalists.len() > 1 && self.has(Part::Fusion))
        else {
            return;
        };
        self.annealer.best.copy_from_slice(best);
        self.annealer.recombine(space, finalists.iter().skip(1).map(|(_, other)| other));
        finalists.offer(self.annealer.best_score, self.annealer.best);
    }

    /// The first or the second origin, if there is one.
    pub fn origin_at(&self, which: usize) -> Option<(Score, &[NodeId])> {
        Some(((*self.origin_scores.get(which)?)?, self.origins[which]))
    }

    pub fn in_hand(&self) -> Option<(Score, &[NodeId])> {
        self.run.as_ref().map(|_| (self.annealer.best_score, &*self.annealer.best))
    }

    fn has(&self, part: Part) -> bool {
        part.is_in(self.annealer.candidate.without)
    }

    fn lane_islands(&self, budget: &Budget) -> u32 {
        budget.islands.saturating_sub(self.lane).div_ceil(self.lanes)
    }

    pub fn progress(&self, space: &Space, budget: &Budget) -> f32 {
        (self.finished as f32 + self.island_progress(space, budget).min(1.0))
            / self.lane_islands(budget).max(1) as f32
    }

    /// By moves, effort or time, whichever is furthest along.
    fn island_progress(&self, space: &Space, budget: &Budget) -> f32 {
        let by_moves = self.island_moves as f32 / budget.per_island().max(1) as f32;
        let by_effort =
            (space.evaluator.effort - self.island_start_effort) as f32 / budget.effort(space);
        let by_time = budget.clock * self.lane_islands(budget) as f32 - self.finished as f32;
        by_moves.max(by_effort).max(by_time)
    }

    #[inline(never)]
    pub fn step(
        &mut self,
        space: &mut Space,
        finalists: &mut ElitePool,
        budget: &Budget,
        scouting: bool,
        stop: u64,
    ) -> Step {
        while self.finished < self.lane_islands(budget) && !space.movable().is_empty() {
            // Only the first island scouts, since that alone is the first lane's for any number of lanes.
            if scouting && (self.finished > 0 || self.runs == SCOUTS) {
                break;
            }
            if space.evaluator.effort >= stop {
                return Step::Running;
            }
            if self.island_moves == 0 && self.runs == 0 && self.run.is_none() {
                self.begin_island(space);
            }
            // Once a lazy term is found broken, the rest of the island is annealed on the evaluator.
            if self.has_tables() && space.is_plain() {
                self.sweep_tables(space, finalists, budget);
                continue;
            }
            // Each end of a run prices whole placements, so a short step may stop on either side of it.
            match self.run.as_ref().map(|run| run.is_over) {
                None => self.start_run(space, budget),
                Some(true) => self.end_run(space, finalists, budget),
                Some(false) => {
                    let is_over = self.anneal(space, budget, stop) == Step::Done;
                    self.run.iter_mut().for_each(|run| run.is_over = is_over);
                }
            }
            return Step::Running;
        }
        Step::Done
    }

    fn number(&self) -> u64 {
        (self.lane + self.finished * self.lanes).into()
    }

    /// Which of the origins the island in hand starts from.
    fn origin(&self) -> usize {
        usize::from(self.origin_scores[1].is_some() && self.number() % 2 == 1)
    }

    /// Forgets the last island, so that the next depends on nothing but its number.
    fn begin_island(&mut self, space: &mut Space) {
        (self.annealer.rng, self.annealer.candidate.turn) = (Rng::new(self.seed, self.number()), 0);
        (self.island_start_effort, self.scale) = (space.evaluator.effort, 0.0);
        self.elite.clear();
        space.objective.iter_mut().for_each(|objective| objective.relax());
    }

    /// Where each node holds one operator, the tables do all of an island's work.
    fn sweep_tables(&mut self, space: &mut Space, finalists: &mut ElitePool, budget: &Budget) {
        if self.island_moves == 0 {
            // A proof that was cut short leaves a plan that is nearly the best. Only the first lane has it.
            let inherited = finalists.get(0).filter(|_| self.number() == 0);
            let start = inherited.map_or(&*self.origins[self.origin()], |(_, best)| best);
            self.tables.begin_island(space, start, self.annealer.rng);
        }
        let progress = self.island_progress(space, budget);
        if self.tables.sweep(space, finalists, progress) == Step::Done {
            self.count_run(space, budget);
        } else {
            let moves = (space.movable().len() * space.problem().node_count()) as u64;
            self.island_moves += moves;
            self.evaluations += moves;
        }
    }

    #[inline(never)]
    fn start_run(&mut self, space: &mut Space, budget: &Budget) {
        let origin = self.origin();
        // A pressed search looks for any way in, and a leader that has none would lead back to its dead end.
        let is_pressed = HAS_TABLES && budget.is_pressed;
        let guided = self.runs >= ELITE as u32 && self.has(Part::Leaders) && !is_pressed;
        let parent = self.elite.get(self.annealer.rng.below(self.elite.len())).filter(|_| guided);
        space.load(parent.map_or(self.origins[origin], |(_, placement)| placement));
        if self.scale == 0.0 {
            self.scale = (space.evaluator.loads.latency() as f32
                / space.problem().replica_count() as f32)
                .max(1.0);
        }

        if let Some(objective) = &mut space.objective {
            objective.begin_run(&mut space.evaluator, self.scale);
        }
        self.annealer.restart(space);
        self.annealer.candidate.is_pressed = is_pressed;
        self.annealer.price =
            self.scale * FIRST_PRICES[usize::from(is_pressed && self.runs % 2 == 1)];
        let start_progress = self.island_progress(space, budget);
        let start_temperature =
            match space.is_above_cost() && (space.warm || self.is_refined[origin]) {
                true => STARTS[0],
                false => {
                    STARTS[usize::from(self.annealer.candidate.shared_nodes)
                        + usize::from(!guided && origin == 0)]
                }
            };

        self.run = Some(Run { moves: 0, start_progress, start_temperature, is_over: false });
    }

    #[inline(never)]
    fn anneal(&mut self, space: &mut Space, budget: &Budget, stop: u64) -> Step {
        loop {
            if self.island_moves >= budget.per_island() {
                return Step::Done;
            }
            if self.island_moves.is_multiple_of(BEAT) && self.beat(space, budget) == Step::Done {
                return Step::Done;
            }
            let (before, most) = (
                self.island_moves,
                (BEAT - self.island_moves % BEAT).min(budget.per_island() - self.island_moves),
            );
            while self.island_moves - before < most {
                self.annealer.try_move(space);
                self.island_moves += 1;
                if space.evaluator.effort >= stop {
                    break;
                }
            }
            self.evaluations += self.island_moves - before;
            if space.evaluator.effort >= stop {
                return Step::Running;
            }
        }
    }

    /// How far the run has cooled before the next `moves`, or nothing once it is cold: when its own
    /// moves are spent, or the island's budget, whichever comes first.
    fn cool(&mut self, space: &Space, budget: &Budget, moves: u64) -> Option<f32> {
        let progress = self.island_progress(space, budget);
        let run = self.run.as_mut().filter(|run| run.start_progress < 1.0)?;
        let of_the_rest = (progress - run.start_progress) / (1.0 - run.start_progress);

        let cooled = Some(of_the_rest.max(run.moves as f32 / budget.run as f32))
            .filter(|&cooled| cooled < 1.0)?;
        run.moves += moves;
        Some(cooled)
    }

    /// Sets the temperature and the price of overload.
    fn beat(&mut self, space: &mut Space, budget: &Budget) -> Step {
        let Some((cooled, run)) = self.cool(space, budget, BEAT).zip(self.run.as_ref()) else {
            return Step::Done;
        };
        let temperature =
            run.start_temperature * libm::expf(cooled * libm::logf(COLD / run.start_temperature));
        let scale =
            if HAS_TABLES && budget.is_pressed { PRESSED_HEAT * self.scale } else { self.scale };
        self.annealer.temperature = if cooled < 0.95 { temperature * scale } else { 0.0 };
        // What was taken for the best may break the lazy term too.
        let beats_between_looks = SWEEPS_BETWEEN_LOOKS * space.movable().len() as u64 / BEAT + 1;
        if space.objective.is_some()
            && (run.moves / BEAT).is_multiple_of(beats_between_looks)
            && space.verify()
        {
            self.annealer.restart(space);
        }
        self.annealer.adjust_prices(space, self.scale);
        Step::Running
    }

    fn end_run(&mut self, space: &mut Space, finalists: &mut ElitePool, budget: &Budget) {
        let donors = self.elite.iter().take(if self.has(Part::Fusion) { ELITE } else { 0 });
        self.annealer.recombine(space, donors.map(|(_, donor)| donor));
        self.elite.offer(self.annealer.best_score, self.annealer.best);
        finalists.offer(self.annealer.best_score, self.annealer.best);
        self.run = None;
        self.count_run(space, budget);
    }

    /// Ends the island too, if its budget is spent.
    fn count_run(&mut self, space: &Space, budget: &Budget) {
        self.runs += 1;
        if self.island_moves >= budget.per_island() || self.island_progress(space, budget) >= 1.0 {
            (self.finished, self.island_moves, self.runs) = (self.finished + 1, 0, 0);
        }
    }
}
