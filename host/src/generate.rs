//! Seeded random applications and clusters.

use crate::model::diagnostic::Error;
use crate::model::document::{Document, Link, Node, Operator, Stream};
use crate::model::problem::Problem;
use crate::significant;
use edgedag_core::{Model, StreamId};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{RngCore, SeedableRng};
use std::collections::BTreeSet;

/// The thesis's Raspberry Pi 3.
const PI_MIPS: f64 = 2451.0;
/// How far apart, in the order of operators, the two ends of a stream may be in a fog problem.
const NEIGHBOURHOOD: usize = 12;

/// The least and the greatest of evenly drawn values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub f64, pub f64);

/// What to generate. Start from [`Recipe::thesis`] or [`Recipe::fog`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// Decides every random draw.
    pub seed: u64,
    /// The number of operators.
    pub operators: usize,
    /// The number of streams.
    pub streams: usize,
    /// The number of nodes, without an added cloud.
    pub nodes: usize,
    /// The work of a firing.
    pub instructions_m: Span,
    /// The size of a message.
    pub message_bytes: Span,
    /// The rate of a source. All are scaled down together if an operator could not keep up.
    pub rate_per_s: Span,
    /// The speed of an access link.
    pub bandwidth_mbps: Span,
    /// The delay of an access link.
    pub latency_ms: Span,
    /// The fraction of inner operators whose `in` and `out` are above 1.
    pub batching_share: f64,
    /// The most that those may be.
    pub most_in_out: u32,
    /// Whether sources and sinks are pinned, each to its own edge node while there are enough.
    pub pin_ends: bool,
    /// Adds a site `cloud` of large machines, this far from all others.
    pub cloud_latency_ms: Option<f64>,
    /// Mixed devices at several sites, and streams between near operators, instead of the thesis's
    /// equal devices that take one operator each.
    fog: bool,
}

impl Recipe {
    /// A cell of the thesis's grid: one of its six graph sizes under one of its six settings.
    pub fn thesis(graph: usize, setting: usize) -> Result<Self, Error> {
        let sizes = [(5, 5), (5, 10), (15, 20), (15, 45), (25, 35), (25, 60)];
        let size = sizes.get(graph.wrapping_sub(1)).filter(|_| (1..=6).contains(&setting));
        let &(operators, streams) =
            size.ok_or_else(|| Error::new("the thesis has graphs 1 to 6 and settings 1 to 6"))?;
        let work =
            |least_ms: f64, most_ms: f64| Span(least_ms * PI_MIPS / 1e3, most_ms * PI_MIPS / 1e3);
        Ok(Self {
            seed: 1,
            operators,
            streams,
            nodes: 33,
            instructions_m: if setting == 6 { work(5.0, 10.0) } else { work(8.0, 12.0) },
            message_bytes: if setting == 5 { Span(10e3, 20e3) } else { Span(15e3, 25e3) },
            rate_per_s: Span(10.0, 50.0),
            bandwidth_mbps: Span(1.0, if setting == 2 { 30.0 } else { 50.0 }),
            latency_ms: Span(1.0, if setting == 4 { 30.0 } else { 15.0 }),
            batching_share: 0.2,
            most_in_out: if setting == 3 { 5 } else { 3 },
            pin_ends: false,
            cloud_latency_ms: None,
            fog: false,
        })
    }

    /// Sites of mixed devices and a cloud, with pinned sources and sinks.
    pub fn fog(operators: usize, nodes: usize) -> Self {
        Self {
            seed: 1,
            operators,
            streams: Self::usual_streams(operators),
            nodes,
            instructions_m: Span(2.451, 29.412),
            message_bytes: Span(500.0, 20e3),
            rate_per_s: Span(10.0, 50.0),
            bandwidth_mbps: Span(20.0, 100.0),
            latency_ms: Span(1.0, 8.0),
            batching_share: 0.2,
            most_in_out: 3,
            pin_ends: true,
            cloud_latency_ms: None,
            fog: true,
        }
    }

    /// 1.6 streams to an operator, or as many as fit.
    pub fn usual_streams(operators: usize) -> usize {
        (operators.saturating_mul(8) / 5).min(pairs(operators))
    }

    /// Draws the problem.
    pub fn generate(&self) -> Result<Problem, Error> {
        self.check()?;
        let mut draw = Draw(Pcg64Mcg::seed_from_u64(self.seed));
        let mut document = Document::default();
        let edge_nodes = self.cluster(&mut draw, &mut document);
        self.application(&mut draw, &mut document, edge_nodes);
        let problem = Problem::new(document)?;
        let mut document = problem.document().clone();
        self.slow_down(&problem, &mut document)?;
        Problem::new(document)
    }

