//! How many replicas of an operator are on a node, and how much of its traffic they handle.
//!
//! A table of every operator on every node would not fit, so the sums are cached, and counted anew
//! on a miss. A miss is dear only where a node holds many replicas, and then there are few sums to
//! keep. The sums are exact, so a hit and a miss give the same answer.

use super::moments::Moments;
use crate::NodeId;
use crate::eval::Evaluator;
use bytemuck::{Pod, Zeroable};

const NO_OPERATOR: u16 = u16::MAX;
/// Looking at this many replicas takes about as long as pricing one term.
const LOOKS_PER_TERM: usize = 16;

/// The replicas of one operator on one node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    /// The sums of the replicas' posted parts.
    pub parts: Moments,
    operator: u16,
    node: u16,
    pub replicas: u16,
    /// The replicas that get any data.
    pub active: u16,
    /// The replica with the highest number, which stands for the group in a loop over replicas.
    last: u32,
    /// One while all the replicas are known to be on the list of the unsettled.
    is_unsettled: u32,
}

impl Group {
    pub const VACANT: Self = Self {
        parts: Moments::ZERO,
        operator: NO_OPERATOR,
        node: 0,
        replicas: 0,
        active: 0,
        last: 0,
        is_unsettled: 0,
    };

    /// Whether `replica` stands for the group. Exactly one replica of each group does.
    #[inline]
    pub fn is_led_by(&self, replica: usize) -> bool {
        self.last == replica as u32
    }

    #[inline]
    fn is_of(&self, operator: u16, node: NodeId) -> bool {
        self.operator == operator && u32::from(self.node) == node.0
    }

    #[inline]
    fn add(&mut self, replica: usize, parts: &Moments, sign: i64) {
        self.parts.add(parts, sign);
        self.replicas = self.replicas.wrapping_add(sign as u16);
        self.active = self.active.wrapping_add(if parts.rate > 0 { sign as u16 } else { 0 });
        self.last = self.last.max(replica as u32);
    }
}

impl Evaluator<'_, '_> {
    #[inline]
    fn cache_line(&self, operator: u16, node: NodeId) -> usize {
        let key = node.0 * self.problem.graph.ops.len() as u32 + u32::from(operator);
        (key % self.wide.groups.len() as u32) as usize
    }

    #[inline]
    fn moments_of(&self, replica: usize) -> Moments {
        let parts = self.parts(replica);
        Moments::of(parts.rate, parts.share)
    }

    /// The replica of `operator` on `node` that follows `previous`, or else the first. It goes
    /// through the node's residents or the operator's replicas, whichever are fewer.
    #[inline]
    fn next_member(&self, operator: u16, node: NodeId, previous: Option<usize>) -> Option<usize> {
        let replicas = self.problem.graph.ops[usize::from(operator)].replicas();
        if replicas.len() < self.residents.count(node) {
            let start = previous.map_or(replicas.start, |previous| previous + 1);
            return self.at[start..replicas.end]
                .iter()
                .position(|&at| at == node)
                .map(|nth| start + nth);
        }
        let mut next =
            previous.map_or(self.residents.first(node), |last| self.residents.after(last));
        while let Some(other) = next.filter(|resident| !replicas.contains(resident)) {
            next = self.residents.after(other);
        }
        next
    }

    /// The replicas of `operator` on `node`.
    #[inline]
    pub(crate) fn members(&self, operator: u16, node: NodeId) -> impl Iterator<Item = usize> {
        let next = move |previous| self.next_member(operator, node, previous);
        core::iter::successors(next(None), move |&previous| next(Some(previous)))
    }

    /// How many replicas of `operator` are on `node`.
    pub(crate) fn count_on(&self, operator: u16, node: NodeId) -> usize {
        match self.cached(operator, node) {
            Some(group) => group.replicas.into(),
            None => self.members(operator, node).count(),
        }
    }

    #[inline]
    fn cached(&self, operator: u16, node: NodeId) -> Option<&Group> {
        let line = (!self.wide.is_empty()).then(|| self.cache_line(operator, node))?;
        Some(&self.wide.groups[line]).filter(|group| group.is_of(operator, node))
    }

    fn note_walk(&mut self, operator: u16, node: NodeId) {
        let replicas = self.problem.graph.ops[usize::from(operator)].replicas().len();
        self.effort += (1 + replicas.min(self.residents.count(node)) / LOOKS_PER_TERM) as u64;
    }

    /// Like [`Self::group`], but it leaves the cache alone. So it may be called while `at` holds a
    /// move that is only being estimated.
    pub(super) fn peek_group(&self, operator: u16, node: NodeId) -> Group {
        if let Some(cached) = self.cached(operator, node) {
            return *cached;
        }
        let mut group = Group { operator, node: node.0 as u16, ..Group::VACANT };
        for replica in self.members(operator, node) {
            group.add(replica, &self.moments_of(replica), 1);
        }
        group
    }

    #[inline]
    pub(super) fn group(&mut self, operator: u16, node: NodeId) -> &mut Group {
        let line = self.cache_line(operator, node);
        if !self.wide.groups[line].is_of(operator, node) {
            self.wide.groups[line] = self.peek_group(operator, node);
            self.note_walk(operator, node);
        }
        &mut self.wide.groups[line]
    }

    pub(super) fn leads_group(&mut self, replica: usize) -> bool {
        self.group(self.problem.graph.owner[replica], self.at[replica]).is_led_by(replica)
    }

    #[inline]
    fn cached_group_of(&mut self, replica: usize) -> Option<&mut Group> {
        if self.wide.is_empty() {
            return None;
        }
        let (operator, node) = (self.problem.graph.owner[replica], self.at[replica]);
        let line = self.cache_line(operator, node);
        Some(&mut self.wide.groups[line]).filter(|group| group.is_of(operator, node))
    }

    /// Adds a replica to its group's sums, or takes it off before its node or its parts change.
    #[inline]
    pub(in crate::eval) fn post_membership(&mut self, replica: usize, sign: i64) {
        if !self.wide.is_empty() {
            let parts = self.moments_of(replica);
            if let Some(group) = self.cached_group_of(replica) {
                group.add(replica, &parts, sign);
            }
        }
    }

    /// Drops the sums of the group that `replica` is leaving, if another must now stand for it.
    #[inline]
    pub(in crate::eval) fn note_departure(&mut self, replica: usize) {
        let leads = |group: &&mut Group| group.is_led_by(replica);
        if let Some(group) = self.cached_group_of(replica).filter(leads) {
            group.operator = NO_OPERATOR;
        }
    }

    /// Notes that `replica` has been taken off the list of the unsettled.
    #[inline]
    pub(in crate::eval) fn note_settled(&mut self, replica: usize) {
        if let Some(group) = self.cached_group_of(replica) {
            group.is_unsettled = 0;
        }
    }

    /// Puts the replicas of `operator` on `node` on the list of the unsettled.
    pub(super) fn unsettle_group(&mut self, operator: u16, node: NodeId) {
        let group = self.group(operator, node);
        if group.replicas == 0 || core::mem::replace(&mut group.is_unsettled, 1) == 1 {
            return;
        }
        let mut member = None;
        while let Some(replica) = self.next_member(operator, node, member) {
            self.unsettled.push(replica);
            member = Some(replica);
        }
        self.note_walk(operator, node);
    }
}
