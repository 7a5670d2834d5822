//! Changed packages, each judged by its own system's order of versions.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::str::FromStr;

use misfire_protocol::PackageSystem;

use super::{Change, Row, differences};
use crate::model::manifest::RunManifest;

/// Those that the probes loaded come first.
pub fn rows(a: &RunManifest, b: &RunManifest) -> Vec<Row> {
    let loaded: BTreeSet<&String> = a.loaded.values().chain(b.loaded.values()).flatten().collect();
    let mut rows = Row::all(differences(&a.packages, &b.packages, String::clone));
    for row in &mut rows {
        row.loaded = loaded.contains(&row.name);
        let versions = row.a.as_ref().zip(row.b.as_ref());
        match versions.and_then(|(a, b)| order(PackageSystem::of_key(&row.name), a, b)) {
            Some(Ordering::Less) => row.change = Change::Upgraded,
            Some(Ordering::Greater) => row.change = Change::Downgraded,
            _ => {}
        }
    }
    rows.sort_by_key(|row| (!row.loaded, row.change));
    rows
}

fn order(system: PackageSystem, a: &str, b: &str) -> Option<Ordering> {
    match system {
        // No system allows such a version, and `deb_version` panics on one.
        _ if !a.is_ascii() || !b.is_ascii() => None,
        PackageSystem::Dpkg => Some(deb_version::compare_versions(a, b)),
        PackageSystem::Rpm => Some(rpm_version::rpm_evr_compare(a, b)),
        PackageSystem::Conda => Some(conda(a)?.cmp(&conda(b)?)),
        PackageSystem::Spack | PackageSystem::Module => Some(conda(a)?.0.cmp(&conda(b)?.0)),
        PackageSystem::Pip => {
            let parse = |text| pep440_rs::Version::from_str(text).ok();
            Some(parse(a)?.cmp(&parse(b)?))
        }
    }
}

/// The version, and the number that ends the build string after it.
fn conda(text: &str) -> Option<(rattler_conda_version::Version, Option<u64>)> {
    let (version, build) = text.split_once(' ').unwrap_or((text, ""));
    Some((version.parse().ok()?, build.rsplit('_').next()?.parse().ok()))
}

#[cfg(test)]
mod tests {
    use super::PackageSystem::*;
    use super::*;

    #[test]
    fn each_system_has_its_own_order() {
        for (system, ascending) in [
            (Dpkg, "1.9-1, 1.10~rc1-1, 1.10-1, 1.10-1+b1, 1.10a-1, 1.10+really1.2-1, 1:0.1"),
            (Rpm, "1.9-1, 1.10~rc1-1, 1.10-2.el9, 1.10-10.el9, 1.10^git1-1, 1.10.1-1, 1:0.1-1"),
            (
                Conda,
                "1.9 h_0, 1.10dev1 h_0, 1.10rc1 h_0, 1.10 z_9, 1.10 a_10, 1.10post1 h_0, 1!0.1 0",
            ),
            (Spack, "4.1.6 zzz, 4.1.10 aaa, 5.0 mmm"),
            (Pip, "1.9, 1.10.dev1, 1.10a1, 1.10rc1, 1.10, 1.10+local, 1.10.post1, 1!0.1"),
        ] {
            for pair in Vec::from_iter(ascending.split(", ")).windows(2) {
                assert_eq!(order(system, pair[0], pair[1]), Some(Ordering::Less), "{pair:?}");
                assert_eq!(order(system, pair[1], pair[0]), Some(Ordering::Greater), "{pair:?}");
            }
        }
    }

    #[test]
    fn what_is_no_version_has_no_order() {
        assert_eq!(order(Dpkg, "é1", "é2"), None);
        assert_eq!(order(Pip, "latest", "1"), None);
        assert_eq!(order(Conda, "", "1"), None);
    }
}
