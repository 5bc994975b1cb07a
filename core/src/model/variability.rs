//! How evenly messages come, carried through the graph as in Whitt's Queueing Network Analyzer (1983).
//!
//! A replica that is busy for the fraction ρ of its time waits as it would under Poisson arrivals,
//! times `1 - min(light, heavy / ρ)`. One squared variation would not do. A periodic flow from which
//! messages are dropped at random is uneven, and yet it never waits while a firing is shorter than its
//! period. For such a flow the formula is exact.

use super::graph::{Edge, Graph, Op};
use crate::fixed;
use crate::spec::{Grouping, Routing};
use bytemuck::{Pod, Zeroable};

/// Every `k`th of some Poisson arrivals waits about this over `k` times as long as they would, at
/// moderate loads. It is fitted to the tables of the M/D/k queue.
const DEALT_WAIT: f32 = 0.8;

/// A figure from 0 to 1, in 65,535ths.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Fraction(u16);

impl Fraction {
    pub fn new(value: f32) -> Self {
        Self((value * 65_535.0 + 0.5) as u16)
    }

    #[inline]
    pub fn get(self) -> f32 {
        f32::from(self.0) / 65_535.0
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

/// The part of a Poisson flow's wait that a flow is spared.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Smoothness {
    /// Half of one less `light`, which bursts can take down to -1.
    half_variation: Fraction,
    heavy: Fraction,
}

impl Smoothness {
    /// The part of a replica's `load` that causes no wait. Bursts make it negative.
    #[inline]
    pub fn even_load(self, load: f32) -> f32 {
        ((1.0 - f32::from(self.half_variation.0) / 32_767.0) * load).min(self.heavy.get())
    }

    /// For firings that find so many of their own burst `ahead` of them, on average. A queue of
    /// bursts holds the work of twice that many for each, of which the work of a firing has only one.
    pub(super) fn add_bursts(&mut self, ahead: f32) {
        let factor = (1.0 + 2.0 * ahead) / (1.0 + ahead);
        self.half_variation.0 = (f32::from(self.half_variation.0) * factor) as u16;
    }
}

/// The sums over an operator's incoming streams.
#[derive(Default)]
pub(super) struct Arrivals {
    /// The chance that two of them belong to the same evenly spaced flow.
    regularity: f32,
    /// One less the squared variation of the gaps between them.
    pub steadiness: f32,
    /// The same, at one replica.
    pub replica_steadiness: f32,
    /// As [`Smoothness`], at one replica.
    light: f32,
    heavy: f32,
}

impl Arrivals {
    /// Those of a source, or nothing.
    pub fn at_source(op: &Op) -> Self {
        let periodic = if op.is_source() && !op.is_poisson() { 1.0 } else { 0.0 };
        Self {
            regularity: periodic,
            steadiness: periodic,
            replica_steadiness: periodic,
            light: periodic,
            heavy: periodic,
        }
    }

    /// Adds a stream that brings this `part` of them.
    #[inline(never)]
    pub fn add(&mut self, graph: &Graph, edge: &Edge, part: f32) {
        let (sender, receiver) = (graph.sender(edge), graph.receiver(edge));
        let (copies, regularity) = (graph.all_copies(edge) as f32, edge.regularity.get());
        let is_in_turn = sender.routing() == Routing::RoundRobin;
        let kept = if is_in_turn { sender.outputs as f32 } else { copies }.min(1.0);
        let steadiness = graph.draft(edge.from).steadiness * kept;
        // Flows from several senders interleave at random, however even each one is.
        let whole_part = (part * copies / graph.copies(edge) as f32).min(1.0);
        let same_flow = part * whole_part / f32::from(sender.replica_count);
        self.regularity += same_flow * regularity;
        self.steadiness += same_flow * steadiness;

        // A replica gets every so many messages in turn, and then a part of those at random.
        let (mut every, mut drawn) = (if is_in_turn { (kept / copies).max(1.0) } else { 1.0 }, 1.0);
        let (replicas, skew) = (f32::from(receiver.replica_count), fixed::real(edge.skew()));
        match edge.grouping() {
            Grouping::Shuffle if graph.is_dealt(edge) => every *= replicas,
            Grouping::Shuffle | Grouping::Fields => {
                drawn = skew * skew + (1.0 - skew * skew) / replicas
            }
            _ => {}
        }
        let heavy = if regularity > 0.0 { (steadiness / regularity).min(1.0) } else { 0.0 };
        let light_wait = if every > 1.0 { DEALT_WAIT / every } else { 1.0 };
        self.light += same_flow * (1.0 - (1.0 - regularity) * light_wait);
        self.replica_steadiness += same_flow * drawn * (1.0 - (1.0 - steadiness) / every);
        self.heavy += part * drawn * (1.0 - (1.0 - heavy) / every);
    }

    /// The regularity and the smoothness of the firings, after a window has evened the gaps out.
    pub fn of_firings(&self, op: &Op) -> (Fraction, Smoothness) {
        let [regularity, light, heavy] =
            [self.regularity, self.light, self.heavy].map(|evenness| {
                Fraction::new(if op.window > 0 {
                    1.0
                } else {
                    1.0 - (1.0 - evenness) / op.inputs as f32
                })
            });
        (regularity, Smoothness { half_variation: Fraction((u16::MAX - light.0) / 2), heavy })
    }
}
