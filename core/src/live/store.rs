//! The things of a catalog, one after another in order of id, with their earlier versions.
//!
//! An edit never overwrites. It retires the old version and puts a new one behind it, so undoing is only
//! a matter of which to drop. That serves twice: for a call that fails halfway, and for a rollback.

use super::capacity::Counts;
use super::{Cause, Id};
use crate::Error;
use crate::wire::{Pen, Record};

/// The most bytes that come before a record: its state, its kind, and its id and length as variable-length
/// integers. Most things take four, which matters to a firmware because few records are over 30 bytes.
pub(super) const MAX_HEADER: usize = 12;

// The bits of a state.
/// It has come, or been retired, since the last commit.
const FRESH: u8 = 1;
const REPLACED: u8 = 2;
/// The same, within the call in hand.
const NEW: u8 = 4;
const GONE: u8 = 8;
/// The call in hand has taken note of it.
const MARKED: u8 = 16;

/// One version of a thing.
#[derive(Clone, Copy)]
pub(super) struct Entry<'s> {
    pub at: usize,
    pub end: usize,
    pub id: Id,
    pub kind: u8,
    state: u8,
    pub record: Record<'s>,
}

impl Entry<'_> {
    pub fn is_current(&self) -> bool {
        self.state & (REPLACED | GONE) == 0
    }

    /// Whether it has come or gone since the last commit.
    pub fn is_changed(&self) -> bool {
        self.state & (FRESH | REPLACED) != 0
    }

    /// Whether the call in hand has written or marked it.
    pub fn is_marked(&self) -> bool {
        self.state & (MARKED | NEW) != 0
    }

    pub fn is_just_gone(&self) -> bool {
        self.state & GONE != 0
    }
}

/// Reads a number that the store has written itself. Every look-up passes over the headers before its
/// thing, and postcard's reader, with its checks, takes a firmware several times as long.
#[inline(always)]
fn split_varint(mut bytes: &[u8]) -> Option<(u32, &[u8])> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f).wrapping_shl(shift);
        if byte < 0x80 {
            return Some((number, bytes));
        }
        shift += 7;
    }
}

/// The entries, and the numbers that the call in hand has noted.
#[derive(Clone, Copy)]
pub(super) struct View<'s> {
    entries: &'s [u8],
    notes: &'s [u8],
}

impl<'s> View<'s> {
    #[inline]
    pub fn entry_at(self, at: usize) -> Option<Entry<'s>> {
        let (&[state, kind], rest) = self.entries.get(at..)?.split_first_chunk()?;
        let (id, rest) = split_varint(rest)?;
        let (length, rest) = split_varint(rest)?;
        let (fields, rest) = rest.split_at_checked(length as usize)?;
        let end = self.entries.len() - rest.len();
        Some(Entry { at, end, id, kind, state, record: Record(fields) })
    }

    pub fn versions(self) -> impl Iterator<Item = Entry<'s>> + Clone {
        core::iter::successors(self.entry_at(0), move |entry| self.entry_at(entry.end))
    }

    /// The things of one kind that exist.
    pub fn things(self, kind: u8) -> Things<'s> {
        Things { view: self, at: 0, kind }
    }

    #[inline(never)]
    pub fn get(self, id: Id) -> Option<Entry<'s>> {
        self.versions()
            .take_while(|entry| entry.id <= id)
            .find(|one| one.id == id && one.is_current())
    }

    /// Whether it is the last version of a thing that no longer exists.
    pub fn is_removed(self, entry: &Entry) -> bool {
        !entry.is_current() && self.entry_at(entry.end).is_none_or(|next| next.id != entry.id)
    }

    pub fn note(self, nth: usize) -> Option<Id> {
        self.notes.get(4 * nth..)?.first_chunk().copied().map(u32::from_le_bytes)
    }
}

#[derive(Clone)]
pub(super) struct Things<'s> {
    view: View<'s>,
    at: usize,
    kind: u8,
}

impl<'s> Iterator for Things<'s> {
    type Item = Entry<'s>;

    #[inline(never)]
    fn next(&mut self) -> Option<Entry<'s>> {
        loop {
            let entry = self.view.entry_at(self.at)?;
            self.at = entry.end;
            if entry.kind == self.kind && entry.is_current() {
                return Some(entry);
            }
        }
    }
}

/// What becomes of the edits of a call, or of all since the last commit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Keep,
    Undo,
    Commit,
    Rollback,
}

pub(super) struct Store<'a> {
    bytes: &'a mut [u8],
    used: usize,
    /// The notes begin here, and go to the end.
    notes_at: usize,
    pub counts: Counts,
}

