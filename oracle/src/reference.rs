//! The thesis model's cost and both models' limits, in floating point, pair by pair, by name.
//!
//! It shares no code with the engine, and takes from it only how often a time window fires. It
//! expects operators in topological order.

use edgedag_core::{Model, OperatorId};
use edgedag_host::Document;
use edgedag_host::document::{Grouping, Link, Node, Routing, Stream};
use std::collections::BTreeMap;

/// What a placement comes to.
#[derive(Debug)]
pub struct Verdict {
    /// Under the thesis model.
    pub cost_ms: f64,
    /// The greatest demand on anything, as a fraction of its limit. Infinite for a broken pin or tag,
    /// or a missing route.
    pub tightest: f64,
}

/// Messages a second, and source messages a second behind them.
#[derive(Clone, Copy, Default)]
struct Flow {
    rate: f64,
    origins: f64,
}

struct Assessor<'a> {
    document: &'a Document,
    /// For each operator, its replicas' nodes.
    at: Vec<Vec<&'a Node>>,
    frame_bytes: f64,
    /// Each resource's load and limit.
    loads: BTreeMap<String, (f64, f64)>,
}

/// Assesses a placement, given as one node index for each replica.
pub fn assess(
    document: &Document,
    engine: &edgedag_core::Problem,
    placement: &[edgedag_core::NodeId],
) -> Verdict {
    let mut nodes = placement.iter().map(|node| &document.nodes[node.index()]);
    let at = document
        .operators
        .iter()
        .map(|op| {
            nodes
                .by_ref()
                .take(op.replicas.map_or(1, |replicas| replicas.most()) as usize)
                .collect()
        })
        .collect();
    let runtime =
        document.runtime.clone().filter(|_| engine.model() == Model::Queued).unwrap_or_default();
    let mut assessor = Assessor {
        document,
        at,
        frame_bytes: runtime.frame_bytes.unwrap_or(0.0),
        loads: BTreeMap::new(),
    };
    assessor.presence(runtime.worker_memory_mb.unwrap_or(0.0));
    let cost_ms = assessor.flows(engine);
    let fractions = assessor
        .loads
        .values()
        .filter(|(load, _)| *load > 0.0)
        .map(|(load, limit)| load / limit.max(0.0));
    Verdict { cost_ms, tightest: fractions.fold(0.0, f64::max) }
}

/// The mean number of a source's messages that await their ack under the thesis model, by Little's law.
/// The operators must be a chain of single replicas whose last is the acker, and `placement` is theirs.
pub fn pending(document: &Document, placement: &[edgedag_core::NodeId]) -> f64 {
    // The round trip is the latency of a longer chain, in which the acks are empty messages of data.
    let (mut longer, mut home) = (document.clone(), edgedag_host::document::Operator::default());
    home.name = "home".into();
    let answer = longer.streams.last_mut().expect("the acker answers the source");
    let acks_per_s = answer.rate_per_s.expect("an answer is a control stream");
    answer.to = home.name.clone();
    longer.operators.push(home);
    longer.operators[0].max_pending = None;
    for ack in longer.streams.iter_mut().filter(|stream| stream.control.is_some()) {
        (ack.control, ack.rate_per_s, ack.message_bytes) = (None, None, Some(0.0));
    }
    let (problem, mut tables) =
        (edgedag_host::Problem::new(longer).expect("a valid chain"), Vec::new());
    let engine = problem.build(Model::Thesis, &mut tables).expect("a valid chain");
    let round_trip_ms =
        assess(problem.document(), &engine, &[placement, &placement[..1]].concat()).cost_ms;
    acks_per_s * round_trip_ms / 1e3
}

/// The tasks of each replica, which are dealt out in turn.
fn tasks_of(tasks: Option<u32>, replicas: usize) -> Vec<f64> {
    let mut dealt = vec![0.0; replicas];
    (0..tasks.map_or(replicas, |tasks| tasks as usize))
        .for_each(|task| dealt[task % replicas] += 1.0);
    dealt
}

impl<'a> Assessor<'a> {
    fn index(&self, name: &str) -> usize {
        self.document.operators.iter().position(|op| op.name == name).expect("a known operator")
    }

    fn load(&mut self, what: String, amount: f64, limit: Option<f64>, used: Option<f64>) {
        self.loads
            .entry(what)
            .or_insert((0.0, limit.unwrap_or(f64::INFINITY) - used.unwrap_or(0.0)))
            .0 += amount;
    }

