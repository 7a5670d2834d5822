mod bench;
mod bless;
mod ci;
mod diff;
mod dist;
mod examples;
mod lint;
mod nextest;
mod selection;
mod test;
mod verify;
mod workbench;

use std::process::ExitCode;

use clap::Parser;

/// This repository's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask", after_help = misfire::exit::HELP)]
enum Command {
    Ci(ci::Ci),
    Verify(verify::Verify),
    Bless(bless::Bless),
    Diff(diff::Diff),
    Test(test::Test),
    Lint(lint::Lint),
    Bench(bench::Bench),
    Dist(dist::Dist),
}

fn main() -> ExitCode {
    misfire::exit::finish(match Command::parse() {
        Command::Ci(ci) => ci.run(),
        Command::Verify(verify) => verify.run(),
        Command::Bless(bless) => bless.run(),
        Command::Diff(diff) => diff.run(),
        Command::Test(test) => test.run(),
        Command::Lint(lint) => lint.run(),
        Command::Bench(bench) => bench.run(),
        Command::Dist(dist) => dist.run(),
    })
}
