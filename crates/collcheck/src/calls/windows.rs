//! The collective calls on windows (MPI 4.1, sections 12.2 and 12.5.1).

use std::ffi::c_int;

use super::{checked, communicator, require_intra, require_output};
use crate::abi::ABI;
use crate::claim::{Checked, Value, require};
use crate::context::Kind;
use crate::entry::Invocation;

fn construct(call: &Invocation, comm: usize, output: usize, validity: Checked) -> c_int {
    let done = checked(call, communicator(call, comm), 0, |context, _| {
        validity.and(require_intra(context)).and(require_output(call, output))
    });
    done.adopt(Kind::Window, || call.handle_at(output))
}

fn require_layout(call: &Invocation, first: usize) -> Checked {
    let (size, unit) = (call.arguments[first] as isize, call.count(first + 1));
    require!(size >= 0, "the size is {size}");
    require!(unit > 0, "the displacement unit is {unit}");
    Ok(())
}

pub fn create(call: &Invocation) -> c_int {
    construct(call, 4, 5, require_layout(call, 1))
}

pub fn allocate(call: &Invocation) -> c_int {
    construct(call, 3, 5, require_layout(call, 0))
}

pub fn create_dynamic(call: &Invocation) -> c_int {
    construct(call, 1, 2, Ok(()))
}

pub fn fence(call: &Invocation) -> c_int {
    checked(call, (Kind::Window, call.handle(1)), 0, |_, claim| {
        claim.same("MPI_MODE_NOPRECEDE", Value::flag(call.int(0) & ABI.no_precede != 0));
        claim.same("MPI_MODE_NOSUCCEED", Value::flag(call.int(0) & ABI.no_succeed != 0));
        Ok(())
    })
    .0
}

pub fn set_info(call: &Invocation) -> c_int {
    checked(call, (Kind::Window, call.handle(0)), 0, |_, _| Ok(())).0
}

pub fn free(call: &Invocation) -> c_int {
    super::dispose(call, Kind::Window, call.handle_at(0))
}
