//! Whatever goes wrong: a clear message, the right exit code, no false outcome and nothing left.

mod machine;
mod programs;
mod signals;

use std::net::TcpListener;

use crate::leftovers::*;
use crate::sandbox::*;

const LONG_RUN: [&str; 4] = ["ci", "--isolate", "--filter", "mpi/p2p/*"];

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox, platform: &str) {
    eventually("the container and its ranks went", || {
        marked_containers().is_empty() && marked_processes(&mark()).is_empty()
    });
    assert!(!sandbox.run_manifest(platform).exists());
}

/// A project whose one platform has no image yet.
fn with_unbuilt_image() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let file = "description = ''\ntier = 'default'\nbase = 'debian:trixie-slim'\napis = ['opencl']\npackages.apt = ['sl']";
    sandbox.write("manifests/platforms/unbuilt.toml", file);
    sandbox
}

fn mirror_at(listener: &TcpListener, user: &str) -> [(&'static str, String); 2] {
    let address = listener.local_addr().unwrap();
    [
        ("MISFIRE_DEBIAN_MIRROR", format!("http://{user}{address}/debian")),
        ("no_proxy", address.ip().to_string()),
    ]
}
