//! The terms of the closed form, and which of them a move touches.

use super::capacity::{BUSY, MISPLACED, SHARED, UNROUTED};
use super::queueing;
use super::queueing::Customer;
use crate::NodeId;
use crate::eval::Evaluator;
use crate::fixed::{ONE, UNIT, scale};
use crate::model::graph::{Edge, Op, Parts};
use crate::model::network::{CPU, DOWNLINK, MEMORY, PER_NODE, SLOTS, UPLINK};

/// With more links than this, looking one up mostly misses the cache, and counts as twice the effort.
const MAX_CACHED_HOPS: usize = 20_000;

/// What one replica costs on one node.
pub(in crate::eval) struct Run {
    pub cost: i64,
    pub cpu: u64,
    /// The amount of its time that it is busy.
    pub busy: i64,
}

/// The portions of a stream's traffic and share that go from one replica to another.
#[derive(Clone, Copy)]
pub(in crate::eval) struct Portion {
    pub rate: u64,
    pub share: u64,
}

impl Portion {
    const ALL: Self = Self { rate: ONE, share: ONE };

    #[inline]
    fn times(self, part: u64) -> Self {
        Self { rate: scale(self.rate, part), share: scale(self.share, part) }
    }
}

impl<'p> Evaluator<'p, '_> {
    #[inline]
    pub(in crate::eval) fn run(&self, op: &Op, parts: &Parts, node: NodeId) -> Run {
        let mut run = self.run_without_waiting(op, parts, node);
        if self.problem.is_queued() {
            run.cost += queueing::at_replica(op, run.cost, run.busy, self.problem.scales.wait_cap);
        }
        run
    }

    /// The same without the wait in the replica's own queue, which is most of the work.
    #[inline(always)]
    pub(in crate::eval) fn run_without_waiting(&self, op: &Op, parts: &Parts, node: NodeId) -> Run {
        let inverse_speed = self.problem.inverse_mips(op, node);
        let cpu = scale(op.cpu, parts.rate) + scale(op.upkeep, parts.upkeep);
        let busy = (scale(cpu, inverse_speed) + scale(op.blocked(), parts.rate)) as i64;
        let cost =
            scale(scale(op.work, inverse_speed) + op.blocking, scale(op.share, parts.share)) as i64;
        Run { cost, cpu: self.problem.cpu_load(op, node, cpu), busy }
    }

    /// What goes from `sender` to `receiver`, if the sender spreads its messages over `ways`.
    #[inline]
    pub(in crate::eval) fn portion(
        &self,
        edge: &Edge,
        [sender, receiver]: [usize; 2],
        ways: usize,
    ) -> Portion {
        let sent = if edge.is_control() {
            Portion::ALL.times(ONE / u64::from(self.problem.graph.sender(edge).replica_count))
        } else {
            let parts = self.parts(sender);
            Portion { rate: parts.rate, share: parts.share }
        };
        if ways == 1 {
            return sent;
        }
        sent.times(edge.part(self.problem.graph.receiver(edge), receiver, ways))
    }

    /// Posts what a replica takes up just by being on its node.
    #[inline]
    pub(in crate::eval) fn post_presence(&mut self, op: &Op, replica: usize, sign: i64) {
        let node = self.at[replica];
        let first = node.index() * PER_NODE;
        let mut memory = op.memory as i64;
        if !op.is_external() {
            let others = self.loads.load[first + SLOTS] + sign.min(0) * UNIT;
            memory += if others == 0 { self.problem.scales.worker_memory } else { 0 };
            self.loads.charge(first + SLOTS, SLOTS, sign * UNIT);
        }
        self.loads.charge(first + MEMORY, MEMORY, sign * memory);
        if (op.pin_count != 0 || op.tags != 0) && !self.problem.permits(op, node) {
            self.loads.fault(MISPLACED, 1, sign);
        }
    }

    #[inline]
    pub(in crate::eval) fn post_work(&mut self, op: &Op, replica: usize, sign: i64) {
        let (node, parts) = (self.at[replica], self.parts(replica));
        let Run { cost, cpu, busy } = self.run(op, &parts, node);
        let resource = node.index() * PER_NODE + CPU;
        self.effort += 1;
        self.loads.latency += sign * cost;
        self.loads.charge(resource, CPU, sign * cpu as i64);
        if busy > self.loads.busy_limit() {
            self.loads.fault(BUSY, busy - self.loads.busy_limit(), sign);
        }
        if self.problem.is_queued() {
            let computing = scale(
                scale(op.work, self.problem.inverse_mips(op, node)),
                scale(op.share, parts.share),
            );
            self.loads.enqueue(resource, &Customer::at_cpu(op, computing, cpu), sign);
            self.post_buffer(op, &parts, node, busy, sign);
        }
    }

    /// Posts the traffic of a stream between two nodes.
    #[inline]
    fn post_pair(&mut self, edge: &Edge, from: NodeId, to: NodeId, portion: Portion, sign: i64) {
        let network = &self.problem.network;
        let share = scale(edge.share, portion.share);
        self.effort += 1;
        if from == to {
            self.loads.latency += sign * scale(network.local_hop, share) as i64;
            return;
        }
        self.effort += u64::from(network.hops.len() > MAX_CACHED_HOPS);
        let path = network.path(from, to);
        self.loads.latency +=
            sign * scale(path.latency + scale(edge.size, path.inverse_speed), share) as i64;
        if !path.exists && portion.rate > 0 {
            self.loads.fault(UNROUTED, 1, sign);
        }
        let traffic = scale(edge.traffic, portion.rate);
        let customer =
            self.problem.is_queued().then(|| Customer::on_wire(self.problem, edge, share, traffic));
        let (loads, customer) = (&mut self.loads, customer.as_ref());
        loads.carry(from.index() * PER_NODE + UPLINK, UPLINK, traffic, customer, sign);
        loads.carry(to.index() * PER_NODE + DOWNLINK, DOWNLINK, traffic, customer, sign);
        if network.has_shared_limits() {
            network.each_stage(from, to, |stage| {
                if stage.resource >= network.first_site_resource {
                    loads.carry(stage.resource, SHARED, traffic, customer, sign);
                }
            });
        }
    }

    pub(in crate::eval) fn post_delivery(
        &mut self,
        stream: u32,
        sender: usize,
        receiver: usize,
        portion: Portion,
        sign: i64,
    ) {
        let graph = &self.problem.graph;
        let edge = graph.edge(stream);
        self.post_pair(edge, self.at[sender], self.at[receiver], portion, sign);
        if self.problem.workers().is_some() {
            let share = scale(edge.share, portion.share);
            self.loads.latency += sign * scale(self.worker_hop(sender, receiver), share) as i64;
        }
        if edge.is_local() {
            self.flows[receiver].add_inflow(
                &graph.inflows[stream as usize],
                portion.rate,
                portion.share,
                sign,
            );
            self.unsettled.push(receiver);
        }
    }

    /// What it adds to a hop that two replicas are on one node but in different processes.
    #[inline]
    pub(crate) fn worker_hop(&self, one: usize, other: usize) -> u64 {
        if self.at[one] == self.at[other] { self.problem.worker_hop(one, other) } else { 0 }
    }

    /// Says of a replica on `sender`'s node whether a local stream goes to it.
    #[inline]
    pub(in crate::eval) fn is_near(
        &self,
        edge: &Edge,
        sender: usize,
    ) -> impl Fn(usize) -> bool + use<'p> {
        let (problem, receivers) = (self.problem, self.problem.graph.receiver(edge).replicas());
        let is_own = |peer: usize| receivers.contains(&peer) && problem.share_worker(sender, peer);
        let takes_node = problem.workers().is_none_or(|workers| {
            workers.prefer_node && !self.residents.on(self.at[sender]).any(is_own)
        });
        move |peer| receivers.contains(&peer) && (takes_node || problem.share_worker(sender, peer))
    }

    /// The replicas near `sender` that a local stream goes to.
    pub(crate) fn local_receivers(
        &self,
        edge: &Edge,
        sender: usize,
    ) -> impl Iterator<Item = usize> {
        let is_near = self.is_near(edge, sender);
        self.residents.on(self.at[sender]).filter(move |&replica| is_near(replica))
    }

    /// The [ways](Op::ways) to the receivers near `sender`. There are none unless the stream is local.
    pub(crate) fn local_ways(&self, edge: &Edge, sender: usize) -> usize {
        if !edge.is_local() {
            return 0;
        }
        let receiver = self.problem.graph.receiver(edge);
        if edge.is_nearest() {
            return self.nearest(edge, sender).ways;
        }
        self.local_receivers(edge, sender).map(|replica| receiver.ways_to(replica)).sum()
    }

    /// Posts all that one replica sends on a stream that is not wide.
    pub(in crate::eval) fn post_sender(&mut self, stream: u32, sender: usize, sign: i64) {
        let graph = &self.problem.graph;
        let (edge, from) = (graph.edge(stream), self.at[sender]);
        if edge.is_nearest() {
            return self.post_nearest(stream, sender, sign);
        }
        let (op, local) = (graph.receiver(edge), self.local_ways(edge, sender));
        let (targets, ways) = (edge.targets(op), if local > 0 { local } else { edge.ways(op) });
        let mut portion = self.portion(edge, [sender, targets.start], ways);
        if portion.rate == 0 && portion.share == 0 {
            return;
        }
        if local == 0 {
            for receiver in targets.clone() {
                // Only the hot key and uneven tasks make one receiver's portion differ from the last.
                if receiver == targets.start + 1 || op.is_uneven() {
                    portion = self.portion(edge, [sender, receiver], ways);
                }
                self.post_delivery(stream, sender, receiver, portion, sign);
            }
            return;
        }
        let (is_near, mut next) = (self.is_near(edge, sender), self.residents.first(from));
        while let Some(resident) = next {
            if is_near(resident) {
                let portion = self.portion(edge, [sender, resident], ways);
                self.post_delivery(stream, sender, resident, portion, sign);
            }
            self.effort += 1;
            next = self.residents.after(resident);
        }
    }

    /// Posts every term that changes when `replica` moves between two nodes.
    #[inline]
    pub(in crate::eval) fn post_move(&mut self, replica: usize, between: [NodeId; 2], sign: i64) {
        let graph = &self.problem.graph;
        let op = graph.op_of(replica);
        self.post_presence(op, replica, sign);
        self.post_work(op, replica, sign);
        if op.is_simple() {
            for edge in graph.around(op).iter().map(|&stream| graph.edge(stream)) {
                let (from, to) = (
                    self.at[usize::from(edge.first_sender())],
                    self.at[usize::from(edge.first_receiver())],
                );
                self.post_pair(edge, from, to, Portion::ALL, sign);
            }
            return;
        }
        self.post_replicated_streams(op, replica, between, sign);
    }

    #[inline(never)]
    fn post_replicated_streams(
        &mut self,
        op: &Op,
        replica: usize,
        between: [NodeId; 2],
        sign: i64,
    ) {
        let (graph, mut rival) = (&self.problem.graph, 0);
        for &stream in graph.around(op) {
            let edge = graph.edge(stream);
            let sends = edge.from == graph.owner[replica];
            match self.wide.slot(stream) {
                Some(slot) => {
                    self.post_wide(slot, between[0], sign);
                    self.post_wide(slot, between[1], sign);
                    // The others on its new node may be on the list already, and so not be added.
                    if edge.is_local() && !sends {
                        self.unsettled.push(replica);
                    }
                }
                None if sends => self.post_sender(stream, replica, sign),
                None if edge.is_nearest() => {
                    self.post_senders_near(stream, replica, between, &mut rival, sign)
                }
                None => self.post_senders_to(stream, replica, between, sign),
            }
        }
    }

    fn post_senders_to(&mut self, stream: u32, receiver: usize, between: [NodeId; 2], sign: i64) {
        let graph = &self.problem.graph;
        let edge = graph.edge(stream);
        let targets = edge.targets(graph.receiver(edge));
        if !targets.contains(&receiver) {
            return;
        }
        for sender in graph.sender(edge).replicas() {
            let from = self.at[sender];
            if edge.is_local() && between.contains(&from) {
                self.post_sender(stream, sender, sign);
            } else if edge.is_local() && self.local_receivers(edge, sender).next().is_some() {
                self.effort += 1;
            } else {
                let portion =
                    self.portion(edge, [sender, receiver], edge.ways(graph.receiver(edge)));
                self.post_pair(edge, from, self.at[receiver], portion, sign);
            }
        }
    }
}
