//! Which numbers have been seen, as ranges, so that a log of any length takes a few.

use std::collections::BTreeMap;

/// Past this many gaps, the narrowest is taken as seen.
const MAX_RANGES: usize = 64;

#[derive(Default)]
pub(super) struct Coverage(BTreeMap<u64, u64>);

impl Coverage {
    pub fn contains(&self, number: u64) -> bool {
        self.0.range(..=number).next_back().is_some_and(|(_, &last)| number <= last)
    }

    pub fn add(&mut self, mut first: u64, mut last: u64) {
        while let Some((&start, &end)) = self.0.range(..=last.saturating_add(1)).next_back() {
            if end.saturating_add(1) < first {
                break;
            }
            self.0.remove(&start);
            (first, last) = (first.min(start), last.max(end));
        }
        self.0.insert(first, last);
        if self.0.len() > MAX_RANGES {
            let gaps = self.0.values().copied().zip(self.0.keys().copied().skip(1));
            if let Some((end, start)) = gaps.min_by_key(|(end, start)| start - end) {
                self.add(end, start);
            }
        }
    }
}
