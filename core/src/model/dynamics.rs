//! What real operators do beyond constant work in tumbling windows: work and sizes that vary, bursts
//! from a source, sliding windows, and windows over event time.
//!
//! These figures have a table of their own, which only a problem that states any of them carries.

use super::graph::{Edge, Graph, Op};
use super::speedup::Speedups;
use super::variability::Arrivals;
use crate::features::Kept;
use crate::fixed;
use crate::spec::{self, Bounds};
use crate::{Error, Item};
use bytemuck::{Pod, Zeroable};

/// Without the feature no operator has any, and firmware links none of their code.
pub(crate) const HAS_DYNAMICS: bool = cfg!(feature = "dynamics");

/// A sliding window keeps this many panes at most, each in the place of a message.
const MAX_PANES: f64 = 100_000.0;
/// A slide is cut into at most this many panes.
const MAX_STRIDE: u32 = 32;

/// Those of one operator.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Dynamics {
    /// Nanoseconds.
    pub lag: u64,
    /// Nanoseconds, or zero if each message moves the watermark.
    pub watermark: u64,
    pub work_cv: f32,
    pub size_cv: f32,
    pub burst: f32,
    /// A window is made of so many equal *panes*, and its slide of so many.
    pub panes: u32,
    pub stride: u32,
    /// The mean time from the end of a window's lag until the next message reaches its replica.
    pub lull_s: f32,
    pub speedups: Speedups,
}

impl Dynamics {
    pub const NONE: Self = Self {
        lag: 0,
        watermark: 0,
        work_cv: 0.0,
        size_cv: 0.0,
        burst: 1.0,
        panes: 1,
        lull_s: 0.0,
        stride: 1,
        speedups: Speedups::NONE,
    };

    /// Leaves out the keys that do not apply, and cuts the window of `op` down to one slide.
    pub(super) fn of(operator: &spec::Operator, op: &mut Op) -> Self {
        let (given, mut dynamics) = (&operator.dynamics(), Self::NONE);
        let nanos = |ms| fixed::nanos(fixed::picos(ms));
        (dynamics.work_cv, dynamics.size_cv) = (given.work_cv as f32, given.size_cv as f32);
        if op.is_source() {
            dynamics.burst = given.burst as f32;
        }
        if op.is_join() || op.window() == 0 && op.inputs == 1 {
            return dynamics;
        }
        (dynamics.lag, dynamics.watermark) =
            (nanos(given.lag_ms), given.watermark_ms.map_or(0, nanos));
        match (operator.window_ms, given.slide_ms, given.slide) {
            (Some(_), Some(slide_ms), _) => op.window = Kept::keep(nanos(slide_ms)),
            (None, _, Some(slide)) => op.inputs = slide,
            _ => {}
        }
        [dynamics.panes, dynamics.stride] = operator.panes();
        dynamics
    }

    /// How many windows a message is in, on average.
    pub fn overlap(&self) -> f64 {
        f64::from(self.panes) / f64::from(self.stride)
    }

    /// Whether a closed window waits for the watermark.
    pub fn is_event_time(&self) -> bool {
        self.lag > 0 || self.watermark > 0
    }
}

impl spec::Operator {
    /// The equal panes in its window, and those in its slide. They are the fewest that give the window's
    /// length exactly, or else those that come nearest.
    #[doc(hidden)]
    pub fn panes(&self) -> [u32; 2] {
        let (slides, count) =
            match (self.window_ms, self.dynamics().slide_ms, self.dynamics().slide) {
                (Some(window_ms), Some(slide_ms), _) => (window_ms / slide_ms, 0),
                (None, _, Some(slide)) => (f64::from(self.inputs) / f64::from(slide), slide),
                _ => return [1, 1],
            };
        let panes = |stride: u32| libm::round(slides * f64::from(stride));
        // A pane of a count window has a whole number of messages.
        let strides =
            (1..=MAX_STRIDE).filter(|&stride| count % stride == 0 && panes(stride) <= MAX_PANES);
        let error =
            |&stride: &u32| (1e9 * (panes(stride) / f64::from(stride) / slides - 1.0).abs()) as u64;
        let stride = strides.min_by_key(error).unwrap_or(1);
        [panes(stride) as u32, stride]
    }
}

