//! Starts one set of ranks, watches it until it gets no further, and removes it.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use misfire_protocol::{
    Api, Case, LAUNCH_DIR_VARIABLE, LaunchFiles, Observation, RankDetail, Start, Task,
};
use rustix::process::Pid;

use crate::checker::Checker;
use crate::classify::classify;
use crate::processes;
use crate::programs::Programs;
use crate::stall::{Meter, Patience};
use crate::trace::Trace;

const MPI_PATIENCE: Patience =
    Patience { running: Duration::from_millis(200), idle: Duration::from_secs(3) };
/// A rank that has finished its script yields while it waits, and only has to keep messages moving.
const MEETING_PATIENCE: Patience = Patience { idle: Duration::from_millis(300), ..MPI_PATIENCE };
const DEVICE_PATIENCE: Patience =
    Patience { running: Duration::from_secs(5), idle: Duration::from_secs(3) };
/// A process sleeps while its driver wakes the card and loads code onto it.
const GPU_SLOWNESS: u32 = 8;
/// The checker, and not a stalled rank, decides when its launch is over.
const CHECKER_SLOWNESS: u32 = 50;
const START_UP_PATIENCE: Patience =
    Patience { running: Duration::from_secs(30), idle: Duration::from_secs(60) };
/// Launchers take up to a second or two to end a job after one of its ranks has died.
const PATIENCE_AFTER_A_DEATH: Patience =
    Patience { running: Duration::from_secs(3), idle: Duration::from_secs(6) };
/// Silence this long that patience cannot explain is a fault of the machine.
const SILENCE_DEADLINE: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(2);
const SAMPLE: Duration = Duration::from_millis(20);
const OUTPUT_KEPT: i64 = 2000;

pub struct Launcher {
    pub programs: Programs,
    launches: AtomicUsize,
    cancelled: AtomicBool,
}

impl Launcher {
    pub fn new(programs: Programs) -> Self {
        Launcher { programs, launches: AtomicUsize::new(0), cancelled: AtomicBool::new(false) }
    }

    pub fn launches(&self) -> usize {
        self.launches.load(Relaxed)
    }

    /// Makes every launch, running or yet to come, clean up and fail.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Loads the API's libraries in processes of their own, so that asking changes no scenario.
    pub fn identify(&self, api: Api) -> Result<Trace> {
        let task = Task { api, identify: true, initialise: true, scripts: Vec::new() };
        Ok(self.launch(&task, 1, None)?.0.swap_remove(0))
    }

    /// Runs `cases` in one launch. Only the first is sure to have a result: the launch stops at
    /// the first case that a rank does not survive.
    pub fn run(&self, cases: &[&Case], patience_factor: u32) -> Result<Vec<Observation>> {
        let task = Task {
            api: cases[0].api,
            identify: false,
            initialise: cases[0].start != Start::Uninitialised,
            scripts: cases.iter().map(|case| case.script.clone()).collect(),
        };
        let start = Instant::now();
        let slowness = if cases[0].needs_gpu { GPU_SLOWNESS } else { 1 };
        let (traces, outputs) = self.launch(&task, patience_factor * slowness, None)?;
        let completed = traces.iter().map(Trace::scripts_met).min().unwrap_or_default();
        let count = cases.len().min(completed + 1);
        eprintln!("{:5} ms for {count:3} from {}", start.elapsed().as_millis(), cases[0].id);
        let observe = |index: usize| {
            let detail = |(trace, output): (&Trace, &String)| RankDetail {
                messages: trace.scripts.get(index).map(|s| s.messages.clone()).unwrap_or_default(),
                output: if index == completed { output.clone() } else { String::new() },
            };
            let outcome = classify(&traces, index).with_context(|| cases[index].id.clone())?;
            Ok(Observation {
                outcome: if cases[index].ranks_race { outcome.job_wide() } else { outcome },
                details: traces.iter().zip(&outputs).map(detail).collect(),
                diagnosis: None,
            })
        };
        (0..count).map(observe).collect()
    }

    /// What the collective checker finds in `case`.
    pub fn diagnose(&self, case: &Case) -> Result<Option<String>> {
        let scripts = vec![case.script.clone()];
        let task = Task { api: case.api, identify: false, initialise: true, scripts };
        let mut checker = Checker::new()?;
        let launched = self.launch(&task, CHECKER_SLOWNESS, Some(&mut checker));
        launched.with_context(|| format!("{} under the checker", case.id))?;
        Ok(checker.finding.map(|finding| finding.to_string()))
    }

