//! A pack: wolves that are annealed one after another. The three best so far lead. Each later wolf
//! starts from one of them, and ends by taking from all three whatever they have better.

use super::anneal::Annealer;
use super::budget::Budget;
use super::options::{Options, Part};
use super::seating::Tables;
use super::shortlist::Shortlist;
use super::space::Space;
use crate::arena::Arena;
use crate::ledger::Rank;
use crate::rng::Rng;
use crate::{NodeId, Problem, Step};

const LEADERS: usize = 3;
const SCOUTS: u64 = 8;
/// Moves between two adjustments of the temperature and the price of overload.
const BEAT: u64 = 64;
/// Temperatures, as fractions of the typical cost of a replica. Where nodes are shared, whole groups
/// have to move, and a wolf starts one step hotter.
const STARTS: [f32; 3] = [0.1, 0.4, 1.0];
const COLD: f32 = 0.003;

pub(super) struct Pack<'a> {
    annealer: Annealer<'a>,
    tables: Tables<'a>,
    leaders: Shortlist<'a>,
    /// Where even and odd packs start.
    origins: [&'a mut [NodeId]; 2],
    origin_ranks: [Option<Rank>; 2],
    pub evaluations: u64,
    seed: u64,
    lane: u64,
    lanes: u64,
    /// The typical cost of a replica, which scales temperatures and prices.
    scale: f32,
    /// Packs that this lane has finished.
    finished: u64,
    pack_moves: u64,
    pack_start_effort: u64,
    wolves: u64,
    wolf: Option<Wolf>,
}

struct Wolf {
    moves: u64,
    start_progress: f32,
    start_temperature: f32,
    seated: bool,
}

