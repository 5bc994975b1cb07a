//! Placements, from names to the engine's numbers.

use crate::model::diagnostic::{Error, Place};
use crate::model::document::named;
use crate::model::names::Faults;
use crate::model::plan::{Standby, Workers};
use crate::model::stored::Lost;
use crate::{Problem, StoredPlan};
use edgedag_core::planner::Survive;
use edgedag_core::{self as core, NodeId};
use std::collections::HashMap;

/// The node of each replica of one [`Problem`]. In one that runs already, some may have none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// For each operator.
    pub(crate) nodes: Vec<Vec<NodeId>>,
    /// By operator and replica, the names of nodes that the problem no longer has.
    pub(crate) gone: HashMap<(usize, usize), String>,
    pub(crate) workers: Option<Workers>,
    pub(crate) survive: Survive,
    /// For each operator, where each replica goes if it is lost. It may be empty.
    pub(crate) standby: Vec<Vec<NodeId>>,
}

impl Placement {
    /// Whether it divides nodes into processes, which only a simulation counts.
    #[doc(hidden)]
    pub fn has_workers(&self) -> bool {
        self.workers.is_some()
    }

    /// Lends `work` the engine's form of its workers.
    pub(crate) fn with_workers<T>(
        &self,
        problem: &Problem,
        work: impl FnOnce(Option<&core::Workers>) -> T,
    ) -> T {
        let Some(workers) = &self.workers else { return work(None) };
        let lists = problem.names.operators.iter().filter_map(|name| workers.numbers.get(name));
        let numbers: Vec<_> = lists.flatten().copied().collect();
        work(Some(&core::Workers { numbers: &numbers, prefer_node: workers.prefer_node }))
    }

    /// Whether its plan has standbys.
    #[doc(hidden)]
    pub fn has_standbys(&self) -> bool {
        self.survive != Survive::Nothing
    }

    /// One from the engine, which has a count for each operator and then the nodes of all replicas.
    pub(crate) fn of(counts: &[u32], nodes: &[NodeId]) -> Self {
        Self { nodes: by_operator(counts, nodes), ..Self::default() }
    }

    /// The part of it that concerns these operators.
    pub(crate) fn with_only(&self, is_kept: &[bool]) -> Self {
        let kept: Vec<_> = (0..is_kept.len()).filter(|&operator| is_kept[operator]).collect();
        let of_kept =
            |all: &[Vec<NodeId>]| kept.iter().filter_map(|&at| all.get(at).cloned()).collect();
        let gone = self.gone.iter().filter_map(|(&(operator, replica), name)| {
            Some(((kept.binary_search(&operator).ok()?, replica), name.clone()))
        });
        Self {
            nodes: of_kept(&self.nodes),
            standby: of_kept(&self.standby),
            gone: gone.collect(),
            ..self.clone()
        }
    }

    pub(crate) fn counts(&self) -> Vec<u32> {
        self.nodes.iter().map(|nodes| nodes.len() as u32).collect()
    }
}

pub(crate) fn by_operator(counts: &[u32], nodes: &[NodeId]) -> Vec<Vec<NodeId>> {
    let mut nodes = nodes.iter().copied();
    counts.iter().map(|&count| nodes.by_ref().take(count as usize).collect()).collect()
}

fn place_of(operator: &str, label: String) -> Place {
    Place { label, ..Place::default() }.key("placement").key(operator)
}

impl Problem {
    /// The placement of a plan that was made for this problem.
    pub fn placement_of(&self, plan: &crate::Plan) -> Result<Placement, Error> {
        self.whole_placement(&plan.into())
    }

