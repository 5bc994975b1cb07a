//! The profiler jar's records, summed for each run of an executor and then joined into a graph.

use super::coverage::Coverage;
use super::draft::{Draft, NEVER, figure, listed};
use super::operator::Component;
use super::record::{Activity, Header, VERSION, Versioned};
use super::{Fate, check_room};
use crate::diagnostic::{Error, quoted, suggestion};
use crate::document::Grouping;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const ACKER: &str = "__acker";
const MOST_COMPONENTS: usize = 1_000;
const MOST_STREAMS: usize = 1_000;

/// One executor, from one start to the next.
pub(super) struct Run {
    pub header: Header,
    pub activity: Activity,
    ended_ms: u64,
    seen: Coverage,
}

#[derive(Default)]
pub(super) struct Runs(BTreeMap<(String, u32, u64), Run>);

/// Storm appends a counter and the time of submission to a topology's name.
fn name_and_time(id: &str) -> (&str, u64) {
    let mut parts = id.rsplitn(3, '-');
    let time = parts.next().and_then(|time| time.parse().ok());
    parts.nth(1).zip(time).unwrap_or((id, 0))
}

impl Runs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, json: &str, warm_up: Duration) -> Result<Fate, String> {
        let Ok(Versioned { version }) = serde_json::from_str(json) else { return Ok(Fate::CutOff) };
        if version > VERSION {
            return Err(format!(
                "a record of version {version} is newer than this EdgeDAG; upgrade it"
            ));
        }
        let (Ok::<Header, _>(header), Ok::<Activity, _>(activity)) =
            (serde_json::from_str(json), serde_json::from_str(json))
        else {
            return Ok(Fate::CutOff);
        };
        if activity.span_ns <= 0.0 || header.own_tasks == 0 {
            return Ok(Fate::CutOff);
        }
        if Duration::from_nanos(header.age_ns) < warm_up {
            return Ok(Fate::WarmUp);
        }
        let (sequence, age_ms) = (header.sequence, (header.age_ns as f64 + activity.span_ns) / 1e6);
        let ended_ms = header.started_ms.saturating_add(age_ms as u64);
        check_room(self.0.len())?;
        let run = self.0.entry((header.topology.clone(), header.executor, header.started_ms));
        let run = run.or_insert_with(|| Run {
            header,
            activity: Activity::default(),
            ended_ms,
            seen: Coverage::default(),
        });
        if run.seen.contains(sequence) {
            return Ok(Fate::Repeated);
        }
        let streams = |activity: &Activity| activity.inputs.len().max(activity.outputs.len());
        if streams(&activity).max(streams(&run.activity)) > MOST_STREAMS {
            return Err(format!("an executor has more than the limit of {MOST_STREAMS} streams"));
        }
        run.seen.add(sequence, sequence);
        run.ended_ms = run.ended_ms.max(ended_ms);
        run.activity.add(&activity);
        Ok(Fate::Used)
    }

    /// The id of the topology that is meant: of several submissions, the newest.
    fn pick(&self, wanted: Option<&str>, draft: &mut Draft) -> Result<&str, Error> {
        let all: BTreeSet<_> = self.0.keys().map(|(id, ..)| id).collect();
        let meant = |id: &&String| {
            wanted.is_none_or(|wanted| *id == wanted || name_and_time(id).0 == wanted)
        };
        let ids: Vec<_> = all.iter().copied().filter(meant).collect();
        let Some(&newest) = ids.iter().max_by_key(|id| name_and_time(id).1) else {
            let wanted = wanted.unwrap_or_default();
            let hint = suggestion(wanted, all.iter().map(|id| name_and_time(id).0));
            return Err(Error::new(format!(
                "the logs have no topology {}, only {}{hint}",
                quoted(wanted),
                listed(all)
            )));
        };
        if ids.iter().any(|id| name_and_time(id).0 != name_and_time(newest).0) {
            return Err(Error::new(format!(
                "the logs are of several topologies; choose one of {}",
                listed(ids)
            )));
        }
        if ids.len() > 1 {
            draft.remark(format!(
                "of {} submissions, only the newest counts: {}",
                ids.len(),
                quoted(newest)
            ));
        }
        Ok(newest)
    }

    pub fn describe(&self, wanted: Option<&str>, draft: &mut Draft) -> Result<(), Error> {
        let id = self.pick(wanted, draft)?;
        let mut runs = BTreeMap::<&str, Vec<&Run>>::new();
        for run in self.0.values().filter(|run| run.header.topology == id) {
            runs.entry(&run.header.component).or_default().push(run);
        }
        if runs.len() > MOST_COMPONENTS {
            return Err(Error::new(format!(
                "the topology has more than the limit of {MOST_COMPONENTS} components"
            )));
        }
        if runs.values().flatten().any(|run| !run.header.waits_known) {
            draft.remark("the wait strategies were not dev.edgedag.profiler.Wait, so idle time counts as work");
        }
        let acks = |run: &&Run| {
            run.header.component != ACKER
                && run.activity.outputs.iter().any(|output| output.stream.starts_with("__ack"))
        };
        if !runs.values().flatten().any(acks) {
            runs.remove(ACKER);
        }
        let mut components = BTreeMap::new();
        for (name, mut runs) in runs {
            // A restart or a rebalance outdates the runs that ended before it.
            let latest = runs.iter().map(|run| run.header.started_ms).max().unwrap_or(0);
            runs.retain(|run| run.ended_ms >= latest);
            components.insert(name, Component::new(name, runs, draft));
        }
        let unseen: Vec<_> = (draft.document.operators.iter())
            .filter(|given| given.external != Some(true) && !components.contains_key(&*given.name))
            .map(|given| given.name.clone())
            .collect();
        if !unseen.is_empty() {
            draft.remark(format!("no record is of {}, whose given figures stand", listed(&unseen)));
        }
        let subscribers = connect(&components, draft);
        for (name, component) in &components {
            component.describe(subscribers.get(name).map_or(&[], Vec::as_slice), draft);
        }
        if components.contains_key(ACKER) {
            components.values().for_each(|component| add_acks(component, draft));
        }
        Ok(())
    }
}

