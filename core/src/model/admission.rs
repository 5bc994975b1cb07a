//! Which applications run, where not all of them fit.

use bytemuck::{Pod, Zeroable};

/// An application that asks to run.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Applicant {
    /// A higher number is more important.
    pub priority: f64,
    /// Its number among the applications.
    pub number: u32,
    is_running: u16,
    is_admitted: u16,
}

impl Applicant {
    /// One that is admitted so far.
    pub fn new(number: u32, priority: f64, is_running: bool) -> Self {
        Self { priority, number, is_running: is_running.into(), is_admitted: 1 }
    }

    /// Whether it is among those that are tried, or in the end among those that run.
    pub fn is_admitted(&self) -> bool {
        self.is_admitted != 0
    }

    /// Whether one that does not run yet is among those admitted.
    pub fn has_newcomer(applicants: &[Self]) -> bool {
        applicants.iter().any(|one| one.is_admitted() && !one.is_running())
    }

    /// Whether it runs already.
    pub fn is_running(&self) -> bool {
        self.is_running != 0
    }
}

/// Whether there is a plan for the admitted applicants. It is also told which one is left out if there
/// is none, where that is a single one.
pub(crate) type Fits<'f, E> = &'f mut dyn FnMut(&[Applicant], Option<u32>) -> Result<bool, E>;

/// The marks of an applicant that is admitted, and of one that is out only while a newcomer is tried.
const IN: u16 = 1;
const EVICTED: u16 = 2;

/// Up to so many applicants are not tried in blocks. A block can fit where its first member alone does not,
/// since a quick application lowers the mean latency, and a pinned one excuses a loss.
const FEW: usize = 8;

/// Admits the applications that run already, and then the newcomers, each in order of priority. One that
/// does not fit keeps no less important one out. It leaves the applicants in that order.
///
/// One trial is enough if all fit. Otherwise a few go one by one, and many in blocks, which are halved
/// where they do not fit.
#[doc(hidden)]
pub fn admit<E>(
    applicants: &mut [Applicant],
    mut max_evictions: u32,
    fits: Fits<E>,
) -> Result<(), E> {
    applicants.sort_unstable_by(|one, other| {
        let by_priority = other.priority.total_cmp(&one.priority);
        other.is_running.cmp(&one.is_running).then(by_priority).then(one.number.cmp(&other.number))
    });
    let running = applicants.partition_point(Applicant::is_running);
    let (mut next, mut size) = (0, applicants.len());
    let largest_block = if size <= FEW { 1 } else { size };
    while next < applicants.len() {
        let end = applicants.len().min(next + size);
        let alone = (end == next + 1).then_some(applicants[next].number);
        for (nth, applicant) in applicants.iter_mut().enumerate().skip(next) {
            applicant.is_admitted = (nth < end).into();
        }
        if fits(applicants, alone)? {
            (next, size) = (end, largest_block.min(2 * size));
        } else if alone.is_none() {
            let half = largest_block.min((end - next) / 2);
            size = if (next + 1..end).contains(&running) { running - next } else { half };
        } else {
            let has_room = next >= running && evict(applicants, next, &mut max_evictions, fits)?;
            applicants[next].is_admitted = has_room.into();
            (next, size) = (next + 1, 1);
        }
    }
    // One that did not fit in its turn may fit beside those that were admitted after it.
    for nth in (0..applicants.len()).filter(|_| largest_block == 1) {
        if !applicants[nth].is_admitted() && applicants[nth..].iter().any(Applicant::is_admitted) {
            applicants[nth].is_admitted = IN;
            applicants[nth].is_admitted = fits(applicants, None)?.into();
        }
    }
    Ok(())
}

/// Makes room for a newcomer as Kubernetes' scheduler does: without all that are less important, of
/// which as many as fit are then reprieved. Returns whether that took no more evictions than are left.
fn evict<E>(
    applicants: &mut [Applicant],
    newcomer: usize,
    evictions_left: &mut u32,
    fits: Fits<E>,
) -> Result<bool, E> {
    let priority = applicants[newcomer].priority;
    let is_lesser = |one: &&mut Applicant| one.is_admitted() && one.priority < priority;
    let mut victims = 0;
    for victim in applicants.iter_mut().filter(is_lesser).filter(|_| *evictions_left > 0) {
        (victim.is_admitted, victim.is_running) = (0, EVICTED);
        victims += 1;
    }
    let mut has_room = victims > 0 && fits(applicants, None)?;
    for nth in (0..newcomer).filter(|_| has_room) {
        if applicants[nth].is_running == EVICTED {
            applicants[nth].is_admitted = IN;
            let stays = fits(applicants, Some(applicants[nth].number))?;
            applicants[nth].is_admitted = stays.into();
            victims -= u32::from(stays);
        }
    }
    has_room &= victims <= *evictions_left;
    for victim in applicants.iter_mut().filter(|one| one.is_running == EVICTED) {
        (victim.is_running, victim.is_admitted) = (IN, victim.is_admitted | u16::from(!has_room));
    }
    *evictions_left -= if has_room { victims } else { 0 };
    Ok(has_room)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::Vec;

    /// Those that get some of ten units of room, given each one's priority, size and whether it runs.
    fn admitted(all: &[(f64, u32, bool)], max_evictions: u32) -> (Vec<u32>, u32) {
        let numbered =
            all.iter().zip(0..).map(|(one, number)| Applicant::new(number, one.0, one.2));
        let (mut applicants, mut trials) = (numbered.collect::<Vec<_>>(), 0);
        let numbers = |applicants: &[Applicant]| -> Vec<_> {
            applicants.iter().filter(|one| one.is_admitted()).map(|one| one.number).collect()
        };
        let mut fits = |applicants: &[Applicant], _| {
            trials += 1;
            Ok::<_, ()>(
                numbers(applicants).iter().map(|&one| all[one as usize].1).sum::<u32>() <= 10,
            )
        };
        admit(&mut applicants, max_evictions, &mut fits).unwrap();
        (numbers(&applicants), trials)
    }

    #[test]
    fn one_that_does_not_fit_keeps_no_smaller_one_out() {
        assert_eq!(admitted(&[(1.0, 3, false), (3.0, 6, false), (2.0, 5, false)], 0).0, [1, 0]);
        assert_eq!(admitted(&[(1.0, 1, false); 10], 0), ((0..10).collect(), 1));
    }

    #[test]
    fn one_that_fits_only_beside_a_lesser_one_is_admitted_after_all() {
        let mut applicants = [3.0, 2.0, 1.0].map(|rank| Applicant::new(rank as u32, rank, false));
        let mut fits = |all: &[Applicant], _| {
            Ok::<_, ()>(!all[1].is_admitted() && (all[2].is_admitted() || !all[0].is_admitted()))
        };
        admit(&mut applicants, 0, &mut fits).unwrap();
        assert_eq!(applicants.map(|one| one.is_admitted()), [true, false, true]);
    }

    #[test]
    fn a_newcomer_evicts_only_lesser_ones_and_only_as_many_as_it_may() {
        let running = [(1.0, 1, true), (2.0, 4, true), (3.0, 4, true)];
        let with =
            |newcomer, evictions| admitted(&[&running[..], &[newcomer]].concat(), evictions).0;
        assert_eq!(with((9.0, 5, false), 0), [2, 1, 0]);
        assert_eq!(with((9.0, 5, false), 1), [2, 0, 3]);
        assert_eq!(with((9.0, 6, false), 1), [2, 1, 0]);
        assert_eq!(with((9.0, 6, false), 2), [2, 3]);
        assert_eq!(with((2.0, 5, false), 9), [2, 1, 0]);
    }
}
