//! The statuses of a call, which the checker may need even where the program ignores them.

use std::ffi::c_int;

use misfire_functions::Role;

use super::abi::{ABI, Status};
use super::invocation::Invocation;
use super::pmpi;

pub struct Statuses {
    /// The call to forward. It fills them.
    pub call: Invocation,
    address: usize,
    length: usize,
    _own: Vec<Status>,
}

impl Statuses {
    /// `requests` is how many the call was given. Nothing, if it has no room for a status.
    pub fn of(call: &Invocation, requests: usize) -> Option<Self> {
        let argument = call.argument_that(|role| matches!(role, Role::Status | Role::Statuses))?;
        let length = if argument.role() == Role::Status { 1 } else { requests };
        let is_ignored = argument.address() == ABI.status_ignore;
        let mut own = vec![Status::default(); if is_ignored { length } else { 0 }];
        let address =
            if is_ignored { own.as_mut_ptr().expose_provenance() } else { argument.address() };
        // SAFETY: there is room for them all, and it lives as long as the call.
        let call = unsafe { call.with(argument, address) };
        (address != 0).then_some(Statuses { call, address, length, _own: own })
    }

    fn at(&self, index: usize) -> usize {
        assert!(index < self.length);
        self.address + index * ABI.status_size
    }

    pub fn source_and_tag(&self, index: usize) -> [c_int; 2] {
        // SAFETY: it is within a status, where the tag follows the source.
        unsafe { ((self.at(index) + ABI.source_offset) as *const [c_int; 2]).read() }
    }

    pub fn is_cancelled(&self, index: usize) -> bool {
        let mut flag = 0;
        // SAFETY: a status is there.
        unsafe { pmpi::Test_cancelled(self.at(index), &mut flag) };
        flag != 0
    }
}
