use std::process::Command;

use anyhow::Result;
use misfire::build::kit;
use misfire::build::setup::Setup;
use misfire::build::toolchain::{ABIS, Rust, Toolchain};
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use xshell::cmd;

use crate::nextest::shell;

const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// Run rustfmt and clippy, on the crates that need MPI too
#[derive(clap::Args)]
pub struct Lint {
    /// Also check that the portable crates compile for Windows
    #[arg(long)]
    windows: bool,
    #[command(flatten)]
    setup: Setup,
}

impl Lint {
    pub fn run(self) -> Result<Exit> {
        let shell = shell()?;
        let deny = ["--all-targets", "--", "--deny", "warnings"];
        let mut checks: Vec<Command> = vec![
            cmd!(shell, "cargo fmt --all --check").into(),
            cmd!(shell, "cargo clippy --locked --workspace {deny...}").into(),
        ];

        let toolchain = Toolchain::fetch(&self.setup, &Project::locate().logs(self.setup.arch))?;
        let _turn = kit::lock(&toolchain)?;
        // Handles are pointers in one ABI and integers in the other, so each needs its own look.
        for abi in ABIS {
            let mut clippy = toolchain.cargo("clippy", abi);
            clippy
                .args(["-p", "misfire-probe-mpi", "-p", "misfire-check", "--all-features"])
                .args(deny);
            checks.extend([toolchain.forget_mpi(), clippy]);
        }

        if self.windows {
            let rust = Rust::for_target(WINDOWS, &Project::locate().logs(self.setup.arch))?;
            let mut check = rust.command("cargo");
            check.current_dir(shell.current_dir()).args(["check", "--locked", "--all-targets"]);
            check.args([
                "--target",
                WINDOWS,
                "--package",
                "misfire",
                "--package",
                "misfire-protocol",
            ]);
            checks.push(check);
        }

        let mut worst = Exit::Clean;
        for mut check in checks {
            if !check.status()?.success() {
                worst = Exit::Differs;
            }
        }
        Ok(worst)
    }
}
