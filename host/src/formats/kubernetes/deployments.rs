//! A Deployment for each operator and node, so that the scheduler has no choice left.
//!
//! The copies keep the labels of the user's pods, so the user's Service reaches all of them. Every object
//! gets the label of the release, by which `kubectl apply --prune` finds the copies of earlier plans.

use super::pod::{self, at};
use super::{kubernetes_name, stated, text};
use crate::formats::read::{Manifest, Manifests};
use crate::model::diagnostic::{Diagnostic, Error, quoted, some_of};
use crate::{Model, Problem, StoredPlan};
use edgedag_core::Ledger;
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

const OPERATOR: &str = "edgedag/operator";
const RELEASE: &str = "edgedag/release";
/// Tells the pods of one copy from those of the others.
const PART: &str = "edgedag/part";
/// The longest value of a label, and the longest name of a node.
const MAX_LABEL: usize = 63;
const MAX_NODE_NAME: usize = 253;
/// What the server has added to an object that was fetched from it.
const OF_THE_SERVER: [&str; 5] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];
const SERVER_NOTES: [&str; 2] =
    ["kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision"];

/// The manifests that deploy a plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Deployments {
    /// As YAML documents.
    pub text: String,
    /// What must come after `kubectl apply -f FILE` for the copies of earlier plans to be removed.
    pub flags: String,
    /// What may keep the pods from running as planned.
    pub warnings: Vec<Diagnostic>,
}

/// An operator's replicas on one node.
#[derive(Default)]
struct Part {
    replicas: usize,
    cores: f64,
}

fn is_name(text: &str, longest: usize) -> bool {
    let is_end = |one: char| one.is_ascii_lowercase() || one.is_ascii_digit();
    (text.len() <= longest && text.starts_with(is_end) && text.ends_with(is_end))
        && text.chars().all(|one| is_end(one) || "-.".contains(one))
}

/// It is the same in every plan. The checksum keeps names apart that are cut short or that read alike,
/// as `a-b` on `c` and `a` on `b-c` do.
fn part_name(deployment: &str, node: &str) -> String {
    let mut checksum = flate2::Crc::new();
    checksum.update(format!("{deployment}/{node}").as_bytes());
    let words: String =
        kubernetes_name(&format!("{deployment}-{node}")).chars().take(MAX_LABEL - 9).collect();
    format!("{}-{:08x}", words.trim_end_matches('-'), checksum.sum())
}

/// Whether a Service sends traffic to the pods of a Deployment.
fn selects(service: &Value, deployment: &Value) -> bool {
    let labels = &deployment["spec"]["template"]["metadata"]["labels"];
    let selector = service["spec"]["selector"].as_object().filter(|all| !all.is_empty());
    service["kind"] == "Service"
        && selector.is_some_and(|all| all.iter().all(|(key, value)| labels[key] == *value))
}

/// One with the pods' ports, or if they declare none, one that only gives their addresses.
fn service_for(deployment: &Value) -> Value {
    let (metadata, template) = (&deployment["metadata"], &deployment["spec"]["template"]);
    let containers = template["spec"]["containers"].as_array().into_iter().flatten();
    let ports = containers.filter_map(|container| container["ports"].as_array()).flatten();
    let port = |port: &Value| {
        let (number, protocol) =
            (&port["containerPort"], port["protocol"].as_str().unwrap_or("TCP"));
        let unnamed = || format!("{}-{number}", protocol.to_lowercase());
        json!({"name": port["name"].as_str().map_or_else(unnamed, String::from), "port": number, "protocol": protocol})
    };
    let ports: Vec<_> = ports.map(port).collect();
    let mut service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": metadata["name"], "labels": {RELEASE: metadata["labels"][RELEASE]}},
        "spec": {"selector": template["metadata"]["labels"]},
    });
    if let Some(namespace) = metadata.get("namespace") {
        service["metadata"]["namespace"] = namespace.clone();
    }
    match ports.is_empty() {
        true => service["spec"]["clusterIP"] = json!("None"),
        false => service["spec"]["ports"] = json!(ports),
    }
    service
}

struct Export<'e> {
    problem: &'e Problem,
    manifests: &'e [Manifest],
    release: &'e str,
    /// For each operator that is deployed, its replicas on each of its nodes.
    parts: IndexMap<&'e str, IndexMap<&'e str, Part>>,
    objects: Vec<Value>,
    warnings: Vec<Diagnostic>,
}

