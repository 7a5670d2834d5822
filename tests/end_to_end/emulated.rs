//! The other architecture.

use std::fs;

use misfire::inputs::baseline::Baseline;
use misfire::inputs::platform::Tier;
use misfire::inputs::project::Project;
use misfire::machine::sources::checkout;
use misfire::model::filter::Filter;

use crate::sandbox::*;

#[test]
fn the_manual_explains_each_outcome_that_differs_on_arm() {
    let manual = fs::read_to_string(checkout().join("docs/platforms.md")).unwrap();
    let table = manual.split("| Cause | Scenarios |").nth(1).unwrap().split("\n\n").next().unwrap();
    let globs = table.split('`').filter(|word| word.starts_with('*'));
    let filters = Vec::from_iter(globs.map(|glob| glob.parse::<Filter>().unwrap()));
    let (project, mut differing) = (Project::at(checkout()), Vec::new());
    for platform in project.platforms().unwrap().iter().filter(|it| it.tier == Tier::Default) {
        let load = |arch: &str| Baseline::load(&project, &platform.name, arch.parse().unwrap());
        let [arm, intel] = ["aarch64", "x86_64"].map(|arch| load(arch).unwrap());
        let differs =
            |id: &&String| arm.measured(id).is_some_and(|it| intel.measured(id) != Some(it));
        differing.extend(arm.outcomes.keys().filter(differs).cloned());
    }
    for id in &differing {
        assert!(filters.iter().any(|filter| filter.matches(id)), "{id}");
    }
    for filter in &filters {
        assert!(differing.iter().any(|id| filter.matches(id)), "{}", filter.as_str());
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_platform_says_where_it_does_not_exist() {
    let printed =
        Sandbox::with(&["intelmpi"]).xtask(&["ci", "--arch=arm64", "--platform=intelmpi"]).exits(2);
    assert_says(
        &printed,
        "intelmpi does not exist on aarch64, as manifests/platforms/intelmpi.toml:6 says",
    );
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn what_never_ran_is_measured_in_parts_until_nothing_is_left() {
    let sandbox = Sandbox::with(&["rocm-5"]);
    let snapshot = format!("tests/snapshots/{ARCH}/rocm-5/hip-driver.snap");
    let whole = fs::read_to_string(sandbox.path(&snapshot)).unwrap();
    sandbox.shell(&format!("sed -i /hipInit/d {snapshot}")).exits(0);
    let part = || sandbox.xtask(&["ci", "--platform=rocm-5", "--unmeasured=2"]);
    for left in ["3 scenarios", "1 scenario"] {
        // On Arm they are as x86_64 predicts, and so no change.
        let printed = part().exits((ARCH == "x86_64").into());
        assert_says(&printed, &format!("{left} left to measure"));
        sandbox.xtask(&["bless"]).exits(0);
    }
    assert_says(&part().exits(0), "Every scenario has been measured");
    assert_eq!(fs::read_to_string(sandbox.path(&snapshot)).unwrap(), whole);
}

mod full_tier {
    use super::*;

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn both_architectures_run_and_are_compared_and_each_stores_only_what_it_ran() {
        let sandbox = Sandbox::with(&["mpich-4"]);
        let (own, mismatch) = (
            "mpi/datatype/MPI_Pack_external/valid,datatype=zero-size",
            "mpi/coll/MPI_Allreduce/op-differs",
        );
        let filter = format!("{{{OFF_BY_ONE},{mismatch},{}}}", own.replace(',', "?"));
        let ci = || sandbox.xtask(&["ci", "--arch=amd64", "--arch=arm64", "--filter", &filter]);
        let printed = ci().exits(1);
        assert_says(&printed, "mpich-4 (x86_64)   ok");
        assert_says(&printed, "  mpich-4 (x86_64)   crash(SIGILL)");
        let run = read_json(&sandbox.path("target/misfire/aarch64/mpich-4.json"));
        assert_eq!(run["emulated"], ARCH != "aarch64");
        assert_says(run["results"][mismatch]["diagnosis"].as_str().unwrap(), "disagree on op");

        assert_says(
            &sandbox.xtask(&["bless", "--arch=aarch64"]).exits(0),
            "accepted 1 change and 2 first measurements ",
        );
        let stored = sandbox.shell("cat tests/snapshots/aarch64/mpich-4/*.snap").exits(0);
        assert_eq!(stored.matches(" => ").count(), 3, "{stored}");
        sandbox.xtask(&["verify", "--arch=aarch64"]).exits(0);
    }
}
