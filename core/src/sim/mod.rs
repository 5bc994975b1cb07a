//! The discrete-event simulator.
//!
//! A message stands for all the source messages that it descends from: it carries their number and
//! their mean start time, which give the exact mean, and one of them at random for the percentiles.

mod batches;
mod clocks;
mod cores;
mod dynamics;
mod emission;
mod event_queue;
mod firing;
mod histogram;
mod horizon;
mod message;
mod recorder;
mod transport;
mod windows;

pub(crate) use recorder::Detail;
pub use recorder::{Breakdown, Latency};

use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::model::dynamics::HAS_DYNAMICS;
use crate::rng::Rng;
use crate::{Error, NodeId, OperatorId, Problem, Step};
use bytemuck::{Pod, Zeroable};
use clocks::Clock;
use cores::Cores;
use emission::Emission;
use event_queue::{Event, EventQueue, Kind};
use horizon::Horizon;
use message::{Fifo, Message, NO_MESSAGE, Pool};
use recorder::Recorder;
use windows::Lane;

/// Simulated time ends here, after 73 years, well before anything can overflow.
const END_OF_TIME: u64 = 1 << 61;
/// For the sake of its interval, a budget grows to no more than this. It is enough for one queue at 98%.
const MAX_EXTENDED_EVENTS: u32 = 12_000_000;

/// Firmware has fixed budgets, and no flash to spare for that.
const MAY_EXTEND: bool = cfg!(feature = "tables");
const EFFORT_PER_EVENT: u64 = 32;

/// How a simulation runs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SimulationOptions {
    /// Decides every random draw.
    pub seed: u64,
    /// The event budget.
    pub events: u64,
    /// The budget may grow to this, where slow windows would otherwise hardly fire, or where the mean
    /// is not yet known to within a tenth.
    pub most_events: u64,
    /// The run ends once the mean's 95% confidence interval is within this fraction of it.
    pub precision: f64,
    /// Measures the age of messages after every operator, and not only at the sinks.
    #[doc(hidden)]
    pub every_operator: bool,
    /// Whether the budget may grow for the sake of the interval.
    #[doc(hidden)]
    pub may_extend: bool,
}

impl Default for SimulationOptions {
    fn default() -> Self {
        Self {
            seed: 1,
            events: 20_000_000,
            most_events: 0,
            precision: 0.01,
            every_operator: false,
            may_extend: true,
        }
    }
}

impl SimulationOptions {
    pub(crate) fn detail(&self) -> Detail {
        if self.every_operator { Detail::Operators } else { Detail::Sinks }
    }
}

/// What a simulation has measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Over all sinks. `None` if nothing has reached one since the warm-up.
    pub latency: Option<Latency>,
    /// Where the mean goes.
    pub breakdown: Breakdown,
    /// Whether the precision was reached. If not, the event budget ended the run.
    pub converged: bool,
    /// Events handled.
    pub events: u64,
    /// Simulated time, with the warm-up.
    pub simulated_s: f64,
}

/// The most that one replica has held at once, in its window and its queue.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Buffer {
    /// Data messages, with those of the firing in progress.
    pub messages: u32,
    /// The same, at their mean size.
    pub bytes: f64,
}

/// The state of one replica.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Replica {
    /// Its own generator, so that two placements see the same messages take the same ways.
    rng: Rng,
    /// The mean time between the messages that it makes as a source.
    period: u64,
    clock: Clock,
    timer: Clock,
    /// Firings that wait for it.
    backlog: Fifo,
    /// The firing in progress.
    serving: u32,
    /// What its window holds.
    gathered: u32,
    /// How far it has dealt under round-robin routing.
    turn: [u32; 2],
    /// Where its lanes start if it is a join, and how many of them are still short of messages.
    first_lane: u32,
    short_lanes: u32,
    /// Data messages in its window and its queue, and the most that there have been.
    held: u32,
    most_held: u32,
}

