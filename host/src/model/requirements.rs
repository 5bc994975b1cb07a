//! What a document asks beyond its limits: ranges, deadlines, prices and rules, and where they
//! contradict each other.

use crate::model::compile::{Specs, explain};
use crate::model::diagnostic::{Diagnostic, quoted};
use crate::model::document::{Document, Replicas};
use crate::model::names::{Faults, Names};
use crate::model::outage::Outage;
use crate::model::resources::Resources;
use crate::model::scenarios::Scenario;
use edgedag_core::planner::{Policy, Power, Rule, check_price};
use edgedag_core::{self as core, Item, Key, NodeId, OperatorId};
use petgraph::unionfind::UnionFind;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Requirements {
    /// For each operator, the keys that have a value.
    pub operators: Vec<Vec<(Key, f64)>>,
    pub rules: Vec<Rule>,
    /// For each node.
    pub power: Vec<Power>,
    pub resources: Resources,
    pub scenarios: Vec<Scenario>,
    /// For each operator.
    pub applications: Vec<Option<usize>>,
}

/// Why rules cannot all hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// They contradict each other on any cluster.
    Rules,
    /// This cluster has too few of the nodes or the sites that they need.
    Cluster,
}

impl Requirements {
    pub fn of(
        document: &Document,
        names: &Names,
        specs: &Specs,
        outage: Option<&Outage>,
        faults: &mut Faults,
    ) -> Self {
        let node_prices = document
            .nodes
            .iter()
            .zip(0..)
            .map(|(node, id)| (Item::Node(NodeId(id)), node.cost_per_hour));
        let link_prices =
            document.links.iter().zip(0..).map(|(link, id)| (Item::Link(id), link.cost_per_gb));
        for error in node_prices
            .chain(link_prices)
            .filter_map(|(item, price)| check_price(item, price?).err())
        {
            faults.add(|| explain(error, document, names));
        }
        let mut requirements = Self {
            resources: Resources::of(document, names, faults),
            scenarios: Scenario::all(document, names, specs, outage, faults),
            applications: super::applications::of_operators(document, names, specs, faults),
            ..Self::default()
        };
        for (node, id) in document.nodes.iter().zip(0..) {
            let (item, idle) = (Item::Node(NodeId(id)), node.idle_watts.unwrap_or(0.0));
            let power = Power::new(item, idle, node.busy_watts, node.max_watts);
            let power = power.map_err(|error| faults.add(|| explain(error, document, names)));
            requirements.power.push(power.unwrap_or_default());
        }
        for (index, operator) in document.operators.iter().enumerate() {
            let (id, place) =
                (OperatorId(index as u32), |key| document.operator_place(index).key(key));
            let ([min, max], most) = (
                operator.replicas.map_or([1; 2], Replicas::bounds),
                specs.operators[index].replicas,
            );
            let stated = Key::ALL.iter().filter_map(|&key| Some((key, operator.requirement(key)?)));
            let figures: Vec<_> =
                stated.chain((min < most).then_some((Key::MinReplicas, min.into()))).collect();
            let check =
                |&(key, value): &(Key, f64)| key.check(Item::Operator(id), value, most.max(1));
            if min != max && !(1..max).contains(&min) {
                faults.add(|| {
                    place("replicas")
                        .fault(format!("`min` must be from 1 to `max`, which is {max}"))
                });
            } else if operator.tasks.is_some_and(|tasks| tasks < min) {
                faults.add(|| {
                    place("tasks").fault(format!(
                        "each replica needs a task, so `tasks` must be at least {min}"
                    ))
                });
            } else if let Err(error) = figures.iter().try_for_each(check) {
                faults.add(|| explain(error, document, names));
            }
            requirements.operators.push(figures);
            let rules = [
                ("together", &operator.together, Rule::Together as fn(_, _) -> _),
                ("apart", &operator.apart, Rule::Apart),
            ];
            for (key, others, rule) in rules {
                let others = others.iter().flatten().enumerate();
                let others = others.filter_map(|(nth, name)| {
                    names.operators.resolve(name, || place(key).index(nth), faults)
                });
                requirements.rules.extend(
                    others
                        .map(|other| rule(id, OperatorId(other)))
                        .filter(|&rule| rule != Rule::Together(id, id)),
                );
            }
        }
        let streams = document.streams.iter().zip(&specs.streams);
        let confined = streams.filter(|(stream, _)| stream.same_worker == Some(true));
        requirements.rules.extend(confined.map(|(_, spec)| Rule::SameWorker(spec.from, spec.to)));
        requirements
    }

