//! ROCm TheRock's `therock_manifest.json`: the submodules and patches that a build was made from.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Change, Diff, FORMAT, Row, Side, Table, Unmeasured, differences};

/// The file has no format version, and any value in it can be null.
#[derive(Debug, Deserialize)]
pub struct Manifest {
    the_rock_commit: Option<String>,
    submodules: Option<Vec<Submodule>>,
}

#[derive(Debug, Deserialize)]
struct Submodule {
    submodule_name: Option<String>,
    submodule_path: Option<String>,
    submodule_url: Option<String>,
    pin_sha: Option<String>,
    patches: Option<Vec<Option<String>>>,
}

impl Manifest {
    /// A file with either of these is one.
    pub const KEYS: [&str; 2] = ["the_rock_commit", "submodules"];

    fn by_name(&self) -> BTreeMap<String, &Submodule> {
        let named = self.submodules.iter().flatten().map(|submodule| {
            let name = submodule.submodule_name.clone().or(submodule.path());
            (name.or(submodule.submodule_url.clone()).unwrap_or("(unnamed)".into()), submodule)
        });
        with_unique_names(named)
    }
}

impl Submodule {
    fn path(&self) -> Option<String> {
        self.submodule_path.as_deref().map(with_slashes)
    }

    /// Paths in the order of application, by a name that survives renumbering.
    fn patches(&self) -> Vec<(String, String)> {
        let paths = self.patches.iter().flatten().flatten().map(|path| with_slashes(path));
        let named = |path: String| {
            let file = path.rsplit('/').next().unwrap_or_default();
            let unnumbered =
                file.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix('-');
            (unnumbered.unwrap_or(file).to_owned(), path.clone())
        };
        paths.map(named).collect()
    }
}

fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}

fn with_unique_names<T>(items: impl IntoIterator<Item = (String, T)>) -> BTreeMap<String, T> {
    let mut seen: BTreeMap<String, usize> = BTreeMap::new();
    let numbered = |(name, item): (String, T)| match seen
        .entry(name.clone())
        .and_modify(|n| *n += 1)
        .or_insert(1)
    {
        1 => (name, item),
        number => (format!("{name} ({number})"), item),
    };
    items.into_iter().map(numbered).collect()
}

pub fn diff([label_a, label_b]: [String; 2], a: &Manifest, b: &Manifest) -> Diff {
    let (of_a, of_b) = (a.by_name(), b.by_name());
    let (mut submodules, mut patches) = (Vec::new(), Vec::new());
    for name in of_a.keys().chain(of_b.keys().filter(|name| !of_a.contains_key(*name))) {
        let sides = [of_a.get(name).copied(), of_b.get(name).copied()];
        let values =
            |value: fn(&Submodule) -> Option<String>| sides.map(|side| side.and_then(value));
        let pins = values(|submodule| submodule.pin_sha.clone());
        match sides {
            [None, _] => submodules.push(row(name, Change::Added, pins)),
            [_, None] => submodules.push(row(name, Change::Removed, pins)),
            _ => {
                submodules.extend(changed(name, pins));
                submodules.extend(changed(&format!("{name}: path"), values(Submodule::path)));
                let urls = values(|submodule| submodule.submodule_url.clone());
                submodules.extend(changed(&format!("{name}: URL"), urls));
            }
        }
        patches.extend(patch_rows(
            name,
            sides.map(|side| side.map(Submodule::patches).unwrap_or_default()),
        ));
    }
    let commits = [a, b].map(|manifest| manifest.the_rock_commit.clone());
    Diff {
        format: FORMAT,
        a: Side { label: label_a, ..Side::default() },
        b: Side { label: label_b, ..Side::default() },
        shared: None,
        outcomes: Vec::new(),
        porting: None,
        unmeasured: Unmeasured::default(),
        tables: BTreeMap::from([
            (Table::Source, Vec::from_iter(changed("the_rock_commit", commits))),
            (Table::Submodules, submodules),
            (Table::Patches, patches),
        ]),
    }
}

fn patch_rows(submodule: &str, lists: [Vec<(String, String)>; 2]) -> Vec<Row> {
    let [a, b] = lists.clone().map(with_unique_names);
    let mut rows = Row::all(differences(&a, &b, String::clone));
    let order = lists.map(|list| {
        let names = list.into_iter().map(|(name, _)| name);
        Vec::from_iter(names.filter(|name| a.contains_key(name) && b.contains_key(name)))
    });
    if order[0].len() == order[1].len() {
        rows.extend(changed("order", order.map(|names| Some(names.join(", ")))));
    }
    rows.into_iter().map(|row| Row { name: format!("{submodule}: {}", row.name), ..row }).collect()
}

fn changed(name: &str, values: [Option<String>; 2]) -> Option<Row> {
    (values[0] != values[1]).then(|| row(name, Change::Changed, values))
}

fn row(name: &str, change: Change, [a, b]: [Option<String>; 2]) -> Row {
    Row { name: name.to_owned(), change, a, b, loaded: false }
}
