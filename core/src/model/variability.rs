//! How evenly messages come, carried through the graph as in Whitt's Queueing Network Analyzer (1983).
//!
//! One squared variation would not do. A periodic flow from which messages are dropped at random is
//! uneven, and yet it never waits while a firing is shorter than its period. So a flow is taken as a
//! series of *bursts*, most often of one message, and is described by their size, by how even they are
//! over short and over long times, and by the least gap that the replicas before have left between them.

use super::dynamics::{Dynamics, HAS_DYNAMICS};
use super::graph::{Edge, Graph, Op};
use crate::features::Kept;
use crate::features::{DYNAMICS, QUEUES, WINDOWS};
use crate::fixed;
use crate::spec::{Grouping, Routing};
use bytemuck::{Pod, Zeroable};

/// Whether any part of this build depends on how evenly messages come.
pub(super) const HAS_VARIABILITY: bool = QUEUES.is_on || WINDOWS.is_on || DYNAMICS.is_on;

// These are fitted to simulations of drawn problems.
/// The steps of one flow meet at a core this much less often than strangers do, and the steps of a
/// periodic one hardly ever. Copies of one message do meet, which leaves the next part of that.
const KIN_APART: f32 = 0.1;
const FORKED_APART: f32 = 0.2;
/// A replica with evenly spaced firings has no queue that a slower core could lengthen. That spares it
/// this part of its delay at a core if nearly all the work is its own, and less if less is.
const EVEN_SPARED: f32 = 0.7;
/// The part of a burst's own wait that sharing a core stretches, and the same for each unit of `work_cv`.
const STRETCHED_WAIT: f32 = 0.5;
/// The part of a burst that is still together after it has taken several ways.
const TOGETHER_AFTER_FORK: f32 = 0.3;
/// The same at a link, for bursts at random times and for periodic ones.
const TOGETHER_AT_LINK: [f32; 2] = [0.9, 0.5];

/// Beyond this utilisation waiting stops growing, and the penalty for overload takes over.
pub(crate) const NEARLY_FULL: f32 = 0.999;

/// A figure from 0 to 1, in 65,535ths.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Fraction(u16);

impl Fraction {
    pub fn new(value: f32) -> Self {
        Self((value * 65_535.0 + 0.5) as u16)
    }

    /// As a fraction of [`fixed::ONE`].
    #[inline]
    pub fn fixed(self) -> u64 {
        u64::from(self.0) * 0x1_0001_0001
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.0 == 0
    }
}

/// The upper half of an `f32`: any size, to between two and three digits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Rough(u16);

impl Rough {
    pub fn new(value: f32) -> Self {
        Self((value.to_bits().saturating_add(0x8000) >> 16) as u16)
    }

    #[inline]
    pub fn get(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

/// How much of an even flow's wait for itself is spared. Near saturation any jitter builds a queue.
#[inline]
pub(crate) fn spared(utilisation: f32) -> f32 {
    let fourth = utilisation * utilisation * utilisation * utilisation;
    1.0 - fourth * fourth * fourth * fourth
}

/// What decides how long the firings of one replica wait.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pattern {
    /// In 255ths, the part of the wait of Poisson bursts that is spared at a light load, and the load
    /// up to which the bursts would otherwise not wait.
    light: u8,
    heavy: u8,
    /// In [steps](RIVALRY_STEP), how much other replicas delay it at a core, against how much strangers would.
    rivalry: u8,
    /// In [steps](CV_STEP).
    work_cv: u8,
    /// How many of its own burst a firing finds ahead of it.
    ahead: Rough,
    /// The part of its queue that has already waited at the replicas before it.
    smoothed: Rough,
}

const CV_STEP: f32 = 0.05;
const RIVALRY_STEP: f32 = 1.0 / 64.0;

fn to_byte(fraction: f32) -> u8 {
    (fraction * 255.0 + 0.5) as u8
}

#[inline]
fn from_byte(byte: u8) -> f32 {
    f32::from(byte) * (1.0 / 255.0)
}

impl Pattern {
    /// How much a slower core delays a message, against how much it would delay a lone firing among strangers.
    #[inline]
    pub fn exposure(&self) -> f32 {
        f32::from(self.rivalry) * RIVALRY_STEP * (1.0 + STRETCHED_WAIT * self.ahead.get())
    }

