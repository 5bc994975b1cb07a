//! One patch for each operator's Deployment. How its replicas share their nodes is left to Kubernetes.

use super::{countable, kubernetes_name, stated};
use crate::formats::write::inline;
use crate::model::diagnostic::{Error, quoted};
use crate::model::document::Figures;
use crate::{Problem, StoredPlan};
use serde_json::json;
use std::collections::{BTreeSet, HashMap};

/// The lines of a patch that note all of an operator's resources, and those that have Kubernetes count them.
fn kubernetes_resources(container: &str, resources: &Figures) -> (String, String) {
    let limits: Figures =
        countable(resources).map(|(name, &amount)| (name.clone(), amount)).collect();
    let container = json!([{"name": container, "resources": {"limits": limits}}]);
    (
        format!("\n    edgedag/resources: {}", json!(inline(&json!(resources), true))),
        if limits.is_empty() {
            String::new()
        } else {
            format!("\n      containers: {}", inline(&container, false))
        },
    )
}

impl StoredPlan {
    /// The operators whose replicas [`Self::to_kubernetes`] does not tie each to one node.
    #[doc(hidden)]
    pub fn spread_operators(&self, problem: Option<&Problem>) -> Vec<String> {
        let spread = self
            .deployed(problem)
            .filter(|(_, nodes)| nodes.windows(2).any(|two| two[0] != two[1]));
        spread.map(|(operator, _)| operator.clone()).collect()
    }

    /// A patch for each operator's deployment, with its replica count, its resources and the affinity to its nodes.
    pub fn to_kubernetes(&self, problem: Option<&Problem>) -> Result<String, Error> {
        let (mut taken, mut patches) = (HashMap::new(), Vec::new());
        for (operator, nodes) in self.deployed(problem) {
            let name = kubernetes_name(operator);
            if name.is_empty() {
                return Err(Error::new(format!(
                    "the operator {} needs a Latin letter or a digit in its name, to name a deployment",
                    quoted(operator)
                )));
            }
            if let Some(other) = taken.insert(name.clone(), operator) {
                return Err(Error::new(format!(
                    "the operators {} and {} would both be the deployment {name}",
                    quoted(other),
                    quoted(operator)
                )));
            }
            let (hosts, replicas) = (json!(nodes.iter().collect::<BTreeSet<_>>()), nodes.len());
            let stated = problem.and_then(|problem| stated(problem, operator));
            let resources = stated.and_then(|stated| stated.resources.as_ref());
            let (annotation, containers) =
                resources.map(|all| kubernetes_resources(&name, all)).unwrap_or_default();
            patches.push(format!(
                include_str!("affinity.yaml"),
                name = json!(name),
                operator = json!(operator),
                replicas = replicas,
                annotation = annotation,
                containers = containers,
                hosts = inline(&hosts, false)
            ));
        }
        Ok(patches.join("---\n"))
    }
}
