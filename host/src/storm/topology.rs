//! A submitted topology as operators and streams. The scheduler sends the facts as JSON.
//!
//! Keys stay loosely typed here, as users wrote them. They are checked with the whole problem.

use super::defaults::{self, UPKEEP_BYTES, UPKEEP_INSTRUCTIONS_M, UPKEEP_RATE};
use super::figures::Figures;
use super::{is_system, is_upkeep_component, is_upkeep_stream};
use crate::Error;
use crate::model::document::Runtime;
use edgedag_core::Key;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::HashSet;

const CHECKPOINTS: &str = "$checkpoint";
/// Storm puts one into every checkpoint, and does not register it with Kryo.
const CHECKPOINT_CLASS: &str = "org.apache.storm.spout.CheckPointState$Action";

/// Keys that ask for a plan, beside those in the engine's own table.
const PLANNED_BY: [&str; 4] = ["together", "apart", "resources", "speedup"];

pub(super) type Keys = Map<String, Value>;

pub(super) fn number(keys: &Keys, key: &str) -> Option<f64> {
    let value = keys.get(key)?;
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn is_set(keys: &Keys, key: &str) -> bool {
    keys.get(key) == Some(&Value::Bool(true))
}

#[derive(Deserialize)]
struct Facts {
    components: IndexMap<String, Component>,
    load_aware: bool,
    /// Whether the user vouches that Kryo can send every tuple.
    serializable: bool,
    /// Whether Kryo can send what a metrics consumer receives.
    sends_metrics: bool,
    profile: Option<Figures>,
    /// Figures measured while it runs, which win over all others.
    fresh: Option<Figures>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Component {
    #[serde(skip_serializing)]
    pub spout: bool,
    #[serde(skip_serializing)]
    pub executors: u32,
    #[serde(skip_serializing)]
    pub tasks: u32,
    /// `topology.max.spout.pending`, which holds for each task.
    #[serde(skip_serializing)]
    pub pending_each: Option<f64>,
    #[serde(skip_serializing)]
    inputs: Vec<Input>,
    pub keys: Keys,
    #[serde(skip_deserializing)]
    pub upkeep: bool,
    #[serde(skip_deserializing)]
    has_figures: bool,
    /// Whether the user has given it a key that only the engine can keep.
    #[serde(skip_deserializing)]
    has_requirements: bool,
    /// Whether such a key can force its executors onto several hosts.
    #[serde(skip_deserializing)]
    is_spread: bool,
    /// Whether its work, or a source's rate, is a guess.
    #[serde(skip_deserializing)]
    assumed: bool,
}

#[derive(Deserialize)]
struct Input {
    from: String,
    stream: String,
    grouping: String,
}

#[derive(Default, Serialize)]
pub(super) struct Stream {
    pub from: String,
    pub to: String,
    pub keys: Keys,
    /// Whether there is evidence that its tuples can go from one worker to another.
    pub may_cross: bool,
    /// Storm's name for it.
    #[serde(skip)]
    pub id: String,
    /// Whether a profile that measured sizes has one for it. `None` without such a profile.
    #[serde(skip)]
    pub sized: Option<bool>,
}

impl Stream {
    pub fn is_control(&self) -> bool {
        is_set(&self.keys, "control")
    }

    pub fn make_control(&mut self, rate_per_s: f64) {
        self.keys.insert("control".into(), true.into());
        self.keys.entry("rate_per_s").or_insert(rate_per_s.clamp(1e-6, 1e9).into());
    }
}

#[derive(Serialize)]
pub(super) struct Model {
    /// Senders come before their receivers, and upkeep comes last.
    pub components: IndexMap<String, Component>,
    pub streams: Vec<Stream>,
    runtime: Runtime,
    /// Whether tuples are taken to be acked.
    pub acked: bool,
    /// What is wrong, but does not keep the topology from running.
    pub faults: Vec<String>,
}

/// Turns the JSON of a topology's facts into that of its model.
#[doc(hidden)]
pub fn model_topology(facts: &[u8]) -> Result<Vec<u8>, Error> {
    let Facts { components, load_aware, serializable, sends_metrics, profile, fresh } =
        serde_json::from_slice(facts).map_err(Error::new)?;
    let runtime = defaults::runtime();
    let mut model = Model { components, streams: vec![], runtime, acked: true, faults: vec![] };
    model.subscribe(load_aware);
    let measured_acks = model.apply(profile.as_ref(), fresh.as_ref());
    model.weigh_evidence();
    model.sort();
    model.assume();
    model.add_system_streams(measured_acks, sends_metrics);
    model.streams.iter_mut().for_each(|stream| stream.may_cross |= serializable);
    serde_json::to_vec(&model).map_err(Error::new)
}

impl Model {
    fn subscribe(&mut self, load_aware: bool) {
        for (name, component) in &mut self.components {
            component.upkeep = is_upkeep_component(name);
        }
        for (to, receiver) in &self.components {
            for Input { from, stream: id, grouping } in &receiver.inputs {
                // Ticks come from a component that is in every worker, and is never placed.
                let Some(sender) = self.components.get(from) else { continue };
                let grouping = super::grouping(grouping, load_aware).unwrap_or(grouping);
                let mut keys = Keys::from_iter([("grouping".into(), grouping.into())]);
                if is_upkeep_stream(id) || sender.upkeep || receiver.upkeep {
                    keys.insert("control".into(), true.into());
                }
                let (from, to, id) = (from.clone(), to.clone(), id.clone());
                self.streams.push(Stream { from, to, keys, id, ..Stream::default() });
            }
        }
    }

    /// A measured size shows that Kryo has sent the stream's tuples. Figures that a user gives for
    /// either end are taken as that user's word, but not for checkpoints, whose class is Storm's.
    fn weigh_evidence(&mut self) {
        for one in self.components.values_mut() {
            one.has_figures = !one.upkeep && super::has_figures(|key| one.keys.contains_key(key));
            // Storm's own limit on pending tuples is no sign that the user wants a plan.
            let stated = Key::ALL
                .iter()
                .filter(|&&key| key != Key::MaxPending && one.keys.contains_key(key.name()));
            one.is_spread = stated.clone().any(|key| key.spreads());
            one.has_requirements = stated.clone().any(|key| key.binds())
                || PLANNED_BY.iter().any(|&key| one.keys.contains_key(key));
        }
        let has_figures = |name: &String| self.components[name].has_figures;
        for stream in &mut self.streams {
            let is_vouched_for =
                stream.id != CHECKPOINTS && (has_figures(&stream.from) || has_figures(&stream.to));
            stream.may_cross = stream.sized.unwrap_or(is_vouched_for);
            if stream.id == CHECKPOINTS && !stream.may_cross {
                stream.keys.entry("unregistered").or_insert(CHECKPOINT_CLASS.into());
            }
        }
    }

    /// Fills in the figures that nobody gave.
    fn assume(&mut self) {
        let ends = |control: bool, end: fn(&Stream) -> &String| -> HashSet<String> {
            let streams = self.streams.iter().filter(|stream| stream.is_control() == control);
            streams.map(end).cloned().collect()
        };
        let (fed, feeding) = (ends(false, |stream| &stream.to), ends(false, |stream| &stream.from));
        let coordinated = ends(true, |stream| &stream.to);
        for (name, component) in &mut self.components {
            let keys = &mut component.keys;
            if component.upkeep {
                keys.entry("instructions_m").or_insert(UPKEEP_INSTRUCTIONS_M.into());
                continue;
            }
            let rate = match (fed.contains(name), coordinated.contains(name)) {
                (true, _) => None,
                // Trident runs its spout as a bolt, which the coordinator tells when to emit.
                (_, true) if feeding.contains(name) => Some(super::SPOUT_RATE),
                _ if component.spout => Some(super::SPOUT_RATE),
                (_, true) => None,
                (_, false) => Some(super::TICKED_RATE),
            };
            let has = |key: &str| keys.contains_key(key);
            component.assumed = !component.has_figures || rate.is_some() && !has("rate_per_s");
            for (key, value) in super::assumptions(has, rate) {
                keys.insert(key.into(), value.parse::<f64>().map_or(value.into(), Value::from));
            }
        }
        for stream in self.streams.iter_mut().filter(|stream| stream.is_control()) {
            stream.make_control(UPKEEP_RATE * f64::from(self.components[&stream.from].tasks));
            if is_upkeep_stream(&stream.id) || is_system(&stream.to) {
                stream.keys.entry("message_bytes").or_insert(UPKEEP_BYTES.into());
            }
        }
    }
}
