//! A component's figures as an operator: its replicas, its work and its output.

use super::component::{Component, Role};
use super::draft::{Draft, NEVER, figure};
use super::record::{Activity, Tally};
use super::streams::Subscription;
use super::{saturation, source, variation, window};
use crate::model::document::{Operator, Replicas, Routing};
use std::collections::BTreeMap;

/// Fewer firings than this give shares that are off by a tenth or more.
const ENOUGH: f64 = 100.0;

pub(super) fn describe(component: &Component, subscribers: &[Subscription], draft: &mut Draft) {
    let Component { name, role, ref total, .. } = *component;
    set_replicas(component, draft.operator(name));
    saturation::check(component, draft);
    match role {
        Role::Upkeep => return describe_upkeep(component, draft.operator(name)),
        Role::Source => source::describe(component, draft),
        Role::Bolt if !subscribers.is_empty() => window::recognise(component, draft),
        Role::Bolt => {}
    }
    if total.received() + total.firings() == 0.0 {
        return draft.note(name, "it handled no tuple, so nothing about it is measured");
    }
    let operator = draft.operator(name);
    let firings = if role == Role::Source { total.firings() } else { firings_as(operator, total) };
    set_work(component, operator, firings.max(1.0));
    operator.work_cv = variation::of_work(component, operator);
    operator.size_cv = variation::of_sizes(component, subscribers);
    set_outputs(component, subscribers, firings.max(1.0), draft);
    note_unseen_work(component, draft);
    if firings < ENOUGH {
        draft.note(name, format!("it fired only {firings:.0} times, so its figures are rough"));
    }
}

fn set_replicas(component: &Component, operator: &mut Operator) {
    let (replicas, tasks) = (component.replicas(), component.header().tasks);
    let is_range = matches!(operator.replicas, Some(Replicas::Range { .. }));
    operator.tasks = Some(tasks).filter(|_| is_range || tasks > replicas);
    if !is_range {
        operator.replicas = (replicas > 1).then_some(Replicas::Count(replicas));
    }
}

/// It never fires, so the model charges its work to each control message that it gets.
fn describe_upkeep(component: &Component, operator: &mut Operator) {
    let total = &component.total;
    // An acker lists no inputs, and a coordinating spout gets an answer for each that it asks for.
    let messages = match total.inputs.is_empty() {
        true => total.quiet_calls().max(total.acks()),
        false => total.all_received(),
    };
    if messages > 0.0 {
        operator.instructions_m = figure(component.instructions(Activity::cpu_ns) / messages);
    }
    // A problem that release 0.1.0 made has these.
    (operator.rate_per_s, operator.arrivals, operator.blocking_ms) = (None, None, None);
    (operator.inputs, operator.outputs, operator.routing) = (None, None, None);
    operator.instructions_per_input_m = None;
}

/// How often a bolt has fired, if it is an operator of this kind.
fn firings_as(operator: &Operator, total: &Activity) -> f64 {
    let each = f64::from(operator.slide.or(operator.inputs).unwrap_or(1));
    match operator.window_ms.map(|window_ms| operator.slide_ms.unwrap_or(window_ms)) {
        Some(window_ms) if total.firings() > 0.0 => {
            // A busy machine merges or splits the firings that are seen, and a window that gets
            // tuples has fired even if it emits nothing.
            let windows = total.span_ns / 1e6 / window_ms;
            let most_empty =
                window::most_empty(total, 1e6 * operator.window_ms.unwrap_or(window_ms));
            total.firings().max((windows * (1.0 - most_empty)).floor()).min(windows.ceil())
        }
        Some(window_ms) => (total.span_ns / 1e6 / window_ms).min(total.received()),
        None if operator.join == Some(true) => {
            total.data_inputs().map(|input| input.tuples).fold(f64::MAX, f64::min) / each
        }
        None => total.received() / each,
    }
}

/// The model has no work on ticks or checkpoints, so that is shared out over the firings.
fn set_work(component: &Component, operator: &mut Operator, firings: f64) {
    let total = &component.total;
    let work = component.instructions(Activity::cpu_ns);
    let gathers =
        operator.window_ms.is_some() || operator.inputs > Some(1) || operator.join == Some(true);
    // The model charges this for control messages too.
    let taken = total.all_received();
    let per_input = match gathers && total.firings() > 0.0 {
        true => (component.instructions(|activity| activity.quiet_cpu_ns.sum())
            / total.quiet_cpu_ns.count().max(1.0))
        .min(work / taken.max(1.0)),
        false => 0.0,
    };
    operator.instructions_per_input_m = figure(per_input);
    operator.instructions_m = figure((work - per_input * taken) / firings);
    let (blocked, busy) = match total.subprocess {
        // A source that is blocked is waiting for input, which no message has to wait for.
        _ if component.role == Role::Source => (0.0, 0.0),
        // A shell bolt's own thread blocks only while its subprocess is behind.
        Some(subprocess) => (subprocess.blocked_ns, subprocess.busy_ns),
        None => (total.blocked_ns(), total.busy_ns),
    };
    // Less than this is the noise of garbage collection and of the clocks.
    operator.blocking_ms =
        figure(blocked / firings / 1e6).filter(|&ms| ms > 0.05 && blocked > 0.05 * busy);
}

fn note_unseen_work(component: &Component, draft: &mut Draft) {
    let Some(subprocess) = component.total.subprocess else { return };
    if !subprocess.cpu_known {
        draft.note(
            component.name,
            "the CPU time of its subprocess cannot be read, so its work is understated",
        );
    }
    if subprocess.holds_tuples {
        draft.note(
            component.name,
            "its subprocess does not ack each tuple in turn, so its blocking is unknown, and it is \
             taken for a transform unless `in` or `window_ms` is given",
        );
    }
}

fn set_outputs(sender: &Component, subscribers: &[Subscription], firings: f64, draft: &mut Draft) {
    let total = &sender.total;
    let emits = |subscription: &Subscription| {
        total.output(subscription.stream).map_or(Tally::default(), |output| output.emits)
    };
    let tuples = |subscription: &Subscription| emits(subscription).sum() * subscription.share;
    let all: f64 = subscribers.iter().map(tuples).sum();
    let mut copies = BTreeMap::<_, f64>::new();
    subscribers.iter().for_each(|one| *copies.entry(one.stream).or_default() += one.share);
    // Under a split, the number of emits in a firing varies no more than rounding makes it.
    let part = total.firing_emits.mean().fract();
    let splits = copies.values().all(|&copies| copies < 1.01)
        && total.firing_emits.variance() <= part * (1.0 - part) + 0.01
        && subscribers.iter().all(|one| emits(one).count() * one.share < total.firings());
    let outputs = match subscribers {
        [] => return,
        _ if splits || subscribers.len() == 1 => all,
        _ => total.firings(),
    };
    let operator = draft.operator(sender.name);
    operator.outputs = figure(outputs / firings).or(Some(NEVER)).filter(|&out| out != 1.0);
    let in_turn = splits && matches!(operator.routing, Some(Routing::RoundRobin | Routing::Hash));
    if !in_turn {
        operator.routing = (!splits && subscribers.len() > 1).then_some(Routing::Broadcast);
    }
    for subscription in subscribers {
        let weight = figure(tuples(subscription) / outputs.max(1.0)).or(Some(NEVER));
        draft.document.streams[subscription.index].weight =
            weight.filter(|&weight| weight != 1.0 && !in_turn && all > 0.0);
    }
}
