//! One suite a platform and one case a scenario, which fails when it departs from the snapshot.

use std::collections::BTreeMap;

use anyhow::Result;
use misfire_catalog::Verdict;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Standing;
use crate::model::manifest::labelled;
use crate::util::text::plain;

pub fn render(standings: &[Standing]) -> Result<String> {
    let mut report = Report::new("misfire");
    report.add_test_suites(standings.iter().map(suite));
    Ok(report.to_string()?)
}

fn suite(Standing { platform, advisory, result }: &Standing) -> TestSuite {
    let explained = |mut status: TestCaseStatus, message: &str| {
        // Neither of these is a character in XML.
        status.set_message(plain(message).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"));
        status
    };
    let red = |kind, message: &str| match advisory {
        true => explained(TestCaseStatus::skipped(), &format!("advisory: {message}")),
        false => explained(TestCaseStatus::non_success(kind), message),
    };
    let mut statuses = BTreeMap::new();
    match result {
        Err(error) => {
            drop(statuses.insert("run", red(NonSuccessKind::Error, &format!("{error:#}"))))
        }
        Ok((run, changes)) => {
            statuses.extend(run.results.iter().map(|(id, result)| match result.verdict {
                Some(Verdict::Skipped) => {
                    (id.as_str(), explained(TestCaseStatus::skipped(), &result.outcome))
                }
                _ => (id.as_str(), TestCaseStatus::success()),
            }));
            statuses.extend(changes.each().map(|(id, was, now)| {
                (id, red(NonSuccessKind::Failure, &format!("was {was}, now {now}")))
            }));
        }
    }
    let is_simulated = result.as_ref().is_ok_and(|(run, _)| run.is_simulated());
    let mut suite = TestSuite::new(labelled(platform, is_simulated));
    suite.add_test_cases(statuses.into_iter().map(|(id, status)| {
        let mut case = TestCase::new(plain(id), status);
        case.set_classname(platform);
        case
    }));
    suite
}
