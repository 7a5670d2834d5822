//! Scripts are interpreted without the libraries' headers. A compiler shows that they agree with
//! them: each name, each call's arguments and each constant's value. That is the only check that
//! a script for a GPU gets on a machine without one.

use std::fs;

use misfire::project::checkout;

use crate::in_image::*;
use crate::sandbox::*;

const PRELUDE: &str = "
#include <unistd.h>
#define TEST(...) (void)(__VA_ARGS__)
#define REMARK(label)
#define REMARK_ERROR(label, code) (void)(code)
#define REMARK_TEXT(label, text) (void)(text)
#define SHOW(variable) (void)(variable)
int failed, errcode;
int load_library(const char *), nvrtc_safe_compile_ptx(const char *);
int cu_safe_context_new(size_t), cuda_safe_device_count(void);
";

fn compile(platform: &str, api: &str, headers: &str, flags: &str) {
    let mut source =
        String::from_iter(headers.split(' ').map(|name| format!("#include <{name}>\n")));
    source += PRELUDE;
    let constants = checkout().join(format!("crates/probe-device/constants/{api}.txt"));
    for line in fs::read_to_string(constants).unwrap().lines() {
        source += &format!("_Static_assert({}, \"\");\n", line.replace(' ', " == "));
    }
    let filter: misfire::filter::Filter = format!("{api}/*").parse().unwrap();
    for (number, scenario) in filter.scenarios().unwrap().iter().enumerate() {
        source += &format!(
            "#line 1 {:?}\nvoid script{number}(void) {{\n{}\n}}\n",
            scenario.id, scenario.script
        );
    }
    let sandbox = Sandbox::with(&[]);
    sandbox.write("c/scripts.c", &source);
    let gcc = format!(
        "gcc -fsyntax-only -Werror -Wno-deprecated-declarations {flags} /mounted/scripts.c"
    );
    in_image(platform, &sandbox.path("c"), &gcc).exits(0);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn opencl_scripts_agree_with_the_headers() {
    compile("opencl-pocl", "opencl", "CL/cl.h", "-DCL_TARGET_OPENCL_VERSION=300");
}

mod full_tier {
    use super::*;

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn cuda_scripts_agree_with_the_headers() {
        compile(
            "cuda-13",
            "cuda",
            "cuda.h cuda_runtime_api.h nvrtc.h cublas_v2.h nccl.h",
            CUDA_HEADERS,
        );
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn hip_scripts_agree_with_the_headers() {
        let headers = "hip/hip_runtime_api.h hip/hiprtc.h hipblas/hipblas.h rccl/rccl.h";
        compile("rocm-6", "hip", headers, HIP_HEADERS);
    }
}
