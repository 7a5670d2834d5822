//! Docker, Podman and Apptainer, behind one struct.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};

use crate::build::apptainer;
use crate::machine::consent::{self, Remedy};
use crate::machine::{network, owner, process, system};
use crate::model::arch::Arch;

/// How the name of every image that misfire builds begins.
pub(crate) const REPOSITORY: &str = "localhost/misfire/";
const CA_BUNDLE: &str = "/ca.crt";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    Docker,
    Podman,
    Apptainer,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Docker => "docker",
            Kind::Podman => "podman",
            Kind::Apptainer => apptainer::PROGRAM,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Engine {
    pub kind: Kind,
    program: &'static str,
}

impl Engine {
    /// The first engine that answers. With none, Podman is installed, which needs no daemon.
    pub fn find_or_install(wanted: Option<Kind>, yes: bool, logs: &Path) -> Result<Self> {
        let error = match Self::find(wanted) {
            Ok(engine) => return Ok(engine),
            Err(error) => error,
        };
        if wanted.is_some_and(|kind| kind != Kind::Podman) || which::which("podman").is_ok() {
            return Err(error);
        }
        let remedy = Remedy {
            problem: &error.to_string(),
            apt: &["podman", "runc", "uidmap", "slirp4netns", "fuse-overlayfs"],
            dnf: &["podman"],
            then: None,
        };
        consent::install(&remedy, yes, logs)?;
        Self::find(Some(Kind::Podman))
    }

    pub fn find(wanted: Option<Kind>) -> Result<Self> {
        let mut failures = Vec::new();
        for kind in [Kind::Docker, Kind::Podman, Kind::Apptainer] {
            if wanted.is_none_or(|wanted| wanted == kind) {
                match Self::try_kind(kind) {
                    Ok(engine) => return Ok(engine),
                    Err(error) => failures.push(format!("{error:#}")),
                }
            }
        }
        bail!("no container engine is usable\n{}", failures.join("\n"))
    }

