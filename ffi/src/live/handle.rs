//! The live handle. A workspace holds it, the catalog, the problem, the stepper, and the search's memory.
//!
//! The handle borrows those, so their lifetimes are `'static` here. That is sound because all that borrows
//! the last three is in the [`Phase`], and they are lent out again only once that is `Editing`.

use crate::boundary::{self, Outcome, refuse};
use crate::codes::*;
use crate::outputs::edgedag_error;
use crate::stepper::Stepper;
use core::mem::MaybeUninit;
use edgedag_core::live::{Capacity, Catalog, Cause, NOTHING, Numbering, Proposal, Refusal, Setup};
use edgedag_core::{Error, Problem, Step};

const MAGIC: usize = 0x11fe_eda6;
const STATE_WORDS: usize = size_of::<State>().div_ceil(8);
const PROBLEM_WORDS: usize = size_of::<Problem>().div_ceil(8);
const _: () = assert!(align_of::<State>() <= 8 && align_of::<Problem>() <= 8);

/// A problem that is edited in place, and the plan that runs. It lives at the start of your workspace.
pub struct edgedag_live {
    _opaque: (),
}

enum Phase {
    Editing,
    SettingUp(&'static mut Setup<'static>),
    /// The search is under way, or has its plan.
    Planning(Numbering<'static>, Stepper),
    /// There was nothing to place.
    Idle,
}

/// Why a call failed.
#[derive(Clone, Copy)]
pub(super) enum Trouble {
    Call(Failure),
    Refused(Refusal),
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        if let Failure::Engine(error) = failure { error.into() } else { Self::Call(failure) }
    }
}

impl From<Refusal> for Trouble {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Refused(error.into())
    }
}

pub(super) type Done<T = ()> = Result<T, Trouble>;

pub(super) fn fail<T>(code: edgedag_result) -> Done<T> {
    Err(Trouble::Call(Failure::Code(code)))
}

impl Trouble {
    pub fn failure(self) -> Failure {
        Failure::Code(match self {
            Self::Call(failure) => return failure,
            Self::Refused(refusal) => match refusal.cause {
                Cause::Engine(error) => return error.into(),
                Cause::Stale | Cause::ForeignChange => EDGEDAG_ERROR_BAD_INDEX,
                Cause::DuplicateName => EDGEDAG_ERROR_DUPLICATE_NAME,
                Cause::Stranded => EDGEDAG_ERROR_STRANDED,
                Cause::UnknownKey | Cause::BadValue | Cause::WrongKind | Cause::Unnamed => {
                    EDGEDAG_ERROR_UNKNOWN_VALUE
                }
            },
        })
    }
}

#[repr(C)]
pub(super) struct State {
    /// [`MAGIC`] mixed with the state's own address, so that a copy does not pass.
    seal: usize,
    bytes: usize,
    /// What follows the catalog.
    memory: *mut u64,
    words: usize,
    pub catalog: Catalog<'static>,
    phase: Phase,
    pub trouble: Trouble,
    /// The key that the failed call was given, if it is not among the engine's own texts.
    pub key: [u8; 40],
}

/// The words of a workspace that come before the search's memory.
pub(super) fn fixed_words(capacity: &Capacity) -> usize {
    STATE_WORDS
        + Catalog::words(capacity)
        + PROBLEM_WORDS
        + Stepper::words(capacity.scenarios as usize)
}

