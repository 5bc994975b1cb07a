//! One record of the profiler jar: what an executor did over a few seconds.

use serde::Deserialize;

pub(super) const MARK: &str = "edgedag-profile ";
pub(super) const VERSION: u32 = 1;

/// The count, the sum and the sum of squares of some values.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct Tally(u64, f64, f64);

impl Tally {
    pub fn count(self) -> f64 {
        self.0 as f64
    }

    pub fn sum(self) -> f64 {
        self.1
    }

    /// Zero for no values.
    pub fn mean(self) -> f64 {
        self.1 / self.count().max(1.0)
    }

    pub fn variance(self) -> f64 {
        (self.2 / self.count().max(1.0) - self.mean().powi(2)).max(0.0)
    }

    /// The squared coefficient of variation: 0 for even gaps, and 1 for Poisson arrivals.
    pub fn spread(self) -> f64 {
        if self.1 > 0.0 { self.variance() / self.mean().powi(2) } else { 0.0 }
    }

    pub fn times(self, factor: f64) -> Self {
        Self(self.0, self.1 * factor, self.2 * factor * factor)
    }

    pub fn add(&mut self, other: Self) {
        *self = Self(self.0.saturating_add(other.0), self.1 + other.1, self.2 + other.2);
    }
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Input {
    pub from: String,
    pub stream: String,
    pub grouping: crate::document::Grouping,
    pub tuples: f64,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Output {
    pub stream: String,
    pub emits: Tally,
    pub bytes: Tally,
}

#[derive(Deserialize)]
pub(super) struct Versioned {
    pub version: u32,
}

/// Whose record it is.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Header {
    pub topology: String,
    pub component: String,
    pub executor: u32,
    pub own_tasks: u32,
    pub tasks: u32,
    pub host: String,
    pub started_ms: u64,
    pub sequence: u64,
    pub age_ns: u64,
    pub waits_known: bool,
}

/// The figures, which add up over records.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Activity {
    pub span_ns: f64,
    pub busy_ns: f64,
    pub back_pressure_ns: f64,
    pub timer_firings: f64,
    pub firing_cpu_ns: Tally,
    pub firing_blocked_ns: Tally,
    pub quiet_cpu_ns: Tally,
    pub quiet_blocked_ns: Tally,
    pub firing_inputs: Tally,
    pub firing_emits: Tally,
    pub firing_gap_ns: Tally,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
}

impl Activity {
    pub fn add(&mut self, other: &Self) {
        self.span_ns += other.span_ns;
        self.busy_ns += other.busy_ns;
        self.back_pressure_ns += other.back_pressure_ns;
        self.timer_firings += other.timer_firings;
        self.firing_cpu_ns.add(other.firing_cpu_ns);
        self.firing_blocked_ns.add(other.firing_blocked_ns);
        self.quiet_cpu_ns.add(other.quiet_cpu_ns);
        self.quiet_blocked_ns.add(other.quiet_blocked_ns);
        self.firing_inputs.add(other.firing_inputs);
        self.firing_emits.add(other.firing_emits);
        self.firing_gap_ns.add(other.firing_gap_ns);
        for new in &other.inputs {
            match self
                .inputs
                .iter_mut()
                .find(|old| (&old.from, &old.stream) == (&new.from, &new.stream))
            {
                Some(old) => old.tuples += new.tuples,
                None => self.inputs.push(new.clone()),
            }
        }
        for new in &other.outputs {
            match self.outputs.iter_mut().find(|old| old.stream == new.stream) {
                Some(old) => {
                    old.emits.add(new.emits);
                    old.bytes.add(new.bytes);
                }
                None => self.outputs.push(new.clone()),
            }
        }
    }

    pub fn output(&self, stream: &str) -> Option<&Output> {
        self.outputs.iter().find(|output| output.stream == stream)
    }

    pub fn received(&self) -> f64 {
        self.inputs.iter().map(|input| input.tuples).sum()
    }

    pub fn per_s(&self, count: f64) -> f64 {
        1e9 * count / self.span_ns
    }
}
