//! The log of Storm's own `LoggingMetricsConsumer`, summed for each task.
//!
//! Counters are cumulative, so what counts is their rise from one tick to the next in the same file.
//! Names are cut short, so those that collide are summed.

use super::coverage::Coverage;
use super::{Fate, LineCounts, check_room};
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

pub(super) const NAME_LENGTH: usize = 23;
pub(super) const EMITTED: &str = "__emit-count-";
pub(super) const EXECUTED: &str = "__execute-count-";
pub(super) const LATENCY: &str = "__execute-latency-";
pub(super) const CAPACITY: &str = "__capacity";
pub(super) const QUEUE_FULL: &str = "receive-queue-pct_full";
const RECEIVED: &str = "__recv-iconnection";
const MAX_METRICS: usize = 2_000;
const MAX_PAIRS: usize = 500_000;

struct Line<'a> {
    age_ms: Option<u64>,
    second: u64,
    worker: &'a str,
    task: i64,
    component: &'a str,
    name: &'a str,
    value: &'a str,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Result<Self, Fate> {
        let mut fields = line.split('\t').map(str::trim);
        let mut start = fields.next().unwrap_or_default().split_ascii_whitespace().rev();
        let second = start.next().and_then(|word| word.parse().ok()).ok_or(Fate::Foreign)?;
        let worker = fields.next().filter(|worker| worker.contains(':')).ok_or(Fate::Foreign)?;
        let mut rest = || {
            let (task, component) = fields.next()?.split_once(':')?;
            let (name, value) = (fields.next()?, fields.next()?);
            let age_ms = start.next().and_then(|word| word.parse().ok());
            Some(Self { age_ms, second, worker, task: task.parse().ok()?, component, name, value })
        };
        rest().ok_or(Fate::CutOff)
    }
}

/// A sum and what it is over: seconds for a counter, and ticks for a gauge.
#[derive(Clone, Copy, Default)]
pub(super) struct Ratio(f64, f64);

impl Ratio {
    pub fn value(self) -> f64 {
        if self.1 > 0.0 { self.0 / self.1 } else { 0.0 }
    }

    fn add(&mut self, amount: f64, over: f64) {
        *self = Self(self.0 + amount, self.1 + over);
    }
}

/// For each name, its number of lines and the sum of their values.
type Sums = BTreeMap<String, (usize, f64)>;

#[derive(Default)]
struct Tick {
    second: u64,
    values: Vec<(String, f64)>,
    lines: u64,
}

#[derive(Default)]
pub(super) struct Task {
    pub component: String,
    pub metrics: BTreeMap<String, Ratio>,
    open: Tick,
    /// The second of the tick before, and its sums.
    previous: Option<(u64, Sums)>,
    seen: Coverage,
    /// For a worker's system task: the bytes that it received for each pair of tasks.
    pub bytes: HashMap<(i64, i64), f64>,
    pub bytes_seconds: f64,
    bytes_second: Option<u64>,
}

impl Task {
    fn close_tick(&mut self, counts: &mut LineCounts) {
        let Tick { second, mut values, lines } = std::mem::take(&mut self.open);
        if values.is_empty() {
            return counts.add(Fate::Foreign, lines);
        }
        if self.seen.contains(second) {
            self.previous = None;
            return counts.add(Fate::Repeated, lines);
        }
        // Two equal lines of a name that was cut may be two counters. Those of a whole name are not.
        values.sort_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        let before = values.len();
        if values
            .windows(2)
            .any(|pair| pair[0] == pair[1] && pair[0].0.chars().count() < NAME_LENGTH)
        {
            values.dedup();
        }
        counts.add(Fate::Repeated, (before - values.len()) as u64);
        counts.add(Fate::Used, lines - (before - values.len()) as u64);
        let mut sums = Sums::new();
        for (name, value) in values {
            let sum = sums.entry(name).or_default();
            *sum = (sum.0 + 1, sum.1 + value);
        }
        let previous = self.previous.take().filter(|(earlier, _)| *earlier < second);
        self.seen.add(previous.as_ref().map_or(second, |(earlier, _)| *earlier), second);
        for (name, &(lines, sum)) in
            sums.iter().take(MAX_METRICS.saturating_sub(self.metrics.len()))
        {
            let rise = match &previous {
                _ if !is_counter(name) => Some((sum / lines as f64, 1.0)),
                // A counter that falls has restarted, and one with fewer lines was cut by a rotation.
                Some((earlier, old)) => {
                    (old.get(name).filter(|old| old.0 == lines && old.1 <= sum))
                        .map(|old| (sum - old.1, (second - earlier) as f64))
                }
                None => None,
            };
            if let Some((amount, over)) = rise {
                self.metrics.entry(name.clone()).or_default().add(amount, over);
            }
        }
        self.previous = Some((second, sums));
    }