    fn presence(&mut self, worker_mb: f64) {
        for (op, nodes) in self.document.operators.iter().zip(self.at.clone()) {
            for node in nodes {
                let slots = format!("{} slots", node.name);
                let deployed = op.external != Some(true);
                let worker =
                    if deployed && !self.loads.contains_key(&slots) { worker_mb } else { 0.0 };
                self.load(
                    format!("{} memory", node.name),
                    op.memory_mb.unwrap_or(0.0) + worker,
                    node.memory_mb,
                    node.used_memory_mb,
                );
                if deployed {
                    self.load(slots, 1.0, node.max_operators.map(f64::from), None);
                }
                let pinned = op.nodes.as_ref().is_none_or(|pins| pins.contains(&node.name));
                let tagged = op
                    .tags
                    .iter()
                    .flatten()
                    .all(|tag| node.tags.iter().flatten().any(|has| has == tag));
                self.load("misplaced".into(), f64::from(!(pinned && tagged)), Some(0.0), None);
            }
        }
    }

    fn work(&mut self, op: usize, replica: usize, mips: f64, blocked: f64) {
        let node = self.at[op][replica];
        self.load(
            format!("{} cpu", node.name),
            mips,
            Some(node.mips * f64::from(node.cores.unwrap_or(1))),
            node.used_mips,
        );
        self.load(format!("{op}/{replica} busy"), mips / node.mips + blocked, Some(1.0), None);
    }

    fn bytes(&self, stream: &Stream) -> f64 {
        stream
            .message_bytes
            .or(self.document.operators[self.index(&stream.from)].message_bytes)
            .unwrap_or(0.0)
    }

    /// The part of each message from `from` that each receiving replica gets.
    fn spread(&self, stream: &Stream, from: &Node) -> Vec<f64> {
        let receivers = &self.at[self.index(&stream.to)];
        let stated = self.document.operators[self.index(&stream.to)].tasks;
        let tasks = tasks_of(stated, receivers.len());
        let is_near = |nth: &usize| receivers[*nth].name == from.name;
        let local: f64 = (0..receivers.len()).filter(is_near).map(|nth| tasks[nth]).sum();
        let part = |(nth, node): (usize, &&Node)| match stream.grouping {
            Some(Grouping::All) => tasks[nth],
            Some(Grouping::Global) => f64::from(nth == 0),
            Some(Grouping::LocalOrShuffle) if local > 0.0 => {
                f64::from(node.name == from.name) * tasks[nth] / local
            }
            _ => {
                let hot = stream.skew.unwrap_or(0.0);
                hot * f64::from(nth == 0) + (1.0 - hot) * tasks[nth] / tasks.iter().sum::<f64>()
            }
        };
        receivers.iter().enumerate().map(part).collect()
    }

