//! Strangers' images, and broken hosts.

use std::process::Command;

use misfire::model::arch::Arch;

use crate::in_image::with_compilers;
use crate::sandbox::*;

/// `nogpu` with more, for a user who is not root and with an entry point that is no use.
struct Image(String);

impl Image {
    fn build(sandbox: &Sandbox, steps: &str) -> Self {
        for (variable, name) in [("MISFIRE_TEST_MPI", "openmpi"), ("MISFIRE_TEST_MPICH", "mpich")] {
            Command::new("cp").arg("-R").arg(provided(variable)).arg(sandbox.path(name)).exits(0);
        }
        let base = real_manifest("nogpu")["image"].clone();
        let end = "USER 4321\nWORKDIR /root\nENTRYPOINT [\"false\"]";
        sandbox.write("Dockerfile", &format!("FROM {}\n{steps}\n{end}", base.as_str().unwrap()));
        let image = Image(format!("localhost/misfire-test:{}", std::process::id()));
        engine().build(&image.0, Arch::native()).arg(sandbox.path("")).exits(0);
        image
    }

    fn run(&self, sandbox: &Sandbox, options: &[&str], code: i32) -> String {
        sandbox
            .misfire(&["run", "--image", &self.0, "--filter", OFF_BY_ONE, "--out=run.json"])
            .args(options)
            .exits(code)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        engine().command(&["rmi", &self.0]).output().unwrap();
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_mpi_is_found_off_the_path_and_known_by_its_symbols() {
    let sandbox = Sandbox::with(&[]);
    // Under the name that Open MPI's library has.
    let rename = "RUN cd /opt/conda/envs/a/lib && cp -L libmpi.so.12 renamed && rm libmpi* && mv renamed libmpi.so.40";
    let image = Image::build(&sandbox, &format!("COPY mpich /opt/conda/envs/a\n{rename}"));
    image.run(&sandbox, &[], 0);
    assert_eq!(sandbox.outcome("run.json", OFF_BY_ONE), "MPI_ERR_RANK");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn several_mpis_none_or_an_unknown_one_name_the_flag_that_settles_it() {
    let sandbox = Sandbox::with(&[]);
    sandbox.shell("echo 'int MPI_Init(void) { return 0; }' | cc -shared -x c - -o odd.so").exits(0);
    let image = Image::build(
        &sandbox,
        "COPY openmpi /opt/ompi\nCOPY mpich /usr/local/mpich\nCOPY odd.so /opt/",
    );
    let printed = image.run(&sandbox, &[], 2);
    assert_says(&printed, "--mpi /opt/ompi/bin/mpiexec (Open MPI)");
    assert_says(&printed, "--mpi /usr/local/mpich/bin/mpiexec (the MPICH family)");
    image.run(&sandbox, &["--mpi=/opt/ompi"], 0);
    assert_eq!(sandbox.outcome("run.json", OFF_BY_ONE), "success");

    let printed = image.run(&sandbox, &["--mpi=/usr/local/mpich", "--mpi-library=/opt/odd.so"], 2);
    assert_says(&printed, "/opt/odd.so is an MPI, but has neither Open MPI's ABI nor MPICH's");
    assert_says(&printed, "--abi");

    let empty = real_manifest("nogpu")["image"].clone();
    let mut run = sandbox.misfire(&[
        "run",
        "--image",
        empty.as_str().unwrap(),
        "--filter=mpi/*",
        "--out=none.json",
    ]);
    assert_says(
        &run.exits(2),
        "No MPI launcher (mpiexec or mpirun) was found. --mpi PREFIX names one.",
    );
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_doctor_passes_a_sound_stack_and_catches_rank_0_of_1() {
    let sandbox = Sandbox::with(&[]);
    let as_a_user =
        "cd /tmp; HOME=/tmp setpriv --reuid=4321 --regid=4321 --clear-groups misfire doctor";
    let printed = with_compilers("mpich-4", &sandbox.path(""), as_a_user).exits(0);
    for part in [
        "MPI        ok      MPICH Version: 4",
        "engine     missing",
        "GPU        missing",
        "GiB free",
    ] {
        assert_says(&printed, part);
    }
    let mixed = "ln -sf mpicc.openmpi /usr/bin/mpicc; cd /tmp; misfire doctor";
    assert_says(
        &with_compilers("mpich-4", &sandbox.path(""), mixed).exits(1),
        "every rank believes that it is rank 0 of 1",
    );
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn clean_knows_its_own_images() {
    let sandbox = Sandbox::with(&[]);
    let strangers = Image::build(&sandbox, "");
    let printed = sandbox.misfire(&["clean", "images", "--dry-run"]).exits(0);
    assert_says(
        &printed,
        &format!("would remove {}\n", real_manifest("nogpu")["image"].as_str().unwrap()),
    );
    assert!(!printed.contains(&strangers.0));
}
