//! Commands that run one package's releases in turn.

pub mod bisect;
pub mod history;
mod search;
pub mod watch;

use anyhow::Result;
use misfire_catalog::Catalog;

use crate::execute::plan::{Plan, Target};
use crate::inputs::config::OwnScenario;
use crate::inputs::platform::Series;
use crate::model::filter::Filter;

/// All that the release runs of `catalog` and `own`.
fn plan(series: &Series, version: &str, catalog: &Catalog, own: &[OwnScenario]) -> Result<Plan> {
    let target = Target::Platform(Box::new(series.at(version)?));
    Ok(Plan::from_catalog(catalog, target, Filter::default(), own))
}
