//! Shares launches between cases where that is safe, and checks that it was.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use misfire_protocol::{Case, Inventory, Job, NO_GPU, Observation, Outcome};

use crate::job::own;
use crate::launch::launcher::Launcher;

/// Scripts free nothing, and MPICH runs out of communicators at about 2,000.
const LARGEST_BATCH: usize = 128;
const MOST_CORES: usize = 8;
/// A hang that nobody expected has to last this many times longer before it is believed.
const SECOND_OPINION_PATIENCE: u32 = 4;

type Sink<'a> = &'a (dyn Fn(&str, Observation) -> Result<()> + Sync);

pub fn run(launcher: &Launcher, job: &Job, found: &Inventory, report: Sink) -> Result<()> {
    let mut cases = Vec::new();
    for case in &job.cases {
        let lacks_gpu = case.needs_gpu && !found.gpus.contains_key(&case.api);
        match launcher.programs.missing(case.api).or(lacks_gpu.then_some(NO_GPU)) {
            None => cases.push(case),
            Some(reason) => report(&case.id, Observation::of(Outcome::Skipped(reason.into())))?,
        }
    }

    // A shared launch keeps its ranks busy, and MPICH's crawl when they have to share a core.
    // A launch for one case mostly waits for the launcher.
    let (shared, alone) =
        batches(&cases, job.isolate).into_iter().partition(|batch| batch.len() > 1);
    let cores = thread::available_parallelism()?.get().min(MOST_CORES);
    // There is one second host, and an allocation may have room for only one job.
    let cores = if job.stack.is_remote() { 1 } else { cores };
    let most_ranks = cases.iter().map(|case| case.ranks).max().unwrap_or(1);
    run_side_by_side(launcher, shared, (cores / most_ranks).max(1), report)?;
    run_side_by_side(launcher, alone, cores, report)?;

    // One at a time, since their timeouts go by the clock.
    job.programs.iter().try_for_each(|program| {
        report(&program.id, own::run(launcher, program, found).with_context(|| program.id.clone())?)
    })
}

fn run_side_by_side(
    launcher: &Launcher,
    batches: VecDeque<Vec<&Case>>,
    workers: usize,
    report: Sink,
) -> Result<()> {
    let queue = Mutex::new(batches);
    let first_error = Mutex::new(None);
    let work = || {
        let next = || queue.lock().expect("no worker panics").pop_front();
        while let Some(batch) = next() {
            if let Err(error) = run_batch(launcher, &batch, report) {
                first_error.lock().expect("no worker panics").get_or_insert(error);
                return launcher.cancel();
            }
        }
    };

    thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
    first_error.into_inner().expect("no worker panics").map_or(Ok(()), Err)
}

fn batches<'a>(cases: &[&'a Case], isolate: bool) -> VecDeque<Vec<&'a Case>> {
    let shares = |case: &&Case| !isolate && case.is_harmless();
    let (shared, alone): (Vec<&Case>, Vec<&Case>) = cases.iter().copied().partition(shares);
    let shared = shared
        .chunk_by(|a, b| (a.api, a.ranks) == (b.api, b.ranks))
        .flat_map(|run| run.chunks(LARGEST_BATCH));
    shared.chain(alone.chunks(1)).map(<[_]>::to_vec).collect()
}

/// Launches again after each case that ends a launch, until the whole batch has results.
fn run_batch(launcher: &Launcher, mut batch: &[&Case], report: Sink) -> Result<()> {
    while !batch.is_empty() {
        let observations = launcher.run(batch, 1)?;
        let (done, rest) = batch.split_at(observations.len());
        for (position, (case, mut observation)) in done.iter().zip(observations).enumerate() {
            if needs_second_opinion(case, &observation.outcome, position == 0) {
                let first = observation.outcome;
                observation = launcher.run(&[case], SECOND_OPINION_PATIENCE)?.remove(0);
                if observation.outcome != first {
                    eprintln!("{}: {first} at first, but {} alone", case.id, observation.outcome);
                }
            }
            if case.is_mismatch && matches!(observation.outcome, Outcome::Ran(_)) {
                observation.diagnosis = launcher.diagnose(case)?;
            }
            report(&case.id, observation)?;
        }
        batch = rest;
    }
    Ok(())
}

