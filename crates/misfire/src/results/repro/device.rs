//! A CUDA, HIP or OpenCL scenario as a C program.

use std::collections::BTreeSet;

use askama::Template;
use misfire_catalog::{Scenario, names_in};
use misfire_functions::device::{self, Returns};
use misfire_script::{Call, as_function_body};

use super::Heading;

/// What a program needs in order to call the functions whose names have a prefix.
struct Library {
    prefix: &'static str,
    header: &'static str,
    options: &'static str,
    /// An expression for the name of `code`.
    name_of_code: &'static str,
}

const fn library([prefix, header, options, name_of_code]: [&'static str; 4]) -> Library {
    Library { prefix, header, options, name_of_code }
}

const HIP: &str = "-D__HIP_PLATFORM_AMD__";
/// Longer prefixes first.
#[rustfmt::skip]
const CUDA: [Library; 5] = [
    library(["cuda", "cuda_runtime_api.h", "-lcudart", "cudaGetErrorName(code)"]),
    library(["cublas", "cublas_v2.h", "-lcublas", "cublasGetStatusName(code)"]),
    library(["cu", "cuda.h", "-lcuda", "(cuGetErrorName(code, &name), name)"]),
    library(["nvrtc", "nvrtc.h", "-lnvrtc", "nvrtcGetErrorString(code)"]),
    library(["nccl", "nccl.h", "-lnccl", "NULL"]),
];
#[rustfmt::skip]
const OTHERS: [Library; 5] = [
    library(["hipblas", "hipblas/hipblas.h", "-lhipblas", "hipblasStatusToString(code)"]),
    library(["hiprtc", "hip/hiprtc.h", "-lamdhip64", "hiprtcGetErrorString(code)"]),
    library(["hip", "hip/hip_runtime_api.h", "-lamdhip64", "hipGetErrorName(code)"]),
    library(["nccl", "rccl/rccl.h", "-lrccl", "NULL"]),
    library(["cl", "CL/cl.h", "-lOpenCL", "NULL"]),
];

#[derive(Template)]
#[template(path = "repro/device.c.txt")]
struct Program<'a> {
    heading: Heading<'a>,
    libraries: Vec<&'static Library>,
    definitions: &'static str,
    names: BTreeSet<&'a str>,
    body: &'a str,
}

pub fn source(heading: Heading, scenario: &Scenario) -> Option<String> {
    let body = &as_function_body(&scenario.script, has_status).ok()?;
    let (all, definitions): (&'static [Library], _) = match scenario.api {
        misfire_protocol::Api::Cuda => (&CUDA, ""),
        misfire_protocol::Api::Hip => (&OTHERS, HIP),
        _ => (&OTHERS, "-DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS"),
    };
    let script = misfire_script::parse(&scenario.script).ok()?;
    let owner = |call: &Call| all.iter().position(|it| call.function.starts_with(it.prefix));
    let used = BTreeSet::from_iter(misfire_script::calls(&script).into_iter().filter_map(owner));
    let libraries = used.into_iter().map(|index| &all[index]).collect();
    let names = names_in(body).chain(["strncmp"]).collect();
    Some(Program { heading, libraries, definitions, names, body }.to_string())
}

fn has_status(call: &Call) -> bool {
    device::find(&call.function).is_some_and(|function| function.returns != Returns::Text)
}

impl Program<'_> {
    fn uses(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// OpenCL and NCCL have no function that names a code.
    fn unnamed_errors(&self) -> impl Iterator<Item = &&str> {
        // NCCL's functions have the same prefix, and a skipped scenario's outcome may name one.
        let of_nccl = |name: &str| {
            let starts =
                ["ncclUnhandled", "ncclSystem", "ncclInternal", "ncclInvalid", "ncclRemote"];
            starts.iter().any(|start| name.starts_with(start))
        };
        self.heading.words.iter().filter(move |name| name.starts_with("CL_") || of_nccl(name))
    }
}
