//! Puts names on the engine's results.

use crate::document::VERSION;
use crate::plan::{self, Between, Ending, Plan, Status};
use crate::problem::Problem;
use edgedag_core::spec::Ends;
use edgedag_core::{self as core, Algorithm, Ledger, Model, OperatorId, Resource, Subject};

pub(crate) fn model_name(model: Model) -> &'static str {
    if model == Model::Thesis { "thesis" } else { "queued" }
}

pub(crate) fn algorithm_name(algorithm: Algorithm) -> &'static str {
    match algorithm {
        Algorithm::Gwo => "gwo",
        Algorithm::Exact => "exact",
        Algorithm::Greedy => "greedy",
        Algorithm::RoundRobin => "round-robin",
        Algorithm::Cloud => "cloud",
        _ => "auto",
    }
}

fn finite(value: f64) -> Option<f64> {
    Some(value).filter(|value| value.is_finite())
}

fn latency(latency: core::Latency) -> plan::Latency {
    let core::Latency { mean_ms: mean, p50_ms: p50, p95_ms: p95, p99_ms: p99, .. } = latency;
    plan::Latency { mean, p50, p95, p99, ci95: finite(latency.ci95_ms) }
}

fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

impl Plan {
    pub(crate) fn record(
        &mut self,
        problem: &Problem,
        simulation: &core::Simulation,
        ended: Ending,
    ) {
        let summary = simulation.summary();
        self.simulation = plan::Simulation {
            ended,
            events: summary.events,
            simulated_s: rounded(summary.simulated_s),
        };
        self.latency_ms = summary.latency.map(latency);
        let core::Breakdown {
            running_ms: running,
            waiting_ms: waiting,
            wire_ms: wire,
            windows_ms: windows,
            ..
        } = summary.breakdown;
        self.breakdown_ms =
            summary.latency.map(|_| plan::Breakdown { running, waiting, wire, windows });
        for (name, at_sink) in &mut self.sinks {
            *at_sink = problem
                .names
                .operators
                .find(name)
                .and_then(|sink| simulation.sink_latency(OperatorId(sink)))
                .map(latency);
        }
    }
}

impl Problem {
    /// All of a plan that needs no simulation.
    pub(crate) fn closed_form_plan(&self, engine: &core::Problem, ledger: &Ledger) -> Plan {
        let mut nodes =
            ledger.placement().iter().map(|node| self.names.nodes.name(node.index()).to_owned());
        let operators = self.names.operators.iter().zip(&self.specs.operators);
        let measured = |usage: &core::Usage| {
            !matches!(usage.resource, Resource::Pin | Resource::Tags | Resource::Route)
        };
        Plan {
            version: VERSION,
            feasible: ledger.is_feasible(),
            placement: operators
                .map(|(name, spec)| {
                    (name.into(), nodes.by_ref().take(spec.replicas as usize).collect())
                })
                .collect(),
            latency_ms: None,
            cost_ms: finite(ledger.cost_ms()),
            lower_bound_ms: None,
            optimal: false,
            violations: ledger.violations().map(|usage| self.violation(usage)).collect(),
            conflict: Vec::new(),
            status: if ledger.is_feasible() { Status::Feasible } else { Status::BreaksLimits },
            model: model_name(engine.model()),
            search: None,
            simulation: plan::Simulation { ended: Ending::Saturated, events: 0, simulated_s: 0.0 },
            breakdown_ms: None,
            sinks: engine
                .sinks()
                .map(|sink| (self.names.operators.name(sink.index()).into(), None))
                .collect(),
            utilisation: ledger.usage().filter(measured).map(|usage| self.usage(usage)).collect(),
        }
    }

    fn usage(&self, usage: core::Usage) -> plan::Usage {
        let node = |id: core::NodeId| self.names.nodes.name(id.index()).to_owned();
        let site = |id: core::SiteId| self.names.sites.name(id.index()).to_owned();
        let operator = |id: OperatorId| self.names.operators.name(id.index()).to_owned();
        let mut named = plan::Usage {
            resource: usage.resource.key(),
            needed: usage.needed,
            available: finite(usage.available),
            utilisation: finite(usage.available)
                .and_then(|available| finite(rounded(usage.needed / available))),
            ..Default::default()
        };
        match usage.subject {
            Subject::Node(id) => named.node = Some(node(id)),
            Subject::Site(id) => named.site = Some(site(id)),
            Subject::Link(Ends::Nodes(from, to)) => {
                named.link = Some(Between { from: node(from), to: node(to) })
            }
            Subject::Link(Ends::Sites(from, to)) => {
                named.link = Some(Between { from: site(from), to: site(to) })
            }
            Subject::Replica { operator: id, replica, node: at } => {
                (named.operator, named.replica, named.node) =
                    (Some(operator(id)), Some(replica), Some(node(at)));
            }
            Subject::Stream { stream, from, to } => {
                let spec = &self.specs.streams[stream.index()];
                named.stream = Some(Between { from: operator(spec.from), to: operator(spec.to) });
                named.link = Some(Between { from: node(from), to: node(to) });
            }
            _ => {}
        }
        named
    }

    fn violation(&self, usage: core::Usage) -> plan::Usage {
        let named = self.usage(usage);
        let replicated = matches!(usage.subject, Subject::Replica { operator, .. } if self.specs.operators[operator.index()].replicas > 1);
        let who = match &named {
            plan::Usage { stream: Some(stream), .. } => {
                format!("stream {} -> {}", stream.from, stream.to)
            }
            plan::Usage {
                operator: Some(operator),
                replica: Some(replica),
                node: Some(node),
                ..
            } => match replicated {
                true => format!("replica {replica} of operator {operator} on {node}"),
                false => format!("operator {operator} on {node}"),
            },
            plan::Usage { link: Some(link), .. } => format!("link {} -> {}", link.from, link.to),
            plan::Usage { site: Some(site), .. } => format!("site {site}"),
            _ => format!("node {}", named.node.as_deref().unwrap_or_default()),
        };
        plan::Usage { message: Some(format!("{who}: {}", shortage(&usage, &named))), ..named }
    }
}

fn shortage(usage: &core::Usage, named: &plan::Usage) -> String {
    let (needed, available) = (usage.needed, usage.available);
    let unit = match usage.resource {
        Resource::Pin => return "its `nodes` do not allow that node".into(),
        Resource::Tags => return "that node lacks one of its `tags`".into(),
        Resource::Route => {
            let ends =
                named.link.as_ref().map(|link| format!(" from {} to {}", link.from, link.to));
            return format!("no chain of links leads{}", ends.unwrap_or_default());
        }
        Resource::Busy => {
            let percent = (needed * 1e4).round() / 1e2;
            return format!(
                "it saturates, needing {percent}% of its time; it wants more replicas or a faster core"
            );
        }
        Resource::Cpu => "MIPS",
        Resource::Memory => "MB of memory",
        Resource::Operators => "places for operators",
        Resource::BandwidthIn => "Mbit/s in",
        Resource::BandwidthOut => "Mbit/s out",
        Resource::Medium => "Mbit/s of its medium",
        _ => "Mbit/s",
    };
    match rounded(needed - available) {
        short if short > 0.0 => {
            format!("it needs {needed} {unit} and has {available}, {short} short")
        }
        _ => format!("it needs all of its {available} {unit}, and at 100% its queue never drains"),
    }
}
