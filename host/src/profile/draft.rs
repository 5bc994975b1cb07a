//! The problem as it is being filled in, and the notes on it.

use crate::model::diagnostic::{Error, quoted};
use crate::model::document::{Document, Node, Operator, Stream};
use crate::storm::{self, find_host};
use crate::{Problem, significant};
use std::collections::HashMap;

/// For a stream or a source on which nothing was seen.
pub(super) const NEVER: f64 = 1e-6;

pub(super) struct Draft {
    pub document: Document,
    notes: Vec<String>,
    operators: HashMap<String, usize>,
    /// The node of each host that a log has named, if there is one.
    nodes: HashMap<String, Option<usize>>,
    unknown_hosts: Vec<String>,
}

/// A measured figure, in a readable number of digits. Zero is left out.
pub(super) fn figure(value: f64) -> Option<f64> {
    Some(significant(value)).filter(|&value| value > 0.0)
}

pub(super) fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    let shown: Vec<_> = names.iter().take(8).map(|name| quoted(name)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

impl Draft {
    pub fn new(document: Document, notes: Vec<String>) -> Self {
        let names = document.operators.iter().map(|operator| operator.name.clone());
        Self {
            operators: names.zip(0..).collect(),
            nodes: HashMap::new(),
            unknown_hosts: Vec::new(),
            notes,
            document,
        }
    }

    pub fn note(&mut self, operator: &str, text: impl std::fmt::Display) {
        self.notes.push(format!("operator {}: {text}", quoted(operator)));
    }

    pub fn remark(&mut self, text: impl Into<String>) {
        self.notes.push(text.into());
    }

    pub fn saturated(&mut self, operator: &str, sign: impl std::fmt::Display) {
        self.note(
            operator,
            format!("it was saturated ({sign}), so measured rates may understate demand"),
        );
    }

    /// The operator of this name, which is added if there is none.
    pub fn operator(&mut self, name: &str) -> &mut Operator {
        let operators = &mut self.document.operators;
        let index = *self.operators.entry(name.into()).or_insert_with(|| {
            operators.push(Operator { name: name.into(), ..Operator::default() });
            operators.len() - 1
        });
        &mut operators[index]
    }

    /// Removes an operator and its streams. Returns whether there was one.
    pub fn remove_operator(&mut self, name: &str) -> bool {
        let Some(index) = self.operators.remove(name) else { return false };
        self.document.operators.remove(index);
        self.operators.values_mut().filter(|later| **later > index).for_each(|later| *later -= 1);
        self.document.streams.retain(|stream| stream.from != name && stream.to != name);
        true
    }

    /// The positions of so many streams between two operators: first those for `data`, and then
    /// those for `upkeep`. Given streams serve in their order, and the rest are added.
    pub fn streams(&mut self, from: &str, to: &str, data: usize, upkeep: usize) -> Vec<usize> {
        let streams = &mut self.document.streams;
        let mut for_data: Vec<_> = (0..streams.len())
            .filter(|&at| streams[at].from == from && streams[at].to == to)
            .collect();
        // People list only their own streams, so upkeep gets a given one only if there are more.
        let mut for_upkeep = for_data.clone();
        for_upkeep.sort_by_key(|&at| !streams[at].is_control());
        for_upkeep.truncate(for_data.len().saturating_sub(data).min(upkeep));
        for_data.retain(|at| !for_upkeep.contains(at));
        let mut add = || {
            streams.push(Stream { from: from.into(), to: to.into(), ..Stream::default() });
            streams.len() - 1
        };
        for_data.resize_with(data, &mut add);
        for_upkeep.resize_with(upkeep, &mut add);
        [for_data, for_upkeep].concat()
    }

    /// A spout that reads from a given external source passes its rate on to that. Returns the
    /// operator that has the rate.
    pub fn set_rate(
        &mut self,
        spout: &str,
        rate_per_s: f64,
        arrivals: Option<crate::model::document::Arrivals>,
    ) -> Option<&mut Operator> {
        let feeding = self
            .document
            .streams
            .iter()
            .filter(|stream| stream.to == spout && !stream.is_control());
        let feeders: Vec<_> = feeding.map(|stream| stream.from.clone()).collect();
        let source = match &feeders[..] {
            [] => self.operator(spout),
            [only] if self.operator(only).rate_per_s.is_some() => self.operator(only),
            _ => return None,
        };
        source.rate_per_s = figure(rate_per_s).or(source.rate_per_s).or(Some(NEVER));
        source.arrivals = arrivals.or(source.arrivals);
        Some(source)
    }

    /// Millions of an operator's instructions in a nanosecond of CPU time on a host. A `speedup` that
    /// counted there is taken out of the measurement, or a plan would apply it a second time.
    pub fn instructions_per_ns(&mut self, operator: &str, host: &str) -> f64 {
        let nodes = &self.document.nodes;
        let index = *self.nodes.entry(host.into()).or_insert_with(|| {
            let name = find_host(host, nodes.iter().map(|node| &*node.name));
            let index = nodes.iter().position(|node| Some(&*node.name) == name);
            self.unknown_hosts.extend(index.is_none().then(|| host.into()));
            index
        });
        let Some(node) = index.map(|index| &nodes[index]) else {
            return Node::assumed(host).mips / 1e9;
        };
        let operator = self.operators.get(operator).map(|&index| &self.document.operators[index]);
        let speedup = operator.and_then(|operator| operator.speedup.as_ref());
        let factors = node.tags.iter().flatten().filter_map(|tag| speedup?.get(tag).copied());
        node.mips * factors.fold(1.0, f64::max) / 1e9
    }

    pub fn finish(mut self) -> Result<(Problem, Vec<String>), Error> {
        if !self.unknown_hosts.is_empty() {
            let Node { mips, bandwidth_in_mbps, .. } = Node::assumed("");
            let hosts = listed(&self.unknown_hosts);
            self.remark(format!(
                "no node is named {hosts}, so {mips} MIPS and {bandwidth_in_mbps} Mbit/s are assumed; `edgedag probe` measures them"
            ));
        }
        if self.document.nodes.is_empty() {
            self.document.nodes.extend(self.unknown_hosts.iter().map(|host| Node::assumed(host)));
        }
        self.document.runtime.get_or_insert_with(storm::runtime);
        Ok((Problem::new(self.document)?, self.notes))
    }
}
