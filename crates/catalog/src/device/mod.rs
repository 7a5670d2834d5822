//! The scenarios for device APIs.

mod compiler;
mod cuda_driver;
mod gpu_runtime;
mod opencl;

use crate::Intent::Hopeful;
use crate::area::Area;

pub fn areas() -> Vec<Area> {
    vec![
        cuda_driver::area(),
        gpu_runtime::cuda(),
        gpu_runtime::hip(),
        compiler::nvrtc(),
        compiler::hiprtc(),
        opencl::area(),
    ]
}

/// The first thing that can go wrong, and the only one where the library is not installed.
fn add_loading(area: &mut Area, library: &str) {
    let description = format!("the dynamic loader is asked for the {library} library");
    area.story(
        "dlopen/valid",
        Hopeful,
        &description,
        &format!("TEST(load_library(\"{library}\"));"),
    );
}
