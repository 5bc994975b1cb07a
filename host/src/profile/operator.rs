//! What kind of operator a component is, and its figures, from the sums of its records.

use super::draft::{Draft, NEVER, figure};
use super::own::{Run, Subscription};
use super::record::{Activity, Tally};
use crate::document::{Arrivals, Operator, Replicas, Routing};

/// Fewer firings than this give shares that are off by a tenth or more.
const ENOUGH: f64 = 100.0;

pub(super) struct Component<'a> {
    pub name: &'a str,
    runs: Vec<&'a Run>,
    /// Over all its executors, with CPU times turned into millions of instructions.
    pub total: Activity,
    /// All its tasks, over those of which there are records.
    scale: f64,
}

impl<'a> Component<'a> {
    pub fn new(name: &'a str, runs: Vec<&'a Run>, draft: &mut Draft) -> Self {
        let mut total = Activity::default();
        for run in &runs {
            let (mut activity, speed) =
                (run.activity.clone(), draft.instructions_per_ns(&run.header.host));
            activity.firing_cpu_ns = activity.firing_cpu_ns.times(speed);
            activity.quiet_cpu_ns = activity.quiet_cpu_ns.times(speed);
            total.add(&activity);
        }
        let mut component = Self { name, runs, total, scale: 1.0 };
        let (seen, all) = (
            component.runs.iter().map(|run| f64::from(run.header.own_tasks)).sum::<f64>(),
            component.tasks(),
        );
        if seen < all {
            draft.note(
                name,
                format!(
                    "only {seen} of its {all} tasks have records; the others are taken to be alike"
                ),
            );
            component.scale = all / seen;
        }
        draft.operator(name);
        component
    }

    pub fn tasks(&self) -> f64 {
        self.runs[0].header.tasks.into()
    }

    /// How often something happens in a second, over all its executors.
    pub fn rate(&self, count: impl Fn(&Activity) -> f64) -> f64 {
        self.scale
            * self.runs.iter().map(|run| run.activity.per_s(count(&run.activity))).sum::<f64>()
    }

    /// The share of one key that would explain how much more its busiest executor gets of an input.
    pub fn skew(&self, input: usize) -> Option<f64> {
        let tuples =
            |activity: &Activity| activity.inputs.get(input).map_or(0.0, |input| input.tuples);
        let (all, seen) = (self.rate(tuples), tuples(&self.total));
        let excess = |run: &&Run| {
            let fair = f64::from(run.header.own_tasks) / self.tasks();
            let (over, chance) = (
                run.activity.per_s(tuples(&run.activity)) / all - fair,
                (fair * (1.0 - fair) / seen).sqrt(),
            );
            (over > 4.0 * chance && fair < 1.0).then(|| (over / (1.0 - fair)).min(1.0))
        };
        self.runs
            .iter()
            .filter_map(excess)
            .reduce(f64::max)
            .filter(|&skew| skew >= 0.01)
            .and_then(figure)
    }

    fn firings(&self) -> f64 {
        self.total.firing_emits.count()
    }

    /// Quiet calls and firings, whether or not they were timed.
    fn calls(&self) -> (f64, f64) {
        let on_input = self.firings() - self.total.timer_firings;
        ((self.total.received() - on_input).max(self.total.quiet_cpu_ns.count()), self.firings())
    }

    pub fn describe(&self, subscribers: &[Subscription], draft: &mut Draft) {
        let replicas = (self.runs.len() as f64 * self.scale).round() as u32;
        let (operator, tasks) = (draft.operator(self.name), self.runs[0].header.tasks);
        let is_range = matches!(operator.replicas, Some(Replicas::Range { .. }));
        operator.tasks = Some(tasks).filter(|_| is_range || tasks > replicas);
        if !is_range {
            operator.replicas = (replicas > 1).then_some(Replicas::Count(replicas));
        }
        self.check_saturation(draft);
        let is_source = self.total.inputs.is_empty() && !self.name.starts_with("__");
        if is_source {
            let even = self.runs.iter().all(|run| run.activity.firing_gap_ns.spread() < 0.4);
            let arrivals = if even { Arrivals::Periodic } else { Arrivals::Poisson };
            draft.set_rate(
                self.name,
                self.rate(|activity| activity.firing_emits.count()),
                Some(arrivals),
            );
            if self.total.firing_gap_ns.spread() > 3.0 {
                draft.note(
                    self.name,
                    "it emits in bursts, so its queues will be longer than predicted",
                );
            }
        }
        let (quiet, fired) = self.calls();
        if quiet + fired == 0.0 {
            return draft.note(self.name, "it handled no tuple, so nothing about it is measured");
        }
        let operator = draft.operator(self.name);
        let firings = if self.total.inputs.is_empty() {
            quiet + fired
        } else {
            self.settle_kind(operator, !subscribers.is_empty())
        };
        self.set_work(operator, firings.max(1.0));
        self.set_outputs(subscribers, firings.max(1.0), draft);
        if firings < ENOUGH {
            draft.note(
                self.name,
                format!("it fired only {firings:.0} times, so its figures are rough"),
            );
        }
    }