    /// A firing's wait over its own time, in a replica that is busy for the fraction `load`.
    #[inline]
    pub fn wait(&self, load: f32) -> f32 {
        let (light, heavy, ahead) =
            (from_byte(self.light), from_byte(self.heavy), self.ahead.get());
        // A few periodic flows can only meet a few at a time, however full the replica is.
        let few = (4.0 * light * (1.0 - spared(heavy))).min(1.0);
        let by_chance = (1.0 - light) * load / (1.0 - load * (1.0 - few));
        let by_excess = (load - heavy.min(load) * spared(load)) / (1.0 - load);
        let burst = 1.0 + 2.0 * ahead;
        let mut twice = by_chance.max(by_excess);
        if HAS_DYNAMICS && self.work_cv != 0 {
            let cv = f32::from(self.work_cv) * CV_STEP;
            twice += uneven_work_wait(load, twice, cv * cv / burst);
        }
        let wait = ahead + burst * twice / 2.0;
        if self.smoothed.0 == 0 { wait } else { (wait - self.smoothed.get() / load).max(0.0) }
    }
}

/// Kingman's term for work of this `spread`, which Krämer and Langenbach-Belz (1976) reduce where the
/// arrivals are even.
#[inline(never)]
fn uneven_work_wait(load: f32, by_arrivals: f32, spread: f32) -> f32 {
    let crowding = (load / (1.0 - load)).max(1e-9);
    let evenness = (1.0 - by_arrivals / crowding).max(0.0);
    let exponent = 2.0 * evenness * evenness / (3.0 * crowding * (1.0 - evenness + spread));
    spread * crowding * libm::expf(-exponent)
}

/// The firings of all an operator's replicas, as those downstream see them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Departures {
    /// The size of the burst that a typical one is in.
    burst: Rough,
    /// The variance of their number in a long time, over its mean: 0 if periodic, and 1 if Poisson.
    dispersion: Rough,
    /// The chance that two of their bursts keep to the same period.
    regularity: Rough,
    /// The least seconds between two of one replica.
    spacing_s: Rough,
    /// The source or the timer that sets most of them off.
    pub clock: u16,
    /// Whether a tick of that clock has been made into several messages on the way.
    is_forked: u16,
}

/// The mean number of others in the group of a typical one, where the sizes of groups are `mean`
/// rounded up or down.
pub(super) fn others(mean: f32) -> f32 {
    let whole = mean as u32 as f32;
    whole * (2.0 * mean - whole - 1.0) / mean
}

/// The wait of every `k`th of some Poisson arrivals, against that of Poisson arrivals at the same load.
/// It is fitted to the tables of the M/D/k queue at a load of 60%.
fn dealt_wait(k: f32) -> f32 {
    let k = k.max(1.0);
    1.0 / (k * (0.72 + 0.28 * k))
}

/// The messages that reach an operator. Its fields are sums over its streams, weighed by their rates.
#[derive(Default)]
pub(super) struct Arrivals {
    /// As in [`Departures`], over all its replicas.
    all_burst: f32,
    all_dispersion: f32,
    regularity: f32,
    /// The same, at one replica.
    pub burst: f32,
    dispersion: f32,
    light: f32,
    /// The part of `burst` that one firing of the sender emits, which nothing has spread out.
    instant: f32,
    /// The least seconds between two messages at one replica, and the part of them to which that applies.
    spacing_s: f32,
    spaced: f32,
    clock: u16,
    is_forked: bool,
}

