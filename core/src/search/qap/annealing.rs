//! One run of simulated annealing on the delta matrix, a sweep at a time (Connolly, "An improved
//! annealing scheme for the QAP", 1990).
//!
//! The temperature at which a problem freezes varies tenfold between kinds of problem, but the
//! number of moves that go uphill there does not. So that number steers the temperatures.

use super::MAX_NODES;
use super::matrix::DeltaMatrix;
use crate::arena::Arena;
use crate::rng::Rng;
use bytemuck::{Pod, Zeroable};

/// As the schedule starts and as it ends: the uphill swaps that a sweep should make for each replica,
/// over the root of the number of nodes.
const UPHILL: [f32; 2] = [0.165, 0.0165];
/// A first guess at the temperatures for that, in units of a replica's scale over the number of nodes.
const FIRST_TEMPERATURES: [f32; 2] = [3.3, 0.3];
/// How strongly a sweep corrects the logarithms of the temperatures. The gain starts high, because a
/// sweep that is far too hot takes tens of times as long, and it falls by a factor with each sweep.
const FIRST_GAIN: f32 = 0.3;
const GAIN_DECAY: f32 = 0.95;
const MIN_GAIN: f32 = 0.03;
/// However many swaps went uphill, a sweep lowers a logarithm by at most this many times the gain.
const MAX_CORRECTION: f32 = 2.0;
/// Above the schedule's start, a swap that changes the cost by less than this part of the temperature
/// is not made. Such swaps would take most of the time, and the later sweeps undo them anyway. The
/// rule is the same uphill and downhill, so it leaves the equilibrium as it is.
const MIN_HOT_CHANGE: f32 = 0.7;
/// The logarithm of a temperature stays within these.
const LOG_TEMPERATURE_RANGE: (f32, f32) = (-12.0, 3.0);
/// A descent ends after this many sweeps, because rounding can pass for a gain.
const MAX_DESCENT_SWEEPS: usize = 8;
/// The matrix is reloaded once its changes add up to this many times the cost. An `f32` keeps the
/// rounding error of the largest figure that it has held, so after a replica leaves a very remote
/// node, its neighbours' rows would be noise.
const MAX_TURNOVER: f32 = 256.0;

/// Exponential variates, at evenly spaced quantiles and in a scrambled order. A window at a random
/// offset serves a whole row, which is far cheaper than a draw for each swap.
static THRESHOLDS: [f32; QUANTILES + MAX_NODES] = {
    let (mut table, mut index) = ([0.0; QUANTILES + MAX_NODES], 0);
    while index < table.len() {
        // Triangular numbers modulo a power of two are a permutation.
        let step = index % QUANTILES;
        let quantile = (step * (step + 1) / 2 * SCRAMBLE) % QUANTILES;
        // A float's own bits spell its logarithm, roughly.
        let bits = ((quantile as f32 + 0.5) / QUANTILES as f32).to_bits();
        table[index] = (1f32.to_bits() - bits) as f32 * core::f32::consts::LN_2 / (1 << 23) as f32;
        index += 1;
    }
    table
};
const QUANTILES: usize = 1024;
/// An odd number near [`QUANTILES`] over the golden ratio, which sends neighbours far apart.
const SCRAMBLE: usize = 633;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    /// By how much the placement costs more than the best of this run.
    above_best: f32,
    /// The sum of the sizes of all changes since the matrix was loaded.
    turnover: f32,
    /// The logarithms of the temperatures at which a run starts and ends.
    log_temperatures: [f32; 2],
    /// How strongly the next sweep corrects them.
    gain: f32,
}

pub(super) struct Annealer<'t> {
    state: &'t mut [State],
    /// Each replica's unit of temperature.
    scales: &'t mut [f32],
    /// The best placement of this run.
    best: &'t mut [u16],
}

impl<'t> Annealer<'t> {
    pub fn carve(arena: &mut Arena<'t>, replicas: usize) -> Self {
        Self {
            state: arena.take_dirty(1),
            scales: arena.take_dirty(replicas),
            best: arena.take_dirty(replicas),
        }
    }

    /// A replica's scale is the geometric mean of how much its own cost varies and how much all do.
    /// At one common temperature, the light replicas would make nearly all the moves.
    pub fn prepare(&mut self, matrix: &DeltaMatrix, movable: &[u16], penalty: f32) {
        for (replica, scale) in self.scales.iter_mut().enumerate() {
            *scale = spread(matrix, replica, penalty);
        }
        let sum: f32 = movable.iter().map(|&replica| self.scales[usize::from(replica)]).sum();
        let mean = sum / movable.len() as f32;
        self.scales.iter_mut().for_each(|scale| *scale = libm::sqrtf(*scale * mean));
    }

    /// Forgets the temperatures that it has learnt.
    pub fn reset_temperatures(&mut self, nodes: usize) {
        self.state[0].gain = FIRST_GAIN;
        self.state[0].log_temperatures =
            FIRST_TEMPERATURES.map(|first| libm::logf(first / nodes as f32));
    }

    /// Reloads the matrix, and takes its placement as the best so far.
    pub fn start(&mut self, matrix: &mut DeltaMatrix) {
        matrix.reload();
        self.best.copy_from_slice(matrix.at);
        (self.state[0].above_best, self.state[0].turnover) = (0.0, 0.0);
    }

