//! The containers that scenarios run in.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use misfire_protocol::{HOSTS, PRELOAD_LIST, PeerOrder, Stack};
use wait_timeout::ChildExt;

use crate::build::engine::{Engine, Kind, arch_options, read_only_mount};
use crate::build::kit::{AGENT, MOUNT as KIT_MOUNT};
use crate::build::{apptainer, leftovers};
use crate::execute::agent::{Conversation, Work};
use crate::machine::process::{self, Log, QUICK};
use crate::machine::{owner, system};
use crate::model::arch::Arch;

/// The folder that the two hosts of a platform share.
pub(crate) const SHARED: &str = "/shared";

/// Scenarios break libraries on purpose, so a container gets no more than they need.
pub const CONFINEMENT: [&str; 9] = [
    "--read-only",
    "--cap-drop=all",
    "--security-opt=no-new-privileges",
    "--memory=8g",
    "--pids-limit=4096",
    "--shm-size=1g",
    // PoCL loads the kernels that it compiles from here.
    "--tmpfs=/tmp:rw,exec,size=2g,mode=1777",
    "--env=HOME=/tmp",
    "--workdir=/tmp",
];

pub(crate) struct Container<'a> {
    pub engine: &'a Engine,
    pub image: &'a str,
    pub arch: Arch,
    pub kit: &'a Path,
    /// The engine's options that pass a GPU in.
    pub devices: Vec<String>,
    pub stack: &'a Stack,
    pub variables: Vec<(String, String)>,
}

impl Container<'_> {
    pub fn converse<T>(&self, conversation: &Conversation, work: Work<T>) -> Result<T> {
        if self.engine.kind == Kind::Apptainer {
            return self.converse_in_apptainer(conversation, work);
        }
        let answers = self.start_and_converse(conversation, work);
        process::output(&mut self.engine.command(&["version"]))
            .context("the container engine has gone")?;
        let removed = leftovers::remove_containers(self.engine, &owner::ID);
        answers.and_then(|answers| removed.map(|()| answers))
    }

    fn converse_in_apptainer<T>(&self, conversation: &Conversation, work: Work<T>) -> Result<T> {
        ensure!(!self.stack.has_peer, "two hosts need Docker or Podman");
        let mut command = apptainer::contained();
        // It becomes /tmp, which would otherwise hold only 64 MiB.
        let workplace = owner::temporary()?;
        command.args(["--net", "--network=none", "--workdir"]).arg(workplace.path());
        self.equip(&mut command)?;
        command.arg("--").arg(apptainer::file(self.image)?).arg(format!("{KIT_MOUNT}/{AGENT}"));
        conversation.hold(&mut command, &mut |_| Ok(()), work)
    }

    fn start_and_converse<T>(&self, conversation: &Conversation, work: Work<T>) -> Result<T> {
        if !self.stack.has_peer {
            return conversation.hold(
                &mut self.agent(&["--network=none".into()])?,
                &mut |_| Ok(()),
                work,
            );
        }
        let (name, label) = (format!("misfire-{}", *owner::ID), owner::label());
        self.tell(&["network", "create", "--internal", "--label", &label, &name])?;
        let in_memory = ["--opt=type=tmpfs", "--opt=device=tmpfs", "--opt=o=size=2g,mode=1777"];
        self.tell(&[&["volume", "create", "--label", &label], &in_memory[..], &[&name]].concat())?;
        let mut peer =
            Peer { container: self, network: &name, log: conversation.log, running: None };
        let answers = conversation.hold(
            &mut self.agent(&on_network(&name, HOSTS[0]))?,
            &mut |order| peer.obey(order),
            work,
        );
        peer.end().and(answers)
    }

    fn agent(&self, placement: &[String]) -> Result<Command> {
        let mut command = self.engine.run();
        command.arg("--interactive").args(CONFINEMENT).args(placement);
        self.equip(&mut command)?;
        command.args(arch_options(self.arch));
        command.args(["--entrypoint", &format!("{KIT_MOUNT}/{AGENT}"), "--", self.image]);
        Ok(command)
    }

    fn equip(&self, command: &mut Command) -> Result<()> {
        self.variables.iter().for_each(|(name, value)| self.engine.set(command, name, value));
        command.args(&self.devices).args(["--mount", &read_only_mount(self.kit, KIT_MOUNT)?]);
        if self.stack.simulates_driver {
            let list = read_only_mount(&self.kit.join(PRELOAD_LIST), "/etc/ld.so.preload")?;
            command.args(["--mount", &list]);
        }
        Ok(())
    }

    fn tell(&self, arguments: &[&str]) -> Result<()> {
        process::output(&mut self.engine.command(arguments)).map(drop)
    }
}

/// The network and the volume have one name.
fn on_network(name: &str, host: &str) -> Vec<String> {
    vec![
        format!("--network={name}"),
        format!("--hostname={host}"),
        format!("--network-alias={host}"),
        format!("--volume={name}:{SHARED}"),
    ]
}

/// The second host, which is new for each launch.
struct Peer<'a> {
    container: &'a Container<'a>,
    network: &'a str,
    log: &'a Log,
    running: Option<(String, Child)>,
}

impl Peer<'_> {
    fn obey(&mut self, order: PeerOrder) -> Result<()> {
        let name = self.running.as_ref().map_or("", |(name, _)| name);
        match order {
            PeerOrder::Start => self.end().and_then(|()| self.start()),
            PeerOrder::Kill => self.container.tell(&["kill", name]),
            PeerOrder::Disconnect => {
                self.container.tell(&["network", "disconnect", self.network, name])
            }
        }
    }

    fn start(&mut self) -> Result<()> {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("{}-{}", self.network, STARTED.fetch_add(1, Relaxed));
        let placement =
            [on_network(self.network, HOSTS[1]), vec![format!("--name={name}")]].concat();
        let mut command = self.container.agent(&placement)?;
        command.args(["peer", SHARED]).stdin(Stdio::piped());
        system::start_own_group(command.stdout(self.log.stdio()?).stderr(self.log.stdio()?));
        self.running = Some((name, command.spawn()?));
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        if let Some((_, mut client)) = self.running.take() {
            drop(client.stdin.take());
            if client.wait_timeout(QUICK)?.is_none() {
                client.kill()?;
            }
        }
        Ok(())
    }
}
