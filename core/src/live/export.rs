//! A catalog as the bytes of a problem: for the engine, or to keep.

use super::kinds::{self, APPLICATION, Form, NODE, OPERATOR, RUNNING, STANDBY};
use super::store::Entry;
use super::{Catalog, Cause, Id, Numbering, Refusal};
use crate::wire::schema::{applications, operators};
use crate::wire::{Kind, Pen, Record, Value};

/// Turns the number of a thing of some kind into another. It gives `None` for one that is to drop out.
pub(super) type Renumber<'r> = &'r dyn Fn(u8, u32) -> Result<Option<u32>, Cause>;

/// Writes the fields that `pick` makes of a record's, with other numbers for the things that they name.
pub(super) fn translate(
    pen: &mut Pen,
    (kind, record): (u8, Record),
    renumber: Renumber,
    pick: &dyn for<'v> Fn(u8, Value<'v>) -> Option<Value<'v>>,
) -> Result<(), Cause> {
    for (key, value) in record.all_fields() {
        match (kinds::form(kind, key, record), pick(key, value)) {
            (_, None) => {}
            (Form::Owner(owner), _) => {
                pen.whole(key, renumber(owner, value.whole()?)?.ok_or(Cause::Stale)?)
            }
            (Form::Members(member), _) => {
                let mut fault = Ok(());
                let mut members = value.list()?.filter_map(|number| {
                    renumber(member, number).inspect_err(|&cause| fault = Err(cause)).ok()?
                });
                let has_any = pen.list(key, &mut members);
                drop(members);
                fault?;
                if member == NODE && !has_any {
                    return Err(Cause::Stranded);
                }
            }
            (_, Some(value)) => pen.field(key, value),
        }
    }
    Ok(())
}

impl Catalog<'_> {
    /// Writes a section for each kind, with a record for each version that is wanted.
    pub(super) fn write_sections(
        &self,
        pen: &mut Pen,
        is_wanted: &dyn Fn(&Entry) -> bool,
        fields: &dyn Fn(&mut Pen, Entry) -> Result<(), Cause>,
    ) -> Result<(), Refusal> {
        let wanted = self.view().versions().filter(is_wanted);
        let present = wanted.fold(0u32, |all, entry| all | 1 << kinds::slot(entry.kind));
        for section in kinds::ALL.iter().filter(|one| present >> kinds::slot(one.tag) & 1 == 1) {
            pen.section(section.tag, &mut |pen| {
                for entry in
                    self.view().versions().filter(|one| one.kind == section.tag && is_wanted(one))
                {
                    pen.record(&mut |pen| fields(pen, entry))
                        .map_err(|cause| cause.about(entry.id))?;
                }
                Ok::<_, Refusal>(())
            })?;
        }
        Ok(())
    }

    /// Whether the search may leave applications out, which it may once any has a priority.
    pub(super) fn admits_by_priority(&self) -> bool {
        self.view().things(APPLICATION).any(|one| one.record.get(applications::PRIORITY).is_some())
    }

    /// Writes the sections of the kinds that have their turn, for the engine. That is told of applications
    /// only if it is to choose among them.
    /// A speed of zero becomes 1, and it is for the caller to take all room from that limit.
    pub(super) fn write_for_engine(
        &self,
        pen: &mut Pen,
        numbering: &Numbering,
        has_turn: &dyn Fn(u8) -> bool,
    ) -> Result<(), Refusal> {
        let admits = self.admits_by_priority();
        let is_wanted = |entry: &Entry| {
            has_turn(entry.kind) && entry.is_current() && (admits || entry.kind != APPLICATION)
        };
        self.write_sections(pen, &is_wanted, &|pen, Entry { kind, record, .. }| {
            let renumber = |kind, id| Ok(numbering.index(kind, id));
            translate(pen, (kind, record), &renumber, &|key, value| match value {
                Value::Text(_) => None,
                _ if !admits && (kind, key) == (OPERATOR, operators::APPLICATION) => None,
                Value::Whole(0) if kinds::speeds(kind).iter().any(|speed| speed.0 == key) => {
                    Some(Value::Whole(1))
                }
                _ => Some(value),
            })
        })
    }

    /// A thing's index among those of its kind.
    fn index_of(&self, kind: u8, id: Id) -> Option<u32> {
        self.view().things(kind).position(|entry| entry.id == id).map(|index| index as u32)
    }

    /// Writes it as a problem that also has the settings and what runs. Returns the length.
    pub fn write_problem(&self, buffer: &mut [u8]) -> Result<usize, Refusal> {
        let is_wanted = |entry: &Entry| {
            entry.is_current()
                && !(kinds::only_id(entry.kind).is_some() && entry.record.0.is_empty())
        };
        Pen::file(buffer, Kind::Problem, &mut |pen| {
            self.write_sections(pen, &is_wanted, &|pen, Entry { id, kind, record, .. }| {
                translate(
                    pen,
                    (kind, record),
                    &|kind, id| Ok(self.index_of(kind, id)),
                    &|_, value| Some(value),
                )?;
                let (rows, counted) = (self.running.of(id), |node| {
                    self.index_of(NODE, node).map_or(0, |index| index + 1)
                });
                if !rows.is_empty() {
                    pen.list(RUNNING, &mut rows.iter().map(|row| counted(row.node)));
                }
                if rows.iter().any(|row| row.standby() != super::NOTHING) {
                    pen.list(STANDBY, &mut rows.iter().map(|row| counted(row.standby())));
                }
                Ok(())
            })
        })
    }
}
