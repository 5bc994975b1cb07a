//! What a problem's records ask beyond its limits, straight into [`Requirements`].

use super::schema::{links, nodes, operators, streams};
use super::{Blob, Kind, Record, Value};
use crate::model::{Key, Power, Requirements, Rule};
use crate::{Error, Item, NodeId, OperatorId};

/// One bit for the number of each of an operator's keys that a plain search would overlook.
const BINDING_KEYS: u64 = {
    let (mut bits, mut nth) = (1 << operators::TOGETHER | 1 << operators::APART, 0);
    while nth < Key::ALL.len() {
        bits |= (Key::ALL[nth].binds() as u64) << Key::ALL[nth].wire_number();
        nth += 1;
    }
    bits
};

fn figure(record: Record, key: u8) -> Result<f64, Error> {
    record.get(key).map_or(Ok(0.0), Value::real)
}

fn is_confined(stream: Record) -> bool {
    stream.get(streams::SAME_WORKER).is_some_and(|value| value.flag() != Ok(false))
}

impl Blob<'_> {
    /// Whether it has ranges, deadlines, priorities, rules or limits on power, which only a planner keeps.
    pub fn needs_planner(&self) -> bool {
        let binds = |(key, _): (u8, _)| {
            BINDING_KEYS.checked_shr(key.into()).is_some_and(|bits| bits & 1 == 1)
        };
        self.records(operators::SECTION).flat_map(Record::fields).any(binds)
            || self.records(streams::SECTION).any(is_confined)
            || self.records(nodes::SECTION).any(|node| node.get(nodes::MAX_WATTS).is_some())
    }

    /// Adds all the figures, prices and rules of the problem that it holds.
    pub(crate) fn require(&self, asked: &mut Requirements) -> Result<(), Error> {
        self.expect(Kind::Problem)?;
        for (record, id) in self.records(nodes::SECTION).zip(0..) {
            asked.set_node_price(NodeId(id), figure(record, nodes::COST_PER_HOUR)?)?;
            let (item, idle) = (Item::Node(NodeId(id)), figure(record, nodes::IDLE_WATTS)?);
            let given = |key| record.get(key).map(Value::real).transpose();
            let power =
                Power::new(item, idle, given(nodes::BUSY_WATTS)?, given(nodes::MAX_WATTS)?)?;
            asked.set_node_power(NodeId(id), power)?;
        }
        for record in self.records(links::SECTION) {
            asked.set_link_price(
                super::problem::link(record)?.ends,
                figure(record, links::COST_PER_GB)?,
            )?;
        }
        for (record, id) in self.records(operators::SECTION).zip((0..).map(OperatorId)) {
            for &key in Key::ALL {
                asked.set(id, key, record.get(key.wire_number()).map(Value::real).transpose()?)?;
            }
            for (key, rule) in [
                (operators::TOGETHER, Rule::Together as fn(_, _) -> _),
                (operators::APART, Rule::Apart),
            ] {
                let others = record.get(key).map(Value::list).transpose()?.into_iter().flatten();
                let mut rules = others
                    .map(|other| rule(id, OperatorId(other)))
                    .filter(|&rule| rule != Rule::Together(id, id));
                rules.try_for_each(|rule| asked.add_rule(rule))?;
            }
        }
        for record in self.records(streams::SECTION).filter(|&record| is_confined(record)) {
            let stream = super::problem::stream(record)?;
            asked.add_rule(Rule::SameWorker(stream.from, stream.to))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_has_the_number_that_the_schema_gives_its_name() {
        for key in Key::ALL {
            assert_eq!(operators::KEYS[usize::from(key.wire_number())], key.name());
        }
    }
}
