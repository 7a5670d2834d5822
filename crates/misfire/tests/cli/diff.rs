use serde_json::{Value, json};

use crate::{diff, diff_as_json, manifest};

const FORMATS: [&str; 4] = ["text", "markdown", "html", "json"];

fn with_outcomes<'a>(
    platform: &str,
    outcomes: impl IntoIterator<Item = (String, &'a str)>,
) -> Value {
    let results = outcomes.into_iter().map(|(id, outcome)| (id, json!({"outcome": outcome})));
    manifest(platform, json!({}), Value::Object(results.collect()))
}

#[test]
fn packages_come_loaded_first_and_outcomes_worst_first() {
    let run = |name, packages, outcomes: [&str; 6]| {
        let ids = ["a/gone", "b/new", "c/other", "d/fixed", "e/silent", "f/valid"];
        let pairs = ids.iter().zip(outcomes).filter(|(_, outcome)| !outcome.is_empty());
        let mut run =
            with_outcomes(name, pairs.map(|(id, outcome)| (format!("mpi/x/{id}"), outcome)));
        run["packages"] = packages;
        run["loaded"] = json!({"/lib/z.so": "pip/z"});
        run["settings"] = json!({"UCX_TLS": name});
        run
    };
    let a = run(
        "old",
        json!({"libc6": "1.10", "ucx": "1", "pip/z": "2.0rc1"}),
        ["abort", "", "hang", "hang", "E", "success"],
    );
    let b = run(
        "new",
        json!({"libc6": "1.9", "pip/z": "2.0"}),
        ["", "E", "abort", "E", "success", "E"],
    );
    let expected = "\
old against new: the outcome differs in 4 of 4 shared scenarios
  2 regressions, 1 fix, 1 other change, 1 scenario added, 1 scenario removed

Packages (* loaded by the probes)
* upgraded    pip/z  2.0rc1 -> 2.0
  downgraded  libc6  1.10 -> 1.9
  removed     1 package: ucx

Settings
  changed     UCX_TLS  old -> new

2 regressions
  success -> E  [passed -> valid call failed; 1 scenario]
    mpi/x/f/valid
  E -> success  [reported -> silently accepted; 1 scenario]
    mpi/x/e/silent

1 fix
  hang -> E  [hung -> reported; 1 scenario]
    mpi/x/d/fixed

1 other change
  hang -> abort  [hung -> fatal; 1 scenario]
    mpi/x/c/other

1 scenario added
  E  [reported; 1 scenario]
    mpi/x/b/new

1 scenario removed
  abort  [fatal; 1 scenario]
    mpi/x/a/gone
";
    assert_eq!(diff(a, b, &[]), (1, expected.to_owned(), String::new()));
}

#[test]
fn a_scenario_that_varies_in_the_same_way_on_both_sides_is_no_difference() {
    let run = |outcome: &str, among: &[&str]| {
        let result = json!({"outcome": outcome, "varies_among": among});
        manifest("p", json!({}), json!({"mpi/x/F/y": result}))
    };
    let expected = "\
p (A) against p (B): the outcome differs in 0 of 1 shared scenario
  1 scenario known to vary

1 scenario known to vary
  E -> abort  [reported -> fatal; 1 scenario]
    mpi/x/F/y
";
    let before = || run("E", &["E", "abort"]);
    let alike = diff(before(), run("abort", &["abort", "E"]), &[]);
    assert_eq!(alike, (0, expected.to_owned(), String::new()));
    for unlike in [run("abort", &[]), run("abort", &["abort", "hang"])] {
        let (code, printed, _) = diff(before(), unlike, &[]);
        assert!(code == 1 && printed.contains("1 regression"), "{printed}");
    }
}