impl Arrivals {
    /// Those of the operator at `index`, whose arrivals are known, and for a join its firings.
    #[inline(never)]
    pub fn of(graph: &Graph, index: usize) -> Self {
        let op = &graph.ops[index];
        let mut sum = Self { clock: index as u16, ..Self::default() };
        if op.is_source() || op.arrivals == 0.0 {
            let mean = graph.dynamics(op).burst;
            let burst = 1.0 + others(mean);
            let periodic = if op.is_poisson() { 0.0 } else { 1.0 };
            (sum.all_burst, sum.burst, sum.instant) = (burst, burst, burst);
            (sum.regularity, sum.light) = (periodic / f32::from(op.replica_count), periodic);
            sum.dispersion = burst - periodic * mean;
            sum.all_dispersion = sum.dispersion;
            return sum;
        }
        let rate = |edge: &Edge| graph.rate(edge) as f32;
        // A join fires as its slowest streams come.
        let streams = || graph.incoming_data(op).filter(|edge| graph.is_slowest(edge));
        let (mut total, mut most) = (0.0, 0.0);
        for edge in streams() {
            total += rate(edge);
            if rate(edge) > most {
                (most, sum.clock) = (rate(edge), graph.draft(edge.from).departures.clock);
            }
        }
        let main_clock = sum.clock;
        let is_kin = |edge: &Edge| graph.draft(edge.from).departures.clock == main_clock;
        let kin_rate: f32 = streams().filter(|edge| is_kin(edge)).map(rate).sum();
        let clock = &graph.ops[usize::from(sum.clock)];
        let ticks = clock.firings as f32 / graph.draft(sum.clock).departures.burst.get();
        for edge in streams() {
            let own_rate = rate(edge) * (graph.all_copies(edge) / graph.copies(edge)) as f32;
            let flow_rate = match (op.is_join(), is_kin(edge)) {
                // Any replica of any stream may be the one that completes a match.
                (true, _) => rate(edge) / f32::from(graph.sender(edge).replica_count),
                (false, true) => kin_rate.max(own_rate),
                (false, false) => own_rate,
            };
            let cousins = (flow_rate - own_rate).max(0.0) / ticks;
            sum.add(graph, edge, rate(edge) / total, (flow_rate / total).min(1.0), cousins);
        }
        sum
    }

    /// Adds a stream that brings this `part` of them. With the other streams from its clock it brings
    /// `flow_part`, and those have so many `cousins` for each tick.
    #[inline(never)]
    fn add(&mut self, graph: &Graph, edge: &Edge, part: f32, flow_part: f32, cousins: f32) {
        let (sender, receiver) = (graph.sender(edge), graph.receiver(edge));
        let (sent, copies) = (&graph.draft(edge.from).departures, graph.all_copies(edge) as f32);
        let (mut instant, outputs) = (1.0 + 2.0 * graph.burst_ahead(edge), sender.outputs as f32);
        let mut burst = instant + (sent.burst.get() - 1.0) * copies;
        let mut dispersion = copies * sent.dispersion.get() + instant - copies;
        // A replica gets every so many bursts in turn, and then a part of those at random.
        let mut every = 1.0;
        if sender.routing() == Routing::RoundRobin {
            burst = instant.max(sent.burst.get() * copies);
            dispersion = copies * (sent.dispersion.get() + (1.0 + others(outputs)) / outputs - 1.0);
            every = (outputs.min(1.0) / (sent.burst.get() * copies)).max(1.0);
        }
        let is_forked = sent.is_forked != 0
            || outputs > 1.0
            || sender.routing() == Routing::Broadcast && graph.outgoing_data(sender).len() > 1;
        let fan_out = graph.fan_out(edge) as f32;
        if is_forked {
            let cousins = TOGETHER_AFTER_FORK * cousins / fan_out;
            dispersion += cousins * dispersion / burst;
            burst += cousins;
        }
        self.is_forked |= is_forked || fan_out > 1.0;
        self.all_burst += part * burst * fan_out;
        self.all_dispersion += part * dispersion * fan_out;
        self.regularity += part * flow_part * sent.regularity.get();

        let (replicas, skew) = (f32::from(receiver.replica_count), fixed::real(edge.skew()));
        let mut spacing_s = sent.spacing_s.get() / copies.max(1.0) * every;
        let (scale, drawn) = match edge.grouping() {
            Grouping::Global => (1.0, 1.0),
            Grouping::All => (fan_out / replicas, 1.0),
            _ if graph.is_dealt(edge) => {
                every *= (replicas / burst).max(1.0);
                (1.0 / replicas, 1.0)
            }
            _ => (1.0, skew * skew + (1.0 - skew * skew) / replicas),
        };
        let at_replica = |size: f32| 1.0 + others((size * scale).max(1.0)) * drawn;
        (burst, instant, spacing_s) = if scale == 1.0 {
            (1.0 + (burst - 1.0) * drawn, 1.0 + (instant - 1.0) * drawn, spacing_s)
        } else {
            (at_replica(burst), at_replica(instant), spacing_s / scale)
        };
        self.light += part * flow_part * (1.0 - (1.0 - sent.regularity.get()) * dealt_wait(every));
        self.dispersion += part * (drawn * scale * dispersion + 1.0 - drawn);
        self.burst += part * burst;
        self.instant += part * instant;
        let same_sender = part * (part * copies / graph.copies(edge) as f32).min(1.0)
            / graph.active_replicas(sender) as f32;
        self.spacing_s += same_sender * spacing_s;
        self.spaced += same_sender;
    }