impl Export<'_> {
    /// The object as it is to be applied.
    fn labelled(&self, manifest: &Manifest) -> Result<Value, String> {
        let mut object = manifest.object.clone();
        *at(&mut object, &["metadata", "labels", RELEASE])? = json!(self.release);
        let unwanted = [
            ("", &["status"][..]),
            ("/metadata", &OF_THE_SERVER),
            ("/metadata/annotations", &SERVER_NOTES),
        ];
        for (pointer, keys) in unwanted {
            if let Some(Value::Object(map)) = object.pointer_mut(pointer) {
                map.retain(|key, _| !keys.contains(&key.as_str()));
            }
        }
        Ok(object)
    }

    fn split(&mut self, manifest: &Manifest, operator: &str) -> Result<(), String> {
        let mut whole = self.labelled(manifest)?;
        // If the user's own Deployment runs already, this stops it.
        *at(&mut whole, &["spec", "replicas"])? = json!(0);
        let (mut copies, mut remarks) =
            (Vec::new(), IndexSet::<_>::from_iter(self.doubts(manifest)));
        for (node, part) in self.parts.get(operator).into_iter().flatten() {
            let (mut copy, name) = (whole.clone(), json!(part_name(manifest.name(), node)));
            for (path, value) in [
                (&["metadata", "name"][..], &name),
                (&["metadata", "annotations", OPERATOR], &json!(operator)),
                (&["metadata", "labels", PART], &name),
                (&["spec", "replicas"], &json!(part.replicas)),
                (&["spec", "selector", "matchLabels", PART], &name),
                (&["spec", "template", "metadata", "labels", PART], &name),
            ] {
                *at(&mut copy, path)? = value.clone();
            }
            // The plan leaves no room on the node for a new pod to start beside the one that it replaces.
            if copy["spec"]["strategy"]["type"] != "Recreate" {
                *at(&mut copy, &["spec", "strategy", "rollingUpdate"])? =
                    json!({"maxSurge": 0, "maxUnavailable": 1});
            }
            let spec = at(&mut copy, &["spec", "template", "spec"])?;
            let requests = stated(self.problem, operator)
                .map(|stated| pod::requests(stated, part.cores / part.replicas as f64));
            remarks.extend(pod::request(spec, manifest.name(), &requests.unwrap_or_default())?);
            pod::tie(spec, node)?;
            copies.push(copy);
        }
        self.warnings.extend(remarks.iter().map(|message| manifest.remark(message)));
        let is_served = self.manifests.iter().any(|other| {
            selects(&other.object, &whole)
                || other.kind() == "Service" && other.name() == manifest.name()
        });
        if !is_served {
            self.objects.push(service_for(&whole));
            self.warnings.push(
                manifest.remark("has no Service in the manifests, so it gets one of the same name"),
            );
        }
        self.objects.extend([whole].into_iter().chain(copies));
        Ok(())
    }

    fn doubts(&self, manifest: &Manifest) -> Vec<String> {
        let pod = &manifest.object["spec"]["template"]["spec"];
        let rules = pod::own_rules(pod).into_iter().map(|rule| {
            format!(
                "keeps its own `{rule}`, so a pod stays pending wherever that and the plan disagree"
            )
        });
        let is_scaler =
            |other: &&Manifest| other.object["spec"]["scaleTargetRef"]["name"] == manifest.name();
        let scalers = self.manifests.iter().filter(is_scaler).map(|scaler| {
            format!(
                "gets its counts from the plan, and no longer from the {} {}",
                scaler.kind(),
                scaler.name()
            )
        });
        let replaced = pod.get("nodeName").map(|_| "loses its `nodeName` to the plan".into());
        rules.chain(scalers).chain(replaced).collect()
    }
}

/// For each manifest, the operator that it runs, if any. An annotation says that, or else its name.
fn operators_of<'p>(
    problem: &'p Problem,
    manifests: &[Manifest],
) -> Result<Vec<Option<&'p str>>, Error> {
    let deployed = || problem.document().operators.iter().filter(|one| one.external != Some(true));
    let mut by_name = HashMap::<_, Vec<_>>::new();
    deployed()
        .for_each(|one| by_name.entry(kubernetes_name(&one.name)).or_default().push(&*one.name));
    let mut seen = HashSet::new();
    let operator_of = |manifest: &Manifest| {
        let refuse = |cause: String| Err(Error::from(manifest.remark(cause)));
        let noted = manifest.object["metadata"]["annotations"][OPERATOR].as_str();
        let operator =
            match (noted, by_name.get(&kubernetes_name(manifest.name())).map(Vec::as_slice)) {
                _ if manifest.object["spec"]["template"].is_null() => return Ok(None),
                _ if !manifest.object["spec"]["selector"]["matchLabels"][PART].is_null() => {
                    return refuse(
                        "comes from an earlier export; give the manifests that it was made from"
                            .into(),
                    );
                }
                (Some(noted), _) => {
                    match stated(problem, noted).filter(|one| one.external != Some(true)) {
                        Some(operator) => &*operator.name,
                        None => {
                            return refuse(format!(
                                "is noted to run {}, which the problem does not deploy",
                                quoted(noted)
                            ));
                        }
                    }
                }
                (None, Some(&[only])) => only,
                (None, Some(several)) => {
                    return refuse(format!(
                        "may be any of {several:?}; say which by the annotation `{OPERATOR}`"
                    ));
                }
                (None, None) => return Ok(None),
            };
        match manifest.kind() {
            "Deployment" if seen.insert(operator) => Ok(Some(operator)),
            "Deployment" => refuse(format!("is the second for the operator {}", quoted(operator))),
            _ => refuse(
                "stands for an operator, but only a Deployment can be split among nodes".into(),
            ),
        }
    };
    manifests.iter().map(operator_of).collect()
}

