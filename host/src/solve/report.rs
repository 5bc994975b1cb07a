//! Puts names on the engine's results.

use crate::model::document::VERSION;
use crate::model::plan::{self, Between, Ending, Plan, Status};
use crate::{Goal, Observer, Problem, Settings, readable};
use edgedag_core::spec::Ends;
use edgedag_core::{
    self as core, Algorithm, Ledger, Model, OperatorId, Resource, Subject, Verdict,
};

/// What a saturated replica is told, unless more is known.
pub(super) const WANTS_MORE: &str = "; it wants more replicas or a faster core";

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

pub(crate) fn goal_name(goal: Goal) -> &'static str {
    match goal {
        Goal::SlowestPath => "slowest-path",
        Goal::P95 => "p95",
        Goal::P99 => "p99",
        Goal::Money => "money",
        Goal::Nodes => "nodes",
        Goal::Energy => "energy",
        _ => "mean",
    }
}

pub(crate) fn percent_over(value: f64, base: f64) -> f64 {
    if base > 0.0 { (1e5 * (value / base - 1.0)).round() / 1e3 } else { 0.0 }
}

pub(crate) fn finite(value: f64) -> Option<f64> {
    Some(value).filter(|value| value.is_finite())
}

fn latency(latency: core::Latency) -> plan::Latency {
    let core::Latency { mean_ms: mean, p50_ms: p50, p95_ms: p95, p99_ms: p99, .. } = latency;
    plan::Latency { mean, p50, p95, p99, ci95: finite(latency.ci95_ms) }
}

pub(crate) fn rounded(value: f64) -> f64 {
    // Adding zero turns a negative zero into a plain one.
    (value * 1e6).round() / 1e6 + 0.0
}

impl plan::Latency {
    /// How far chance may have moved the mean. Without an interval, that is taken to be half of it.
    pub(crate) fn noise_ms(&self) -> f64 {
        self.ci95.unwrap_or(self.mean / 2.0)
    }
}

