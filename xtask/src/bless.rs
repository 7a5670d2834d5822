use anyhow::{Result, ensure};
use misfire::arch::Arch;
use misfire::exit::Exit;
use misfire::project::{Project, shown};
use misfire::recorded::Recorded;
use misfire::{files, text};
use xshell::Shell;

use crate::nextest::{self, Mode};
use crate::selection::Selection;

/// Accept the results that `ci` left as the snapshots
#[derive(clap::Args)]
pub struct Bless {
    #[arg(long, default_value = std::env::consts::ARCH)]
    arch: Arch,
    #[command(flatten)]
    selection: Selection,
}

impl Bless {
    pub fn run(self) -> Result<Exit> {
        let (project, arch) = (Project::locate(), self.arch);
        let mut platforms = self.selection.platforms(&project)?;
        if self.selection.names.is_empty() {
            platforms.retain(|platform| project.run_manifest(&platform.name, arch).exists());
            ensure!(
                !platforms.is_empty(),
                "there is no run to accept\nrun: cargo xtask ci --arch {arch}"
            );
        }
        // All are read first, so that one unusable run changes no snapshot.
        let runs = platforms.iter().map(|platform| Recorded::load(&project, platform, arch));
        let runs: Vec<Recorded> = runs.collect::<Result<_>>()?;

        let names: Vec<&str> = platforms.iter().map(|platform| platform.name.as_str()).collect();
        let written = nextest::snapshots(&project, arch, &names, Mode::Accept)?;
        ensure!(
            written == Exit::Clean,
            "could not write the snapshots\nlogs: {}",
            shown(&project.logs(arch))
        );

        let shell = Shell::new()?;
        for (name, run) in names.iter().zip(&runs) {
            let (dir, accepted) = (project.snapshots(name, arch), run.accepted()?);
            let current = accepted.snapshots();
            for path in files::list(&dir, "snap")? {
                if !current.keys().any(|name| path.ends_with(format!("{name}.snap"))) {
                    shell.remove_path(path)?;
                }
            }
            accepted.write_versions(&dir)?;
            let changed = text::count(run.changes()?.count(), "change");
            text::print(&format!("{name}: accepted {changed} in {}\n", shown(&dir)))?;
        }
        Ok(Exit::Clean)
    }
}
