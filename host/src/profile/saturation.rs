//! The signs that a component could not do all that was asked of it while it was recorded.

use super::component::{Component, Executor, Role};
use super::draft::Draft;

const MAX_BUSY_PERCENT: f64 = 95.0;
const MAX_HELD_BACK_PERCENT: f64 = 2.0;

/// A spout that has nothing to emit may also be at its limit for a moment.
const MAX_THROTTLED_PERCENT: f64 = 50.0;

pub(super) fn check(component: &Component, draft: &mut Draft) {
    let highest = |part_ns: &dyn Fn(&Executor) -> f64| {
        let percent = |executor| 100.0 * part_ns(executor) / executor.activity.span_ns;
        component.executors.iter().map(percent).fold(0.0, f64::max).min(100.0)
    };
    let busy = highest(&|executor| busy_ns(component, executor));
    let held = highest(&|executor| executor.activity.back_pressure_ns);
    let throttled = highest(&|executor| executor.activity.throttled_ns);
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
