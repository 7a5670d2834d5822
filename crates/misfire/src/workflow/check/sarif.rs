//! Findings as SARIF 2.1.0, which code hosts show beside the lines of a pull request.

use std::collections::BTreeSet;

use misfire_diagnosis::{Finding, Group};
use serde_json::{Value, json};

/// `failure` says why the findings are not the whole story, if they are not.
pub fn log<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
    failure: Option<String>,
) -> Value {
    let kinds = BTreeSet::from_iter(findings.clone().map(|finding| finding.kind));
    let notifications =
        failure.iter().map(|text| json!({"level": "error", "message": message(text)}));
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "misfire check",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(kinds.iter().map(|kind| json!({"id": kind}))),
            }},
            "invocations": [{
                "executionSuccessful": failure.is_none(),
                "toolExecutionNotifications": Vec::from_iter(notifications),
            }],
            "results": Vec::from_iter(findings.map(result)),
        }],
    })
}

/// In a message, brackets would make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({"text": escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))})
}

fn result(finding: &Finding) -> Value {
    let mut seen = BTreeSet::new();
    let groups = finding.groups.iter().filter(|group| seen.insert(&group.location));
    let mut locations = groups.filter_map(location);
    json!({
        "ruleId": finding.kind,
        "level": if finding.kind.is_warning() { "warning" } else { "error" },
        "message": message(&finding.lines().join("\n")),
        "locations": [locations.next().unwrap_or_else(|| in_binary(finding))],
        "relatedLocations": Vec::from_iter(locations),
    })
}

fn location(group: &Group) -> Option<Value> {
    let (file, line) = group.location.as_deref()?.rsplit_once(':')?;
    let line: u32 = line.parse().ok().filter(|line| *line > 0)?;
    let place = json!({"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line}});
    Some(json!({"physicalLocation": place, "message": message(&group.did)}))
}

/// GitHub refuses a result that has no location.
fn in_binary(finding: &Finding) -> Value {
    let mut locations = finding.groups.iter().filter_map(|group| group.location.as_deref());
    let binary = locations.find_map(|location| location.rsplit(" in ").next()?.rsplit_once("+0x"));
    let file = binary.map_or(".", |(file, _)| file);
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}}})
}

/// A relative path stays relative, which a code host takes from the repository's root.
fn uri(path: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", percent_encoding::utf8_percent_encode(path, RESERVED))
}

#[cfg(test)]
mod tests {
    use misfire_diagnosis::Kind;

    use super::*;

    fn result_at(locations: &[&str]) -> Value {
        let group = |at: &&str| Group {
            ranks: vec![0],
            did: "a[0]{1}".into(),
            location: Some((*at).into()),
        };
        result(&Finding::new(Kind::Leak, String::new(), locations.iter().map(group).collect()))
    }

    #[test]
    fn each_line_is_a_location_and_a_users_text_stays_text() {
        let result = result_at(&["my src/a#.c:7", "my src/a#.c:7", "/usr/b.c:9"]);
        let place =
            json!({"artifactLocation": {"uri": "my%20src/a%23.c"}, "region": {"startLine": 7}});
        assert_eq!(
            result["locations"],
            json!([{"physicalLocation": place, "message": {"text": "a\\[0\\]{{1}}"}}])
        );
        assert_eq!(result["relatedLocations"].as_array().unwrap().len(), 1);
        assert_eq!(result["level"], "warning");
    }

    #[test]
    fn without_a_line_the_binary_is_the_location() {
        let result = result_at(&["ns::solve in build/app+0x1f"]);
        assert_eq!(
            result["locations"][0]["physicalLocation"],
            json!({"artifactLocation": {"uri": "build/app"}})
        );
    }
}
