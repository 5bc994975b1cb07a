//! Future events, as a binary heap in a total order: time, then kind, then subject.
//!
//! Its small functions are forced inline for speed, except in firmware, where flash is dearer.

use bytemuck::{Pod, Zeroable};

/// Of simultaneous events, a firing ends before the next message comes, and a message that comes
/// as its window closes is still in it.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A firing ends.
    Finish = 0,
    /// The head of a message reaches a link.
    Pass = 1,
    /// The whole of a message reaches its replica.
    Arrive = 2,
    /// A source makes a message.
    Tick = 3,
    /// A control stream sends.
    Upkeep = 4,
    /// A time window closes.
    Close = 5,
    /// A replica looks at how far event time has come.
    Watermark = 6,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Event {
    what: u64,
    time: u64,
}

impl Event {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn kind(self) -> Kind {
        match self.what >> 32 {
            0 => Kind::Finish,
            1 => Kind::Pass,
            2 => Kind::Arrive,
            3 => Kind::Tick,
            4 => Kind::Upkeep,
            6 if crate::model::dynamics::HAS_DYNAMICS => Kind::Watermark,
            _ => Kind::Close,
        }
    }

    /// A message, a replica or a stream, by kind.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn subject(self) -> u32 {
        self.what as u32
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn order(self) -> u128 {
        u128::from(self.time) << 64 | u128::from(self.what)
    }
}

/// It has a place for each clock and each message, and each has one event at most: it cannot fill.
#[derive(Default)]
pub(super) struct EventQueue<'a> {
    heap: &'a mut [Event],
    length: usize,
}

impl<'a> EventQueue<'a> {
    pub fn new(heap: &'a mut [Event]) -> Self {
        Self { heap, length: 0 }
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn next_time(&self) -> u64 {
        if self.length == 0 { u64::MAX } else { self.heap[0].time }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn push(&mut self, time: u64, kind: Kind, subject: u32) {
        self.length += 1;
        let event = Event {
            what: (kind as u64) << 32 | u64::from(subject),
            time: time.min(super::END_OF_TIME),
        };
        self.rise(self.length - 1, event);
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn rise(&mut self, mut at: usize, event: Event) {
        while at > 0 && event.order() < self.heap[(at - 1) / 2].order() {
            self.heap[at] = self.heap[(at - 1) / 2];
            at = (at - 1) / 2;
        }
        self.heap[at] = event;
    }

    /// Lets the hole sink to a leaf, which takes no unpredictable branch, and fills it from there.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn pop(&mut self) -> Event {
        let heap = &mut self.heap[..self.length];
        let (first, last) = (heap[0], heap[heap.len() - 1]);
        let mut hole = 0;
        while 2 * hole + 2 < heap.len() {
            let left = 2 * hole + 1;
            let child = left + usize::from(heap[left + 1].order() < heap[left].order());
            heap[hole] = heap[child];
            hole = child;
        }
        self.length -= 1;
        self.rise(hole, last);
        first
    }
}
