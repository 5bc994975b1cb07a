//! Orders a topology's components. Storm allows cycles, and the model does not.

use super::topology::Model;
use indexmap::IndexSet;
use std::collections::VecDeque;

impl Model {
    /// Puts senders before their receivers. A stream that closes a cycle is taken as upkeep.
    pub(super) fn sort(&mut self) {
        let count = self.components.len();
        let (mut inputs, mut receivers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (index, stream) in self.streams.iter().enumerate() {
            let ends = [&stream.from, &stream.to].map(|end| self.components.get_index_of(end));
            if let ([Some(from), Some(to)], false) = (ends, stream.is_control()) {
                inputs[to].push((from, index));
                receivers[from].push(to);
            }
        }
        let mut awaited: Vec<_> = inputs.iter().map(Vec::len).collect();
        let mut ready: VecDeque<_> = (0..count).filter(|&index| awaited[index] == 0).collect();
        let (mut reached, mut any, mut order) = (VecDeque::new(), 0..count, IndexSet::new());
        while let Some(next) =
            ready.pop_front().or_else(|| reached.pop_front().or_else(|| any.next()))
        {
            if order.contains(&next) {
                continue;
            }
            for &(_, index) in inputs[next].iter().filter(|(from, _)| !order.contains(from)) {
                let stream = &mut self.streams[index];
                let (from, to) = (&stream.from, &stream.to);
                self.faults.push(format!(
                    "the topology has a cycle, so {from} -> {to} counts in no latency"
                ));
                stream.make_control(1.0);
            }
            order.insert(next);
            for &receiver in &receivers[next] {
                awaited[receiver] -= 1;
                (if awaited[receiver] == 0 { &mut ready } else { &mut reached })
                    .push_back(receiver);
            }
        }
        self.streams.retain(|stream| stream.from != stream.to);
        let mut positions = (0..count).map(|index| order.get_index_of(&index));
        let mut sorted: Vec<_> = self.components.drain(..).zip(&mut positions).collect();
        sorted.sort_by_key(|((_, component), position)| (component.upkeep, *position));
        self.components.extend(sorted.into_iter().map(|(entry, _)| entry));
        self.streams.sort_by_key(|stream| self.components.get_index_of(&stream.to));
    }
}
