//! What every format keeps of a plan.

use crate::model::plan::{Plan, Standby};
use edgedag_core::planner::Survive;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A plan's placement and headline figures, as read from a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredPlan {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) feasible: Option<bool>,
    pub(crate) placement: IndexMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) workers: Option<crate::model::plan::Workers>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) latency_ms: Option<Percentiles>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cost_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lower_bound_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) optimal: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) survives: Option<Lost>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) standby: Standby,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Percentiles {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
}

/// What a plan has standbys for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Lost {
    Node,
    Site,
}

impl Lost {
    pub fn survive(lost: Option<Self>) -> Survive {
        lost.map_or(Survive::Nothing, |lost| {
            if lost == Self::Node { Survive::Node } else { Survive::Site }
        })
    }
}

impl StoredPlan {
    /// For each operator, the node of each of its replicas.
    pub fn placement(&self) -> &IndexMap<String, Vec<String>> {
        &self.placement
    }

    /// Whether it has standbys, which a deployment file cannot say.
    #[doc(hidden)]
    pub fn has_standbys(&self) -> bool {
        !self.standby.is_empty()
    }

    /// Whether it divides nodes into processes, which a deployment file cannot say.
    #[doc(hidden)]
    pub fn has_workers(&self) -> bool {
        self.workers.is_some()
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
            survives: plan
                .survives
                .map(|lost| if lost == "node" { Lost::Node } else { Lost::Site }),
            standby: plan.standby.clone(),
        }
    }
}
