//! The images that hold the tests' tools, so that the host needs none of them.

use std::path::Path;

use anyhow::{Context, Result};
use misfire::build::engine::Engine;
use misfire::build::image::Images;
use misfire::build::setup::Setup;
use misfire::inputs::platform::Packages;

/// The default tier's base, so that the MPIs are the ones whose outcomes were recorded.
const BASE: &str = "debian:trixie-slim";

pub struct Workbench {
    name: &'static str,
    /// Tells the tests its tag.
    pub variable: &'static str,
    packages: &'static str,
}

pub const COMPILERS: Workbench = Workbench {
    name: "test-compilers",
    variable: "MISFIRE_TEST_COMPILERS",
    packages: "gcc g++ gfortran libopenmpi-dev openmpi-bin libmpich-dev mpich python3-mpi4py hpcc \
        cmake make pkgconf python3-pytest environment-modules",
};

pub const APPLICATIONS: Workbench = Workbench {
    name: "test-applications",
    variable: "MISFIRE_TEST_APPLICATIONS",
    packages: "openmpi-bin mpich scalapack-mpi-test mumps-test lammps lammps-data python3-h5py python3-h5py-mpi",
};

pub const CLUSTER: Workbench = Workbench {
    name: "test-cluster",
    variable: "MISFIRE_TEST_CLUSTER",
    packages: "slurm-wlm munge openmpi-bin libpmix-dev openssh-server openssh-client python3-mpi4py \
        lmod",
};

pub const REGISTRY: Workbench = Workbench {
    name: "test-registry",
    variable: "MISFIRE_TEST_REGISTRY",
    packages: "docker-registry",
};

pub const BROWSER: Workbench = Workbench {
    name: "test-browser",
    variable: "MISFIRE_TEST_BROWSER",
    packages: "chromium-headless-shell fonts-dejavu-core",
};

impl Workbench {
    /// Its tag, once it is built.
    pub fn image(&self, setup: &Setup, logs: &Path) -> Result<String> {
        let images = Images { engine: &Engine::find(setup.means.engine)?, arch: setup.arch, logs };
        let apt = self.packages.split_whitespace().map(str::to_owned).collect();
        let packages = Packages { apt, ..Packages::default() };
        let image = images.stack(self.name, BASE, &packages, setup.means.rebuild);
        image.with_context(|| format!("could not build the {} image", self.name))
    }
}
