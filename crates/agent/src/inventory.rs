//! Finds out what is about to be tested.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::fs;

use anyhow::{Context, Result};
use misfire_protocol::{Api, Inventory};

use crate::launch::Launcher;

pub fn take(launcher: &Launcher, apis: &[Api]) -> Result<Inventory> {
    let (mut libraries, mut gpus) = (BTreeMap::new(), BTreeMap::new());
    for &api in apis.iter().filter(|api| launcher.programs.missing(**api).is_none()) {
        let found = launcher.identify(api).with_context(|| format!("{api} does not start"))?;
        libraries.extend(found.libraries);
        gpus.extend(found.gpu.map(|model| (api, model)));
    }
    let status = fs::read("/var/lib/dpkg/status").unwrap_or_default();
    let packages = dpkg_packages(&String::from_utf8_lossy(&status));
    Ok(Inventory { arch: ARCH.to_owned(), packages, libraries, gpus })
}

fn dpkg_packages(status: &str) -> BTreeMap<String, String> {
    let installed = |stanza: &str| {
        let field = |name: &str| stanza.lines().find_map(|line| line.strip_prefix(name));
        field("Status: ")?.ends_with(" installed").then_some(())?;
        Some((field("Package: ")?.to_owned(), field("Version: ")?.to_owned()))
    };
    status.split("\n\n").filter_map(installed).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn removed_packages_are_not_listed() {
        let status = "Package: a\nStatus: install ok installed\nVersion: 1:2-3\n\n\
                      Package: b\nStatus: deinstall ok config-files\nVersion: 4\n\n";
        assert_eq!(Vec::from_iter(super::dpkg_packages(status)), [("a".into(), "1:2-3".into())]);
    }
}