/// # Safety
/// `workspace` must be valid for `bytes`, for as long as the handle is used.
pub(super) unsafe fn create(
    workspace: *mut u64,
    bytes: usize,
    capacity: &Capacity,
) -> Outcome<*mut edgedag_live> {
    boundary::check(workspace)?;
    if bytes / 8 < fixed_words(capacity) {
        return refuse(EDGEDAG_ERROR_WORKSPACE_TOO_SMALL);
    }
    let (state, before) = (workspace.cast::<State>(), STATE_WORDS + Catalog::words(capacity));
    // SAFETY: the caller's promise. The memory is aligned and long enough, as checked above.
    unsafe {
        boundary::zeroed_slice(workspace, bytes / 8)?;
        let own = core::slice::from_raw_parts_mut(workspace.add(STATE_WORDS), before - STATE_WORDS);
        state.write(State {
            seal: MAGIC ^ state.addr(),
            bytes,
            memory: workspace.add(before),
            words: bytes / 8 - before,
            catalog: Catalog::new(capacity, own).map_err(|one| Trouble::from(one).failure())?,
            phase: Phase::Editing,
            trouble: Trouble::Call(Failure::Code(EDGEDAG_OK)),
            key: [0; 40],
        });
    }
    Ok(state.cast())
}

/// # Safety
/// `live` must be null or point to a workspace that nothing else is using.
pub(super) unsafe fn open<'a>(live: *mut edgedag_live) -> Outcome<&'a mut State> {
    let state = live.cast::<State>();
    boundary::check(state)?;
    // SAFETY: checked above, and a workspace by the caller's promise. The seal shows that `create` made it.
    unsafe {
        let is_sealed = (&raw const (*state).seal).read() == MAGIC ^ state.addr();
        if is_sealed { Ok(&mut *state) } else { refuse(EDGEDAG_ERROR_BAD_HANDLE) }
    }
}

/// Runs one call on a handle, and records its failure there. `key` is the one that it was given, or null.
///
/// # Safety
/// As for [`open`], and `key` must be terminated.
#[inline(never)]
pub(super) unsafe fn with_key(
    live: *mut edgedag_live,
    key: *const core::ffi::c_char,
    body: &mut dyn FnMut(&mut State) -> Done,
) -> edgedag_result {
    // SAFETY: the caller's promise, passed on.
    let state = match unsafe { open(live) } {
        Ok(state) => state,
        Err(failure) => return failure.code(),
    };
    let mut done = Ok(());
    if let Err(bug) = boundary::guard(|| {
        done = body(state);
        Ok(())
    }) {
        state.rollback();
        done = Err(Trouble::Call(bug));
    }
    let Err(trouble) = &done else { return EDGEDAG_OK };
    // SAFETY: the caller's promise, passed on.
    state.record(trouble, unsafe { boundary::text(key) }.unwrap_or_default())
}

/// # Safety
/// As for [`open`].
#[inline(always)]
pub(super) unsafe fn with(
    live: *mut edgedag_live,
    mut body: impl FnMut(&mut State) -> Done,
) -> edgedag_result {
    // SAFETY: the caller's promise, passed on.
    unsafe { with_key(live, core::ptr::null(), &mut body) }
}

impl State {
    /// Like the others here that are never inlined, it keeps its variables off the stack of a firmware's search.
    #[inline(never)]
    fn record(&mut self, trouble: &Trouble, key: &[u8]) -> edgedag_result {
        (self.trouble, self.key) = (*trouble, [0; 40]);
        self.key.iter_mut().zip(key).for_each(|(place, &byte)| *place = byte);
        trouble.failure().code()
    }

    pub fn is_solving(&mut self) -> bool {
        match &mut self.phase {
            Phase::SettingUp(_) => true,
            Phase::Planning(_, stepper) => !stepper.has_ended(),
            Phase::Editing | Phase::Idle => false,
        }
    }