    /// What runs now, from each operator's name and the names of its replicas' nodes. It may have
    /// other operators, counts and nodes than the problem. A replica with `None` runs nowhere.
    pub fn running_placement<'n>(
        &self,
        entries: impl IntoIterator<Item = (&'n str, Vec<Option<&'n str>>)>,
    ) -> Result<Placement, Error> {
        let mut placement = Placement {
            nodes: vec![Vec::new(); self.specs.operators.len()],
            ..Placement::default()
        };
        let (mut faults, mut is_related) = (Faults::default(), false);
        for (name, nodes) in entries {
            let Some(operator) =
                self.names.operators.resolve(name, || place_of(name, String::new()), &mut faults)
            else {
                continue;
            };
            is_related = true;
            for (replica, name) in nodes.into_iter().enumerate() {
                let node = name.and_then(|name| self.names.nodes.find(name));
                placement.nodes[operator as usize].push(node.map_or(NodeId::NONE, NodeId));
                placement.gone.extend(
                    name.filter(|_| node.is_none())
                        .map(|name| ((operator as usize, replica), name.into())),
                );
            }
        }
        // Operators may have been retired, but a plan that shares none is for another problem.
        Error::check(if is_related { Vec::new() } else { faults.0 }).map(|()| placement)
    }

    pub(crate) fn whole_placement(&self, plan: &StoredPlan) -> Result<Placement, Error> {
        let mut faults = Faults::default();
        let mut placed = vec![None; self.specs.operators.len()];
        for (name, nodes) in &plan.placement {
            let Some(operator) =
                self.names.operators.resolve(name, || place_of(name, String::new()), &mut faults)
            else {
                continue;
            };
            let place = || place_of(name, named("operator", name));
            let max = self.specs.operators[operator as usize].replicas;
            let min =
                self.requirements.whole(operator as usize, core::Key::MinReplicas).unwrap_or(max);
            if !(min as usize..=max as usize).contains(&nodes.len()) {
                let replicas = if min == max { max.to_string() } else { format!("{min} to {max}") };
                faults.add(|| {
                    place().fault(format!(
                        "it has {replicas} replica(s), but {} node(s) are listed",
                        nodes.len()
                    ))
                });
            }
            let numbered =
                plan.workers.as_ref().map(|all| all.numbers.get(name).map_or(0, Vec::len));
            if let Some(numbered) = numbered.filter(|&numbered| numbered != nodes.len()) {
                faults.add(|| {
                    place().fault(format!(
                        "it has {} node(s), but {numbered} number(s) under `workers`",
                        nodes.len()
                    ))
                });
            }
            let nodes = nodes.iter().enumerate().filter_map(|(nth, node)| {
                self.names.nodes.resolve(node, || place().index(nth), &mut faults)
            });
            placed[operator as usize] = Some(nodes.map(NodeId).collect());
        }
        for name in plan.workers.iter().flat_map(|workers| workers.numbers.keys()) {
            let place = || Place::default().key("workers").key("numbers").key(name);
            self.names.operators.resolve(name, place, &mut faults);
        }
        let placement = Placement {
            nodes: placed.iter().map(|nodes| nodes.clone().unwrap_or_default()).collect(),
            ..Placement::default()
        };
        // A plan may leave whole applications out.
        let is_due = self.operators_of(&self.applications_in(&placement));
        let operators = self.names.operators.iter().zip(&placed).zip(is_due);
        for ((name, _), _) in operators.filter(|((_, nodes), is_due)| nodes.is_none() && *is_due) {
            faults.add(|| {
                Place::default()
                    .key("placement")
                    .fault(format!("the plan does not place {}", named("operator", name)))
            });
        }
        for (name, nodes) in &plan.standby {
            let place = || {
                Place { label: named("operator", name), ..Place::default() }
                    .key("standby")
                    .key(name)
            };
            let placed = plan.placement.get(name).map_or(0, Vec::len);
            if nodes.len() != placed {
                faults.add(|| {
                    place().fault(format!(
                        "it has {placed} node(s), but {} under `standby`",
                        nodes.len()
                    ))
                });
            }
            for (nth, node) in nodes.iter().enumerate() {
                node.iter().for_each(|node| {
                    _ = self.names.nodes.resolve(node, || place().index(nth), &mut faults)
                });
            }
        }
        Error::check(faults.0).map(|()| self.with_extras(placement, plan))
    }

    /// Adds a plan's workers and standbys to its placement. A standby's node may be gone.
    pub(crate) fn with_extras(&self, placement: Placement, plan: &StoredPlan) -> Placement {
        let standby = self.standby_of(&plan.standby);
        Placement {
            workers: plan.workers.clone(),
            survive: Lost::survive(plan.survives),
            standby,
            ..placement
        }
    }

    fn standby_of(&self, standby: &Standby) -> Vec<Vec<NodeId>> {
        let number =
            |node: &Option<String>| node.as_ref().and_then(|node| self.names.nodes.find(node));
        let of_operator = |name: &str| {
            standby
                .get(name)
                .into_iter()
                .flatten()
                .map(|node| number(node).map_or(NodeId::NONE, NodeId))
                .collect()
        };
        self.names.operators.iter().filter(|_| !standby.is_empty()).map(of_operator).collect()
    }

    /// Gives what runs now the standbys of its plan, which a re-placement tries first.
    #[doc(hidden)]
    pub fn with_standby(&self, running: Placement, standby: &Standby) -> Placement {
        Placement { standby: self.standby_of(standby), ..running }
    }
}