impl<'a> Pack<'a> {
    #[inline(always)]
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem, replicas: usize, tables: bool) -> Self {
        let two_origins = problem.network.has_site_links;
        Self {
            annealer: Annealer::carve(arena, replicas),
            tables: Tables::carve(arena, problem, tables && replicas > 0),
            leaders: Shortlist::carve(arena, LEADERS, replicas),
            origins: [arena.take(replicas), arena.take(if two_origins { replicas } else { 0 })],
            origin_ranks: [None; 2],
            evaluations: 0,
            seed: 0,
            lane: 0,
            lanes: 1,
            scale: 0.0,
            finished: 0,
            pack_moves: 0,
            pack_start_effort: 0,
            wolves: 0,
            wolf: None,
        }
    }

    /// Takes the ledger's placement as where every pack starts.
    pub fn prepare(&mut self, space: &Space, options: &Options) {
        let problem = space.problem();
        self.origins[0].copy_from_slice(space.ledger.at);
        self.origin_ranks[0] = Some(space.ledger.rank());
        (self.seed, self.lane, self.lanes) =
            (options.seed, options.lane.into(), options.lanes.into());
        self.annealer.candidate.without = options.without;
        self.annealer.candidate.shared_nodes =
            !(0..problem.node_count()).all(|node| problem.holds_only_one(NodeId::at(node)));
        if self.tables.exist() && !self.prepare_tables(space) {
            self.tables.take();
        }
    }

    pub fn has_tables(&self) -> bool {
        self.tables.exist()
    }

    #[inline(never)]
    fn prepare_tables(&mut self, space: &Space) -> bool {
        self.tables.open(space.problem()).prepare(space)
    }

    /// Takes the ledger's placement as where every other pack starts.
    pub fn add_origin(&mut self, space: &Space) {
        self.origins[1].copy_from_slice(space.ledger.at);
        self.origin_ranks[1] = Some(space.ledger.rank());
    }

    /// Offers the best finalist with what the others have better.
    #[inline(never)]
    pub fn fuse_finalists(&mut self, space: &mut Space, finalists: &mut Shortlist) {
        let Some((_, best)) =
            finalists.get(0).filter(|_| finalists.len() > 1 && self.has(Part::Fusion))
        else {
            return;
        };
        self.annealer.best.copy_from_slice(best);
        self.annealer.fuse(space, finalists.iter().skip(1).map(|(_, other)| other));
        finalists.offer(self.annealer.best_rank, self.annealer.best);
    }

    pub fn origins(&self) -> impl Iterator<Item = (Rank, &[NodeId])> {
        self.origin_ranks
            .iter()
            .zip(&self.origins)
            .filter_map(|(rank, origin)| Some(((*rank)?, &**origin)))
    }

    pub fn in_hand(&self) -> Option<(Rank, &[NodeId])> {
        self.wolf
            .as_ref()
            .filter(|wolf| !wolf.seated)
            .map(|_| (self.annealer.best_rank, &*self.annealer.best))
    }

    fn has(&self, part: Part) -> bool {
        part.is_in(self.annealer.candidate.without)
    }

    fn lane_packs(&self, budget: &Budget) -> u64 {
        budget.packs.saturating_sub(self.lane).div_ceil(self.lanes)
    }

    pub fn progress(&self, space: &Space, budget: &Budget) -> f32 {
        (self.finished as f32 + self.pack_progress(space, budget).min(1.0))
            / self.lane_packs(budget).max(1) as f32
    }

    /// By moves, effort or time, whichever is furthest along.
    fn pack_progress(&self, space: &Space, budget: &Budget) -> f32 {
        let by_moves = self.pack_moves as f32 / budget.per_pack().max(1) as f32;
        let by_effort =
            (space.ledger.effort - self.pack_start_effort) as f32 / budget.effort as f32;
        let by_time = budget.clock * self.lane_packs(budget) as f32 - self.finished as f32;
        by_moves.max(by_effort).max(by_time)
    }

    #[inline(never)]
    pub fn step(
        &mut self,
        space: &mut Space,
        finalists: &mut Shortlist,
        budget: &Budget,
        scouting: bool,
        stop: u64,
    ) -> Step {
        while self.finished < self.lane_packs(budget) && !space.movable().is_empty() {
            // Only the first pack scouts, since that alone is the first lane's for any number of lanes.
            if scouting && (self.finished > 0 || self.wolves == SCOUTS) {
                break;
            }
            if space.ledger.effort >= stop {
                return Step::Running;
            }
            if self.wolf.is_none() {
                self.start_wolf(space, finalists, budget);
            }
            let seated = self.wolf.as_ref().is_some_and(|wolf| wolf.seated);
            let step = if seated && self.tables.exist() {
                self.anneal_seated(space, budget, stop)
            } else {
                self.anneal(space, budget, stop)
            };
            if step == Step::Done {
                self.end_wolf(space, finalists, budget);
            }
        }
        Step::Done
    }

    #[inline(never)]
    fn start_wolf(&mut self, space: &mut Space, finalists: &Shortlist, budget: &Budget) {
        let number = self.lane + self.finished * self.lanes;
        let central = self.origin_ranks[1].is_some() && number % 2 == 1;
        if self.wolves == 0 {
            self.annealer.rng = Rng::new(self.seed, number);
            self.pack_start_effort = space.ledger.effort;
            self.leaders.clear();
            self.annealer.candidate.turn = 0;
        }
        // A proof that was cut short leaves a plan that is nearly the best. Only the first lane has it.
        let inherits = number == 0 && self.has_tables();
        if let Some((rank, placement)) = finalists.get(0).filter(|_| inherits && self.wolves == 0) {
            self.leaders.offer(rank, placement);
        }
        let guided = (self.wolves >= LEADERS as u64 || inherits && self.wolves == 0)
            && self.has(Part::Leaders);
        let leader =
            self.leaders.get(self.annealer.rng.below(self.leaders.len())).filter(|_| guided);
        space.ledger.at.copy_from_slice(
            leader.map_or(self.origins[usize::from(central)], |(_, placement)| placement),
        );
        space.ledger.recount();
        if self.wolves == 0 {
            self.scale =
                (space.ledger.accounts.latency() as f32 / space.ledger.at.len() as f32).max(1.0);
        }

        self.annealer.restart(space);
        self.annealer.price = 4.0 * self.scale;
        let start_progress = self.pack_progress(space, budget);
        let seated = self.tables.exist() && self.seat(space);
        let start_temperature = match space.warm {
            true => STARTS[0],
            false => {
                STARTS[usize::from(self.annealer.candidate.shared_nodes)
                    + usize::from(!guided && !central)]
            }
        };

        self.wolf = Some(Wolf { moves: 0, start_progress, start_temperature, seated });
    }

    #[inline(never)]
    fn seat(&mut self, space: &Space) -> bool {
        let mut seating = self.tables.open(space.problem());
        if self.wolves == 0 {
            seating.begin_pack();
        }
        seating.seat(space)
    }

    #[inline(never)]
    fn anneal(&mut self, space: &mut Space, budget: &Budget, stop: u64) -> Step {
        loop {
            if self.pack_moves >= budget.per_pack() {
                return Step::Done;
            }
            if self.pack_moves.is_multiple_of(BEAT) && self.beat(space, budget) == Step::Done {
                return Step::Done;
            }
            let (before, most) = (
                self.pack_moves,
                (BEAT - self.pack_moves % BEAT).min(budget.per_pack() - self.pack_moves),
            );
            while self.pack_moves - before < most {
                self.annealer.try_move(space);
                self.pack_moves += 1;
                if space.ledger.effort >= stop {
                    break;
                }
            }
            self.evaluations += self.pack_moves - before;
            if space.ledger.effort >= stop {
                return Step::Running;
            }
        }
    }

    /// The tables move replicas behind the ledger's back, so it is recounted at the end.
    #[inline(never)]
    fn anneal_seated(&mut self, space: &mut Space, budget: &Budget, stop: u64) -> Step {
        let (problem, mut tables) = (space.problem(), self.tables.take());
        let (mut seating, row) = (tables.open(problem), problem.node_count() as u64);
        let step = loop {
            if space.ledger.effort >= stop {
                break Step::Running;
            }
            let sweep = row * space.movable().len() as u64;
            let Some(cooled) = self.cool(space, budget, sweep) else { break Step::Done };
            seating.sweep(space, cooled, &mut self.annealer.rng, self.annealer.best);
            (self.pack_moves, self.evaluations) =
                (self.pack_moves + sweep, self.evaluations + sweep);
        };
        if step == Step::Done {
            space.ledger.at.copy_from_slice(self.annealer.best);
            seating.seat(space);
            if self.has(Part::Reassignment) {
                seating.polish(space, &mut self.annealer.rng);
            }
            space.ledger.recount();
            self.annealer.restart(space);
        }
        self.tables = tables;
        step
    }

    /// How far the wolf has cooled before the next `moves`, or nothing once it is cold: when its own
    /// moves are spent, or the pack's budget, whichever comes first.
    fn cool(&mut self, space: &Space, budget: &Budget, moves: u64) -> Option<f32> {
        let progress = self.pack_progress(space, budget);
        let wolf = self.wolf.as_mut().filter(|wolf| wolf.start_progress < 1.0)?;
        let of_the_rest = (progress - wolf.start_progress) / (1.0 - wolf.start_progress);

        let cooled = Some(of_the_rest.max(wolf.moves as f32 / budget.wolf as f32))
            .filter(|&cooled| cooled < 1.0)?;
        wolf.moves += moves;
        Some(cooled)
    }

    /// Sets the temperature and the price of overload.
    fn beat(&mut self, space: &Space, budget: &Budget) -> Step {
        let Some((cooled, wolf)) = self.cool(space, budget, BEAT).zip(self.wolf.as_ref()) else {
            return Step::Done;
        };
        let temperature =
            wolf.start_temperature * libm::expf(cooled * libm::logf(COLD / wolf.start_temperature));
        self.annealer.temperature = if cooled < 0.95 { temperature * self.scale } else { 0.0 };
        let factor = if space.ledger.is_feasible() { 0.97 } else { 1.1 };
        self.annealer.price =
            (self.annealer.price * factor).clamp(0.5 * self.scale, 1e6 * self.scale);
        Step::Running
    }

    fn end_wolf(&mut self, space: &mut Space, finalists: &mut Shortlist, budget: &Budget) {
        if self.has(Part::Fusion) {
            self.annealer.fuse(space, self.leaders.iter().map(|(_, leader)| leader));
        }
        self.leaders.offer(self.annealer.best_rank, self.annealer.best);
        finalists.offer(self.annealer.best_rank, self.annealer.best);
        (self.wolf, self.wolves) = (None, self.wolves + 1);
        if self.pack_moves >= budget.per_pack() || self.pack_progress(space, budget) >= 1.0 {
            (self.finished, self.pack_moves, self.wolves) = (self.finished + 1, 0, 0);
        }
    }
}
