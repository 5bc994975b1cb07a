//! Takes a description piece by piece, straight into the problem's tables.

use super::dynamics::Dynamics;
use super::graph::{self, Edge, Graph, Op, Pin};
use super::network::{self, Network};
use super::sizes::MAX_LINKED_SITES;
use super::{Model, Problem, Resource, Scales, Sizes, Subject};
use crate::arena::Arena;
use crate::features::{DYNAMICS, Kept, LINKS, QUEUES, REPLICAS, WINDOWS};
use crate::spec::{self, Arrivals, Ends, Grouping, Routing};
use crate::{Error, Item, NodeId, OperatorId, SiteId, StreamId, fixed};
use bytemuck::Zeroable;

const NO_DYNAMICS: Error = Error::TooMany { what: "operators with dynamics", limit: 0 };

/// Builds a [`Problem`]. Whatever a piece refers to must have been added before it.
pub struct Builder<'a> {
    network: Network<'a>,
    graph: Graph<'a>,
    runtime: spec::Runtime,
    added: Sizes,
    hops: usize,
}

fn check_room(what: &'static str, wanted: u32, room: usize) -> Result<(), Error> {
    let limit = room as u32;
    if wanted > limit { Err(Error::TooMany { what, limit }) } else { Ok(()) }
}

fn check_added(index: u32, added: u32, item: Item) -> Result<(), Error> {
    if index < added { Ok(()) } else { Err(Error::Unknown(item)) }
}

impl Problem<'_> {
    /// Cuts the tables down to what was added.
    fn shorten(&mut self, added: &Sizes, hops: usize) {
        fn cut<T>(slice: &mut &mut [T], length: u32) {
            *slice = &mut core::mem::take(slice)[..length as usize];
        }
        cut(&mut self.network.nodes, added.nodes);
        if !self.network.classes.is_empty() {
            cut(&mut self.network.classes, added.nodes);
        }
        cut(&mut self.network.sites, added.sites);
        cut(&mut self.network.hops, hops as u32);
        cut(&mut self.graph.ops, added.operators);
        cut(&mut self.graph.edges, added.streams);
        cut(&mut self.graph.pins, added.pins);
        cut(&mut self.graph.owner, added.replicas());
        #[cfg(feature = "dynamics")]
        if !self.graph.dynamics.is_empty() {
            cut(&mut self.graph.dynamics, added.operators);
        }
    }
}

impl<'a> Builder<'a> {
    /// Starts an empty problem in `memory`, of at least [`Sizes::problem_words`].
    pub fn new(sizes: Sizes, memory: &'a mut [u64]) -> Result<Self, Error> {
        sizes.check()?;
        let mut arena = Arena::new(memory);
        let (network, graph) =
            (Network::carve(&mut arena, &sizes), Graph::carve(&mut arena, &sizes));
        arena.check()?;
        Ok(Self { network, graph, runtime: Default::default(), added: Sizes::default(), hops: 0 })
    }

    /// How much has been added so far.
    pub fn added(&self) -> Sizes {
        self.added
    }

    /// Sets the engine's overheads.
    pub fn set_runtime(&mut self, runtime: &spec::Runtime) -> Result<(), Error> {
        runtime.check()?;
        self.runtime = *runtime;
        Ok(())
    }

    /// Adds a site.
    pub fn add_site(&mut self, site: &spec::Site) -> Result<SiteId, Error> {
        LINKS.require(true)?;
        let id = SiteId(self.added.sites);
        check_room("sites", id.0 + 1, self.network.sites.len())?;
        self.network.write_site(id, site)?;
        self.added.sites += 1;
        Ok(id)
    }

    /// Adds a node.
    pub fn add_node(&mut self, node: &spec::Node) -> Result<NodeId, Error> {
        let id = NodeId(self.added.nodes);
        check_room("nodes", id.0 + 1, self.network.nodes.len())?;
        node.site.map_or(Ok(()), |site| self.check_site(site))?;
        self.network.write_node(id, node)?;
        self.added.nodes += 1;
        Ok(id)
    }

    /// Adds a link.
    pub fn add_link(&mut self, link: &spec::Link) -> Result<(), Error> {
        LINKS.require(true)?;
        let number = self.added.links;
        check_room("links", number + 1, self.network.hops.len() / 2)?;
        match link.ends {
            Ends::Nodes(from, to) if from == to => return Err(Error::SelfLoop(Item::Link(number))),
            Ends::Nodes(from, to) => self.check_node(from).and(self.check_node(to))?,
            Ends::Sites(from, to) => {
                self.check_site(from).and(self.check_site(to))?;
                check_room(
                    "sites in a problem that links any",
                    self.network.sites.len() as u32,
                    MAX_LINKED_SITES as usize,
                )?;
            }
        }
        self.network.add_link(number, link, &mut self.hops)?;
        self.added.links += 1;
        Ok(())
    }

