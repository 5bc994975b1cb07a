//! Takes in the bytes of a whole problem, or of a change.
//!
//! A thing in the bytes is the one in the catalog that has its name, or for a connection, its ends. So
//! whatever stays keeps its id and goes on running. Meanwhile the store's notes hold the id of each
//! record that another may refer to.

use super::export::translate;
use super::kinds::{self, EDIT, FROZEN, LINK, NODE, OPERATOR, REMOVE, RUNNING, RUNTIME, STANDBY};
use super::numbering::Starts;
use super::store::{Entry, View};
use super::{Catalog, Cause, Id, NOTHING, RUNTIME_ID, Refusal};
use crate::Error;
use crate::wire::schema::{Section, operators, runtime};
use crate::wire::{Blob, Kind, Record, Value};

/// The bytes that are being taken in.
struct Incoming<'b> {
    blob: Blob<'b>,
    starts: Starts,
}

/// What a change does to a thing, or zero if the record is the thing as it is to be.
fn edit_of(record: Record) -> u32 {
    record.get_skippable(EDIT).and_then(|edit| edit.whole().ok()).unwrap_or(0)
}

/// Whether other records may refer to those of a kind.
fn is_noted(kind: u8) -> bool {
    kinds::is_named(kind) || kind == LINK
}

impl<'b> Incoming<'b> {
    /// The records of a section, each with its index.
    fn records(&self, section: Section) -> impl Iterator<Item = (Record<'b>, u32)> + use<'b> {
        let most = if kinds::only_id(section.tag).is_some() { 1 } else { usize::MAX };
        self.blob.records(section).take(most).zip(0..)
    }

    fn id(&self, view: View, kind: u8, index: u32) -> Option<Id> {
        view.note(self.starts.of(kind).nth(index as usize)?)
    }

    fn counterpart<'s>(&self, view: View<'s>, kind: u8, record: Record) -> Option<Entry<'s>> {
        let name = record.get(0).filter(|name| matches!(name, Value::Text(_)));
        view.things(kind).filter(|entry| !entry.is_marked()).find(|entry| {
            match kinds::is_named(kind) {
                true => name.is_some() && entry.record.get(0) == name,
                false => kinds::owners(kind, record).all(|(key, owner, index)| {
                    entry.record.get(key)
                        == self.id(view, owner, index).map(|id| Value::Whole(id.into()))
                }),
            }
        })
    }
}

