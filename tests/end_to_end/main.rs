//! Drives the real programs, on real engines and libraries, in throwaway projects.
//!
//! These tests start from the images and run manifests of the default tier, so they are ignored
//! unless `cargo xtask test` runs them.

mod browser;
mod checker;
mod cleanup;
mod diffs;
mod gate;
mod images;
mod in_image;
mod macros;
mod report;
mod reproducers;
mod sandbox;
mod scripts;
mod targets;
