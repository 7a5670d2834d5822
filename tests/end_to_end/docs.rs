//! The commands that the manual shows.

use std::{env, fs};

use misfire::machine::sources::checkout;

use crate::in_image::with_compilers;
use crate::sandbox::*;

/// A command with one of these needs what a test's sandbox lacks, so only its options are checked.
/// Other tests run all but `--gpu`.
const NEEDS_MORE: [&str; 18] = [
    "--gpu",
    "aarch64",
    "xtask test",
    "xtask dist",
    "xtask shell",
    "xtask publish",
    "xtask bench",
    "xtask gate",
    "xtask lint",
    "--launcher",
    "--image ",
    "leg.zip",
    "apptainer",
    "misfire bisect",
    "misfire fuzz",
    "--platform openmpi=",
    "xtask history",
    "xtask watch",
];

fn shown_commands() -> Vec<String> {
    let mut pages = misfire::util::files::list(&checkout().join("docs"), "md").unwrap();
    pages.splice(0..0, ["README.md", "CONTRIBUTING.md"].map(|page| checkout().join(page)));
    let texts = Vec::from_iter(pages.iter().map(|page| fs::read_to_string(page).unwrap()));
    let blocks = texts.iter().flat_map(|text| text.split("```sh\n").skip(1));
    let lines = blocks.flat_map(|block| block.split("```").next().unwrap().lines());
    let ours =
        lines.filter(|line| line.starts_with("misfire ") || line.starts_with("cargo xtask "));
    ours.map(|line| line.split(" #").next().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn every_command_in_the_manual_works() {
    let sandbox = Sandbox::with(&["mpich-4", "openmpi-5"]);
    // A small filter, so that the commands that would run everything take seconds.
    sandbox.write("misfire.toml", "filter = '*/MPI_Graph_neighbors_count/*'");
    sandbox.write("bin/cargo", "#!/bin/sh\n[ $1 = xtask ] || exec \"$REAL_CARGO\" \"$@\"\nshift; exec \"$MISFIRE_TEST_XTASK\" \"$@\"");
    sandbox.write("bin/misfire", "#!/bin/sh\nexec \"$MISFIRE_TEST_CLI\" \"$@\"");
    let app =
        "#include <mpi.h>\nint main(int n, char **a) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD);
        if (n > 9) MPI_Graph_neighbors_count(MPI_COMM_WORLD, 0, &n);\nreturn MPI_Finalize(); }";
    sandbox.write("app.c", app);
    let build = "chmod +x bin/*; mpicc app.c -o app; cp app libsolver.so";
    Sandbox::with_module(sandbox.shell(build)).exits(0);
    let guide = fs::read_to_string(checkout().join("CONTRIBUTING.md")).unwrap();
    let platform = guide.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    sandbox.write("manifests/platforms/mpich-tcp.toml", platform);
    sandbox.write("manifests/scenarios/ring.c", &crate::own_scripts::example());
    sandbox.commit();
    sandbox.shell("git branch -M main").exits(0);

    let commands = shown_commands();
    assert!(commands.len() > 20);
    for command in commands {
        let only_parse = NEEDS_MORE.iter().any(|words| command.contains(words));
        let line = if only_parse {
            format!("{} --help", command.split(" -- ").next().unwrap())
        } else {
            command
        };
        let mut shell = Sandbox::with_module(
            sandbox.shell(&format!("PATH=\"$PWD/bin:$PATH\"; {line} || test $? = 1")),
        );
        shell
            .env("REAL_CARGO", env::var("CARGO").unwrap())
            .env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
        shell
            .envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")])
            .exits(0);
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_readmes_results_are_what_the_examples_give() {
    let readme = fs::read_to_string(checkout().join("README.md")).unwrap();
    let blocks = readme.split("```\n$ ").skip(1).map(|rest| rest.split("```").next().unwrap());
    let results = Vec::from_iter(blocks.map(|block| block.split_once('\n').unwrap()));
    assert_eq!(results.len(), 4);
    for (command, shown) in results {
        let script = format!(
            "cp -R /mounted /tmp/examples; cd /tmp/examples
             mpicc -g cmake/halo.c -o halo; mpicc -g empty_exchange.c -o empty_exchange; {command}"
        );
        let printed = with_compilers("openmpi-5", &checkout().join("examples"), &script).exits(1);
        assert_says(&printed, shown);
    }
}
