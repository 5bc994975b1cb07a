//! The edits since the last commit, as bytes that make them in another catalog.

use super::export::translate;
use super::kinds::{self, EDIT, Form, MENTION, REMOVE};
use super::store::{Ending, Entry, View};
use super::{Catalog, Cause, Id, Refusal};
use crate::wire::{Kind, Pen};

/// Whether a change must say that the thing is added, altered or removed. What goes with its owner need not.
fn is_edited(view: View, entry: &Entry) -> bool {
    let has_owners =
        || kinds::owners(entry.kind, entry.record).all(|(.., id)| view.get(id).is_some());
    entry.is_changed() && (entry.is_current() || view.is_removed(entry) && has_owners())
}

/// Whether a change that has `entry` must have `other` too: to refer to it, or to tell two connections
/// with the same ends apart.
fn calls_for(entry: &Entry, other: &Entry) -> bool {
    let owners = |one| kinds::owners(entry.kind, one);
    let is_twin = entry.kind == other.kind && !kinds::is_named(entry.kind);
    let is_whole = entry.is_current() && entry.is_changed();
    let mut fields = entry.record.fields().filter(|_| is_whole || !kinds::is_named(entry.kind));
    is_twin && owners(entry.record).eq(owners(other.record))
        || fields.any(|(key, value)| match kinds::form(entry.kind, key, entry.record) {
            Form::Owner(_) => value.whole() == Ok(other.id),
            Form::Members(_) => value.list().is_ok_and(|mut ids| ids.any(|id| id == other.id)),
            _ => false,
        })
}

impl Catalog<'_> {
    /// Returns the length.
    pub fn write_change(&mut self, buffer: &mut [u8]) -> Result<usize, Refusal> {
        crate::features::CHANGES.require(true)?;
        let mut next = 0;
        while let Some(entry) = self.view().entry_at(next) {
            next = entry.end;
            if is_edited(self.view(), &entry) {
                self.include(entry.at);
            }
        }
        let written = Pen::file(buffer, Kind::Change, &mut |pen| {
            self.write_sections(pen, &|entry| entry.is_marked(), &|pen, entry| {
                self.write_edit(pen, entry)
            })
        });
        self.store.settle(Ending::Keep);
        written
    }

    /// Marks a version, and all that it calls for. Twins are marked in one sweep, so that it goes no
    /// deeper than a factor, its link, and that one's node.
    fn include(&mut self, at: usize) {
        self.store.mark(at);
        let mut next = 0;
        while let Some((entry, other)) = self.view().entry_at(at).zip(self.view().entry_at(next)) {
            next = other.end;
            if other.is_current() && !other.is_marked() && calls_for(&entry, &other) {
                let (is_leaf, at) =
                    (entry.kind == other.kind || kinds::is_named(other.kind), other.at);
                if is_leaf { self.store.mark(at) } else { self.include(at) }
            }
        }
    }

    fn write_edit(
        &self,
        pen: &mut Pen,
        entry @ Entry { kind, record, .. }: Entry,
    ) -> Result<(), Cause> {
        let renumber = |kind, id: Id| {
            let mut included =
                self.view().versions().filter(|one| one.kind == kind && one.is_marked());
            Ok(included.position(|one| one.id == id && one.is_current()).map(|index| index as u32))
        };
        if kinds::is_named(kind) && record.name().is_none() {
            return Err(Cause::Unnamed);
        }
        let edit = if !entry.is_current() {
            REMOVE
        } else if entry.is_changed() {
            0
        } else {
            MENTION
        };
        let identifies = |key| match kinds::form(kind, key, record) {
            _ if kinds::is_named(kind) => key == 0,
            form => matches!(form, Form::Owner(_) | Form::Implied),
        };
        translate(pen, (kind, record), &renumber, &|key, value| {
            (edit == 0 || identifies(key)).then_some(value)
        })?;
        if edit != 0 {
            pen.whole(EDIT, edit);
        }
        Ok(())
    }
}
