//! What the mode that a file was opened in allows (MPI 4.1, sections 14.2.1 and 14.4).

use std::ffi::c_int;

use super::Ruling;
use crate::interpose::invocation::Invocation;
use crate::model::context::{self, Kind};
use crate::model::validity::require;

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

pub fn modes(amode: c_int) -> impl Iterator<Item = &'static str> + Clone {
    MODES.into_iter().zip(0..).filter(move |(_, bit)| amode >> bit & 1 == 1).map(|(name, _)| name)
}

pub fn access(call: &Invocation) -> Ruling {
    let name = call.function.name.trim_start_matches("MPI_File_");
    let is_like = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is_transfer = is_like(&["read", "write"]);
    // A collective's handler says so itself.
    if !call.function.wrapping.vets && (is_transfer || name == "get_byte_offset") {
        let offset = call.argument_named("offset").map_or(0, |offset| offset.number());
        require!(offset >= 0, "offset is {offset}");
    }
    let handle =
        call.argument_that(|role| role.handle_kind() == Some(misfire_functions::Kind::File));
    let file = handle.and_then(|handle| context::find(Kind::File, handle.handle()));
    let Some(&amode) = file.as_ref().and_then(|file| file.amode.get()) else { return Ok(()) };
    let is_forbidden = |mode: &&str| match *mode {
        "RDONLY" => is_like(&["write", "set_size", "preallocate"]),
        "WRONLY" => is_like(&["read"]),
        "SEQUENTIAL" if is_transfer => !is_like(&["shared", "ordered"]),
        "SEQUENTIAL" => is_like(&["seek", "get_position", "set_size", "preallocate"]),
        _ => false,
    };
    modes(amode)
        .find(is_forbidden)
        .map_or(Ok(()), |mode| Err(format!("the file was opened with MPI_MODE_{mode}")))
}
