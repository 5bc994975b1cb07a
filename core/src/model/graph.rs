//! The application: operators, streams, pins, and who neighbours whom.

use super::Sizes;
use super::draft::Draft;
use super::dynamics::HAS_DYNAMICS;
use super::network::Network;
use super::variability::{Fraction, Pattern};
use crate::arena::Arena;
use crate::features::{Kept, QUEUES, REPLICAS, SIMULATOR, WINDOWS};
use crate::fixed::ONE;
use crate::spec::{Grouping, Routing};
use crate::{Error, NodeId, OperatorId};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;

pub(super) const SOURCE: u16 = 1;
pub(super) const POISSON: u16 = 2;
pub(super) const JOIN: u16 = 4;
pub(super) const EXTERNAL: u16 = 8;
const SINK: u16 = 16;
const UNMET_TAGS: u16 = 32;
/// Moving one of its replicas can change how a stream is shared among replicas.
const STEERS: u16 = 64;
/// It and all its neighbours have one replica.
const SIMPLE: u16 = 128;
/// Its window is never empty, so it fires on every tick of its timer.
pub(super) const METRONOME: u16 = 256;
/// It has [`Dynamics`](super::dynamics::Dynamics).
pub(super) const DYNAMIC: u16 = 512;
/// It has [`Speedups`](super::speedup::Speedups).
pub(super) const ACCELERATED: u16 = 1024;
/// Its routing is in the highest bits.
pub(super) const ROUTING_SHIFT: u32 = 14;

/// It is packed, because `EDGEDAG_WORKSPACE_SIZE` has no room for padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Op {
    /// The fraction of (source message, path) pairs that pass through it.
    pub share: u64,
    /// The work that a message meets in it.
    pub work: u64,
    /// Picoseconds a firing.
    pub blocking: u64,
    /// The CPU amount of all its firings.
    pub cpu: u64,
    /// The CPU amount of all the control messages that it receives.
    pub upkeep: u64,
    /// The memory amount of one replica.
    pub memory: u64,
    pub tags: u64,
    /// Data messages a second, over all replicas. For a source, its rate.
    pub arrivals: f64,
    pub firings: f64,
    pub instructions: f64,
    pub per_input: f64,
    /// Turns an outgoing stream's weight into messages a firing.
    pub copies_per_weight: f64,
    /// Messages that a firing emits.
    pub outputs: f64,
    /// Nanoseconds between the firings of its time window, or zero for none.
    pub(super) window: [u64; WINDOWS.room(1)],
    /// The new messages that a firing takes.
    pub inputs: u32,
    pub first_pin: u32,
    /// Its stretch of `incident`: incoming streams, then outgoing data, then outgoing control.
    first_in: u32,
    first_out: u32,
    first_control_out: u32,
    incident_end: u32,
    pub(super) pattern: [Pattern; (QUEUES.is_on || SIMULATOR.is_on) as usize],
    /// Zero is one in each replica.
    pub tasks: u16,
    pub first_replica: u16,
    pub replica_count: u16,
    pub pin_count: u16,
    /// How many nodes admit it.
    pub choices: u16,
    pub flags: u16,
}

impl Op {
    #[inline]
    pub fn window(&self) -> u64 {
        self.window.value()
    }

    #[inline]
    pub fn pattern(&self) -> Pattern {
        self.pattern.value()
    }

    #[inline]
    pub fn replicas(&self) -> Range<usize> {
        let first = usize::from(self.first_replica);
        first..first + if REPLICAS.is_on { self.replica_count.into() } else { 1 }
    }

    /// Whether some of its replicas have one task more than the others. As in Storm, those come first.
    #[inline]
    pub fn is_uneven(&self) -> bool {
        self.tasks > self.replica_count && !self.tasks.is_multiple_of(self.replica_count)
    }

    /// The equal parts into which its work is cut: its tasks if they are uneven, or else its replicas.
    #[inline]
    pub fn ways(&self) -> usize {
        if self.is_uneven() { self.tasks } else { self.replica_count }.into()
    }

    /// How many of its [ways](Self::ways) lead to one of its replicas.
    #[inline]
    pub fn ways_to(&self, replica: usize) -> usize {
        if !self.is_uneven() {
            return 1;
        }
        (usize::from(self.tasks) + usize::from(self.first_replica) - replica)
            .div_ceil(self.replica_count.into())
    }

