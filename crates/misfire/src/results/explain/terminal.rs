//! An explanation as plain text.

use std::collections::{BTreeMap, BTreeSet};

use super::{Explanation, Row, Stretch, Subject};
use crate::model::manifest::UNMEASURED;
use crate::util::text::{columns, count, plain};

const DIFFERENCES_SHOWN: usize = 12;
const OTHERS_SHOWN: usize = 20;

impl Explanation {
    pub fn text(&self, all: bool) -> String {
        let section =
            self.section.map(|number| format!(" (MPI 4.1, section {number})")).unwrap_or_default();
        let mut lines = vec![format!("{}{section}", self.name)];
        match (self.subject, &self.scenarios[..]) {
            (Subject::Scenario, [row]) => {
                lines.extend(row.lines(&row.heading()));
                if !row.releases.is_empty() {
                    lines
                        .extend([String::new(), "By release; any other is unmeasured:".to_owned()]);
                    let cells = |it: &Stretch| {
                        [it.outcome.clone(), format!("{} {}", it.package, it.versions.join(" "))]
                    };
                    lines.extend(columns(&Vec::from_iter(row.releases.iter().map(cells))));
                }
                lines.extend([String::new(), "It runs:".to_owned()]);
                lines.extend(row.script.lines().map(|line| format!("  {line}")));
            }
            (_, rows) => {
                let differing = rows.iter().filter(|row| row.differs).count();
                let unmeasured = rows.iter().filter(|row| row.outcomes.is_empty()).count();
                lines[0] += &format!(
                    ": the platforms differ in {differing} of {}",
                    count(rows.len() - unmeasured, "scenario")
                );
                if unmeasured > 0 {
                    lines[0] += &format!(", and none has run {unmeasured} more");
                }
                lines.extend(self.list(all));
            }
        }
        String::from_iter(lines.iter().map(|line| plain(line) + "\n"))
    }

    fn list(&self, all: bool) -> Vec<String> {
        let fault = |row: &Row| row.id.splitn(4, '/').last().unwrap_or_default().to_owned();
        // Two areas may each have a scenario of one name.
        let are_distinct =
            BTreeSet::from_iter(self.scenarios.iter().map(fault)).len() == self.scenarios.len();
        let name = |row: &Row| match self.subject {
            Subject::Function if are_distinct => fault(row),
            _ => row.id.clone(),
        };
        let (notable, alike): (Vec<_>, Vec<_>) =
            self.scenarios.iter().partition(|row| row.is_notable());
        let [most, most_others] =
            [DIFFERENCES_SHOWN, OTHERS_SHOWN].map(|most| if all { usize::MAX } else { most });
        let more = |total: usize, most: usize| {
            (total > most).then(|| format!("  and {} more (see --all)", total - most))
        };
        let mut lines = Vec::new();
        for row in notable.iter().take(most) {
            lines.push(String::new());
            lines.extend(row.lines(&format!("{}: {}", name(row), row.heading())));
        }
        lines.extend(more(notable.len(), most).into_iter().flat_map(|line| [String::new(), line]));
        let (unmeasured, alike): (Vec<&Row>, _) =
            alike.into_iter().partition(|row| row.outcomes.is_empty());
        let (simulated, alike): (Vec<&Row>, _) =
            alike.into_iter().partition(|row| row.is_only_simulated);
        let parts = [
            ("The same wherever it has run", alike),
            ("The same wherever it has run, which is only on the simulated driver", simulated),
            ("Run on no platform", unmeasured),
        ];
        for (heading, rows) in parts.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            lines.extend([String::new(), heading.to_owned()]);
            let outcome = |row: &Row| {
                row.outcomes.values().next().map_or(UNMEASURED, String::as_str).to_owned()
            };
            let cells = |row: &&Row| [name(row), outcome(row), row.description.clone()];
            lines.extend(columns(&Vec::from_iter(rows.iter().take(most_others).map(cells))));
            lines.extend(more(rows.len(), most_others));
        }
        lines
    }
}

impl Row {
    fn heading(&self) -> String {
        format!("{} ({})", self.description, if self.legal { "legal" } else { "erroneous" })
    }

    fn lines(&self, heading: &str) -> Vec<String> {
        let mut by_outcome: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        self.outcomes
            .iter()
            .for_each(|(on, outcome)| by_outcome.entry(outcome).or_default().push(on));
        let unmeasured = (!self.unmeasured.is_empty())
            .then(|| [UNMEASURED.to_owned(), self.unmeasured.join(" ")]);
        let rows = by_outcome.iter().map(|(outcome, on)| [(*outcome).to_owned(), on.join(" ")]);
        let mut lines =
            [vec![heading.to_owned()], columns(&Vec::from_iter(rows.chain(unmeasured)))].concat();
        for bug in &self.known_bugs {
            let kind = match (bug.missed_check, bug.disputed) {
                (true, _) => "missed check",
                (_, true) => "disputed bug",
                _ => "known bug",
            };
            lines.push(format!("  {kind}: {} ({})", bug.title, bug.versions.join(", ")));
            lines.extend(bug.history.iter().map(|span| format!("  releases: {span}")));
            lines.extend(bug.section.iter().map(|section| format!("  standard: {section}")));
            lines.extend(bug.upstream.iter().map(|url| format!("  upstream: {url}")));
            lines.extend(bug.workaround.iter().map(|way| format!("  way round: {way}")));
        }
        lines
    }
}
