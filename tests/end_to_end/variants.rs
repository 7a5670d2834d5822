//! Images that extend a platform for other uses.

use crate::sandbox::*;

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_library_that_a_platform_lists_has_to_load() {
    let sandbox = Sandbox::with(&["nogpu"]);
    let ci = || sandbox.xtask(&["ci", "--filter=*/dlopen/valid"]);
    sandbox.edit("manifests/platforms/nogpu.toml", "apis =", "loads = ['libz.so.1']\napis =");
    ci().exits(0);
    assert_says(&read_json(&sandbox.run_manifest("nogpu"))["loaded"].to_string(), "zlib1g");
    sandbox.edit("manifests/platforms/nogpu.toml", "libz.so.1", "libavcodec.so.61");
    assert_says(&ci().exits(2), "libavcodec.so.61 does not load");
}

mod full_tier {
    use super::*;

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn the_shell_has_the_debuggers_and_the_probes() {
        let sandbox = Sandbox::with(&["nogpu", "debug", "mpich-4"]);
        let script = format!(
            "gdb --batch -ex run /bin/true; strace -c true; misfire run --host --filter {OFF_BY_ONE} --out run.json"
        );
        let printed = sandbox.xtask(&["shell", "mpich-4", "--", "sh", "-ec", &script]).exits(0);
        for part in ["exited normally", "execve", "1 scenario: 1 reported"] {
            assert_says(&printed, part);
        }
    }
}