impl StoredPlan {
    /// How many cores each replica keeps busy, operator after operator.
    fn cores(&self, problem: &Problem) -> Result<HashMap<String, Vec<f64>>, Error> {
        let whole = problem.whole_placement(self)?;
        let part = problem.part_for(&whole)?;
        let (problem, placement) =
            part.as_ref().map_or((problem, &whole), |(one, other)| (one, other));
        let (counts, mut tables) = (placement.counts(), Vec::new());
        let built = problem.specs.with_counts(&counts).build(Model::Thesis, &mut tables);
        let engine = built.map_err(|error| problem.explain(error))?;
        let mut memory = vec![0; Ledger::words(&engine)];
        let ledger = Ledger::new(&engine, &placement.nodes.concat(), &mut memory)
            .map_err(|error| problem.explain(error))?;
        let mut cores = ledger.cores();
        let counted = problem.names.operators.iter().zip(counts);
        Ok(counted
            .map(|(name, count)| (name.into(), cores.by_ref().take(count as usize).collect()))
            .collect())
    }

    /// The user's manifests, with each operator's Deployment split into one for each of its nodes. Without
    /// a name, the release has that of the first such Deployment.
    #[doc(hidden)]
    pub fn to_deployments(
        &self,
        problem: &Problem,
        Manifests(manifests): &Manifests,
        release: Option<&str>,
    ) -> Result<Deployments, Error> {
        let (operators, cores) = (operators_of(problem, manifests)?, self.cores(problem)?);
        let mut parts = IndexMap::<_, IndexMap<_, Part>>::new();
        for (operator, nodes) in self.deployed(Some(problem)) {
            for (node, cores) in nodes.iter().zip(&cores[operator]) {
                if !is_name(node, MAX_NODE_NAME) {
                    return Err(Error::new(format!(
                        "{} cannot be the name of a Kubernetes node, which has lower-case letters, digits, `-` and `.`",
                        quoted(node)
                    )));
                }
                let part =
                    parts.entry(operator.as_str()).or_default().entry(node.as_str()).or_default();
                (part.replicas, part.cores) = (part.replicas + 1, part.cores + cores);
            }
        }
        let found: HashSet<_> = operators.iter().flatten().collect();
        let lacking: Vec<_> = parts.keys().filter(|operator| !found.contains(operator)).collect();
        if !lacking.is_empty() {
            return Err(Error::new(format!(
                "the manifests have no Deployment for {}; name one after each operator, or give it the annotation `{OPERATOR}`, or mark the operator `external`",
                some_of(lacking.into_iter().map(|operator| quoted(operator)))
            )));
        }
        let first = manifests.iter().zip(&operators).find(|(_, operator)| operator.is_some());
        let release = release.or(first.map(|(manifest, _)| manifest.name())).unwrap_or_default();
        if !is_name(release, MAX_LABEL) {
            return Err(Error::new(format!(
                "{} cannot name the release; give --release up to {MAX_LABEL} lower-case letters, digits, `-` and `.`",
                quoted(release)
            )));
        }
        let mut export = Export {
            problem,
            manifests,
            release,
            parts,
            objects: Vec::new(),
            warnings: Vec::new(),
        };
        for (manifest, operator) in manifests.iter().zip(operators) {
            let done = match operator {
                Some(operator) => export.split(manifest, operator),
                None => export.labelled(manifest).map(|object| export.objects.push(object)),
            };
            done.map_err(|cause| manifest.remark(cause))?;
        }
        let flags = format!("--prune -l {RELEASE}={release} --prune-allowlist=apps/v1/Deployment");
        let heading = format!("# Apply this with: kubectl apply -f FILE {flags}\n");
        let text = [heading].into_iter().chain(export.objects.iter().map(text::document)).collect();
        Ok(Deployments { text, flags, warnings: export.warnings })
    }
}
