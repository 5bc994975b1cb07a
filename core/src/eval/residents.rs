//! Which replicas are on each node, as doubly linked lists.

use crate::NodeId;
use crate::arena::Arena;
use bytemuck::{Pod, Zeroable};

const END: u16 = u16::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    first: u16,
    count: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Links {
    previous: u16,
    next: u16,
}

pub(crate) struct Residents<'a> {
    heads: &'a mut [Head],
    links: &'a mut [Links],
}

impl<'a> Residents<'a> {
    pub(super) fn carve(arena: &mut Arena<'a>, nodes: usize, replicas: usize) -> Self {
        Self { heads: arena.take(nodes), links: arena.take(replicas) }
    }

    pub(super) fn clear(&mut self) {
        self.heads.fill(Head { first: END, count: 0 });
    }

    #[inline]
    pub(super) fn add(&mut self, replica: usize, node: NodeId) {
        let head = &mut self.heads[node.index()];
        self.links[replica] = Links { previous: END, next: head.first };
        if let Some(next) = self.links.get_mut(usize::from(head.first)) {
            next.previous = replica as u16;
        }
        *head = Head { first: replica as u16, count: head.count + 1 };
    }

    #[inline]
    pub(super) fn remove(&mut self, replica: usize, node: NodeId) {
        let Links { previous, next } = self.links[replica];
        let head = &mut self.heads[node.index()];
        head.count -= 1;
        match self.links.get_mut(usize::from(previous)) {
            Some(previous) => previous.next = next,
            None => head.first = next,
        }
        if let Some(next) = self.links.get_mut(usize::from(next)) {
            next.previous = previous;
        }
    }

    #[inline]
    pub fn count(&self, node: NodeId) -> usize {
        self.heads[node.index()].count.into()
    }

    #[inline]
    pub fn first(&self, node: NodeId) -> Option<usize> {
        Some(self.heads[node.index()].first).filter(|&first| first != END).map(usize::from)
    }

    #[inline]
    pub fn after(&self, replica: usize) -> Option<usize> {
        Some(self.links[replica].next).filter(|&next| next != END).map(usize::from)
    }

    #[inline]
    pub fn on(&self, node: NodeId) -> impl Iterator<Item = usize> {
        core::iter::successors(self.first(node), |&replica| self.after(replica))
    }
}
