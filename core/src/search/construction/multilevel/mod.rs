//! A multilevel start for large graphs (Karypis and Kumar, 1998).
//!
//! It merges replicas into ever larger clusters along the heaviest streams, and places the coarsest
//! clusters. It then undoes the levels one by one, and at each level it moves whole clusters. That is
//! one *V-cycle*. Further V-cycles merge only replicas that share a node (Walshaw, 2004), so they
//! start from the plan in hand. They accept some moves for the worse, and fewer in each V-cycle.

mod cluster;
mod hierarchy;
mod refinement;
mod targets;

use crate::arena::Arena;
use crate::model::network::PER_NODE;
use crate::rng::Rng;
use crate::search::options::Options;
use crate::search::space::Space;
use crate::{NodeId, Problem, Step};
use cluster::{Cluster, own_demand};
use hierarchy::Hierarchy;
use refinement::Refiner;
use targets::Targets;

/// Smaller graphs are annealed well in little time.
const MIN_OPERATORS: usize = 500;
/// Clusters follow streams between single replicas. Many replicas are better dealt out.
const MAX_MEAN_REPLICAS: usize = 2;
/// Each level at most doubles a cluster, so the coarsest have up to 32 replicas.
const LEVELS: u8 = 5;
/// A cluster is first placed on the best of so many nodes, or of up to so many while none has room.
const PLACING_TRIES: (usize, usize) = (32, 512);
/// There is one V-cycle for so many of the moves that the search may make for each replica.
const MOVES_PER_CYCLE: u64 = 500;
const CYCLES: (u64, u64) = (3, 20);
/// It ends after this much effort for each replica. Only dear terms, such as deadlines, take it there.
const MAX_EFFORT: u32 = 6_000;
/// The most that it takes of a time limit.
const MAX_CLOCK: f32 = 0.4;
/// Annealing needs this many moves for each replica to match it from a greedy start.
const MOVES_TO_MATCH: u64 = 1_000;
/// If the V-cycles took this much of a time limit, the rest is too short for that many moves.
const CLOCK_TO_MATCH: f32 = 0.15;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Begin,
    Coarsen,
    Place,
    Refine,
    Done,
}

/// How far it has come. Its tables are in memory that each step is lent.
pub(in crate::search) struct Multilevel {
    stage: Stage,
    level: u8,
    is_rushed: bool,
    /// The next replica to be visited at this stage and level.
    cursor: u16,
    /// The V-cycles that are finished, and how many there may be.
    cycle: u16,
    cycles: u16,
    /// The fraction of the search's time that has passed.
    clock: f32,
    has_few_moves: bool,
    /// The low bits of the evaluator's effort as it began.
    began: u32,
    refiner: Refiner,
}

struct Tables<'m> {
    hierarchy: Hierarchy<'m>,
    targets: Targets<'m>,
}

impl<'m> Tables<'m> {
    fn carve(arena: &mut Arena<'m>, problem: &Problem) -> Self {
        Self {
            hierarchy: Hierarchy::carve(arena, problem),
            targets: Targets::carve(arena, problem),
        }
    }
}

impl Multilevel {
    /// Whether a search of this problem, or of its variants with fewer replicas, has such a start.
    fn suits(problem: &Problem, options: &Options) -> bool {
        options.has_tables()
            && options.anneals()
            && problem.operator_count() >= MIN_OPERATORS
            && problem.replica_count() <= MAX_MEAN_REPLICAS * problem.operator_count()
            && !(0..problem.node_count()).all(|node| problem.holds_only_one(NodeId::at(node)))
    }

    /// The length of the memory for its tables, which is zero unless it suits the problem.
    pub fn words(problem: &Problem, options: &Options) -> usize {
        if !Self::suits(problem, options) {
            return 0;
        }
        Arena::measure(|arena| Tables::carve(arena, problem))
    }

