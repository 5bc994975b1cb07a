//! The live scheduler's structs and constants.

use crate::boundary::{Growable, Outcome};
use crate::convert::{flag, given};
use crate::inputs::growable;
use bytemuck::{Pod, Zeroable};
use core::ffi::c_char;
use edgedag_core::live::{self, Capacity};

/// Names a thing for as long as it exists. No id is given out twice, also not after a rollback.
pub type edgedag_id = u32;

/// The thing whose keys say what each search is asked, such as "goal" and "max_moves".
pub const EDGEDAG_SETTINGS: edgedag_id = 1;
/// The thing whose keys are the stream engine's overheads, such as "hop_ms".
pub const EDGEDAG_RUNTIME: edgedag_id = 2;
const _: () = assert!(EDGEDAG_SETTINGS == live::SETTINGS_ID && EDGEDAG_RUNTIME == live::RUNTIME_ID);

/// Kind: something that nodes offer and operators ask for, under their key "tags". At most 64.
pub const EDGEDAG_KIND_TAG: u32 = 1;
/// Kind: a site.
pub const EDGEDAG_KIND_SITE: u32 = 2;
/// Kind: a node.
pub const EDGEDAG_KIND_NODE: u32 = 3;
/// Kind: a link, which connects two nodes or two sites.
pub const EDGEDAG_KIND_LINK: u32 = 4;
/// Kind: an operator.
pub const EDGEDAG_KIND_OPERATOR: u32 = 5;
/// Kind: a stream, which connects two operators.
pub const EDGEDAG_KIND_STREAM: u32 = 6;
/// Kind: a counted resource.
pub const EDGEDAG_KIND_RESOURCE: u32 = 10;
/// Kind: connects a node to a resource, of which it has "amount".
pub const EDGEDAG_KIND_OFFER: u32 = 11;
/// Kind: connects an operator to a tag, on whose nodes it runs "factor" times as fast.
pub const EDGEDAG_KIND_SPEEDUP: u32 = 12;
/// Kind: connects an operator to a resource, of which each replica takes "amount".
pub const EDGEDAG_KIND_TAKE: u32 = 13;
/// Kind: an application.
pub const EDGEDAG_KIND_APPLICATION: u32 = 14;
/// Kind: a scenario.
pub const EDGEDAG_KIND_SCENARIO: u32 = 15;
/// Kind: connects a scenario to a source, whose rate is multiplied by "factor".
pub const EDGEDAG_KIND_RATE_FACTOR: u32 = 16;
/// Kind: the same for the speed of a node's cores.
pub const EDGEDAG_KIND_SPEED_FACTOR: u32 = 17;
/// Kind: the same for the speeds of a node's uplink and downlink.
pub const EDGEDAG_KIND_ACCESS_FACTOR: u32 = 18;
/// Kind: the same for the speed of a link.
pub const EDGEDAG_KIND_LINK_FACTOR: u32 = 19;

/// Encode: the problem, with the settings and what runs. Applying it restores all of that.
pub const EDGEDAG_ENCODE_PROBLEM: u32 = 0;
/// Encode: the edits since the last commit, for another scheduler to apply.
pub const EDGEDAG_ENCODE_CHANGE: u32 = 1;
/// Encode: the plan that was found.
pub const EDGEDAG_ENCODE_PLAN: u32 = 2;
/// Encode: the same, with only the operators that move.
pub const EDGEDAG_ENCODE_MOVES: u32 = 3;

