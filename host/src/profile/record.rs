//! One record of the profiler jar: what an executor did over a few seconds.

use crate::model::document::Grouping;
use crate::storm::{is_system, is_upkeep_component, is_upkeep_stream};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;

pub(super) const MARK: &str = "edgedag-profile ";
pub(super) const VERSION: u32 = 1;

/// The count, the sum and the sum of squares of some values.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct Tally(u64, f64, f64);

impl Tally {
    /// The tally of `count` values that have this mean and variance.
    pub fn of(count: f64, mean: f64, variance: f64) -> Self {
        Self(count as u64, count * mean, count * (variance + mean * mean))
    }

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

    /// For gaps: the mean length of the one in which a random instant falls.
    pub fn lull(self) -> f64 {
        self.mean() * (1.0 + self.spread())
    }

    pub fn add(&mut self, other: Self) {
        *self = Self(self.0.saturating_add(other.0), self.1 + other.1, self.2 + other.2);
    }

    pub fn subtract(&mut self, other: Self) {
        *self = Self(self.0.saturating_sub(other.0), self.1 - other.1, self.2 - other.2);
    }
}

/// How many of some things passed a test, and how many were tested.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct Passed(f64, f64);

impl Passed {
    pub fn tested(self) -> f64 {
        self.1
    }

    /// Zero if none was tested.
    pub fn share(self) -> f64 {
        self.0 / self.1.max(1.0)
    }

    fn add(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Input {
    pub from: String,
    pub stream: String,
    pub grouping: Grouping,
    pub tuples: f64,
}

impl Input {
    pub fn is_upkeep(&self) -> bool {
        is_upkeep_stream(&self.stream) || is_upkeep_component(&self.from)
    }
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Output {
    pub stream: String,
    pub emits: Tally,
    pub bytes: Tally,
    /// Whether Kryo has refused one of its tuples. Release 0.1.0 does not say.
    pub refused: Option<bool>,
    pub unregistered: Option<String>,
    /// The tuples sent to each component's tasks. Release 0.1.0 does not say.
    pub delivered: Option<BTreeMap<String, f64>>,
}

impl Output {
    /// Of Storm's own streams, the profiler records only those to and from the ackers.
    pub fn is_acks(&self) -> bool {
        is_system(&self.stream)
    }

    /// Where a record does not say, tuples that never got a size show it.
    pub fn cannot_cross_workers(&self) -> bool {
        self.refused.unwrap_or(self.emits.sum() > 0.0 && self.bytes.count() == 0.0)
    }

    fn add(&mut self, other: &Self) {
        self.emits.add(other.emits);
        self.bytes.add(other.bytes);
        self.refused = self.refused.max(other.refused);
        // The choice between two classes must not depend on the order of the logs.
        self.unregistered = self.unregistered.take().max(other.unregistered.clone());
        match (&mut self.delivered, &other.delivered) {
            (Some(own), Some(more)) => {
                more.iter().for_each(|(to, tuples)| *own.entry(to.clone()).or_default() += tuples);
            }
            _ => self.delivered = None,
        }
    }
}

/// What the subprocesses of a shell bolt or a shell spout did.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Subprocess {
    pub cpu_ns: f64,
    pub busy_ns: f64,
    pub blocked_ns: f64,
    pub cpu_known: bool,
    pub holds_tuples: bool,
}

impl Subprocess {
    fn sum(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        parts.into_iter().reduce(|one, other| Self {
            cpu_ns: one.cpu_ns + other.cpu_ns,
            busy_ns: one.busy_ns + other.busy_ns,
            blocked_ns: one.blocked_ns + other.blocked_ns,
            cpu_known: one.cpu_known && other.cpu_known,
            holds_tuples: one.holds_tuples || other.holds_tuples,
        })
    }

    fn sum_of_list<'de, D: Deserializer<'de>>(list: D) -> Result<Option<Self>, D::Error> {
        Vec::deserialize(list).map(Self::sum)
    }
}

/// What became of the traces of sampled source messages.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct Traces {
    pub seen: f64,
    pub lost: f64,
    /// Those that ended here, how many deliveries they stand for, and the sum of those latencies.
    pub ended: f64,
    pub weight: f64,
    pub weighted_ns: f64,
    /// The least time that one took from another worker, by the two hosts' clocks.
    pub least_transit_ns: Option<f64>,
}

impl Traces {
    fn add(&mut self, other: Self) {
        self.seen += other.seen;
        self.lost += other.lost;
        self.ended += other.ended;
        self.weight += other.weight;
        self.weighted_ns += other.weighted_ns;
        self.least_transit_ns =
            self.least_transit_ns.into_iter().chain(other.least_transit_ns).reduce(f64::min);
    }
}

/// How one of Storm's own windows is set up. Its length and its slide are each a count or a time.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Window {
    pub count: Option<f64>,
    pub ms: Option<f64>,
    pub slide_count: Option<f64>,
    pub slide_ms: Option<f64>,
    /// These two are there once it has fired on event time.
    pub lag_ms: Option<f64>,
    pub watermark_ms: Option<f64>,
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
    pub port: Option<u32>,
    pub started_ms: u64,
    pub sequence: u64,
    pub age_ns: u64,
    pub waits_known: bool,
    /// A spout's limit for each task, where zero is none.
    pub max_pending: Option<f64>,
    /// How often one of Storm's own time windows is set to fire.
    pub slide_ms: Option<f64>,
    /// Only its presence matters here.
    upkeep_cpu_ns: Option<Tally>,
}

impl Header {
    /// Whether the jar of release 0.1.0 wrote it, which did not tell upkeep from data.
    pub fn is_of_first_release(&self) -> bool {
        self.upkeep_cpu_ns.is_none()
    }
}

