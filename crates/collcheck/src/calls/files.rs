//! The collective calls on files (MPI 4.1, chapter 14).

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use misfire_protocol::check::Problem;

use super::{Done, checked, communicator, require_intra, require_output};
use crate::abi::{self, Handle};
use crate::buffer::Amount;
use crate::claim::{Checked, Claim, Value, require};
use crate::context::Kind;
use crate::entry::Invocation;
use crate::record::Record;
use crate::{agreement, locked, status};

/// By bit, the same in both ABIs.
const MODES: [&str; 9] = [
    "CREATE",
    "RDONLY",
    "WRONLY",
    "RDWR",
    "DELETE_ON_CLOSE",
    "UNIQUE_OPEN",
    "EXCL",
    "APPEND",
    "SEQUENTIAL",
];
const WHENCES: [(c_int, &str); 3] =
    [(600, "MPI_SEEK_SET"), (602, "MPI_SEEK_CUR"), (604, "MPI_SEEK_END")];

/// The split collective that each file is in the middle of.
static BEGUN: Mutex<BTreeMap<Handle, Arc<Record>>> = Mutex::new(BTreeMap::new());

/// A file's handle is a pointer in both ABIs.
fn file_at(call: &Invocation, index: usize) -> Handle {
    if call.arguments[index] == 0 { 0 } else { abi::read(call.arguments[index], 0) }
}

fn on_file(
    call: &Invocation,
    arguments: usize,
    describe: impl FnOnce(&mut Claim) -> Checked,
) -> Done {
    checked(call, (Kind::File, call.arguments[0]), arguments, |_, claim| describe(claim))
}

pub fn open(call: &Invocation) -> c_int {
    status::update(|status| status.waits_on_outside = true);
    let done = checked(call, communicator(call, 0), 0, |context, claim| {
        // Names may differ, as long as they lead to the same file.
        claim.show("filename", Value::Text(call.text(1).ok_or("the file name is null")?));
        let set = MODES.iter().zip(0..).filter(|(_, bit)| call.int(2) >> bit & 1 == 1);
        let modes = Vec::from_iter(set.map(|(name, _)| *name));
        claim.same("amode", Value::Text(modes.join("|")));
        let has = |names: &[&str]| modes.iter().filter(|mode| names.contains(mode)).count();
        require!(
            has(&["RDONLY", "WRONLY", "RDWR"]) == 1,
            "the amode needs exactly one of RDONLY, WRONLY and RDWR"
        );
        require!(
            has(&["RDONLY"]) == 0 || has(&["CREATE", "EXCL"]) == 0,
            "the amode has RDONLY with CREATE or EXCL"
        );
        require!(has(&["RDWR", "SEQUENTIAL"]) < 2, "the amode has RDWR with SEQUENTIAL");
        require_intra(context).and(require_output(call, 4))
    });
    done.adopt(Kind::File, || file_at(call, 4))
}

pub fn close(call: &Invocation) -> c_int {
    require_ended(Some(file_at(call, 0)), "the file is closed before its end call");
    super::dispose(call, Kind::File, file_at(call, 0))
}

/// Stops the job if a split collective is under way on `file`, or without one on any.
pub fn require_ended(file: Option<Handle>, how: &str) {
    let begun = locked(&BEGUN)
        .iter()
        .find(|(other, _)| file.is_none_or(|file| file == **other))
        .map(|(_, record)| record.clone());
    if let Some(record) = begun {
        agreement::stop(&record, Problem::Unfinished(how.to_owned()));
    }
}

pub fn plain(call: &Invocation) -> c_int {
    on_file(call, 0, |_| Ok(())).0
}

pub fn resize(call: &Invocation) -> c_int {
    let size = call.arguments[1] as i64;
    on_file(call, 0, |claim| {
        claim.same("size", Value::Number(size));
        require!(size >= 0, "the size is {size}");
        Ok(())
    })
    .0
}

pub fn set_view(call: &Invocation) -> c_int {
    on_file(call, 0, |claim| {
        let datarep = call.text(4).ok_or("the datarep is null")?;
        let etype = Amount::new("elementary ", 1, call.handle(2))?;
        Amount::new("file ", 1, call.handle(3))?;
        let native_extent =
            etype.datatype.filter(|_| datarep == "native").map(|known| known.layout.extent);
        claim.same("datarep", Value::Text(datarep));
        native_extent
            .into_iter()
            .for_each(|extent| claim.same("etype extent", Value::Number(extent)));
        Ok(())
    })
    .0
}

pub fn set_atomicity(call: &Invocation) -> c_int {
    on_file(call, 0, |claim| {
        claim.same("atomicity", Value::flag(call.int(1) != 0));
        Ok(())
    })
    .0
}

pub fn seek_shared(call: &Invocation) -> c_int {
    on_file(call, 0, |claim| {
        let whence = WHENCES.iter().find(|(value, _)| *value == call.int(2));
        claim.same("offset", Value::Number(call.arguments[1] as i64));
        claim.same("whence", Value::Word(whence.ok_or(format!("whence is {}", call.int(2)))?.1));
        Ok(())
    })
    .0
}

/// `buffer` is 2 where an offset comes before it. Each rank may move any amount.
fn move_data(call: &Invocation, buffer: usize) -> Done {
    on_file(call, buffer + 3, |claim| {
        if let Some(begun) = locked(&BEGUN).get(&call.arguments[0]) {
            return Err(format!("{} has not been ended", begun.function.name));
        }
        require!(
            buffer == 1 || call.arguments[1] as i64 >= 0,
            "the offset is {}",
            call.arguments[1] as i64
        );
        let amount = Amount::new("", call.count(buffer + 1), call.handle(buffer + 2))?;
        amount.span("", call.arguments[buffer], 1)?;
        claim.show("data", Value::Amount(amount));
        Ok(())
    })
}

pub fn transfer(call: &Invocation, buffer: usize) -> c_int {
    move_data(call, buffer).0
}

pub fn begin(call: &Invocation, buffer: usize) -> c_int {
    let Done(code, record) = move_data(call, buffer);
    if let Some(record) = record {
        record.locate();
        locked(&BEGUN).insert(call.arguments[0], record);
    }
    code
}

pub fn end(call: &Invocation) -> c_int {
    on_file(call, 0, |_| {
        let begun = locked(&BEGUN)
            .remove(&call.arguments[0])
            .ok_or("no split collective has been begun")?;
        let name = begun.function.name;
        require!(
            name.split("_begin").next() == call.function.name.strip_suffix("_end"),
            "what was begun is {name}"
        );
        Ok(())
    })
    .0
}