    #[inline]
    pub fn routing(&self) -> Routing {
        Routing::from_code((self.flags >> ROUTING_SHIFT).into()).unwrap_or_default()
    }

    /// The amount of time that it blocks, where a unit is all of one replica's time.
    #[inline]
    pub fn blocked(&self) -> u64 {
        if self.blocking == 0 {
            0
        } else {
            crate::fixed::load(self.firings * self.blocking as f64 / crate::fixed::PS_PER_S)
        }
    }

    #[inline]
    pub fn is_dynamic(&self) -> bool {
        HAS_DYNAMICS && self.flags & DYNAMIC != 0
    }

    #[inline]
    pub fn is_join(&self) -> bool {
        WINDOWS.is_on && self.flags & JOIN != 0
    }

    #[inline]
    pub fn is_simple(&self) -> bool {
        !REPLICAS.is_on || self.flags & SIMPLE != 0
    }

    pub fn sought_tags(&self) -> u64 {
        if self.has_unmet_tags() { 0 } else { self.tags }
    }
}

macro_rules! flags {
    ($($name:ident = $flag:ident,)*) => {
        impl Op {
            $(#[inline]
            pub fn $name(&self) -> bool {
                self.flags & $flag != 0
            })*
        }
    };
}

flags! {
    is_source = SOURCE,
    is_poisson = POISSON,
    is_external = EXTERNAL,
    is_sink = SINK,
    has_unmet_tags = UNMET_TAGS,
    steers = STEERS,
    is_metronome = METRONOME,
    is_accelerated = ACCELERATED,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Edge {
    /// The fraction of (source message, path) pairs that pass through it, or whose acks do.
    pub share: u64,
    /// The work of the transfer that a message meets on it.
    pub size: u64,
    /// The bandwidth amount of all its messages.
    pub traffic: u64,
    /// For a control stream, its rate.
    pub weight: f64,
    pub bytes: f32,
    pub from: u16,
    pub to: u16,
    /// The first replicas of those two operators.
    pub(super) firsts: [[u16; 2]; REPLICAS.room(1)],
    /// Its grouping in three bits, then whether it is a control stream, then its skew.
    pub form: u16,
    /// The chance that two firings of its sender belong to the same evenly spaced flow.
    pub regularity: Fraction,
}

const GROUPING: u16 = 7;
const CONTROL: u16 = 8;
const SKEW_SHIFT: u32 = 4;
const MAX_SKEW: u16 = u16::MAX >> SKEW_SHIFT;

impl Edge {
    pub(super) fn form_of(stream: &crate::spec::Stream) -> u16 {
        let skew = match stream.grouping {
            Grouping::Fields => (stream.skew as f32 * f32::from(MAX_SKEW) + 0.5) as u16,
            _ => 0,
        };
        let control = if stream.control_rate_per_s.is_some() { CONTROL } else { 0 };
        stream.grouping as u16 | control | skew << SKEW_SHIFT
    }

    /// Notes where its two operators' replicas stand. With one receiving task it is a shuffle.
    pub(super) fn attach(&mut self, sender: &Op, receiver: &Op) {
        self.firsts = Kept::keep([sender.first_replica, receiver.first_replica]);
        if receiver.replica_count == 1 && self.tasks(receiver) <= 1 {
            self.form &= CONTROL;
        }
    }

    #[inline]
    pub fn first_sender(&self) -> u16 {
        if REPLICAS.is_on { self.firsts.value()[0] } else { self.from }
    }

    #[inline]
    pub fn first_receiver(&self) -> u16 {
        if REPLICAS.is_on { self.firsts.value()[1] } else { self.to }
    }

    #[inline]
    pub fn is_control(&self) -> bool {
        self.form & CONTROL != 0
    }

    #[inline]
    pub fn grouping(&self) -> Grouping {
        Grouping::from_code((self.form & GROUPING).into()).unwrap_or_default()
    }

    /// Whether the placement decides its split.
    #[inline]
    pub fn is_local(&self) -> bool {
        self.form & GROUPING == Grouping::LocalOrShuffle as u16 || self.is_nearest()
    }

    #[inline]
    pub fn is_nearest(&self) -> bool {
        HAS_DYNAMICS && self.form & GROUPING == Grouping::Nearest as u16
    }

    /// The fraction of its messages that have the hottest key, which the first receiver gets.
    #[inline]
    pub fn skew(&self) -> u64 {
        u64::from(self.form >> SKEW_SHIFT) * (ONE / MAX_SKEW as u64)
    }

    /// The tasks of `receiver` if each gets a copy and their number is known, or else zero.
    #[inline]
    pub fn tasks(&self, receiver: &Op) -> u16 {
        let is_copied = self.form & GROUPING == Grouping::All as u16;
        if is_copied { receiver.tasks.min(crate::spec::Operator::MAX_TASKS as u16) } else { 0 }
    }

    /// The fraction of its messages for a `replica` of `receiver`, if they are spread over `ways`.
    #[inline]
    pub fn part(&self, receiver: &Op, replica: usize, ways: usize) -> u64 {
        if ways == 1 {
            return ONE;
        }
        let hot = if replica == usize::from(self.first_receiver()) { self.skew() } else { 0 };
        (ONE - self.skew()) / ways as u64 * receiver.ways_to(replica) as u64 + hot
    }

    /// The [ways](Op::ways) over which its messages are spread, unless they stay local.
    #[inline]
    pub fn ways(&self, receiver: &Op) -> usize {
        if self.form & GROUPING == Grouping::Global as u16 { 1 } else { receiver.ways() }
    }

    /// The replicas of `receiver` that it can reach.
    #[inline]
    pub fn targets(&self, receiver: &Op) -> Range<usize> {
        let all = receiver.replicas();
        if self.form & GROUPING == Grouping::Global as u16 { all.start..all.start + 1 } else { all }
    }
}

/// Fractions of an operator's data arrivals, latency share and upkeep.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Parts {
    pub rate: u64,
    pub share: u64,
    pub upkeep: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pin {
    pub operator: u16,
    pub node: u16,
}

#[derive(Default)]
pub(crate) struct Graph<'a> {
    pub ops: &'a mut [Op],
    pub edges: &'a mut [Edge],
    /// What each stream brings to its receiver. Empty when no operator has replicas.
    pub inflows: &'a mut [Parts],
    pub incident: &'a mut [u32],
    pub pins: &'a mut [Pin],
    /// The operator of each replica.
    pub owner: &'a mut [u16],
    /// The operators in topological order.
    pub(super) order: &'a mut [u16],
    #[cfg(feature = "dynamics")]
    pub(super) dynamics: &'a mut [super::dynamics::Dynamics],
    pub(super) drafts: &'a mut [Draft],
}

