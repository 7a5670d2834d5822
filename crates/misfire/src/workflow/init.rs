//! `init`: reads a project, and writes the `misfire.toml` that runs its tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex_lite::Regex;
use walkdir::{DirEntry, WalkDir};

const STARTER: &str = include_str!("../../templates/starter.toml");
const HEAD: &str = "\
# `misfire ci` builds this project on each platform, runs its tests there and compares the outcomes
# with the baselines in tests/snapshots. `misfire bless` accepts a run. Leave target/ out of git.

platforms = [\"openmpi-5\", \"mpich-4\"]
# Without this, the built-in scenarios run too.
filter = \"own/*\"

[[scenario]]
";
const TAIL: &str = "\
timeout = 1800
# Only whether the tests pass is compared, and not what they print.
filters = [{ match = '(?s).+' }]
";
const CMAKE: &str = r#"name = "ctest"
build = """
cmake -S . -B misfire-build -DCMAKE_BUILD_TYPE=RelWithDebInfo
cmake --build misfire-build --parallel "$(nproc)"
"""
run = "ctest --test-dir misfire-build --output-on-failure --no-tests=error"
starts_ranks = true
packages = ["cmake"]
"#;
/// What a platform's image has already, for a project that looks for it.
const AT_HAND: [&str; 3] = ["MPI", "Threads", "OpenMP"];
/// A folder that holds one of these was made by a tool.
const GENERATED: [&str; 3] = ["CMakeCache.txt", "pyvenv.cfg", "conda-meta"];
const DEEPEST: usize = 6;

pub struct Proposal {
    pub config: String,
    /// Whether the configuration runs any of the project's code.
    pub is_complete: bool,
    /// What was found, and what is left to do.
    pub advice: Vec<String>,
}

struct Sources<'a> {
    root: &'a Path,
    files: Vec<PathBuf>,
}

fn is_generated(dir: &Path) -> bool {
    GENERATED.iter().any(|mark| dir.join(mark).exists())
}

fn is_own(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
    entry.depth() == 0 || !is_hidden && entry.file_name() != "target" && !is_generated(entry.path())
}

pub fn propose(root: &Path) -> Result<Proposal> {
    let walk = WalkDir::new(root).max_depth(DEEPEST).sort_by_file_name().into_iter();
    let files = walk.filter_entry(is_own).flatten().map(DirEntry::into_path).collect();
    let sources = Sources { root, files };
    let readers = [Sources::cmake, Sources::make, Sources::python];
    let mut found =
        readers.iter().filter_map(|read| read(&sources).transpose()).collect::<Result<Vec<_>>>()?;
    // One that has tests comes first: a Makefile may only build a Python project's manual.
    found.sort_by_key(|proposal| !proposal.is_complete);
    Ok(found.into_iter().next().unwrap_or_else(|| {
        to_fill_in(
            "no CMake, Make or mpi4py project is here",
            "your build command",
            "./your-program",
        )
    }))
}

fn to_fill_in(lack: &str, build: &str, run: &str) -> Proposal {
    let advice = vec![
        format!("{lack}, so misfire.toml runs none of your code yet"),
        "remove the # before [[scenario]], `name`, `build` and `run`, and set".to_owned(),
        format!("  build  to {build}"),
        format!("  run    to what one rank runs, without mpirun, such as {run}"),
    ];
    Proposal { config: STARTER.to_owned(), is_complete: false, advice }
}

