//! CUDA's driver API, as far as it goes without a GPU.

use misfire_protocol::Api;

use super::add_loading;
use crate::Intent::{Erroneous, Hopeful};
use crate::area::Area;
use crate::argument::argument;

const INVALID: &str = "CUDA_ERROR_INVALID_VALUE";

pub fn area() -> Area {
    let mut area =
        Area::new(Api::Cuda, "driver", &[("number", "int number;"), ("text", "char *text;")]);
    add_loading(&mut area, "cuda-driver");
    area.story(
        "CudaContext::new/valid",
        Hopeful,
        "a Rust program opens device 0 through cudarc",
        "TEST(cu_safe_context_new(0));",
    );

    area.call("cuInit", [argument("flags", "0").bad("42", "42", INVALID, "not zero")])
        .needs_support();
    area.call(
        "cuDriverGetVersion",
        [argument("version", "&number").bad("null", "NULL", INVALID, "a null pointer")],
    );
    area.call(
        "cuGetErrorName",
        [
            argument("error", "1").bad("unknown", "12345", INVALID, "no error code"),
            argument("pStr", "&text").bad("null", "NULL", INVALID, "a null pointer"),
        ],
    );

    for (function, script) in [
        ("cuDeviceGetCount", "TEST(cuDeviceGetCount(&number));"),
        ("cuMemAlloc", "CUdeviceptr memory; TEST(cuMemAlloc_v2(&memory, 16));"),
    ] {
        let name = format!("{function}/before-init");
        area.story(&name, Erroneous("CUDA_ERROR_NOT_INITIALIZED"), "called before cuInit", script);
    }
    area.story(
        "cuDeviceGetCount/init-unchecked",
        Hopeful,
        "called after cuInit, whatever that returned",
        "TEST(cuInit(0)); TEST(cuDeviceGetCount(&number));",
    );
    area
}