    /// Adds an operator.
    pub fn add_operator(&mut self, operator: &spec::Operator) -> Result<OperatorId, Error> {
        let id = OperatorId(self.added.operators);
        check_room("operators", id.0 + 1, self.graph.ops.len())?;
        operator.check(Item::Operator(id)).and(REPLICAS.require(operator.replicas > 1))?;
        let extra_replicas = self.added.extra_replicas + operator.replicas - 1;
        check_room(
            "extra replicas",
            extra_replicas,
            self.graph.owner.len() - self.graph.ops.len(),
        )?;
        let timed = operator.window_ms.is_some();
        WINDOWS.require(timed || operator.join)?;
        let flag = |flag: u16, set: bool| if set { flag } else { 0 };
        let mut op = Op::zeroed();
        op.arrivals = operator.rate_per_s.unwrap_or(0.0);
        op.instructions = operator.instructions_m;
        op.per_input = operator.instructions_per_input_m;
        op.blocking = fixed::picos(operator.blocking_ms);
        op.inputs = if timed { 1 } else { operator.inputs };
        op.outputs = operator.outputs;
        op.window = Kept::keep(operator.window_ms.map_or(0, |ms| fixed::nanos(fixed::picos(ms))));
        op.memory = fixed::load(operator.memory_mb);
        op.tags = operator.tags;
        op.first_replica = self.added.replicas() as u16;
        op.replica_count = operator.replicas as u16;
        op.tasks = operator.tasks.min(u16::MAX.into()) as u16;
        op.flags = (operator.routing as u16) << graph::ROUTING_SHIFT
            | flag(graph::SOURCE, operator.rate_per_s.is_some())
            | flag(graph::POISSON, operator.arrivals == Arrivals::Poisson)
            | flag(graph::JOIN, operator.join && !timed && operator.rate_per_s.is_none())
            | flag(graph::EXTERNAL, operator.external);
        if operator.has_dynamics() {
            *self.graph.dynamics_mut(id.index()).ok_or(NO_DYNAMICS)? =
                Dynamics::of(operator, &mut op);
            op.flags |= graph::DYNAMIC;
        }
        self.graph.owner[op.replicas()].fill(id.0 as u16);
        self.graph.ops[id.index()] = op;
        self.graph.drafts[id.index()].message_bytes = operator.message_bytes as f32;
        self.added.operators += 1;
        self.added.extra_replicas = extra_replicas;
        Ok(id)
    }

    /// Adds `node` to the only nodes on which `operator` may run.
    pub fn add_pin(&mut self, operator: OperatorId, node: NodeId) -> Result<(), Error> {
        self.check_operator(operator).and(self.check_node(node))?;
        check_room("pins", self.added.pins + 1, self.graph.pins.len())?;
        self.graph.pins[self.added.pins as usize] =
            Pin { operator: operator.0 as u16, node: node.0 as u16 };
        self.added.pins += 1;
        Ok(())
    }

    /// Makes `operator` run `factor` times as fast, with that much less CPU load, on a node that has the
    /// tag of bit number `tag`. Of several, the largest counts. It needs
    /// [`Sizes::has_dynamics`](crate::Sizes::has_dynamics).
    pub fn add_speedup(
        &mut self,
        operator: OperatorId,
        tag: u32,
        factor: f64,
    ) -> Result<(), Error> {
        self.check_operator(operator)?;
        let dynamics = self.graph.dynamics_mut(operator.index()).ok_or(NO_DYNAMICS)?;
        dynamics.speedups.add(Item::Operator(operator), tag, factor)?;
        self.graph.ops[operator.index()].flags |= graph::ACCELERATED;
        Ok(())
    }

