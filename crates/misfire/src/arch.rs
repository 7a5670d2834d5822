//! CPU architectures and their names.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch {
    /// As Rust and `uname` spell it.
    pub name: &'static str,
    /// As Debian and container engines spell it.
    pub debian: &'static str,
}

pub const ARCHES: [Arch; 2] =
    [Arch { name: "x86_64", debian: "amd64" }, Arch { name: "aarch64", debian: "arm64" }];

impl Arch {
    pub fn is_native(self) -> bool {
        self.name == std::env::consts::ARCH
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = ARCHES.into_iter().find(|arch| arch.name == text || arch.debian == text);
        known.ok_or_else(|| format!("expected {}", ARCHES.map(|arch| arch.name).join(" or ")))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