    /// Offers each replica each node, at the point of the schedule that `cooled` gives from 0 to 1.
    /// Below 0 the schedule is extended to higher temperatures, and nothing is learnt.
    pub fn sweep(&mut self, matrix: &mut DeltaMatrix, movable: &[u16], cooled: f32, rng: &mut Rng) {
        let between = |[start, end]: [f32; 2]| libm::expf(start + cooled * (end - start));
        let [start, end] = self.state[0].log_temperatures;
        let min_change = if cooled < 0.0 { MIN_HOT_CHANGE } else { 0.0 };
        let uphill = self.offer_all(matrix, movable, between([start, end]), min_change, rng).uphill;
        if cooled < 0.0 {
            return;
        }
        let wanted = between(UPHILL.map(libm::logf))
            * movable.len() as f32
            * libm::sqrtf(matrix.nodes() as f32);
        let nudge = self.state[0].gain * (1.0 - uphill as f32 / wanted).max(-MAX_CORRECTION);
        self.state[0].gain = MIN_GAIN.max(self.state[0].gain * GAIN_DECAY);
        self.state[0].log_temperatures = [start + nudge * (1.0 - cooled), end + nudge * cooled]
            .map(|log| log.clamp(LOG_TEMPERATURE_RANGE.0, LOG_TEMPERATURE_RANGE.1));
    }

    /// Goes back to the best placement of the run, and swaps until no swap gains anything.
    pub fn descend(&mut self, matrix: &mut DeltaMatrix, movable: &[u16], rng: &mut Rng) {
        for (replica, &node) in self.best.iter().enumerate() {
            if matrix.at[replica] != node {
                matrix.swap(replica, node.into());
            }
        }
        self.state[0].above_best = 0.0;
        for _ in 0..MAX_DESCENT_SWEEPS {
            if self.offer_all(matrix, movable, 0.0, 0.0, rng).all == 0 {
                break;
            }
        }
    }

    /// `min_change` is a part of the temperature.
    fn offer_all(
        &mut self,
        matrix: &mut DeltaMatrix,
        movable: &[u16],
        temperature: f32,
        min_change: f32,
        rng: &mut Rng,
    ) -> Swaps {
        let (mut swaps, mut state) = (Swaps::default(), self.state[0]);
        for replica in movable.iter().map(|&replica| usize::from(replica)) {
            let temperature = temperature * self.scales[replica];
            let (thresholds, mut first) = (&THRESHOLDS[rng.below(QUANTILES)..], 0);
            while let Some((there, change)) =
                matrix.next_swap(replica, first, temperature, thresholds)
            {
                first = there + 1;
                if change.abs() < min_change * temperature {
                    continue;
                }
                matrix.swap(replica, there);
                swaps.all += 1;
                swaps.uphill += u32::from(change > 0.0);
                state.turnover += change.abs();
                state.above_best += change;
                if state.above_best < 0.0 {
                    state.above_best = 0.0;
                    self.best.copy_from_slice(matrix.at);
                }
            }
        }
        matrix.effort += (movable.len() * (matrix.nodes() / 4 + 1)) as u64;
        self.state[0] = state;
        if state.turnover > MAX_TURNOVER * matrix.total() {
            self.start(matrix);
        }
        swaps
    }
}

/// How many swaps a sweep made.
#[derive(Default)]
struct Swaps {
    all: u32,
    uphill: u32,
}

/// By how much the better half of the nodes that a replica fits cost more than its best, on average.
fn spread(matrix: &DeltaMatrix, replica: usize, penalty: f32) -> f32 {
    let costs = || {
        let cells = matrix.own(replica).iter().zip(matrix.row(replica));
        cells.filter(|&(&own, _)| own < penalty).map(|(_, &cost)| cost)
    };
    let mean_up_to = |most: f32| {
        let (sum, count) = costs()
            .filter(|&cost| cost <= most)
            .fold((0.0, 0.0), |(sum, count), cost| (sum + cost, count + 1.0));
        sum / f32::max(count, 1.0)
    };
    (mean_up_to(mean_up_to(f32::MAX)) - costs().fold(f32::MAX, f32::min)).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::super::tests::{prepared, skewed};
    use super::*;

    #[test]
    fn the_thresholds_are_roughly_exponential() {
        let all = &THRESHOLDS[..QUANTILES];
        assert!((all.iter().sum::<f32>() / QUANTILES as f32 - 1.0).abs() < 0.05);
        let above_two = all.iter().filter(|&&threshold| threshold > 2.0).count();
        assert!((above_two as f32 / QUANTILES as f32 - libm::expf(-2.0)).abs() < 0.01);
    }

    #[test]
    fn leaving_a_remote_node_leaves_no_rounding_error_behind() {
        let mut draft = skewed(6, 9, true, 1);
        draft.nodes[3].latency_in_ms = 1e7;
        let (space, mut memetic) = prepared(&draft);
        let (annealer, matrix) = (&mut memetic.annealer, &mut memetic.matrix);
        annealer.start(matrix);
        annealer.descend(matrix, space.movable(), &mut Rng::default());
        let updated = matrix.total();
        matrix.reload();
        assert!((updated / matrix.total() - 1.0).abs() < 1e-5);
    }

    #[test]
    fn the_temperature_settles_where_the_wanted_swaps_go_uphill() {
        let (space, mut memetic) = prepared(&skewed(30, 36, true, 1));
        let (annealer, matrix, rng) =
            (&mut memetic.annealer, &mut memetic.matrix, &mut Rng::default());
        annealer.reset_temperatures(36);
        annealer.start(matrix);
        (0..300).for_each(|_| annealer.sweep(matrix, space.movable(), 0.0, rng));
        let temperature = libm::expf(annealer.state[0].log_temperatures[0]);
        let sweep = |_| annealer.offer_all(matrix, space.movable(), temperature, 0.0, rng).uphill;
        let ratio = (0..100).map(sweep).sum::<u32>() as f32 / (100.0 * UPHILL[0] * 30.0 * 6.0);
        assert!((0.5..2.0).contains(&ratio), "{ratio}");
    }
}
