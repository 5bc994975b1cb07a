//! Admits whole applications in order of priority, by searching for a plan of one set after another.

use crate::model::plan::{self, Plan, Status, Usage};
use crate::solve::settings::Aside;
use crate::{Error, Observer, Problem, Settings};
use edgedag_core::NodeId;
use edgedag_core::planner::{Applicant, admit};

/// With more applications than this, a trial has a budget of so many moves.
const MAX_UNHURRIED: usize = 8;
const HURRIED_MOVES: u64 = 60_000;
/// So many of the limits that an application would break are named.
const MAX_NAMED: usize = 5;

/// The trials of one round of admission.
struct Trials<'t> {
    problem: &'t Problem,
    settings: &'t Settings,
    observer: &'t dyn Observer,
    /// Whether each trial is a whole search and simulation, because that has refuted the quick trials.
    is_thorough: bool,
    /// The moves that mend the running applications, which are not the newcomers' doing.
    allowance: u32,
    /// For each application, what the last trial that left it out broke.
    lacked: Vec<Vec<Usage>>,
    /// The plan of all applications, and the last whole plan, with the applications that it has.
    of_all: Option<Plan>,
    last: Option<(Vec<bool>, Plan)>,
}

fn admitted(applicants: &[Applicant]) -> Vec<bool> {
    let mut is_admitted = vec![false; applicants.len()];
    applicants.iter().for_each(|one| is_admitted[one.number as usize] = one.is_admitted());
    is_admitted
}

impl Trials<'_> {
    /// There is no plan if no operator is admitted. `share` is of the time that is left.
    fn plan(
        &mut self,
        applicants: &[Applicant],
        is_whole: bool,
        share: f32,
    ) -> Result<Option<Plan>, Error> {
        let is_admitted = admitted(applicants);
        let is_kept = self.problem.operators_of(&is_admitted);
        if let Some((_, plan)) = self.last.as_ref().filter(|(known, _)| *known == is_admitted) {
            return Ok(Some(plan.clone()));
        }
        if !is_kept.contains(&true) {
            return Ok(None);
        }
        let (part, mut settings) =
            (self.problem.with_only(&is_kept)?, self.settings.with_share(share));
        settings.time_limit = settings.time_limit.map(|limit| limit.mul_f32(share));
        settings.start = self.settings.start.as_ref().map(|start| start.with_only(&is_kept));
        if settings.start.is_some() && Applicant::has_newcomer(applicants) {
            settings.max_moves = settings.max_moves.or(Some(self.allowance));
        }
        if is_whole {
            let plan = part.place_all(&settings, self.observer)?;
            self.last = Some((is_admitted, plan.clone()));
            return Ok(Some(plan));
        }
        (settings.is_trial, settings.events, settings.threads) = (true, Some(1), 1);
        settings.evaluations =
            settings.evaluations.or((applicants.len() > MAX_UNHURRIED).then_some(HURRIED_MOVES));
        part.plan(&settings, &Aside(self.observer), &[]).map(Some)
    }

    fn fits(&mut self, applicants: &[Applicant], alone: Option<u32>) -> Result<bool, Error> {
        let is_first = self.of_all.is_none();
        // Most often all fit, so the first trial makes the whole plan, unless that leaves too little time.
        let is_whole = self.is_thorough || is_first && self.settings.time_limit.is_none();
        let share = if is_first { 0.4 } else { 0.2 };
        let known = self.of_all.clone().filter(|_| {
            !self.is_thorough
                && self.allowance == 0
                && applicants.iter().all(Applicant::is_admitted)
        });
        let found = if known.is_some() { known } else { self.plan(applicants, is_whole, share)? };
        let Some(plan) = found else { return Ok(true) };
        let change =
            plan.change.as_ref().filter(|_| plan.feasible && !Applicant::has_newcomer(applicants));
        if let Some(change) = change.filter(|change| change.value_before.is_none()) {
            // What is known of plans with newcomers was found under the old allowance.
            (self.allowance, self.last) =
                (change.voluntary as u32, self.last.take().filter(|_| is_whole));
        }
        if let Some(application) = alone.filter(|_| !plan.feasible) {
            self.lacked[application as usize] =
                plan.violations.iter().take(MAX_NAMED).cloned().collect();
        }
        let fits = plan.feasible;
        self.of_all.get_or_insert(plan);
        Ok(fits)
    }
}

