use anyhow::{Error, Result};
use misfire::arch::Arch;
use misfire::comparison::Comparison;
use misfire::exit::{self, Exit};
use misfire::known_bugs::KnownBugs;
use misfire::manifest::RunManifest;
use misfire::platform::Platform;
use misfire::project::{Project, shown};
use misfire::recorded::Recorded;
use misfire::summary::{Standing, Summary};
use misfire::{files, report, text};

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
    let standing = |(platform, failure): (Platform, Option<Error>)| {
        let load = || {
            let run = Recorded::load(project, &platform, arch).inspect_err(exit::report)?;
            run.changes().map(|changes| (run.manifest, changes))
        };
        let result = failure.map_or_else(load, Err);
        Standing { platform: platform.name, advisory: platform.advisory, result }
    };
    let summary = Summary::new(attempts.into_iter().map(standing).collect());
    let dir = project.results(arch);
    summary.write(&dir)?;

    let gated = summary.standings.iter().filter(|standing| !standing.advisory);
    let (ran, failed): (Vec<_>, Vec<_>) = gated.partition(|standing| standing.result.is_ok());
    let mut worst = if failed.is_empty() { Exit::Clean } else { Exit::Failed };
    if !ran.is_empty() {
        let names = Vec::from_iter(ran.iter().map(|standing| standing.platform.as_str()));
        worst = worst.max(nextest::snapshots(project, arch, &names, Mode::Check)?);
    }

    let mut report =
        differences(project, arch, &summary.runs)? + &bug_news(project, &summary.runs)?;
    for (run, changes) in summary.standings.iter().flat_map(|standing| &standing.result) {
        if !changes.is_empty() {
            let name = &run.platform;
            report += &format!(
                "\n{changes}  accept with: cargo xtask bless --arch {arch} --platform {name}\n"
            );
        }
    }
    let (page, dir) = (shown(&dir.join(report::FILE)), shown(&dir));
    text::print(&format!("{report}\n{summary}\nReport: {page}\nRun manifests and logs: {dir}\n"))?;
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