impl Plan {
    pub(crate) fn note_search(
        &mut self,
        verdict: Verdict,
        evaluations: u64,
        settings: &Settings,
        observer: &dyn Observer,
    ) {
        self.optimal = verdict == Verdict::Optimal;
        self.status = match verdict {
            Verdict::Optimal => Status::Optimal,
            Verdict::Infeasible => Status::Infeasible,
            Verdict::NoneFound => Status::NoneFound,
            _ => Status::Feasible,
        };
        let (algorithm, interrupted) =
            (algorithm_name(settings.algorithm), observer.stops_search());
        self.search =
            Some(plan::Search { algorithm, seed: settings.seed, evaluations, interrupted });
    }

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
        self.percentiles_ms = (1..100)
            .filter_map(|percent| simulation.quantile_ms(f64::from(percent) / 100.0))
            .collect();
        let buffers = problem.names.operators.iter().zip(0..).filter_map(|(name, id)| {
            let core::Buffer { messages, bytes, .. } = simulation.buffer(OperatorId(id))?;
            Some((name.to_owned(), plan::Buffer { messages, mb: rounded(bytes / 1e6) }))
        });
        self.buffers = buffers.collect();
        let operators = (0..problem.specs.operators.len() as u32).map(OperatorId);
        self.evidence.ages = operators.map(|id| simulation.sink_latency(id).map(latency)).collect();
        for deadline in &mut self.evidence.deadlines {
            let (id, age) =
                (OperatorId(deadline.operator as u32), self.evidence.ages[deadline.operator]);
            deadline.noise_ms = age.map_or(0.0, |age| age.noise_ms());
            deadline.simulated_ms = age.map(|age| age.mean);
            if let Some(tail) = deadline.percentile.map(|percent| 1.0 - percent / 100.0) {
                // Another run may have a slightly longer tail, and a gap in the ages can make much of that.
                let [found, farther] =
                    [tail, 0.8 * tail].map(|tail| simulation.quantile_at_ms(id, 1.0 - tail));
                // A late age varies from run to run by as large a part of itself as the mean does.
                deadline.noise_ms *=
                    age.zip(found).map_or(1.0, |(age, ms)| (ms / age.mean).max(1.0));
                deadline.noise_ms +=
                    farther.zip(found).map_or(0.0, |(farther, found)| farther - found);
                deadline.simulated_ms = found;
            }
        }
        let mut sinks_of = vec![Vec::new(); self.applications.len()];
        for sink in self.sinks.keys().filter_map(|name| problem.names.operators.find(name)) {
            let application = problem.requirements.applications[sink as usize];
            application.into_iter().for_each(|one| sinks_of[one].push(OperatorId(sink)));
        }
        for (application, sinks) in self.applications.iter_mut().zip(sinks_of) {
            application.latency_ms = simulation.latency_over(sinks.into_iter()).map(latency);
        }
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
        let nodes_of = |id| {
            let nodes = &ledger.placement()[engine.replicas_of(OperatorId(id)).unwrap_or_default()];
            nodes.iter().map(|node| self.names.nodes.name(node.index()).to_owned()).collect()
        };
        let measured = |usage: &core::Usage| {
            !matches!(usage.resource, Resource::Pin | Resource::Tags | Resource::Route)
        };
        let admitted = |name: &str| plan::Application {
            name: name.into(),
            admitted: true,
            evicted: false,
            latency_ms: None,
            lacked: Vec::new(),
        };
        Plan {
            version: VERSION,
            feasible: ledger.is_feasible(),
            placement: self
                .names
                .operators
                .iter()
                .map(String::from)
                .zip((0..).map(nodes_of))
                .collect(),
            workers: None,
            latency_ms: None,
            cost_ms: finite(ledger.cost_ms()),
            lower_bound_ms: None,
            optimal: false,
            violations: ledger.violations().map(|usage| self.violation(usage, 0.0)).collect(),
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
            buffers: Default::default(),
            goal: None,
            slowest_path: Vec::new(),
            cost_per_hour: None,
            watts: None,
            rebalance: Vec::new(),
            change: None,
            applications: self.names.applications.iter().map(admitted).collect(),
            scenarios: Vec::new(),
            survives: None,
            standby: Default::default(),
            losses: Vec::new(),
            cautions: Vec::new(),
            sensitivity: None,
            percentiles_ms: Vec::new(),
            evidence: plan::Evidence {
                ack_ms: ledger.ack_ms(),
                closed_form_ms: ledger.cost_ms() - ledger.ack_ms() + engine.window_wait_ms(),
                mean_ms: ledger.cost_ms(),
                ages: Vec::new(),
                deadlines: self.deadlines(),
            },
        }
    }

    pub(crate) fn usage(&self, usage: core::Usage) -> plan::Usage {
        let node = |id: core::NodeId| self.names.nodes.name(id.index()).to_owned();
        let site = |id: core::SiteId| self.names.sites.name(id.index()).to_owned();
        let operator = |id: OperatorId| self.names.operators.name(id.index()).to_owned();
        let mut named = plan::Usage {
            resource: usage.resource.key(),
            needed: rounded(usage.needed),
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
            Subject::Offer { node: id, resource } => {
                (named.node, named.name) =
                    (Some(node(id)), Some(self.names.resources.name(resource as usize).into()))
            }
            Subject::Operator(id) => named.operator = Some(operator(id)),
            Subject::Operators(id, other) => {
                (named.operator, named.other) = (Some(operator(id)), Some(operator(other)))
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

    /// What the fewest replicas take of a counted resource and what the cluster has, if that is too little.
    fn overall_shortage(&self, kind: u32) -> Option<[f64; 2]> {
        let resources = &self.requirements.resources;
        let amount =
            |all: &Vec<(u32, f64)>| all.iter().find(|one| one.0 == kind).map_or(0.0, |one| one.1);
        let fewest = |operator: usize| {
            let most = self.specs.operators[operator].replicas;
            f64::from(self.requirements.whole(operator, core::Key::MinReplicas).unwrap_or(most))
        };
        let taken = resources
            .takes
            .iter()
            .enumerate()
            .map(|(operator, all)| fewest(operator) * amount(all));
        let totals = [taken.sum(), resources.offers.iter().map(amount).sum()].map(rounded);
        (totals[0] > totals[1]).then_some(totals)
    }

    fn missing_tags(&self, operator: OperatorId, node: core::NodeId) -> String {
        let offered = self.document().nodes[node.index()].tags.as_deref().unwrap_or_default();
        let wanted = self.document().operators[operator.index()].tags.iter().flatten();
        let missing: Vec<_> = wanted.filter(|tag| !offered.contains(tag)).cloned().collect();
        format!("that node lacks {}, which its `tags` ask for", missing.join(" and "))
    }

    pub(crate) fn violation(&self, usage: core::Usage, headroom: f64) -> plan::Usage {
        let named = self.usage(usage);
        let replicated = matches!(usage.subject, Subject::Replica { operator, .. } if self.specs.operators[operator.index()].replicas > 1);
        let who = match named.replica.filter(|_| replicated) {
            Some(replica) => format!("replica {replica} of {}", named.owner()),
            None => named.owner(),
        };
        let totals = match usage.subject {
            Subject::Offer { resource, .. } => self.overall_shortage(resource),
            _ => None,
        };
        let totals = totals.map(|[taken, offered]| {
            format!("; all replicas take at least {taken}, and all nodes have {offered}")
        });
        let cause = match (usage.subject, usage.resource) {
            (Subject::Replica { operator, node, .. }, Resource::Tags) => {
                self.missing_tags(operator, node)
            }
            _ => shortage(&usage, &named, headroom),
        };
        let message = Some(format!("{who}: {cause}{}", totals.unwrap_or_default()));
        let named = plan::Usage { message, ..named };
        let scenario = usage.scenario.map(|number| self.names.scenarios.name(number as usize));
        scenario.into_iter().fold(named, plan::Usage::in_scenario)
    }
}

impl plan::Usage {
    /// Whose resource it is, such as `node gate`.
    pub fn owner(&self) -> String {
        match self {
            Self { stream: Some(stream), .. } => format!("stream {} -> {}", stream.from, stream.to),
            Self { operator: Some(operator), node: Some(node), .. } => {
                format!("operator {operator} on {node}")
            }
            Self { operator: Some(operator), .. } => format!("operator {operator}"),
            Self { link: Some(link), .. } => format!("link {} -> {}", link.from, link.to),
            Self { site: Some(site), .. } => format!("site {site}"),
            Self { node: Some(node), .. } => format!("node {node}"),
            _ => "the plan".into(),
        }
    }
}

fn shortage(usage: &core::Usage, named: &plan::Usage, headroom: f64) -> String {
    // Two figures that differ must not read as the same.
    let [needed, available] = match [named.needed, usage.available].map(readable) {
        [one, other] if one == other => {
            [named.needed, usage.available].map(|exact| (exact * 1e4).round() / 1e4)
        }
        plain => plain,
    };
    let replicas_are =
        if needed == 1.0 { "1 replica is".into() } else { format!("{needed} replicas are") };
    let other = named.other.as_deref().unwrap_or_default();
    let unit = match usage.resource {
        Resource::Deadline => {
            return format!("it takes {needed} ms, and its `deadline_ms` is {available}");
        }
        Resource::Together => {
            return format!(
                "it must be together with {other}, and {replicas_are} on a node without the other"
            );
        }
        Resource::Apart => {
            return format!(
                "it must be apart from {other}, and {replicas_are} on a node that they share"
            );
        }
        Resource::SameWorker => {
            return format!(
                "its stream to {other} has `same_worker`, and {replicas_are} in another process"
            );
        }
        Resource::Pending => {
            return format!(
                "its rate takes {needed:.1} messages that await their ack, and its `max_pending` is {available}"
            );
        }
        Resource::Watts => {
            return format!("it draws {needed} W, and its `max_watts` is {available}");
        }
        Resource::Counted => {
            let name = named.name.as_deref().unwrap_or_default();
            return format!(
                "its replicas take {needed} of {name}, and its `resources` have {available}"
            );
        }
        Resource::Mean => {
            return format!("its mean is {needed} ms, and may be at most {available}");
        }
        Resource::Standby => return "after its loss, the standby breaks a limit".into(),
        Resource::Sites => return format!("it must be at {needed} sites, and is at {available}"),
        resource if headroom > 0.0 && named.needed < usage.available => {
            let [used, allowed] = [named.needed / usage.available, 1.0 - headroom]
                .map(|share| (share * 1e3).round() / 10.0);
            return format!(
                "its `{}` is at {used}%, and the headroom allows {allowed}%",
                resource.key()
            );
        }
        Resource::Pin => return "its `nodes` do not allow that node".into(),
        Resource::Route => {
            let ends =
                named.link.as_ref().map(|link| format!(" from {} to {}", link.from, link.to));
            return format!("no chain of links leads{}", ends.unwrap_or_default());
        }
        Resource::Busy => {
            let percent = (named.needed * 1e4).round() / 1e2;
            return format!("it saturates, needing {percent}% of its time{WANTS_MORE}");
        }
        Resource::Cpu => "MIPS",
        Resource::Memory => "MB of memory",
        Resource::Operators => "places for operators",
        Resource::BandwidthIn => "Mbit/s in",
        Resource::BandwidthOut => "Mbit/s out",
        Resource::Medium => "Mbit/s of its medium",
        Resource::Bandwidth => "Mbit/s",
        resource => {
            return format!(
                "its `{}` allows {available}, and the plan needs {needed}",
                resource.key()
            );
        }
    };
    match readable(rounded(named.needed - usage.available)) {
        short if short > 0.0 => {
            format!("it needs {needed} {unit} and has {available}, {short} short")
        }
        _ => format!("it needs all of its {available} {unit}, and at 100% its queue never drains"),
    }
}
