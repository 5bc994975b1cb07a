//! Plans that are asked for more than a low mean: replica counts, other goals, rules, deadlines,
//! headroom, and few moves away from a running plan.
//!
//! A [`Planner`] takes a [`Problem`] in which each operator has the most replicas that it may have.
//! A plan is then a count for each operator, and a placement of that many replicas.
//!
//! ```
//! use edgedag_core::planner::{Planner, Policy, Wish};
//! use edgedag_core::spec::{Node, Operator, Stream};
//! use edgedag_core::{Builder, Model, Sizes};
//!
//! let mut sizes = Sizes::new(1, 2, 1);
//! sizes.extra_replicas = 7;
//! let mut tables = vec![0; sizes.problem_words()?];
//! let mut builder = Builder::new(sizes, &mut tables)?;
//! let (mut server, mut detect) = (Node::new(1_000.0, 100.0, 100.0), Operator::new(25.0, 0.0));
//! (server.cores, detect.replicas) = (8, 8);
//! builder.add_node(&server)?;
//! let camera = builder.add_operator(&Operator::source(100.0, 0.0))?;
//! let detect = builder.add_operator(&detect)?;
//! builder.add_stream(&Stream::new(camera, detect))?;
//! let problem = builder.finish(Model::Thesis)?;
//!
//! let (policy, mut wish) = (Policy::default(), Wish::default());
//! let mut memory = vec![0; Planner::words(&problem, &policy)];
//! let mut planner = Planner::new(&problem, &policy, &mut memory)?;
//! wish.min_replicas = Some(1);
//! planner.set_wish(detect, &wish)?;
//! assert!(planner.plan(&|| 0.0)?.verdict.is_feasible());
//! assert!(planner.counts().eq([1, 3]));
//! # Ok::<(), edgedag_core::Error>(())
//! ```

mod aims;
mod assessment;
mod bench;
mod bounds;
mod campaign;
mod layout;
mod pending;
mod refine;
mod rules;
mod score;
mod timing;
mod upheaval;

pub use crate::model::variant::Scenario;
pub use aims::{Goal, Policy, Rule, Wish, check_price};
pub use assessment::Assessment;
pub use upheaval::Move;

use crate::arena::Arena;
use crate::spec::{Bounds, Ends};
use crate::{Error, Item, NodeId, OperatorId, Problem, Usage, Verdict};
use aims::{Aims, RuleRecord};
use bench::{Bench, Start};
use campaign::Campaign;
use layout::Layout;

/// Says which fraction of the time allowed has passed. At 1 the planner ends with what it has.
pub type Clock<'c> = &'c dyn Fn() -> f32;

/// Rates are scaled by no less than the inverse of this, and no more than this.
const MAX_GROWTH: f64 = 1e6;

/// What is known about the plan that a [`Planner`] has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// `Optimal` is about the goal, over all counts and placements.
    pub verdict: Verdict,
    /// The goal's figure.
    pub value: f64,
    /// The same with only the forced moves made, if a plan runs and that breaks no limit.
    pub value_before: Option<f64>,
    /// No feasible plan has a lower cost. It is known where counts, weights and limits are the problem's own.
    pub lower_bound_ms: Option<f64>,
    /// Moves and whole placements priced.
    pub evaluations: u64,
}

/// How far all rates can be scaled under one plan.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Growth {
    /// The greatest factor that breaks nothing. It is 0 if even the least does, and infinite if none.
    pub factor: f64,
    /// What breaks first.
    pub limit: Option<Usage>,
}

/// Holds what is asked for, and one plan: the last that it found or was given.
pub struct Planner<'a> {
    aims: Aims<'a>,
    bench: Bench<'a>,
    layouts: [Layout<'a>; 3],
}

impl<'a> Planner<'a> {
    /// The length of the memory that [`Planner::new`] needs.
    pub fn words(problem: &Problem, policy: &Policy) -> usize {
        Arena::measure(|arena| Planner::carve(arena, problem, policy))
    }

