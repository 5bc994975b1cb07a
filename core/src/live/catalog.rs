//! The things of a live problem, and the edits to them.

use super::kinds::{self, Connection, Form, LINK, NODE, OPERATOR, RUNTIME, SETTINGS, SITE, STREAM};
use super::running::Running;
use super::store::{Ending, Entry, Fields, Store, View};
use super::{Capacity, Cause, Id, NOTHING, RUNTIME_ID, Refusal, SETTINGS_ID, settings};
use crate::Error;
use crate::arena::Arena;
use crate::wire::schema::{links, streams};
use crate::wire::{Pen, Record, Value};

/// A description that can be edited, and the plan that runs. Each call is done whole or not at all.
pub struct Catalog<'a> {
    pub(super) store: Store<'a>,
    pub(super) running: Running<'a>,
    pub(super) capacity: Capacity,
    pub(super) next_id: Id,
}

/// What a key is given.
#[derive(Clone, Copy)]
pub(super) enum Given<'g> {
    Nothing,
    Value(Value<'g>),
    Ids(&'g [Id]),
}

/// Writes a record in which some keys, in rising order, are given anew.
fn amend(pen: &mut Pen, record: Record, changes: &[(u8, Given)]) {
    let mut kept = record.all_fields().peekable();
    for &(key, given) in changes {
        while let Some((old, value)) = kept.next_if(|field| field.0 <= key) {
            if old < key {
                pen.field(old, value);
            }
        }
        match given {
            Given::Nothing => {}
            Given::Value(value) => pen.field(key, value),
            Given::Ids(ids) => drop(pen.list(key, &mut ids.iter().copied())),
        }
    }
    kept.for_each(|(key, value)| pen.field(key, value));
}

impl<'a> Catalog<'a> {
    /// The length of the memory for a catalog.
    pub fn words(capacity: &Capacity) -> usize {
        Arena::measure(|arena| Catalog::carve(arena, capacity))
    }

    fn carve(arena: &mut Arena<'a>, capacity: &Capacity) -> Self {
        let replicas = capacity.operators.saturating_add(capacity.extra_replicas);
        Self {
            store: Store::new(arena.take_dirty(capacity.bytes as usize)),
            running: Running::new(arena.take_dirty(replicas as usize)),
            capacity: *capacity,
            next_id: RUNTIME_ID + 1,
        }
    }

    /// Starts with nothing.
    pub fn new(capacity: &Capacity, memory: &'a mut [u64]) -> Result<Self, Refusal> {
        let mut arena = Arena::new(memory);
        let mut catalog = Self::carve(&mut arena, capacity);
        capacity.check().and(arena.check())?;
        for thing in [(SETTINGS_ID, SETTINGS), (RUNTIME_ID, RUNTIME)] {
            catalog.atomically(&mut |catalog| catalog.put(thing, &|_, _| Ok(())))?;
        }
        catalog.commit();
        Ok(catalog)
    }

    /// What it has room for.
    pub fn capacity(&self) -> &Capacity {
        &self.capacity
    }

    /// Takes all that another holds, with its ids and the edits that it has not committed.
    pub fn copy_from(&mut self, other: &Catalog) -> Result<(), Refusal> {
        // What a rollback would bring back must fit too.
        let mut committed = super::capacity::Counts::default();
        let old = other.view().versions().filter(|entry| entry.is_current() != entry.is_changed());
        old.for_each(|entry| committed.add(entry.kind, entry.record, 1));
        self.capacity.check_room(&committed).and(self.capacity.check_room(&other.store.counts))?;
        self.running.check_room(other.running.all().len())?;
        self.store.copy_from(&other.store)?;
        self.next_id = other.next_id;
        Ok(self.running.copy_from(&other.running)?)
    }

    pub(super) fn view(&self) -> View<'_> {
        self.store.view()
    }

    pub(super) fn entry(&self, id: Id) -> Result<Entry<'_>, Refusal> {
        self.view().get(id).ok_or(Cause::Stale.about(id))
    }

    pub(super) fn entry_of(&self, kind: u8, id: Id) -> Result<Entry<'_>, Refusal> {
        self.entry(id).and_then(|one| {
            if one.kind == kind { Ok(one) } else { Err(Cause::WrongKind.about(id)) }
        })
    }

    pub(super) fn atomically(
        &mut self,
        edit: &mut dyn FnMut(&mut Self) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let next_id = self.next_id;
        let outcome = edit(self).and_then(|()| Ok(self.capacity.check_room(&self.store.counts)?));
        self.store.settle(if outcome.is_ok() { Ending::Keep } else { Ending::Undo });
        outcome.inspect_err(|_| self.next_id = next_id)
    }

    pub(super) fn put(&mut self, thing: (Id, u8), fields: Fields) -> Result<(), Refusal> {
        self.store.put(thing, fields, settings::check).map_err(|cause| cause.about(thing.0))
    }

    pub(super) fn new_id(&mut self) -> Result<Id, Error> {
        let id = self.next_id;
        self.next_id = id.checked_add(1).ok_or(Error::TooMany { what: "ids", limit: NOTHING })?;
        Ok(id)
    }

    fn create(&mut self, kind: u8, fields: Fields) -> Result<Id, Refusal> {
        let id = self.next_id;
        let created = self.atomically(&mut |catalog| {
            let id = catalog.new_id()?;
            catalog.put((id, kind), fields)
        });
        created.map(|()| id).map_err(|refusal| refusal.cause.about(NOTHING))
    }

    /// Adds a thing of a kind that has names. `kind` is the tag of its section.
    pub fn add(&mut self, kind: u32, name: Option<&[u8]>) -> Result<Id, Refusal> {
        let kind = u8::try_from(kind).ok().filter(|&kind| kinds::is_named(kind));
        let kind = kind.ok_or(Cause::WrongKind.about(NOTHING))?;
        if let Some(other) = name.and_then(|name| self.find(kind.into(), name)) {
            return Err(Cause::DuplicateName.about(other));
        }
        self.create(kind, &|pen, _| {
            name.into_iter().for_each(|name| pen.field(0, Value::Text(name)));
            Ok(())
        })
    }

    /// Adds a thing that joins two others.
    pub fn connect(&mut self, code: u32, from: Id, to: Id) -> Result<Id, Refusal> {
        let Connection { kind, ends, figure } =
            Connection::of(code).map_err(|cause| cause.about(NOTHING))?;
        let joins_sites = kind == LINK && self.entry(from)?.kind == SITE;
        for (key, id) in ends.into_iter().zip([from, to]) {
            if let Form::Owner(owner) = kinds::form(kind, key, Record(&[])) {
                self.entry_of(if joins_sites { SITE } else { owner }, id)?;
            }
        }
        let one = figure.or(joins_sites.then_some(links::BETWEEN_SITES));
        self.create(kind, &|pen, _| {
            for key in 0..=ends[1].max(one.unwrap_or(0)) {
                let end = ends.iter().position(|&end| end == key).map(|nth| [from, to][nth]);
                end.or((one == Some(key)).then_some(1))
                    .into_iter()
                    .for_each(|value| pen.whole(key, value));
            }
            Ok(())
        })
    }

    /// Removes a thing, and all that cannot be without it.
    pub fn remove(&mut self, id: Id) -> Result<(), Refusal> {
        let Entry { at, kind, .. } = self.entry(id)?;
        if kinds::only_id(kind).is_some() {
            return Err(Cause::WrongKind.about(id));
        }
        self.atomically(&mut |catalog| {
            catalog.store.retire(at);
            catalog.remove_dependents(id, kind);
            Ok(())
        })
    }

    /// It goes no deeper than a site, its node, that one's link, and a factor on that.
    pub(super) fn remove_dependents(&mut self, owner: Id, owner_kind: u8) {
        let mut next = 0;
        while let Some(entry @ Entry { at, id, kind, record, .. }) = self.view().entry_at(next) {
            next = entry.end;
            let is_owned = || kinds::owners(kind, record).any(|(.., id)| id == owner);
            if kinds::may_own(owner_kind, kind) && entry.is_current() && is_owned() {
                self.store.retire(at);
                if matches!(kind, NODE | LINK | OPERATOR) {
                    self.remove_dependents(id, kind);
                }
            }
        }
    }

    /// A thing's key by its name, and what that holds.
    fn key(&self, id: Id, name: &[u8]) -> Result<(Entry<'_>, u8, Form), Refusal> {
        let entry = self.entry(id)?;
        let key = kinds::key_named(entry.kind, name).map_err(|cause| cause.about(id))?;
        Ok((entry, key, kinds::form(entry.kind, key, entry.record)))
    }

    /// The same, if it may be changed. The ends of a connection may not.
    fn open_key(&self, id: Id, name: &[u8]) -> Result<(u8, u8, Form), Refusal> {
        let (Entry { kind, .. }, key, form) = self.key(id, name)?;
        let is_end = matches!(form, Form::Owner(_)) && !kinds::is_named(kind);
        let is_fixed = is_end || matches!(form, Form::Text | Form::Implied);
        if is_fixed { Err(Cause::UnknownKey.about(id)) } else { Ok((kind, key, form)) }
    }

    pub(super) fn give(
        &mut self,
        id: Id,
        (kind, key): (u8, u8),
        given: Given,
    ) -> Result<(), Refusal> {
        // A stream with a rate of its own is a control stream.
        let flag =
            if matches!(given, Given::Nothing) { given } else { Given::Value(Value::Whole(1)) };
        let both = [(streams::CONTROL, flag), (key, given)];
        let changes = &both[usize::from((kind, key) != (STREAM, streams::RATE))..];
        self.atomically(&mut |catalog| {
            catalog.put((id, kind), &|pen, view| {
                amend(pen, view.get(id).ok_or(Cause::Stale)?.record, changes);
                Ok(())
            })
        })
    }

    /// Gives a number to a key.
    pub fn set(&mut self, id: Id, key: &[u8], number: f64) -> Result<(), Refusal> {
        let (kind, key, Form::Number) = self.open_key(id, key)? else {
            return Err(Cause::BadValue.about(id));
        };
        // Adding zero turns a negative zero into a plain one.
        self.give(id, (kind, key), Given::Value(Value::of(number + 0.0)))
    }

    /// Gives a key the things that it names.
    pub fn set_ids(&mut self, id: Id, key: &[u8], ids: &[Id]) -> Result<(), Refusal> {
        let (kind, key, form) = self.open_key(id, key)?;
        let (wanted, given) = match (form, ids) {
            (Form::Owner(wanted), &[owner]) => (wanted, Given::Value(Value::Whole(owner.into()))),
            (Form::Members(wanted), _) => (wanted, Given::Ids(ids)),
            _ => return Err(Cause::BadValue.about(id)),
        };
        ids.iter().try_for_each(|&other| self.entry_of(wanted, other).map(drop))?;
        self.give(id, (kind, key), given)
    }

    /// Takes a key's value away, so that its default holds.
    pub fn unset(&mut self, id: Id, key: &[u8]) -> Result<(), Refusal> {
        let (kind, key, _) = self.open_key(id, key)?;
        self.give(id, (kind, key), Given::Nothing)
    }

    /// The number that a key was given, if any.
    pub fn get(&self, id: Id, key: &[u8]) -> Result<Option<f64>, Refusal> {
        let (entry, key, Form::Number | Form::Implied) = self.key(id, key)? else {
            return Err(Cause::BadValue.about(id));
        };
        Ok(entry.record.get_skippable(key).map(Value::real).transpose()?)
    }

    /// The things that a key names, as far as they exist.
    pub fn get_ids(
        &self,
        id: Id,
        key: &[u8],
    ) -> Result<impl Iterator<Item = Id> + use<'_>, Refusal> {
        let (entry, key, Form::Owner(_) | Form::Members(_)) = self.key(id, key)? else {
            return Err(Cause::BadValue.about(id));
        };
        let (value, view) = (entry.record.get(key), self.view());
        let members = value.and_then(|value| value.list().ok()).into_iter().flatten();
        let all = value.and_then(|value| value.whole().ok()).into_iter().chain(members);
        Ok(all.filter(move |&id| view.get(id).is_some()))
    }

    /// The thing of a kind that has this name.
    pub fn find(&self, kind: u32, name: &[u8]) -> Option<Id> {
        let mut things =
            self.view().things(kind.try_into().ok().filter(|&kind| kinds::is_named(kind))?);
        things.find(|entry| entry.record.get(0) == Some(Value::Text(name))).map(|entry| entry.id)
    }

    /// A thing's name, if it has one.
    pub fn name(&self, id: Id) -> Result<Option<&str>, Refusal> {
        self.entry(id).map(|entry| entry.record.name())
    }

    /// The things of a kind, in the order in which they were added.
    pub fn list(&self, kind: u32) -> Result<impl Iterator<Item = Id> + use<'_>, Refusal> {
        let named = u8::try_from(kind).ok().filter(|&kind| kinds::is_named(kind));
        let kind = named.map_or_else(|| Connection::of(kind).map(|connection| connection.kind), Ok);
        Ok(self.view().things(kind.map_err(|cause| cause.about(NOTHING))?).map(|entry| entry.id))
    }

    /// Whether there is nothing to place.
    pub fn is_idle(&self) -> bool {
        self.store.counts.of(OPERATOR) == 0
    }

    /// Says where an operator's replicas run, with [`NOTHING`] for one whose node is gone.
    pub fn set_running(&mut self, operator: Id, nodes: &[Id]) -> Result<(), Refusal> {
        self.entry_of(OPERATOR, operator)?;
        let mut named = nodes.iter().filter(|&&node| node != NOTHING);
        named.try_for_each(|&node| self.entry_of(NODE, node).map(drop))?;
        let mut rest = nodes.iter();
        let next = &mut || [rest.next().copied().unwrap_or(NOTHING), NOTHING];
        Ok(self.running.set(operator, nodes.len(), next)?)
    }

    /// The node and the standby of each of an operator's running replicas, where those exist.
    pub fn running(
        &self,
        operator: Id,
    ) -> Result<impl Iterator<Item = [Id; 2]> + use<'_>, Refusal> {
        let (rows, view) = (self.running.of(self.entry_of(OPERATOR, operator)?.id), self.view());
        let existing = move |node| view.get(node).map_or(NOTHING, |entry| entry.id);
        Ok(rows.iter().map(move |row| [row.node, row.standby()].map(existing)))
    }

    /// Keeps all edits.
    pub fn commit(&mut self) {
        self.end(Ending::Commit);
    }

    /// Undoes all edits since the last commit.
    pub fn rollback(&mut self) {
        self.end(Ending::Rollback);
    }

    fn end(&mut self, ending: Ending) {
        self.store.settle(ending);
        self.running.retain(self.store.view().things(OPERATOR).map(|entry| entry.id));
    }
}