    /// A start for a search that may make so many moves for each replica.
    pub fn new(moves_each: u64) -> Self {
        Self {
            stage: Stage::Begin,
            level: 0,
            is_rushed: false,
            cursor: 0,
            cycle: 0,
            cycles: (moves_each / MOVES_PER_CYCLE).clamp(CYCLES.0, CYCLES.1) as u16,
            clock: 0.0,
            has_few_moves: moves_each < MOVES_TO_MATCH,
            began: 0,
            refiner: Refiner::default(),
        }
    }

    /// Makes it place the rest without looking, and refine nothing.
    pub fn rush(&mut self) {
        self.is_rushed = true;
    }

    /// Says which fraction of the search's time has passed.
    pub fn hurry(&mut self, clock: f32) {
        self.clock = clock;
        self.is_rushed |= clock >= 1.0;
    }

    /// Whether annealing should only polish its plan. With more time, a hot run does as well.
    pub fn is_time_short(&self) -> bool {
        self.has_few_moves || self.clock > CLOCK_TO_MATCH
    }

    /// Whether every replica is placed, and the evaluator's totals are right.
    pub fn has_plan(&self) -> bool {
        self.cycle > 0 || matches!(self.stage, Stage::Refine | Stage::Done)
    }

    /// `memory` must be the same at each step, and at least [`Self::words`] long.
    #[inline(never)]
    pub fn step(&mut self, space: &mut Space, memory: &mut [u64], seed: u64, stop: u64) -> Step {
        let Tables { mut hierarchy, mut targets } =
            Tables::carve(&mut Arena::new(memory), space.problem());
        while self.stage != Stage::Done && !(self.is_rushed && self.has_plan()) {
            if space.evaluator.effort >= stop {
                return Step::Running;
            }
            let spent = (space.evaluator.effort as u32).wrapping_sub(self.began);
            self.is_rushed |= self.stage != Stage::Begin
                && spent >= MAX_EFFORT * space.problem().replica_count() as u32;
            let cursor = usize::from(self.cursor);
            if self.stage == Stage::Begin || cursor == space.problem().replica_count() {
                self.next_sweep(space, &mut hierarchy, &mut targets);
                continue;
            }
            space.evaluator.effort += 1;
            let visit = [self.cycle, self.stage as u16, self.level.into(), self.cursor];
            let rng =
                || Rng::new(!seed, visit.iter().fold(0, |all, &part| all << 16 | u64::from(part)));
            match self.stage {
                Stage::Coarsen if !self.is_rushed => {
                    hierarchy.find_mate(space, hierarchy.by_share(cursor), self.level, &mut rng());
                }
                Stage::Place => {
                    // The weightiest clusters have the first pick of the nodes.
                    let head = hierarchy.head(hierarchy.by_share(cursor));
                    if let Some(head) =
                        head.filter(|&head| space.evaluator.at[head] == NodeId::NONE)
                    {
                        let cluster = Cluster::new(space, hierarchy.members(head, self.level));
                        self.place(space, &cluster, &targets, &mut rng());
                    }
                }
                Stage::Refine => {
                    if let Some(members) = hierarchy.formed_at(cursor, self.level) {
                        self.refiner.refine(space, members, &targets, self.progress(), &mut rng());
                    }
                }
                _ => {}
            }
            self.cursor += 1;
        }
        Step::Done
    }

    /// Begins the next visit of all replicas.
    fn next_sweep(&mut self, space: &mut Space, hierarchy: &mut Hierarchy, targets: &mut Targets) {
        let problem = space.problem();
        self.cursor = 0;
        (self.stage, self.level) = match self.stage {
            Stage::Begin => {
                self.began = space.evaluator.effort as u32;
                hierarchy.begin(space);
                targets.rank(problem);
                charge_placed(space);
                space.evaluator.effort += (problem.replica_count() + problem.node_count()) as u64;
                (Stage::Coarsen, 1)
            }
            Stage::Coarsen if self.level < LEVELS => (Stage::Coarsen, self.level + 1),
            Stage::Coarsen if self.cycle == 0 => (Stage::Place, self.level),
            Stage::Coarsen => (Stage::Refine, self.level),
            Stage::Place => {
                self.refiner = Refiner::begin(space);
                (Stage::Refine, self.level)
            }
            Stage::Refine if self.level > 0 => (Stage::Refine, self.level - 1),
            Stage::Refine if self.progress() < 1.0 => {
                hierarchy.dissolve();
                self.cycle += 1;
                (Stage::Coarsen, 1)
            }
            Stage::Refine | Stage::Done => (Stage::Done, 0),
        };
    }