impl<'a> Graph<'a> {
    pub(super) fn carve(arena: &mut Arena<'a>, sizes: &Sizes) -> Self {
        let streams = sizes.streams as usize;
        Self {
            ops: arena.take(sizes.operators as usize),
            edges: arena.take(streams),
            inflows: arena.take(if sizes.extra_replicas > 0 { streams } else { 0 }),
            incident: arena.take(2 * streams),
            pins: arena.take(sizes.pins as usize),
            owner: arena.take(sizes.replicas() as usize),
            order: arena.take(sizes.operators as usize),
            #[cfg(feature = "dynamics")]
            dynamics: arena.take(if sizes.has_dynamics { sizes.operators as usize } else { 0 }),
            // They come last, so that the C interface can start its jobs' memory here.
            drafts: arena.take(sizes.operators as usize),
        }
    }

    /// The same tables, lent out.
    pub(super) fn reborrow(&mut self) -> Graph<'_> {
        Graph {
            ops: self.ops,
            edges: self.edges,
            inflows: self.inflows,
            incident: self.incident,
            pins: self.pins,
            owner: self.owner,
            order: self.order,
            #[cfg(feature = "dynamics")]
            dynamics: self.dynamics,
            drafts: self.drafts,
        }
    }

    #[inline]
    pub fn is_replicated(&self) -> bool {
        REPLICAS.is_on && self.owner.len() > self.ops.len()
    }

    #[inline]
    pub fn op_of(&self, replica: usize) -> &Op {
        &self.ops[usize::from(self.owner[replica])]
    }

    #[inline]
    pub fn sender(&self, edge: &Edge) -> &Op {
        &self.ops[usize::from(edge.from)]
    }

    #[inline]
    pub fn receiver(&self, edge: &Edge) -> &Op {
        &self.ops[usize::from(edge.to)]
    }

    #[inline]
    pub fn edge(&self, stream: u32) -> &Edge {
        &self.edges[stream as usize]
    }

    #[inline]
    pub fn incoming(&self, op: &Op) -> &[u32] {
        &self.incident[op.first_in as usize..op.first_out as usize]
    }

    #[inline]
    pub fn outgoing(&self, op: &Op) -> &[u32] {
        &self.incident[op.first_out as usize..op.incident_end as usize]
    }

    #[inline]
    pub fn outgoing_data(&self, op: &Op) -> &[u32] {
        &self.incident[op.first_out as usize..op.first_control_out as usize]
    }

    #[inline]
    pub fn outgoing_control(&self, op: &Op) -> &[u32] {
        &self.incident[op.first_control_out as usize..op.incident_end as usize]
    }

    #[inline]
    pub fn around(&self, op: &Op) -> &[u32] {
        &self.incident[op.first_in as usize..op.incident_end as usize]
    }

    pub fn incoming_data(&self, op: &Op) -> impl Iterator<Item = &Edge> + Clone {
        self.incoming(op).iter().map(|&stream| self.edge(stream)).filter(|edge| !edge.is_control())
    }

    /// Whether several streams bring data to an operator.
    pub fn merges(&self, op: &Op) -> bool {
        self.incoming_data(op).nth(1).is_some()
    }

    /// Whether a stream's receivers take turns. Keys come at random. So do the messages of several
    /// replicas, taken together, since those are not in step.
    pub fn is_dealt(&self, edge: &Edge) -> bool {
        edge.grouping() != Grouping::Fields && self.sender(edge).replica_count == 1
    }

    /// The index of the operator at `position` in topological order.
    pub fn ordered(&self, position: usize) -> usize {
        self.order[position].into()
    }

    #[inline]
    pub fn pins_of(&self, op: &Op) -> &[Pin] {
        &self.pins[op.first_pin as usize..][..op.pin_count.into()]
    }

    #[inline]
    pub fn pin_allows(&self, op: &Op, node: NodeId) -> bool {
        op.pin_count == 0
            || self.pins_of(op).binary_search_by_key(&node.0, |pin| pin.node.into()).is_ok()
    }

    /// Builds the indexes and checks the shape. More may be added afterwards, and this repeated.
    pub(super) fn link(&mut self) -> Result<(), Error> {
        for op in self.ops.iter_mut() {
            (op.pin_count, op.first_in, op.first_out, op.first_control_out) = (0, 0, 0, 0);
        }
        self.index_pins();
        self.index_streams();
        self.sort()?;
        if !self.ops.iter().any(Op::is_source) {
            return Err(Error::NoSource);
        }
        for index in 0..self.ops.len() {
            self.classify(index)?;
        }
        Ok(())
    }

    fn index_pins(&mut self) {
        heap_sort(self.pins);
        let mut kept = 0;
        for at in 0..self.pins.len() {
            let pin = self.pins[at];
            if kept > 0 && self.pins[kept - 1] == pin {
                continue;
            }
            self.pins[kept] = pin;
            let op = &mut self.ops[usize::from(pin.operator)];
            if op.pin_count == 0 {
                op.first_pin = kept as u32;
            }
            op.pin_count += 1;
            kept += 1;
        }
    }

    /// A counting sort. Each boundary starts at the end of its stretch and is filled backwards.
    fn index_streams(&mut self) {
        fn boundary<'o>(ops: &'o mut [Op], edge: &Edge, outgoing: bool) -> &'o mut u32 {
            match (outgoing, edge.is_control()) {
                (false, _) => &mut ops[usize::from(edge.to)].first_in,
                (true, false) => &mut ops[usize::from(edge.from)].first_out,
                (true, true) => &mut ops[usize::from(edge.from)].first_control_out,
            }
        }
        for edge in self.edges.iter() {
            *boundary(self.ops, edge, false) += 1;
            *boundary(self.ops, edge, true) += 1;
        }
        let mut end = 0;
        for op in self.ops.iter_mut() {
            for boundary in [&mut op.first_in, &mut op.first_out, &mut op.first_control_out] {
                end += *boundary;
                *boundary = end;
            }
            op.incident_end = end;
        }
        for (stream, edge) in self.edges.iter().enumerate().rev() {
            for outgoing in [false, true] {
                let boundary = boundary(self.ops, edge, outgoing);
                *boundary -= 1;
                self.incident[*boundary as usize] = stream as u32;
            }
        }
    }

    /// Kahn's topological sort.
    fn sort(&mut self) -> Result<(), Error> {
        let mut sorted = 0;
        for index in 0..self.ops.len() {
            let senders = self.incoming_data(&self.ops[index]).count() as u32;
            self.drafts[index].unsorted_senders = senders;
            if senders == 0 {
                self.order[sorted] = index as u16;
                sorted += 1;
            }
        }
        let mut visited = 0;
        while visited < sorted {
            let op = &self.ops[self.ordered(visited)];
            for at in op.first_out..op.first_control_out {
                let to = self.edge(self.incident[at as usize]).to;
                let senders = &mut self.drafts[usize::from(to)].unsorted_senders;
                *senders -= 1;
                if *senders == 0 {
                    self.order[sorted] = to;
                    sorted += 1;
                }
            }
            visited += 1;
        }
        let stuck = (0..self.ops.len()).find(|&index| self.drafts[index].unsorted_senders != 0);
        stuck.map_or(Ok(()), |stuck| Err(self.cycle_above(stuck)))
    }

    /// Walks up through unsorted senders, marking each, until one comes round again.
    fn cycle_above(&mut self, mut stuck: usize) -> Error {
        const SEEN: u32 = u32::MAX;
        while core::mem::replace(&mut self.drafts[stuck].unsorted_senders, SEEN) != SEEN {
            let mut senders =
                self.incoming_data(&self.ops[stuck]).map(|edge| usize::from(edge.from));
            stuck =
                senders.find(|&sender| self.drafts[sender].unsorted_senders != 0).unwrap_or(stuck);
        }
        Error::Cycle(OperatorId::at(stuck))
    }

    fn classify(&mut self, index: usize) -> Result<(), Error> {
        let (id, op) = (OperatorId::at(index), &self.ops[index]);
        let fed = self.incoming_data(op).next().is_some();
        let passes_on = !self.outgoing_data(op).is_empty();
        if op.is_source() && fed {
            return Err(Error::FedSource(id));
        }
        if !op.is_source() && !fed && (passes_on || self.around(op).is_empty()) {
            return Err(Error::Unfed(id));
        }
        if op.is_external() && op.pin_count == 0 {
            return Err(Error::UnpinnedExternal(id));
        }
        if passes_on {
            crate::spec::OUT.check(crate::Item::Operator(id), "out", op.outputs)?;
        }
        let edges = || self.around(op).iter().map(|&stream| self.edge(stream));
        let single = |edge: &Edge| {
            self.sender(edge).replica_count == 1 && self.receiver(edge).replica_count == 1
        };
        let flag = |flag: u16, set: bool| if set { flag } else { 0 };
        let flags = flag(SINK, (fed || op.is_source()) && !passes_on)
            | flag(STEERS, edges().any(Edge::is_local))
            | flag(SIMPLE, op.replica_count == 1 && edges().all(single));
        let weights = self.outgoing_data(op).iter().map(|&stream| self.edge(stream).weight);
        let total =
            if op.routing() == Routing::Broadcast || !passes_on { 1.0 } else { weights.sum() };
        let op = &mut self.ops[index];
        op.flags = op.flags & !(SINK | STEERS | SIMPLE) | flags;
        op.copies_per_weight = op.outputs / total;
        Ok(())
    }

    pub(super) fn derive_choices(&mut self, network: &Network) {
        for index in 0..self.ops.len() {
            let op = &self.ops[index];
            let pins = self.pins_of(op);
            let pool = if pins.is_empty() { network.nodes.len() } else { pins.len() };
            let node = |at: usize| &network.nodes[pins.get(at).map_or(at, |pin| pin.node.into())];
            let tagged = if op.tags == 0 {
                pool
            } else {
                (0..pool).filter(|&at| node(at).offers(op.tags)).count()
            };
            let op = &mut self.ops[index];
            op.flags = op.flags & !UNMET_TAGS | if tagged == 0 { UNMET_TAGS } else { 0 };
            op.choices = if tagged == 0 { pool } else { tagged } as u16;
        }
    }
}

/// The library's sort costs firmware kilobytes of flash and of stack.
fn heap_sort(pins: &mut [Pin]) {
    let sift = |heap: &mut [Pin], mut at: usize| {
        while let Some(child) = (2 * at + 1..heap.len()).take(2).max_by_key(|&child| heap[child]) {
            if heap[child] <= heap[at] {
                break;
            }
            heap.swap(at, child);
            at = child;
        }
    };
    for at in (0..pins.len() / 2).rev() {
        sift(pins, at);
    }
    for end in (1..pins.len()).rev() {
        pins.swap(0, end);
        sift(&mut pins[..end], 0);
    }
}
