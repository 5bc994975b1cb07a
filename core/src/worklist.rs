//! A first-in, first-out queue of small integers in which each is present at most once.

use crate::arena::Arena;

const ABSENT: u32 = 0;
const LAST: u32 = u32::MAX;

/// Links are stored plus one, so zeroed memory is an empty list.
pub(crate) struct Worklist<'a> {
    next: &'a mut [u32],
    head: u32,
    tail: usize,
}

impl<'a> Worklist<'a> {
    pub fn carve(arena: &mut Arena<'a>, capacity: usize) -> Self {
        Self { next: arena.take(capacity), head: LAST, tail: 0 }
    }

    #[inline]
    pub fn push(&mut self, item: usize) {
        if self.next[item] != ABSENT {
            return;
        }
        self.next[item] = LAST;
        if self.head == LAST {
            self.head = item as u32 + 1;
        } else {
            self.next[self.tail] = item as u32 + 1;
        }
        self.tail = item;
    }

    /// Like [`Self::push`], but a list that was given no memory stays empty.
    #[inline]
    pub fn push_if_kept(&mut self, item: usize) {
        if !self.next.is_empty() {
            self.push(item);
        }
    }

    pub fn contains(&self, item: usize) -> bool {
        self.next[item] != ABSENT
    }

    /// The item that was pushed after one that is present.
    pub fn after(&self, item: usize) -> Option<usize> {
        Some(self.next[item]).filter(|&next| next != LAST).map(|next| next as usize - 1)
    }

    /// The items, in their order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let first = (self.head != LAST).then(|| self.head as usize - 1);
        core::iter::successors(first, |&item| self.after(item))
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        if self.head == LAST {
            return None;
        }
        let item = self.head as usize - 1;
        self.head = core::mem::replace(&mut self.next[item], ABSENT);
        Some(item)
    }
}
