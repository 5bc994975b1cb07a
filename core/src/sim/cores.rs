//! Nodes with more working replicas than cores. Those that run share the cores evenly, so each
//! arrival changes when the others end. A tournament tree keeps the earliest end of any node.

use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::{NodeId, Problem};
use bytemuck::{Pod, Zeroable};

const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Processor {
    updated: u64,
    due: u64,
    first: u32,
    running: u16,
    /// Zero where nothing can ever wait for a core.
    cores: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    remaining: u64,
    next: u64,
}

pub(super) struct Cores<'a> {
    processors: &'a mut [Processor],
    /// The winning node of each entry of the tree. The children of entry `n` are `2n` and `2n + 1`.
    winners: &'a mut [u16],
    jobs: &'a mut [Job],
    earliest: (u64, NodeId),
}

impl<'a> Cores<'a> {
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem) -> Self {
        let (nodes, replicas) = if problem.is_queued() {
            (problem.node_count(), problem.replica_count())
        } else {
            (0, 0)
        };
        Self {
            processors: arena.take(nodes),
            winners: arena.take(nodes),
            jobs: arena.take(replicas),
            earliest: (u64::MAX, NodeId(0)),
        }
    }

    pub fn reset(&mut self, evaluator: &Evaluator) {
        let problem = evaluator.problem;
        self.earliest = (u64::MAX, NodeId(0));
        for (index, processor) in self.processors.iter_mut().enumerate() {
            let ops = evaluator
                .residents
                .on(NodeId::at(index))
                .map(|replica| problem.graph.op_of(replica));
            let working = ops.filter(|op| op.instructions + op.per_input > 0.0).count();
            let cores =
                Some(problem.network.nodes[index].cores).filter(|&cores| working > cores as usize);
            *processor = Processor {
                updated: 0,
                due: u64::MAX,
                first: NOBODY,
                running: 0,
                cores: cores.unwrap_or(0),
            };
        }
        (1..self.processors.len()).rev().for_each(|entry| self.play(entry));
    }

    #[inline]
    pub fn is_contended(&self, node: NodeId) -> bool {
        self.processors.get(node.index()).is_some_and(|processor| processor.cores != 0)
    }

    /// When and where a job next ends.
    #[inline]
    pub fn next(&self) -> (u64, NodeId) {
        self.earliest
    }

    /// Starts a replica's job. Returns the effort spent.
    pub fn admit(&mut self, node: NodeId, replica: usize, work: u64, now: u64) -> u64 {
        let least = self.advance(node, now).min(work);
        let processor = &mut self.processors[node.index()];
        self.jobs[replica] = Job { remaining: work, next: processor.first.into() };
        processor.first = replica as u32;
        processor.running += 1;
        self.reschedule(node, least)
    }

    /// Ends a job that is done. Returns its replica and the effort spent.
    pub fn release(&mut self, node: NodeId, now: u64) -> (usize, u64) {
        self.advance(node, now);
        let processor = &mut self.processors[node.index()];
        let (mut previous, mut done) = (None, processor.first as usize);
        while self.jobs[done].remaining > 0 {
            (previous, done) = (Some(done), self.jobs[done].next as usize);
        }
        match previous {
            Some(previous) => self.jobs[previous].next = self.jobs[done].next,
            None => processor.first = self.jobs[done].next as u32,
        }
        processor.running -= 1;
        let least = self.advance(node, now);
        (done, self.reschedule(node, least))
    }

    /// Credits each job with its progress, and returns the least work that one has left.
    fn advance(&mut self, node: NodeId, now: u64) -> u64 {
        let processor = &mut self.processors[node.index()];
        let mut progress = now - core::mem::replace(&mut processor.updated, now);
        if processor.running > processor.cores {
            let (cores, running) = (u64::from(processor.cores), u64::from(processor.running));
            progress = progress / running * cores + progress % running * cores / running;
        }
        let (mut least, mut next) = (u64::MAX, processor.first);
        while let Some(job) = self.jobs.get_mut(next as usize) {
            job.remaining = job.remaining.saturating_sub(progress);
            (least, next) = (least.min(job.remaining), job.next as u32);
        }
        least
    }

    fn reschedule(&mut self, node: NodeId, least: u64) -> u64 {
        let processor = &mut self.processors[node.index()];
        let (cores, running) = (u64::from(processor.cores), u64::from(processor.running));
        let time = match least.checked_mul(running) {
            _ if running <= cores => least,
            Some(total) => total.div_ceil(cores),
            None => u64::MAX,
        };
        processor.due = processor.updated.saturating_add(time);
        let mut entry = (self.processors.len() + node.index()) / 2;
        while entry > 0 {
            self.play(entry);
            entry /= 2;
        }
        let winner = self.winner(1);
        self.earliest = (self.processors[winner].due, NodeId::at(winner));
        running / 4
    }

    /// Entries from the node count on are the leaves.
    fn winner(&self, entry: usize) -> usize {
        entry.checked_sub(self.processors.len()).unwrap_or_else(|| self.winners[entry].into())
    }

    fn play(&mut self, entry: usize) {
        let (left, right) = (self.winner(2 * entry), self.winner(2 * entry + 1));
        let winner =
            if self.processors[right].due < self.processors[left].due { right } else { left };
        self.winners[entry] = winner as u16;
    }
}
