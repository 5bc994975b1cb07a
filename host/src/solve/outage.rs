//! Adds to a plan what the engine cannot know of an outage.

use crate::Problem;
use crate::model::plan::{Plan, Status, Usage};
use edgedag_core::{OperatorId, Resource};

const MAX_NAMED_PINS: usize = 5;

impl Problem {
    /// The engine places an operator whose pins are all lost as if it had none, which gives the
    /// least bad plan. That plan still breaks the pins.
    pub(super) fn note_outage(&self, plan: &mut Plan) {
        let broken: Vec<_> =
            self.specs.stranded.iter().flat_map(|&id| self.lost_pins(id, plan)).collect();
        plan.violations.splice(..0, broken);
        if self.is_unsatisfiable && !plan.violations.is_empty() {
            (plan.feasible, plan.optimal) = (false, false);
            plan.status =
                if plan.search.is_some() { Status::Infeasible } else { Status::BreaksLimits };
        }
    }

    fn lost_pins(&self, id: OperatorId, plan: &Plan) -> Vec<Usage> {
        let operator = &self.document().operators[id.index()];
        let pins = operator.nodes.as_deref().unwrap_or_default();
        let lost = match pins.split_at(pins.len().min(MAX_NAMED_PINS)) {
            (named, []) => named.join(", "),
            (named, more) => format!("{} and {} more", named.join(", "), more.len()),
        };
        let nodes = &plan.placement[&operator.name];
        let violation = |(node, replica): (&String, u32)| {
            let usage = Usage {
                operator: Some(operator.name.clone()),
                replica: Some(replica),
                node: Some(node.clone()),
                resource: Resource::Pin.key(),
                needed: 1.0,
                available: Some(0.0),
                ..Usage::default()
            };
            let which =
                if nodes.len() > 1 { format!("replica {replica} of ") } else { String::new() };
            let message = format!("{which}{}: all of its `nodes` are lost: {lost}", usage.owner());
            Usage { message: Some(message), ..usage }
        };
        nodes.iter().zip(0..).map(violation).collect()
    }
}
