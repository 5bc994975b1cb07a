//! Ties the template of a user's pod to one node, and has it request what the plan says that it takes.

use super::countable;
use crate::formats::read::quantity_of;
use crate::model::document::Operator;
use serde_json::{Value, json};

/// The value at a path of keys, which are made where they are missing. The fault is the key that holds
/// something other than a map.
pub(super) fn at<'v>(mut value: &'v mut Value, path: &[&str]) -> Result<&'v mut Value, String> {
    for (nth, key) in path.iter().enumerate() {
        if !value.is_object() && !value.is_null() {
            let parent = path[..nth].last().map_or("an entry".into(), |key| format!("`{key}`"));
            return Err(format!("has {parent} that is no map, where `{key}` belongs"));
        }
        value = &mut value[key];
    }
    Ok(value)
}

/// The pod's own rules that may keep it from the node that it is given.
pub(super) fn own_rules(pod: &Value) -> Vec<&'static str> {
    let required =
        |kind: &str| &pod["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"];
    let affinities =
        ["nodeAffinity", "podAffinity", "podAntiAffinity"].map(|kind| (kind, required(kind)));
    let others = ["nodeSelector", "topologySpreadConstraints"].map(|key| (key, &pod[key]));
    let is_stated = |rule: &Value| ![Value::Null, json!({}), json!([])].contains(rule);
    others
        .into_iter()
        .chain(affinities)
        .filter(|(_, rule)| is_stated(rule))
        .map(|(key, _)| key)
        .collect()
}

/// It goes through the scheduler, which `nodeName` would not, so that taints and requests still count.
pub(super) fn tie(pod: &mut Value, node: &str) -> Result<(), String> {
    let path = [
        "affinity",
        "nodeAffinity",
        "requiredDuringSchedulingIgnoredDuringExecution",
        "nodeSelectorTerms",
    ];
    let terms = at(pod, &path)?;
    if terms.as_array().is_none_or(Vec::is_empty) {
        *terms = json!([{}]);
    }
    // Any one term is enough for the scheduler, so each must name the node.
    for term in terms.as_array_mut().into_iter().flatten() {
        *at(term, &["matchFields"])? =
            json!([{"key": "metadata.name", "operator": "In", "values": [node]}]);
    }
    pod.as_object_mut().map(|pod| pod.shift_remove("nodeName"));
    Ok(())
}

/// The requests of one replica that keeps so many cores busy. They are rounded down, so that whatever
/// fits in the plan fits on the node.
pub(super) fn requests(operator: &Operator, cores: f64) -> Vec<(String, String)> {
    let cpu = ("cpu".into(), format!("{}m", (1e3 * cores + 1e-3).floor().max(1.0)));
    let memory = operator.memory_mb.filter(|&mb| mb > 0.0);
    let memory = memory.map(|mb| ("memory".into(), format!("{}Mi", mb.floor().max(1.0))));
    let counted = operator.resources.iter().flat_map(countable);
    let counted = counted.map(|(name, amount)| (name.clone(), amount.to_string()));
    [cpu].into_iter().chain(memory).chain(counted).collect()
}

fn amount(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| quantity_of(value.as_str()?))
}

/// Gives them to the container of that name, or else to the first. Returns what the user should be told.
pub(super) fn request(
    pod: &mut Value,
    container: &str,
    requests: &[(String, String)],
) -> Result<Vec<String>, String> {
    let containers = at(pod, &["containers"])?.as_array_mut().filter(|all| !all.is_empty());
    let containers = containers.ok_or("has no `containers`")?;
    let limited =
        containers.iter().filter_map(|one| one["resources"]["limits"].as_object()).flatten();
    let unplanned = limited.filter(|(name, _)| {
        name.contains('/') && !requests.iter().any(|(known, _)| known == *name)
    });
    let mut remarks: Vec<_> = unplanned
        .map(|(name, _)| {
            format!(
                "needs {name}, which its operator's `resources` lack, so a pod may stay pending"
            )
        })
        .collect();
    let index = containers.iter().position(|one| one["name"] == container).unwrap_or(0);
    let resources = at(&mut containers[index], &["resources"])?;
    for (name, planned) in requests {
        let [request, limit] = ["requests", "limits"].map(|kind| amount(&resources[kind][name]));
        let is_too_low = limit.is_some() && limit < quantity_of(planned);
        if is_too_low {
            remarks
                .push(format!("has a limit on {name} below what the plan needs, which is raised"));
        } else if request.map(|own| own / 2.0) > quantity_of(planned) {
            remarks.push(format!(
                "requests over twice the {name} that the plan gives it; check the problem's figures"
            ));
        }
        *at(resources, &["requests", name])? = json!(planned);
        // An extended resource must have a limit that equals its request.
        if is_too_low || name.contains('/') {
            *at(resources, &["limits", name])? = json!(planned);
        }
    }
    Ok(remarks)
}
