//! CUDA's and HIP's runtime APIs, which mirror each other, as far as they go without a GPU.

use misfire_protocol::Api;

use super::add_loading;
use crate::Intent::{Erroneous, Hopeful};
use crate::area::Area;
use crate::argument::argument;

pub fn cuda() -> Area {
    let mut area = twins(Api::Cuda, "cudaErrorInvalidValue");
    area.story(
        "device::get_count/valid",
        Hopeful,
        "a Rust program counts the devices through cudarc",
        "TEST(cuda_safe_device_count());",
    );
    area
}

pub fn hip() -> Area {
    let mut area = twins(Api::Hip, "hipErrorInvalidValue");
    area.call(
        "hipInit",
        [argument("flags", "0").bad("42", "42", "hipErrorInvalidValue", "not zero")],
    )
    .needs_support();
    area
}

fn twins(api: Api, invalid_value: &'static str) -> Area {
    let mut area =
        Area::new(api, "runtime", &[("number", "int number;"), ("memory", "void *memory;")]);
    add_loading(&mut area, &format!("{api}-runtime"));

    let number =
        |name| argument(name, "&number").bad("null", "NULL", invalid_value, "a null pointer");
    area.call(&format!("{api}GetDeviceCount"), [number("count")]).needs_support();
    area.call(&format!("{api}RuntimeGetVersion"), [number("version")]).needs_support();
    area.call(&format!("{api}Malloc"), [argument("ptr", "&memory"), argument("size", "16")])
        .needs_support();
    area.call(&format!("{api}GetLastError"), []).needs_support();

    let allocate = format!("TEST({api}Malloc(&memory, 16));");
    area.story(
        &format!("{api}Malloc/twice"),
        Hopeful,
        "the same allocation is tried a second time",
        &allocate.repeat(2),
    );
    for (function, what) in [("GetLastError", "read"), ("PeekAtLastError", "peeked at")] {
        area.story(
            &format!("{api}{function}/twice-after-an-error"),
            Erroneous(""),
            &format!("the last error is {what} twice after a bad device was selected"),
            &format!("TEST({api}SetDevice(-1)); TEST({api}{function}()); TEST({api}{function}());"),
        );
    }
    area
}