impl Catalog<'_> {
    /// Makes it the problem in the bytes, or makes the change that is in them.
    pub fn apply(&mut self, blob: &Blob) -> Result<(), Refusal> {
        if blob.kind() == Kind::Plan {
            return Err(Error::WrongFormat.into());
        }
        let count_of = |kind| {
            let section = kinds::ALL.iter().find(|section| section.tag == kind && is_noted(kind));
            section.map_or(0, |&section| blob.records(section).count() as u32)
        };
        let incoming = Incoming { blob: *blob, starts: Starts::new(&count_of) };
        let first_new = self.next_id;
        let applied = self.atomically(&mut |catalog| catalog.take_in(&incoming));
        // A thing that the bytes would have brought has no id.
        applied.map_err(|one| if one.about >= first_new { one.cause.about(NOTHING) } else { one })
    }

    fn take_in(&mut self, incoming: &Incoming) -> Result<(), Refusal> {
        // Too much is refused before it is compared thing by thing.
        let mut counts = super::capacity::Counts::default();
        for &section in kinds::ALL {
            let kept = incoming.records(section).filter(|one| edit_of(one.0) != REMOVE);
            kept.for_each(|(record, _)| counts.add(section.tag, record, 1));
        }
        self.capacity.check_room(&counts)?;
        self.store.reserve_notes(incoming.starts.total())?;
        // A link is known by its ends, which come before it in a file.
        let sections = |noted| kinds::ALL.iter().filter(move |one| is_noted(one.tag) == noted);
        for &section in sections(true) {
            for (record, index) in incoming.records(section) {
                let id = self.identify(incoming, section.tag, record)?;
                self.store.set_note(incoming.starts.of(section.tag).start + index as usize, id);
            }
        }
        // New things are written in the order of their ids, so that the store need not move them.
        for noted in [true, false] {
            sections(noted).try_for_each(|&section| self.write(incoming, section))?;
        }
        let (is_whole, mut next) = (incoming.blob.kind() == Kind::Problem, 0);
        while let Some(entry @ Entry { at, id, kind, .. }) = self.view().entry_at(next) {
            next = entry.end;
            if is_whole
                && entry.is_current()
                && !entry.is_marked()
                && kinds::only_id(kind).is_none()
            {
                self.store.retire(at);
            } else if !is_whole && entry.is_just_gone() && self.view().is_removed(&entry) {
                self.remove_dependents(id, kind);
            }
        }
        if is_whole && incoming.records(runtime::SECTION).next().is_none() {
            self.put((RUNTIME_ID, RUNTIME), &|_, _| Ok(()))?;
        }
        self.capacity.check_room(&self.store.counts)?;
        if is_whole { Ok(self.take_running(incoming)?) } else { Ok(()) }
    }

    /// The id of a record's thing. If the record says to remove that, it is removed.
    fn identify(&mut self, incoming: &Incoming, kind: u8, record: Record) -> Result<Id, Refusal> {
        if let Some(id) = kinds::only_id(kind) {
            return Ok(id);
        }
        let Some(Entry { at, id, .. }) = incoming.counterpart(self.view(), kind, record) else {
            let is_new = edit_of(record) == 0;
            return if is_new {
                Ok(self.new_id()?)
            } else {
                Err(Cause::ForeignChange.about(NOTHING))
            };
        };
        if edit_of(record) == REMOVE {
            self.store.retire(at)
        } else {
            self.store.mark(at)
        }
        Ok(id)
    }

    fn write(&mut self, incoming: &Incoming, section: Section) -> Result<(), Refusal> {
        let kind = section.tag;
        for (record, index) in incoming.records(section) {
            let noted = incoming.id(self.view(), kind, index);
            let id = noted.map_or_else(|| self.identify(incoming, kind, record), Ok)?;
            if edit_of(record) != 0 {
                continue;
            }
            let name = if let Some(Value::Text(name)) = record.get(0) { Some(name) } else { None };
            if let Some(other) =
                name.and_then(|name| self.find(kind.into(), name)).filter(|&other| other != id)
            {
                return Err(Cause::DuplicateName.about(other));
            }
            self.put((id, kind), &|pen, view| {
                let renumber =
                    |kind, index| Ok(Some(incoming.id(view, kind, index).ok_or(Error::Malformed)?));
                let is_kept = |key| key < FROZEN || key == FROZEN && kinds::can_freeze(kind);
                translate(pen, (kind, record), &renumber, &|key, value| {
                    is_kept(key).then_some(value)
                })
            })?;
        }
        Ok(())
    }

    /// If the bytes say what runs, that replaces all that is known of it. Nothing may fail after this.
    fn take_running(&mut self, incoming: &Incoming) -> Result<(), Error> {
        fn nodes(record: Record, key: u8) -> impl Iterator<Item = u32> {
            record.get_skippable(key).and_then(|list| list.list().ok()).into_iter().flatten()
        }
        let count = |record| nodes(record, RUNNING).count();
        let total = incoming.records(operators::SECTION).map(|(record, _)| count(record)).sum();
        self.running.check_room(total)?;
        if total == 0 {
            return Ok(());
        }
        self.running.clear();
        let view = self.store.view();
        let node = |counted: Option<u32>| incoming.id(view, NODE, counted?.checked_sub(1)?);
        for (record, index) in incoming.records(operators::SECTION) {
            let (mut running, mut standby) = (nodes(record, RUNNING), nodes(record, STANDBY));
            let next =
                &mut || [running.next(), standby.next()].map(|one| node(one).unwrap_or(NOTHING));
            self.running.set(
                incoming.id(view, OPERATOR, index).unwrap_or(NOTHING),
                count(record),
                next,
            )?;
        }
        Ok(())
    }
}
