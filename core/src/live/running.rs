//! Where the replicas run now. That is a fact and no edit, so no rollback undoes it.

use super::Id;
use crate::Error;
use crate::features::{FLEETS, Kept};
use bytemuck::{Pod, Zeroable};

/// One replica.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    pub operator: Id,
    pub node: Id,
    standby: [Id; FLEETS.room(1)],
}

impl Row {
    pub fn standby(&self) -> Id {
        self.standby.first().copied().unwrap_or(super::NOTHING)
    }
}

/// The first `count` rows are in use, in order of operator.
pub(super) struct Running<'a> {
    rows: &'a mut [Row],
    count: usize,
}

impl<'a> Running<'a> {
    pub fn new(rows: &'a mut [Row]) -> Self {
        Self { rows, count: 0 }
    }

    pub fn all(&self) -> &[Row] {
        &self.rows[..self.count]
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Checks that there is room for so many replicas in all.
    pub fn check_room(&self, count: usize) -> Result<(), Error> {
        let full = Error::TooMany { what: "running replicas", limit: self.rows.len() as u32 };
        if count > self.rows.len() { Err(full) } else { Ok(()) }
    }

    #[inline(never)]
    fn range_of(&self, operator: Id) -> core::ops::Range<usize> {
        let start = self.all().partition_point(|row| row.operator < operator);
        start..start + self.all()[start..].iter().take_while(|row| row.operator == operator).count()
    }

    pub fn of(&self, operator: Id) -> &[Row] {
        &self.rows[self.range_of(operator)]
    }

    /// Gives an operator `count` replicas. `next` says the node and the standby of each in turn.
    pub fn set(
        &mut self,
        operator: Id,
        count: usize,
        next: &mut dyn FnMut() -> [Id; 2],
    ) -> Result<(), Error> {
        let old = self.range_of(operator);
        let total = self.count - old.len() + count;
        self.check_room(total)?;
        self.rows.copy_within(old.end..self.count, old.start + count);
        for row in &mut self.rows[old.start..][..count] {
            let [node, standby] = next();
            *row = Row { operator, node, standby: Kept::keep(standby) };
        }
        self.count = total;
        Ok(())
    }

    /// Forgets the replicas of all but some operators, which come in order of id.
    pub fn retain(&mut self, operators: impl Iterator<Item = Id>) {
        let (mut operators, mut kept) = (operators.peekable(), 0);
        for at in 0..self.count {
            let row = self.rows[at];
            while operators.next_if(|&id| id < row.operator).is_some() {}
            if operators.peek() == Some(&row.operator) {
                self.rows[kept] = row;
                kept += 1;
            }
        }
        self.count = kept;
    }

    pub fn copy_from(&mut self, other: &Running) -> Result<(), Error> {
        self.check_room(other.count)?;
        self.rows[..other.count].copy_from_slice(other.all());
        self.count = other.count;
        Ok(())
    }
}
