//! One test for each platform and area, comparing the platform's run manifest with its snapshot.
//!
//! `cargo xtask` names the platforms that it has run. With none named there is nothing to compare,
//! and so there are no tests.

use std::collections::BTreeSet;
use std::env;
use std::process::ExitCode;

use anyhow::{Error, Result};
use libtest_mimic::{Arguments, Trial};
use misfire::inputs::baseline::area_of;
use misfire::inputs::project::Project;
use misfire::model::arch::Arch;
use misfire::workflow::latest::LatestRun;

fn main() -> ExitCode {
    let names = env::var("MISFIRE_PLATFORMS").unwrap_or_default();
    let arguments = Arguments::from_args();
    // nextest starts this program once for each test, which needs only its own platform's run.
    let only = arguments.filter.as_deref().filter(|_| arguments.exact);
    let is_wanted =
        |name: &&str| only.is_none_or(|test| test.split("::").any(|part| part == *name));
    let trials = names.split_whitespace().filter(is_wanted).flat_map(|name| {
        trials(name).unwrap_or_else(|error| {
            vec![Trial::test(name, move || Err(format!("{error:#}").into()))]
        })
    });
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

fn trials(platform: &str) -> Result<Vec<Trial>> {
    let project = Project::locate();
    let arch: Arch = env::var("MISFIRE_ARCH")?.parse().map_err(Error::msg)?;
    let run = LatestRun::load(&project, &project.platform(platform)?, arch)?;
    let (recorded, current) = (run.baseline.snapshots(), run.accepted()?.snapshots());

    // An area in which nothing ran has no test, unless that is itself a change.
    let results = run.manifest.results.iter().filter(|(_, result)| result.has_run());
    let mut areas = BTreeSet::from_iter(results.map(|(id, _)| area_of(id)));
    areas.extend(run.changes()?.each().map(|(id, ..)| area_of(id)));
    let trial = |area: String| {
        let dir = project.snapshots(platform, arch);
        let text = current.get(&area).cloned().unwrap_or_default();
        let has_file = recorded.get(&area).is_some_and(|lines| !lines.is_empty());
        Trial::test(format!("{arch}::{platform}::{area}"), move || {
            // With no snapshot of its own, an empty text means that all was as predicted.
            if !has_file && text.is_empty() {
                return Ok(());
            }
            insta::with_settings!(
                { snapshot_path => dir, prepend_module_to_snapshot => false, omit_expression => true },
                { insta::assert_snapshot!(area, text) }
            );
            Ok(())
        })
    };
    Ok(areas.into_iter().map(trial).collect())
}
