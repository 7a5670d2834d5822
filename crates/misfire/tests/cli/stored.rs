//! What users have stored. The files in `format-1/` are from real runs, and must never be changed.

use std::path::Path;

use misfire::inputs::baseline::Baseline;
use misfire::inputs::config::Config;
use misfire::inputs::known_bugs::KnownBugs;
use misfire::inputs::project::Project;
use misfire::model::manifest::RunManifest;

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");
const ID: &str = "mpi/topo/MPI_Graph_neighbors_count/rank=size";

#[test]
fn a_format_1_run_manifest_opens_whole() {
    for path in ["mpich-4.json", "9a9c0ac/host.json"].map(|file| Path::new(FOLDER).join(file)) {
        let stored: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let read = serde_json::to_value(RunManifest::read(&path).unwrap()).unwrap();
        for (key, value) in stored.as_object().unwrap() {
            assert_eq!(&read[key], value, "{key}");
        }
    }
}

#[test]
fn a_project_of_the_first_release_opens_whole() {
    let project = Project::at(Path::new(FOLDER).join("9a9c0ac"));
    let config = Config::load(&project).unwrap();
    assert_eq!(Vec::from_iter(config.scenarios.iter().map(|it| it.ranks)), [2, 3, 2]);
    assert_eq!(project.platforms().unwrap().len(), 23);
    assert_eq!(KnownBugs::load(&project).unwrap().bugs.len(), 19);
    let baseline = Baseline::load(&project, "openmpi-5", "x86_64".parse().unwrap()).unwrap();
    assert_eq!(baseline.outcomes.len(), 3);
    assert_eq!(baseline.allowed("own/pi"), [r#"success(output="pi = 3.141593")"#]);
    let starter: Config =
        misfire::util::files::read_toml(&project.root.join("starter.toml")).unwrap();
    assert_eq!(starter.platforms, ["openmpi-5", "mpich-4"]);
}

#[test]
fn a_format_1_platform_file_and_its_baselines_open_whole() {
    let project = Project::at(FOLDER);
    assert_eq!(project.platform("mpich-4").unwrap().packages.apt, ["mpich"]);
    let [base, other] = ["x86_64", "aarch64"]
        .map(|arch| Baseline::load(&project, "mpich-4", arch.parse().unwrap()).unwrap());
    let run = RunManifest::read(&Path::new(FOLDER).join("mpich-4.json")).unwrap();
    assert!(run.results.iter().map(|(id, result)| (id, &result.outcome)).eq(&base.outcomes));
    assert_eq!(base.versions["mpi"], run.libraries["mpi"].version);
    assert_eq!(other.allowed(ID), ["MPI_ERR_RANK"]);
    assert_eq!(
        misfire::results::diff::differences(&base.outcomes, &other.outcomes, String::clone).len(),
        1
    );
}

#[test]
fn a_run_manifest_as_an_editor_saves_it_reads_the_same() {
    let clean = fs::read_to_string(Path::new(FOLDER).join("mpich-4.json")).unwrap();
    let reordered =
        clean.replacen("  \"format\": 1,\n", "", 1).trim_end().trim_end_matches('}').to_owned()
            + ", \"format\": 1}";
    let saved = format!("\u{feff}{}", reordered.replace('\n', "\r\n"));
    assert_eq!(diff(&clean, saved, &[]).0, 0);
}

#[test]
fn a_file_past_the_limits_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let huge = dir.path().join("huge.json");
    fs::File::create(&huge).unwrap().set_len(257 << 20).unwrap();
    let (code, _, message) = misfire(&["diff", huge.to_str().unwrap(), "mpich-4"], &[]);
    assert!(code == 2 && message.contains("limit of 256 MiB"), "{message}");
    let deep = format!("{{\"format\": 1, \"results\": {}", "[".repeat(1 << 20));
    assert_eq!(diff(&deep, &deep, &[]).0, 2);
    let nested = |levels: usize| {
        let run = manifest("p", json!({}), json!({"x": {"outcome": "[{\\"}})).to_string();
        format!(
            "{{\"unknown\": {}{}, {}",
            "[".repeat(levels - 1),
            "]".repeat(levels - 1),
            &run[1..]
        )
    };
    assert_eq!(diff(nested(128), nested(128), &[]).0, 0);
    assert!(diff(nested(128), nested(129), &[]).2.contains("limit of 128 levels"));
}

#[test]
fn a_file_in_another_encoding_says_how_to_save_it() {
    let dir = tempfile::tempdir().unwrap();
    for (file, arguments) in
        [("a.json", &["diff", "a.json", "a.json"][..]), ("misfire.toml", &["list"])]
    {
        fs::write(dir.path().join(file), b"\xff\xfe{\0}\0").unwrap();
        let output = command_in(dir.path()).args(arguments).assert().code(2).get_output().clone();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(file) && message.contains("save it as UTF-8"), "{message}");
    }
}

#[test]
#[cfg(unix)]
fn a_file_is_written_through_its_link() {
    let dir = tempfile::tempdir().unwrap();
    let (link, file) = (dir.path().join("link"), dir.path().join("file"));
    std::os::unix::fs::symlink("file", &link).unwrap();
    for text in ["new", "replaced"] {
        misfire::util::files::write_whole(&link, text).unwrap();
        assert!(link.is_symlink() && fs::read_to_string(&file).unwrap() == text);
    }
}
