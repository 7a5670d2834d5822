//! Supervises the collective checker during one launch.

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use misfire_diagnosis::{Finding, Folder};
use misfire_protocol::check::{CHECKER_FILE, FOLDER_VARIABLE};
use tempfile::TempDir;

/// Scripts do no work, so a standstill this long is a hang.
const TIMEOUT: Duration = Duration::from_secs(1);

pub struct Checker {
    pub environment: [(&'static str, PathBuf); 2],
    pub finding: Option<Finding>,
    folder: Folder,
    standstill: Option<Instant>,
    _dir: TempDir,
}

impl Checker {
    pub fn new() -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("misfire-check-").tempdir()?;
        // Through a link, because the loader would split the kit's path at a space.
        let link = dir.path().join(CHECKER_FILE);
        std::os::unix::fs::symlink(env::current_exe()?.with_file_name(CHECKER_FILE), &link)?;
        let environment = [("LD_PRELOAD", link), (FOLDER_VARIABLE, dir.path().to_owned())];
        let folder = Folder::prepare(dir.path())?;
        Ok(Checker { environment, finding: None, folder, standstill: None, _dir: dir })
    }

    pub fn has_finding(&mut self) -> Result<bool> {
        let Some(job) = self.folder.jobs()?.pop() else { return Ok(false) };
        self.standstill = job.standstill().map(|_| self.standstill.unwrap_or_else(Instant::now));
        let has_timed_out = self.standstill.is_some_and(|since| since.elapsed() >= TIMEOUT);
        // Every call comes from the interpreter, so a location would say nothing.
        if has_timed_out || job.finding(&|_| None).is_some() {
            self.finding = self.folder.investigate(job.id(), has_timed_out, &|_| None)?;
        }
        Ok(self.finding.is_some())
    }
}
