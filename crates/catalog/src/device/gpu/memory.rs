//! Device memory. Requests that are too large are far beyond any card, so none is ever filled.

use super::{INVALID, gpu_area};
use crate::Intent::Erroneous;
use crate::area::Area;
use crate::argument::{Argument, argument};
use crate::device::required;

const NO_MEMORY: &str = "cudaErrorMemoryAllocation";
const BAD_POINTER: &str = "cudaErrorInvalidValue cudaErrorInvalidDevicePointer";

fn size(name: &str) -> Argument {
    argument(name, "256").bad("1-PiB", "1L << 50", NO_MEMORY, "more than any machine has")
}

pub fn on_gpu() -> Area {
    let mut area = gpu_area("memory");
    allocating(&mut area);
    freeing(&mut area);
    copying(&mut area);
    area
}

fn allocating(area: &mut Area) {
    let result = || required("ptr", "&pointer", INVALID);
    area.call("cudaMalloc", [result(), size("size").legal("0", "0", "zero")]);
    let pitch = required("pitch", "&pitch", INVALID).declaring("pitch", "size_t pitch;");
    area.call("cudaMallocPitch", [result(), pitch, argument("width", "256"), size("height")]);
    area.call(
        "cudaMallocAsync",
        [argument("ptr", "&pointer"), size("size"), argument("stream", "stream")],
    );
    let flags = argument("flags", "0").bad("unknown", "1 << 20", INVALID, "no flag");
    area.call("cudaHostAlloc", [result(), argument("size", "256"), flags]);
    area.scripted(
        "cudaMalloc/after-running-out",
        Erroneous(NO_MEMORY),
        "a small request follows one that was too large, and then the last error is read",
        "TEST(cudaMalloc(&pointer, 1L << 50)); TEST(cudaMalloc(&pointer, 256));
         TEST(cudaGetLastError());",
    );

    area.call(
        "cudaHostRegister",
        [required("ptr", "room", INVALID), argument("size", "256"), argument("flags", "0")],
    )
    .bad_after(
        "twice",
        "cudaHostRegister(room, 256, 0);",
        "cudaErrorHostMemoryAlreadyRegistered",
        "the memory is already registered",
    );
    area.call("cudaHostUnregister", [argument("ptr", "room")])
        .before("cudaHostRegister(room, 256, 0);")
        .bad_unprepared(
            "unregistered",
            "cudaErrorHostMemoryNotRegistered",
            "it was never registered",
        );
}

fn freeing(area: &mut Area) {
    let pinned = "void *pinned; cudaHostAlloc(&pinned, 256, 0);";
    let pointer = argument("ptr", "memory")
        .declaring("pinned", pinned)
        .bad("host", "room", BAD_POINTER, "ordinary host memory")
        .bad("pinned", "pinned", BAD_POINTER, "page-locked host memory")
        .bad("interior", "(char *)memory + 16", BAD_POINTER, "inside an allocation");
    area.call("cudaFree", [pointer]).bad_after(
        "twice",
        "cudaFree(memory);",
        BAD_POINTER,
        "the memory is already freed",
    );
    let pointer = argument("ptr", "pinned")
        .declaring("pinned", pinned)
        .bad("host", "room", BAD_POINTER, "ordinary host memory")
        .bad("device", "memory", BAD_POINTER, "device memory");
    area.call("cudaFreeHost", [pointer]);
}

fn copying(area: &mut Area) {
    let count = || {
        argument("count", "256").bad("past-the-end", "1 << 24", INVALID, "more than was allocated")
    };
    let kind = argument("kind", "cudaMemcpyHostToDevice")
        .bad("unknown", "42", "cudaErrorInvalidMemcpyDirection", "no direction")
        .bad("reversed", "cudaMemcpyDeviceToHost", INVALID, "the wrong way round");
    let source = required("src", "source", INVALID).declaring("source", "char source[1 << 24];");
    area.call("cudaMemcpy", [required("dst", "memory", INVALID), source, count(), kind])
        .legal(
            "count=0,buffers=null",
            &[("dst", "NULL"), ("src", "NULL"), ("count", "0")],
            "nothing is moved",
        )
        .bad_after("dst=freed", "cudaFree(memory);", INVALID, "dst has been freed");

    let target =
        required("ptr", "memory", INVALID).bad("host", "room", INVALID, "ordinary host memory");
    area.call("cudaMemset", [target, argument("value", "1"), count()])
        .after("TEST(cudaDeviceSynchronize());");

    let pitch = argument("dpitch", "16").bad(
        "too-small",
        "8",
        "cudaErrorInvalidPitchValue",
        "less than the width",
    );
    area.call(
        "cudaMemcpy2D",
        [
            argument("dst", "memory"),
            pitch,
            argument("src", "room"),
            argument("spitch", "16"),
            argument("width", "16"),
            argument("height", "4"),
            argument("kind", "cudaMemcpyHostToDevice"),
        ],
    );
}
