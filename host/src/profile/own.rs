//! The profiler jar's records, summed for each run of an executor and then joined into a graph.

use super::component::{Component, Components};
use super::coverage::Coverage;
use super::draft::{Draft, listed};
use super::measured::{self, Executors, MeasuredLatency};
use super::record::{Activity, Header, VERSION, Versioned};
use super::{Fate, acks, check_room, first_release, hops, operator, streams};
use crate::model::diagnostic::{Error, quoted, suggestion};
use crate::storm::ACKER;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const MAX_COMPONENTS: usize = 1_000;
const MAX_STREAMS: usize = 1_000;

/// One executor, from one start to the next.
pub(super) struct Run {
    pub header: Header,
    pub activity: Activity,
    /// How many of its records show far more busy time than they explain.
    pub untimed_records: u64,
    ended_ms: u64,
    seen: Coverage,
}

#[derive(Default)]
pub(super) struct Runs(BTreeMap<(String, u32, u64), Run>);

/// Storm appends a counter and the time of submission to a topology's name.
fn name_and_time(id: &str) -> (&str, u64) {
    let mut parts = id.rsplitn(3, '-');
    let time = parts.next().and_then(|time| time.parse().ok());
    parts.nth(1).zip(time).unwrap_or((id, 0))
}

impl Runs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, json: &str, warm_up: Duration) -> Result<Fate, String> {
        let Ok(Versioned { version }) = serde_json::from_str(json) else { return Ok(Fate::CutOff) };
        if version > VERSION {
            return Err(format!(
                "a record of version {version} is newer than this EdgeDAG; upgrade it"
            ));
        }
        let (Ok::<Header, _>(header), Ok::<Activity, _>(activity)) =
            (serde_json::from_str(json), serde_json::from_str(json))
        else {
            return Ok(Fate::CutOff);
        };
        if activity.span_ns <= 0.0 || header.own_tasks == 0 {
            return Ok(Fate::CutOff);
        }
        if Duration::from_nanos(header.age_ns) < warm_up {
            return Ok(Fate::WarmUp);
        }
        let (sequence, age_ms) = (header.sequence, (header.age_ns as f64 + activity.span_ns) / 1e6);
        let ended_ms = header.started_ms.saturating_add(age_ms as u64);
        check_room(self.0.len())?;
        let run = self.0.entry((header.topology.clone(), header.executor, header.started_ms));
        let run = run.or_insert_with(|| Run {
            header,
            activity: Activity::default(),
            untimed_records: 0,
            ended_ms,
            seen: Coverage::default(),
        });
        if run.seen.contains(sequence) {
            return Ok(Fate::Repeated);
        }
        if activity.breadth().max(run.activity.breadth()) > MAX_STREAMS {
            return Err(format!("an executor has more than the limit of {MAX_STREAMS} streams"));
        }
        run.seen.add(sequence, sequence);
        run.ended_ms = run.ended_ms.max(ended_ms);
        run.untimed_records += u64::from(first_release::untimed_ns(&activity).is_some());
        run.activity.add(&activity);
        Ok(Fate::Used)
    }

    /// The id of the topology that is meant: of several submissions, the newest.
    fn pick(&self, wanted: Option<&str>, draft: &mut Draft) -> Result<&str, Error> {
        let all: BTreeSet<_> = self.0.keys().map(|(id, ..)| id).collect();
        let meant = |id: &&String| {
            wanted.is_none_or(|wanted| *id == wanted || name_and_time(id).0 == wanted)
        };
        let ids: Vec<_> = all.iter().copied().filter(meant).collect();
        let Some(&newest) = ids.iter().max_by_key(|id| name_and_time(id).1) else {
            let wanted = wanted.unwrap_or_default();
            let hint = suggestion(wanted, all.iter().map(|id| name_and_time(id).0));
            return Err(Error::new(format!(
                "the logs have no topology {}, only {}{hint}",
                quoted(wanted),
                listed(all)
            )));
        };
        if ids.iter().any(|id| name_and_time(id).0 != name_and_time(newest).0) {
            return Err(Error::new(format!(
                "the logs are of several topologies; choose one of {}",
                listed(ids)
            )));
        }
        if ids.len() > 1 {
            draft.remark(format!(
                "of {} submissions, only the newest counts: {}",
                ids.len(),
                quoted(newest)
            ));
        }
        Ok(newest)
    }

    /// The runs that count, for each component of a topology.
    fn current(&self, id: &str) -> Result<BTreeMap<&str, Vec<&Run>>, Error> {
        let mut runs = BTreeMap::<&str, Vec<&Run>>::new();
        for run in self.0.values().filter(|run| run.header.topology == id) {
            runs.entry(&run.header.component).or_default().push(run);
        }
        if runs.len() > MAX_COMPONENTS {
            return Err(Error::new(format!(
                "the topology has more than the limit of {MAX_COMPONENTS} components"
            )));
        }
        for runs in runs.values_mut() {
            // A restart or a rebalance outdates the runs that ended before it.
            let latest = runs.iter().map(|run| run.header.started_ms).max().unwrap_or(0);
            runs.retain(|run| run.ended_ms >= latest);
        }
        Ok(runs)
    }

    pub fn describe(
        &self,
        wanted: Option<&str>,
        draft: &mut Draft,
    ) -> Result<(Option<MeasuredLatency>, Executors), Error> {
        let mut runs = self.current(self.pick(wanted, draft)?)?;
        let headers = runs.values().flatten().map(|run| &run.header);
        let unwrapped: BTreeSet<_> =
            headers.filter(|header| !header.waits_known).map(|header| &header.component).collect();
        if !unwrapped.is_empty() {
            draft.remark(format!(
                "the wait strategy of {} was not wrapped by dev.edgedag.profiler.Wait, so idle time counts as work",
                listed(unwrapped)
            ));
        }
        let has_acks = (runs.iter().filter(|(name, _)| **name != ACKER))
            .any(|(_, runs)| runs.iter().any(|run| run.activity.acks() > 0.0));
        if !has_acks {
            runs.remove(ACKER);
            if draft.remove_operator(ACKER) {
                draft.note(ACKER, "no ack was seen, so it is left out");
            }
        }
        let components: Components =
            runs.iter().map(|(&name, runs)| (name, Component::new(name, runs, draft))).collect();
        let unseen: Vec<_> = (draft.document.operators.iter())
            .filter(|given| given.external != Some(true) && !components.contains_key(&*given.name))
            .map(|given| given.name.clone())
            .collect();
        if !unseen.is_empty() {
            draft.remark(format!("no record is of {}, whose given figures stand", listed(&unseen)));
        }
        let subscribers = streams::connect(&components, draft);
        for (name, component) in &components {
            operator::describe(component, subscribers.get(name).map_or(&[], Vec::as_slice), draft);
        }
        if has_acks {
            acks::connect(&components, draft);
        }
        hops::describe(&components, draft);
        Ok((measured::latency(&components, draft), measured::executors(&components)))
    }
}
