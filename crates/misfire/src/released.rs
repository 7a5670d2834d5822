//! The paths of the first release, which programs may still use.
#![allow(missing_docs)]

pub use crate::build::{engine, image, kit, setup, toolchain};
pub use crate::execute::{container, plan};
pub use crate::inputs::{config, known_bugs, platform, unstable};
pub use crate::machine::{exit, git, progress};
pub use crate::model::{arch, filter, manifest};
pub use crate::results::{changes, comparison, diff, imports, report, repro, revisions, summary};
pub use crate::util::{files, text};
pub use crate::workflow::{bless, check, ci, selection, verify};

pub mod baseline {
    pub use crate::inputs::baseline::*;
    pub use crate::model::manifest::UNSTABLE;
}

pub mod emulation {
    pub use crate::build::emulation::*;
    pub use crate::inputs::platform::{Emulation, thin};
    pub use crate::model::manifest::LEFT_OUT;
}

pub mod gpu {
    pub use crate::build::devices::options;
    pub use crate::model::gpu::*;
}

pub mod host {
    pub use crate::machine::{consent, interrupt, network, process, system};

    pub mod owner {
        pub use crate::build::leftovers::*;
        pub use crate::machine::owner::*;
    }
}

pub mod project {
    pub use super::sources::{cache, checkout};
    pub use crate::inputs::project::*;
    pub use crate::util::files::shown;
}

pub mod recorded {
    pub use crate::inputs::named::baseline_named;
    pub use crate::workflow::latest::{LatestRun as Recorded, plan};
}

pub mod run {
    pub use crate::build::setup::Setup;
    pub use crate::execute::runner::*;
}

pub mod sources {
    pub use crate::machine::cache::folder as cache;
    pub use crate::machine::sources::*;
}