    fn check(&self) -> Result<(), Error> {
        let (least, most) =
            (self.operators.saturating_sub(1), pairs(self.operators).min(1_000_000));
        let spans = [
            self.instructions_m,
            self.message_bytes,
            self.rate_per_s,
            self.bandwidth_mbps,
            self.latency_ms,
        ];
        let fault: String = if !(2..=65_535).contains(&self.operators) {
            "the number of operators must be from 2 to 65535".into()
        } else if !(1..=60_000).contains(&self.nodes) {
            "the number of nodes must be from 1 to 60000".into()
        } else if !(least..=most).contains(&self.streams) {
            format!("{} operators need from {least} to {most} streams", self.operators)
        } else if !spans.iter().all(|span| 0.0 <= span.0 && span.0 <= span.1 && span.1.is_finite())
        {
            "a range must run from its lower to its higher number, neither negative".into()
        } else if !(0.0..=1.0).contains(&self.batching_share) || self.most_in_out < 2 {
            "the batching share must be from 0 to 1, and the most for `in` and `out` at least 2"
                .into()
        } else {
            return Ok(());
        };
        Err(Error::new(fault))
    }

    /// Returns how many of the nodes, from the first, are at the edge.
    fn cluster(&self, draw: &mut Draw, document: &mut Document) -> usize {
        let own_cloud = if self.fog && self.nodes > 1 { (self.nodes / 20).max(1) } else { 0 };
        let edge_nodes = self.nodes - own_cloud;
        let clouds = if own_cloud == 0 && self.cloud_latency_ms.is_some() {
            self.operators.div_ceil(16)
        } else {
            own_cloud
        };
        let sites = if self.fog {
            ((self.nodes as f64).sqrt() / 2.0).round().clamp(1.0, edge_nodes as f64) as usize
        } else {
            1
        };
        let site_name = |site: usize| if self.fog { format!("s{site}") } else { "edge".into() };
        for index in 0..edge_nodes {
            let mut node = Node {
                name: format!("pi{index}"),
                mips: PI_MIPS,
                cores: Some(4),
                max_operators: Some(1),
                ..Node::default()
            };
            if self.fog {
                (node.name, node.max_operators) = (format!("edge{index}"), None);
                (node.mips, node.cores) = (
                    draw.one_of(&[1200.0, PI_MIPS, PI_MIPS, 6000.0]),
                    Some(draw.one_of(&[1, 2, 4])),
                );
                node.memory_mb = Some(draw.one_of(&[512.0, 1024.0, 2048.0]));
            }
            (node.bandwidth_in_mbps, node.bandwidth_out_mbps) =
                (draw.round(self.bandwidth_mbps), draw.round(self.bandwidth_mbps));
            (node.latency_in_ms, node.latency_out_ms) =
                (Some(draw.round(self.latency_ms)), Some(draw.round(self.latency_ms)));
            node.site = (self.fog || clouds > 0).then(|| site_name(index % sites));
            document.nodes.push(node);
        }
        document.nodes.extend((0..clouds).map(|index| Node {
            name: format!("cloud{index}"),
            mips: 12_000.0,
            bandwidth_in_mbps: 1000.0,
            bandwidth_out_mbps: 1000.0,
            cores: Some(16),
            memory_mb: Some(16_384.0),
            site: Some("cloud".into()),
            ..Node::default()
        }));
        let mut link = |from, to, latency_ms| {
            document.links.push(Link { from, to, latency_ms: Some(latency_ms), ..Link::default() })
        };
        for site in 0..sites {
            (0..site).for_each(|other| {
                link(site_name(site), site_name(other), draw.round(Span(5.0, 40.0)))
            });
            if clouds > 0 {
                link(
                    site_name(site),
                    "cloud".into(),
                    self.cloud_latency_ms.unwrap_or_else(|| draw.round(Span(20.0, 45.0))),
                );
            }
        }
        edge_nodes
    }

    /// A random spanning tree, so that the graph is in one piece, and then random further pairs.
    fn pairs(&self, draw: &mut Draw) -> BTreeSet<(usize, usize)> {
        let count = self.operators;
        let reach =
            if self.fog { NEIGHBOURHOOD.max(4 * self.streams / count).min(count) } else { count };
        let mut pairs = BTreeSet::new();
        let mut order: Vec<_> = (0..count).collect();
        for at in 0..count {
            order.swap(at, at + draw.below((count - at).min(reach / 2 + 1)));
        }
        for at in 1..count {
            let (one, other) = (order[at], order[at - 1 - draw.below(at.min(reach))]);
            pairs.insert((one.min(other), one.max(other)));
        }
        while pairs.len() < self.streams {
            let from = draw.below(count);
            pairs.extend(Some((from, from + 1 + draw.below(reach))).filter(|&(_, to)| to < count));
        }
        pairs
    }

