//! The cluster: nodes, sites, links, and the room on each.
//!
//! Everything that can be overloaded is a *resource* with an index into one flat table: five for
//! each node, then three for each site, then one for each direction of a link.

use super::routes::Route;
use super::sizes::{MAX_LINKED_SITES, Sizes};
use crate::arena::Arena;
use crate::features::{REPLICAS, TABLES};
use crate::fixed::{self, UNLIMITED};
use crate::spec::{self, Ends};
use crate::{Error, Item, NodeId, SiteId};
use bytemuck::{Pod, Zeroable};

pub(crate) const CPU: usize = 0;
pub(crate) const UPLINK: usize = 1;
pub(crate) const DOWNLINK: usize = 2;
pub(crate) const MEMORY: usize = 3;
pub(crate) const SLOTS: usize = 4;
pub(crate) const PER_NODE: usize = 5;

pub(crate) const SITE_IN: usize = 0;
pub(crate) const SITE_OUT: usize = 1;
pub(crate) const MEDIUM: usize = 2;
pub(crate) const PER_SITE: usize = 3;

pub(crate) const IN: usize = 0;
pub(crate) const OUT: usize = 1;

pub(crate) const NO_SITE: u16 = u16::MAX;
/// Link ends number nodes from zero and sites from here.
const FIRST_SITE_END: u32 = 1 << 16;
const IMPLIED: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Access {
    pub latency: u64,
    pub inverse_speed: u64,
}

/// It is packed, because `EDGEDAG_WORKSPACE_SIZE` has no room for padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Node {
    /// Its downlink at [`IN`] and its uplink at [`OUT`].
    pub access: [Access; 2],
    pub inverse_mips: u64,
    pub tags: u64,
    pub cores: u16,
    pub site: u16,
}

impl Node {
    #[inline]
    pub fn offers(&self, tags: u64) -> bool {
        self.tags & tags == tags
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Site {
    pub inverse_speed: [u64; PER_SITE],
    pub first_member: u32,
    pub members: u32,
}

/// One direction of a link.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hop {
    pub latency: u64,
    pub inverse_speed: u64,
    from: u32,
    to: u32,
    /// Which added link gave it, or [`IMPLIED`] for the reverse of one.
    given_as: u32,
    /// 1 if a chain of links may take it.
    pub(super) transit: u32,
}

impl Hop {
    pub fn ends(&self) -> Ends {
        if self.from < FIRST_SITE_END {
            Ends::Nodes(NodeId(self.from), NodeId(self.to))
        } else {
            Ends::Sites(SiteId(self.from - FIRST_SITE_END), SiteId(self.to - FIRST_SITE_END))
        }
    }

    pub fn to_site(self) -> usize {
        (self.to - FIRST_SITE_END) as usize
    }
}

pub(super) type SavedLink = [Option<(usize, Hop, i64)>; 2];

#[derive(Default)]
pub(crate) struct Network<'a> {
    pub nodes: &'a mut [Node],
    /// Nodes of one class have the same ways to all others, but for their access links' latencies.
    /// It is empty in a build that has no use for that.
    pub classes: &'a mut [u16],
    /// The nodes that have a site, in order of site.
    pub(super) members: &'a mut [u16],
    pub sites: &'a mut [Site],
    pub hops: &'a mut [Hop],
    /// Open addressing from a pair of ends to its hop's index plus one.
    hop_index: &'a mut [u32],
    /// One entry for each ordered pair of sites, or none if no sites are linked.
    pub(super) routes: &'a mut [Route],
    pub capacity: &'a mut [i64],
    pub first_site_resource: usize,
    pub first_hop_resource: usize,
    pub hop: u64,
    pub local_hop: u64,
    pub class_count: u16,
    pub(super) has_node_links: bool,
    pub(super) has_site_links: bool,
    pub(super) has_site_limits: bool,
    /// Whether any link or site limits traffic.
    pub(super) has_shared_limits: bool,
}

/// Each of those flags is known to be false in a build without links.
macro_rules! link_flags {
    ($($name:ident),*) => {
        impl Network<'_> {
            $(#[inline(always)]
            pub fn $name(&self) -> bool {
                crate::features::LINKS.is_on && self.$name
            })*
        }
    };
}

link_flags!(has_node_links, has_site_links, has_site_limits, has_shared_limits);