    fn try_kind(kind: Kind) -> Result<Self> {
        let program = kind.name();
        which::which(program).map_err(|_| anyhow!("{program} is not installed"))?;
        // Some distributions install Podman under the name `docker`.
        let is_podman =
            process::output(Command::new(program).arg("--version"))?.starts_with("podman");
        let engine = Engine { kind: if is_podman { Kind::Podman } else { kind }, program };
        if kind != Kind::Apptainer {
            process::output(&mut engine.command(&["info"]))?;
        }
        Ok(engine)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.program);
        // Podman's default runtime, crun, refuses hosts with hybrid cgroups.
        let hybrid_cgroups = Path::new("/sys/fs/cgroup/unified").exists();
        if self.kind == Kind::Podman && hybrid_cgroups && which::which("runc").is_ok() {
            command.args(["--runtime", "runc"]);
        }
        if self.kind == Kind::Apptainer {
            apptainer::forget_settings(&mut command);
        }
        command.args(arguments);
        command
    }

    /// `build`, with the host's network and proxies, ready for more options.
    pub fn build(&self, tag: &str, arch: Arch) -> Command {
        let mut command = self.starting_containers("build");
        command.args(platform_option(arch));
        // Docker 29 would wrap the image in an index, which `manifest create` refuses as a member.
        command.env("BUILDX_NO_DEFAULT_ATTESTATIONS", "1");
        command.args(["--network", "host", "--no-cache", "--force-rm", "--tag", tag]);
        if self.kind == Kind::Podman {
            command.arg("--layers=false");
        }
        for name in network::proxy_variables() {
            // By name only, so that a password in the value shows in no process list.
            command.args(["--build-arg", &name]);
        }
        command
    }

    /// `run`, for a container that goes when it ends, ready for more options.
    pub fn run(&self) -> Command {
        let mut command = self.starting_containers("run");
        command.args(["--rm", "--label", "misfire.container", "--log-driver", "none"]);
        command.args(["--label", &owner::label()]);
        // Relabelling the user's files for SELinux would be the greater intrusion.
        command.args(["--security-opt", "label=disable"]);
        if self.kind == Kind::Podman {
            command.arg("--http-proxy=false");
        }
        command
    }

    /// A container that reaches packages as the host does, ready for its command.
    pub fn online(&self, image: &str, arch: Arch, variables: &[(&str, &str)]) -> Result<Command> {
        let is_apptainer = self.kind == Kind::Apptainer;
        let mut command = if is_apptainer { apptainer::contained() } else { self.run() };
        for name in network::proxy_variables().into_iter().chain(["PIP_INDEX_URL".to_owned()]) {
            self.pass_on(&mut command, &name);
        }
        variables.iter().for_each(|(name, value)| self.set(&mut command, name, value));
        if let Some(bundle) = network::ca_bundle() {
            command.args(["--mount", &read_only_mount(&bundle, CA_BUNDLE)?]);
            for name in ["SSL_CERT_FILE", "PIP_CERT"] {
                self.set(&mut command, name, CA_BUNDLE);
            }
        }
        match is_apptainer {
            true => command.arg(apptainer::file(image)?),
            false => command.args(["--network", "host"]).args(arch_options(arch)).arg(image),
        };
        Ok(command)
    }

    /// Gives the container a variable.
    pub(crate) fn set(&self, command: &mut Command, name: &str, value: &str) {
        match self.kind {
            // Its `--env` splits a value at the commas.
            Kind::Apptainer => command.env(format!("APPTAINERENV_{name}"), value),
            _ => command.arg(format!("--env={name}={value}")),
        };
    }

    /// Gives it one of this process's, so that the value shows in no process list.
    fn pass_on(&self, command: &mut Command, name: &str) {
        match (self.kind, env::var(name)) {
            (_, Err(_)) => {}
            (Kind::Apptainer, Ok(value)) => self.set(command, name, &value),
            _ => drop(command.arg(format!("--env={name}"))),
        }
    }

    fn starting_containers(&self, verb: &str) -> Command {
        let mut command = self.command(&[verb]);
        if self.kind == Kind::Podman {
            // Podman asks for more than a process without the right to raise limits can have.
            for (name, limit) in system::hard_limits() {
                command.args(["--ulimit", &format!("{name}={limit}:{limit}")]);
            }
        }
        command
    }
}

/// Only for another architecture, since old engines refuse the option for an image of their own.
fn platform_option(arch: Arch) -> Option<String> {
    (!arch.is_native()).then(|| format!("--platform={}", arch.oci))
}

/// What `run` needs for an image of this architecture.
pub fn arch_options(arch: Arch) -> Vec<String> {
    // A qemu built with glib before 2.76 can deadlock in that allocator when a threaded program forks.
    let allocator = "--env=G_SLICE=always-malloc".to_owned();
    let cpu = arch.qemu_cpu.iter().map(|model| format!("--env=QEMU_CPU={model}"));
    let emulated = |platform| [platform, allocator].into_iter().chain(cpu).collect();
    platform_option(arch).map_or_else(Vec::new, emulated)
}

/// The value of `--mount` for a read-only bind. It is a CSV record, hence the quoting.
pub fn read_only_mount(source: &Path, target: &str) -> Result<String> {
    let source = source.to_str().with_context(|| format!("{} is not UTF-8", source.display()))?;
    Ok(format!("type=bind,\"source={}\",target={target},readonly", source.replace('"', "\"\"")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_asks_for_no_attestations() {
        let build = Engine { kind: Kind::Docker, program: "docker" }.build("t", Arch::native());
        let wanted = ("BUILDX_NO_DEFAULT_ATTESTATIONS".as_ref(), Some("1".as_ref()));
        assert!(build.get_envs().any(|variable| variable == wanted));
    }

    #[test]
    fn only_an_emulated_container_is_kept_from_glibs_slice_allocator() {
        for arch in Arch::all() {
            let is_kept = arch_options(arch).contains(&"--env=G_SLICE=always-malloc".to_owned());
            assert_eq!(is_kept, !arch.is_native(), "{arch}");
        }
    }
}
