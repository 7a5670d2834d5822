//! Reads run manifests: diffs, comparisons, reports and reproducers.

pub mod changes;
pub mod comparison;
pub mod diff;
pub mod explain;
pub mod imports;
pub mod report;
pub mod repro;
pub mod revisions;
pub mod summary;
