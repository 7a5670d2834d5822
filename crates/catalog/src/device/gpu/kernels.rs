//! Launches, kernels that fault, and where and for how long their errors show. No kernel loops.

use super::{BAD_HANDLE, INVALID, gpu_area};
use crate::Intent::Erroneous;
use crate::area::Area;
use crate::argument::{Argument, argument};
use crate::device::required;

pub const SOURCE: &str = concat!(
    r#"const char *kernels = ""#,
    // hiprtc has the function but not the macro.
    r"#ifndef assert\n#define assert(c) if (!(c)) __assert_fail(#c, __FILE__, 1, __func__)\n#endif\n",
    r#"extern \"C\" { "#,
    "__global__ void fill(int *out) { out[threadIdx.x & 63] = threadIdx.x; } ",
    "__global__ void write_to_null(int *out) { int *volatile none = 0; *none = 1; } ",
    "__global__ void write_far_away(int *out) { out[1L << 38] = 1; } ",
    "__global__ void write_misaligned(int *out) { *(volatile int *)((char *)out + threadIdx.x + 1) = 1; } ",
    "__global__ void write_just_past(int *out) { out[64] = 1; } ",
    "__global__ void fail_assertion(int *out) { assert(out == 0); } ",
    r#"}";"#,
);

const BAD_SHAPE: &str = "CUDA_ERROR_INVALID_VALUE cudaErrorInvalidConfiguration";
const ILLEGAL_ADDRESS: &str = "cudaErrorIllegalAddress CUDA_ERROR_ILLEGAL_ADDRESS";
const LAUNCH_FILL: &str = "cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL)";

pub fn on_gpu() -> Area {
    let mut area = gpu_area("kernel");
    modules(&mut area);
    launches(&mut area);
    faults(&mut area);
    area
}

fn modules(area: &mut Area) {
    let image = required("image", "code", INVALID).bad(
        "garbage",
        "\"not a module\"",
        "CUDA_ERROR_INVALID_IMAGE CUDA_ERROR_INVALID_PTX",
        "not code",
    );
    let loaded = argument("result", "&loaded").declaring("loaded", "CUmodule loaded;");
    area.call("cuModuleLoadData", [loaded, image]);
    let found = argument("result", "&found").declaring("found", "CUfunction found;");
    let name = required("name", "\"fill\"", INVALID).bad(
        "unknown",
        "\"absent\"",
        "CUDA_ERROR_NOT_FOUND",
        "no kernel of the module",
    );
    area.call("cuModuleGetFunction", [found, required("hmod", "module", BAD_HANDLE), name]);
}

fn extent(name: &str, value: &str, too_large: &str) -> Argument {
    argument(name, value).bad("too-large", too_large, BAD_SHAPE, "more than a device allows")
}

fn launches(area: &mut Area) {
    area.call(
        "cuLaunchKernel",
        [
            required("f", "fill", BAD_HANDLE),
            argument("gridDimX", "1").bad("0", "0", BAD_SHAPE, "zero"),
            extent("gridDimY", "1", "65536"),
            argument("gridDimZ", "1"),
            extent("blockDimX", "64", "1025").bad("0", "0", BAD_SHAPE, "zero"),
            argument("blockDimY", "1"),
            argument("blockDimZ", "1"),
            extent("sharedMemBytes", "0", "1 << 24"),
            argument("hStream", "NULL"),
            required("kernelParams", "parameters", INVALID),
            argument("extra", "NULL"),
        ],
    )
    .after("TEST(cudaDeviceSynchronize());")
    .bad(
        "block=64x32",
        &[("blockDimY", "32")],
        BAD_SHAPE,
        "each extent of the block is allowed, but not their product",
    );
    area.scripted(
        "cuLaunchKernel/after-a-bad-configuration",
        Erroneous(BAD_SHAPE),
        "a refused launch is followed by a synchronisation and a good launch",
        &format!(
            "TEST(cuLaunchKernel(fill, 1, 1, 1, 1025, 1, 1, 0, NULL, parameters, NULL));
             TEST(cudaDeviceSynchronize()); TEST({LAUNCH_FILL});"
        ),
    );
}

/// Whatever a scenario needs is made first, since little works once the kernel has faulted.
fn run_faulty(kernel: &str) -> String {
    format!(
        "CUfunction faulty; cuModuleGetFunction(&faulty, module, \"{kernel}\");
         TEST(cuLaunchKernel(faulty, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL));"
    )
}

fn faults(area: &mut Area) {
    for (kernel, errors, what) in [
        ("write_to_null", ILLEGAL_ADDRESS, "stores through a null pointer"),
        ("write_far_away", ILLEGAL_ADDRESS, "stores a terabyte past its buffer"),
        ("write_just_past", ILLEGAL_ADDRESS, "stores one element past its buffer"),
        ("write_misaligned", "cudaErrorMisalignedAddress", "stores an int at an odd address"),
        ("fail_assertion", "cudaErrorAssert", "fails an assertion"),
    ] {
        area.scripted(
            &format!("cudaDeviceSynchronize/kernel={}", kernel.replace('_', "-")),
            Erroneous(errors),
            &format!("a kernel {what}, and the device is synchronised twice"),
            &format!("{}\n{}", run_faulty(kernel), "TEST(cudaDeviceSynchronize());\n".repeat(2)),
        );
    }

    let illegal = run_faulty("write_to_null");
    let observers = [
        ("cudaStreamSynchronize", "cudaStreamSynchronize(NULL)"),
        ("cudaStreamQuery", "cudaStreamQuery(NULL)"),
        ("cudaEventRecord", "cudaEventRecord(event, NULL)"),
        ("cudaMemcpy", "cudaMemcpy(room, memory, 4, cudaMemcpyDeviceToHost)"),
        ("cudaMalloc", "cudaMalloc(&pointer, 256)"),
        ("cudaFree", "cudaFree(memory)"),
        ("cudaGetLastError", "cudaGetLastError()"),
        ("cuLaunchKernel", LAUNCH_FILL),
    ];
    for (function, call) in observers {
        // The pause lets the kernel fault first, so that the call is not a race with it.
        area.scripted(
            &format!("{function}/first-after-an-illegal-address"),
            Erroneous(ILLEGAL_ADDRESS),
            "the first call after a kernel has stored through a null pointer",
            &format!("{illegal}\nusleep(900000); TEST({call});"),
        );
    }
    for (function, call) in observers.into_iter().skip(4) {
        area.scripted(
            &format!("{function}/after-an-illegal-address-was-cleared"),
            Erroneous(ILLEGAL_ADDRESS),
            "the error has been reported and read, which clears one that is not sticky",
            &format!(
                "{illegal}\nTEST(cudaDeviceSynchronize()); TEST(cudaGetLastError()); TEST({call});"
            ),
        );
    }
}
