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

pub use super::policy::{Policy, Wish};
pub use crate::eval::terms::migration::Move;
pub use crate::model::{
    Applicant, admit, check_amount, check_price, check_priority, check_speedup, check_weight,
};
pub use crate::model::{
    Goal, MAX_APPLICATIONS, MAX_RESOURCES, MAX_SCENARIOS, MAX_SPEEDUPS, Power, Rule, Scaled,
    Scenario, Survive,
};
pub use crate::search::{Assessment, Loss, Outcome};

#[doc(hidden)]
pub use super::planning::{Found, Frame, Leg, STEP, Status};

use super::planning::{Course, Searcher};
use crate::arena::Arena;
use crate::model::Subset;
use crate::search::exact::operator_bounds;
use crate::search::{self, Layout};
use crate::spec::{Bounds, Ends};
use crate::wire::Blob;
use crate::{
    Error, Item, Key, NodeId, OperatorId, Optimizer, Options, Problem, Requirements, Simulation,
    SimulationOptions, Summary, Usage,
};

/// Says which fraction of the time allowed has passed. At 1 the planner ends with what it has.
pub type Clock<'c> = &'c dyn Fn() -> f32;

/// Rates are scaled by no less than the inverse of this, and no more than this.
const MAX_GROWTH: f64 = 1e6;

/// How far all rates can be scaled under one plan.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Growth {
    /// The greatest factor that breaks nothing. It is 0 if even the least does, and infinite if none.
    pub factor: f64,
    /// What breaks first.
    pub limit: Option<Usage>,
    /// If that is a standby: the first limit that the standby breaks.
    pub within_standby: Option<Usage>,
}

