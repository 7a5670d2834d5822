// Launches a kernel, and then ends in the way that its argument names.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <string>

extern "C" __global__ void store(int *out) { *out = 7; }

int main(int, char **arguments) {
    const std::string ending = arguments[1];
    int *memory = nullptr, stored = 0;
    if (hipMalloc(&memory, sizeof stored) != hipSuccess) return 2;
    if (ending == "never-launches") return hipFree(memory);
    if (ending == "still-queued") {
        hipStream_t stream;
        if (hipStreamCreate(&stream) != hipSuccess) return 2;
        if (hipLaunchHostFunc(stream, [](void *) { usleep(300000); }, nullptr) != hipSuccess) return 2;
        store<<<1, 1, 0, stream>>>(memory);
        return 0;
    }
    store<<<1, 1>>>(memory);
    if (ending == "exits-at-once") _exit(0);
    if (hipMemcpy(&stored, memory, sizeof stored, hipMemcpyDeviceToHost) != hipSuccess) return 2;
    std::printf("%d\n", stored);
    return ending == "checks" && stored != 7;
}