pub(super) type Fields<'f> = &'f dyn Fn(&mut Pen, View) -> Result<(), Cause>;

impl<'a> Store<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { notes_at: bytes.len(), bytes, used: 0, counts: Counts::default() }
    }

    pub fn view(&self) -> View<'_> {
        View { entries: &self.bytes[..self.used], notes: &self.bytes[self.notes_at..] }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    fn full(&self) -> Error {
        Error::TooMany { what: "bytes", limit: self.bytes.len() as u32 }
    }

    pub fn copy_from(&mut self, other: &Store) -> Result<(), Error> {
        let full = self.full();
        self.bytes.get_mut(..other.used).ok_or(full)?.copy_from_slice(other.view().entries);
        (self.used, self.counts) = (other.used, other.counts);
        Ok(())
    }

    /// Makes room for notes, until the next [`Self::settle`].
    pub fn reserve_notes(&mut self, count: usize) -> Result<(), Error> {
        let at = self.bytes.len().checked_sub(count.saturating_mul(4));
        self.notes_at = at.filter(|&at| at >= self.used).ok_or(self.full())?;
        Ok(())
    }

    pub fn set_note(&mut self, nth: usize, id: Id) {
        self.bytes[self.notes_at + 4 * nth..][..4].copy_from_slice(&id.to_le_bytes());
    }

    pub fn mark(&mut self, at: usize) {
        self.bytes[at] |= MARKED;
    }

    pub fn retire(&mut self, at: usize) {
        let view = View { entries: self.bytes, notes: &[] };
        if let Some(entry) = view.entry_at(at) {
            self.counts.add(entry.kind, entry.record, -1);
            self.bytes[at] |= GONE;
        }
    }

    /// Gives a thing the record that `fields` writes, if that passes `check`.
    pub fn put(
        &mut self,
        (id, kind): (Id, u8),
        fields: Fields,
        check: fn(u8, Record) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let full = self.full();
        let (front, notes) = self.bytes.split_at_mut(self.notes_at);
        let (entries, free) = front.split_at_mut(self.used);
        let (view, mut pen) = (View { entries, notes }, Pen::new(free));
        pen.put(&[NEW, kind]);
        pen.varint(id.into());
        pen.record(&mut |pen| fields(pen, view))?;
        let length = pen.finish().or(Err(full))?;
        let record = View { entries: free, notes }.entry_at(0).ok_or(Error::Malformed)?.record;
        let last = view.versions().take_while(|one| one.id <= id).last();
        let old = last.filter(|last| last.id == id && last.is_current());
        if old.is_some_and(|old| old.record.0 == record.0) {
            return Ok(());
        }
        check(kind, record)?;
        self.counts.add(kind, record, 1);
        let (old, place) = (old.map(|old| old.at), last.map_or(0, |last| last.end));
        old.into_iter().for_each(|at| self.retire(at));
        self.used += length;
        // Three reversals rotate it into its place, in a tenth of the flash that `rotate_right` takes.
        if place + length < self.used {
            let moved = &mut self.bytes[place..self.used];
            moved.reverse();
            let (new, rest) = moved.split_at_mut(length);
            [new, rest].into_iter().for_each(<[u8]>::reverse);
        }
        Ok(())
    }

    /// Drops the versions that are no longer wanted, and forgets the marks and the notes.
    pub fn settle(&mut self, ending: Ending) {
        let (mut at, mut kept) = (0, 0);
        while let Some(Entry { state, end, .. }) = self.view().entry_at(at) {
            let has = |bits: u8| state & bits != 0;
            let next = match ending {
                Ending::Keep if has(GONE) => (!has(NEW | FRESH)).then_some(REPLACED),
                Ending::Keep if has(NEW) => Some(FRESH),
                Ending::Keep | Ending::Undo => (!has(NEW)).then_some(state & (FRESH | REPLACED)),
                Ending::Commit => (!has(REPLACED)).then_some(0),
                Ending::Rollback => (!has(NEW | FRESH)).then_some(0),
            };
            if let Some(state) = next {
                self.bytes[at] = state;
                if kept < at {
                    self.bytes.copy_within(at..end, kept);
                }
                kept += end - at;
            }
            at = end;
        }
        (self.used, self.notes_at) = (kept, self.bytes.len());
        if matches!(ending, Ending::Undo | Ending::Rollback) {
            let mut counts = Counts::default();
            let current = self.view().versions().filter(Entry::is_current);
            current.for_each(|entry| counts.add(entry.kind, entry.record, 1));
            self.counts = counts;
        }
    }
}
