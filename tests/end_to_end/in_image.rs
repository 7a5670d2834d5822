//! Runs shell commands in a platform's image, beside its real libraries.

use std::path::Path;
use std::process::Command;

use misfire::engine::read_only_mount;
use misfire::project::{Project, checkout};

use crate::sandbox::*;

/// `script` starts in the `misfire-check` crate, and finds `mounted` at `/mounted`.
pub fn in_image(platform: &str, mounted: &Path, script: &str) -> Command {
    let mut command = engine().run();
    command.args(["--network=none", "--workdir=/check"]);
    for (source, target) in [(&*checkout().join("crates/check"), "/check"), (mounted, "/mounted")] {
        command.args(["--mount", &read_only_mount(source, target).unwrap()]);
    }
    let project = Project { root: checkout().to_owned() };
    for (variable, value) in project.platform(platform).unwrap().environment {
        command.arg(format!("--env={variable}={value}"));
    }
    command.arg(real_manifest(platform)["image"].as_str().unwrap());
    // Newer versions of `timeout` refuse to be the first process.
    command.args(["sh", "-c", r#"timeout --kill-after=5 900 sh -ec "$0"; exit $?"#, script]);
    command
}

pub const CUDA_HEADERS: &str =
    "-isystem /opt/stack/include -isystem $(echo /opt/stack/targets/*/include)";
pub const HIP_HEADERS: &str = "-D__HIP_PLATFORM_AMD__";
