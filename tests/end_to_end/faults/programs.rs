//! Scenarios that misbehave.

use super::*;

fn with_programs(programs: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(&["nogpu"]).marking("nogpu");
    let entry = |(name, rest): &(&str, &str)| {
        format!("[[scenario]]\nname = '{name}'\nranks = 1\nplatforms = ['nogpu']\n{rest}\n")
    };
    sandbox.write(
        "misfire.toml",
        &format!("filter = 'own/*'\n{}", String::from_iter(programs.iter().map(entry))),
    );
    sandbox
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn each_gets_its_outcome_and_leaves_nothing_in_a_container_or_on_the_host() {
    let daemon = format!("run = 'env -i {}=1 setsid sh -c \"sleep 1000 &\"'", mark());
    let programs = [
        (
            "flood",
            "run = 'head -c 3G /dev/zero; head -c 3G /dev/zero >&2'\ntimeout = 600",
            "success(output=too-long)",
        ),
        ("bytes", r#"run = 'printf "\377\376a\033[2J"'"#, "success(output=#"),
        ("daemon", &daemon, "success"),
        ("deaf", "run = 'trap \"\" TERM INT HUP; sleep 1000'\ntimeout = 1", "hang"),
        ("crash", "run = 'sh -c \"kill -s SEGV \\$\\$\"'", "crash(SIGSEGV)"),
        ("fails", "run = 'exit 3'", "abort"),
        ("unbuilt", "build = 'false'\nrun = 'true'", "build-failed"),
        ("absent", "run = 'no-such-program'", "not-started"),
        ("half-built", "build = \"false\\ntrue\"\nrun = 'true'", "build-failed"),
        ("no-compiler", "build = 'no-such-compiler'\nrun = 'true'", "build-failed"),
        ("half-run", "run = \"false\\ntrue\"", "abort"),
    ];
    let sandbox = with_programs(&programs.map(|(name, entry, _)| (name, entry)));
    for target in ["--platform=nogpu", "--host"] {
        sandbox
            .misfire(&["run", target, "--out=target/run.json"])
            .env(mark(), "1")
            .exits(i32::from(target != "--host"));
        for (name, _, expected) in programs {
            let outcome = sandbox.outcome("target/run.json", &format!("own/{name}"));
            assert!(
                outcome == expected || expected.ends_with('#') && outcome.starts_with(expected),
                "{name}: {outcome}"
            );
        }
        assert!(sandbox.path("target/run.json").metadata().unwrap().len() < 1 << 20);
        assert_eq!((marked_processes(&mark()), marked_containers()), (vec![], vec![]));
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_rank_that_is_killed_for_memory_is_an_error() {
    let greedy = "run = 'until [ -e /tmp/go ]; do sleep 0.1; done; tail /dev/zero'\ntimeout = 600";
    let sandbox = with_programs(&[("greedy", greedy)]);
    let running = Running::until_ranks_run(&mut sandbox.xtask(&["ci"]));
    let container = marked_containers().remove(0);
    engine().command(&["update", "--memory=200m", "--memory-swap=200m", &container]).exits(0);
    engine().command(&["exec", &container, "touch", "/tmp/go"]).output().unwrap();
    assert_says(
        &running.exits(2),
        "own/greedy: a rank was killed from outside, perhaps for lack of memory",
    );
    assert_nothing_is_left(&sandbox, "nogpu");
}