/// Whether an outcome might be the work of an earlier case in the launch, or of impatience.
fn needs_second_opinion(case: &Case, outcome: &Outcome, ran_first: bool) -> bool {
    let line = outcome.to_string();
    if case.expected.contains(&line) {
        return false;
    }
    let set_up_failed = matches!(outcome, Outcome::Skipped(reason) if reason.starts_with("set-up"));
    // A fault that goes unnoticed is where a library's state shows: Open MPI sends from a null
    // buffer without crashing once two ranks have exchanged enough messages.
    let against_intent = case.legal == outcome.errors().next().is_some();
    let ran = matches!(outcome, Outcome::Ran(_));
    let surprising =
        !case.expected.is_empty() || outcome.fatals().next().is_some() || ran && against_intent;
    outcome.hangs() || set_up_failed || surprising && !ran_first
}

#[cfg(test)]
mod tests {
    use misfire_protocol::{Api, Fatal, RankOutcome, Returned, Start};

    use super::*;

    fn case(id: &str, start: Start, expected: &[&str]) -> Case {
        let expected = expected.iter().map(|line| line.to_string()).collect();
        Case {
            id: id.into(),
            api: Api::Mpi,
            script: String::new(),
            start,
            ranks: 2,
            legal: false,
            ranks_race: false,
            needs_gpu: false,
            is_mismatch: false,
            host_fault: None,
            expected,
        }
    }

    fn outcome(name: Option<&str>, fatal: Option<Fatal>) -> Outcome {
        let returns =
            Vec::from_iter(name.map(|name| Returned { name: name.into(), remarks: vec![] }));
        Outcome::Ran(vec![RankOutcome { returns, fatal }])
    }

    #[test]
    fn only_harmless_cases_share_a_launch() {
        let cases = [
            case("a", Start::Shared, &[]),
            case("b", Start::Alone, &[]),
            case("c", Start::Shared, &["0:success 1:hang"]),
            case("d", Start::Shared, &["MPI_ERR_ARG"]),
        ];
        let ids = |isolate| -> Vec<String> {
            let batches = batches(&Vec::from_iter(&cases), isolate);
            batches
                .iter()
                .map(|batch| batch.iter().map(|case| case.id.as_str()).collect())
                .collect()
        };
        assert_eq!(ids(false), ["ad", "b", "c"]);
        assert_eq!(ids(true), ["a", "b", "c", "d"]);
    }

    #[test]
    fn a_changed_result_from_a_shared_launch_is_confirmed_alone() {
        let known = case("a", Start::Shared, &["MPI_ERR_ARG"]);
        assert!(!needs_second_opinion(&known, &outcome(Some("MPI_ERR_ARG"), None), false));
        assert!(needs_second_opinion(&known, &outcome(Some("success"), None), false));
        assert!(!needs_second_opinion(&known, &outcome(Some("success"), None), true));
    }

    #[test]
    fn without_a_baseline_everything_but_the_intended_result_is_confirmed() {
        let new = case("a", Start::Shared, &[]);
        let error = outcome(Some("MPI_ERR_ARG"), None);
        assert!(!needs_second_opinion(&new, &error, false));
        assert!(needs_second_opinion(&new, &outcome(Some("success"), None), false));
        assert!(needs_second_opinion(&new, &outcome(None, Some(Fatal::Abort)), false));
        assert!(needs_second_opinion(&new, &outcome(None, Some(Fatal::Hang)), true));
        assert!(needs_second_opinion(&Case { legal: true, ..new }, &error, false));
    }
}
