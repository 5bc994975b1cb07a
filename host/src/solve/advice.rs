//! What would mend a broken limit. A count of replicas is advised only once a search with it has worked.

use crate::model::document::{Operator, Replicas};
use crate::model::plan::{self, Plan, Status};
use crate::solve::report::WANTS_MORE;
use crate::solve::settings::Aside;
use crate::{Algorithm, Observer, Problem, Settings};
use edgedag_core::planner::Planner;
use edgedag_core::{self as core, Resource, Subject};
use std::collections::BTreeMap;

/// The keys that must rise for an operator to have so many replicas.
fn keys_to_raise(operator: &Operator, count: u32) -> String {
    let keys = [
        (operator.replicas.map(Replicas::most), "the `max` of `replicas`"),
        (operator.tasks, "`tasks`"),
    ];
    let low = keys.into_iter().filter(|(value, _)| value.is_some_and(|value| value < count));
    low.map(|(_, key)| key).collect::<Vec<_>>().join(" and ")
}

impl Problem {
    /// A violation, with the nearest value that could work where that is known.
    pub(super) fn advised(
        &self,
        usage: core::Usage,
        planner: &Planner,
        settings: &Settings,
    ) -> Result<plan::Usage, core::Error> {
        let mut named = self.violation(usage, settings.headroom);
        let advice = match (usage.subject, usage.resource) {
            (_, Resource::Pending) => format!(
                "; under this plan it could send {:.0}% of that rate",
                100.0 * usage.available / usage.needed
            ),
            (Subject::Replica { operator, .. }, Resource::Busy) => {
                let stated = &self.document().operators[operator.index()];
                let (most, has_range) = (
                    self.specs.operators[operator.index()].replicas,
                    matches!(stated.replicas, Some(Replicas::Range { .. })),
                );
                match planner.fewest_replicas(operator)? {
                    None if stated.window_ms.is_some() => "; no count helps while each replica has messages in its window, since each fires on its own timer: it wants a longer `window_ms` or a faster core".into(),
                    None if most > 1 => "; no number of replicas would do, as too much goes to the first".into(),
                    Some(fewest) if fewest > most && has_range => {
                        named.nearest = Some(fewest.into());
                        format!("; {most} cannot carry the load")
                    }
                    _ => WANTS_MORE.into(),
                }
            }
            _ => String::new(),
        };
        named.message =
            named.message.map(|message| message.trim_end_matches(WANTS_MORE).to_owned() + &advice);
        Ok(named)
    }

    /// Searches again with the counts that the violations call for. They stay as advice if that works.
    pub(super) fn confirm_counts(
        &self,
        plan: &mut Plan,
        settings: &Settings,
        observer: &dyn Observer,
    ) {
        let is_short =
            |usage: &plan::Usage| usage.resource == Resource::Busy.key() && usage.nearest.is_some();
        let wanted = plan.violations.iter().filter(|usage| is_short(usage));
        let counts: BTreeMap<_, _> = wanted
            .filter_map(|usage| Some((usage.operator.clone()?, usage.nearest? as u32)))
            .collect();
        if counts.is_empty() {
            return;
        }
        if plan.search.is_some() {
            plan.status = Status::Infeasible;
        }
        // A baseline is only for comparison, and is not worth another search.
        if !settings.searches() {
            return plan
                .violations
                .iter_mut()
                .filter(|usage| is_short(usage))
                .for_each(|usage| usage.nearest = None);
        }
        let mut document = self.document().clone();
        let mut keys = BTreeMap::new();
        for operator in &mut document.operators {
            let (Some(&count), Some(Replicas::Range { max, .. })) =
                (counts.get(&operator.name), operator.replicas)
            else {
                continue;
            };
            keys.insert(operator.name.clone(), keys_to_raise(operator, count));
            let min = operator.replicas.map_or(1, |replicas| replicas.bounds()[0]);
            operator.replicas = Some(Replicas::Range { min, max: max.max(count) });
            operator.tasks = operator.tasks.map(|tasks| tasks.max(count));
        }
        let check = Settings {
            algorithm: Algorithm::Auto,
            start: None,
            keep: false,
            ..settings.for_a_check()
        };
        let again = self
            .with_document(document)
            .and_then(|raised| raised.plan_within_deadlines(&check, &Aside(observer)));
        let obstacle = match &again {
            Ok(again) => again.violations.iter().find_map(|usage| usage.message.clone()),
            Err(error) => error.faults.first().map(|fault| fault.message.clone()),
        };
        for usage in plan.violations.iter_mut().filter(|usage| is_short(usage)) {
            let name = usage.operator.as_deref().unwrap_or_default();
            let advice = match &obstacle {
                None => format!(", so raise {} to at least {}", keys[name], counts[name]),
                Some(obstacle) => {
                    format!(
                        ", and with the {} that it takes no plan was found either ({obstacle})",
                        counts[name]
                    )
                }
            };
            usage.nearest = usage.nearest.filter(|_| obstacle.is_none());
            usage.message = usage.message.take().map(|message| message + &advice);
        }
    }
}
