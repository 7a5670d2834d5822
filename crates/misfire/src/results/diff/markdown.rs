//! A diff for a GitHub comment or step summary.

use super::{Break, Diff, Group, Row, Table};
use crate::util::markdown::{code, fitted, left_out};

pub fn render(title: &str, diffs: &[Diff]) -> String {
    fitted(|most| {
        let mut page = match diffs {
            [] => format!("## {}\n\nNothing differs.\n", code(title)),
            _ => String::new(),
        };
        // Platforms are the last thing to be left out.
        let most_diffs = most * 20 + 1;
        page.extend(diffs.iter().take(most_diffs).map(|diff| section(diff, most)));
        page + &left_out(diffs.len(), most_diffs, "platforms")
    })
}

fn section(diff: &Diff, most: usize) -> String {
    let mut text = format!("## {} against {}\n\n", code(&diff.a.label), code(&diff.b.label));
    text += &format!("**Summary:** {}.\n", diff.headline());
    let gaps = diff.gaps().into_iter().map(|(sentence, _)| sentence);
    text.extend(
        diff.recordings().into_iter().chain(gaps).map(|line| format!("\n{}\n", code(&line))),
    );
    if let Some(porting) = &diff.porting {
        text.extend(porting.scope().iter().map(|line| format!("\n{}\n", code(line))));
        for (heading, breaks) in porting.parts(diff) {
            text += &format!("\n### {}\n\n", code(&heading));
            text.extend(breaks.iter().take(most).map(break_text));
            text += &left_out(breaks.len(), most, "groups");
        }
    }
    for (table, rows) in diff.filled_tables() {
        text += &table_text(table, rows, most);
    }
    for (_, heading, groups) in diff.kinds() {
        text += &format!("\n### {heading}\n\n");
        text.extend(
            groups.iter().take(most).map(|group| group_text(diff, group, (most / 5).clamp(1, 10))),
        );
        text += &left_out(groups.len(), most, "groups");
    }
    text + "\n"
}

fn table_text(table: Table, rows: &[Row], most: usize) -> String {
    let mut text = format!("\n### {table}\n\n| Name | Change | From | To |\n|---|---|---|---|\n");
    for row in rows.iter().take(most) {
        let [a, b] = [&row.a, &row.b].map(|side| side.as_deref().map(code).unwrap_or_default());
        let loaded = if row.loaded { " **loaded**" } else { "" };
        text += &format!("| {}{loaded} | {} | {a} | {b} |\n", code(&row.name), row.change);
    }
    text + &left_out(rows.len(), most, "rows")
}

fn break_text(it: &Break) -> String {
    let [functions, description, outcome] =
        [&it.functions(), &it.description, &it.outcome].map(|part| code(part));
    let remarks = it.remarks().into_iter().map(|remark| format!("  - {}\n", code(&remark)));
    format!("- {functions}: {description} → {outcome}\n{}", String::from_iter(remarks))
}

fn group_text(diff: &Diff, group: &Group, most_ids: usize) -> String {
    let outcomes = Vec::from_iter(group.outcomes().map(code)).join(" → ");
    let cause = group.in_common().map(|part| format!(", all {}", code(part))).unwrap_or_default();
    let mut text = format!("- {outcomes} ({}{cause})\n", group.meaning(" → "));
    let note =
        |id: &str| diff.note_on(id).map(|note| format!(": {}", code(note))).unwrap_or_default();
    text.extend(
        group.ids.iter().take(most_ids).map(|id| format!("  - {}{}\n", code(id), note(id))),
    );
    if group.ids.len() > most_ids {
        text += &format!("  - and {} more\n", group.ids.len() - most_ids);
    }
    text
}
