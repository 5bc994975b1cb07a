//! How good a plan is, and which of two is better.

use super::Goal;

/// Values that differ by less than this fraction are rounding, and count as equal.
const SAME: f64 = 1e-7;
/// Outside an exhaustive search, a move or a further replica must gain this fraction to be made.
pub(super) const MIN_GAIN: f64 = 2e-4;

#[derive(Clone, Copy)]
pub(super) struct Score {
    /// Broken limits and rules, in typical replicas of overload.
    pub faults: f64,
    /// By how much deadlines are missed and limits on pending messages are passed, as fractions of them.
    pub lateness: f64,
    /// The goal's figure.
    pub value: f64,
    pub mean_ms: f64,
    /// The latency that the moves' interruptions add, spread over the horizon.
    pub pause_ms: f64,
    /// Voluntary ones.
    pub moves: u32,
    pub replicas: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// The best value wins, by however little.
    Strict,
    /// Each move must pay its way.
    Thrifty,
    /// The fewest moves that break no limit.
    Repair,
}

impl Score {
    pub const WORST: Self = Self {
        faults: f64::MAX,
        lateness: 0.0,
        value: 0.0,
        mean_ms: 0.0,
        pause_ms: 0.0,
        moves: 0,
        replicas: 0,
    };

    pub fn is_feasible(&self) -> bool {
        self.faults == 0.0 && self.lateness == 0.0
    }

    /// The value after paying for the moves.
    pub fn net(&self, goal: Goal) -> f64 {
        self.value + if goal.is_latency() { self.pause_ms } else { 0.0 }
    }

    fn keys(&self, goal: Goal, order: Order) -> [f64; 7] {
        let (moves, replicas) = (f64::from(self.moves), f64::from(self.replicas));
        let toll = if order == Order::Strict { 1.0 } else { 1.0 + MIN_GAIN * (moves + replicas) };
        [
            self.faults,
            self.lateness,
            if order == Order::Repair { moves } else { 0.0 },
            self.net(goal) * if goal.is_latency() { toll } else { 1.0 },
            (self.mean_ms + self.pause_ms) * toll,
            moves,
            replicas,
        ]
    }

    pub fn beats(&self, other: &Self, goal: Goal, order: Order) -> bool {
        let pairs = self.keys(goal, order).into_iter().zip(other.keys(goal, order));
        let mut differing =
            pairs.filter(|(ours, theirs)| (ours - theirs).abs() > SAME * ours.min(*theirs));
        differing.next().is_some_and(|(ours, theirs)| ours < theirs)
    }
}
