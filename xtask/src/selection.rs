//! The options that choose platforms.

use anyhow::{Result, ensure};
use misfire::platform::{Platform, Tier};
use misfire::project::{Project, shown};

#[derive(clap::Args)]
pub struct Selection {
    /// `full` includes the default tier
    #[arg(long, value_enum, default_value_t = Tier::Default)]
    pub tier: Tier,
    /// Only this platform, whatever its tier; can be repeated
    #[arg(long = "platform", value_name = "NAME")]
    pub names: Vec<String>,
    /// The platforms that can use a GPU, with this machine's passed in; each is then `NAME+gpu`
    #[arg(long)]
    pub gpu: bool,
}

impl Selection {
    pub fn platforms(&self, project: &Project) -> Result<Vec<Platform>> {
        let mut platforms: Vec<Platform> = if self.names.is_empty() {
            project.platforms()?.into_iter().filter(|platform| platform.tier <= self.tier).collect()
        } else {
            self.names.iter().map(|name| project.platform(name)).collect::<Result<_>>()?
        };
        if self.gpu {
            platforms.retain(|platform| platform.gpu.is_some() || !self.names.is_empty());
            platforms = platforms.into_iter().map(Platform::with_gpu).collect::<Result<_>>()?;
        }
        platforms.sort_by(|a, b| a.name.cmp(&b.name));
        platforms.dedup_by(|a, b| a.name == b.name);
        ensure!(
            !platforms.is_empty(),
            "{} has no platform in this tier",
            shown(&project.manifests())
        );
        Ok(platforms)
    }
}
