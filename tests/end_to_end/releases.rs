//! Real releases from conda-forge: as platforms, bisected, recorded and watched.

mod full_tier {
    use serde_json::{Value, json};

    use crate::sandbox::*;

    /// The function is new in MPICH 4.0.
    const ARRIVAL: &str = "mpi/p2p/MPI_Send_c/valid";

    fn bisect(sandbox: &Sandbox, id: &str, [from, to]: [&str; 2], code: i32) -> Value {
        let arguments =
            ["bisect", id, "--package=mpich", "--from", from, "--to", to, "--format=json"];
        let output = sandbox.misfire(&arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn a_release_is_a_platform_and_an_unknown_one_lists_the_others() {
        let sandbox = Sandbox::with(&[]);
        let run = |name| {
            sandbox.misfire(&["run", "--platform", name, "--filter", OFF_BY_ONE, "--out=run.json"])
        };
        run("openmpi=4.1.6").exits(0);
        let library = &read_json(&sandbox.path("run.json"))["libraries"]["mpi"]["version"];
        assert_says(library.as_str().unwrap(), "Open MPI v4.1.6");
        assert_says(&run("openmpi=4.1.99").exits(2), "4.1.5, 4.1.6, 5.0.0");

        sandbox
            .write("misfire.toml", &format!("platforms = ['mpich=4.0.3']\nfilter = '{ARRIVAL}'"));
        for (command, code) in [("ci", 1), ("bless", 0), ("ci", 0)] {
            sandbox.misfire(&[command]).exits(code);
        }
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn bisect_finds_the_release_for_a_scenario_a_script_and_a_program() {
        let sandbox = Sandbox::with(&[]);
        let found = bisect(&sandbox, ARRIVAL, ["3.4.1", "4.1.1"], 0);
        assert_eq!(found["after"], json!({"version": "4.0.2", "outcomes": ["success"]}));
        assert_eq!(found["before"]["version"], "3.4.3");
        assert!(found["packages"].as_array().unwrap().iter().any(|it| it["name"] == "conda/mpich"));
        assert_eq!(bisect(&sandbox, ARRIVAL, ["4.0.2", "4.1.1"], 1)["result"], "same");

        sandbox.write(
            "manifests/scenarios/four.c",
            "TEST(MPI_Barrier(comm));\nEXPECT(MPI_VERSION > 3);",
        );
        let script = bisect(&sandbox, "mpi/own/MPI_Barrier/valid,four", ["3.4.3", "4.0.3"], 0);
        assert_eq!(script["after"]["version"], "4.0.2");

        sandbox.write("a.c", "#include <mpi.h>\nint main(void) { return MPI_VERSION < 4; }");
        let programs = "[[scenario]]\nname = 'four'\nbuild = 'mpicc a.c'\nrun = './a.out'\n\
                        [[scenario]]\nname = 'clock'\nrun = 'date +%N'";
        sandbox.write("misfire.toml", programs);
        assert_eq!(
            bisect(&sandbox, "own/four", ["3.4.3", "4.0.2"], 0)["before"]["outcomes"][0],
            "abort"
        );
        let varying = bisect(&sandbox, "own/clock", ["3.4.3", "4.0.2"], 2);
        assert_says(varying["summary"].as_str().unwrap(), "varies");
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn bisect_takes_a_cuda_library_and_steps_over_what_cannot_be_installed() {
        let sandbox = Sandbox::with(&[]);
        // The releases for CUDA 12.8 cannot be installed beside this.
        let platform = "description = ''\ntier = 'extra'\nbase = 'debian:trixie-slim'\napis = ['cuda']\n\
                        packages.conda = ['cuda-version !=12.8']\nlibraries.nvrtc = '*'\n\
                        environment.LD_LIBRARY_PATH = '/opt/stack/lib'";
        sandbox.write("manifests/platforms/small.toml", platform);
        let arguments = ["--package=small+cuda-nvrtc", "--from=12.4.127", "--to=13.0.48"];
        let printed = sandbox
            .misfire(&["bisect", "cuda/nvrtc/nvrtcCompileProgram/architecture=sm_70"])
            .args(arguments)
            .exits(0);
        assert_says(&printed, "it changed in cuda-nvrtc 13.0.48");
        assert_says(&printed, "Stepped over 12.8.93");
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn the_history_resumes_and_the_watch_compares_the_newest_release_with_it() {
        let (sandbox, filter) =
            (Sandbox::with(&[]), "--filter=mpi/comm/MPI_Comm_create_group/valid");
        let home = "manifests/platforms/mpich-conda.toml";
        let file = misfire::machine::sources::checkout().join(home);
        sandbox.write(home, &std::fs::read_to_string(file).unwrap());
        let extend = |from| sandbox.xtask(&["history", "mpich", "--from", from, filter]).exits(0);
        assert_says(&extend("4.3.2"), "mpich=4.3.2: recorded 1 outcome");
        let resumed = extend("4.2.3");
        assert!(resumed.contains("mpich=4.2.3: recorded") && !resumed.contains("4.3.2: recorded"));
        assert!(!extend("4.2.3").contains("running"));

        sandbox.xtask(&["watch", "--out=site", filter]).exits(0);
        sandbox.shell("grep -q 'href=\"mpich.html' site/index.html; grep -q mpich=4.3.2 site/mpich.html site/report/*").exits(0);
    }
}
