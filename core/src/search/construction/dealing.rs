//! Builds the plans that a person would write, by rules that look at no cost.
//!
//! Operators are placed in the order of the graph. Each replica either goes beside a replica of
//! another operator, or is *dealt*: the operator's replicas go to the suitable nodes in turn. Such
//! plans are perfectly even, which a search by small moves hardly reaches among many replicas.

use crate::fixed::UNIT;
use crate::model::graph::{Graph, Op};
use crate::model::network::{CPU, MEMORY, PER_NODE, SLOTS};
use crate::search::space::Space;
use crate::{NodeId, SiteId, Step};

/// A look down the graph follows at most this many streams.
const MAX_LOOKAHEAD: usize = 16;

/// Where an operator goes that no local stream feeds. One that is fed so follows its sender.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    /// It follows its sender too, unless it has more replicas than the sender.
    FollowSenders,
    /// It goes beside the pinned operator that its messages are bound for.
    JoinSinks,
    /// It is dealt.
    SpreadChains,
    /// It fills one node after another, each to this percentage of its CPU.
    PackChains(u8),
}

/// What a node must offer to be dealt a replica. Each is given up once no node offers it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Standard {
    /// The node is at the chosen site, and meets the next standard too.
    AtSite,
    /// The node admits the operators that will follow over local streams, and has room. Where chains
    /// are packed, it has CPU for all of them.
    AdmitsChain,
    /// It has room, and no rule objects.
    HasRoom,
    AdmitsReplica,
}

pub(in crate::search) struct Dealing {
    rule: Rule,
    site: Option<SiteId>,
    standard: Standard,
    is_rushed: bool,
    /// The operator in hand, as a position in the order of the graph.
    position: u16,
    /// The next of its replicas.
    nth: u16,
    /// The next node to be dealt a replica, as a position in the operator's pool.
    cursor: u16,
}

impl Dealing {
    pub(super) fn new(rule: Rule, site: Option<SiteId>) -> Self {
        let standard = Standard::AtSite;
        Self { rule, site, standard, is_rushed: false, position: 0, nth: 0, cursor: 0 }
    }

    pub(super) fn rush(&mut self) {
        self.is_rushed = true;
    }

    #[inline(never)]
    pub(super) fn step(&mut self, space: &mut Space, stop: u64) -> Step {
        let graph = &space.problem().graph;
        while usize::from(self.position) < graph.ops.len() {
            if space.evaluator.effort >= stop {
                return Step::Running;
            }
            if (self.position, self.nth) == (0, 0) {
                charge_placed(space);
                space.recount_terms();
            }
            let op = &graph.ops[graph.ordered(self.position.into())];
            if self.nth == 0 {
                self.begin_operator(space, op);
            }
            let replica = op.replicas().start + usize::from(self.nth);
            space.evaluator.effort += 1 + graph.incoming(op).len() as u64;
            if space.evaluator.at[replica] == NodeId::NONE {
                let fits = |&node: &NodeId| {
                    space.problem().admits(op, node) && has_room(space, replica, node)
                };
                let beside = self.companion(space, op).filter(fits);
                space.evaluator.at[replica] = beside.unwrap_or_else(|| self.deal(space, replica));
                charge(space, replica);
                space.count_placed(replica);
            }
            self.nth = (self.nth + 1) % op.replica_count;
            self.position += u16::from(self.nth == 0);
        }
        space.evaluator.recount();
        Step::Done
    }

    fn begin_operator(&mut self, space: &Space, op: &Op) {
        let problem = space.problem();
        let site = self.site.filter(|_| op.pin_count == 0);
        self.standard = if site.is_some() { Standard::AtSite } else { Standard::AdmitsChain };
        // Operators that go round all the nodes start alike, so that their replicas meet. Smaller
        // operators go on where the last one stopped, or they would all crowd the first nodes.
        let members = site.map(|site| problem.network.sites[site.index()].members as usize);
        if self.fill().is_some() || op.replicas().len() >= members.unwrap_or(problem.pool_size(op))
        {
            self.cursor = 0;
        }
    }

