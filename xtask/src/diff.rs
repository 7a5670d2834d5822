use std::path::PathBuf;

use anyhow::Result;
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use misfire::results::diff::{Format, Style};
use misfire::results::revisions::Revision;
use misfire::util::{files, text};

use crate::github;

/// Compare the platform definitions and snapshots with another commit's
#[derive(clap::Args)]
pub struct Diff {
    /// The earlier commit
    #[arg(long, value_name = "REF")]
    base: String,
    /// The later commit [default: the working tree]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// Write diff.md and diff.html here instead, and exit 0 whatever differs
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    style: Style,
}

impl Diff {
    pub fn run(self) -> Result<Exit> {
        let project = Project::locate();
        let base = Revision::at(&project, &self.base)?;
        let head = match &self.head {
            Some(reference) => Revision::at(&project, reference)?,
            None => Revision::working_tree(&project),
        };
        let (title, diffs) = (format!("{} against {}", base.label, head.label), base.diffs(&head)?);
        if let Some(dir) = &self.out {
            let page = |format| Style { format, all: false }.render(&title, &diffs, &diffs);
            files::write_whole(&dir.join("diff.html"), &page(Format::Html)?)?;
            files::write_whole(&dir.join("diff.md"), &page(Format::Markdown)?)?;
            github::summarise(&page(Format::Markdown)?)?;
            return Ok(Exit::Clean);
        }
        if diffs.is_empty() && self.style.format == Format::Text {
            text::print(&format!("{}: nothing differs\n", text::plain(&title)))?;
        }
        text::print(&self.style.render(&title, &diffs, &diffs)?)?;
        Ok(if diffs.is_empty() { Exit::Clean } else { Exit::Differs })
    }
}
