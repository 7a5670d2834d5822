//! The programs in `examples/`, from a project that has nothing but its `misfire.toml`.

use std::process::Command;

use misfire::project::checkout;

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
