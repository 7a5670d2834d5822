//! The collective calls on windows (MPI 4.1, sections 12.2 and 12.5.1).

use std::ffi::c_int;

use super::{checked, communicator, require_intra, require_output};
use crate::interpose::abi::ABI;
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::model::claim::Value;
use crate::model::context::Kind;
use crate::model::validity::{Checked, require};

fn construct(call: &Invocation, comm: Argument, win: Argument, validity: Checked) -> c_int {
    let done = checked(call, communicator(comm), |context, _| {
        validity.and(require_intra(context)).and(require_output(win))
    });
    done.adopt(Kind::Window, || win.handle_at())
}

fn require_layout(size: i64, unit: i64) -> Checked {
    require!(size >= 0, "the size is {size}");
    require!(unit > 0, "the displacement unit is {unit}");
    Ok(())
}

pub fn create(call: &Invocation, [size, disp_unit, comm, win]: [Argument; 4]) -> c_int {
    construct(call, comm, win, require_layout(size.number(), disp_unit.number()))
}

pub fn create_dynamic(call: &Invocation, [comm, win]: [Argument; 2]) -> c_int {
    construct(call, comm, win, Ok(()))
}

pub fn fence(call: &Invocation, [assert, win]: [Argument; 2]) -> c_int {
    checked(call, (Kind::Window, win.handle()), |_, claim| {
        claim.same("MPI_MODE_NOPRECEDE", Value::flag(assert.int() & ABI.no_precede != 0));
        claim.same("MPI_MODE_NOSUCCEED", Value::flag(assert.int() & ABI.no_succeed != 0));
        Ok(())
    })
    .0
}

pub fn set_info(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    checked(call, (Kind::Window, win.handle()), |_, _| Ok(())).0
}

pub fn free(call: &Invocation, [win]: [Argument; 1]) -> c_int {
    super::dispose(call, Kind::Window, win.handle_at())
}
