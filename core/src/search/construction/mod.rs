//! First placements, from which annealing starts.

mod dealing;
pub(super) mod greedy;
pub(super) mod multilevel;
mod sites;

use super::options::{HAS_TABLES, Options};
use super::space::Space;
use crate::Step;
use crate::model::graph::Op;
use dealing::{Dealing, Rule};
use greedy::Greedy;
use multilevel::Multilevel;

/// Places each replica whose node is [`NodeId::NONE`](crate::NodeId::NONE), and leaves the others
/// where they are. Once it is done, the evaluator has been recounted.
pub(super) enum Construction {
    Greedy(Greedy),
    Dealing(Dealing),
    Multilevel(Multilevel),
}

impl Construction {
    /// The constructions that suit the problem, numbered from zero without gaps. The first is the
    /// plain greedy one. The list does not depend on the placement. A compact search has only the
    /// greedy ones, since the code of the others would not fit a firmware's flash.
    #[inline(never)]
    pub fn nth(space: &Space, options: &Options, n: usize) -> Option<Self> {
        let Some(n) = n.checked_sub(1) else { return Some(Self::Greedy(Greedy::new(None))) };
        let problem = space.problem();
        let strongest = sites::of_strongest_node(problem);
        // Small moves seldom carry a whole application to another site, even where it belongs there.
        if n == 0 && strongest.is_some() {
            return Some(Self::Greedy(Greedy::new(strongest)));
        }
        if !options.has_tables() {
            return None;
        }
        let of_sources = sites::of_weightiest(problem, Op::is_source).or(strongest);
        let sites =
            [of_sources, sites::of_weightiest(problem, Op::is_sink).or(strongest), strongest];
        let has_pinned_sink = problem.graph.ops.iter().any(|op| op.is_sink() && op.pin_count > 0);
        let is_replicated = problem.graph.is_replicated();
        let is_new = |nth: usize| is_replicated && !sites[..nth].contains(&sites[nth]);
        let has_other_sites =
            is_replicated && strongest.is_some() && problem.network.sites.len() > 1;
        // Where the goal is not the cost it may be to use few nodes, as far as deadlines allow.
        let packs = is_replicated && !space.is_above_cost();
        let dealings = [
            (true, Rule::FollowSenders, of_sources),
            (has_pinned_sink, Rule::JoinSinks, of_sources),
            (is_new(0), Rule::SpreadChains, sites[0]),
            (is_new(1), Rule::SpreadChains, sites[1]),
            (is_new(2), Rule::SpreadChains, sites[2]),
            (has_other_sites, Rule::SpreadChains, None),
            (packs, Rule::PackChains(92), None),
            (packs, Rule::PackChains(77), None),
            (packs, Rule::PackChains(62), None),
            (packs, Rule::PackChains(42), None),
        ];
        let mut suitable = dealings.iter().filter(|(suits, ..)| *suits);
        let &(_, rule, site) = suitable.nth(n - usize::from(strongest.is_some()))?;
        Some(Self::Dealing(Dealing::new(rule, site)))
    }

    /// Works until it is done, or the evaluator's effort reaches `stop`. Only a multilevel start
    /// uses `memory`.
    pub fn step(
        &mut self,
        space: &mut Space,
        options: &Options,
        memory: &mut [u64],
        stop: u64,
    ) -> Step {
        match self {
            Self::Greedy(greedy) => greedy.step(space, options, stop),
            Self::Dealing(dealing) if HAS_TABLES => dealing.step(space, stop),
            Self::Multilevel(multilevel) if HAS_TABLES => {
                multilevel.step(space, memory, options.seed, stop)
            }
            Self::Dealing(_) | Self::Multilevel(_) => Step::Done,
        }
    }

    /// The multilevel start, if that is what this is.
    #[inline(always)]
    pub fn multilevel(&mut self) -> Option<&mut Multilevel> {
        match self {
            Self::Multilevel(multilevel) if HAS_TABLES => Some(multilevel),
            _ => None,
        }
    }

    /// Makes it place the rest without looking.
    pub fn rush(&mut self) {
        match self {
            Self::Greedy(greedy) => greedy.rush(),
            Self::Dealing(dealing) => dealing.rush(),
            Self::Multilevel(multilevel) => multilevel.rush(),
        }
    }
}

#[cfg(all(test, feature = "tables"))]
mod tests {
    use super::*;
    use crate::fixtures::{Draft, Vec};
    use crate::spec::Grouping::*;
    use crate::{Model, NodeId};

    #[test]
    fn each_keeps_placed_replicas_and_pins_whatever_the_size_of_its_steps() {
        let mut draft = Draft::pipeline(12, 3, 6, &[LocalOrShuffle, Fields, Shuffle]);
        draft.pins.extend([(0, 1), (0, 4), (3, 0), (3, 3)]);
        let problem = draft.build(Model::Queued);
        let build = |n: usize, budget: u64, is_rushed: bool| -> Option<Vec<NodeId>> {
            let mut space = Space::for_test(&problem, &[]);
            space.evaluator.at[8] = NodeId(11);
            let mut construction = Construction::nth(&space, &Options::default(), n)?;
            if is_rushed {
                construction.rush();
            }
            let mut stop = budget;
            while construction.step(&mut space, &Options::default(), &mut [], stop) == Step::Running
            {
                stop = space.evaluator.effort + budget;
            }
            let placement = space.evaluator.at.to_vec();
            assert_eq!(placement[8], NodeId(11));
            for (replica, &node) in placement.iter().enumerate() {
                assert!(problem.permits(problem.graph.op_of(replica), node));
            }
            Some(placement)
        };
        for n in 0..8 {
            assert_eq!(build(n, 1, false).unwrap(), build(n, 1 << 40, false).unwrap());
            build(n, 1, true).unwrap();
        }
        assert!(build(8, 1, false).is_none());
    }
}
