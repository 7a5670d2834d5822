//! How the host reaches packages, which an image build has to borrow.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use super::process;

pub const MIRROR_VARIABLE: &str = "MISFIRE_DEBIAN_MIRROR";

const DEBIAN_SUITES: [&str; 9] = [
    "bullseye",
    "bookworm",
    "trixie",
    "forky",
    "oldstable",
    "stable",
    "testing",
    "unstable",
    "sid",
];

/// The proxy variables that are set. Engines keep these names out of an image and its history.
pub fn proxy_variables() -> Vec<String> {
    let names = ["http_proxy", "https_proxy", "no_proxy"].into_iter();
    let both_cases = names.flat_map(|name| [name.to_owned(), name.to_uppercase()]);
    both_cases.filter(|name| env::var_os(name).is_some()).collect()
}

/// How the host's apt reaches its mirror, in apt's own syntax: through which proxies, and whether
/// it accepts an old copy of the archive, as air-gapped sites often have to.
pub fn apt_access() -> String {
    let mut dump = Command::new("apt-config");
    dump.args([
        "dump",
        "--no-empty",
        "Acquire::http::Proxy",
        "Acquire::https::Proxy",
        "Acquire::Check-Valid-Until",
    ]);
    process::output(&mut dump).unwrap_or_default() + "\n"
}

pub fn ca_bundle() -> Option<PathBuf> {
    let usual = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
    let chosen = env::var_os("SSL_CERT_FILE").map(PathBuf::from);
    chosen.into_iter().chain(usual.map(PathBuf::from)).find(|path| path.is_file())
}

pub fn chosen_mirror() -> Option<String> {
    env::var(MIRROR_VARIABLE).ok().filter(|mirror| !mirror.is_empty())
}

/// The Debian mirror that the host's own apt uses.
pub fn host_mirror() -> Option<String> {
    mirror_in(&process::output(Command::new("apt-get").args(["update", "--print-uris"])).ok()?)
}

fn mirror_in(uris: &str) -> Option<String> {
    let mirror = |line: &str| {
        let (mirror, rest) = line.split('\'').nth(1)?.split_once("/dists/")?;
        let (suite, index) = rest.split_once('/')?;
        let is_debian = DEBIAN_SUITES.contains(&suite) && index.starts_with("main/");
        (is_debian && mirror.starts_with("http")).then(|| mirror.to_owned())
    };
    // Other vendors' repositories use Debian's suite names too, but rarely its folder name.
    let mirrors: Vec<String> = uris.lines().filter_map(mirror).collect();
    mirrors.iter().find(|mirror| mirror.ends_with("/debian")).or(mirrors.first()).cloned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_mirror_is_debians_own_archive_and_not_a_vendors() {
        let uris = "'https://vendor.example/linux/debian/dists/bookworm/stable/binary-amd64/Packages.xz' x 0\n\
                    'https://other.example/apt/dists/stable/main/binary-amd64/Packages.xz' x 0\n\
                    'http://m.example/debian-security/dists/bookworm-security/main/binary-all/Packages.xz' x 0\n\
                    'http://m.example/debian/dists/bookworm/main/binary-amd64/Packages.xz' x 0";
        assert_eq!(super::mirror_in(uris).unwrap(), "http://m.example/debian");
        assert_eq!(super::mirror_in("'http://m.example/ubuntu/dists/noble/main/x' x 0"), None);
    }
}
