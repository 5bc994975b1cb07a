//! What a firing sends, and to whom. One firing may send millions of messages, so this is a
//! resumable loop over its outputs, their streams, their copies and their receivers.

use super::Simulator;
use super::message::Lineage;
use crate::model::graph::{Edge, Op};
use crate::rng::Rng;
use crate::spec::{Grouping, Routing};
use core::ops::Range;

const ROUNDS_PER_JUMP: usize = 32;

#[derive(Default)]
pub(super) struct Emission {
    lineage: Lineage,
    sender: usize,
    outputs: u64,
    /// The streams that a broadcast output has yet to visit, as positions among the sender's.
    streams: Range<usize>,
    stream: u32,
    copies: u64,
    receivers: Range<usize>,
    /// The tasks that are still due a copy, after one has gone to each of `receivers`.
    tasks: u16,
    pending: bool,
    /// Control traffic draws from its own generator, so that it disturbs no other.
    pub upkeep_rng: Rng,
}

/// A whole number whose mean is `mean`.
#[inline]
pub(super) fn whole(mean: f64, rng: &mut Rng) -> u64 {
    let floor = mean as i64;
    let fraction = mean - floor as f64;
    floor as u64 + u64::from(fraction > 0.0 && rng.fine_unit() < fraction)
}

/// Whose turn it is, of so many `ways`. `next` is whose it would be, and `left` is how many turns are
/// left before a jump.
///
/// Nobody knows how the turns of several senders stand to each other. So one that `has_rivals` for its
/// receivers starts anywhere, and now and then goes on from anywhere. The result is the mean over all
/// ways in which they could stand. It jumps only after whole rounds, so that no receiver falls behind.
#[inline(never)]
fn deal([next, left]: &mut [u32; 2], ways: usize, has_rivals: bool, rng: &mut Rng) -> usize {
    if has_rivals && *left == 0 {
        let rounds = ROUNDS_PER_JUMP.min(usize::from(u16::MAX) / ways).max(1);
        (*next, *left) = (rng.below(ways) as u32, (rounds * ways) as u32);
    }
    let turn = *next as usize % ways;
    (*next, *left) = (turn as u32 + 1, left.saturating_sub(1));
    turn
}

impl Emission {
    #[inline]
    pub fn is_pending(&self) -> bool {
        self.pending
    }

    #[inline]
    pub fn begin(&mut self, op: &Op, sender: usize, lineage: Lineage, rng: &mut Rng) {
        self.outputs = if op.outputs == 1.0 { 1 } else { whole(op.outputs, rng) };
        (self.lineage, self.sender, self.pending) = (lineage, sender, self.outputs > 0);
    }

    pub fn begin_upkeep(&mut self, sender: usize, stream: u32) {
        (self.lineage, self.sender, self.pending) = (Lineage::default(), sender, true);
        (self.stream, self.copies) = (stream, 1);
    }
}

impl Simulator<'_, '_> {
    /// Sends until all is sent or the effort reaches `stop`.
    #[inline]
    pub(super) fn emit(&mut self, stop: u64) {
        let graph = &self.problem.graph;
        let sender = self.emission.sender;
        let op = graph.op_of(sender);
        let streams = graph.outgoing_data(op);
        while self.effort < stop && !self.pool.is_exhausted() {
            if let Some(receiver) = self.emission.receivers.next() {
                self.effort += 1;
                self.send(self.emission.stream, sender, receiver, self.emission.lineage);
            } else if self.emission.tasks > 0 {
                let receiver = graph.receiver(graph.edge(self.emission.stream));
                let (first, count) =
                    (receiver.replicas().start, receiver.replica_count.min(self.emission.tasks));
                self.emission.receivers = first..first + usize::from(count);
                self.emission.tasks -= count;
            } else if self.emission.copies > 0 {
                self.emission.copies -= 1;
                self.emission.receivers = self.pick_receivers(self.emission.stream, sender);
            } else if let Some(position) = self.emission.streams.next() {
                self.effort += 1;
                self.emission.stream = streams[position];
                self.emission.copies =
                    whole(graph.edge(streams[position]).weight, &mut self.replicas[sender].rng);
            } else if self.emission.outputs == 0 {
                self.emission.pending = false;
                return;
            } else {
                self.emission.outputs -= 1;
                if op.routing() == Routing::Broadcast {
                    self.emission.streams = 0..streams.len();
                } else {
                    (self.emission.stream, self.emission.copies) =
                        (self.pick_stream(op, sender, streams), 1);
                }
            }
        }
    }

