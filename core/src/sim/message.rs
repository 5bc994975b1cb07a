//! Messages, the pool that holds them, and queues of them.

use bytemuck::{Pod, Zeroable};
use core::ops::{Index, IndexMut};

pub(super) const NO_MESSAGE: u32 = u32::MAX;

/// The source messages that one message descends from. Times are nanoseconds, and all but
/// `sample` are means over them.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lineage {
    /// How many there are. Zero for a control message.
    pub weight: f64,
    pub born: u64,
    /// When one of them, picked at random, was born.
    pub sample: u64,
    pub running: f32,
    pub wire: f32,
    pub window: f32,
    pub join: f32,
}

impl Lineage {
    #[inline]
    pub fn is_data(&self) -> bool {
        self.weight.to_bits() != 0
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Message {
    pub lineage: Lineage,
    /// When its last bit gets to the next link, or has got to its receiver. For several messages that
    /// have been merged, the mean.
    pub arrival: u64,
    pub next: u32,
    /// How many data messages its receiver has put into it.
    pub tally: u32,
    pub receiver: u16,
    pub from_node: u16,
    pub course: Course,
}

/// A message's stream in the high bits, and in the low ones how many links it has passed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Course(u32);

impl Course {
    /// The stage of a message whose next link is the receiver's downlink. No route has so many links.
    pub const AT_DOWNLINK: u32 = (1 << Self::STAGE_BITS) - 1;
    /// This leaves 20 bits, for the million streams that a problem may have.
    const STAGE_BITS: u32 = 12;

    #[inline]
    pub fn stream(self) -> u32 {
        self.0 >> Self::STAGE_BITS
    }

    #[inline]
    pub fn stage(self) -> u32 {
        self.0 & Self::AT_DOWNLINK
    }

    #[inline]
    pub fn set_stage(&mut self, stage: u32) {
        self.0 = self.0 & !Self::AT_DOWNLINK | stage;
    }
}

/// Slot 0 is a scrap slot that is handed out when no other is left. That keeps a check out of every
/// caller: the run is abandoned right after the event in hand.
#[derive(Default)]
pub(super) struct Pool<'a> {
    slots: &'a mut [Message],
    used: usize,
    free: u32,
    exhausted: bool,
}

impl<'a> Pool<'a> {
    pub fn new(slots: &'a mut [Message]) -> Self {
        Self { slots, ..Self::default() }
    }

    pub fn clear(&mut self) {
        (self.used, self.free, self.exhausted) = (1, NO_MESSAGE, false);
    }

    /// Nothing, for [`NO_MESSAGE`].
    pub fn get(&self, slot: u32) -> Option<&Message> {
        self.slots.get(slot as usize)
    }

    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.exhausted
    }

    #[inline]
    pub fn add(&mut self, lineage: Lineage, receiver: usize, stream: u32) -> u32 {
        let slot = if self.free != NO_MESSAGE {
            let slot = self.free;
            self.free = self[slot].next;
            slot
        } else if self.used < self.slots.len() {
            self.used += 1;
            self.used as u32 - 1
        } else {
            self.exhausted = true;
            0
        };
        self[slot] = Message {
            lineage,
            arrival: 0,
            next: NO_MESSAGE,
            tally: 0,
            receiver: receiver as u16,
            from_node: 0,
            course: Course(stream << Course::STAGE_BITS),
        };
        slot
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        self[slot].next = self.free;
        self.free = slot;
    }
}

impl Index<u32> for Pool<'_> {
    type Output = Message;

    #[inline]
    fn index(&self, slot: u32) -> &Message {
        &self.slots[slot as usize]
    }
}

impl IndexMut<u32> for Pool<'_> {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut Message {
        &mut self.slots[slot as usize]
    }
}

/// A queue linked through [`Message::next`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Fifo {
    head: u32,
    tail: u32,
}

impl Fifo {
    pub const EMPTY: Self = Self { head: NO_MESSAGE, tail: NO_MESSAGE };

    #[inline]
    pub fn push(&mut self, pool: &mut Pool, slot: u32) {
        pool[slot].next = NO_MESSAGE;
        if self.head == NO_MESSAGE {
            self.head = slot;
        } else {
            pool[self.tail].next = slot;
        }
        self.tail = slot;
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        Some(self.head).filter(|&head| head != NO_MESSAGE)
    }

    #[inline]
    pub fn pop(&mut self, pool: &Pool) -> Option<u32> {
        let slot = self.first()?;
        self.head = pool[slot].next;
        Some(slot)
    }
}