    /// Adds a stream.
    pub fn add_stream(&mut self, stream: &spec::Stream) -> Result<StreamId, Error> {
        let id = StreamId(self.added.streams);
        check_room("streams", id.0 + 1, self.graph.edges.len())?;
        self.check_operator(stream.from).and(self.check_operator(stream.to))?;
        stream.check(Item::Stream(id))?;
        DYNAMICS.require(stream.grouping == Grouping::Nearest)?;
        let control = stream.control_rate_per_s.is_some();
        if control && stream.from == stream.to {
            return Err(Error::SelfLoop(Item::Stream(id)));
        }
        let (sender, receiver) =
            (&self.graph.ops[stream.from.index()], &self.graph.ops[stream.to.index()]);
        let usual_bytes = self.graph.drafts[stream.from.index()].message_bytes;
        let weighted = matches!(sender.routing(), Routing::Split | Routing::Broadcast);
        self.graph.edges[id.index()] = Edge {
            weight: stream.control_rate_per_s.unwrap_or(if weighted { stream.weight } else { 1.0 }),
            bytes: stream.message_bytes.map_or(usual_bytes, |bytes| bytes as f32),
            from: stream.from.0 as u16,
            to: stream.to.0 as u16,
            form: Edge::form_of(stream),
            ..Edge::zeroed()
        };
        self.graph.edges[id.index()].attach(sender, receiver);
        self.added.streams += 1;
        Ok(id)
    }

    /// Leaves no room at all on one limit of a node, a site or a link that has been added.
    pub(crate) fn close(&mut self, subject: Subject, resource: Resource) -> Result<(), Error> {
        let network = &mut self.network;
        let closed = match (subject, resource) {
            (Subject::Link(ends), _) if LINKS.is_on => {
                network.hops_of(ends)?.map(|hop| Some(network.first_hop_resource + hop?))
            }
            (Subject::Site(site), _) if LINKS.is_on => {
                let kind = match resource {
                    Resource::BandwidthIn => network::SITE_IN,
                    Resource::BandwidthOut => network::SITE_OUT,
                    _ => network::MEDIUM,
                };
                [Some(network.site_resource(site.index(), kind)), None]
            }
            // A node's resources are in the order of their numbers.
            (Subject::Node(node), _) => {
                [Some(node.index() * network::PER_NODE + resource as usize), None]
            }
            _ => [None; 2],
        };
        closed.into_iter().flatten().for_each(|index| network.capacity[index] = 0);
        Ok(())
    }

    /// Checks the whole and prices it under `model`. If that fails, more may be added and this tried
    /// again. If it succeeds, the builder is left with no room.
    pub fn finish(&mut self, model: Model) -> Result<Problem<'a>, Error> {
        self.derive(model, true).map(|scales| self.hand_over(scales, model))
    }

    /// The same, built in `place` and not priced yet: [`Problem::price_flows`] must follow.
    pub(crate) fn finish_in(
        &mut self,
        place: &'a mut core::mem::MaybeUninit<Problem<'a>>,
        model: Model,
    ) -> Result<&'a mut Problem<'a>, Error> {
        self.derive(model, false).map(|scales| place.write(self.hand_over(scales, model)))
    }

    #[inline(always)]
    fn derive(&mut self, model: Model, is_priced: bool) -> Result<Scales, Error> {
        if self.added.nodes == 0 {
            return Err(Error::NoNodes);
        }
        QUEUES.require(model == Model::Queued)?;
        self.derive_on_loan(model, is_priced)
    }

    #[inline(never)]
    fn hand_over(&mut self, scales: Scales, model: Model) -> Problem<'a> {
        let (network, graph) =
            (core::mem::take(&mut self.network), core::mem::take(&mut self.graph));
        let mut problem = Problem {
            network,
            graph,
            scales,
            runtime: self.runtime,
            model,
            has_external: false,
            #[cfg(feature = "workers")]
            workers: None,
        };
        problem.shorten(&self.added, self.hops);
        problem.derive_summary();
        self.added = Sizes::default();
        problem
    }

    /// Fills in the tables through a borrowed problem, so that a failure leaves them their room.
    #[inline(never)]
    fn derive_on_loan(&mut self, model: Model, is_priced: bool) -> Result<Scales, Error> {
        let (network, graph) = (self.network.reborrow(), self.graph.reborrow());
        let mut problem = Problem {
            network,
            graph,
            scales: Scales::default(),
            runtime: self.runtime,
            model,
            has_external: false,
            #[cfg(feature = "workers")]
            workers: None,
        };
        problem.shorten(&self.added, self.hops);
        problem.graph.link()?;
        problem.derive_up_to(is_priced).map(|()| problem.scales)
    }

    fn check_node(&self, id: NodeId) -> Result<(), Error> {
        check_added(id.0, self.added.nodes, Item::Node(id))
    }

    fn check_site(&self, id: SiteId) -> Result<(), Error> {
        check_added(id.0, self.added.sites, Item::Site(id))
    }

    fn check_operator(&self, id: OperatorId) -> Result<(), Error> {
        check_added(id.0, self.added.operators, Item::Operator(id))
    }
}
