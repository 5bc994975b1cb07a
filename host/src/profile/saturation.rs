//! The signs that a component could not do all that was asked of it while it was recorded.

use super::component::{Component, Executor, Role};
use super::draft::Draft;

const MAX_BUSY_PERCENT: f64 = 95.0;
const MAX_HELD_BACK_PERCENT: f64 = 2.0;

/// A spout that has nothing to emit may also be at its limit for a moment.
const MAX_THROTTLED_PERCENT: f64 = 50.0;

/// The greatest percentage of its time that some `part_ns` takes at any executor.
fn highest(component: &Component, part_ns: impl Fn(&Executor) -> f64) -> f64 {
    let percent = |executor| 100.0 * part_ns(executor) / executor.activity.span_ns;
    component.executors.iter().map(percent).fold(0.0, f64::max).min(100.0)
}

fn held_percent(component: &Component) -> f64 {
    highest(component, |executor| executor.activity.back_pressure_ns)
}

pub(super) fn was_held_back(component: &Component) -> bool {
    held_percent(component) > MAX_HELD_BACK_PERCENT
}

pub(super) fn check(component: &Component, draft: &mut Draft) {
    let busy = highest(component, |executor| busy_ns(component, executor));
    let held = held_percent(component);
    let throttled = highest(component, |executor| executor.activity.throttled_ns);
    let sign = if busy > MAX_BUSY_PERCENT && component.header().waits_known {
        format!("busy {busy:.0}% of the time")
    } else if held > MAX_HELD_BACK_PERCENT {
        format!("held back {held:.0}% of the time by what follows it")
    } else if throttled > MAX_THROTTLED_PERCENT && component.role == Role::Source {
        format!("at its limit of pending messages {throttled:.0}% of the time")
    } else {
        return;
    };
    draft.saturated(component.name, sign);
}

fn busy_ns(component: &Component, Executor { header, activity, .. }: &Executor) -> f64 {
    let tasks = f64::from(header.own_tasks);
    if component.total.inputs.is_empty() || component.role == Role::Source {
        // A spout that is blocked is waiting for input, unless its subprocess is computing.
        let computing = activity.subprocess.map_or(0.0, |subprocess| subprocess.cpu_ns);
        activity.busy_ns - activity.blocked_ns() + computing
    } else {
        // Each task of a shell bolt has a subprocess of its own.
        let behind = activity.subprocess.map_or(0.0, |subprocess| subprocess.busy_ns / tasks);
        activity.busy_ns.max(behind)
    }
}
