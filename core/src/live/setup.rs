//! From a catalog to a planner, in steps that are each short enough for a firmware's main loop.
//!
//! The catalog is written out at the far end of the memory. The tables then grow from the near end, and
//! once they are filled, all the rest is the planner's to search in.

use super::kinds::{self, FROZEN, LINK, NODE, OPERATOR, SITE, STREAM};
use super::store::Entry;
use super::{Catalog, Cause, Numbering, Proposal, Refusal, SETTINGS_ID, settings};
use crate::arena::Arena;
use crate::features::{FLEETS, LINKS};
use crate::planner::{Clock, Found, Planner};
use crate::spec::Ends;
use crate::wire::schema::{links, operators};
use crate::wire::{Blob, Pen, Value};
use crate::{Builder, Error, Item, NodeId, OperatorId, Problem, SiteId, Subject};
use core::mem::{MaybeUninit, take};

#[allow(clippy::large_enum_variant, reason = "there is no allocator to box the larger")]
enum Stage<'a> {
    WriteCluster,
    WriteApplication,
    Measure,
    Build(Builder<'a>, Next),
    Price(Option<&'a mut Problem<'a>>),
    /// With the memory of the problem's drafts, which it no longer needs.
    Require(&'a Problem<'a>, &'a mut [u64]),
}

/// What a builder gets in the next step.
#[derive(Clone, Copy)]
enum Next {
    Cluster,
    Application,
    Flows,
}

/// A planner that is being made. The catalog must not change meanwhile.
pub struct Setup<'a> {
    stage: Stage<'a>,
    /// For the planner's results.
    pub numbering: Numbering<'a>,
    place: Option<&'a mut MaybeUninit<Problem<'a>>>,
    /// What no table has taken yet. It ends with `written` bytes of the problem.
    memory: &'a mut [u64],
    written: usize,
}

fn blob(memory: &[u64], written: usize) -> Blob<'_> {
    let bytes: &[u8] = bytemuck::cast_slice(memory);
    Blob::of_sections(&bytes[bytes.len() - written..])
}

impl<'a> Setup<'a> {
    /// The problem will stand in `place`.
    pub fn new(
        catalog: &Catalog,
        place: &'a mut MaybeUninit<Problem<'a>>,
        memory: &'a mut [u64],
    ) -> Result<Self, Refusal> {
        let mut arena = Arena::new(memory);
        let numbering = Numbering::new(catalog, &mut arena)?;
        let memory = arena.take_dirty(arena.spare());
        Ok(Self { stage: Stage::WriteCluster, numbering, place: Some(place), memory, written: 0 })
    }

