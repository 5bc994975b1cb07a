//! Turns each subscription into a stream of the problem.

use super::component::{Component, Components, Role};
use super::draft::{Draft, NEVER, figure};
use super::record::{Activity, Input, Output};
use crate::model::diagnostic::quoted;
use crate::model::document::Grouping;
use std::collections::BTreeMap;

/// A longer text, or one with a control character, is no name of a class.
const MAX_CLASS_NAME: usize = 256;

/// A data stream of the problem.
pub(super) struct Subscription<'a> {
    /// Its position in the problem.
    pub index: usize,
    /// Storm's name for it.
    pub stream: &'a str,
    /// How many tuples it gets for each that is emitted on Storm's stream.
    pub share: f64,
}

/// One component's subscription to another's stream.
struct Edge<'a> {
    receiver: &'a Component<'a>,
    input: &'a Input,
    /// Its position in the problem.
    index: usize,
}

impl Edge<'_> {
    fn is_upkeep(&self) -> bool {
        self.input.is_upkeep() || self.receiver.role == Role::Upkeep
    }

    /// The model makes the copies of an `all` stream itself.
    fn copies(&self) -> f64 {
        if self.input.grouping == Grouping::All { self.receiver.tasks() } else { 1.0 }
    }

    fn taken_per_s(&self) -> f64 {
        self.receiver.rate(|activity| activity.taken(self.input)) / self.copies()
    }
}

/// Adds the streams, and returns each sender's data streams.
pub(super) fn connect<'a>(
    components: &'a Components<'a>,
    draft: &mut Draft,
) -> BTreeMap<&'a str, Vec<Subscription<'a>>> {
    let mut by_stream = BTreeMap::<_, Vec<_>>::new();
    for edge in components.values().flat_map(|receiver| edges_into(receiver, draft)) {
        by_stream.entry((&*edge.input.from, &*edge.input.stream)).or_default().push(edge);
    }
    let (mut subscribers, ranks) = (BTreeMap::<_, Vec<_>>::new(), upstream_first(components));
    for ((from, stream), edges) in by_stream {
        edges.iter().for_each(|edge| set_grouping(edge, draft));
        let Some(sender) = components.get(from) else {
            edges.iter().for_each(|edge| stand_in_for_sender(edge, draft));
            continue;
        };
        let emits = |activity: &Activity| activity.output(stream).map_or(0.0, |to| to.emits.sum());
        let (output, emitted) = (sender.total.output(stream), sender.rate(emits));
        set_sizes(output, &edges, draft);
        for (edge, share) in edges.iter().zip(shares(output, emitted, &edges)) {
            let (name, sent) = (edge.receiver.name, emitted * share);
            if edge.taken_per_s() < 0.85 * sent && emits(&sender.total) * share > 100.0 {
                let part = 100.0 * edge.taken_per_s() / sent;
                draft.saturated(
                    name,
                    format!("it took only {part:.0}% of what {} sent", quoted(from)),
                );
            }
            let is_control = edge.is_upkeep() || draft.document.streams[edge.index].is_control();
            let closes_cycle = !is_control && ranks[from] > ranks[name];
            if closes_cycle {
                let from = quoted(from);
                draft.note(
                    name,
                    format!("its stream from {from} closes a cycle, so it counts as upkeep"),
                );
            }
            if is_control || closes_cycle {
                make_control(edge, sent, draft);
            } else {
                let subscription = Subscription { index: edge.index, stream, share };
                subscribers.entry(from).or_default().push(subscription);
            }
        }
    }
    subscribers
}

fn edges_into<'a>(receiver: &'a Component<'a>, draft: &mut Draft) -> Vec<Edge<'a>> {
    let mut by_sender = BTreeMap::<_, Vec<_>>::new();
    for input in receiver.total.inputs.iter().filter(|input| input.from != receiver.name) {
        by_sender.entry(&input.from).or_default().push(Edge { receiver, input, index: 0 });
    }
    for (from, edges) in &mut by_sender {
        edges.sort_by_key(Edge::is_upkeep);
        let data = edges.iter().filter(|edge| !edge.is_upkeep()).count();
        let positions = draft.streams(from, receiver.name, data, edges.len() - data);
        edges.iter_mut().zip(positions).for_each(|(edge, index)| edge.index = index);
    }
    by_sender.into_values().flatten().collect()
}

fn set_grouping(edge: &Edge, draft: &mut Draft) {
    let (stream, grouping) = (&mut draft.document.streams[edge.index], edge.input.grouping);
    stream.grouping = (grouping != Grouping::Shuffle).then_some(grouping);
    if grouping == Grouping::Fields && edge.receiver.tasks() > 1.0 && !edge.is_upkeep() {
        stream.skew = edge.receiver.skew(edge.input);
    }
}

fn make_control(edge: &Edge, rate_per_s: f64, draft: &mut Draft) {
    let stream = &mut draft.document.streams[edge.index];
    (stream.control, stream.weight) = (Some(true), None);
    stream.rate_per_s = figure(rate_per_s).or(Some(NEVER));
}