    /// The least seconds between two messages at one replica.
    fn least_gap_s(&self) -> f32 {
        self.spacing_s / self.spaced.max(1e-9)
    }

    /// The seconds over which the replicas before have spread a burst out.
    pub fn burst_span_s(&self) -> f32 {
        self.least_gap_s() * (self.burst - self.instant).max(0.0)
    }

    /// A lone message is in several sliding windows in a row. So where some windows are empty, the
    /// others fire in bursts, one slide apart. `steadiness` is that of the messages.
    fn repeat_in_slides(&mut self, dynamics: &Dynamics, slide_s: f32, steadiness: f32) {
        let empty = self.dispersion;
        let run = 1.0 + (dynamics.overlap() as f32 - 1.0) * empty;
        (self.burst, self.dispersion) = (self.burst.max(run), empty * run * (1.0 - steadiness));
        (self.all_burst, self.all_dispersion) = (self.burst, self.dispersion);
        self.light = 1.0 - empty * (1.0 - steadiness);
        self.regularity *= self.light;
        if dynamics.is_event_time() {
            self.instant = self.burst;
        } else {
            (self.spacing_s, self.spaced) = (slide_s, 1.0);
        }
    }

    /// One less the squared variation of the gaps between the bursts at one replica.
    pub fn steadiness(&self) -> f32 {
        (1.0 - self.dispersion / self.burst).clamp(0.0, 1.0)
    }

    /// Turns the arrivals into firings that take `service_s` at the least, and returns how those wait
    /// and how they leave.
    #[inline(never)]
    pub fn fire(mut self, graph: &Graph, index: usize, service_s: f32) -> (Pattern, Departures) {
        let op = &graph.ops[index];
        let (dynamics, replicas) = (graph.dynamics(op), graph.active_replicas(op) as f32);
        let (inputs, rate) = (op.inputs as f32, op.firings as f32 / replicas);
        if op.inputs > 1 {
            let evened = dealt_wait(inputs / self.burst);
            self.light = 1.0 - (1.0 - self.light) * evened;
            self.regularity += (1.0 / replicas - self.regularity).max(0.0) * (1.0 - evened);
            for burst in [&mut self.burst, &mut self.instant, &mut self.all_burst] {
                *burst = 1.0 + others((*burst / inputs).max(1.0));
            }
            (self.dispersion, self.all_dispersion) =
                (self.dispersion / inputs, self.all_dispersion / inputs);
            self.spacing_s *= inputs;
        }
        let (tick, steadiness) = (dynamics.watermark.max(op.window()), self.steadiness());
        if tick > 0 {
            let each = rate * tick as f32 * 1e-9;
            if op.window() > 0 {
                self.dispersion = (1.0 - rate * op.window() as f32 * 1e-9).max(0.0);
            }
            let dispersion = self.dispersion;
            let burst =
                (1.0 + others(each)).max(if op.window() > 0 { 1.0 } else { each + dispersion });
            self = Self {
                all_burst: burst,
                all_dispersion: dispersion,
                regularity: 1.0 / replicas,
                burst,
                dispersion,
                light: 1.0,
                instant: burst,
                clock: index as u16,
                ..Self::default()
            };
        }
        if op.window() > 0 && dynamics.panes > 1 {
            self.repeat_in_slides(dynamics, op.window() as f32 * 1e-9, steadiness);
        }
        let spread = dynamics.work_cv * dynamics.work_cv;
        let mut pattern = Pattern {
            light: to_byte(self.light),
            heavy: to_byte(self.steadiness()),
            ahead: Rough::new((self.burst - 1.0) / 2.0),
            ..Pattern::zeroed()
        };
        // Messages that come a least gap apart have already had the wait of a replica that slow.
        let spacing_s = self.least_gap_s();
        // Where several senders share that part, it is at most their share of this replica's own wait.
        let shared_s = service_s.max(spacing_s * self.spaced * self.spaced);
        let spaced_load = (rate * spacing_s.min(shared_s)).min(NEARLY_FULL);
        let had = spaced_load * (pattern.wait(spaced_load) - (self.instant - 1.0) / 2.0);
        pattern.smoothed = Rough::new(self.spaced * had.max(0.0));
        pattern.work_cv = (dynamics.work_cv / CV_STEP + 0.5) as u8;
        let load = (rate * service_s).min(1.0);
        let stirred = load * load * (spread - self.dispersion).max(0.0);
        // Uneven work leaves no least gap between lone messages, but it still spreads a burst out.
        let constancy = (1.0 - dynamics.work_cv / self.burst).max(0.0);
        let departures = Departures {
            burst: Rough::new(self.all_burst),
            dispersion: Rough::new(self.all_dispersion + stirred),
            regularity: Rough::new(self.regularity * (1.0 - stirred).max(0.0)),
            spacing_s: Rough::new(service_s.max(self.spaced * spacing_s) * constancy),
            clock: self.clock,
            is_forked: (self.is_forked || self.all_burst > 1.0).into(),
        };
        (pattern, departures)
    }
}

