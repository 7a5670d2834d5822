//! Looks for the release in which each new cause came or went.

use anyhow::Result;
use misfire_catalog::Catalog;

use super::Fuzz;
use super::ledger::Standing;
use super::report::{RELEASES, REPORT};
use crate::execute::runner::Runner;
use crate::inputs::project::Project;
use crate::inputs::scripts;
use crate::util::{files, text};
use crate::workflow::releases::bisect::Bisection;

/// Words of a library's name for itself, and its package on conda-forge.
const PACKAGES: [(&str, &str); 3] =
    [("Open MPI", "openmpi"), ("MVAPICH", "mvapich"), ("MPICH", "mpich")];

pub fn package_of(library: &str) -> Option<&'static str> {
    PACKAGES.into_iter().find(|(word, _)| library.contains(word)).map(|(_, package)| package)
}

impl Fuzz<'_> {
    /// Puts what `bisect` finds into each new cause's report.
    pub fn bisect(&self, project: &Project, runner: &Runner) -> Result<()> {
        let Some(package) = package_of(&self.ledger.library) else {
            text::note(&format!(
                "conda-forge has no releases of {} to bisect",
                self.ledger.library
            ));
            return Ok(());
        };
        let (series, folder) = (&project.series(package)?, &self.ledger.folder);
        let versions = runner.versions(series)?;
        // It may have come and gone, so look on each side of the release that has it.
        let words = Vec::from_iter(self.ledger.library.split([' ', 'v']));
        let own = versions.iter().position(|version| words.contains(&&**version));
        let mut ranges =
            own.map_or(vec![&versions[..]], |at| vec![&versions[..=at], &versions[at..]]);
        ranges.retain(|range| range.len() > 1);
        for cause in self.ledger.with_standing(|it| *it == Standing::New) {
            let path = folder.join(&cause.name).join(REPORT);
            let report = files::read_text(&path)?;
            let Some((before, _)) =
                report.rsplit_once(RELEASES).filter(|it| it.1.contains("--bisect"))
            else {
                continue;
            };
            let script = ["c", "f90"]
                .map(|ending| folder.join(format!("{}.{ending}", cause.name)))
                .into_iter()
                .find(|it| it.exists());
            let Some(scenarios) = script.map(|path| scripts::read(&path)).transpose()? else {
                continue;
            };
            let (id, catalog) = (&scenarios[0].id.clone(), Catalog::new(scenarios)?);
            let bisection = Bisection { runner, series, id, catalog, program: None };
            let found = ranges.iter().map(|range| Ok(bisection.among(range)?.text()));
            let conclusion: String = found.collect::<Result<_>>()?;
            text::print(&conclusion)?;
            let indented =
                String::from_iter(conclusion.lines().map(|line| format!("    {line}\n")));
            files::write_whole(
                &path,
                &format!("{before}{RELEASES}Among conda-forge's builds:\n\n{indented}"),
            )?;
        }
        Ok(())
    }
}