/// For a sender that has no records, only what was taken from it is known.
fn stand_in_for_sender(edge: &Edge, draft: &mut Draft) {
    let from = &edge.input.from;
    let is_fed =
        draft.document.streams.iter().any(|stream| stream.to == *from && !stream.is_control());
    let is_source = draft.operator(from).rate_per_s.is_some();
    if edge.is_upkeep() {
        make_control(edge, edge.taken_per_s(), draft);
        let stream = quoted(&edge.input.stream);
        draft
            .note(from, format!("it has no records, so whether Kryo can send {stream} is unknown"));
    } else if !is_fed && !is_source {
        draft
            .note(from, "it has no records, so it stands as a source of what was received from it");
        draft.set_rate(from, edge.taken_per_s(), None);
    }
}

/// Sets what the subscriptions to one stream have in common: its size, and whether it can be sent.
fn set_sizes(output: Option<&Output>, edges: &[Edge], draft: &mut Draft) {
    let size = output.and_then(|output| figure(output.bytes.mean()));
    let refused = output.filter(|output| output.cannot_cross_workers());
    let class = (refused.and_then(|output| output.unregistered.as_ref()))
        .filter(|class| class.len() <= MAX_CLASS_NAME && !class.contains(char::is_control));
    for edge in edges {
        let stream = &mut draft.document.streams[edge.index];
        stream.message_bytes = size.or(stream.message_bytes);
        if refused.is_some() {
            stream.same_worker = Some(true);
            stream.unregistered = class.cloned().or(stream.unregistered.take());
        }
    }
    let Some(edge) = edges.first() else { return };
    let stream = quoted(&edge.input.stream);
    let note = match (refused, class) {
        (Some(_), Some(class)) => format!(
            "Kryo cannot send its stream {stream}, so both ends stay in one worker; to lift that, \
             add {} to `topology.kryo.register`",
            quoted(class)
        ),
        (Some(_), None) => format!(
            "Kryo cannot send its stream {stream}, so both ends stay in one worker; its records do \
             not name the class"
        ),
        (None, _) if size.is_none() && !edge.is_upkeep() => format!(
            "no tuple was seen on its stream {stream}, so its size is unknown, and so is whether \
             Kryo can send it"
        ),
        (None, _) => return,
    };
    draft.note(&edge.input.from, note);
}

/// How many tuples each subscription gets for each one emitted. That is one, but for direct streams
/// and custom groupings.
fn shares(output: Option<&Output>, emitted_per_s: f64, edges: &[Edge]) -> Vec<f64> {
    let Some(output) = output.filter(|output| output.emits.sum() > 0.0) else {
        return vec![1.0; edges.len()];
    };
    if let Some(delivered) = &output.delivered {
        let tuples =
            |edge: &Edge| delivered.get(edge.receiver.name).unwrap_or(&0.0) / edge.copies();
        // A firing is tallied as it ends, so the two counts may differ by a few at the last record.
        let exact = |share: f64| if (share - 1.0).abs() < 0.01 { 1.0 } else { share };
        return edges.iter().map(|edge| exact(tuples(edge) / output.emits.sum())).collect();
    }
    // Release 0.1.0 records a direct stream as `fields`. It shows by its receivers taking each
    // tuple once between them, though they had time for more.
    let taken: f64 = edges.iter().map(Edge::taken_per_s).sum();
    let had_time = |edge: &Edge| edge.receiver.total.busy_ns < 0.9 * edge.receiver.total.span_ns;
    let is_direct = edges.len() > 1
        && edges.iter().all(|edge| edge.input.grouping == Grouping::Fields && had_time(edge))
        && (taken / emitted_per_s - 1.0).abs() < 0.15;
    edges.iter().map(|edge| if is_direct { edge.taken_per_s() / taken } else { 1.0 }).collect()
}

/// A rank for each component, in which only a stream that closes a cycle runs backwards.
fn upstream_first<'a>(components: &Components<'a>) -> BTreeMap<&'a str, usize> {
    let mut ranks = BTreeMap::new();
    while ranks.len() < components.len() {
        let (before, mut blocked) = (ranks.len(), None::<(&str, bool)>);
        for (&name, component) in components {
            let senders = component.total.data_inputs().map(|input| &*input.from);
            let senders: Vec<_> =
                senders.filter(|from| *from != name && components.contains_key(from)).collect();
            let ranked = senders.iter().filter(|from| ranks.contains_key(**from)).count();
            if ranks.contains_key(name) {
            } else if ranked == senders.len() {
                ranks.insert(name, ranks.len());
            } else if blocked.is_none_or(|(_, fed)| !fed && ranked > 0) {
                blocked = Some((name, ranked > 0));
            }
        }
        if let Some((name, _)) = blocked.filter(|_| ranks.len() == before) {
            ranks.insert(name, before);
        }
    }
    ranks
}