    /// The node of the replica that the one in hand should be beside, if there is one.
    fn companion(&self, space: &Space, op: &Op) -> Option<NodeId> {
        let (problem, nth) = (space.problem(), usize::from(self.nth));
        let graph = &problem.graph;
        let edge = graph.incoming_data(op).max_by_key(|edge| (edge.is_local(), edge.share))?;
        let senders = graph.sender(edge).replicas();
        let follows = self.rule == Rule::FollowSenders && op.replicas().len() <= senders.len();
        // Several replicas on a list of nodes are meant to be spread over the list.
        let is_spread = op.pin_count > 1 && op.replica_count > 1;
        if edge.is_local() || follows && !is_spread {
            return Some(space.evaluator.at[senders.start + nth % senders.len()]);
        }
        if self.rule != Rule::JoinSinks || is_spread {
            return None;
        }
        let pins = downstream(graph, op, false)
            .map(|later| graph.pins_of(later))
            .find(|pins| !pins.is_empty())?;
        Some(NodeId(pins[nth % pins.len()].node.into()))
    }

    /// The percentage of a node's CPU that it packs, unless it spreads or has had to give that up.
    fn fill(&self) -> Option<u8> {
        match self.rule {
            Rule::PackChains(percent) if self.standard <= Standard::AdmitsChain => Some(percent),
            _ => None,
        }
    }

    fn deal(&mut self, space: &mut Space, replica: usize) -> NodeId {
        let problem = space.problem();
        let op = problem.graph.op_of(replica);
        let chain = downstream(&problem.graph, op, true).chain([op]);
        let cpu = chain.map(|op| problem.graph.at_best(op, op.cpu + op.upkeep)).sum::<u64>();
        let cpu = (cpu / u64::from(op.replica_count)) as i64;
        let (pins, pool) = (problem.graph.pins_of(op), problem.pool_size(op));
        if self.is_rushed {
            self.standard = Standard::AdmitsReplica;
        }
        loop {
            for _ in 0..pool {
                let position = usize::from(self.cursor) % pool;
                let node =
                    pins.get(position).map_or(NodeId::at(position), |pin| NodeId(pin.node.into()));
                self.cursor = position as u16 + 1;
                space.evaluator.effort += 1;
                let (loads, cores) = (&space.evaluator.loads, node.index() * PER_NODE + CPU);
                let has_cpu = |percent| {
                    loads.load[cores] + cpu <= loads.limit(cores, CPU) / 100 * i64::from(percent)
                };
                if self.fill().is_none_or(has_cpu) && self.suits(space, replica, node) {
                    self.cursor -= u16::from(self.fill().is_some());
                    space.evaluator.loads.charge(cores, CPU, cpu);
                    return node;
                }
            }
            // Every operator has a node that admits it, so the last standard is always met.
            self.standard = match self.standard {
                Standard::AtSite => Standard::AdmitsChain,
                Standard::AdmitsChain => Standard::HasRoom,
                Standard::HasRoom | Standard::AdmitsReplica => Standard::AdmitsReplica,
            };
        }
    }

    fn suits(&self, space: &Space, replica: usize, node: NodeId) -> bool {
        let problem = space.problem();
        let op = problem.graph.op_of(replica);
        let site = SiteId(problem.network.node(node).site.into());
        let admits_chain =
            || downstream(&problem.graph, op, true).all(|later| problem.admits(later, node));
        (self.standard > Standard::AtSite || self.site == Some(site))
            && problem.admits(op, node)
            && (self.standard > Standard::HasRoom || has_room(space, replica, node))
            && (self.standard > Standard::AdmitsChain || admits_chain())
    }
}

/// The operators after `op`, along the weightiest streams or the weightiest local ones.
fn downstream<'g>(graph: &'g Graph, op: &'g Op, only_local: bool) -> impl Iterator<Item = &'g Op> {
    let next = move |op: &&Op| {
        let edges =
            graph.outgoing_data(op).iter().take(MAX_LOOKAHEAD).map(|&stream| graph.edge(stream));
        let weightiest =
            edges.filter(|edge| edge.is_local() || !only_local).max_by_key(|edge| edge.share);
        weightiest.map(|edge| graph.receiver(edge))
    };
    core::iter::successors(next(&op), next).take(MAX_LOOKAHEAD)
}

