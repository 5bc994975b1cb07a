//! The most that a catalog may hold, and how much it does.

use super::kinds::{
    self, APPLICATION, FACTOR, LINK, NODE, OPERATOR, RESOURCE, SCENARIO, SITE, STREAM, TAG,
};
use super::store::MAX_HEADER;
use crate::model::{MAX_APPLICATIONS, MAX_RESOURCES, MAX_SCENARIOS};
use crate::wire::schema::{operators, streams};
use crate::wire::{Blob, Record, Value};
use crate::{Error, Sizes};

/// A node has one bit for each tag.
const MAX_TAGS: u32 = 64;

/// Room for so many of each thing. The fields mean what they do in C's `edgedag_capacity`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the C header has them")]
pub struct Capacity {
    pub nodes: u32,
    pub sites: u32,
    pub links: u32,
    pub operators: u32,
    pub extra_replicas: u32,
    pub streams: u32,
    pub pins: u32,
    pub rules: u32,
    pub resources: u32,
    pub applications: u32,
    pub scenarios: u32,
    pub factors: u32,
    pub messages: u32,
    pub bytes: u32,
    pub has_tables: bool,
}

// What is counted beside the things of each kind.
const EXTRA_REPLICAS: usize = kinds::SLOTS;
const PINS: usize = kinds::SLOTS + 1;
const RULES: usize = kinds::SLOTS + 2;

/// How many there are of each thing that is limited.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts([u32; kinds::SLOTS + 3]);

impl Counts {
    /// Counts a thing in if `sign` is 1, and out if it is -1.
    pub fn add(&mut self, kind: u8, record: Record, sign: i32) {
        // More than any limit, but too little for a sum to wrap round before it is checked.
        let mut post = |slot: usize, count: usize| {
            self.0[slot] = self.0[slot].wrapping_add_signed(sign * count.min(1 << 16) as i32)
        };
        post(kinds::slot(kind), 1);
        let length = |list: Value| list.list().map_or(0, Iterator::count);
        for (key, value) in record.fields() {
            match (kind, key) {
                (OPERATOR, operators::REPLICAS) => {
                    post(EXTRA_REPLICAS, value.whole().unwrap_or(1).saturating_sub(1) as usize)
                }
                (OPERATOR, operators::NODES) => post(PINS, length(value)),
                (OPERATOR, operators::TOGETHER | operators::APART) => post(RULES, length(value)),
                (STREAM, streams::SAME_WORKER) => post(RULES, 1),
                _ => {}
            }
        }
    }

    pub fn of(&self, kind: u8) -> u32 {
        self.0[kinds::slot(kind)]
    }
}

impl Capacity {
    /// The name of each limit on a count, what it counts, and the limit.
    fn limits(&mut self) -> [(&'static str, usize, &mut u32); 12] {
        [
            ("nodes", NODE.into(), &mut self.nodes),
            ("sites", SITE.into(), &mut self.sites),
            ("links", LINK.into(), &mut self.links),
            ("operators", OPERATOR.into(), &mut self.operators),
            ("extra_replicas", EXTRA_REPLICAS, &mut self.extra_replicas),
            ("streams", STREAM.into(), &mut self.streams),
            ("pins", PINS, &mut self.pins),
            ("rules", RULES, &mut self.rules),
            ("resources", RESOURCE.into(), &mut self.resources),
            ("applications", APPLICATION.into(), &mut self.applications),
            ("scenarios", SCENARIO.into(), &mut self.scenarios),
            ("factors", FACTOR.into(), &mut self.factors),
        ]
    }

    pub(super) fn check_room(mut self, counts: &Counts) -> Result<(), Error> {
        if counts.of(TAG) > MAX_TAGS {
            return Err(Error::TooMany { what: "tags", limit: MAX_TAGS });
        }
        for (what, slot, &mut limit) in self.limits() {
            if counts.0[slot] > limit {
                return Err(Error::TooMany { what, limit });
            }
        }
        Ok(())
    }

    /// Checks that the engine takes so much.
    pub fn check(&self) -> Result<(), Error> {
        let mut sizes = Sizes::new(self.nodes, self.operators, self.streams).with_pins(self.pins);
        (sizes.sites, sizes.links, sizes.extra_replicas) =
            (self.sites, self.links, self.extra_replicas);
        sizes.check()?;
        crate::features::TABLES.require(self.has_tables)?;
        for (what, count, limit) in [
            ("rules", self.rules, 1_000_000),
            ("resources", self.resources, MAX_RESOURCES),
            ("applications", self.applications, MAX_APPLICATIONS),
            ("scenarios", self.scenarios, MAX_SCENARIOS),
            ("factors", self.factors, 1_000_000),
            ("bytes", self.bytes, 1 << 30),
        ] {
            if count > limit {
                return Err(Error::TooMany { what, limit });
            }
        }
        Ok(())
    }

    /// Raises it to what a problem needs, with the bytes for replacing that by another like it.
    pub fn fit(&mut self, problem: &Blob) -> Result<(), Error> {
        problem.sizes()?.check()?;
        let (mut counts, mut bytes) = (Counts::default(), 1024u32);
        for section in kinds::ALL {
            for record in problem.records(*section) {
                counts.add(section.tag, record, 1);
                // An id can take five times the bytes of an index.
                let ids = record.fields().map(|(_, value)| value.list().map_or(1, Iterator::count));
                let length = MAX_HEADER + 4 + record.0.len() + 4 * ids.sum::<usize>();
                bytes = bytes.saturating_add((2 * length).try_into().unwrap_or(u32::MAX));
            }
        }
        self.bytes = self.bytes.max(bytes);
        for (_, slot, limit) in self.limits() {
            *limit = counts.0[slot].max(*limit);
        }
        Ok(())
    }
}
