//! CUDA and HIP. A scenario is written for CUDA, and its HIP twin is derived from it.

mod blas;
mod collectives;
mod compiler;
mod driver;
mod kernels;
mod memory;
mod runtime;
mod streams;

use misfire_protocol::Api;

use crate::Scenario;
use crate::area::{Area, Fixture};
use crate::twin::hip_twin;

const INVALID: &str = "cudaErrorInvalidValue CUDA_ERROR_INVALID_VALUE";
const BAD_HANDLE: &str = "cudaErrorInvalidResourceHandle CUDA_ERROR_INVALID_HANDLE";

const FIXTURES: &[Fixture] = &[
    ("number", "int number;"),
    ("room", "int room[64];"),
    ("text", "const char *text;"),
    ("pointer", "void *pointer;"),
    ("memory", "void *memory; cudaMalloc(&memory, 256);"),
    ("stream", "cudaStream_t stream; cudaStreamCreate(&stream);"),
    ("event", "cudaEvent_t event; cudaEventCreate(&event);"),
    ("kernels", kernels::SOURCE),
    (
        "code",
        "nvrtcProgram unit; nvrtcCreateProgram(&unit, kernels, \"kernels.cu\", 0, NULL, NULL);
              nvrtcCompileProgram(unit, 0, NULL);
              size_t code_size; nvrtcGetPTXSize(unit, &code_size);
              char code[code_size]; nvrtcGetPTX(unit, code);",
    ),
    ("module", "CUmodule module; cuModuleLoadData(&module, code);"),
    ("fill", "CUfunction fill; cuModuleGetFunction(&fill, module, \"fill\");"),
    ("parameters", "void *parameters[] = {&memory};"),
    ("handle", "cublasHandle_t handle; cublasCreate_v2(&handle);"),
];

fn area(name: &'static str) -> Area {
    Area::new(Api::Cuda, name, FIXTURES)
}

fn gpu_area(name: &'static str) -> Area {
    // Freeing nothing is the customary way to make the runtime create its context.
    area(name).on_gpu("cudaFree(NULL);")
}

pub fn scenarios() -> impl Iterator<Item = Scenario> {
    let twinned = [
        driver::twinned(),
        runtime::twinned(),
        compiler::twinned(),
        blas::without_gpu(),
        collectives::twinned(),
        runtime::on_gpu(),
        memory::on_gpu(),
        streams::on_gpu(),
        kernels::on_gpu(),
        blas::on_gpu(),
    ];
    let single = [driver::cuda_only(), runtime::cuda_only(), compiler::cuda_only()];
    let pairs = twinned.into_iter().flat_map(Area::into_scenarios);
    let pairs = pairs.flat_map(|cuda| [hip_twin(&cuda), cuda]);
    pairs.chain(single.into_iter().flat_map(Area::into_scenarios))
}
