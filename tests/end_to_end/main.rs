//! Drives the real programs, on real engines and libraries, in throwaway projects.
//!
//! These tests start from the images and run manifests of the default tier, so they are ignored
//! unless `cargo xtask test` runs them.

mod answers;
mod apptainer;
mod browser;
mod chain;
mod checker;
mod diffs;
mod docs;
mod emulated;
mod faults;
mod fuzz;
mod gate;
mod images;
mod in_image;
mod installed;
mod launchers;
mod leftovers;
mod library;
mod macros;
mod own_programs;
mod own_scripts;
mod own_stacks;
mod projects;
mod releases;
mod report;
mod reproducers;
mod reuse;
mod sandbox;
mod scripts;
mod simulated;
mod targets;
mod variants;