impl spec::Dynamics {
    /// Checks each figure's range. That of a slide follows from the window of `operator`.
    pub(crate) fn check(&self, operator: &spec::Operator, item: Item) -> Result<(), Error> {
        Bounds(0.0, 10.0).check(item, "work_cv", self.work_cv)?;
        Bounds(0.0, 10.0).check(item, "size_cv", self.size_cv)?;
        Bounds(1.0, 1e5).check(item, "burst", self.burst)?;
        let length = f64::from(operator.inputs);
        let least = libm::ceil(length / MAX_PANES);
        let is_counted = operator.window_ms.is_none() && operator.inputs > 1;
        let slides = if is_counted { Bounds(least, length) } else { Bounds(1.0, 1e9) };
        slides.check_some(item, "slide", self.slide.map(f64::from))?;
        let slides = operator.window_ms.map(|ms| Bounds((ms / MAX_PANES).max(1e-3), ms));
        slides.unwrap_or(Bounds(1e-3, 1e9)).check_some(item, "slide_ms", self.slide_ms)?;
        Bounds(0.0, 1e9).check(item, "lag_ms", self.lag_ms)?;
        Bounds(1e-3, 1e9).check_some(item, "watermark_ms", self.watermark_ms)
    }
}

impl Graph<'_> {
    #[inline]
    pub fn dynamics(&self, op: &Op) -> &Dynamics {
        if !op.is_dynamic() {
            return &Dynamics::NONE;
        }
        &self.all_dynamics()[usize::from(self.owner[usize::from(op.first_replica)])]
    }

    /// The nanoseconds of one pane of a time window.
    #[inline]
    pub fn pane_time(&self, op: &Op) -> u64 {
        if op.is_dynamic() {
            op.window() / u64::from(self.dynamics(op).stride)
        } else {
            op.window()
        }
    }

    /// The messages in one pane of a count window.
    #[inline]
    pub fn pane_count(&self, op: &Op) -> u32 {
        if op.is_dynamic() { op.inputs / self.dynamics(op).stride } else { op.inputs }
    }

    /// How much the sizes on a stream vary, if they do.
    #[inline]
    pub fn size_cv(&self, edge: &Edge) -> Option<f32> {
        let cv = self.all_dynamics().get(usize::from(edge.from))?.size_cv;
        (cv > 0.0 && !edge.is_control()).then_some(cv)
    }

    /// The table, which is empty unless the problem has room for dynamics.
    #[inline]
    pub fn all_dynamics(&self) -> &[Dynamics] {
        #[cfg(feature = "dynamics")]
        return self.dynamics;
        #[cfg(not(feature = "dynamics"))]
        &[]
    }

    pub(super) fn dynamics_mut(&mut self, operator: usize) -> Option<&mut Dynamics> {
        #[cfg(feature = "dynamics")]
        return self.dynamics.get_mut(operator);
        #[cfg(not(feature = "dynamics"))]
        [].get_mut(operator)
    }

    /// For an operator whose replicas each get a burst every `gap_s`, on average.
    pub(super) fn derive_lull(&mut self, index: usize, gap_s: f32, arrivals: &Arrivals) {
        let (window_s, dynamics) =
            (self.ops[index].window() as f32 * 1e-9, self.dynamics(&self.ops[index]));
        let lag_s = dynamics.lag as f32 * 1e-9;
        // Of an even gap, this much has passed when the lag is over. A count window ends with a message,
        // and a time window that is shorter than the gap ends soon after one.
        let passed_s = if window_s == 0.0 {
            lag_s - (libm::ceilf(lag_s / gap_s - 1e-3) - 1.0).max(0.0) * gap_s
        } else {
            (lag_s + window_s * dynamics.overlap() as f32 / 2.0).min(gap_s / 2.0)
        };
        if let Some(dynamics) = self.dynamics_mut(index) {
            let between_bursts = (1.0 - arrivals.burst_span_s() / gap_s).max(0.0);
            dynamics.lull_s = between_bursts * (gap_s - arrivals.steadiness() * passed_s).max(0.0);
        }
    }

    /// What a window's messages wait beyond their own slide, if `part` of its replicas share them: for
    /// the later slides, and then for a message that passes the lag and for the watermark after it.
    pub fn holding_wait_s(&self, op: &Op, part: f64) -> f64 {
        if !op.is_dynamic() {
            return 0.0;
        }
        let dynamics = self.dynamics(op);
        let slide_s =
            if op.window() > 0 { op.window() as f64 / 1e9 } else { part * self.firing_gap_s(op) };
        // A count window ends with a message, so with no lag it need not wait for another.
        let needs_message = dynamics.lag > 0 || op.window() > 0 && dynamics.is_event_time();
        (dynamics.overlap() - 1.0) * slide_s / 2.0
            + (dynamics.lag + dynamics.watermark / 2) as f64 / 1e9
            + if needs_message { part * f64::from(dynamics.lull_s) } else { 0.0 }
    }
}
