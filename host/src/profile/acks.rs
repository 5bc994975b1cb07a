//! The control streams to and from Storm's ackers.

use super::component::{Component, Components};
use super::draft::{Draft, NEVER, figure};
use super::record::Activity;
use crate::model::document::Grouping;
use crate::storm::ACKER;

/// Components tell the ackers of their tuples, and the ackers answer the spouts.
pub(super) fn connect(components: &Components, draft: &mut Draft) {
    let reporters = components.values().filter(|one| one.name != ACKER && one.total.acks() > 0.0);
    for component in reporters {
        let (rate, bytes) = (component.rate(Activity::acks), size(component));
        add(component.name, ACKER, rate, bytes, draft);
        let answer_bytes = components.get(ACKER).and_then(size).or(bytes);
        if component.total.inputs.is_empty() {
            add(ACKER, component.name, rate, answer_bytes, draft);
        } else if component.is_coordinated() {
            // The answer really goes to Trident's coordinator, but the next batch waits for it.
            add(ACKER, component.name, component.rate(Activity::firings), answer_bytes, draft);
        }
    }
    if !components.contains_key(ACKER) {
        draft.note(ACKER, "it gets acks but has no records, so its work is unknown");
        draft.operator(ACKER);
    }
}

fn size(component: &Component) -> Option<f64> {
    let acks = component.total.outputs.iter().filter(|output| output.is_acks());
    figure(acks.map(|output| output.bytes.mean()).fold(0.0, f64::max))
}

fn add(from: &str, to: &str, rate: f64, bytes: Option<f64>, draft: &mut Draft) {
    let index = draft.streams(from, to, 0, 1)[0];
    let stream = &mut draft.document.streams[index];
    (stream.control, stream.rate_per_s) = (Some(true), figure(rate).or(Some(NEVER)));
    (stream.grouping, stream.message_bytes) = (Some(Grouping::Fields), bytes);
}
