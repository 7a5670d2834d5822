//! `--target`, against what the targets really do.

use misfire::inputs::named;
use misfire::results::repro;
use misfire_catalog::{Intent, Scenario};
use serde_json::json;

use super::*;

const BUILD: &str = "mpicc -g -w /programs/portable.c";

#[test]
#[ignore = "needs `cargo xtask test`"]
fn what_is_flagged_fails_on_the_target_and_what_stops_just_short_does_not() {
    let [open_mpi, mpich] = MPIS;
    for (here, there, cases) in [
        (open_mpi, mpich, ["tags", "communicators", "no_data", "short_value"].as_slice()),
        (mpich, open_mpi, &["buffering", "large_count"]),
    ] {
        let both = |command: &str| {
            let jobs = cases.iter().flat_map(|case| {
                ["", "export NEAR=1;"]
                    .map(|near| format!("{near} {command} mpiexec -n 2 ../a.out ={case}"))
            });
            Vec::from_iter(jobs)
        };
        let checked = run_jobs(here, BUILD, &both(&format!("check --target {there} --")));
        let bare = run_jobs(there, BUILD, &both("timeout 4"));
        for (case, (checked, bare)) in cases.iter().zip(checked.chunks(2).zip(bare.chunks(2))) {
            let line = line_marked("portable.c", &format!("// {case}"));
            checked[0].exited(1).says(&format!("portable.c:{line}\n")).says("way round: ");
            let findings = checked[0].report["findings"].as_array().unwrap();
            assert!(findings.len() == 1 && findings[0]["kind"] == "not-portable", "{findings:?}");
            assert_eq!(checked[0].report["warnings"], json!([]));
            checked[1].exited(0).says("known differences have no trigger");
            // MPICH's launcher can exit 0 after a rank aborts.
            let has_failed = bare[0].status != 0 || bare[0].printed.contains("Abort(");
            assert!(has_failed, "{}", bare[0].printed);
            // Without the function, the case is not compiled at all.
            assert!(bare[1].status == 0 || *case == "large_count", "{}", bare[1].printed);
        }
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_run_manifest_is_a_target_and_an_error_keeps_its_kind() {
    let level = "mpi/limit/MPI_Init_thread/valid,highest-level";
    let run = json!({"format": 1, "platform": "mine", "arch": ARCH, "packages": {},
        "results": {level: {"outcome": "success(thread-level=1)"}}});
    let build = format!("{BUILD}; mpicc -g -w -pthread /programs/incorrect_messages.c -o wrong");
    let jobs = [
        &format!(
            "echo '{run}' >mine.json; check --target mine.json -- mpiexec -n 2 ../a.out =threads"
        ),
        "check --target all -- mpiexec -n 2 ../wrong =uncommitted",
        "check --target mpich-4 -- mpiexec -n 2 ../a.out =tags",
        "check --target all --allow not-portable -- mpiexec -n 2 ../a.out =no_data",
        "check -- mpiexec -n 2 ../a.out =no_data; misfire diff openmpi-5 mpich-4 --used-by report.json",
    ];
    let [threads, wrong, tags, allowed, used] = &run_jobs("openmpi-5", &build, &jobs)[..] else {
        panic!()
    };
    threads
        .exited(1)
        .says("on mine: it gets only MPI_THREAD_FUNNELED")
        .says("unmeasured: limits on mine");
    let finding = &wrong.exited(1).report["findings"][0];
    assert_eq!(finding["kind"], "invalid-argument");
    assert_eq!(finding["predictions"][0]["scenario"], "mpi/coll/MPI_Bcast/datatype=uncommitted");
    assert_eq!(finding["predictions"][0]["targets"]["mpich-4"], "MPI_ERR_TYPE");
    tags.says("it has the tag 268435457 (4 times)");
    allowed.exited(0).says("(1 allowed)");
    used.exited(1).says("MPI_Alltoallv: nothing is moved");
}

/// Runs the reproducer of every `step`th scenario that works `here` and is wanted, given whether it
/// works `there`. Gives them all, each with whether it had a finding.
fn flagged(
    [here, there]: [&str; 2],
    step: usize,
    is_wanted: impl Fn(&Scenario, Option<bool>) -> bool,
) -> Vec<(&'static str, bool)> {
    let runs = [here, there].map(|name| named::open(real_manifest_path(name).as_ref()).unwrap());
    let works = |side: usize, id: &str| runs[side].results.get(id)?.works(id);
    let all = misfire_catalog::scenarios()
        .iter()
        .filter(|it| repro::exists_for(it) && !it.id.contains("/limit/") && !it.is_fortran);
    let wanted = all.filter(|it| works(0, &it.id) == Some(true) && is_wanted(it, works(1, &it.id)));
    let scenarios = Vec::from_iter(wanted.step_by(step));
    let job = |scenario: &&Scenario| {
        format!(
            "cat >repro.c <<'END'\n{}END\nmpicc -w -fopenmp repro.c && check --target {there} --timeout 20 -- mpiexec -n {} ./a.out",
            repro::source(scenario, &[]).unwrap(),
            scenario.ranks
        )
    };
    let results = run_jobs(here, "true", &Vec::from_iter(scenarios.iter().map(job)));
    let has_finding =
        |checked: &Checked| checked.report["result"].as_str().expect(&checked.printed) == "finding";
    scenarios.iter().map(|it| &*it.id).zip(results.iter().map(has_finding)).collect()
}

fn check_reproducers(differences_step: usize, legal_step: usize) {
    for pair in [MPIS, [MPIS[1], MPIS[0]]] {
        // No call's arguments predict a wrong answer, or what a whole script does.
        let target = real_manifest(pair[1]);
        let is_wrong =
            |id: &str| target["results"][id]["outcome"].to_string().contains("wrong-value");
        let found = flagged(pair, differences_step, |it, there| {
            there == Some(false) && !it.is_whole && !is_wrong(&it.id)
        });
        let missed = Vec::from_iter(found.iter().filter(|(_, is_flagged)| !is_flagged));
        println!("{pair:?}: {} of {} differences missed: {missed:?}", missed.len(), found.len());
        assert!(found.len() >= 20 && missed.len() <= found.len().div_ceil(20), "{missed:?}");

        // The largest tag here may well be too large there.
        let legal = flagged(pair, legal_step, |it, there| {
            it.intent == Intent::Legal && there == Some(true) && !it.id.ends_with("tag=ub")
        });
        let alarms = Vec::from_iter(legal.iter().filter(|(_, is_flagged)| *is_flagged));
        println!("{pair:?}: {} of {} legal scenarios flagged", alarms.len(), legal.len());
        assert!(legal.len() >= 20 && alarms.is_empty(), "{alarms:?}");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_sample_of_the_differences_is_flagged_and_of_the_legal_scenarios_none() {
    check_reproducers(7, 41);
}

mod full_tier {
    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn nineteen_in_twenty_differences_are_flagged_and_no_legal_scenario() {
        super::check_reproducers(1, 1);
    }
}
