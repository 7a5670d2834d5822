//! The supervisor that runs beside the libraries under test, in a container or on the bare host.
//!
//! With no arguments it reads a job from standard input and writes reports to standard output.
//! The other modes are the links of the chain that it starts for each rank:
//! launcher, `rank`, `keep`, and then the probe, which is `load` for all but SYCL.

mod checker;
mod classify;
mod inventory;
mod launch;
mod load;
mod mpi;
mod packages;
mod processes;
mod programs;
mod rank;
mod schedule;
mod serve;
mod stall;
mod sycl;
mod trace;

use std::env;
use std::process::ExitCode;

use anyhow::anyhow;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let result = match arguments.split_first() {
        None => serve::serve(),
        Some((mode, probe)) if mode == "rank" => rank::stand_in(probe),
        Some((mode, probe)) if mode == "keep" => rank::keep(probe),
        Some((mode, files)) if mode == "load" => load::load(files),
        Some(_) => Err(anyhow!("this program is started by misfire")),
    };
    result.unwrap_or_else(|error| {
        eprintln!("misfire-agent: {error:#}");
        ExitCode::from(2)
    })
}
