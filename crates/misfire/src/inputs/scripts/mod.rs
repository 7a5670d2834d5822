//! Users' own scenarios, each a script in a file.

mod vocabulary;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use misfire_catalog::{Catalog, Intent, Scenario, user_fortran_scenarios, user_scenarios};
use misfire_script::{Meaning, Mistake, Statement, Vocabulary, check_names};

use self::vocabulary::Mpi;
use crate::inputs::project::{Project, SCRIPTS};
use crate::util::files::{self, shown};
use crate::util::text;

const LARGEST_SCRIPT: u64 = 1 << 20;
const FORTRAN: &str = "f90";
const LONGEST_QUOTE: usize = 200;
/// The probe has called `MPI_Init`, unless the script has `THREADS`, and then the script has.
const STARTS: [&str; 2] = ["MPI_Init", "MPI_Init_thread"];

/// The option that names more folders of scripts.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Folders {
    /// A folder of scripts, besides the project's manifests/scenarios; can be repeated
    #[arg(long = "scenarios", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

impl Project {
    /// The scenarios that its platforms choose from: the built-in ones, and its own.
    pub fn catalog(&self) -> Result<Catalog> {
        self.catalog_with(&Folders::default())
    }

    pub fn catalog_with(&self, more: &Folders) -> Result<Catalog> {
        let mut paths = scripts_in(&self.root.join(SCRIPTS))?;
        for dir in &more.folders {
            ensure!(dir.is_dir(), "--scenarios {} is no folder", dir.display());
            let found = scripts_in(dir)?;
            ensure!(
                !found.is_empty(),
                "{} has no script: no file ends in .c or .f90",
                dir.display()
            );
            paths.extend(found);
        }
        paths.sort();
        paths.dedup();
        if paths.is_empty() {
            return Ok(Catalog::builtin());
        }
        let mut all = Catalog::builtin().scenarios().to_vec();
        for path in &paths {
            all.extend(read(path)?);
        }
        Catalog::new(all).context("two folders have a script of the same name")
    }
}

/// Editors and archivers leave hidden files beside the real ones.
fn scripts_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden =
        |path: &PathBuf| path.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
    let dir = dir.canonicalize().unwrap_or(dir.to_owned());
    let all =
        [files::list(&dir, "c")?, files::list(&dir, FORTRAN)?, files::list(&dir, "F90")?].concat();
    Ok(all.into_iter().filter(|path| !is_hidden(path)).collect())
}

pub(crate) fn read(path: &Path) -> Result<Vec<Scenario>> {
    let label = path.file_stem().unwrap_or_default().to_string_lossy();
    ensure!(
        label.chars().all(|c| c.is_ascii_alphanumeric() || "_-=+.".contains(c)),
        "{}: its name becomes part of an id, so it has only letters, digits and _ - = + .",
        text::plain(&shown(path))
    );
    let source = files::read_up_to(path, LARGEST_SCRIPT)?.replace("\r\n", "\n").replace('\r', "\n");
    let is_fortran = path.extension().is_some_and(|it| it.eq_ignore_ascii_case(FORTRAN));
    let scenarios =
        if is_fortran { user_fortran_scenarios(&label, &source) } else { parse(&label, &source) };
    scenarios.and_then(|all| with_real_classes(all, &source)).map_err(|mistake| {
        let (line, column) = mistake.line_and_column(&source);
        let whole = source.lines().nth(line - 1).unwrap_or_default().replace('\t', " ");
        let quote = format!(
            "\n{}\n{:>column$}",
            text::plain(&whole),
            "^",
            column = column.min(LONGEST_QUOTE)
        );
        let quote = if whole.len() < LONGEST_QUOTE { &*quote } else { "" };
        anyhow!("{}:{line}:{column}: {}{quote}", shown(path), text::plain(&mistake.message))
    })
}

fn parse(label: &str, source: &str) -> Result<Vec<Scenario>, Mistake> {
    user_scenarios(label, source, |script, given| {
        check_names(script, given, &Mpi).and_then(|()| refuse_start(script))
    })
}

fn with_real_classes(scenarios: Vec<Scenario>, source: &str) -> Result<Vec<Scenario>, Mistake> {
    let Intent::Erroneous(classes) = scenarios[0].intent else { return Ok(scenarios) };
    let is_class =
        |it: &&str| it.starts_with("MPI_ERR_") && Mpi.meaning(it) == Some(Meaning::Constant);
    match classes.split_whitespace().find(|class| !is_class(class)) {
        None => Ok(scenarios),
        Some(class) => Err(Mistake::new(
            source.find(class).unwrap_or_default(),
            format!("`{class:.60}` is no error class{}", Mpi.hint(class, &[])),
        )),
    }
}

fn refuse_start(script: &[Statement]) -> Result<(), Mistake> {
    let starts =
        |it: &&Statement| it.call().is_some_and(|it| !it.tested && STARTS.contains(&&*it.function));
    let why = "MPI has been initialised when a script starts; leave this call out";
    misfire_script::statements(script)
        .into_iter()
        .find(starts)
        .map_or(Ok(()), |it| Err(Mistake::new(it.span.start, why)))
}

#[cfg(test)]
mod tests;
