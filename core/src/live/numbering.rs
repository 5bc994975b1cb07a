//! The indexes that things have in the engine's tables, for as long as nothing is edited.

use super::{Catalog, Cause, Id, NOTHING, RUNTIME_ID, Refusal, SETTINGS_ID, kinds};
use crate::arena::Arena;
use crate::features::{HAS_VARIANTS, LINKS};
use crate::spec::Ends;
use crate::{Error, Item, NodeId, Subject, Usage};

/// Where the things of each kind begin in a table of all.
#[derive(Clone, Copy)]
pub(super) struct Starts([u32; kinds::SLOTS + 1]);

impl Starts {
    pub fn new(count_of: &dyn Fn(u8) -> u32) -> Self {
        let mut starts = [0u32; kinds::SLOTS + 1];
        // The settings have the first slot, and nothing refers to them.
        for kind in 1..kinds::SLOTS {
            starts[kind + 1] = starts[kind].saturating_add(count_of(kind as u8));
        }
        Self(starts)
    }

    pub fn of(&self, kind: u8) -> core::ops::Range<usize> {
        self.0[kinds::slot(kind)] as usize..self.0[kinds::slot(kind) + 1] as usize
    }

    pub fn total(&self) -> usize {
        self.0[kinds::SLOTS] as usize
    }
}

/// Without routes or variants, nothing after the set-up names a stream, and a firmware is spared their ids.
fn is_listed(kind: u8) -> bool {
    kind != kinds::STREAM || LINKS.is_on || HAS_VARIANTS
}

/// The ids of all things, kind after kind and in rising order.
#[derive(Clone, Copy)]
pub struct Numbering<'a> {
    ids: &'a [Id],
    starts: Starts,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(catalog: &Catalog, arena: &mut Arena<'a>) -> Result<Self, Error> {
        let starts =
            Starts::new(&|kind| if is_listed(kind) { catalog.store.counts.of(kind) } else { 0 });
        let (ids, mut next) = (arena.take_dirty::<Id>(starts.total()), starts.0);
        arena.check()?;
        for entry in catalog
            .view()
            .versions()
            .filter(|one| one.is_current() && one.id != SETTINGS_ID && is_listed(one.kind))
        {
            ids[next[kinds::slot(entry.kind)] as usize] = entry.id;
            next[kinds::slot(entry.kind)] += 1;
        }
        Ok(Self { ids, starts })
    }

    pub(super) fn ids(&self, kind: u8) -> &'a [Id] {
        &self.ids[self.starts.of(kind)]
    }

    #[inline(never)]
    pub(super) fn id(&self, kind: u8, index: u32) -> Id {
        self.ids(kind).get(index as usize).copied().unwrap_or(NOTHING)
    }

    #[inline(never)]
    pub(super) fn index(&self, kind: u8, id: Id) -> Option<u32> {
        self.ids(kind).binary_search(&id).ok().map(|index| index as u32)
    }

    pub(super) fn node(&self, id: Id) -> NodeId {
        self.index(kinds::NODE, id).map_or(NodeId::NONE, NodeId)
    }

    /// An error of the engine, about the thing that it means.
    pub fn refusal(&self, error: Error) -> Refusal {
        Cause::Engine(error).about(match error.item() {
            Some(Item::Node(node)) => self.id(kinds::NODE, node.0),
            Some(Item::Site(site)) => self.id(kinds::SITE, site.0),
            Some(Item::Link(link)) => self.id(kinds::LINK, link),
            Some(Item::Operator(operator)) => self.id(kinds::OPERATOR, operator.0),
            Some(Item::Stream(stream)) => self.id(kinds::STREAM, stream.0),
            Some(Item::Runtime) => RUNTIME_ID,
            _ => NOTHING,
        })
    }

    /// The same usage, with ids where it has indexes.
    pub(super) fn usage(&self, mut usage: Usage) -> Usage {
        use kinds::{NODE, OPERATOR, RESOURCE, SCENARIO, SITE, STREAM};
        let renumber = |places: &mut [(u8, &mut u32)]| {
            places.iter_mut().for_each(|(kind, index)| **index = self.id(*kind, **index))
        };
        match &mut usage.subject {
            Subject::Node(node) => renumber(&mut [(NODE, &mut node.0)]),
            Subject::Site(site) => renumber(&mut [(SITE, &mut site.0)]),
            Subject::Link(Ends::Nodes(from, to)) => {
                renumber(&mut [(NODE, &mut from.0), (NODE, &mut to.0)])
            }
            Subject::Link(Ends::Sites(from, to)) => {
                renumber(&mut [(SITE, &mut from.0), (SITE, &mut to.0)])
            }
            Subject::Replica { operator, node, .. } => {
                renumber(&mut [(OPERATOR, &mut operator.0), (NODE, &mut node.0)])
            }
            Subject::Operator(operator) => renumber(&mut [(OPERATOR, &mut operator.0)]),
            Subject::Operators(one, other) => {
                renumber(&mut [(OPERATOR, &mut one.0), (OPERATOR, &mut other.0)])
            }
            Subject::Stream { stream, from, to } => {
                renumber(&mut [(STREAM, &mut stream.0), (NODE, &mut from.0), (NODE, &mut to.0)])
            }
            Subject::Offer { node, resource } => {
                renumber(&mut [(NODE, &mut node.0), (RESOURCE, resource)])
            }
            Subject::Plan => {}
        }
        Usage { scenario: usage.scenario.map(|index| self.id(SCENARIO, index)), ..usage }
    }
}
