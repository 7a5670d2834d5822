//! Finds one-sided accesses that conflict (MPI 4.1, section 12.7).
//!
//! Between two fences, all ranks' accesses are concurrent. In any other epoch only a rank's own are
//! known to be, until it flushes them.

use std::collections::BTreeMap;
use std::rc::Rc;

use misfire_protocol::check::Kind;
use misfire_protocol::check::log::{ANY, Access, Effect, Origin};
use rustc_hash::FxHashMap;

use crate::remark::{Deed, Remark};

/// Any more in one epoch are compared with these, but not with each other.
const MOST_KEPT: usize = 1 << 16;
const EFFECTS: [Effect; 4] =
    [Effect::Read, Effect::Write, Effect::AtomicRead, Effect::AtomicUpdate];

#[derive(Clone)]
struct Touch {
    rank: usize,
    access: Access,
    origin: Rc<Origin>,
}

#[derive(Default)]
struct Epoch {
    /// By target, effect and start.
    touches: BTreeMap<(i32, usize, i64), Touch>,
    /// How many members have ended it.
    ended: u32,
}

#[derive(Default)]
pub struct Accesses {
    /// By window and fence.
    fenced: FxHashMap<(u64, u64), Epoch>,
    /// By window and origin.
    own: FxHashMap<(u64, usize), Epoch>,
    remarks: BTreeMap<[(usize, u32); 2], Remark>,
}

fn conflict(first: Effect, second: Effect) -> bool {
    use Effect::*;
    matches!((first, second), (Write, _) | (_, Write) | (Read, AtomicUpdate) | (AtomicUpdate, Read))
}

impl Touch {
    fn deed(&self) -> Deed {
        let (Origin { function, site, .. }, Access { start, end, target, .. }) =
            (&*self.origin, self.access);
        let did = format!("{function}, on bytes {start} to {end} of rank {target}");
        Deed { rank: self.rank, did, site: site.clone() }
    }
}

impl Accesses {
    pub fn add(&mut self, rank: usize, access: Access, origin: &Rc<Origin>) {
        let Access { window, fence, target, effect, start, end, .. } = access;
        let Epoch { touches, .. } = match fence {
            0 => self.own.entry((window, rank)).or_default(),
            _ => self.fenced.entry((window, fence)).or_default(),
        };
        let touch = Touch { rank, access, origin: origin.clone() };
        let nearest = |other: &Effect| {
            let key = |start: i64| (target, *other as usize, start);
            Some(touches.range(key(i64::MIN)..key(end)).next_back()?.1)
        };
        let rivals = EFFECTS.iter().filter(|other| conflict(effect, **other));
        if let Some(other) = rivals.filter_map(nearest).find(|other| other.access.end > start) {
            let mut pair = [other, &touch];
            pair.sort_by_key(|touch| touch.rank);
            self.remarks.entry(pair.map(|it| (it.rank, it.access.origin))).or_insert_with(|| {
                let [first, second] = pair.map(|touch| &touch.origin.function);
                let summary =
                    format!("{first} and {second} access the same bytes of a window in one epoch");
                let remark =
                    Remark::new(Kind::ConflictingAccess, summary, pair.map(Touch::deed).into());
                Remark { communicator: Some(origin.context.clone()), ..remark }
            });
        }
        if touches.len() < MOST_KEPT {
            touches.insert((target, effect as usize, start), touch);
        }
    }

    pub fn flush(&mut self, rank: usize, window: u64, target: i32) {
        if let Some(Epoch { touches, .. }) = self.own.get_mut(&(window, rank)) {
            touches.retain(|key, _| target != ANY && key.0 != target);
            if touches.is_empty() {
                self.own.remove(&(window, rank));
            }
        }
    }

    pub fn end_fence(&mut self, window: u64, fence: u64, members: u32) {
        let epoch = self.fenced.entry((window, fence)).or_default();
        epoch.ended += 1;
        if epoch.ended == members {
            self.fenced.remove(&(window, fence));
        }
    }

    pub fn remarks(&self) -> impl Iterator<Item = &Remark> {
        self.remarks.values()
    }
}
