//! The programs in `examples/`, from a project that has nothing but its `misfire.toml`.

use std::process::Command;

use misfire::machine::sources::checkout;

use crate::in_image::with_compilers;
use crate::sandbox::*;

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_examples_give_their_baselines_and_a_change_is_red_until_blessed() {
    let sandbox = Sandbox::with(&[]);
    Command::new("cp").arg("-R").arg(checkout().join("examples/.")).arg(sandbox.path("")).exits(0);
    let printed = sandbox.misfire(&["ci"]).exits(0);
    assert_says(
        &printed,
        "own/aliased-sum\n  mpich-4    abort\n  openmpi-5  success(output=\"total = 2\")",
    );
    let run = read_json(&sandbox.run_manifest("openmpi-5"));
    assert_eq!(run["results"]["own/pi"]["outcome"], "success(output=\"pi = 3.141593\")");
    assert_says(
        run["results"]["own/broadcast"]["diagnosis"].as_str().unwrap(),
        "at broadcast.py:9",
    );
    sandbox
        .shell("grep -q own/broadcast target/misfire/*/index.html target/misfire/*/junit.xml")
        .exits(0);

    sandbox.edit("aliased_sum.c", "(&total, &total", "(MPI_IN_PLACE, &total");
    let printed = sandbox.misfire(&["ci", "--filter=own/aliased-sum"]).exits(1);
    assert_says(
        &printed,
        "was    abort\n    now    success(output=\"total = 2\")\n    rerun  misfire ci ",
    );
    assert_says(&sandbox.misfire(&["bless"]).exits(0), "mpich-4: accepted 1 change ");
    sandbox.misfire(&["ci", "--filter=own/aliased-sum", "--platform=mpich-4"]).exits(0);

    // MPICH's MPI_Abort returns, so this program goes on to exit with 0.
    let ending = ["return MPI_Finalize();", "MPI_Abort(MPI_COMM_WORLD, 1);"];
    sandbox.edit("aliased_sum.c", ending[0], ending[1]);
    sandbox.misfire(&["ci", "--filter=own/aliased-sum", "--platform=mpich-4"]).exits(1);
    assert_eq!(sandbox.outcome(sandbox.run_manifest("mpich-4"), "own/aliased-sum"), "abort");

    sandbox.edit("aliased_sum.c", ending[1], ending[0]);
    sandbox.edit("pi.f90", "MPI_SUM, 0,", "MPI_SUM, rank,");
    sandbox.edit("aliased_sum.c", "MPI_Allreduce(", "if (rank == 0) MPI_Allreduce(");
    sandbox.edit("misfire.toml", "./aliased_sum\"", "./aliased_sum\"\ntimeout = 2");
    sandbox.misfire(&["ci", "--platform=mpich-4"]).exits(1);
    let outcomes = ["own/pi", "own/aliased-sum"]
        .map(|id| sandbox.outcome(sandbox.run_manifest("mpich-4"), id));
    assert_eq!(outcomes, ["finding(different-argument)", "hang"]);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_program_is_built_for_the_mpi_under_test_and_one_that_fails_costs_no_other_its_result() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write(
        "size.c",
        r#"#include <mpi.h>
        #include <stdio.h>
        int main(void) {
            int rank, size;
            MPI_Init(0, 0), MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
            if (!rank) printf("%d", size);
            return MPI_Finalize();
        }"#,
    );
    let lost = "echo 'int f;' | cc -shared -xc - -o libf.so; mpicc size.c -Wl,--no-as-needed -L. -lf; rm libf.so";
    let linked = "cc size.c $(pkg-config --cflags mpich) -l:libmpich.a $(pkg-config --libs mpich | sed 's/-lmpich[a-z]*//g') -lm";
    let programs = [
        ("own", "build = 'mpicc size.c'\nrun = './a.out'", r#"success(output=\"2\")"#),
        ("static", &format!("build = \"{linked} -s\"\nrun = './a.out'"), "wrong-mpi"),
        ("other", "build = 'mpicc.openmpi size.c'\nrun = './a.out'", "wrong-mpi"),
        ("lost", &format!("build = \"{lost}\"\nrun = './a.out'"), "not-started"),
        ("blind", "run = 'true'\ncheck = true", "not-checked"),
    ];
    let entries =
        programs.map(|(name, rest, _)| format!("[[scenario]]\nname = '{name}'\n{rest}\n"));
    sandbox.write("misfire.toml", &entries.concat());
    // Open MPI is the system's, and the project and the home are read-only.
    let script = "export HOME=/mounted; cd /mounted; ln -s kept.json /tmp/link.json
        misfire run --host --mpi /usr/bin/mpirun.mpich --filter 'own/*' --out /tmp/link.json || echo exit $?
        test -L /tmp/link.json; tr -d ' \\n' </tmp/kept.json
        TMPDIR=/absent misfire run --host --out /tmp/none.json || true";
    let printed = with_compilers("openmpi-5", &sandbox.path(""), script).exits(0);
    for part in [
        "exit 2",
        "own/other: it loaded",
        "linked statically into a.out",
        "libf.so: cannot open",
        "temporary folder /absent",
    ] {
        assert_says(&printed, part);
    }
    for (name, _, outcome) in programs {
        let result = printed.split(&format!("\"own/{name}\":")).nth(1).expect(&printed);
        let found = result.split("\"outcome\":\"").nth(1).unwrap();
        assert!(found.starts_with(outcome), "{name}: {found}");
    }
}