impl<'a> Network<'a> {
    pub(super) fn carve(arena: &mut Arena<'a>, sizes: &Sizes) -> Self {
        let (nodes, sites) = (sizes.nodes as usize, sizes.sites as usize);
        let hops = 2 * sizes.links as usize;
        let first_site_resource = nodes * PER_NODE;
        let first_hop_resource = first_site_resource + sites * PER_SITE;
        let capacity = arena.take(first_hop_resource + hops);
        capacity.fill(UNLIMITED);
        Self {
            nodes: arena.take(nodes),
            classes: arena.take(if REPLICAS.is_on || TABLES.is_on { nodes } else { 0 }),
            members: arena.take(if sites > 0 { nodes } else { 0 }),
            sites: arena.take(sites),
            hops: arena.take(hops),
            hop_index: arena.take(if hops == 0 { 0 } else { (2 * hops).next_power_of_two() }),
            routes: arena.take(if hops == 0 || sizes.sites > MAX_LINKED_SITES {
                0
            } else {
                sites * sites
            }),
            capacity,
            first_site_resource,
            first_hop_resource,
            hop: 0,
            local_hop: 0,
            class_count: 0,
            has_node_links: false,
            has_site_links: false,
            has_site_limits: false,
            has_shared_limits: false,
        }
    }

