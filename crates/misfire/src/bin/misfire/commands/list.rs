use anyhow::Result;
use misfire::inputs::config::Config;
use misfire::inputs::project::Project;
use misfire::inputs::scripts::Folders;
use misfire::machine::exit::Exit;
use misfire::model::filter::Filter;
use misfire::util::text;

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
    #[command(flatten)]
    scripts: Folders,
}

impl List {
    pub fn run(self) -> Result<Exit> {
        let (filter, project) = (self.filter.unwrap_or_default(), Project::of_user()?);
        let (config, catalog) = (Config::load(&project)?, project.catalog_with(&self.scripts)?);
        let own = Vec::from_iter(config.scenarios.iter().filter(|own| filter.matches(&own.id())));
        let scenarios = filter
            .among(catalog.scenarios())
            .or_else(|error| if own.is_empty() { Err(error) } else { Ok(Vec::new()) })?;
        let built_in = scenarios.iter().map(|scenario| {
            let mark = if scenario.is_fortran { "!" } else { "//" };
            let settings = scenario
                .settings
                .iter()
                .map(|(name, value)| format!("{mark} setting: {name}={value}\n"));
            (
                scenario.id.clone(),
                &*scenario.description,
                String::from_iter(settings) + &scenario.script,
            )
        });
        let all = built_in.chain(
            own.iter()
                .map(|own| (own.id(), "a program from misfire.toml", own.run.trim().to_owned())),
        );
        let lines = all.map(|(id, description, script)| match (self.describe, self.script) {
            (true, _) => format!("{id}\t{}\n", text::plain(description)),
            (_, true) => format!(
                "{id}\n{}",
                String::from_iter(
                    script.lines().map(|line| format!("    {}\n", text::plain(line)))
                )
            ),
            _ => format!("{id}\n"),
        });
        text::print(&lines.collect::<String>())?;
        Ok(Exit::Clean)
    }
}
