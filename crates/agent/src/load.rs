//! Turns this process into a rank, by loading a probe and handing over to it.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{OsString, c_int, c_void};
use std::process::ExitCode;

use anyhow::{Context, Result};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_NOW};
use signal_hook::consts::{SIGBUS, SIGPIPE, SIGSEGV};

unsafe extern "C" {
    fn signal(number: c_int, handler: usize) -> usize;
}

const SIG_DFL: usize = 0;

/// Loads the device probe, or if `mpi_files` are given, the first that opens and its ABI's probe.
pub fn load(mpi_files: &[OsString]) -> Result<ExitCode> {
    // Rust's start-up claims these. A C program leaves them to the library, or to the kernel.
    for number in [SIGSEGV, SIGBUS, SIGPIPE] {
        // SAFETY: no other thread exists yet, and the default action needs no handler.
        unsafe { signal(number, SIG_DFL) };
    }

    let mpi = (!mpi_files.is_empty()).then(|| open_first(mpi_files)).transpose()?;
    // SAFETY: the Open MPI symbol is only tested for, and every probe's entry has this type.
    unsafe {
        let name = match &mpi {
            None => "probe-device.so",
            Some(mpi) if mpi.get::<*const c_void>("ompi_mpi_comm_world").is_ok() => {
                "probe-openmpi.so"
            }
            Some(_) => "probe-mpich.so",
        };
        let probe = Library::open(Some(env::current_exe()?.with_file_name(name)), RTLD_NOW)?;
        probe.get::<extern "C" fn() -> !>("misfire_probe_main")?()
    }
}

fn open_first(files: &[OsString]) -> Result<Library> {
    let mut failures = Vec::new();
    let library = files.iter().find_map(|file| {
        // SAFETY: running the library's initialisers is the point.
        let opened = unsafe { Library::open(Some(file), RTLD_LAZY | RTLD_GLOBAL) };
        opened.map_err(|error| failures.push(format!("{:#}", anyhow::Error::new(error)))).ok()
    });
    library.with_context(|| format!("no MPI library loads:\n{}", failures.join("\n")))
}
