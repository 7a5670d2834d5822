//! What differs between several platforms, with scenarios that differ alike grouped together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use misfire_catalog::{Verdict, hipify};

use crate::model::manifest::{RunManifest, labels};
use crate::results::diff::twins;
use crate::util::markdown::{code, left_out};
use crate::util::text::{count, plain};

/// Each outcome, with the platforms that gave it.
type Split<'a> = BTreeMap<&'a str, Vec<String>>;

struct Group<'a> {
    split: Split<'a>,
    /// Twins are named `a = b`.
    ids: Vec<String>,
    worst: Option<Verdict>,
}

pub struct Comparison<'a> {
    groups: Vec<Group<'a>>,
    shared: usize,
}

impl<'a> Comparison<'a> {
    /// A platform that skipped a scenario has shown nothing about it, and takes no part.
    pub fn of(runs: &'a [RunManifest]) -> Self {
        let ids: BTreeSet<&String> = runs.iter().flat_map(|run| run.results.keys()).collect();
        let mut groups: BTreeMap<Split, Group> = BTreeMap::new();
        let (labels, mut shared) = (labels(runs), 0);
        let twins = twins::among(&ids);
        let paired = BTreeSet::from_iter(twins.values());
        for id in ids.iter().filter(|id| !paired.contains(id)) {
            let (mut split, mut worst, mut names) = (Split::new(), None, Vec::new());
            for name in [id].into_iter().chain(twins.get(id)) {
                for (run, label) in runs.iter().zip(&labels) {
                    let Some(result) = run.results.get(*name).filter(|it| it.has_run()) else {
                        continue;
                    };
                    let is_alike = |other: &&str| name != id && hipify(other) == result.outcome;
                    let outcome = split.keys().copied().find(is_alike).unwrap_or(&result.outcome);
                    let platforms = split.entry(outcome).or_default();
                    platforms.extend((!platforms.contains(label)).then(|| label.clone()));
                    names.push(name.as_str());
                    worst = worst.max(result.verdict);
                }
            }
            names.dedup();
            shared += usize::from(split.values().flatten().count() > 1);
            if split.len() > 1 {
                let group =
                    groups.entry(split.clone()).or_insert(Group { split, ids: Vec::new(), worst });
                group.ids.push(names.join(" = "));
                group.worst = group.worst.max(worst);
            }
        }
        let mut groups: Vec<Group> = groups.into_values().collect();
        groups.sort_by_key(|group| (Reverse(group.worst), Reverse(group.ids.len())));
        Comparison { groups, shared }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    fn headline(&self) -> String {
        if self.shared == 0 {
            return "No scenario ran on more than one platform, so none is compared.\n".into();
        }
        let differing: usize = self.groups.iter().map(|group| group.ids.len()).sum();
        let shared = count(self.shared, "scenario");
        format!(
            "The outcome differs in {differing} of the {shared} that ran on several platforms.\n"
        )
    }

    /// One row for each of the worst groups.
    pub fn markdown(&self, most_groups: usize) -> String {
        let mut text = self.headline();
        if !self.is_empty() {
            text += "\n| Scenarios | Such as | Outcomes |\n|---|---|---|\n";
        }
        for Group { split, ids, .. } in self.groups.iter().take(most_groups) {
            let sides = split.iter().map(|(outcome, names)| {
                format!("{} on {}", code(outcome), code(&names.join(", ")))
            });
            let _ = writeln!(
                text,
                "| {} | {} | {} |",
                ids.len(),
                code(&ids[0]),
                Vec::from_iter(sides).join("; ")
            );
        }
        text + &left_out(self.groups.len(), most_groups, "kinds of difference")
    }

    /// The worst groups first.
    pub fn render(&self, most_groups: usize, most_ids: usize) -> String {
        let mut text = self.headline();
        for Group { split, ids, .. } in self.groups.iter().take(most_groups) {
            let sides: Vec<_> =
                split.iter().map(|(outcome, names)| (names.join(", "), plain(outcome))).collect();
            let width = sides.iter().map(|(names, _)| names.len()).max().unwrap_or_default();
            text.push('\n');
            for id in ids.iter().take(most_ids) {
                let _ = writeln!(text, "{}", plain(id));
            }
            if ids.len() > most_ids {
                let _ = writeln!(text, "and {} more", ids.len() - most_ids);
            }
            for (names, outcome) in sides {
                let _ = writeln!(text, "  {names:width$}  {outcome}");
            }
        }
        if self.groups.len() > most_groups {
            let _ = writeln!(
                text,
                "\nand {} of difference",
                count(self.groups.len() - most_groups, "more kind")
            );
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(platform: &str, results: [(&str, &str); 4]) -> RunManifest {
        let results: serde_json::Map<_, _> = ["w", "x", "y", "z"]
            .iter()
            .zip(results)
            .map(|(id, (outcome, verdict))| {
                (id.to_string(), json!({"outcome": outcome, "verdict": verdict}))
            })
            .collect();
        let run = json!({"format": 1, "platform": platform, "arch": "x86_64", "packages": {}, "results": results});
        serde_json::from_value(run).unwrap()
    }

    #[test]
    fn cuda_is_set_beside_hip_whatever_each_calls_an_error() {
        let run = |platform: &str, results| {
            let run = json!({"format": 1, "platform": platform, "arch": "x86_64", "packages": {}, "results": results});
            serde_json::from_value::<RunManifest>(run).unwrap()
        };
        let runs = [
            run(
                "c",
                json!({"cuda/a/cudaFree/x": {"outcome": "cudaErrorNoDevice"}, "cuda/a/cuInit/y": {"outcome": "abort"}}),
            ),
            run(
                "h",
                json!({"hip/a/hipFree/x": {"outcome": "hipErrorNoDevice"}, "hip/a/hipInit/y": {"outcome": "hang"}}),
            ),
        ];
        assert_eq!(
            Comparison::of(&runs).render(9, 1),
            "The outcome differs in 1 of the 2 scenarios that ran on several platforms.\n\n\
             cuda/a/cuInit/y = hip/a/hipInit/y\n  c  abort\n  h  hang\n"
        );
    }

    #[test]
    fn platforms_with_nothing_in_common_are_not_said_to_agree() {
        let runs = [run("a", [("E", "reported"); 4]), run("b", [("skipped(old)", "skipped"); 4])];
        assert!(Comparison::of(&runs).render(9, 1).starts_with("No scenario ran on more"));
    }

    #[test]
    fn like_differences_are_grouped_worst_first_and_skips_are_no_difference() {
        let (error, abort) = (("E", "reported"), ("abort", "fatal"));
        let runs = [
            run("a", [abort, abort, ("success", "silently-accepted"), ("skipped(old)", "skipped")]),
            run("bb", [error; 4]),
        ];
        assert_eq!(
            Comparison::of(&runs).render(9, 1),
            "The outcome differs in 3 of the 3 scenarios that ran on several platforms.\n\n\
             y\n  bb  E\n  a   success\n\nw\nand 1 more\n  bb  E\n  a   abort\n"
        );
    }
}