/// The most that a live scheduler holds at once. A field that is 0 leaves no room, but for `bytes`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct edgedag_capacity {
    /// `sizeof(edgedag_capacity)`.
    pub size: u32,
    /// Nodes.
    pub nodes: u32,
    /// Sites.
    pub sites: u32,
    /// Links.
    pub links: u32,
    /// Operators.
    pub operators: u32,
    /// Replicas beyond the first of each operator.
    pub extra_replicas: u32,
    /// Streams.
    pub streams: u32,
    /// Pairs of an operator and a node that it is pinned to.
    pub pins: u32,
    /// Operators that "together" and "apart" name, and streams with "same_worker".
    pub rules: u32,
    /// Counted resources, at most 64.
    pub resources: u32,
    /// Applications.
    pub applications: u32,
    /// Scenarios, at most 32.
    pub scenarios: u32,
    /// The factors of all scenarios.
    pub factors: u32,
    /// Simulated messages in flight or queued at once. Only a percentile as the goal needs any.
    pub messages: u32,
    /// 1 for tables of every replica on every node. Searches then take longer to start, but can prove
    /// a plan best or a problem infeasible, and do better with many replicas.
    pub tables: u32,
    /// For the names and the keys of all things, and for their old values until a commit. Each thing takes
    /// its record as postcard has it, and 3 more, or up to 7 as ids grow. While bytes are applied, each
    /// link or named thing in them takes 4 more. The default is ample for the other fields.
    pub bytes: u32,
}

/// What would mend a broken limit.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct edgedag_advice {
    /// `sizeof(edgedag_advice)`.
    pub size: u32,
    /// 0.
    pub reserved: u32,
    /// No plan needs less. It is 0 if nothing is known.
    pub lower_bound: f64,
    /// The limit at which this plan would hold, or for a saturated operator, the replicas that it takes.
    /// It is infinite if nothing is known.
    pub nearest: f64,
}

/// One key of one thing that is part of a conflict.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct edgedag_limit {
    /// `sizeof(edgedag_limit)`.
    pub size: u32,
    /// Whose key it is.
    pub thing: edgedag_id,
    /// For "max_moves", the fewest with which a plan was found. Otherwise it is infinite.
    pub nearest: f64,
    /// Its name, terminated.
    pub key: [c_char; 40],
}

growable!(edgedag_capacity = 64, edgedag_advice = 24, edgedag_limit = 56);

impl edgedag_capacity {
    fn default_bytes(&self) -> u32 {
        let sum = |counts: &[u32]| counts.iter().map(|&count| u64::from(count)).sum::<u64>();
        let named = sum(&[
            self.nodes,
            self.sites,
            self.operators,
            self.resources,
            self.applications,
            self.scenarios,
        ]);
        let bytes = 4096
            + 256 * named
            + 128 * sum(&[self.links, self.streams, self.factors])
            + 16 * sum(&[self.pins, self.rules])
            + 64 * u64::from(self.resources) * sum(&[self.nodes, self.operators]);
        bytes.min(1 << 30) as u32
    }

    pub(super) fn convert(&self) -> Outcome<Capacity> {
        let capacity = Capacity {
            nodes: self.nodes,
            sites: self.sites,
            links: self.links,
            operators: self.operators,
            extra_replicas: self.extra_replicas,
            streams: self.streams,
            pins: self.pins,
            rules: self.rules,
            resources: self.resources,
            applications: self.applications,
            scenarios: self.scenarios,
            factors: self.factors,
            messages: self.messages,
            bytes: self.bytes,
            has_tables: flag(self.tables)?,
        };
        capacity.check()?;
        Ok(Capacity {
            bytes: given(self.bytes).unwrap_or_else(|| self.default_bytes()),
            ..capacity
        })
    }

    pub(super) fn of(capacity: &Capacity) -> Self {
        Self {
            size: 0,
            nodes: capacity.nodes,
            sites: capacity.sites,
            links: capacity.links,
            operators: capacity.operators,
            extra_replicas: capacity.extra_replicas,
            streams: capacity.streams,
            pins: capacity.pins,
            rules: capacity.rules,
            resources: capacity.resources,
            applications: capacity.applications,
            scenarios: capacity.scenarios,
            factors: capacity.factors,
            messages: capacity.messages,
            tables: capacity.has_tables.into(),
            bytes: capacity.bytes,
        }
    }
}
