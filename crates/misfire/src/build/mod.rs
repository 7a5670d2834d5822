//! Makes what a run needs: an engine, images and the kit.

pub mod apptainer;
pub mod devices;
pub mod emulation;
pub mod engine;
pub mod image;
pub mod kit;
pub mod leftovers;
pub mod setup;
mod store;
pub mod toolchain;
