//! A CI run for a GitHub step summary or comment.

use super::Summary;
use crate::results::comparison::Comparison;
use crate::util::markdown::{code, fitted, left_out};
use crate::util::text::count;

/// They are the findings of every run, so they must not crowd out what changed in this one.
const MOST_GROUPS: usize = 20;

pub fn render(summary: &Summary) -> String {
    let comparison = Comparison::of(&summary.runs);
    fitted(|most| {
        let mut page =
            "## misfire\n\n| Platform | Against its snapshots | Result |\n|---|---|---|\n"
                .to_owned();
        for standing in &summary.standings {
            let brief = if standing.result.is_ok() {
                standing.in_brief()
            } else {
                code(&standing.in_brief())
            };
            page +=
                &format!("| {} | {} | {brief} |\n", code(&standing.platform), standing.status());
        }
        for standing in &summary.standings {
            let changes = standing.result.iter().map(|(_, changes)| changes);
            let Some(changes) = changes.into_iter().find(|changes| !changes.is_empty()) else {
                continue;
            };
            page += &format!(
                "\n### {}: {} changed\n\n",
                code(&standing.platform),
                count(changes.count(), "outcome")
            );
            page.extend(
                changes
                    .new_versions()
                    .take(most)
                    .map(|version| format!("With {}.\n\n", code(&version.to_string()))),
            );
            page += "| Scenario | Was | Now |\n|---|---|---|\n";
            for (id, was, now) in changes.each().take(most) {
                page += &format!("| {} | {} | {} |\n", code(id), code(was), code(now));
            }
            page += &left_out(changes.count(), most, "scenarios");
        }
        if summary.runs.len() > 1 {
            page += &format!(
                "\n### Between platforms\n\n{}",
                comparison.markdown(most.min(MOST_GROUPS))
            );
        }
        page
    })
}
