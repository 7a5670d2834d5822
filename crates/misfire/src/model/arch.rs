//! CPU architectures, which are data in `manifests/arches.toml`.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    pub name: String,
    pub debian: String,
    pub oci: String,
    pub rust: String,
    pub runner: String,
    pub qemu_cpu: Option<String>,
    like: Option<String>,
}

#[derive(Deserialize)]
struct File {
    arch: Vec<Names>,
}

static FILE: LazyLock<File> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../manifests/arches.toml")).expect("a test reads it")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arch(&'static Names);

impl Arch {
    pub fn all() -> impl Iterator<Item = Arch> {
        FILE.arch.iter().map(Arch)
    }

    /// The one that every other's baselines start from.
    pub fn first() -> Arch {
        Arch(&FILE.arch[0])
    }

    pub fn native() -> Arch {
        Self::all().find(|arch| arch.is_native()).unwrap_or_else(Self::first)
    }

    pub fn is_native(self) -> bool {
        self.name == std::env::consts::ARCH
    }

    pub fn like(self) -> Option<Arch> {
        self.like.as_ref()?.parse().ok()
    }
}

impl Deref for Arch {
    type Target = Names;

    fn deref(&self) -> &Names {
        self.0
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = || Vec::from_iter(Self::all().map(|arch| arch.to_string())).join(" or ");
        let known = Self::all().find(|arch| arch.name == text || arch.debian == text);
        known.ok_or_else(|| format!("expected {}", names()))
    }
}

impl<'de> Deserialize<'de> for Arch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl serde::Serialize for Arch {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name.serialize(serializer)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_name_one_architecture_and_each_like_exists() {
        assert_eq!("arm64".parse::<Arch>().unwrap().name, "aarch64");
        assert_eq!("amd64".parse(), Ok(Arch::first()));
        assert!(Arch::all().all(|arch| arch.like.is_some() == arch.like().is_some()));
    }
}
