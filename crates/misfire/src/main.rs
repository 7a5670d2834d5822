mod commands;

use std::process::ExitCode;

use clap::Parser;

/// Makes MPI and GPU libraries fail on purpose, and reports how they differ.
#[derive(Parser)]
#[command(version, after_help = misfire::exit::HELP)]
enum Command {
    List(commands::list::List),
    Run(commands::run::Run),
    Diff(commands::diff::Diff),
    Repro(commands::repro::Repro),
}

fn main() -> ExitCode {
    misfire::exit::finish(match Command::parse() {
        Command::List(list) => list.run(),
        Command::Run(run) => run.run(),
        Command::Diff(diff) => diff.run(),
        Command::Repro(repro) => repro.run(),
    })
}