/// What a replica takes of the two resources that its neighbours' places do not change.
fn needs(op: &Op) -> [(usize, i64); 2] {
    [(MEMORY, op.memory as i64), (SLOTS, if op.is_external() { 0 } else { UNIT })]
}

fn has_room(space: &Space, replica: usize, node: NodeId) -> bool {
    let (loads, op) = (&space.evaluator.loads, space.problem().graph.op_of(replica));
    space.objections(replica, node).hard == 0
        && needs(op).iter().all(|&(kind, amount)| {
            let resource = node.index() * PER_NODE + kind;
            loads.load[resource] + amount <= loads.limit(resource, kind)
        })
}

fn charge(space: &mut Space, replica: usize) {
    let first = space.evaluator.at[replica].index() * PER_NODE;
    for (kind, amount) in needs(space.problem().graph.op_of(replica)) {
        space.evaluator.loads.charge(first + kind, kind, amount);
    }
}

fn charge_placed(space: &mut Space) {
    space.evaluator.loads.clear();
    for replica in 0..space.problem().replica_count() {
        if space.evaluator.at[replica] != NodeId::NONE {
            charge(space, replica);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::{Draft, Vec};
    use crate::spec::Grouping::*;

    fn build(draft: &Draft, rule: Rule, site: Option<u32>) -> Vec<u32> {
        let problem = draft.build(Model::Queued);
        let mut space = Space::for_test(&problem, &[]);
        assert_eq!(Dealing::new(rule, site.map(SiteId)).step(&mut space, u64::MAX), Step::Done);
        space.evaluator.at.iter().map(|node| node.0).collect()
    }

    #[test]
    fn operators_follow_their_senders() {
        let mut draft = Draft::pipeline(6, 1, 2, &[Fields, Shuffle]);
        draft.pins.extend([(0, 3), (0, 5)]);
        assert_eq!(build(&draft, Rule::FollowSenders, None), [3, 5, 3, 5, 3, 5]);
    }

    #[test]
    fn operators_after_a_keyed_stream_join_their_sink() {
        let mut draft = Draft::pipeline(6, 1, 2, &[LocalOrShuffle, Fields, Shuffle]);
        draft.pins.extend([(0, 3), (0, 5), (3, 1)]);
        assert_eq!(build(&draft, Rule::JoinSinks, None), [3, 5, 3, 5, 1, 1, 1, 1]);
    }

    #[test]
    fn chains_are_dealt_over_the_nodes_of_a_site_that_admit_them_whole() {
        let mut draft = Draft::pipeline(8, 2, 4, &[LocalOrShuffle, Fields]);
        draft.pins.extend([(1, 0), (1, 3), (1, 7)]);
        assert_eq!(
            build(&draft, Rule::SpreadChains, Some(1)),
            [3, 7, 3, 7, 3, 7, 3, 7, 1, 3, 5, 7]
        );
    }

    #[test]
    fn chains_are_packed_onto_as_few_nodes_as_their_work_allows() {
        let mut draft = Draft::pipeline(4, 1, 6, &[LocalOrShuffle]);
        let problem = draft.build(Model::Queued);
        let each =
            problem.graph.ops.iter().map(|op| op.cpu as f64 / UNIT as f64).sum::<f64>() / 6.0;
        draft.nodes.iter_mut().for_each(|node| (node.mips, node.cores) = (5.0 * each, 1));
        assert_eq!(build(&draft, Rule::PackChains(62), None), [0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1]);
    }

    #[test]
    fn a_full_site_overflows_to_the_others() {
        let mut draft = Draft::pipeline(4, 2, 3, &[]);
        draft.nodes.iter_mut().for_each(|node| node.max_operators = Some(1));
        assert_eq!(build(&draft, Rule::SpreadChains, Some(1)), [1, 3, 0]);
    }
}