impl Plan {
    /// Takes all that is about its operators away, and leaves what they would break.
    fn emptied(self) -> Self {
        Self {
            feasible: false,
            status: if self.status == Status::Infeasible { self.status } else { Status::NoneFound },
            placement: Default::default(),
            latency_ms: None,
            cost_ms: None,
            lower_bound_ms: None,
            breakdown_ms: None,
            sinks: Default::default(),
            utilisation: Vec::new(),
            buffers: Default::default(),
            goal: None,
            slowest_path: Vec::new(),
            cost_per_hour: None,
            watts: None,
            change: None,
            scenarios: Vec::new(),
            survives: None,
            standby: Default::default(),
            losses: Vec::new(),
            cautions: Vec::new(),
            sensitivity: None,
            ..self
        }
    }
}

impl Problem {
    pub(super) fn admit(
        &self,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let stated = &self.document().applications;
        let is_running = settings
            .start
            .as_ref()
            .map_or(vec![false; stated.len()], |start| self.applications_in(start));
        let numbered = stated.iter().zip(&is_running).zip(0..);
        let mut applicants: Vec<_> = numbered
            .map(|((one, &runs), number)| Applicant::new(number, one.priority.unwrap_or(0.0), runs))
            .collect();
        let lacked = vec![Vec::new(); stated.len()];
        let mut trials = Trials {
            problem: self,
            settings,
            observer,
            is_thorough: false,
            allowance: 0,
            lacked,
            of_all: None,
            last: None,
        };
        // The simulation has the last word on deadlines, and may refute what the quick trials admitted.
        let found = loop {
            admit(&mut applicants, settings.max_evictions, &mut |all, alone| {
                trials.fits(all, alone)
            })?;
            let found =
                trials.plan(&applicants, true, if trials.is_thorough { 1.0 } else { 0.9 })?;
            let is_refuted = found.as_ref().is_some_and(|plan| !plan.feasible)
                && applicants.iter().any(Applicant::is_admitted);
            if !is_refuted || std::mem::replace(&mut trials.is_thorough, true) {
                break found;
            }
        };
        let of_all = || {
            trials
                .of_all
                .take()
                .map(Plan::emptied)
                .ok_or_else(|| Error::new("the problem has no operators"))
        };
        let mut plan = found.map_or_else(of_all, Ok)?;
        let outcomes = admitted(&applicants).into_iter().zip(is_running).zip(trials.lacked);
        for (application, ((is_admitted, ran), lacked)) in
            plan.applications.iter_mut().zip(outcomes)
        {
            if !is_admitted {
                let name = std::mem::take(&mut application.name);
                *application = plan::Application {
                    name,
                    admitted: false,
                    evicted: ran,
                    latency_ms: None,
                    lacked,
                };
            }
        }
        self.note_evictions(&mut plan, settings);
        Ok(plan)
    }

    /// Adds the replicas that stop with their applications to the moves.
    pub(super) fn note_evictions(&self, plan: &mut Plan, settings: &Settings) {
        let (Some(start), Some(change)) = (&settings.start, &mut plan.change) else { return };
        for (operator, name) in self.names.operators.iter().enumerate() {
            let stopped = start.nodes[operator]
                .iter()
                .zip(0..)
                .filter(|_| !plan.placement.contains_key(name));
            for (&node, replica) in stopped.filter(|(node, _)| **node != NodeId::NONE) {
                let from = Some(self.names.nodes.name(node.index()).into());
                change.moves.push(plan::Move {
                    operator: name.into(),
                    replica,
                    from,
                    to: None,
                    forced: true,
                    interruption_s: 0.0,
                });
                change.forced += 1;
            }
        }
    }
}
