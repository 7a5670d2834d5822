//! Finds the run manifests in what CI legs uploaded.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use misfire::model::manifest::RunManifest;
use walkdir::WalkDir;

const LARGEST_ENTRY: u64 = 256 << 20;

/// `path` is a run manifest, a zip file or a folder with any of these. One that cannot be read
/// is an error in its place.
pub fn runs_in(path: &Path) -> Result<Vec<Result<RunManifest>>> {
    let mut runs = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let file = entry?.into_path();
        match file.extension().and_then(|extension| extension.to_str()) {
            Some("json") => runs.push(RunManifest::read(&file)),
            Some("zip") => runs.extend(
                unzip(&file).with_context(|| format!("could not read {}", file.display()))?,
            ),
            _ => {}
        }
    }
    Ok(runs)
}

fn unzip(path: &Path) -> Result<Vec<Result<RunManifest>>> {
    let mut archive = zip::ZipArchive::new(File::open(path)?)?;
    let names = Vec::from_iter(
        archive.file_names().filter(|name| name.ends_with(".json")).map(str::to_owned),
    );
    let read = |name: &String| {
        let text = io::read_to_string(archive.by_name(name)?.take(LARGEST_ENTRY))?;
        Ok(RunManifest::from_text(&text, &path.join(name)))
    };
    names.iter().map(read).collect()
}