    fn application(&self, draw: &mut Draw, document: &mut Document, edge_nodes: usize) {
        let (mut fed, mut feeds) = (vec![false; self.operators], vec![false; self.operators]);
        for (from, to) in self.pairs(draw) {
            (feeds[from], fed[to]) = (true, true);
            let weight = Some(draw.decimals(Span(0.05, 1.0), 2));
            document.streams.push(Stream {
                from: format!("v{from}"),
                to: format!("v{to}"),
                weight,
                ..Stream::default()
            });
        }
        let mut unused_hosts = Vec::new();
        for index in 0..self.operators {
            let mut operator = Operator { name: format!("v{index}"), ..Operator::default() };
            let inner = fed[index] && feeds[index];
            // The thesis draws a source's period, not its rate.
            let period = Span(1.0 / self.rate_per_s.1.max(1e-9), 1.0 / self.rate_per_s.0.max(1e-9));
            operator.rate_per_s = (!fed[index]).then(|| significant(1.0 / draw.real(period)));
            operator.instructions_m = inner.then(|| significant(draw.real(self.instructions_m)));
            operator.message_bytes = feeds[index].then(|| draw.round(self.message_bytes));
            if inner && draw.real(Span(0.0, 1.0)) < self.batching_share {
                let mut count = || 2 + draw.below(self.most_in_out as usize - 1) as u32;
                (operator.inputs, operator.outputs) = (Some(count()), Some(count().into()));
            }
            operator.memory_mb = self.fog.then(|| draw.one_of(&[64.0, 128.0, 256.0]));
            if self.pin_ends && !inner {
                if unused_hosts.is_empty() {
                    unused_hosts.extend(0..edge_nodes);
                }
                let host = unused_hosts.swap_remove(draw.below(unused_hosts.len()));
                operator.nodes = Some(vec![document.nodes[host].name.clone()]);
            }
            document.operators.push(operator);
        }
    }

    /// Scales the sources' rates so that no operator needs over 80% of a good node's core or link,
    /// nor over 80% of the link of a node that it is pinned to.
    fn slow_down(&self, problem: &Problem, document: &mut Document) -> Result<(), Error> {
        let mut tables = Vec::new();
        let engine = problem.build(Model::Thesis, &mut tables)?;
        let specs = &problem.specs;
        let mut needs = vec![[0.0; 3]; specs.operators.len()];
        for (index, stream) in specs.streams.iter().enumerate() {
            let rate = engine.stream_rate_per_s(StreamId(index as u32)).unwrap_or_default();
            let (sender, receiver) =
                (&specs.operators[stream.from.index()], &specs.operators[stream.to.index()]);
            needs[stream.to.index()][0] +=
                rate / f64::from(receiver.inputs) * receiver.instructions_m;
            needs[stream.to.index()][1] += rate * sender.message_bytes * 8e-6;
            needs[stream.from.index()][2] += rate * sender.message_bytes * 8e-6;
        }
        let good_mbps = (self.bandwidth_mbps.0 + self.bandwidth_mbps.1) / 2.0;
        let mut has =
            vec![[if self.fog { 6000.0 } else { PI_MIPS }, good_mbps, good_mbps]; needs.len()];
        for &(operator, node) in &specs.pins {
            let node = &specs.nodes[node.index()];
            has[operator.index()] = [node.mips, node.bandwidth_in_mbps, node.bandwidth_out_mbps];
        }
        let busiest = needs
            .iter()
            .flatten()
            .zip(has.iter().flatten())
            .map(|(need, has)| need / has)
            .fold(0.8, f64::max);
        for rate in
            document.operators.iter_mut().filter_map(|operator| operator.rate_per_s.as_mut())
        {
            *rate = significant(*rate * 0.8 / busiest).max(1e-6);
        }
        Ok(())
    }
}

fn pairs(operators: usize) -> usize {
    operators.saturating_mul(operators.saturating_sub(1)) / 2
}

/// Its own ranges over a generator whose output is stable, so that no update changes a problem.
struct Draw(Pcg64Mcg);

impl Draw {
    fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn real(&mut self, span: Span) -> f64 {
        span.0 + (span.1 - span.0) * (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn decimals(&mut self, span: Span, places: i32) -> f64 {
        let scale = 10f64.powi(places);
        (self.real(span) * scale).round() / scale
    }

    /// A whole number if the ends are whole and far enough apart.
    fn round(&mut self, span: Span) -> f64 {
        if span.0.fract() != 0.0 || span.1.fract() != 0.0 || span.1 - span.0 < 3.0 {
            return significant(self.real(span)).clamp(span.0, span.1);
        }
        self.real(Span(span.0, span.1 + 1.0)).floor().min(span.1)
    }
}
