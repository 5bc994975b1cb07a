//! Problems for the unit tests. Their memory is leaked, so that a test need not hold it.

extern crate std;

use crate::arena::Arena;
use crate::model::{Aim, Goal, Requirements, Resource, Room};
use crate::search::{self, Assessment, Layout};
use crate::spec::{Ends, Grouping, Link, Node, Operator, Runtime, Site, Stream};
use crate::{Builder, Model, NodeId, OperatorId, Problem, SiteId, Sizes};
pub use std::vec::Vec;

/// The figures of a problem, numbered by their places in the lists.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub runtime: Runtime,
    pub sites: Vec<Site>,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub operators: Vec<Operator>,
    pub pins: Vec<(usize, usize)>,
    pub streams: Vec<Stream>,
}

pub fn memory(words: usize) -> &'static mut [u64] {
    std::vec![0; words].leak()
}

pub fn leaked<T>(value: T) -> &'static T {
    std::boxed::Box::leak(value.into())
}

pub fn slots(asked: &Requirements) -> crate::eval::Slots<'static> {
    core::iter::repeat_with(Default::default)
        .take(asked.scenario_count())
        .collect::<Vec<_>>()
        .leak()
}

impl Draft {
    /// A source and an operator after each of `groupings`, with `replicas` each. Equal nodes are
    /// dealt out to sites that stand in a row, 10 ms apart.
    pub fn pipeline(nodes: usize, sites: usize, replicas: u32, groupings: &[Grouping]) -> Self {
        let mut draft = Self::default();
        draft.sites.resize(sites, Site::default());
        draft.links.extend(
            (1..sites).map(|to| Link::new(Ends::Sites(SiteId::at(to - 1), SiteId::at(to)), 10.0)),
        );
        draft.nodes.extend((0..nodes).map(|index| Node {
            cores: 8,
            latency_in_ms: 0.25,
            latency_out_ms: 0.25,
            site: Some(SiteId::at(index % sites)),
            ..Node::new(4_000.0, 1_000.0, 1_000.0)
        }));
        let rate = 100.0 * f64::from(replicas);
        draft.operators.push(Operator { replicas, ..Operator::source(rate, 500.0) });
        for (index, &grouping) in groupings.iter().enumerate() {
            draft.operators.push(Operator { replicas, ..Operator::new(10.0, 500.0) });
            let stream = Stream::new(OperatorId::at(index), OperatorId::at(index + 1));
            draft.streams.push(Stream { grouping, ..stream });
        }
        draft
    }

    pub fn build(&self, model: Model) -> Problem<'static> {
        let sizes = Sizes {
            #[cfg(feature = "dynamics")]
            has_dynamics: self.operators.iter().any(Operator::has_dynamics),
            nodes: self.nodes.len() as u32,
            sites: self.sites.len() as u32,
            links: self.links.len() as u32,
            operators: self.operators.len() as u32,
            extra_replicas: self.operators.iter().map(|operator| operator.replicas - 1).sum(),
            streams: self.streams.len() as u32,
            pins: self.pins.len() as u32,
        };
        let mut builder = Builder::new(sizes, memory(sizes.problem_words().unwrap())).unwrap();
        builder.set_runtime(&self.runtime).unwrap();
        self.sites.iter().try_for_each(|site| builder.add_site(site).map(drop)).unwrap();
        self.nodes.iter().try_for_each(|node| builder.add_node(node).map(drop)).unwrap();
        self.links.iter().try_for_each(|link| builder.add_link(link)).unwrap();
        self.operators.iter().try_for_each(|op| builder.add_operator(op).map(drop)).unwrap();
        for &(operator, node) in &self.pins {
            builder.add_pin(OperatorId::at(operator), NodeId::at(node)).unwrap();
        }
        self.streams.iter().try_for_each(|stream| builder.add_stream(stream).map(drop)).unwrap();
        builder.finish(model).unwrap()
    }
}

/// Requirements that ask nothing but a goal, with room for some rules.
pub fn requirements(problem: Problem<'static>, goal: Goal) -> Requirements<'static> {
    let aim = Aim {
        goal,
        headroom: 0.0,
        max_moves: u32::MAX,
        min_gain: 0.0,
        horizon_s: 3600.0,
        restart_s: 0.0,
        survive: Default::default(),
        max_mean_ms: None,
        max_evictions: 0,
    };
    let room = Room { rules: 8, resources: 2, scenarios: 2, factors: 8, applications: 0 };
    Requirements::carve(&mut Arena::new(memory(1 << 12)), leaked(problem), aim, room)
}

/// Looks at the plan in which each operator has replicas on these nodes.
pub fn assess<T>(
    asked: &Requirements,
    nodes: &[&[u32]],
    look: impl FnOnce(&mut Assessment) -> T,
) -> T {
    let (mut tables, mut work) = ([0; 256], std::vec![0; search::assessment_words(asked)]);
    let mut layout = Layout::carve(&mut Arena::new(&mut tables), asked.template);
    layout.counts.iter_mut().zip(nodes).for_each(|(count, nodes)| *count = nodes.len() as u16);
    layout.set_placement(asked.template, bytemuck::cast_slice(&nodes.concat()));
    search::assess(asked, (&layout, &[]), 1.0, &mut work, look).unwrap()
}

/// What that plan breaks: the resource, what is needed, and what there is.
pub fn breaches(asked: &Requirements, nodes: &[&[u32]]) -> Vec<(Resource, f64, f64)> {
    assess(asked, nodes, |plan| {
        plan.violations().map(|one| (one.resource, one.needed, one.available)).collect()
    })
}