    /// The value of an operator's key that takes whole numbers.
    pub fn whole(&self, operator: usize, key: Key) -> Option<u32> {
        self.operators[operator]
            .iter()
            .find(|(stated, _)| *stated == key)
            .map(|&(_, value)| value as u32)
    }

    /// Operators that are kept together are on the same nodes, and so count as one.
    pub fn find_contradictions(
        &self,
        document: &Document,
        specs: &Specs,
        mut found: impl FnMut(Cause, Diagnostic),
    ) {
        let mut groups = UnionFind::new(specs.operators.len());
        let mut involved: BTreeSet<_> = (0..self.operators.len())
            .filter(|&index| self.whole(index, Key::MinSites) > Some(0))
            .collect();
        for rule in &self.rules {
            involved.extend(rule.operators().map(OperatorId::index));
            if let Rule::Together(one, other) | Rule::SameWorker(one, other) = rule {
                groups.union(one.index(), other.index());
            }
        }
        let confined = self.rules.iter().filter(|rule| matches!(rule, Rule::SameWorker(..)));
        let on_one_node: BTreeSet<_> =
            confined.map(|rule| groups.find(rule.operators()[0].index())).collect();
        let is_on_one_node = |index: usize| on_one_node.contains(&groups.find(index));
        let bond = |index| if is_on_one_node(index) { "same_worker" } else { "together" };
        let name = |index: usize| quoted(&document.operators[index].name);
        // With `same_worker`, no number of nodes would make room for a spread.
        let spread = |index| if is_on_one_node(index) { Cause::Rules } else { Cause::Cluster };
        let mut blame = |cause: Cause, index: usize, key: &str, message: String| {
            found(cause, document.operator_place(index).key(key).fault(message))
        };
        // For each group: its first operator, and the nodes that all of them allow.
        let mut common = BTreeMap::<usize, (usize, Vec<usize>)>::new();
        for &index in &involved {
            let allowed = specs.allowed(index);
            let (first, nodes) =
                common.entry(groups.find(index)).or_insert_with(|| (index, allowed.clone()));
            let had_any = !nodes.is_empty();
            nodes.retain(|node| allowed.binary_search(node).is_ok());
            if had_any && nodes.is_empty() {
                blame(
                    Cause::Cluster,
                    index,
                    "together",
                    format!(
                        "`{}` puts it with {}, but their `nodes` and `tags` allow no node in common; drop the rule, or allow one",
                        bond(index),
                        name(*first)
                    ),
                );
            }
        }
        let nodes = |index: usize| &common[&groups.find(index)].1;
        for rule in &self.rules {
            let &Rule::Apart(one, other) = rule else { continue };
            let (one, other) = (one.index(), other.index());
            let (fewest, room) = (
                self.whole(one, Key::MinReplicas).unwrap_or(specs.operators[one].replicas),
                nodes(one).len().min(if is_on_one_node(one) { 1 } else { usize::MAX }),
            );
            if one == other && room > 0 && fewest as usize > room {
                blame(
                    spread(one),
                    one,
                    "apart",
                    format!(
                        "`apart` needs a node for each of its {fewest} replicas, and it may use {room}; {room} replica(s) would work"
                    ),
                );
            } else if one != other && groups.equiv(one, other) {
                blame(
                    Cause::Rules,
                    one,
                    "apart",
                    format!(
                        "`apart` keeps it from {}, and `{}` rules put it with that; drop one of them",
                        name(other),
                        bond(one)
                    ),
                );
            } else if one != other && room == 1 && nodes(one) == nodes(other) {
                let node = quoted(&document.nodes[nodes(one)[0]].name);
                blame(
                    Cause::Cluster,
                    one,
                    "apart",
                    format!(
                        "`apart` keeps it from {}, but both may only be on {node}; drop the rule, or allow one more node",
                        name(other)
                    ),
                );
            }
        }
        for &index in involved.iter().filter(|&&index| !nodes(index).is_empty()) {
            let sites = nodes(index)
                .iter()
                .filter_map(|&node| specs.nodes[node].site)
                .take(if is_on_one_node(index) { 1 } else { usize::MAX })
                .collect::<BTreeSet<_>>()
                .len();
            if self.whole(index, Key::MinSites).unwrap_or(0) as usize > sites {
                blame(
                    if self.whole(index, Key::MinSites) > Some(1) {
                        spread(index)
                    } else {
                        Cause::Cluster
                    },
                    index,
                    "min_sites",
                    format!(
                        "the nodes that it may use are at {sites} site(s), so `min_sites` can be at most {sites}"
                    ),
                );
            }
        }
    }

