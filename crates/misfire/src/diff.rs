//! What differs between two runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::manifest::RunManifest;
use crate::text::{count, plain};
use crate::twins;

/// One entry whose value is not the same on sides A and B.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub name: String,
    pub a: Option<String>,
    pub b: Option<String>,
}

impl Difference {
    pub fn both(&self) -> Option<(&str, &str)> {
        self.a.as_deref().zip(self.b.as_deref())
    }
}

pub fn differences<T>(
    a: &BTreeMap<String, T>,
    b: &BTreeMap<String, T>,
    value: impl Fn(&T) -> String,
) -> Vec<Difference> {
    let names: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    let pair = |name: &String| Difference {
        name: name.clone(),
        a: a.get(name).map(&value),
        b: b.get(name).map(&value),
    };
    names.into_iter().map(pair).filter(|pair| pair.a != pair.b).collect()
}

pub struct Diff {
    labels: [String; 2],
    pub libraries: Vec<Difference>,
    pub packages: Vec<Difference>,
    pub outcomes: Vec<Difference>,
    /// How many scenarios both sides ran.
    shared: usize,
}

impl Diff {
    pub fn between(a: &RunManifest, b: &RunManifest) -> Self {
        let label = |run: &RunManifest, side: &str| {
            plain(&match (a.platform == b.platform, a.arch == b.arch) {
                (false, true) => run.platform.clone(),
                (true, true) => format!("{} ({side})", run.platform),
                (_, false) => format!("{} ({})", run.platform, run.arch),
            })
        };
        let [of_a, of_b] = twins::outcomes(a, b);
        Diff {
            labels: [label(a, "A"), label(b, "B")],
            libraries: differences(&a.libraries, &b.libraries, |library| library.version.clone()),
            packages: differences(&a.packages, &b.packages, String::clone),
            outcomes: differences(&of_a, &of_b, String::clone),
            shared: of_a.keys().filter(|id| of_b.contains_key(*id)).count(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.libraries.is_empty() && self.packages.is_empty() && self.outcomes.is_empty()
    }

    /// Writes the names that only one side has, each list joined by `separator`.
    fn one_sided(
        &self,
        f: &mut fmt::Formatter<'_>,
        all: &[Difference],
        noun: &str,
        separator: &str,
    ) -> fmt::Result {
        let (only_a, only_b): (Vec<_>, Vec<_>) =
            all.iter().filter(|entry| entry.both().is_none()).partition(|entry| entry.a.is_some());
        for (label, only) in self.labels.iter().zip([only_a, only_b]) {
            if !only.is_empty() {
                let names: Vec<String> = only.iter().map(|entry| plain(&entry.name)).collect();
                writeln!(
                    f,
                    "\n{} only in {label}\n  {}",
                    count(names.len(), noun),
                    names.join(separator)
                )?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [label_a, label_b] = &self.labels;
        let changed: Vec<_> =
            self.outcomes.iter().filter_map(|d| Some((&d.name, d.both()?))).collect();
        let shared = count(self.shared, "shared scenario");
        writeln!(
            f,
            "{label_a} against {label_b}: the outcome differs in {} of {shared}",
            changed.len()
        )?;

        let width = label_a.chars().count().max(label_b.chars().count());
        for (id, (a, b)) in changed {
            writeln!(
                f,
                "\n{}\n  {label_a:width$}  {}\n  {label_b:width$}  {}",
                plain(id),
                plain(a),
                plain(b)
            )?;
        }
        self.one_sided(f, &self.outcomes, "scenario", "\n  ")?;

        let new_versions = self.packages.iter().filter(|package| package.both().is_some());
        for (title, entries) in
            [("Libraries", Vec::from_iter(&self.libraries)), ("Packages", new_versions.collect())]
        {
            if !entries.is_empty() {
                writeln!(f, "\n{title}")?;
                entries.iter().try_for_each(|entry| writeln!(f, "  {entry}"))?;
            }
        }
        self.one_sided(f, &self.packages, "package", " ")
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = [&self.a, &self.b].map(|side| side.as_deref().unwrap_or("(absent)"));
        f.write_str(&plain(&format!("{}: {a} -> {b}", self.name)))
    }
}