    #[inline]
    fn pick_stream(&mut self, op: &Op, sender: usize, streams: &[u32]) -> u32 {
        let replica = &mut self.replicas[sender];
        let (&last, others) = streams.split_last().unwrap_or((&0, &[]));
        if others.is_empty() {
            return last;
        }
        if op.routing() == Routing::RoundRobin {
            let graph = &self.problem.graph;
            let has_rivals = op.replica_count > 1 || graph.merges(graph.receiver(graph.edge(last)));
            return streams[deal(&mut replica.turn, streams.len(), has_rivals, &mut replica.rng)];
        }
        let drawn = replica.rng.fine_unit() * op.outputs / op.copies_per_weight;
        let (mut total, mut position) = (0.0, 0);
        for &stream in others {
            total += self.problem.graph.edge(stream).weight;
            position += usize::from(total <= drawn);
        }
        self.effort += others.len() as u64 / 16;
        streams[position]
    }

    #[inline]
    fn pick_receivers(&mut self, stream: u32, sender: usize) -> Range<usize> {
        let graph = &self.problem.graph;
        let edge = graph.edge(stream);
        let targets = edge.targets(graph.receiver(edge));
        if targets.len() == 1 || edge.grouping() == Grouping::All {
            self.emission.tasks =
                edge.tasks(graph.receiver(edge)).saturating_sub(targets.len() as u16);
            return targets;
        }
        let receiver = self.pick_replica(stream, edge, sender, targets);
        receiver..receiver + 1
    }

    fn pick_replica(
        &mut self,
        stream: u32,
        edge: &Edge,
        sender: usize,
        targets: Range<usize>,
    ) -> usize {
        let (node, skew) = (self.evaluator.at[sender], edge.skew());
        if skew > 0 {
            let rng = if edge.is_control() {
                &mut self.emission.upkeep_rng
            } else {
                &mut self.replicas[sender].rng
            };
            if rng.next() >> 16 < skew {
                return targets.start;
            }
        }
        let op = self.problem.graph.receiver(edge);
        let nearest = edge.is_nearest().then(|| self.evaluator.nearest(edge, sender));
        let local = nearest.map_or_else(|| self.evaluator.local_ways(edge, sender), |one| one.ways);
        let ways = if local > 0 { local } else { op.ways() };
        let rng = match edge.is_control() {
            true => &mut self.emission.upkeep_rng,
            false => &mut self.replicas[sender].rng,
        };
        let mut nth = if self.problem.graph.is_dealt(edge) {
            let kept = &mut self.turns[stream as usize];
            let mut turn = kept.map(u32::from);
            let nth = deal(&mut turn, ways, self.problem.graph.merges(op), rng);
            *kept = turn.map(|count| count as u16);
            nth
        } else {
            rng.below(ways)
        };
        if local == 0 {
            return targets.start + nth % targets.len();
        }
        let is_due = |&replica: &usize| {
            nth.checked_sub(op.ways_to(replica)).map(|rest| nth = rest).is_none()
        };
        if let Some(nearest) = nearest {
            self.effort += targets.len() as u64 / 16;
            let mut near =
                (nearest.first..targets.end).filter(|&one| self.evaluator.is_among(&nearest, one));
            return near.find(is_due).unwrap_or(nearest.first);
        }
        self.effort += self.evaluator.residents.count(node) as u64 / 16;
        self.evaluator.local_receivers(edge, sender).find(is_due).unwrap_or(targets.start)
    }
}