    /// Whether it asks anything of a plan. State costs nothing until a replica moves.
    pub fn binds(&self) -> bool {
        let binds = |&(key, value): &(Key, f64)| key.binds() && value > 0.0;
        !self.rules.is_empty()
            || self.operators.iter().flatten().any(binds)
            || self.power.iter().any(Power::binds)
            || self.resources.kinds > 0
            || !self.scenarios.is_empty()
    }

    /// Makes room in a policy for all that [`Self::tell`] adds.
    pub fn make_room(&self, policy: &mut Policy) {
        let factors = self.scenarios.iter().map(|scenario| scenario.factors.len()).sum::<usize>();
        (policy.rules, policy.resources) = (self.rules.len() as u32, self.resources.kinds);
        (policy.scenarios, policy.factors) = (self.scenarios.len() as u32, factors as u32);
    }

    /// Gives the engine all of it but the applications, whose admission has its own searches.
    pub fn tell(&self, asked: &mut core::Requirements) -> Result<(), core::Error> {
        for (&power, id) in self.power.iter().zip((0..).map(NodeId)) {
            asked.set_node_power(id, power)?;
        }
        for (figures, id) in self.operators.iter().zip((0..).map(OperatorId)) {
            figures.iter().try_for_each(|&(key, value)| asked.set(id, key, Some(value)))?;
        }
        self.resources.tell(asked)?;
        self.scenarios.iter().try_for_each(|scenario| scenario.tell(asked))?;
        self.rules.iter().try_for_each(|&rule| asked.add_rule(rule))
    }
}

impl Document {
    /// Gives the engine the prices of nodes and links.
    pub(crate) fn tell_prices(
        &self,
        specs: &Specs,
        asked: &mut core::Requirements,
    ) -> Result<(), core::Error> {
        for (node, id) in self.nodes.iter().zip(0..) {
            asked.set_node_price(NodeId(id), node.cost_per_hour.unwrap_or(0.0))?;
        }
        // A later link may set the price of a direction that an earlier one implied, even to nothing.
        let first_priced = self.links.iter().position(|link| link.cost_per_gb.is_some());
        let mut links =
            self.links.iter().zip(&specs.links).skip(first_priced.unwrap_or(usize::MAX));
        links.try_for_each(|(link, spec)| {
            asked.set_link_price(spec.ends, link.cost_per_gb.unwrap_or(0.0))
        })
    }

    pub(crate) fn has_watts(&self) -> bool {
        self.nodes.iter().any(|node| node.has_watts())
    }

    pub(crate) fn has_prices(&self) -> bool {
        self.nodes.iter().any(|node| node.cost_per_hour.is_some())
            || self.links.iter().any(|link| link.cost_per_gb.is_some())
    }
}