/// The figures, which add up over records. Those with a default may be absent from older ones.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Activity {
    pub span_ns: f64,
    pub busy_ns: f64,
    pub back_pressure_ns: f64,
    #[serde(default)]
    pub throttled_ns: f64,
    #[serde(default)]
    pub run_queue_ns: f64,
    pub timer_firings: f64,
    #[serde(default)]
    pub clock_firings: f64,
    pub firing_cpu_ns: Tally,
    pub firing_blocked_ns: Tally,
    pub quiet_cpu_ns: Tally,
    pub quiet_blocked_ns: Tally,
    #[serde(default)]
    pub upkeep_cpu_ns: Tally,
    #[serde(default)]
    pub upkeep_blocked_ns: Tally,
    pub firing_inputs: Tally,
    pub firing_emits: Tally,
    pub firing_gap_ns: Tally,
    #[serde(default)]
    pub arrival_gap_ns: Tally,
    #[serde(default)]
    pub steady_spans: Passed,
    #[serde(default)]
    pub even_gaps: Passed,
    #[serde(default)]
    pub burst_firings: Tally,
    #[serde(default)]
    pub burst_gap_ns: Tally,
    #[serde(default)]
    pub idle_wait_ns: Tally,
    #[serde(default)]
    pub traces: Traces,
    pub window: Option<Window>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    #[serde(default, rename = "subprocesses", deserialize_with = "Subprocess::sum_of_list")]
    pub subprocess: Option<Subprocess>,
}

impl Activity {
    pub fn add(&mut self, other: &Self) {
        self.span_ns += other.span_ns;
        self.busy_ns += other.busy_ns;
        self.back_pressure_ns += other.back_pressure_ns;
        self.throttled_ns += other.throttled_ns;
        self.run_queue_ns += other.run_queue_ns;
        self.timer_firings += other.timer_firings;
        self.clock_firings += other.clock_firings;
        self.firing_cpu_ns.add(other.firing_cpu_ns);
        self.firing_blocked_ns.add(other.firing_blocked_ns);
        self.quiet_cpu_ns.add(other.quiet_cpu_ns);
        self.quiet_blocked_ns.add(other.quiet_blocked_ns);
        self.upkeep_cpu_ns.add(other.upkeep_cpu_ns);
        self.upkeep_blocked_ns.add(other.upkeep_blocked_ns);
        self.firing_inputs.add(other.firing_inputs);
        self.firing_emits.add(other.firing_emits);
        self.firing_gap_ns.add(other.firing_gap_ns);
        self.arrival_gap_ns.add(other.arrival_gap_ns);
        self.steady_spans.add(other.steady_spans);
        self.even_gaps.add(other.even_gaps);
        self.burst_firings.add(other.burst_firings);
        self.burst_gap_ns.add(other.burst_gap_ns);
        self.idle_wait_ns.add(other.idle_wait_ns);
        self.traces.add(other.traces);
        self.window =
            self.window.filter(|own| own.watermark_ms.is_some()).or(other.window).or(self.window);
        self.subprocess = Subprocess::sum(self.subprocess.into_iter().chain(other.subprocess));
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
                Some(old) => old.add(new),
                None => self.outputs.push(new.clone()),
            }
        }
    }

    /// The length of its longest list: of inputs, of outputs, or of receivers.
    pub fn breadth(&self) -> usize {
        let receivers = self.outputs.iter().flat_map(|output| &output.delivered).map(BTreeMap::len);
        self.inputs.len().max(self.outputs.len()).max(receivers.sum())
    }

    pub fn output(&self, stream: &str) -> Option<&Output> {
        self.outputs.iter().find(|output| output.stream == stream)
    }

    /// The tuples taken on the subscription that `input` is another executor's count of.
    pub fn taken(&self, input: &Input) -> f64 {
        let same = |own: &&Input| (&own.from, &own.stream) == (&input.from, &input.stream);
        self.inputs.iter().find(same).map_or(0.0, |own| own.tuples)
    }

    pub fn data_inputs(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().filter(|input| !input.is_upkeep())
    }

    /// The tuples of data that it took.
    pub fn received(&self) -> f64 {
        self.data_inputs().map(|input| input.tuples).sum()
    }

    /// The tuples that it took, with those of upkeep.
    pub fn all_received(&self) -> f64 {
        self.inputs.iter().map(|input| input.tuples).sum()
    }

    /// The tuples that it sent to ackers or, if it is one, to spouts.
    pub fn acks(&self) -> f64 {
        self.outputs.iter().filter(|output| output.is_acks()).map(|acks| acks.emits.sum()).sum()
    }

    pub fn firings(&self) -> f64 {
        self.firing_emits.count()
    }

    /// The calls that took data and emitted none, whether or not they were timed.
    pub fn quiet_calls(&self) -> f64 {
        let on_input = self.firings() - self.timer_firings;
        (self.received() - on_input).max(self.quiet_cpu_ns.count())
    }

    /// All its CPU time, with that of upkeep and of subprocesses.
    pub fn cpu_ns(&self) -> f64 {
        self.quiet_cpu_ns.mean() * self.quiet_calls()
            + self.firing_cpu_ns.mean() * self.firings()
            + self.upkeep_cpu_ns.sum()
            + self.subprocess.map_or(0.0, |subprocess| subprocess.cpu_ns)
    }

    /// All the time for which the executor's own thread was blocked in a call.
    pub fn blocked_ns(&self) -> f64 {
        self.quiet_blocked_ns.mean() * self.quiet_calls()
            + self.firing_blocked_ns.mean() * self.firings()
            + self.upkeep_blocked_ns.sum()
    }

    pub fn per_s(&self, count: f64) -> f64 {
        1e9 * count / self.span_ns
    }
}
