//! What a problem's records ask beyond its limits, straight into a [`Planner`].

use super::schema::{links, nodes, operators, streams};
use super::{Blob, Kind, Record, Value};
use crate::planner::{Planner, Rule, Wish};
use crate::{Error, NodeId, OperatorId};

fn figure(record: Record, key: u8) -> Result<f64, Error> {
    record.get(key).map_or(Ok(0.0), Value::real)
}

fn is_confined(stream: Record) -> bool {
    stream.get(streams::SAME_WORKER).is_some_and(|value| value.flag() != Ok(false))
}

impl Blob<'_> {
    /// Whether it has ranges, deadlines, priorities or rules, which only a [`Planner`] keeps.
    pub fn needs_planner(&self) -> bool {
        use operators::*;
        let demands = [MIN_REPLICAS, DEADLINE, PRIORITY, TOGETHER, APART, MIN_SITES, MAX_PENDING];
        self.records(SECTION).flat_map(Record::fields).any(|(key, _)| demands.contains(&key))
            || self.records(streams::SECTION).any(is_confined)
    }

    /// Tells a planner of the problem that it holds all its wishes, prices and rules.
    pub fn instruct(&self, planner: &mut Planner) -> Result<(), Error> {
        self.expect(Kind::Problem)?;
        for (record, id) in self.records(nodes::SECTION).zip(0..) {
            planner.set_node_price(NodeId(id), figure(record, nodes::COST_PER_HOUR)?)?;
        }
        for record in self.records(links::SECTION) {
            planner.set_link_price(
                super::problem::link(record)?.ends,
                figure(record, links::COST_PER_GB)?,
            )?;
        }
        for (record, id) in self.records(operators::SECTION).zip((0..).map(OperatorId)) {
            let wish = Wish {
                min_replicas: record.get(operators::MIN_REPLICAS).map(Value::whole).transpose()?,
                min_sites: record.get(operators::MIN_SITES).map_or(Ok(0), Value::whole)?,
                state_mb: figure(record, operators::STATE)?,
                deadline_ms: record.get(operators::DEADLINE).map(Value::real).transpose()?,
                priority: figure(record, operators::PRIORITY)?,
                max_pending: record.get(operators::MAX_PENDING).map(Value::real).transpose()?,
            };
            planner.set_wish(id, &wish)?;
            for (key, rule) in [
                (operators::TOGETHER, Rule::Together as fn(_, _) -> _),
                (operators::APART, Rule::Apart),
            ] {
                let others = record.get(key).map(Value::list).transpose()?.into_iter().flatten();
                let mut rules = others
                    .map(|other| rule(id, OperatorId(other)))
                    .filter(|&rule| rule != Rule::Together(id, id));
                rules.try_for_each(|rule| planner.add_rule(rule))?;
            }
        }
        for record in self.records(streams::SECTION).filter(|&record| is_confined(record)) {
            let stream = super::problem::stream(record)?;
            planner.add_rule(Rule::SameWorker(stream.from, stream.to))?;
        }
        Ok(())
    }
}
