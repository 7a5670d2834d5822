//! Running another architecture's programs under qemu, where a launch costs seconds.

use std::fs;
use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Result, ensure};
use misfire_protocol::{Case, Job};
use serde::Deserialize;

use crate::arch::Arch;
use crate::filter::{Filter, Partition};
use crate::host::consent::{self, Remedy};
pub use crate::manifest::LEFT_OUT;
use crate::platform::Platform;

/// How many times longer every deadline is.
pub const SLOWNESS: u32 = 10;

const HANDLERS: &str = "/proc/sys/fs/binfmt_misc";
const REGISTER: &str = "cd /proc/sys/fs; [ -e binfmt_misc/register ] || mount -t binfmt_misc none binfmt_misc; \
    [ -e binfmt_misc/qemu-ARCH ] || grep -h ^: /usr/lib/binfmt.d/qemu-ARCH.conf /usr/lib/binfmt.d/qemu-ARCH-static.conf 2>/dev/null | head -1 >binfmt_misc/register";

/// Which of a platform's scenarios an emulated run leaves out.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emulation {
    /// Of the scenarios that need a launch to themselves, one in this many is run.
    one_in: Option<NonZeroU32>,
    /// A filter for those that are never run.
    without: Option<Filter>,
}

impl Emulation {
    /// `is_cheap` is for a scenario that needs no launch of its own.
    pub fn leaves_out(&self, id: &str, is_cheap: bool) -> bool {
        let sample = Partition { number: 1, count: self.one_in.map_or(1, NonZeroU32::get) };
        // Salted, or the sample would all be in the first shard.
        !is_cheap && !sample.holds(&format!("emulated {id}"))
            || self.without.as_ref().is_some_and(|without| without.matches(id))
    }
}

/// Takes the cases outside the platform's subset out of `job`, and returns them.
pub fn thin(job: &mut Job, platform: &Platform) -> Vec<Case> {
    let Some(subset) = &platform.emulation else { return Vec::new() };
    let is_out =
        |case: &mut Case| subset.leaves_out(&case.id, case.is_harmless() || case.needs_gpu);
    job.cases.extract_if(.., is_out).collect()
}

/// Whether containers can run the architecture's programs. The `F` flag lets a handler into them.
pub fn is_ready(arch: Arch) -> bool {
    let handler =
        fs::read_to_string(Path::new(HANDLERS).join(format!("qemu-{arch}"))).unwrap_or_default();
    let is_fixed = handler.lines().any(|line| line.starts_with("flags:") && line.contains('F'));
    arch.is_native() || handler.starts_with("enabled") && is_fixed
}

pub fn ensure_ready(arch: Arch, yes: bool, logs: &Path) -> Result<()> {
    if !is_ready(arch) {
        let problem =
            &format!("this host needs qemu, registered with binfmt_misc, to run {arch} programs");
        let (qemu, script) = (&["qemu-user-static"], REGISTER.replace("ARCH", &arch.name));
        consent::install(
            &Remedy { problem, apt: qemu, dnf: qemu, then: Some(&script) },
            yes,
            logs,
        )?;
        ensure!(
            is_ready(arch),
            "{problem}\n{HANDLERS}/qemu-{arch} has to be enabled, with the flag F"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::baseline::Baseline;
    use crate::project::Project;
    use crate::recorded;

    #[test]
    fn each_mpis_subset_has_over_a_thousand_scenarios_and_few_launches_of_their_own() {
        let (project, arch) = (Project::locate(), "aarch64".parse().unwrap());
        for platform in ["openmpi-5", "mpich-4"].map(|name| project.platform(name).unwrap()) {
            let baseline = Baseline::expected(&project, &platform, arch).unwrap();
            let plan = recorded::plan(&project, &platform, Filter::default()).unwrap();
            let mut job = plan.job(&baseline, false).unwrap();
            assert!(thin(&mut job, &platform).len() > 100);
            let alone = job.cases.iter().filter(|case| !case.is_harmless()).count();
            assert!(
                job.cases.len() > 1000 && (10..100).contains(&alone),
                "{alone} of {}",
                job.cases.len()
            );
        }
    }
}
