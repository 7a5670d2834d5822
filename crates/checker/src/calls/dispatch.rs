//! What every call goes through, before and after its own handler.

use std::ffi::c_int;

use super::lifetime;
use crate::base::supervisor::is_thorough;
use crate::interpose::invocation::{Invocation, Wrapping};
use crate::status::report;
use crate::vet::{arguments, faults, library_errors, objects, threads, watches};

pub fn dispatch(call: &Invocation) -> c_int {
    let Wrapping { handler, basic, vets, rule } = call.function.wrapping;
    if call.caller.is_library() {
        objects::forget_freed(call);
        return call.forward();
    }
    let note = || report::update(|status| status.functions.push(call.function.name.to_owned()));
    call.function.first_call.call_once(note);
    if !is_thorough() {
        return objects::outdating(call, basic);
    }
    call.run(|call| {
        let is_running = lifetime::is_running();
        let _turn = is_running.then(|| threads::admit(call));
        watches::look(call);
        if !is_running {
            lifetime::require_available(call);
        } else if (vets || faults::insist(call, arguments::require_valid(call)).is_some())
            && let Some(Err(reason)) = rule.map(|rule| rule(call))
        {
            faults::object(call, reason.into());
        }
        let handler = if is_running { handler } else { basic };
        let code = match call.function.makes_handles || call.function.frees.is_some() {
            true => objects::following(call, handler),
            false => handler(call),
        };
        library_errors::conclude(call);
        code
    })
}