impl Sources<'_> {
    /// The first group of each match, in the files whose name `is_wanted`.
    fn matches(&self, is_wanted: impl Fn(&str) -> bool, pattern: &str) -> Result<BTreeSet<String>> {
        let (pattern, mut found) = (Regex::new(pattern)?, BTreeSet::new());
        let name = |file: &Path| file.file_name().unwrap_or_default().display().to_string();
        for file in self.files.iter().filter(|file| file.is_file() && is_wanted(&name(file))) {
            let bytes = std::fs::read(file)?;
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}');
            found.extend(pattern.captures_iter(text).map(|it| it[1].to_owned()));
        }
        Ok(found)
    }

    fn complete(&self, scenario: &str, advice: Vec<String>) -> Proposal {
        let mut config = format!("{HEAD}{scenario}{TAIL}");
        if self.root.read_dir().into_iter().flatten().flatten().any(|it| is_generated(&it.path())) {
            let top =
                self.files.iter().filter_map(|file| file.strip_prefix(self.root).ok()?.to_str());
            let top = top.filter(|name| Path::new(name).components().count() == 1);
            let list = toml::Value::from(Vec::from_iter(top));
            config += &format!("# Everything but what was built here.\nsources = {list}\n");
        }
        Proposal { config, is_complete: true, advice }
    }

    fn cmake(&self) -> Result<Option<Proposal>> {
        if !self.root.join("CMakeLists.txt").is_file() {
            return Ok(None);
        }
        let is_cmake = |name: &str| name == "CMakeLists.txt" || name.ends_with(".cmake");
        let tests = r"(?im)^[^#\n]*\b(add_test|\w+_discover_tests)\s*\(";
        if self.matches(is_cmake, tests)?.is_empty() {
            let build = r#""cmake -S . -B out && cmake --build out", with packages = ["cmake"]"#;
            return Ok(Some(to_fill_in(
                "this CMake project has no add_test",
                build,
                "out/your-program",
            )));
        }
        let mut needed =
            self.matches(is_cmake, r"(?im)^\s*find_package\s*\(\s*(\w+)[^)]*\bREQUIRED\b")?;
        needed.retain(|name| !AT_HAND.contains(&&**name));
        let mut advice = vec!["own/ctest builds this CMake project and runs its tests".to_owned()];
        advice.extend(
            needed
                .iter()
                .map(|name| format!("it needs {name}: add Debian's package to `packages`")),
        );
        let fetched =
            self.matches(is_cmake, r"(?im)^\s*(FetchContent_Declare|ExternalProject_Add)\b")?;
        advice.extend(
            fetched.iter().map(|name| format!("it uses {name}, but the build has no network")),
        );
        Ok(Some(self.complete(CMAKE, advice)))
    }

    fn make(&self) -> Result<Option<Proposal>> {
        let files = ["GNUmakefile", "makefile", "Makefile"].map(|name| self.root.join(name));
        let Some(file) = files.into_iter().find(|file| file.is_file()) else { return Ok(None) };
        let makefile = Sources { root: self.root, files: vec![file] };
        let goals = makefile
            .matches(|_| true, r"(?m)^(?:[\w.-]+ +)*(check|tests?)(?: +[\w.-]+)* *:(?:[^=]|$)")?;
        let Some(goal) = goals.first() else {
            let lack = "this Makefile has no goal `check` or `test`";
            return Ok(Some(to_fill_in(lack, "\"make --always-make\"", "./your-program")));
        };
        let scenario = format!(
            "name = \"make-{goal}\"\n# Files that were built here belong to another MPI.\n\
             build = \"make --always-make\"\nrun = \"make {goal}\"\nstarts_ranks = true\n"
        );
        let advice = vec![
            format!("own/make-{goal} runs `make`, and then `make {goal}`"),
            "the Makefile has to call mpicc and mpiexec by name; add other libraries to `packages`"
                .to_owned(),
        ];
        Ok(Some(self.complete(&scenario, advice)))
    }

    fn python(&self) -> Result<Option<Proposal>> {
        let is_python = |name: &str| name.ends_with(".py");
        let imports = r"(?m)^\s*(?:import|from)\s+(mpi4py|numpy|scipy|pandas|matplotlib)\b";
        let imported = self.matches(is_python, imports)?;
        if !imported.contains("mpi4py") {
            return Ok(None);
        }
        let packages = imported.iter().map(|name| format!("python3-{name}"));
        let is_test =
            |name: &str| name.starts_with("test_") && is_python(name) || name.ends_with("_test.py");
        if self.matches(is_test, r"(def test)")?.is_empty() {
            let list = toml::Value::from(Vec::from_iter(packages));
            let build = format!("\"true\", with packages = {list} and platforms = [\"openmpi-5\"]");
            return Ok(Some(to_fill_in(
                "this mpi4py project has no test_*.py",
                &build,
                "python3 main.py",
            )));
        }
        let packages =
            toml::Value::from(Vec::from_iter(packages.chain(["python3-pytest".to_owned()])));
        let scenario = format!(
            "name = \"pytest\"\nrun = \"PYTHONPATH=src python3 -m pytest -x -p no:cacheprovider\"\n\
             ranks = 2\npackages = {packages}\n# Debian builds mpi4py for Open MPI only.\n\
             platforms = [\"openmpi-5\"]\n"
        );
        let advice = vec![
            "own/pytest runs pytest on each of two ranks".to_owned(),
            "add Debian's package for anything else that it imports to `packages`".to_owned(),
        ];
        Ok(Some(self.complete(&scenario, advice)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::config::{self, Config};
    use crate::inputs::project::Project;

    const CTEST: (&str, &str) = ("CMakeLists.txt", "\u{feff}ADD_TEST (NAME a COMMAND b)\r\n");
    const MPI4PY: (&str, &str) = ("src/a.py", "import numpy\nfrom mpi4py import MPI\n");

    /// The names of its scenarios, and all that it writes and says.
    fn proposed(project: &[(&str, &str)]) -> (String, String) {
        let dir = tempfile::tempdir().unwrap();
        let write = |file: &str, text| {
            crate::util::files::write_whole(&dir.path().join(file), text).unwrap()
        };
        project.iter().for_each(|(file, text)| write(file, text));
        let Proposal { config, is_complete, advice } = propose(dir.path()).unwrap();
        write(config::FILE, &config);
        let project = Project { root: dir.path().into(), builtin: Some(Project::locate().into()) };
        let scenarios = Config::load(&project).unwrap().scenarios;
        assert_eq!(is_complete, !scenarios.is_empty());
        (scenarios.into_iter().map(|it| it.name).collect(), config.clone() + &advice.join("\n"))
    }

    #[test]
    fn each_kind_of_project_gets_a_configuration_that_loads_or_what_to_fill_in() {
        for (project, name, expected) in [
            (&[CTEST][..], "ctest", "starts_ranks"),
            (&[CTEST, ("a/b.cmake", "find_package(HDF5\n REQUIRED)")], "ctest", "it needs HDF5"),
            (&[CTEST, ("build/CMakeCache.txt", "")], "ctest", r#"sources = ["CMakeLists.txt"]"#),
            (&[("CMakeLists.txt", "# add_test(a b)")], "", "has no add_test"),
            (&[("Makefile", "all check: a\n")], "make-check", "make check"),
            (&[("Makefile", "test := a\n.PHONY: test\n")], "", "no goal"),
            (
                &[MPI4PY, ("Makefile", ""), ("t/test_a.py", "def test_a(): 1")],
                "pytest",
                "python3-numpy",
            ),
            (&[MPI4PY], "", "python3-mpi4py"),
            (&[], "", "none of your code"),
        ] {
            let (names, text) = proposed(project);
            assert!(names == name && text.contains(expected), "{project:?}\n{text}");
        }
    }
}
