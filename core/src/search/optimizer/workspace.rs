//! The memory that all passes share, and the problem that they work on.
//!
//! The replica counts change between passes, so the problem cannot stay borrowed. The evaluator and
//! the simulator are parked on the template, and are bound to the variant for one step at a time.

use crate::arena::Arena;
use crate::eval::{Evaluator, Objective, Scorer, Slots};
use crate::features::{HAS_VARIANTS, Optional, SIMULATOR, TABLES};
use crate::model::{Requirements, Variant};
use crate::search::exact::BranchAndBound;
use crate::search::{Space, Tools};
use crate::sim::{Detail, Simulator};
use crate::{Error, Problem};

/// Which of its optional parts a workspace has.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub variant: bool,
    pub objective: bool,
    pub every_term: bool,
    pub simulator: bool,
    pub exact: bool,
    pub multilevel_words: usize,
}

pub(super) struct Workspace<'a> {
    asked: &'a Requirements<'a>,
    variant: Optional<Variant<'a>, { HAS_VARIANTS as usize }>,
    /// The capacities less the headroom. It is empty without an objective.
    limits: &'a [i64],
    /// It is only absent during a step.
    space: Option<Space<'a, 'a>>,
    pub scorer: Option<Scorer<'a>>,
    simulator: Optional<Simulator<'a, 'a>, { SIMULATOR.room(1) }>,
    pub exact: Optional<BranchAndBound<'a>, { TABLES.room(1) }>,
    multilevel: &'a mut [u64],
}

impl<'a> Workspace<'a> {
    /// It is filled where it stands, because on a small stack a returned value's copies would count.
    #[inline(always)]
    pub fn empty(asked: &'a Requirements<'a>) -> Self {
        Self {
            asked,
            variant: Optional::NONE,
            limits: &[],
            space: None,
            scorer: None,
            simulator: Optional::NONE,
            exact: Optional::NONE,
            multilevel: &mut [],
        }
    }

    #[inline(never)]
    pub fn fill(
        &mut self,
        arena: &mut Arena<'a>,
        parts: Parts,
        slots: Slots<'a>,
    ) -> Result<(), Error> {
        let (asked, template) = (self.asked, self.asked.template);
        self.variant = Optional::new(parts.variant, || Variant::carve(arena, template));
        // An arena that only measures has given the variant no tables.
        let mut filled = self.variant.as_mut().filter(|_| arena.check().is_ok());
        filled.iter_mut().try_for_each(|variant| variant.adapt(asked, 1.0))?;
        let lent = filled.map(|variant| variant.lend());
        let problem = lent.as_ref().unwrap_or(template);
        let (evaluator, limits) = match parts.objective {
            true => Evaluator::carve_parked(arena, asked, problem),
            false => (Evaluator::carve(arena, template), &[][..]),
        };
        self.simulator = Optional::new(parts.simulator, || {
            Simulator::carve(arena, problem, Detail::Whole).rebind(template)
        });
        (self.limits, self.space) = (limits, Some(Space::new(evaluator, arena)));
        self.scorer =
            parts.objective.then(|| Scorer::carve(arena, asked, slots, parts.every_term, 1.0));
        self.exact = Optional::new(parts.exact, || BranchAndBound::carve(arena, template));
        self.multilevel = arena.take_dirty(parts.multilevel_words);
        Ok(())
    }

    /// Gives the rest of the arena to simulated messages.
    pub fn take_rest(&mut self, arena: &mut Arena<'a>) -> Result<(), Error> {
        self.simulator.iter_mut().try_for_each(|simulator| simulator.take_rest(arena))
    }

    /// Gives the problem other replica counts. A recount must follow.
    pub fn set_counts(&mut self, counts: &[u16]) -> Result<(), Error> {
        self.variant
            .iter_mut()
            .try_for_each(|variant| variant.set_counts(self.asked, counts.iter().copied()))
    }

    /// The parked space. Only its placement and its effort mean anything.
    pub fn parked(&self) -> &Space<'a, 'a> {
        self.space.as_ref().expect("the space is back after each step")
    }

    /// The effort that has been spent in it.
    pub fn effort(&self) -> u64 {
        self.parked().evaluator.effort + self.simulator.as_ref().map_or(0, Simulator::effort)
    }

    /// Lends `work` the space and the tools, bound to the problem.
    pub fn bind<T>(
        &mut self,
        work: impl for<'p> FnOnce(&mut Space<'p, 'a>, Tools<'_, 'p, 'a>) -> T,
    ) -> T {
        let (mut work, mut result) = (Some(work), None);
        self.lend(&mut |space, tools| result = work.take().map(|work| work(space, tools)));
        result.expect("it is lent once")
    }

    /// It is not generic and not inlined, so that a firmware's stack has only one bound space at a time.
    #[inline(never)]
    fn lend(&mut self, work: &mut dyn for<'p> FnMut(&mut Space<'p, 'a>, Tools<'_, 'p, 'a>)) {
        let (template, lent) = (self.asked.template, self.variant.as_mut().map(Variant::lend));
        let problem = lent.as_ref().unwrap_or(template);
        let limits = if self.limits.is_empty() { &*template.network.capacity } else { self.limits };
        let objective = self.scorer.as_mut().map(|scorer| scorer as &mut dyn Objective);
        let mut bound = None;
        shift((&mut self.space, &mut bound), (problem, limits), objective);
        let mut simulator = self.simulator.take().map(|simulator| simulator.rebind(problem));
        work(
            bound.as_mut().expect("the space is back after each step"),
            Tools {
                simulator: simulator.as_mut(),
                exact: self.exact.as_mut(),
                multilevel: self.multilevel,
            },
        );
        shift((&mut bound, &mut self.space), (template, limits), None);
        self.simulator.set(simulator.map(|simulator| simulator.rebind(template)));
    }

    /// Lends `work` the space alone, bound to the template: all replicas, and no weights or scenario.
    pub fn with_template<T>(&mut self, work: impl FnOnce(&mut Space<'a, 'a>) -> T) -> T {
        work(self.space.as_mut().expect("the space is back after each step"))
    }
}

/// Moves a space from one place to another, bound anew. It is never inlined, so that its copies of the
/// space are off the stack while that is lent.
#[inline(never)]
fn shift<'p, 'a>(
    (from, to): (&mut Option<Space<'_, 'a>>, &mut Option<Space<'p, 'a>>),
    (problem, limits): (&'p Problem<'p>, &'p [i64]),
    objective: Option<&'p mut dyn Objective>,
) {
    *to = from.take().map(|space| space.rebind(problem, limits, objective));
}

#[cfg(test)]
impl Workspace<'_> {
    /// The sum of all terms, and the evaluator's own score.
    pub fn tally(&mut self) -> (crate::eval::terms::Tally, crate::eval::Score) {
        let mut scorer = self.scorer.take().unwrap();
        let sums = self.bind(|space, _| {
            (scorer.update(&mut space.evaluator, crate::eval::Depth::Full), space.evaluator.score())
        });
        self.scorer = Some(scorer);
        sums
    }
}
