//! The runs of a component's executors, taken together.

use super::draft::{Draft, figure};
use super::first_release;
use super::own::Run;
use super::record::{Activity, Header, Input};
use crate::storm::is_upkeep_component;
use std::collections::BTreeMap;

pub(super) type Components<'a> = BTreeMap<&'a str, Component<'a>>;

/// What a component is in the problem.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It takes no data: it is a spout, or the bolt in which Trident runs one.
    Source,
    Bolt,
    /// Storm added it, and it handles nothing but control messages.
    Upkeep,
}

pub(super) struct Executor<'a> {
    pub header: &'a Header,
    pub activity: Activity,
    /// Millions of instructions in a nanosecond of its host's CPU time.
    speed: f64,
}

pub(super) struct Component<'a> {
    pub name: &'a str,
    pub role: Role,
    /// There is at least one.
    pub executors: Vec<Executor<'a>>,
    pub total: Activity,
    /// All its tasks, over those of which there are records.
    scale: f64,
}

impl<'a> Component<'a> {
    pub fn new(name: &'a str, runs: &[&'a Run], draft: &mut Draft) -> Self {
        let (mut total, mut executors, mut has_untimed_work) = (Activity::default(), vec![], false);
        for run in runs {
            let (header, mut activity) = (&run.header, run.activity.clone());
            if header.is_of_first_release() && !is_upkeep_component(name) {
                has_untimed_work |= first_release::update(&mut activity, run.untimed_records);
            }
            total.add(&activity);
            executors.push(Executor {
                header,
                activity,
                speed: draft.instructions_per_ns(name, &header.host),
            });
        }
        if has_untimed_work {
            draft.note(
                name,
                "it was busy far longer than its tuples explain, which is counted as work on ticks; \
                 a newer profiler measures that work",
            );
        }
        let role = match total.data_inputs().next() {
            _ if is_upkeep_component(name) => Role::Upkeep,
            None => Role::Source,
            Some(_) => Role::Bolt,
        };
        let mut component = Self { name, role, executors, total, scale: 1.0 };
        let seen: f64 = runs.iter().map(|run| f64::from(run.header.own_tasks)).sum();
        let all = component.tasks();
        if seen < all {
            draft.note(
                name,
                format!(
                    "only {seen} of its {all} tasks have records; the others are taken to be alike"
                ),
            );
            component.scale = all / seen;
        }
        draft.operator(name);
        component
    }

    /// For what all its executors have in common.
    pub fn header(&self) -> &Header {
        self.executors[0].header
    }

    pub fn tasks(&self) -> f64 {
        self.header().tasks.into()
    }

    pub fn replicas(&self) -> u32 {
        (self.executors.len() as f64 * self.scale).round() as u32
    }

    /// Whether it is a source that emits when a coordinator tells it to, as Trident's do.
    pub fn is_coordinated(&self) -> bool {
        self.role == Role::Source && !self.total.inputs.is_empty()
    }

    /// How often something happens in a second, over all its executors.
    pub fn rate(&self, count: impl Fn(&Activity) -> f64) -> f64 {
        let rate = |executor: &Executor| executor.activity.per_s(count(&executor.activity));
        self.scale * self.executors.iter().map(rate).sum::<f64>()
    }

    /// Some CPU time of its executors in millions of instructions, each at its own host's speed.
    pub fn instructions(&self, cpu_ns: impl Fn(&Activity) -> f64) -> f64 {
        self.executors.iter().map(|executor| cpu_ns(&executor.activity) * executor.speed).sum()
    }

    /// The share of one key that would explain how much more its busiest executor gets of an input.
    pub fn skew(&self, input: &Input) -> Option<f64> {
        let (all, seen) = (self.rate(|activity| activity.taken(input)), self.total.taken(input));
        let excess = |Executor { header, activity, .. }: &Executor| {
            let fair = f64::from(header.own_tasks) / self.tasks();
            let over = activity.per_s(activity.taken(input)) / all - fair;
            let chance = (fair * (1.0 - fair) / seen).sqrt();
            (over > 4.0 * chance && fair < 1.0).then(|| (over / (1.0 - fair)).min(1.0))
        };
        let most = self.executors.iter().filter_map(excess).reduce(f64::max);
        most.filter(|&skew| skew >= 0.01).and_then(figure)
    }
}