    fn link(&self, from: &str, to: &str) -> Option<&'a Link> {
        let given = |from: &str, to: &str| {
            self.document.links.iter().find(|link| link.from == from && link.to == to)
        };
        given(from, to).or_else(|| given(to, from))
    }

    /// The quickest way through the sites, by trying all of them.
    fn chain(&self, visited: Vec<&'a str>, to: &str) -> Option<(f64, Vec<&'a str>)> {
        let here = *visited.last()?;
        if here == to {
            return Some((0.0, visited));
        }
        let onward = self
            .document
            .sites
            .iter()
            .filter(|site| !visited.contains(&site.name.as_str()))
            .filter_map(|site| {
                let link =
                    self.link(here, &site.name).filter(|link| link.transit != Some(false))?;
                let latency = link.latency_ms.unwrap_or(0.0);
                let (rest, stops) = self.chain([&visited[..], &[&site.name]].concat(), to)?;
                Some((latency + rest, stops))
            });
        onward.min_by(|one, other| one.0.total_cmp(&other.0))
    }

    /// The ends of the links between two nodes, in order.
    fn stops(&self, from: &'a Node, to: &'a Node) -> Option<Vec<&'a str>> {
        if self.link(&from.name, &to.name).is_some() {
            return Some(vec![&from.name, &to.name]);
        }
        let linked = self
            .document
            .links
            .iter()
            .any(|link| self.document.sites.iter().any(|site| site.name == link.from));
        match from.site.as_deref().zip(to.site.as_deref()).filter(|_| linked) {
            Some((here, there)) if self.link(here, there).is_some() => Some(vec![here, there]),
            Some((here, there)) => self.chain(vec![here], there).map(|(_, stops)| stops),
            None => Some(Vec::new()),
        }
    }

    /// Loads the way between two nodes, and returns its latency and its speed.
    fn carry(&mut self, from: &'a Node, to: &'a Node, mbps: f64) -> (f64, f64) {
        if from.name == to.name {
            return (0.0, f64::INFINITY);
        }
        let stops = self.stops(from, to);
        self.load("unrouted".into(), f64::from(stops.is_none()), Some(0.0), None);
        let stops = stops.unwrap_or_default();
        let mut latency = from.latency_out_ms.unwrap_or(0.0) + to.latency_in_ms.unwrap_or(0.0);
        let mut limits = vec![
            (format!("{} out", from.name), Some(from.bandwidth_out_mbps), from.used_out_mbps),
            (format!("{} in", to.name), Some(to.bandwidth_in_mbps), to.used_in_mbps),
        ];
        for (pair, link) in
            stops.windows(2).filter_map(|pair| Some((pair, self.link(pair[0], pair[1])?)))
        {
            latency += link.latency_ms.unwrap_or(0.0);
            limits.push((format!("{} -> {}", pair[0], pair[1]), link.bandwidth_mbps, None));
        }
        for site in &self.document.sites {
            let [starts, ends] = [from, to].map(|node| node.site.as_ref() == Some(&site.name));
            let crossed = !starts && !ends && stops.contains(&site.name.as_str());
            let uses = [
                (starts || ends, "medium", site.medium_mbps),
                (starts && !ends || crossed, "out", site.bandwidth_out_mbps),
                (ends && !starts || crossed, "in", site.bandwidth_in_mbps),
            ];
            limits.extend(
                uses.into_iter()
                    .filter(|one| one.0)
                    .map(|(_, what, limit)| (format!("{} {what}", site.name), limit, None)),
            );
        }
        let speed = limits.iter().filter_map(|limit| limit.1).fold(f64::INFINITY, f64::min);
        limits.into_iter().for_each(|(what, limit, used)| self.load(what, mbps, limit, used));
        (latency, speed)
    }

    /// Sends a stream from each replica's `sent`. Returns each pair's receiver, flow and way.
    fn send(&mut self, stream: &Stream, sent: &[Flow]) -> Vec<(usize, Flow, (f64, f64))> {
        let (senders, receivers) =
            (self.at[self.index(&stream.from)].clone(), self.at[self.index(&stream.to)].clone());
        let mut pairs = Vec::new();
        for (from, sent) in senders.into_iter().zip(sent) {
            for (nth, part) in self
                .spread(stream, from)
                .into_iter()
                .enumerate()
                .filter(|(_, part)| part * sent.rate > 0.0)
            {
                let flow = Flow { rate: sent.rate * part, origins: sent.origins * part };
                pairs.push((
                    nth,
                    flow,
                    self.carry(
                        from,
                        receivers[nth],
                        flow.rate * (self.bytes(stream) + self.frame_bytes) * 8e-6,
                    ),
                ));
            }
        }
        pairs
    }

    /// Messages on `stream` for each firing of its sender.
    fn copies(&self, stream: &Stream) -> f64 {
        let sender = &self.document.operators[self.index(&stream.from)];
        let siblings = || {
            self.document
                .streams
                .iter()
                .filter(|other| other.from == stream.from && other.control.is_none())
        };
        let weight = |stream: &Stream| stream.weight.unwrap_or(1.0);
        sender.outputs.unwrap_or(1.0)
            * match sender.routing {
                Some(Routing::Broadcast) => weight(stream),
                Some(Routing::RoundRobin | Routing::Hash) => 1.0 / siblings().count() as f64,
                _ => weight(stream) / siblings().map(weight).sum::<f64>(),
            }
    }

    /// Follows the messages down the graph, summing the time that their origins have spent so far.
    fn flows(&mut self, engine: &edgedag_core::Problem) -> f64 {
        let document = self.document;
        let mut fired: Vec<(Vec<Flow>, f64)> = Vec::new();
        let (mut delivered, mut delivered_ms) = (0.0, 0.0);
        for (index, op) in document.operators.iter().enumerate() {
            let replicas = self.at[index].len();
            let tasks = tasks_of(op.tasks, replicas);
            let each = op.rate_per_s.unwrap_or(0.0) / tasks.iter().sum::<f64>();
            let own = tasks.iter().map(|tasks| Flow { rate: each * tasks, origins: each * tasks });
            let (mut arriving, mut spent) = (own.collect::<Vec<_>>(), 0.0);
            let mut inputs = Vec::new();
            for stream in document
                .streams
                .iter()
                .filter(|stream| stream.to == op.name && stream.control.is_none())
            {
                let ((flows, mean_ms), copies) =
                    (&fired[self.index(&stream.from)], self.copies(stream));
                let sent: Vec<_> = flows
                    .iter()
                    .map(|flow| Flow { rate: flow.rate * copies, origins: flow.origins * copies })
                    .collect();
                let pairs = self.send(stream, &sent);
                inputs.push((
                    self.bytes(stream),
                    pairs.iter().map(|pair| pair.1.rate).sum::<f64>(),
                    *mean_ms,
                    pairs,
                ));
            }
            let rate =
                op.rate_per_s.unwrap_or(0.0) + inputs.iter().map(|input| input.1).sum::<f64>();
            let mean_bytes = inputs.iter().map(|input| input.0 * input.1).sum::<f64>() / rate;
            let joins = op.join == Some(true) && op.window_ms.is_none() && !inputs.is_empty();
            let slowest = inputs.iter().map(|input| input.1).fold(f64::INFINITY, f64::min);
            let taken = if joins { slowest * inputs.len() as f64 } else { rate };
            for (bytes, rate, before_ms, pairs) in inputs {
                for (nth, flow, (latency, mbps)) in pairs {
                    let origins = flow.origins * if joins { slowest / rate } else { 1.0 };
                    arriving[nth] = Flow {
                        rate: arriving[nth].rate + flow.rate,
                        origins: arriving[nth].origins + origins,
                    };
                    spent +=
                        origins * (before_ms + latency + (bytes + mean_bytes) / 2.0 * 8e-3 / mbps);
                }
            }
            let (step, windows_of_each) = match (op.window_ms, op.slide_ms, op.inputs.unwrap_or(1))
            {
                (Some(window_ms), slide_ms, _) => (1, window_ms / slide_ms.unwrap_or(window_ms)),
                (None, _, length) if joins => (length, 1.0),
                (None, _, length) => {
                    let step = op.slide.unwrap_or(length);
                    (step, f64::from(length) / f64::from(step))
                }
            };
            spent *= windows_of_each;
            arriving.iter_mut().for_each(|flow| flow.origins *= windows_of_each);
            let firings = match op.window_ms {
                Some(_) => {
                    engine.firings_per_s(OperatorId(index as u32)).expect("a known operator")
                }
                None => (if joins { slowest } else { rate }) / f64::from(step),
            };
            let instructions = op.instructions_m.unwrap_or(0.0)
                + op.instructions_per_input_m.unwrap_or(0.0) * taken / firings;
            let blocking_ms = op.blocking_ms.unwrap_or(0.0);
            for (nth, flow) in arriving.iter_mut().enumerate() {
                flow.rate *= firings / rate;
                self.work(index, nth, flow.rate * instructions, flow.rate * blocking_ms / 1e3);
                spent +=
                    flow.origins * (1e3 * instructions / self.at[index][nth].mips + blocking_ms);
            }
            let origins: f64 = arriving.iter().map(|flow| flow.origins).sum();
            if !document
                .streams
                .iter()
                .any(|stream| stream.from == op.name && stream.control.is_none())
            {
                (delivered, delivered_ms) = (delivered + origins, delivered_ms + spent);
            }
            fired.push((arriving, spent / origins));
        }
        for stream in document.streams.iter().filter(|stream| stream.control.is_some()) {
            let (senders, to) = (self.at[self.index(&stream.from)].len(), self.index(&stream.to));
            let each =
                Flow { rate: stream.rate_per_s.unwrap_or(0.0) / senders as f64, origins: 0.0 };
            for (nth, flow, _) in self.send(stream, &vec![each; senders]) {
                self.work(
                    to,
                    nth,
                    flow.rate * document.operators[to].instructions_per_input_m.unwrap_or(0.0),
                    0.0,
                );
            }
        }
        delivered_ms / delivered
    }
}
