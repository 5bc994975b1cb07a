//! A plan for Kubernetes: exactly, as `deployments` made from the user's manifests, or roughly, as `patches`.

mod deployments;
mod patches;
mod pod;
mod text;

pub use deployments::Deployments;

use crate::Problem;
use crate::model::document::{Figures, Operator};

/// The nearest name that Kubernetes takes for a deployment.
fn kubernetes_name(name: &str) -> String {
    let lower = name.to_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(253).collect::<String>().trim_end_matches('-').into()
}

/// Kubernetes counts only whole numbers of a resource whose name has a domain, such as `nvidia.com/gpu`.
fn countable(resources: &Figures) -> impl Iterator<Item = (&String, &f64)> {
    resources.iter().filter(|(name, amount)| name.contains('/') && amount.fract() == 0.0)
}

fn stated<'p>(problem: &'p Problem, operator: &str) -> Option<&'p Operator> {
    problem.document().operators.get(problem.names.operators.find(operator)? as usize)
}
