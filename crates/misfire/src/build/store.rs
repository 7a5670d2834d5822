//! The images that an engine has. Docker and Podman keep their own, and Apptainer's are files.

use std::fs;

use anyhow::Result;

use crate::build::apptainer;
use crate::build::engine::{Engine, Kind, REPOSITORY};
use crate::machine::process;
use crate::model::arch::Arch;
use crate::util::files;

impl Engine {
    pub fn has_image(&self, image: &str) -> bool {
        if self.kind == Kind::Apptainer {
            return apptainer::file(image).is_ok_and(|file| file.is_file());
        }
        process::output(&mut self.command(&["image", "inspect", "--", image])).is_ok()
    }

    /// Whether the image is here, and for this architecture.
    pub fn has_image_for(&self, image: &str, arch: Arch) -> bool {
        let mut inspect =
            self.command(&["image", "inspect", "--format={{.Os}}/{{.Architecture}}", "--", image]);
        process::output(&mut inspect).is_ok_and(|platform| arch.oci.starts_with(&platform))
    }

    /// Whether it has a digest. Apptainer also runs folders and addresses, which have none.
    pub fn can_identify(&self, image: &str) -> bool {
        self.kind != Kind::Apptainer || self.has_image(image)
    }

    pub fn digest(&self, image: &str) -> Result<String> {
        if self.kind == Kind::Apptainer {
            return apptainer::digest(image);
        }
        let mut inspect = self.command(&["image", "inspect", "--format={{.Id}}", "--", image]);
        // Podman leaves the algorithm out.
        Ok(format!("sha256:{}", process::output(&mut inspect)?.trim_start_matches("sha256:")))
    }

    pub(crate) fn tag(&self, image: &str, tag: &str) -> Result<()> {
        match self.kind {
            Kind::Apptainer => Ok(fs::hard_link(apptainer::file(image)?, apptainer::file(tag)?)?),
            _ => process::output(&mut self.command(&["tag", "--", image, tag])).map(drop),
        }
    }

    pub fn remove_image(&self, image: &str) -> Result<()> {
        match self.kind {
            Kind::Apptainer => files::remove(&apptainer::file(image)?),
            _ => process::output(&mut self.command(&["rmi", image])).map(drop),
        }
    }
}

/// The names of the images that misfire has built.
pub fn built(engine: &Engine) -> Result<Vec<String>> {
    if engine.kind == Kind::Apptainer {
        return apptainer::images();
    }
    let all =
        process::output(&mut engine.command(&["images", "--format={{.Repository}}:{{.Tag}}"]))?;
    Ok(all.lines().filter(|image| image.starts_with(REPOSITORY)).map(str::to_owned).collect())
}
