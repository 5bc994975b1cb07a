//! Takes Storm's upkeep out of its stock metrics log, whose names are cut short.

use super::draft::Draft;
use super::stock::{EMITTED, EXECUTED, LATENCY, NAME_LENGTH, Tasks};
use crate::storm::{is_system, is_upkeep_component, is_upkeep_stream};
use std::collections::BTreeSet;

pub(super) fn remove(tasks: &mut Tasks, draft: &mut Draft) {
    // All that a coordinator emits is upkeep, which shows what is left of the streams' names.
    let mut coordination = BTreeSet::new();
    for task in tasks.all.values_mut() {
        let coordinates = is_upkeep_component(&task.component);
        let emitted = task.metrics.keys().filter_map(|name| name.strip_prefix(EMITTED));
        let streams = emitted.filter(|stream| coordinates || is_upkeep_stream(stream));
        let names = streams.chain(coordinates.then_some(&*task.component));
        coordination.extend(names.filter(|name| !is_system(name)).map(String::from));
        if coordinates {
            task.metrics.clear();
        }
    }
    let is_upkeep = |name: &str| {
        let rest = [EMITTED, EXECUTED, LATENCY].iter().find_map(|start| name.strip_prefix(start));
        // What is executed has the sender's name before the stream's.
        let mut parts = rest.into_iter().flat_map(|rest| rest.split(':'));
        let is_cut = name.chars().count() >= NAME_LENGTH;
        parts.any(|part| {
            let starts = |whole: &String| is_cut && !part.is_empty() && whole.starts_with(part);
            is_upkeep_stream(part) || coordination.iter().any(starts)
        })
    };
    tasks.all.values_mut().for_each(|task| task.metrics.retain(|name, _| !is_upkeep(name)));
    if !coordination.is_empty() {
        draft.remark(
            "the topology has checkpoints or Trident's coordination, which this log cannot tell from \
             the data of a sender whose name has over five characters; use the profiler for it",
        );
    }
}
