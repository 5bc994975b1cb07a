//! The memory that a replica's window and queue take, under the queued model.

use super::queueing;
use crate::NodeId;
use crate::eval::Evaluator;
use crate::fixed::{self, UNIT};
use crate::model::graph::{Op, Parts};
use crate::model::network::{MEMORY, PER_NODE};

/// A queue is longer than this many times its mean for about a thousandth of the time.
const PEAK_OVER_MEAN: f32 = 7.0;
const BYTES_PER_MB: f32 = 1e6;
const MAX_MB: f32 = 1e4;

impl Evaluator<'_, '_> {
    /// Only whole megabytes count: less is taken to be within the operator's own `memory_mb`.
    #[inline]
    pub(in crate::eval) fn post_buffer(
        &mut self,
        op: &Op,
        parts: &Parts,
        node: NodeId,
        busy: i64,
        sign: i64,
    ) {
        let gathers = op.window() > 0 || op.inputs > 1 || op.is_join() || op.is_dynamic();
        // A replica that is busy for less than a quarter of its time queues less than one message.
        if gathers || busy > UNIT / 4 {
            let megabytes = self.buffer_bytes(op, parts, busy) / BYTES_PER_MB;
            let amount = megabytes.min(MAX_MB) as i32 as i64 * UNIT;
            self.loads.charge(node.index() * PER_NODE + MEMORY, MEMORY, sign * amount);
        }
    }

    #[inline(never)]
    fn buffer_bytes(&self, op: &Op, parts: &Parts, busy: i64) -> f32 {
        let (graph, part) = (&self.problem.graph, fixed::real(parts.rate));
        let streams = graph.incoming(op).len() as f32;
        let firing = match op.window() {
            0 => op.inputs as f32 * if op.is_join() { streams } else { 1.0 },
            window => op.arrivals as f32 * part * window as i64 as f32 * 1e-9,
        };
        // A saturated replica is at fault already, and its queue has no length.
        let queued = if busy < UNIT { PEAK_OVER_MEAN * queueing::backlog(op, busy) } else { 0.0 };
        let mut held = firing * queued + if firing > 1.0 { firing } else { 0.0 };
        if op.is_dynamic() {
            let dynamics = graph.dynamics(op);
            let waiting_s = (dynamics.lag + dynamics.watermark) as f32 * 1e-9;
            held +=
                firing * (dynamics.overlap() as f32 - 1.0) + op.arrivals as f32 * part * waiting_s;
        }
        let is_small = held * self.problem.scales.largest_bytes < BYTES_PER_MB;
        if is_small || part == 0.0 { 0.0 } else { held * graph.mean_input_bytes(op) as f32 }
    }
}
