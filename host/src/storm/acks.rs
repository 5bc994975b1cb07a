//! The streams that Nimbus adds: to and from the ackers, and to metrics consumers.

use super::defaults::{METRICS_RATE, UPKEEP_BYTES};
use super::topology::{Keys, Model, Stream, number};
use super::{ACKER, is_system};
use std::collections::HashMap;

/// Storm puts one into every data point, and does not register it with Kryo.
const METRICS_CLASS: &str = "java.util.Collections$EmptyMap";

fn system_stream(from: &str, to: &str, rate_per_s: f64) -> Stream {
    let keys = [("grouping", "fields".into()), ("message_bytes", UPKEEP_BYTES.into())];
    let keys = Keys::from_iter(keys.map(|(key, value)| (key.into(), value)));
    let mut stream =
        Stream { from: from.into(), to: to.into(), keys, may_cross: true, ..Stream::default() };
    stream.make_control(if rate_per_s.is_nan() { 0.0 } else { rate_per_s });
    stream
}

impl Model {
    pub(super) fn add_system_streams(&mut self, acks: Option<Vec<Stream>>, sends_metrics: bool) {
        let exists = |name: &String| self.components.contains_key(name);
        let mut acks = acks.unwrap_or_else(|| self.assumed_acks());
        acks.retain(|stream| exists(&stream.from) && exists(&stream.to));
        self.acked = !acks.is_empty();
        for answer in acks.iter().filter(|stream| stream.from == ACKER) {
            let spout = &mut self.components[&answer.to];
            if let Some(each) = spout.pending_each.filter(|_| spout.spout && !spout.upkeep) {
                spout.keys.entry("max_pending").or_insert((each * f64::from(spout.tasks)).into());
            }
        }
        self.streams.append(&mut acks);
        for system in self.components.keys().filter(|name| is_system(name)) {
            let mut senders = self.components.iter().filter(|(name, _)| *name != system);
            if system.starts_with("__metrics") {
                for (name, sender) in senders {
                    let mut stream =
                        system_stream(name, system, METRICS_RATE * f64::from(sender.tasks));
                    stream.may_cross = sends_metrics;
                    let class =
                        (!sends_metrics).then(|| ("unregistered".into(), METRICS_CLASS.into()));
                    stream.keys.extend(class);
                    self.streams.push(stream);
                }
            } else if system != ACKER || !self.acked {
                // The model has no place for an operator that no stream touches.
                self.streams
                    .extend(senders.next().map(|(name, _)| system_stream(name, system, 0.0)));
            }
        }
    }

    /// The acker hears of every tuple that a component handles, and answers the sources.
    fn assumed_acks(&self) -> Vec<Stream> {
        let mut acks = Vec::new();
        for (name, rate) in self.arrivals() {
            acks.push(system_stream(name, ACKER, rate));
            let is_source = self.components[name].keys.contains_key("rate_per_s");
            let is_ticked = !self.components[name].spout
                && !self.streams.iter().any(|stream| stream.to == name);
            acks.extend((is_source && !is_ticked).then(|| system_stream(ACKER, name, rate)));
        }
        acks
    }

    /// Roughly how many tuples a second each of the user's components handles.
    fn arrivals(&self) -> Vec<(&str, f64)> {
        let weight = |stream: &Stream| number(&stream.keys, "weight").unwrap_or(1.0);
        let mut outputs: HashMap<&str, Vec<&Stream>> = HashMap::new();
        for stream in self.streams.iter().filter(|stream| !stream.is_control()) {
            outputs.entry(&stream.from).or_default().push(stream);
        }
        let (mut received, mut arrivals) = (HashMap::<&str, f64>::new(), Vec::new());
        for (name, component) in self.components.iter().filter(|(_, one)| !one.upkeep) {
            let figure = |key, usual| number(&component.keys, key).unwrap_or(usual);
            let rate = figure("rate_per_s", 0.0) + received.get(&**name).unwrap_or(&0.0);
            let timed = 1e3 * f64::from(component.executors) / figure("window_ms", 0.0);
            let emitted = (rate / figure("in", 1.0)).min(timed) * figure("out", 1.0);
            let streams = outputs.remove(&**name).unwrap_or_default();
            let whole = match component.keys["routing"] == "broadcast" {
                true => 1.0,
                false => streams.iter().copied().map(weight).sum(),
            };
            for stream in streams {
                let to_all = stream.keys["grouping"] == "all";
                let copies = if to_all { self.components[&stream.to].tasks } else { 1 };
                *received.entry(&stream.to).or_default() +=
                    emitted * weight(stream) / whole * f64::from(copies);
            }
            arrivals.push((&**name, rate));
        }
        arrivals
    }
}
