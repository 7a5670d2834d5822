//! The supervisor that runs beside the libraries under test, in a container or on the bare host.
//!
//! With no arguments it reads a job from standard input and writes reports to standard output.
//! The other modes are the links of the chain that it starts for each rank:
//! launcher, `rank`, `keep`, `load`. Each passes its arguments on to the next.

mod classify;
mod inventory;
mod launch;
mod load;
mod mpi;
mod processes;
mod rank;
mod schedule;
mod serve;
mod stall;
mod trace;

use std::env;
use std::process::ExitCode;

use anyhow::anyhow;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let result = match arguments.split_first() {
        None => serve::serve(),
        Some((mode, files)) if mode == "rank" => rank::stand_in(files),
        Some((mode, files)) if mode == "keep" => rank::keep(files),
        Some((mode, files)) if mode == "load" => load::load(files),
        Some(_) => Err(anyhow!("this program is started by misfire")),
    };
    result.unwrap_or_else(|error| {
        eprintln!("misfire-agent: {error:#}");
        ExitCode::from(2)
    })
}