/// The simulation of one placement.
pub(crate) struct Simulator<'p, 'a> {
    problem: &'p Problem<'p>,
    evaluator: Evaluator<'p, 'a>,
    replicas: &'a mut [Replica],
    lanes: &'a mut [Lane],
    /// Empty unless the problem has room for dynamics.
    dynamics: &'a mut [dynamics::State],
    /// How far each shuffled stream has dealt.
    turns: &'a mut [[u16; 2]],
    /// When each link is next free. Empty under the thesis model.
    free_at: &'a mut [u64],
    cores: Cores<'a>,
    recorder: Recorder<'a>,
    pool: Pool<'a>,
    event_queue: EventQueue<'a>,
    emission: Emission,
    fixed_words: usize,
    now: u64,
    until: u64,
    events: u64,
    budget: u64,
    most_budget: u32,
    effort: u64,
    /// Firings may loop over millions of outputs that send nothing, which no event budget would end.
    most_effort: u64,
    state: Result<Step, Error>,
}

impl<'p, 'a> Simulator<'p, 'a> {
    /// The length of the memory for a simulation with up to `messages` in flight or queued at once.
    pub fn words(problem: &Problem, detail: Detail, messages: usize) -> usize {
        Arena::measure(|arena| Simulator::carve(arena, problem, detail))
            .saturating_add(Self::message_words(messages))
    }

    pub(crate) fn message_words(messages: usize) -> usize {
        messages.saturating_mul((size_of::<Message>() + size_of::<Event>()) / 8)
    }

    /// Starts a simulation, in which all spare `memory` holds messages.
    ///
    /// A placement that overloads a core, a link or a replica is [`Error::Saturated`].
    pub fn new(
        problem: &'p Problem<'p>,
        placement: &[NodeId],
        options: &SimulationOptions,
        memory: &'a mut [u64],
    ) -> Result<Self, Error> {
        let mut arena = Arena::new(memory);
        let mut simulation = Self::carve(&mut arena, problem, options.detail());
        simulation.take_rest(&mut arena)?;
        crate::spec::Bounds(0.0, 1.0).check(
            crate::Item::Options,
            "precision",
            options.precision,
        )?;
        simulation.evaluator.place(placement)?;
        let horizon = simulation.horizon();
        let budget = options.events.max(horizon.least_events().min(options.most_events));
        if options.may_extend {
            simulation.most_budget = options.most_events.min(MAX_EXTENDED_EVENTS.into()) as u32;
        }
        simulation.start(options.seed, horizon.schedule(problem, budget, options.precision))?;
        Ok(simulation)
    }

    pub(crate) fn carve(arena: &mut Arena<'a>, problem: &'p Problem<'p>, detail: Detail) -> Self {
        let queued = problem.is_queued();
        let (clocks, lanes) = (clocks::count(problem), windows::lane_count(problem));
        let simulation = Self {
            problem,
            evaluator: Evaluator::carve(arena, problem),
            replicas: arena.take(problem.replica_count()),
            lanes: arena.take(lanes),
            dynamics: if problem.graph.all_dynamics().is_empty() {
                &mut []
            } else {
                arena.take(problem.replica_count())
            },
            turns: arena.take(if problem.graph.is_replicated() {
                problem.graph.edges.len()
            } else {
                0
            }),
            free_at: arena.take(if queued { problem.network.capacity.len() } else { 0 }),
            cores: Cores::carve(arena, problem),
            recorder: Recorder::carve(arena, problem, detail),
            pool: Pool::default(),
            event_queue: EventQueue::default(),
            emission: Emission::default(),
            fixed_words: arena.needed().saturating_add(Self::message_words(1) + 2 * clocks),
            now: 0,
            until: 0,
            events: 0,
            budget: 0,
            most_budget: 0,
            effort: 0,
            most_effort: 0,
            state: Ok(Step::Done),
        };
        arena.reserve(simulation.fixed_words);
        simulation
    }

