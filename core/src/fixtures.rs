//! Problems for the unit tests. Their memory is leaked, so that a test need not hold it.

extern crate std;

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