impl Departures {
    /// How many messages of earlier firings one finds ahead of it on a link, if each firing sends so
    /// many `copies` and each of those takes `transfer_s`.
    pub(super) fn inherited_ahead(&self, copies: f32, transfer_s: f32) -> f32 {
        let [random, periodic] = TOGETHER_AT_LINK;
        (random + (periodic - random) * self.regularity.get()) * (self.burst.get() - 1.0) / 2.0
            * (copies - self.spacing_s.get() * copies.min(1.0) / transfer_s).max(0.0)
    }

    /// The chance that two firings of one of the replicas of `op` keep to the same period.
    pub(super) fn regularity_of_one(&self, op: &Op, index: usize) -> Fraction {
        let has_own_clock = usize::from(self.clock) == index;
        Fraction::new(
            self.regularity.get() * if has_own_clock { op.replica_count.into() } else { 1.0 },
        )
    }
}

impl Graph<'_> {
    /// The steps of one periodic flow follow each other, and so seldom meet at a core. No placement is
    /// known here, so an operator's rivals are taken to be a fair sample of all the others.
    #[inline(never)]
    pub(super) fn derive_rivalry(&mut self) {
        if !QUEUES.is_on {
            return;
        }
        let mut all = 0.0;
        for index in 0..self.ops.len() {
            let (op, clock) = (&self.ops[index], self.drafts[index].departures.clock);
            self.drafts[usize::from(clock)].clocked_cpu += op.cpu as f32;
            all += (op.cpu + op.upkeep) as f32;
        }
        for (op, draft) in self.ops.iter_mut().zip(self.drafts.iter()) {
            let Departures { clock, regularity, is_forked, .. } = draft.departures;
            let (cpu, regularity) = (op.cpu as f32, regularity.get());
            let own = cpu / f32::from(op.replica_count);
            let kin = (self.drafts[usize::from(clock)].clocked_cpu - cpu).max(0.0);
            let mut apart = kin * (KIN_APART + (0.95 - KIN_APART) * regularity)
                + (cpu - own) * 0.95 * regularity * regularity;
            apart *= if is_forked != 0 { FORKED_APART } else { 1.0 };
            let mut rivalry = 1.0 - (apart / (all - own).max(1.0)).min(0.95);
            rivalry *= 1.0 - EVEN_SPARED * from_byte(op.pattern().heavy) * own / all.max(1.0);
            if HAS_DYNAMICS {
                rivalry *= 1.0 + STRETCHED_WAIT * f32::from(op.pattern().work_cv) * CV_STEP;
            }
            let rivalry = (rivalry / RIVALRY_STEP + 0.5) as u8;
            op.pattern = Kept::keep(Pattern { rivalry, ..op.pattern() });
        }
    }
}