    /// The same memory and state, for another borrow of the problem or of one of its variants.
    pub(crate) fn rebind<'q>(self, problem: &'q Problem<'q>) -> Simulator<'q, 'a> {
        let Self {
            evaluator,
            replicas,
            lanes,
            dynamics,
            turns,
            free_at,
            cores,
            recorder,
            pool,
            event_queue,
            emission,
            ..
        } = self;
        Simulator {
            problem,
            evaluator: evaluator.rebind(problem, problem.network.capacity),
            replicas,
            lanes,
            dynamics,
            turns,
            free_at,
            cores,
            recorder,
            pool,
            event_queue,
            emission,
            fixed_words: self.fixed_words,
            now: self.now,
            until: self.until,
            events: self.events,
            budget: self.budget,
            most_budget: self.most_budget,
            effort: self.effort,
            most_effort: self.most_effort,
            state: self.state,
        }
    }

    /// Gives the rest of the arena to messages and their events.
    pub(crate) fn take_rest(&mut self, arena: &mut Arena<'a>) -> Result<(), Error> {
        arena.check()?;
        let clocks = clocks::count(self.problem);
        let messages = ((arena.spare() - 2 * clocks) / Self::message_words(1)).min(1 << 28);
        self.pool = Pool::new(arena.take_dirty(messages));
        self.event_queue = EventQueue::new(arena.take_dirty(messages + clocks));
        Ok(())
    }

    /// Starts over for a fixed stretch of simulated time, about `events` long. It is the same for
    /// every placement, so that with one seed they all meet the same messages.
    pub(crate) fn start_trial(
        &mut self,
        placement: &[NodeId],
        seed: u64,
        events: u64,
    ) -> Result<(), Error> {
        self.evaluator.place(&placement[..self.problem.replica_count()])?;
        self.start(seed, Horizon::trial(self.problem, events))
    }

    fn start(&mut self, seed: u64, schedule: horizon::Schedule) -> Result<(), Error> {
        if self.evaluator.is_saturated() {
            return Err(Error::Saturated);
        }
        (self.now, self.events, self.state) = (0, 0, Ok(Step::Running));
        (self.until, self.budget) = (schedule.until, schedule.events);
        self.effort += core::mem::take(&mut self.evaluator.effort);
        self.most_effort =
            self.budget.saturating_mul(EFFORT_PER_EVENT).saturating_add(self.effort + (1 << 24));
        self.emission = Emission::default();
        self.turns.fill([0; 2]);
        self.free_at.fill(0);
        self.pool.clear();
        self.event_queue.clear();
        self.cores.reset(&self.evaluator);
        self.recorder.reset(&schedule);
        for (index, replica) in self.replicas.iter_mut().enumerate() {
            let rng = Rng::new(seed, index as u64);
            *replica = Replica {
                rng,
                backlog: Fifo::EMPTY,
                serving: NO_MESSAGE,
                gathered: NO_MESSAGE,
                ..Replica::zeroed()
            };
        }
        self.open_lanes();
        self.start_clocks(seed);
        if HAS_DYNAMICS {
            self.start_dynamics(seed);
        }
        Ok(())
    }

    /// Does about `budget` units of work, where a unit is one event or one message sent.
    pub fn step(&mut self, budget: u64) -> Result<Step, Error> {
        let stop = self.effort.saturating_add(budget.max(1)).min(self.most_effort);
        while self.effort < stop && self.state == Ok(Step::Running) {
            if self.emission.is_pending() {
                self.emit(stop);
            } else {
                self.next_event();
            }
            if self.pool.is_exhausted() {
                let needed_words =
                    self.fixed_words.saturating_add(Self::message_words(self.messages_wanted()));
                self.state = Err(Error::WorkspaceTooSmall { needed_words });
            }
        }
        if self.effort >= self.most_effort && self.state.is_ok() {
            self.state = Ok(Step::Done);
        }
        self.state
    }

    /// Runs to the end.
    pub fn run(&mut self) -> Result<Summary, Error> {
        while self.step(u64::MAX)? == Step::Running {}
        Ok(self.summary())
    }

    #[inline]
    fn next_event(&mut self) {
        let queued = self.event_queue.next_time();
        let (finishing, node) = self.cores.next();
        let now = queued.min(finishing);
        let is_due = now >= self.until || self.events >= self.budget || self.recorder.is_due(now);
        if is_due && self.ends_at(now) {
            self.state = Ok(Step::Done);
            return;
        }
        debug_assert!(now >= self.now, "time runs forwards");
        self.now = now;
        self.events += 1;
        self.effort += 1;
        if finishing < queued {
            return self.leave_core(node);
        }
        let event = self.event_queue.pop();
        match event.kind() {
            Kind::Arrive => self.arrive(event.subject()),
            Kind::Finish => self.finish(event.subject()),
            Kind::Pass => self.pass(event.subject()),
            Kind::Tick => self.tick(event.subject() as usize),
            Kind::Close => self.close_window(event.subject() as usize),
            Kind::Watermark => self.emit_watermark(event.subject() as usize),
            Kind::Upkeep => self.send_upkeep(event.subject()),
        }
    }

    /// Closes the batches before `now`, and says whether the run is over.
    #[inline(never)]
    fn ends_at(&mut self, now: u64) -> bool {
        let may_start_over = self.events <= self.budget / 2;
        if now >= self.until || self.recorder.close_batches(now, may_start_over) {
            return true;
        }
        if MAY_EXTEND
            && self.events >= self.budget
            && self.budget <= u64::from(self.most_budget / 2)
            && self.recorder.is_rough()
        {
            self.most_effort += self.budget * EFFORT_PER_EVENT;
            self.budget *= 2;
        }
        self.events >= self.budget
    }

    /// The fraction of the event budget that is spent.
    pub fn progress(&self) -> f32 {
        self.events as f32 / self.budget.max(1) as f32
    }

    /// The results so far.
    pub fn summary(&self) -> Summary {
        Summary {
            latency: self.recorder.overall(),
            breakdown: self.recorder.breakdown(),
            converged: self.recorder.has_converged(),
            events: self.events,
            simulated_s: self.now as f64 / 1e9,
        }
    }

    /// The latency at one sink, if anything has reached it since the warm-up.
    pub fn sink_latency(&self, sink: OperatorId) -> Option<Latency> {
        self.recorder.at_sink(sink)
    }

    /// The same, over several sinks together.
    pub fn latency_over(&self, sinks: &mut dyn Iterator<Item = OperatorId>) -> Option<Latency> {
        self.recorder.at_sinks(sinks)
    }

    /// The latency over all sinks below which `fraction` of it lies.
    pub fn quantile_ms(&self, fraction: f64) -> Option<f64> {
        self.recorder.quantile_ms(fraction)
    }

    /// The same at one operator, if it is measured.
    pub fn quantile_at_ms(&self, operator: OperatorId, fraction: f64) -> Option<f64> {
        self.recorder.quantile_at_ms(operator, fraction)
    }

    /// The buffer that each of an operator's replicas needs, by the fullest so far.
    pub fn buffer(&self, operator: OperatorId) -> Option<Buffer> {
        let op = self.problem.graph.ops.get(operator.index())?;
        let messages =
            self.replicas[op.replicas()].iter().map(|replica| replica.most_held).max()?;
        let bytes = f64::from(messages) * self.problem.graph.mean_input_bytes(op);
        Some(Buffer { messages, bytes })
    }

    /// The closed-form cost and the loads of the simulated placement.
    pub fn evaluator(&self) -> &Evaluator<'p, 'a> {
        &self.evaluator
    }

    /// The part of the mean that depends on the placement, in nanoseconds. Waits in windows are the
    /// noisiest part and are the same for all, so they are left out; waits in joins are not. The
    /// way back of acks is added from the closed form, or a trial would overrule what that says of them.
    pub(crate) fn trial_result(&self) -> Option<f64> {
        Some(
            self.recorder.mean_outside_windows()?
                + crate::fixed::nanos(self.evaluator.ack_transfers()) as f64,
        )
    }

    /// Makes the trial that has just ended the one with which later trials are paired.
    pub(crate) fn keep_trial(&mut self) {
        self.recorder.keep_trial();
    }

    /// How far chance could move this trial's mean against the kept one's, in nanoseconds. It is NaN
    /// if nothing arrived in some stretch of either.
    pub(crate) fn paired_noise(&self) -> f32 {
        self.recorder.paired_noise()
    }

    pub(crate) fn effort(&self) -> u64 {
        self.effort
    }
}
