//! What a word on the command line stands for: a file, a platform's baseline, a recorded run or
//! a release in the history.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use misfire_protocol::Api;

use crate::inputs::baseline::Baseline;
use crate::inputs::history::History;
use crate::inputs::platform::{Platform, Release};
use crate::inputs::project::Project;
use crate::inputs::recording;
use crate::model::arch::Arch;
use crate::model::manifest::{RunManifest, ScenarioResult};
use crate::util::text;

/// The run that `argument` is the file or the name of.
pub fn open(argument: &Path) -> Result<RunManifest> {
    let read = || RunManifest::read(argument).and_then(recording::as_of_today);
    baseline_named(argument)?.map_or_else(read, Ok)
}

/// Every baseline for this architecture, and every recorded run, of the platforms that run `api`.
pub fn all(project: &Project, api: Api) -> Result<Vec<RunManifest>> {
    let (arch, mut runs) = (Arch::native(), Vec::new());
    let sample = misfire_catalog::scenarios().iter().find(|it| it.api == api);
    for platform in project.platforms()? {
        if sample.is_some_and(|sample| platform.runs(sample)) {
            runs.push(
                Baseline::recorded(project, &platform.name, arch)?.as_run(&platform.name, arch),
            );
        }
    }
    for (name, file) in recording::files(project)? {
        runs.push(recording::open(&name, &file)?);
    }
    runs.retain(|run| run.has_run(api));
    Ok(runs)
}

/// The baseline of `NAME` or `NAME@ARCH`, or the recorded run `NAME`, if `argument` is no file and
/// does not look like one.
pub fn baseline_named(argument: &Path) -> Result<Option<RunManifest>> {
    let word = argument.to_string_lossy();
    if argument.is_file() || word.contains(['/', '\\']) || word.ends_with(".json") {
        return Ok(None);
    }
    let (name, arch) = match word.split_once('@') {
        Some((name, arch)) => (name, arch.parse().map_err(|error| anyhow!("{word}: {error}"))?),
        None => (&*word, Arch::native()),
    };
    let project = Project::of_user()?;
    let recordings = recording::files(&project)?;
    let platform = match (project.platform(name), recordings.get(&*word)) {
        (Ok(platform), _) => platform,
        (Err(_), Some(file)) => return recording::open(&word, file).map(Some),
        (Err(error), None) if recordings.is_empty() => {
            return Err(error.context(format!("{word} is no file")));
        }
        (Err(error), None) => {
            let hint = text::nearest(&word, recordings.keys());
            let all = Vec::from_iter(recordings.into_keys()).join(", ");
            return Err(anyhow!("{error:#}\nthe recorded runs are: {all}{hint}"))
                .with_context(|| format!("{word} is no file"));
        }
    };
    let baseline = Baseline::recorded(&project, name, arch)?;
    if platform.release.is_some() && baseline.is_empty() {
        return from_history(&project, &platform, arch).map(Some);
    }
    ensure!(
        !baseline.is_empty(),
        "{name} has no baseline for {arch}\nrecord one with: misfire ci --arch {arch} --platform {name}"
    );
    let mut run = baseline.as_run(name, arch);
    // It may have been blessed from a filtered run, or before a scenario was written.
    for scenario in project.catalog()?.scenarios().iter().filter(|scenario| platform.runs(scenario))
    {
        run.results.entry(scenario.id.clone()).or_insert_with(ScenarioResult::unmeasured);
    }
    Ok(Some(run))
}

/// A run with no outcome, if `argument` names a release that its package's history lacks.
pub fn unmeasured_release(project: &Project, argument: &Path) -> Result<Option<RunManifest>> {
    let (word, arch) = (argument.to_string_lossy(), Arch::native());
    let is_release =
        !argument.is_file() && !word.ends_with(".json") && project.platform(&word).is_ok();
    let Some((package, version)) = Release::parts_of(&word).filter(|_| is_release) else {
        return Ok(None);
    };
    let is_measured = !Baseline::recorded(project, &word, arch)?.is_empty();
    let history = History::of(project, package)?
        .filter(|it| !is_measured && it.arch == arch.name && it.release(version).is_none());
    Ok(history.and_then(|it| Some(it.as_run(&it.unmeasured(version)?, [].into_iter()))))
}

fn from_history(project: &Project, platform: &Platform, arch: Arch) -> Result<RunManifest> {
    let name = &platform.name;
    let (package, version) = Release::parts_of(name).unwrap_or_default();
    let history =
        History::of(project, package)?.filter(|it| it.arch == arch.name).unwrap_or_default();
    let release = history.release(version).with_context(|| {
        let whole = history.releases.iter().filter(|it| it.whole).map(|it| &*it.version);
        let others = match Vec::from_iter(whole).join(", ") {
            none if none.is_empty() => none,
            list => format!("the whole catalog has run on: {list}\n"),
        };
        format!(
            "{name} is unmeasured on {arch}\n{others}\
             measure it with: misfire run --platform {name} --out run.json"
        )
    })?;
    let scenarios = misfire_catalog::scenarios().iter().filter(|it| platform.runs(it));
    Ok(history.as_run(release, scenarios.map(|it| &it.id)))
}