    /// Starts with no wishes, prices or rules, and with all replicas placed greedily.
    pub fn new(
        problem: &'a Problem<'a>,
        policy: &Policy,
        memory: &'a mut [u64],
    ) -> Result<Self, Error> {
        policy.check(problem)?;
        let mut arena = Arena::new(memory);
        let mut planner = Self::carve(&mut arena, problem, policy);
        arena.check()?;
        let [best, ..] = &mut planner.layouts;
        best.counts
            .iter_mut()
            .zip(problem.graph.ops.iter())
            .for_each(|(count, op)| *count = op.replica_count);
        best.slots.fill(NodeId::NONE);
        Ok(planner)
    }

    fn carve(arena: &mut Arena<'a>, problem: &'a Problem<'a>, policy: &Policy) -> Self {
        let aims = Aims::carve(arena, problem, policy);
        let layouts = core::array::from_fn(|_| Layout::carve(arena, problem));
        Self { bench: Bench::carve(arena, &aims), aims, layouts }
    }

    fn check_operator(&self, id: OperatorId) -> Result<usize, Error> {
        self.aims
            .template
            .replicas_of(id)
            .map(|_| id.index())
            .ok_or(Error::Unknown(Item::Operator(id)))
    }

    /// Sets what is asked of an operator.
    pub fn set_wish(&mut self, operator: OperatorId, wish: &Wish) -> Result<(), Error> {
        let index = self.check_operator(operator)?;
        let most = self.aims.range(index)[1];
        wish.check(Item::Operator(operator), most.into())?;
        let record = &mut self.aims.wishes[index];
        (record.min_replicas, record.min_sites) =
            (wish.min_replicas.map_or(most, |min| min as u16), wish.min_sites as u16);
        (record.state_mb, record.priority) = (wish.state_mb, wish.priority as f32);
        record.deadline_ms = wish.deadline_ms.unwrap_or(0.0);
        record.max_pending = wish.max_pending.unwrap_or(0.0);
        Ok(())
    }

    /// Sets what a node costs for each hour in which it runs anything but external operators.
    pub fn set_node_price(&mut self, node: NodeId, cost_per_hour: f64) -> Result<(), Error> {
        self.aims
            .template
            .network
            .check_node(node)
            .and(check_price(Item::Node(node), cost_per_hour))?;
        self.aims.node_prices[node.index()] = cost_per_hour;
        Ok(())
    }

    /// Sets what a gigabyte costs on a link. The reverse direction follows, unless it was given on its own.
    pub fn set_link_price(&mut self, ends: Ends, cost_per_gb: f64) -> Result<(), Error> {
        let hops = self.aims.template.network.hops_of(ends)?;
        check_price(Item::Options, cost_per_gb)?;
        hops.into_iter().flatten().for_each(|hop| self.aims.hop_prices[hop] = cost_per_gb);
        Ok(())
    }

    /// Adds a rule.
    pub fn add_rule(&mut self, rule: Rule) -> Result<(), Error> {
        let [one, other] = rule.operators();
        let operators = [self.check_operator(one)? as u16, self.check_operator(other)? as u16];
        if rule == Rule::Together(one, one) {
            return Err(Error::SelfLoop(Item::Operator(one)));
        }
        let full = Error::TooMany { what: "rules", limit: self.aims.policy.rules };
        *self.aims.rules.get_mut(self.aims.rule_count).ok_or(full)? =
            RuleRecord { operators, resource: rule.resource() as u16 };
        self.aims.rule_count += 1;
        if matches!(rule, Rule::SameWorker(..)) {
            self.aims.join_groups(one.index(), other.index());
        }
        Ok(())
    }

    /// Says where an operator's replicas run now, with [`NodeId::NONE`] for a node that is gone. Once
    /// this has been called, an operator for which it has not is new.
    pub fn set_running(&mut self, operator: OperatorId, nodes: &[NodeId]) -> Result<(), Error> {
        let (index, template) = (self.check_operator(operator)?, self.aims.template);
        nodes
            .iter()
            .filter(|&&node| node != NodeId::NONE)
            .try_for_each(|&node| template.network.check_node(node))?;
        for (nth, slot) in
            self.aims.running[template.graph.ops[index].replicas()].iter_mut().enumerate()
        {
            *slot = nodes.get(nth).copied().unwrap_or(NodeId::NONE);
        }
        (self.aims.wishes[index].running, self.aims.is_running) = (nodes.len() as u32, true);
        Ok(())
    }

