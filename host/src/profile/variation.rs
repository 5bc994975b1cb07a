//! How much a component's work, and the size of what it emits, vary.

use super::component::{Component, Role};
use super::draft::figure;
use super::record::{Activity, Tally};
use super::streams::Subscription;
use crate::model::document::Operator;

/// Less than this adds at most a sixteenth to any wait, and is mostly the noise of the clocks.
const MIN_CV: f64 = 0.25;
const MAX_CV: f64 = 10.0;
/// A few values say little of their spread.
const MIN_VALUES: f64 = 30.0;
/// Nothing queues at a replica that is busy for less than this, however its work varies.
const MIN_BUSY: f64 = 0.01;

fn stated(spread: f64) -> Option<f64> {
    figure(spread.sqrt().min(MAX_CV)).filter(|&cv| cv >= MIN_CV)
}

/// The spread is taken within each executor, since their hosts differ in speed.
pub(super) fn of_work(component: &Component, operator: &Operator) -> Option<f64> {
    let gathers =
        operator.window_ms.is_some() || operator.inputs > Some(1) || operator.join == Some(true);
    let calls = |firings: Tally, quiet: Tally| {
        let mut all = firings;
        all.add(if gathers || component.role == Role::Source { Tally::default() } else { quiet });
        all
    };
    let (mut count, mut spreads, mut busy_ns) = (0.0, 0.0, 0.0);
    for Activity { firing_cpu_ns, quiet_cpu_ns, firing_blocked_ns, quiet_blocked_ns, .. } in
        component.executors.iter().map(|executor| &executor.activity)
    {
        let cpu = calls(*firing_cpu_ns, *quiet_cpu_ns);
        let blocked = operator
            .blocking_ms
            .map_or(Tally::default(), |_| calls(*firing_blocked_ns, *quiet_blocked_ns));
        let mean_ns = cpu.mean() + blocked.mean();
        count += cpu.count();
        spreads +=
            cpu.count() * (cpu.variance() + blocked.variance()) / (mean_ns * mean_ns).max(1.0);
        busy_ns += cpu.count() * mean_ns;
    }
    // A subprocess's time is known only as a sum.
    let is_known = count >= MIN_VALUES && component.total.subprocess.is_none();
    stated(spreads / count).filter(|_| is_known && busy_ns >= MIN_BUSY * component.total.span_ns)
}

/// Each stream has its own mean size, so the spread is taken within each, and weighed by its bytes.
pub(super) fn of_sizes(sender: &Component, subscribers: &[Subscription]) -> Option<f64> {
    let outputs = subscribers.iter().filter_map(|one| sender.total.output(one.stream));
    let (mut bytes, mut spreads) = (0.0, 0.0);
    for output in outputs.filter(|output| output.bytes.count() >= MIN_VALUES) {
        let sent = output.emits.sum() * output.bytes.mean();
        (bytes, spreads) = (bytes + sent, spreads + sent * output.bytes.spread());
    }
    stated(spreads / bytes.max(1.0))
}
