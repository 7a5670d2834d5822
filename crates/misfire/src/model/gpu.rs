//! Whose GPU a platform can use.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Ends the name of a platform that is run with its GPU, whose results are a baseline of their own.
pub const SUFFIX: &str = "+gpu";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    pub const ALL: [Vendor; 2] = [Vendor::Nvidia, Vendor::Amd];

    /// Exists once the vendor's kernel driver is loaded.
    pub(crate) fn control_node(self, dev: &Path) -> PathBuf {
        dev.join(if self == Vendor::Nvidia { "nvidiactl" } else { "kfd" })
    }
}
