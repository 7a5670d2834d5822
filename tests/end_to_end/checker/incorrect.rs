//! Every mistake in the `incorrect` programs is found, and so are the suite's own mismatches.

use std::ops::Range;

use serde_json::json;

use super::*;

const BUILD: &str = "mpicc -g -w /programs/incorrect.c -o wrong";
const PROGRAMS: [&str; 3] = ["incorrect.c", "incorrect_messages.c", "incorrect_windows.c"];
const WARNINGS: [&str; 4] = ["needs-buffering", "leak", "freed-early", "early-receive"];

/// `CASE(name, "kind", "words"[, fewest ranks[, nowhere]])`.
struct Case {
    program: &'static str,
    name: String,
    kind: String,
    words: String,
    fewest_ranks: usize,
    has_location: bool,
    lines: Range<usize>,
}

fn cases(program: &'static str) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for (line, number) in source(program).lines().zip(1..) {
        let Some(rest) = line.strip_prefix("CASE(") else { continue };
        let parts = Vec::from_iter(rest.splitn(5, '"'));
        let extras = Vec::from_iter(parts[4].split_once(')').unwrap().0.split(", "));
        cases.last_mut().into_iter().for_each(|previous| previous.lines.end = number);
        cases.push(Case {
            program,
            name: parts[0].trim_end_matches(", ").to_owned(),
            kind: parts[1].to_owned(),
            words: parts[3].to_owned(),
            fewest_ranks: extras.get(1).map_or(2, |ranks| ranks.parse().unwrap()),
            has_location: extras.len() < 3,
            lines: number..usize::MAX,
        });
    }
    assert!(cases.len() > 10, "{program}");
    cases
}

/// What is wrong with the way that `case` was reported.
fn flaw(case: &Case, checked: &Checked) -> Option<&'static str> {
    let is_warning = WARNINGS.contains(&&*case.kind);
    let all = &checked.report[if is_warning { "warnings" } else { "findings" }];
    let is_in_case = |group: &Value| {
        let line =
            group["location"].as_str()?.strip_prefix(&format!("/programs/{}:", case.program))?;
        Some(case.lines.contains(&line.parse().ok()?))
    };
    let mut groups = all[0]["groups"].as_array().into_iter().flatten();
    let flaws = [
        (checked.status != i32::from(!is_warning), "the exit code"),
        (all[0]["kind"] != case.kind, "the kind"),
        (!checked.printed.contains(&case.words), "the words"),
        (!all[1].is_null(), "more than one finding"),
        (checked.printed.matches(&format!("[{}]", case.kind)).count() != 1, "not printed once"),
        (case.has_location && !groups.any(|group| is_in_case(group) == Some(true)), "the line"),
    ];
    flaws.into_iter().find_map(|(is_wrong, what)| is_wrong.then_some(what))
}

/// `turn` decides which of 2, 3 and 4 ranks each case gets.
fn check_cases(platform: &str, turn: usize) {
    let mut cases = Vec::from_iter(PROGRAMS.into_iter().flat_map(cases));
    // Open MPI 5 has neither large counts nor `MPI_VERSION` 4.
    cases.retain(|case| !case.name.starts_with("mpi4_") || platform == "mpich-4");
    // MPICH buffers a send of any length here.
    cases.retain(|case| case.name != "both_send_long" || platform != "mpich-4");
    let job = |(number, case): (usize, &Case)| {
        let ranks = case.fewest_ranks.max(2 + (number + turn) % 3);
        let timeout = if case.kind == "hang" { "--timeout 1" } else { "" };
        let handler = if number % 2 == 0 { "export ERRORS_RETURN=1;" } else { "" };
        let Case { program, name, .. } = case;
        format!("{handler} check {timeout} -- mpiexec -n {ranks} ../{program}.out ={name}")
    };
    let build = PROGRAMS.map(|name| format!("mpicc -g -w -pthread /programs/{name} -o {name}.out"));
    let jobs = Vec::from_iter(cases.iter().enumerate().map(job));
    let results = run_jobs(platform, &build.join(" && "), &jobs);
    let complaint = |(case, checked): (&Case, &Checked)| {
        Some(format!("\n{}: {}", flaw(case, checked)?, checked.printed))
    };
    let complaints = String::from_iter(cases.iter().zip(&results).filter_map(complaint));
    assert!(complaints.is_empty(), "{complaints}");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn each_mistake_is_found_on_open_mpi() {
    check_cases("openmpi-5", 0);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn each_mistake_is_found_on_mpich() {
    check_cases("mpich-4", 1);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_finding_groups_the_ranks_whatever_the_launcher_returns() {
    let jobs = [
        "check -- sh -c 'mpiexec -n 4 ../wrong =root; true'",
        "check --timeout 1 -- mpiexec -n 3 ../wrong =hang_outside; grep -l =hang_[o]utside /proc/*/cmdline",
        "strip -g ../wrong -o bare; check -- mpiexec -n 2 ./bare =root",
    ];
    let [root, hang, bare] = &run_jobs("mpich-4", BUILD, &jobs)[..] else { panic!() };
    let line = cases(PROGRAMS[0]).iter().find(|case| case.name == "root").unwrap().lines.start;
    let group = |ranks: &[usize], root| {
        let did = format!("MPI_Bcast(root={root}, data=1 x MPI_INT)");
        json!({"ranks": ranks, "did": did, "location": format!("/programs/incorrect.c:{line}")})
    };
    let finding = &root.exited(1).report["findings"][0];
    assert_eq!(finding["communicator"], "MPI_COMM_WORLD");
    assert_eq!(finding["groups"], json!([group(&[0, 1, 2], 0), group(&[3], 1)]));

    assert_eq!(hang.report["findings"][0]["never_arrived"], json!([2]));
    assert_eq!(hang.printed.matches("/cmdline").count(), 1, "a rank is left: {}", hang.printed);
    bare.exited(1).says("at root in bare+0x");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_suites_mismatches_have_a_diagnosis_and_nothing_else_has() {
    for run in MPIS.map(real_manifest) {
        for scenario in misfire_catalog::scenarios() {
            let result = &run["results"][&scenario.id];
            assert_eq!(result["diagnosis"].is_string(), scenario.is_mismatch, "{}", scenario.id);
        }
        let silent = &run["results"]["mpi/coll/MPI_Allreduce/op-differs"];
        assert_says(silent["diagnosis"].as_str().unwrap(), "disagree on op in MPI_Allreduce");
    }
}

mod full_tier {
    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn each_mistake_is_found_at_the_other_sizes() {
        for (platform, turn) in [("openmpi-5", 1), ("openmpi-5", 2), ("mpich-4", 0), ("mpich-4", 2)]
        {
            super::check_cases(platform, turn);
        }
    }
}
