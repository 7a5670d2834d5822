//! Running another architecture's programs under qemu, where a launch costs seconds.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::machine::consent::{self, Remedy};
use crate::model::arch::Arch;

/// How many times longer every deadline is.
pub const SLOWNESS: u32 = 10;

const HANDLERS: &str = "/proc/sys/fs/binfmt_misc";
const REGISTER: &str = "cd /proc/sys/fs; [ -e binfmt_misc/register ] || mount -t binfmt_misc none binfmt_misc; \
    [ -e binfmt_misc/qemu-ARCH ] || grep -h ^: /usr/lib/binfmt.d/qemu-ARCH.conf /usr/lib/binfmt.d/qemu-ARCH-static.conf 2>/dev/null | head -1 >binfmt_misc/register";

fn handler(arch: Arch) -> String {
    fs::read_to_string(Path::new(HANDLERS).join(format!("qemu-{arch}"))).unwrap_or_default()
}

/// Changes when the architecture's emulator is replaced.
pub(crate) fn identity(arch: Arch) -> String {
    let handler = handler(arch);
    let program = handler.lines().find_map(|line| line.strip_prefix("interpreter "));
    let file = program.and_then(|program| fs::metadata(program).ok());
    format!("{:?}", file.map(|file| (file.len(), file.modified().ok())))
}

/// Whether containers can run the architecture's programs. The `F` flag lets a handler into them.
pub fn is_ready(arch: Arch) -> bool {
    let handler = handler(arch);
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