    /// The same tables, lent out.
    pub(super) fn reborrow(&mut self) -> Network<'_> {
        Network {
            nodes: self.nodes,
            classes: self.classes,
            members: self.members,
            sites: self.sites,
            hops: self.hops,
            hop_index: self.hop_index,
            routes: self.routes,
            capacity: self.capacity,
            ..*self
        }
    }

    pub(super) fn copy<'m>(&self, arena: &mut Arena<'m>) -> Network<'m> {
        Network {
            nodes: arena.copy(self.nodes),
            classes: arena.copy(self.classes),
            members: arena.copy(self.members),
            sites: arena.copy(self.sites),
            hops: arena.copy(self.hops),
            hop_index: arena.copy(self.hop_index),
            routes: arena.copy(self.routes),
            capacity: arena.copy(self.capacity),
            ..*self
        }
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// The `nth` node of a site.
    #[inline]
    pub fn member(&self, site: &Site, nth: usize) -> NodeId {
        NodeId(self.members[site.first_member as usize + nth].into())
    }

    pub fn check_node(&self, id: NodeId) -> Result<(), Error> {
        self.nodes.get(id.index()).map(drop).ok_or(Error::Unknown(Item::Node(id)))
    }

    pub fn check_site(&self, id: SiteId) -> Result<(), Error> {
        self.sites.get(id.index()).map(drop).ok_or(Error::Unknown(Item::Site(id)))
    }

    pub(super) fn write_node(&mut self, id: NodeId, node: &spec::Node) -> Result<(), Error> {
        node.check(Item::Node(id))?;
        node.site.map_or(Ok(()), |site| self.check_site(site))?;
        let access = |ms, mbps| Access {
            latency: fixed::picos(ms),
            inverse_speed: fixed::inverse_speed(mbps),
        };
        let record = Node {
            access: [
                access(node.latency_in_ms, node.bandwidth_in_mbps),
                access(node.latency_out_ms, node.bandwidth_out_mbps),
            ],
            inverse_mips: fixed::inverse_speed(node.mips),
            tags: node.tags,
            cores: node.cores as u16,
            site: node.site.map_or(NO_SITE, |site| site.0 as u16),
        };
        let mut capacity = [0; PER_NODE];
        capacity[CPU] = fixed::capacity(node.mips * f64::from(node.cores), node.used_mips);
        capacity[UPLINK] = fixed::capacity(node.bandwidth_out_mbps, node.used_out_mbps);
        capacity[DOWNLINK] = fixed::capacity(node.bandwidth_in_mbps, node.used_in_mbps);
        capacity[MEMORY] = fixed::capacity(node.memory_mb, node.used_memory_mb);
        capacity[SLOTS] =
            node.max_operators.map_or(UNLIMITED, |most| i64::from(most) * fixed::UNIT);
        self.restore_node(id, (record, capacity));
        Ok(())
    }

    pub(super) fn save_node(&self, id: NodeId) -> (Node, [i64; PER_NODE]) {
        (*self.node(id), core::array::from_fn(|kind| self.capacity[id.index() * PER_NODE + kind]))
    }

    pub(super) fn restore_node(&mut self, id: NodeId, (node, capacity): (Node, [i64; PER_NODE])) {
        self.nodes[id.index()] = node;
        self.capacity[id.index() * PER_NODE..][..PER_NODE].copy_from_slice(&capacity);
    }

    #[inline]
    pub fn site_resource(&self, site: usize, kind: usize) -> usize {
        self.first_site_resource + site * PER_SITE + kind
    }

    pub(super) fn write_site(&mut self, id: SiteId, site: &spec::Site) -> Result<(), Error> {
        site.check(Item::Site(id))?;
        let speeds = [site.bandwidth_in_mbps, site.bandwidth_out_mbps, site.medium_mbps];
        self.restore_site(
            id,
            (
                speeds.map(fixed::inverse_speed),
                speeds.map(|mbps| fixed::capacity(mbps, site.used_mbps)),
            ),
        );
        Ok(())
    }

    pub(super) fn save_site(&self, id: SiteId) -> ([u64; PER_SITE], [i64; PER_SITE]) {
        let capacity =
            core::array::from_fn(|kind| self.capacity[self.site_resource(id.index(), kind)]);
        (self.sites[id.index()].inverse_speed, capacity)
    }

    pub(super) fn restore_site(&mut self, id: SiteId, saved: ([u64; PER_SITE], [i64; PER_SITE])) {
        let first = self.site_resource(id.index(), 0);
        self.sites[id.index()].inverse_speed = saved.0;
        self.capacity[first..][..PER_SITE].copy_from_slice(&saved.1);
    }

    /// Where the pair's entry is in `hop_index`, or would go.
    #[inline]
    fn slot_of(&self, from: u32, to: u32) -> usize {
        let mask = self.hop_index.len() - 1;
        // Odd multipliers: a problem that lists all pairs gets a table without collisions.
        let pair = from.wrapping_mul((self.first_site_resource / PER_NODE) as u32 | 1);
        let mut slot = pair.wrapping_add(to).wrapping_mul(0x9e37_79b1) as usize & mask;
        while let Some(index) = self.hop_index[slot].checked_sub(1) {
            let hop = &self.hops[index as usize];
            if (hop.from, hop.to) == (from, to) {
                break;
            }
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline]
    fn find(&self, from: u32, to: u32) -> Option<usize> {
        (self.hop_index[self.slot_of(from, to)] as usize).checked_sub(1)
    }

    #[inline]
    pub fn node_hop(&self, from: NodeId, to: NodeId) -> Option<usize> {
        if self.has_node_links() { self.find(from.0, to.0) } else { None }
    }

    fn end_numbers(ends: Ends) -> (u32, u32) {
        match ends {
            Ends::Nodes(from, to) => (from.0, to.0),
            Ends::Sites(from, to) => (from.0 + FIRST_SITE_END, to.0 + FIRST_SITE_END),
        }
    }

    /// Records both directions of a link whose ends exist. `used` counts the hops so far.
    pub(super) fn add_link(
        &mut self,
        number: u32,
        link: &spec::Link,
        used: &mut usize,
    ) -> Result<(), Error> {
        link.check(Item::Link(number))?;
        let (from, to) = Self::end_numbers(link.ends);
        if self.find(from, to).is_some_and(|hop| self.hops[hop].given_as != IMPLIED) {
            return Err(Error::DuplicateLink(number));
        }
        for (from, to) in [(from, to), (to, from)] {
            let slot = self.slot_of(from, to);
            if self.hop_index[slot] == 0 {
                self.hops[*used] = Hop { from, to, given_as: IMPLIED, ..Hop::zeroed() };
                *used += 1;
                self.hop_index[slot] = *used as u32;
            }
        }
        if let Some(hop) = self.find(from, to) {
            self.hops[hop].given_as = number;
        }
        self.update_link(link).map(drop)
    }

    /// The hop between two ends, and its reverse unless both were given on their own.
    pub fn hops_of(&self, ends: Ends) -> Result<[Option<usize>; 2], Error> {
        match ends {
            Ends::Nodes(from, to) => self.check_node(from).and(self.check_node(to))?,
            Ends::Sites(from, to) => self.check_site(from).and(self.check_site(to))?,
        }
        let (from, to) = Self::end_numbers(ends);
        let hop = if self.hops.is_empty() { None } else { self.find(from, to) };
        let hop = hop.ok_or(Error::Unknown(Item::Link(u32::MAX)))?;
        let shared =
            |&back: &usize| [hop, back].iter().any(|&one| self.hops[one].given_as == IMPLIED);
        Ok([Some(hop), self.find(to, from).filter(|_| from != to).filter(shared)])
    }

    /// Returns what the hops held before.
    pub(super) fn update_link(&mut self, link: &spec::Link) -> Result<SavedLink, Error> {
        let hops = self.hops_of(link.ends)?;
        link.check(Item::Link(hops[0].map_or(0, |hop| self.hops[hop].given_as)))?;
        Ok(hops.map(|index| {
            let index = index?;
            let (hop, capacity) =
                (&mut self.hops[index], &mut self.capacity[self.first_hop_resource + index]);
            let saved = (index, *hop, *capacity);
            (hop.latency, hop.transit) = (fixed::picos(link.latency_ms), link.transit.into());
            hop.inverse_speed = fixed::inverse_speed(link.bandwidth_mbps);
            *capacity = fixed::capacity(link.bandwidth_mbps, link.used_mbps);
            Some(saved)
        }))
    }

    pub(super) fn restore_link(&mut self, saved: SavedLink) {
        for (index, hop, capacity) in saved.into_iter().flatten() {
            self.hops[index] = hop;
            self.capacity[self.first_hop_resource + index] = capacity;
        }
    }
}
