//! OpenCL, through the ICD loader.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr;

use anyhow::{Context, Result};
use libloading::Library;

use crate::component::{Component, Stack, open_any, symbol};

pub const STACK: Stack = Stack {
    components: &[Component {
        name: "opencl",
        prefix: "cl",
        load: || open_any(&["libOpenCL.so.1", "libOpenCL.so"]),
        landmark: "clGetPlatformIDs",
        version: first_platform_version,
        error_name: |_, code| error_name(code),
    }],
    constants: &[
        ("CL_TRUE", 1),
        ("CL_DEVICE_TYPE_ALL", 0xFFFF_FFFF),
        ("CL_MEM_READ_WRITE", 1),
        ("CL_MEM_WRITE_ONLY", 1 << 1),
        ("CL_MEM_READ_ONLY", 1 << 2),
        ("CL_MEM_COPY_HOST_PTR", 1 << 5),
    ],
    handle_types: &[
        "cl_platform_id",
        "cl_device_id",
        "cl_context",
        "cl_command_queue",
        "cl_mem",
        "cl_program",
        "cl_kernel",
        "cl_event",
    ],
    own_function: |_| None,
};

/// The codes from -1 downwards. OpenCL has no function that names them.
const FAILURES: &str = "\
    DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE MEM_OBJECT_ALLOCATION_FAILURE \
    OUT_OF_RESOURCES OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP \
    IMAGE_FORMAT_MISMATCH IMAGE_FORMAT_NOT_SUPPORTED BUILD_PROGRAM_FAILURE MAP_FAILURE \
    MISALIGNED_SUB_BUFFER_OFFSET EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST \
    COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE LINK_PROGRAM_FAILURE DEVICE_PARTITION_FAILED \
    KERNEL_ARG_INFO_NOT_AVAILABLE";

/// The `CL_INVALID_` codes from -30 downwards.
const INVALID: &str = "\
    VALUE DEVICE_TYPE PLATFORM DEVICE CONTEXT QUEUE_PROPERTIES COMMAND_QUEUE HOST_PTR MEM_OBJECT \
    IMAGE_FORMAT_DESCRIPTOR IMAGE_SIZE SAMPLER BINARY BUILD_OPTIONS PROGRAM PROGRAM_EXECUTABLE \
    KERNEL_NAME KERNEL_DEFINITION KERNEL ARG_INDEX ARG_VALUE ARG_SIZE KERNEL_ARGS WORK_DIMENSION \
    WORK_GROUP_SIZE WORK_ITEM_SIZE GLOBAL_OFFSET EVENT_WAIT_LIST EVENT OPERATION GL_OBJECT \
    BUFFER_SIZE MIP_LEVEL GLOBAL_WORK_SIZE PROPERTY IMAGE_DESCRIPTOR COMPILER_OPTIONS \
    LINKER_OPTIONS DEVICE_PARTITION_COUNT PIPE_SIZE DEVICE_QUEUE SPEC_ID";

fn error_name(code: c_int) -> Option<String> {
    let nth = |names: &'static str, first: c_int| names.split(' ').nth((first - code) as usize);
    match code {
        -1001 => Some("CL_PLATFORM_NOT_FOUND_KHR".to_owned()),
        -72 => Some("CL_MAX_SIZE_RESTRICTION_EXCEEDED".to_owned()),
        ..=-30 => nth(INVALID, -30).map(|name| format!("CL_INVALID_{name}")),
        -29..=-1 => nth(FAILURES, -1).map(|name| format!("CL_{name}")),
        _ => None,
    }
}

/// Scenarios run on the first platform, and its version names the implementation.
fn first_platform_version(library: &Library) -> Result<String> {
    type GetIds = extern "C" fn(c_uint, &mut *mut c_void, *mut c_uint) -> c_int;
    type GetInfo = extern "C" fn(*mut c_void, c_uint, usize, *mut u8, *mut usize) -> c_int;
    const CL_PLATFORM_VERSION: c_uint = 0x0901;

    // SAFETY: these are the functions' types.
    let functions = unsafe {
        symbol::<GetIds>(library, "clGetPlatformIDs")
            .zip(symbol::<GetInfo>(library, "clGetPlatformInfo"))
    };
    let (get_ids, get_info) = functions.context("not an OpenCL loader")?;
    let mut platform = ptr::null_mut();
    if get_ids(1, &mut platform, ptr::null_mut()) != 0 {
        return Ok("no platform".to_owned());
    }
    let mut text = [0; 1024];
    get_info(platform, CL_PLATFORM_VERSION, text.len() - 1, text.as_mut_ptr(), ptr::null_mut());
    Ok(CStr::from_bytes_until_nul(&text)?.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::error_name;

    #[test]
    fn codes_line_up_with_their_names_at_both_ends_of_each_range() {
        for (code, name) in [
            (-1, Some("CL_DEVICE_NOT_FOUND")),
            (-19, Some("CL_KERNEL_ARG_INFO_NOT_AVAILABLE")),
            (-20, None),
            (-30, Some("CL_INVALID_VALUE")),
            (-54, Some("CL_INVALID_WORK_GROUP_SIZE")),
            (-71, Some("CL_INVALID_SPEC_ID")),
            (-73, None),
            (1, None),
        ] {
            assert_eq!(error_name(code).as_deref(), name);
        }
    }
}