/// Holds what is asked for, and one plan: the last that it found or was given.
pub struct Planner<'a> {
    pub(crate) asked: Requirements<'a>,
    pub(super) searcher: Searcher,
    /// An operator of an application that is left out has a count of zero.
    pub(crate) layout: Layout<'a>,
    /// For each replica of the layout, where it goes if its node is lost. It is empty without standbys.
    pub(super) standby: &'a mut [NodeId],
    pub(super) applicants: &'a mut [Applicant],
    /// By an application's number, not zero while it is among those that are tried.
    pub(super) is_admitted: &'a mut [u8],
    pub(super) course: Course,
    /// A search, an assessment and a bound take turns in this.
    pub(crate) scratch: &'a mut [u64],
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
        let planner = Self::carve(&mut arena, problem, policy);
        arena.check().map(|()| planner)
    }

    fn carve(arena: &mut Arena<'a>, problem: &'a Problem<'a>, policy: &Policy) -> Self {
        let mut planner = Self::without_scratch(arena, problem, policy);
        let (asked, Searcher { options, messages }) = (&planner.asked, &planner.searcher);
        let scratch = Optimizer::measure(asked, options, *messages, true)
            .max(search::assessment_words(asked))
            .max(operator_bounds::table_words(problem));
        let layout_words = Arena::measure(|arena| Layout::carve(arena, problem));
        let for_subset =
            if policy.applications > 0 { Subset::words(asked) + 4 * layout_words } else { 0 };
        planner.scratch = arena.take_dirty(scratch.saturating_add(for_subset));
        planner
    }

    /// For a caller that gives it whatever memory is left, once the policy has been checked.
    pub(crate) fn without_scratch(
        arena: &mut Arena<'a>,
        problem: &'a Problem<'a>,
        policy: &Policy,
    ) -> Self {
        // Only a percentile is simulated, because callers' buffers have room for messages only then.
        let judge = policy.search.judge && policy.goal.tail().is_some();
        let (options, messages) =
            (Options { lane: 0, lanes: 1, judge, ..policy.search }, policy.messages as usize);
        let asked = Requirements::carve(arena, problem, policy.aim(), policy.room());
        let standby = arena.take(if asked.survives() { problem.replica_count() } else { 0 });
        standby.fill(NodeId::NONE);
        Self {
            asked,
            searcher: Searcher { options, messages },
            layout: Layout::carve(arena, problem),
            standby,
            applicants: arena.take(policy.applications as usize),
            is_admitted: arena.take(policy.applications as usize),
            course: Course::default(),
            scratch: &mut [],
        }
    }

    /// All that it has been told.
    #[doc(hidden)]
    pub fn requirements(&mut self) -> &mut Requirements<'a> {
        &mut self.asked
    }

    /// Sets what is asked of an operator.
    pub fn set_wish(&mut self, operator: OperatorId, wish: &Wish) -> Result<(), Error> {
        let most = self.asked.range(self.asked.check_operator(operator)?)[1];
        wish.check(Item::Operator(operator), most.into())?;
        wish.figures().into_iter().try_for_each(|(key, value)| self.asked.set(operator, key, value))
    }

    /// Gives a value to one of an operator's numeric requirements, by the name of its key in a problem
    /// file, or takes the value away. It reaches keys that a [`Wish`] lacks.
    pub fn set_requirement(
        &mut self,
        operator: OperatorId,
        key: &str,
        value: Option<f64>,
    ) -> Result<(), Error> {
        self.asked.set(operator, Key::named(key).ok_or(Error::Unknown(Item::Options))?, value)
    }

    /// Sets what a node costs for each hour in which it runs anything but external operators.
    pub fn set_node_price(&mut self, node: NodeId, cost_per_hour: f64) -> Result<(), Error> {
        self.asked.set_node_price(node, cost_per_hour)
    }

    /// Sets the watts that a node in use draws with no load and at full CPU, and the most that it may draw.
    pub fn set_node_power(
        &mut self,
        node: NodeId,
        idle_watts: f64,
        busy_watts: Option<f64>,
        max_watts: Option<f64>,
    ) -> Result<(), Error> {
        self.asked
            .set_node_power(node, Power::new(Item::Node(node), idle_watts, busy_watts, max_watts)?)
    }

    /// Sets what a gigabyte costs on a link. The reverse direction follows, unless it was given on its own.
    pub fn set_link_price(&mut self, ends: Ends, cost_per_gb: f64) -> Result<(), Error> {
        self.asked.set_link_price(ends, cost_per_gb)
    }

    /// Sets how much a node has of a counted resource. Those are numbered up to [`Policy::resources`].
    pub fn set_offer(&mut self, node: NodeId, resource: u32, amount: f64) -> Result<(), Error> {
        self.asked.set_offer(node, resource, amount)
    }

    /// Sets how much of a counted resource each replica of an operator takes.
    pub fn set_take(
        &mut self,
        operator: OperatorId,
        resource: u32,
        amount: f64,
    ) -> Result<(), Error> {
        self.asked.set_take(operator, resource, amount)
    }

    /// Adds a scenario in which the plan must hold too, and returns its number. Its `weight` in the goal
    /// is against 1 for the problem as it is stated.
    pub fn add_scenario(&mut self, weight: f64) -> Result<u32, Error> {
        self.asked.add_scenario(weight)
    }

    /// Multiplies a rate or a speed in one scenario.
    pub fn scale(&mut self, scenario: u32, what: Scaled, factor: f64) -> Result<(), Error> {
        self.asked.scale(scenario, what, factor)
    }

    /// Adds an application, and returns its number. A higher `priority` is more important.
    pub fn add_application(&mut self, priority: f64) -> Result<u32, Error> {
        self.asked.add_application(priority)
    }

    /// Makes an operator a part of an application. One that is part of none is always placed.
    pub fn set_application(&mut self, operator: OperatorId, application: u32) -> Result<(), Error> {
        self.asked.set_application(operator, application)
    }

    /// Adds a rule.
    pub fn add_rule(&mut self, rule: Rule) -> Result<(), Error> {
        self.asked.add_rule(rule)
    }

    /// Says where an operator's replicas run now, with [`NodeId::NONE`] for a node that is gone. Once
    /// this has been called, an operator for which it has not is new.
    pub fn set_running(&mut self, operator: OperatorId, nodes: &[NodeId]) -> Result<(), Error> {
        self.asked.set_running(operator, nodes)
    }

    /// Says where the running plan's standbys put an operator's replicas. Those are tried first.
    pub fn set_standby(&mut self, operator: OperatorId, nodes: &[NodeId]) -> Result<(), Error> {
        self.asked.set_standby(operator, nodes)
    }

    /// Makes all that follows suppose a change to the cluster, or none.
    pub fn suppose(&mut self, scenario: Option<Scenario>) -> Result<(), Error> {
        crate::features::FLEETS.require(scenario.is_some())?;
        let before = core::mem::replace(&mut self.asked.scenario, scenario);
        self.assess(|_| ()).inspect_err(|_| self.asked.scenario = before)
    }

    /// Takes a given plan as the one that it holds.
    pub fn adopt(&mut self, counts: &[u32], placement: &[NodeId]) -> Result<(), Error> {
        let (template, best) = (self.asked.template, &mut self.layout);
        if counts.len() != best.counts.len() {
            return Err(Error::BufferTooSmall { needed: best.counts.len() });
        }
        for (index, &count) in counts.iter().enumerate() {
            let [min, max] = self.asked.range(index).map(f64::from);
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
        self.standby.fill(NodeId::NONE);
        Ok(())
    }

    /// Gives the plan that it holds its standbys, in the form of [`Self::standby`].
    pub fn adopt_standby(&mut self, standby: &[NodeId]) -> Result<(), Error> {
        let expected = self.standby().len() as u32;
        if standby.len() != expected as usize {
            return Err(Error::PlacementLength { expected });
        }
        let mut named = standby.iter().filter(|&&node| node != NodeId::NONE);
        named.try_for_each(|&node| self.asked.template.network.check_node(node))?;
        self.standby[..standby.len()].copy_from_slice(standby);
        Ok(())
    }

    /// For each replica of the plan that it holds, where it goes if its node or its site is lost. That is
    /// [`NodeId::NONE`] where the loss is excused. It is empty unless [`Policy::survive`] is set.
    pub fn standby(&self) -> &[NodeId] {
        &self.standby[..self.standby.len().min(self.counts().sum::<u32>() as usize)]
    }

    /// The same for one replica.
    pub(crate) fn standby_of(&self, replica: usize) -> NodeId {
        self.standby.get(replica).copied().unwrap_or(NodeId::NONE)
    }

    /// How many replicas each operator has in the plan that it holds. One whose application is left out
    /// has none.
    pub fn counts(&self) -> impl Iterator<Item = u32> {
        self.layout.counts.iter().map(|&count| count.into())
    }

    /// The nodes of each operator's replicas in that plan.
    #[doc(hidden)]
    pub fn placed(&self) -> impl Iterator<Item = &[NodeId]> {
        self.layout.placed(self.asked.template)
    }

    /// How that plan differs from what runs. A replica that does not run yet starts, and one of an
    /// application that is left out stops.
    pub(crate) fn moves(&self) -> impl Iterator<Item = Move> {
        crate::eval::terms::migration::moves(&self.asked, self.placed())
    }

    /// Lists the limits that it uses and keeps, unless `only_broken`, and then those that it breaks.
    #[doc(hidden)]
    pub fn with_usage<T>(
        &mut self,
        only_broken: bool,
        look: impl FnOnce(&mut dyn Iterator<Item = Usage>) -> T,
    ) -> Result<T, Error> {
        if self.counts().all(|count| count == 0) {
            return Ok(look(&mut core::iter::empty()));
        }
        self.assess(|plan| look(&mut plan.all_usage(only_broken)))
    }

    /// Whether that plan breaks nothing, and its cost.
    #[doc(hidden)]
    pub fn standing(&mut self) -> Result<(bool, f64), Error> {
        if self.counts().all(|count| count == 0) {
            return Ok((false, 0.0));
        }
        self.assess(|plan| (plan.violations().next().is_none(), plan.ledger().cost_ms()))
    }

    /// Writes that plan as [`Ledger::write_plan`](crate::Ledger::write_plan) does.
    #[doc(hidden)]
    pub fn write_plan(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let (is_feasible, cost_ms) = self.standing()?;
        if self.placed().flatten().any(|&node| node == NodeId::NONE) {
            return self.assess(|plan| plan.ledger().write_plan(buffer))?;
        }
        crate::wire::write_plan(buffer, self.placed(), is_feasible, cost_ms)
    }

    /// Simulates that plan, with all spare `memory` for messages.
    #[doc(hidden)]
    pub fn simulate(
        &mut self,
        options: &SimulationOptions,
        memory: &mut [u64],
    ) -> Result<Summary, Error> {
        crate::features::SIMULATOR.require(true)?;
        self.assess(|plan| {
            let evaluator = &plan.ledger().0;
            Simulation::new(evaluator.problem, evaluator.placement(), options, memory)?.run()
        })?
    }

    /// Looks at the plan that it holds. What `look` changes is forgotten. If applications are left out, the
    /// [`Assessment::ledger`] numbers operators and streams among those that are admitted.
    pub fn assess<T>(&mut self, look: impl FnOnce(&mut Assessment) -> T) -> Result<T, Error> {
        self.assess_scaled(1.0, look)
    }

    /// How far all rates can grow, or must shrink, for the plan that it holds to break nothing.
    pub fn growth(&mut self) -> Growth {
        let (factor, broken_at, limit) = self.bisect_rates();
        let within = |plan: &mut Assessment| {
            let mut first = None;
            plan.each_loss(|loss, plan| {
                if loss.has_standby && limit.is_some_and(|limit| limit.subject == loss.subject) {
                    first = plan.violations().next();
                }
            });
            first
        };
        let is_standby = limit.is_some_and(|limit| limit.resource == crate::Resource::Standby);
        let within_standby = is_standby.then(|| self.assess_scaled(broken_at, within).ok()?);
        Growth { factor, limit, within_standby: within_standby.flatten() }
    }

    /// The greatest factor that breaks nothing, one just past it, and what breaks there.
    fn bisect_rates(&mut self) -> (f64, f64, Option<Usage>) {
        let mut first_broken = |factor: f64| {
            // Rates too extreme to compute break the plan, though at no limit that has a name.
            let first = |plan: &mut Assessment| plan.violations().next().map(Some);
            self.assess_scaled(factor, first).unwrap_or(Some(None))
        };
        let (mut low, mut high) =
            if first_broken(1.0).is_some() { (1.0 / MAX_GROWTH, 1.0) } else { (1.0, MAX_GROWTH) };
        match (first_broken(low), first_broken(high)) {
            (_, None) => (f64::INFINITY, high, None),
            (Some(_), Some(limit)) => (0.0, high, limit),
            (None, Some(mut limit)) => {
                while high > low * (1.0 + 1e-5) {
                    let middle = libm::sqrt(low * high);
                    match first_broken(middle) {
                        Some(broken) => (high, limit) = (middle, broken),
                        None => low = middle,
                    }
                }
                (low, high, limit)
            }
        }
    }

    /// No plan meets a deadline for this operator that is shorter.
    pub fn earliest_finish_ms(&mut self, operator: OperatorId) -> Result<f64, Error> {
        let index = self.asked.check_operator(operator)?;
        let mut finishes = operator_bounds::earliest_finishes_ms(
            self.asked.template,
            &|one| one == index,
            self.scratch,
        );
        Ok(finishes.nth(index).unwrap_or_default())
    }

    /// The same for every operator in turn, in one pass over the graph.
    #[doc(hidden)]
    pub fn earliest_finishes_ms(&mut self) -> impl Iterator<Item = f64> {
        operator_bounds::earliest_finishes_ms(self.asked.template, &|_| true, self.scratch)
    }

    /// The fewest replicas that could keep up with an operator's work, if any number could.
    pub fn fewest_replicas(&self, operator: OperatorId) -> Result<Option<u32>, Error> {
        let op = &self.asked.template.graph.ops[self.asked.check_operator(operator)?];
        Ok(operator_bounds::fewest_replicas(self.asked.template, op, 1.0 - self.asked.aim.headroom))
    }
}

impl Blob<'_> {
    /// Makes room in a policy for all that [`Self::instruct`] will add.
    pub fn make_room(&self, policy: &mut Policy) -> Result<(), Error> {
        let room = self.room()?;
        (policy.rules, policy.resources) = (policy.rules.max(room.rules), room.resources);
        (policy.scenarios, policy.factors, policy.applications) =
            (room.scenarios, room.factors, room.applications);
        Ok(())
    }

    /// Tells a planner of the problem that it holds all its wishes, prices and rules.
    pub fn instruct(&self, planner: &mut Planner) -> Result<(), Error> {
        self.require(&mut planner.asked)
    }
}
