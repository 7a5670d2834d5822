use std::fs::{self, File};

use anyhow::Result;
use misfire::build::engine::Engine;
use misfire::build::image::Images;
use misfire::build::setup::Setup;
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use misfire::util::text;

use crate::workbench;

/// Print the tag of an image, which is built unless it exists
#[derive(clap::Args)]
pub struct Image {
    /// A platform, or one of the tests' own images, such as `test-applications`
    name: String,
    #[command(flatten)]
    setup: Setup,
}

impl Image {
    pub fn run(self, project: &Project) -> Result<Exit> {
        let (setup, logs) = (&self.setup, &project.logs(self.setup.arch));
        let tag = if let Some(workbench) = workbench::ALL.iter().find(|it| it.name == self.name) {
            let _turn = self.take_turn(project)?;
            workbench.image(setup, logs)?
        } else {
            let platform = project.platform(&self.name)?;
            let _turn = self.take_turn(project)?;
            let images =
                Images { engine: &Engine::find(setup.means.engine)?, arch: setup.arch, logs };
            images.of_platform(&platform, setup.means.rebuild)?
        };
        text::print(&format!("{tag}\n"))?;
        Ok(Exit::Clean)
    }

    /// Two tests may ask for one image at once.
    fn take_turn(&self, project: &Project) -> Result<File> {
        let logs = project.logs(self.setup.arch);
        fs::create_dir_all(&logs)?;
        let file = File::create(logs.join(format!("{}.build.lock", self.name)))?;
        file.lock()?;
        Ok(file)
    }
}
