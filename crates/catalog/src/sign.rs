//! How the checker's own finding tells a mistake that no single argument does.
//!
//! A row of `signs.txt` is `fault … => words`. A fault is that of any function, or `Function/fault`.
//! The words are in the finding's first line, which ends in its kind. `...` stands for any others.
//! Where several rows fit a function's finding, the first of them counts.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Scenario;

static SIGNS: LazyLock<HashMap<&str, Sign>> = LazyLock::new(|| {
    let rows =
        include_str!("../signs.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#'));
    let each = rows.enumerate().flat_map(|(place, row)| {
        let (faults, words) = row.split_once(" => ").expect("a sign has `=>`");
        faults.split(' ').map(move |fault| (fault, Sign(place, words)))
    });
    each.collect()
});

/// What the checker says of a scenario's mistake. The lesser of two is the more particular.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sign(usize, &'static str);

impl Sign {
    pub fn is_in(self, line: &str) -> bool {
        self.1.split("...").try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    }
}

impl Scenario {
    /// What tells it in a finding about its function.
    pub fn sign(&self) -> Option<Sign> {
        names_of(self).find_map(|name| SIGNS.get(name).copied())
    }
}

fn names_of(scenario: &Scenario) -> impl Iterator<Item = &str> {
    [3, 4].into_iter().filter_map(|parts| {
        scenario.id.strip_prefix("mpi/").and(scenario.id.splitn(parts, '/').last())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_names_a_scenario_and_its_words_come_in_order() {
        for name in SIGNS.keys() {
            assert!(crate::scenarios().iter().flat_map(names_of).any(|it| it == *name), "{name}");
        }
        assert!(Sign(0, "a...c").is_in("a b c") && !Sign(0, "a...c").is_in("c b a"));
    }
}
