//! The findings that a user has chosen not to hear of.

use std::path::Path;

use globset::{Glob, GlobMatcher};
use misfire_protocol::check::Kind;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::Locator;
use crate::remark::{Deed, Remark};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allowances {
    #[serde(default)]
    pub allow: Vec<Allowance>,
}

/// Every field that is given has to match.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Fields")]
pub struct Allowance(Fields);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    kind: Option<Kind>,
    library: Option<Pattern>,
    function: Option<Pattern>,
    file: Option<Pattern>,
}

#[derive(Clone, Debug)]
struct Pattern(GlobMatcher);

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let glob = Glob::new(&String::deserialize(from)?).map_err(D::Error::custom)?;
        Ok(Pattern(glob.compile_matcher()))
    }
}

impl Pattern {
    /// The whole path, or its end from any folder on.
    fn matches_path(&self, path: &str) -> bool {
        let tails = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        [path].into_iter().chain(tails).any(|tail| self.0.is_match(Path::new(tail)))
    }
}

impl TryFrom<Fields> for Allowance {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        match &fields {
            Fields { kind: None, library: None, function: None, file: None } => {
                Err("it needs at least one of kind, library, function and file".to_owned())
            }
            Fields { kind: Some(kind), .. } if !kind.can_be_allowed() => {
                Err(format!("`{kind}` cannot be allowed, because the job cannot go on after it"))
            }
            _ => Ok(Allowance(fields)),
        }
    }
}

impl Allowance {
    pub fn of_kind(kind: Kind) -> Result<Self, String> {
        Fields { kind: Some(kind), ..Fields::default() }.try_into()
    }

    fn covers(&self, kind: Kind, deed: &Deed, locator: &Locator) -> bool {
        let Fields { kind: allowed, library, function, file } = &self.0;
        let code = || deed.site.as_ref().map(|site| locator.code_at(site)).unwrap_or_default();
        let called = deed.did.split(['(', ' ', ',']).next().unwrap_or_default();
        let is_in = |Pattern(name): &Pattern| {
            name.is_match(called) || code().functions.iter().any(|function| name.is_match(function))
        };
        allowed.is_none_or(|allowed| allowed == kind)
            && library
                .as_ref()
                .is_none_or(|name| code().binary.is_some_and(|it| name.matches_path(&it)))
            && file.as_ref().is_none_or(|name| code().files.iter().any(|it| name.matches_path(it)))
            && function.as_ref().is_none_or(is_in)
    }
}

impl Allowances {
    pub(crate) fn cover(&self, remark: &Remark, locator: &Locator) -> bool {
        let kinds = [remark.kind].into_iter().chain(remark.stands_for);
        let covers = |deed| {
            self.allow.iter().any(|rule| kinds.clone().any(|kind| rule.covers(kind, deed, locator)))
        };
        remark.kind.can_be_allowed() && remark.deeds[..remark.blamed].iter().any(covers)
    }
}
