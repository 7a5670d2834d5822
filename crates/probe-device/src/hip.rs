//! HIP's runtime and its run-time compiler.

use libloading::Library;

use crate::component::{Component, Stack, major_minor_from, name_from, number_from, open_any};

const RUNTIME_FILES: [&str; 4] =
    ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];
const COMPILER_FILES: [&str; 4] =
    ["libhiprtc.so", "libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5"];

pub const STACK: Stack = Stack {
    components: &[
        Component {
            name: "hiprtc",
            prefix: "hiprtc",
            // Debian's HIP 5 keeps the compiler inside the runtime.
            load: || open_any(&COMPILER_FILES).or_else(|| open_any(&RUNTIME_FILES)),
            landmark: "hiprtcVersion",
            version: |library| major_minor_from(library, "hiprtcVersion"),
            error_name: |library, code| name_from(library, "hiprtcGetErrorString", code),
        },
        Component {
            name: "hip-runtime",
            prefix: "hip",
            load: || open_any(&RUNTIME_FILES),
            landmark: "hipInit",
            version: runtime_version,
            error_name: |library, code| name_from(library, "hipGetErrorName", code),
        },
    ],
    constants: &[],
    handle_types: &["hipStream_t", "hiprtcProgram"],
    own_function: |_| None,
};

fn runtime_version(library: &Library) -> anyhow::Result<String> {
    let version = number_from(library, "hipRuntimeGetVersion")?;
    Ok(format!("{}.{}.{}", version / 10_000_000, version / 100_000 % 100, version % 100_000))
}
