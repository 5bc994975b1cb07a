//! What every format keeps of a plan.

use crate::diagnostic::Error;
use crate::plan::Plan;
use crate::problem::Problem;
use crate::read::Source;
use crate::write::Format;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A plan's placement and headline figures, as read from a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredPlan {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) feasible: Option<bool>,
    pub(crate) placement: IndexMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) workers: Option<crate::plan::Workers>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) latency_ms: Option<Percentiles>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cost_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lower_bound_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) optimal: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Percentiles {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
}

impl StoredPlan {
    /// Reads a plan file. With its problem, it is checked against that and put in its order, and
    /// it need not have names of its own.
    pub fn read(source: &Source, problem: Option<&Problem>) -> Result<Self, Error> {
        let mut plan = source.stored_plan(problem)?;
        if let Some(problem) = problem {
            problem.whole_placement(&plan).map_err(|error| source.blame(error))?;
            plan.placement.sort_by_cached_key(|name, _| problem.names.operators.find(name));
        }
        Ok(plan)
    }

    /// For each operator, the node of each of its replicas.
    pub fn placement(&self) -> &IndexMap<String, Vec<String>> {
        &self.placement
    }

    /// Whether it divides nodes into processes, which a deployment file cannot say.
    #[doc(hidden)]
    pub fn has_workers(&self) -> bool {
        self.workers.is_some()
    }

    /// The plan as a file. Give the problem that it was read with, if any.
    pub fn to_bytes(&self, format: Format, problem: Option<&Problem>) -> Vec<u8> {
        match format {
            Format::Postcard => crate::wire::plan_bytes(self, problem),
            _ => crate::write::versioned_text(self, format).into(),
        }
    }
}

impl Plan {
    /// The plan as a file. Postcard keeps only the placement, its workers and the headline figures.
    pub fn to_bytes(&self, format: Format, problem: &Problem) -> Vec<u8> {
        if format != Format::Postcard {
            return crate::write::versioned_text(self, format).into();
        }
        StoredPlan::from(self).to_bytes(format, Some(problem))
    }
}

impl From<&Plan> for StoredPlan {
    fn from(plan: &Plan) -> Self {
        Self {
            feasible: Some(plan.feasible),
            placement: plan.placement.clone(),
            workers: plan.workers.clone(),
            latency_ms: plan.latency_ms.map(|l| Percentiles {
                mean: l.mean,
                p50: l.p50,
                p95: l.p95,
                p99: l.p99,
            }),
            cost_ms: plan.cost_ms,
            lower_bound_ms: plan.lower_bound_ms,
            optimal: Some(plan.optimal),
        }
    }
}