    /// The value is like `{dequeuedMessages=0, messageBytes={3-5=1200, 4-5=77}}`, since the last.
    fn add_bytes(&mut self, line: &Line, pairs: &mut usize) -> Fate {
        if self.seen.contains(line.second) {
            return Fate::Repeated;
        }
        let earlier =
            self.bytes_second.replace(line.second).filter(|&earlier| earlier < line.second);
        self.seen.add(earlier.unwrap_or(line.second), line.second);
        let listed =
            line.value.split_once("messageBytes={").and_then(|(_, rest)| rest.split_once('}'));
        let Some((earlier, (listed, _))) = earlier.zip(listed) else { return Fate::Used };
        self.bytes_seconds += (line.second - earlier) as f64;
        let entry = |text: &str| {
            let (tasks, bytes) = text.trim().split_once('=')?;
            let (from, to) = tasks.split_once('-')?;
            Some(((from.parse().ok()?, to.parse().ok()?), bytes.parse::<u64>().ok()? as f64))
        };
        for (tasks, bytes) in
            listed.split(',').filter_map(entry).take(MAX_PAIRS.saturating_sub(*pairs))
        {
            *pairs += usize::from(!self.bytes.contains_key(&tasks));
            *self.bytes.entry(tasks).or_default() += bytes;
        }
        Fate::Used
    }
}

fn is_counter(name: &str) -> bool {
    name.starts_with(EMITTED) || name.starts_with(EXECUTED)
}

/// By number and `host:port`.
#[derive(Default)]
pub(super) struct Tasks {
    pub all: BTreeMap<(i64, String), Task>,
    pairs: usize,
}

impl Tasks {
    pub fn is_empty(&self) -> bool {
        !self.all.values().flat_map(|task| task.metrics.keys()).any(|name| is_counter(name))
    }

    pub fn take(
        &mut self,
        text: &str,
        whole: bool,
        warm_up: Duration,
        counts: &mut LineCounts,
    ) -> Result<(), String> {
        let line = Line::parse(text).and_then(|line| match line.age_ms {
            // The digits of a last line may be missing, and nothing else would show it.
            _ if !whole => Err(Fate::CutOff),
            Some(age_ms) if Duration::from_millis(age_ms) < warm_up => Err(Fate::WarmUp),
            _ => Ok(line),
        });
        match line {
            Ok(line) => self.add(&line, counts)?,
            Err(fate) => counts.add(fate, 1),
        }
        Ok(())
    }

    fn add(&mut self, line: &Line, counts: &mut LineCounts) -> Result<(), String> {
        check_room(self.all.len())?;
        let task = self.all.entry((line.task, line.worker.into())).or_default();
        if task.component.is_empty() {
            task.component = line.component.into();
        }
        if line.name == RECEIVED {
            counts.add(task.add_bytes(line, &mut self.pairs), 1);
            return Ok(());
        }
        if task.open.second != line.second {
            task.close_tick(counts);
            task.open.second = line.second;
        }
        task.open.lines += 1;
        // A counter's rate can have the same cut name, but it has a decimal point.
        let wanted = match is_counter(line.name) {
            true => !line.value.contains('.'),
            false => {
                [LATENCY, CAPACITY, QUEUE_FULL].iter().any(|start| line.name.starts_with(start))
            }
        };
        if wanted && line.task >= 0 && task.open.values.len() < MAX_METRICS {
            let value = line.value.parse().ok().filter(|value: &f64| value.is_finite());
            task.open.values.extend(value.map(|value| (line.name.into(), value)));
        }
        Ok(())
    }

    pub fn end_file(&mut self, counts: &mut LineCounts) {
        for task in self.all.values_mut() {
            task.close_tick(counts);
            (task.previous, task.bytes_second) = (None, None);
        }
    }
}
