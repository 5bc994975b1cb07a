//! Gives the records of release 0.1.0 the meaning of today's, as far as their figures allow.
//!
//! That profiler took a checkpoint for data, and did not time a tick that emits nothing.

use super::record::{Activity, Output, Tally};
use crate::storm::is_upkeep_stream;

/// Waiting for a core also makes an executor busy for longer than its calls explain, but even on an
/// overloaded machine not this many times longer.
const UNTIMED_FACTOR: f64 = 20.0;

/// The time in which a bolt was busy outside its timed calls, if that is nearly all of it.
pub(super) fn untimed_ns(activity: &Activity) -> Option<f64> {
    let timed = activity.cpu_ns() + activity.blocked_ns();
    (activity.received() > 0.0 && activity.busy_ns > UNTIMED_FACTOR * timed)
        .then_some(activity.busy_ns - timed)
}

/// Updates the sums of a run. In `untimed_records` of its records, [`untimed_ns`] found something.
/// Returns whether that time was counted as work on ticks.
pub(super) fn update(activity: &mut Activity, untimed_records: u64) -> bool {
    // One such record proves nothing, since the wait for the first tuple counted as busy.
    let untimed = untimed_ns(activity).filter(|_| untimed_records > 1);
    // Blocking was measured only on the executor's own thread, so there a timer is a tick.
    if activity.firing_blocked_ns.count() > activity.firings() - activity.timer_firings {
        activity.clock_firings = activity.timer_firings;
    }
    separate_upkeep(activity);
    activity.upkeep_cpu_ns.add(Tally::of(1.0, untimed.unwrap_or(0.0), 0.0));
    untimed.is_some()
}

/// Takes the firings that emitted nothing but upkeep out of the tallies of firings.
fn separate_upkeep(activity: &mut Activity) {
    let (upkeep, data): (Vec<&Output>, Vec<_>) = (activity.outputs.iter())
        .filter(|output| !output.is_acks())
        .partition(|output| is_upkeep_stream(&output.stream));
    if upkeep.is_empty() {
        return;
    }
    let counts = |outputs: &[&Output]| -> Vec<f64> {
        outputs.iter().map(|output| output.emits.count()).collect()
    };
    let most = |outputs: &[&Output]| counts(outputs).into_iter().fold(0.0, f64::max);
    // A checkpoint is a firing of its own, while Trident's coordination goes out with a batch.
    let all = activity.firings();
    let with_data = (all - most(&upkeep)).min(counts(&data).iter().sum()).max(most(&data)).min(all);

    let mut rest = activity.firing_emits;
    upkeep.iter().for_each(|output| rest.subtract(output.emits));
    let emits: f64 = data.iter().map(|output| output.emits.sum()).sum();
    let variance = if with_data < all { rest.variance() } else { activity.firing_emits.variance() };
    activity.firing_emits = Tally::of(with_data, emits / with_data.max(1.0), variance);
    if with_data < all {
        activity.upkeep_cpu_ns = Tally::of(all - with_data, activity.firing_cpu_ns.mean(), 0.0);
        activity.upkeep_blocked_ns =
            Tally::of(all - with_data, activity.firing_blocked_ns.mean(), 0.0);
        // Each checkpoint cut a gap and a count of inputs in two, so only their means are left.
        activity.firing_gap_ns = Tally::of(with_data, activity.span_ns / with_data.max(1.0), 0.0);
        activity.firing_inputs = Tally::default();
        activity.timer_firings = activity.timer_firings.min(with_data);
    }
}
