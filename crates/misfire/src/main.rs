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
    Report(commands::report::Report),
    Repro(commands::repro::Repro),
    Check(commands::check::Check),
    /// Print the run manifest's JSON Schema
    Schema,
}

fn main() -> ExitCode {
    misfire::exit::finish(match Command::parse() {
        Command::List(list) => list.run(),
        Command::Run(run) => run.run(),
        Command::Diff(diff) => diff.run(),
        Command::Report(report) => report.run(),
        Command::Repro(repro) => repro.run(),
        Command::Check(check) => check.run(),
        Command::Schema => commands::schema::run(),
    })
}