/// A stream of the problem: its position there, and Storm's name for it.
pub(super) struct Subscription<'a> {
    pub index: usize,
    pub stream: &'a str,
}

/// Adds each subscription as a stream, and returns each sender's data streams.
fn connect<'a>(
    components: &'a BTreeMap<&str, Component>,
    draft: &mut Draft,
) -> BTreeMap<&'a str, Vec<Subscription<'a>>> {
    let mut subscribers = BTreeMap::<_, Vec<_>>::new();
    let order = upstream_first(components);
    for (&name, receiver) in components {
        let inputs = &receiver.total.inputs;
        for (at, input) in inputs.iter().enumerate().filter(|(_, input)| input.from != name) {
            let nth = inputs[..at].iter().filter(|earlier| earlier.from == input.from).count();
            let index = draft.stream(&input.from, name, nth);
            draft.document.streams[index].grouping =
                Some(input.grouping).filter(|&grouping| grouping != Grouping::Shuffle);
            if input.grouping == Grouping::Fields && receiver.tasks() > 1.0 {
                draft.document.streams[index].skew = receiver.skew(at);
            }
            let Some(sender) = components.get(&*input.from) else {
                if inputs_of(&input.from, draft) == 0
                    && draft.operator(&input.from).rate_per_s.is_none()
                {
                    draft.note(
                        &input.from,
                        "it has no records, so it stands as a source of what was received from it",
                    );
                    draft.set_rate(&input.from, receiver.rate(Activity::received), None);
                }
                continue;
            };
            let emits = |activity: &Activity| {
                activity.output(&input.stream).map_or(0.0, |output| output.emits.sum())
            };
            let sent = sender.rate(emits);
            let size =
                sender.total.output(&input.stream).and_then(|output| figure(output.bytes.mean()));
            if size.is_none() {
                let why = if sent > 0.0 {
                    "Kryo cannot serialise its tuples"
                } else {
                    "no tuple was seen"
                };
                draft.note(
                    &input.from,
                    format!("the size of its stream {} is unknown: {why}", quoted(&input.stream)),
                );
            }
            let copies = if input.grouping == Grouping::All { receiver.tasks() } else { 1.0 };
            let got =
                receiver.rate(|activity| activity.inputs.get(at).map_or(0.0, |input| input.tuples));
            if got < 0.85 * sent * copies && emits(&sender.total) > 100.0 {
                let part = 100.0 * got / (sent * copies);
                draft.saturated(
                    name,
                    format!("it took only {part:.0}% of what {} sent", quoted(&input.from)),
                );
            }
            if order[&*input.from] > order[name] && !draft.document.streams[index].is_control() {
                draft.note(
                    name,
                    format!(
                        "its stream from {} closes a cycle, so it counts as upkeep",
                        quoted(&input.from)
                    ),
                );
                draft.document.streams[index].control = Some(true);
            }
            let stream = &mut draft.document.streams[index];
            stream.message_bytes = size.or(stream.message_bytes);
            if stream.is_control() {
                stream.rate_per_s = figure(sent).or(Some(NEVER));
            } else {
                subscribers
                    .entry(sender.name)
                    .or_default()
                    .push(Subscription { index, stream: &input.stream });
            }
        }
    }
    subscribers
}

fn inputs_of(name: &str, draft: &Draft) -> usize {
    draft.document.streams.iter().filter(|stream| stream.to == name).count()
}

/// A rank for each component, in which only a stream that closes a cycle runs backwards.
fn upstream_first<'a>(components: &BTreeMap<&'a str, Component>) -> BTreeMap<&'a str, usize> {
    let mut ranks = BTreeMap::new();
    while ranks.len() < components.len() {
        let (before, mut blocked) = (ranks.len(), None::<(&str, bool)>);
        for (&name, component) in components {
            let senders = component.total.inputs.iter().map(|input| &*input.from);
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

/// Every component tells the ackers of its tuples, and they answer the spouts.
fn add_acks(component: &Component, draft: &mut Draft) {
    let acks = |activity: &'_ Activity| -> (f64, f64) {
        let streams = activity.outputs.iter().filter(|output| output.stream.starts_with("__ack"));
        streams.fold((0.0, 0.0), |(count, bytes), output| {
            (count + output.emits.sum(), output.bytes.mean().max(bytes))
        })
    };
    let Some(rate) =
        figure(component.rate(|activity| acks(activity).0)).filter(|_| component.name != ACKER)
    else {
        return;
    };
    let answers = component.total.output("__ack_init").map(|_| (ACKER, component.name));
    for (from, to) in [(component.name, ACKER)].into_iter().chain(answers) {
        let index = draft.stream(from, to, 0);
        let stream = &mut draft.document.streams[index];
        (stream.control, stream.rate_per_s, stream.grouping) =
            (Some(true), Some(rate.max(NEVER)), Some(Grouping::Fields));
        stream.message_bytes = figure(acks(&component.total).1);
    }
}