    /// By V-cycles or by time, whichever is further along. It is 1 in the last V-cycle.
    fn progress(&self) -> f32 {
        (f32::from(self.cycle + 1) / f32::from(self.cycles)).max(self.clock / MAX_CLOCK)
    }

    /// Puts a cluster on the node with the lowest estimate among some that have room.
    fn place(&self, space: &mut Space, cluster: &Cluster, targets: &Targets, rng: &mut Rng) {
        let problem = space.problem();
        let op = problem.graph.op_of(cluster.head());
        let mut best = None;
        for tried in 0..if self.is_rushed { 0 } else { PLACING_TRIES.1 } {
            let node = match best {
                _ if tried < PLACING_TRIES.0 => targets.draw(space, cluster, rng),
                None => problem.choice_from(op, rng.below(problem.pool_size(op))),
                Some(_) => break,
            };
            space.evaluator.effort += 1;
            if problem.admits(op, node) && cluster.fits(space, node) {
                let estimate = cluster.estimate(space, node);
                best = best.filter(|&(lowest, _)| lowest <= estimate).or(Some((estimate, node)));
            }
        }
        let any = || problem.choice_from(op, rng.below(problem.pool_size(op)));
        let node = best.map(|(_, node)| node).unwrap_or_else(any);
        cluster.members.iter().for_each(|&member| space.evaluator.at[usize::from(member)] = node);
        charge(space, node, cluster.demand_on(node));
    }
}

fn charge(space: &mut Space, node: NodeId, demand: cluster::Demand) {
    for (kind, amount) in demand.into_iter().enumerate() {
        space.evaluator.loads.charge(node.index() * PER_NODE + kind, kind, amount);
    }
}

/// Until every cluster is placed, the loads are only estimates.
fn charge_placed(space: &mut Space) {
    space.evaluator.loads.clear();
    for replica in 0..space.problem().replica_count() {
        let node = space.evaluator.at[replica];
        if node != NodeId::NONE {
            charge(space, node, own_demand(&space.problem().graph, &[replica as u16]));
        }
    }
}

#[cfg(all(test, feature = "tables"))]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::{Draft, Vec, memory};
    use crate::spec::Grouping::Shuffle;

    /// The placement and the score of a chain of 32 operators, on nodes that hold eight each.
    fn build(budget: u64) -> (Vec<NodeId>, crate::eval::Score) {
        let mut draft = Draft::pipeline(6, 1, 1, &[Shuffle; 31]);
        draft.nodes.iter_mut().for_each(|node| node.max_operators = Some(8));
        let problem = draft.build(Model::Thesis);
        let (mut space, mut start) = (Space::for_test(&problem, &[]), Multilevel::new(0));
        let (memory, mut stop) = (memory(256), budget);
        while start.step(&mut space, memory, 1, stop) == Step::Running {
            stop = space.evaluator.effort + budget;
        }
        let score = space.score();
        space.recount();
        assert!(space.score() == score);
        (space.evaluator.at.to_vec(), score)
    }

    #[test]
    fn a_chain_is_cut_at_most_once_more_than_it_must_be() {
        let (placement, score) = build(1 << 40);
        assert!(score.is_feasible());
        let cuts = placement.windows(2).filter(|pair| pair[0] != pair[1]).count();
        assert!((3..=4).contains(&cuts), "{cuts}");
    }

    #[test]
    fn the_size_of_its_steps_changes_nothing() {
        assert_eq!(build(1).0, build(1 << 40).0);
    }
}
