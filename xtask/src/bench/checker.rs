//! Times collectives with and without the checker, in one job on each default MPI.

use anyhow::Result;
use misfire::build::engine::{Engine, read_only_mount};
use misfire::build::setup::Setup;
use misfire::inputs::project::Project;
use misfire::machine::process;
use misfire::util::text;

use crate::dist;
use crate::workbench::COMPILERS;

const SOURCE: &str = include_str!("checker.c");
const SCRIPT: &str = r#"cd /tmp && printf %s "$1" | mpicc.$0 -O2 -x c - -o bench &&
    /misfire/bin/misfire check -- mpiexec.$0 --bind-to core -n 2 ./bench"#;
const SETTINGS: [&str; 5] = [
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "PRTE_MCA_rmaps_default_mapping_policy=:hwtcpus",
    "OMPI_MCA_pml=ob1",
    "OMPI_MCA_btl=self,sm",
];

pub fn run(setup: &Setup) -> Result<()> {
    let project = Project::locate();
    let image = COMPILERS.image(setup, &project.logs(setup.arch))?;
    let mount = read_only_mount(&dist::stage(&project, setup)?, "/misfire")?;
    for family in ["openmpi", "mpich"] {
        let mut container = Engine::find(setup.means.engine)?.run();
        container.args(["--network=none", "--shm-size=1g", "--mount", &mount]);
        container.args(SETTINGS.map(|setting| format!("--env={setting}")));
        container.args([&image, "sh", "-c", SCRIPT, family, SOURCE]);
        for line in process::output(&mut container)?.lines() {
            text::print(&format!("checker on {family}, {line}\n"))?;
        }
    }
    Ok(())
}
