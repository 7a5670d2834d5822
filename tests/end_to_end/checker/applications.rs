//! Debian's MPI programs give the same results under the checker, and no alarm.

use super::*;

/// `command` runs with `$with` before its launcher, and `results` prints what must not change.
fn compare(image: &str, platform: &str, command: &str, results: &str) {
    let job = |with| {
        format!("with='{with}'; ({command}) >log 2>&1 || {{ tail -30 log; exit 1; }}; {results}")
    };
    let [bare, checked] = &run_jobs_in(image, platform, "true", &[job(""), job("check --")])[..]
    else {
        panic!()
    };
    let results = |run: &Checked| run.exited(0).printed.split_once('\n').unwrap().1.to_owned();
    assert!(!results(bare).trim().is_empty(), "{}", bare.printed);
    assert_eq!(results(bare), results(checked));
    assert!(checked.report["collectives"].as_u64() > Some(0), "{}", checked.report);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn hpcc_and_mpi4py_give_the_same_results() {
    let compare = |command, results| compare("test-compilers", "openmpi-5", command, results);
    compare("$with mpiexec -n 4 python3 /programs/objects.py", "grep '^\\[' log");
    compare(
        "cp /programs/hpccinf.txt .; $with mpiexec -n 2 hpcc",
        "grep -x Success=1 hpccoutf.txt && grep -E '^(HPL_Rnorm|PTRANS_resid|MPIFFT_maxErr|.*_Errors=)' hpccoutf.txt",
    );
}

mod full_tier {
    fn compare(platform: &str, command: &str, results: &str) {
        super::compare("test-applications", platform, command, results);
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn scalapack_gives_the_same_results() {
        for (platform, family, programs) in
            [("openmpi-5", "openmpi", "xdlu xzqr xdbrd xdinv"), ("mpich-4", "mpich", "xdinv")]
        {
            let command = format!(
                "dir=$(echo /usr/lib/*/scalapack/{family}-tests); cp $dir/*.dat .; \
                 for test in {programs}; do $with mpiexec -n 4 $dir/$test || exit; done"
            );
            compare(platform, &command, "grep 'tests completed' log");
        }
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn mumps_gives_the_same_results() {
        let command =
            "$with mpiexec -n 3 /usr/lib/mumps/dsimpletest </usr/lib/mumps/input_simpletest_real";
        compare("openmpi-5", command, "grep 'Solution is' log");
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn parallel_hdf5_gives_the_same_results() {
        let command = "$with mpiexec -n 3 python3 /programs/parallel_hdf5.py";
        compare("openmpi-5", command, "grep ^sums log");
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn lammps_gives_the_same_results() {
        let command = "$with mpiexec -n 4 lmp -in /programs/liquid.lammps";
        compare("openmpi-5", command, "sed -n '/^ *Step/,/^Loop/p' log | grep -v ^Loop");
    }
}
