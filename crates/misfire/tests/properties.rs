//! What holds for any run manifest.

use std::collections::BTreeSet;

use misfire::model::manifest::RunManifest;
use misfire::results::diff::Diff;
use proptest::collection::{btree_map, btree_set};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// Few ids, packages and outcomes, so that two runs often share them.
fn runs() -> impl Strategy<Value = RunManifest> {
    let outcome =
        "success|abort|hang|MPI_ERR_(ARG|TAG)|0:success 1:hang|skipped\\(old\\)|(?s).{0,8}";
    let result = (outcome, "(?s).{0,8}", btree_set("abort|hang", 0..2)).prop_map(|(outcome, output, among)| {
        json!({"outcome": outcome, "ranks": [{"output": output}], "varies_among": among})
    });
    let results = btree_map("mpi/a/[FG]/(valid|x|y)", result, 0..7);
    let packages =
        btree_map("(|rpm/|conda/|pip/)[ab]", "([12]:)?[0-2](\\.[0-2])?(~rc|-1|a)?", 0..6);
    ("(?s).{0,8}", results, packages, btree_map("[AB]", "[01]", 0..3)).prop_map(|(platform, results, packages, settings)| {
        let run = json!({"format": 1, "platform": platform, "arch": "x86_64", "packages": packages, "results": results, "settings": settings});
        serde_json::from_value(run).unwrap()
    })
}

/// Each change as a line, told from A's side or else from B's.
fn changes(a: &RunManifest, b: &RunManifest, is_mirrored: bool) -> BTreeSet<String> {
    let diff = serde_json::to_value(Diff::between(a, b)).unwrap();
    let opposites = [["regression", "fix"], ["added", "removed"], ["upgraded", "downgraded"]];
    let mut lines = BTreeSet::new();
    for table in ["outcomes", "packages", "settings"] {
        for row in diff[table].as_array().into_iter().flatten() {
            let mut kind = row["change"].as_str().unwrap();
            let mut sides = ["a", "b"].map(|side| row[side].get("outcome").unwrap_or(&row[side]));
            if is_mirrored {
                sides.reverse();
                let pair = opposites.iter().find(|pair| pair.contains(&kind));
                kind = pair.map_or(kind, |pair| pair[usize::from(pair[0] == kind)]);
            }
            let names: &[Value] =
                row["ids"].as_array().map_or(std::slice::from_ref(&row["name"]), Vec::as_slice);
            lines.extend(names.iter().map(|name| format!("{table} {name} {kind} {sides:?}")));
        }
    }
    lines
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_run_against_itself_is_empty(run in runs()) {
        prop_assert!(Diff::between(&run, &run).is_empty());
    }

    #[test]
    fn swapping_the_sides_mirrors_the_diff(a in runs(), b in runs()) {
        prop_assert_eq!(changes(&a, &b, false), changes(&b, &a, true));
        prop_assert!(a.packages == b.packages || !changes(&a, &b, false).is_empty());
    }

    #[test]
    fn a_run_manifest_comes_back_as_it_was_written(run in runs()) {
        let dir = tempfile::tempdir().unwrap();
        run.write(&dir.path().join("run.json")).unwrap();
        prop_assert_eq!(RunManifest::read(&dir.path().join("run.json")).unwrap(), run);
    }
}
