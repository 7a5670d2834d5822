//! The epochs that a rank has open on a window (MPI 4.1, section 12.5).

use std::collections::BTreeMap;
use std::ffi::c_int;

use misfire_protocol::check::Kind;

use crate::model::handles::Origin;
use crate::model::validity::{Checked, Fault};

/// Ranks are the window's own.
#[derive(Default)]
pub struct Epochs {
    pub fences: u64,
    /// Whether the last fence may have begun one.
    is_fenced: bool,
    /// The first access since that fence, which another has to complete.
    fenced_access: Option<Origin>,
    locks: BTreeMap<c_int, Origin>,
    lock_on_all: Option<Origin>,
    started: Option<(Vec<c_int>, Origin)>,
    posted: Option<Origin>,
}

fn fault(reason: impl Into<String>) -> Fault {
    Fault::new(Kind::Epoch, reason)
}

fn require_closed(open: Option<Origin>) -> Checked {
    let Some((function, place)) = open else { return Ok(()) };
    Err(fault(format!("is called while the epoch of {function} is still open"))
        .after(format!("called {function}"), place))
}

fn require_open(is_open: bool, opener: &str) -> Checked {
    is_open.then_some(()).ok_or_else(|| fault(format!("is called without {opener} before it")))
}

impl Epochs {
    fn any_lock(&self) -> Option<Origin> {
        self.lock_on_all.or(self.locks.values().next().copied())
    }

    fn active(&self) -> Option<Origin> {
        self.started.as_ref().map(|(_, origin)| *origin).or(self.fenced_access)
    }

    /// Any that is open.
    pub fn open(&self) -> Option<Origin> {
        self.any_lock().or(self.active()).or(self.posted)
    }

    pub fn require_none(&self) -> Checked {
        require_closed(self.open())
    }

    /// Gives the fence that began its epoch, or zero for an epoch of another kind.
    pub fn access(&mut self, target: c_int, by: Origin) -> Checked<u64> {
        let is_started = self.started.as_ref().is_some_and(|(group, _)| group.contains(&target));
        if is_started || self.lock_on_all.is_some() || self.locks.contains_key(&target) {
            return Ok(0);
        }
        if !self.is_fenced {
            let why = match () {
                () if self.started.is_some() => ", which is not in the group of MPI_Win_start",
                () if !self.locks.is_empty() => ", which is not locked",
                () if self.fences > 0 => ", after the last fence's has ended",
                () => "",
            };
            return Err(fault(format!("is called outside an access epoch for rank {target}{why}")));
        }
        self.fenced_access.get_or_insert(by);
        Ok(self.fences)
    }

    pub fn fence(&mut self, no_precede: bool, no_succeed: bool) -> Checked {
        let access = self.fenced_access.take().filter(|_| no_precede);
        (self.fences, self.is_fenced) = (self.fences + 1, !no_succeed);
        if let Some((function, place)) = access {
            return Err(fault(format!("asserts MPI_MODE_NOPRECEDE, but completes {function}"))
                .after(format!("called {function}"), place));
        }
        self.require_none()
    }

    /// Without a target, on all.
    pub fn lock(&mut self, target: Option<c_int>, by: Origin) -> Checked {
        let earlier = match target {
            Some(target) => self.locks.insert(target, by).or(self.lock_on_all),
            None => self.lock_on_all.replace(by).or(self.locks.values().next().copied()),
        };
        self.is_fenced = false;
        require_closed(earlier.or(self.active()))
    }

    pub fn unlock(&mut self, target: Option<c_int>) -> Checked {
        match target {
            Some(rank) => {
                require_open(self.locks.remove(&rank).is_some(), "MPI_Win_lock of that rank")
            }
            None => require_open(self.lock_on_all.take().is_some(), "MPI_Win_lock_all"),
        }
    }

    pub fn flush(&self, target: Option<c_int>) -> Checked {
        let is_locked =
            target.map_or(!self.locks.is_empty(), |rank| self.locks.contains_key(&rank));
        require_open(is_locked || self.lock_on_all.is_some(), "a lock")
    }

    pub fn start(&mut self, group: Vec<c_int>, by: Origin) -> Checked {
        let earlier = self.any_lock().or(self.active());
        (self.started, self.is_fenced) = (Some((group, by)), false);
        require_closed(earlier)
    }

    pub fn complete(&mut self) -> Checked {
        require_open(self.started.take().is_some(), "MPI_Win_start")
    }

    pub fn post(&mut self, by: Origin) -> Checked {
        require_closed(self.posted.replace(by))
    }

    pub fn require_posted(&self) -> Checked {
        require_open(self.posted.is_some(), "MPI_Win_post")
    }

    pub fn end_exposure(&mut self) {
        self.posted = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interpose::site::Place;

    /// The first step that is refused. A digit after a letter is the target.
    fn first_fault(steps: &str) -> Option<usize> {
        let (mut epochs, by) = (Epochs::default(), ("", Place::Unknown));
        steps.split(' ').position(|step| {
            let target = step[1..].parse().ok();
            let done = match &step[..1] {
                "a" => epochs.access(target.unwrap(), by).map(drop),
                "f" => epochs.fence(step == "f<", step == "f>"),
                "l" => epochs.lock(target, by),
                "u" => epochs.unlock(target),
                "w" => epochs.flush(target),
                "s" => epochs.start(Vec::from_iter(target), by),
                "c" => epochs.complete(),
                _ => epochs.require_none(),
            };
            done.is_err()
        })
    }

    #[test]
    fn epochs_may_follow_each_other_but_not_overlap() {
        for legal in ["f< a1 f a0 f> .", "f l0 l1 a1 w1 w u0 u1 f .", "l a3 w3 u s1 a1 c ."] {
            assert_eq!(first_fault(legal), None, "{legal}");
        }
        for last_is_wrong in [
            "a0", "f> a0", "f a0 .", "f a0 f<", "f a0 l0", "f l0 a1", "l0 l0", "l0 l", "l l0",
            "l0 f", "l0 u1", "l0 u", "l0 w1", "f w", "l0 .", "s1 a0", "s1 s1", "s1 l0", "c",
        ] {
            let last = last_is_wrong.matches(' ').count();
            assert_eq!(first_fault(last_is_wrong), Some(last), "{last_is_wrong}");
        }
    }
}
