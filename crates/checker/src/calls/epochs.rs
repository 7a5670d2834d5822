//! The calls that begin and end a window's epochs (MPI 4.1, section 12.5).

use std::ffi::c_int;
use std::ops::Range;

use misfire_protocol::check;
use misfire_protocol::check::log::{ANY, Event};

use crate::base::locked;
use crate::interpose::abi::ABI;
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::interpose::memory::Watched;
use crate::model::context::{self, Context, Kind};
use crate::model::deed::Deed;
use crate::model::epochs::Epochs;
use crate::model::handles::Origin;
use crate::model::validity::{Checked, Fault, require};
use crate::model::window::Window;
use crate::status::{activity, log};
use crate::vet::arguments::rank_in;
use crate::vet::{buffers, faults};

/// The window of a call that synchronises, and that call.
struct Step<'a> {
    call: &'a Invocation,
    context: &'a Context,
    window: &'a Window,
    by: Origin,
}

impl Step<'_> {
    fn epochs<T>(&self, change: impl FnOnce(&mut Epochs) -> T) -> T {
        change(&mut locked(&self.window.epochs))
    }

    /// Nothing stands for all ranks.
    fn target(&self) -> Checked<Option<c_int>> {
        let rank = self.call.argument_named("rank");
        let checked = |rank: Argument| rank_in(self.context.members.len(), "rank", rank.number());
        Ok(rank.map(checked).transpose()?.map(|rank| rank as c_int))
    }

    fn complete_accesses(&self, target: Option<c_int>) {
        release(self.call, self.window, target);
        let target = target.map_or(ANY, |rank| self.context.members.world_ranks[rank as usize]);
        log::add([Event::Flush { window: self.context.id, target }]);
    }

    /// For a call that begins or ends a time in which other ranks may access it.
    fn check_memory(&self) {
        if self.window.memory.as_ref().is_some_and(Watched::is_freed) {
            let reason = "comes after the window's memory has been freed";
            faults::note(&Deed::of(self.call), Fault::new(check::Kind::BufferChanged, reason));
        }
    }

    fn require_assertion(&self, allowed: c_int) -> Checked {
        let given = self.call.argument_named("assert").map_or(0, Argument::int);
        require!(given & !allowed == 0, "assert is {given}, which has bits that do not apply here");
        Ok(())
    }
}

fn check(call: &Invocation, win: Argument, step: impl FnOnce(&Step) -> Checked) {
    // Libraries take it for a target, and do nothing.
    let is_idle = call.argument_named("rank").is_some_and(|rank| rank.int() == ABI.proc_null);
    if let Some(context) = context::find(Kind::Window, win.handle()).filter(|_| !is_idle)
        && let Some(window) = context.window.get()
    {
        let by = (call.function.name, call.place());
        faults::insist(call, step(&Step { call, context: &context, window, by }));
    }
}

fn synchronise(call: &Invocation, win: Argument, step: impl FnOnce(&Step) -> Checked) -> c_int {
    check(call, win, step);
    activity::follow(call)
}

/// Gives back the origin buffers of the accesses to `target`, or to any.
pub fn release(call: &Invocation, window: &Window, target: Option<c_int>) {
    let is_done = |(rank, _): &mut (c_int, _)| target.is_none_or(|target| target == *rank);
    let holds = Vec::from_iter(locked(&window.held).extract_if(.., is_done));
    buffers::release(call, holds.into_iter().map(|(_, hold)| hold));
}

pub fn before_fence(call: &Invocation, win: Argument, [no_precede, no_succeed]: [bool; 2]) {
    check(call, win, |step| {
        release(call, step.window, None);
        step.check_memory();
        let (window, members) = (step.context.id, step.context.members.len() as u32);
        log::add([Event::EndFence { window, fence: step.epochs(|epochs| epochs.fences), members }]);
        step.epochs(|epochs| epochs.fence(no_precede, no_succeed))?;
        step.require_assertion(ABI.no_store | ABI.no_put | ABI.no_precede | ABI.no_succeed)
    });
}

pub fn lock(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    synchronise(call, win, |step| {
        let target = step.target()?;
        step.epochs(|epochs| epochs.lock(target, step.by))?;
        let lock_type = call.argument_named("lock_type").map_or(ABI.lock_types[0], Argument::int);
        require!(ABI.lock_types.contains(&lock_type), "lock_type is {lock_type}");
        step.require_assertion(ABI.no_check)
    })
}

pub fn unlock(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    synchronise(call, win, |step| {
        let target = step.target()?;
        step.complete_accesses(target);
        step.epochs(|epochs| epochs.unlock(target))
    })
}

/// A local one does not complete a put at its target, but the log is spared the difference.
pub fn flush(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    synchronise(call, win, |step| {
        let target = step.target()?;
        step.complete_accesses(target);
        step.epochs(|epochs| epochs.flush(target))
    })
}

pub fn start(call: &Invocation, [group, win]: [Argument; 2]) -> c_int {
    synchronise(call, win, |step| {
        let ranks = context::world_ranks(group.handle()).unwrap_or_default();
        let members = &step.context.members.world_ranks;
        let place = |rank: &c_int| Some(members.iter().position(|member| member == rank)? as c_int);
        let targets = Vec::from_iter(ranks.iter().filter_map(place));
        let is_within = targets.len() == ranks.len();
        step.epochs(|epochs| epochs.start(targets, step.by))?;
        require!(is_within, "the group is not within the window's");
        step.require_assertion(ABI.no_check)
    })
}

pub fn complete(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    synchronise(call, win, |step| {
        step.complete_accesses(None);
        step.epochs(Epochs::complete)
    })
}

pub fn post(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    synchronise(call, win, |step| {
        step.epochs(|epochs| epochs.post(step.by))?;
        step.require_assertion(ABI.no_check | ABI.no_store | ABI.no_put)
    })
}

/// `MPI_Win_wait` or `MPI_Win_test`.
pub fn wait(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    check(call, win, |step| {
        step.check_memory();
        step.epochs(|epochs| epochs.require_posted())
    });
    let flag = call.argument_named("flag");
    let code = if flag.is_some() { call.forward() } else { activity::follow(call) };
    if flag.is_none_or(|flag| flag.output() != 0) {
        check(call, win, |step| {
            step.epochs(Epochs::end_exposure);
            Ok(())
        });
    }
    code
}

pub fn attach(call: &Invocation, [win, base, size]: [Argument; 3]) -> c_int {
    check(call, win, |Step { window, .. }| {
        require!(window.extents.is_empty(), "the window is not dynamic");
        let new = base.address()..base.address().saturating_add(size.number() as usize);
        let mut attached = locked(&window.attached);
        let is_apart = |old: &Range<usize>| old.end.min(new.end) <= old.start.max(new.start);
        let is_free = attached.iter().all(is_apart);
        attached.push(new);
        require!(is_free, "the memory overlaps some that is attached already");
        Ok(())
    });
    super::requests::any_other(call)
}

pub fn detach(call: &Invocation, [win, base]: [Argument; 2]) -> c_int {
    check(call, win, |Step { window, .. }| {
        let mut attached = locked(&window.attached);
        let index = attached.iter().position(|range| range.start == base.address());
        attached.swap_remove(index.ok_or("nothing is attached at base")?);
        Ok(())
    });
    call.forward()
}

/// For `MPI_Finalize`. A window may be left unfreed, but not in the middle of an epoch.
pub fn require_all_closed() -> Checked {
    let windows = context::all(Kind::Window);
    let mut windows = windows.iter().filter_map(|context| context.window.get());
    windows.try_for_each(|window| locked(&window.epochs).require_none())
}
