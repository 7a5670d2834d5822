//! The real Apptainer, which has to be on `PATH`.

mod full_tier {
    use crate::sandbox::*;

    const FILTER: &str = "--filter={own/*,mpi/{error,io}/*}";
    /// It succeeds only if it finds none of what the test leaves on the host.
    const SNOOP: &str = r#"[[scenario]]
        name = "snoop"
        run = 'test -z "$LEAK" && test ! -e /leak && test ! -e HOME_FILE && test "$UCX_TLS" = self,mm'"#;

    fn outcomes(run: &serde_json::Value) -> Vec<(&String, &serde_json::Value)> {
        let results = run["results"].as_object().unwrap().iter();
        let steady =
            results.filter(|(id, it)| id.starts_with("mpi/") && it["varies_among"].is_null());
        steady.map(|(id, it)| (id, &it["outcome"])).collect()
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn an_image_file_gives_dockers_outcomes_and_sees_nothing_of_the_host() {
        let (sandbox, real) = (Sandbox::with(&[]), real_manifest("mpich-4"));
        let home_file = tempfile::NamedTempFile::new_in(std::env::home_dir().unwrap()).unwrap();
        sandbox.write(
            "work/misfire.toml",
            &SNOOP.replace("HOME_FILE", home_file.path().to_str().unwrap()),
        );
        let mut save = engine().command(&["save", "--output"]);
        save.arg(sandbox.path("saved.tar")).arg(real["image"].as_str().unwrap()).exits(0);
        sandbox.shell("apptainer build --mksquashfs-args='-Xcompression-level 1' stack.sif docker-archive:saved.tar").exits(0);

        let mut run = sandbox.misfire(&[
            "run",
            "--image=stack.sif",
            FILTER,
            "--env=UCX_TLS=self,mm",
            "--out=run.json",
        ]);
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
    fn an_ordinary_user_builds_and_runs_a_platform_with_no_other_engine() {
        let script = r#"cd "$(mktemp -d)"; trap 'rm -r "$PWD"' EXIT; cp -R "$MISFIRE_TEST_UNPACKED" mine
            unset MISFIRE_PROJECT MISFIRE_CACHE XDG_CACHE_HOME; export HOME="$PWD"; chmod 777 .; as=
            [ "$(id -u)" != 0 ] || as='setpriv --reuid=65534 --regid=65534 --clear-groups'
            $as mine/bin/misfire ci --engine=apptainer --platform=cuda-12
            $as mine/bin/misfire clean images --engine=apptainer"#;
        let printed = Sandbox::with(&[]).shell(script).exits(0);
        assert_says(&printed, "cuda-12  ok");
        assert_says(&printed, "removed localhost/misfire/cuda-12:");
    }
}