    fn check_saturation(&self, draft: &mut Draft) {
        let most = |part: fn(&Activity) -> f64| {
            self.runs
                .iter()
                .map(|run| 100.0 * part(&run.activity) / run.activity.span_ns)
                .fold(0.0, f64::max)
        };
        let (busy, held) =
            (most(|activity| activity.busy_ns), most(|activity| activity.back_pressure_ns));
        if busy > 95.0 && self.runs[0].header.waits_known {
            draft.saturated(self.name, format!("busy {:.0}% of the time", busy.min(100.0)));
        } else if held > 2.0 {
            draft.saturated(
                self.name,
                format!("held back {held:.0}% of the time by what follows it"),
            );
        }
    }

    /// Recognises a window, unless one is given. Returns how often such an operator has fired.
    fn settle_kind(&self, operator: &mut Operator, passes_on: bool) -> f64 {
        let Activity { firing_inputs: taken, firing_gap_ns: gaps, timer_firings, .. } = self.total;
        if passes_on
            && operator.window_ms.is_none()
            && operator.inputs.is_none()
            && operator.join != Some(true)
        {
            if timer_firings > self.firings() / 2.0 {
                // An empty window does not fire, so a gap is a geometric number of windows.
                operator.window_ms = figure(gaps.mean() / 1e6 * (1.0 - gaps.spread()).max(0.01));
            } else if taken.count() >= 5.0 && taken.mean() > 1.5 && taken.variance() < 0.1 {
                operator.inputs = Some(taken.mean().round() as u32);
            }
        }
        let each = f64::from(operator.inputs.unwrap_or(1));
        match operator.window_ms {
            Some(_) if self.firings() > 0.0 => self.firings(),
            Some(window_ms) => (self.total.span_ns / 1e6 / window_ms).min(self.total.received()),
            None if operator.join == Some(true) => {
                self.total.inputs.iter().map(|input| input.tuples).fold(f64::MAX, f64::min) / each
            }
            None => self.total.received() / each,
        }
    }

    fn set_work(&self, operator: &mut Operator, firings: f64) {
        let ((quiet, fired), total) = (self.calls(), &self.total);
        let whole = |when_quiet: Tally, when_fired: Tally| {
            when_quiet.mean() * quiet + when_fired.mean() * fired
        };
        let work = whole(total.quiet_cpu_ns, total.firing_cpu_ns);
        let gathers = operator.window_ms.is_some()
            || operator.inputs > Some(1)
            || operator.join == Some(true);
        let per_input = match gathers && fired > 0.0 {
            true => total.quiet_cpu_ns.mean().min(work / total.received().max(1.0)),
            false => 0.0,
        };
        operator.instructions_per_input_m = figure(per_input);
        operator.instructions_m = figure((work - per_input * total.received()) / firings);
        // Less than this is the noise of garbage collection and of the clocks.
        let blocked = whole(total.quiet_blocked_ns, total.firing_blocked_ns);
        operator.blocking_ms = figure(blocked / firings / 1e6)
            .filter(|&ms| ms > 0.05 && blocked > 0.05 * total.busy_ns);
    }

    fn set_outputs(&self, subscribers: &[Subscription], firings: f64, draft: &mut Draft) {
        let emits = |subscription: &Subscription| {
            self.total.output(subscription.stream).map_or(Tally::default(), |output| output.emits)
        };
        let all: f64 = subscribers.iter().map(|subscription| emits(subscription).sum()).sum();
        let mut names: Vec<_> =
            subscribers.iter().map(|subscription| subscription.stream).collect();
        names.sort_unstable();
        names.dedup();
        // Under a split, the number of emits in a firing varies no more than rounding makes it.
        let part = self.total.firing_emits.mean().fract();
        let splits = names.len() == subscribers.len()
            && self.total.firing_emits.variance() <= part * (1.0 - part) + 0.01
            && subscribers.iter().all(|subscription| emits(subscription).count() < self.firings());
        let (outputs, per_weight) = match subscribers {
            [] => return,
            _ if splits || subscribers.len() == 1 => (all, all),
            _ => (self.firings(), self.firings()),
        };
        let operator = draft.operator(self.name);
        operator.outputs = figure(outputs / firings).or(Some(NEVER)).filter(|&out| out != 1.0);
        let in_turn =
            splits && matches!(operator.routing, Some(Routing::RoundRobin | Routing::Hash));
        if !in_turn {
            operator.routing = (!splits && subscribers.len() > 1).then_some(Routing::Broadcast);
        }
        for subscription in subscribers {
            let weight = figure(emits(subscription).sum() / per_weight.max(1.0)).or(Some(NEVER));
            draft.document.streams[subscription.index].weight =
                weight.filter(|&weight| weight != 1.0 && !in_turn && all > 0.0);
        }
    }
}