    /// Makes all that follows suppose a change to the cluster, or none.
    pub fn suppose(&mut self, scenario: Option<Scenario>) -> Result<(), Error> {
        let before = core::mem::replace(&mut self.aims.scenario, scenario);
        self.assess(|_| ()).inspect_err(|_| self.aims.scenario = before)
    }

    /// Searches for the best plan, which it then holds. If none is feasible, it is the least bad.
    /// With a clock that stays at 0, the result depends only on what was asked.
    pub fn plan(&mut self, clock: Clock) -> Result<Outcome, Error> {
        let Self { aims, bench, layouts: [best, trial, kept] } = self;
        Campaign { aims, bench, best, trial, kept, clock, proof: None, exhaustive: false }.conduct()
    }

    /// Takes a given plan as the one that it holds.
    pub fn adopt(&mut self, counts: &[u32], placement: &[NodeId]) -> Result<(), Error> {
        let (template, [best, ..]) = (self.aims.template, &mut self.layouts);
        if counts.len() != best.counts.len() {
            return Err(Error::BufferTooSmall { needed: best.counts.len() });
        }
        for (index, &count) in counts.iter().enumerate() {
            let [min, max] = self.aims.range(index).map(f64::from);
            Bounds(min, max).check(
                Item::Operator(OperatorId::at(index)),
                "replicas",
                count.into(),
            )?;
        }
        let expected = counts.iter().sum();
        if placement.len() != expected as usize {
            return Err(Error::PlacementLength { expected });
        }
        placement.iter().try_for_each(|&node| template.network.check_node(node))?;
        best.counts.iter_mut().zip(counts).for_each(|(slot, &count)| *slot = count as u16);
        best.set_placement(template, placement);
        Ok(())
    }

    /// How many replicas each operator has in the plan that it holds.
    pub fn counts(&self) -> impl Iterator<Item = u32> {
        self.layouts[0].counts.iter().map(|&count| count.into())
    }

    /// Looks at the plan that it holds. What `look` changes is forgotten.
    pub fn assess<T>(&mut self, look: impl FnOnce(&mut Assessment) -> T) -> Result<T, Error> {
        self.bench.with(&self.aims, &self.layouts[0], Start::Given, |plan, _, _, _| {
            plan.time_deadlines();
            look(plan)
        })
    }

    /// How far all rates can grow, or must shrink, for the plan that it holds to break nothing.
    pub fn growth(&mut self) -> Growth {
        let mut first_broken = |factor: f64| {
            self.bench.rate_factor = factor;
            // Rates too extreme to compute break the plan, though at no limit that has a name.
            self.assess(|plan| plan.violations().next().map(Some)).unwrap_or(Some(None))
        };
        let (mut low, mut high) =
            if first_broken(1.0).is_some() { (1.0 / MAX_GROWTH, 1.0) } else { (1.0, MAX_GROWTH) };
        let growth = match (first_broken(low), first_broken(high)) {
            (_, None) => Growth { factor: f64::INFINITY, limit: None },
            (Some(_), Some(limit)) => Growth { factor: 0.0, limit },
            (None, Some(mut limit)) => {
                while high > low * (1.0 + 1e-5) {
                    let middle = libm::sqrt(low * high);
                    match first_broken(middle) {
                        Some(broken) => (high, limit) = (middle, broken),
                        None => low = middle,
                    }
                }
                Growth { factor: low, limit }
            }
        };
        self.bench.rate_factor = 1.0;
        growth
    }

    /// No plan meets a deadline for this operator that is shorter.
    pub fn earliest_finish_ms(&mut self, operator: OperatorId) -> Result<f64, Error> {
        Ok(bounds::earliest_finish_ms(
            self.aims.template,
            self.check_operator(operator)?,
            self.bench.scratch(),
        ))
    }

    /// The fewest replicas that could keep up with an operator's work, if any number could.
    pub fn fewest_replicas(&self, operator: OperatorId) -> Result<Option<u32>, Error> {
        let op = &self.aims.template.graph.ops[self.check_operator(operator)?];
        Ok(bounds::fewest_replicas(self.aims.template, op, 1.0 - self.aims.policy.headroom))
    }
}
