use anyhow::Result;
use misfire::exit::Exit;
use misfire::filter::Filter;
use misfire::text;

/// Print one scenario id a line
#[derive(clap::Args)]
pub struct List {
    /// Only the ids that match; `*` also matches `/`
    #[arg(long, value_name = "GLOB")]
    filter: Option<Filter>,
    /// Follow each id with a tab and its description
    #[arg(long, conflicts_with = "script")]
    describe: bool,
    /// Follow each id with the statements that it runs
    #[arg(long)]
    script: bool,
}

impl List {
    pub fn run(self) -> Result<Exit> {
        let scenarios = self.filter.unwrap_or_default().scenarios()?;
        let lines = scenarios.iter().map(|scenario| match (self.describe, self.script) {
            (true, _) => format!("{}\t{}\n", scenario.id, scenario.description),
            (_, true) => {
                format!("{}\n    {}\n", scenario.id, scenario.script.replace('\n', "\n    "))
            }
            _ => format!("{}\n", scenario.id),
        });
        text::print(&lines.collect::<String>())?;
        Ok(Exit::Clean)
    }
}
