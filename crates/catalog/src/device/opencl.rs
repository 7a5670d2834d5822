//! OpenCL, on the first device of the first platform.

use misfire_protocol::Api;

use super::add_loading;
use crate::Intent::Erroneous;
use crate::area::{Area, Fixture};
use crate::argument::{Argument, argument};

const FIXTURES: &[Fixture] = &[
    ("room", "int room[64];"),
    ("device", "cl_platform_id platform; clGetPlatformIDs(1, &platform, NULL);
                cl_device_id device; clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);"),
    ("context", "cl_context context; context = clCreateContext(NULL, 1, &device, NULL, NULL, &errcode);"),
    ("queue", "cl_command_queue queue; queue = clCreateCommandQueue(context, device, 0, &errcode);"),
    ("buffer", "cl_mem buffer; buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, &errcode);"),
    ("program", r#"const char *source = "kernel void square(global int *out) { int i = get_global_id(0); out[i] = i * i; }";
                   cl_program program; program = clCreateProgramWithSource(context, 1, &source, NULL, &errcode);"#),
    ("broken_program", r#"const char *broken = "kernel void square( {"; cl_program broken_program;
                          broken_program = clCreateProgramWithSource(context, 1, &broken, NULL, &errcode);"#),
    ("kernel", r#"clBuildProgram(program, 1, &device, "", NULL, NULL);
                  cl_kernel kernel; kernel = clCreateKernel(program, "square", &errcode);"#),
    ("ready_kernel", r#"clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer); cl_kernel ready_kernel = kernel;"#),
];

pub fn area() -> Area {
    let mut area = Area::new(Api::Opencl, "core", FIXTURES);
    add_loading(&mut area, "opencl");
    memory(&mut area);
    programs(&mut area);
    kernels(&mut area);
    area
}

fn handle(name: &str, error: &'static str) -> Argument {
    argument(name, name).bad("null", "NULL", error, "a null handle")
}

fn no_events() -> [Argument; 3] {
    [argument("num_events", "0"), argument("event_wait_list", "NULL"), argument("event", "NULL")]
}

fn memory(area: &mut Area) {
    area.call(
        "clCreateBuffer",
        [
            handle("context", "CL_INVALID_CONTEXT"),
            argument("flags", "CL_MEM_READ_WRITE").bad(
                "contradictory",
                "CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY",
                "CL_INVALID_VALUE",
                "both read-only and write-only",
            ),
            argument("size", "64").bad("0", "0", "CL_INVALID_BUFFER_SIZE", "zero"),
            argument("host_ptr", "NULL").bad(
                "unasked",
                "room",
                "CL_INVALID_HOST_PTR",
                "given without a flag that uses it",
            ),
            argument("errcode_ret", "&errcode"),
        ],
    );
}

fn programs(area: &mut Area) {
    area.call(
        "clBuildProgram",
        [
            argument("program", "program").bad(
                "syntax-error",
                "broken_program",
                "CL_BUILD_PROGRAM_FAILURE",
                "source that does not parse",
            ),
            argument("num_devices", "1"),
            argument("device_list", "&device"),
            argument("options", "\"\"").bad(
                "unknown",
                "\"-no-such-option\"",
                "CL_INVALID_BUILD_OPTIONS",
                "an unknown option",
            ),
            argument("pfn_notify", "NULL"),
            argument("user_data", "NULL"),
        ],
    );
}

fn kernels(area: &mut Area) {
    area.call(
        "clSetKernelArg",
        [
            argument("kernel", "kernel"),
            argument("arg_index", "0").bad(
                "count",
                "1",
                "CL_INVALID_ARG_INDEX",
                "one past the last",
            ),
            argument("arg_size", "sizeof(cl_mem)").bad(
                "1",
                "1",
                "CL_INVALID_ARG_SIZE",
                "too small",
            ),
            argument("arg_value", "&buffer"),
        ],
    );

    let launch = [
        argument("command_queue", "queue"),
        argument("kernel", "ready_kernel").bad(
            "arguments-unset",
            "kernel",
            "CL_INVALID_KERNEL_ARGS",
            "a kernel whose argument was never set",
        ),
        argument("work_dim", "1").bad("0", "0", "CL_INVALID_WORK_DIMENSION", "zero"),
        argument("global_work_offset", "NULL"),
        argument("global_work_size", "&items")
            .declaring("items", "size_t items = 16;")
            .declaring("huge", "size_t huge = 1 << 20;"),
        argument("local_work_size", "NULL"),
    ];
    area.call("clEnqueueNDRangeKernel", [&launch[..], &no_events()].concat())
        .after(
            "TEST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, room, 0, NULL, NULL));
             if (room[15] != 225) REMARK(\"wrong-value\");",
        )
        .bad(
            "work-group-too-large",
            &[("global_work_size", "&huge"), ("local_work_size", "&huge")],
            "CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE",
            "one work-group has a million items",
        );
    area.story(
        "clEnqueueNDRangeKernel/kernel-writes-to-null",
        Erroneous(""),
        "the kernel runs and stores through a null buffer",
        // The kernel faults on another thread, at any moment after it is let go, so both the
        // release and the wait come after the last call whose result is part of the outcome.
        "cl_mem none; size_t items = 16;
         clSetKernelArg(kernel, 0, sizeof(cl_mem), &none);
         cl_event gate; gate = clCreateUserEvent(context, &errcode);
         TEST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 1, &gate, NULL));
         clSetUserEventStatus(gate, 0);
         clFinish(queue);",
    );
    area.story(
        "clEnqueueReadBuffer/waits-for-failed-event",
        Erroneous("CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"),
        "a blocking read waits for an event that has already failed",
        "cl_event gate; gate = clCreateUserEvent(context, &errcode);
         clSetUserEventStatus(gate, -1);
         TEST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, room, 1, &gate, NULL));",
    );
}