    /// An edit that is made ends the plan that was found.
    pub fn edit<T>(
        &mut self,
        edit: impl FnOnce(&mut Catalog<'static>) -> Result<T, Refusal>,
    ) -> Done<T> {
        if self.is_solving() {
            return fail(EDGEDAG_ERROR_OUT_OF_ORDER);
        }
        Ok(edit(&mut self.catalog).inspect(|_| self.phase = Phase::Editing)?)
    }

    pub fn rollback(&mut self) {
        self.phase = Phase::Editing;
        self.catalog.rollback();
    }

    /// The catalog, and the plan that was found. There is none if there was nothing to place.
    pub fn plan(&mut self) -> Done<(&mut Catalog<'static>, Option<Proposal<'_, 'static>>)> {
        match &mut self.phase {
            Phase::Idle => Ok((&mut self.catalog, None)),
            Phase::Planning(numbering, stepper) => {
                if !stepper.has_ended() {
                    return fail(EDGEDAG_ERROR_NO_RESULT);
                }
                Ok((
                    &mut self.catalog,
                    Some(Proposal { numbering: *numbering, planner: stepper.planner()? }),
                ))
            }
            _ => fail(EDGEDAG_ERROR_NO_RESULT),
        }
    }

    pub fn step(&mut self, budget: u64, clock: f32) -> Done<Step> {
        self.advance(budget, clock).map_err(|refusal| self.give_up(refusal))
    }

    /// A refusal ends the search.
    #[inline(never)]
    fn give_up(&mut self, refusal: Refusal) -> Trouble {
        self.phase = Phase::Editing;
        self.counted_from_start(refusal)
    }

    fn advance(&mut self, budget: u64, clock: f32) -> Result<Step, Refusal> {
        match &mut self.phase {
            Phase::Planning(numbering, stepper) => {
                stepper.step(budget, clock).map_err(|error| numbering.refusal(error))
            }
            Phase::Idle => Ok(Step::Done),
            Phase::Editing => self.begin_set_up().map(|()| Step::Running),
            Phase::SettingUp(_) => self.set_up().map(|()| Step::Running),
        }
    }

    /// This and the next are never inlined, so that a firmware's stack has only the temporaries of one.
    #[inline(never)]
    fn begin_set_up(&mut self) -> Result<(), Refusal> {
        if self.catalog.is_idle() {
            self.phase = Phase::Idle;
            return Ok(());
        }
        let before = PROBLEM_WORDS + Stepper::words(self.catalog.capacity().scenarios as usize);
        // SAFETY: `create` has checked the lengths, and nothing else borrows this memory between searches.
        let (own, place, memory) = unsafe {
            (
                &mut *Stepper::spare_place(self.memory.add(PROBLEM_WORDS)),
                &mut *self.memory.cast::<MaybeUninit<Problem>>(),
                core::slice::from_raw_parts_mut(self.memory.add(before), self.words - before),
            )
        };
        self.phase = Phase::SettingUp(own.write(Setup::new(&self.catalog, place, memory)?));
        Ok(())
    }

    #[inline(never)]
    fn set_up(&mut self) -> Result<(), Refusal> {
        let Phase::SettingUp(setup) = &mut self.phase else { return Ok(()) };
        // SAFETY: `create` has checked the lengths, and no stepper stands there during the set-up.
        unsafe {
            let stand = self.memory.add(PROBLEM_WORDS);
            if setup.step(&self.catalog, &mut *Stepper::place(stand))?.is_some() {
                let stepper = Stepper::of_placed(stand, self.catalog.capacity().scenarios as usize);
                self.phase = Phase::Planning(setup.numbering, stepper);
            }
        }
        Ok(())
    }

    /// The engine counts only one job's own memory. That much more is surely enough for the job.
    pub fn counted_from_start(&self, refusal: Refusal) -> Trouble {
        let Cause::Engine(Error::WorkspaceTooSmall { needed_words }) = refusal.cause else {
            return refusal.into();
        };
        Trouble::Call(Failure::ShortWorkspace(
            self.bytes.saturating_add(needed_words.saturating_mul(8)),
        ))
    }

    pub fn key(&self) -> &[u8] {
        self.key.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn details(&self) -> edgedag_error {
        let index =
            if let Trouble::Refused(refusal) = self.trouble { refusal.about } else { NOTHING };
        let mut details = edgedag_error { subject: 0, index, ..self.trouble.failure().details() };
        if details.key[0] == 0 {
            details.set_key(self.key());
        }
        details
    }
}
