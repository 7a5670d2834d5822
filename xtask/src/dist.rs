use std::process::Command;

use anyhow::{Result, ensure};
use misfire::exit::Exit;
use misfire::host::process::{Log, SLOW};
use misfire::kit::{self, KEY_FILE, Kit};
use misfire::project::{BUNDLED_KIT, Project, shown};
use misfire::run::Setup;
use misfire::toolchain::{ABIS, Toolchain};
use misfire::{progress, text};
use xshell::cmd;

use crate::nextest::shell;

/// Pack the CLI, the agent, the probes and the headers, for machines without Rust or the checkout
#[derive(clap::Args)]
pub struct Dist {
    #[command(flatten)]
    setup: Setup,
}

impl Dist {
    pub fn run(self) -> Result<Exit> {
        let (project, arch) = (Project::locate(), self.setup.arch);
        ensure!(arch.is_native(), "the tarball for {arch} is built on a host whose CPU is {arch}");
        let logs = project.logs(arch);
        let kit = Kit::get_or_build(&self.setup, &logs)?;
        let toolchain = Toolchain::fetch(&self.setup, &logs)?;
        let _turn = kit::lock(&toolchain)?;
        let mut cargo: Command = toolchain.cargo("zigbuild", ABIS[0]);
        let log = Log::create(&logs, "dist")?;
        progress::step("building misfire", |bar| {
            log.run(cargo.args(["--package", "misfire"]), SLOW, bar)
        })?;

        let shell = shell()?;
        let name = format!("misfire-{}-{arch}", misfire::VERSION);
        let staging = shell.create_temp_dir()?;
        let root = staging.path();
        shell.copy_file(toolchain.built().join("misfire"), shell.create_dir(root.join("bin"))?)?;
        let bundle = shell.create_dir(root.join(BUNDLED_KIT))?;
        for file in shell.read_dir(&kit.dir)? {
            shell.copy_file(file, &bundle)?;
        }
        shell.write_file(bundle.join(KEY_FILE), kit.key)?;
        cmd!(shell, "cp -R crates/check/include LICENSE-APACHE LICENSE-MIT {root}")
            .quiet()
            .run()?;

        let tarball =
            shell.create_dir(project.root.join("target/dist"))?.join(format!("{name}.tar.gz"));
        let members = ["bin", "lib", "include", "LICENSE-APACHE", "LICENSE-MIT"];
        cmd!(shell, "tar --owner=0 --group=0 --mode=a+rX -czf {tarball} -C {root} {members...}")
            .quiet()
            .run()?;
        text::print(&format!("wrote {}\n", shown(&tarball)))?;
        Ok(Exit::Clean)
    }
}
