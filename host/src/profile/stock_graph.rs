//! Puts what Storm's stock metrics log can support onto a given graph.

use super::draft::{Draft, NEVER, figure, listed};
use super::stock::{CAPACITY, EMITTED, EXECUTED, LATENCY, NAME_LENGTH, QUEUE_FULL, Task, Tasks};
use crate::model::diagnostic::{Error, quoted};
use crate::model::document::{Grouping, Routing, Stream};
use std::collections::{BTreeMap, BTreeSet};

/// The tasks of one component, each with its number and its `host:port`.
#[derive(Default)]
struct Component<'a>(Vec<(i64, &'a str, &'a Task)>);

/// Those of a task's metrics that start so, by the rest of their name.
fn metrics<'t>(task: &'t Task, start: &'t str) -> impl Iterator<Item = (&'t str, f64)> {
    let all = task.metrics.iter();
    all.filter_map(move |(name, ratio)| Some((name.strip_prefix(start)?, ratio.value())))
}

impl Component<'_> {
    /// A task that moved has figures from several workers, so those are averaged.
    fn total(&self, of: impl Fn(&str, &Task) -> f64) -> f64 {
        let of_task = |runs: &[(i64, &str, &Task)]| {
            runs.iter().map(|(_, worker, task)| of(worker, task)).sum::<f64>() / runs.len() as f64
        };
        self.0.chunk_by(|one, other| one.0 == other.0).map(of_task).sum()
    }

    fn rate(&self, counter: &str, counts: impl Fn(&str) -> bool) -> f64 {
        self.total(|_, task| {
            metrics(task, counter).filter(|(rest, _)| counts(rest)).map(|(_, rate)| rate).sum()
        })
    }

    fn highest(&self, gauge: &str) -> f64 {
        self.0
            .iter()
            .flat_map(|(.., task)| metrics(task, gauge))
            .map(|(_, value)| value)
            .fold(0.0, f64::max)
    }
}

/// As much of `sender:` as is left in the name of a counter.
fn cut(sender: &str) -> String {
    sender.chars().chain([':']).take(NAME_LENGTH - EXECUTED.len()).collect()
}

pub(super) fn describe(tasks: &Tasks, draft: &mut Draft) -> Result<(), Error> {
    let mut components = BTreeMap::<&String, Component>::new();
    for ((number, worker), task) in tasks.all.iter().filter(|(_, task)| !task.metrics.is_empty()) {
        components.entry(&task.component).or_default().0.push((*number, worker, task));
    }
    let names: BTreeSet<_> =
        draft.document.operators.iter().map(|operator| operator.name.clone()).collect();
    let (known, strangers): (Vec<&String>, Vec<_>) =
        components.keys().partition(|name| names.contains(**name));
    if known.is_empty() {
        return Err(Error::new(format!(
            "Storm's metrics log holds no graph: give a problem file with the operators {} and their streams",
            listed(strangers)
        )));
    }
    if !strangers.is_empty() {
        draft.remark(format!("the graph lacks {}, whose figures are left out", listed(strangers)));
    }
    let unseen: Vec<_> = names.iter().filter(|name| !components.contains_key(name)).collect();
    if !unseen.is_empty() {
        draft.remark(format!(
            "the log has nothing of {}, whose given figures stand",
            listed(unseen)
        ));
    }
    draft.remark("Storm's metrics log times a few tuples in whole milliseconds of wall time, so work is rough and includes blocking; it shows no windows, replica counts or regularity");
    let streams = draft.document.streams.clone();
    let rates: Vec<_> = streams
        .iter()
        .map(|stream| stream_rate(stream, &streams, components.get(&stream.to)?))
        .collect();
    for name in known {
        let firings = describe_operator(name, &components[name], draft);
        describe_outputs(name, &components[name], firings, &rates, draft);
    }
    let mut sizeless = BTreeSet::new();
    for (index, stream) in streams.iter().enumerate() {
        let ends = components.get(&stream.from).zip(components.get(&stream.to));
        match ends
            .zip(rates[index])
            .and_then(|((from, to), rate)| figure(bytes_per_s(tasks, from, to)? / rate.max(NEVER)))
        {
            Some(size) => draft.document.streams[index].message_bytes = Some(size),
            None => drop(sizeless.insert(&stream.from)),
        }
    }
    if !sizeless.is_empty() {
        draft.remark(format!(
            "not all sizes of what {} emit are known: Storm counts bytes only between workers, and with `topology.serialized.message.size.metrics: true`",
            listed(sizeless)
        ));
    }
    Ok(())
}

