//! The supervisor that runs beside the libraries under test, in a container or on the bare host.
//!
//! With no arguments it reads a job from standard input and writes reports to standard output.
//! The other modes are the links of the chain that it starts for each rank (launcher, `rank`,
//! `keep`, and then the probe, which is `load` for all but SYCL), and a second host's two ends.

mod checker;
mod classify;
mod inventory;
mod launch;
mod launcher;
mod load;
mod loaded;
mod mpi;
mod own;
mod packages;
mod peer;
mod processes;
mod programs;
mod rank;
mod schedule;
mod search;
mod serve;
mod stall;
mod sycl;
mod trace;
mod watch;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::anyhow;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().collect();
    let result = match &arguments[..] {
        [name, rest @ ..] if Path::new(name).ends_with(peer::REMOTE_SHELL) => {
            peer::remote_shell(Path::new(name), rest)
        }
        [_] => serve::serve(),
        [_, mode, rest @ ..] if mode == "rank" => rank::stand_in(rest),
        [_, mode, rest @ ..] if mode == "keep" => rank::keep(rest),
        [_, mode] if mode == "load" => load::device_probe(),
        [_, mode, abi, files @ ..] if mode == "load" => load::mpi_probe(abi, files),
        [_, mode, library] if mode == "open" => load::open(library),
        [_, mode, scratch] if mode == "peer" => peer::take_commands(scratch.as_ref()),
        _ => Err(anyhow!("this program is started by misfire")),
    };
    result.unwrap_or_else(|error| {
        eprintln!("misfire-agent: {error:#}");
        ExitCode::from(2)
    })
}
