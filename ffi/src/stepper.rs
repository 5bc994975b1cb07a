//! A planner whose search goes on from one call to the next.
//!
//! The leg of the search in hand borrows the planner, a frame and slots for scenarios. All three stand
//! in the caller's memory, so their lifetimes are `'static` here. That is sound because none of them is
//! touched for as long as there is a leg.

use crate::boundary::{Outcome, refuse};
use crate::codes::EDGEDAG_ERROR_OUT_OF_ORDER;
use core::mem::MaybeUninit;
use edgedag_core::planner::{Found, Frame, Leg, Planner};
use edgedag_core::{Error, ScenarioSlot, Step};

#[repr(C)]
struct Stand {
    planner: Planner<'static>,
    frame: Frame<'static>,
    slots: [ScenarioSlot<'static>; 0],
}

pub(crate) struct Stepper {
    stand: *mut Stand,
    scenarios: usize,
    leg: Option<Leg<'static>>,
    /// Whether the planner's search has begun. It may have ended since.
    has_begun: bool,
}

impl Stepper {
    /// The length of the memory that it stands in.
    pub const fn words(scenarios: usize) -> usize {
        let padding = align_of::<Stand>().saturating_sub(align_of::<u64>());
        (padding + size_of::<Stand>() + scenarios * size_of::<ScenarioSlot>()).div_ceil(8)
    }

    /// # Safety
    /// `memory` must have [`Self::words`], and nothing else may use it while the stepper is used.
    #[inline(always)]
    pub unsafe fn new(memory: *mut u64, scenarios: usize, planner: Planner<'static>) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            (*Self::place(memory)).write(planner);
            Self::of_placed(memory, scenarios)
        }
    }

    /// Where its planner stands in that memory.
    pub fn place(memory: *mut u64) -> *mut MaybeUninit<Planner<'static>> {
        memory.map_addr(|at| at.next_multiple_of(align_of::<Stand>())).cast()
    }

    /// Where a value can stand in that memory until there is a stepper, since only a leg needs the frame.
    pub fn spare_place<T>(memory: *mut u64) -> *mut MaybeUninit<T> {
        const { assert!(size_of::<T>() <= size_of::<Frame>() && align_of::<T>() <= align_of::<Frame>()) };
        Self::place(memory).wrapping_byte_add(core::mem::offset_of!(Stand, frame)).cast()
    }

    /// # Safety
    /// As for [`Self::new`], and a planner must stand at [`Self::place`]. A frame needs no initial value.
    pub unsafe fn of_placed(memory: *mut u64, scenarios: usize) -> Self {
        Self { stand: Self::place(memory).cast(), scenarios, leg: None, has_begun: false }
    }

    /// The planner, unless its search is under way.
    pub fn planner(&mut self) -> Outcome<&mut Planner<'static>> {
        if self.leg.is_some() {
            return refuse(EDGEDAG_ERROR_OUT_OF_ORDER);
        }
        // SAFETY: there is no leg, and `&mut self` keeps one from being made.
        let planner = unsafe { &mut (*self.stand).planner };
        if self.has_begun && planner.found().is_none() {
            return refuse(EDGEDAG_ERROR_OUT_OF_ORDER);
        }
        Ok(planner)
    }

    /// The same, for a change after which the next step begins another search.
    pub fn planner_to_change(&mut self) -> Outcome<&mut Planner<'static>> {
        self.planner()?;
        self.has_begun = false;
        self.planner()
    }

    /// Whether the planner holds the result of a search that was stepped.
    pub fn has_ended(&mut self) -> bool {
        self.has_begun && self.planner().is_ok()
    }

    /// An error ends the search, and the next step begins another.
    pub fn step(&mut self, budget: u64, clock: f32) -> Result<Step, Error> {
        self.advance(budget, clock).inspect_err(|_| (self.leg, self.has_begun) = (None, false))
    }

    /// Beginning a leg is a step of its own, since that takes no account of the budget.
    fn advance(&mut self, budget: u64, clock: f32) -> Result<Step, Error> {
        let Some(leg) = &mut self.leg else { return self.begin_leg(clock) };
        match &leg.step(budget, clock) {
            Ok(None) => Ok(Step::Running),
            Ok(Some(found)) => Ok(self.end_leg(found)),
            Err(error) => Err(*error),
        }
    }

    #[inline(never)]
    fn end_leg(&mut self, found: &Found) -> Step {
        self.leg = None;
        // SAFETY: there is no leg.
        let planner = unsafe { &mut (*self.stand).planner };
        planner.conclude(*found);
        if planner.found().is_some() { Step::Done } else { Step::Running }
    }

    #[inline(never)]
    fn begin_leg(&mut self, clock: f32) -> Result<Step, Error> {
        // SAFETY: there is no leg. The slots follow the frame, and are given values before they are lent.
        unsafe {
            let planner = &mut (*self.stand).planner;
            if !core::mem::replace(&mut self.has_begun, true) {
                planner.begin()?;
            }
            if planner.found().is_some() {
                return Ok(Step::Done);
            }
            let slots = (&raw mut (*self.stand).slots).cast::<ScenarioSlot>();
            (0..self.scenarios).for_each(|nth| slots.add(nth).write(ScenarioSlot::EMPTY));
            let slots = core::slice::from_raw_parts_mut(slots, self.scenarios);
            self.leg = planner.next_leg(&mut (*self.stand).frame, slots, clock)?;
        }
        Ok(Step::Running)
    }
}
