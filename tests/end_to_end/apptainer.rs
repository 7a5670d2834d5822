//! The real Apptainer.

mod full_tier {
    use std::process::Command;
    use std::{env, fs};

    use crate::leftovers::*;
    use crate::sandbox::*;

    const FILTER: &str = "--filter={own/*,mpi/{error,io}/*}";
    /// It succeeds only if it finds none of what the test leaves on the host.
    const SNOOP: &str = r#"[[scenario]]
        name = "snoop"
        run = 'test -z "$LEAK" && test ! -e /leak && test ! -e HOME_FILE && test "$UCX_TLS" = self,mm'"#;

    fn with_apptainer(mut command: Command) -> Command {
        let programs = provided("MISFIRE_TEST_APPTAINER");
        command.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
        command
    }

    /// Has `stack.sif`, made of the image in which this run was.
    fn with_image_of(run: &serde_json::Value) -> Sandbox {
        let sandbox = Sandbox::with(&[]);
        let mut save = engine().command(&["save", "--output"]);
        save.arg(sandbox.path("saved.tar")).arg(run["image"].as_str().unwrap()).exits(0);
        let build = "apptainer build --mksquashfs-args='-Xcompression-level 1' stack.sif docker-archive:saved.tar";
        with_apptainer(sandbox.shell(build)).exits(0);
        sandbox
    }

    fn outcomes(run: &serde_json::Value) -> Vec<(&String, &serde_json::Value)> {
        let results = run["results"].as_object().unwrap().iter();
        let steady =
            results.filter(|(id, it)| id.starts_with("mpi/") && it["varies_among"].is_null());
        steady.map(|(id, it)| (id, &it["outcome"])).collect()
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn an_image_file_gives_dockers_outcomes_and_sees_nothing_of_the_host() {
        let real = real_manifest("mpich-4");
        let sandbox = with_image_of(&real);
        let home_file = tempfile::NamedTempFile::new_in(env::home_dir().unwrap()).unwrap();
        sandbox.write(
            "work/misfire.toml",
            &SNOOP.replace("HOME_FILE", home_file.path().to_str().unwrap()),
        );

        let mut run = with_apptainer(sandbox.misfire(&[
            "run",
            "--image=stack.sif",
            FILTER,
            "--env=UCX_TLS=self,mm",
            "--out=run.json",
        ]));
        run.env("MISFIRE_PROJECT", sandbox.path("work")).env("APPTAINER_BIND", "/usr:/leak");
        run.envs(["LEAK", "APPTAINERENV_LEAK", "SINGULARITYENV_LEAK"].map(|name| (name, "1")))
            .exits(0);
        let run = read_json(&sandbox.path("run.json"));
        assert_eq!(run["results"]["own/snoop"]["outcome"], "success");
        let (mut own, mut dockers) = (outcomes(&run), outcomes(&real));
        dockers.retain(|(id, _)| !run["results"][id].is_null());
        own.retain(|(id, _)| real["results"][id]["varies_among"].is_null());
        assert!(own.len() > 400);
        assert_eq!(own, dockers);
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn after_a_kill_the_next_run_removes_the_containers_folder() {
        let sandbox = with_image_of(&real_manifest("mpich-4"));
        let [temporary, cache] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let run = |filter: &str| {
            let marked = format!("--env={}=1", mark());
            let mut run = Command::new(provided("MISFIRE_TEST_UNPACKED").join("bin/misfire"));
            run.args(["run", "--image=stack.sif", "--out=run.json", &marked, "--filter", filter]);
            run.current_dir(sandbox.path("")).env_remove("MISFIRE_PROJECT");
            run.env("TMPDIR", temporary.path()).env("MISFIRE_CACHE", cache.path());
            with_apptainer(run)
        };
        let left = || fs::read_dir(&temporary).unwrap().count();
        Running::until_ranks_run(&mut run("mpi/init/*")).kill();
        eventually("every process ended", || marked_processes(&mark()).is_empty());
        assert_ne!(left(), 0);
        run(OFF_BY_ONE).exits(0);
        assert_eq!(left(), 0);
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn an_ordinary_user_builds_and_runs_a_platform_with_no_other_engine() {
        let script = r#"cd "$(mktemp -d)"; trap 'rm -r "$PWD"' EXIT; cp -R "$MISFIRE_TEST_UNPACKED" mine
            cp -R "$MISFIRE_TEST_APPTAINER/.." apptainer; PATH=$PWD/apptainer/bin:$PATH
            unset MISFIRE_PROJECT MISFIRE_CACHE XDG_CACHE_HOME; export HOME="$PWD"; chmod 777 .; as=
            [ "$(id -u)" != 0 ] || as='setpriv --reuid=65534 --regid=65534 --clear-groups'
            $as mine/bin/misfire ci --engine=apptainer --platform=cuda-12
            $as mine/bin/misfire clean images --engine=apptainer"#;
        let printed = Sandbox::with(&[]).shell(script).exits(0);
        assert_says(&printed, "cuda-12  ok");
        assert_says(&printed, "removed localhost/misfire/cuda-12:");
    }
}
