//! The folder through which ranks report and are given orders.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use misfire_protocol::check::{FAILURE_FILE, HALT, ORDER_FILE, REPORT, STATUS_EXTENSION, Status};

use crate::{Finding, Job, Locate};

/// How long late ranks get to reach a collective that others already disagree on.
const ARRIVAL_GRACE: Duration = Duration::from_millis(1500);
const HALT_GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

pub struct Folder(PathBuf);

impl Folder {
    pub fn prepare(dir: &Path) -> Result<Self> {
        let folder = Folder(dir.to_owned());
        folder.order("").map(|()| folder)
    }

    fn order(&self, order: &str) -> Result<()> {
        fs::write(self.0.join(ORDER_FILE), order)
            .with_context(|| format!("could not write in {}", self.0.display()))
    }

    /// Ends the ranks that are still there.
    pub fn dismiss(&self) -> Result<()> {
        Ok(fs::remove_file(self.0.join(ORDER_FILE))?)
    }

    /// One for each `MPI_COMM_WORLD` that has started. A failure of the checker is an error.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        if let Ok(reason) = fs::read_to_string(self.0.join(FAILURE_FILE)) {
            bail!("the checker could not go on: {reason}");
        }
        let mut statuses: Vec<Status> = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == STATUS_EXTENSION) {
                statuses.push(
                    serde_json::from_slice(&fs::read(&path)?)
                        .context("a rank's status is damaged")?,
                );
            }
        }
        statuses.sort_by_key(|status| (status.job, status.rank));
        Ok(statuses.chunk_by(|a, b| a.job == b.job).map(|ranks| Job::new(ranks.to_vec())).collect())
    }

    /// Gets the fullest account of job `id`, after which it cannot go on. It has a finding already,
    /// or `has_timed_out`; if it has neither by now, there is none.
    pub fn investigate(
        &self,
        id: u64,
        has_timed_out: bool,
        locate: Locate,
    ) -> Result<Option<Finding>> {
        let mut last_seen = None;
        for (order, grace) in [(REPORT, ARRIVAL_GRACE), (HALT, HALT_GRACE)] {
            self.order(order)?;
            let start = Instant::now();
            while start.elapsed() < grace {
                thread::sleep(POLL);
                let Some(job) = self.jobs()?.into_iter().find(|job| job.id() == id) else {
                    return Ok(None);
                };
                let is_ready =
                    if order == HALT { job.is_halted() } else { !job.awaits_latecomers() };
                if last_seen.insert(job).is_fully_located()
                    && is_ready
                    && !has_timed_out
                    && order == REPORT
                {
                    return Ok(last_seen.and_then(|job| job.finding(locate)));
                } else if is_ready {
                    break;
                }
            }
        }
        Ok(last_seen.and_then(|job| {
            job.finding(locate).or_else(|| has_timed_out.then(|| job.hang(locate)))
        }))
    }
}
