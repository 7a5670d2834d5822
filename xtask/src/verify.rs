use anyhow::{Error, Result};
use misfire::arch::Arch;
use misfire::comparison::Comparison;
use misfire::exit::{self, Exit};
use misfire::known_bugs::KnownBugs;
use misfire::manifest::RunManifest;
use misfire::platform::Platform;
use misfire::project::{Project, shown};
use misfire::recorded::Recorded;
use misfire::{files, text};

use crate::nextest::{self, Mode};
use crate::selection::Selection;

const GROUPS_SHOWN: usize = 12;
const IDS_SHOWN: usize = 3;

/// Check the run manifests that `ci` left against the snapshots, without running anything
#[derive(clap::Args)]
pub struct Verify {
    #[arg(long, default_value = std::env::consts::ARCH)]
    arch: Arch,
    #[command(flatten)]
    selection: Selection,
}

impl Verify {
    pub fn run(self) -> Result<Exit> {
        let project = Project::locate();
        let platforms = self.selection.platforms(&project)?;
        conclude(
            &project,
            self.arch,
            platforms.into_iter().map(|platform| (platform, None)).collect(),
        )
    }
}

/// Judges and reports on platforms, each with the error that kept it from running, if any.
pub fn conclude(
    project: &Project,
    arch: Arch,
    attempts: Vec<(Platform, Option<Error>)>,
) -> Result<Exit> {
    let mut worst = Exit::Clean;
    let mut table = Vec::new();
    let mut runs = Vec::new();
    for (platform, failure) in attempts {
        let load = || Recorded::load(project, &platform, arch).inspect_err(exit::report);
        match failure.map_or_else(load, Err) {
            Ok(run) => runs.push((platform, run)),
            Err(error) => {
                let reason = error.to_string().lines().next().unwrap_or_default().to_owned();
                table.push((
                    platform.name,
                    if platform.advisory { "advisory" } else { "FAILED" },
                    reason,
                ));
                worst = worst.max(if platform.advisory { Exit::Clean } else { Exit::Failed });
            }
        }
    }

    let gated = runs.iter().filter(|(platform, _)| !platform.advisory);
    let gated: Vec<&str> = gated.map(|(platform, _)| platform.name.as_str()).collect();
    if !gated.is_empty() {
        worst = worst.max(nextest::snapshots(project, arch, &gated, Mode::Check)?);
    }

    let manifests: Vec<RunManifest> = runs.iter().map(|(_, run)| run.manifest.clone()).collect();
    let mut report = differences(project, arch, &manifests)? + &bug_news(project, &manifests)?;
    for (platform, run) in &runs {
        let changes = run.changes()?;
        let status = match (changes.is_empty(), platform.advisory) {
            (true, _) => "ok",
            (false, true) => "advisory",
            (false, false) => "CHANGED",
        };
        if !changes.is_empty() {
            let name = &platform.name;
            report += &format!(
                "\n{changes}  accept with: cargo xtask bless --arch {arch} --platform {name}\n"
            );
        }
        table.push((platform.name.clone(), status, run.manifest.summary()));
    }

    table.sort();
    let width = table.iter().map(|(name, ..)| name.len()).max().unwrap_or_default();
    report.push('\n');
    for (name, status, summary) in table {
        report += &format!("{name:width$}  {status:8} {summary}\n");
    }
    text::print(&format!("{report}\nRun manifests and logs: {}\n", shown(&project.results(arch))))?;
    Ok(worst)
}

/// What the runs say about the list of known bugs. It never changes the exit code.
fn bug_news(project: &Project, manifests: &[RunManifest]) -> Result<String> {
    let bugs = KnownBugs::load(project)?;
    let mut news = String::new();
    for run in manifests {
        let review = bugs.review(run)?;
        for title in review.fixed {
            news += &format!("\n{}: a known bug is fixed: {}\n", run.platform, text::plain(title));
        }
        if let Some(example) = review.unlisted.first() {
            let scenarios = text::count(review.unlisted.len(), "scenario");
            news += &format!(
                "\n{}: a bug that known-bugs.toml lacks, in {scenarios} such as {example}\n",
                run.platform
            );
        }
    }
    Ok(news)
}

/// Writes all the differences between platforms to a file, and returns the worst of them.
fn differences(project: &Project, arch: Arch, manifests: &[RunManifest]) -> Result<String> {
    let comparison = Comparison::of(manifests);
    let path = project.results(arch).join("differences.txt");
    files::write_whole(&path, &comparison.render(usize::MAX, usize::MAX))?;
    let worst = comparison.render(GROUPS_SHOWN, IDS_SHOWN);
    Ok(match manifests.len() {
        0 | 1 => String::new(),
        _ if comparison.is_empty() => format!("\n{worst}"),
        _ => format!("\n{worst}\nEvery difference: {}\n", shown(&path)),
    })
}
