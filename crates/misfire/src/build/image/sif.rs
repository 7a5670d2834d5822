//! The same recipes, as Apptainer's definition files.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;

use super::Images;
use crate::build::apptainer;
use crate::machine::owner;
use crate::machine::process::{Log, SLOW};

const STACK: &str = r#"Bootstrap: localimage
From: base.sif
%setup
mkdir "$APPTAINER_ROOTFS/build-inputs"
tar -c --exclude=base.sif . | tar -x --no-same-owner -C "$APPTAINER_ROOTFS/build-inputs"
%post
sh /build-inputs/install.sh /build-inputs
rm -r /build-inputs
%environment
export PATH=/opt/stack/bin:$PATH
"#;
const UNPACK: &str = r#"Bootstrap: scratch
%setup
tar -x -p -f rootfs.tar -C "$APPTAINER_ROOTFS"
%post
"#;
/// Several times faster than the default, for files that never leave this machine.
const COMPRESSION: &str = "--mksquashfs-args=-Xcompression-level 1";

impl Images<'_> {
    pub(super) fn stack_as_sif(
        &self,
        name: &str,
        tag: &str,
        base: &str,
        inputs: &Path,
    ) -> Result<()> {
        fs::hard_link(apptainer::file(base)?, inputs.join("base.sif"))?;
        self.step(name, |log, bar| self.define(tag, STACK, inputs, SLOW, log, bar))
    }

    pub(super) fn pull_as_sif(
        &self,
        source: &str,
        tag: &str,
        deadline: Duration,
        log: &Log,
        bar: &ProgressBar,
    ) -> Result<()> {
        let definition = format!("Bootstrap: docker\nFrom: {source}\n");
        self.define(tag, &definition, owner::scratch()?.path(), deadline, log, bar)
    }

    /// Runs the Dockerfile's one command in the `rootfs.tar` that `dir` holds.
    pub(super) fn finish_as_sif(
        &self,
        dockerfile: &str,
        tag: &str,
        dir: &Path,
        log: &Log,
        bar: &ProgressBar,
    ) -> Result<()> {
        let (_, rest) = dockerfile.split_once("\nRUN ").expect("it has a command");
        let (command, _) = rest.split_once("\nCMD ").expect("that is its last step");
        self.define(tag, &format!("{UNPACK}{command}\n"), dir, SLOW, log, bar)
    }

    /// The file appears whole.
    fn define(
        &self,
        tag: &str,
        definition: &str,
        dir: &Path,
        deadline: Duration,
        log: &Log,
        bar: &ProgressBar,
    ) -> Result<()> {
        let (staging, file) = (owner::scratch()?, apptainer::file(tag)?);
        let [recipe, draft] = ["image.def", "image.sif"].map(|name| staging.path().join(name));
        fs::write(&recipe, definition)?;
        let mut build = self.engine.command(&["build", COMPRESSION]);
        log.run(build.arg(&draft).arg(recipe).current_dir(dir), deadline, bar)?;
        fs::create_dir_all(file.with_file_name(""))?;
        Ok(fs::rename(draft, file)?)
    }
}
