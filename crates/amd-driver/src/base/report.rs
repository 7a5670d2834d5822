//! Tells the agent, through the rank's event file, where the model falls short of a GPU.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::{env, panic, process};

use misfire_protocol::{Event, LAUNCH_DIR_VARIABLE, LaunchFiles, RANK_VARIABLE, Shortfall};

/// A program may launch one kernel a million times.
#[derive(Default)]
pub struct Shortfalls(BTreeSet<Shortfall>);

impl Shortfalls {
    pub fn add(&mut self, shortfall: Shortfall) {
        if self.0.insert(shortfall.clone()) {
            let _stderr_may_be_closed = writeln!(io::stderr(), "misfire: {shortfall}");
            send(&Event::Shortfall(shortfall));
        }
    }

    pub fn lacks(&mut self, what: String) {
        self.add(Shortfall::Lacks(what));
    }

    /// Says whether there were any. Each script is told afresh.
    pub fn forget(&mut self) -> bool {
        !std::mem::take(&mut self.0).is_empty()
    }

    #[cfg(test)]
    pub fn told(&self) -> Vec<String> {
        self.0.iter().map(ToString::to_string).collect()
    }
}

/// A fault of the model must not pass for a crash of the library.
pub fn panics_as_faults() {
    panic::set_hook(Box::new(|panic| {
        send(&Event::Fault(format!("the simulated driver {panic}")));
        process::abort()
    }));
}

fn send(event: &Event) {
    let rank = env::var(RANK_VARIABLE).ok().and_then(|rank| rank.parse().ok());
    let Some((dir, rank)) = env::var_os(LAUNCH_DIR_VARIABLE).zip(rank) else { return };
    let line = serde_json::to_string(event).expect("events are plain data") + "\n";
    let file = File::options().append(true).open(LaunchFiles(dir.into()).events(rank));
    // To run on unreported would be to pass for a GPU.
    if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        eprintln!("misfire: the simulated driver cannot report: {error}");
        process::abort();
    }
}