/// What the receiver counted, unless the cut name could be another of its streams too.
fn stream_rate(stream: &Stream, all: &[Stream], receiver: &Component) -> Option<f64> {
    let start = cut(&stream.from);
    let alike = all.iter().filter(|other| other.to == stream.to && cut(&other.from) == start);
    (alike.count() == 1).then(|| receiver.rate(EXECUTED, |rest| rest.starts_with(&start)))
}

/// Unknown if any two of their tasks share a worker, since Storm does not count those bytes.
fn bytes_per_s(tasks: &Tasks, from: &Component, to: &Component) -> Option<f64> {
    let mut total = 0.0;
    for &(receiver, worker, _) in &to.0 {
        let system =
            tasks.all.get(&(-1, worker.into())).filter(|system| system.bytes_seconds > 0.0)?;
        for &(sender, other, _) in &from.0 {
            let bytes = (other != worker).then(|| system.bytes.get(&(sender, receiver)))?;
            total += bytes.unwrap_or(&0.0) / system.bytes_seconds;
        }
    }
    Some(total)
}

/// Returns its firings a second.
fn describe_operator(name: &str, component: &Component, draft: &mut Draft) -> f64 {
    if component.highest(CAPACITY) > 0.95 || component.highest(QUEUE_FULL) > 0.5 {
        draft.saturated(name, "it was always busy, or its queue was over half full");
    }
    let executed = component.rate(EXECUTED, |_| true);
    if executed == 0.0 {
        let is_fed =
            draft.document.streams.iter().any(|stream| stream.to == name && !stream.is_control());
        let emitted = component.rate(EMITTED, |_| true);
        if is_fed && emitted == 0.0 {
            draft.note(name, "it handled no tuple, so nothing about it is measured");
        } else {
            draft.set_rate(name, emitted, None);
        }
        return emitted;
    }
    let hosts = component
        .0
        .iter()
        .map(|(_, worker, _)| (*worker, worker.rsplit_once(':').map_or(*worker, |(host, _)| host)));
    let speeds: BTreeMap<_, _> =
        hosts.map(|(worker, host)| (worker, draft.instructions_per_ns(name, host))).collect();
    let work_per_s = component.total(|worker, task| {
        let times: Vec<_> = metrics(task, LATENCY).map(|(_, ms)| ms).collect();
        let mean_ns = 1e6 * times.iter().sum::<f64>() / times.len().max(1) as f64;
        mean_ns * speeds[worker] * metrics(task, EXECUTED).map(|(_, rate)| rate).sum::<f64>()
    });
    let operator = draft.operator(name);
    let firings = match operator.window_ms {
        Some(window_ms) => executed.min(component.total(|_, _| 1e3 / window_ms)),
        None => executed / f64::from(operator.inputs.unwrap_or(1)),
    };
    // A window's work is in the rare call that closes it, which Storm's three samples hardly show.
    if firings == executed && operator.join != Some(true) && work_per_s > 0.0 {
        operator.instructions_m = figure(work_per_s / firings);
        (operator.instructions_per_input_m, operator.blocking_ms) = (None, None);
    } else {
        draft.note(name, "its work is too short or too uneven for this log to show");
    }
    firings
}

fn describe_outputs(
    name: &str,
    component: &Component,
    firings: f64,
    rates: &[Option<f64>],
    draft: &mut Draft,
) {
    let streams = &draft.document.streams;
    let outgoing: Vec<_> = (0..streams.len())
        .filter(|&at| streams[at].from == name && !streams[at].is_control())
        .collect();
    let emitted = component.rate(EMITTED, |_| true);
    let counted = |&at: &usize| rates[at].filter(|_| streams[at].grouping != Some(Grouping::All));
    let received: Option<Vec<_>> = outgoing.iter().map(counted).collect();
    let operator = draft.operator(name);
    if outgoing.is_empty() || firings == 0.0 || operator.join == Some(true) {
        return;
    }
    operator.outputs = figure(emitted / firings).or(Some(NEVER)).filter(|&out| out != 1.0);
    match received {
        _ if matches!(operator.routing, Some(Routing::RoundRobin | Routing::Hash)) => {}
        _ if outgoing.len() == 1 => draft.document.streams[outgoing[0]].weight = None,
        Some(received) if emitted > 0.0 => {
            operator.routing = (received.iter().sum::<f64>() > 1.1 * emitted).then_some(Routing::Broadcast);
            for (at, rate) in outgoing.into_iter().zip(received) {
                draft.document.streams[at].weight = figure(rate / emitted).or(Some(NEVER));
            }
        }
        _ => draft.remark(format!("the log cuts names too short to tell the streams of {} apart, so their given weights stand", quoted(name))),
    }
}