    /// Returns each rank's trace and the end of its output.
    fn launch(
        &self,
        task: &Task,
        patience_factor: u32,
        mut checker: Option<&mut Checker>,
    ) -> Result<(Vec<Trace>, Vec<String>)> {
        self.launches.fetch_add(1, Relaxed);
        let dir = tempfile::Builder::new().prefix("misfire-").tempdir()?;
        let files = LaunchFiles(dir.path().to_owned());
        fs::write(files.task(), serde_json::to_vec(task)?)?;
        let task_lock = File::open(files.task())?;
        task_lock.lock()?;

        let (mut command, rank_count) = self.programs.command(task, dir.path());
        let mut ranks = Vec::new();
        for rank in 0..rank_count {
            ranks.push(Rank::new(File::create_new(files.events(rank))?));
        }
        let launcher_output = dir.path().join("launcher.output");
        let output = File::create(&launcher_output)?;
        let leader = command
            .current_dir(&dir)
            .env(LAUNCH_DIR_VARIABLE, dir.path())
            .env("TMPDIR", dir.path())
            // A kernel that an earlier scenario compiled must not stand in for this one's.
            .env("XDG_CACHE_HOME", dir.path())
            .envs(checker.iter().flat_map(|checker| checker.environment.clone()))
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .process_group(0)
            .spawn()
            .with_context(|| format!("could not start {}", command.get_program().display()))?;
        let leader = Pid::from_child(&leader);

        let mut is_diagnosed =
            || checker.as_mut().map_or(Ok(false), |checker| checker.has_finding());
        let watched = self.watch(&mut ranks, leader, task, patience_factor, &mut is_diagnosed);
        if task.identify {
            let trace = &mut ranks[0].trace;
            trace.shared_objects = trace.pid.map(processes::shared_objects).unwrap_or_default();
        }
        processes::end_launch(dir.path(), leader)?;
        remove_shared_memory(&files, &ranks);

        let outputs: Vec<String> = (0..rank_count).map(|rank| tail(&files.output(rank))).collect();
        if let Err(error) = watched {
            bail!("{error:#}\n{}{}", outputs.concat(), tail(&launcher_output).trim_end());
        }
        Ok((ranks.into_iter().map(|rank| rank.trace).collect(), outputs))
    }

    /// Returns when every rank is finished, dead or stalled, or when there is no need to go on.
    fn watch(
        &self,
        ranks: &mut [Rank],
        leader: Pid,
        task: &Task,
        factor: u32,
        is_over: &mut dyn FnMut() -> Result<bool>,
    ) -> Result<()> {
        let usual = if task.api == Api::Mpi { MPI_PATIENCE } else { DEVICE_PATIENCE }.times(factor);
        let (mut last_event, mut last_sample) = (Instant::now(), Instant::now());
        loop {
            ensure!(!self.cancelled.load(Relaxed), "cancelled");
            ensure!(last_event.elapsed() < SILENCE_DEADLINE, "the ranks get no time to run");
            // Asked before reading, so that a launcher's last words are not missed.
            let launcher_alive = processes::is_alive(leader);
            if read_events(ranks)? {
                last_event = Instant::now();
            }

            let starting = ranks.iter().any(|rank| !rank.trace.ready);
            let failed_to_start = |rank: &Rank| {
                !rank.trace.ready
                    && (rank.trace.death.is_some() || rank.trace.pid.is_none() && !launcher_alive)
            };
            ensure!(!ranks.iter().any(failed_to_start), "a rank ended before it was ready");

            if last_sample.elapsed() >= SAMPLE {
                let any_dead = ranks.iter().any(|rank| rank.trace.death.is_some());
                for rank in ranks.iter_mut() {
                    let patience = match rank.trace.dismissed {
                        _ if starting => START_UP_PATIENCE,
                        false if any_dead => PATIENCE_AFTER_A_DEATH,
                        _ if rank.trace.is_meeting() => MEETING_PATIENCE.times(factor),
                        _ => usual,
                    };
                    rank.sample(last_sample.elapsed(), patience);
                }
                if !starting && is_over()? {
                    return Ok(());
                }
                last_sample = Instant::now();
            }
            if settled(ranks, task.scripts.len()) {
                ensure!(!starting, "the ranks hung while starting");
                return Ok(());
            }
            thread::sleep(POLL);
        }
    }
}

struct Rank {
    events: File,
    trace: Trace,
    meter: Meter,
}

impl Rank {
    fn new(events: File) -> Self {
        Rank { events, trace: Trace::default(), meter: Meter::default() }
    }

    fn sample(&mut self, elapsed: Duration, patience: Patience) {
        if let Some(usage) = self.trace.pid.and_then(processes::usage) {
            self.meter.sample(usage, elapsed, patience);
        }
    }
}

/// Whether there were any. Progress on one rank may be what another is waiting for.
fn read_events(ranks: &mut [Rank]) -> Result<bool> {
    let mut any = false;
    for rank in ranks.iter_mut() {
        let mut bytes = Vec::new();
        any |= rank.events.read_to_end(&mut bytes)? > 0;
        rank.trace.extend(&bytes)?;
    }
    if any {
        ranks.iter_mut().for_each(|rank| rank.meter = Meter::default());
    }
    Ok(any)
}

fn settled(ranks: &[Rank], script_count: usize) -> bool {
    let in_script = |trace: &Trace| trace.scripts.last().is_none_or(|script| !script.ended);
    let died_in_script =
        ranks.iter().any(|rank| rank.trace.death.is_some() && in_script(&rank.trace));
    ranks.iter().all(|Rank { trace, meter, .. }| {
        let finished = trace.ready && trace.scripts_met() == script_count;
        let waits_for_the_dead = died_in_script && trace.is_meeting();
        finished || waits_for_the_dead || trace.death.is_some() || meter.stalled()
    })
}

/// Killed ranks leave what they mapped at start-up, and semaphores named after their files.
fn remove_shared_memory(files: &LaunchFiles, ranks: &[Rank]) {
    let all = fs::read_dir("/dev/shm").into_iter().flatten().flatten().map(|entry| entry.path());
    let named_after_launch = all.filter(|path| path.to_string_lossy().contains(&files.name()));
    let mapped = ranks.iter().flat_map(|rank| rank.trace.shared_memory.clone());
    for file in named_after_launch.chain(mapped) {
        let _already_gone = fs::remove_file(file);
    }
}

fn tail(path: &Path) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(path) {
        let _shorter_than_that = file.seek(SeekFrom::End(-OUTPUT_KEPT));
        let _best_effort = file.take(OUTPUT_KEPT as u64).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