#[test]
fn two_hundred_identical_changes_read_as_one() {
    let run =
        |outcome| with_outcomes("p", (0..200).map(|n| (format!("mpi/x/F{n}/comm=null"), outcome)));
    let (a, b) = (run("MPI_ERR_COMM"), run("abort"));
    let text = diff(&a, &b, &[]).1;
    assert!(text.contains("200 scenarios, all comm=null]") && text.lines().count() < 15, "{text}");
    assert_eq!(diff(&a, &b, &["--all"]).1.matches("mpi/x/F").count(), 200);
    assert_eq!(diff_as_json(&a, &b)["outcomes"][0]["ids"].as_array().unwrap().len(), 200);
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_left_out() {
    let run = |side: &str| {
        let each = |value: &dyn Fn(String) -> Value| {
            Value::Object(
                (0..3000)
                    .map(|n| (format!("n{n}"), value(format!("{n}{}", side.repeat(300)))))
                    .collect(),
            )
        };
        manifest(side, each(&Value::from), each(&|outcome| json!({"outcome": outcome})))
    };
    let page = diff(run("<"), run("|"), &["--format", "markdown"]).1;
    assert!(page.len() < 65_536, "{}", page.len());
    for part in ["3000 other changes", "more groups", "more rows"] {
        assert!(page.contains(part), "{page}");
    }
}

#[test]
fn a_diff_between_cuda_and_hip_pairs_the_twins() {
    let run = |api: &str, [malloc, free]: [&str; 2]| {
        with_outcomes(
            api,
            [
                (format!("{api}/runtime/{api}Malloc/valid"), malloc),
                (format!("{api}/runtime/{api}Free/valid"), free),
                (format!("{api}/memory/{api}Free/twice"), "skipped(no GPU)"),
            ],
        )
    };
    let (cuda, hip) =
        (run("cuda", ["cudaErrorNoDevice"; 2]), run("hip", ["hipErrorNoDevice", "success"]));
    for (a, b, change) in [(&cuda, &hip, "fix"), (&hip, &cuda, "regression")] {
        let found = diff_as_json(a, b);
        let [group] = found["outcomes"].as_array().unwrap().as_slice() else { panic!("{found}") };
        assert_eq!((&found["shared"], &group["change"]), (&json!(2), &json!(change)));
        assert_eq!(
            group["ids"],
            json!(["cuda/runtime/cudaFree/valid = hip/runtime/hipFree/valid"])
        );
    }
}

#[test]
fn what_only_one_file_records_is_no_difference() {
    let bare = with_outcomes("p", [("x".to_owned(), "success")]);
    let mut full = bare.clone();
    for (key, value) in [
        ("settings", json!({"A": "1"})),
        ("system", json!("Debian")),
        ("emulated", json!(false)),
        ("commit", json!("abc")),
    ] {
        full[key] = value;
    }
    for format in FORMATS {
        assert_eq!(diff(&bare, &full, &["--format", format]).0, 0);
    }
}

#[test]
fn used_by_refuses_what_it_can_learn_nothing_from() {
    let run = with_outcomes("p", [("mpi/p2p/MPI_Send/valid".to_owned(), "success")]);
    for (binary, cause) in [
        ("a.json", "a.json is not a checker report"),
        (file!(), "could not read"),
        (env!("CARGO_BIN_EXE_misfire"), "imports none"),
    ] {
        let (code, _, message) = diff(&run, &run, &["--used-by", binary]);
        assert!(code == 2 && message.contains(cause), "{message}");
    }
}

#[test]
fn a_run_does_not_differ_from_itself_however_it_was_saved() {
    let run = manifest("p", json!({}), json!({"x": {"outcome": "success"}}));
    assert_eq!(diff(&run, format!("\u{feff}{run:#}").replace('\n', "\r\n"), &[]).0, 0);
}

#[test]
fn an_unreadable_manifest_is_named_with_its_cause() {
    let run = manifest("p", json!({}), json!({}));
    for (text, cause) in [
        (run.to_string()[..30].to_owned(), "truncated"),
        (json!({"format": 2}).to_string(), "format 2, and this misfire knows only 1; a newer"),
        (json!({"name": "x"}).to_string(), "missing field `format`"),
        ("<html>".to_owned(), "expected value at line 1"),
        (json!({"submodules": 3}).to_string(), "not a TheRock manifest"),
        (json!({"submodules": []}).to_string(), "the other is TheRock's"),
    ] {
        let (code, _, message) = diff(&run, text, &[]);
        assert!(code == 2 && message.contains("b.json") && message.contains(cause), "{message}");
    }
}

#[test]
fn text_from_a_manifest_stays_text_in_every_format() {
    let run = |text: &str| {
        let mut run = with_outcomes(text, [(format!("{text}/1"), "a"), ("x".to_owned(), text)]);
        run["packages"] = json!({text: text, "p": text});
        run["commit"] = text.into();
        run
    };
    let hostile = run("\u{1b}[2J\u{9b}\u{202e}<img src=x>`\n# |");
    for format in FORMATS {
        let printed = diff(run("a"), &hostile, &["--format", format]).1;
        assert!(printed.contains("img src"), "{printed}");
        assert!(
            !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !printed.contains("\n# |"),
            "{printed}"
        );
        assert_eq!(printed.contains("<img"), ["text", "json"].contains(&format), "{printed}");
    }
    assert_eq!(diff_as_json(&run("a"), &hostile)["b"]["label"], hostile["platform"]);
}
