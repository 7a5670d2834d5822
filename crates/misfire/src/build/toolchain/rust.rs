//! A Rust that can compile for a target: the user's own, or else one from conda-forge.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::conda;
use crate::machine::process;

const VERSION: &str = "1.94.0";

pub struct Rust {
    /// Where its programs are, unless they are on `PATH`.
    bin: Option<PathBuf>,
}

impl Rust {
    /// It never changes the user's own toolchain.
    pub fn for_target(target: &str, logs: &Path) -> Result<Self> {
        let mut ask = Command::new("rustc");
        let libraries = process::output(ask.args(["--print", "target-libdir", "--target", target]));
        if Path::new(&libraries.context("building the probes needs Rust")?).is_dir() {
            return Ok(Rust { bin: None });
        }
        let packages = format!("rust =={VERSION}\nrust-std-{target} =={VERSION}\n");
        let bin = conda::programs("rust", &packages, logs).with_context(|| {
            format!("could not fetch a Rust for {target}\n`rustup target add {target}` also works")
        })?;
        Ok(Rust { bin: Some(bin) })
    }

    /// A command that finds this Rust as `cargo` and `rustc`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        if let Some(bin) = &self.bin {
            let path =
                [bin.as_os_str(), &env::var_os("PATH").unwrap_or_default()].join(":".as_ref());
            command
                .env("PATH", path)
                .env("CARGO", bin.join("cargo"))
                .env("RUSTC", bin.join("rustc"));
            // rustup puts its own compiler's libraries there.
            command.env_remove("LD_LIBRARY_PATH");
        }
        command
    }
}
