//! A pack: wolves that are annealed one after another. The three best so far lead, and each later
//! wolf starts from a blend of them.

use super::anneal::Annealer;
use super::moves::has_room;
use super::options::Options;
use super::shortlist::Shortlist;
use super::space::Space;
use crate::arena::Arena;
use crate::fixed::UNIT;
use crate::ledger::Rank;
use crate::problem::network::{PER_NODE, SLOTS};
use crate::rng::Rng;
use crate::{NodeId, Step};

const LEADERS: usize = 3;
/// Moves between two adjustments of the temperature and the price of overload.
const BEAT: u64 = 64;
/// Temperatures, as fractions of the typical cost of a replica.
const HOT: f32 = 0.4;
const WARM: f32 = 0.1;
const COLD: f32 = 0.002;

/// How much searching is allowed, and how it is cut up.
#[derive(Default)]
pub(super) struct Budget {
    pub evaluations: u64,
    packs: u64,
    /// The moves for one wolf.
    wolf: u64,
    /// The effort for one pack. It binds by default only, where many replicas make moves dear.
    effort: u64,
    /// The fraction of the time that has passed.
    pub clock: f32,
}

impl Budget {
    pub fn new(space: &Space, options: &Options, clock: f32) -> Self {
        let movable = space.movable().len().max(1) as u64;
        let wolf = movable * (200 + 16 * movable).min(4_000);
        let evaluations = options.evaluations.unwrap_or(
            (movable * 4_000).max((movable * movable * 100).min(200_000 + movable * 2_000)),
        );
        let packs = if evaluations == u64::MAX {
            options.lanes.max(2).into()
        } else {
            (evaluations / (8 * wolf)).clamp(2, 64)
        };
        let effort = if options.evaluations.is_some() {
            u64::MAX
        } else {
            (evaluations * 100).min(400_000_000) / packs
        };
        Self { evaluations, packs, wolf, effort, clock }
    }

    fn per_pack(&self) -> u64 {
        self.evaluations / self.packs
    }
}

pub(super) struct Pack<'a> {
    annealer: Annealer<'a>,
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
}

impl<'a> Pack<'a> {
    #[inline(always)]
    pub fn carve(arena: &mut Arena<'a>, replicas: usize, two_origins: bool) -> Self {
        Self {
            annealer: Annealer::carve(arena, replicas),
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
        let slots = |node: usize| problem.network.room[node * PER_NODE + SLOTS];
        self.annealer.candidate.shared_nodes =
            (0..problem.node_count()).any(|node| slots(node) > UNIT);
    }

    /// Takes the ledger's placement as where every other pack starts.
    pub fn add_origin(&mut self, space: &Space) {
        self.origins[1].copy_from_slice(space.ledger.at);
        self.origin_ranks[1] = Some(space.ledger.rank());
    }

    pub fn origins(&self) -> impl Iterator<Item = (Rank, &[NodeId])> {
        self.origin_ranks
            .iter()
            .zip(&self.origins)
            .filter_map(|(rank, origin)| Some(((*rank)?, &**origin)))
    }

    pub fn in_hand(&self) -> Option<(Rank, &[NodeId])> {
        self.wolf.as_ref().map(|_| (self.annealer.best_rank, &*self.annealer.best))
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
        stop: u64,
    ) -> Step {
        while self.finished < self.lane_packs(budget) && !space.movable().is_empty() {
            if space.ledger.effort >= stop {
                return Step::Running;
            }
            if self.wolf.is_none() {
                self.start_wolf(space, budget);
            }
            if self.anneal(space, budget, stop) == Step::Done {
                self.end_wolf(space, finalists, budget);
            }
        }
        Step::Done
    }

    #[inline(never)]
    fn start_wolf(&mut self, space: &mut Space, budget: &Budget) {
        let number = self.lane + self.finished * self.lanes;
        let central = self.origin_ranks[1].is_some() && number % 2 == 1;
        if self.wolves == 0 {
            self.annealer.rng = Rng::new(self.seed, number);
            self.pack_start_effort = space.ledger.effort;
            self.leaders.clear();
        }
        let guided = self.wolves >= LEADERS as u64;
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
        if guided {
            self.blend(space);
        }
        self.annealer.restart(space);
        self.annealer.price = 4.0 * self.scale;
        let start_progress = self.pack_progress(space, budget);
        let start_temperature = if guided || central || space.warm { WARM } else { HOT };
        self.wolf = Some(Wolf { moves: 0, start_progress, start_temperature });
    }

    /// Moves a random part of the replicas to where one of the leaders has them.
    fn blend(&mut self, space: &mut Space) {
        let rng = &mut self.annealer.rng;
        for at in 0..space.movable().len() {
            let replica = usize::from(space.movable()[at]);
            let Some((_, leader)) = self.leaders.get(rng.below(self.leaders.len())) else { return };
            let (from, to) = (space.ledger.at[replica], leader[replica]);
            if from == to {
                continue;
            }
            let full = !has_room(space, space.problem().graph.op_of(replica), to);
            let displaced = space
                .ledger
                .residents
                .on(to)
                .find(|&other| full && leader[other] != to && space.may_move(other, from));
            space.ledger.shift(replica, to);
            displaced.into_iter().for_each(|other| space.ledger.shift(other, from));
        }
        space.ledger.settle();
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

    /// Sets the temperature and the price. A wolf has cooled when its own moves are spent, or the
    /// pack's budget, whichever comes first.
    fn beat(&mut self, space: &Space, budget: &Budget) -> Step {
        let progress = self.pack_progress(space, budget);
        let Some(wolf) = &mut self.wolf else { return Step::Done };
        let of_the_rest = if wolf.start_progress < 1.0 {
            (progress - wolf.start_progress) / (1.0 - wolf.start_progress)
        } else {
            1.0
        };
        let cooled = of_the_rest.max(wolf.moves as f32 / budget.wolf as f32);
        if cooled >= 1.0 {
            return Step::Done;
        }
        wolf.moves += BEAT;
        let temperature =
            wolf.start_temperature * libm::expf(cooled * libm::logf(COLD / wolf.start_temperature));
        self.annealer.temperature = if cooled < 0.95 { temperature * self.scale } else { 0.0 };
        let factor = if space.ledger.is_feasible() { 0.97 } else { 1.1 };
        self.annealer.price =
            (self.annealer.price * factor).clamp(0.5 * self.scale, 1e6 * self.scale);
        Step::Running
    }

    fn end_wolf(&mut self, space: &Space, finalists: &mut Shortlist, budget: &Budget) {
        self.leaders.offer(self.annealer.best_rank, self.annealer.best);
        finalists.offer(self.annealer.best_rank, self.annealer.best);
        (self.wolf, self.wolves) = (None, self.wolves + 1);
        if self.pack_moves >= budget.per_pack() || self.pack_progress(space, budget) >= 1.0 {
            (self.finished, self.pack_moves, self.wolves) = (self.finished + 1, 0, 0);
        }
    }
}
