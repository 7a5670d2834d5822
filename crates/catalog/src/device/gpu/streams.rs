//! Streams, events and stream capture.

use super::{BAD_HANDLE, INVALID, gpu_area};
use crate::Intent::Erroneous;
use crate::area::Area;
use crate::argument::argument;
use crate::device::required;

pub fn on_gpu() -> Area {
    let mut area = gpu_area("stream");
    let flags = || argument("flags", "0").bad("unknown", "1 << 20", INVALID, "no flag");
    let created = |kind: &str| {
        required("result", "&created", INVALID).declaring("created", &format!("{kind} created;"))
    };
    area.call("cudaStreamCreateWithFlags", [created("cudaStream_t"), flags()]);
    area.call("cudaEventCreateWithFlags", [created("cudaEvent_t"), flags()]);

    let stream = || argument("stream", "stream");
    let event = || required("event", "event", BAD_HANDLE);
    for (function, stream) in [
        ("cudaStreamDestroy", stream().bad("default", "NULL", BAD_HANDLE, "the default stream")),
        ("cudaStreamSynchronize", stream()),
    ] {
        area.call(function, [stream]).bad_after(
            "stream=destroyed",
            "cudaStreamDestroy(stream);",
            BAD_HANDLE,
            "the stream has been destroyed",
        );
    }
    area.call("cudaEventRecord", [event(), stream()]);
    area.call("cudaStreamWaitEvent", [stream(), event(), flags()]);

    let end = argument("end", "end")
        .declaring("end", "cudaEvent_t end; cudaEventCreate(&end); cudaEventRecord(end, NULL);")
        .declaring(
            "untimed",
            "cudaEvent_t untimed; cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
             cudaEventRecord(untimed, NULL);",
        )
        .bad("untimed", "untimed", BAD_HANDLE, "an event that keeps no time");
    let result = required("ms", "&ms", INVALID).declaring("ms", "float ms;");
    area.call("cudaEventElapsedTime", [result, argument("start", "event"), end])
        .before("cudaEventRecord(event, NULL); cudaDeviceSynchronize();")
        .bad_unprepared("start=unrecorded", BAD_HANDLE, "start was never recorded");

    capture(&mut area);
    area
}

fn capture(area: &mut Area) {
    let begin = "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);";
    let unsupported = "cudaErrorStreamCaptureUnsupported";
    let stream =
        argument("stream", "stream").bad("default", "NULL", unsupported, "the default stream");
    area.call("cudaStreamBeginCapture", [stream, argument("mode", "cudaStreamCaptureModeGlobal")])
        .bad_after("twice", begin, "cudaErrorIllegalState", "the stream is already being captured");
    let graph = argument("graph", "&graph").declaring("graph", "cudaGraph_t graph;");
    area.call("cudaStreamEndCapture", [argument("stream", "stream"), graph])
        .before(begin)
        .bad_unprepared(
            "not-capturing",
            "cudaErrorIllegalState",
            "the stream is not being captured",
        );
    for (function, arguments) in
        [("cudaStreamSynchronize", "stream"), ("cudaMalloc", "&pointer, 256")]
    {
        area.scripted(
            &format!("{function}/while-capturing"),
            Erroneous(unsupported),
            "called during a capture, which is then ended",
            &format!(
                "{begin}\nTEST({function}({arguments}));
                 cudaGraph_t graph; TEST(cudaStreamEndCapture(stream, &graph));"
            ),
        );
    }
}