    /// Does the next stage. The last builds the planner in `place`, which spares a small stack its copies.
    /// After that, or after a refusal, it is of no further use.
    pub fn step<'p>(
        &mut self,
        catalog: &Catalog,
        place: &'p mut MaybeUninit<Planner<'a>>,
    ) -> Result<Option<&'p mut Planner<'a>>, Refusal> {
        let done = match &mut self.stage {
            Stage::WriteCluster | Stage::WriteApplication => {
                return self.write(catalog).map(|()| None);
            }
            Stage::Measure => self.make_builder().map(|()| None),
            Stage::Build(builder, next @ Next::Cluster) => {
                *next = Next::Application;
                Self::describe_cluster(builder, blob(self.memory, self.written)).map(|()| None)
            }
            Stage::Build(builder, next @ Next::Application) => {
                *next = Next::Flows;
                Self::close_stopped(builder, catalog, &self.numbering)
                    .and_then(|()| {
                        Self::describe_application(builder, blob(self.memory, self.written))
                    })
                    .map(|()| None)
            }
            Stage::Build(builder, Next::Flows) => {
                Self::derive_flows(builder, catalog, self.place.take()).map(|problem| {
                    self.stage = Stage::Price(Some(problem));
                    None
                })
            }
            Stage::Price(problem) => problem.take().ok_or(Error::Malformed).and_then(|problem| {
                problem.price_flows()?;
                let spare = problem.take_draft_memory();
                self.stage = Stage::Require(problem, spare);
                Ok(None)
            }),
            Stage::Require(problem, spare) => {
                let made = (*problem, take(spare));
                self.require(catalog, made, place).map(Some)
            }
        };
        done.map_err(|error| match error.item() {
            // The numbering may lack the streams.
            Some(Item::Stream(stream)) => {
                let entry = catalog.view().things(STREAM).nth(stream.index());
                Cause::Engine(error).about(entry.map_or(super::NOTHING, |entry| entry.id))
            }
            _ => self.numbering.refusal(error),
        })
    }

    /// Writes the sections before the operators' in one step, and the rest in the next.
    #[inline(never)]
    fn write(&mut self, catalog: &Catalog) -> Result<(), Refusal> {
        let is_first = matches!(self.stage, Stage::WriteCluster);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(self.memory);
        let mut pen = Pen::new(&mut bytes[self.written..]);
        catalog
            .write_for_engine(&mut pen, &self.numbering, &|kind| (kind < OPERATOR) == is_first)?;
        let needed_words = catalog.store.used();
        self.written += pen.finish().or(Err(Error::WorkspaceTooSmall { needed_words }))?;
        if is_first {
            self.stage = Stage::WriteApplication;
        } else {
            bytes.copy_within(..self.written, bytes.len() - self.written);
            self.stage = Stage::Measure;
        }
        Ok(())
    }

    /// An arena that fails its check if it comes to the problem's bytes.
    fn carve<T>(&mut self, layout: impl FnOnce(&mut Arena<'a>) -> T) -> Result<T, Error> {
        let mut arena = Arena::new(take(&mut self.memory));
        let carved = layout(&mut arena);
        arena.reserve(arena.needed().saturating_add(self.written.div_ceil(8)));
        arena.check()?;
        self.memory = arena.take_dirty(arena.spare());
        Ok(carved)
    }

    #[inline(never)]
    fn make_builder(&mut self) -> Result<(), Error> {
        let sizes = blob(self.memory, self.written).sizes()?;
        let words = sizes.problem_words()?;
        let memory = self.carve(|arena| arena.take_dirty(words))?;
        self.stage = Stage::Build(Builder::new(sizes, memory)?, Next::Cluster);
        Ok(())
    }

    #[inline(never)]
    fn describe_cluster(builder: &mut Builder, blob: Blob) -> Result<(), Error> {
        blob.describe_cluster(builder)
    }

    /// Takes all room from the limits whose speed is zero.
    #[inline(never)]
    fn close_stopped(
        builder: &mut Builder,
        catalog: &Catalog,
        numbering: &Numbering,
    ) -> Result<(), Error> {
        for kind in [NODE, SITE, LINK] {
            for (entry, index) in catalog.view().things(kind).zip(0..) {
                for (key, _) in entry.record.fields().filter(|field| field.1 == Value::Whole(0)) {
                    if let Some(&(_, limit)) =
                        kinds::speeds(kind).iter().find(|speed| speed.0 == key)
                    {
                        builder.close(subject(numbering, &entry, index), limit)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds the application. The next stage works out what follows from it.
    #[inline(never)]
    fn describe_application(builder: &mut Builder, blob: Blob) -> Result<(), Error> {
        blob.describe_operators(builder).and_then(|()| blob.describe_streams(builder))
    }

    #[inline(never)]
    fn derive_flows(
        builder: &mut Builder<'a>,
        catalog: &Catalog,
        place: Option<&'a mut MaybeUninit<Problem<'a>>>,
    ) -> Result<&'a mut Problem<'a>, Error> {
        builder.finish_in(place.ok_or(Error::Malformed)?, catalog.model()?)
    }

    #[inline(never)]
    fn require<'p>(
        &mut self,
        catalog: &Catalog,
        (problem, spare): (&'a Problem<'a>, &'a mut [u64]),
        place: &'p mut MaybeUninit<Planner<'a>>,
    ) -> Result<&'p mut Planner<'a>, Error> {
        let mut policy = catalog.settings()?.1;
        (policy.messages, policy.search.compact) =
            (catalog.capacity.messages, !catalog.capacity.has_tables);
        #[cfg(feature = "tables")]
        {
            policy.search.frugal = true;
        }
        if policy.goal.tail().is_some() && policy.messages == 0 {
            return Err(Error::TooMany { what: "messages", limit: 0 });
        }
        blob(self.memory, self.written).make_room(&mut policy)?;
        policy.check(problem)?;
        let words = Arena::measure(|arena| Planner::without_scratch(arena, problem, &policy));
        let own =
            if words <= spare.len() { spare } else { self.carve(|arena| arena.take_dirty(words))? };
        let planner = place.write(Planner::without_scratch(&mut Arena::new(own), problem, &policy));
        blob(self.memory, self.written).instruct(planner)?;
        planner.scratch = take(&mut self.memory);
        self.tell_running(catalog, planner).map(|()| planner)
    }

    fn tell_running(&self, catalog: &Catalog, planner: &mut Planner) -> Result<(), Error> {
        let Planner { asked, scratch, .. } = planner;
        let is_frozen = |entry: Entry| entry.record.get_skippable(FROZEN) == Some(Value::Whole(1));
        let mut last = (super::NOTHING, false);
        for (entry, index) in catalog.view().things(OPERATOR).zip((0..).map(OperatorId)) {
            let rows = catalog.running.of(entry.id);
            if rows.is_empty() {
                continue;
            }
            let mut arena = Arena::new(scratch);
            let nodes: &mut [NodeId] = arena.take_dirty(rows.len());
            arena.check()?;
            nodes
                .iter_mut()
                .zip(rows)
                .for_each(|(node, row)| *node = self.numbering.node(row.node));
            asked.set_running(index, nodes)?;
            if FLEETS.is_on && asked.survives() {
                nodes
                    .iter_mut()
                    .zip(rows)
                    .for_each(|(node, row)| *node = self.numbering.node(row.standby()));
                asked.set_standby(index, nodes)?;
            }
            // An application's operators mostly come together, so it is seldom looked up.
            let application =
                entry.record.get(operators::APPLICATION).map(Value::whole).transpose()?;
            if let Some(id) = application.filter(|&id| id != last.0) {
                last = (id, catalog.view().get(id).is_some_and(is_frozen));
            }
            if is_frozen(entry) || application.is_some() && last.1 {
                asked.freeze(index)?;
            }
        }
        Ok(())
    }
}

fn subject(numbering: &Numbering, entry: &Entry, index: u32) -> Subject {
    let ends = |kind| {
        let id = |key| entry.record.get(key)?.whole().ok();
        numbering.index(kind, id(links::FROM)?).zip(numbering.index(kind, id(links::TO)?))
    };
    match (entry.kind, ends(SITE), ends(NODE).unwrap_or_default()) {
        (kind, ..) if kind == NODE || !LINKS.is_on => Subject::Node(NodeId(index)),
        (SITE, ..) => Subject::Site(SiteId(index)),
        (_, Some((from, to)), _) => Subject::Link(Ends::Sites(SiteId(from), SiteId(to))),
        (.., (from, to)) => Subject::Link(Ends::Nodes(NodeId(from), NodeId(to))),
    }
}

impl Catalog<'_> {
    fn settings(&self) -> Result<(crate::Model, crate::planner::Policy), Error> {
        settings::read(self.view().get(SETTINGS_ID).ok_or(Error::Malformed)?.record)
    }

    #[inline(never)]
    fn model(&self) -> Result<crate::Model, Error> {
        self.settings().map(|(model, _)| model)
    }

    /// Sets up and searches in one go, and looks at the result. With `is_trial`, any feasible plan will do.
    pub(super) fn solve<T>(
        &self,
        memory: &mut [u64],
        (is_trial, clock): (bool, Clock),
        look: impl FnOnce(Found, Proposal) -> T,
    ) -> Result<T, Refusal> {
        let mut place = MaybeUninit::uninit();
        let mut setup = Setup::new(self, &mut place, memory)?;
        loop {
            if let Some(planner) = setup.step(self, &mut MaybeUninit::uninit())? {
                let found =
                    planner.run(is_trial, clock).map_err(|error| setup.numbering.refusal(error))?;
                return Ok(look(found, Proposal { numbering: setup.numbering, planner }));
            }
        }
    }
}
